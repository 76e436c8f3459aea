#define LENGTH 34

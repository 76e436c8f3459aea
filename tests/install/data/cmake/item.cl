#include "length.h"

typedef struct { uchar name[LENGTH]; ulong key; } Item;

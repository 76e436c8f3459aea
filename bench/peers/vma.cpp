// VMA's code, without assertions, as its users ship it.
#ifndef NDEBUG
#define NDEBUG
#endif
#define VMA_IMPLEMENTATION
#include "vma.h"

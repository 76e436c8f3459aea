/* Takes a record through all five layouts: whole if `i` is even, and else field by field. */
#include "records.h"

#define NAME to_reordered
#define FROM Natural
#define TO Reordered
#include "copy.h"

#define NAME to_packed
#define FROM Reordered
#define TO Packed
#include "copy.h"

#define NAME to_tight
#define FROM Packed
#define TO Tight
#include "copy.h"

#define NAME to_tiled
#define FROM Tight
#define TO Tiled
#include "copy.h"

#define NAME to_natural
#define FROM Tiled
#define TO Natural
#include "copy.h"

/* The best order of a few objects. Starting earlier never makes an object end later, so the best
 * order of a set is the best order of all but one, followed by that one: a table over subsets
 * replaces the search over permutations. */
#include "pack/order.h"

#include <stdlib.h>

typedef struct best_order {
    uint64_t end;
    uint32_t last;
} best_order;

bool clp_pack_order_exact(const clp_pack_object *objects, uint32_t count, uint32_t *order)
{
    const uint32_t all = (UINT32_C(1) << count) - 1;
    best_order *const best = calloc(all + 1, sizeof *best);
    if (!best)
        return false;
    for (uint32_t set = 1; set <= all; set++) {
        best[set].end = CLP_PACK_OVERFLOW;
        for (uint32_t rest = set; rest; rest &= rest - 1) {
            const uint32_t last = clp_lowest_bit(rest);
            const uint64_t end = clp_pack_after(best[set ^ (1U << last)].end, &objects[last]);
            if (end <= best[set].end) /* so that ties keep the given order */
                best[set] = (best_order){end, last};
        }
    }
    for (uint32_t set = all; set; set ^= 1U << best[set].last)
        order[--count] = best[set].last;
    free(best);
    return true;
}

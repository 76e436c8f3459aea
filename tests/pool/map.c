/* The hash map in which a pool finds its lanes and tickets, and a thread its pools. */
#include "base/map.h"

#include "base/arith.h"
#include "base/random.h"

#include <criterion/criterion.h>

/* Keys are consecutive numbers, or addresses of any spacing. */
static const uint64_t strides[] = {1, 16, 2592, 4096, 1 << 20, UINT64_C(1) << 32};

Test(map, agrees_with_an_array_as_it_fills_and_empties)
{
    static bool present[3000];
    uint64_t seed = 1;
    for (size_t i = 0; i < 2 * CLP_COUNT(strides); i++) {
        const size_t keys = i % 2 ? CLP_COUNT(present) : 7; /* a small table often wraps around */
        clp_map map = {0};
        uint32_t count = 0;
        for (size_t step = 0; step < 20000 + keys; step++) {
            const size_t at = step < 20000 ? clp_random_below(&seed, keys) : step - 20000;
            const uint64_t key = (at + 1) * strides[i / 2];
            if (clp_map_get(&map, key) != (present[at] ? &present[at] : NULL) || map.count != count)
                cr_assert_fail("case %zu, step %zu", i, step);
            if (present[at])
                clp_map_remove(&map, key);
            count -= present[at];
            present[at] = !present[at] && step < 20000 && clp_map_add(&map, key, &present[at]);
            count += present[at];
        }
        cr_assert(map.count == 0 && map.entries == NULL);
    }
}

Test(map, evenly_spaced_keys_do_not_crowd_together)
{
    enum { KEYS = 4096 };
    for (size_t i = 0; i < CLP_COUNT(strides); i++) {
        clp_map map = {0};
        for (uint64_t key = 1; key <= KEYS; key++)
            clp_map_add(&map, key * strides[i], &map);
        uint64_t run = 0, probes = 0; /* of a miss at each place */
        for (uint32_t at = 0; at < map.capacity; at++)
            probes += run = map.entries[at].value ? run + 1 : 0;
        cr_assert(map.count == KEYS && probes < 16 * map.capacity, "stride %zu: %d", i,
                  (int)probes);
        for (uint64_t key = 1; key <= KEYS; key++)
            clp_map_remove(&map, key * strides[i]);
    }
}

#include "range/slab.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static clp_slab *new_slab(uint32_t stride, bool padded)
{
    clp_slab *const slab = calloc(1, sizeof *slab + clp_slab_extra_bytes(stride, padded));
    clp_slab_init(slab, stride, padded);
    return slab;
}

Test(slab, every_offset_maps_to_the_slot_that_division_gives)
{
    uint32_t wrong = 0;
    for (uint32_t stride = 1; stride <= CLP_SLAB_MAX_STRIDE; stride++) {
        clp_slab *const slab = new_slab(stride, false);
        for (uint32_t offset = 0; offset < CLP_SLAB_BYTES; offset++) {
            uint32_t slot = 0;
            const bool begins = clp_slot_at(slab->reciprocal, offset, &slot);
            wrong += slot != offset / stride || begins != (offset % stride == 0) ||
                     clp_slot_in_use(slab, slot);
        }
        free(slab);
    }
    cr_assert_eq(wrong, 0);
}

Test(slab, each_slot_is_found_once_and_keeps_its_own_slack)
{
    uint32_t wrong = 0;
    for (uint32_t stride = 2; stride <= CLP_SLAB_MAX_STRIDE; stride++) {
        clp_slab *const slab = new_slab(stride, true);
        uint32_t total = 0;
        uint16_t slots[7];
        for (uint32_t count; (count = clp_slab_find_free(slab, slots, 7)) != 0; total += count) {
            for (uint32_t i = 0; i < count; i++) {
                wrong += clp_slot_in_use(slab, slots[i]);
                clp_slot_mark(clp_live_word(slab, slots[i]), slots[i]);
                *clp_slot_slack(slab, slots[i]) = slots[i] % stride;
            }
        }
        wrong += total != CLP_SLAB_BYTES / stride;
        for (uint32_t slot = 0; slot < total; slot++)
            wrong += *clp_slot_slack(slab, slot) != slot % stride || !clp_slot_in_use(slab, slot);
        free(slab);
    }
    cr_assert_eq(wrong, 0);
}

Test(slab, a_slot_that_is_away_comes_back_only_when_absorbed)
{
    clp_slab *const slab = new_slab(256, false);
    for (uint32_t slot = 0; slot < 64; slot++)
        clp_slot_mark(clp_live_word(slab, slot), slot);
    clp_slot_mark(clp_away_word(slab, 5), 5);
    clp_slot_mark(clp_away_word(slab, 9), 9);
    uint16_t slots[4];
    cr_assert_not(clp_slot_in_use(slab, 5));
    cr_assert_eq(clp_slab_find_free(slab, slots, 4), 0);

    const uint64_t keep = clp_slot_bit(9);
    cr_assert_eq(clp_slab_absorb(slab, &keep), 1);
    cr_assert_eq(clp_slab_find_free(slab, slots, 4), 1);
    cr_assert_eq(slots[0], 5);
    cr_assert(clp_slab_has_away(slab));
    cr_assert_eq(clp_slab_absorb(slab, NULL), 1);
    cr_assert_not(clp_slab_has_away(slab));
    free(slab);
}

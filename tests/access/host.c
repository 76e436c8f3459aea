/* The macros on the host. This program is built with UBSan. */
#include <errno.h>
#include <math.h>

#include "chain.h"
#include "slots.h"

#include "data/awkward.h"
#include "data/chain.h"
#include "data/trial.h"

typedef void trial_function(const unsigned char *memory, const unsigned char *values,
                            unsigned char *loaded, unsigned char *stored, size_t slot,
                            size_t offset);

#define DEFINE_TRIAL(name, body)                                                               \
    static void name(const unsigned char *memory, const unsigned char *values,                 \
                     unsigned char *loaded, unsigned char *stored, size_t slot, size_t offset) \
    {                                                                                          \
        body                                                                                   \
    }
#define DEFINE_TRIALS(T, bytes, count)                                        \
    DEFINE_TRIAL(little_##T, TRIAL_ANYWHERE(T, memory + slot, stored + slot)) \
    DEFINE_TRIAL(big_##T, TRIAL_BIG_ENDIAN(T, memory + slot, stored + slot))
EVERY_TYPE(DEFINE_TRIALS)

Test(host, every_type_loads_and_stores_at_every_offset_in_both_byte_orders)
{
#define AS_TRIALS(T, bytes, count) {#T, bytes, count, 0, false}, {#T, bytes, count, 0, true},
#define AS_FUNCTIONS(T, bytes, count) little_##T, big_##T,
    static const trial trials[] = {EVERY_TYPE(AS_TRIALS)};
    static trial_function *const functions[] = {EVERY_TYPE(AS_FUNCTIONS)};
    slots all = slots_prepare(trials, CLP_COUNT(trials));
    for (size_t n = 0; n < CLP_COUNT(trials) * OFFSETS; n++)
        functions[n / OFFSETS](all.memory, all.values, all.loaded, all.stored, n * SLOT,
                               n % OFFSETS);
    slots_verify(&all, trials, CLP_COUNT(trials), "host");
}

static unsigned half_of(float value)
{
    unsigned char bytes[2] = {0};
    CLP_STORE(half, bytes, value);
    return bytes[0] | bytes[1] << 8;
}

Test(host, every_half_has_its_value_and_floats_round_to_the_nearest_even_one)
{
    for (uint16_t bits = 0; bits < 0x7C00; bits++) {
        const int exponent = bits >> 10;
        const float step = ldexpf(1, (exponent ? exponent : 1) - 25);
        const float value = step * (float)((bits & 0x3FF) + (exponent ? 0x400 : 0)),
                    tie = value + step / 2;
        if (CLP_LOAD(half, &bits) != value || half_of(value) != bits ||
            half_of(-value) != bits + 0x8000U || half_of(nextafterf(tie, 0)) != bits ||
            half_of(nextafterf(tie, INFINITY)) != bits + 1U || half_of(tie) != bits + bits % 2U)
            cr_assert_fail("half 0x%04x", bits);
    }
    cr_assert(half_of(1e9F) == 0x7C00 && half_of(-INFINITY) == 0xFC00 && half_of(1e-30F) == 0);
    cr_assert(isnan(CLP_LOAD(half, &(uint16_t){half_of(NAN)})) &&
              CLP_LOAD(half, &(uint16_t){0xFC00}) == -INFINITY);
}

Test(host, records_pass_through_all_five_layouts)
{
    chain c = chain_prepare();
    for (size_t i = 0; i < CHAIN_RECORDS; i++) {
        to_reordered(c.bytes[1], c.bytes[0], i);
        to_packed(c.bytes[2], c.bytes[1], i);
        to_tight(c.bytes[3], c.bytes[2], i);
        to_tiled(c.bytes[4], c.bytes[3], i);
        to_natural(c.bytes[5], c.bytes[4], i);
    }
    chain_verify(&c, "host");
}

Test(host, the_macros_take_awkward_names_side_effects_and_any_pointer)
{
    _Alignas(16) unsigned char bytes[256] = {0};
    const int line = awkward(bytes);
    cr_assert_eq(line, 0, "line %d of awkward.h", line);
}

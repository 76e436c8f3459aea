/* Guards the memory that the default policy needs, on generated traces of training a neural
 * network: weights that stay, activations that pile up and are freed in reverse, gradients that
 * wait for the update, and short-lived workspaces and statistics in between. */
#include "helpers.h"

#include "base/random.h"

enum { LAYERS = 96, ITERATIONS = 6, MAX_ROWS = 8000 };

static row rows[MAX_ROWS];
static size_t count;
static uint64_t now;

static size_t allocate(uint64_t size)
{
    cr_assert_lt(count, MAX_ROWS);
    rows[count] = (row){now++, UINT32_MAX, size, 1};
    return count++;
}

static void release(size_t block)
{
    rows[block].upper = now++;
}

typedef struct layer {
    uint64_t weights, output, workspace;
    size_t activation, statistics, gradient;
} layer;

static void iterate(layer *layers, uint64_t batch)
{
    for (layer *at = layers; at < layers + LAYERS; at++) {
        const size_t workspace = allocate(at->workspace * batch);
        at->activation = allocate(at->output * batch);
        at->statistics = allocate(4 * (at->weights % 1000 + 64));
        release(workspace);
    }
    size_t error = allocate(4000 * batch);
    for (size_t i = LAYERS; i-- > 0;) {
        layer *const at = &layers[i];
        const size_t earlier = allocate(at->output * batch);
        const size_t workspace = allocate(2 * at->workspace * batch);
        at->gradient = allocate(at->weights);
        release(workspace);
        release(error);
        release(at->statistics);
        release(at->activation);
        error = earlier;
    }
    release(error);
    for (layer *at = layers; at < layers + LAYERS; at++) {
        release(allocate(at->weights));
        release(at->gradient);
    }
}

/* Four stages, each with twice the channels of the last on a quarter of the pixels. */
static const char *network_trace(uint64_t seed, bool varying_batch)
{
    layer layers[LAYERS];
    count = now = 0;
    for (size_t i = 0; i < LAYERS; i++) {
        const size_t stage = i * 4 / LAYERS;
        const uint64_t channels = (48 << stage) * (1 + clp_random_below(&seed, 4));
        const uint64_t pixels = (56 >> stage) * (56 >> stage);
        layers[i] = (layer){.weights = 4 * channels * (48 << stage) * (i % 3 == 1 ? 9 : 1),
                            .output = 4 * channels * pixels,
                            .workspace = 4 * channels * pixels * (1 + i % 3) / 2};
        allocate(layers[i].weights);
        allocate(4 * channels);
    }
    for (int i = 0; i < ITERATIONS; i++)
        iterate(layers, varying_batch ? 20 + clp_random_below(&seed, 24) : 32);
    return trace_of_rows(rows, count);
}

static void assert_ratios(bool varying_batch)
{
    for (uint64_t seed = 1; seed <= 5; seed++) {
        const json_t *const study = STUDY(network_trace(seed, varying_batch), "--align", "512");
        const double live = (double)member(study, "peak_live");
        const double range = (double)member(result_of(study, "range", 512), "peak_reserved") / live;
        cr_expect_leq(range, 1.15, "seed %d: range needs %.3f", (int)seed, range);
        for (int svm = 0; svm < 2; svm++) {
            const char *const name = svm ? "svm" : "buffer";
            const json_t *const pool = result_of(study, name, 512);
            const double held = (double)member(pool, "peak_reserved") / live;
            const double calls = (double)member(pool, "driver_allocations") / (double)count;
            cr_expect_leq(held, 1.3, "seed %d: %s holds %.3f", (int)seed, name, held);
            cr_expect_leq(calls, 0.05, "seed %d: %s takes %.3f from the driver", (int)seed, name,
                          calls);
        }
    }
}

Test(ratios, training_needs_little_more_than_its_live_bytes_and_few_driver_calls)
{
    assert_ratios(false);
}

Test(ratios, so_does_training_whose_batch_size_varies)
{
    assert_ratios(true);
}

/* Converting arrays on a device. The expected bytes are the host's, which the tests of layouts and
 * accessors hold against gcc. */
#include "access/kernels.h"
#include "access/oracle.h"
#include "base/random.h"

#include <clpool/pool.h>

#include <stdlib.h>

TestSuite(convert, .init = opencl_open, .fini = opencl_close);

enum { MARGIN = 128 };

static uint8_t *random_bytes(size_t size)
{
    uint8_t *const bytes = malloc(size);
    uint64_t state = size;
    for (size_t k = 0; k < size; k++)
        bytes[k] = (uint8_t)clp_random(&state);
    return bytes;
}

static cl_mem new_buffer(void *bytes, size_t size)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer =
        clCreateBuffer(cl_env.context, bytes ? CL_MEM_COPY_HOST_PTR : 0, size, bytes, &status);
    OK(status);
    return buffer;
}

/* Both arrays lie in one buffer, between margins. */
static void assert_converts(const clp_layout *to, const clp_layout *from, size_t count)
{
    const size_t target = clp_align_up(2 * MARGIN + clp_layout_bytes(from, count), MARGIN);
    const size_t all = target + clp_layout_bytes(to, count) + MARGIN;
    uint8_t *const expected = random_bytes(all), *const seen = malloc(all);
    cl_mem buffer = new_buffer(expected, all);
    OK(clp_layout_convert(to, expected + target, from, expected + MARGIN, count));
    OK(clp_enqueue_convert(cl_env.queue, &(clp_records){to, .buffer = buffer, .offset = target},
                           &(clp_records){from, .buffer = buffer, .offset = MARGIN}, count, NULL));
    OK(clEnqueueReadBuffer(cl_env.queue, buffer, CL_TRUE, 0, all, seen, 0, NULL, NULL));
    cr_assert_arr_eq(seen, expected, all, "%zu records, from layout %d to %d", count,
                     clp_layout_describe(from)->kind, clp_layout_describe(to)->kind);
    clReleaseMemObject(buffer);
    free(expected);
    free(seen);
}

static void assert_table_converts(clp_layout_kind to, clp_layout_kind from, const clp_field *fields,
                                  size_t num_fields, size_t count)
{
    clp_layout *const target = new_layout("R", to, fields, num_fields), *const source = new_layout(
                                                                            "R", from, fields,
                                                                            num_fields);
    assert_converts(target, source, 1);
    assert_converts(target, source, count);
    clp_layout_destroy(target);
    clp_layout_destroy(source);
}

Test(convert, packed_to_tiled_and_back_with_a_ragged_end)
{
    assert_table_converts(CLP_LAYOUT_TILED, CLP_LAYOUT_PACKED, TABLE(thirteen), 391);
    assert_table_converts(CLP_LAYOUT_PACKED, CLP_LAYOUT_TILED, TABLE(thirteen), 391);
}

Test(convert, keeps_every_bit_of_halves_and_pointers_and_clears_padding)
{
    assert_table_converts(CLP_LAYOUT_NATURAL, CLP_LAYOUT_TIGHT, TABLE(mixed), 259);
}

Test(convert, copies_doubles_even_on_a_device_that_has_none)
{
    const clp_field fields[] = {{.name = "tag", .type = "uchar"},
                                {.name = "time", .type = "double", .big_endian = true},
                                {.name = "at", .type = "double3"},
                                {.name = "range", .type = "double", .count = 2}};
    assert_table_converts(CLP_LAYOUT_NATURAL, CLP_LAYOUT_PACKED, TABLE(fields), 131);
}

Test(convert, random_structs_with_bit_fields_and_unions)
{
    static random_struct s;
    for (uint64_t seed = first_seed() + 5; seed < first_seed() + 8; seed++) {
        random_struct_fill(&s, seed);
        assert_table_converts((clp_layout_kind)((seed + 3) % 5), (clp_layout_kind)(seed % 5),
                              s.rows, s.num_outermost, 130);
    }
}

Test(convert, records_too_large_for_registers)
{
    const clp_field fields[] = {{.name = "tag", .type = "uchar", .bits = 3},
                                {.name = "codes", .type = "short", .bits = 11, .count = 5},
                                {.name = "weights", .type = "float", .count = 70},
                                {.name = "key", .type = "ulong"}};
    assert_table_converts(CLP_LAYOUT_TILED, CLP_LAYOUT_PACKED, TABLE(fields), 131);
    assert_table_converts(CLP_LAYOUT_NATURAL, CLP_LAYOUT_TILED, TABLE(fields), 131);
}

Test(convert, to_some_of_the_fields_in_another_byte_order)
{
    const clp_field fields[] = {{.name = "a", .type = "uint", .big_endian = true},
                                {.name = "t", .type = "uchar"}};
    clp_layout *const to = new_layout("To", CLP_LAYOUT_PACKED, TABLE(fields));
    clp_layout *const from = new_layout("From", CLP_LAYOUT_PACKED, TABLE(thirteen));
    uint8_t bytes[16] = {7, [9] = 1, 2, 3, 4};
    cl_mem source = new_buffer(bytes, sizeof bytes), target = new_buffer(bytes, sizeof bytes);
    cl_event done = NULL;
    OK(clp_enqueue_convert(cl_env.queue, &(clp_records){to, .buffer = target},
                           &(clp_records){from, .buffer = source}, 1, &done));
    OK(clEnqueueReadBuffer(cl_env.queue, target, CL_TRUE, 0, sizeof bytes, bytes, 1, &done, NULL));
    cr_assert_arr_eq(bytes, ((uint8_t[16]){4, 3, 2, 1, 7, [9] = 1, 2, 3, 4}), sizeof bytes);
    clReleaseEvent(done);
    clReleaseMemObject(source);
    clReleaseMemObject(target);
    clp_layout_destroy(to);
    clp_layout_destroy(from);
}

Test(convert, from_a_slice_to_svm_or_to_a_buffer_where_there_is_none)
{
    enum { COUNT = 20 };
    clp_layout *const from = new_layout("R", CLP_LAYOUT_PACKED, TABLE(thirteen));
    clp_layout *const to = new_layout("R", CLP_LAYOUT_REORDERED, TABLE(thirteen));
    uint8_t *const bytes = random_bytes(13 * COUNT), expected[16 * COUNT], seen[sizeof expected];
    OK(clp_layout_convert(to, expected, from, bytes, COUNT));

    clp_pool *const pool = clp_pool_create(cl_env.context, NULL, NULL);
    clp_slice first, slice;
    OK(clp_slice_alloc(pool, cl_env.queue, 3, 1, &first));
    OK(clp_slice_alloc(pool, cl_env.queue, 13 * COUNT, 1, &slice));
    OK(clEnqueueWriteBuffer(cl_env.queue, slice.buffer, CL_FALSE, slice.offset, slice.size, bytes,
                            0, NULL, NULL));
    void *const svm = clp_svm_alloc(pool, cl_env.queue, sizeof seen, 0, NULL);
    cl_mem buffer = svm ? NULL : clp_buffer_alloc(pool, cl_env.queue, sizeof seen, NULL);
    OK(clp_enqueue_convert(cl_env.queue, &(clp_records){to, .buffer = buffer, .svm = svm},
                           &(clp_records){from, slice.buffer, slice.offset, .size = slice.size},
                           COUNT, NULL));
    OK(svm ? clEnqueueSVMMemcpy(cl_env.queue, CL_TRUE, seen, svm, sizeof seen, 0, NULL, NULL)
           : clEnqueueReadBuffer(cl_env.queue, buffer, CL_TRUE, 0, sizeof seen, seen, 0, NULL,
                                 NULL));
    cr_assert_arr_eq(seen, expected, sizeof seen);
    clp_pool_destroy(pool);
    clp_layout_destroy(to);
    clp_layout_destroy(from);
    free(bytes);
}

Test(convert, bad_arrays_are_refused_with_the_cause)
{
    clp_layout *const tight = new_layout("R", CLP_LAYOUT_TIGHT, TABLE(thirteen));
    clp_layout *const tiled = new_layout("R", CLP_LAYOUT_TILED, TABLE(thirteen));
    clp_layout *const other = new_layout("Other", CLP_LAYOUT_TIGHT, TABLE(mixed));
    cl_mem a = new_buffer(NULL, 4096), b = new_buffer(NULL, 4096);
    const clp_records from = {tight, .buffer = a};
    const struct {
        clp_records to;
        const char *cause;
    } cases[] = {
        {{tiled, .buffer = b, .offset = 64}, "not a multiple of 128"},
        {{tiled, .buffer = b, .size = 130}, "take 1664 bytes, but it has only 130"},
        {{tight, .buffer = b, .offset = 4000}, "it has only 96"},
        {{tight, .buffer = a, .offset = 129}, "overlap"},
        {{other, .buffer = b}, "only the target, Other, has the field tag"},
        {{.layout = tight}, "either a `buffer` or an `svm` pointer"},
        {{.buffer = b}, "the layout is NULL"},
    };
    for (size_t k = 0; k < CLP_COUNT(cases); k++)
        FAILS(clp_enqueue_convert(cl_env.queue, &cases[k].to, &from, 10, NULL), CL_INVALID_VALUE,
              cases[k].cause);
    OK(clp_enqueue_convert(cl_env.queue, &from, &from, 0, NULL));
    clReleaseMemObject(a);
    clReleaseMemObject(b);
    clp_layout_destroy(tight);
    clp_layout_destroy(tiled);
    clp_layout_destroy(other);
}

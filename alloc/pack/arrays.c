/* Typed arrays in one block, on top of the packer. */
#include "base/arith.h"
#include "base/error.h"

#include <clpool/pack.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_TYPE = 128 }; /* long16 and double16 */

static clp_status describe(const clp_pack_array *array, size_t index, clp_pack_object *object)
{
    if (array->element_size == 0)
        return clp_fail(CLP_INVALID_VALUE, "cannot pack array %zu: its element size is 0", index);
    if (array->spare[0] != 0 || array->spare[1] != 0)
        return clp_fail(CLP_INVALID_VALUE, "cannot pack array %zu: `spare` is not zero", index);
    if (!clp_checked_mul(array->count, array->element_size, &object->size))
        return clp_fail(CLP_INVALID_VALUE,
                        "cannot pack array %zu: the size of %zu elements of %zu bytes overflows",
                        index, array->count, array->element_size);
    object->align = array->align
                        ? array->align
                        : UINT64_C(1) << clp_lowest_bit(array->element_size | LARGEST_TYPE);
    return CLP_SUCCESS;
}

static clp_status gather(clp_pack_array *arrays, clp_pack_object *objects, size_t count,
                         unsigned char **block, size_t *size)
{
    clp_status status = CLP_SUCCESS;
    uint64_t total = 0;
    for (size_t i = 0; i < count && status == CLP_SUCCESS; i++)
        status = describe(&arrays[i], i, &objects[i]);
    if (status == CLP_SUCCESS)
        status = clp_pack(objects, count, &total);
    if (status != CLP_SUCCESS)
        return status;
    if (total > PTRDIFF_MAX)
        return clp_fail(CLP_INVALID_VALUE,
                        "cannot pack arrays of %" PRIu64 " bytes: that overflows the address space",
                        total);
    *block = calloc(total ? (size_t)total : 1, 1);
    if (!*block)
        return clp_fail(CLP_OUT_OF_HOST_MEMORY,
                        "out of host memory for %" PRIu64 " bytes of packed arrays", total);
    for (size_t i = 0; i < count; i++) {
        arrays[i].offset = (size_t)objects[i].offset;
        if (arrays[i].data)
            memcpy(*block + arrays[i].offset, arrays[i].data, (size_t)objects[i].size);
    }
    *size = (size_t)total;
    return CLP_SUCCESS;
}

void *clp_pack_arrays(clp_pack_array *arrays, size_t count, size_t *size, clp_status *err)
{
    if (!size || (!arrays && count > 0)) {
        clp_report(err, clp_fail(CLP_INVALID_VALUE, "cannot pack: `%s` is NULL",
                                 size ? "arrays" : "size"));
        return NULL;
    }
    unsigned char *block = NULL;
    clp_pack_object *const objects = calloc(count ? count : 1, sizeof *objects);
    clp_report(err, objects ? gather(arrays, objects, count, &block, size)
                            : clp_fail_host_memory("packing arrays"));
    free(objects);
    return block;
}

/* The one-shot packer: checks the objects, has them ordered, and turns the order into offsets. */
#include "base/error.h"
#include "pack/order.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_OBJECTS (UINT32_C(1) << 31)

static clp_status check(const clp_pack_object *objects, size_t count, const uint64_t *size)
{
    if (!size || (!objects && count > 0))
        return clp_fail(CLP_INVALID_VALUE, "cannot pack: `%s` is NULL", size ? "objects" : "size");
    if (count > MAX_OBJECTS)
        return clp_fail(CLP_INVALID_VALUE, "cannot pack %zu objects: the limit is %" PRIu32, count,
                        MAX_OBJECTS);
    for (size_t i = 0; i < count; i++) {
        if (objects[i].align != 0 && !clp_is_power_of_two(objects[i].align))
            return clp_fail(CLP_INVALID_VALUE,
                            "cannot pack object %zu: its alignment %" PRIu64 " is no power of two",
                            i, objects[i].align);
        if (objects[i].spare != 0)
            return clp_fail(CLP_INVALID_VALUE, "cannot pack object %zu: `spare` is not zero", i);
    }
    return CLP_SUCCESS;
}

/* Measures before it writes, so that a failure changes nothing. */
static clp_status place(clp_pack_object *objects, size_t count, const uint32_t *order,
                        uint64_t *size)
{
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++)
        end = clp_pack_after(end, &objects[order[i]]);
    if (end == CLP_PACK_OVERFLOW)
        return clp_fail(CLP_INVALID_VALUE,
                        "cannot pack %zu objects: their total size overflows 64 bits", count);
    *size = 0;
    for (size_t i = 0; i < count; i++) {
        clp_pack_object *const object = &objects[order[i]];
        *size = clp_pack_after(*size, object);
        object->offset = *size - object->size;
    }
    return CLP_SUCCESS;
}

clp_status clp_pack(clp_pack_object *objects, size_t count, uint64_t *size)
{
    clp_status status = check(objects, count, size);
    if (status != CLP_SUCCESS)
        return status;
    if (count == 0) {
        *size = 0;
        return CLP_SUCCESS;
    }
    uint32_t *const order = calloc(count, sizeof *order);
    const bool ordered = order && (count <= CLP_PACK_EXACT_LIMIT
                                       ? clp_pack_order_exact(objects, (uint32_t)count, order)
                                       : clp_pack_order_fill(objects, (uint32_t)count, order));
    status = ordered ? place(objects, count, order, size) : clp_fail_host_memory("packing objects");
    free(order);
    return status;
}

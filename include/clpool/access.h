/* Typed loads and stores at any address, for kernels (OpenCL C 1.2 and later, and C++ for
 * OpenCL) and for host C and C++.
 *
 * T is a one-word type: a scalar or vector of OpenCL C, a three-vector such as packed_float3,
 * `pointer` or `ref`. Three-vectors are read and written as three lanes, and halves become floats.
 * `p` and `base` may point to any type in any address space; a cl_mem does not compile. Every
 * argument is evaluated once. No access is volatile or atomic.
 *
 * A store writes its own bytes and no others. On a device, a load may read all of the aligned
 * 4-byte words that hold its bytes, so make a buffer's size a multiple of 4.
 *
 * Build options, for devices:
 *
 *   -DCLP_CHECKED                   test each promise; see CLP_FAULTS
 *   -DCLP_SPLIT=CLP_SPLIT_WORDS     an unaligned access is aligned words and shifts: for GPUs
 *   -DCLP_SPLIT=CLP_SPLIT_COMPILER  it is left to the compiler: for CPUs, and AMD's GPUs
 *   -DCLP_SPLIT=CLP_SPLIT_PIECES    it is pieces as wide as the alignment: for anything else
 *
 * Names that end in an underscore are private. */
#ifndef CLPOOL_ACCESS_H
#define CLPOOL_ACCESS_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__) || defined(__OPENCL_CPP_VERSION__)
#include <clpool/access/device.h>
#else
#include <clpool/access/host.h>
#endif

#include <clpool/access/bits.h>
#include <clpool/access/convert.h>
#include <clpool/access/errors.h>
#include <clpool/access/field.h>
#include <clpool/access/record.h>

/* What a load of T yields: ulong on the device and cl_ulong on the host, and so on. */
#define CLP_TYPE(T) CLP_OF_(value, CLP_TAG_(T))

/* __global on the device, and nothing on the host. */
#define CLP_GLOBAL CLP_GLOBAL_

/* At any address. */
#define CLP_LOAD(T, p) CLP_LOAD_ALIGNED(T, p, 1)
#define CLP_STORE(T, p, v) CLP_STORE_ALIGNED(T, p, 1, v)

/* You promise that `p` is a multiple of the constant `align`. */
#define CLP_LOAD_ALIGNED(T, p, align) CLP_LOAD_(CLP_TAG_(T), CLP_LITTLE_, (p), (align))
#define CLP_STORE_ALIGNED(T, p, align, v) CLP_STORE_(CLP_TAG_(T), CLP_LITTLE_, (p), (align), (v))

/* For file formats: each lane is little-endian, as everywhere else here, or big-endian. */
#define CLP_LOAD_LE(T, p) CLP_LOAD(T, p)
#define CLP_STORE_LE(T, p, v) CLP_STORE(T, p, v)
#define CLP_LOAD_BE(T, p) CLP_LOAD_(CLP_TAG_(T), CLP_BIG_, (p), 1)
#define CLP_STORE_BE(T, p, v) CLP_STORE_(CLP_TAG_(T), CLP_BIG_, (p), 1, (v))

/* The rest is for a record R from `clpool generate`, clp_layout_generate or clp_program_build.
 * `base` points to record 0 and is a multiple of CLP_ALIGNOF(R). T and R may be macros; a field's
 * name is never expanded. */

/* Constants of type size_t. CLP_BYTES is what to allocate: whole tiles, and whole 4-byte words. */
#define CLP_SIZEOF(R) ((size_t)CLP_OF_(size, CLP_RECORD_TAG_(R)))
#define CLP_ALIGNOF(R) ((size_t)CLP_OF_(promise, CLP_RECORD_TAG_(R)))
#define CLP_BYTES(R, n) CLP_BYTES_(CLP_SIZEOF(R), CLP_OF_(tile, CLP_RECORD_TAG_(R)), (size_t)(n))

/* What to allocate for one record whose tail has `n` elements: whole 4-byte words, and no less than
 * CLP_SIZEOF. Such a record is reached at index 0 only. */
#define CLP_BYTES_WITH_TAIL(R, n)                                                   \
    (CLP_REQUIRE_(CLP_HAS_TAIL_, CLP_OF_(tail, CLP_RECORD_TAG_(R)) != 0, #R) +      \
     CLP_BYTES_WITH_TAIL_(CLP_SIZEOF(R), (size_t)CLP_OF_(body, CLP_RECORD_TAG_(R)), \
                          (size_t)CLP_OF_(tail, CLP_RECORD_TAG_(R)), (size_t)(n)))

/* A constant: where the first byte of a field of record 0 lies. */
#define CLP_OFFSETOF(R, field)                                  \
    CLP_IF_FIELD_(R, CLP_JOIN_(R, _CLP_##field), #R "." #field, \
                  ((size_t)CLP_OF_(offset, CLP_JOIN_(R, _CLP_##field))))

/* A field of record `i`. A store to a bit-field rewrites the bytes that hold it, so fields that
 * share a byte must have one writer at a time. */
#define CLP_GET(R, field, base, i) \
    CLP_GET_FIELD_(R, CLP_JOIN_(R, _CLP_##field), #R "." #field, (base), ((size_t)(i)))
#define CLP_SET(R, field, base, i, v) \
    CLP_SET_FIELD_(R, CLP_JOIN_(R, _CLP_##field), #R "." #field, (base), ((size_t)(i)), (v))

/* Element `j` of an array or a tail. */
#define CLP_GET_AT(R, field, base, i, j) \
    CLP_GET_FIELD_(R, CLP_JOIN_(R, _CLP_##field), #R "." #field, (base), ((size_t)(i), (size_t)(j)))
#define CLP_SET_AT(R, field, base, i, j, v)                              \
    CLP_SET_FIELD_(R, CLP_JOIN_(R, _CLP_##field), #R "." #field, (base), \
                   ((size_t)(i), (size_t)(j)), (v))

/* A typed pointer, as atomics need. Does not compile unless the layout keeps the field aligned, nor
 * for a bit-field or a big-endian field. */
#define CLP_ADDRESS(R, field, base, i) \
    CLP_FIELD_ADDRESS_(R, CLP_JOIN_(R, _CLP_##field), #R "." #field, (base), ((size_t)(i)))
#define CLP_ADDRESS_AT(R, field, base, i, j)                                 \
    CLP_FIELD_ADDRESS_(R, CLP_JOIN_(R, _CLP_##field), #R "." #field, (base), \
                       ((size_t)(i), (size_t)(j)))

/* A whole record, as a plain struct with a member for each field. It has one member for a union, as
 * stored, and none for a tail. On a GPU these move each word once, which beats going field by
 * field. A store may write zeros to the record's padding, but nothing from a tail's offset on. */
#define CLP_RECORD(R) CLP_OF_(value, CLP_RECORD_TAG_(R))
#define CLP_GET_RECORD(R, base, i) \
    CLP_IF_DECLARED_(CLP_RECORD_TAG_(R), CLP_GET_RECORD_(CLP_RECORD_TAG_(R), (base), (size_t)(i)))
#define CLP_SET_RECORD(R, base, i, record) \
    CLP_IF_DECLARED_(CLP_RECORD_TAG_(R),   \
                     CLP_SET_RECORD_(CLP_RECORD_TAG_(R), (base), (size_t)(i), (record)))

/* A CLP_RECORD(To) from a CLP_RECORD(From), which must have each of its fields. */
#define CLP_CONVERT_RECORD(To, From, record) CLP_CONVERT_RECORD_(To, From, (record))

#ifdef CLP_ON_DEVICE_
#include <clpool/access/group.h>

/* A work-group writes neighbouring records of a `global` array together, which on a GPU is several
 * times faster than CLP_SET_RECORD for most sizes:
 *
 *   CLP_STAGE(R, stage, 256);  at kernel scope: local memory for up to 256 records
 *   CLP_GROUP_SET_RECORD(R, base, first, count, stage, record);
 *
 * Every work-item of the group must make the call, with the same `base`, `first` and `count`. The
 * one whose linear local id is k gives record `first + k`. `record` is evaluated only if k < count,
 * and `count` is at most the group's size. The stage may be of any size, and may be used again on
 * return. The call is no barrier that you may rely on. */
#define CLP_STAGE(R, stage, records) CLP_STAGE_(CLP_RECORD_TAG_(R), stage, (size_t)(records))
#define CLP_GROUP_SET_RECORD(R, base, first, count, stage, record)                            \
    CLP_GROUP_SET_(CLP_RECORD_TAG_(R), #R, (base), (size_t)(first), (size_t)(count), (stage), \
                   (record))
#else
/* A new clp_layout of R, as from clp_layout_create. It needs <clpool/layout.h>. */
#define CLP_CREATE_LAYOUT(R, err) CLP_OF_(create, CLP_RECORD_TAG_(R))(err)
#endif

/* Declares a parameter named clp_faults, for a buffer from clp_faults_create, or NULL:
 *
 *   kernel void run(global uchar *nodes, CLP_FAULTS) { helper(nodes, clp_faults); }
 *
 * With -DCLP_CHECKED, the first misaligned promise or array index out of bounds is put there for
 * clp_faults_read. A function without a buffer prints its faults. Either way the kernel goes on
 * safely. Other builds, and the host, ignore the parameter. */
#define CLP_FAULTS CLP_GLOBAL_ void *clp_faults CLP_UNUSED_ /* NOLINT: a declaration */

#endif

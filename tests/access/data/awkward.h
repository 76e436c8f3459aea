/* Hard uses of the macros, for kernels and the host alike. Returns the line that failed, or 0. */
#if !defined(__OPENCL_C_VERSION__) && !defined(__OPENCL_CPP_VERSION__)
#include <clpool/device.h> /* OpenCL's own headers use these names */
#endif
#define size 1 + /* NOLINT: meant to break what uses it */
#define align 2 + /* NOLINT: meant to break what uses it */
#define base 3 + /* NOLINT: meant to break what uses it */
#include "records.h"

#define EXPECT(condition) if (!(condition)) return __LINE__
#define RECORD Awkward
#define WORD uint

struct opaque;

static int awkward(CLP_GLOBAL unsigned char *p)
{
    /* Names that are macros or types. */
    CLP_SET(Awkward, errno, p, 1, -5);
    CLP_SET(RECORD, NAN, p, 1, 2.5f);
    CLP_SET(Awkward, cl_uint, p, 1, 6);
    CLP_SET(Awkward, min, p, 1, 7);
    CLP_SET(Awkward, size, p, 1, 8);
    CLP_SET(Awkward, Awkward, p, 1, 9);
    CLP_SET(Awkward, pointer, p, 1, 10);
    CLP_SET_AT(Awkward, i_, p, 1, 0, 11);
    const CLP_RECORD(Awkward) r = CLP_GET_RECORD(Awkward, p, 1);
    EXPECT(r.cl_uint == 6 && r.min == 7 && r.Awkward == 9 && r.pointer == 10 && r.i_[0] == 11);
    EXPECT(CLP_GET(Awkward, errno, p, 1) == -5 && CLP_GET(Awkward, NAN, p, 1) == 2.5f);
    EXPECT(CLP_LOAD(WORD, p + 32 + 16) == 8 && size 1 == 2);
    EXPECT(sizeof(CLP_GET(A_b, c, p, 0)) == 4 && sizeof(CLP_GET(A, b_c, p, 0)) == 1);

    /* Constants. */
    char room[CLP_BYTES(Thirteen, 3)];
    EXPECT(sizeof room == 40 && CLP_SIZEOF(Thirteen) == 13 && CLP_ALIGNOF(Thirteen) == 1);
    EXPECT(CLP_BYTES(Tiled, 129) == 256 * 65 && CLP_BYTES(Tiled, 0) == 0);
    EXPECT(CLP_SIZEOF(Natural) == 80 && CLP_ALIGNOF(Natural) == 16);

    /* Each argument is evaluated once. */
    CLP_GLOBAL unsigned char *q = p;
    unsigned i = 0, j = 0, v = 0;
    CLP_STORE(uint, q++, v++);
    CLP_STORE_BE(uint, q++, v++);
    CLP_STORE_ALIGNED(uint, q++, 2, v++);
    CLP_SET(Thirteen, a, q++, i++, v++);
    CLP_SET_AT(Awkward, hits, q++, i++, j++, v++);
    (void)CLP_LOAD(float3, q++);
    (void)CLP_LOAD_BE(half2, q++);
    (void)CLP_GET(Thirteen, v, q++, i++);
    (void)CLP_GET_AT(Awkward, hits, q++, i++, j++);
    (void)CLP_GET_RECORD(Thirteen, q++, i++);
    EXPECT(CLP_BYTES(Thirteen, i++) == 68);
    EXPECT(q == p + 10 && i == 6 && j == 2 && v == 5);

    /* Any pointer will do, and the macros nest. */
    CLP_STORE_LE(ushort, (CLP_GLOBAL struct opaque *)p, 0x0103);
    EXPECT(CLP_LOAD_LE(ushort, (const volatile CLP_GLOBAL float *)p) == 0x0103);
    EXPECT(CLP_LOAD_BE(ushort, (const CLP_GLOBAL void *)p) == 0x0301);
    CLP_STORE(pointer, p + 3, (const CLP_GLOBAL unsigned char *)p + 1);
    EXPECT(CLP_LOAD(uchar, CLP_LOAD(pointer, p + CLP_LOAD(uchar, p))) == 1);

    *CLP_ADDRESS_AT(Awkward, hits, p, 2, 1) = 77;
    EXPECT(CLP_GET_AT(Awkward, hits, p, 2, 1) == 77 && sizeof *CLP_ADDRESS(Natural, key, p, 0) == 8);
    return 0;
}

#undef size
#undef align
#undef base

/* Every entrant runs in the same kernels. A work-group takes one run of records, and each of its
 * work-items takes EACH of them, a work-group apart, so that neighbours touch neighbours. */
#include "contest.h"

#define PRELUDE                                                                        \
    "typedef struct { ulong v; uint a; } padded12;\n"                                  \
    "typedef struct { ulong v; uint a; uchar t; } padded13;\n"                         \
    "typedef struct __attribute__((packed)) { ulong v; uint a; } packed12;\n"          \
    "typedef struct __attribute__((packed)) { uchar t; uint a; ulong v; } packed13;\n" \
    "typedef struct { uint a[128]; ulong v[128]; } tile12;\n"                          \
    "typedef struct { uchar t[128]; uint a[128]; ulong v[128]; } tile13;\n"            \
    "#define COLUMN(T, field) ((global T *)p)[i / 128].field[i % 128]\n"               \
    "uint scramble(uint n, uint mask) /* a permutation */\n"                           \
    "{\n"                                                                              \
    "    n = n * 0x9E3779B1u & mask;\n"                                                \
    "    return (n ^ n >> 11) * 0x85EBCA6Bu & mask;\n"                                 \
    "}\n"                                                                              \
    "#define AS(T) ((global T *)p)[i]\n"                                               \
    "#define EACH_RECORD _Pragma(\"unroll\") for (uint k = 0; k < EACH; k++)\n"        \
    "#define FIRST (get_group_id(0) * GROUP * EACH + k * GROUP)\n"                     \
    "#define INDEX (FIRST + get_local_id(0))\n"                                        \
    "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\n"                      \
    "void run(global uchar *restrict p, global uint *restrict hits, ulong key, uint mask)\n"

/* A search: few records match, so the kernel only reads. Which ones do is its checked result. */
#define SEARCH(index)                                                                          \
    PRELUDE "{\n"                                                                              \
            "    uint found = 0;\n"                                                            \
            "    EACH_RECORD {\n"                                                              \
            "        const size_t i = " index ";\n"                                            \
            "        const ulong sum = READ;\n"                                                \
            "        found += (uint)sum + (uint)(sum >> 32) == (uint)key ? (uint)i | 1 : 0;\n" \
            "    }\n"                                                                          \
            "    if (found) atomic_add(hits, found);\n"                                        \
            "}\n"

const char *kernel_source(task what)
{
    static const char *const sources[] = {
        [TASK_READ] = SEARCH("INDEX"),
        [TASK_GATHER] = SEARCH("scramble(INDEX, mask)"),
        [TASK_WRITE] = PRELUDE "{\n"
                               "    CLP_STAGE(R, stage, GROUP);\n"
                               "    EACH_RECORD {\n"
                               "        const size_t i = INDEX;\n"
                               "        const uchar t = i + key;\n"
                               "        const uint a = (uint)i * 3 + (uint)key;\n"
                               "        const ulong v = i + key;\n"
                               "        WRITE;\n"
                               "    }\n"
                               "}\n",
        [TASK_CHANGE] = PRELUDE "{\n"
                                "    CLP_STAGE(R, stage, GROUP);\n"
                                "    ulong sums[EACH];\n"
                                "    EACH_RECORD { const size_t i = INDEX; sums[k] = READ; }\n"
                                "    EACH_RECORD {\n"
                                "        const size_t i = INDEX;\n"
                                "        const ulong v = sums[k];\n"
                                "        const uint a = v >> 32;\n"
                                "        const uchar t = v;\n"
                                "        WRITE;\n"
                                "    }\n"
                                "}\n",
    };
    return sources[what];
}

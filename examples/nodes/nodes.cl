/* Each work-item walks one list, and stores its running sum in every Total that it passes. The same
 * code is built four times: only the way to reach a node or a field differs. */
#include <clpool/heap.h>

#if defined(PLAIN_STRUCTS) || defined(PACKED_STRUCTS)

#ifdef PACKED_STRUCTS
#define STRUCT struct __attribute__((packed))
#else
#define STRUCT struct
#endif

typedef STRUCT
{
    uint count;
    ulong next;
}
Count;

typedef STRUCT
{
    uchar level, flags;
    ushort port;
    float weights[4];
    ulong next;
}
Sample;

typedef STRUCT
{
    uint id;
    ulong total, next;
}
Total;

#define AS(R, node) ((global R *)(node)) /* the host aligns each node; clpool: ignore */
#define GET(R, field, node) AS(R, node)->field
#define GET_AT(R, field, node, j) AS(R, node)->field[j]
#define SET(R, field, node, value) AS(R, node)->field = (value)

#else /* the records come from the host's tables of fields */

#define GET(R, field, node) CLP_GET(R, field, node, 0)
#define GET_AT(R, field, node, j) CLP_GET_AT(R, field, node, 0, j)
#define SET(R, field, node, value) CLP_SET(R, field, node, 0, value)

#endif

/* A link is a ref in a heap, an address in SVM, or else an offset in the slices' buffer. */
#if defined(HEAP)
#define FOLLOW(link) CLP_DEREF(memory, link)
#define END 0
#elif defined(SVM)
#define FOLLOW(link) ((global uchar *)(link))
#define END ULONG_MAX
#else
#define FOLLOW(link) (memory + (link))
#define END ULONG_MAX
#endif

kernel void walk(global const ulong *heads, ulong lists, global uchar *memory)
{
    if (get_global_id(0) >= lists)
        return;
    ulong sum = 0;
    for (ulong link = heads[get_global_id(0)]; link != END;) {
        global uchar *const count = FOLLOW(link);
        sum += GET(Count, count, count);

        global uchar *const sample = FOLLOW(GET(Count, next, count));
        sum += GET(Sample, level, sample) + GET(Sample, flags, sample) + GET(Sample, port, sample);
        for (int j = 0; j < 4; j++)
            sum += (uint)GET_AT(Sample, weights, sample, j);

        global uchar *const total = FOLLOW(GET(Sample, next, sample));
        sum *= GET(Total, id, total);
        link = GET(Total, next, total);
        SET(Total, total, total, sum);
    }
}

/* A hash map in a heap: an array of buckets, each of which is a list of Words. */
#include <clpool/heap.h>

/* A work-item that is at the start of a word copies it into a node, and pushes that on its bucket.
 * It cannot search the bucket, for nodes that others make in this launch are not yet to be read. */
kernel void add(global void *heap, uint map, uint buckets, global const uchar *text,
                global uchar *added, uint first, uint end)
{
    const uint at = first + get_global_id(0);
    if (at >= end || added[at] || text[at] <= ' ' || (at && text[at - 1] > ' '))
        return;
    uint length = 0, hash = 0;
    for (; text[at + length] > ' '; length++)
        hash = hash * 31 + text[at + length];

    const clp_ref ref = CLP_ALLOC(heap, CLP_BYTES_WITH_TAIL(Word, length), CLP_ALIGNOF(Word));
    if (!ref)
        return; /* the host will grow the heap, and run this again */
    global void *const word = CLP_DEREF(heap, ref);
    global clp_ref *const heads = CLP_DEREF(heap, map);
    for (uint k = 0; k < length; k++)
        CLP_SET_AT(Word, text, word, 0, k, text[at + k]);
    CLP_SET(Word, length, word, 0, length);
    CLP_SET(Word, count, word, 0, 1);
    CLP_SET(Word, next, word, 0, atomic_xchg(heads + hash % buckets, ref));
    added[at] = true;
}

static bool same(global const void *a, global const void *b)
{
    const uint length = CLP_GET(Word, length, a, 0);
    bool equal = length == CLP_GET(Word, length, b, 0);
    for (uint k = 0; equal && k < length; k++)
        equal = CLP_GET_AT(Word, text, a, 0, k) == CLP_GET_AT(Word, text, b, 0, k);
    return equal;
}

/* Each work-item has one bucket, in which it counts and frees the repeats of each word. */
kernel void merge(global void *heap, uint map, uint buckets)
{
    global const clp_ref *const heads = CLP_DEREF(heap, map);
    for (clp_ref kept = get_global_id(0) < buckets ? heads[get_global_id(0)] : 0; kept;) {
        global void *const word = CLP_DEREF(heap, kept);
        global void *before = word;
        uint count = CLP_GET(Word, count, word, 0);
        for (clp_ref ref; (ref = CLP_GET(Word, next, before, 0));) {
            global void *const other = CLP_DEREF(heap, ref);
            if (same(word, other)) {
                count += CLP_GET(Word, count, other, 0);
                CLP_SET(Word, next, before, 0, CLP_GET(Word, next, other, 0));
                CLP_FREE(heap, ref);
            } else {
                before = other;
            }
        }
        CLP_SET(Word, count, word, 0, count);
        kept = CLP_GET(Word, next, word, 0);
    }
}

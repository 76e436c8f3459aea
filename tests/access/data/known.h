/* Records whose bytes are known, for the host and for devices. `p` has 8192 bytes, at a multiple of
 * 128. check_all returns the line of the first check that fails, or 0. */
#include "formats.h"

#define HOLDS(condition) \
    if (!(condition))    \
    return __LINE__

static void put_words(CLP_GLOBAL unsigned char *p, unsigned a, unsigned b, unsigned c)
{
    CLP_STORE_BE(uint, p, a);
    CLP_STORE_BE(uint, p + 4, b);
    CLP_STORE_BE(uint, p + 8, c);
}

/* The start of a UDP packet's IPv4 header. */
static int check_network_order(CLP_GLOBAL unsigned char *p)
{
    put_words(p, 0x45B90073, 0x1C465ABC, 0x4011B861);
    HOLDS(CLP_SIZEOF(Ip) == 12 && CLP_OFFSETOF(Ip, fragment) == 6);
    HOLDS(CLP_GET(Ip, version, p, 0) == 4 && CLP_GET(Ip, words, p, 0) == 5);
    HOLDS(CLP_GET(Ip, service, p, 0) == 46 && CLP_GET(Ip, congestion, p, 0) == 1);
    HOLDS(CLP_GET(Ip, length, p, 0) == 115 && CLP_GET(Ip, flags, p, 0) == 2);
    HOLDS(CLP_GET(Ip, fragment, p, 0) == 0x1ABC && CLP_GET(Ip, protocol, p, 0) == 17);
    CLP_SET(Ip, fragment, p, 0, 0xE123);
    CLP_SET_RECORD(Ip, p, 1, CLP_GET_RECORD(Ip, p, 0));
    HOLDS(CLP_LOAD_BE(uint, p + 16) == 0x1C464123 && CLP_LOAD_BE(uint, p + 20) == 0x4011B861);

    /* Some of the fields, in another order and another byte order. */
    CLP_SET_RECORD(Brief, p + 32, 0, CLP_CONVERT_RECORD(Brief, Ip, CLP_GET_RECORD(Ip, p, 1)));
    HOLDS(CLP_LOAD(uint, p + 32) == 0x00730123);
    return 0;
}

/* A k-d tree's node. In tiles, `pair` is spread over the columns of the union's words. */
#define CHECK_UNION(R)                                                                 \
    CLP_SET(R, u_split, p, 129, -1.5F);                                                \
    HOLDS(CLP_GET(R, u_leaf_axis, p, 129) == 0);                                       \
    HOLDS(CLP_GET(R, u_leaf_count, p, 129) == -0x10100000);                            \
    CLP_SET(R, u_odd_middle, p, 129, 0x11223344);                                      \
    CLP_SET_RECORD(R, p, 3, CLP_GET_RECORD(R, p, 129));                                \
    HOLDS(CLP_GET_AT(R, u_pair, p, 3, 0) == 0x33440000);                               \
    HOLDS((CLP_GET_AT(R, u_pair, p, 3, 1) & 0xFFFF) == 0x1122);                        \
    HOLDS(CLP_GET(R, u_odd_middle, p, 3) == 0x11223344)

static int check_unions(CLP_GLOBAL unsigned char *p)
{
    CHECK_UNION(Tree);
    CHECK_UNION(TiledTree);
    return 0;
}

/* Like struct { uint64_t hash; uint8_t size; char text[]; }, whose tail starts in the padding. */
static int check_tails(CLP_GLOBAL unsigned char *p)
{
    HOLDS(CLP_SIZEOF(Entry) == 16 && CLP_OFFSETOF(Entry, text) == 9);
    HOLDS(CLP_BYTES_WITH_TAIL(Entry, 0) == 16 && CLP_BYTES_WITH_TAIL(Entry, 7) == 16);
    HOLDS(CLP_BYTES_WITH_TAIL(Entry, 8) == 20 && CLP_BYTES_WITH_TAIL(Codes, 7) == 8);
    for (int j = 0; j < 100; j++)
        CLP_SET_AT(Entry, text, p, 0, j, (signed char)(j + 1));
    const CLP_RECORD(Entry) head = {77, 100};
    CLP_SET_RECORD(Entry, p, 0, head);
    HOLDS(p[8] == 100 && p[9] == 1 && p[15] == 7 && CLP_GET_AT(Entry, text, p, 0, 99) == 100);
    HOLDS(CLP_GET_RECORD(Entry, p, 0).hash == 77);

    for (int j = 0; j < 32; j++)
        CLP_SET_AT(Codes, codes, p, 0, j, (signed char)(j - 16));
    HOLDS(p[1] == 0x30 && CLP_GET_AT(Codes, codes, p, 0, 3) == -13);
    HOLDS(CLP_GET_AT(Codes, codes, p, 0, 31) == 15 && p[0] == 77 && p[21] == 13);
    return 0;
}

static int check_all(CLP_GLOBAL unsigned char *p)
{
    int line = check_network_order(p);
    line = line ? line : check_unions(p);
    return line ? line : check_tails(p);
}

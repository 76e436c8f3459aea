/* Reading, writing and gathering records: padded, in the compiler's packed struct, and through the
 * accessors. The padded baseline is the best there is, one 16-byte access for each record. */
#include "contest.h"
#include "races.h"

#include "base/arith.h"
#include "harness/harness.h"

#define GET(field) "(ulong)CLP_GET(R, " #field ", p, i)"
#define SET(field) "CLP_SET(R, " #field ", p, i, " #field "); "
#define MEMBER(T, field) "(ulong)AS(" #T ")." #field
#define ASSIGN(T, field) "AS(" #T ")." #field " = " #field "; "

#define GET_RECORD(sum) "({ const CLP_RECORD(R) r = CLP_GET_RECORD(R, p, i); " sum "; })"
#define SET_RECORD(members) "const CLP_RECORD(R) r = {" members "}; CLP_SET_RECORD(R, p, i, r)"
#define GET_UINT4(sum) "({ const uint4 w = AS(uint4); " sum "; })"

#define STRUCT12(T) MEMBER(T, a) "+" MEMBER(T, v), ASSIGN(T, v) ASSIGN(T, a)
#define FIELDS12 GET(a) "+" GET(v), SET(v) SET(a)
#define WHOLE12 GET_RECORD("r.v + r.a"), SET_RECORD("a, v")

static const clp_field twelve[] = {{.name = "a", .type = "uint"}, {.name = "v", .type = "ulong"}};
static const entrant twelve_ways[] = {
    {"padded, one uint4", CLP_LAYOUT_REORDERED, GET_UINT4("as_ulong(w.xy) + w.z"),
     "AS(uint4) = (uint4)(as_uint2(v), a, 0)"},
    {"padded, plain struct", CLP_LAYOUT_REORDERED, STRUCT12(padded12)},
    {"compiler's packed struct", CLP_LAYOUT_TIGHT, STRUCT12(packed12)},
    {"reordered, by field", CLP_LAYOUT_REORDERED, FIELDS12},
    {"reordered, whole", CLP_LAYOUT_REORDERED, WHOLE12},
    {"tight, by field", CLP_LAYOUT_TIGHT, FIELDS12},
    {"tight, whole", CLP_LAYOUT_TIGHT, WHOLE12},
    {"tiled, plain struct of columns", CLP_LAYOUT_TILED, "COLUMN(tile12, v) + COLUMN(tile12, a)",
     "COLUMN(tile12, a) = a; COLUMN(tile12, v) = v"},
    {"tiled, whole", CLP_LAYOUT_TILED, WHOLE12},
};

#define STRUCT13(T) \
    MEMBER(T, t) "+" MEMBER(T, a) "+" MEMBER(T, v), ASSIGN(T, t) ASSIGN(T, a) ASSIGN(T, v)
#define PADDED13                                                                               \
    "padded, one uint4", CLP_LAYOUT_REORDERED, GET_UINT4("as_ulong(w.xy) + w.z + (uchar)w.w"), \
        "AS(uint4) = (uint4)(as_uint2(v), a, t)"
#define FIELDS13 GET(t) "+" GET(a) "+" GET(v), SET(t) SET(a) SET(v)
#define WHOLE13 GET_RECORD("r.v + r.a + r.t"), SET_RECORD("t, a, v")

static const clp_field thirteen[] = {
    {.name = "t", .type = "uchar"}, {.name = "a", .type = "uint"}, {.name = "v", .type = "ulong"}};
static const entrant thirteen_ways[] = {
    {PADDED13},
    {"padded, plain struct", CLP_LAYOUT_REORDERED, STRUCT13(padded13)},
    {"compiler's packed struct", CLP_LAYOUT_PACKED, STRUCT13(packed13)},
    {"reordered, by field", CLP_LAYOUT_REORDERED, FIELDS13},
    {"natural, whole", CLP_LAYOUT_NATURAL, WHOLE13},
    {"packed, by field", CLP_LAYOUT_PACKED, FIELDS13},
    {"packed, whole", CLP_LAYOUT_PACKED, WHOLE13},
    {"tight, whole", CLP_LAYOUT_TIGHT, WHOLE13},
    {"tiled, plain struct of columns", CLP_LAYOUT_TILED,
     "COLUMN(tile13, v) + COLUMN(tile13, a) + COLUMN(tile13, t)",
     "COLUMN(tile13, t) = t; COLUMN(tile13, a) = a; COLUMN(tile13, v) = v"},
    {"tiled, by field", CLP_LAYOUT_TILED, FIELDS13},
    {"tiled, whole", CLP_LAYOUT_TILED, WHOLE13},
};

#define GROUP13                    \
    GET_RECORD("r.v + r.a + r.t"), \
        "const CLP_RECORD(R) r = {t, a, v}; CLP_GROUP_SET_RECORD(R, p, FIRST, GROUP, stage, r)"

static const entrant group_ways[] = {
    {PADDED13},
    {"packed, whole", CLP_LAYOUT_PACKED, WHOLE13},
    {"packed, group write", CLP_LAYOUT_PACKED, GROUP13},
};

int main(int argc, char **argv)
{
    static const contest contests[] = {
        {"12-byte {uint, ulong}", twelve, CLP_COUNT(twelve), twelve_ways, CLP_COUNT(twelve_ways)},
        {"13-byte {uchar, uint, ulong}", thirteen, CLP_COUNT(thirteen), thirteen_ways,
         CLP_COUNT(thirteen_ways)},
    };
    bench_start("access", argc, argv);
    bench_profile_queue();
    for (task what = TASK_READ; what <= TASK_GATHER; what++) {
        for (size_t k = 0; k < CLP_COUNT(contests); k++)
            contest_run(&contests[k], what, false);
    }
    /* Giving a work-item several records speeds up a GPU's reads, the compiler's most of all. */
    for (size_t k = 0; k < CLP_COUNT(contests) && bench_open_device()->is_gpu; k++)
        contest_run(&contests[k], TASK_READ, true);

    static const contest groups = {"13-byte records in groups", thirteen, CLP_COUNT(thirteen),
                                   group_ways, CLP_COUNT(group_ways)};
    contest_run(&groups, TASK_WRITE, true);
    contest_run(&groups, TASK_CHANGE, true);
    race_bit_fields();
    race_q4();
    race_device_conversions();
    race_host_conversions();
    return 0;
}

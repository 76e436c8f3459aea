#include "range/tlsf_fast.h"

#include <criterion/criterion.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
enum { PROT_NONE, PROT_READ, PROT_WRITE };
#define sysconf(name) 4096
#define mprotect(at, size, access) \
    !VirtualProtect(at, size, (access) ? PAGE_READWRITE : PAGE_NOACCESS, &(DWORD){0})
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

static clp_nodes nodes;
static clp_bins bins, other_bins;
static clp_node_id first;

static void add_region(uint64_t size)
{
    cr_assert(clp_nodes_reserve(&nodes));
    first = clp_tlsf_add_region(&nodes, 0, size, NULL);
    clp_tlsf_release(&nodes, first, &bins);
}

static clp_node_id take(uint64_t size)
{
    if (!clp_nodes_reserve(&nodes))
        cr_assert_fail();
    return clp_tlsf_take(&nodes, clp_tlsf_find(&nodes, &bins, size, 1), size, 1);
}

static void destroy(void)
{
    clp_nodes_destroy(&nodes);
}

TestSuite(tlsf, .fini = destroy);

enum { HOLES = 100000, HOLE = 1000 };

/* Instead of a stopwatch: all nodes but some at either end are made unreadable, so that a scan
 * would crash. */
static void protect(uint32_t readable, int protection)
{
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    const uintptr_t from =
        (uintptr_t)clp_align_up((uintptr_t)clp_node_of(&nodes, readable * CLP_NODE_STEP), page);
    const uintptr_t to = (uintptr_t)clp_align_down(
        (uintptr_t)clp_node_of(&nodes, (2 * HOLES - readable) * CLP_NODE_STEP), page);
    cr_assert_eq(mprotect((void *)from, to - from, protection), 0);
}

Test(tlsf, a_request_that_cannot_fit_fails_without_a_scan_of_100000_holes)
{
    static clp_node_id blocks[HOLES];
    add_region((uint64_t)HOLES * (HOLE + 24) + 1);
    take(1);
    for (size_t i = 0; i < HOLES; i++) {
        blocks[i] = take(HOLE);
        take(24);
    }
    for (size_t i = 0; i < HOLES; i++)
        clp_tlsf_release(&nodes, blocks[i], &bins);

    protect(1000, PROT_NONE);
    clp_node_id found = clp_tlsf_find(&nodes, &bins, 4096, 1) |
                        clp_tlsf_find(&nodes, &bins, HOLE + 1, 1) | /* in their own bin */
                        clp_tlsf_find(&nodes, &bins, 8, 1024);      /* all are misaligned */
    protect(1000, PROT_READ | PROT_WRITE);
    cr_assert_eq(found, CLP_NO_NODE);
    cr_assert_neq(clp_tlsf_find(&nodes, &bins, HOLE, 1), CLP_NO_NODE);
}

Test(tlsf, holes_merge_only_within_their_set_and_with_the_same_stamp)
{
    add_region(500);
    const clp_node_id blocks[] = {take(100), take(100), take(100), take(100)};
    const uint64_t stamps[] = {3, 7, 7, 0};
    for (size_t i = 4; i-- > 0;) {
        clp_node_of(&nodes, blocks[i])->stamp = stamps[i];
        clp_tlsf_release(&nodes, blocks[i], &other_bins);
    }
    cr_assert_eq(clp_tlsf_largest_hole(&nodes, &other_bins), 200);
    cr_assert_eq(clp_tlsf_largest_hole(&nodes, &bins), 100);
}

Test(tlsf, joined_blocks_are_released_as_one_and_split_ones_as_two)
{
    add_region(300);
    const clp_node_id a = take(100);
    take(150);
    take(50);
    clp_tlsf_join(&nodes, a);
    cr_assert_eq(clp_node_of(&nodes, a)->size, 250);
    clp_tlsf_release(&nodes, clp_tlsf_split(&nodes, a, 10), &bins);
    cr_assert_eq(clp_tlsf_largest_hole(&nodes, &bins), 240);
}

static bool sound(void)
{
    uint64_t holes = 0;
    return clp_tlsf_check_region(&nodes, first, 0, 300, &holes) == CLP_SUCCESS &&
           clp_tlsf_check_bins(&nodes, &bins, &holes) == CLP_SUCCESS;
}

static void damage(void *member, const char *words)
{
    *(uint8_t *)member ^= 0x81;
    cr_assert_not(sound(), "%s went unnoticed", words);
    cr_assert_not_null(strstr(clp_last_error(), words), "%s", clp_last_error());
    *(uint8_t *)member ^= 0x81;
    cr_assert(sound());
}

Test(tlsf, the_check_names_each_kind_of_damage)
{
    add_region(300);
    clp_node *const block = clp_node_of(&nodes, take(100)), *const hole =
                                                                clp_node_of(&nodes, block->right);
    damage(&block->right, "outside the store");
    damage(&hole->left, "neighbours disagree");
    damage(&hole->offset, "overlap");
    damage(&hole->size, "ends early");
    damage(&hole->filing, "wrong bin");
    damage(&hole->prev, "torn");
    damage(&hole->next, "torn");
    damage(&hole->bins, "wrong bin");
    damage(&bins.filled[0], "bitmap");
    damage(&bins.summary, "bitmap");
    block->bins = &bins;
    cr_assert_not(sound());
    cr_assert_not_null(strstr(clp_last_error(), "not merged"));
}

/* Plans without backtracking: each valley gets the best-ranked object that lives within it. Three
 * rankings are tried, and then varied in favour of the objects that ended too high. A sweep usually
 * takes about n log n steps. */
#include "base/random.h"
#include "pack/planner.h"

#include <stdlib.h>

/* A node of a complete binary tree over the objects still to place. */
typedef struct node {
    uint64_t best; /* the highest rank below it, then the complement of that item; 0 for none */
    uint32_t latest_first, earliest_end;
} node;

typedef struct stretch {
    uint64_t height;
    uint32_t first, end;
} stretch;

typedef struct leaf {
    uint64_t place;
    uint32_t item, rank;
} leaf;

typedef struct sweeper {
    clp_planner *planner;
    leaf *leaves;      /* by `place`, so that a subtree holds similar lifetimes */
    uint32_t *leaf_of; /* each item's node */
    node *tree;        /* the root is 1 */
    uint32_t width;    /* the first node that is a leaf */
    stretch *skyline;
} sweeper;

static const node no_node = {.earliest_end = UINT32_MAX};

/* Z-order: the bits of both ends of the lifetime, interleaved. */
static uint64_t place_of(const clp_plan_item *item)
{
    uint64_t place = 0;
    for (uint32_t bit = 32; bit-- > 0;)
        place = place << 2 | (item->first >> bit & 1) << 1 | (item->end >> bit & 1);
    return place;
}

static int by_place(const void *a, const void *b)
{
    const leaf *const x = a, *const y = b;
    if (x->place != y->place)
        return x->place < y->place ? -1 : 1;
    return (x->item > y->item) - (x->item < y->item);
}

static void join(node *tree, size_t at)
{
    const node *const left = &tree[2 * at], *const right = left + 1;
    tree[at] = (node){clp_max(left->best, right->best),
                      (uint32_t)clp_max(left->latest_first, right->latest_first),
                      (uint32_t)clp_min(left->earliest_end, right->earliest_end)};
}

/* Returns the best of `found` and the objects below `at` that live within `valley`. */
/* NOLINTNEXTLINE(misc-no-recursion): the tree is at most 30 deep */
static uint64_t find(const sweeper *state, size_t at, stretch valley, uint64_t found)
{
    const node *const here = &state->tree[at];
    if (here->best <= found || here->latest_first < valley.first || here->earliest_end > valley.end)
        return found;
    clp_plan_spend(state->planner, 1);
    const clp_plan_item *const item = &state->planner->items[~(uint32_t)here->best];
    if (item->first >= valley.first && item->end <= valley.end)
        return here->best;
    const size_t better = 2 * at + (state->tree[2 * at].best != here->best);
    return find(state, better ^ 1, valley, find(state, better, valley, found));
}

static clp_plan_item *take(const sweeper *state, stretch valley)
{
    const uint64_t found = find(state, 1, valley, 0);
    if (!found)
        return NULL;
    size_t at = state->leaf_of[~(uint32_t)found];
    state->tree[at] = no_node;
    clp_plan_spend(state->planner, clp_highest_bit(at) + 1);
    while (at /= 2)
        join(state->tree, at);
    return &state->planner->items[~(uint32_t)found];
}

static void fill_tree(const sweeper *state)
{
    for (uint32_t i = 0; i < state->width; i++)
        state->tree[state->width + i] = no_node;
    for (uint32_t i = 0; i < state->planner->count; i++) {
        const leaf *const own = &state->leaves[i];
        const clp_plan_item *const item = &state->planner->items[own->item];
        state->tree[state->width + i] =
            (node){(uint64_t)own->rank << 32 | ~own->item, item->first, item->end};
    }
    for (size_t at = state->width - 1; at > 0; at--)
        join(state->tree, at);
}

/* Offers a plan, unless the steps run out. No valley affects another until they meet, so it takes
 * the leftmost. The stretches on each side of the one in hand form two stacks, from the two ends of
 * one array. */
static void sweep(const sweeper *state)
{
    clp_planner *const planner = state->planner;
    fill_tree(state);
    stretch *left = state->skyline, *right = left + planner->sections + 1;
    stretch here = {0, 0, planner->sections};
    left->height = right->height = CLP_PLAN_SKY;
    while (state->tree[1].best) {
        if (planner->steps == 0)
            return;
        planner->steps--;
        if (left->height == here.height) {
            here.first = left--->first;
        } else if (right->height == here.height) {
            here.end = right++->end;
        } else if (right->height < here.height) {
            *++left = here;
            here = *right++;
        } else if (left->height < here.height) {
            *--right = here;
            here = *left--;
        } else {
            clp_plan_item *const item = take(state, here);
            if (!item) {
                here.height = clp_min(left->height, right->height);
                continue;
            }
            item->offset = clp_align_up(here.height, item->align);
            if (item->first > here.first)
                *++left = (stretch){here.height, here.first, item->first};
            if (item->end < here.end)
                *--right = (stretch){here.height, item->end, here.end};
            here = (stretch){item->offset + item->padded, item->first, item->end};
        }
    }
    clp_plan_offer(planner);
}

/* About 512 times the binary logarithm, which is below 2^15. */
static uint32_t logarithm(uint64_t n)
{
    const uint32_t high = clp_highest_bit(n);
    return high << 9 | (uint32_t)(n << (63 - high) << 1 >> 55);
}

/* A rank is a logarithm, and another to break ties. A favour is worth up to a factor of four. */
enum { RANKINGS = 3, RANK_SHIFT = 15, MOST_FAVOUR = 1024 << RANK_SHIFT };

/* By area, by lifetime, or by size. */
static void rank(const sweeper *state, uint32_t ranking)
{
    for (uint32_t i = 0; i < state->planner->count; i++) {
        const clp_plan_item *const item = &state->planner->items[state->leaves[i].item];
        const uint32_t span = logarithm(item->end - item->first), size = logarithm(item->padded);
        const uint32_t ranks[RANKINGS] = {(span + size) << RANK_SHIFT, span << RANK_SHIFT | size,
                                          size << RANK_SHIFT | span};
        state->leaves[i].rank = ranks[ranking];
    }
}

static void favour_the_highest(const sweeper *state)
{
    clp_planner *const planner = state->planner;
    for (uint32_t i = 0; i < planner->count; i++) {
        leaf *const own = &state->leaves[i];
        const clp_plan_item *const item = &planner->items[own->item];
        if (item->offset + item->size > planner->bound)
            own->rank = (uint32_t)clp_min(own->rank + clp_random_below(&planner->seed, MOST_FAVOUR),
                                          UINT32_MAX);
    }
}

/* What the passes before and after a sweep cost for each object. */
enum { SETUP_STEPS = 32 };

static void run(const sweeper *state)
{
    clp_planner *const planner = state->planner;
    for (uint32_t i = 0; i < planner->count; i++)
        state->leaves[i] = (leaf){.place = place_of(&planner->items[i]), .item = i};
    qsort(state->leaves, planner->count, sizeof *state->leaves, by_place);
    for (uint32_t i = 0; i < planner->count; i++)
        state->leaf_of[state->leaves[i].item] = state->width + i;

    for (uint64_t sweeps = 1; clp_plan_goes_on(planner); sweeps *= 8) {
        for (uint32_t ranking = 0; ranking < RANKINGS; ranking++) {
            rank(state, ranking);
            for (uint64_t i = 0; i < sweeps && clp_plan_goes_on(planner); i++) {
                const uint64_t before = planner->steps;
                sweep(state);
                favour_the_highest(state);
                clp_plan_spend(planner, (uint64_t)planner->count * SETUP_STEPS);
                /* An unfinished sweep is worth nothing. */
                if (planner->steps < before - planner->steps)
                    planner->steps = 0;
            }
        }
    }
}

bool clp_plan_sweep(clp_planner *planner)
{
    const uint32_t width = UINT32_C(2) << clp_highest_bit(planner->count);
    const sweeper state = {.planner = planner,
                           .leaves = calloc(planner->count, sizeof *state.leaves),
                           .leaf_of = calloc(planner->count, sizeof *state.leaf_of),
                           .tree = calloc(width, 2 * sizeof *state.tree),
                           .width = width,
                           .skyline = calloc(planner->sections + 2, sizeof *state.skyline)};
    const bool allocated = state.leaves && state.leaf_of && state.tree && state.skyline;
    if (allocated)
        run(&state);
    free(state.leaves);
    free(state.leaf_of);
    free(state.tree);
    free(state.skyline);
    return allocated;
}

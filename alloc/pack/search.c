/* Plans by backtracking: each attempt asks whether everything fits under a ceiling.
 *
 * An attempt takes one section of a valley, and an object that could lie on the floor there. It
 * places that object, and if that leads nowhere, bars it from that floor. A section is a dead end
 * when no object may cover it and it has too little slack to be left empty.
 *
 * Sections are blamed for their dead ends, and the next one taken has the most blame for each
 * choice that it leaves. Attempts are cut short and begun again with the blame kept, so the search
 * learns where the problem is tight and settles those places first. This is the "dom/wdeg" rule of
 * constraint solvers. */
#include "base/random.h"
#include "pack/planner.h"

#include <assert.h>
#include <stdlib.h>

enum { BLAME = 64 };      /* for one dead end, and what a section starts with */
enum { DEAD_ENDS = 256 }; /* that an attempt may meet */

typedef struct section {
    uint64_t height;
    uint64_t load; /* the padded bytes still to place here */
    uint64_t blame;
    uint32_t crossing; /* how many of those objects also live in the section before */
    uint32_t items;    /* the first item that starts here or later */
    uint32_t change;   /* scratch: how many more candidates cover it than cover the one before */
} section;

typedef struct standing {
    uint64_t barred; /* the height of the floor that it may not lie on; CLP_PLAN_SKY for none */
    uint64_t rank;
    bool placed;
} standing;

typedef enum move_kind { DEAD_END, PLACE, BAR, RAISE } move_kind;

typedef struct move {
    move_kind kind;
    uint32_t item;
    uint32_t first, end; /* the sections that it changes */
    uint64_t floor;
    uint64_t other; /* for RAISE the new height, and for BAR the item's earlier bar */
} move;

typedef struct searcher {
    clp_planner *planner;
    section *sections; /* and one more, as an end mark */
    standing *standings;
    move *trail;
    size_t depth;
    uint64_t ceiling, padded_ceiling;
    uint32_t placed;
} searcher;

typedef struct valley {
    uint32_t first, end;
    uint64_t floor, wall;
} valley;

static bool is_candidate(const searcher *state, uint32_t item, const valley *in)
{
    const standing *const own = &state->standings[item];
    return !own->placed & (own->barred != in->floor) & (state->planner->items[item].end <= in->end);
}

/* The section to decide next. */
typedef struct pick {
    valley in;
    uint32_t section;
    uint64_t blame, choices; /* no choices: the valley has no candidate, and must be raised */
} pick;

/* Updates `best` from one valley. Returns false at a dead end. */
static bool weigh(const searcher *state, const valley *in, pick *best)
{
    section *const sections = state->sections;
    const clp_plan_item *const items = state->planner->items;
    const uint32_t from = sections[in->first].items, to = sections[in->end].items;
    clp_plan_spend(state->planner, 2 * (to - from + in->end - in->first));

    /* A section that is left empty loses at least this much. */
    uint64_t loss = in->wall - in->floor;
    bool any = false;
    for (uint32_t at = in->first; at <= in->end; at++)
        sections[at].change = 0;
    for (uint32_t i = from; i < to; i++) {
        if (!is_candidate(state, i, in))
            continue;
        any = true;
        loss = clp_min(loss, items[i].padded);
        sections[items[i].first].change++;
        sections[items[i].end].change--;
    }
    uint32_t covering = 0;
    for (uint32_t at = in->first; at < in->end; at++) {
        section *const here = &sections[at];
        covering += here->change;
        const uint64_t choices =
            covering + (state->padded_ceiling - in->floor - here->load >= loss);
        if (choices == 0) {
            here->blame += BLAME;
            return false;
        }
        if (covering && here->blame * best->choices > best->blame * choices)
            *best = (pick){*in, at, here->blame, choices};
    }
    if (!any)
        *best = (pick){.in = *in, .blame = 1};
    return true;
}

static move choose(const searcher *state)
{
    const section *const sections = state->sections;
    pick best = {.choices = 1};
    clp_plan_spend(state->planner, state->planner->sections);
    for (valley in = {0}; in.end < state->planner->sections && best.choices;) {
        in.first = in.end++;
        in.floor = sections[in.first].height;
        while (sections[in.end].crossing && sections[in.end].height == in.floor)
            in.end++;
        in.wall =
            clp_min(sections[in.first].crossing ? sections[in.first - 1].height : CLP_PLAN_SKY,
                    sections[in.end].crossing ? sections[in.end].height : CLP_PLAN_SKY);
        if (sections[in.first].load && in.wall > in.floor && !weigh(state, &in, &best))
            return (move){.kind = DEAD_END};
    }
    if (!best.choices)
        return (move){RAISE, 0, best.in.first, best.in.end, best.in.floor, best.in.wall};

    move next = {.kind = PLACE, .floor = best.in.floor};
    uint64_t rank = 0;
    for (uint32_t i = sections[best.in.first].items; i < sections[best.section + 1].items; i++) {
        const clp_plan_item *const item = &state->planner->items[i];
        if (item->end > best.section && is_candidate(state, i, &best.in) &&
            state->standings[i].rank > rank) {
            rank = state->standings[i].rank;
            next = (move){PLACE, i, item->first, item->end, best.in.floor, 0};
        }
    }
    return next;
}

/* Counts an item among those still to place, or no longer. */
static void set_placed(searcher *state, uint32_t index, bool placed)
{
    const clp_plan_item *const item = &state->planner->items[index];
    const uint32_t change = placed ? UINT32_MAX : 1;
    state->standings[index].placed = placed;
    state->placed -= change;
    for (uint32_t at = item->first; at < item->end; at++) {
        state->sections[at].load += placed ? -item->padded : item->padded;
        state->sections[at].crossing += at > item->first ? change : 0;
    }
}

/* Returns whether what is still to place there fits under the ceiling. */
static bool set_height(const searcher *state, const move *made, uint64_t height)
{
    bool fits = true;
    clp_plan_spend(state->planner, made->end - made->first);
    for (uint32_t at = made->first; at < made->end; at++) {
        state->sections[at].height = height;
        fits &= height + state->sections[at].load <= state->padded_ceiling;
    }
    return fits;
}

/* Returns false if the move leads nowhere, though it is made all the same. */
static bool make(searcher *state, move next)
{
    state->trail[state->depth++] = next;
    if (next.kind == RAISE)
        return set_height(state, &next, next.other);
    clp_plan_item *const item = &state->planner->items[next.item];
    item->offset = clp_align_up(next.floor, item->align);
    set_placed(state, next.item, true);
    return set_height(state, &next, item->offset + item->padded) &&
           item->offset + item->size <= state->ceiling;
}

static move undo(searcher *state)
{
    const move last = state->trail[--state->depth];
    if (last.kind == BAR)
        state->standings[last.item].barred = last.other;
    else
        set_height(state, &last, last.floor);
    if (last.kind == PLACE)
        set_placed(state, last.item, false);
    return last;
}

/* Turns the latest placement into a bar. Returns false if there is none. */
static bool backtrack(searcher *state)
{
    while (state->depth > 0) {
        move last = undo(state);
        if (last.kind != PLACE)
            continue;
        last.kind = BAR;
        last.other = state->standings[last.item].barred;
        state->standings[last.item].barred = last.floor;
        state->trail[state->depth++] = last;
        return true;
    }
    return false;
}

/* Each object makes one move, and adds at most two stretches for a raise to level again. A bar
 * follows a dead end, and in an exact search there are fewer: one for each object and height. */
static size_t trail_capacity(const clp_planner *planner)
{
    return 3 * (size_t)planner->count + DEAD_ENDS;
}

/* Offers a plan under the ceiling, or raises the bound above it, or gives up. */
static void attempt(searcher *state, uint64_t ceiling)
{
    clp_planner *const planner = state->planner;
    uint64_t dead_ends = planner->count <= CLP_PLAN_EXACT_LIMIT ? UINT64_MAX : DEAD_ENDS;
    state->ceiling = ceiling;
    state->padded_ceiling = clp_align_up(ceiling, planner->grain);
    while (dead_ends > 0 && planner->steps > 0) {
        assert(state->depth < trail_capacity(planner));
        const move next = choose(state);
        if (next.kind != DEAD_END && make(state, next)) {
            if (state->placed < planner->count)
                continue;
            clp_plan_offer(planner);
            break;
        }
        dead_ends--;
        if (!backtrack(state)) {
            planner->bound = ceiling + 1;
            break;
        }
    }
    while (state->depth > 0)
        undo(state);
}

static void run(searcher *state)
{
    clp_planner *const planner = state->planner;
    for (uint32_t at = 0, i = 0; at <= planner->sections; at++) {
        while (i < planner->count && planner->items[i].first < at)
            i++;
        state->sections[at] = (section){.items = i, .blame = BLAME};
    }
    for (uint32_t i = 0; i < planner->count; i++) {
        state->standings[i].barred = CLP_PLAN_SKY;
        set_placed(state, i, false);
    }
    while (clp_plan_goes_on(planner)) {
        /* Long lives go first, and chance decides between those within a quarter of each other. */
        for (uint32_t i = 0; i < planner->count; i++)
            state->standings[i].rank = (planner->items[i].end - planner->items[i].first) *
                                       (1024 + clp_random_below(&planner->seed, 256));
        /* Aim to close all of the gap to the bound, or a half, down to a 128th. */
        const uint64_t below = planner->size - 1;
        attempt(state, below - ((below - planner->bound) >> clp_random_below(&planner->seed, 8)));
        for (uint32_t at = 0; at < planner->sections; at++)
            state->sections[at].blame -= (state->sections[at].blame - BLAME) / 4;
    }
}

bool clp_plan_search(clp_planner *planner)
{
    searcher state = {.planner = planner,
                      .sections = calloc(planner->sections + 1, sizeof *state.sections),
                      .standings = calloc(planner->count, sizeof *state.standings),
                      .trail = calloc(trail_capacity(planner), sizeof *state.trail),
                      .placed = planner->count};
    const bool allocated = state.sections && state.standings && state.trail;
    if (allocated)
        run(&state);
    free(state.sections);
    free(state.standings);
    free(state.trail);
    return allocated;
}

/* Holds each number of one side against the bytes that the other side has there. Integers of any
 * width are views of each other. A float needs a float, unless the other side treats the whole
 * nested struct as bytes. */
#include "compare.h"

#include "memory.h"

#include <string.h>

/* Of an array, this many elements are looked up, and then the last. The other side's fields are
 * looked up in turn, so one that lies in the middle is not missed. */
enum { ELEMENTS_TRIED = 16 };

/* What the other side has at a byte, from the worst to the best. */
typedef enum fit { FIT_HOLE, FIT_CLASH, FIT_FOURTH_LANE, FIT_PADDING, FIT_SAME } fit;

typedef struct contact {
    fit fit;
    const member *with;
} contact;

/* Whether the integers of `leaf` stand in for a whole nested struct, such as a handle. */
static bool stands_for(const member *leaf, const member *nested)
{
    return leaf->kind == MEMBER_INTEGER && *nested->name &&
           member_size(leaf) >= nested->element_size &&
           (!nested->twin || member_is_leaf(nested->twin));
}

/* A field such as `pad_a` or `tailPadding`, which only the device has and no kernel uses. */
static bool is_idle_filler(const member *m)
{
    return m->is_unused && !m->twin && may_be_padding(m);
}

/* Whether a number of `a`, at `a_at`, and one of `b` that it overlaps make sense as each other. */
static bool numbers_fit(const member *a, uint64_t a_at, const member *b, uint64_t b_at)
{
    if (a->kind == MEMBER_FLOAT || b->kind == MEMBER_FLOAT)
        return (a_at == b_at && a->lane_size == b->lane_size &&
                (a->kind == b->kind || a->lane_size == 2)) || /* the host has no half */
               (a->lane_size == 1 && stands_for(a, b->parent)) ||
               (b->lane_size == 1 && stands_for(b, a->parent));
    return a->kind == MEMBER_BITS || b->kind == MEMBER_BITS ||
           (a_at >= b_at && a_at + a->lane_size <= b_at + b->lane_size) ||
           (b_at >= a_at && b_at + b->lane_size <= a_at + a->lane_size);
}

/* What `m`, which lies at `start`, has at byte `at` of the number of `leaf` that lies at `lane`. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, which is bounded */
static contact touch(const member *m, uint64_t start, const member *leaf, uint64_t lane,
                     uint64_t at)
{
    if (at < start || (m->parent && !member_is_endless(m) && at >= start + member_size(m)))
        return (contact){FIT_HOLE, NULL};
    if (m->is_waived || m->is_padding)
        return (contact){m->is_waived ? FIT_SAME : FIT_PADDING, m};
    const uint64_t within = m->parent ? (at - start) % m->element_size : at;
    if (member_is_leaf(m))
        return (contact){within >= m->lanes * m->lane_size                        ? FIT_FOURTH_LANE
                         : numbers_fit(leaf, lane, m, at - within % m->lane_size) ? FIT_SAME
                                                                                  : FIT_CLASH,
                         m};
    contact best = {FIT_HOLE, NULL};
    for (const member *child = m->children; child && best.fit != FIT_SAME; child = child->sibling) {
        const contact c = touch(child, at - within + child->offset - m->offset, leaf, lane, at);
        best = c.fit > best.fit ? c : best;
    }
    return best.fit == FIT_HOLE && stands_for(leaf, m) ? (contact){FIT_SAME, m} : best;
}

/* The worst of a number's bytes. Bit-fields and arrays of bytes need not fill their last word. */
static contact touch_number(const record *other, const member *leaf, uint64_t lane)
{
    contact worst = {FIT_SAME, NULL};
    bool is_partial = false;
    for (uint64_t at = lane; at < lane + leaf->lane_size; at++) {
        const contact c = touch(&other->root, 0, leaf, lane, at);
        is_partial |= c.fit == FIT_SAME && (c.with->kind == MEMBER_BITS ||
                                            (c.with->lane_size == 1 && c.with->count > 1));
        if ((c.fit < worst.fit || at == lane) &&
            !(is_partial && (c.fit == FIT_HOLE || c.fit == FIT_PADDING)))
            worst = c;
    }
    return worst;
}

typedef struct search {
    const record *other;
    bool is_device;
    misfit found;
} search;

/* Judges one number of `m`. What may be meant, and may be a mistake, gets a remark. */
static bool number_fits(search *s, member *m, uint64_t lane, bool is_first)
{
    const contact c = touch_number(s->other, m, lane);
    const char *const other = s->is_device ? "host" : "device";
    const bool is_needed = s->is_device && m->is_read;
    const bool may_be_spare = may_be_padding(m) && !is_needed;
    s->found.across = c.fit == FIT_CLASH ? text("'%s'", c.with->declaration)
                      : c.fit == FIT_FOURTH_LANE
                          ? text("the fourth lane of '%s'", c.with->declaration)
                          : NULL;
    s->found.vector = c.fit == FIT_FOURTH_LANE ? c.with : NULL;
    if (c.fit == FIT_HOLE && may_be_spare)
        m->remark = text("field '%s' lies where the %s has a hole; if it holds data, declare it "
                         "there too",
                         m->path, other);
    else if (c.fit == FIT_CLASH && is_idle_filler(m))
        m->remark =
            text("field '%s' is taken for padding, since no kernel uses it; the host has %s there",
                 m->path, s->found.across);
    else if (c.fit == FIT_FOURTH_LANE && (!is_first || may_be_spare || !strcmp(m->name, "w")))
        m->remark = text("field '%s' reaches into %s on the %s; keep no data there, since a store "
                         "of the vector may overwrite it",
                         m->path, s->found.across, other);
    else if (c.fit == FIT_PADDING && is_needed)
        m->remark = text("a kernel reads field '%s', but the host has only '%s' there", m->path,
                         c.with->declaration);
    else if (c.fit == FIT_SAME && s->is_device && c.with && member_is_leaf(c.with) &&
             !c.with->is_waived && c.with->lane_size == m->lane_size && m->num_dimensions > 1 &&
             c.with->num_dimensions > 1 && !shapes_agree(m, c.with))
        m->remark = text("'%s' lies across from '%s' on the host, which has another shape",
                         m->declaration, c.with->declaration);
    else
        return c.fit >= FIT_PADDING || (c.fit == FIT_CLASH && is_idle_filler(c.with));
    return true;
}

static bool is_just_like_twin(const member *m)
{
    const member *const twin = m->twin;
    return twin && member_is_leaf(m) && twin->kind == m->kind && twin->offset == m->offset &&
           twin->lane_size == m->lane_size && twin->lanes == m->lanes && twin->count == m->count;
}

/* The first leaf of `m`, moved by `shift`, that does not fit. A union needs one member that does.
 */
/* NOLINTNEXTLINE(misc-no-recursion) */
static const member *first_misfit(search *s, member *m, uint64_t shift)
{
    if (m->is_padding || m->is_waived || (shift == 0 && is_just_like_twin(m)))
        return NULL;
    for (uint64_t i = 0; i < m->count;
         i = i < ELEMENTS_TRIED || i + 1 == m->count ? i + 1 : m->count - 1) {
        const uint64_t moved = shift + i * m->element_size;
        const member *found = NULL;
        for (uint64_t lane = 0; lane < m->lanes; lane++)
            if (!number_fits(s, m, m->offset + moved + lane * m->lane_size, i + lane == 0))
                return m;
        for (member *child = m->children; child; child = child->sibling) {
            found = first_misfit(s, child, moved);
            if ((found != NULL) != (m->kind == MEMBER_UNION))
                break;
        }
        if (found)
            return found;
    }
    return NULL;
}

misfit view_first_misfit(record *side, const record *other, bool is_device)
{
    search s = {other, is_device, {0}};
    s.found.field = first_misfit(&s, &side->root, 0);
    return s.found;
}

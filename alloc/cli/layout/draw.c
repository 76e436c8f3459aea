/* A report as text: a row for each field and hole, with a bar that shows its place. */
#include "base/arith.h"
#include "layout/layout.h"
#include "memory.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BAR = 32 };

typedef struct canvas {
    uint64_t size;  /* of the struct */
    uint64_t scale; /* bytes to a character; 0 draws nothing */
    const member *marked;
} canvas;

static void draw_row(const canvas *c, uint64_t offset, uint64_t size, char ink, unsigned depth,
                     const char *label)
{
    if (c->scale == 0)
        return;
    printf("    %6" PRIu64 " %5" PRIu64 "  |", offset, size);
    for (uint64_t at = 0; at < c->size; at += c->scale)
        putchar(size > 0 && at + c->scale > offset && at < offset + size ? ink : ' ');
    printf("|  %*s%s\n", 2 * ((int)depth - 1), "", label);
}

/* Draws what lies in the first element of `m`. Returns how many of that element's bytes hold data,
 * which the fourth lane of a three-vector does not. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, which is bounded */
static uint64_t draw_members(const canvas *c, const member *m)
{
    if (!m->children)
        return m->lanes * m->lane_size;
    uint64_t end = m->offset, used = 0;
    for (const member *child = m->children;; child = child->sibling) {
        const uint64_t next = child ? child->offset : m->offset + m->element_size;
        if (next > end)
            draw_row(c, end, next - end, '.', m->depth + 1, "(hole)");
        if (!child)
            return clp_min(used, m->element_size);
        draw_row(
            c, child->offset, member_size(child), member_is_leaf(child) ? '#' : '-', child->depth,
            text("%s%s", child->declaration, child == c->marked ? "  <-- first difference" : ""));
        const uint64_t own = child->count * draw_members(c, child);
        const uint64_t shared =
            child->kind == MEMBER_BITS && end > next ? clp_min(end - next, own) : 0;
        used = m->kind == MEMBER_UNION ? clp_max(used, own) : used + own - shared;
        end = clp_max(end, member_end(child));
    }
}

static void draw_record(const record *r, const char *title, uint64_t scale, const member *marked)
{
    const uint64_t size = r->root.element_size;
    printf("  %s: %" PRIu64 " bytes, aligned to %" PRIu64 ", %" PRIu64 " unused\n", title, size,
           r->root.align, size - draw_members(&(canvas){0}, &r->root));
    puts("    offset  size");
    draw_members(&(canvas){size, scale, marked}, &r->root);
}

static int by_offset(const void *a, const void *b, void *fields)
{
    const clp_field_info *const all = fields;
    const uint32_t x = all[*(const size_t *)a].offset, y = all[*(const size_t *)b].offset;
    return (x > y) - (x < y);
}

static void print_order(const table *t)
{
    const clp_layout_info *const info = clp_layout_describe(t->layout);
    size_t *const order = lasting(info->num_fields, sizeof *order);
    clp_field_info *const fields = lasting(info->num_fields, sizeof *fields);
    memcpy(fields, info->fields, info->num_fields * sizeof *fields);
    for (size_t i = 0; i < info->num_fields; i++)
        order[i] = i;
    qsort_r(order, info->num_fields, sizeof *order, by_offset, fields);
    for (size_t i = 0; i < info->num_fields; i++)
        printf("%s%s", i ? ", " : ", in the order ", t->rows[order[i]].path);
}

static void print_savings(const report *r)
{
    const uint64_t size = r->device->root.element_size;
    const char *const problem = r->layouts[CLP_LAYOUT_NATURAL].problem;
    if (problem) {
        printf("  layouts: none, because %.*s\n", (int)strcspn(problem, ";"), problem);
        return;
    }
    bool all_alike = true;
    for (int kind = 0; kind < LAYOUT_KINDS; kind++)
        all_alike &=
            r->layouts[kind].layout && clp_layout_describe(r->layouts[kind].layout)->size == size;
    puts(all_alike ? "  layouts: there is nothing to save" : "  layouts:");
    for (int kind = 0; kind < LAYOUT_KINDS && !all_alike; kind++) {
        const table *const t = &r->layouts[kind];
        const clp_layout_info *const info = clp_layout_describe(t->layout);
        if (!info)
            continue;
        printf("    %-9s %5" PRIu32 " bytes", clp_layout_kind_name(info->kind), info->size);
        if (info->size < size)
            printf(", saves %" PRIu64 " (%.0f%%)", size - info->size,
                   100.0 * (double)(size - info->size) / (double)size);
        if (info->size < size && kind == CLP_LAYOUT_REORDERED)
            print_order(t);
        putchar('\n');
    }
}

void report_draw(const report *r)
{
    static const char *const headings[VERDICTS] = {
        [VERDICT_NONE] = "",
        [VERDICT_AGREE] = ": device and host agree",
        [VERDICT_MISMATCH] = ": MISMATCH between device and host",
        [VERDICT_HARMLESS] = ": device and host differ harmlessly",
        [VERDICT_UNPAIRED] = ": the host has no struct of this name",
        [VERDICT_SKIPPED] = ": the host has no struct of this name, and needs none",
    };
    const difference *const d = r->difference;
    const bool is_renamed = r->host && strcmp(r->host_name, r->device->name) != 0;
    printf("%s%s%s\n", r->device->name, headings[r->verdict],
           is_renamed ? text(" (%s on the host)", r->host_name) : "");

    /* One scale for all the drawings, so that they can be compared by eye. */
    const record *const unpacked = r->device->ignoring_pragma;
    const uint64_t largest = clp_max((unpacked ? unpacked : r->device)->root.element_size,
                                     r->host ? r->host->root.element_size : 1);
    const uint64_t scale = (largest + MAX_BAR - 1) / MAX_BAR;
    draw_record(r->device, text("device (%s)", r->device->place), scale, d ? d->device : NULL);
    if (unpacked)
        draw_record(unpacked, "device, if it ignores #pragma pack", scale, NULL);
    if (r->host)
        draw_record(r->host, text("host (%s)", r->host->place), scale, d ? d->host : NULL);
    print_savings(r);
    for (const warning *w = r->warnings; w; w = w->next)
        printf("  warning (%s): %s\n", w->side, w->text);
    if (d)
        printf("  difference: %s\n  fix: %s\n", d->what, d->fix);
    if (r->note)
        printf("  note: %s\n", r->note);
}

/* The verdict on each pair. A difference is a mismatch only where it can give a wrong value. */
#include "memory.h"
#include "pair.h"

#include <inttypes.h>
#include <string.h>

/* ---- Warnings ---- */

static warning **add_warning(warning **end, const char *side, const member *m, const char *message)
{
    if (!message)
        return end;
    *end = lasting(1, sizeof **end);
    **end = (warning){side, m && *m->path ? m->path : NULL, message, NULL};
    return &(*end)->next;
}

/* Nobody follows a host's pointer that the device skips with a placeholder. */
static bool is_skipped_handle(const report *r, const member *m)
{
    return m->type && !strcmp(m->type, "pointer") && !r->difference &&
           (!m->twin || m->twin->lane_size == 1);
}

static bool is_quiet(const member *m)
{
    return m->is_padding || m->is_waived || m->accepted;
}

static void collect_warnings(report *r)
{
    const record *const device = r->device;
    warning **end = &r->warnings;
    if (r->verdict == VERDICT_UNPAIRED)
        end =
            add_warning(end, "device", NULL,
                        text("%s is not compared, since the host has no struct of this name; give "
                             "its partner with --struct %s=NAME",
                             device->name, device->name));
    if (device->ignoring_pragma)
        end = add_warning(end, "device", NULL,
                          text("some OpenCL compilers ignore #pragma pack, and make it %" PRIu64
                               " bytes, not %" PRIu64 "; 'clpool generate --layout packed' reads "
                               "the packed bytes with any compiler",
                               device->ignoring_pragma->root.element_size,
                               device->root.element_size));
    else if (r->host && r->host->ignoring_pragma && r->difference)
        end =
            add_warning(end, "host", NULL,
                        "it is under #pragma pack; adding that to the kernel is no sure fix, since "
                        "some OpenCL compilers ignore it");

    /* After a mismatch, fields lie across from the wrong ones, and remarks on that are noise. */
    for (const member *m = &device->root; m; m = m->next) {
        end = add_warning(end, "device", m, is_quiet(m) ? NULL : m->warning);
        end = add_warning(end, "device", m, r->difference ? NULL : m->remark);
    }
    for (const member *m = r->host ? &r->host->root : NULL; m; m = m->next) {
        const bool is_said =
            m->warning && m->twin && m->twin->warning && !strcmp(m->twin->warning, m->warning);
        end = add_warning(end, "host", m,
                          is_said || is_quiet(m) || is_skipped_handle(r, m) ? NULL : m->warning);
        end = add_warning(end, "host", m, r->difference ? NULL : m->remark);
    }
}

/* ---- Verdicts ---- */

static record *read_side(pair *p, source *s, const struct_name *name)
{
    const char *problem = NULL;
    record *const r = record_read(s, name, &problem);
    if (!r)
        p->problem = text("cannot lay out %s of %s: %s", name->name, s->files[0].Filename, problem);
    return r;
}

static void excuse(report *r, const char *why)
{
    r->verdict = VERDICT_HARMLESS;
    r->note = text("%s, but %s", r->difference->what, why);
    r->difference = NULL;
}

static void compare(pair *p, source *device, source *host)
{
    report *const r = &p->report;
    const unsigned marks = facts_of(device, p->on_device->definition)->marks;
    r->crosses = p->is_asked_for || !device->has_kernels || marks & MARK_CROSSES;
    r->device = read_side(p, device, p->on_device);
    r->host = r->device && p->on_host ? read_side(p, host, p->on_host) : NULL;
    if (p->problem) {
        r->crosses &= !(marks & MARK_ACCEPTED);
        r->device = NULL;
        return;
    }
    if (r->host) {
        r->host_name =
            strstr(p->on_host->qualified, "::") ? p->on_host->qualified : p->on_host->name;
        const difference *const any = records_compare(r->device, r->host, false);
        const difference *const unaccepted = records_compare(r->device, r->host, true);
        r->verdict = any ? VERDICT_MISMATCH : VERDICT_AGREE;
        r->difference = unaccepted ? unaccepted : any;
        if (any && !unaccepted)
            excuse(r, "that is accepted");
    }
    if (r->crosses && (r->host || r->device->root.accepted)) {
        uses_mark_parts(device, p->on_device->definition, MARK_WITHIN_COMPARED);
        if (!r->difference)
            uses_mark_parts(device, p->on_device->definition, MARK_WITHIN_AGREEING);
    }
}

static bool shares_a_field_name(const record *r)
{
    const member *m = r->root.next;
    while (m && !m->twin)
        m = m->next;
    return m != NULL;
}

/* `rivals` is the first pair of the same struct of the kernel. */
static const char *why_harmless(const pair *p, const pair *rivals, unsigned marks)
{
    if (!p->report.crosses)
        return "no kernel parameter reaches this struct";
    if (!p->is_asked_for && marks & MARK_WITHIN_AGREEING && !(marks & MARK_STANDS_ALONE))
        return "it crosses only within structs whose bytes match";
    for (const pair *o = rivals; o && o->on_device->first == p->on_device->first; o = o->next)
        if (p->has_rival && o->report.verdict == VERDICT_AGREE &&
            !shares_a_field_name(p->report.device))
            return text("it has no field in common, and %s matches", o->report.host_name);
    return NULL;
}

static const char *why_unpaired(const pair *p, unsigned marks)
{
    if (!p->report.crosses)
        return "no kernel parameter reaches it";
    if (p->report.device->root.accepted)
        return "that is accepted";
    if (!p->is_asked_for && marks & MARK_WITHIN_COMPARED && !(marks & MARK_STANDS_ALONE))
        return "it is compared within the structs that hold it";
    return NULL;
}

void pairs_judge(pair *pairs, source *device, source *host)
{
    for (pair *p = pairs; p; p = p->next)
        compare(p, device, host);
    const pair *rivals = pairs;
    for (pair *p = pairs; p; p = p->next) {
        report *const r = &p->report;
        rivals = rivals->on_device->first == p->on_device->first ? rivals : p;
        if (p->problem)
            continue;

        /* Without kernels, nothing shows that a struct is only ever a part of another. */
        const unsigned marks = facts_of(device, p->on_device->definition)->marks;
        const char *const why =
            r->difference ? why_harmless(p, rivals, device->has_kernels ? marks : 0) : NULL;
        if (why)
            excuse(r, why);
        if (host && !r->host) {
            r->note = why_unpaired(p, marks);
            r->verdict = r->note ? VERDICT_SKIPPED : VERDICT_UNPAIRED;
        }
        if (r->difference && p->has_rival)
            r->note =
                text("the host has several structs of this name; --struct %s=NAME chooses one",
                     r->device->name);
        if ((r->crosses && !why) || !host)
            collect_warnings(r);
    }
}

#include "program/probe.h"

#include "layout/nest.h"
#include "layout/text.h"

#include <string.h>

bool clp_probe_has_member(const clp_layout *layout, size_t k, bool users)
{
    return users ? !layout->leaves[k].member->made_up : !layout->fields[k].is_view;
}

uint64_t clp_probe_member_size(const clp_layout *layout, size_t k, bool nested)
{
    const clp_field_info *const field = &layout->fields[k];
    const clp_leaf *const leaf = &layout->leaves[k];
    if (nested)
        return (uint64_t)field->size * clp_member_count(leaf->member);
    uint64_t size = (uint64_t)field->size * clp_layout_tile(layout);
    for (uint32_t s = 0; s < leaf->num_steps; s++)
        size += (uint64_t)(leaf->steps[s].count - 1) * (leaf->steps[s].stride / 8) *
                clp_layout_tile(layout);
    return size;
}

/* Members are named by their index, so that no macro can get in the way. */
static void declare_name(const clp_layout *layout, const clp_member *member, uint64_t count,
                         uint32_t align, clp_text *text)
{
    clp_text_printf(text, " m%td[%u]", member - layout->members, (uint32_t)count);
    if (align > 1)
        clp_text_printf(text, " __attribute__((aligned(%u)))", align);
    clp_text_printf(text, ";\n");
}

static bool is_packed(const clp_layout *layout)
{
    return layout->info.kind == CLP_LAYOUT_PACKED || layout->info.kind == CLP_LAYOUT_TIGHT;
}

/* In a packed struct, a member loses even its type's raised alignment. A union is declared as the
 * field that stands for it, which may be less aligned than another member. */
static uint32_t declared_align(const clp_layout *layout, const clp_member *member)
{
    return is_packed(layout) || member->row.is_union ? clp_nest_needed_align(layout, member)
                                                     : clp_member_raised(member);
}

/* A device may have no half or double to declare, so integers of their size stand in. */
static void declare_leaf(const clp_layout *layout, size_t k, clp_text *text)
{
    const clp_member *const member = layout->leaves[k].member;
    clp_type type = member->type;
    if (strcmp(type.scalar, "ref") == 0)
        type.scalar = "uint";
    else if (strcmp(type.scalar, "half") == 0)
        type.scalar = "ushort";
    else if (strcmp(type.scalar, "double") == 0)
        type.scalar = "clp_real";
    if (type.packed)
        type = (clp_type){type.scalar, type.lane, 1, false};
    clp_text_printf(text, "%s", clp_type_is_pointer(type) ? "__global void *" : type.scalar);
    if (type.lanes > 1)
        clp_text_printf(text, "%u", type.lanes);

    const bool nested = clp_layout_keeps_nesting(layout);
    const uint64_t size = clp_probe_member_size(layout, k, nested);
    const clp_member *const placed =
        member->carries && !nested ? &layout->members[member->parent] : member;
    const uint32_t align = clp_layout_tile(layout) > 1 ? 1 : declared_align(layout, placed);
    declare_name(layout, member, size / clp_type_size(type), align, text);
}

static void open_struct(const clp_layout *layout, clp_text *text)
{
    clp_text_printf(text, "struct %s{\n", is_packed(layout) ? "__attribute__((packed)) " : "");
}

static void declare_nested(const clp_layout *layout, clp_text *text)
{
    const clp_member *const members = layout->members;
    size_t leaf = 0;
    for (uint32_t k = 1; k < layout->num_members; k++) {
        if (!members[k].type.scalar) {
            if (!members[k].in_union)
                open_struct(layout, text);
            continue;
        }
        if (!layout->fields[leaf].is_view)
            declare_leaf(layout, leaf, text);
        leaf++;
        for (const clp_member *outer = &members[members[k].parent];
             outer != members && outer->end == k + 1; outer = &members[outer->parent]) {
            if (outer->in_union)
                continue;
            clp_text_printf(text, "}");
            declare_name(layout, outer, clp_member_count(outer), declared_align(layout, outer),
                         text);
        }
    }
}

static void declare_by_offset(const clp_layout *layout, clp_text *text)
{
    for (const clp_field_info *f = NULL; (f = clp_layout_next(layout, f)) != NULL;)
        declare_leaf(layout, (size_t)(f - layout->fields), text);
}

static void declare_struct(const clp_layout *layout, clp_text *text)
{
    static const char *const widths[] = {"", "2", "3", "4", "8", "16"};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
        clp_text_printf(text,
                        "#ifdef cl_khr_fp64\ntypedef double%s clp_real%s;\n"
                        "#else\ntypedef ulong%s clp_real%s;\n#endif\n",
                        widths[i], widths[i], widths[i], widths[i]);
    clp_text_printf(text, "typedef ");
    open_struct(layout, text);
    if (clp_layout_keeps_nesting(layout))
        declare_nested(layout, text);
    else
        declare_by_offset(layout, text);
    clp_text_printf(text, "} clp_probed;\n");
}

/* The way to a member: outer[0].inner in a user's struct, m1[0].m2 in ours. */
static void write_path(const clp_layout *layout, const clp_member *leaf, bool users, clp_text *text)
{
    const clp_member *path[CLP_LAYOUT_MAX_DEPTH];
    size_t depth = 0;
    for (const clp_member *m = leaf; m != layout->members; m = &layout->members[m->parent]) {
        if (m == leaf || (users ? *m->row.name != 0 : clp_layout_keeps_nesting(layout)))
            path[depth++] = m;
    }
    while (depth-- > 0) {
        if (users)
            clp_text_printf(text, "%s", path[depth]->row.name);
        else
            clp_text_printf(text, "m%td", path[depth] - layout->members);
        if (depth > 0)
            clp_text_printf(text, path[depth]->row.count || !users ? "[0]." : ".");
    }
}

clp_status clp_probe_source(const clp_layout *layout, const char *source, const char *type,
                            char **text)
{
    clp_text all = {0};
    if (source)
        clp_text_printf(&all, "%s\n\ntypedef %s clp_probed;\n", source, type);
    else
        declare_struct(layout, &all);
    clp_text_printf(&all, "#define CLP_PROBE_(member) __builtin_offsetof(clp_probed, member), \\\n"
                          "    sizeof(((__global clp_probed *)0)->member),\n"
                          "__constant ulong clp_pairs[] = {\n");
    for (size_t k = 0; k < layout->info.num_fields; k++) {
        if (!clp_probe_has_member(layout, k, source != NULL)) {
            clp_text_printf(&all, "    0, 0,\n");
            continue;
        }
        clp_text_printf(&all, "    CLP_PROBE_(");
        write_path(layout, layout->leaves[k].member, source != NULL, &all);
        clp_text_printf(&all, ")\n");
    }
    clp_text_printf(&all, "    0, sizeof(clp_probed)};\n"
                          "__kernel void clp_probe(__global ulong *clp_out)\n{\n"
                          "    clp_out[get_global_id(0)] = clp_pairs[get_global_id(0)];\n}\n");
    return clp_text_finish(&all, text);
}

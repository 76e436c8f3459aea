#include "pair.h"

#include "memory.h"

#include <string.h>

/* What --struct says about one struct of the kernel. */
typedef struct choice {
    bool is_asked_for;
    pair *partners;
} choice;

static bool is_tag(const struct_name *n)
{
    return clang_equalCursors(n->cursor, n->definition);
}

/* Of a tag and a typedef, the typedef is the better name, since it may carry an attribute. */
static void add_pair(pair **list, const struct_name *on_device, const struct_name *on_host)
{
    while (*list && !(on_host && (*list)->on_host->first == on_host->first))
        list = &(*list)->next;
    if (!*list)
        *list = lasting(1, sizeof **list);
    pair *const p = *list;
    if (!p->on_device || (on_host && is_tag(p->on_host) && !is_tag(on_host)) ||
        (p->on_host == on_host && is_tag(p->on_device))) {
        p->on_device = on_device;
        p->on_host = on_host;
    }
}

/* A struct beside each host struct that shares a name with it, or else alone. */
static pair *pair_by_name(const struct_name *first, source *host)
{
    pair *list = NULL;
    const struct_name *best = first;
    for (const struct_name *n = first; n; n = n->alias) {
        best = is_tag(best) ? n : best;
        for (const struct_name *h = host ? names_spelled(host, n->name) : NULL; h; h = h->namesake)
            add_pair(&list, n, h);
    }
    if (!list)
        add_pair(&list, best, NULL);
    for (pair *p = list; p && list->next; p = p->next)
        p->has_rival = true;
    return list;
}

/* KERNEL=HOST, or one NAME, which may be qualified as on either side. */
static bool take_choice(map *choices, source *device, source *host, const char *option)
{
    const char *const equals = strchr(option, '=');
    const char *const name = text("%.*s", (int)strcspn(option, "="), option);
    const char *host_name = equals ? equals + 1 : NULL;
    const struct_name *on_device = names_find(device, name);
    if (!on_device && !equals && host && strstr(name, "::")) {
        host_name = name;
        const struct_name *const named = names_find(host, name);
        for (const struct_name *n = named ? named->first : NULL; n && !on_device; n = n->alias)
            on_device = names_find(device, n->name);
    }
    const struct_name *const on_host = host_name ? names_find(host, host_name) : NULL;
    if (host_name && !on_host)
        return !names_explain(host, host_name);
    if (!on_device)
        return !names_explain(device, name);
    choice *const w = map_cursor(choices, on_device->definition, sizeof *w);
    w->is_asked_for = true;
    if (on_host)
        add_pair(&w->partners, on_device, on_host);
    return true;
}

bool pairs_find(source *device, source *host, const word_list *wanted, pair **pairs)
{
    map choices = {0};
    bool takes_all = true;
    for (size_t i = 0; i < wanted->count; i++) {
        takes_all &= strchr(wanted->words[i], '=') != NULL;
        if (!take_choice(&choices, device, host, wanted->words[i]))
            return false;
    }
    for (const struct_name *n = device->names; n; n = n->next) {
        const choice *const w = map_cursor(&choices, n->definition, sizeof *w);
        if (n != n->first || !(takes_all || w->is_asked_for))
            continue;
        for (*pairs = w->partners ? w->partners : pair_by_name(n, host); *pairs;
             pairs = &(*pairs)->next)
            (*pairs)->is_asked_for = w->is_asked_for;
    }
    return true;
}

/* A circular, doubly linked list whose links lie inside its members. The head is a link too. */
#ifndef CLP_BASE_LIST_H
#define CLP_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct clp_link {
    struct clp_link *prev, *next;
} clp_link;

/* The struct whose `member` is `link`. */
#define CLP_OWNER(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

/* Declares `each` as every member of a list in turn. The body may not remove it. */
/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are a type and names */
#define CLP_FOR_EACH(type, each, head, member)                                        \
    for (type *each = CLP_OWNER((head)->next, type, member); &each->member != (head); \
         each = CLP_OWNER(each->member.next, type, member))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void clp_list_init(clp_link *head)
{
    head->prev = head->next = head;
}

static inline bool clp_list_is_empty(const clp_link *head)
{
    return head->next == head;
}

static inline void clp_list_append(clp_link *head, clp_link *link)
{
    link->prev = head->prev;
    link->next = head;
    head->prev->next = link;
    head->prev = link;
}

static inline void clp_list_remove(clp_link *link)
{
    link->prev->next = link->next;
    link->next->prev = link->prev;
}

#endif

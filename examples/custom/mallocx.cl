/* As the host declares it, but with a pointer into global memory. */
typedef struct node {
    global const struct node *next;
    ulong value;
} node;

typedef struct list {
    global const node *head;
    ulong sum;
} list;

kernel void sum_lists(global list *lists, uint count)
{
    if (get_global_id(0) >= count)
        return;
    global list *const mine = &lists[get_global_id(0)];
    mine->sum = 0;
    for (global const node *each = mine->head; each; each = each->next)
        mine->sum += each->value;
}

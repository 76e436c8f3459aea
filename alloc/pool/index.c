#include "pool/index.h"

enum { MIN_BITS = 6, MAX_BITS = 28 };

static void rehash(clp_ledger *ledger, uint32_t bits)
{
    clp_node_id *const buckets = calloc((size_t)1 << bits, sizeof *buckets);
    if (!buckets)
        return;
    clp_node_id *const old = ledger->index.buckets;
    const uint32_t old_bits = ledger->index.bits;
    ledger->index.buckets = buckets;
    ledger->index.bits = bits;
    for (size_t i = 0; old && i < (size_t)1 << old_bits; i++) {
        for (clp_node_id id = old[i], next = 0; id; id = next) {
            const clp_node *const block = clp_node_of(&ledger->nodes, id);
            const clp_place place = clp_block_place(block);
            next = block->next;
            clp_index_chain(ledger, id, &place);
        }
    }
    free(old);
}

void clp_index_grow(clp_ledger *ledger)
{
    if (ledger->index.bits < MAX_BITS)
        rehash(ledger, ledger->index.bits + 1);
}

bool clp_ledger_reset(clp_ledger *ledger)
{
    clp_nodes_destroy(&ledger->nodes);
    if (ledger->index.bits != MIN_BITS)
        rehash(ledger, MIN_BITS);
    return ledger->index.buckets != NULL;
}

void clp_ledger_destroy(clp_ledger *ledger)
{
    clp_nodes_destroy(&ledger->nodes);
    free(ledger->index.buckets);
}

void clp_ledger_count(const clp_ledger *ledger, clp_stats *stats)
{
    stats->requested += ledger->requested;
    stats->padding += ledger->padding;
    stats->blocks += ledger->blocks;
    stats->allocations += ledger->allocations;
    stats->metadata +=
        clp_nodes_bytes(&ledger->nodes) + (sizeof(clp_node_id) << ledger->index.bits);
}

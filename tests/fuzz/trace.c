/* Any bytes, as a trace file. It is refused with its place named, or else gives blocks within the
 * limits, which read the same once they are written out plainly. */
#include "cli/overhead/trace.h"
#include "fuzz.h"

#include <inttypes.h>

static void check_refusal(const trace *read, const uint8_t *data, size_t size)
{
    REQUIRE(!read->blocks && !read->names && !read->count && !read->skipped);
    const char *const message = clp_last_error();
    REQUIRE(strncmp(message, "t.csv:", 6) == 0);
    char *cause = NULL;
    const size_t line = strtoul(message + 6, &cause, 10);
    size_t line_ends = 0;
    for (size_t i = 0; i < size; i++)
        line_ends += data[i] == '\n' || data[i] == '\r';
    REQUIRE(line <= line_ends + 1 && strlen(cause) > 4);
}

static void check_blocks(const trace *read)
{
    uint64_t total = 0;
    for (size_t i = 0; i < read->count; i++) {
        const trace_block *const block = &read->blocks[i];
        REQUIRE(block->lower < block->upper);
        REQUIRE(block->size > 0 && block->size <= TRACE_MAX_SIZE);
        REQUIRE(clp_is_power_of_two(block->alignment) && block->alignment <= TRACE_MAX_ALIGNMENT);
        REQUIRE(strlen(trace_name(read, block)) <= read->name_bytes);
        total += block->size;
        REQUIRE(total <= TRACE_MAX_TOTAL);
    }
}

static void check_round_trip(const trace *read)
{
    char *text = NULL;
    size_t size = 0;
    FILE *const file = open_memstream(&text, &size);
    fputs("id,lower,upper,size,alignment\n", file);
    for (size_t i = 0; i < read->count; i++) {
        const trace_block *const block = &read->blocks[i];
        fprintf(file, "b,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu32 "\n", block->lower,
                block->upper, block->size, block->alignment);
    }
    fclose(file);

    trace again = {0};
    REQUIRE(trace_parse(&again, "plain.csv", text, size) && again.count == read->count);
    for (size_t i = 0; i < read->count; i++)
        REQUIRE(memcmp(&read->blocks[i], &again.blocks[i], offsetof(trace_block, name)) == 0);
    trace_free(&again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    trace read = {0};
    if (trace_parse(&read, "t.csv", data, size)) {
        check_blocks(&read);
        check_round_trip(&read);
        trace_free(&read);
    } else {
        check_refusal(&read, data, size);
    }
    return 0;
}

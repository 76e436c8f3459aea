/* Any bytes, as a trace file. It is refused with its place named, or else gives blocks within the
 * limits, which read the same once they are written out plainly. */
#include "cli/overhead/trace.h"
#include "fuzz.h"

#include <inttypes.h>

static void check_refusal(const trace *read, const uint8_t *data, size_t size)
{
    REQUIRE(!read->blocks && !read->text && !read->count && !read->skipped);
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
        REQUIRE(strlen(trace_name(read, block)) <= read->text_bytes);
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
        REQUIRE(memcmp(&read->blocks[i], &again.blocks[i], offsetof(trace_block, text)) == 0);
    trace_free(&again);
    free(text);
}

/* Keeping every row and column loses no block, and gives each row a cell under each heading. */
static void check_lossless(const trace *read, const uint8_t *data, size_t size)
{
    trace all = {.lossless = true};
    if (!trace_parse(&all, "t.csv", data, size)) {
        REQUIRE(read->skipped > 0); /* only these rows can break a limit */
        return;
    }
    REQUIRE(all.count == read->count + read->skipped && all.id_text < all.texts);
    for (size_t i = 0; i < all.count; i++) {
        const size_t end = i + 1 < all.count ? all.blocks[i + 1].text : all.text_bytes;
        size_t cells = 0;
        for (size_t at = all.blocks[i].text; at < end; at++)
            cells += all.text[at] == '\0';
        REQUIRE(cells == all.texts);
    }
    trace_free(&all);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    trace read = {0};
    if (trace_parse(&read, "t.csv", data, size)) {
        check_blocks(&read);
        check_round_trip(&read);
        check_lossless(&read, data, size);
        trace_free(&read);
    } else {
        check_refusal(&read, data, size);
    }
    return 0;
}

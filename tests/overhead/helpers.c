#include "helpers.h"

#include <inttypes.h>
#include <stdio.h>

const json_t *parse_study(test_output output)
{
    static json_t *study;
    cr_assert_eq(output.status, 0, "%s", output.err);
    json_decref(study);
    study = json_loads(output.out, 0, NULL);
    cr_assert_not_null(study, "not JSON: %s", output.out);
    return study;
}

uint64_t member(const json_t *object, const char *key)
{
    const json_t *const value = json_object_get(object, key);
    cr_assert(json_is_integer(value) && json_integer_value(value) >= 0, "%s is no count", key);
    return (uint64_t)json_integer_value(value);
}

const json_t *result_of(const json_t *study, const char *allocator, uint64_t alignment)
{
    const json_t *const results = json_object_get(study, "results");
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *const result = json_array_get(results, i);
        if (!strcmp(json_string_value(json_object_get(result, "allocator")), allocator) &&
            member(result, "alignment") == alignment)
            return result;
    }
    cr_assert_fail("no result for %s at %" PRIu64, allocator, alignment);
    return NULL;
}

const char *trace_of_rows(const row *rows, size_t count)
{
    const char *const path = scratch_path("rows.csv");
    FILE *const file = fopen(path, "w");
    cr_assert_not_null(file);
    fputs("id,lower,upper,size,alignment\n", file);
    for (size_t i = 0; i < count; i++)
        fprintf(file, "%zu,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n", i, rows[i].lower,
                rows[i].upper, rows[i].size, rows[i].alignment);
    cr_assert_eq(fclose(file), 0);
    return path;
}

const char *trace_of_text(const char *name, const char *text)
{
    return scratch_file(name, text, strlen(text));
}

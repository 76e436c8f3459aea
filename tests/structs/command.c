#include "command.h"

const char *file(const char *name, const char *text)
{
    return scratch_file(name, text, strlen(text));
}

test_output layout(const char *kernel, const char *host)
{
    return CLPOOL("layout", file("kernel.cl", kernel), host ? file("host.h", host) : NULL);
}

test_output layout_json(const char *kernel, const char *host)
{
    return CLPOOL("layout", "--json", file("kernel.cl", kernel),
                  host ? file("host.h", host) : NULL);
}

test_output generate(const char *path, const char *name, const char *kind)
{
    return CLPOOL("generate", path, "--struct", name, "--layout", kind);
}

const json_t *entry(test_output result, int status, const char *name)
{
    static json_t *document;
    cr_assert_eq(result.status, status, "status %d:\n%s%s", result.status, result.out, result.err);
    json_decref(document);
    document = json_loads(result.out, 0, NULL);
    const json_t *const structs = json_object_get(document, "structs");
    for (size_t i = 0; i < json_array_size(structs); i++)
        if (!strcmp(json_string_value(json_object_get(json_array_get(structs, i), "name")), name))
            return json_array_get(structs, i);
    cr_assert_fail("no struct %s in\n%s", name, result.out);
    return NULL;
}

void assert_shape(const json_t *entry, const char *key, const char *expected)
{
    char text[2048];
    int size = 0, align = 0, offset = 0;
    json_t *fields = NULL;
    cr_assert_eq(json_unpack(json_object_get(entry, key), "{si si so}", "size", &size, "align",
                             &align, "fields", &fields),
                 0, "%s is no layout", key);
    size_t length = snprintf(text, sizeof text, "%d/%d", size, align);
    for (size_t i = 0; i < json_array_size(fields) && length < sizeof text; i++) {
        const char *name = NULL;
        cr_assert_eq(json_unpack(json_array_get(fields, i), "{ss si si}", "name", &name, "offset",
                                 &offset, "size", &size),
                     0);
        length += snprintf(text + length, sizeof text - length, " %s@%d+%d", name, offset, size);
    }
    cr_assert_str_eq(text, expected, "%s is\n  %s, not\n  %s", key, text, expected);
}

void assert_says(test_output result, int status, const char *const *words)
{
    for (; *words; words++)
        cr_assert(result.status == status && strstr(status == 2 ? result.err : result.out, *words),
                  "expected status %d and \"%s\", got %d:\n%s%s", status, *words, result.status,
                  result.out, result.err);
    if (status == 2)
        cr_assert_str_empty(result.out);
}

test_output compare_fields(const char *device, const char *host)
{
    char kernel[512], header[512];
    snprintf(kernel, sizeof kernel, "struct S { %s };\n", device);
    snprintf(header, sizeof header, "#include <CL/cl.h>\n#include <stdalign.h>\nstruct S { %s };\n",
             host);
    return layout(kernel, header);
}

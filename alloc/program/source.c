#include "program/source.h"

#include "layout/text.h"

#include <stdlib.h>
#include <string.h>

/* NULL leaves the choice to the header: for mixed devices, and simulators that claim every type. */
static const char *split_for(const clp_device_info *devices, size_t num_devices)
{
    cl_device_type types = 0;
    uint32_t shared_quirks = UINT32_MAX;
    for (size_t i = 0; i < num_devices; i++) {
        types |= devices[i].type & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT;
        shared_quirks &= devices[i].quirks;
    }
    if (types == CL_DEVICE_TYPE_GPU)
        return shared_quirks & CLP_QUIRK_UNALIGNED_ACCESS ? "CLP_SPLIT_COMPILER"
                                                          : "CLP_SPLIT_WORDS";
    return types == CL_DEVICE_TYPE_CPU ? "CLP_SPLIT_COMPILER" : NULL;
}

/* Restarts the line numbers. Whatever could end the string or the line is escaped or replaced. */
static void write_file_name(clp_text *text, const char *name)
{
    clp_text_printf(text, "#line 1 \"");
    for (; *name; name++) {
        if (strchr("\"\\?", *name))
            clp_text_add(text, "\\", 1);
        clp_text_add(text, (unsigned char)*name < ' ' ? " " : name, 1);
    }
    clp_text_printf(text, "\"\n");
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

/* What follows `word` and any blanks before it; NULL if it is not there, or `at` is NULL. */
static const char *skip_word(const char *at, const char *word)
{
    if (!at || strncmp(skip_blanks(at), word, strlen(word)) != 0)
        return NULL;
    return skip_blanks(at) + strlen(word);
}

/* The rest of a line that includes clpool/`header`, or else NULL. */
static const char *skip_include(const char *line, const char *header)
{
    const char *const name = skip_word(skip_word(line, "#"), "include");
    const char *const angled = skip_word(skip_word(skip_word(name, "<clpool/"), header), ">");
    return angled ? angled : skip_word(skip_word(skip_word(name, "\"clpool/"), header), "\"");
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\r\n");
    return line + strspn(line, "\r\n");
}

static bool includes(const char *source, const char *header)
{
    while (*source && !skip_include(source, header))
        source = next_line(source);
    return *source;
}

static void write_user_source(clp_text *text, const char *source)
{
    for (const char *line = source; *line; line = next_line(line)) {
        const char *const access = skip_include(line, "access.h");
        const char *const heap = skip_include(line, "heap.h");
        const char *const kept = access ? access : heap ? heap : line;
        clp_text_add(text, kept, (size_t)(next_line(line) - kept));
    }
}

cl_int clp_source_assemble(const char *source, const clp_program_config *config,
                           const clp_device_info *devices, size_t num_devices, clp_source *result)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF"; /* allowed only at the very start */
    if (strncmp(source, byte_order_mark, strlen(byte_order_mark)) == 0)
        source += strlen(byte_order_mark);

    clp_text all = {0};
    const char *const split = split_for(devices, num_devices);
    if (split)
        clp_text_printf(&all, "#define CLP_DEVICE_SPLIT_ %s\n", split);
    clp_text_add(&all, clp_access_header, strlen(clp_access_header));
    if (includes(source, "heap.h"))
        clp_text_add(&all, clp_heap_header, strlen(clp_heap_header));

    for (size_t i = 0; i < config->num_layouts; i++) {
        char *const header = clp_layout_generate(config->layouts[i], NULL);
        all.failed |= !header;
        clp_text_printf(&all, "#line 1 \"accessors of %s\"\n%s",
                        clp_layout_describe(config->layouts[i])->name, header ? header : "");
        free(header);
    }

    *result = (clp_source){.file_name = config->file_name ? config->file_name : "source"};
    write_file_name(&all, result->file_name);
    for (size_t i = 0; i < all.length; i++)
        result->lines_before += all.chars[i] == '\n';
    write_user_source(&all, source);
    return clp_text_finish(&all, &result->text);
}

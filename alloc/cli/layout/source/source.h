/* Reading people's files, through libclang.
 *
 *   source.c     finds a way to compile a file that does not say how it is built
 *   parse.c      one run of the compiler
 *   errors.c     which of its errors matter, and to what
 *   stand_ins.c  the headers that exist only in memory
 *   names.c      the structs that a file declares
 *   uses.c       which of them cross between host and device, and which fields are read
 *   accept.c     the differences that the user accepts
 *   read.c       one struct as a record, with leaf.c for its numbers and pointers */
#ifndef CLP_CLI_LAYOUT_SOURCE_H
#define CLP_CLI_LAYOUT_SOURCE_H

#include "cli/layout/map.h"
#include "cli/layout/record.h"
#include "options.h"

/* Ways to read a file, as bits. */
enum {
    AS_CPP = 1,
    AS_OPENCL_2 = 2,
    WITH_STAND_INS = 4,     /* in place of a C library that is not installed */
    WITH_CL_TYPES = 8,      /* cl_float4, uint32_t and bool, unasked */
    WITH_KERNEL_TYPES = 16, /* float4 and uint on the host */
    WITH_ACCESSORS = 32     /* <clpool/access.h> unasked, as from clp_program_build */
};

/* The stage that found an error. One of the preprocessor's may hide or change anything after it. */
typedef enum error_stage { STAGE_PREPROCESSOR, STAGE_SYNTAX, STAGE_MEANING } error_stage;

typedef struct source_error {
    CXFile file;
    unsigned offset;
    const char *text;
    error_stage stage;
    bool in_function, in_enum;
    bool harmless; /* it changes only the structs that source_error_behind can trace to it */
} source_error;

/* A name by which a struct or union is known: its tag, or a typedef. */
typedef struct struct_name {
    const char *name;
    const char *qualified; /* "struct Node", "app::Node" */
    CXCursor cursor;       /* of that name */
    CXCursor definition;   /* the same for all names of one struct */

    const struct struct_name *first; /* the first name of this struct */
    struct struct_name *alias;       /* its next name */
    struct struct_name *namesake;    /* the next that is spelled alike, of any struct */
    struct struct_name *next;        /* in the order of the source */
} struct_name;

/* What is known of a struct's or a field's declaration, as bits. */
enum {
    MARK_CROSSES = 1,         /* a kernel's parameter reaches it */
    MARK_STANDS_ALONE = 2,    /* and not only as a part of another struct */
    MARK_WITHIN_COMPARED = 4, /* it is part of one that was compared */
    MARK_WITHIN_AGREEING = 8, /* and was no mismatch */
    MARK_READ = 16,           /* some function reads this field */
    MARK_WRITTEN = 32,        /* or assigns to it */
    MARK_ACCEPTED = 64        /* by --ignore */
};

/* An --ignore NAME.FIELD. */
typedef struct accepted_field {
    const char *path;
    bool found;
    struct accepted_field *next;
} accepted_field;

typedef struct declaration_facts {
    unsigned marks;
    struct_name *latest_name;
    accepted_field *accepted;
} declaration_facts;

typedef struct source {
    const source_options *options;
    build_flags build;
    bool is_device;
    unsigned ways;
    struct CXUnsavedFile *files; /* the file itself comes first */
    unsigned num_files;

    CXIndex index;
    CXTranslationUnit unit; /* NULL if the compiler would not start */
    source_error *errors;
    unsigned num_errors, num_harmful;
    bool stopped;       /* by a fatal error, such as a missing header */
    bool lacks_headers; /* it includes one that has only an empty stand-in */
    unsigned num_included;

    const struct_name *names;
    map by_name, facts;
    bool has_kernels;
    struct source *ignoring_pragma; /* the same with no #pragma pack, if it has one */
} source;

static inline declaration_facts *facts_of(source *s, CXCursor declaration)
{
    return map_cursor(&s->facts, declaration, sizeof(declaration_facts));
}

/* ---- source.c ---- */

/* Loads a file. NULL, after a message, if it cannot be read. */
const struct CXUnsavedFile *source_load(const char *path);

/* Compiles it in the way that suits it best. */
source *source_open(const struct CXUnsavedFile *file, bool is_device,
                    const source_options *options);
void source_close(source *s);

/* Whether its structs can be trusted. */
bool source_is_sound(const source *s);

/* The same, but prints the errors, or else what was assumed. */
bool source_report(const source *s);

/* Prints a note if it has errors, with `consequence`. */
void source_note_errors(const source *s, const char *consequence);

/* How to give a side the options that it may lack. */
const char *source_advice(const source *s);

/* ---- parse.c ---- */

/* Compiles `files` in `ways`, and fills in from `index` to `num_included`. */
void source_parse(source *s);

/* Releases `string`, and returns a lasting copy. */
const char *take_string(CXString string);

/* A token lies where it is spelled, which may be in a macro's definition. */
bool first_token(CXCursor cursor, CXToken *token);

/* ---- errors.c ---- */

void errors_collect(source *s);

/* The first error within a declaration, its functions aside, or NULL. */
const source_error *source_error_in(const source *s, CXCursor declaration);

/* The same, or one in the constants and types from which it computes a length or an alignment. */
const source_error *source_error_behind(const source *s, CXCursor declaration);

/* ---- stand_ins.c ---- */

#define STAND_INS "/clpool-stand-ins"

/* `file`, followed by every header in memory. */
struct CXUnsavedFile *stand_ins_after(const struct CXUnsavedFile *file, unsigned *count);

/* ---- names.c ---- */

/* Fills in `names`, leaving out system headers. */
void names_collect(source *s);

/* The first name that is spelled so, without qualifiers, or NULL. */
const struct_name *names_spelled(source *s, const char *name);

/* By its plain or its qualified name. NULL if no struct has that name, or several do. */
const struct_name *names_find(source *s, const char *name);

/* Says why names_find found nothing, and returns CLI_ERROR. */
int names_explain(source *s, const char *name);

/* "A, B, C", for messages. */
const char *names_list(source *s);

/* ---- uses.c ---- */

/* Whether a type is in the global or the constant address space. */
bool is_in_buffer(CXType type);

bool is_kernel(CXCursor function);

/* What a pointer points to, or an array holds. libclang shows a parameter `T a[4]` as an array. */
CXType target_of(CXType type);

/* Fills in `has_kernels`, and sets MARK_CROSSES, MARK_STANDS_ALONE, MARK_READ and MARK_WRITTEN. */
void uses_collect(source *s);

/* Marks the structs that are part of this one, at any depth. */
void uses_mark_parts(source *s, CXCursor definition, unsigned mark);

/* ---- accept.c ---- */

/* Whether the comment "clpool: ignore" follows the statement or declaration that has this part, or
 * stands alone on the line above. */
bool has_ignore_comment(CXCursor cursor);

/* Takes an --ignore NAME[.FIELD]. Returns whether this side has what it names. */
bool accept_option(source *s, const char *option);

/* Sets `accepted` on what the user accepts of `m`, which has been read from that struct. */
void accept_members(source *s, CXCursor definition, member *m);

/* ---- read.c ---- */

/* NULL, with the reason in `*problem`, if the struct has no known layout. */
record *record_read(source *s, const struct_name *name, const char **problem);

/* What an attribute on a field or variable asks for, up to `most`; 0 if it has none. */
uint64_t asked_alignment(CXCursor declaration, uint64_t most);

#endif

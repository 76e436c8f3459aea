/* Reading structs from people's files, through libclang.
 *
 *   source.c     finds a way to compile a file that does not say how it is built
 *   parse.c      one run of the compiler, and which of its errors matter
 *   stand_ins.c  the headers that exist only in memory
 *   names.c      the structs that a file declares
 *   read.c       one of those as a record, with leaf.c for its numbers and pointers */
#ifndef CLP_CLI_LAYOUT_SOURCE_H
#define CLP_CLI_LAYOUT_SOURCE_H

#include "record.h"

#include <clang-c/Index.h>

/* Ways to read a file, as bits. */
enum {
    AS_CPP = 1,
    AS_OPENCL_2 = 2,
    WITH_STAND_INS = 4,    /* in place of a C library that is not installed */
    WITH_CL_TYPES = 8,     /* cl_float4, uint32_t and bool, unasked */
    WITH_KERNEL_TYPES = 16 /* float4 and uint on the host */
};

typedef struct source_options {
    const char **flags; /* -I and -D, for both sides */
    size_t num_flags;
    const char *host_target; /* a triple, or NULL for this machine */
    bool one_file;           /* the same file serves both sides */
} source_options;

/* The stage that found an error. One of the preprocessor's may hide or change anything after it. */
typedef enum error_stage { STAGE_PREPROCESSOR, STAGE_SYNTAX, STAGE_MEANING } error_stage;

typedef struct source_error {
    CXFile file;
    unsigned offset;
    const char *text;
    error_stage stage;
    bool in_function;
    bool harmless; /* it changes no struct but one that it lies in */
} source_error;

/* A name by which a struct or union is known: its tag, or a typedef. */
typedef struct struct_name {
    const char *name;
    const char *qualified; /* "struct Node", "app::Node" */
    CXCursor cursor;       /* of that name */
    CXCursor definition;   /* the same for all names of one struct */
    struct struct_name *next;
} struct_name;

typedef struct source {
    const source_options *options;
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
    struct source *ignoring_pragma; /* the same with no #pragma pack, if it has one */
} source;

/* ---- source.c ---- */

/* Adds -I or -D. */
void source_options_add(source_options *options, char letter, const char *value);

/* Loads a file. NULL, after a message, if it cannot be read. */
const struct CXUnsavedFile *source_load(const char *path);

/* Compiles it in the way that suits it best, and prints nothing. */
source *source_open(const struct CXUnsavedFile *file, bool is_device,
                    const source_options *options);
void source_close(source *s);

/* Whether its structs can be trusted. */
bool source_is_sound(const source *s);

/* The same, but prints the errors, or else what was assumed and overlooked. */
bool source_report(const source *s);

/* ---- parse.c ---- */

/* Compiles `files` in `ways`, and fills in from `index` to `num_included`. */
void source_parse(source *s);

/* The first error within a declaration, its functions aside, or NULL. */
const source_error *source_error_in(const source *s, CXCursor declaration);

/* Releases `string`, and returns a lasting copy. */
const char *take_string(CXString string);

/* ---- stand_ins.c ---- */

#define STAND_INS "/clpool-stand-ins"

/* `file`, followed by every header in memory. */
struct CXUnsavedFile *stand_ins_after(const struct CXUnsavedFile *file, unsigned *count);

/* ---- names.c ---- */

/* In the order of the source, leaving out system headers. */
const struct_name *names_collect(const source *s);

/* By its plain or its qualified name. NULL if no struct has that name, or several do. */
const struct_name *names_find(const source *s, const char *name);

/* "A, B, C", for messages. */
const char *names_list(const source *s);

/* ---- read.c ---- */

/* NULL, with the reason in `*problem`, if the struct has no known layout. */
const record *record_read(const source *s, const struct_name *name, const char **problem);

#endif

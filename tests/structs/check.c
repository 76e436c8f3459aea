/* clpool check. */
#include "command.h"

#include <glob.h>

static const char prelude[] =
    "#include <clpool/heap.h>\n#include \"r.h\"\n"
    "typedef struct __attribute__((packed)) { uchar t; uint v; float a[3]; } Packed;\n"
    "typedef struct { uint a, b; float4 c; uchar raw[16]; } Plain;\n"
    "typedef uint loose __attribute__((aligned(1)));\n"
    "#define AT(T, p, n) (*(global T *)((p) + (n)))\n"
    "kernel void k(global uchar *b, global Packed *p, global Plain *s, global float *f,\n"
    "              local uchar *l, constant uchar *c, global void *v, uint n, ulong x) {\n";
enum { FIRST_LINE = 9 };

/* Each statement gets a line of its own. */
static test_output check_statements(const char *const *statements, size_t count, size_t stride)
{
    file("r.h", generate(file("r.cl", "struct R { uchar t; int one[1], three[3], rest[]; };"), "R",
                         "natural")
                    .out);
    static char text[1 << 13];
    FILE *const out = fmemopen(text, sizeof text, "w");
    fputs(prelude, out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "{ %s; }\n", statements[i * stride]);
    fputs("}\n", out);
    fclose(out);
    return CLPOOL("check", file("k.cl", text));
}

Test(check, each_broken_promise_gets_one_line_with_its_reason_and_replacement)
{
    const char *const rows[][3] = {
        {"x = *(global ulong *)(b + 4)", "4 past a multiple of 8", "CLP_LOAD(ulong, b + 4)"},
        {"*(global uint *)(b + n) = 1", "any byte's", "CLP_STORE(uint, b + n, value)"},
        {"x = ((global ulong *)(b + 1))[n]", "1 past", "CLP_LOAD(ulong"},
        {"x = *(global uint *)(b + sizeof(Packed) * n)", "4-byte alignment", "CLP_LOAD(uint"},
        {"float4 q = *(global float4 *)(f + n)", "a multiple of 4", "CLP_LOAD(float4, f + n)"},
        {"x = *(global ulong *)&s[n].b", "4 past a multiple of 8", "CLP_LOAD(ulong"},
        {"x = AT(uint, b, 3)", "3 past", "CLP_LOAD(uint"},
        {"x = *(constant uint *)(c + 2)", "2 past", "CLP_LOAD(uint"},
        {"x = *(local uint *)l", "any byte's", "CLP_LOAD(uint, l)"},
        {"uchar own[8]; x = *(uint *)own", "any byte's", "CLP_LOAD(uint, own)"},
        {"global uint *q = (global void *)(b + 2)", "2 past", "CLP_LOAD(uint"},
        {"x = *(global uint *)((size_t)b + 2)", "2 past", "CLP_LOAD(uint"},
        {"global uchar *q = b; q++; x = *(global uint *)q", "4-byte", "CLP_LOAD(uint, q)"},
        {"for (int j = 0; j < n; j += 2) x += *(global uint *)(b + j)", "multiple of 2",
         "CLP_LOAD"},
        {"if (n % 4 == 0) x = 0; else x = *(global uint *)(b + n)", "any byte's", "CLP_LOAD"},
        {"uint m = n; if (m % 4 == 0) { m += 1; x = *(global uint *)(b + m); }", "4-byte",
         "CLP_LOAD"},
        {"x = ((global Plain *)(b + 8))->a", "16-byte alignment", "clpool generate"},
        {"global uint *q = &p[n].v", "packed member 'v'", "CLP_LOAD(uint"},
        {"global float *q = p[n].a", "packed member 'a'", "CLP_LOAD(float"},
        {"atomic_inc(&p->v)", "packed member 'v'", "--keep-aligned"},
        {"x = CLP_LOAD_ALIGNED(ulong, b + 12, 12)", "12 is not a power of two", "promise 4"},
        {"CLP_STORE_ALIGNED(uint, b, 0, 1)", "0 is not a power of two", "CLP_STORE"},
        {"x = CLP_LOAD_ALIGNED(ulong, b + 4, 8)", "4 past a multiple of 8", "CLP_LOAD or"},
        {"x = CLP_GET_AT(R, three, b, 0, 3)", "index 3 is past the end of R.three", "0 to 2"},
        {"CLP_SET_AT(R, one, b, 0, -1, 0)", "index -1", "0 to 0"},
    };
    const test_output result = check_statements(rows[0], CLP_COUNT(rows), 3);
    cr_assert_eq(result.status, 1, "%s", result.err);
    const char *rest = result.out;
    for (size_t i = 0; i < CLP_COUNT(rows); i++) {
        char line[1024], place[32];
        snprintf(line, sizeof line, "%.*s", (int)strcspn(rest, "\n"), rest);
        snprintf(place, sizeof place, "k.cl:%zu:", FIRST_LINE + i);
        HAS(line, place);
        HAS(line, rows[i][1]);
        HAS(line, rows[i][2]);
        rest += strlen(line) + 1;
    }
    cr_assert_str_empty(rest);
}

static void assert_quiet(const char *const *statements, size_t count)
{
    const test_output result = check_statements(statements, count, 1);
    cr_assert(result.status == 0 && !*result.out && !*result.err, "%s%s", result.out, result.err);
}

Test(check, what_is_provably_aligned_is_left_out)
{
    const char *const statements[] = {
        "x = *(global ulong *)(b + 8) + ((global ulong *)b)[n]",
        "x = *(global ulong *)(b + n * sizeof(ulong) + 16)",
        "x = *(global ulong *)&b[n & ~7u] + *(global ulong *)&b[n << 3]",
        "x = *(global ulong *)(b + (n + 7) / 8 * 8)",
        "x = *(global uint *)((uintptr_t)(b + n) & ~(uintptr_t)3)",
        "x = *(global uint *)(n ? b + 4 : b + 8) + AT(uint, b, 4)",
        "for (int j = 0; j < n; j += 4) x += *(global uint *)(b + j)",
        "if (n % 4 == 0 && x) x = *(global uint *)(b + n)",
        "global uchar *q = b + n; if (((size_t)q & 7) == 0) x = *(global ulong *)q",
        "float4 q = *(global float4 *)(f + 4 * n) + vload4(n, f + 1) + *(global float4 *)s[n].raw",
        "x = p[n].v + p[n].a[1] + ((global Packed *)(b + 3))->v + *(global loose *)(b + 1)",
        "global uint *q = v; global uchar *t = &p[n].t; x = *(global ushort *)(f + n)",
        "uchar own[8] __attribute__((aligned(8))); x = *(ulong *)own",
        "x = CLP_LOAD(ulong, b + 4) + CLP_LOAD_ALIGNED(ulong, b + n, 4)",
        "x = CLP_GET_AT(R, three, b, 0, 2) + CLP_GET_AT(R, rest, b, 0, 99)",
        "global uint *q = CLP_DEREF(v, CLP_ALLOC(v, 4, 4))",
        "x = *(global ulong *)(b + n); /* clpool: ignore */",
        "\n#define TRUSTED(p) *(global ulong *)(p) /* clpool: ignore */\nx = TRUSTED(b + n)",
    };
    assert_quiet(statements, CLP_COUNT(statements));
}

Test(check, a_test_of_the_low_bits_counts_however_it_is_written)
{
    const char *const statements[] = {
        "uint m = n; if (m & 3) return; x = AT(uint, b, m)",
        "uint m = n; if (m % 4 != 0) x = 0; else x = AT(uint, b, m)",
        "if (x > 3 && !(n & 3)) x = AT(uint, b, n)",
        "x = 0 == n % 4 && AT(uint, b, n)",
        "if (((n | x) & 3) == 0) x = AT(uint, b, n) + AT(uint, b, x)",
        "for (uint j = 0; j < n; j++) { if (!x || j % 4) { continue; } x += AT(uint, b, j); }",
        "global uchar *q = b + n; if ((size_t)q % 4 == 0) for (; x--; q += 4) *(global int *)q = 0",
        "uint m = n; m -= m & 3; x = AT(uint, b, m) + AT(uint, b, n - n % 4)",
        "x = AT(uint, b, -(4 * n)) + AT(uint, b, ~(4 * n) + 1) + AT(uint, b, convert_int(4 * x))",
        "x = n ?: 1; printf(\"%s\", __func__); x = AT(uint, b, n * 4)",
    };
    assert_quiet(statements, CLP_COUNT(statements));
}

Test(check, a_test_proves_nothing_beyond_the_code_that_it_guards)
{
    const char *const statements[] = {
        "if (n & 3) x = 0; x = AT(uint, b, n)",
        "if (x) { if (n & 3) return; } x = AT(uint, b, n)",
        "if (x || n % 4 == 0) x = AT(uint, b, n)",
        "if (x && n % 4) return; x = AT(uint, b, n)",
        "if (n % 4 == 0 && n++) x = AT(uint, b, n)",
        "if ((n | x) % 4 == 1) x = AT(uint, b, n - 1)",
        "switch (x) { case 0: x = 1; if (n & 3) break; case 1: x = AT(uint, b, n); }",
        "uint m = 0; while (x) { if (m % 8) continue; m += 2; } x = AT(uint, b, m)",
        "uint m = 4 * n; while (x) if (!(m & 7)) { m++; if (n) break; m = 0; } x = AT(uint, b, m)",
        "uint m = 4; asm(\"mov.b32 %0, 1;\" : \"=r\"(m)); x = AT(uint, b, m)",
        "x = AT(uint, b, n - x % 4)",
        "uint m = 4 * n; m *= 0.25f; x = AT(uint, b, m)",
        "x = AT(uint, b, ~(4 * n))",
    };
    const test_output result = check_statements(statements, CLP_COUNT(statements), 1);
    cr_assert_str_empty(result.err);
    for (size_t i = 0; i < CLP_COUNT(statements); i++) {
        char place[32];
        snprintf(place, sizeof place, "k.cl:%zu:", FIRST_LINE + i);
        HAS(result.out, place);
    }
}

Test(check, a_function_is_judged_by_its_callers)
{
    const test_output result = CLPOOL(
        "check", "--json",
        file("k.cl", "uint good(global uchar *p) { return *(global uint *)p; }\n"
                     "uint bad(global uchar *p) { return *(global uint *)p; }\n"
                     "kernel void k(global uchar *b) { *b = good(b + 4) + bad(b) + bad(b + 2); }"));
    json_t *const document = json_loads(result.out, 0, NULL);
    const char *path = NULL, *kind = NULL, *message = NULL, *fix = NULL;
    int line = 0, column = 0;
    cr_assert_eq(json_unpack(document, "{s[{ss si si ss ss ss}!]}", "findings", "file", &path,
                             "line", &line, "column", &column, "kind", &kind, "message", &message,
                             "fix", &fix),
                 0, "%s", result.out);
    cr_assert(result.status == 1 && line == 2 && column == 37 && !strcmp(kind, "cast"));
    cr_assert_str_eq(path, scratch_path("k.cl"));
    cr_assert_str_eq(fix, "use CLP_LOAD(uint, p)");
    json_decref(document);
}

Test(check, a_file_that_cannot_be_read_in_full_is_not_called_clean)
{
    const char *const path =
        file("k.cl", "kernel void k(global uchar *b) { *(global int *)(b + N) = 0; }");
    SAYS(CLPOOL("check", path), 2, "'N'", "--kernel-options");
    SAYS(CLPOOL("check", path, "--json", "--kernel-options=-DN=8"), 0, "\"findings\": []");
    SAYS(CLPOOL("check", "absent.cl"), 2, "absent.cl: No such file");
    SAYS(CLPOOL("check"), 2, "give a kernel file");
}

Test(check, a_file_without_a_function_gets_a_note)
{
    const test_output result = CLPOOL("check", file("host.h", "struct S { int a; };"));
    cr_assert_eq(result.status, 0);
    HAS(result.err, "host.h has no function");
    cr_assert_str_empty(CLPOOL("check", file("k.cl", "kernel void k(void) {}")).err);
}

Test(check, the_projects_own_kernels_are_clean)
{
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/{alloc,bench,examples}/*/*.cl",
             required_env("CLPOOL_SOURCE"));
    glob_t found;
    cr_assert_eq(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const test_output result = CLPOOL("check", found.gl_pathv[i]);
        cr_assert_eq(result.status, 0, "%s%s", result.out, result.err);
    }
    globfree(&found);
}

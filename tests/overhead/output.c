/* What the command prints and writes, and how it refuses. */
#include "helpers.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define HEADER "id,lower,upper,size\n"

static size_t occurrences(const char *text, const char *words)
{
    size_t count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

Test(output, the_table_is_aligned_labels_the_models_and_ends_with_the_advice)
{
    const test_output table = OVERHEAD("--sizes", "100x1000", "--align", "4,512");
    cr_assert_eq(table.status, 0);
    cr_assert_str_empty(table.err);
    CONTAINS(table.out, "1,000 allocations, at most 100,000 bytes live");
    CONTAINS(table.out, "driver (model)         512   500.0 KiB    5.120  402.3 KiB ");
    const char *line = strstr(table.out, "\nallocator ") + 1;
    const size_t width = strcspn(line, "\n");
    for (int rows = 0; rows < 13; line += strcspn(line, "\n") + 1)
        if (*line != '\n' && ++rows)
            cr_assert_eq(strcspn(line, "\n"), width, "%s", line);

    const json_t *const study = STUDY("--sizes", "100x1000", "--align", "4,512");
    const char *const advice = json_string_value(json_object_get(study, "advice"));
    cr_assert_eq(strstr(table.out, advice), table.out + strlen(table.out) - strlen(advice) - 1);
    cr_assert_null(strstr(advice, ". "), "%s", advice);
}

Test(output, a_device_changes_nothing_and_a_note_says_so)
{
    const test_output result = OVERHEAD("--sizes", "12", "--device", "0");
    cr_assert_eq(result.status, 0);
    cr_assert_str_eq(result.out, OVERHEAD("--sizes", "12").out);
    CONTAINS(result.err, "'clpool overhead' uses no device");
}

Test(output, csv_has_the_figures_and_no_formula)
{
    const char *const name = "=SUM(\"a\",1).csv";
    trace_of_text(name, HEADER "a,0,1,100\n");
    cr_assert_eq(chdir(scratch_path("")), 0);
    cr_assert_str_eq(OVERHEAD(name, "--csv", "--align", "128", "--allocator", "driver").out,
                     "workload,allocator,model,alignment,peak_live,peak_reserved,ratio,padding,"
                     "fragmentation,idle,metadata,driver_allocations\n"
                     "\"'=SUM(\"\"a\"\",1).csv\",driver,true,128,100,128,1.280000,28,0,0,0,1\n");
}

Test(output, names_stay_text_in_a_page_that_loads_nothing)
{
    const char *const path = scratch_path("page.html");
    const char *const trace =
        trace_of_text("<b>&\xFF.csv", HEADER "</title><script>caf\xE9,0,4,100\nplain,2,6,300\n");
    STUDY(trace, "--html", path, "--align", "4");
    const char *const page = read_file(path, NULL);
    CONTAINS(page, "&#60;b&#62;&#38;\xEF\xBF\xBD.csv");
    CONTAINS(page, "&#60;/title&#62;&#60;script&#62;caf\xEF\xBF\xBD: 100 bytes at 0, from 0 to 4");
    const char *const absent[] = {"<script", "<b>", "://", "src=", "nan", "inf"};
    for (size_t i = 0; i < CLP_COUNT(absent); i++)
        cr_assert_null(strstr(page, absent[i]), "%s", absent[i]);
    cr_assert_eq(occurrences(page, "<circle"), 6);

    /* The second block takes the last two thirds of the time and the top three quarters. */
    CONTAINS(page, "x=\"357.33\" y=\"12.00\" width=\"546.7\" height=\"255\"><title>plain: 300");
}

static unsigned decoded_byte(const char *base64, size_t index)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    unsigned group = 0;
    for (size_t i = 0; i < 4; i++)
        group = group << 6 | (unsigned)(strchr(digits, base64[index / 3 * 4 + i]) - digits);
    return group >> 8 * (2 - index % 3) & 255;
}

/* 0xRRGGBB at a place in a BMP file with a palette, given in tenths from its lower left corner. */
static unsigned colour_at(const char *bmp, size_t x, size_t y)
{
#define WORD(at) (decoded_byte(bmp, at) | decoded_byte(bmp, (at) + 1) << 8)
    const size_t width = WORD(18), height = WORD(22);
    const size_t entry =
        54 + 4 * decoded_byte(bmp, WORD(10) + height * y / 10 * width + width * x / 10);
    return WORD(entry) | decoded_byte(bmp, entry + 2) << 16;
}

Test(output, a_large_trace_gets_a_small_page_that_still_shows_the_holes)
{
    /* The lower half of the offsets is freed half way through. */
    enum { COUNT = 100000 };
    static row rows[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        rows[i] = (row){0, i < COUNT / 2 ? 5 : 10, 512, 1};
    const char *const path = scratch_path("page.html");
    STUDY(trace_of_rows(rows, COUNT), "--html", path, "--align", "512", "--allocator", "driver");
    size_t size = 0;
    const char *const bmp = strstr(read_file(path, &size), "base64,") + strlen("base64,");
    cr_assert_lt(size, 300000);
    cr_assert_eq(colour_at(bmp, 2, 2), 0x3B8BC2);
    cr_assert_eq(colour_at(bmp, 8, 8), 0x3B8BC2);
    cr_assert_eq(colour_at(bmp, 8, 2), 0xFFFFFF);
}

Test(output, rows_that_are_never_live_are_counted_and_an_empty_trace_is_no_error)
{
    const char *const path = scratch_path("page.html");
    const test_output result =
        OVERHEAD(trace_of_text("t.csv", HEADER "a,3,3,8\nb,0,1,0\n"), "--json", "--html", path);
    CONTAINS(result.err, "no size or no lifetime: 2");
    const json_t *const study = parse_study(result);
    cr_assert_eq(member(study, "peak_live"), 0);
    cr_assert_eq(member(result_of(study, "buffer", 512), "peak_reserved"), 0);
    CONTAINS(read_file(path, NULL), "no allocations");
}

Test(output, a_trace_may_come_through_a_pipe)
{
    const char *const trace = trace_of_text("t.csv", HEADER "a,0,1,100\n");
    const test_output result =
        RUN("sh", "-c", "cat \"$1\" | \"$0\" overhead - --json", required_env("CLPOOL"), trace);
    cr_assert_eq(member(parse_study(result), "peak_live"), 100);
}

Test(output, progress_shows_on_a_terminal_and_nowhere_else)
{
    /* Reading a file this large is announced at once, however fast the machine. */
    enum { SIZE = 17 << 20 };
    static char text[SIZE] = HEADER "a,0,1,100";
    memset(text + strlen(text), '\n', SIZE - strlen(text));
    const char *const trace = scratch_file("t.csv", text, SIZE);
    cr_assert_str_empty(OVERHEAD(trace).err);

    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    cr_assert(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    parse_study(RUN("sh", "-c", "\"$0\" overhead \"$1\" --json 2>\"$2\"", required_env("CLPOOL"),
                    trace, ptsname(terminal)));
    char shown[4096] = "";
    size_t length = 0;
    for (ssize_t more; (more = read(terminal, shown + length, sizeof shown - 1 - length)) > 0;)
        length += (size_t)more;
    CONTAINS(shown, "reading 17 MiB");
    cr_assert_str_eq(shown + length - 2, " \r", "the line is wiped");
}

Test(output, mistakes_are_named_with_status_2_and_lose_nothing)
{
    const char *const good = trace_of_text("good.txt", HEADER "a,0,1,100\n");
    const char *const bad = trace_of_text("bad.csv", HEADER "a,0,1,100\nb,0,1,-4\n");
    const char *const huge = trace_of_text("huge.csv", HEADER);
    cr_assert_eq(truncate(huge, 3 * CLP_GIB), 0);
    const char *const mistakes[][4] = {
        {"bad.csv:3: size '-4' is negative", bad},
        {"huge.csv: the file is too large", huge},
        {"No such file", scratch_path("absent.csv")},
        {"Is a directory", scratch_path("")},
        {"goes after --sizes", "12,20"},
        {"give one workload", good, good},
        {"give one workload", good, "--sizes=4"},
        {"--count goes with --workload", good, "--count=4"},
        {"unknown workload 'tiny'", "--workload=tiny"},
        {"1 to 50000000 allocations", "--count=50000001"},
        {"1 to 50000000 allocations", "--sizes=4x0"},
        {"size '024' begins with 0", "--sizes=1,024"},
        {"size is empty", "--sizes=4,,8"},
        {"--align 24 is not a power of two", "--align=8,24"},
        {"--align 0 is not a power of two", "--align=0"},
        {"is not a power of two up to 2^20", "--align=2M"},
        {"unknown allocator 'buf'", "--allocator=svm,buf"},
        {"--chunk-size 999T is too large", "--chunk-size=999T"},
        {"--repeat 0 is not from 1 to", "--repeat=0"},
        {"not both", "--json", "--csv"},
        {"--align needs a value", "--align"},
        {"cannot write", good, "--html", scratch_path("absent/page.html")},
        {"would overwrite a trace", good, "--html", good},
        {"would overwrite a trace", "--html", bad},
    };
    for (size_t i = 0; i < CLP_COUNT(mistakes); i++) {
        const test_output result = OVERHEAD(mistakes[i][1], mistakes[i][2], mistakes[i][3]);
        cr_assert_eq(result.status, 2, "%s", mistakes[i][0]);
        cr_assert_str_empty(result.out);
        CONTAINS(result.err, mistakes[i][0]);
    }
    cr_assert_str_eq(read_file(good, NULL), HEADER "a,0,1,100\n");
}

#include "cli/overhead/trace.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define HEADER "id,lower,upper,size\n"
#define LOG "Thread,Time,Action,Pointer,Size,Stream\n"

static void assert_the_two_blocks(const void *bytes, size_t size)
{
    trace read = {0};
    cr_assert(trace_parse(&read, "t.csv", bytes, size), "%s in:\n%.*s", clp_last_error(), (int)size,
              (const char *)bytes);
    char text[200] = "";
    for (size_t i = 0; i < read.count; i++) {
        const trace_block *const block = &read.blocks[i];
        snprintf(text + strlen(text), sizeof text - strlen(text),
                 "%s %" PRIu64 " %" PRIu64 " %" PRIu64 " %u;", trace_name(&read, block),
                 block->lower, block->upper, block->size, block->alignment);
    }
    cr_assert_str_eq(text, "a 0 5 4100 1;b 3 9 12 1;", "%s from:\n%.*s", text, (int)size,
                     (const char *)bytes);
    trace_free(&read);
}

static void assert_refused(const void *bytes, size_t size, const char *message)
{
    trace read = {0};
    cr_assert_not(trace_parse(&read, "t.csv", bytes, size), "accepted, for want of: %s", message);
    cr_assert_eq(strstr(clp_last_error(), message), clp_last_error(), "%s, not %s",
                 clp_last_error(), message);
    cr_assert_null(read.blocks);
}

Test(reader, files_as_people_save_them_read_the_same)
{
    const char *const files[] = {
        HEADER "a,0,5,4100\nb,3,9,12\n",
        HEADER "a,0,5,4100\nb,3,9,12",
        "Size,UPPER,Id,lower\n4100,5,a,0\n12,9,b,3\n",
        ",id,note,lower,upper,size,kind\n0,a,\"x, \"\"y\"\"\nz\",0,5,4100,f\n1,b,5\" disk,3,9,12\n",
        "id,\"two\nlines\"\n" HEADER "a,0,5,4100\nb,3,9,12\n",
        "id,lower,upper,size,\"two\nlines\",more\na,0,5,4100,x,y\nb,3,9,12,x,y\n",
        "id;lower;upper;size;note\na;0;5;4100;x,y,z\nb;3;9;12;\n",
        "id\tlower\tupper\tnote\tsize\na\t0\t5\t\t4100\nb\t3\t9\t\t12\n",
        "id|lower|upper|size\na|0|5|4100\nb|3|9|12\n",
        "id  lower upper size\n a      0     5 4100\n b      3     9   12 \n",
        "\"id\",\"lower\",\"upper\",\"size\"\n\"a\",\"0\",\"5\",\"4100\"\n \"b\" ,\" 3 \",9,12\n",
        " id , lower , upper , size \n a , 0 ,\t5 , 4100\xC2\xA0\nb,3,9,12\n",
        "id,lower,upper,size\r\na,0,5,4100\r\nb,3,9,12\r\n\x1A",
        "id,lower,upper,size\ra,0,5,4100\rb,3,9,12\r",
        "\xEF\xBB\xBF" HEADER "a,0,5,4100\nb,3,9,12\n",
        "\n" HEADER "\na,0,5,4100\n,,,\n  \nb,3,9,12\n\n\n",
        "\"A title, with one quote\nRun 3 of 12 on 4 GPUs,,,\n\n" HEADER "a,0,5,4100\nb,3,9,12\n",
        "Each id has lower and upper times and a size\n" HEADER "a,0,5,4100\nb,3,9,12\n",
        "```csv\n" HEADER "a,0,5,4100\nb,3,9,12\n```\n",
        "sep=;\nid;lower;upper;size\na;0;5;4100\nb;3;9;12\n",
        "# id,lower,upper,Size (bytes),\na,0,5,4100,\n# a remark\nb,3,9,12,\n",
        "# id lower upper size\na 0 5 4100\nb 3 9 12\n",
        "id,lower,upper,size,alignment\na,0,5,4100,\nb,3,9,12,0\n",
        HEADER "a,0,5,4100\nnever live,4,4,99\nno size,0,9,0\nb,3,9,12\n",
    };
    for (size_t i = 0; i < CLP_COUNT(files); i++)
        assert_the_two_blocks(files[i], strlen(files[i]));
}

Test(reader, wide_encodings_read_the_same_with_or_without_their_mark)
{
    static const char ascii[] = HEADER "a,0,5,4100\r\nb,3,9,12\r\n";
    const struct {
        size_t width;
        bool big, marked;
    } forms[] = {{2, 0, 1}, {2, 1, 1}, {2, 0, 0}, {2, 1, 0}, {4, 0, 1}, {4, 1, 1}};
    for (size_t i = 0; i < CLP_COUNT(forms); i++) {
        uint8_t bytes[4 * sizeof ascii];
        size_t size = 0;
        for (int at = -forms[i].marked; at < (int)strlen(ascii); at++)
            for (size_t byte = 0; byte < forms[i].width; byte++)
                bytes[size++] = (uint8_t)((at < 0 ? 0xFEFF : ascii[at]) >>
                                          8 * (forms[i].big ? forms[i].width - 1 - byte : byte));
        assert_the_two_blocks(bytes, size);
        assert_refused(bytes, size - 1, "t.csv:4: the UTF-");
    }
}

Test(reader, a_number_with_one_meaning_is_read_and_any_other_is_refused)
{
    const struct {
        const char *text;
        uint64_t value;
        const char *fault;
    } sizes[] = {
        {"+0012", 12, NULL},
        {"12.0", 12, NULL},
        {"12,00", 12, NULL},
        {"4096.000", 4096, NULL},
        {"0x1F0", 496, NULL},
        {"1 024", 1024, NULL},
        {"1\xC2\xA0"
         "024",
         1024, NULL},
        {"1'024", 1024, NULL},
        {"2,097,152", 2097152, NULL},
        {"2.097.152", 2097152, NULL},
        {"1,024.00", 1024, NULL},
        {"1e6", 1000000, NULL},
        {"1.024E+03", 1024, NULL},
        {"1.280000000000000000e+02", 128, NULL},
        {"12 B", 12, NULL},
        {"4K", 4096, NULL},
        {"3 GiB", UINT64_C(3) << 30, NULL},
        {"1,024", 0, "is ambiguous"},
        {"1.000", 0, "is ambiguous"},
        {"4 MB", 0, "is ambiguous"},
        {"1.93E+07", 0, "may have lost digits"},
        {"12.5", 0, "is not a whole number"},
        {"0.125", 0, "is not a whole number"},
        {"1.25e1", 0, "is not a whole number"},
        {"1e-3", 0, "is not a whole number"},
        {"-12", 0, "is negative"},
        {"\xE2\x88\x92"
         "12",
         0, "is negative"},
        {"18446744073709551616", 0, "is too large"},
        {"16777216 TiB", 0, "is too large"},
        {"1e20", 0, "is too large"},
        {"1,024,00", 0, "is not a number"},
        {"12 34", 0, "is not a number"},
        {"12abc", 0, "is not a number"},
        {"0x", 0, "is not a number"},
        {"NaN", 0, "is not a number"},
    };
    for (size_t i = 0; i < CLP_COUNT(sizes); i++) {
        char file[100], message[100];
        snprintf(file, sizeof file, HEADER "a,0,1,\"%s\"\n", sizes[i].text);
        if (sizes[i].fault) {
            snprintf(message, sizeof message, "t.csv:2: size '%s' %s", sizes[i].text,
                     sizes[i].fault);
            assert_refused(file, strlen(file), message);
            continue;
        }
        trace read = {0};
        cr_assert(trace_parse(&read, "t.csv", file, strlen(file)), "%s", clp_last_error());
        cr_assert_eq(read.blocks[0].size, sizes[i].value, "%s", sizes[i].text);
        trace_free(&read);
    }
}

Test(reader, a_log_of_events_becomes_blocks_in_the_order_of_its_rows)
{
    static const char log[] = LOG "11,23:59:59.999998,free,0x7f00,64,0x0\n"
                                  "11,23:59:59.999999,allocate,0x7fa0,100,0x0\n"
                                  "12,00:00:00.000001,allocate,0x7fb0,200,0x2\n"
                                  "12,00:00:00.000001,allocate failure,(nil),999,0x2\n"
                                  "11,00:00:00.000002,allocate,0x0,0,0x0\n"
                                  "11,00:00:00.000002,free,0x0,0,0x0\n"
                                  "12,00:00:00.000003,free,0X7FA0,100,0x2\n"
                                  "11,00:00:00.000004,allocate,0x7fa0,50,0x0\n"
                                  "11,00:00:00.000005,free,0x7fa0,50,0x0\n";
    const uint64_t expected[][3] = {{0, 2, 100}, {1, 5, 200}, {3, 4, 50}};
    trace read = {0};
    cr_assert(trace_parse(&read, "t.csv", log, strlen(log)), "%s", clp_last_error());
    cr_assert(read.count == 3 && read.stray_frees == 1);
    for (size_t i = 0; i < 3; i++)
        cr_assert_arr_eq(&read.blocks[i], expected[i], sizeof expected[i], "block %zu", i);
    cr_assert_str_eq(trace_name(&read, &read.blocks[1]), "0x7fb0");
    trace_free(&read);
}

Test(reader, a_fault_is_named_with_its_file_and_line)
{
    const char *const faults[][2] = {
        {"", "t.csv:1: the file is empty"},
        {"0,0,5,100\n", "t.csv:1: no header"},
        {"title\nid,lower,size\n0,0,5\n", "t.csv:2: the column 'upper' is missing"},
        {"id,lower,upper,size (KiB)\n", "t.csv:1: the column 'size' is missing"},
        {"id,lower,upper,size,SIZE\n", "t.csv:1: two columns are named 'size'"},
        {"id,lower,upper,size,alignment (bits)\n", "t.csv:1: the alignment column is in bits"},
        {"a,0,5,100\n" HEADER, "t.csv:1: a row of numbers above the header"},
        {HEADER "a,0,5,1\r\n\r\nb,9,3,1\r\n", "t.csv:4: upper (3) is before lower (9)"},
        {HEADER "\"a\nb\",0,5,1\rc,--1,3,1\n", "t.csv:4: lower '--1' is not a number"},
        {HEADER "a,0,-1,1\n", "t.csv:2: upper (-1) is before lower (0)"},
        {HEADER "a,0,0x8000000000000000,1\nb,-1,0,1\n", "t.csv:3: a trace with negative times"},
        {HEADER "a,0,,1\n", "t.csv:2: upper is empty"},
        {HEADER "a,0,5\n", "t.csv:2: 'size' is missing"},
        {HEADER "a,0,5,1,024\n", "t.csv:2: the row has 5 cells, but the header names 4"},
        {HEADER "a,0,5,1\n" HEADER, "t.csv:3: lower 'lower' is not a number"},
        {HEADER "a,1,5,10\nb,2,6,20\nTotal,3,11,30\n", "t.csv:4: this looks like a row of totals"},
        {"id,lower,upper,size,align\na,1,5,8,4\nb,2,6,8,2\n,3,11,16,6\n",
         "t.csv:4: this looks like"},
        {HEADER "\"a,0,5,1\nb,0,5,1\n", "t.csv:2: a quote is never closed"},
        {HEADER "\"a,0,5,1\nb,0,5,1\n\"c\",0,5,1\n", "t.csv:2: a quote is never closed"},
        {HEADER "a,0,5,281474976710657\n", "t.csv:2: size 281474976710657 is too large"},
        {"id,lower,upper,size,align\na,0,5,1,24\n", "t.csv:2: alignment 24 is not a power of two"},
        {"id,lower,upper,size,align\na,0,5,1,4GiB\n", "t.csv:2: alignment 4294967296 is not"},
        {"id,lower,upper,size,align\na,0,5,1\n", "t.csv:2: 'alignment' is missing"},
        {"id,lower,upper,size,\"a\nb\",align\na,0,5,1,x,3\n", "t.csv:3: alignment 3 is not"},
        {LOG "1,0,allocate,0x10,8,0\n1,0,allocate,0x10,8,0\n", "t.csv:3: 0x10 is allocated again"},
        {LOG "1,0,resize,0x10,8,0\n", "t.csv:2: action 'resize' is not"},
        {LOG "1,0,allocate,here,8,0\n", "t.csv:2: pointer 'here' is not a number"},
        {LOG "1,0,allocate,0x10,81", "t.csv:2: the row is cut short"},
        {"Thread,Time,Action,Size,Stream\n", "t.csv:1: the column 'pointer' is missing"},
        {"\x80\2}q", "t.csv:1: this is a Python pickle"},
        {"\x80\5\x95", "t.csv:1: this is a Python pickle"},
        {"(dp0\nVsegments\n", "t.csv:1: this is a Python pickle"},
        {"PK\3\4", "t.csv:1: this is a workbook"},
    };
    for (size_t i = 0; i < CLP_COUNT(faults); i++)
        assert_refused(faults[i][0], strlen(faults[i][0]), faults[i][1]);
    static const char damaged[] = HEADER "a,0,5,1\0\0\n";
    assert_refused(damaged, sizeof damaged - 1, "t.csv:2: a NUL byte");
}

Test(reader, what_lies_beyond_a_limit_is_refused)
{
    const size_t size = TRACE_MAX_FILE_BYTES + 1;
    char *const text = mmap(NULL, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    cr_assert_neq(text, MAP_FAILED);
    assert_refused(text, size, "t.csv: the file is too large");

    char *const rows = stpcpy(text, HEADER), *end = rows;
    for (int i = 0; i < 4096; i++)
        end = stpcpy(end, "a,0,1,256TiB\n");
    assert_refused(text, end - text, "t.csv:4097: the sum of the sizes is too large");

    memset(rows, 'x', 2 * CLP_MIB);
    assert_refused(text, 2 * CLP_MIB, "t.csv:2: the row is longer than 1 MiB");

    memset(rows, '\n', TRACE_MAX_ROWS + 200);
    assert_refused(text, TRACE_MAX_ROWS + 200, "t.csv: too many rows");
    munmap(text, size);
}

Test(reader, a_header_without_rows_is_an_empty_trace)
{
    trace read = {0};
    cr_assert(trace_parse(&read, "t.csv", HEADER, strlen(HEADER) - 1));
    cr_assert_eq(read.count, 0);
}

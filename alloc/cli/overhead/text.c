#include "cli/overhead/text.h"

#include "base/arith.h"
#include "base/error.h"

#include <ctype.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

static size_t length_of(text_span text)
{
    return (size_t)(text.end - text.begin);
}

text_span text_whole(const char *text)
{
    return (text_span){text, text + strlen(text)};
}

bool text_is(text_span text, const char *word)
{
    return length_of(text) == strlen(word) && !strncasecmp(text.begin, word, length_of(text));
}

static bool starts_with(text_span text, const char *prefix, size_t length)
{
    return length_of(text) >= length && memcmp(text.begin, prefix, length) == 0;
}

static bool skip(text_span *text, const char *prefix)
{
    const bool found = starts_with(*text, prefix, strlen(prefix));
    if (found)
        text->begin += strlen(prefix);
    return found;
}

/* ---- Encodings ------------------------------------------------------------------------------ */

/* What people take for a trace, and what to tell them; else NULL. */
static const char *other_kind(text_span text)
{
    if (skip(&text, "PK\3\4") || skip(&text, "\x1F\x8B"))
        return "a workbook or a compressed file; save or unpack it as CSV";
    /* The protocol's number, or in the two oldest protocols a dictionary or a list. */
    static const char *const pickles[] = {"\x80\2", "\x80\3", "\x80\4", "\x80\5", "(dp0", "(lp0"};
    bool is_pickle = starts_with(text, "}q\0", 3) || starts_with(text, "]q\0", 3);
    for (size_t i = 0; i < CLP_COUNT(pickles); i++)
        is_pickle |= skip(&text, pickles[i]);
    return is_pickle
               ? "a Python pickle, such as a PyTorch memory snapshot; write its blocks as CSV, "
                 "with the columns id,lower,upper,size"
               : NULL;
}

/* The iconv name of a wide encoding, from its mark or the zero halves of ASCII; else NULL. */
static const char *wide_encoding(text_span text)
{
    if (starts_with(text, "\xFF\xFE\0\0", 4) || starts_with(text, "\0\0\xFE\xFF", 4))
        return "UTF-32";
    if (starts_with(text, "\xFF\xFE", 2) || starts_with(text, "\xFE\xFF", 2))
        return "UTF-16";
    const char *const c = text.begin;
    if (length_of(text) >= 4 && !c[0] == !c[2] && !c[1] == !c[3] && !c[0] != !c[1])
        return c[0] ? "UTF-16LE" : "UTF-16BE";
    return NULL;
}

static bool convert(const char *encoding, text_span *text, char **copy)
{
    /* iconv does not write to its input, though it asks for the right to. */
    char *in = (char *)(uintptr_t)text->begin;
    size_t left = length_of(*text), room = left + left / 2;
    text->end = text->begin;
    char *out = *copy = malloc(room);
    if (!out)
        return clp_fail(false, "out of memory for the trace");
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return clp_fail(false, "this system cannot read %s; save the file as UTF-8", encoding);
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    *text = (text_span){*copy, out};
    return left == 0 || clp_fail(false, "the %s text is damaged or cut short", encoding);
}

bool text_decode(const void *bytes, size_t size, text_span *text, char **copy)
{
    const char *const begin = size ? bytes : "";
    *text = (text_span){begin, begin + size};
    *copy = NULL;
    const char *const kind = other_kind(*text);
    if (kind) {
        text->end = begin;
        return clp_fail(false, "this is %s", kind);
    }
    const char *const encoding = wide_encoding(*text);
    if (encoding && !convert(encoding, text, copy))
        return false;
    while (skip(text, "\xEF\xBB\xBF"))
        continue;
    if (text->begin < text->end && text->end[-1] == '\x1A') /* the end-of-file mark of DOS */
        text->end--;
    const char *const nul = memchr(text->begin, '\0', length_of(*text));
    if (nul)
        text->end = nul;
    return !nul || clp_fail(false, "a NUL byte: this is not a text file, or it is damaged");
}

/* ---- Lines and blanks ----------------------------------------------------------------------- */

text_span text_take_line(text_span *text)
{
    const char *const begin = text->begin, *end = begin;
    while (end < text->end && (*end > '\r' || (*end != '\n' && *end != '\r')))
        end++;
    text->begin = end;
    skip(text, "\r");
    skip(text, "\n");
    return (text_span){begin, text->begin};
}

static bool is_visible(char c)
{
    return c > ' ' && c <= '~';
}

/* The length of the blank that `text` begins with, or 0. */
static size_t leading_blank(text_span text)
{
    if (text.begin == text.end || is_visible(*text.begin))
        return 0;
    if (isspace((unsigned char)*text.begin) || *text.begin == '\xA0') /* the latter in Latin-1 */
        return 1;
    if (starts_with(text, "\xC2\xA0", 2))
        return 2;
    return starts_with(text, "\xE2\x80\xAF", 3) || starts_with(text, "\xE2\x80\x8B", 3) ? 3 : 0;
}

/* The same for the end of `text`. A lone 0xA0 is a blank only behind ASCII, since it also ends
 * some UTF-8 characters. */
static size_t trailing_blank(text_span text)
{
    for (size_t length = (size_t)clp_min(length_of(text), 3); length > 0; length--) {
        const char *const begin = text.end - length;
        if (leading_blank((text_span){begin, text.end}) == length &&
            !(*begin == '\xA0' && begin > text.begin && (unsigned char)begin[-1] > 127))
            return length;
    }
    return 0;
}

text_span text_trim(text_span text)
{
    for (size_t blank;
         text.begin < text.end && !is_visible(*text.begin) && (blank = leading_blank(text));)
        text.begin += blank;
    for (size_t blank;
         text.begin < text.end && !is_visible(text.end[-1]) && (blank = trailing_blank(text));)
        text.end -= blank;
    return text;
}

int text_excerpt(text_span text)
{
    size_t length = 0;
    while (length < clp_min(length_of(text), 60) && !iscntrl((unsigned char)text.begin[length]))
        length++;
    return (int)length;
}

/* ---- Numbers -------------------------------------------------------------------------------- */

typedef struct number_reader {
    text_span rest;
    uint64_t value;
    bool overflow;
} number_reader;

/* Appends digits to the value, and returns how many there were. */
static inline size_t read_digits(number_reader *number, uint64_t base)
{
    const char *const begin = number->rest.begin, *next = begin;
    uint64_t value = number->value;
    bool fits = true;
    for (; next < number->rest.end; next++) {
        const int c = (unsigned char)*next, letter = c | 0x20;
        uint64_t digit = 0;
        if (c >= '0' && c <= '9')
            digit = (uint64_t)(c - '0');
        else if (base == 16 && letter >= 'a' && letter <= 'f')
            digit = (uint64_t)(letter - 'a') + 10;
        else
            break;
        fits &= clp_checked_mul(value, base, &value) && clp_checked_add(value, digit, &value);
    }
    *number = (number_reader){{next, number->rest.end}, value, number->overflow || !fits};
    return (size_t)(next - begin);
}

/* Reads groups of three digits that all follow the same separator, and returns how many. */
static size_t read_groups(number_reader *number)
{
    const char *const separator = number->rest.begin;
    size_t width = leading_blank(number->rest), groups = 0;
    if (!width && length_of(number->rest) && strchr(",.'_", *separator))
        width = 1;
    while (width && starts_with(number->rest, separator, width)) {
        number_reader next = *number;
        next.rest.begin += width;
        if (read_digits(&next, 10) != 3)
            break;
        *number = next;
        groups++;
    }
    return groups;
}

/* Takes a decimal point or comma, and returns the digits behind it, if there are any. */
static text_span take_fraction(text_span *text)
{
    number_reader fraction = {.rest = *text};
    if (!(skip(&fraction.rest, ".") || skip(&fraction.rest, ",")) || !read_digits(&fraction, 10))
        return (text_span){text->begin, text->begin};
    const text_span digits = {text->begin + 1, fraction.rest.begin};
    *text = fraction.rest;
    return digits;
}

/* These three return what is wrong, or NULL. */

/* Moves digits from the fraction into the value. 1.28E+02 is exact, and 1e6 is meant to be, but
 * 1.93E+07 is what a spreadsheet makes of a number that is too long for its cell. */
static const char *read_exponent(number_reader *number, text_span *fraction)
{
    skip(&number->rest, "+");
    number_reader exponent = {.rest = number->rest};
    if (!read_digits(&exponent, 10) || exponent.overflow)
        return "is not a whole number";
    const size_t moved = (size_t)clp_min(exponent.value, length_of(*fraction));
    if (moved > 0 && moved < exponent.value)
        return "may have lost digits to its exponent; write it in full";
    number->rest = (text_span){fraction->begin, fraction->begin + moved};
    read_digits(number, 10);
    fraction->begin += moved;
    for (uint64_t i = moved; i < exponent.value && number->value && !number->overflow; i++)
        number->overflow = !clp_checked_mul(number->value, 10, &number->value);
    number->rest = exponent.rest;
    return NULL;
}

static const char *read_decimal(number_reader *number)
{
    const size_t digits = read_digits(number, 10);
    if (digits == 0)
        return "is not a number";
    if (number->rest.begin == number->rest.end)
        return NULL;
    const number_reader ungrouped = *number;
    const char separator = *number->rest.begin;
    const size_t groups = digits <= 3 && number->value ? read_groups(number) : 0;
    if (groups && starts_with(number->rest, &separator, 1) && strchr(",.", separator))
        return "is not a number";
    text_span fraction = take_fraction(&number->rest);
    const bool ambiguous = groups == 1 && strchr(",.", separator) && !length_of(fraction);
    if (ambiguous) {
        *number = ungrouped;
        fraction = take_fraction(&number->rest);
    }
    if (skip(&number->rest, "e") || skip(&number->rest, "E")) {
        const char *const fault = read_exponent(number, &fraction);
        if (fault)
            return fault;
    } else if (ambiguous) {
        return "is ambiguous: thousands or a fraction? Write it with digits alone";
    }
    while (skip(&fraction, "0"))
        continue;
    return length_of(fraction) ? "is not a whole number" : NULL;
}

static const char *read_unit(number_reader *number)
{
    static const char prefixes[] = "kmgt";
    const text_span unit = text_trim(number->rest);
    const char *const prefix = strchr(prefixes, tolower((unsigned char)*unit.begin));
    const size_t length = length_of(unit);
    if (length == 1 && *unit.begin == 'B')
        return NULL;
    if (prefix && length == 2 && tolower((unsigned char)unit.begin[1]) == 'b')
        return "is ambiguous: powers of 1000 or of 1024? Write bytes, or KiB, MiB, GiB or TiB";
    if (!prefix || !(length == 1 || (length == 3 && !strncasecmp(unit.begin + 1, "ib", 2))))
        return "is not a number";
    const uint64_t scale = CLP_KIB << (10 * (prefix - prefixes));
    number->overflow |= !clp_checked_mul(number->value, scale, &number->value);
    return NULL;
}

static bool to_number(text_span text, const char *what, bool has_unit, uint64_t *value)
{
    text = text_trim(text);
    if (text.begin == text.end)
        return clp_fail(false, "%s is empty", what);
    number_reader number = {.rest = text};
    const bool negative = skip(&number.rest, "-") || skip(&number.rest, "\xE2\x88\x92");
    if (!negative)
        skip(&number.rest, "+");

    const char *fault = NULL;
    if (skip(&number.rest, "0x") || skip(&number.rest, "0X"))
        fault = read_digits(&number, 16) ? NULL : "is not a number";
    else
        fault = read_decimal(&number);
    if (!fault && number.rest.begin < number.rest.end)
        fault = has_unit ? read_unit(&number) : "is not a number";
    if (!fault && negative)
        fault = "is negative";
    if (!fault && number.overflow)
        fault = "is too large: it overflows 64 bits";
    *value = number.value;
    return !fault || clp_fail(false, "%s '%.*s' %s", what, text_excerpt(text), text.begin, fault);
}

bool text_to_number(text_span text, const char *what, uint64_t *number)
{
    return to_number(text, what, false, number);
}

bool text_to_bytes(text_span text, const char *what, uint64_t *bytes)
{
    return to_number(text, what, true, bytes);
}

/* Elements as text, exact in both directions. */
#include "real.h"

#include <tc/reference.h>

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Reads one real number and leaves *text after it. */
static bool read_real(const char **text, tc_binary *value) {
    const char *start = *text;
    const char *digits = start + (*start == '-' || *start == '+');
    if (!isalnum((unsigned char)*digits) && *digits != '.')
        return false;
    *value = tc_real_parse(start, text);
    return *text != start;
}

/* "1.5", "-2j" or "1.5-2j" */
static bool read_complex(const char *text, tc_binary parts[2]) {
    if (!read_real(&text, &parts[0]))
        return false;
    if (strcmp(text, "j") == 0) {
        parts[1] = parts[0];
        parts[0] = (tc_binary){0};
        return true;
    }
    if (*text == '+' || *text == '-')
        return read_real(&text, &parts[1]) && strcmp(text, "j") == 0;
    return *text == '\0';
}

static bool is_whole(tc_binary value) {
    if (value.sticky || value.category != TC_FINITE)
        return false;
    return value.significand == 0 || value.exponent + __builtin_ctzll(value.significand) >= 0;
}

/* NULL, or why the value cannot be had in this dtype. */
static const char *convert(tc_dtype part, tc_binary value, uint64_t *bits) {
    if (tc_dtype_kind(part) == TC_KIND_FLOAT) {
        *bits = tc_encode(part, value);
        tc_binary stored = tc_decode(part, *bits);
        if (stored.category != value.category)
            return "it is too large";
        bool lost = tc_is_zero(stored) && (!tc_is_zero(value) || value.sticky);
        return lost ? "it would become zero" : NULL;
    }
    bool fits = tc_truncate(part == TC_BOOL ? TC_UINT8 : part, value, bits);
    if (value.category == TC_FINITE && (!fits || (part == TC_BOOL && *bits > 1)))
        return "it is out of range";
    return is_whole(value) ? NULL : "it is not a whole number";
}

tc_status tc_parse_element(tc_dtype dtype, const char *text, void *element, tc_error *error) {
    tc_binary parts[2] = {{0}};
    if (strcmp(text, "true") == 0)
        parts[0].significand = 1;
    else if (strcmp(text, "false") != 0 && !read_complex(text, parts))
        return tc_fail(error, "\"%.80s\" is not a number", text);
    if (tc_parts(dtype) == 1 && !tc_is_zero(parts[1]))
        return tc_fail(error, "%.80s does not fit %s: it is complex", text, tc_dtype_name(dtype));

    tc_dtype part = tc_dtype_table[dtype].part;
    for (int i = 0; i < tc_parts(dtype); i++) {
        uint64_t bits;
        const char *problem = convert(part, parts[i], &bits);
        if (problem)
            return tc_fail(error, "%.80s does not fit %s: %s", text, tc_dtype_name(dtype), problem);
        tc_put_bits(part, element, i, bits);
    }
    return TC_OK;
}

static const char *part_text(tc_arena *arena, tc_dtype part, const void *data, int64_t index) {
    uint64_t bits = tc_get_bits(part, data, index);
    if (part == TC_BOOL && bits <= 1)
        return bits ? "true" : "false";
    if (tc_dtype_kind(part) != TC_KIND_FLOAT)
        return tc_format(arena, "%" PRId64, tc_integer_of(part, bits));
    double value = tc_part_as_double(part, data, index);
    if (isnan(value))
        return "nan";
    char text[32];
    /* Whole numbers read best in full: 65504, where 6.55e+04 would also read back. */
    int digits = fabs(value) >= 1 && fabs(value) < 1e9 ? (int)log10(fabs(value)) + 1 : 1;
    for (; digits <= 17; digits++) {
        const char *end;
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (tc_encode(part, tc_real_parse(text, &end)) == bits)
            break;
    }
    return tc_format(arena, "%s", text);
}

const char *tc_element_text(tc_arena *arena, tc_dtype dtype, const void *data, int64_t index) {
    tc_dtype part = tc_dtype_table[dtype].part;
    if (tc_parts(dtype) == 1)
        return part_text(arena, part, data, index);
    const char *im = part_text(arena, part, data, 2 * index + 1);
    return tc_format(arena, "%s%s%sj", part_text(arena, part, data, 2 * index),
                     *im == '-' ? "" : "+", im);
}

static const char *allowed_part(tc_arena *arena, const tc_array *expected, int64_t index) {
    tc_dtype part = tc_dtype_table[expected->tensor.type.dtype].part;
    uint8_t flags = expected->flags ? expected->flags[index] : 0;
    if (flags & TC_NOT_JUDGED)
        return "anything";
    const char *low =
        part_text(arena, part, flags ? expected->low : expected->tensor.memory, index);
    if (strcmp(low, "nan") == 0)
        return "NaN";
    if (!flags)
        return tc_format(arena, "exactly %s", low);
    return tc_format(arena, "[%s, %s]%s", low, part_text(arena, part, expected->high, index),
                     flags & TC_MAY_BE_NAN ? " or NaN" : "");
}

const char *tc_allowed_text(tc_arena *arena, const tc_array *expected, int64_t index) {
    if (tc_parts(expected->tensor.type.dtype) == 1)
        return allowed_part(arena, expected, index);
    return tc_format(arena, "real %s, imaginary %s", allowed_part(arena, expected, 2 * index),
                     allowed_part(arena, expected, 2 * index + 1));
}

/* The 16-bit floats against their definition, over every pattern and every midpoint. */
#include "encoding.h"

#include <tc/reference.h>
#include <tc/test.h>

#include <math.h>

static const struct format {
    tc_dtype dtype;
    int fraction_bits, bias;
    unsigned infinity;
} formats[] = {{TC_FLOAT16, 10, 15, 0x7C00}, {TC_BFLOAT16, 7, 127, 0x7F80}};

/* IEEE 754's formula. It reads the pattern of infinity as the next power of two. */
static double magnitude_of(const struct format *f, unsigned bits) {
    int field = (int)(bits >> f->fraction_bits);
    double fraction = ldexp(bits & ((1U << f->fraction_bits) - 1), -f->fraction_bits);
    return field ? ldexp(1 + fraction, field - f->bias) : ldexp(fraction, 1 - f->bias);
}

static unsigned rounded(tc_dtype dtype, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (unsigned)tc_encode(dtype, tc_decode(TC_FLOAT64, bits));
}

#define EXPECT(condition, bits)                                                                    \
    if (!(condition))                                                                              \
    ck_abort_msg("%s fails for the pattern 0x%04x", #condition, bits)

START_TEST(every_pattern_has_its_value_and_comes_back)
{
    const struct format *f = &formats[_i];
    for (unsigned bits = 0; bits < 65536; bits++) {
        unsigned magnitude = bits & 0x7FFF;
        double value = tc_part_as_double(f->dtype, &(uint16_t){(uint16_t)bits}, 0);
        if (magnitude > f->infinity) {
            EXPECT(isnan(value) && (rounded(f->dtype, value) & 0x7FFF) > f->infinity, bits);
            continue;
        }
        EXPECT(fabs(value) == (magnitude == f->infinity ? INFINITY : magnitude_of(f, magnitude)),
               bits);
        EXPECT((signbit(value) != 0) == (bits >= 0x8000), bits);
        EXPECT(rounded(f->dtype, value) == bits, bits);
    }
}
END_TEST

START_TEST(every_midpoint_goes_to_even_and_its_neighbours_to_nearest)
{
    const struct format *f = &formats[_i];
    for (unsigned sign = 0; sign <= 0x8000; sign += 0x8000) {
        for (unsigned low = 0; low < f->infinity; low++) {
            double middle = (sign ? -0.5 : 0.5) * (magnitude_of(f, low) + magnitude_of(f, low + 1));
            EXPECT(rounded(f->dtype, middle) == (sign | (low + low % 2)), low);
            EXPECT(rounded(f->dtype, nextafter(middle, 0)) == (sign | low), low);
            EXPECT(rounded(f->dtype, nextafter(middle, 2 * middle)) == (sign | (low + 1)), low);
        }
    }
    ck_assert_uint_eq(rounded(f->dtype, 1e300), f->infinity);
    ck_assert_uint_eq(rounded(f->dtype, -1e-300), 0x8000);
}
END_TEST

START_TEST(every_pattern_reads_back_from_its_text)
{
    const struct format *f = &formats[_i];
    for (unsigned bits = 0; bits <= f->infinity; bits++) {
        tc_arena arena = {0};
        tc_error error;
        uint16_t back;
        const char *text = tc_element_text(&arena, f->dtype, &(uint16_t){(uint16_t)bits}, 0);
        EXPECT(tc_parse_element(f->dtype, text, &back, &error) == TC_OK && back == bits, bits);
        tc_arena_free(&arena);
    }
}
END_TEST

START_TEST(float32_rounds_as_the_hardware_does)
{
    uint64_t bits = 1;
    for (int i = 0; i < 1000000; i++) {
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        double value = ldexp((double)(int64_t)bits, (int)(bits >> 20 & 0x1FF) - 320);
        float expected =
            fabs(value) >= 0x1.ffffffp127 ? (float)copysign(INFINITY, value) : (float)value;
        uint32_t pattern;
        memcpy(&pattern, &expected, sizeof pattern);
        EXPECT(rounded(TC_FLOAT32, value) == pattern, pattern);
    }
}
END_TEST

static const struct {
    tc_dtype dtype;
    const char *text, *result; /* as it prints, or a part of the error */
} literals[] = {
    {TC_INT64, "9007199254740993", "9007199254740993"},
    {TC_INT64, "-9223372036854775808", "-9223372036854775808"},
    {TC_INT64, "9223372036854775808", "out of range"},
    {TC_INT32, "2.0", "2"},
    {TC_INT32, "2.5", "not a whole number"},
    {TC_INT32, "nan", "not a whole number"},
    {TC_UINT8, "-1", "out of range"},
    {TC_BOOL, "2", "out of range"},
    {TC_FLOAT64, "1.0000000000000002", "1.0000000000000002"},
    {TC_FLOAT64, "5e-324", "5e-324"},
    {TC_FLOAT64, "-0", "-0"},
    {TC_FLOAT64, "1,5", "not a number"},
    {TC_FLOAT64, "", "not a number"},
    {TC_FLOAT64, "1e99999999999999999999", "too large"},
    {TC_FLOAT32, "0x1.8p1", "3"},
    /* Just above a tie. Read through a double it would land on the tie, and go down. */
    {TC_FLOAT32, "1.0000000596046447753906250000000000000000000000000001", "1.0000001"},
    {TC_FLOAT32, "1e-50", "would become zero"},
    {TC_FLOAT32, "1+2j", "it is complex"},
    {TC_FLOAT16, "65519", "65504"},
    {TC_FLOAT16, "65520", "too large"},
    {TC_COMPLEX64, "1.5-2j", "1.5-2j"},
    {TC_COMPLEX64, "-infj", "0-infj"},
};

START_TEST(a_literal_is_read_exactly_or_refused)
{
    tc_arena arena = {0};
    tc_error error;
    uint64_t element[2];
    if (tc_parse_element(literals[_i].dtype, literals[_i].text, element, &error) == TC_OK)
        ck_assert_str_eq(tc_element_text(&arena, literals[_i].dtype, element, 0),
                         literals[_i].result);
    else
        ck_assert_msg(strchr(literals[_i].result, ' ') &&
                          strstr(error.message, literals[_i].result),
                      "%s", error.message);
    tc_arena_free(&arena);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_pattern_has_its_value_and_comes_back, 0, 2);
    tcase_add_loop_test(tests, every_midpoint_goes_to_even_and_its_neighbours_to_nearest, 0, 2);
    tcase_add_loop_test(tests, every_pattern_reads_back_from_its_text, 0, 2);
    tcase_add_test(tests, float32_rounds_as_the_hardware_does);
    tcase_add_loop_test(tests, a_literal_is_read_exactly_or_refused, 0, TC_COUNT(literals));
}

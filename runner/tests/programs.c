/* Generated data, the wire format and coverage. */
#include "coverage/coverage.h"
#include "program/protocol.h"

#include <tc/test.h>

#include <math.h>

#define OK(call) ck_assert_msg((call) == TC_OK, "%s", error.message)

/* Random123's published answer for Philox4x32-10 with a counter and a key of zeros. */
START_TEST(bits_are_those_of_philox)
{
    uint64_t bits;
    tc_fill_range(&(tc_fill){TC_FILL_BITS}, TC_INT64, 0, 1, &bits);
    ck_assert_uint_eq(bits, 0x6627E8D5E169C58D);
}
END_TEST

START_TEST(an_element_depends_on_its_index_alone_and_is_never_the_poison)
{
    enum { COUNT = 70000, FIRST = 65000 };
    static uint64_t whole[2 * COUNT];
    static uint64_t piece[2 * (COUNT - FIRST)];
    tc_fill fill = {(tc_fill_kind)_i, TC_BFLOAT16, 7, .reals = {0, 1}, .integers = {1, 5}};
    for (tc_dtype dtype = TC_BOOL; dtype < TC_DTYPE_COUNT; dtype++) {
        size_t size = tc_dtype_size(dtype);
        tc_fill_range(&fill, dtype, 0, COUNT, whole);
        tc_fill_range(&fill, dtype, FIRST, COUNT - FIRST, piece);
        ck_assert_mem_eq((char *)whole + FIRST * size, piece, (COUNT - FIRST) * size);
        for (size_t i = 0; i < COUNT && tc_dtype_is_inexact(dtype); i++)
            if (memcmp((char *)whole + i * size, tc_poison(dtype), size) == 0)
                ck_abort_msg("%s element %zu is the poison", tc_dtype_name(dtype), i);
    }
}
END_TEST

START_TEST(normal_data_has_its_mean_and_deviation)
{
    enum { COUNT = 100000 };
    static float data[COUNT];
    tc_fill_range(&(tc_fill){TC_FILL_NORMAL, .reals = {5, 2}}, TC_FLOAT32, 0, COUNT, data);
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < COUNT; i++) {
        sum += data[i] - 5;
        squares += (data[i] - 5) * (data[i] - 5);
    }
    ck_assert_double_eq_tol(sum / COUNT, 0, 0.03);
    ck_assert_double_eq_tol(sqrt(squares / COUNT), 2, 0.03);
}
END_TEST

START_TEST(a_program_survives_the_wire_and_a_cut_one_is_refused)
{
    tc_arena arena = {0};
    tc_suite suite = {&arena};
    tc_error error;
    OK(tc_suite_add(&suite, TC_TESTS_DIR "/../../cases/split/acceptance.json", &error));
    for (size_t i = 0; i < suite.count; i++) {
        tc_case loaded;
        tc_program decoded;
        tc_text wire = {&arena};
        OK(tc_load_case(&suite.entries[i], &arena, &loaded, &error));
        tc_encode_program(&loaded.program, TC_RUN_KERNELS, &wire);
        OK(tc_decode_program(wire.data, wire.length, &arena, &decoded, &error));
        ck_assert_int_eq(decoded.step_count, loaded.program.step_count);
        for (int32_t step = 0; step < decoded.step_count; step++)
            ck_assert_str_eq(tc_step_text(&arena, &decoded.steps[step]),
                             tc_step_text(&arena, &loaded.program.steps[step]));
        for (size_t cut = 0; cut < wire.length; cut += 7)
            ck_assert_int_eq(tc_decode_program(wire.data, cut, &arena, &decoded, &error),
                             TC_FAILED);
    }
    tc_arena_free(&arena);
}
END_TEST

static tc_coverage *split_covered_in(tc_tier tier, tc_arena *arena) {
    tc_suite suite = {arena};
    tc_coverage *coverage = tc_coverage_new(arena);
    tc_error error;
    OK(tc_suite_add(&suite, TC_TESTS_DIR "/../../cases/split/acceptance.json", &error));
    for (size_t i = 0; i < suite.count; i++) {
        tc_case loaded;
        suite.entries[i].tier = tier;
        OK(tc_load_case(&suite.entries[i], arena, &loaded, &error));
        OK(tc_cover_case(coverage, &loaded, &error));
    }
    return coverage;
}

START_TEST(a_thin_suite_has_gaps_where_it_has_no_case)
{
    tc_arena arena = {0};
    tc_coverage *coverage = split_covered_in(TC_TIER_QUICK, &arena);
    tc_text gaps = {&arena};
    ck_assert_uint_gt(tc_coverage_gaps(coverage, TC_TIER_QUICK, NULL, 0, &gaps), 0);
    ck_assert_ptr_null(strstr(gaps.data, "every float16 value"));
    tc_text of_full = {&arena};
    tc_coverage_gaps(coverage, TC_TIER_FULL, NULL, 0, &of_full);
    ck_assert_contains(of_full.data, "exp has no case for every float16 value\n");
    ck_assert_contains(of_full.data, "relu has no case for a gradient at every bfloat16 value\n");
    ck_assert_contains(of_full.data, "cast has no case for every float16 value, to int8\n");
    ck_assert_ptr_null(strstr(of_full.data, "softmax has no case for every"));
    const char *const missing[] = {
        "rule split.2\n", "split has no case for the dtype int8\n",
        "split has no case for `sections` as a tensor\n",
        "concat has no case for an empty tensor\n",
        "exp_grad has no case for under 10% blunt in float32 on near-zero"};
    const char *const met[] = {"rule split.3\n", "split has no case for the dtype float32\n",
                               "split_with_num has no case for `axis` as a tensor\n",
                               "concat has no case for an integer above 2^53\n",
                               "concat has no case for a gradient in bfloat16\n"};
    for (size_t i = 0; i < TC_COUNT(missing); i++) {
        ck_assert_contains(gaps.data, missing[i]);
        ck_assert_msg(!strstr(gaps.data, met[i]), "%s", met[i]);
    }
    tc_arena_free(&arena);
}
END_TEST

START_TEST(a_later_tier_fills_no_gap_of_the_quick_one)
{
    tc_arena arena = {0};
    tc_coverage *coverage = split_covered_in(TC_TIER_FULL, &arena);
    tc_text gaps = {&arena};
    tc_coverage_gaps(coverage, TC_TIER_FULL, NULL, 0, &gaps);
    ck_assert_contains(gaps.data, "split has no case for the dtype float32 in the quick tier\n");
    tc_arena_free(&arena);
}
END_TEST

START_TEST(globs_take_brackets_as_text)
{
    ck_assert(tc_glob_matches("a[T=*]", "a[T=int8,S=[2]]"));
    ck_assert(tc_glob_matches("*a?c*", "ababc"));
    ck_assert(!tc_glob_matches("[ab]", "a"));
    ck_assert(!tc_glob_matches("a\\*", "ab"));
    ck_assert(tc_glob_matches("a\\*", "a*"));
    ck_assert(!tc_glob_matches("a", "ab"));
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_test(tests, bits_are_those_of_philox);
    tcase_add_loop_test(tests, an_element_depends_on_its_index_alone_and_is_never_the_poison, 0,
                        TC_FILL_KIND_COUNT);
    tcase_add_test(tests, normal_data_has_its_mean_and_deviation);
    tcase_add_test(tests, a_program_survives_the_wire_and_a_cut_one_is_refused);
    tcase_add_test(tests, a_thin_suite_has_gaps_where_it_has_no_case);
    tcase_add_test(tests, a_later_tier_fills_no_gap_of_the_quick_one);
    tcase_add_test(tests, globs_take_brackets_as_text);
}

/* What the budgets let through and what they stop. Each answer is worked from the rule it cites. */
#include <tc/catalogue.h>
#include <tc/reference.h>
#include <tc/test.h>

#include <math.h>
#include <stdlib.h>

/* A vector from words; "n*v" repeats v. */
static const tc_tensor *vector(tc_arena *arena, tc_dtype dtype, const char *words) {
    tc_text bytes = {arena};
    char *rest = tc_format(arena, "%s", words);
    for (char *word; (word = strsep(&rest, " "));) {
        uint64_t element[2];
        tc_error error;
        char *star = strchr(word, '*');
        ck_assert_msg(tc_parse_element(dtype, star ? star + 1 : word, element, &error) == TC_OK,
                      "%s", error.message);
        for (long n = star ? strtol(word, NULL, 10) : 1; n > 0; n--)
            tc_text_append(&bytes, element, tc_dtype_size(dtype));
    }
    tc_type type = {dtype, 1, {(int64_t)(bytes.length / tc_dtype_size(dtype))}};
    return &tc_array_of(arena, &type, bytes.data)->tensor;
}

static const tc_array *evaluate(tc_arena *arena, const char *op, tc_dtype dtype,
                                tc_settings settings, const char *x, const char *y) {
    tc_call *call = tc_call_new(arena, tc_op_find(op));
    for (int32_t i = 0; i < call->input_count; i++)
        tc_call_set_tensor(call, arena, call->inputs[i].name, vector(arena, dtype, i ? y : x));
    tc_arrays outputs;
    tc_error error;
    ck_assert_int_eq(tc_evaluate(call, settings, arena, &outputs, &error), TC_OK);
    return outputs.items[0];
}

#define RELAXED(relaxation)                                                                        \
    { .relaxations = (relaxation) }

static const struct {
    const char *why, *op;
    tc_dtype dtype;
    const char *x, *y, *passes, *fails;
    tc_settings settings;
} rows[] = {
    {"N2: ties go to even", "add", TC_FLOAT16, "2048", "1", "2048", "2050"},
    {"N5: truncation shows", "multiply", TC_BFLOAT16, "1.0234375", "1.25", "1.28125", "1.2734375"},
    {"N2: no flush to zero", "multiply", TC_FLOAT32, "0x1p-126", "0.5", "0x1p-127", "0"},
    {"N2: overflow", "add", TC_FLOAT16, "65504", "16", "inf", "65504"},
    {"N2: Inf - Inf", "subtract", TC_FLOAT32, "inf", "inf", "nan", "0"},
    {"N8: the sign of a product", "multiply", TC_FLOAT32, "0", "-1", "-0", "0"},
    {"N8: not that of a sum", "sum", TC_FLOAT32, "1 -1 0", NULL, "-0", "0x1p-149"},
    {"N1: integers wrap", "add", TC_INT8, "127", "1", "-128", "127"},
    {"N3: float32 division", "divide", TC_FLOAT32, "3", "2", "0x1.800004p0", "0x1.800008p0"},
    {"N3: float64 division", "divide", TC_FLOAT64, "3", "2", "1.5", "0x1.8000000000001p0"},
    {"N3: division by zero", "divide", TC_FLOAT32, "1", "-0", "-inf", "inf"},
    {"N3: exp to 3 ULPs", "exp", TC_FLOAT32, "0", NULL, "0x1.000006p0", "0x1.000008p0"},
    {"N3: tanh to 5 ULPs", "tanh", TC_FLOAT32, "0x1.8p-30", NULL, "0x1.80000ap-30",
     "0x1.80000cp-30"},
    {"N3: an infinite argument", "exp", TC_FLOAT32, "-inf", NULL, "0", "0x1p-149"},
    {"N3: 16 bits to 2 ULPs", "exp", TC_FLOAT16, "0", NULL, "0x1.008p0", "0x1.00cp0"},
    {"N11: precise rounds once",
     "exp",
     TC_FLOAT16,
     "0",
     NULL,
     "1",
     "0x1.004p0",
     {TC_PROFILE_PRECISE}},
    {"N4: e^88.8 overflows", "sigmoid", TC_FLOAT32, "-88.8", NULL, "0", "1e-38"},
    {"N4: e^80 does not", "sigmoid", TC_FLOAT32, "-80", NULL, "1.8048513e-35", "0"},
    {"N10: Inf / Inf is no formula", "sigmoid", TC_FLOAT32, "100", NULL, "1", "nan"},
    {"N10: nor is softmax without the maximum", "softmax", TC_FLOAT32, "100", NULL, "1", "nan"},
    {"N6: sums keep float32", "sum", TC_FLOAT16, "20000*1", NULL, "20000", "2048"},
    {"N7: a dropped term", "sum", TC_FLOAT32, "100000*1", NULL, "100000", "99999"},
    {"N7: any order", "sum", TC_FLOAT32, "0x1p24 1 1", NULL, "0x1p24", "16777224"},
    {"N7: a plain loop", "sum", TC_FLOAT32, "1024*0.1", NULL, "102.39901", "102.3"},
    {"N4: a partial sum overflows", "sum", TC_FLOAT32, "3e38 3e38 -3e38", NULL, "inf", "-inf"},
    {"N6: a mean cannot overflow", "mean", TC_FLOAT16, "70000*1", NULL, "1", "inf"},
    {"mean.4", "mean", TC_FLOAT32, "inf 1", NULL, "inf", "nan"},
    {"N2: TF32 shows", "matmul", TC_FLOAT32, "1024.5", "1", "1024.5", "1025"},
    /* (1 + 2^-12)² - 1 is 2^-11 unfused, and 2^-11 + 2^-24 fused. */
    {"N2: fused", "matmul", TC_FLOAT32, "0x1.001p0 1", "0x1.001p0 -1", "0x1.0008p-11",
     "0x1.002p-11"},
    {"N2: unfused", "matmul", TC_FLOAT32, "0x1.001p0 1", "0x1.001p0 -1", "0x1p-11", "0x1.ffep-12"},
    {"N2: 0·Inf in a dot product", "matmul", TC_FLOAT32, "0 1", "inf 1", "nan", "1"},
    {"N9: parts are judged apart", "multiply", TC_COMPLEX64, "1+2j", "3+4j", "-5+10j", "-5-10j"},
    {"relu.2", "relu", TC_FLOAT32, "nan", NULL, "nan", "0"},
    {"N3: log1p to 2 ULPs", "log1p", TC_FLOAT32, "0x1.8p-30", NULL, "0x1.800004p-30",
     "0x1.800006p-30"},
    {"N3: sin to 4 ULPs", "sin", TC_FLOAT32, "0x1.8p-30", NULL, "0x1.800008p-30", "0x1.80000ap-30"},
    {"N3: erf of Inf", "erf", TC_FLOAT32, "inf", NULL, "1", "0x1.fffffep-1"},
    {"N3: π/2 is not exact", "atan", TC_FLOAT32, "inf", NULL, "1.5707962", "1.5707955"},
    {"rsqrt.2", "rsqrt", TC_FLOAT32, "-0", NULL, "-inf", "inf"},
    {"abs.2", "abs", TC_FLOAT32, "-0", NULL, "0", "-0"},
    {"gelu.2", "gelu", TC_FLOAT32, "-inf", NULL, "0", "-inf"},
    {"N14: sin to 2^-11", "sin", TC_FLOAT32, "0", NULL, "0x1p-11", "0x1.1p-11",
     RELAXED(TC_FAST_MATH)},
    {"N14: log2 near 1", "log2", TC_FLOAT32, "1", NULL, "0x1p-21", "0x1p-19",
     RELAXED(TC_FAST_MATH)},
    {"N14: a power of a negative base", "pow", TC_FLOAT32, "-2", NULL, "nan", "2",
     RELAXED(TC_FAST_MATH)},
    {"N12: a result", "multiply", TC_FLOAT32, "0x1p-126", "0.5", "0", "-0",
     RELAXED(TC_FLUSH_TO_ZERO)},
    {"N12: an input", "multiply", TC_FLOAT32, "0x1p-127", "0x1p100", "0", "0x1p-26",
     RELAXED(TC_FLUSH_TO_ZERO)},
    {"N12: no normal number", "add", TC_FLOAT32, "0x1p-126", "0", "0x1p-126", "0",
     RELAXED(TC_FLUSH_TO_ZERO)},
    {"N12: a partial sum", "sum", TC_FLOAT32, "0x1.8p-126 -0x1p-126 0x1p-126", NULL, "0x1p-126",
     "0x1p-120", RELAXED(TC_FLUSH_TO_ZERO)},
    {"N12: a subnormal for zero", "relu", TC_FLOAT32, "-0x1p-140", NULL, "-0x1p-140", "-0x1p-125",
     RELAXED(TC_FLUSH_TO_ZERO)},
    {"N12: but not from nowhere", "relu", TC_FLOAT32, "-1", NULL, "0", "0x1p-140",
     RELAXED(TC_FLUSH_TO_ZERO)},
    {"N13: up", "matmul", TC_FLOAT32, "1024.5", "1", "1025", "1025.001", RELAXED(TC_TF32)},
    {"N13: down", "matmul", TC_FLOAT32, "1024.5", "1", "1024", "1023.999", RELAXED(TC_TF32)},
    {"N13: only in a matrix product", "multiply", TC_FLOAT32, "1024.5", "1", "1024.5", "1025",
     RELAXED(TC_TF32)},
    /* e^10 is 22026.4658, and its unit is 2^-9. */
    {"N14: exp to 23 ULPs", "exp", TC_FLOAT32, "10", NULL, "22026.51", "22026.514",
     RELAXED(TC_FAST_MATH)},
    {"N14: a huge divisor", "divide", TC_FLOAT32, "0x1p127", "0x1p127", "0", "1.001",
     RELAXED(TC_FAST_MATH)},
    {"N14: only in float32", "exp", TC_FLOAT64, "0", NULL, "1", "0x1.0000000000004p0",
     RELAXED(TC_FAST_MATH)},
    {"N15: in float32", "add", TC_FLOAT64, "1", "0x1p-30", "1", "0x1.000004p0",
     RELAXED(TC_NARROW_64)},
    {"N15: the low bits",
     "add",
     TC_INT64,
     "4294967297",
     "1",
     "2",
     "3",
     {.relaxations = TC_NARROW_64, .fully_relaxed = true}},
};

START_TEST(a_budget_passes_the_right_answer_and_stops_the_wrong_one)
{
    tc_arena arena = {0};
    tc_dtype dtype = rows[_i].dtype;
    const tc_array *expected =
        evaluate(&arena, rows[_i].op, dtype, rows[_i].settings, rows[_i].x, rows[_i].y);
    const char *allowed = tc_allowed_text(&arena, expected, 0);
    ck_assert_msg(
        tc_compare(expected, vector(&arena, dtype, rows[_i].passes)->memory, NULL).wrong == 0,
        "%s: %s is not in %s", rows[_i].why, rows[_i].passes, allowed);
    ck_assert_msg(tc_compare(expected, vector(&arena, dtype, rows[_i].fails)->memory, NULL).wrong ==
                      1,
                  "%s: %s is in %s", rows[_i].why, rows[_i].fails, allowed);
    tc_arena_free(&arena);
}
END_TEST

START_TEST(bounds_that_admit_zero_are_blunt)
{
    tc_arena arena = {0};
    const tc_array *out =
        evaluate(&arena, "sigmoid", TC_FLOAT32, (tc_settings){0}, "-88.8 1", NULL);
    ck_assert_int_eq(tc_compare(out, out->tensor.memory, NULL).blunt, 1);
    tc_arena_free(&arena);
}
END_TEST

START_TEST(the_worst_element_is_the_farthest_and_poison_is_no_nan)
{
    tc_arena arena = {0};
    const tc_array *out = evaluate(&arena, "add", TC_FLOAT32, (tc_settings){0}, "1 1 1 nan", "0");
    float *actual = vector(&arena, TC_FLOAT32, "1.5 9 1 nan")->memory;
    tc_comparison found = tc_compare(out, actual, NULL);
    ck_assert(found.wrong == 2 && found.worst == 1 && found.poisoned == 0);
    uint32_t poison = 0x7FFA7FFA;
    memcpy(&actual[3], &poison, sizeof poison);
    found = tc_compare(out, actual, &poison);
    ck_assert(found.wrong == 3 && found.worst == 3 && found.poisoned == 1);
    tc_arena_free(&arena);
}
END_TEST

/* The exact value is 8, and the bounds are 7 and 8.5. */
static const struct {
    float actual;
    double share;
} shares[] = {{8, 0}, {7.75F, 0.25}, {8.25F, 0.5}, {7, 1}, {8.5F, 1}, {9, 2}, {NAN, INFINITY}};

START_TEST(the_share_of_the_budget_is_taken_on_the_side_of_the_error)
{
    tc_arena arena = {0};
    /* The second element is blunt, and the third exact. */
    tc_array *out = tc_array_of(&arena, &(tc_type){TC_FLOAT32, 1, {3}}, (float[]){8, 1, 5});
    out->flags = (uint8_t[]){TC_BOUNDED, TC_BOUNDED, 0};
    out->low = (float[]){7, -1, 0};
    out->high = (float[]){8.5F, 2, 0};
    float actual[] = {shares[_i].actual, 2, 5};
    tc_comparison found = tc_compare(out, actual, NULL);
    ck_assert(found.has_budget && found.budget_used == shares[_i].share);
    uint8_t marks[] = {7, 7, 7};
    tc_mark_wrong(out, actual, NULL, marks);
    ck_assert(marks[0] == (shares[_i].share > 1) && !marks[1] && !marks[2]);
    out->flags[0] = 0;
    ck_assert(!tc_compare(out, actual, NULL).has_budget);
    tc_arena_free(&arena);
}
END_TEST

/* Rules N5 and N11. 0 - rate·1 is -1 in bfloat16, whether or not the rate is rounded first. */
START_TEST(a_rate_that_only_passes_through_is_rounded_once)
{
    tc_arena arena = {0};
    tc_call *call = tc_call_new(&arena, tc_op_find("sgd"));
    tc_call_set_tensor(call, &arena, "param", vector(&arena, TC_BFLOAT16, "3*0"));
    tc_call_set_tensor(call, &arena, "learning_rate", vector(&arena, TC_FLOAT32, "0x1.004p0"));
    tc_call_set_tensor(call, &arena, "grad", vector(&arena, TC_BFLOAT16, "3*1"));
    tc_arrays outputs;
    tc_error error;
    ck_assert_int_eq(tc_evaluate(call, (tc_settings){(tc_profile)_i}, &arena, &outputs, &error),
                     TC_OK);
    const void *right = vector(&arena, TC_BFLOAT16, "3*-1")->memory;
    const void *near = vector(&arena, TC_BFLOAT16, "-0x1.fep-1 -1 -0x1.02p0")->memory;
    ck_assert_int_eq(tc_compare(outputs.items[0], right, NULL).wrong, 0);
    ck_assert_int_eq(tc_compare(outputs.items[0], near, NULL).wrong, 2);
    tc_arena_free(&arena);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_rate_that_only_passes_through_is_rounded_once, TC_PROFILE_STANDARD,
                        TC_PROFILE_PRECISE + 1);
    tcase_add_loop_test(tests, the_share_of_the_budget_is_taken_on_the_side_of_the_error, 0,
                        TC_COUNT(shares));
    tcase_add_loop_test(tests, a_budget_passes_the_right_answer_and_stops_the_wrong_one, 0,
                        TC_COUNT(rows));
    tcase_add_test(tests, bounds_that_admit_zero_are_blunt);
    tcase_add_test(tests, the_worst_element_is_the_farthest_and_poison_is_no_nan);
}

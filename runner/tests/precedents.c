/* A step's result is recalled for the same bits and settings, and for nothing else. */
#include "judge/precedents.h"

#include <tc/catalogue.h>
#include <tc/test.h>

static tc_arena arena;
static tc_precedents *precedents;

static void set_up(void) {
    precedents = tc_precedents_new(2, &arena);
}

static void tear_down(void) {
    tc_arena_free(&arena);
    tc_reference_leave_thread();
}

static tc_array *vector(tc_dtype dtype, int64_t length, void *data) {
    return tc_array_of(&arena, &(tc_type){dtype, 1, {length}}, data);
}

static tc_call *call_of(const char *op, const tc_array *x) {
    tc_call *call = tc_call_new(&arena, tc_op_find(op));
    tc_call_set_tensor(call, &arena, "x", &x->tensor);
    return call;
}

static size_t bytes_of(const tc_array *array) {
    return tc_bytes(&array->tensor.type);
}

/* Demands what an evaluation afresh gives. True if no array was made for it. */
static bool is_recalled(int32_t step, const tc_call *call, tc_settings settings) {
    tc_arrays got, again, right;
    tc_error error;
    tc_arena scratch = {0};
    ck_assert(tc_evaluate(call, settings, &arena, &right, &error) == TC_OK);
    ck_assert(tc_evaluate_or_recall(precedents, step, call, settings, &scratch, &got, &error) ==
              TC_OK);
    const tc_array *a = got.items[0], *b = right.items[0];
    ck_assert(tc_type_equal(&a->tensor.type, &b->tensor.type) && !a->numbers == !b->numbers &&
              !got.rejection == !right.rejection);
    ck_assert(memcmp(a->tensor.memory, b->tensor.memory, bytes_of(b)) == 0 &&
              memcmp(a->flags, b->flags, (size_t)tc_numel(&b->tensor.type)) == 0 &&
              memcmp(a->low, b->low, bytes_of(b)) == 0 &&
              memcmp(a->high, b->high, bytes_of(b)) == 0);
    ck_assert(tc_evaluate_or_recall(precedents, step, call, settings, &scratch, &again, &error) ==
              TC_OK);
    bool is_shared = again.items[0] == a;
    tc_arena_free(&scratch);
    return is_shared;
}

static const tc_settings standard = {0};

START_TEST(the_same_bits_are_recalled_at_their_own_step)
{
    ck_assert(!is_recalled(0, call_of("exp", vector(TC_FLOAT32, 2, (float[]){1, 2})), standard));
    ck_assert(!is_recalled(1, call_of("log", vector(TC_FLOAT32, 2, (float[]){1, 2})), standard));
    ck_assert(is_recalled(0, call_of("exp", vector(TC_FLOAT32, 2, (float[]){1, 2})), standard));
    ck_assert(is_recalled(1, call_of("log", vector(TC_FLOAT32, 2, (float[]){1, 2})), standard));
}
END_TEST

START_TEST(another_bit_or_type_is_evaluated_afresh)
{
    float x[] = {1, 0};
    tc_call *call = call_of("assign", vector(TC_FLOAT32, 2, x));
    ck_assert(!is_recalled(0, call, standard));
    x[1] = -0.0F;
    ck_assert(!is_recalled(0, call, standard));
    ck_assert(is_recalled(0, call, standard));
    ck_assert(!is_recalled(0, call_of("assign", vector(TC_FLOAT32, 1, x)), standard));
    ck_assert(!is_recalled(0, call_of("assign", vector(TC_INT32, 1, x)), standard));
}
END_TEST

START_TEST(an_attribute_in_a_tensor_is_an_input)
{
    float factor = 2;
    tc_call *call = call_of("scale", vector(TC_FLOAT32, 1, (float[]){3}));
    tc_call_edit_attr(call, "scale")->tensor = &vector(TC_FLOAT32, 1, &factor)->tensor;
    ck_assert(!is_recalled(0, call, standard) && is_recalled(0, call, standard));
    factor = 5;
    ck_assert(!is_recalled(0, call, standard));
}
END_TEST

START_TEST(other_settings_are_evaluated_afresh)
{
    static const tc_settings others[] = {{TC_PROFILE_PRECISE},
                                         {.relaxations = TC_FLUSH_TO_ZERO},
                                         {.unrounded = true},
                                         {.fully_relaxed = true}};
    tc_call *call = call_of("exp", vector(TC_FLOAT16, 2, (uint16_t[]){0x3C00, 0xCA00}));
    ck_assert(!is_recalled(0, call, standard));
    ck_assert(!is_recalled(0, call, others[_i]));
}
END_TEST

START_TEST(an_input_with_bounds_is_more_than_its_bits)
{
    tc_array *plain = vector(TC_FLOAT32, 1, (float[]){2});
    tc_array bounded = {plain->tensor, (uint8_t[]){TC_BOUNDED}, (float[]){1}, (float[]){3},
                        .window = plain->window};
    ck_assert(!is_recalled(0, call_of("exp", &bounded), standard));
    ck_assert(!is_recalled(0, call_of("exp", plain), standard));
    ck_assert(!is_recalled(0, call_of("exp", &bounded), standard));
}
END_TEST

/* Rule T14: the result depends on the backend's own output as well. */
START_TEST(an_answer_among_many_is_not_kept)
{
    tc_call *call = call_of("argsort", vector(TC_FLOAT32, 2, (float[]){1, 1}));
    ck_assert(!is_recalled(0, call, standard));
    for (int64_t first = 0; first < 2; first++) { /* an index twice, then each once */
        const tc_array *claimed[] = {NULL, vector(TC_INT64, 2, (int64_t[]){first, 0})};
        ck_assert(!is_recalled(0, call, (tc_settings){.claimed = claimed}));
    }
}
END_TEST

/* The input, and the output with its bounds and flags, take 33 bytes an element. */
START_TEST(a_case_keeps_no_more_than_its_limit)
{
    int64_t length = TC_MOST_PRECEDENT_BYTES / 60;
    tc_call *call = call_of("assign", vector(TC_INT64, length, TC_NEW(&arena, int64_t, length)));
    ck_assert(!is_recalled(0, call, standard) && is_recalled(0, call, standard));
    ck_assert(!is_recalled(1, call, standard) && !is_recalled(1, call, standard));
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, the_same_bits_are_recalled_at_their_own_step);
    tcase_add_test(tests, another_bit_or_type_is_evaluated_afresh);
    tcase_add_test(tests, an_attribute_in_a_tensor_is_an_input);
    tcase_add_loop_test(tests, other_settings_are_evaluated_afresh, 0, 4);
    tcase_add_test(tests, an_input_with_bounds_is_more_than_its_bits);
    tcase_add_test(tests, an_answer_among_many_is_not_kept);
    tcase_add_test(tests, a_case_keeps_no_more_than_its_limit);
}

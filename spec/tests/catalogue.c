/* Walks the catalogue, so that a malformed entry fails here and not in some later reader. */
#include <tc/infer.h>
#include <tc/rules.h>
#include <tc/test.h>

START_TEST(every_entry_is_complete)
{
    const tc_op *op = tc_op_at((size_t)_i);
    ck_assert_ptr_eq(tc_op_find(op->name), op);
    ck_assert_msg(op->infer && op->dtypes && op->outputs[0].name, "%s is incomplete", op->name);
    ck_assert_msg(!op->inputs[TC_MAX_PORTS - 1].name && !op->outputs[TC_MAX_PORTS - 1].name &&
                      !op->attrs[TC_MAX_ATTRS - 1].name && !op->rules[TC_MAX_RULES - 1],
                  "a list of %s has no end", op->name);
    for (const tc_port *output = op->outputs; output->name; output++) {
        ck_assert(!output->inplace || tc_port_index(op->inputs, output->inplace) >= 0);
        ck_assert(!output->view || tc_port_index(op->inputs, output->view) >= 0);
    }
    tc_arena arena = {0};
    ck_assert_ptr_nonnull(tc_rule_text(&arena, tc_op_result_rule(op, &arena)));
    tc_arena_free(&arena);
}
END_TEST

START_TEST(every_vjp_names_an_op_and_its_rule)
{
    const tc_op *op = tc_op_at((size_t)_i);
    ck_assert_int_eq(tc_op_has_gradient(op), op->vjp.op || op->compose);
    if (tc_op_has_gradient(op))
        ck_assert_contains(op->rules[op->vjp.rule - 1], "_grad");
    const tc_op *backward = op->vjp.op ? tc_op_find(op->vjp.op) : NULL;
    ck_assert_int_eq(backward != NULL, op->vjp.op != NULL);
    for (int i = 0; backward && i < TC_MAX_PORTS; i++)
        ck_assert_int_eq(backward->inputs[i].name != NULL, op->vjp.inputs[i].name != NULL);
}
END_TEST

START_TEST(rules_are_found_by_id)
{
    tc_arena arena = {0};
    ck_assert_str_eq(tc_rule_text(&arena, "T8"),
                     "An op that promotes integers casts them to float32.");
    ck_assert_str_eq(tc_rule_text(&arena, "subtract.1"), "out = x - y.");
    ck_assert_ptr_null(strchr(tc_rule_text(&arena, "T7"), '\n'));
    const char *const absent[] = {"", "T0", "T99", "split.0", "split.99", "split.1x", "splat.1"};
    for (size_t i = 0; i < TC_COUNT(absent); i++)
        ck_assert_ptr_null(tc_rule_text(&arena, absent[i]));
    tc_arena_free(&arena);
}
END_TEST

START_TEST(sizes_that_overflow_are_past_the_limits)
{
    ck_assert(tc_type_is_within_limits(&(tc_type){TC_BOOL, 2, {1 << 24, 1 << 24}}));
    ck_assert(!tc_type_is_within_limits(&(tc_type){TC_BOOL, 2, {(1 << 24) + 1, 1 << 24}}));
    ck_assert(!tc_type_is_within_limits(&(tc_type){TC_BOOL, 3, {0, INT64_MAX, INT64_MAX}}));
    ck_assert(!tc_type_is_within_limits(&(tc_type){TC_BOOL, 1, {-2}}));
    ck_assert(!tc_type_is_within_limits(&(tc_type){TC_UNDEFINED}));
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_entry_is_complete, 0, (int)tc_op_count());
    tcase_add_loop_test(tests, every_vjp_names_an_op_and_its_rule, 0, (int)tc_op_count());
    tcase_add_test(tests, rules_are_found_by_id);
    tcase_add_test(tests, sizes_that_overflow_are_past_the_limits);
}

/* The `graph` command. Its writers are tested in reports/tests. */
#include "harness.h"

#define TENSOR "{'dtype': 'float32', 'shape': [2], 'fill': 'random'"
#define CASE(steps)                                                                                \
    "{'format': 1, 'cases': [{'name': 'sample', 'tensors': {'x': " TENSOR                          \
    ", 'stop_gradient': false}, 'c': " TENSOR "}}, 'steps': [" steps "]}]}"
#define MULTIPLY(x, y, out)                                                                        \
    "{'op': 'multiply', 'in': {'x': '" x "', 'y': '" y "'}, 'out': ['" out "']}, "
#define REPEAT(times, steps) "{'do': 'repeat', 'times': " #times ", 'steps': [" steps "null]}, "
#define BACKWARD "{'do': 'backward', 'roots': ['y']}"

static const char *dot_of(const char *cases) {
    tc_write_json("cases.json", cases);
    tc_session_log log = tc_shell("\"$RUNNER\" graph cases.json");
    ck_assert_exit(log, 0);
    return log.output;
}

static int count_of(const char *text, const char *piece) {
    int count = 0;
    for (; (text = strstr(text, piece)); text++)
        count++;
    return count;
}

START_TEST(nodes_show_what_they_keep_and_edges_their_order)
{
    const char *dot = dot_of(CASE(MULTIPLY("c", "x", "<a>") MULTIPLY(
        "<a>", "<a>", "y") "{'do': 'hook', 'of': 'y', 'out': ['h'], 'once': true}, "
                           "{'do': 'backward', 'roots': ['y'], 'retain_graph': true}, " BACKWARD));
    /* The hook has removed itself by the second pass. */
    ck_assert_contains(dot, "<b>MultiplyGradNode</b><br/>step 2: y"
                            "<br/>saves &#60;a&#62;, &#60;a&#62;<br/>hook h</td>");
    ck_assert_contains(dot, "saves c, x</td></tr><tr><td port=\"e0\">0: null</td>"
                            "<td port=\"e1\">1</td>");
    ck_assert_contains(dot, "<b>GradNodeAccumulation</b><br/>leaf x</td>");
    ck_assert_contains(dot, "];\n  n0:e0:s -> n1;\n  n0:e1:s -> n1;\n  n1:e1:s -> n3;\n}\n");
    ck_assert_ptr_null(strstr(dot, "left out"));
}
END_TEST

START_TEST(all_that_create_graph_makes_is_one_undefined_box)
{
    const char *dot = dot_of(CASE(MULTIPLY("x", "x", "a") MULTIPLY(
        "a", "a", "y") "{'do': 'grad', 'roots': ['y'], 'inputs': ['x'], 'out': ['g'], "
                       "'create_graph': true}"));
    ck_assert_contains(dot, "<b>nodes of create_graph</b><br/>step 3<br/>not defined (rule A13)");
    ck_assert_int_eq(count_of(dot, "<table"), 5);
    ck_assert_int_eq(count_of(dot, "-> n0"), 0);
    ck_assert_int_eq(count_of(dot, "[style=dashed]"), 2); /* to the nodes of a and x */
}
END_TEST

START_TEST(a_long_chain_is_cut_and_says_so)
{
    const char *dot =
        dot_of(CASE(MULTIPLY("x", "c", "y") REPEAT(999, MULTIPLY("y", "c", "y")) BACKWARD));
    ck_assert_contains(dot,
                       "Only 100 of 1002 nodes are shown, around MultiplyGradNode of step 1000");
    ck_assert_int_eq(count_of(dot, "<table"), 100);
    ck_assert_int_eq(count_of(dot, ">0: …<"), 1);
}
END_TEST

START_TEST(a_wide_fan_keeps_a_few_branches)
{
    const char *dot = dot_of(CASE(REPEAT(
        1000, MULTIPLY("x", "c",
                       "a#")) "{'op': 'concat', 'in': {'x': ['a*']}, 'out': ['y']}, " BACKWARD));
    /* The concat, four branches from it, x, and four more branches from that. */
    ck_assert_contains(dot, "Only 10 of 1003 nodes are shown");
    ck_assert_contains(dot, ">7</td><td port=\"e8\">…</td><td port=\"e9\">999: …</td></tr>");
    ck_assert_contains(dot, "leaf x<br/>992 edges to it left out");
}
END_TEST

START_TEST(svg_needs_no_other_program)
{
    tc_write_json("cases.json", CASE(MULTIPLY("x", "c", "y") BACKWARD));
    tc_session_log log = tc_shell("PATH= \"$RUNNER\" graph --cases cases.json sample --format svg");
    ck_assert_exit(log, 0);
    ck_assert_ptr_eq(strstr(log.output, "<svg "), log.output);
    ck_assert_contains(log.output, ">MultiplyGradNode</text>");
}
END_TEST

static const struct {
    const char *arguments;
    int status;
    const char *message;
} refusals[] = {
    {"", 2, "name a case"},
    {"forward.json", 2, "sample has no graph: it does not run in the eager mode"},
    {"'graph/release/*'", 2, "graph takes one case, but "},
    {"--cases forward.json sampel", 3, "no case matches \"sampel\""},
    {"forward.json --format png", 2, "--format takes dot or svg, not \"png\""},
    {"graph/backward/stacked-diamonds > /dev/full", 2, "cannot write the output"},
};

START_TEST(what_cannot_be_drawn_is_refused)
{
    tc_write_json("forward.json", CASE(MULTIPLY("x", "c", "y") "null"));
    tc_session_log log = tc_shell("\"$RUNNER\" graph %s", refusals[_i].arguments);
    ck_assert_exit(log, refusals[_i].status);
    ck_assert_contains(log.output, refusals[_i].message);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_test(tests, nodes_show_what_they_keep_and_edges_their_order);
    tcase_add_test(tests, all_that_create_graph_makes_is_one_undefined_box);
    tcase_add_test(tests, a_long_chain_is_cut_and_says_so);
    tcase_add_test(tests, a_wide_fan_keeps_a_few_branches);
    tcase_add_test(tests, svg_needs_no_other_program);
    tcase_add_loop_test(tests, what_cannot_be_drawn_is_refused, 0, TC_COUNT(refusals));
}

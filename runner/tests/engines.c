/* Broken autograd engines are caught at the node and the step, and the run goes on. */
#include "harness.h"

#include <unistd.h>

#define TENSOR "{'dtype': 'float32', 'shape': ['$N'], 'fill': 'random'"
#define CASE(steps)                                                                                \
    "{'format': 1, 'cases': [{'name': 'sample', 'matrix': {'N': [2, 3, 4]}, 'tensors': {"          \
    "'x': " TENSOR ", 'stop_gradient': false}, 'c': " TENSOR "}}, 'steps': [" steps " null]}]}"

/* Each step ends with its comma. */
#define BINARY(op, x, y, out)                                                                      \
    "{'op': '" #op "', 'in': {'x': '" #x "', 'y': '" #y "'}, 'out': ['" #out "']},"
#define EXP(x, rest) "{'op': 'exp', 'in': {'x': '" #x "'}, " rest "},"
#define DO(action, of, out) "{'do': '" #action "', 'of': '" #of "', 'out': [" out "]},"
#define RELEASE(names) "{'do': 'release', 'names': [" names "]},"
#define BACKWARD(rest) "{'do': 'backward', 'roots': ['y']" rest "},"
#define REPEAT(times, steps) "{'do': 'repeat', 'times': " #times ", 'steps': [" steps " null]},"
#define FORWARD BINARY(multiply, x, c, m) EXP(m, "'out': ['y']") /* steps 1 and 2 */

// clang-format off
static const char walk[] = CASE(
    FORWARD
    DO(grad_fn, y, "'n'")                  /* 3 */
    RELEASE("'y', 'm'")                    /* 4 */
    DO(next_functions, n, "'p'")           /* 5 */
    DO(next_functions, p, "'leaf', 'no'")  /* 6 */
    RELEASE("'n'")                         /* 7 */
    "{'do': 'output_meta', 'of': 'p'},"    /* 8 */
    RELEASE("'p'"));                       /* 9 */
static const char hooked_walk[] = CASE(
    FORWARD
    DO(hook, y, "'h'")                     /* 3 */
    DO(grad_fn, y, "'n'")                  /* 4 */
    RELEASE("'y'")                         /* 5 */
    RELEASE("'n'"));                       /* 6 */
/* The seed may have become the gradient of x before the pass is refused. */
static const char refused_seed[] = CASE(
    EXP(c, "'out': ['y']")
    "{'do': 'set_stop_gradient', 'of': 'y', 'value': false},"
    "{'do': 'hook', 'of': 'y', 'out': ['h'], 'fails': true},"
    "{'do': 'backward', 'roots': ['x', 'y'], 'seeds': ['c', 'c'], 'error': 'External'},"
    RELEASE("'c'"));
static const char twins[] = CASE(
    EXP(x, "'out': ['a']")                 /* 1 */
    EXP(x, "'out': ['b']")                 /* 2 */
    BINARY(add, a, b, y)                   /* 3 */
    DO(grad_fn, a, "'of_a'")               /* 4 */
    DO(grad_fn, y, "'n'")                  /* 5 */
    DO(next_functions, n, "'p', 'q'"));    /* 6 */
static const char training[] = CASE(
    FORWARD
    DO(hook, m, "'h'")                     /* 3 */
    RELEASE("'c'")                         /* 4 */
    BACKWARD(""));                         /* 5 */
static const char chain[] = CASE(
    BINARY(add, x, c, y)                   /* 1 */
    REPEAT(20000, BINARY(add, y, c, y))
    DO(grad_fn, y, "'n'")                  /* 20002 */
    RELEASE("'y'")                         /* 20003 */
    RELEASE("'n'"));                       /* 20004 */
// clang-format on
static const char ordinary[] = CASE(FORWARD BACKWARD(""));
static const char retained[] = CASE(FORWARD RELEASE("'c'") BACKWARD(", 'retain_graph': true"));
static const char unrecorded[] = CASE(EXP(x, "'no_grad': true"));
static const char stale[] =
    CASE(FORWARD EXP(c, "'inplace': true") BACKWARD(", 'error': 'PermissionDenied'"));
static const char hooked_stale[] = CASE(FORWARD DO(hook, y, "'h'") EXP(c, "'inplace': true")
                                            BACKWARD(", 'error': 'PermissionDenied'"));
static const char unhooked[] = CASE(FORWARD DO(hook, y, "'h'") "{'do': 'remove_hook', 'of': 'h'},");
static const char pruned[] =
    CASE(FORWARD DO(hook, x, "'h'") "{'do': 'grad', 'roots': ['y'], 'inputs': ['m']},");
static const char leaf_in_place[] = CASE(EXP(x, "'inplace': true, 'error': 'InvalidArgument'"));
static const char many_passes[] =
    CASE(FORWARD RELEASE("'m'") REPEAT(50, BACKWARD(", 'retain_graph': true")));
static const char second_of_a_fan[] =
    CASE(REPEAT(2000, "{'op': 'multiply', 'in': {'x': 'x', 'y': 'x'}, 'out': "
                      "['z#']},") "{'do': 'grad', 'roots': ['z*'], 'inputs': "
                                  "['x'], 'create_graph': true, 'out': "
                                  "['y']}," BACKWARD(""));

#define HIDDEN "--option observable=no"
#define SMALL_STACK "--launcher 'prlimit --stack=262144'"

static tc_session_log run(const char *cases, const char *fault, const char *more) {
    tc_write_json("cases.json", cases);
    /* These engines leak on purpose. */
    return tc_shell("ASAN_OPTIONS=detect_leaks=0 \"$RUNNER\" --backend \"$BROKEN_ENGINE\" "
                    "--cases cases.json --jobs 1 --option fault=%s %s",
                    fault, more ? more : "");
}

static const struct {
    const char *fault, *cases, *diagnosis, *rule, *step, *message, *more;
} faults[] = {
    {"dangling-pointer", walk, "freed-while-held", "A15", "4",
     "ExpGradNode of step 2 was freed, but is held until step 7"},
    {"grad-fn-leaks", walk, "leak", "A16", "7", "ExpGradNode of step 2 is still alive"},
    {"next-functions-leaks", walk, "leak", "A16", "9", "MultiplyGradNode of step 1 is still alive"},
    {"saved-output-cycle", walk, "leak", "A16", "7", "ExpGradNode of step 2 is still alive"},
    {"read-after-free", walk, "use-after-free", "A16", "7", "ExpGradNode of step 2 was used"},
    {"write-after-free", walk, "use-after-free", "A16", "7", "ExpGradNode of step 2 was used"},
    /* A node this late has no page of its own, so the write shows when the case ends. */
    {"write-after-first-free", chain, "use-after-free", "A16", "20005",
     "AddGradNode of step 20001 was used"},
    {"node-freed-twice", walk, "double-free", "A16", "7", "ExpGradNode of step 2 was freed twice"},
    {"tensor-freed-twice", walk, "double-free", "A16", "4", "the storage of m was freed twice"},
    {"tensor-used-after-free", walk, "use-after-free", "A16", "4", "the storage of m was used"},
    {"keeps-borrowed-data", walk, "misuse", "M5", "1", "a tensor that it does not hold"},
    {"always-retains", training, "kept-after-backward", "A10", "5", "the storage of c is still"},
    {"never-retains", retained, "freed-while-held", "A15", "4", "the storage of c was freed"},
    {"recursive-destructor", chain, "crash", "E2", "20004", "release: ", SMALL_STACK},

    {"next-functions-reversed", walk, "wrong-graph", "A4", "6",
     "leaf is null; it should be GradNodeAccumulation of x"},
    {"next-functions-reversed", twins, "wrong-graph", "A4", "6",
     "p is ExpGradNode of step 2; it should be ExpGradNode of step 1"},
    {"metas-swapped", walk, "wrong-graph", "A5", "8", "it has 1 entries; it should have 2"},
    {"ignores-no-grad", unrecorded, "wrong-graph", "A1", "1", "is false; it should be true"},
    {"stops-no-leaf", ordinary, "wrong-graph", "G1", "3", "c has a gradient"},
    {"no-versions", stale, "not-refused", "A8", "4", "refused with PermissionDenied"},
    {"overwrites-leaves", leaf_in_place, "not-refused", "A8", "1", "cannot be overwritten"},
    {"skips-an-answer", walk, "crash", "E2", "1", "sent garbage"},

    {"hook-called-twice", training, "wrong-hook", "A11", "5", "the hook h was called twice"},
    {"hook-called-twice", hooked_stale, "wrong-hook", "A11", "5", "the hook h was called twice"},
    {"hook-never-removed", unhooked, "leak", "A16", "4", "the hook h is still alive"},
    {"grad-runs-every-node", pruned, "wrong-hook", "A11", "4", "h was called, and was not due"},
    {"hook-never-called", training, "wrong-hook", "A11", "5", "the hook h was not called"},
    {"hook-never-dropped", hooked_walk, "leak", "A16", "6", "the hook h is still alive"},
    {"hook-dropped-twice", hooked_walk, "double-free", "A16", "6", "the hook h was freed twice"},

    {"dangling-pointer", hooked_walk, "freed-while-held", "A15", "5", "the hook h was", HIDDEN},
    {"grad-fn-leaks", hooked_walk, "leak", "A16", "6", "the hook h is still alive", HIDDEN},
    {"grad-fn-leaks", walk, "leak", "A16", "10", "the heap grows by at least", HIDDEN},
    {"leaks-and-empties-a-cache", walk, "leak", "A16", "10", "the heap grows by at least", HIDDEN},
    {"saved-output-cycle", walk, "leak", "A16", "10", "the heap grows by at least", HIDDEN},
    {"next-functions-reversed", twins, "wrong-graph", "A4", "6", "p is another node than of_a",
     HIDDEN},
};

START_TEST(a_fault_costs_one_case)
{
    tc_session_log log = run(faults[_i].cases, faults[_i].fault, faults[_i].more);
    ck_assert_exit(log, 1);
    ck_assert_contains(tc_reported("cases.1.message"), faults[_i].message);
    ck_assert_str_eq(tc_reported("cases.1.failure.diagnosis"), faults[_i].diagnosis);
    ck_assert_str_eq(tc_reported("cases.1.failure.rule"), faults[_i].rule);
    ck_assert_str_eq(tc_reported("cases.1.failure.step"), faults[_i].step);
    ck_assert_str_eq(tc_reported("cases.0.status"), "pass");
    ck_assert_str_eq(tc_reported("cases.2.status"), "pass");
}
END_TEST

static const char *drawn(int node, const char *key) {
    return tc_reported(tc_format(&tc_test_arena, "cases.1.graph.nodes.%d.%s", node, key));
}

/* For each node that is marked: its origin, when it was born, may and must be freed, and was. */
static const char *marked_nodes(void) {
    tc_text text = {&tc_test_arena};
    for (int i = 0; *drawn(i, "name"); i++)
        for (int j = 0; j < 4; j++)
            if (strstr(drawn(i, tc_format(text.arena, "notes.%d", j)), "at fault"))
                tc_text_printf(&text, "%s (%s %s %s %s)", drawn(i, "origin"), drawn(i, "life.born"),
                               drawn(i, "life.may_free"), drawn(i, "life.must_free"),
                               *drawn(i, "life.freed") ? drawn(i, "life.freed") : "-");
    return tc_text_string(&text);
}

static const struct {
    const char *fault, *cases, *marked, *more;
} marks[] = {
    {"dangling-pointer", walk, "step 2: y (2 7 7 4)"},
    {"dangling-pointer", hooked_walk, "step 2: y (2 6 6 -)", HIDDEN},
    {"next-functions-leaks", walk, "step 1: m (1 9 9 -)"},
    {"node-freed-twice", walk, "step 2: y (2 7 7 7)"},
    {"write-after-first-free", chain, "step 20001: y (20001 20004 20004 20004)"},
    {"always-retains", training, "step 1: m (1 8 8 8)"},
    {"next-functions-reversed", twins, "step 3: y (3 7 7 7)"},
    {"hook-never-called", training, "step 1: m (1 8 8 8)"},
    /* The worker gives up here, and what it then releases is no part of a life. */
    {"metas-swapped", walk, "step 1: m (1 9 9 -)"},
    /* This case does not test the graph, and its fault is at no node. */
    {"stops-no-leaf", ordinary, ""},
};

START_TEST(the_report_draws_the_node_at_fault)
{
    tc_session_log log = run(marks[_i].cases, marks[_i].fault, marks[_i].more);
    ck_assert_exit(log, 1);
    ck_assert_str_ne(drawn(0, "name"), "");
    ck_assert_str_eq(drawn(24, "name"), "");
    ck_assert_str_eq(marked_nodes(), marks[_i].marked);
}
END_TEST

START_TEST(a_case_that_passes_is_drawn_only_if_it_tests_the_graph)
{
    tc_session_log log = run(_i ? walk : ordinary, "none", NULL);
    ck_assert_exit(log, 0);
    ck_assert_str_eq(drawn(0, "life.freed"), _i ? "7" : "");
    ck_assert_str_eq(marked_nodes(), "");
}
END_TEST

static const struct {
    const char *difference, *cases, *more;
} correct[] = {
    {"none", chain, SMALL_STACK},
    {"none", second_of_a_fan},
    {"none", refused_seed},
    {"none", walk, HIDDEN},
    {"none", training, HIDDEN},
    {"none", stale, HIDDEN " --option memory=device"},
    {"copies-leaves", walk},
    {"copies-leaves", training},
    {"makes-unwanted-outputs", many_passes, "--option memory=device"},
};

START_TEST(a_correct_engine_passes)
{
    tc_session_log log = run(correct[_i].cases, correct[_i].difference, correct[_i].more);
    ck_assert_exit(log, 0);
    ck_assert_str_eq(tc_reported("summary.pass"), "3");
}
END_TEST

START_TEST(no_shipped_case_accuses_a_correct_engine_that_cannot_be_observed)
{
    tc_session_log log =
        tc_shell("\"$RUNNER\" --backend \"$BROKEN_ENGINE\" " HIDDEN " --filter 'graph/*'");
    ck_assert_exit(log, 0);
    ck_assert_str_eq(tc_reported("summary.unsupported"), "0");
}
END_TEST

#ifndef __SANITIZE_ADDRESS__ /* which reports its own heap */
START_TEST(a_leak_that_cannot_be_seen_is_no_pass)
{
    ck_assert_int_eq(symlink(TC_SILENT_HEAP, "silent.so"), 0);
    tc_session_log log =
        run(walk, "grad-fn-leaks", HIDDEN " --launcher 'env LD_PRELOAD=./silent.so'");
    ck_assert_exit(log, 3);
    ck_assert_str_eq(tc_reported("cases.1.status"), "unsupported");
    ck_assert_contains(tc_reported("cases.1.message"), "malloc does not report its heap");
}
END_TEST
#endif

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_loop_test(tests, a_fault_costs_one_case, 0, TC_COUNT(faults));
    tcase_add_loop_test(tests, the_report_draws_the_node_at_fault, 0, TC_COUNT(marks));
    tcase_add_loop_test(tests, a_case_that_passes_is_drawn_only_if_it_tests_the_graph, 0, 2);
    tcase_add_loop_test(tests, a_correct_engine_passes, 0, TC_COUNT(correct));
    tcase_add_test(tests, no_shipped_case_accuses_a_correct_engine_that_cannot_be_observed);
#ifndef __SANITIZE_ADDRESS__
    tcase_add_test(tests, a_leak_that_cannot_be_seen_is_no_pass);
#endif
}

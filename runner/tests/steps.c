/* A step of the eager mode that cannot be run, or that the spec leaves open, is exit status 2. */
#include "harness.h"

/* Each step ends with its comma and its line. Those of a row start on line 3. */
#define CASE                                                                                       \
    "{'format': 1, 'cases': [{'name': 'sample', 'tensors': {"                                      \
    "'x': {'dtype': 'float32', 'shape': [2], 'data': [1, 2], 'stop_gradient': false}, "            \
    "'c': {'dtype': 'float32', 'shape': [2], 'data': [3, 4]}, "                                    \
    "'i': {'dtype': 'int32', 'shape': [], 'data': [5]}}, 'steps': [\n"                             \
    "{'op': 'multiply', 'in': {'x': 'x', 'y': 'c'}, 'out': ['y']},\n%s null]%s}]}"
#define DO(action, rest) "{'do': '" #action "', " rest "},\n"
#define OP(op, x, rest) "{'op': '" #op "', 'in': {'x': '" #x "'}, " rest "},\n"
#define RELEASE(name) DO(release, "'names': ['" #name "']")
#define BACKWARD(rest) DO(backward, "'roots': ['y']" rest)
#define GRAD(root, rest) DO(grad, "'roots': ['" #root "'], 'inputs': ['x']" rest)
#define HOOK(of, rest) DO(hook, "'of': '" #of "', 'out': ['h']" rest)
#define NODE DO(grad_fn, "'of': 'y', 'out': ['n']")
#define HIGHER GRAD(y, ", 'create_graph': true, 'out': ['g']")

static const struct {
    const char *steps;
    int line; /* of the place that is blamed */
    const char *complaint, *more;
} bad_steps[] = {
    {RELEASE(y) OP(exp, y, "'out': ['z']"), 4, "\"y\" was released by the step on line 3"},
    {RELEASE(y) BACKWARD(""), 4, "\"y\" was released by the step on line 3"},
    {RELEASE(y) NODE, 4, "\"y\" was released by the step on line 3"},
    {RELEASE(y) RELEASE(y), 4, "\"y\" was released by the step on line 3"},
    {RELEASE(c) BACKWARD(", 'seeds': ['c']"), 4, "\"c\" was released"},
    {RELEASE(i) OP(scale, y, "'attrs': {'scale': {'tensor': 'i'}}"), 4, "\"i\" was released"},
    {NODE RELEASE(n) DO(next_functions, "'of': 'n'"), 5,
     "\"n\" was released by the step on line 4"},
    {HOOK(y, "") RELEASE(h) DO(remove_hook, "'of': 'h'"), 5, "\"h\" was released"},
    {DO(release, "'names': ['y', 'y']"), 3, "\"y\" is released twice"},
    {RELEASE(y) OP(exp, x, "'out': ['y']"), 4, "\"y\" is already defined"},

    {DO(relaese, "'names': ['y']"), 3, "did you mean \"release\"?"},
    {DO(release, "'names': []"), 3, "\"names\" is empty"},
    {DO(detach, "'out': ['d']"), 3, "\"of\""},
    {DO(set_stop_gradient, "'of': 'x'"), 3, "\"value\""},
    {DO(set_stop_gradient, "'of': 'i', 'value': false"), 3, "i is neither a float nor complex"},
    {DO(next_functions, "'of': 'y'"), 3, "\"y\" is a tensor, not a node"},
    {NODE OP(exp, n, "'out': ['z']"), 4, "\"n\" is a node, not a tensor"},
    {NODE DO(next_functions, "'of': 'n', 'out': ['a', 'b', 'd']"), 4, "has only 2 outputs"},
    {NODE DO(next_functions, "'of': 'n', 'out': ['a', 'b']") DO(input_meta, "'of': 'b'"), 5,
     "\"b\" is null"},
    {DO(repeat, "'times': 0, 'steps': []"), 3, "0 is not from 1 to 2000000"},
    {DO(repeat, "'times': 2, 'steps': []"), 3, "there is no step to repeat"},
    {HOOK(y, ", 'op': 'add'"), 3, "a hook's op takes one tensor"},
    {HOOK(y, "") BACKWARD("") DO(detach, "'of': 'h@SEEN'"), 5, "can only be pinned"},
    {BACKWARD("") DO(clear_gradient, "'of': 'x'") DO(read, "'names': ['x@GRAD']"), 5,
     "no tensor is named \"x@GRAD\""},
    {BACKWARD(", 'seeds': ['c', 'c']"), 3, "there are 2 seeds for 1 roots"},

    {BACKWARD(", 'error': 'Fatal'"), 3, "this step is valid, yet it expects Fatal"},
    {BACKWARD("") BACKWARD(""), 4, "refused with Fatal by rule A10"},
    {OP(sum, c, "'out': ['s']") BACKWARD(", 'seeds': ['s']"), 4, "InvalidArgument by rule A9"},
    {OP(exp, c, "'inplace': true") BACKWARD(""), 4, "refused with PermissionDenied by rule A8"},
    {OP(exp, x, "'inplace': true"), 3, "refused with InvalidArgument by rule A8"},
    {HOOK(c, ""), 3, "refused with PreconditionNotMet by rule A11"},
    {HOOK(y, ", 'fails': true") BACKWARD(""), 4, "refused with External by rule A11"},
    {GRAD(c, ""), 3, "refused with InvalidArgument by rule A12"},
    {DO(grad, "'roots': ['y'], 'inputs': ['x', 'y', 'x']"), 3, "AlreadyExists by rule A12"},
    {OP(softmax, y, "'out': ['z']") GRAD(z, ", 'create_graph': true"), 4,
     "refused with Unavailable by rule A13"},

    {BACKWARD(", 'seeds': ['i']"), 3, "does not define this step: seed 1 is int32"},
    {DO(backward, "'roots': ['y', 'y']") NODE, 3, "does not take a root that is given twice"},
    {HOOK(x, "") GRAD(y, ""), 4, "grad may or may not call a leaf's hook"},
    {HIGHER DO(grad_fn, "'of': 'g'"), 4, "the nodes that create_graph makes are not defined"},
    {HIGHER HOOK(g, ""), 4, "the node of g is not defined"},
    {HOOK(x, ", 'fails': true") BACKWARD(", 'error': 'External'") DO(remove_hook, "'of': 'h'")
         BACKWARD(""),
     6, "an earlier pass may have spent step 1"},
    {OP(relu, x, "'out': ['r']") GRAD(r, ", 'create_graph': true, 'out': ['g']")
         DO(backward, "'roots': ['r']") DO(backward, "'roots': ['g'], 'error': 'Fatal'"),
     6, "a node that would refuse it gets no gradient"},
    {OP(reshape, c, "'attrs': {'shape': [2]}, 'out': ['v']") OP(exp, v, "'inplace': true")
         HOOK(x, ", 'fails': true") BACKWARD(", 'error': 'External'"),
     6, "c is needed after it, or a tensor that may share its storage, was overwritten"},

    {NODE, 4, "only the eager mode can run", ", 'mode': 'kernels'"},
    {NODE, 4, "but it is MultiplyGradNode", ", 'expect': {'n': {'node': 'AddGradNode'}}"},
    {NODE, 4, "the pin says that n does not exist", ", 'expect': {'n': null}"},
};

START_TEST(a_bad_step_is_refused_with_its_place_and_cause)
{
    const char *more = bad_steps[_i].more ? bad_steps[_i].more : "";
    tc_write_json("bad.json", tc_format(&tc_test_arena, CASE, bad_steps[_i].steps, more));
    tc_session_log log = tc_shell("\"$RUNNER\" --backend \"$BROKEN_ENGINE\" --cases bad.json");
    const char *place = tc_format(&tc_test_arena, "bad.json:%d:", bad_steps[_i].line);
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, bad_steps[_i].complaint);
    ck_assert_contains(log.output, place);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_loop_test(tests, a_bad_step_is_refused_with_its_place_and_cause, 0,
                        TC_COUNT(bad_steps));
}

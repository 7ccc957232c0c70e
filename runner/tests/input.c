/* Bad input ends in exit status 2 or 3, with its place and cause. */
#include "harness.h"

#include <stdio.h>

#define FILE_OF(body) "{'format': 1, 'cases': [\n{'name': 'sample', " body "}]}"
#define X(rest) "'tensors': {'x': {'dtype': 'float32', 'shape': [2], " rest "}}, "
#define RELU "'steps': [{'op': 'relu', 'in': {'x': 'x'}, 'out': ['y']}]"
#define WITH_TENSOR(tensor) FILE_OF("'tensors': {'x': {" tensor "}}, " RELU)
#define WITH_STEPS(steps)                                                                          \
    FILE_OF(X("'data': [1, -2], 'stop_gradient': false") "'steps': [" steps "]")
#define WITH_PIN(pin) FILE_OF(X("'data': [1, -2]") RELU ", 'expect': {" pin "}")
#define EXP "{'op': 'exp', 'in': {'x': 'x'}, 'out': ['y']}"
#define BACKWARD "{'do': 'backward', 'roots': ['y']}"
#define WITH_TABLE(keys, rest)                                                                     \
    FILE_OF("'tensors': {'k': {'dtype': 'int64', 'shape': [1, 1], 'data': [7]}}, "                 \
            "'steps': [{'do': 'create_table', 'name': 't', 'embedx_dim': 0" keys "}" rest)
#define WITH_WIDE_TABLE(keys, rest)                                                                \
    FILE_OF("'tensors': {'k': {'dtype': 'int64', 'shape': [" keys ", 1], 'fill': 'iota'}}, "       \
            "'steps': [{'do': 'create_table', 'name': 't', 'embedx_dim': 4096, "                   \
            "'config': {'missing_key': 'insert'}}" rest "]")
#define WITH_LOD(rest)                                                                             \
    FILE_OF("'tensors': {'x': {'dtype': 'float32', 'shape': [2, 2], 'fill': 'iota', 'lod': [0, "   \
            "2], 'stop_gradient': false}}, 'steps': [" EXP ", " rest)
#define PULL                                                                                       \
    ", {'op': 'pull_gpups_sparse', 'table': 't', 'in': {'ids': ['k']}, 'attrs': {'size': [3]}, "   \
    "'out': ['y']}"

static const struct {
    const char *text, *complaint;
} bad_files[] = {
    {"", ":1:1: the file is empty"},
    {"{'format': 1, 'cases': [{'name': 'a", ":1:36: the file ends before"},
    {"{'format': 1, 'cases': []} {}", ":1:28: this is not valid JSON"},
    {"{'format': 1,\n 'format': 1}", ":2:2: the key \"format\" appears twice"},
    {"{'format': 1, /* 一 */ 'cases': [1,]}", ":1:33: expected an object, not a number"},
    {"{'format': 01}", ":1:12: 01 is not a JSON number"},
    {"{'format': NaN}", ":1:12: nan does not fit int64"},
    {"{'a': 'b\\u0000'}", "may not hold \\u0000"},
    {"\xff\xfe{", ":1:1: this is not UTF-16"},
    {"[]", "expected an object, not a list"},
    {"{'format': 2, 'new': 1}", "format 2 needs a newer one"},
    {"{'format': 1, 'cases': []}", "the file has no cases"},
    {"{'format': 1, 'cases': [{'name': 'a'},\n{'name': 'a'}]}",
     ":2:1: duplicate id \"a\": it is also at"},
    {FILE_OF("'step': []"), ":2:28: unknown key \"step\"; did you mean \"steps\"?"},
    {FILE_OF("'steps': []"), "the case tests nothing"},
    {FILE_OF("'covers': ['T99'], " RELU), "no rule \"T99\""},
    {FILE_OF("'matrix': {'T': '@float'}"), "did you mean \"floats\"?"},
    {FILE_OF("'matrix': {'T': []}"), "at least one value"},
    {FILE_OF("'matrix': {'A': ['$A']}, 'steps': '$A'"), "expand without end"},
    {FILE_OF("'matrix': {'A': '@tails', 'B': '@tails', 'C': '@tails', 'D': '@tails'}"),
     "100000 combinations"},
    {WITH_TENSOR("'dtype': '$T', 'shape': []"), "no variable \"T\""},
    {WITH_TENSOR("'dtype': 'flaot32', 'shape': []"), "did you mean \"float32\"?"},
    {WITH_TENSOR("'dtype': 'float32', 'shape': [2]"), "either \"data\" or \"fill\""},
    {WITH_TENSOR("'dtype': 'float32', 'shape': [2], 'data': [1]"),
     "1 values where the shape needs 2"},
    {WITH_TENSOR("'dtype': 'float32', 'shape': [2, 1], 'data': [[1], [2, 3]]"), "2 values where"},
    {WITH_TENSOR("'dtype': 'int8', 'shape': [1], 'data': [128]"), "128 does not fit int8"},
    {WITH_TENSOR("'dtype': 'float32', 'shape': [-1], 'fill': 'iota'"), "-1 is not from 0"},
    {WITH_TENSOR("'dtype': 'bool', 'shape': [4294967296, 4294967296], 'fill': 'iota'"),
     "too large"},
    {WITH_TENSOR("'dtype': 'bool', 'shape': [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]"), "rank 10"},
    {WITH_TENSOR("'dtype': 'int32', 'shape': [], 'fill': 'iota'"),
     "does not define relu for int32"},
    {WITH_TENSOR("'dtype': 'float32', 'shape': [], 'fill': {'kind': 'normal', 'sd': 1}"),
     "mean \"std\"?"},
    {WITH_STEPS("{'op': 'rms_norm', 'in': {'x': 'x', 'norm_weight': 'x'}, "
                "'attrs': {'begin_norm_axis': 0, 'quant_scale': 1}}"),
     "does not define rms_norm with a quantized output"},
    {WITH_STEPS("{'op': 'rnn', 'in': {'x': 'x', 'pre_state': ['x'], 'weight_list': ['x'], "
                "'dropout_state_in': 'x'}, 'attrs': {'num_layers': 2, 'dropout_prob': 0.5}}"),
     "does not define dropout between the layers of an rnn"},
    {FILE_OF("'tensors': {'x': {'dtype': 'float16', 'shape': [1, 2, 1, 8], 'fill': 'iota'}}, "
             "'steps': [{'op': 'flash_attn', 'in': {'q': 'x', 'k': 'x', 'v': 'x'}, "
             "'attrs': {'dropout': 0.5}}]"),
     "dropout in flash_attn is outside the spec"},
    {WITH_STEPS("{'op': 'concatt'}"), "did you mean \"concat\"?"},
    {WITH_STEPS("{'op': 'relu'}"), "relu needs the input \"x\""},
    {WITH_STEPS("{'op': 'relu', 'in': {'x': 'xx'}}"),
     "no tensor is named \"xx\"; did you mean \"x\"?"},
    {WITH_STEPS("{'op': 'sum', 'in': {'x': 'x'}, 'attrs': {'keepdims': true}}"),
     "mean \"keepdim\"?"},
    {WITH_STEPS("{'op': 'sum', 'in': {'x': 'x'}, 'attrs': {'axis': [1]}}"), "by rule sum.2"},
    {WITH_STEPS("{'op': 'sum', 'in': {'x': 'x'}, 'attrs': {'axis': {'tensor': 'x'}}}"),
     "cannot be float32[2]"},
    {WITH_STEPS("{'op': 'relu', 'in': {'x': 'x'}, 'error': 'InvalidArgument'}"), "is valid, yet"},
    {WITH_STEPS("{'op': 'relu', 'in': {'x': 'x'}, 'out': ['a', 'b']}"), "only 1 output"},
    {WITH_STEPS("{'op': 'relu', 'in': {'x': 'x'}, 'out': ['x']}"), "already defined"},
    {WITH_STEPS("{'op': 'relu', 'in': {'x': 'x'}, 'inplace': true}"),
     "a leaf that needs a gradient"},
    {WITH_STEPS("{'op': 'full', 'attrs': {'shape': [99999, 99999], 'value': 0}}"), "too large"},
    {WITH_STEPS(EXP ", " BACKWARD ", " BACKWARD), "without \"retain_graph\""},
    {WITH_STEPS(EXP ", " BACKWARD ", {'do': 'set_stop_gradient', 'of': 'x@GRAD', 'value': false}"),
     "detach it first"},
    {WITH_STEPS(EXP ", {'op': 'relu', 'in': {'x': 'y'}, 'inplace': true}, " BACKWARD), "rule A8"},
    {FILE_OF(X("'data': [1, 2]") "'steps': [" EXP ", " BACKWARD "]"), "backward tests nothing"},
    {FILE_OF(
         "'tensors': {'x': {'dtype': 'float32', 'shape': [1], 'data': [2], 'stop_gradient': "
         "false}, "
         "'s': {'dtype': 'float32', 'shape': [1], 'data': [3]}}, 'steps': [{'op': 'scale', 'in': "
         "{'x': 'x'}, 'attrs': {'scale': {'tensor': 's'}}, 'out': ['y']}, {'op': 'exp', 'in': "
         "{'x': 's'}, 'inplace': true}, " BACKWARD "]"),
     "s is needed after it"},
    {FILE_OF("'tensors': {'x': {'dtype': 'int32', 'shape': [700, 700], 'fill': 'iota'}}, "
             "'steps': [{'op': 'matmul', 'in': {'x': 'x', 'y': 'x'}}]"),
     "2^28 terms"},
    {FILE_OF(
         X("'data': [0, 0]") "'steps': [{'op': 'nonzero', 'in': {'condition': 'x'}, 'out': ['n']}, "
                             "{'op': 'reshape', 'in': {'x': 'n'}, 'attrs': {'shape': [0, 0]}}]"),
     "turns out int64[0,0]"},
    /* Only running it shows that nonzero gives 2 rows. */
    {WITH_STEPS("{'op': 'nonzero', 'in': {'condition': 'x'}, 'out': ['n']}, "
                "{'op': 'reshape', 'in': {'x': 'n'}, 'attrs': {'shape': [3]}}"),
     "by rule reshape.4"},
    {WITH_PIN("'y': {'dtype': 'float32', 'shape': [2], 'data': [1, 2]}"),
     "y[1] is 2, but the reference gives 0"},
    {WITH_PIN("'y': {'dtype': 'float32', 'shape': [2], 'data': [1.1, 0], 'rtol': 0.01}"),
     "y[0] is 1.1"},
    {WITH_PIN("'y': {'dtype': 'float64', 'shape': [2]}"), "the reference gives float32[2]"},
    {WITH_PIN("'y': {'dtype': 'float32', 'shape': [2], 'static_shape': [-1]}"), "inference gives"},
    {WITH_PIN("'y': null"), "does not exist, but it does"},
    {WITH_PIN("'yy': null"), "no tensor is named \"yy\"; did you mean \"y\"?"},
    {WITH_PIN("'xx@GRAD': null"), "no tensor is named \"xx\"; did you mean \"x\"?"},
    {WITH_PIN("'x@GRADD': null"), "no tensor is named \"x@GRADD\""},
    {WITH_PIN("'x@SEEN': null"), "no tensor is named \"x@SEEN\""},

    {WITH_LOD("{'op': 'cvm', 'in': {'x': 'y', 'cvm': 'x'}}]"), "cvm reads the LoD of y, which"},
    {WITH_LOD("{'do': 'detach', 'of': 'y', 'out': ['d']}, {'op': 'exp', 'in': {'x': 'd'}, 'out': "
              "['z']}, {'op': 'fused_seqpool_cvm', 'in': {'x': ['z'], 'cvm': 'x'}}]"),
     "fused_seqpool_cvm reads the LoD of z, which"},
    {WITH_LOD("{'do': 'backward', 'roots': ['x']}, "
              "{'op': 'cvm', 'in': {'x': 'x@GRAD', 'cvm': 'x'}}]"),
     "cvm reads the LoD of x@GRAD, which"},
    {WITH_LOD("{'op': 'cast', 'in': {'x': 'x'}, 'attrs': {'dtype': 'int64'}, 'out': ['n']}, "
              "{'op': 'reshape', 'in': {'x': 'n'}, 'attrs': {'shape': [4, 1]}, 'out': ['k']}, "
              "{'do': 'create_table', 'name': 't', 'embedx_dim': 0}, "
              "{'op': 'pull_gpups_sparse', 'table': 't', 'in': {'ids': ['k']}, 'attrs': {'size': "
              "[3]}, 'out': ['e']}, {'do': 'backward', 'roots': ['e']}]"),
     "push_gpups_sparse reads the LoD of k, which"},

    {WITH_TABLE(", 'config': {'min_bound': 11}", "]"), "a lower bound is above its upper bound"},
    {WITH_TABLE(", 'config': {'clk_coeff': 'nan'}", "]"), "a setting cannot be NaN"},
    {WITH_TABLE(", 'keys': 'k', 'rows': 'k'", "]"), "these keys need float32[1,9]"},
    {WITH_TABLE("", ", {'do': 'import_table', 'table': 't'}]"), "give either \"keys\" or \"from\""},
    {WITH_TABLE("", PULL "]"), "the key 7 has no row"},
    {WITH_TABLE(", 'keys': 'k'", PULL ", {'do': 'shrink_table', 'table': 't'}, "
                                      "{'do': 'backward', 'roots': ['y'], 'error': 'NotFound'}]"),
     "a pass that may push cannot expect an error"},
    {WITH_WIDE_TABLE("70000", PULL), ":2:199: there is no room for the table"},
    {WITH_TABLE(", 'keys': 'k'", "], 'expect': {'t': {'keys': [8]}}"),
     "the pin has the key 8 where the reference has 7"},
};

START_TEST(a_bad_file_is_refused_with_its_place_and_cause)
{
    tc_write_json("bad.json", bad_files[_i].text);
    const char *const commands[] = {"check", "--backend openmp --cases"};
    for (size_t i = 0; i < TC_COUNT(commands); i++) {
        tc_session_log log = tc_shell("\"$RUNNER\" %s bad.json", commands[i]);
        ck_assert_exit(log, 2);
        ck_assert_contains(log.output, "bad.json:");
        ck_assert_contains(log.output, bad_files[_i].complaint);
    }
}
END_TEST

static const struct {
    const char *command;
    int status;
    const char *output;
} commands[] = {
    {"head -c 99999 /dev/zero | tr '\\0' [ >a.json; $R check a.json", 2,
     "1:65: this is nested more than 64"},
    {"head -c 17000000 /dev/zero >a.json; $R check a.json", 2, "limit of 16 MiB"},
    {"$R check absent.json", 2, "absent.json: No such file"},
    {"mkdir empty; $R check empty", 2, "no .json file"},
    {"$R", 2, "Usage:"},
    {"$R --help", 0, "Exit status:"},
    {"$R --bakend openmp", 2, "did you mean --backend?"},
    {"$R chekc", 2, "did you mean \"check\"?"},
    {"$R --jobs 2", 2, "--backend is missing"},
    {"$R --backend openmp --jobs 0", 2, "--jobs takes"},
    {"$R --backend openmp --shard 3/2", 2, "--shard takes"},
    {"$R --backend openmp --timeout nan", 2, "--timeout takes"},
    {"$R list --backend openmp", 2, "list takes no --backend"},
    {"$G --backend openmp --out good.json/below", 2, "good.json"},
    {"$G --backend openmp --launcher 'true $(touch ran)'; s=$?; test ! -e ran && exit $s", 2,
     "--launcher takes"},
    {"$G --backend openmp --launcher absent-tool", 3, "cannot run absent-tool"},
    {"$G --backend openmp --filter sampel", 3, "did you mean \"sample\"?"},
    {"$G --backend opnmp", 3, "did you mean \"openmp\"?"},
    {"CUDA_VISIBLE_DEVICES= $G --backend cuda", 3, "cuda-sim"},
    {"$G --backend ./good.json", 3, "good.json"},
    {"$G --backend \"${RUNNER%/bin/*}/lib/tensor-conformance/libtc-worker.so\"", 3,
     "is not a backend"},
    {"$G --backend \"$BROKEN\" --option fault=newer-abi", 3, "built for ABI version"},
    {"$G --backend \"$BROKEN\" --option fault=crash-at-open", 3, "signal 9"},
    {"$G --backend \"$BROKEN\" --option colour=red", 3, "unknown option"},
    {"$G --backend openmp; $G --backend absent; ls conformance-report/previous/report.json && "
     "test ! -e conformance-report/report.json",
     0, "previous/report.json"},
    {"$G --backend openmp | true; ls conformance-report", 0, "junit.xml"},
    {"$R list good.json", 0, "sample\n"},
    {"$R explain good.json", 0, "| x@GRAD: float32[2] = exp_grad(out=y, out_grad=ones(y))"},
    {"$R eval good.json", 0, "y[0] = 2.7182817"},
    {"$R ops --json | tr -d ' \\t\\n'", 0, "[{\"name\":\"split\",\"grad\":true,"},
    {"$R ops --json | tr -d ' \\t\\n'", 0, "\"softmax\",\"grad\":true,\"second_derivative\":false"},
    {"$R backends", 0, "openmp     ready"},
};

START_TEST(a_command_ends_with_its_status_and_says_why)
{
    tc_write_json("good.json", WITH_STEPS(EXP ", " BACKWARD));
    tc_session_log log = tc_shell("r() { \"$RUNNER\" \"$@\"; }; R=r; G='r --cases good.json'; %s",
                                  commands[_i].command);
    ck_assert_exit(log, commands[_i].status);
    ck_assert_contains(log.output, commands[_i].output);
}
END_TEST

START_TEST(what_a_refused_step_would_give_can_be_pinned_as_null)
{
    tc_write_json("refused.json",
                  FILE_OF(X("'data': [1, 2]") "'steps': [{'op': 'sum', 'in': {'x': 'x'}, 'attrs': "
                                              "{'axis': [1]}, 'out': ['y'], 'error': "
                                              "'InvalidArgument'}], 'expect': {'y': null}"));
    tc_session_log log = tc_shell("\"$RUNNER\" check refused.json");
    ck_assert_exit(log, 0);
}
END_TEST

START_TEST(a_bom_crlf_and_a_decimal_comma_change_nothing)
{
    tc_write_json("plain.json", FILE_OF(X("'data': [1.5, -2.25e0]") "'steps': [" EXP "]"));
    tc_session_log plain = tc_shell("\"$RUNNER\" eval plain.json");
    if (tc_shell("localedef -i de_DE -f UTF-8 \"$PWD/de\"").status != 0)
        puts("skipped: cannot find the locale de_DE");
    tc_session_log saved =
        tc_shell("{ printf '\\357\\273\\277'; sed 's/$/\\r/' plain.json; } >windows.json && "
                 "LOCPATH=$PWD LC_ALL=de \"$RUNNER\" eval windows.json");
    ck_assert_contains(plain.output, "y[0] = 4.481689");
    ck_assert_str_eq(saved.output, plain.output);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_loop_test(tests, a_bad_file_is_refused_with_its_place_and_cause, 0,
                        TC_COUNT(bad_files));
    tcase_add_loop_test(tests, a_command_ends_with_its_status_and_says_why, 0, TC_COUNT(commands));
    tcase_add_test(tests, what_a_refused_step_would_give_can_be_pinned_as_null);
    tcase_add_test(tests, a_bom_crlf_and_a_decimal_comma_change_nothing);
}

/* Writes a report for the tests of the page, the XML and the schema.
 *
 *     sample-report mixed|claim|partial|passing|failing|unsupported|graphs|bench DIRECTORY
 *
 * `mixed` has every status and hostile strings; `passing` and `failing` have 25,000 cases.
 * `graphs` comes with DOT and SVG files. */
#include "sample_bench.h"
#include "sample_graphs.h"

#include <stdio.h>
#include <string.h>

#define HOSTILE                                                                                    \
    "</script><script>document.title='owned'</script><!--<script> <img src=x onerror=alert(1)> "   \
    "]]> &amp; \"'\\ {{script}} \x01\x1b[31m \xff\xc0\xaf \xef\xbf\xbf 张量"

#define USES(...)                                                                                  \
    .uses = (const tc_use[]){__VA_ARGS__}, .use_count = TC_COUNT(((const tc_use[]){__VA_ARGS__}))

#define TEXTS(...) (const char *[]){__VA_ARGS__}, TC_COUNT(((const char *[]){__VA_ARGS__}))

static const tc_error_map last_columns = {
    (const tc_map_axis[]){{"row", 2, "66"}, {"column", 3, ".99"}}, 2, 0, 1, TEXTS(".99", ".99")};

static const tc_failure wrong_value = {
    .diagnosis = "wrong-value",
    .step = 2,
    .call = "y: float32[2,3] = exp(x)",
    .rule = "N3",
    .rule_text = "Division and functions may be off by the limits of OpenCL's full profile.",
    .mismatch =
        &(const tc_mismatch){"y: float32[2,3]", "[1,2]", "2.7182817", "2.71875",
                             "[2.718281, 2.7182825]", 4, 6, "the last 2 columns", &last_columns},
    .repeat = "conformance-runner --backend sample --filter 'exp/after-split*'",
    .reproducer = &(const tc_reproducer){TEXTS("{\"format\": 1, ", "\"cases\": []}\n")}};

static const tc_failure hostile = {
    HOSTILE,
    1,
    HOSTILE,
    HOSTILE,
    HOSTILE,
    &(const tc_mismatch){HOSTILE, HOSTILE, HOSTILE, HOSTILE, HOSTILE, 1, 1, HOSTILE,
                         &(const tc_error_map){&(const tc_map_axis){HOSTILE, 3, "9.?"}, 1}},
    "first line\n" HOSTILE,
    HOSTILE,
    &(const tc_reproducer){TEXTS("\"</script>\""), TEXTS("captured/x.npy", HOSTILE)}};

static const tc_result mixed_results[] = {
    {"split/rows[T=float32]", .verdict = TC_PASS, USES({"split", TC_FLOAT32}), .elements = 900,
     .modes = {{true, TC_PASS}}, .varies = "the bits of <y> vary between runs, as the spec allows"},
    {"exp/near-overflow[T=float16]", .verdict = TC_PASS,
     USES({"exp", TC_FLOAT16, false, true, 0.334}), .elements = 94, .blunt = 7, .device = "npu:1"},
    {"split/bad-axis", .verdict = TC_PASS, USES({"split", TC_INT64}), .checked_by_sdk = true},
    {"exp/after-split[T=float32]", "An exponential of a part.", TC_FAIL,
     .message = "exp: 4 of 6 elements of y are outside their bounds",
     USES({"split", TC_FLOAT32}, {"exp", TC_FLOAT32, true, true, 585.25}, {"stack", TC_FLOAT32}),
     .elements = 6, .modes = {{true, TC_FAIL}, {true, TC_PASS}}, .failure = &wrong_value},
    {"concat/many-inputs", .verdict = TC_CRASH, .message = "the worker died of SIGSEGV",
     USES({"concat", TC_INT8}, {"cast", TC_INT8}),
     .failure = &(const tc_failure){"crash", .log = "launching 300 inputs\n",
                                    .reproducer = &(const tc_reproducer){0}}},
    {"sum/long", .verdict = TC_TIMEOUT, .message = "no answer in 60 s", USES({"sum", TC_FLOAT64}),
     .failure = &(const tc_failure){"timeout"}},
    {"add/complex", .verdict = TC_NOT_SUPPORTED, .message = "add has no kernel for complex64",
     USES({"add", TC_COMPLEX64, true})},
    {"mean/empty", .verdict = TC_XFAIL, .message = "mean gave 0 for NaN", .waiver = "ticket 12",
     USES({"mean", TC_BFLOAT16, true}), .failure = &wrong_value},
    {"mean/scalar", .verdict = TC_XPASS, .waiver = "ticket 12", USES({"mean", TC_FLOAT16})},
    {"hostile " HOSTILE, HOSTILE, TC_FAIL, .message = HOSTILE, USES({"<b>op:</b>", TC_BOOL, true}),
     .failure = &hostile},
};

static void make_mixed(tc_report *report) {
    static const tc_waiver waivers[] = {{"mean/*", "ticket 12", 2}, {HOSTILE, HOSTILE, 0}};
    static const char *const errors[] = {"a worker exited with status 9", HOSTILE};
    static const char *const unchecked[] = {"guard zones of device memory", HOSTILE};
    static const char *const options[] = {"isa=avx2", "hostile=" HOSTILE};
    static const tc_part parts[] = {{HOSTILE, "2026-01-02T03:04:05Z", 0.0029},
                                    {"conformance-runner --resume", "2026-01-02T04:00:00Z", 12}};
    report->results = mixed_results;
    report->result_count = TC_COUNT(mixed_results);
    report->repeat = 3;
    report->selection = (tc_selection){40, "9a7b3d2c485f0c1e", "quick", 2, 4};
    report->options = options;
    report->option_count = TC_COUNT(options);
    report->parts = parts;
    report->part_count = TC_COUNT(parts);
    report->waivers = waivers;
    report->waiver_count = TC_COUNT(waivers);
    report->errors = errors;
    report->error_count = TC_COUNT(errors);
    report->command = report->backend.driver = HOSTILE;
    report->backend.simulated = true;
    report->backend.unchecked = unchecked;
    report->backend.unchecked_count = TC_COUNT(unchecked);
}

/* A whole tier, with more waivers than the page draws at first. */
static void make_claim(tc_report *report, tc_arena *arena) {
    enum { WAIVERS = 300 };
    static const tc_set_result sets[] = {
        {"inference", true, 1, 1},
        {"training", false, 2, 1, .waived = 1, .obstacle = "exp/after-split[T=float32]"},
        {"training:float16", false, 1, 1},
        {"training:float32", false, 1, 0, .waived = 1, .obstacle = "exp/after-split[T=float32]"}};
    tc_result *results = TC_NEW(arena, tc_result, 2);
    results[0] = mixed_results[1];
    results[1] = mixed_results[3];
    tc_waiver *waivers = TC_NEW(arena, tc_waiver, WAIVERS);
    for (int i = 0; i < WAIVERS; i++)
        waivers[i] = (tc_waiver){tc_format(arena, "exp/%s*", i ? "other" : "after"),
                                 tc_format(arena, "ticket %d", i), i < 2};
    results[1].verdict = TC_XFAIL;
    results[1].waiver = waivers[0].reason;
    report->results = results;
    report->result_count = 2;
    report->waivers = waivers;
    report->waiver_count = WAIVERS;
    report->tier = "quick";
    report->sets = sets;
    report->set_count = TC_COUNT(sets);
    report->backend.relaxations = TC_TF32;
}

static void make_uniform(tc_report *report, tc_arena *arena, tc_verdict verdict, size_t count) {
    tc_result *results = TC_NEW(arena, tc_result, count);
    for (size_t i = 0; i < count; i++) {
        tc_use *use = TC_NEW(arena, tc_use, 1);
        *use = (tc_use){tc_format(arena, "op_%03zu", i / TC_DTYPE_COUNT % 200), i % TC_DTYPE_COUNT,
                        false, true, (double)(i % 1001) / 1000};
        results[i] = (tc_result){
            tc_format(arena, "%s/sizes[T=%s,N=%zu]", use->op, tc_dtype_name(use->dtype), i),
            "Sizes around the width of a vector.",
            verdict,
            .message = verdict == TC_PASS ? NULL : "the sample says so",
            .modes = {{true, verdict}},
            .uses = use,
            .use_count = 1,
            .elements = 6,
            .failure = verdict == TC_FAIL ? &wrong_value : NULL};
    }
    report->results = results;
    report->result_count = count;
}

int main(int argc, char **argv) {
    tc_arena arena = {0};
    tc_report report = {.suite_version = TC_VERSION,
                        .suite_digest = "5f0c1e9a7b3d2c48",
                        .command = "conformance-runner --backend sample",
                        .started = "2026-01-02T03:04:05Z",
                        .seconds = 12.5,
                        .backend = {"sample", "1.2", "Sample X1", "550.1", TC_PROFILE_PRECISE, 1}};
    const char *kind = argc == 3 ? argv[1] : "";
    if (strcmp(kind, "mixed") == 0) {
        make_mixed(&report);
    } else if (strcmp(kind, "claim") == 0) {
        make_claim(&report, &arena);
    } else if (strcmp(kind, "partial") == 0) {
        make_uniform(&report, &arena, TC_PASS, 3);
        report.selection = (tc_selection){40, "9a7b3d2c485f0c1e", "quick", 1, 1};
        report.partial = HOSTILE;
        report.errors = &report.partial;
        report.error_count = 1;
    } else if (strcmp(kind, "passing") == 0) {
        make_uniform(&report, &arena, TC_PASS, 25000);
    } else if (strcmp(kind, "failing") == 0) {
        make_uniform(&report, &arena, TC_FAIL, 25000);
    } else if (strcmp(kind, "unsupported") == 0) {
        make_uniform(&report, &arena, TC_NOT_SUPPORTED, 3);
    } else if (strcmp(kind, "graphs") == 0) {
        tc_sample_graphs(&report, HOSTILE, &arena);
    } else if (strcmp(kind, "bench") == 0) {
        make_uniform(&report, &arena, TC_PASS, 3);
        report.bench = tc_sample_bench(HOSTILE, &arena);
    } else {
        fputs("usage: sample-report KIND DIRECTORY\n", stderr);
        return 2;
    }
    tc_error error = {0};
    tc_status status = tc_report_write(&report, argv[2], &error);
    if (status == TC_OK)
        status = tc_write_sample_graphs(&report, argv[2], &arena, &error);
    if (status != TC_OK)
        fprintf(stderr, "%s\n", error.message);
    tc_arena_free(&arena);
    return status != TC_OK;
}

/* The result of a run, and its writers. Every pointer is borrowed. Strings may be NULL and may hold
 * any bytes: they come from case files and from backends. */
#ifndef TC_REPORT_H
#define TC_REPORT_H

#include <tc/drawing.h>
#include <tc/dtype.h>
#include <tc/error.h>
#include <tc/error_map.h>

#define TC_REPORT_FORMAT 1

typedef enum tc_verdict {
    TC_PASS,
    TC_FAIL,
    TC_CRASH,
    TC_TIMEOUT,
    TC_NOT_SUPPORTED, /* "unsupported", and never a pass */
    TC_XFAIL,         /* failed as the known-failures file says */
    TC_XPASS,         /* passed against the known-failures file, which fails the run */
    TC_VERDICT_COUNT
} tc_verdict;

/* Who builds the backward pass. */
typedef enum tc_mode { TC_MODE_KERNELS, TC_MODE_EAGER, TC_MODE_PROGRAM, TC_MODE_COUNT } tc_mode;

const char *tc_verdict_name(tc_verdict verdict);
const char *tc_mode_name(tc_mode mode);

/* The worst wrong element of an output. Values are text, so that they stay exact. */
typedef struct tc_mismatch {
    const char *output; /* "y: float32[2,3]" */
    const char *index;  /* "[1,2]" */
    const char *expected, *actual;
    const char *allowed;     /* "[0.99, 1.01]", "exactly 3", "NaN" */
    int64_t wrong, total;    /* elements of that output */
    const char *where;       /* NULL, or where the wrong ones lie: "the last column" */
    const tc_error_map *map; /* NULL, or the same as a picture */
} tc_mismatch;

enum { TC_MOST_REPRODUCER_BYTES = 256 << 10 };

/* A case file that holds one case. A report stores a text once, however many share it. */
typedef struct tc_reproducer {
    const char **texts; /* to be joined; none if the file would be too large */
    size_t text_count;
    const char **files; /* the .npy files that it reads, as it names them */
    size_t file_count;
} tc_reproducer;

/* The first thing that went wrong in a case. */
typedef struct tc_failure {
    /* One of: wrong-value, wrong-type, missing-output, unwritten-output, overrun, changed-input,
     * leak, misuse, wrong-inference, not-refused, wrong-error, refused, failed, crash, timeout,
     * freed-while-held, use-after-free, double-free, kept-after-backward, wrong-graph,
     * wrong-hook. */
    const char *diagnosis;
    int step;         /* from 1, as `explain` numbers them; 0 if no step is to blame */
    const char *call; /* that step as `explain` prints it */
    const char *rule, *rule_text;
    const tc_mismatch *mismatch;     /* NULL unless elements are wrong */
    const char *log;                 /* the end of what the worker printed */
    const char *repeat;              /* one shell command that runs this case again */
    const tc_reproducer *reproducer; /* may be NULL */
} tc_failure;

/* An op and dtype that a case exercises: a cell of the report's matrix. */
typedef struct tc_use {
    const char *op;
    tc_dtype dtype;
    bool blamed;     /* the case failed, or was unsupported, at this op and dtype */
    bool has_budget; /* false if its results are exact, or if none was judged */
    /* The largest share of its budget that a judged element used, rounded up to a thousandth: 0 at
     * the exact value as rounded, 1 at the bound, and above 1 only if it is wrong. */
    double budget_used;
} tc_use;

/* Stands for this share or any larger one. */
#define TC_MOST_BUDGET_USED 1000

typedef struct tc_mode_result {
    bool ran;
    tc_verdict verdict;
} tc_mode_result;

typedef struct tc_result {
    const char *id, *about;
    tc_verdict verdict;
    tc_mode_result modes[TC_MODE_COUNT];
    const char *message; /* one line; NULL for a pass */
    const char *waiver;  /* xfail, xpass or an intermittent pass: the known failure's reason */
    bool checked_by_sdk; /* the suite's own code answered, not the backend's */
    const tc_use *uses;
    size_t use_count;
    int64_t elements, blunt; /* output elements, and those of them that could not be judged */
    double seconds;
    const tc_failure *failure; /* NULL if there is none */
    const tc_drawing *graph;   /* NULL if it is not drawn */
    const char *varies;        /* NULL, or one line on what differed between its runs */
    const char *device;        /* NULL unless the run had several */
    int32_t sound_steps;       /* the leading steps that surely went right in every mode */
} tc_result;

#define TC_EVERY_STEP INT32_MAX

typedef struct tc_identity {
    const char *name, *version, *device, *driver;
    tc_profile profile;
    uint32_t abi_version;
    bool simulated;               /* no evidence about real hardware */
    const char *const *unchecked; /* the memory checks that could not be made, in words */
    size_t unchecked_count;
    uint32_t relaxations; /* any of tc_relaxation */
} tc_identity;

/* An entry of the known-failures file. */
typedef struct tc_waiver {
    const char *pattern, *reason;
    size_t matched; /* cases of this run */
} tc_waiver;

/* A named set of cases, such as "training" or "training:float16". */
typedef struct tc_set_result {
    const char *name;
    bool required;
    size_t cases, passed, unsupported, failed, waived; /* any others did not run */
    size_t by_sdk;                                     /* of the passes */
    const char *obstacle; /* the id of the first case that did not pass, or NULL */
} tc_set_result;

/* Dtypes in which an op runs and its gradient kernel does not. */
typedef struct tc_missing_gradient {
    const char *op, *gradient;
    tc_dtypes dtypes;
} tc_missing_gradient;

/* The cases that were chosen, and which share of them a run took. */
typedef struct tc_selection {
    size_t cases;       /* in all shards */
    const char *digest; /* of their ids, in any order; NULL if only the shard is known */
    const char *tier;   /* if they are a whole tier of the shipped suite; else NULL */
    long shard, shards; /* from 1 */
} tc_selection;

/* One invocation of the runner. */
typedef struct tc_part {
    const char *command, *started;
    double seconds;
} tc_part;

typedef struct tc_report {
    const char *suite_version;
    const char *suite_digest; /* of the case files that were read */
    const char *command;      /* as a shell would take it */
    const char *started;      /* ISO 8601, UTC */
    double seconds;
    tc_identity backend;
    const tc_waiver *waivers;
    size_t waiver_count;
    const char *const *errors; /* what went wrong outside any case; each fails the run */
    size_t error_count;
    const tc_result *results;
    size_t result_count;
    long repeat;      /* the runs of each case; 0 stands for 1 */
    const char *tier; /* if the run is a whole tier of the shipped suite; else NULL */
    const tc_set_result *sets;
    size_t set_count;
    const tc_missing_gradient *missing_gradients;
    size_t missing_gradient_count;
    const struct tc_bench *bench; /* NULL, or timings; `results` are then their checks */
    tc_selection selection;
    const char *const *options; /* KEY=VALUE, as the backend got them */
    size_t option_count;
    const tc_part *parts; /* if the results were merged or resumed: the runs that gave them */
    size_t part_count;
    const char *partial; /* NULL, or why cases did not run. It is among the errors too. */
} tc_report;

typedef struct tc_summary {
    size_t counts[TC_VERDICT_COUNT];
    size_t checked_by_sdk; /* of the passes */
    size_t varied;
} tc_summary;

typedef enum tc_outcome {
    TC_RUN_PASSED,  /* a case passed, and nothing unexpected happened */
    TC_RUN_FAILED,  /* a fail, crash, timeout, xpass or error */
    TC_RUN_NOTHING, /* neither: the backend itself passed no case */
} tc_outcome;

tc_summary tc_summarize(const tc_report *report);
tc_outcome tc_report_outcome(const tc_report *report);

/* True if the set has cases, and all passed. */
bool tc_set_is_met(const tc_set_result *set);
/* "On the quick tier, it conforms to inference; training in float16, float32.", or NULL for a run
 * that is no whole tier, and so can claim nothing. */
const char *tc_conformance_text(const tc_report *report, tc_arena *arena);

/* Creates `directory` if need be and checks that it can be written to. */
tc_status tc_report_prepare(const char *directory, tc_error *error);
/* Writes report.json, report.html and junit.xml. Each replaces an older one whole or not at all. */
tc_status tc_report_write(const tc_report *report, const char *directory, tc_error *error);

/* Appends the text of report.json. */
tc_status tc_json_render(const tc_report *report, tc_text *json, tc_error *error);
/* Appends, on one line, an object with just the keys of report.json that these results need. */
tc_status tc_json_render_results(const tc_result *results, size_t count, tc_text *json,
                                 tc_error *error);

/* Appends a result that is not a pass as lines for a terminal, with control characters escaped. */
void tc_result_describe(const tc_result *result, tc_text *text);
/* Appends `string` with control characters and invalid UTF-8 escaped. */
void tc_text_append_printable(tc_text *text, const char *string);
/* The same, but line feeds and tabs stay, as they do in a report. NULL gives "". */
const char *tc_printable_lines(tc_arena *arena, const char *string);

#endif

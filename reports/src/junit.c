/* junit.xml. A CI system that reads only this file must come to the runner's own verdict. */
#include "writers.h"

#include <string.h>

typedef enum mark { UNMARKED, FAILURE, ERROR, SKIPPED, MARK_COUNT } mark;

static const char *const mark_tags[MARK_COUNT] = {
    [FAILURE] = "failure", [ERROR] = "error", [SKIPPED] = "skipped"};

static const mark marks[TC_VERDICT_COUNT] = {
    [TC_PASS] = UNMARKED,         [TC_FAIL] = FAILURE,  [TC_CRASH] = ERROR,  [TC_TIMEOUT] = ERROR,
    [TC_NOT_SUPPORTED] = SKIPPED, [TC_XFAIL] = SKIPPED, [TC_XPASS] = FAILURE};

typedef struct writer {
    FILE *file;
    tc_arena scratch;
} writer;

/* A parser turns the raw line feeds and tabs of an attribute into spaces. */
static void write_escaped(writer *w, const char *string, bool in_attribute) {
    const char *special = in_attribute ? "&<>\"\n\t" : "&<>";
    for (const char *at = tc_printable_lines(&w->scratch, string); *at;) {
        size_t plain = strcspn(at, special);
        fwrite(at, 1, plain, w->file);
        at += plain;
        if (*at)
            fprintf(w->file, "&#%d;", *at++);
    }
}

static void write_attribute(writer *w, const char *name, const char *value) {
    fprintf(w->file, " %s=\"", name);
    write_escaped(w, value, true);
    fputc('"', w->file);
}

static void write_property(writer *w, const char *name, const char *value) {
    if (!value)
        return;
    fputs("<property", w->file);
    write_attribute(w, "name", name);
    write_attribute(w, "value", value);
    fputs("/>\n", w->file);
}

static void write_properties(writer *w, const tc_report *report) {
    const tc_identity *backend = &report->backend;
    fputs("<properties>\n", w->file);
    write_property(w, "backend", backend->name);
    write_property(w, "backend.version", backend->version);
    write_property(w, "device", backend->device);
    write_property(w, "driver", backend->driver);
    write_property(w, "profile", tc_profile_text(backend->profile));
    for (int i = 0; i < TC_RELAXATION_COUNT; i++)
        if (backend->relaxations >> i & 1)
            write_property(w, "relaxation", tc_relaxation_names[i]);
    write_property(w, "simulated", backend->simulated ? "true" : "false");
    for (size_t i = 0; i < backend->unchecked_count; i++)
        write_property(w, "unchecked", backend->unchecked[i]);
    write_property(w, "suite.version", report->suite_version);
    write_property(w, "suite.digest", report->suite_digest);
    write_property(w, "command", report->command);
    fputs("</properties>\n", w->file);
}

static void open_case(writer *w, const char *group, const char *name, double seconds) {
    fputs("<testcase", w->file);
    write_attribute(w, "classname", group);
    write_attribute(w, "name", name);
    write_attribute(w, "time", tc_seconds_text(&w->scratch, seconds));
    fputc('>', w->file);
}

static void write_mark(writer *w, mark kind, const char *type, const char *message,
                       const char *detail) {
    fprintf(w->file, "<%s", mark_tags[kind]);
    if (kind != SKIPPED)
        write_attribute(w, "type", type);
    write_attribute(w, "message", message);
    fputc('>', w->file);
    write_escaped(w, detail, false);
    fprintf(w->file, "</%s>", mark_tags[kind]);
}

static void close_case(writer *w) {
    fputs("</testcase>\n", w->file);
    tc_arena_free(&w->scratch);
}

static void write_result(writer *w, const tc_result *result) {
    const char *id = tc_or_empty(result->id), *status = tc_verdict_name(result->verdict);
    const char *family = tc_format(&w->scratch, "%.*s", (int)strcspn(id, "/["), id);
    open_case(w, family, id, result->seconds);
    if (marks[result->verdict] != UNMARKED) {
        tc_text detail = {.arena = &w->scratch};
        tc_result_describe(result, &detail);
        const char *type = result->failure ? result->failure->diagnosis : NULL;
        const char *cause = tc_or_empty(result->message ? result->message : result->waiver);
        write_mark(w, marks[result->verdict], type ? type : status,
                   tc_format(&w->scratch, "%s: %s", status, cause), tc_text_string(&detail));
    } else if (result->varies) {
        fputs("<system-out>", w->file);
        write_escaped(w, result->varies, false);
        fputs("</system-out>", w->file);
    } else if (result->checked_by_sdk) {
        fputs("<system-out>Checked by the SDK, not by the backend.</system-out>", w->file);
    }
    close_case(w);
}

/* What fails the run outside any case stands as a case of its own. */
static void write_run_error(writer *w, size_t number, const char *message) {
    open_case(w, "run", tc_format(&w->scratch, "error %zu", number), 0);
    write_mark(w, ERROR, "run", message, message);
    close_case(w);
}

static void write_totals(writer *w, const tc_report *report, size_t run_errors) {
    size_t marked[MARK_COUNT] = {[ERROR] = run_errors};
    for (size_t i = 0; i < report->result_count; i++)
        marked[marks[report->results[i].verdict]]++;
    fprintf(w->file, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"",
            report->result_count + run_errors, marked[FAILURE], marked[ERROR], marked[SKIPPED]);
    write_attribute(w, "time", tc_seconds_text(&w->scratch, report->seconds));
}

void tc_junit_write(const tc_report *report, FILE *file) {
    writer w = {.file = file};
    bool nothing_passed = tc_report_outcome(report) == TC_RUN_NOTHING;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite", file);
    write_attribute(&w, "name",
                    tc_format(&w.scratch, "tensor conformance: %s%s",
                              tc_or_empty(report->backend.name),
                              report->backend.simulated ? " (simulation)" : ""));
    write_totals(&w, report, report->error_count + nothing_passed);
    if (report->started)
        write_attribute(&w, "timestamp", report->started);
    fputs(">\n", file);
    write_properties(&w, report);

    for (size_t i = 0; i < report->error_count; i++)
        write_run_error(&w, i + 1, report->errors[i]);
    if (nothing_passed)
        write_run_error(&w, 1, "no case passed");
    for (size_t i = 0; i < report->result_count; i++)
        write_result(&w, &report->results[i]);
    fputs("</testsuite>\n</testsuites>\n", file);
    tc_arena_free(&w.scratch);
}

/* A result as lines for a terminal. */
#include "writers.h"

#include <inttypes.h>
#include <string.h>

enum { LABEL_WIDTH = 10 };

/* A label and its value, whose further lines align under the first. Nothing for no value. */
static void field(tc_text *text, tc_arena *scratch, const char *label, const char *value) {
    const char *line = tc_printable_lines(scratch, value);
    for (; *line; label = "") {
        size_t length = strcspn(line, "\n");
        tc_text_printf(text, "    %-*s", LABEL_WIDTH, label);
        tc_text_append(text, line, length);
        tc_text_append(text, "\n", 1);
        line += length + (line[length] == '\n');
    }
}

static void describe_mismatch(const tc_mismatch *mismatch, tc_text *text, tc_arena *scratch) {
    field(text, scratch, "output",
          tc_format(scratch, "%s (%" PRId64 " of %" PRId64 " wrong)", tc_or_empty(mismatch->output),
                    mismatch->wrong, mismatch->total));
    field(text, scratch, "where", mismatch->where);
    field(text, scratch, "worst at", mismatch->index);
    field(text, scratch, "expected", mismatch->expected);
    field(text, scratch, "actual", mismatch->actual);
    field(text, scratch, "allowed", mismatch->allowed);
}

static void describe_failure(const tc_failure *failure, tc_text *text, tc_arena *scratch) {
    const char *step = failure->step ? tc_format(scratch, "step %d", failure->step) : "step";
    field(text, scratch, step, failure->call);
    if (failure->mismatch)
        describe_mismatch(failure->mismatch, text, scratch);
    const char *rule = failure->rule;
    if (rule && failure->rule_text)
        rule = tc_format(scratch, "%s: %s", rule, failure->rule_text);
    field(text, scratch, "rule", rule);
    field(text, scratch, "log", failure->log);
    field(text, scratch, "repeat", failure->repeat);
}

void tc_result_describe(const tc_result *result, tc_text *text) {
    for (const char *letter = tc_verdict_name(result->verdict); *letter; letter++)
        tc_text_printf(text, "%c", *letter - 'a' + 'A');
    tc_text_append(text, " ", 1);
    tc_text_append_printable(text, result->id);
    if (result->failure && result->failure->diagnosis) {
        tc_text_printf(text, " (");
        tc_text_append_printable(text, result->failure->diagnosis);
        tc_text_printf(text, ")");
    }
    tc_text_append(text, "\n", 1);

    tc_arena scratch = {0};
    field(text, &scratch, "cause", result->message);
    field(text, &scratch, "varies", result->varies);
    field(text, &scratch, "waiver", result->waiver);
    if (result->failure)
        describe_failure(result->failure, text, &scratch);
    tc_arena_free(&scratch);
}

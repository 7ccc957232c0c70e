/* A comparison as lines for a terminal. */
#include "parts.h"

enum { MOST_WORSE = 6, MOST_OTHERS = 3, MOST_DRIFTS = 6 };

static void line(tc_text *text, int indent, const char *format, ...) TC_PRINTF(3, 4);
static void line(tc_text *text, int indent, const char *format, ...) {
    tc_text raw = {text->arena};
    va_list arguments;
    va_start(arguments, format);
    tc_text_vprintf(&raw, format, arguments);
    va_end(arguments);
    tc_text_printf(text, "%*s", indent, "");
    tc_text_append_printable(text, raw.data);
    tc_text_append(text, "\n", 1);
}

static void describe_entrant(tc_text *text, const char *role, const tc_entrant *entrant) {
    const tc_report *report = entrant->report;
    line(text, 0, "%s: %s (%s, %zu case%s)", role, entrant->path,
         tc_clipped(report->backend.name, text->arena), report->result_count,
         tc_plural(report->result_count));
}

static void describe_differences(tc_text *text, const tc_comparison *c) {
    tc_arena *arena = text->arena;
    const tc_fact *before = tc_facts_of(c->before->report, arena);
    const tc_fact *after = tc_facts_of(c->after->report, arena);
    size_t shown = 0;
    for (size_t i = 0; i < TC_FACT_COUNT; i++) {
        if (tc_same_text(before[i].value, after[i].value))
            continue;
        if (!shown++)
            line(text, 0, "The runs differ in:");
        line(text, 2, "%-14s %s -> %s", before[i].name,
             before[i].value ? tc_clipped(before[i].value, arena) : "(none)",
             after[i].value ? tc_clipped(after[i].value, arena) : "(none)");
    }
    if (!shown)
        line(text, 0, "The backend, its terms and the suite are the same.");
}

static void describe_change(tc_text *text, const tc_change *change) {
    tc_arena *arena = text->arena;
    const char *subject = tc_clipped(change->subject, arena);
    const char *detail = tc_clipped(change->detail, arena);
    const char *transition = tc_transition_text(change, arena);
    if (!transition) {
        line(text, 2, "%s%s%s", subject, *detail ? ": " : "", detail);
        return;
    }
    line(text, 4, "%s: %s", subject, transition);
    if (*detail)
        line(text, 6, "%s", detail);
}

static void describe_kind(tc_text *text, const tc_change_name *name, const tc_changes *changes) {
    static const char *const marks[] = {
        [TC_WORSE] = "WORSE", [TC_BETTER] = "BETTER", [TC_NEITHER] = "NOTE"};
    size_t most = name->effect == TC_WORSE ? MOST_WORSE : MOST_OTHERS;
    tc_digest digest = tc_digest_of(changes, most, text->arena);
    tc_text_printf(text, "\n%s  %s: %zu\n", marks[name->effect], name->title, changes->count);
    for (const tc_cluster *at = digest.clusters; at < digest.clusters + digest.count; at++) {
        if (at->heading)
            line(text, 2, "%s", at->heading);
        for (size_t i = 0; i < at->shown; i++)
            describe_change(text, at->changes[i]);
    }
    if (digest.rest)
        line(text, 2, "%s", digest.rest);
}

static void describe_drift(tc_text *text, const tc_comparison *c) {
    tc_arena *arena = text->arena;
    tc_text_printf(text, "\n%s\n", tc_accuracy_text(c, arena));
    for (size_t i = 0; i < tc_rises_of(c) && i < MOST_DRIFTS; i++) {
        const tc_drift *drift = &c->drifts[i];
        line(text, 2, "%s:%s: %s", tc_clipped(drift->op, arena), tc_dtype_name(drift->dtype),
             tc_drift_text(drift, arena));
        line(text, 4, "most in %s", tc_clipped(drift->example, arena));
    }
}

void tc_comparison_describe(const tc_comparison *c, tc_text *text) {
    describe_entrant(text, "Old", c->before);
    describe_entrant(text, "New", c->after);
    describe_differences(text, c);
    for (tc_change_kind kind = 0; kind < TC_CHANGE_KIND_COUNT; kind++)
        if (c->changes[kind].count)
            describe_kind(text, &tc_change_names[kind], &c->changes[kind]);
    describe_drift(text, c);
    tc_text_printf(text, "\n%s\n", tc_gate_text(c, text->arena));
}

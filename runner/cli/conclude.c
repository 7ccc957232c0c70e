/* The end of a run or a merge: the summary, the files and the exit status. */
#include "cli/cli.h"

void tc_close_report(tc_report *report, tc_words *errors, tc_arena *arena) {
    for (size_t i = 0; i < report->set_count; i++)
        if (report->sets[i].required && !tc_set_is_met(&report->sets[i]))
            TC_PUSH(arena, errors->items, errors->count,
                    tc_shortfall_text(&report->sets[i], arena));
    report->errors = errors->items;
    report->error_count = errors->count;
    tc_find_missing_gradients(report, arena);
}

static void print_variation(const tc_report *report, size_t count) {
    printf("Each case ran %ld times, and %zu of them varied%s\n", report->repeat, count,
           count ? ":" : ".");
    tc_arena arena = {0};
    size_t shown = 0;
    for (size_t i = 0; i < report->result_count && shown < TC_MOST_SHOWN; i++) {
        const tc_result *result = &report->results[i];
        if (result->varies)
            tc_print_lines(stdout, "    ", tc_format(&arena, "%s: %s", result->id, result->varies));
        shown += result->varies != NULL;
    }
    if (count > shown)
        printf("    The others are in the reports.\n");
    tc_arena_free(&arena);
}

static void print_summary(const tc_report *report) {
    tc_summary summary = tc_summarize(report);
    printf("%zu cases in %.1f s: %zu pass", report->result_count, report->seconds,
           summary.counts[TC_PASS]);
    if (summary.checked_by_sdk)
        printf(" (%zu of them checked by the SDK)", summary.checked_by_sdk);
    for (int verdict = TC_FAIL; verdict < TC_VERDICT_COUNT; verdict++)
        if (summary.counts[verdict] || verdict == TC_FAIL || verdict == TC_NOT_SUPPORTED)
            printf(", %zu %s", summary.counts[verdict], tc_verdict_name((tc_verdict)verdict));
    printf("\n");
    if (report->repeat > 1)
        print_variation(report, summary.varied);
    tc_print_conformance(report);
    for (int i = 0; i < TC_RELAXATION_COUNT; i++)
        if (report->backend.relaxations >> i & 1)
            printf("The backend declares the relaxation %s.\n", tc_relaxation_names[i]);
    size_t idle = 0;
    for (size_t i = 0;
         i < report->waiver_count && report->selection.shards == 1 && !report->partial; i++)
        if (!report->waivers[i].matched && idle++ < TC_MOST_SHOWN)
            tc_print_lines(stdout, "No case of this run matches the known failure ",
                           report->waivers[i].pattern);
    if (report->backend.simulated)
        printf("This is a simulation. It is no evidence about a real device.\n");
}

bool tc_conclude(const tc_command *command, const tc_report *report) {
    /* First, since the terminal may be gone or stuck. */
    tc_error error;
    bool written = tc_report_write(report, command->out, &error) == TC_OK;
    print_summary(report);
    for (size_t i = 0; i < report->error_count && i < TC_MOST_SHOWN; i++)
        tc_complain(TC_EXIT_FAILED, "%s", report->errors[i]);
    if (written)
        tc_print_lines(stdout, report->partial ? "Partial report: " : "Report: ",
                       tc_format(command->arena, "%s/report.html", command->out));
    else
        tc_complain(TC_EXIT_USAGE, "%s", error.message);
    return written;
}

int tc_exit_status(const tc_report *report) {
    if (tc_report_outcome(report) == TC_RUN_NOTHING)
        return tc_complain(TC_EXIT_NOTHING, "the backend itself passed no case");
    return tc_report_outcome(report) == TC_RUN_PASSED ? TC_EXIT_PASSED : TC_EXIT_FAILED;
}

/* The top of the scoreboard: what each run claims and with what reservations, its counts, and what
 * it ran on. */
#include "board.h"

enum { MOST_REASONS = 12, MOST_ERRORS = 3 };

static void put_mark(tc_board *board, tc_tone tone, const char *title, const char *text) {
    tc_text_printf(&board->html, "<p class='mark %s'><b>%s</b> ", tc_tone_names[tone].class_name,
                   title);
    tc_board_put(board, "", text, "</p>");
}

static void put_claim(tc_board *board, const tc_report *report) {
    const char *claim = tc_conformance_text(report, board->arena);
    tc_board_put(board, "", claim ? claim : "None: the run is not a whole tier.", "");
}

static void put_marks(tc_board *board, const tc_report *report) {
    const char *partial = report->partial;
    const tc_selection *selection = &report->selection;
    size_t start = board->html.length;
    if (report->backend.simulated)
        put_mark(board, TC_TONE_WAIVED, "Simulation.", "No evidence about a real device.");
    if (partial)
        put_mark(board, TC_TONE_FAILED, "Partial.", partial);
    if (selection->shards > 1)
        put_mark(board, TC_TONE_WAIVED, "One shard.",
                 tc_format(board->arena, "%ld of %ld", selection->shard, selection->shards));
    for (int i = 0; i < TC_RELAXATION_COUNT; i++)
        if (report->backend.relaxations >> i & 1)
            put_mark(board, TC_TONE_WAIVED, "Relaxation.", tc_relaxation_names[i]);
    if (report->backend.unchecked_count)
        put_mark(
            board, TC_TONE_WAIVED, "Not checked.",
            tc_joined(report->backend.unchecked, report->backend.unchecked_count, board->arena));
    size_t errors = 0;
    for (size_t i = 0; i < report->error_count; i++)
        if (!tc_same_text(report->errors[i], partial) && errors++ < MOST_ERRORS)
            put_mark(board, TC_TONE_FAILED, "Error.", tc_clipped(report->errors[i], board->arena));
    if (errors > MOST_ERRORS)
        tc_text_printf(&board->html, "<p>Its own report has all %zu errors.</p>", errors);
    if (board->html.length == start)
        tc_text_printf(&board->html, "None");
}

/* By the cases that were waived, since one reason may have thousands of patterns. */
static void put_waivers(tc_board *board, const tc_report *report) {
    struct {
        const char *reason;
        size_t cases;
    } reasons[MOST_REASONS + 1] = {0}; /* the last stands for all others */
    size_t count = 0;
    for (size_t i = 0; i < report->result_count; i++) {
        const tc_result *result = &report->results[i];
        if (result->verdict != TC_XFAIL && result->verdict != TC_XPASS)
            continue;
        size_t at = 0;
        while (at < count && !tc_same_text(reasons[at].reason, result->waiver))
            at++;
        if (at == count && count < MOST_REASONS)
            reasons[count++].reason = result->waiver;
        reasons[at].cases++;
    }
    reasons[MOST_REASONS].reason = "for other reasons, which its own report lists";
    for (size_t i = 0; i <= MOST_REASONS; i++)
        if (reasons[i].cases)
            put_mark(board, TC_TONE_WAIVED,
                     tc_format(board->arena, "%zu case%s:", reasons[i].cases,
                               tc_plural(reasons[i].cases)),
                     reasons[i].reason);
    if (!count)
        tc_text_printf(&board->html, "<p>No case is waived.</p>");
    if (report->waiver_count)
        tc_text_printf(&board->html, "<p class='hint'>Its known failures have %zu pattern%s.</p>",
                       report->waiver_count, tc_plural(report->waiver_count));
}

static void put_row(tc_board *board, const char *title,
                    void (*put_cell)(tc_board *board, const tc_report *report)) {
    tc_text_printf(&board->html, "<tr><th scope='row'>%s</th>", title);
    for (size_t i = 0; i < board->count; i++) {
        tc_text_printf(&board->html, "<td>");
        put_cell(board, board->entrants[i].report);
        tc_text_printf(&board->html, "</td>");
    }
    tc_text_printf(&board->html, "</tr>\n");
}

/* `verdict` may be TC_VERDICT_COUNT, for the passes that were the SDK's. */
static void put_count_row(tc_board *board, const char *title, tc_verdict verdict, tc_tone tone) {
    tc_text_printf(&board->html,
                   "<tr class='%s'><th scope='row'><span class='sign' aria-hidden='true'>%s</span>"
                   "%s</th>",
                   tc_tone_names[tone].class_name, tc_tone_names[tone].sign, title);
    for (size_t i = 0; i < board->count; i++) {
        tc_summary summary = tc_summarize(board->entrants[i].report);
        summary.counts[TC_PASS] -= summary.checked_by_sdk;
        size_t count =
            verdict < TC_VERDICT_COUNT ? summary.counts[verdict] : summary.checked_by_sdk;
        tc_text_printf(&board->html, "<td class='%s'>%zu</td>", count ? "some" : "none", count);
    }
    tc_text_printf(&board->html, "</tr>\n");
}

static void put_total(tc_board *board, const tc_report *report) {
    tc_text_printf(&board->html, "%zu", report->result_count);
}

static void put_counts(tc_board *board) {
    put_row(board, "Cases", put_total);
    put_count_row(board, "passed", TC_PASS, TC_TONE_PASSED);
    put_count_row(board, "by the SDK", TC_VERDICT_COUNT, TC_TONE_SDK);
    put_count_row(board, "unsupported", TC_NOT_SUPPORTED, TC_TONE_UNSUPPORTED);
    put_count_row(board, "failed as waived", TC_XFAIL, TC_TONE_WAIVED);
    put_count_row(board, "failed", TC_FAIL, TC_TONE_FAILED);
    put_count_row(board, "crashed", TC_CRASH, TC_TONE_FAILED);
    put_count_row(board, "timed out", TC_TIMEOUT, TC_TONE_FAILED);
    put_count_row(board, "passed unexpectedly", TC_XPASS, TC_TONE_FAILED);
}

static void put_started(tc_board *board, const tc_report *report) {
    tc_board_put(board, "", tc_clipped(report->started, board->arena), "");
}

static void put_command(tc_board *board, const tc_report *report) {
    tc_board_put(board, "<code>", report->command, "</code>");
}

static void put_facts(tc_board *board) {
    const tc_fact **facts = TC_NEW(board->arena, const tc_fact *, board->count);
    for (size_t i = 0; i < board->count; i++)
        facts[i] = tc_facts_of(board->entrants[i].report, board->arena);
    for (size_t row = 0; row < TC_FACT_COUNT; row++) {
        bool differs = false;
        for (size_t i = 1; i < board->count; i++)
            differs |= !tc_same_text(facts[i][row].value, facts[0][row].value);
        if (!differs && !facts[0][row].value)
            continue;
        tc_text_printf(&board->html, "<tr><th scope='row'>%s%s</th>", facts[0][row].name,
                       differs ? " <b>differs</b>" : "");
        for (size_t i = 0; i < board->count; i++) {
            const char *value = facts[i][row].value;
            tc_board_put(board, "<td>", value ? tc_clipped(value, board->arena) : "–", "</td>");
        }
        tc_text_printf(&board->html, "</tr>\n");
    }
    put_row(board, "started", put_started);
    put_row(board, "command", put_command);
}

void tc_board_put_runs(tc_board *board) {
    tc_text_printf(&board->html, "<section><h2 id='runs-title'>The runs</h2>\n");
    tc_board_open_table(board, "runs", "Run");
    tc_text_printf(&board->html, "<tbody>");
    put_row(board, "Claim", put_claim);
    put_row(board, "Reservations", put_marks);
    put_row(board, "Waivers", put_waivers);
    tc_text_printf(&board->html, "</tbody>\n<tbody class='counts'>");
    put_counts(board);
    tc_text_printf(&board->html, "</tbody>\n<tbody class='facts'>");
    put_facts(board);
    tc_text_printf(&board->html, "</tbody></table></div></section>\n");
}

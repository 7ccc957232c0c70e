/* The scoreboard's table of ops: a row for each, and under it one for each of its dtypes. */
#include "board.h"

#include <math.h>
#include <stdlib.h>

/* A case's use of an op, in one of the runs. */
typedef struct sighting {
    const tc_use *use;
    const tc_result *result;
    size_t run;
} sighting;

typedef struct cell {
    size_t counts[TC_TONE_COUNT];
    size_t shares; /* of the budget, in cases that passed */
    double worst, total;
} cell;

/* A case that went wrong at one op says nothing, good or bad, about its others. */
static tc_tone tone_of(const sighting *seen) {
    const tc_result *result = seen->result;
    if (result->verdict == TC_PASS)
        return result->checked_by_sdk ? TC_TONE_SDK : TC_TONE_PASSED;
    for (size_t i = 0; !seen->use->blamed && i < result->use_count; i++)
        if (result->uses[i].blamed)
            return TC_TONE_UNSETTLED;
    if (result->verdict == TC_NOT_SUPPORTED)
        return TC_TONE_UNSUPPORTED;
    return result->verdict == TC_XFAIL ? TC_TONE_WAIVED : TC_TONE_FAILED;
}

/* A case's uses of one op are then together, with the worst first. */
static int in_order(const void *left, const void *right) {
    const sighting *a = left;
    const sighting *b = right;
    int order = strcmp(a->use->op, b->use->op);
    if (order || a->run != b->run)
        return order ? order : (int)a->run - (int)b->run;
    if (a->result != b->result)
        return a->result < b->result ? -1 : 1;
    return (int)tone_of(a) - (int)tone_of(b);
}

static sighting *sightings_of(tc_board *board, size_t *count) {
    sighting *all = NULL;
    *count = 0;
    for (size_t run = 0; run < board->count; run++) {
        const tc_report *report = board->entrants[run].report;
        for (size_t i = 0; i < report->result_count; i++)
            for (size_t j = 0; j < report->results[i].use_count; j++)
                TC_PUSH(board->arena, all, *count,
                        ((sighting){&report->results[i].uses[j], &report->results[i], run}));
    }
    if (all)
        qsort(all, *count, sizeof *all, in_order);
    return all;
}

static void note_share(cell *into, const sighting *seen) {
    if (seen->use->has_budget && tc_works(seen->result)) {
        into->shares++;
        into->total += seen->use->budget_used;
        into->worst = fmax(into->worst, seen->use->budget_used);
    }
}

static void put_cell(tc_board *board, const cell *at) {
    tc_text *html = &board->html;
    size_t shown = 0;
    for (tc_tone tone = 0; tone < TC_TONE_COUNT; tone++) {
        if (!at->counts[tone])
            continue;
        if (!shown++)
            tc_text_printf(html, "<td class='%s'>%s%zu", tc_tone_names[tone].class_name,
                           tc_tone_names[tone].sign, at->counts[tone]);
        else
            tc_text_printf(html, " <i>%s%zu</i>", tc_tone_names[tone].sign, at->counts[tone]);
    }
    if (!shown)
        tc_text_printf(html, "<td>–");
    double mean = at->shares ? at->total / (double)at->shares : 0;
    if (at->shares)
        tc_text_printf(html, " <small style='--share:%.2f'>%.3f / %.3f</small>", mean, mean,
                       at->worst);
    tc_text_printf(html, "</td>");
}

static bool results_differ(const cell *row, size_t count) {
    for (size_t run = 1; run < count; run++)
        if (memcmp(row[run].counts, row[0].counts, sizeof row->counts) != 0)
            return true;
    return false;
}

static void put_row(tc_board *board, const char *name, const cell *row) {
    tc_board_put(board, "<tr><th scope='row'>", name, "</th>");
    for (size_t run = 0; run < board->count; run++)
        put_cell(board, &row[run]);
    tc_text_printf(&board->html, "</tr>\n");
}

static void put_op(tc_board *board, const sighting *first, const sighting *end) {
    cell whole[TC_MOST_ENTRANTS] = {0};
    cell parts[TC_DTYPE_COUNT][TC_MOST_ENTRANTS] = {0};
    tc_dtypes dtypes = 0;
    for (const sighting *seen = first; seen < end; seen++) {
        tc_tone tone = tone_of(seen);
        cell *part = &parts[seen->use->dtype][seen->run];
        part->counts[tone]++;
        whole[seen->run].counts[tone] += seen == first || seen[-1].result != seen->result;
        note_share(part, seen);
        note_share(&whole[seen->run], seen);
        dtypes |= TC_ONLY(seen->use->dtype);
    }
    bool differs = false;
    for (tc_dtype dtype = 0; dtype < TC_DTYPE_COUNT; dtype++)
        differs |= results_differ(parts[dtype], board->count);
    tc_text_printf(&board->html, differs ? "<tbody class='differs'>" : "<tbody>");
    put_row(board, tc_clipped(first->use->op, board->arena), whole);
    for (tc_dtype dtype = 0; dtype < TC_DTYPE_COUNT; dtype++)
        if (dtypes & TC_ONLY(dtype))
            put_row(board, dtype == TC_UNDEFINED ? "no dtype" : tc_dtype_name(dtype), parts[dtype]);
    tc_text_printf(&board->html, "</tbody>\n");
}

void tc_board_put_ops(tc_board *board) {
    tc_text *html = &board->html;
    tc_text_printf(html, "<section><h2 id='ops-title'>Ops and dtypes</h2>\n"
                         "<p class='hint'>A cell counts its cases, worst first. On its right are "
                         "the mean (also as a bar) and the worst share of the error budget that "
                         "its passing cases used: 0 is exact, and 1 is the limit. Budgets differ "
                         "with the profile and the relaxations.</p>\n<ul class='legend'>");
    for (tc_tone tone = 0; tone < TC_TONE_COUNT; tone++)
        tc_text_printf(html, "<li class='%s'><span class='sign'>%s</span>%s</li>",
                       tc_tone_names[tone].class_name, tc_tone_names[tone].sign,
                       tc_tone_names[tone].label);
    tc_text_printf(html, "</ul>\n<div id='choices' class='controls' hidden>"
                         "<input id='op' type='search' aria-label='Find an op' "
                         "placeholder='Find an op'>"
                         "<label><input id='differing' type='checkbox'> Only where results differ"
                         "</label><label><input id='dtypes' type='checkbox'> Every dtype</label>"
                         "</div>\n<p id='listed' class='hint' role='status'></p>\n");
    tc_board_open_table(board, "ops", "Op");
    size_t count;
    const sighting *all = sightings_of(board, &count);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && strcmp(all[end].use->op, all[first].use->op) == 0;)
            end++;
        put_op(board, &all[first], &all[end]);
    }
    tc_text_printf(html, "</table></div></section>\n");
}

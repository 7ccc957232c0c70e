/* The scoreboard's account of what changed from the first run to the second. */
#include "board.h"

enum { MOST_CHANGES = 20, MOST_DRIFTS = 40 }; /* of a kind */

static void put_change(tc_board *board, const tc_change *change) {
    const char *transition = tc_transition_text(change, board->arena);
    tc_board_put(board, "<li><code>", tc_clipped(change->subject, board->arena), "</code>");
    if (transition)
        tc_board_put(board, " <span>", transition, "</span>");
    if (change->detail)
        tc_board_put(board, "<small>", tc_clipped(change->detail, board->arena), "</small>");
    tc_text_printf(&board->html, "</li>\n");
}

static void put_kind(tc_board *board, const tc_change_name *name, const tc_changes *changes) {
    static const struct {
        const char *class_name, *word;
    } effects[] = {[TC_WORSE] = {"failed", "Worse"},
                   [TC_BETTER] = {"passed", "Better"},
                   [TC_NEITHER] = {"unsupported", "Note"}};
    tc_digest digest = tc_digest_of(changes, MOST_CHANGES, board->arena);
    tc_text_printf(
        &board->html, "<details id='%s' class='change %s'%s><summary><b>%s</b> %s: %zu</summary>\n",
        name->key, effects[name->effect].class_name, name->effect == TC_WORSE ? " open" : "",
        effects[name->effect].word, name->title, changes->count);
    for (const tc_cluster *at = digest.clusters; at < digest.clusters + digest.count; at++) {
        if (at->heading)
            tc_board_put(board, "<h3>", at->heading, "</h3>");
        tc_text_printf(&board->html, "<ul>\n");
        for (size_t i = 0; i < at->shown; i++)
            put_change(board, at->changes[i]);
        tc_text_printf(&board->html, "</ul>\n");
    }
    if (digest.rest)
        tc_board_put(board, "<p class='hint'>", digest.rest, "</p>");
    tc_text_printf(&board->html, "</details>\n");
}

static void put_drift(tc_board *board, const tc_comparison *c) {
    size_t rises = tc_rises_of(c);
    const char *text = tc_accuracy_text(c, board->arena);
    if (!rises) {
        tc_board_put(board, "<p id='drift' class='change'>", text, "</p>\n");
        return;
    }
    tc_board_put(board, "<details id='drift' class='change waived'><summary><b>Drift</b> ", text,
                 "</summary>\n<ul>\n");
    for (size_t i = 0; i < rises && i < MOST_DRIFTS; i++) {
        const tc_drift *drift = &c->drifts[i];
        tc_board_put(board, "<li><code>", tc_clipped(drift->op, board->arena), ":");
        tc_board_put(board, tc_dtype_name(drift->dtype), NULL, "</code>");
        tc_board_put(board, " <span>", tc_drift_text(drift, board->arena), "</span>");
        tc_board_put(board, "<small>most in ", tc_clipped(drift->example, board->arena),
                     "</small></li>\n");
    }
    tc_text_printf(&board->html, "</ul>");
    if (rises > MOST_DRIFTS)
        tc_text_printf(&board->html, "<p class='hint'>and %zu more; compare --json has all</p>",
                       rises - MOST_DRIFTS);
    tc_text_printf(&board->html, "</details>\n");
}

void tc_board_put_changes(tc_board *board, const tc_comparison *c) {
    tc_text_printf(&board->html,
                   "<section id='changes'><h2>Changes from A to B</h2>\n<div class='panel'>\n");
    size_t start = board->html.length;
    for (tc_change_kind kind = 0; kind < TC_CHANGE_KIND_COUNT; kind++)
        if (c->changes[kind].count)
            put_kind(board, &tc_change_names[kind], &c->changes[kind]);
    if (board->html.length == start)
        tc_text_printf(&board->html, "<p class='change'>No case changed its status.</p>\n");
    put_drift(board, c);
    tc_text_printf(&board->html, "</div></section>\n");
}

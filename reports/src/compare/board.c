/* scoreboard.html as a whole. It holds sums and examples, so its size does not follow the cases'.
 */
#include "board.h"

extern const char tc_page_style[], tc_board_style[], tc_board_script[];

const tc_tone_name tc_tone_names[TC_TONE_COUNT] = {
    [TC_TONE_FAILED] = {"failed", "✕", "failed"},
    [TC_TONE_WAIVED] = {"waived", "!", "known failure"},
    [TC_TONE_UNSUPPORTED] = {"unsupported", "∅", "unsupported"},
    [TC_TONE_PASSED] = {"passed", "✓", "passed"},
    [TC_TONE_SDK] = {"sdk", "◇", "answered by the SDK"},
    [TC_TONE_UNSETTLED] = {"unsettled", "?", "stopped at another op"},
};

void tc_board_put(tc_board *board, const char *open, const char *text, const char *close) {
    tc_text_printf(&board->html, "%s", open);
    tc_append_xml_line(&board->html, text);
    tc_text_printf(&board->html, "%s", close);
}

void tc_board_open_table(tc_board *board, const char *id, const char *corner) {
    tc_text_printf(&board->html,
                   "<div class='panel board' tabindex='0' role='region' aria-labelledby='%s-title'>"
                   "<table id='%s' style='--columns:%zu'>\n<thead><tr><th scope='col'>%s</th>",
                   id, id, board->count, corner);
    for (size_t i = 0; i < board->count; i++) {
        const tc_entrant *entrant = &board->entrants[i];
        tc_text_printf(&board->html, "<th scope='col'><span class='letter'>%c</span> ",
                       (int)('A' + i));
        tc_board_put(board, "", tc_clipped(entrant->report->backend.name, board->arena), "");
        tc_board_put(board, "<small>", entrant->path, "</small></th>");
    }
    tc_text_printf(&board->html, "</tr></thead>\n");
}

static void put_headline(tc_board *board, const tc_comparison *comparison) {
    static const struct {
        tc_tone tone;
        const char *text;
    } headlines[] = {
        [TC_GATE_NO_WORSE] = {TC_TONE_PASSED, "B is no worse than A"},
        [TC_GATE_WORSE] = {TC_TONE_FAILED, "B is worse than A"},
        [TC_GATE_UNRELATED] = {TC_TONE_UNSUPPORTED, "A and B cannot be compared"},
    };
    tc_text_printf(&board->html, "<header><p class='eyebrow'>Tensor conformance scoreboard</p>\n");
    if (!comparison) {
        tc_text_printf(&board->html, "<h1>%zu runs side by side</h1></header>\n", board->count);
        return;
    }
    tc_gate gate = tc_gate_of(comparison);
    const tc_tone_name *tone = &tc_tone_names[headlines[gate].tone];
    tc_text_printf(&board->html,
                   "<h1 class='%s'><span class='sign' aria-hidden='true'>%s</span>%s</h1>\n",
                   tone->class_name, tone->sign, headlines[gate].text);
    tc_board_put(board, "<p>", tc_gate_text(comparison, board->arena),
                 " <a href='#changes'>See the changes</a>.</p></header>\n");
}

static void put_page(tc_board *board, const tc_comparison *comparison) {
    tc_text_printf(&board->html,
                   "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
                   "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
                   "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; "
                   "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
                   "<title>Tensor conformance scoreboard</title>\n<style>\n%s%s</style>\n</head>\n"
                   "<body>\n<script>document.body.className = 'scripted'</script>\n<main "
                   "class='scoreboard'>\n",
                   tc_page_style, tc_board_style);
    put_headline(board, comparison);
    tc_board_put_runs(board);
    if (comparison)
        tc_board_put_changes(board, comparison);
    tc_board_put_ops(board);
    tc_text_printf(&board->html, "</main>\n<script>\n%s</script>\n</body>\n</html>\n",
                   tc_board_script);
}

tc_status tc_scoreboard_write(const tc_entrant *entrants, size_t count,
                              const tc_comparison *comparison, const char *directory,
                              tc_error *error) {
    TC_TRY(tc_report_prepare(directory, error));
    tc_arena arena = {0};
    tc_board board = {{&arena}, &arena, entrants, count};
    put_page(&board, comparison);
    tc_status status = tc_replace_file(directory, "scoreboard.html", board.html.data, error);
    tc_arena_free(&arena);
    return status;
}

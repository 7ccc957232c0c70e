/* The parts of scoreboard.html. Text from a report goes through tc_append_xml_line, and so stands
 * only between tags. */
#ifndef TC_BOARD_H
#define TC_BOARD_H

#include "parts.h"

typedef struct tc_board {
    tc_text html;
    tc_arena *arena;
    const tc_entrant *entrants;
    size_t count;
} tc_board;

/* Worst first, as on report.html. */
typedef enum tc_tone {
    TC_TONE_FAILED,
    TC_TONE_WAIVED,
    TC_TONE_UNSUPPORTED,
    TC_TONE_PASSED,
    TC_TONE_SDK,
    TC_TONE_UNSETTLED,
    TC_TONE_COUNT
} tc_tone;

/* A sign says what the colour of the class says. */
typedef struct tc_tone_name {
    const char *class_name, *sign, *label;
} tc_tone_name;

extern const tc_tone_name tc_tone_names[TC_TONE_COUNT];

/* Appends `text` between markup of our own. */
void tc_board_put(tc_board *board, const char *open, const char *text, const char *close);
/* Opens a table with a column for each entrant, after one that is headed `corner`. */
void tc_board_open_table(tc_board *board, const char *id, const char *corner);

void tc_board_put_runs(tc_board *board);
void tc_board_put_changes(tc_board *board, const tc_comparison *comparison);
void tc_board_put_ops(tc_board *board);

#endif

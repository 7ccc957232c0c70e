/* Outputs that are too large to hold, a piece at a time. Each op has its one definition here too.
 *
 * What makes this fast is that the inputs repeat with a short period. Along most axes the right
 * answer then does so too, and a stretch of a result that has the very bits of the stretch before
 * it takes the same verdict. Every other stretch is evaluated. */
#ifndef TC_PIECES_H
#define TC_PIECES_H

#include <tc/reference.h>

typedef struct tc_pieces tc_pieces;

bool tc_op_has_pieces(const char *op);
/* True of more ops: tc_evaluate_piece is cheap for a few elements, if not for all of them. */
bool tc_op_has_windows(const char *op);

/* Prepares a call that is no composition, of an op that has windows, with all attributes known.
 * Its inputs are whole, or have this period. The statuses are those of tc_infer. */
tc_status tc_open_pieces(const tc_call *call, int64_t period, tc_settings settings, tc_arena *arena,
                         tc_pieces **pieces, tc_error *error);

/* An array with the type of that output, which holds only the elements in `window`. The statuses
 * are those of tc_evaluate. */
tc_status tc_evaluate_piece(tc_pieces *pieces, int32_t output, tc_range window, tc_arena *arena,
                            tc_array **piece, tc_error *error);

/* As tc_compare, where `actual` holds the elements in `window`. The worst element is given by its
 * index in the whole output, and is one near the first that is wrong. `marks` is NULL, or a
 * zero byte per element of the window, which is set as by tc_mark_wrong. */
tc_status tc_compare_piece(tc_pieces *pieces, int32_t output, tc_range window, const void *actual,
                           const void *poison, uint8_t *marks, tc_comparison *found,
                           tc_error *error);

#endif

/* A case is evaluated in its rehearsal, in each mode and in each repeat, mostly on the same bits.
 * A step's last result is kept with a copy of its inputs, and stands only for those very bits. */
#ifndef TC_PRECEDENTS_H
#define TC_PRECEDENTS_H

#include <tc/reference.h>

/* Of one case. A step that would pass this is evaluated each time. */
enum { TC_MOST_PRECEDENT_BYTES = 32 << 20 };

typedef struct tc_precedents tc_precedents;

/* All that is kept goes into `arena`. */
tc_precedents *tc_precedents_new(int32_t steps, tc_arena *arena);

/* True if each input of a call on arrays is no more than its bits: it has no bounds. */
bool tc_takes_only_bits(const tc_call *bound, tc_arena *arena);

/* tc_evaluate, for the call that is step `step`. The outputs may be shared with earlier and later
 * answers, so their elements must stay as they are. `precedents` may be NULL. */
tc_status tc_evaluate_or_recall(tc_precedents *precedents, int32_t step, const tc_call *bound,
                                tc_settings settings, tc_arena *arena, tc_arrays *outputs,
                                tc_error *error);

#endif

/* The reports of all shards of a run, as one. */
#ifndef TC_MERGE_H
#define TC_MERGE_H

#include "results/read.h"

/* Refuses shards that are missing, doubled, partial or of another run. Fills in all but the
 * command, the sets, the errors and the missing gradients. Sorts `shards` by their number. */
tc_status tc_merge_shards(tc_filed_report *shards, size_t count, tc_arena *arena, tc_report *merged,
                          tc_error *error);

#endif

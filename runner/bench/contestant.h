/* One backend of a benchmark. Its worker is stopped by a signal between its turns, so that threads
 * which spin while they wait for work take no time from another's turn. */
#ifndef TC_CONTESTANT_H
#define TC_CONTESTANT_H

#include "bench/workload.h"
#include "judge/process.h"

typedef struct tc_contestant {
    const char *name;
    tc_launch launch;
    tc_process worker;

    /* For the current workload: */
    tc_timing *timing;
    tc_arena *lasting; /* for the texts of the timing */
    tc_reply reply;    /* the last */
    int64_t iteration; /* the next */
} tc_contestant;

void tc_pause(const tc_contestant *c);
void tc_resume(const tc_contestant *c);

/* Takes it out of the current workload, with this verdict. Gives TC_FAILED. */
tc_status tc_disqualify(tc_contestant *c, tc_verdict verdict, const char *format, ...)
    TC_PRINTF(3, 4);

/* Each of these needs it resumed, and disqualifies it unless it gives TC_OK. */

tc_status tc_enter(tc_contestant *c, const tc_workload *workload);
tc_status tc_iterate(tc_contestant *c, int64_t count);
/* Elements of a result, which must have the type `due`. */
tc_status tc_fetch_result(tc_contestant *c, int32_t result, const tc_type *due, int64_t first,
                          int64_t count, void *elements);
tc_status tc_leave(tc_contestant *c);

#endif

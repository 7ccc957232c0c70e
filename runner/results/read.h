/* report.json, read back into the model. Unknown keys are passed over, as format 1 may gain some.
 */
#ifndef TC_READ_H
#define TC_READ_H

#include "loader/json.h"

#include <tc/report.h>

enum { TC_MAX_REPORT_BYTES = 512 << 20 };

typedef struct tc_filed_report {
    const char *path;
    tc_report report; /* without its timings */
    bool has_timings;
} tc_filed_report;

/* `path` is a report.json, or the folder that holds it. */
tc_status tc_read_report(const char *path, tc_arena *arena, tc_filed_report *filed,
                         tc_error *error);
/* Each borrows its strings from `json`. The second fills in the results alone. */
tc_status tc_report_from_json(const tc_json *json, tc_arena *arena, tc_report *report,
                              tc_error *error);
tc_status tc_results_from_json(const tc_json *json, tc_arena *arena, tc_report *report,
                               tc_error *error);

#endif

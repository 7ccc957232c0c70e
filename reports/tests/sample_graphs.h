/* The graphs of the sample reports. */
#ifndef TC_SAMPLE_GRAPHS_H
#define TC_SAMPLE_GRAPHS_H

#include <tc/report.h>

/* Gives the report three cases with graphs: `leak`, `tangle`, and one that is all `hostile`. */
void tc_sample_graphs(tc_report *report, const char *hostile, tc_arena *arena);
/* Writes N.dot and N.svg for the case at each position N. */
tc_status tc_write_sample_graphs(const tc_report *report, const char *directory, tc_arena *arena,
                                 tc_error *error);

#endif

/* What changed between two runs, and several runs side by side. All of it borrows the reports. */
#ifndef TC_COMPARISON_H
#define TC_COMPARISON_H

#include <tc/report.h>

#define TC_COMPARISON_FORMAT 1

enum { TC_MOST_ENTRANTS = 26 }; /* a letter names each on the scoreboard */

typedef struct tc_entrant {
    const char *path; /* which tells it from another run of the same backend */
    const tc_report *report;
    const tc_result **by_id;
} tc_entrant;

/* Refuses a report that has an id twice. */
tc_status tc_entrant_of(const char *path, const tc_report *report, tc_arena *arena,
                        tc_entrant *entrant, tc_error *error);

/* Those that fail a gate come first. */
typedef enum tc_change_kind {
    TC_PARTIAL_RUN,
    TC_NEW_ERROR,
    TC_WEAKER_TERMS,
    TC_REGRESSION,
    TC_NEW_FAILURE,
    TC_WAIVED_FAILURE,
    TC_LOST_SUPPORT,
    TC_LOST_CASE,
    TC_LEFT_TO_SDK,
    TC_LOST_MODE,
    TC_LOST_SET,
    TC_TOO_MUCH_DRIFT,
    TC_FIX,
    TC_GAINED_SUPPORT,
    TC_GAINED_SET,
    TC_NEWLY_WAIVED,
    TC_UNWAIVED,
    TC_INTERMITTENT,
    TC_OTHER_FAILURE,
    TC_AVOIDED_FAILURE,
    TC_ADDED_CASE,
    TC_DROPPED_CASE,
    TC_CHANGE_KIND_COUNT
} tc_change_kind;

typedef enum tc_effect { TC_WORSE, TC_BETTER, TC_NEITHER } tc_effect;

typedef struct tc_change_name {
    const char *key, *title;
    tc_effect effect;
} tc_change_name;

extern const tc_change_name tc_change_names[TC_CHANGE_KIND_COUNT];

/* A change of a case, which either run may lack, or with neither result of the run as a whole. */
typedef struct tc_change {
    const char *subject; /* an id, a set, an op:dtype or a sentence */
    const char *detail;  /* or NULL */
    const tc_result *before, *after;
} tc_change;

typedef struct tc_changes {
    tc_change *items;
    size_t count;
} tc_changes;

typedef struct tc_shares {
    double worst, mean;
} tc_shares;

/* The share of the budget that an op used in a dtype, over the cases that pass in both runs. */
typedef struct tc_drift {
    const char *op;
    tc_dtype dtype;
    size_t cases;
    tc_shares before, after;
    double rise; /* of the worst or of the mean, whichever is more; a fall if neither rose */
    const char *example; /* the case that moved furthest that way */
} tc_drift;

typedef struct tc_comparison {
    const tc_entrant *before, *after;
    size_t common; /* cases */
    tc_changes changes[TC_CHANGE_KIND_COUNT];
    size_t measured;  /* the pairs of op and dtype that have a share in both runs */
    tc_drift *drifts; /* those of them that moved, from the largest rise down */
    size_t drift_count;
    double max_drift;
} tc_comparison;

/* A rise above `max_drift` is a change for the worse. INFINITY allows any. */
tc_comparison tc_compare_runs(const tc_entrant *before, const tc_entrant *after, double max_drift,
                              tc_arena *arena);

typedef enum tc_gate { TC_GATE_NO_WORSE, TC_GATE_WORSE, TC_GATE_UNRELATED } tc_gate;

tc_gate tc_gate_of(const tc_comparison *comparison);

/* Appends lines for a terminal, whose number has a bound however much changed. */
void tc_comparison_describe(const tc_comparison *comparison, tc_text *text);
/* Appends JSON that has every change. */
tc_status tc_comparison_render(const tc_comparison *comparison, tc_text *json, tc_error *error);

/* Writes scoreboard.html, which replaces an older one whole or not at all. `comparison` is that of
 * two entrants, or NULL. */
tc_status tc_scoreboard_write(const tc_entrant *entrants, size_t count,
                              const tc_comparison *comparison, const char *directory,
                              tc_error *error);

#endif

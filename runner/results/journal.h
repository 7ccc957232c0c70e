/* The journal: the results of a run, which reach the disk as they come, a line of JSON each. It
 * lives in the report's folder until every case has run and the reports are written. */
#ifndef TC_JOURNAL_H
#define TC_JOURNAL_H

#include <tc/report.h>

#define TC_JOURNAL_NAME "journal.jsonl"

/* Not for two threads at once. */
typedef struct tc_journal {
    const char *path;
    int file;      /* -1 if it is closed, or if another run holds it: then nothing is recorded */
    double synced; /* when */
} tc_journal;

/* What earlier runs left. */
typedef struct tc_unfinished {
    tc_report report;  /* with results as they were before any waiver, and a part for each run */
    const char *build; /* as it was given to tc_journal_begin */
    size_t bytes;      /* of whole lines */
} tc_unfinished;

/* Opens or creates the journal in `directory`, and holds it against other runs. */
tc_status tc_journal_open(tc_journal *journal, const char *directory, tc_arena *arena,
                          tc_error *error);
/* It ends before a line that was cut short. An empty journal gives no parts. */
tc_status tc_journal_read(const tc_journal *journal, tc_arena *arena, tc_unfinished *earlier,
                          tc_error *error);

/* Goes on after `earlier`. `build` tells one build of the backend from another. */
tc_status tc_journal_begin(tc_journal *journal, const tc_unfinished *earlier, const tc_report *head,
                           const char *build, tc_error *error);
/* `seconds` have passed since this run began. */
tc_status tc_journal_add(tc_journal *journal, const tc_result *result, double seconds,
                         tc_error *error);
tc_status tc_journal_add_error(tc_journal *journal, const char *message, tc_error *error);

/* Deletes it if it is `spent` or empty. */
void tc_journal_close(tc_journal *journal, bool spent);

#endif

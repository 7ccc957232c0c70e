/* A run of the suite. */
#ifndef TC_RUN_H
#define TC_RUN_H

#include "cli/cli.h"
#include "judge/waivers.h"
#include "results/journal.h"

#include <pthread.h>

/* One of --devices, or else wherever the backend runs by its options. */
typedef struct tc_device {
    const char *name;   /* NULL without --devices */
    tc_command command; /* with the option that chooses it */
    tc_launch launch;
} tc_device;

/* A launcher such as valgrind gives its verdict when the worker exits. Until then, that worker's
 * results stay out of the journal, so that a resumed run cannot pass without the verdict. */
typedef struct tc_held_results {
    tc_result *items;
    size_t count;
} tc_held_results;

typedef struct tc_run {
    const tc_command *command;
    double start;
    tc_suite suite;
    tc_device *devices; /* job J works on device J % device_count */
    int device_count;
    tc_process *workers; /* per job */
    tc_arena *arenas;    /* per entry */

    pthread_mutex_t lock; /* for what follows, the command's arena and stdout */
    tc_report report;
    tc_result *results; /* per entry; one without an id has not run */
    tc_membership *memberships;
    tc_waivers waivers;
    tc_journal journal;
    tc_held_results *held; /* per job */
    size_t next;
    tc_progress progress;
    tc_words errors;
    bool bad_case, lost_backend, lost_disk;
} tc_run;

/* ---- devices.c ---- */

/* Checks --devices, and fits the number of jobs to it. Gives an exit status. */
int tc_check_devices(tc_command *command);
/* Starts the first worker on each device, and opens the report. Gives an exit status. */
int tc_start_devices(tc_run *run);

/* ---- record.c ---- */

/* Begins to record, after the results of earlier runs if it resumes. Gives an exit status. */
int tc_begin_record(tc_run *run);
/* Each takes the lock. */
void tc_record_result(tc_run *run, tc_held_results *held, size_t index, const tc_result *result,
                      tc_membership membership);
/* For when their worker has ended, and any error of that is recorded. */
void tc_release_results(tc_run *run, tc_held_results *held);
/* For what went wrong outside any case. With a `flag`, which it sets, a resumed run tries again. */
void tc_record_error(tc_run *run, bool *flag, const char *what, const tc_error *error,
                     tc_process *worker);
/* Writes the reports, with or without all results, and gives the exit status. `signal` is NULL, or
 * the name of the one that ends the run. No other thread may record meanwhile. */
int tc_end_record(tc_run *run, const char *signal);

#endif

/* Runs conformance-runner as a user does, in a scratch folder that is the current one. */
#ifndef TC_HARNESS_H
#define TC_HARNESS_H

#include "loader/json.h"

#include <tc/test.h>

typedef struct tc_session_log {
    int status;
    const char *output; /* stdout and stderr */
} tc_session_log;

extern tc_arena tc_test_arena;

/* Gives each test a fresh folder. */
void tc_use_harness(TCase *tests);

/* Runs a shell command, which may use the paths $RUNNER, $BROKEN, $BROKEN_ENGINE and $STALLING. */
tc_session_log tc_shell(const char *format, ...) TC_PRINTF(1, 2);
/* Writes `text` with each ' turned into ", which keeps JSON readable in C. */
void tc_write_json(const char *path, const char *text);
/* The text at a path such as "cases.1.status" in conformance-report/report.json, or "". */
const char *tc_reported(const char *path);

#define ck_assert_exit(log, expected)                                                              \
    ck_assert_msg((log).status == (expected), "exit status %d:\n%.3000s", (log).status,            \
                  (log).output)

#endif

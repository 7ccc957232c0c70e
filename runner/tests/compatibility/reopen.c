/* usage: reopen-report REPORT FOLDER. Reads a report as the runner does, and writes it again. */
#include "results/read.h"

#include <stdio.h>

int main(int argc, char **argv) {
    tc_arena arena = {0};
    tc_filed_report filed;
    tc_error error = {.message = "usage: reopen-report REPORT FOLDER"};
    bool done = argc == 3 && tc_read_report(argv[1], &arena, &filed, &error) == TC_OK &&
                tc_report_write(&filed.report, argv[2], &error) == TC_OK;
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    tc_arena_free(&arena);
    return !done;
}

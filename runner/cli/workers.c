/* Starting and stopping workers, for every command that runs cases. */
#include "cli/cli.h"

#include <stdlib.h>

enum { START_ATTEMPTS = 3, EXIT_SECONDS = 60 };

int tc_start_backend(const tc_command *command, tc_launch *launch, tc_process *first) {
    tc_error error;
    /* Workers share the cores, so their idle OpenMP threads must sleep, not spin. Timed ones take
     * turns. */
    if (!command->takes_workloads)
        setenv("OMP_WAIT_POLICY", "passive", false);
    /* This run's own rank, if it has one, is not that of its workers. */
    static const char *const ranks[] = {TC_RANK_VARIABLES};
    for (size_t i = 0; i < TC_COUNT(ranks); i++)
        unsetenv(ranks[i]);
    int status = tc_plan_launch(command, command->backend, launch, &error);
    if (status == TC_EXIT_PASSED && tc_process_start(first, launch, &error) == TC_OK)
        return TC_EXIT_PASSED;
    tc_complain(status, "the backend %s could not start: %s", command->backend, error.message);
    const char *log = tc_process_take_log(first, command->arena);
    tc_print_lines(stderr, "  | ", log ? log : "");
    return status ? status : TC_EXIT_NOTHING;
}

bool tc_revive_worker(tc_process *worker, const tc_launch *launch, tc_error *error) {
    for (int attempt = 0; attempt < START_ATTEMPTS && !worker->pid; attempt++)
        tc_process_start(worker, launch, error);
    return worker->pid;
}

tc_status tc_dismiss_worker(tc_process *worker, tc_error *error) {
    return worker->pid ? tc_process_stop(worker, EXIT_SECONDS, error) : TC_OK;
}

void tc_append_run_command(tc_text *text, const tc_command *command) {
    tc_append_word(text, command->argv[0]);
    tc_append_flag(text, "--backend", command->backend);
    for (size_t i = 0; i < command->options.count; i++)
        tc_append_flag(text, "--option", command->options.items[i]);
    tc_append_flag(text, "--launcher", command->launcher);
    if (command->timeout != TC_DEFAULT_TIMEOUT)
        tc_append_flag(text, "--timeout", tc_format(text->arena, "%g", command->timeout));
}

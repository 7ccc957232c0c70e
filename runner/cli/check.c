/* `check`: cases on the reference alone. */
#include "cli/cli.h"
#include "coverage/coverage.h"

#include <stdatomic.h>

typedef struct check {
    tc_suite suite;
    tc_coverage *coverage; /* NULL unless the whole shipped suite, or some ops, are being checked */
    atomic_size_t next, bad, pins;
} check;

static void work(void *context, int job) {
    (void)job;
    check *c = context;
    for (size_t i; (i = c->next++) < c->suite.count;) {
        tc_arena arena = {0};
        tc_case loaded;
        tc_error error;
        tc_status status = tc_load_case(&c->suite.entries[i], &arena, &loaded, &error);
        if (status == TC_OK)
            status = c->coverage ? tc_cover_case(c->coverage, &loaded, &error)
                                 : tc_interpret(&loaded, TC_PROFILE_STANDARD, NULL, NULL, &error);
        if (status != TC_OK)
            tc_complain(TC_EXIT_USAGE, "%s", error.message);
        c->bad += status != TC_OK;
        c->pins += (size_t)loaded.pin_count;
        tc_arena_free(&arena);
    }
}

int tc_check_command(tc_command *command) {
    for (size_t i = 0; i < command->operands.count; i++)
        TC_PUSH(command->arena, command->cases.items, command->cases.count,
                command->operands.items[i]);
    check c = {0};
    int status = tc_select_cases(command, &c.suite);
    if (status != TC_EXIT_PASSED)
        return status;
    if (command->ops.count || tc_takes_whole_tier(command))
        c.coverage = tc_coverage_new(command->arena);
    tc_run_jobs(command->jobs, work, &c);
    if (c.bad)
        return tc_complain(TC_EXIT_USAGE, "%zu of %zu cases are bad", (size_t)c.bad, c.suite.count);
    printf("%zu cases are valid, and the reference agrees with their %zu pins.\n", c.suite.count,
           (size_t)c.pins);
    if (!c.coverage)
        return TC_EXIT_PASSED;
    tc_text gaps = {command->arena};
    size_t count =
        tc_coverage_gaps(c.coverage, command->tier < 0 ? TC_TIER_HUGE : (tc_tier)command->tier,
                         command->ops.items, command->ops.count, &gaps);
    if (count)
        return tc_complain(TC_EXIT_USAGE, "the suite has %zu gaps:\n%s", count, gaps.data);
    printf("They cover every rule, attribute, dtype and kind of input of %s ops.\n",
           command->ops.count ? "those" : tc_format(command->arena, "all %zu", tc_op_count()));
    return TC_EXIT_PASSED;
}

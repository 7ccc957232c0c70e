/* `merge`: the reports of a run's shards, into the report of the whole run. */
#include "results/merge.h"
#include "cli/cli.h"

#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static int check_usage(const tc_command *command) {
    if (command->operands.count == 0)
        return tc_complain(TC_EXIT_USAGE,
                           "merge takes the report.json, or the folder, of each shard");
    const char *merged = tc_format(command->arena, "%s/report.json", command->out);
    for (size_t i = 0; i < command->operands.count; i++) {
        const char *path = command->operands.items[i];
        if (is_same_file(path, merged) || is_same_file(path, command->out))
            return tc_complain(TC_EXIT_USAGE,
                               "the merged report would replace %s; give --out another folder",
                               path);
    }
    return tc_check_required_sets(command);
}

/* Whether a required set is met is judged anew on the whole. */
static bool is_about_a_set(const tc_report *shard, const char *error, tc_arena *arena) {
    for (size_t i = 0; i < shard->set_count; i++)
        if (shard->sets[i].required &&
            strcmp(error, tc_shortfall_text(&shard->sets[i], arena)) == 0)
            return true;
    return false;
}

static void gather_errors(const tc_report *shard, tc_arena *arena, tc_words *errors) {
    for (size_t i = 0; i < shard->error_count; i++)
        if (!is_about_a_set(shard, shard->errors[i], arena))
            TC_PUSH(arena, errors->items, errors->count,
                    tc_format(arena, "in shard %ld/%ld: %s", shard->selection.shard,
                              shard->selection.shards, shard->errors[i]));
}

int tc_merge_command(tc_command *command) {
    if (check_usage(command) != TC_EXIT_PASSED)
        return TC_EXIT_USAGE;
    tc_set_aside_old_reports(command);
    tc_arena *arena = command->arena;
    size_t count = command->operands.count;
    tc_filed_report *shards = TC_NEW(arena, tc_filed_report, count);
    tc_report report;
    tc_error error;
    for (size_t i = 0; i < count; i++)
        if (tc_read_report(command->operands.items[i], arena, &shards[i], &error) != TC_OK)
            return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    if (tc_merge_shards(shards, count, arena, &report, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);

    tc_words errors = {0};
    tc_set_result *tallies = NULL;
    size_t tally_count = 0;
    for (size_t i = 0; i < count; i++) {
        gather_errors(&shards[i].report, arena, &errors);
        for (size_t j = 0; j < shards[i].report.set_count; j++)
            TC_PUSH(arena, tallies, tally_count, shards[i].report.sets[j]);
    }
    report.sets = tc_join_sets(tallies, tally_count, command->required.items,
                               command->required.count, arena, &report.set_count);
    report.command = tc_command_text(command);
    tc_close_report(&report, &errors, arena);
    return tc_conclude(command, &report) ? tc_exit_status(&report) : TC_EXIT_USAGE;
}

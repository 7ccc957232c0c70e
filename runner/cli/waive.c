/* `known-failures`: the first version of that file, from a report. */
#include "cli/cli.h"
#include "judge/waivers.h"

int tc_waive_command(tc_command *command) {
    if (command->operands.count != 1)
        return tc_complain(TC_EXIT_USAGE, "known-failures takes the path of one report.json");
    tc_text draft = {command->arena};
    tc_error error;
    if (tc_draft_waivers(command->operands.items[0], &draft, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    fputs(draft.data, stdout);
    return TC_EXIT_PASSED;
}

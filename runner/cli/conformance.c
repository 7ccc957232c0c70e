/* What a run says of a backend as a whole: the sets that it conforms to, and those it must. */
#include "cli/cli.h"

int tc_check_required_sets(const tc_command *command) {
    tc_error error;
    for (size_t i = 0; i < command->required.count; i++)
        if (tc_check_set_name(command->required.items[i], command->arena, &error) != TC_OK)
            return tc_complain(TC_EXIT_USAGE, "--require: %s", error.message);
    return TC_EXIT_PASSED;
}

const char *tc_shortfall_text(const tc_set_result *set, tc_arena *arena) {
    if (!set->cases)
        return tc_format(arena, "the set %s is required, but this run has no case of it",
                         set->name);
    return tc_format(
        arena,
        "the set %s is required, but only %zu of its %zu cases pass: %zu are unsupported, "
        "%zu failed and %zu are waived%s%s",
        set->name, set->passed, set->cases, set->unsupported, set->failed, set->waived,
        set->obstacle ? "; the first is " : "", set->obstacle ? set->obstacle : "");
}

void tc_print_conformance(const tc_report *report) {
    tc_arena arena = {0};
    for (size_t i = 0; i < report->missing_gradient_count; i++) {
        const tc_missing_gradient *missing = &report->missing_gradients[i];
        tc_text names = {&arena};
        for (tc_dtype dtype = 0; dtype < TC_DTYPE_COUNT; dtype++)
            if (missing->dtypes & TC_ONLY(dtype))
                tc_text_printf(&names, "%s%s", names.length ? ", " : "", tc_dtype_name(dtype));
        printf("Missing gradient: %s runs in %s, where %s is unsupported.\n", missing->op,
               names.data, missing->gradient);
    }
    if (report->tier)
        puts(tc_conformance_text(report, &arena));
    tc_arena_free(&arena);
}

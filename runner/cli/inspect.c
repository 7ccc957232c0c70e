/* The commands that print cases and backends. */
#include "cli/cli.h"
#include "judge/drawing.h"
#include "judge/ledger.h"

#include <inttypes.h>

/* An operand is a glob, or a case file if it looks like one. */
static int select_by_operands(tc_command *c, bool required, tc_suite *suite) {
    for (size_t i = 0; i < c->operands.count; i++) {
        const char *operand = c->operands.items[i];
        tc_words *list = tc_glob_matches("*.json", operand) ? &c->cases : &c->filters;
        TC_PUSH(c->arena, list->items, list->count, operand);
    }
    if (required && !c->filters.count && !c->cases.count)
        return tc_complain(TC_EXIT_USAGE,
                           "name a case, a glob or a .json file; `list` prints the ids");
    return tc_select_cases(c, suite);
}

int tc_select_one_case(tc_command *command, const char *name, tc_entry *entry) {
    tc_suite suite = {0};
    int status = select_by_operands(command, true, &suite);
    if (status != TC_EXIT_PASSED)
        return status;
    if (suite.count != 1)
        return tc_complain(TC_EXIT_USAGE, "%s takes one case, but %zu match; `list` prints the ids",
                           name, suite.count);
    *entry = suite.entries[0];
    return TC_EXIT_PASSED;
}

int tc_list_command(tc_command *command) {
    tc_suite suite = {0};
    int status = select_by_operands(command, false, &suite);
    for (size_t i = 0; status == TC_EXIT_PASSED && i < suite.count; i++)
        tc_print_lines(stdout, "", suite.entries[i].id);
    return status;
}

static void append_array(tc_text *text, const char *name, const tc_array *array) {
    enum { MOST_ELEMENTS = TC_START_ELEMENTS };
    const tc_type *type = &array->tensor.type;
    int64_t count = tc_numel(type);
    for (int64_t i = 0; i < count && i < MOST_ELEMENTS; i++) {
        tc_text_printf(text, "         ");
        tc_text_append_printable(text, name);
        tc_text_printf(text, "%s = %-24s allowed: %s\n", tc_index_text(text->arena, type, i),
                       tc_element_text(text->arena, type->dtype, array->tensor.memory, i),
                       tc_allowed_text(text->arena, array, i));
    }
    if (count > MOST_ELEMENTS)
        tc_text_printf(text, "         ... and %" PRId64 " more\n", count - MOST_ELEMENTS);
}

static void append_values(void *context, const tc_observation *seen) {
    tc_text *text = context;
    const tc_step *step = &seen->loaded->program.steps[seen->step];
    tc_text_printf(text, "%5d  ", seen->step + 1);
    tc_text_append_printable(text, tc_step_text(text->arena, step));
    tc_text_printf(text, "%s%s\n", seen->refused_by ? " by rule " : "",
                   seen->refused_by ? seen->refused_by : "");
    for (int32_t i = 0; i < seen->outputs.count && !step->parts; i++)
        if (step->call->wanted[i])
            append_array(text, step->outputs.items[i]->name, seen->outputs.items[i]);
}

static int print_cases(tc_command *command, bool with_values) {
    tc_suite suite = {0};
    int status = select_by_operands(command, true, &suite);
    for (size_t i = 0; status == TC_EXIT_PASSED && i < suite.count; i++) {
        tc_arena arena = {0};
        tc_text text = {&arena};
        tc_case loaded;
        tc_error error;
        tc_status outcome = tc_load_case(&suite.entries[i], &arena, &loaded, &error);
        if (outcome == TC_OK && with_values) {
            tc_text_append_printable(&text, suite.entries[i].id);
            tc_text_printf(&text, "\n");
            outcome =
                tc_interpret(&loaded, command->precise ? TC_PROFILE_PRECISE : TC_PROFILE_STANDARD,
                             append_values, &text, &error);
        } else if (outcome == TC_OK) {
            tc_append_program(&text, &loaded);
        }
        printf("%s%s", i ? "\n" : "", tc_text_string(&text));
        status = outcome == TC_OK ? status : tc_complain(TC_EXIT_USAGE, "%s", error.message);
        tc_arena_free(&arena);
    }
    return status;
}

int tc_explain_command(tc_command *command) {
    return print_cases(command, false);
}

int tc_eval_command(tc_command *command) {
    return print_cases(command, true);
}

int tc_graph_command(tc_command *command) {
    tc_entry entry = {0};
    int status = tc_select_one_case(command, "graph", &entry);
    if (status != TC_EXIT_PASSED)
        return status;
    const char *id = entry.id;
    tc_case loaded;
    tc_error error;
    if (tc_load_case(&entry, command->arena, &loaded, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    if (loaded.node_count == 0)
        return tc_complain(TC_EXIT_USAGE, "%s has no graph: %s", id,
                           loaded.modes[TC_MODE_EAGER] ? "no tensor of it has a node"
                                                       : "it does not run in the eager mode");
    const tc_drawing *drawing =
        tc_draw(&loaded, &(tc_evidence){0}, TC_NODES_IN_FILE, command->arena);
    tc_text text = {command->arena};
    (command->svg ? tc_append_svg : tc_append_dot)(&text, drawing, id);
    fputs(text.data, stdout);
    return TC_EXIT_PASSED;
}

int tc_backends_command(tc_command *command) {
    tc_words names = tc_backend_names(command->arena);
    for (size_t i = 0; i < names.count; i++) {
        tc_launch launch;
        tc_process worker;
        tc_error error;
        const char *state;
        if (tc_plan_launch(command, names.items[i], &launch, &error) == TC_EXIT_PASSED &&
            tc_process_start(&worker, &launch, &error) == TC_OK) {
            state = tc_format(command->arena, "ready%s: %s",
                              worker.hello.flags & TC_SIMULATED ? " (a simulation)" : "",
                              worker.hello.device);
            tc_process_stop(&worker, 10, &error);
        } else {
            state = tc_format(command->arena, "cannot start: %s", error.message);
        }
        tc_print_lines(stdout, "", tc_format(command->arena, "%-10s %s", names.items[i], state));
    }
    return names.count ? TC_EXIT_PASSED : tc_complain(TC_EXIT_NOTHING, "no backend is built");
}

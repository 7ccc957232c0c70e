/* `shrink`: one failing case, into a small case file. */
#include "cli/cli.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { DEFAULT_SECONDS = 120 };

static bool is_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Of the steps as they are written, and of the elements of "tensors". */
static const char *size_of(tc_arena *arena, const tc_finding *finding) {
    const tc_values *values = &finding->loaded.program.values;
    int32_t steps = tc_json_member(&finding->json, "steps", TC_JSON_ARRAY).count;
    int64_t elements = 0;
    for (int32_t id = 0; id < values->count; id++)
        if (values->items[id]->source && !values->items[id]->source->like)
            elements += tc_numel(&values->items[id]->tensor.type);
    return tc_format(arena, "%d step%s and %" PRId64 " element%s", steps, steps == 1 ? "" : "s",
                     elements, elements == 1 ? "" : "s");
}

static int shrink(const tc_command *command, const tc_entry *entry, const char *path,
                  tc_process *worker, const tc_launch *launch) {
    tc_arena *arena = command->arena;
    tc_json json;
    tc_finding finding;
    tc_error error;
    if (tc_draft_of(entry, arena, &json, &error) != TC_OK ||
        tc_try_draft(&json, worker, launch, arena, &finding, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    if (!finding.symptom)
        return tc_complain(TC_EXIT_USAGE, "there is nothing to shrink: %s %s on %s", entry->id,
                           finding.result.verdict == TC_PASS ? "passes" : "is unsupported",
                           command->backend);
    tc_print_lines(stdout, "",
                   tc_format(arena, "Shrinking %s, of %s: %s", entry->id, size_of(arena, &finding),
                             finding.symptom));
    fflush(stdout);
    tc_error shortfall;
    tc_status status =
        tc_shrink(&finding, worker, launch,
                  command->seconds > 0 ? command->seconds : DEFAULT_SECONDS, arena, &shortfall);
    if (tc_save_finding(&finding, path, arena, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    tc_show_finding(command, &finding, path, arena);
    if (status != TC_OK)
        return tc_complain(TC_EXIT_USAGE,
                           "cannot shrink %s to literal data: %s. %s has it with %s, and its fills",
                           entry->id, shortfall.message, path, size_of(arena, &finding));
    tc_print_lines(stdout, "",
                   tc_format(arena, "Shrunk to %s: %s", size_of(arena, &finding), path));
    return TC_EXIT_PASSED;
}

int tc_shrink_command(tc_command *command) {
    tc_entry entry;
    if (!command->backend)
        return tc_complain(TC_EXIT_USAGE, "--backend is missing; `backends` lists the choices");
    int status = tc_select_one_case(command, "shrink", &entry);
    if (status != TC_EXIT_PASSED)
        return status;
    const char *folder = tc_format(command->arena, "%s/shrunk", command->out);
    const char *path = tc_finding_path(command->arena, folder, entry.id);
    tc_error error;
    if (is_same_file(path, entry.json->file))
        return tc_complain(TC_EXIT_USAGE, "the result would replace %s; choose another --out",
                           path);
    if (tc_report_prepare(folder, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    tc_launch launch;
    tc_process worker = {0};
    status = tc_start_backend(command, &launch, &worker);
    if (status == TC_EXIT_PASSED)
        status = shrink(command, &entry, path, &worker, &launch);
    tc_dismiss_worker(&worker, &error); /* how a failing backend exits is no news */
    return status;
}

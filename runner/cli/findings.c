/* Saving and showing a case that `fuzz` or `shrink` has made. */
#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

const char *tc_finding_path(tc_arena *arena, const char *folder, const char *id) {
    enum { MOST_BYTES = 100 };
    tc_text name = {arena};
    for (const char *at = id; *at && name.length < MOST_BYTES; at++)
        if (isalnum((unsigned char)*at) || *at == '_')
            tc_text_append(&name, at, 1);
        else if (name.length && name.data[name.length - 1] != '-')
            tc_text_append(&name, "-", 1);
    if (name.length && name.data[name.length - 1] != '-')
        tc_text_append(&name, "-", 1);
    /* Ids may differ only in what is left out here. */
    return tc_format(arena, "%s/%s%08" PRIx32 ".json", folder, tc_text_string(&name),
                     (uint32_t)tc_hash(TC_HASH_START, id, strlen(id)));
}

tc_status tc_save_case(const tc_json *json, const char *about, const char *path, tc_arena *arena,
                       tc_error *error) {
    tc_json described = *json;
    tc_json sentence = tc_json_of_string(about);
    sentence.key = "about";
    tc_json_splice(arena, &described, 1, 1, &sentence, 1);
    const char *text = tc_case_file_text(arena, &described);
    if (strlen(text) > TC_MAX_FILE_BYTES)
        return tc_fail(error, "cannot write %s: a case file has at most %d MiB", path,
                       TC_MAX_FILE_BYTES >> 20);
    const char *draft = tc_format(arena, "%s.%d", path, (int)getpid());
    FILE *file = fopen(draft, "we");
    bool whole = file && fputs(text, file) >= 0;
    if (file && fclose(file) == 0 && whole && rename(draft, path) == 0)
        return TC_OK;
    tc_error_printf(error, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return TC_FAILED;
}

tc_status tc_save_finding(const tc_finding *finding, const char *path, tc_arena *arena,
                          tc_error *error) {
    return tc_save_case(&finding->json, tc_format(arena, "Found %s.", finding->symptom), path,
                        arena, error);
}

void tc_show_finding(const tc_command *command, const tc_finding *finding, const char *path,
                     tc_arena *arena) {
    tc_text repeat = {arena};
    tc_append_run_command(&repeat, command);
    tc_append_flag(&repeat, "--cases", path);
    tc_append_flag(&repeat, "--out", tc_format(arena, "%s/repeat", command->out));
    tc_failure failure = *finding->result.failure;
    tc_result result = finding->result;
    failure.repeat = repeat.data;
    result.failure = &failure;
    tc_text text = {arena};
    tc_result_describe(&result, &text);
    printf("%s\n", text.data);
}

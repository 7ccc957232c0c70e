#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

tc_arena tc_test_arena;
static char *folder;

static void enter(void) {
    folder = tc_format(&tc_test_arena, "/tmp/conformance test XXXXXX");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    setenv("RUNNER", TC_RUNNER, true);
    setenv("STALLING", TC_STALLING, true);
    setenv("BROKEN", TC_BROKEN, true);
    setenv("BROKEN_ENGINE", TC_BROKEN_ENGINE, true);
}

static void leave(void) {
    ck_assert_int_eq(tc_shell("cd / && rm -r '%s'", folder).status, 0);
    tc_arena_free(&tc_test_arena);
}

void tc_use_harness(TCase *tests) {
    tcase_add_checked_fixture(tests, enter, leave);
}

tc_session_log tc_shell(const char *format, ...) {
    tc_text command = {&tc_test_arena};
    tc_text output = {&tc_test_arena};
    va_list arguments;
    va_start(arguments, format);
    tc_text_printf(&command, "exec 2>&1; ");
    tc_text_vprintf(&command, format, arguments);
    va_end(arguments);
    FILE *shell = popen(command.data, "r");
    ck_assert_ptr_nonnull(shell);
    char piece[4096];
    for (size_t got; (got = fread(piece, 1, sizeof piece, shell));)
        tc_text_append(&output, piece, got);
    int status = pclose(shell);
    return (tc_session_log){WIFEXITED(status) ? WEXITSTATUS(status) : -1, tc_text_string(&output)};
}

void tc_write_json(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    for (; *text; text++)
        fputc(*text == '\'' ? '"' : *text, file);
    ck_assert_int_eq(fclose(file), 0);
}

const char *tc_reported(const char *path) {
    tc_json root;
    tc_error error;
    ck_assert_msg(tc_json_read("conformance-report/report.json", TC_MAX_FILE_BYTES, &tc_test_arena,
                               &root, NULL, &error) == TC_OK,
                  "%s", error.message);
    const tc_json *at = &root;
    char *rest = tc_format(&tc_test_arena, "%s", path);
    for (const char *key; at && (key = strsep(&rest, "."));) {
        long index = strtol(key, NULL, 10);
        if (at->kind == TC_JSON_ARRAY)
            at = index < at->count ? &at->items[index] : NULL;
        else
            at = tc_json_get(at, key);
    }
    return at && at->text ? at->text : "";
}

#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void tc_print_lines(FILE *stream, const char *margin, const char *text) {
    tc_arena arena = {0};
    tc_text lines = {&arena};
    while (*text) {
        size_t length = strcspn(text, "\n");
        tc_text_printf(&lines, "%s", margin);
        tc_text_append_printable(&lines, tc_format(&arena, "%.*s", (int)length, text));
        tc_text_printf(&lines, "\n");
        text += length + (text[length] == '\n');
    }
    fputs(tc_text_string(&lines), stream);
    tc_arena_free(&arena);
}

int tc_complain(int status, const char *format, ...) {
    tc_arena arena = {0};
    tc_text message = {&arena};
    va_list arguments;
    va_start(arguments, format);
    tc_text_printf(&message, "conformance-runner: ");
    tc_text_vprintf(&message, format, arguments);
    va_end(arguments);
    fflush(stdout);
    tc_print_lines(stderr, "", message.data);
    tc_arena_free(&arena);
    return status;
}

static bool is_shown_as_it_is(const char *word) {
    tc_arena scratch = {0};
    tc_text shown = {&scratch};
    tc_text_append_printable(&shown, word);
    bool same = strcmp(tc_text_string(&shown), word) == 0;
    tc_arena_free(&scratch);
    return same;
}

/* For bytes that no terminal or report can carry, such as those of a name in GBK. */
static void append_in_octal(tc_text *command, const char *word) {
    tc_text_printf(command, "%s\"$(printf '", command->length ? " " : "");
    for (; *word; word++) {
        uint8_t byte = (uint8_t)*word;
        bool is_plain = byte >= ' ' && byte < 0x7F && !strchr("'\\%-", byte);
        tc_text_printf(command, is_plain ? "%c" : "\\%03o", byte);
    }
    tc_text_printf(command, "')\"");
}

void tc_append_word(tc_text *command, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    if (*quote && !is_shown_as_it_is(word)) {
        append_in_octal(command, word);
        return;
    }
    tc_text_printf(command, "%s%s", command->length ? " " : "", quote);
    for (; *word; word++)
        tc_text_append(command, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    tc_text_printf(command, "%s", quote);
}

void tc_append_flag(tc_text *command, const char *flag, const char *value) {
    if (!value)
        return;
    tc_append_word(command, flag);
    tc_append_word(command, value);
}

static bool can_redraw(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void tc_progress_clear(tc_progress *progress) {
    if (progress->drawn > 0)
        fputs("\r\033[K", stdout);
    progress->drawn = 0;
}

void tc_progress_advance(tc_progress *progress, bool failed) {
    enum { WIDTH = 30 };
    size_t done = ++progress->done;
    size_t total = progress->total;
    progress->failed += failed;
    if (!can_redraw()) {
        if (total >= 100 && 10 * done / total > 10 * (done - 1) / total)
            printf("%zu/%zu cases, %zu failed\n", done, total, progress->failed);
    } else if (tc_now() - progress->drawn > 0.1) {
        char bar[WIDTH + 1] = {0};
        memset(bar, '#', WIDTH * done / total);
        printf("\r[%-*s] %zu/%zu, %zu failed\033[K", WIDTH, bar, done, total, progress->failed);
        progress->drawn = tc_now();
    }
    fflush(stdout);
}

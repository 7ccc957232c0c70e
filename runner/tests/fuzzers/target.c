#include "tests/fuzzers/target.h"

#include "program/protocol.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void tc_give_up(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

const char *tc_file_of(tc_sample sample) {
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("sample", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    tc_demand(pwrite(file, sample.data, sample.size, 0) == (ssize_t)sample.size &&
                  ftruncate(file, (off_t)sample.size) == 0,
              "cannot write a file in memory");
    return path;
}

tc_sample tc_read_sample(const char *path, tc_arena *arena) {
    FILE *file = fopen(path, "rb");
    tc_demand(file, "cannot read %s", path);
    tc_text text = {arena};
    char piece[4096];
    for (size_t got; (got = fread(piece, 1, sizeof piece, file));)
        tc_text_append(&text, piece, got);
    fclose(file);
    return tc_sample_of(&text);
}

/* What follows ":N" for a number from 1, or NULL. */
static const char *after_number(const char *text) {
    char *end = NULL;
    return text && *text == ':' && strtol(text + 1, &end, 10) > 0 ? end : NULL;
}

bool tc_accepted(tc_status status, const tc_error *error, const char *path) {
    if (status == TC_OK)
        return true;
    size_t length = strlen(path);
    const char *place = strncmp(error->message, path, length) ? NULL : error->message + length;
    const char *cause = after_number(after_number(place));
    tc_demand(cause && strncmp(cause, ": ", 2) == 0 && cause[2],
              "this message lacks its place or its cause: %s", error->message);
    return false;
}

const tc_suite *tc_traced_suite(void) {
    static tc_arena arena;
    static tc_suite suite = {&arena};
    tc_error error;
    if (suite.count == 0)
        tc_demand(tc_suite_add(&suite, TC_SOURCE_DIR "/cases", &error) == TC_OK &&
                      tc_suite_add(&suite, TC_TESTS_DIR "/fuzzers/pieces.json", &error) == TC_OK,
                  "%s", error.message);
    return &suite;
}

tc_status tc_load_small_case(const tc_entry *entry, tc_arena *arena, tc_case *loaded,
                             tc_error *error) {
    static const tc_limits small = {.steps = 200, .values = 500, .element_bits = 11};
    TC_TRY(tc_load_case_within(entry, small, arena, loaded, error));
    /* The loader does not hold huge tensors to that limit. */
    for (int32_t id = 0; tc_has_huge_tensors(loaded) && id < loaded->program.values.count; id++) {
        const tc_type *type = &loaded->program.values.items[id]->tensor.type;
        if (tc_numel(type) >> small.element_bits)
            return tc_json_fail(entry->json, error, "it has a huge tensor");
    }
    return TC_OK;
}

void tc_demand_round_trip(const tc_program *program) {
    for (tc_request request = TC_RUN_KERNELS; request <= TC_RUN_EAGER; request++) {
        tc_arena arena = {0};
        tc_text first = {&arena};
        tc_text second = {&arena};
        tc_program decoded;
        tc_error error;
        tc_encode_program(program, request, &first);
        tc_demand(tc_decode_program(first.data, first.length, &arena, &decoded, &error) == TC_OK,
                  "an encoded program does not decode: %s", error.message);
        tc_encode_program(&decoded, request, &second);
        tc_demand(first.length == second.length &&
                      memcmp(first.data, second.data, first.length) == 0,
                  "a program has changed on the wire");
        tc_arena_free(&arena);
    }
}

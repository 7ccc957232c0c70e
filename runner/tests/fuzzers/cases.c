/* A case file, through all that `check`, `explain` and `graph` do with it. */
#include "judge/drawing.h"
#include "judge/ledger.h"
#include "tests/fuzzers/target.h"

enum { MOST_ENTRIES = 2 };

static void show(const tc_case *loaded, tc_arena *arena) {
    tc_text text = {arena};
    tc_append_program(&text, loaded);
    if (loaded->node_count)
        tc_append_svg(&text, tc_draw(loaded, &(tc_evidence){0}, TC_NODES_IN_REPORT, arena),
                      loaded->entry->id);
}

static bool take_entry(const tc_entry *entry, const char *path) {
    tc_arena arena = {0};
    tc_case loaded;
    tc_error error;
    tc_status status = tc_load_small_case(entry, &arena, &loaded, &error);
    if (status == TC_OK) {
        show(&loaded, &arena);
        tc_demand_round_trip(&loaded.program);
        status = tc_interpret(&loaded, TC_PROFILE_STANDARD, NULL, NULL, &error);
        tc_demand(status == TC_OK || tc_needs_rehearsal(&loaded),
                  "a run would learn too late that this case is bad: %s", error.message);
    }
    tc_arena_free(&arena);
    return tc_accepted(status, &error, path);
}

/* Of a large matrix it takes a few entries, which the file's digest picks. */
static bool take(tc_sample sample) {
    tc_arena arena = {0};
    tc_suite suite = {&arena};
    tc_error error;
    const char *path = tc_file_of(sample);
    bool listed = tc_accepted(tc_suite_add(&suite, path, &error), &error, path);
    bool accepted = listed;
    tc_dice dice = {suite.digest};
    for (size_t i = 0; listed && i < suite.count && i < MOST_ENTRIES; i++) {
        size_t index = suite.count > MOST_ENTRIES ? tc_roll(&dice, suite.count) : i;
        accepted &= take_entry(&suite.entries[index], path);
    }
    tc_arena_free(&arena);
    return accepted;
}

const tc_target tc_cases_target = {"cases", take, tc_mutate_json};

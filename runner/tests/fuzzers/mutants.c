/* The fuzzers' targets without libFuzzer: what they once found, and mutants from a fixed seed. */
#include "tests/fuzzers/seeds.h"
#include "tests/fuzzers/wire.h"

#include <tc/test.h>

#include <glob.h>

enum { MUTANTS = 2000, MOST_CHANGES = 3 };

static tc_sample mutant_of(const tc_target *target, const tc_seeds *seeds, tc_dice *dice,
                           tc_arena *arena) {
    tc_sample sample = seeds->items[tc_roll(dice, seeds->count)];
    for (size_t left = 1 + tc_roll(dice, MOST_CHANGES); left > 0; left--) {
        tc_text mutant = {arena};
        tc_mutator mutate = tc_roll(dice, 8) ? target->mutate : tc_mutate_bytes;
        mutate(sample, seeds->items[tc_roll(dice, seeds->count)], dice, &mutant);
        sample = tc_sample_of(&mutant);
    }
    return sample;
}

START_TEST(mutants_break_no_promise)
{
    const tc_target *target = tc_sowers[_i].target;
    tc_arena arena = {0};
    tc_seeds seeds = {&arena};
    tc_dice dice = {0};
    int accepted = 0;
    tc_sowers[_i].sow(&seeds);
    for (int i = 0; i < MUTANTS; i++) {
        tc_arena scratch = {0};
        accepted += target->take(mutant_of(target, &seeds, &dice, &scratch));
        tc_arena_free(&scratch);
    }
    /* Or they would stop at the first check, or change nothing that is read. */
    ck_assert_int_gt(accepted, MUTANTS / 50);
    ck_assert_int_lt(accepted, MUTANTS - MUTANTS / 50);
    tc_arena_free(&arena);
}
END_TEST

/* Each is refused with its place, or accepted, as its name says. */
START_TEST(what_was_once_found_stays_fixed)
{
    const tc_target *target = _i ? &tc_reports_target : &tc_cases_target;
    tc_arena arena = {0};
    glob_t found;
    ck_assert_int_eq(glob(tc_format(&arena, TC_TESTS_DIR "/fuzzers/findings/%s/*", target->name), 0,
                          NULL, &found),
                     0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        bool is_good = strncmp(strrchr(path, '/'), "/good-", strlen("/good-")) == 0;
        ck_assert_msg(target->take(tc_read_sample(path, &arena)) == is_good, "%s is %s", path,
                      is_good ? "refused" : "accepted");
    }
    globfree(&found);
    tc_arena_free(&arena);
}
END_TEST

/* ---- Traces, whose bytes change with the protocol, and so are broken afresh in each run ---- */

/* The verdict on a trace in which the events [from, to) come `times` times. */
static tc_verdict verdict_with(tc_trace trace, size_t from, size_t to, int times) {
    tc_arena arena = {0};
    tc_events events = tc_split_events(trace.events, &arena);
    const char *start = events.items[from].data;
    const char *end = events.items[to - 1].data + events.items[to - 1].size;
    tc_text changed = {&arena};
    tc_text_append(&changed, trace.events.data, (size_t)(start - trace.events.data));
    for (int i = 0; i < times; i++)
        tc_text_append(&changed, start, (size_t)(end - start));
    tc_text_append(&changed, end, (size_t)(trace.events.data + trace.events.size - end));
    trace.events = tc_sample_of(&changed);
    tc_result result;
    ck_assert(tc_play(&trace, &arena, &result));
    tc_arena_free(&arena);
    return result.verdict;
}

static void break_trace(const tc_trace *trace, tc_dice *dice, tc_arena *arena) {
    tc_events events = tc_split_events(trace->events, arena);
    size_t begin = 0;
    size_t answer = tc_roll(dice, events.count - 1);
    while (answer > 0 && tc_header_of(events.items[answer]).kind != TC_EVENT_ANSWER)
        answer--;
    for (size_t i = 0; i < answer; i++)
        begin = tc_header_of(events.items[i]).kind == TC_EVENT_BEGIN ? i : begin;
    ck_assert_msg(verdict_with(*trace, 0, 1, 1) == TC_PASS, "%s fails as it is", trace->id);
    ck_assert_msg(verdict_with(*trace, tc_roll(dice, events.count), events.count, 0) == TC_CRASH,
                  "%s is cut short, and no crash", trace->id);
    if (answer == 0)
        return;
    ck_assert_msg(verdict_with(*trace, begin, answer + 1, 0) == TC_CRASH,
                  "%s lacks a step, and is no crash", trace->id);
    ck_assert_msg(verdict_with(*trace, answer, answer + 1, 2) == TC_CRASH,
                  "%s answers twice, and is no crash", trace->id);
}

START_TEST(a_real_trace_passes_and_one_that_lacks_a_step_is_a_crash)
{
    tc_arena arena = {0};
    tc_seeds seeds = {&arena};
    tc_dice dice = {0};
    int by_mode[TC_MODE_COUNT] = {0};
    tc_sow_protocol(&seeds);
    for (size_t i = 0; i < seeds.count; i += 1 + tc_roll(&dice, 5)) {
        tc_trace trace;
        if (tc_open_trace(seeds.items[i], &arena, &trace)) {
            break_trace(&trace, &dice, &arena);
            by_mode[trace.mode]++;
        }
    }
    for (int mode = 0; mode < TC_MODE_COUNT; mode++)
        ck_assert_int_gt(by_mode[mode], 0);
    tc_arena_free(&arena);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, what_was_once_found_stays_fixed, 0, 2);
    tcase_add_test(tests, a_real_trace_passes_and_one_that_lacks_a_step_is_a_crash);
    tcase_add_loop_test(tests, mutants_break_no_promise, 0, TC_TARGET_COUNT);
}

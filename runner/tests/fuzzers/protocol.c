/* Both directions of the worker protocol: a trace that the judge reads, or a program that the
 * worker decodes. */
#include "tests/fuzzers/wire.h"

#include <string.h>

static bool take_program(tc_sample sample, tc_arena *arena) {
    tc_program program;
    tc_error error;
    const void *aligned = tc_arena_copy(arena, sample.data, sample.size);
    if (tc_decode_program(aligned, sample.size, arena, &program, &error) != TC_OK)
        return false;
    tc_demand_round_trip(&program);
    return true;
}

/* Any trace ends in a verdict that a report can show. */
static bool take_trace(const tc_trace *trace, tc_arena *arena) {
    tc_result result;
    if (!tc_play(trace, arena, &result))
        return false;
    if (result.verdict == TC_PASS)
        return true;
    const tc_failure *failure = result.failure;
    tc_demand(result.message && (result.verdict == TC_NOT_SUPPORTED ||
                                 (failure && failure->diagnosis && failure->rule_text)),
              "a %s has no reason, or cites no rule", tc_verdict_name(result.verdict));
    tc_text text = {arena};
    tc_result_describe(&result, &text);
    if (result.graph)
        tc_append_svg(&text, result.graph, result.id);
    return false;
}

static bool take(tc_sample sample) {
    tc_arena arena = {0};
    tc_trace trace;
    bool accepted = sample.size && sample.data[0] == '\n'
                        ? take_program((tc_sample){sample.data + 1, sample.size - 1}, &arena)
                        : tc_open_trace(sample, &arena, &trace) && take_trace(&trace, &arena);
    tc_arena_free(&arena);
    return accepted;
}

/* ---- Mutation, by whole events ---- */

/* An answer is mostly the unused room of its message, so only the start of an event is changed. */
static void append_changed(tc_text *events, tc_sample event, tc_dice *dice) {
    static const int32_t edges[] = {-2, -1, 0, 1, 2, 3, 9, 10, 255, 1 << 26, INT32_MAX, INT32_MIN};
    size_t reach = tc_roll(dice, 2) ? sizeof(tc_event) + 16 : sizeof(tc_event) + 128;
    size_t words = (event.size < reach ? event.size : reach) / sizeof(uint32_t);
    tc_text_append(events, event.data, event.size);
    if (words == 0)
        return;
    char *at = events->data + events->length - event.size + tc_roll(dice, words) * sizeof(uint32_t);
    uint32_t word;
    memcpy(&word, at, sizeof word);
    word = tc_roll(dice, 2) ? (uint32_t)edges[tc_roll(dice, TC_COUNT(edges))]
                            : word + (uint32_t)tc_roll(dice, 5) - 2;
    memcpy(at, &word, sizeof word);
}

/* An event from elsewhere, as if it came in the step of `beside`. */
static void append_stranger(tc_text *events, tc_events pool, tc_event beside, tc_dice *dice) {
    tc_sample stranger = pool.items[tc_roll(dice, pool.count)];
    tc_event header = tc_header_of(stranger);
    header.step = beside.step;
    header.index = tc_roll(dice, 2) ? header.index : (int32_t)tc_roll(dice, 4);
    if (stranger.size >= sizeof header && stranger.size - sizeof header == header.bytes)
        tc_put_event(events, header, stranger.data + sizeof header);
}

static void append_violation(tc_text *events, tc_event beside, tc_dice *dice) {
    tc_event event = {TC_EVENT_VIOLATION, beside.step, (int32_t)tc_roll(dice, TC_VIOLATION_COUNT)};
    event.culprit = (uint32_t)tc_roll(dice, 16);
    tc_put_event(events, event, NULL);
}

static void mutate_events(tc_events own, tc_events pool, tc_dice *dice, tc_text *events) {
    enum { DROP, INSERT, ACCUSE, CHANGE, CHOICES = CHANGE + 3 };
    size_t at = tc_roll(dice, own.count);
    size_t choice = tc_roll(dice, CHOICES);
    size_t end = at + (choice == DROP ? 1 + tc_roll(dice, 3) : choice >= CHANGE);
    for (size_t i = 0; i < own.count; i++) {
        if (i == at && choice == INSERT)
            append_stranger(events, pool, tc_header_of(own.items[i]), dice);
        if (i == at && choice == ACCUSE)
            append_violation(events, tc_header_of(own.items[i]), dice);
        if (i == at && choice >= CHANGE)
            append_changed(events, own.items[i], dice);
        if (i < at || i >= end)
            tc_text_append(events, own.items[i].data, own.items[i].size);
    }
}

static void mutate(tc_sample sample, tc_sample donor, tc_dice *dice, tc_text *mutant) {
    tc_arena *arena = mutant->arena;
    tc_trace trace;
    tc_trace other;
    if (!tc_open_trace(sample, arena, &trace)) {
        tc_mutate_bytes(sample, donor, dice, mutant);
        return;
    }
    bool has_donor = tc_open_trace(donor, arena, &other) && other.events.size;
    tc_text events = {arena};
    mutate_events(tc_split_events(trace.events, arena),
                  tc_split_events(has_donor ? other.events : trace.events, arena), dice, &events);
    trace.events = tc_sample_of(&events);
    tc_append_trace(mutant, &trace);
}

const tc_target tc_protocol_target = {"protocol", take, mutate};

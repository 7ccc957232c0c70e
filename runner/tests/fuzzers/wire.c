#include "tests/fuzzers/wire.h"

#include <string.h>

bool tc_open_trace(tc_sample sample, tc_arena *arena, tc_trace *trace) {
    const char *newline = memchr(sample.data, '\n', sample.size);
    size_t length = newline ? (size_t)(newline - sample.data) : 0;
    if (length == 0 || length + 3 > sample.size)
        return false;
    *trace = (tc_trace){tc_format(arena, "%.*s", (int)length, sample.data),
                        (tc_mode)((uint8_t)newline[1] % TC_MODE_COUNT),
                        newline[2] & 1,
                        {newline + 3, sample.size - length - 3}};
    return true;
}

void tc_append_trace(tc_text *sample, const tc_trace *trace) {
    tc_text_printf(sample, "%s\n%c%c", trace->id, trace->mode, trace->observable ? 1 : 0);
    tc_text_append(sample, trace->events.data, trace->events.size);
}

tc_event tc_header_of(tc_sample event) {
    tc_event header = {0};
    memcpy(&header, event.data, event.size < sizeof header ? event.size : sizeof header);
    return header;
}

tc_events tc_split_events(tc_sample events, tc_arena *arena) {
    tc_events split = {0};
    while (events.size) {
        uint64_t payload = tc_header_of(events).bytes;
        bool is_whole =
            events.size >= sizeof(tc_event) && payload <= events.size - sizeof(tc_event);
        size_t size = is_whole ? sizeof(tc_event) + payload : events.size;
        TC_PUSH(arena, split.items, split.count, ((tc_sample){events.data, size}));
        events = (tc_sample){events.data + size, events.size - size};
    }
    return split;
}

/* ---- Between the judge and its worker ---- */

static tc_text *recording; /* or NULL */
static tc_sample *playing; /* or NULL; what is left to play */

tc_io __real_tc_process_send(tc_process *process, const void *bytes, size_t count);
tc_io __real_tc_process_receive(tc_process *process, void *bytes, size_t count);
tc_status __real_tc_process_stop(tc_process *process, double grace, tc_error *error);

tc_io __wrap_tc_process_send(tc_process *process, const void *bytes, size_t count) {
    return playing ? TC_IO_DONE : __real_tc_process_send(process, bytes, count);
}

tc_io __wrap_tc_process_receive(tc_process *process, void *bytes, size_t count) {
    if (!playing) {
        tc_io io = __real_tc_process_receive(process, bytes, count);
        if (recording && io == TC_IO_DONE)
            tc_text_append(recording, bytes, count);
        return io;
    }
    if (count > playing->size)
        return TC_IO_GONE;
    memcpy(bytes, playing->data, count);
    *playing = (tc_sample){playing->data + count, playing->size - count};
    return TC_IO_DONE;
}

tc_status __wrap_tc_process_stop(tc_process *process, double grace, tc_error *error) {
    if (!playing)
        return __real_tc_process_stop(process, grace, error);
    process->pid = 0;
    return tc_fail(error, "has ended");
}

/* Whatever a worker sends, a good case is not blamed for it. */
static void judge(tc_case loaded, tc_mode mode, tc_process *worker, const tc_launch *launch,
                  tc_arena *arena, tc_result *result) {
    tc_error error;
    memset(loaded.modes, 0, sizeof loaded.modes);
    loaded.modes[mode] = true;
    tc_demand(tc_judge(&loaded, worker, launch, arena, result, &error) == TC_OK,
              "the judge blames the case: %s", error.message);
}

void tc_record(tc_case loaded, tc_mode mode, tc_process *worker, const tc_launch *launch,
               tc_text *sample) {
    tc_result result;
    tc_append_trace(sample, &(tc_trace){loaded.entry->id, mode, worker->hello.engine_observable});
    recording = sample;
    judge(loaded, mode, worker, launch, sample->arena, &result);
    recording = NULL;
}

static const tc_entry *find_entry(const char *id) {
    static tc_arena arena;
    static tc_names by_id = {&arena};
    const tc_suite *suite = tc_traced_suite();
    for (size_t i = by_id.count; i < suite->count; i++)
        tc_names_put(&by_id, suite->entries[i].id, &suite->entries[i]);
    return tc_names_get(&by_id, id);
}

bool tc_play(const tc_trace *trace, tc_arena *arena, tc_result *result) {
    const tc_entry *entry = find_entry(trace->id);
    tc_case loaded;
    tc_error error;
    if (!entry || tc_load_small_case(entry, arena, &loaded, &error) != TC_OK ||
        !loaded.modes[trace->mode])
        return false;
    /* Any pid but 0 stands for a worker that runs; this one is past those that Linux gives. */
    tc_process worker = {.pid = INT32_MAX,
                         .socket = -1,
                         .output = -1,
                         .hello = {.has_programs = true,
                                   .has_engine = true,
                                   .engine_observable = trace->observable}};
    tc_sample rest = trace->events;
    playing = &rest;
    judge(loaded, trace->mode, &worker, &(tc_launch){.timeout = 1}, arena, result);
    playing = NULL;
    return true;
}

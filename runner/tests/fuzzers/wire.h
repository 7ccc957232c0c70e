/* Traces as samples: recording one from a worker, and playing one to the judge. The linker puts
 * wire.c between the judge and tc_process_send, _receive and _stop, so the judge is the one that
 * ships. */
#ifndef TC_WIRE_H
#define TC_WIRE_H

#include "judge/judge.h"
#include "tests/fuzzers/target.h"

/* A sample is this: the id of a case and a newline, a byte for `mode`, a byte for
 * `observable`, and the events. One that starts with the newline goes on with a program instead. */
typedef struct tc_trace {
    const char *id;
    tc_mode mode;
    bool observable; /* as in tc_autograd */
    tc_sample events;
} tc_trace;

/* False if the sample is no trace. */
bool tc_open_trace(tc_sample sample, tc_arena *arena, tc_trace *trace);
void tc_append_trace(tc_text *sample, const tc_trace *trace);

/* Events with their payloads. The last takes all that is left, whatever its header says. */
typedef struct tc_events {
    tc_sample *items;
    size_t count;
} tc_events;

tc_events tc_split_events(tc_sample events, tc_arena *arena);
tc_event tc_header_of(tc_sample event);

/* Runs the case in one mode, and appends the sample of what the worker sent. */
void tc_record(tc_case loaded, tc_mode mode, tc_process *worker, const tc_launch *launch,
               tc_text *sample);
/* Judges the trace. False if it names no small case that has its mode. */
bool tc_play(const tc_trace *trace, tc_arena *arena, tc_result *result);

#endif

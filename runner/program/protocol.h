/* What the runner and its worker say to each other. Both come from one build, so structs travel
 * as they are. The runner sends a program; the worker streams back events, and never sees an
 * expected value. */
#ifndef TC_PROTOCOL_H
#define TC_PROTOCOL_H

#include "program/program.h"

typedef enum tc_event_kind {
    TC_EVENT_HELLO,     /* tc_hello: the first event of a worker */
    TC_EVENT_PROGRAM,   /* to the worker: an encoded program; `index` 1 asks to run it whole */
    TC_EVENT_BEGIN,     /* the backend is about to be asked about this step */
    TC_EVENT_INFERRED,  /* tc_answer, then a tc_type per output */
    TC_EVENT_OUTPUT,    /* tc_output_header of output `index`; its elements follow as DATA */
    TC_EVENT_DATA,      /* at most TC_MAX_PIECE bytes */
    TC_EVENT_ANSWER,    /* tc_answer: how the step ended */
    TC_EVENT_VIOLATION, /* tc_violation `index`, with a message */
    TC_EVENT_ALLOCATED, /* scratch number `index`, with its tc_type */
    TC_EVENT_RELEASED,  /* scratch number `index` */
    TC_EVENT_END,       /* of the case */
} tc_event_kind;

enum { TC_MAX_PIECE = 1 << 20, TC_MAX_PAYLOAD = 8 << 20, TC_NO_STEP = -1 };

typedef struct tc_event {
    uint32_t kind;
    int32_t step, index;
    uint32_t reserved;
    uint64_t bytes; /* of the payload that follows */
} tc_event;

typedef enum tc_violation {
    TC_OVERRUN,
    TC_CHANGED_INPUT,
    TC_MISUSE,
    TC_WRONG_TYPE,
    TC_NOT_REFUSED,
    TC_BAD_RELEASE,
    TC_VIOLATION_COUNT
} tc_violation;

typedef struct tc_answer {
    tc_status status;
    tc_error error;
} tc_answer;

typedef struct tc_output_header {
    tc_type type;
    uint64_t poisoned; /* it started as the poison */
} tc_output_header;

typedef struct tc_hello {
    tc_answer opened;
    uint32_t abi_version, flags, profile;
    uint32_t checked_by_sdk, has_programs;
    char name[128], version[128], device[256], driver[256];
} tc_hello;

/* Appends an event and its payload. */
void tc_put_event(tc_text *out, tc_event event, const void *payload);
/* False if the other side has gone. */
bool tc_send_all(int socket, const void *bytes, size_t count);

void tc_encode_program(const tc_program *program, tc_text *out);
/* The program borrows `bytes`, which must be aligned as an arena's memory is. */
tc_status tc_decode_program(const void *bytes, size_t count, tc_arena *arena, tc_program *program,
                            tc_error *error);

#endif

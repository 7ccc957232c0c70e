/* What the runner and its worker say to each other. Both come from one build, so structs travel
 * as they are. The runner sends a program; the worker streams back events, and never sees an
 * expected value. */
#ifndef TC_PROTOCOL_H
#define TC_PROTOCOL_H

#include "program/program.h"

typedef enum tc_event_kind {
    TC_EVENT_HELLO,     /* tc_hello: the first event of a worker */
    TC_EVENT_PROGRAM,   /* to the worker: an encoded program; `index` is the tc_request */
    TC_EVENT_BEGIN,     /* the backend is about to be asked about this step */
    TC_EVENT_INFERRED,  /* tc_answer, then a tc_type per output */
    TC_EVENT_OUTPUT,    /* tc_output_header of output `index`; its elements follow as DATA */
    TC_EVENT_DATA,      /* at most TC_MAX_PIECE bytes */
    TC_EVENT_ANSWER,    /* tc_answer: how the step ended */
    TC_EVENT_VIOLATION, /* tc_violation `index`, with a message */
    TC_EVENT_ALLOCATED, /* tc_allocation number `index` */
    TC_EVENT_RELEASED,  /* allocation number `index` */
    TC_EVENT_NODE,      /* tc_sighting of the node that is output `index` */
    TC_EVENT_META,      /* tc_meta of output `index` */
    TC_EVENT_TABLE,     /* an int64_t count of the rows of table `index` of the step; its sorted
                           keys, then its rows, follow as DATA */
    TC_EVENT_END,       /* of the case */
} tc_event_kind;

enum { TC_MAX_PIECE = 1 << 20, TC_MAX_PAYLOAD = 8 << 20, TC_NO_STEP = -1, TC_NONE = -1 };

/* Where launchers put a process's rank. Only rank 0 talks to the runner. */
#define TC_RANK_VARIABLES "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"

typedef enum tc_request { TC_RUN_KERNELS, TC_RUN_EAGER, TC_RUN_WHOLE, TC_RUN_TIMED } tc_request;

typedef struct tc_event {
    uint32_t kind;
    int32_t step, index;
    uint32_t culprit; /* of a violation: an allocation's number plus one, or 0 */
    uint64_t bytes;   /* of the payload that follows */
} tc_event;

typedef enum tc_violation {
    TC_OVERRUN,
    TC_CHANGED_INPUT,
    TC_MISUSE,
    TC_WRONG_TYPE,
    TC_NOT_REFUSED,
    TC_BAD_RELEASE,
    TC_USED_AFTER_FREE,
    TC_FREED_TWICE,
    TC_WRONG_COUNT,
    TC_WRONG_HOOK,
    TC_GROWTH,
    TC_STRAY_GRADIENT,
    TC_VIOLATION_COUNT
} tc_violation;

typedef struct tc_answer {
    tc_status status;
    tc_error error;
} tc_answer;

typedef struct tc_output_header {
    tc_type type;
    uint64_t lod_digest;
    int32_t allocation;     /* of an engine's tensor, or TC_NONE */
    uint16_t poisoned;      /* it started as the poison */
    uint16_t stop_gradient; /* in the eager mode */
} tc_output_header;

typedef enum tc_allocation_kind {
    TC_FOR_SCRATCH,
    TC_FOR_ELEMENTS,
    TC_FOR_NODE,
    TC_FOR_HOOK,
    TC_ALLOCATION_KIND_COUNT
} tc_allocation_kind;

typedef struct tc_allocation {
    uint32_t kind;
    int32_t owner; /* the value, a tensor of the case or a hook, that it is for; or TC_NONE */
    tc_type type;  /* of scratch */
} tc_allocation;

typedef struct tc_sighting {
    tc_node_info info;
    int64_t allocation; /* or TC_NONE */
} tc_sighting;

typedef struct tc_hello {
    tc_answer opened;
    uint32_t abi_version, flags, profile, relaxations;
    uint32_t checked_by_sdk, has_programs;
    uint32_t has_engine, engine_by_sdk, engine_observable;
    char name[128], version[128], device[256], driver[256];
} tc_hello;

/* Appends an event and its payload. */
void tc_put_event(tc_text *out, tc_event event, const void *payload);
/* Both are false if the other side has gone. */
bool tc_send_all(int socket, const void *bytes, size_t count);
bool tc_receive_all(int socket, void *bytes, size_t count);

/* For the eager mode, the parts of passes are left blank. */
void tc_encode_program(const tc_program *program, tc_request request, tc_text *out);
/* The program borrows `bytes`, which must be aligned as an arena's memory is. */
tc_status tc_decode_program(const void *bytes, size_t count, tc_arena *arena, tc_program *program,
                            tc_error *error);

#endif

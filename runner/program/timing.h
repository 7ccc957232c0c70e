/* What the runner and a worker say to each other about a workload. After a program that is sent as
 * TC_RUN_TIMED, each tc_order gets one tc_reply, until TC_FINISH. */
#ifndef TC_TIMING_H
#define TC_TIMING_H

#include "program/protocol.h"

typedef enum tc_workload_kind {
    TC_TIMES_CALL,  /* one call, and its parts if it is a composition */
    TC_TIMES_TABLE, /* a `create_table`, which is not timed, then a pull and a push */
    TC_TIMES_GRAPH, /* calls and a `backward`, on the backend's engine */
} tc_workload_kind;

enum { TC_CREATE_STEP, TC_PULL_STEP, TC_PUSH_STEP, TC_TABLE_STEPS };

tc_workload_kind tc_workload_kind_of(const tc_program *program);
/* The step whose outputs are the workload's results: the call, the pull or the `backward`. */
const tc_step *tc_result_step(const tc_program *program);

typedef enum tc_order_kind {
    TC_PREPARE, /* with `count` batches of ids */
    TC_REPEAT,  /* `count` iterations, of which the first has the number `first` */
    TC_FETCH,   /* elements of a result of the last iteration, which follow a reply of TC_OK */
    TC_FINISH,
} tc_order_kind;

typedef struct tc_order {
    uint32_t kind;
    int32_t result;
    int64_t first, count;
} tc_order;

typedef struct tc_reply {
    tc_answer answer;
    tc_type type;        /* of the result that is fetched */
    double seconds;      /* of all iterations */
    int64_t page_faults; /* in that time */
    /* The table is a framework's embedding under plain Adagrad: a slot pulls only `embedx`. */
    uint32_t is_embedding;
    char form[256]; /* what an iteration runs */
} tc_reply;

#endif

/* A case that has a "bench": what of it is timed, and how much work that is. */
#ifndef TC_WORKLOAD_H
#define TC_WORKLOAD_H

#include "loader/suite.h"
#include "program/timing.h"

#include <tc/bench.h>

/* Floats repeat after this many, so that they cost no time to make. It is a prime. */
enum { TC_WORKLOAD_PERIOD = 65521 };

typedef struct tc_workload {
    tc_case loaded;
    tc_workload_kind kind;
    const char *group;
    int64_t batches; /* of ids */
    int32_t judged;  /* the leading results that are checked */
    tc_unit unit;
    double amount;
} tc_workload;

tc_status tc_load_workload(const tc_entry *entry, tc_arena *arena, tc_workload *workload,
                           tc_error *error);

#endif

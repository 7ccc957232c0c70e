/* Timings, and the statistics that are made of them. Every pointer is borrowed. A figure that does
 * not exist is 0. */
#ifndef TC_BENCH_H
#define TC_BENCH_H

#include <tc/report.h>

/* What a workload's amount counts. */
typedef enum tc_unit { TC_BYTES, TC_FLOPS, TC_IDS, TC_NODES } tc_unit;

/* One workload on one backend. */
typedef struct tc_timing {
    tc_verdict verdict;  /* only a pass has samples */
    const char *message; /* NULL for a pass */
    const char *form;    /* what was timed */
    int64_t checked;     /* elements that the reference judged before the timing */
    int64_t iterations;  /* in each sample */
    double *samples;     /* seconds per iteration, in the order taken */
    size_t sample_count;
    double page_faults; /* per iteration */
} tc_timing;

/* The best rate that any backend of the run reached on a plain copy, or on a large GEMM. */
typedef struct tc_limit {
    const char *name, *backend;
    tc_unit unit;
    double rate; /* per second */
} tc_limit;

typedef struct tc_measurement {
    const char *id, *about, *group;
    tc_unit unit;
    double amount;         /* per iteration */
    const tc_limit *limit; /* may be NULL */
    tc_timing *timings;    /* per backend */
} tc_measurement;

typedef struct tc_bench {
    int threads;
    const tc_identity *backends; /* the first is the subject, and the others are its peers */
    size_t backend_count;
    const tc_measurement *workloads;
    size_t workload_count;
    const tc_limit *const *limits;
    size_t limit_count;
} tc_bench;

/* Quartiles are interpolated linearly between the sorted samples. */
typedef struct tc_quartiles {
    double low, median, high;
    double spread; /* (high - low) / median */
} tc_quartiles;

tc_quartiles tc_quartiles_of(const tc_timing *timing);

/* Each is from the medians. */
double tc_rate_of(const tc_measurement *workload, size_t backend);
double tc_share_of(const tc_measurement *workload, size_t backend);
/* The peer with the least median, or 0 if none was timed. */
size_t tc_fastest_peer(const tc_bench *bench, const tc_measurement *workload);
/* That peer's median over the subject's: above 1, the subject is faster. */
double tc_ratio_of(const tc_bench *bench, const tc_measurement *workload);

/* Geometric means, each over the workloads that have such a figure. */
typedef struct tc_group {
    const char *name;
    size_t workloads, compared;
    double ratio, least_ratio, share;
} tc_group;

/* In the order of their first workloads. */
tc_group *tc_groups_of(const tc_bench *bench, tc_arena *arena, size_t *count);

#endif

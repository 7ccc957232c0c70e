#include <tc/bench.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const double *sorted, size_t count, double share) {
    double place = share * (double)(count - 1);
    double below = sorted[(size_t)floor(place)];
    return below + (place - floor(place)) * (sorted[(size_t)ceil(place)] - below);
}

tc_quartiles tc_quartiles_of(const tc_timing *timing) {
    size_t count = timing->sample_count;
    if (count == 0)
        return (tc_quartiles){0};
    tc_arena arena = {0};
    double *sorted = tc_arena_copy(&arena, timing->samples, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, ascending);
    tc_quartiles q = {quantile(sorted, count, 0.25), quantile(sorted, count, 0.5),
                      quantile(sorted, count, 0.75)};
    q.spread = q.median > 0 ? (q.high - q.low) / q.median : 0;
    tc_arena_free(&arena);
    return q;
}

static double median_of(const tc_measurement *workload, size_t backend) {
    return tc_quartiles_of(&workload->timings[backend]).median;
}

static double quotient(double a, double b) {
    return b > 0 ? a / b : 0;
}

double tc_rate_of(const tc_measurement *workload, size_t backend) {
    return quotient(workload->amount, median_of(workload, backend));
}

double tc_share_of(const tc_measurement *workload, size_t backend) {
    return workload->limit ? quotient(tc_rate_of(workload, backend), workload->limit->rate) : 0;
}

size_t tc_fastest_peer(const tc_bench *bench, const tc_measurement *workload) {
    size_t fastest = 0;
    for (size_t peer = 1; peer < bench->backend_count; peer++) {
        double median = median_of(workload, peer);
        if (median > 0 && (!fastest || median < median_of(workload, fastest)))
            fastest = peer;
    }
    return fastest;
}

double tc_ratio_of(const tc_bench *bench, const tc_measurement *workload) {
    size_t peer = tc_fastest_peer(bench, workload);
    return peer ? quotient(median_of(workload, peer), median_of(workload, 0)) : 0;
}

static tc_group summarize(const tc_bench *bench, const char *name) {
    tc_group group = {name};
    double ratios = 0; /* sums of logarithms */
    double shares = 0;
    size_t shared = 0;
    for (size_t i = 0; i < bench->workload_count; i++) {
        const tc_measurement *workload = &bench->workloads[i];
        if (strcmp(workload->group, name) != 0)
            continue;
        double ratio = tc_ratio_of(bench, workload);
        double share = tc_share_of(workload, 0);
        group.workloads++;
        if (ratio > 0) {
            group.least_ratio = group.compared++ ? fmin(group.least_ratio, ratio) : ratio;
            ratios += log(ratio);
        }
        shares += share > 0 ? log(share) : 0;
        shared += share > 0;
    }
    group.ratio = group.compared ? exp(ratios / (double)group.compared) : 0;
    group.share = shared ? exp(shares / (double)shared) : 0;
    return group;
}

tc_group *tc_groups_of(const tc_bench *bench, tc_arena *arena, size_t *count) {
    tc_group *groups = TC_NEW(arena, tc_group, bench->workload_count);
    *count = 0;
    for (size_t i = 0; i < bench->workload_count; i++) {
        size_t known = 0;
        while (known < *count && strcmp(groups[known].name, bench->workloads[i].group) != 0)
            known++;
        if (known == *count)
            groups[(*count)++] = summarize(bench, bench->workloads[i].group);
    }
    return groups;
}

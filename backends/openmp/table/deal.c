#include "deal.h"

#include <stdatomic.h>

enum { RUN = 1024 }; /* long, since fetching ahead starts anew in each */

typedef struct dealing {
    int64_t tasks;
    tc_omp_worker work;
    const void *plan;
    _Atomic int64_t *next;
} dealing;

static void take_runs(const void *context, int64_t begin, int64_t end, int thread) {
    const dealing *d = context;
    while ((begin = atomic_fetch_add_explicit(d->next, RUN, memory_order_relaxed)) < d->tasks) {
        end = tc_omp_min(begin + RUN, d->tasks);
        d->work(d->plan, begin, end, thread);
    }
}

void tc_omp_deal(int threads, int64_t tasks, tc_omp_worker work, const void *plan) {
    _Atomic int64_t next = 0;
    tc_omp_share(threads, threads, take_runs, &(dealing){tasks, work, plan, &next});
}

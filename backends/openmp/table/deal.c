#include "deal.h"

#include <stdalign.h>
#include <stdatomic.h>

enum { RUN = 1024 }; /* long, since fetching ahead starts anew in each */
enum { MOST_PILES = 64 };

typedef struct pile {
    alignas(2 * TC_OMP_LINE_BYTES) _Atomic int64_t next;
    int64_t end;
} pile;

typedef struct dealing {
    tc_omp_worker work;
    const void *plan;
    int threads, pile_count;
    pile *piles;
} dealing;

static void take_runs(const void *context, int64_t begin, int64_t end, int thread) {
    (void)end;
    const dealing d = *(const dealing *)context;
    for (int i = 0; i < d.pile_count; i++) {
        pile *from = &d.piles[(thread * d.pile_count / d.threads + i) % d.pile_count];
        while ((begin = atomic_fetch_add_explicit(&from->next, RUN, memory_order_relaxed)) <
               from->end)
            d.work(d.plan, begin, tc_omp_min(begin + RUN, from->end), thread);
    }
}

void tc_omp_deal(int threads, int64_t tasks, tc_omp_worker work, const void *plan) {
    pile piles[MOST_PILES];
    const int count = (int)tc_omp_min(threads, MOST_PILES);
    for (int i = 0; i < count; i++) {
        atomic_init(&piles[i].next, tasks * i / count);
        piles[i].end = tasks * (i + 1) / count;
    }
    tc_omp_share(threads, threads, take_runs, &(dealing){work, plan, threads, count, piles});
}

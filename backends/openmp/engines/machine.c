#include "machine.h"

#include <omp.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* Less than this is done sooner than another thread is woken. */
enum { ELEMENTS_PER_THREAD = 16384 };

int tc_omp_team_size(const tc_job *job, int64_t tasks, int64_t elements) {
    const tc_omp_machine *machine = job->context;
    int64_t useful = tc_omp_min(tasks, elements / ELEMENTS_PER_THREAD);
    return (int)tc_omp_max(1, tc_omp_min(machine->threads, useful));
}

/* Stores that bypass the cache are not ordered like the others. */
static void finish_streams(void) {
#ifdef __x86_64__
    _mm_sfence();
#endif
}

void tc_omp_share(int threads, int64_t tasks, tc_omp_worker work, const void *plan) {
    if (threads == 1) {
        work(plan, 0, tasks, 0);
        finish_streams();
        return;
    }
#pragma omp parallel num_threads(threads)
    {
        int thread = omp_get_thread_num(), team = omp_get_num_threads();
        work(plan, tasks * thread / team, tasks * (thread + 1) / team, thread);
        finish_streams();
    }
}

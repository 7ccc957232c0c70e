/* What the engines run on: an instruction set and a team of threads. */
#ifndef TC_OMP_MACHINE_H
#define TC_OMP_MACHINE_H

#include "simd/simd.h"

#include <tc/geometry.h>

typedef struct tc_omp_machine {
    const tc_omp_simd *simd;
    int threads;
    int64_t cache_bytes;
} tc_omp_machine;

static inline const tc_omp_simd *tc_omp_simd_of(const tc_job *job) {
    return ((const tc_omp_machine *)job->context)->simd;
}

/* Whether a pass that reads and writes so many bytes leaves nothing of use in the cache. Its output
 * is then better streamed, and its input fetched ahead: see simd/stream.h. */
static inline bool tc_omp_is_far(const tc_job *job, int64_t bytes) {
    return bytes > ((const tc_omp_machine *)job->context)->cache_bytes;
}

static inline int64_t tc_omp_divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

/* How many threads `tasks` tasks deserve, if they touch `elements` elements in all. */
int tc_omp_team_size(const tc_job *job, int64_t tasks, int64_t elements);

/* Does tasks [begin, end) as member `thread` of a team. It may not call the host. */
typedef void (*tc_omp_worker)(const void *plan, int64_t begin, int64_t end, int thread);

/* Gives each member of a team of at most `threads` an equal run of the tasks. */
void tc_omp_share(int threads, int64_t tasks, tc_omp_worker work, const void *plan);

#endif

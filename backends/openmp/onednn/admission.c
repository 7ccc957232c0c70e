#include "admission.h"

#include <dnnl.h>
#include <omp.h>
#include <stdatomic.h>
#include <string.h>

/* Each new shape is compiled, in about a millisecond, and each call looks its code up. */
static const double FEWEST_TERMS = 0x1p22;

/* A bfloat16 from here up is a multiple of 2^-63. So products, and sums of them in any order, are
 * multiples of 2^-126, the least normal float32. */
static const float LEAST_BFLOAT16 = 0x1p-56f;

/* Only there has it been measured to be faster than OpenBLAS. */
static bool is_used(const tc_omp_machine *machine) {
    return strcmp(machine->simd->name, "avx512") == 0;
}

static bool multiplies_bfloat16(void) {
    const unsigned needed = dnnl_cpu_isa_avx512_core_bf16;
    return (dnnl_get_effective_cpu_isa() & needed) == needed;
}

const char *tc_omp_onednn_credit(const tc_omp_machine *machine, tc_arena *arena) {
    const dnnl_version_t *v = dnnl_version();
    return is_used(machine) ? tc_format(arena, ", oneDNN %d.%d.%d", v->major, v->minor, v->patch)
                            : "";
}

bool tc_omp_onednn_pays(const tc_job *job, tc_dtype dtype, double terms) {
    return terms >= FEWEST_TERMS && is_used(job->context) &&
           (dtype == TC_FLOAT32 || (dtype == TC_BFLOAT16 && multiplies_bfloat16()));
}

typedef struct inspection {
    const tc_omp_simd *simd;
    tc_dtype dtype;
    const char *data;
    atomic_bool *refused;
} inspection;

static void inspect(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const inspection *plan = context;
    if (!plan->simd->is_ordinary(plan->dtype, end - begin,
                                 plan->data + begin * tc_dtype_size(plan->dtype),
                                 plan->dtype == TC_BFLOAT16 ? LEAST_BFLOAT16 : 0))
        *plan->refused = true;
}

bool tc_omp_onednn_admits(const tc_job *job, tc_dtype dtype, int64_t count, const void *data) {
    atomic_bool refused = false;
    tc_omp_share(omp_in_parallel() ? 1 : tc_omp_team_size(job, count, count), count, inspect,
                 &(inspection){tc_omp_simd_of(job), dtype, data, &refused});
    return !refused;
}

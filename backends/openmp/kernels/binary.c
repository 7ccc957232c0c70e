/* What the binary family needs beyond the formulas of simd/binary.h. */
#include "engines/stage.h"
#include "kernels.h"

#include <string.h>

/* The divisors are checked first, so that a call in place changes nothing if it is refused. */
static tc_status divide_integers(tc_job *job) {
    const tc_tensor *x = tc_call_tensor(job->call, "x"), *y = tc_call_tensor(job->call, "y");
    if (tc_numel(job->types) == 0)
        return TC_OK;
    int64_t zeros;
    const tc_tensor count = tc_tensor_of(&(tc_type){TC_INT64}, &zeros);
    TC_TRY(
        tc_omp_sum(job, &count, &(tc_omp_expression){tc_omp_formula_of(job, "logical_not"), {y}}));
    if (zeros)
        return tc_job_refuse(job, TC_INVALID_ARGUMENT, 4, "y holds a 0");
    if (job->outputs[0])
        tc_omp_map(job, job->outputs[0],
                   &(tc_omp_expression){tc_omp_formula_of(job, job->call->op), {x, y}});
    return TC_OK;
}

/* ---- add_n: a block of totals stays in the cache while every input passes ---- */

enum { BLOCK = TC_OMP_TILE_AREA };

static void add_blocks(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const tc_job *job = context;
    const tc_omp_simd *simd = tc_omp_simd_of(job);
    const tc_input *inputs = job->call->inputs;
    const tc_dtype dtype = job->types->dtype, work = tc_omp_work_dtype(dtype);
    tc_omp_buffer wide_totals, wide_terms;
    for (int64_t first = begin * BLOCK; first < end * BLOCK; first += BLOCK) {
        const int64_t count = tc_omp_min(BLOCK, tc_numel(job->types) - first);
        void *out = tc_omp_element(job->outputs[0], first);
        void *totals = work == dtype ? out : &wide_totals;
        memset(totals, 0, (size_t)count * tc_dtype_size(work));
        for (int32_t k = 0; k < inputs->count; k++) {
            const void *terms = tc_omp_element(inputs->tensors[k], first);
            if (work != dtype)
                simd->convert(count, work, &wide_terms, dtype, terms);
            tc_omp_add_to(job, work, count, totals, work == dtype ? terms : &wide_terms);
        }
        if (work != dtype)
            simd->convert(count, dtype, out, work, totals);
    }
}

static tc_status add_n(tc_job *job) {
    const int64_t elements = tc_numel(job->types), blocks = tc_omp_divide_up(elements, BLOCK);
    const int threads = tc_omp_team_size(job, blocks, elements * job->call->inputs->count);
    tc_omp_share(threads, blocks, add_blocks, job);
    return TC_OK;
}

static tc_status add_n_grad(tc_job *job) {
    for (int32_t i = 0; i < job->call->output_count; i++)
        if (job->outputs[i])
            TC_TRY(tc_omp_copy(job, job->outputs[i], tc_call_tensor(job->call, "out_grad")));
    return TC_OK;
}

const tc_kernel tc_omp_binary_kernels[] = {
    {"remainder", TC_LONG_INTEGERS, divide_integers, TC_KERNEL_STRIDED},
    {"floor_divide", TC_INTEGERS, divide_integers, TC_KERNEL_STRIDED},
    {"add_n", TC_NUMBERS, add_n},
    {"add_n_grad", TC_INEXACT, add_n_grad, TC_KERNEL_STRIDED},
    {0},
};

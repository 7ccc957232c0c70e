/* For kernels that take several steps, each a formula that is mapped or summed. */
#ifndef TC_OMP_KERNEL_STEPS_H
#define TC_OMP_KERNEL_STEPS_H

#include "kernels.h"
#include "simd/steps.h"

/* The arguments after `out` are a formula and its operands. */
#define MAP(job, out, formula, ...)                                                                \
    tc_omp_map(job, out, &(tc_omp_expression){formula, {__VA_ARGS__}})
#define SUM(job, out, formula, ...)                                                                \
    tc_omp_sum(job, out, &(tc_omp_expression){formula, {__VA_ARGS__}})

/* A 0-D operand, which lasts until the kernel returns. */
static inline const tc_tensor *tc_omp_number(const tc_job *job, double value) {
    tc_tensor number =
        tc_tensor_of(&(tc_type){TC_FLOAT64}, tc_arena_copy(job->arena, &value, sizeof value));
    return tc_arena_copy(job->arena, &number, sizeof number);
}

static inline const tc_tensor *tc_omp_or_number(const tc_job *job, const tc_tensor *tensor,
                                                double value) {
    return tensor ? tensor : tc_omp_number(job, value);
}

/* Scratch in the shape of `like`, and in the dtype that it is computed in. */
static inline tc_status tc_omp_work_like(tc_job *job, const tc_tensor *like,
                                         const tc_tensor **scratch) {
    return tc_omp_scratch_like(job, like, tc_omp_work_dtype(like->type.dtype), scratch);
}

#endif

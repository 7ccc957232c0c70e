/* The engines that every kernel is built from. They take tensors with any strides, empty ones too,
 * unless they say otherwise. Only a product's result can depend on the number of threads. */
#ifndef TC_OMP_ENGINES_H
#define TC_OMP_ENGINES_H

#include "machine.h"

/* A formula and its operands, which are cast to the work dtype of the output. A map that gives
 * bool works in that of its first operand, and casts the result. */
typedef struct tc_omp_expression {
    tc_omp_formula formula;                         /* NULL passes the one operand through */
    const tc_tensor *operands[TC_OMP_MAX_OPERANDS]; /* up to the first NULL */
    const void *context;                            /* for the formula */
} tc_omp_expression;

/* to = from, which has the same dtype and broadcasts. This is tc_sdk.copy, and never fails. */
tc_status tc_omp_copy(tc_job *job, const tc_tensor *to, const tc_tensor *from);

/* out = expression, whose operands broadcast. An operand is `out` itself or apart from it. */
void tc_omp_map(tc_job *job, const tc_tensor *out, const tc_omp_expression *expression);

/* Up to TC_OMP_MAX_RESULTS maps in one pass, so that an operand of both leaves memory once. No
 * output is an operand of the other map. */
void tc_omp_map_together(tc_job *job, int count, const tc_tensor *const *outs,
                         const tc_omp_expression *expressions);

/* to = from, which broadcasts, in another dtype or the same. */
void tc_omp_cast(tc_job *job, const tc_tensor *to, const tc_tensor *from);

/* Sets every element to 0. */
void tc_omp_clear(tc_job *job, const tc_tensor *out);

/* out = Σ expression over the axes along which `out` broadcasts to the first operand, which has
 * the full shape. `out` is row-major. */
tc_status tc_omp_sum(tc_job *job, const tc_tensor *out, const tc_omp_expression *expression);

/* out = expression, whose formula is given whole lines along `axis`. All have one type. */
tc_status tc_omp_map_lines(tc_job *job, const tc_tensor *out, const tc_omp_expression *expression,
                           int64_t axis);

/* Copy between row-major pieces and their row-major whole. */
void tc_omp_join(tc_job *job, const tc_pieces *pieces);
void tc_omp_split(tc_job *job, const tc_pieces *pieces);

/* A batch of matrices as a factor of a product. */
typedef struct tc_omp_factor {
    tc_tensor matrices;
    bool conjugated;
} tc_omp_factor;

/* out = a·b, summed over the batch axes along which `out` broadcasts. `out` is row-major, but for
 * its last two axes, which may be swapped. */
tc_status tc_omp_matmul(tc_job *job, const tc_tensor *out, tc_omp_factor a, tc_omp_factor b);

/* to[i] += from[i], on dense arrays of a work dtype, in the calling thread. */
void tc_omp_add_to(const tc_job *job, tc_dtype dtype, int64_t count, void *to, const void *from);

/* Row-major scratch with the shape of `like`. */
static inline tc_status tc_omp_scratch_like(tc_job *job, const tc_tensor *like, tc_dtype dtype,
                                            const tc_tensor **scratch) {
    tc_type type = like->type;
    type.dtype = dtype;
    return tc_job_scratch(job, &type, scratch);
}

#endif

/* The kernel tables, each ended by {0}. */
#ifndef TC_OMP_KERNELS_H
#define TC_OMP_KERNELS_H

#include "engines/engines.h"
#include "table/table.h"

extern const tc_kernel tc_omp_movement_kernels[], tc_omp_scalar_kernels[], tc_omp_reduce_kernels[],
    tc_omp_linalg_kernels[], tc_omp_index_kernels[], tc_omp_embedding_kernels[],
    tc_omp_cvm_kernels[], tc_omp_sparse_kernels[], tc_omp_unary_kernels[], tc_omp_binary_kernels[],
    tc_omp_rearrange_kernels[], tc_omp_slice_kernels[], tc_omp_gather_kernels[],
    tc_omp_scatter_kernels[], tc_omp_scan_kernels[], tc_omp_conv_kernels[], tc_omp_pool_kernels[],
    tc_omp_einsum_kernels[], tc_omp_norm_kernels[], tc_omp_loss_kernels[],
    tc_omp_optimizer_kernels[], tc_omp_amp_kernels[], tc_omp_attention_kernels[],
    tc_omp_rnn_kernels[], tc_omp_interpolate_kernels[], tc_omp_vision_kernels[],
    tc_omp_random_kernels[], tc_omp_creation_kernels[];

/* Its context is a tc_sdk whose own is a tc_omp_machine. */
extern const tc_tables tc_omp_tables;

/* The two sparse kernels, for any way to serve a table whose state is a tc_omp_table. */
typedef tc_status (*tc_omp_server)(tc_omp_table *table, const tc_omp_batch *batch, tc_error *error);
tc_status tc_omp_run_pull(tc_job *job, tc_omp_server serve);
tc_status tc_omp_run_push(tc_job *job, tc_omp_server serve);

/* Sets every element of the output, whatever its strides, to the attribute `value`. */
tc_status tc_omp_full(tc_job *job);

/* The vectorized formula of an op that has a recipe, for other kernels to use on spans. */
tc_omp_formula tc_omp_formula_of(const tc_job *job, const char *op);

/* A kernel for each of the instruction set's recipes. */
const tc_kernel *tc_omp_recipe_kernels(const tc_omp_simd *simd, tc_arena *arena);

#endif

/* Everything that an instruction set's file compiles. The headers below define static functions. */
#ifndef TC_OMP_TABLE_H
#define TC_OMP_TABLE_H

#include "activation.h"
#include "binary.h"
#include "compare.h"
#include "convert.h"
#include "gemv.h"
#include "integer_gemm.h"
#include "interleave.h"
#include "linewise.h"
#include "loss.h"
#include "move.h"
#include "norm.h"
#include "optimizers.h"
#include "ordinary.h"
#include "pieces.h"
#include "pointwise.h"
#include "reduce.h"
#include "stream.h"
#include "sweep_folds.h"
#include "sweep_norm.h"
#include "unary.h"

static const tc_omp_recipe *const all_pointwise[] = {
    pointwise,    unary_recipes, activation_recipes, binary_recipes, compare_recipes,
    loss_recipes, NULL};

static const tc_omp_sweeps sweeps = {sweep_sum, sweep_maximum, sweep_minimum, sweep_normalize,
                                     sweep_normalize_grad};

/* Those that use DIRECTLY_ON_VECTORS. */
static const tc_omp_formula direct_formulas[] = {add,
                                                 subtract,
                                                 multiply,
                                                 multiply_by_conjugate,
                                                 hyperbolic_tangent,
                                                 sigmoid,
                                                 relu,
                                                 relu_grad,
                                                 silu,
                                                 silu_grad,
                                                 swiglu,
                                                 swiglu_grad,
                                                 gelu,
                                                 gelu_grad,
                                                 NULL};

#define SIMD_TABLE(isa)                                                                            \
    {                                                                                              \
        .name = (isa), .copy = copy_tile, .convert = convert, .interleave = interleave,            \
        .integer_gemm = integer_gemm, .gemv = gemv, .is_ordinary = is_ordinary, .add = add,        \
        .conjugate = conjugate, .times_i = times_i, .divide_by_real = divide_by_real,              \
        .scale_then_shift = scale_then_shift, .shift_then_scale = shift_then_scale,                \
        .sum_lines = sum_lines, .pointwise = all_pointwise, .linewise = linewise,                  \
        .reducing = &reducing, .norm = &norm_steps, .loss = &loss_steps, .stream = stream_bytes,   \
        .sweeps = &sweeps, .direct = direct_formulas, .optimizers = &optimizers,                   \
        .copy_far = copy_far_tile, .copy_pieces = copy_pieces,                                     \
    }

#endif

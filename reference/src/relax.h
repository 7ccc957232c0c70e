/* What a backend's declared relaxations allow: rules N12 to N15. */
#ifndef TC_RELAX_H
#define TC_RELAX_H

#include "array.h"

/* Rule N12: x, which may be zero wherever it is subnormal in `format`. */
tc_interval tc_flushable(tc_dtype format, tc_interval x);
tc_real tc_smallest_normal(tc_dtype format);

/* Rule N13: x, which may be rounded to TF32. For an op that multiplies its own intermediates. */
tc_interval tc_maybe_tf32(tc_interval x);

/* Rule N14: what the fast forms of an operation allow beside its plain result. */
tc_interval tc_fast_quotient(tc_interval quotient, tc_interval dividend, tc_interval divisor);
tc_interval tc_fast_logarithm(tc_interval logarithm, tc_interval x);
tc_interval tc_fast_wave(tc_interval wave, tc_interval x); /* of sin and cos */
double tc_fast_exp_ulps(tc_interval x);
enum { TC_FAST_TANH_ULPS = 1 << 13 };

/* One call under a backend's relaxations. Starts as {settings}. */
typedef struct tc_relaxing {
    tc_settings settings;
    bool took_floats, took_a_subnormal;
} tc_relaxing;

/* Replaces the inputs of a resolved call by what a relaxed backend may make of them. False if
 * memory runs out. */
bool tc_relax_inputs(tc_call *call, tc_relaxing *r, tc_arena *arena);
void tc_relax_output(tc_array *output, const tc_relaxing *r);

#endif

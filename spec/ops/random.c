/* Ops that draw random numbers (rule T15). */
#include "shapes.h"

#include <math.h>

static tc_status check_seed(tc_inference *inference) {
    int64_t seed = tc_call_int(inference->call, "seed");
    return seed == (int32_t)seed
               ? TC_OK
               : tc_unsupported(inference->error, "the spec does not define a seed past 32 bits");
}

/* Paddle checks none of a distribution's parameters. */
static tc_status define_if(tc_inference *inference, bool holds, const char *what) {
    return holds ? TC_OK
                 : tc_unsupported(inference->error, "the spec defines %s only where %s",
                                  inference->op->name, what);
}

static double largest_of(const tc_inference *inference) {
    const tc_dtype_info *format = &tc_dtype_table[tc_call_dtype(inference->call)];
    return ldexp(1, format->max_exponent < 100 ? format->max_exponent - 1 : 100);
}

static tc_status infer_shape(tc_inference *inference) {
    const tc_attr *shape = tc_call_attr(inference->call, "shape");
    tc_type out;
    TC_TRY(check_seed(inference));
    TC_TRY(tc_unknown_type(inference, tc_call_dtype(inference->call), shape->count, &out));
    for (int d = 0; d < out.rank; d++) {
        if (!tc_attr_entry_is_known(shape, d))
            continue;
        TC_TRY(define_if(inference, shape->ints[d] >= 0, "no dimension is negative"));
        out.shape[d] = shape->ints[d];
    }
    return tc_yield(inference, &out);
}

static tc_status infer_uniform(tc_inference *inference) {
    const tc_attr *min = tc_call_attr(inference->call, "min");
    const tc_attr *max = tc_call_attr(inference->call, "max");
    double most = largest_of(inference);
    if (tc_attr_is_known(min) && tc_attr_is_known(max))
        TC_TRY(define_if(inference,
                         -most <= min->real && min->real <= max->real && max->real <= most,
                         "min ≤ max, and both are within the limit of rule T15"));
    return infer_shape(inference);
}

static tc_status infer_gaussian(tc_inference *inference) {
    double mean = tc_call_real(inference->call, "mean");
    double std = tc_call_real(inference->call, "std");
    TC_TRY(define_if(inference, std >= 0 && fabs(mean) + 10 * std <= largest_of(inference),
                     "std ≥ 0, and |mean| + 10·std is within the limit of rule T15"));
    return infer_shape(inference);
}

static tc_status infer_truncated(tc_inference *inference) {
    double mean = tc_call_real(inference->call, "mean");
    double spread = tc_call_real(inference->call, "std") * M_SQRT2;
    double mass = (erf((tc_call_real(inference->call, "b") - mean) / spread) -
                   erf((tc_call_real(inference->call, "a") - mean) / spread)) /
                  2;
    TC_TRY(define_if(inference, spread > 0 && mass >= 0x1p-10,
                     "[a, b] has a chance of 2^-10 or more"));
    return infer_gaussian(inference);
}

static tc_status infer_randperm(tc_inference *inference) {
    tc_dtype dtype = tc_call_dtype(inference->call);
    int64_t n = tc_call_int(inference->call, "n");
    TC_TRY(define_if(inference, n >= 0 && n <= (dtype == TC_FLOAT32 ? 1 << 24 : INT32_MAX),
                     "n is from 0 to 2^31 - 1, and in float32 to 2^24"));
    return tc_yield(inference, &(tc_type){dtype, 1, {n}});
}

static tc_status infer_multinomial(tc_inference *inference) {
    const tc_attr *samples = tc_call_attr(inference->call, "num_samples");
    tc_type out = *tc_first_type(inference);
    if (out.rank < 1 || out.rank > 2)
        return tc_refuse(inference, 2, "x is %s", tc_show(inference, &out));
    if (tc_attr_is_known(samples) && samples->ints[0] < 1)
        return tc_refuse(inference, 2, "num_samples is %" PRId64, samples->ints[0]);
    out.dtype = TC_INT64;
    out.shape[out.rank - 1] = tc_attr_is_known(samples) ? samples->ints[0] : TC_UNKNOWN_DIM;
    return tc_yield(inference, &out);
}

static tc_status infer_dropout(tc_inference *inference) {
    const tc_tensor *seed = tc_call_tensor(inference->call, "seed_tensor");
    const tc_attr *p = tc_call_attr(inference->call, "p");
    bool is_one_int32 = !seed || (seed->type.dtype == TC_INT32 &&
                                  (!tc_type_is_known(&seed->type) || tc_numel(&seed->type) == 1));
    TC_TRY(check_seed(inference));
    TC_TRY(define_if(inference, is_one_int32, "seed_tensor is one int32"));
    TC_TRY(define_if(inference,
                     !tc_attr_is_known(p) || p->real == 1 || (p->real >= 0 && p->real <= 0.9999),
                     "p is from 0 to 0.9999, or 1"));
    TC_TRY(define_if(inference,
                     tc_call_is(inference->call, "mode", "upscale_in_train") ||
                         tc_call_is(inference->call, "mode", "downgrade_in_infer"),
                     "mode is upscale_in_train or downgrade_in_infer"));
    tc_type mask = *tc_first_type(inference);
    TC_TRY(tc_yield(inference, &mask));
    mask.dtype = TC_UINT8;
    return tc_yield(inference, &mask);
}

#define DRAWS (TC_RANDOM | TC_MANY_ANSWERS)
#define SEED_RULE "A `seed` other than 0 fixes the draw, and 0 asks for a fresh one."

const tc_op tc_random_ops[] = {
    {
        .name = "uniform",
        .attrs = {{"shape", TC_ATTR_INTS, TC_REQUIRED | TC_AS_TENSOR},
                  {"dtype", TC_ATTR_DTYPE, 0, TC_FLOAT32},
                  {"min", TC_ATTR_FLOAT, TC_SCALAR | TC_AS_TENSOR, -1},
                  {"max", TC_ATTR_FLOAT, TC_SCALAR | TC_AS_TENSOR, 1},
                  {"seed", TC_ATTR_INT}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = DRAWS,
        .infer = infer_uniform,
        .rules =
            {"The elements of out are independent and uniform from `min` to `max`, which is no "
             "lower. Rounding may give `max` itself, but never a sign that neither bound has.",
             SEED_RULE},
    },
    {
        .name = "gaussian",
        .attrs = {{"shape", TC_ATTR_INTS, TC_REQUIRED | TC_AS_TENSOR},
                  {"mean", TC_ATTR_FLOAT},
                  {"std", TC_ATTR_FLOAT, 0, 1},
                  {"seed", TC_ATTR_INT},
                  {"dtype", TC_ATTR_DTYPE, 0, TC_FLOAT32}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = DRAWS,
        .infer = infer_gaussian,
        .rules = {"The elements of out are independent and normal, with `mean` and a `std` that is "
                  "not negative. None is more than 10·std from the mean.",
                  SEED_RULE},
    },
    {
        .name = "truncated_gaussian_random",
        .attrs = {{"shape", TC_ATTR_INTS, TC_REQUIRED},
                  {"mean", TC_ATTR_FLOAT},
                  {"std", TC_ATTR_FLOAT, 0, 1},
                  {"seed", TC_ATTR_INT},
                  {"a", TC_ATTR_FLOAT, 0, -2},
                  {"b", TC_ATTR_FLOAT, 0, 2},
                  {"dtype", TC_ATTR_DTYPE, 0, TC_FLOAT32}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS & ~TC_ONLY(TC_FLOAT16),
        .traits = DRAWS,
        .infer = infer_truncated,
        .rules =
            {"out is as in `gaussian`, given that each element lies in [a, b]. These are values, "
             "and no multiples of `std`. The spec does not define an interval whose chance is "
             "below 2^-10.",
             SEED_RULE},
    },
    {
        .name = "randperm",
        .attrs = {{"n", TC_ATTR_INT, TC_REQUIRED}, {"dtype", TC_ATTR_DTYPE, 0, TC_INT64}},
        .outputs = {{"out"}},
        .dtypes = TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64) | TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64),
        .traits = DRAWS | TC_FIXED_RANK,
        .infer = infer_randperm,
        .rules = {"out holds 0 to n - 1 in a fresh order, and every order is as likely."},
    },
    {
        .name = "multinomial",
        .inputs = {{"x"}},
        .attrs = {{"num_samples", TC_ATTR_INT, TC_AS_TENSOR, 1}, {"replacement", TC_ATTR_BOOL}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = DRAWS | TC_FIXED_RANK | TC_CHECKS_DATA | TC_NO_SCALARS,
        .infer = infer_multinomial,
        .rules =
            {"Each row of out holds `num_samples` fresh int64 indices into that row of x, in "
             "the order of their drawing. An index has a chance in proportion to its weight. "
             "Without `replacement`, one that was drawn has the weight 0.",
             "x has rank 1 or 2, and `num_samples` is positive.",
             "Every weight is finite and not negative. Each row has a positive one, and without "
             "`replacement` as many as `num_samples`."},
    },
    {
        .name = "dropout",
        .inputs = {{"x"}, {"seed_tensor", TC_OPTIONAL | TC_NO_GRAD}},
        .attrs = {{"p", TC_ATTR_FLOAT, TC_SCALAR | TC_AS_TENSOR, 0.5},
                  {"is_test", TC_ATTR_BOOL},
                  {"mode", TC_ATTR_STRING, .text = "upscale_in_train",
                   .choices = "upscale_in_train downgrade_in_infer"},
                  {"seed", TC_ATTR_INT},
                  {"fix_seed", TC_ATTR_BOOL}},
        .outputs = {{"out"}, {"mask", TC_NO_GRAD}},
        .dtypes = TC_FLOATS,
        .traits = DRAWS | TC_ROUNDS,
        .infer = infer_dropout,
        .vjp = {"dropout_grad", {{"mask", TC_NO_GRAD}, {"out_grad", TC_GIVES_DTYPE}}, .rule = 5},
        .rules =
            {"out is 0 or 0·x where mask is 0. Elsewhere it is x, and in the `mode` "
             "upscale_in_train x / (1 - p) or x·(1 / (1 - p)). In any dtype, 1 - p and its "
             "reciprocal may be computed in float32.",
             "mask is uint8. Its elements are independent: 0 with the chance `p`, and else 1.",
             "With `is_test`, out is x, and in the `mode` downgrade_in_infer x·(1 - p). mask is "
             "not judged.",
             "The seed is `seed_tensor`, or else `seed` if `fix_seed` is set. One other than 0 "
             "fixes the mask. With neither, the mask is fresh.",
             "x_grad is what rules 1 and 3 make of out_grad, with the same mask. Where that keeps "
             "an element although `p` is 1, it is not judged."},
    },
    {0},
};

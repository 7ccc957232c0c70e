/* Functions of one number. */
#include "functions.h"

#include <math.h>

enum { MOST_DECIMALS = 18 }; /* the powers of ten that an int64 holds */

static bool has_integers(const tc_inference *inference) {
    return !tc_dtype_is_inexact(tc_first_type(inference)->dtype);
}

/* For an integer x, the spec does not define a call whose attribute is outside (above, below). */
static tc_status check_range(tc_inference *inference, const char *name, double above,
                             double below) {
    const tc_attr *attr = tc_call_attr(inference->call, name);
    if (!has_integers(inference) || !tc_attr_is_known(attr) ||
        (above < attr->real && attr->real < below))
        return TC_OK;
    return tc_unsupported(inference->error, "the spec does not define %s of %s with `%s` = %g",
                          inference->op->name, tc_show(inference, tc_first_type(inference)), name,
                          attr->real);
}

static tc_status infer_abs(tc_inference *inference) {
    tc_type out = *tc_first_type(inference);
    out.dtype = tc_dtype_table[out.dtype].part;
    return tc_yield(inference, &out);
}

static tc_status infer_round(tc_inference *inference) {
    int64_t decimals = tc_call_int(inference->call, "decimals");
    if (decimals < -MOST_DECIMALS || decimals > MOST_DECIMALS)
        return tc_unsupported(inference->error, "`decimals` is %" PRId64 ": the limit is ±%d",
                              decimals, MOST_DECIMALS);
    TC_TRY(check_range(inference, "decimals", -1, INFINITY));
    return tc_infer_same(inference);
}

static tc_status infer_pow(tc_inference *inference) {
    TC_TRY(check_range(inference, "y", -1, 0x1p31));
    return tc_infer_same(inference);
}

static bool is_whole(const tc_attr *attr) {
    return attr->kind == TC_ATTR_INT || attr->kind == TC_ATTR_BOOL;
}

static tc_status check_bound(tc_inference *inference, const char *name) {
    if (tc_first_type(inference)->dtype == TC_INT32)
        return check_range(inference, name, -0x1p31 - 1, 0x1p31);
    return is_whole(tc_call_attr(inference->call, name))
               ? TC_OK
               : check_range(inference, name, nextafter(-0x1p63, -INFINITY), 0x1p63);
}

/* An integer is compared as one, since a double may not hold it. */
static bool is_at_most(const tc_attr *a, const tc_attr *b) {
    return (is_whole(a) ? (long double)a->ints[0] : a->real) <=
           (is_whole(b) ? (long double)b->ints[0] : b->real);
}

static tc_status infer_clip(tc_inference *inference) {
    const tc_attr *min = tc_call_attr(inference->call, "min");
    const tc_attr *max = tc_call_attr(inference->call, "max");
    TC_TRY(check_bound(inference, "min"));
    TC_TRY(check_bound(inference, "max"));
    if (tc_attr_is_known(min) && tc_attr_is_known(max) && !is_at_most(min, max))
        return tc_refuse(inference, 5, "`min` is %.17g, which is not at most `max`, %.17g",
                         min->real, max->real);
    return tc_infer_same(inference);
}

static tc_status infer_increment(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    if (tc_type_is_known(x) && tc_numel(x) > 1)
        return tc_refuse(inference, 2, "x is %s, which is more than one element",
                         tc_show(inference, x));
    TC_TRY(check_range(inference, "value", -0x1p24 - 1, 0x1p24 + 1));
    return tc_yield(inference, x);
}

#define REALS (TC_INTEGERS | TC_FLOATS)

/* A function whose integer arguments become float32. */
#define ANALYTIC(op_name)                                                                          \
    TC_IN_PLACE_FUNCTION(op_name),                                                                 \
        .dtypes = TC_FLOATS, .traits = TC_PROMOTES_INTEGERS | TC_ROUNDS, .infer = tc_infer_same

#define FLAT_GRADIENT "x_grad is 0 or 0·out_grad, at the steps too."
#define LOGARITHM_EDGES "A zero gives -Inf and +Inf gives +Inf. A negative x and NaN give NaN."
#define ANY_ANGLE "The limit of N3 holds for every finite x. Inf and NaN give NaN."
#define WHOLE_STAYS "An integer x, Inf and NaN stay as they are."

const tc_op tc_unary_ops[] = {
    {
        TC_IN_PLACE_FUNCTION("abs"),
        .dtypes = TC_NUMBERS,
        .traits = TC_ROUNDS,
        .infer = infer_abs,
        .vjp = {"abs_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = |x|. For a complex x it is the hypot of the parts, in their dtype, and is "
                  "not judged if one is Inf or NaN.",
                  "A zero gives +0, and NaN gives NaN. The lowest integer wraps around to itself.",
                  "x_grad is g = out_grad where x > 0 and -g where x < 0, and g·x / |x| in any "
                  "order for a complex x. At zero it is 0 or 0·g. Where x is Inf or NaN it is not "
                  "judged."},
    },
    {
        TC_FUNCTION("sign"),
        .dtypes = REALS,
        .infer = tc_infer_same,
        .vjp = {"sign_grad", {{"out_grad"}}, .rule = 3},
        .rules = {"out is 1 where x > 0, -1 where x < 0, and a zero of either sign at zero.",
                  "NaN gives NaN.", FLAT_GRADIENT},
    },
    {
        TC_IN_PLACE_FUNCTION("square"),
        .dtypes = TC_INEXACT | TC_LONG_INTEGERS,
        .traits = TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"square_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = x·x.", "Inf of either sign gives +Inf, and NaN gives NaN.",
                  "x_grad = 2·out_grad·conj(x), multiplied in any order."},
    },
    {
        TC_IN_PLACE_FUNCTION("reciprocal"),
        .dtypes = TC_INEXACT,
        .traits = TC_PROMOTES_INTEGERS | TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"reciprocal_grad", {{"out"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = 1 / x.", "A real zero gives the Inf of its sign, and Inf gives zero.",
                  "x_grad = -out_grad·conj(out)², multiplied in any order."},
    },
    {
        ANALYTIC("sqrt"),
        .vjp = {"sqrt_grad", {{"out"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = √x.", "A zero and +Inf stay. A negative x and NaN give NaN.",
                  "x_grad = (g / 2) / out or g / (2·out), where g is out_grad." TC_OR_RECIPROCAL},
    },
    {
        ANALYTIC("rsqrt"),
        .vjp = {"rsqrt_grad", {{"out"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = 1 / √x.",
                  "A zero gives the Inf of its sign and +Inf gives 0. A negative x and NaN give "
                  "NaN.",
                  "x_grad = -out_grad·out³ / 2, with the cube taken first or factor by factor."},
    },
    {
        ANALYTIC("log"),
        .vjp = {"log_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out is the natural logarithm of x.", LOGARITHM_EDGES,
                  "x_grad = out_grad / x, for a negative x too." TC_OR_RECIPROCAL},
    },
    {
        ANALYTIC("log2"),
        .vjp = {"log2_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = log2(x), or log(x) / log(2)." TC_OR_RECIPROCAL, LOGARITHM_EDGES,
                  "x_grad = g / (x·log(2)) or (g / x) / log(2), where g is "
                  "out_grad." TC_OR_RECIPROCAL},
    },
    {
        ANALYTIC("log1p"),
        .vjp = {"log1p_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = log(1 + x), as one function: the sum is not rounded.",
                  "-1 gives -Inf and +Inf gives +Inf. What is below -1, and NaN, give NaN.",
                  "x_grad = out_grad / (1 + x)." TC_OR_RECIPROCAL},
    },
    {
        ANALYTIC("expm1"),
        .vjp = {"expm1_grad", {{"out"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = e^x - 1, as one function: the power is not rounded.",
                  "-Inf gives -1, +Inf gives +Inf and NaN gives NaN.",
                  "x_grad = g·(out + 1) or g·out + g, where g is out_grad."},
    },
    {
        ANALYTIC("sin"),
        .vjp = {"sin_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = sin(x).", ANY_ANGLE, "x_grad = out_grad·cos(x)."},
    },
    {
        ANALYTIC("cos"),
        .vjp = {"cos_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = cos(x).", ANY_ANGLE, "x_grad = -out_grad·sin(x)."},
    },
    {
        ANALYTIC("tan"),
        .vjp = {"tan_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = tan(x).", ANY_ANGLE,
                  "x_grad = g·(1 + tan(x)²) or g / cos(x)², where g is out_grad."},
    },
    {
        ANALYTIC("atan"),
        .vjp = {"atan_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = atan(x).", "-Inf gives -π/2, +Inf gives π/2 and NaN gives NaN.",
                  "x_grad = out_grad / (1 + x²)." TC_OR_RECIPROCAL},
    },
    {
        ANALYTIC("erf"),
        .vjp = {"erf_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = erf(x).", "-Inf gives -1, +Inf gives 1 and NaN gives NaN.",
                  "x_grad = out_grad·(2 / √π)·exp(-x²), multiplied in any order."},
    },
    {
        TC_IN_PLACE_FUNCTION("floor"),
        .dtypes = REALS,
        .infer = tc_infer_same,
        .vjp = {"floor_grad", {{"out_grad"}}, .rule = 3},
        .rules = {"out is the largest integer that is not above x.", WHOLE_STAYS, FLAT_GRADIENT},
    },
    {
        TC_IN_PLACE_FUNCTION("ceil"),
        .dtypes = REALS,
        .infer = tc_infer_same,
        .vjp = {"ceil_grad", {{"out_grad"}}, .rule = 3},
        .rules = {"out is the smallest integer that is not below x.", WHOLE_STAYS, FLAT_GRADIENT},
    },
    {
        TC_IN_PLACE_FUNCTION("round"),
        .attrs = {{"decimals", TC_ATTR_INT}},
        .dtypes = TC_FLOATS | TC_LONG_INTEGERS,
        .traits = TC_ROUNDS,
        .infer = infer_round,
        .vjp = {"round_grad", {{"out_grad"}}, .rule = 3},
        .rules = {"out is the integer nearest to x, and of two the even one.", WHOLE_STAYS,
                  FLAT_GRADIENT,
                  "With p = 10^|decimals|, out is round(x·p) / p for positive `decimals` and "
                  "round(x / p)·p for negative ones. The spec does not define more than 18 either "
                  "way, nor negative ones for an integer x."},
    },
    {
        TC_IN_PLACE_FUNCTION("pow"),
        .attrs = {{"y", TC_ATTR_FLOAT, TC_SCALAR, 1}},
        .dtypes = TC_FLOATS | TC_LONG_INTEGERS,
        .traits = TC_ROUNDS,
        .infer = infer_pow,
        .vjp = {"pow_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = x^y. A kernel may compute x^0.5 as √x, x^-0.5 as 1 / √x, and x^-2 as "
                  "1 / (x·x).",
                  "Special values are as in elementwise_pow: x^0 and 1^y are 1, though NaN^0 and "
                  "1^NaN may be NaN, and a finite negative x gives NaN unless y is whole.",
                  "x_grad = out_grad·y·x^(y - 1), multiplied in any order. For y = 0 it is 0 or "
                  "0·out_grad.",
                  "For an integer x, y loses its fraction and the power is exact. The spec does "
                  "not define a y that is then negative, or 2^31 or more."},
    },
    {
        TC_IN_PLACE_FUNCTION("clip"),
        .attrs = {{"min", TC_ATTR_FLOAT, TC_REQUIRED | TC_SCALAR | TC_AS_TENSOR},
                  {"max", TC_ATTR_FLOAT, TC_REQUIRED | TC_SCALAR | TC_AS_TENSOR}},
        .dtypes = TC_FLOATS | TC_LONG_INTEGERS,
        .infer = infer_clip,
        .vjp = {"clip_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out is `min` where x is below it, `max` where x is above it, and x elsewhere.",
                  "NaN gives NaN.",
                  "x_grad is out_grad where min <= x <= max, at both ends too." TC_ELSEWHERE_ZERO,
                  "For an integer x, `min` and `max` lose their fractions. The spec does not "
                  "define one that its dtype then cannot hold.",
                  "`min` is at most `max`, so neither is NaN."},
    },
    {
        TC_IN_PLACE_FUNCTION("increment"),
        .attrs = {{"value", TC_ATTR_FLOAT, 0, 1}},
        .dtypes = TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64) | TC_LONG_INTEGERS,
        .traits = TC_ONE_ELEMENT_INPUTS | TC_ONE_ELEMENT_OUTPUTS,
        .infer = infer_increment,
        .rules = {"out = x + value. `value` may be rounded to float32.",
                  "x has at most one element.",
                  "For an integer x, `value` loses its fraction. The spec does not define one past "
                  "±2^24."},
    },
    {0},
};

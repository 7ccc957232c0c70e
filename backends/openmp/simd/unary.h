/* Formulas of the unary family. In a gradient, x is out_grad and y is what the op saved. */
#ifndef TC_OMP_UNARY_H
#define TC_OMP_UNARY_H

#include "pointwise.h"

#define ON_SIGNED(expression)                                                                      \
    WITH_ARRAYS(TC_ONLY(TC_INT8), int8_t, EACH_REAL(element, 1, expression))                       \
    WITH_ARRAYS(TC_ONLY(TC_INT16), int16_t, EACH_REAL(element, 1, expression))                     \
    WITH_ARRAYS(TC_ONLY(TC_INT32), int32_t, EACH_REAL(element, 1, expression))                     \
    WITH_ARRAYS(TC_ONLY(TC_INT64), int64_t, EACH_REAL(element, 1, expression))

#define ON_UNSIGNED(expression)                                                                    \
    WITH_ARRAYS(TC_ONLY(TC_UINT8), uint8_t, EACH_REAL(element, 1, expression))

/* The C library's function for a float or a double. These become single instructions. */
#define IN_ITS_WIDTH(function, x) _Generic((x), float : function##f, double : (function))(x)

/* For an integer span, whose attributes are in its range. */
static int64_t whole_attribute(const tc_omp_span *span, const char *name) {
    const tc_attr *attr = tc_call_attr(span->context, name);
    bool is_whole = attr->kind == TC_ATTR_INT || attr->kind == TC_ATTR_BOOL;
    if (!(TC_ONLY(span->dtype) & TC_INTEGERS))
        return 0;
    return is_whole ? attr->ints[0] : (int64_t)attr->real;
}

/* ---- Signs and steps ---- */

static void absolute(const tc_omp_span *span) {
    ON_UNSIGNED(x);
    ON_SIGNED(x < 0 ? (element)(0 - (uint64_t)x) : x);
    ON_FLOATS(IN_ITS_WIDTH(fabs, x));
    ON_COMPLEX((pair){hypot(x.re, x.im), 0});
}

INLINE pair along(pair z, double length) {
    const double modulus = hypot(z.re, z.im);
    return modulus == 0 ? (pair){0} : (pair){length * (z.re / modulus), length * (z.im / modulus)};
}

static void absolute_grad(const tc_omp_span *span) {
    ON_FLOATS(y > 0 ? x : (y < 0 ? -x : 0));
    ON_COMPLEX(along(y, x.re));
}

static void signum(const tc_omp_span *span) {
    ON_UNSIGNED(x > 0);
    ON_SIGNED((x > 0) - (x < 0));
    ON_FLOATS(x > 0 ? 1 : (x < 0 ? -1 : x));
}

static void round_down(const tc_omp_span *span) {
    ON_INTEGERS(x);
    ON_FLOATS(IN_ITS_WIDTH(floor, x));
}

static void round_up(const tc_omp_span *span) {
    ON_INTEGERS(x);
    ON_FLOATS(IN_ITS_WIDTH(ceil, x));
}

static void round_to_decimals(const tc_omp_span *span) {
    const int64_t decimals = tc_call_int(span->context, "decimals");
    double power = 1;
    for (int64_t left = tc_omp_max(decimals, -decimals); left > 0; left--)
        power *= 10;
    ON_INTEGERS(x);
    if (decimals == 0) {
        ON_FLOATS(IN_ITS_WIDTH(rint, x));
    } else if (decimals > 0) {
        ON_FLOATS(IN_ITS_WIDTH(rint, x * (element)power) / (element)power);
    } else {
        ON_FLOATS(IN_ITS_WIDTH(rint, x / (element)power) * (element)power);
    }
}

static void no_slope(const tc_omp_span *span) {
    ON_FLOATS(0);
}

/* Keeps NaN, and `most` wins if it is the lower. */
#define CLAMPED(x, least, most)                                                                    \
    ({                                                                                             \
        const element raised = (x) < (element)(least) ? (element)(least) : (x);                    \
        raised > (element)(most) ? (element)(most) : raised;                                       \
    })

static void clip(const tc_omp_span *span) {
    const double min = tc_call_real(span->context, "min"), max = tc_call_real(span->context, "max");
    const int64_t least = whole_attribute(span, "min"), most = whole_attribute(span, "max");
    ON_SIGNED(CLAMPED(x, least, most));
    ON_FLOATS(CLAMPED(x, min, max));
}

static void clip_grad(const tc_omp_span *span) {
    const double min = tc_call_real(span->context, "min"), max = tc_call_real(span->context, "max");
    ON_FLOATS(y >= (element)min && y <= (element)max ? x : 0);
}

static void increment(const tc_omp_span *span) {
    ON_INTEGERS(x + (uint64_t)whole_attribute(span, "value"));
    ON_FLOATS(x + (element)tc_call_real(span->context, "value"));
}

/* ---- Powers ---- */

static void squared(const tc_omp_span *span) {
    ON_INTEGERS(x * x);
    ON_FLOATS(x * x);
    ON_COMPLEX(product(x, x));
}

static void squared_grad(const tc_omp_span *span) {
    ON_FLOATS(x * y * 2);
    ON_COMPLEX(product(x, (pair){2 * y.re, -2 * y.im}));
}

static void inverse(const tc_omp_span *span) {
    ON_FLOATS(1 / x);
    ON_COMPLEX(quotient((pair){1, 0}, x));
}

static void inverse_grad(const tc_omp_span *span) {
    ON_FLOATS(-x * y * y);
    ON_COMPLEX(product(product(x, (pair){-y.re, y.im}), conjugated(y)));
}

static void square_root(const tc_omp_span *span) {
    ON_FLOATS(IN_ITS_WIDTH(sqrt, x));
}

static void square_root_grad(const tc_omp_span *span) {
    ON_FLOATS(x / (2 * y));
}

static void inverse_root(const tc_omp_span *span) {
    ON_FLOATS(1 / IN_ITS_WIDTH(sqrt, x));
}

static void inverse_root_grad(const tc_omp_span *span) {
    ON_FLOATS(x / -2 * y * y * y);
}

INLINE uint64_t power_of_integers(int64_t base, int64_t exponent) {
    uint64_t result = exponent >= 0 || base == 1 || base == -1;
    for (uint64_t square = (uint64_t)base, bits = (uint64_t)exponent; bits && result; bits >>= 1) {
        result *= bits & 1 ? square : 1;
        square *= square;
    }
    return result;
}

/* The exponent is one number, and the most common ones need no function. */
#define RAISED(x, exponent)                                                                        \
    ((exponent) == 1 ? (x) : ((exponent) == 2 ? (x) * (x) : vector_pow(x, vector_of(x, exponent))))

static void fixed_power(const tc_omp_span *span) {
    const double exponent = tc_call_real(span->context, "y");
    const int64_t whole = whole_attribute(span, "y");
    ON_INTEGERS(power_of_integers((int64_t)x, whole));
    ON_VECTORS(RAISED(x, exponent));
}

static void fixed_power_grad(const tc_omp_span *span) {
    const double exponent = tc_call_real(span->context, "y");
    ON_VECTORS(exponent == 0 ? vector_of(x, 0) : x * ((element)exponent * RAISED(y, exponent - 1)));
}

/* ---- Logarithms and exponentials ---- */

static void logarithm(const tc_omp_span *span) {
    ON_VECTORS(vector_log(x));
}

static void binary_logarithm(const tc_omp_span *span) {
    ON_VECTORS(vector_log2(x));
}

static void binary_logarithm_grad(const tc_omp_span *span) {
    ON_FLOATS(x / (y * (element)M_LN2));
}

static void log_of_one_more(const tc_omp_span *span) {
    ON_VECTORS(vector_log1p(x));
}

static void log_of_one_more_grad(const tc_omp_span *span) {
    ON_FLOATS(x / (1 + y));
}

static void exp_less_one(const tc_omp_span *span) {
    ON_VECTORS(vector_expm1(x));
}

static void exp_less_one_grad(const tc_omp_span *span) {
    ON_FLOATS(x * (y + 1));
}

static void error_function(const tc_omp_span *span) {
    ON_VECTORS(vector_erf(x));
}

static void error_function_grad(const tc_omp_span *span) {
    ON_VECTORS(x * ((element)M_2_SQRTPI * vector_exp(-y * y)));
}

/* ---- Trigonometry ---- */

static void sine(const tc_omp_span *span) {
    ON_VECTORS(vector_sin(x));
}

static void sine_grad(const tc_omp_span *span) {
    ON_VECTORS(x * vector_cos(y));
}

static void cosine(const tc_omp_span *span) {
    ON_VECTORS(vector_cos(x));
}

static void cosine_grad(const tc_omp_span *span) {
    ON_VECTORS(-x * vector_sin(y));
}

static void tangent(const tc_omp_span *span) {
    ON_VECTORS(vector_tan(x));
}

static void tangent_grad(const tc_omp_span *span) {
    ON_VECTORS((y = vector_tan(y), x * (1 + y * y)));
}

static void arctangent(const tc_omp_span *span) {
    ON_VECTORS(vector_atan(x));
}

static void arctangent_grad(const tc_omp_span *span) {
    ON_FLOATS(x / (1 + y * y));
}

/* abs of complex numbers changes the dtype, and so is in kernels/unary.c. */
static const tc_omp_recipe unary_recipes[] = {
    {"abs", TC_INTEGERS | TC_FLOATS, {{absolute, {"x"}}}},
    {"abs_grad", TC_INEXACT, {{absolute_grad, {"out_grad", "x"}}}},
    {"sign", TC_INTEGERS | TC_FLOATS, {{signum, {"x"}}}},
    {"sign_grad", TC_FLOATS, {{no_slope, {"out_grad"}}}},
    {"floor", TC_INTEGERS | TC_FLOATS, {{round_down, {"x"}}}},
    {"floor_grad", TC_FLOATS, {{no_slope, {"out_grad"}}}},
    {"ceil", TC_INTEGERS | TC_FLOATS, {{round_up, {"x"}}}},
    {"ceil_grad", TC_FLOATS, {{no_slope, {"out_grad"}}}},
    {"round", TC_LONG_INTEGERS | TC_FLOATS, {{round_to_decimals, {"x"}}}},
    {"round_grad", TC_FLOATS, {{no_slope, {"out_grad"}}}},
    {"clip", TC_LONG_INTEGERS | TC_FLOATS, {{clip, {"x"}}}},
    {"clip_grad", TC_FLOATS, {{clip_grad, {"out_grad", "x"}}}},
    {"increment",
     TC_LONG_INTEGERS | TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64),
     {{increment, {"x"}}}},
    {"square", TC_LONG_INTEGERS | TC_INEXACT, {{squared, {"x"}}}},
    {"square_grad", TC_INEXACT, {{squared_grad, {"out_grad", "x"}}}},
    {"reciprocal", TC_INEXACT, {{inverse, {"x"}}}},
    {"reciprocal_grad", TC_INEXACT, {{inverse_grad, {"out_grad", "out"}}}},
    {"sqrt", TC_FLOATS, {{square_root, {"x"}}}},
    {"sqrt_grad", TC_FLOATS, {{square_root_grad, {"out_grad", "out"}}}},
    {"rsqrt", TC_FLOATS, {{inverse_root, {"x"}}}},
    {"rsqrt_grad", TC_FLOATS, {{inverse_root_grad, {"out_grad", "out"}}}},
    {"pow", TC_LONG_INTEGERS | TC_FLOATS, {{fixed_power, {"x"}}}},
    {"pow_grad", TC_FLOATS, {{fixed_power_grad, {"out_grad", "x"}}}},
    {"log", TC_FLOATS, {{logarithm, {"x"}}}},
    {"log_grad", TC_FLOATS, {{divide, {"out_grad", "x"}}}},
    {"log2", TC_FLOATS, {{binary_logarithm, {"x"}}}},
    {"log2_grad", TC_FLOATS, {{binary_logarithm_grad, {"out_grad", "x"}}}},
    {"log1p", TC_FLOATS, {{log_of_one_more, {"x"}}}},
    {"log1p_grad", TC_FLOATS, {{log_of_one_more_grad, {"out_grad", "x"}}}},
    {"expm1", TC_FLOATS, {{exp_less_one, {"x"}}}},
    {"expm1_grad", TC_FLOATS, {{exp_less_one_grad, {"out_grad", "out"}}}},
    {"erf", TC_FLOATS, {{error_function, {"x"}}}},
    {"erf_grad", TC_FLOATS, {{error_function_grad, {"out_grad", "x"}}}},
    {"sin", TC_FLOATS, {{sine, {"x"}}}},
    {"sin_grad", TC_FLOATS, {{sine_grad, {"out_grad", "x"}}}},
    {"cos", TC_FLOATS, {{cosine, {"x"}}}},
    {"cos_grad", TC_FLOATS, {{cosine_grad, {"out_grad", "x"}}}},
    {"tan", TC_FLOATS, {{tangent, {"x"}}}},
    {"tan_grad", TC_FLOATS, {{tangent_grad, {"out_grad", "x"}}}},
    {"atan", TC_FLOATS, {{arctangent, {"x"}}}},
    {"atan_grad", TC_FLOATS, {{arctangent_grad, {"out_grad", "x"}}}},
    {0},
};

#endif

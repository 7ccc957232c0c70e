/* Formulas of the activation family. In a gradient, x is out_grad and y is what the op saved. */
#ifndef TC_OMP_ACTIVATION_H
#define TC_OMP_ACTIVATION_H

#include "unary.h"

#define vector_sigmoid(x) (1 / (1 + vector_exp(-(x))))

/* ---- Rectifiers ---- */

static void relu6(const tc_omp_span *span) {
    ON_FLOATS(CLAMPED(x, 0, 6));
}

static void relu6_grad(const tc_omp_span *span) {
    ON_FLOATS(y > 0 && y < 6 ? x : 0);
}

static void hardtanh(const tc_omp_span *span) {
    const double least = tc_call_real(span->context, "t_min");
    const double most = tc_call_real(span->context, "t_max");
    ON_FLOATS(CLAMPED(x, least, most));
}

static void hardtanh_grad(const tc_omp_span *span) {
    const double least = tc_call_real(span->context, "t_min");
    const double most = tc_call_real(span->context, "t_max");
    ON_FLOATS(y > (element)least && y < (element)most ? x : 0);
}

static void hardsigmoid(const tc_omp_span *span) {
    const double slope = tc_call_real(span->context, "slope");
    const double offset = tc_call_real(span->context, "offset");
    ON_FLOATS(CLAMPED(x * (element)slope + (element)offset, 0, 1));
}

static void hardsigmoid_grad(const tc_omp_span *span) {
    const double slope = tc_call_real(span->context, "slope");
    ON_FLOATS(y > 0 && y < 1 ? x * (element)slope : 0);
}

static void leaky_relu(const tc_omp_span *span) {
    const double slope = tc_call_real(span->context, "negative_slope");
    ON_FLOATS(x > 0 ? x : x * (element)slope);
}

static void leaky_relu_grad(const tc_omp_span *span) {
    const double slope = tc_call_real(span->context, "negative_slope");
    ON_FLOATS(y > 0 ? x : x * (element)slope);
}

static void elu(const tc_omp_span *span) {
    const double alpha = tc_call_real(span->context, "alpha");
    ON_VECTORS(vector_if(x > 0, x, (element)alpha * vector_expm1(x)));
}

static void elu_grad(const tc_omp_span *span) {
    const double alpha = tc_call_real(span->context, "alpha");
    ON_VECTORS(vector_if(y > 0, x, x * ((element)alpha * vector_exp(y))));
}

static void logsigmoid(const tc_omp_span *span) {
    ON_VECTORS(vector_if(x > 0, vector_of(x, 0), x) -
               vector_log1p(vector_exp(vector_if(x > 0, -x, x))));
}

static void logsigmoid_grad(const tc_omp_span *span) {
    ON_VECTORS(x / (1 + vector_exp(y)));
}

static void softplus(const tc_omp_span *span) {
    const double beta = tc_call_real(span->context, "beta");
    const double threshold = tc_call_real(span->context, "threshold");
    ON_VECTORS(({
        const __auto_type scaled = (element)beta * x;
        const __auto_type linear = scaled > (element)threshold;
        vector_if(linear, x, vector_log1p(vector_exp(scaled)) / (element)beta);
    }));
}

static void softplus_grad(const tc_omp_span *span) {
    const double beta = tc_call_real(span->context, "beta");
    const double threshold = tc_call_real(span->context, "threshold");
    ON_VECTORS(({
        const __auto_type scaled = (element)beta * y;
        vector_if(scaled > (element)threshold, x, x / (1 + vector_exp(-scaled)));
    }));
}

/* ---- Gates ---- */

static void silu(const tc_omp_span *span) {
    DIRECTLY_ON_VECTORS(1, x / (1 + vector_exp(-x)));
}

#define SILU_SLOPE(x)                                                                              \
    ({                                                                                             \
        const __auto_type gate = vector_sigmoid(x);                                                \
        (1 + (x) * (1 - gate)) * gate;                                                             \
    })

static void silu_grad(const tc_omp_span *span) {
    DIRECTLY_ON_VECTORS(2, x * SILU_SLOPE(y));
}

static void swiglu(const tc_omp_span *span) {
    DIRECTLY_ON_VECTORS(2, x / (1 + vector_exp(-x)) * y);
}

/* z is the op's y. */
static void swiglu_grad(const tc_omp_span *span) {
    DIRECTLY_ON_VECTORS(3, x * SILU_SLOPE(y) * z);
}

static void hardswish(const tc_omp_span *span) {
    ON_FLOATS(x * (CLAMPED(x + 3, 0, 6) / 6));
}

static void hardswish_grad(const tc_omp_span *span) {
    ON_FLOATS(y <= -3 ? 0 : (y >= 3 ? x : x * ((2 * y + 3) / 6)));
}

#define ROOT_OF_TWO_OVER_PI ((element)(M_2_SQRTPI * M_SQRT1_2))
#define GELU_CUBIC ((element)0.044715)
#define GELU_ARGUMENT(x) (ROOT_OF_TWO_OVER_PI * (x) * (1 + GELU_CUBIC * ((x) * (x))))

static void gelu(const tc_omp_span *span) {
    if (tc_call_int(span->context, "approximate")) {
        DIRECTLY_ON_VECTORS(1, x / (1 + vector_exp(-2 * GELU_ARGUMENT(x))));
    } else {
        DIRECTLY_ON_VECTORS(1, x * vector_normal_cdf(x));
    }
}

/* Where tanh has reached ±1 its derivative is 0, though the cubic may have overflowed. */
static void approximate_gelu_grad(const tc_omp_span *span) {
    DIRECTLY_ON_VECTORS(2, ({
                            const __auto_type t = vector_tanh(GELU_ARGUMENT(y));
                            const __auto_type inner =
                                ROOT_OF_TWO_OVER_PI * (1 + 3 * GELU_CUBIC * (y * y));
                            const __auto_type rise =
                                vector_if(t * t == 1, vector_of(y, 0), y * (1 - t * t) * inner);
                            (1 + t + rise) / 2 * x;
                        }));
}

static void gelu_grad(const tc_omp_span *span) {
    if (tc_call_int(span->context, "approximate")) {
        approximate_gelu_grad(span);
        return;
    }
    DIRECTLY_ON_VECTORS(2, x * vector_gelu_slope(y));
}

/* swiglu's are for no dtype: kernels/unary.c finds the operands, and asks for the formulas. */
static const tc_omp_recipe activation_recipes[] = {
    {"relu6", TC_FLOATS, {{relu6, {"x"}}}},
    {"relu6_grad", TC_FLOATS, {{relu6_grad, {"out_grad", "out"}}}},
    {"hardtanh", TC_FLOATS, {{hardtanh, {"x"}}}},
    {"hardtanh_grad", TC_FLOATS, {{hardtanh_grad, {"out_grad", "x"}}}},
    {"hardsigmoid", TC_FLOATS, {{hardsigmoid, {"x"}}}},
    {"hardsigmoid_grad", TC_FLOATS, {{hardsigmoid_grad, {"out_grad", "out"}}}},
    {"leaky_relu", TC_FLOATS, {{leaky_relu, {"x"}}}},
    {"leaky_relu_grad", TC_FLOATS, {{leaky_relu_grad, {"out_grad", "x"}}}},
    {"elu", TC_FLOATS, {{elu, {"x"}}}},
    {"elu_grad", TC_FLOATS, {{elu_grad, {"out_grad", "x"}}}},
    {"logsigmoid", TC_FLOATS, {{logsigmoid, {"x"}}}},
    {"logsigmoid_grad", TC_FLOATS, {{logsigmoid_grad, {"out_grad", "x"}}}},
    {"softplus", TC_FLOATS, {{softplus, {"x"}}}},
    {"softplus_grad", TC_FLOATS, {{softplus_grad, {"out_grad", "x"}}}},
    {"silu", TC_FLOATS, {{silu, {"x"}}}},
    {"silu_grad", TC_FLOATS, {{silu_grad, {"out_grad", "x"}}}},
    {"swish", TC_FLOATS, {{silu, {"x"}}}},
    {"swish_grad", TC_FLOATS, {{silu_grad, {"out_grad", "x"}}}},
    {"swiglu", 0, {{swiglu}}},
    {"swiglu_grad", 0, {{swiglu_grad}}},
    {"hardswish", TC_FLOATS, {{hardswish, {"x"}}}},
    {"hardswish_grad", TC_FLOATS, {{hardswish_grad, {"out_grad", "x"}}}},
    {"gelu", TC_FLOATS, {{gelu, {"x"}}}},
    {"gelu_grad", TC_FLOATS, {{gelu_grad, {"out_grad", "x"}}}},
    {0},
};

#endif

/* The elementwise formulas. A new elementwise op is a function here and a line in `pointwise`. */
#ifndef TC_OMP_POINTWISE_H
#define TC_OMP_POINTWISE_H

#include "direct.h"
#include "vector_math.h"

/* ---- Complex arithmetic (rule N9) ---- */

INLINE pair conjugated(pair x) {
    return (pair){x.re, -x.im};
}

INLINE pair product(pair x, pair y) {
    return (pair){x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

/* Smith's formula, which does not overflow where |y|² does. */
INLINE pair quotient(pair x, pair y) {
    if (fabs(y.re) < fabs(y.im)) {
        x = (pair){x.im, -x.re};
        y = (pair){y.im, -y.re};
    }
    double ratio = y.im / y.re, norm = y.re + y.im * ratio;
    return (pair){(x.re + x.im * ratio) / norm, (x.im - x.re * ratio) / norm};
}

static void conjugate(const tc_omp_span *span) {
    ON_COMPLEX(conjugated(x));
}

static void times_i(const tc_omp_span *span) {
    ON_COMPLEX((pair){-x.im, x.re});
}

/* ---- Arithmetic ---- */

static void add(const tc_omp_span *span) {
    ON_BOOL(x | y);
    ON_INTEGERS(x + y);
    DIRECTLY_ON_VECTORS(2, x + y);
    ON_COMPLEX_PARTS(x + y);
}

static void subtract(const tc_omp_span *span) {
    ON_INTEGERS(x - y);
    DIRECTLY_ON_VECTORS(2, x - y);
    ON_COMPLEX_PARTS(x - y);
}

static void negate(const tc_omp_span *span) {
    ON_PARTS(-x);
}

static void multiply(const tc_omp_span *span) {
    ON_BOOL(x & y);
    ON_INTEGERS(x * y);
    DIRECTLY_ON_VECTORS(2, x * y);
    ON_COMPLEX(product(x, y));
}

static void multiply_by_conjugate(const tc_omp_span *span) {
    DIRECTLY_ON_VECTORS(2, x * y);
    ON_COMPLEX(product(x, conjugated(y)));
}

static void divide(const tc_omp_span *span) {
    ON_FLOATS(x / y);
    ON_COMPLEX(quotient(x, y));
}

static void divide_by_conjugate(const tc_omp_span *span) {
    ON_FLOATS(x / y);
    ON_COMPLEX(quotient(x, conjugated(y)));
}

static void divide_by_real(const tc_omp_span *span) {
    ON_FLOATS(x / y);
    ON_COMPLEX((pair){x.re / y.re, x.im / y.re});
}

static void divisor_grad(const tc_omp_span *span) {
    ON_FLOATS(-x * (y / z));
    ON_COMPLEX(product((pair){-x.re, -x.im}, conjugated(quotient(y, z))));
}

/* The scale y and the bias z are real. */
static void scale_then_shift(const tc_omp_span *span) {
    ON_INTEGERS(x * y + z);
    ON_FLOATS(x * y + z);
    ON_COMPLEX((pair){x.re * y.re + z.re, x.im * y.re});
}

static void shift_then_scale(const tc_omp_span *span) {
    ON_INTEGERS((x + z) * y);
    ON_FLOATS((x + z) * y);
    ON_COMPLEX((pair){(x.re + z.re) * y.re, x.im * y.re});
}

/* ---- Activations. In a gradient, x is out_grad and y is out. ---- */

static void exponential(const tc_omp_span *span) {
    ON_VECTORS(vector_exp(x));
}

static void hyperbolic_tangent(const tc_omp_span *span) {
    DIRECTLY_ON_VECTORS(1, vector_tanh(x));
}

static void tanh_grad(const tc_omp_span *span) {
    ON_FLOATS(x * (1 - y * y));
}

static void sigmoid(const tc_omp_span *span) {
    DIRECTLY_ON_VECTORS(1, 1 / (1 + vector_exp(-x)));
}

static void sigmoid_grad(const tc_omp_span *span) {
    ON_FLOATS(x * y * (1 - y));
}

static void relu(const tc_omp_span *span) {
    DIRECTLY_ON_VECTORS(1, vector_if(x < 0, vector_of(x, 0), x)); /* keeps NaN */
}

static void relu_grad(const tc_omp_span *span) {
    DIRECTLY_ON_VECTORS(2, vector_if(y > 0, x, vector_of(x, 0)));
}

/* Operands broadcast, and a result is summed along the axes that its output lacks. */
static const tc_omp_recipe pointwise[] = {
    {"cast", TC_ALL_DTYPES, {{NULL, {"x"}}}},
    {"add", TC_ALL_DTYPES, {{add, {"x", "y"}}}},
    {"add_grad", TC_INEXACT, {{NULL, {"out_grad"}}, {NULL, {"out_grad"}}}},
    {"subtract", TC_NUMBERS, {{subtract, {"x", "y"}}}},
    {"subtract_grad", TC_INEXACT, {{NULL, {"out_grad"}}, {negate, {"out_grad"}}}},
    {"multiply", TC_ALL_DTYPES, {{multiply, {"x", "y"}}}},
    {"multiply_grad",
     TC_INEXACT,
     {{multiply_by_conjugate, {"out_grad", "y"}}, {multiply_by_conjugate, {"out_grad", "x"}}}},
    {"divide", TC_INEXACT, {{divide, {"x", "y"}}}},
    {"divide_grad",
     TC_INEXACT,
     {{divide_by_conjugate, {"out_grad", "y"}}, {divisor_grad, {"out_grad", "out", "y"}}}},
    {"exp", TC_FLOATS, {{exponential, {"x"}}}},
    {"exp_grad", TC_FLOATS, {{multiply, {"out_grad", "out"}}}},
    {"tanh", TC_FLOATS, {{hyperbolic_tangent, {"x"}}}},
    {"tanh_grad", TC_FLOATS, {{tanh_grad, {"out_grad", "out"}}}},
    {"sigmoid", TC_FLOATS, {{sigmoid, {"x"}}}},
    {"sigmoid_grad", TC_FLOATS, {{sigmoid_grad, {"out_grad", "out"}}}},
    {"relu", TC_FLOATS, {{relu, {"x"}}}},
    {"relu_grad", TC_FLOATS, {{relu_grad, {"out_grad", "out"}}}},
    {0},
};

#endif

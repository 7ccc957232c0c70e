/* Formulas of the binary family. In a gradient, x is out_grad, and y and z are the two inputs. */
#ifndef TC_OMP_BINARY_H
#define TC_OMP_BINARY_H

#include "unary.h"

/* ---- Extremes ---- */

static void take_larger(const tc_omp_span *span) {
    ON_LONG_INTEGERS(x > y ? x : y);
    ON_FLOATS(x > y || isnan(x) ? x : y);
}

static void take_smaller(const tc_omp_span *span) {
    ON_LONG_INTEGERS(x < y ? x : y);
    ON_FLOATS(x < y || isnan(x) ? x : y);
}

static void share_of_larger(const tc_omp_span *span) {
    ON_FLOATS(y > z ? x : (y == z ? x / 2 : 0));
}

/* ---- Division. No integer y is 0, and -1 is kept from the instruction, which may trap. ---- */

#define IS_ROUNDED_UP(rest, y) ((rest) != 0 && ((rest) < 0) != ((y) < 0))
#define FLOORED_QUOTIENT(x, y)                                                                     \
    ((y) == -1 ? (int64_t)(0 - (uint64_t)(x)) : (x) / (y)-IS_ROUNDED_UP((x) % (y), y))
#define FLOORED_REMAINDER(x, y)                                                                    \
    ((y) == -1 ? 0 : (x) % (y) + (IS_ROUNDED_UP((x) % (y), y) ? (y) : 0))

/* Both float dtypes are computed in double. */
INLINE double remainder_of_floats(double x, double y) {
    const double rest = fmod(x, y);
    return IS_ROUNDED_UP(rest, y) ? rest + y : rest;
}

INLINE double quotient_of_floats(double x, double y) {
    const double rest = fmod(x, y);
    return y == 0 ? x / y : rint((x - rest) / y) - IS_ROUNDED_UP(rest, y);
}

static void floored_remainder(const tc_omp_span *span) {
    ON_LONG_INTEGERS(FLOORED_REMAINDER(x, y));
    ON_FLOATS(remainder_of_floats(x, y));
}

static void floored_quotient(const tc_omp_span *span) {
    AS_THEY_ARE(TC_UINT8, uint8_t, x / y);
    ON_SHORT_SIGNED(FLOORED_QUOTIENT(x, y));
    ON_LONG_INTEGERS(FLOORED_QUOTIENT(x, y));
    ON_FLOATS(quotient_of_floats(x, y));
}

static void modulus_grad(const tc_omp_span *span) {
    ON_FLOATS(-x * (element)quotient_of_floats(y, z));
}

/* ---- Powers ---- */

static void x_to_the_y(const tc_omp_span *span) {
    ON_LONG_INTEGERS(power_of_integers(x, y));
    ON_VECTORS(vector_pow(x, y));
}

static void base_grad(const tc_omp_span *span) {
    ON_VECTORS(vector_if(z == 0, vector_of(x, 0), x * (z * vector_pow(y, z - 1))));
}

static void exponent_grad(const tc_omp_span *span) {
    ON_VECTORS(
        vector_if((y == 0) & (z >= 0), vector_of(x, 0), x * (vector_pow(y, z) * vector_log(y))));
}

/* ---- Bits ---- */

static void and_bits(const tc_omp_span *span) {
    ON_BOOL(x & y);
    ON_INTEGERS(x & y);
}

static void or_bits(const tc_omp_span *span) {
    ON_BOOL(x | y);
    ON_INTEGERS(x | y);
}

static void xor_bits(const tc_omp_span *span) {
    ON_BOOL(x ^ y);
    ON_INTEGERS(x ^ y);
}

static void flip_bits(const tc_omp_span *span) {
    ON_BOOL(x ^ 1);
    ON_INTEGERS(~x);
}

#define BITS (TC_ONLY(TC_BOOL) | TC_INTEGERS)

/* Integers reach the two divisions through kernels/binary.c, which looks for a 0 first. */
static const tc_omp_recipe binary_recipes[] = {
    {"maximum", TC_FLOATS | TC_LONG_INTEGERS, {{take_larger, {"x", "y"}}}},
    {"maximum_grad",
     TC_FLOATS,
     {{share_of_larger, {"out_grad", "x", "y"}}, {share_of_larger, {"out_grad", "y", "x"}}}},
    {"minimum", TC_FLOATS | TC_LONG_INTEGERS, {{take_smaller, {"x", "y"}}}},
    {"minimum_grad",
     TC_FLOATS,
     {{share_of_larger, {"out_grad", "y", "x"}}, {share_of_larger, {"out_grad", "x", "y"}}}},
    {"remainder", TC_FLOATS, {{floored_remainder, {"x", "y"}}}},
    {"remainder_grad", TC_FLOATS, {{NULL, {"out_grad"}}, {modulus_grad, {"out_grad", "x", "y"}}}},
    {"floor_divide", TC_FLOATS, {{floored_quotient, {"x", "y"}}}},
    {"elementwise_pow", TC_FLOATS | TC_LONG_INTEGERS, {{x_to_the_y, {"x", "y"}}}},
    {"elementwise_pow_grad",
     TC_FLOATS,
     {{base_grad, {"out_grad", "x", "y"}}, {exponent_grad, {"out_grad", "x", "y"}}}},
    {"bitwise_and", BITS, {{and_bits, {"x", "y"}}}},
    {"bitwise_or", BITS, {{or_bits, {"x", "y"}}}},
    {"bitwise_xor", BITS, {{xor_bits, {"x", "y"}}}},
    {"bitwise_not", BITS, {{flip_bits, {"x"}}}},
    {0},
};

#endif

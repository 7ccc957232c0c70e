/* The float32 functions that models spend their time in. SLEEF 3.5 has no inline forms, and a call
 * costs more than these do. Each error is the worst over all inputs and instruction sets. */
#ifndef TC_OMP_EXPONENTIAL_H
#define TC_OMP_EXPONENTIAL_H

#include "loops.h"

#include <math.h>

#ifdef __AVX512F__
#include <immintrin.h>
#endif

typedef int32_t signed_words __attribute__((vector_size(VECTOR_BYTES)));

/* These two keep NaN. */
INLINE floats at_least(floats x, float least) {
#ifdef __AVX512F__
    return _mm512_max_ps(vector_of(x, least), x);
#else
    return vector_if(x < least, vector_of(x, least), x);
#endif
}

INLINE floats at_most(floats x, float most) {
#ifdef __AVX512F__
    return _mm512_min_ps(vector_of(x, most), x);
#else
    return vector_if(x > most, vector_of(x, most), x);
#endif
}

INLINE floats without_sign(floats x) {
    return (floats)((signed_words)x & INT32_MAX);
}

/* x, negated where `by` has its sign bit set. */
INLINE floats times_sign(floats x, floats by) {
    return (floats)((signed_words)x ^ ((signed_words)by & INT32_MIN));
}

/* Adding this to a small number rounds it to an integer, which is then in the lowest bits. */
#define ROUNDER 0x1.8p23f

/* x·2^n, rounded once, for x near 1 and a whole n from -200 to 200. */
INLINE floats times_two_to(floats x, floats n) {
#ifdef __AVX512F__
    return _mm512_scalef_ps(x, n);
#else
    typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));
    const words both = (words)(n + (ROUNDER + 2 * 127)), first = both >> 1;
    return x * (floats)(first << 23) * (floats)((both - first) << 23);
#endif
}

/* e^x = (1 + result)·2^n, for |x| < 128. The polynomial is a minimax fit of e^r - 1 for
 * |r| <= ln(2) / 2, and ln(2) comes in two parts so that the first product is exact. */
INLINE floats exp_fraction(floats x, floats *n) {
    *n = x * (float)M_LOG2E + ROUNDER - ROUNDER;
    const floats r = x - *n * 0.693359375f - *n * -2.12194440e-4f, square = r * r;
    const floats high = 0.0416672006f + r * 0.00836658012f + square * 0.00138825097f;
    return r + square * (0.49999997f + r * 0.166665435f + square * high);
}

/* Within 1.1 ULP. */
INLINE floats exp_floats(floats x) {
    floats n;
    const floats fraction = exp_fraction(at_most(at_least(x, -105), 89), &n);
    return times_two_to(1 + fraction, n);
}

/* (e^2x - 1) / (e^2x + 1), within 2.7 ULP. */
INLINE floats tanh_floats(floats x) {
    floats n;
    const floats fraction = exp_fraction(2 * at_most(without_sign(x), 10), &n);
    const floats power = times_two_to(vector_of(x, 1), n);
    const floats less_one = fraction * power + (power - 1);
    return times_sign(less_one / (less_one + 2), x);
}

/* ---- For gelu alone, whose rule 1 allows these an absolute error of 9.5e-7 ---- */

/* The sum of c[i]·x^i. */
INLINE floats polynomial(floats x, int count, const float *c) {
    floats sum = vector_of(x, c[count - 1]);
    UNROLLED for (int i = count - 2; i >= 0; i--) sum = sum * x + c[i];
    return sum;
}

/* For x from -200 to 0. */
INLINE floats two_to_the(floats x) {
    static const float fit[] = {
        1, 0.693147004f, 0.240222424f, 0.0555073395f, 0.00967152324f, 0.00132647564f};
    const floats n = x + ROUNDER - ROUNDER;
    return times_two_to(polynomial(x - n, 6, fit), n);
}

/* The standard normal distribution function Φ, within 2.2e-7. The fit is of log2(Φ(-|x|)). */
INLINE floats normal_cdf_floats(floats x) {
    static const float fit[] = {-1,
                                -1.15111685f,
                                -0.459082723f,
                                -0.0529267453f,
                                0.00772404997f,
                                -0.00064776052f,
                                1.77555867e-05f};
    const floats tail = two_to_the(polynomial(at_most(without_sign(x), 14), 7, fit));
    return vector_if(x < 0, tail, 1 - tail);
}

/* The derivative of x·Φ(x), within 4.1e-7. The fit is of that at -|x|, over e^(-x²/2). */
INLINE floats gelu_slope_floats(floats x) {
    static const float fit[] = {
        0.5f,           -0.797871113f,  0.249793336f,    -0.131892174f,   0.0596789457f,
        -0.0223897509f, 0.00646436447f, -0.00129541825f, 0.000155791437f, -8.31429679e-06f};
    const floats size = at_most(without_sign(x), 15);
    const floats tail = two_to_the(size * size * (float)(M_LOG2E / -2)) * polynomial(size, 10, fit);
    return vector_if(x < 0, tail, 1 - tail);
}

#endif

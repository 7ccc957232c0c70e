/* Functions of whole vectors, `floats` or `doubles`. Most are SLEEF's: its 3.5 ULP version where
 * rule N3 allows that much, and otherwise its 1 ULP version. */
#ifndef TC_OMP_VECTOR_MATH_H
#define TC_OMP_VECTOR_MATH_H

#include "exponential.h"

#include <math.h>
#include <sleef.h>

#define SLEEF_FOR(x, name, ulps)                                                                   \
    _Generic(x, floats : SLEEF_FLOATS(name, ulps), doubles : SLEEF_DOUBLES(name, ulps))

/* SLEEF 3.5 overflows from 709.7827111 on, but e^x is finite up to 709.7827128. There we take
 * e^(x - 1)·e, which stays within 2.5 ULP. */
INLINE doubles exp_doubles(doubles x) {
    const doubles factor = vector_if(x > 709.78, vector_of(x, M_E), vector_of(x, 1));
    return SLEEF_DOUBLES(exp, u10)(vector_if(x > 709.78, x - 1, x)) * factor;
}

/* Its log1p and pow overflow early too, so the C library has the last word on an infinity. */
#define RETURN_CONFIRMED(result, by_library)                                                       \
    __auto_type lanes = result;                                                                    \
    for (size_t i = 0; i < sizeof lanes / sizeof lanes[0]; i++)                                    \
        if (isinf(lanes[i]))                                                                       \
            lanes[i] = by_library;                                                                 \
    return lanes

INLINE floats log1p_floats(floats x) {
    RETURN_CONFIRMED(SLEEF_FLOATS(log1p, u10)(x), log1pf(x[i]));
}

INLINE doubles log1p_doubles(doubles x) {
    RETURN_CONFIRMED(SLEEF_DOUBLES(log1p, u10)(x), log1p(x[i]));
}

INLINE floats pow_floats(floats x, floats y) {
    RETURN_CONFIRMED(SLEEF_FLOATS(pow, u10)(x, y), powf(x[i], y[i]));
}

INLINE doubles pow_doubles(doubles x, doubles y) {
    RETURN_CONFIRMED(SLEEF_DOUBLES(pow, u10)(x, y), pow(x[i], y[i]));
}

INLINE doubles normal_cdf_doubles(doubles x) {
    return (1 + SLEEF_DOUBLES(erf, u10)(x * M_SQRT1_2)) / 2;
}

INLINE doubles gelu_slope_doubles(doubles x) {
    return normal_cdf_doubles(x) + x * (M_2_SQRTPI * M_SQRT1_2 / 2 * exp_doubles(x * x / -2));
}

/* The compiler makes one instruction of each. */
#define RETURN_BY_LANE(function, x)                                                                \
    __typeof__((x)[0]) lanes[sizeof(x) / sizeof((x)[0])];                                          \
    memcpy(lanes, &(x), sizeof lanes);                                                             \
    SIMD for (size_t i = 0; i < sizeof lanes / sizeof lanes[0]; i++) lanes[i] =                    \
        function(lanes[i]);                                                                        \
    memcpy(&(x), lanes, sizeof lanes);                                                             \
    return x

INLINE floats sqrt_floats(floats x) {
    RETURN_BY_LANE(sqrtf, x);
}

INLINE doubles sqrt_doubles(doubles x) {
    RETURN_BY_LANE(sqrt, x);
}

#define vector_sqrt(x) _Generic(x, floats : sqrt_floats, doubles : sqrt_doubles)(x)
#define vector_exp(x) _Generic(x, floats : exp_floats, doubles : exp_doubles)(x)
#define vector_expm1(x) SLEEF_FOR(x, expm1, u10)(x)
#define vector_log(x) SLEEF_FOR(x, log, u10)(x)
#define vector_log2(x) SLEEF_FOR(x, log2, u10)(x)
#define vector_log1p(x) _Generic(x, floats : log1p_floats, doubles : log1p_doubles)(x)
#define vector_pow(x, y) _Generic(x, floats : pow_floats, doubles : pow_doubles)(x, y)
#define vector_sin(x) SLEEF_FOR(x, sin, u35)(x)
#define vector_cos(x) SLEEF_FOR(x, cos, u35)(x)
#define vector_tan(x) SLEEF_FOR(x, tan, u35)(x)
#define vector_atan(x) SLEEF_FOR(x, atan, u35)(x)
#define vector_tanh(x) _Generic(x, floats : tanh_floats, doubles : SLEEF_DOUBLES(tanh, u35))(x)
#define vector_erf(x) SLEEF_FOR(x, erf, u10)(x)
#define vector_normal_cdf(x)                                                                       \
    _Generic(x, floats : normal_cdf_floats, doubles : normal_cdf_doubles)(x)
#define vector_gelu_slope(x)                                                                       \
    _Generic(x, floats : gelu_slope_floats, doubles : gelu_slope_doubles)(x)

#endif

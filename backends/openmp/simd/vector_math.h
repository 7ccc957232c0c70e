/* SLEEF's functions, on `floats` or `doubles`. Rule N3 allows exp 3 ULP and tanh 5, so exp is
 * SLEEF's 1 ULP version and tanh its 3.5 ULP version. */
#ifndef TC_OMP_VECTOR_MATH_H
#define TC_OMP_VECTOR_MATH_H

#include "loops.h"

#include <math.h>
#include <sleef.h>

/* SLEEF 3.5 overflows from 709.7827111 on, but e^x is finite up to 709.7827128. There we take
 * e^(x - 1)·e, which stays within 2.5 ULP. */
INLINE doubles exp_doubles(doubles x) {
    typedef int64_t mask __attribute__((vector_size(VECTOR_BYTES)));
    const doubles one = (doubles){0} + 1, e = (doubles){0} + M_E;
    const mask near_overflow = (mask)(x > 709.78);
    const doubles shift = (doubles)(near_overflow & (mask)one);
    const doubles factor = (doubles)((near_overflow & (mask)e) | (~near_overflow & (mask)one));
    return EXP_DOUBLES(x - shift) * factor;
}

#define vector_exp(x) _Generic(x, floats : EXP_FLOATS, doubles : exp_doubles)(x)
#define vector_tanh(x) _Generic(x, floats : TANH_FLOATS, doubles : TANH_DOUBLES)(x)

#endif

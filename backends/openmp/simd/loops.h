/* How a formula is written once for many dtypes. Each ON_ macro acts only if `span` has one of its
 * dtypes, and then sets every element of span->out to an expression of the operands x, y and z. */
#ifndef TC_OMP_LOOPS_H
#define TC_OMP_LOOPS_H

#include "simd.h"

#include <string.h>

/* For functions that are specialized by their constant arguments. */
#define INLINE static inline __attribute__((always_inline))
#define UNUSED __attribute__((unused))
#define SIMD _Pragma("omp simd")
#define UNROLLED _Pragma("GCC unroll 16")

/* Runs the statements with the type `element` and the arrays out, xs, ys and zs. */
#define WITH_ARRAYS(wanted, type, ...)                                                             \
    if (TC_ONLY(span->dtype) & (wanted)) {                                                         \
        typedef type element;                                                                      \
        element *out = span->out;                                                                  \
        UNUSED const element *xs = span->in[0], *ys = span->in[1], *zs = span->in[2];              \
        const int64_t count = span->count;                                                         \
        __VA_ARGS__;                                                                               \
    }

#define EACH_REAL(number, parts, expression)                                                       \
    SIMD for (int64_t i = 0; i < count * (parts); i++) {                                           \
        UNUSED const number x = xs[i], y = ys[i], z = zs[i];                                       \
        out[i] = (element)(expression);                                                            \
    }

#define ON_BOOL(expression)                                                                        \
    WITH_ARRAYS(TC_ONLY(TC_BOOL), uint8_t, EACH_REAL(uint8_t, 1, expression))

/* The operands are unsigned, so that results wrap around. */
#define ON_INTEGERS(expression)                                                                    \
    WITH_ARRAYS(TC_ONLY(TC_UINT8) | TC_ONLY(TC_INT8), uint8_t, EACH_REAL(uint32_t, 1, expression)) \
    WITH_ARRAYS(TC_ONLY(TC_INT16), uint16_t, EACH_REAL(uint32_t, 1, expression))                   \
    WITH_ARRAYS(TC_ONLY(TC_INT32), uint32_t, EACH_REAL(uint32_t, 1, expression))                   \
    WITH_ARRAYS(TC_ONLY(TC_INT64), uint64_t, EACH_REAL(uint64_t, 1, expression))

/* The operands have their own signedness, for what compares or divides them. */
#define AS_THEY_ARE(dtype, type, expression)                                                       \
    WITH_ARRAYS(TC_ONLY(dtype), type, EACH_REAL(type, 1, expression))

#define ON_LONG_INTEGERS(expression)                                                               \
    AS_THEY_ARE(TC_INT32, int32_t, expression) AS_THEY_ARE(TC_INT64, int64_t, expression)

#define ON_SHORT_SIGNED(expression)                                                                \
    AS_THEY_ARE(TC_INT8, int8_t, expression) AS_THEY_ARE(TC_INT16, int16_t, expression)

#define WITH_FLOATS(...)                                                                           \
    WITH_ARRAYS(TC_ONLY(TC_FLOAT32), float, __VA_ARGS__)                                           \
    WITH_ARRAYS(TC_ONLY(TC_FLOAT64), double, __VA_ARGS__)

#define WITH_COMPLEX_PARTS(...)                                                                    \
    WITH_ARRAYS(TC_ONLY(TC_COMPLEX64), float, __VA_ARGS__)                                         \
    WITH_ARRAYS(TC_ONLY(TC_COMPLEX128), double, __VA_ARGS__)

#define ON_FLOATS(expression) WITH_FLOATS(EACH_REAL(element, 1, expression))

#define ON_COMPLEX_PARTS(expression) WITH_COMPLEX_PARTS(EACH_REAL(element, 2, expression))

/* Floats, and complex numbers part by part. */
#define ON_PARTS(expression) ON_FLOATS(expression) ON_COMPLEX_PARTS(expression)

/* Both complex dtypes are computed in this. */
typedef struct pair {
    double re, im;
} pair;

#define ON_COMPLEX(...)                                                                            \
    WITH_COMPLEX_PARTS(for (int64_t i = 0; i < 2 * count; i += 2) {                                \
        UNUSED const pair x = {xs[i], xs[i + 1]}, y = {ys[i], ys[i + 1]}, z = {zs[i], zs[i + 1]};  \
        const pair result = __VA_ARGS__;                                                           \
        out[i] = (element)result.re;                                                               \
        out[i + 1] = (element)result.im;                                                           \
    })

/* Only an instruction set's own file has these. A kernel may use the plain loops above. */
#ifdef VECTOR_BYTES
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
#endif

/* A vector of the type of `like`, with `value` in every lane. */
#define vector_of(like, value) ((__typeof__((like)[0] + 0))(value) - (__typeof__(like)){0})

/* In each lane, `then` where a comparison of vectors holds and `otherwise` where it does not. */
#define vector_if(holds, then, otherwise)                                                          \
    ((__typeof__(then))(((holds) & (__typeof__(holds))(then)) |                                    \
                        (~(holds) & (__typeof__(holds))(otherwise))))

/* The last vector is padded with zeros, so that nothing is read past the end. */
#define EACH_VECTOR(vector, expression)                                                            \
    const size_t bytes = (size_t)count * sizeof(element), rest = bytes % sizeof(vector);           \
    for (size_t at = 0; at < bytes - rest; at += sizeof(vector))                                   \
        ONE_VECTOR(vector, at, sizeof(vector), expression)                                         \
    if (rest)                                                                                      \
    ONE_VECTOR(vector, bytes - rest, rest, expression)

#define ONE_VECTOR(vector, at, bytes, expression)                                                  \
    {                                                                                              \
        vector x = {0}, y = {0}, z = {0};                                                          \
        memcpy(&x, (const char *)xs + (at), bytes);                                                \
        memcpy(&y, (const char *)ys + (at), bytes);                                                \
        memcpy(&z, (const char *)zs + (at), bytes);                                                \
        x = (expression);                                                                          \
        memcpy((char *)out + (at), &x, bytes);                                                     \
    }

/* For the functions of vector_math.h. The operands are whole vectors of floats. */
#define ON_VECTORS(expression)                                                                     \
    WITH_ARRAYS(TC_ONLY(TC_FLOAT32), float, EACH_VECTOR(floats, expression))                       \
    WITH_ARRAYS(TC_ONLY(TC_FLOAT64), double, EACH_VECTOR(doubles, expression))

#endif

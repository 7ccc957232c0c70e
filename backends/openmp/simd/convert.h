/* Conversion between any two dtypes, by the rules of `cast`. */
#ifndef TC_OMP_CONVERT_H
#define TC_OMP_CONVERT_H

#include "half.h"

#include <math.h>

/* How a source becomes an integer. C leaves a float that does not fit undefined. */
#define WRAPPED(x, type, least) (x)
#define TRUNCATED(x, type, least) ((x) >= (least) && (x) < -(source)(least) ? (type)(x) : (least))

/* Stores an expression of `re` and `im`, and a second one if the target is complex. */
#define STORE(type, parts, real, imaginary)                                                        \
    {                                                                                              \
        typedef type target;                                                                       \
        target *out = to;                                                                          \
        SIMD for (int64_t i = 0; i < count; i++) {                                                 \
            UNUSED const source re = in[i * PARTS], im = PARTS == 2 ? in[i * PARTS + 1] : 0;       \
            out[i * (parts)] = (target)(real);                                                     \
            if ((parts) == 2)                                                                      \
                out[i * (parts) + 1] = (target)(imaginary);                                        \
        }                                                                                          \
        return;                                                                                    \
    }

#define DEFINE_CONVERTER(name, type, parts, integer)                                               \
    static void name(int64_t count, tc_dtype dtype, void *to, const void *from) {                  \
        typedef type source;                                                                       \
        enum { PARTS = (parts) };                                                                  \
        const source *in = from;                                                                   \
        switch (dtype) {                                                                           \
        case TC_BOOL:                                                                              \
            STORE(uint8_t, 1, (re != 0) | (im != 0), 0)                                            \
        case TC_UINT8:                                                                             \
        case TC_INT8:                                                                              \
            STORE(uint8_t, 1, integer(re, int32_t, INT32_MIN), 0)                                  \
        case TC_INT16:                                                                             \
            STORE(uint16_t, 1, integer(re, int32_t, INT32_MIN), 0)                                 \
        case TC_INT32:                                                                             \
            STORE(uint32_t, 1, integer(re, int32_t, INT32_MIN), 0)                                 \
        case TC_INT64:                                                                             \
            STORE(uint64_t, 1, integer(re, int64_t, INT64_MIN), 0)                                 \
        case TC_FLOAT32:                                                                           \
            STORE(float, 1, re, 0)                                                                 \
        case TC_FLOAT64:                                                                           \
            STORE(double, 1, re, 0)                                                                \
        case TC_COMPLEX64:                                                                         \
            STORE(float, 2, re, im)                                                                \
        default:                                                                                   \
            STORE(double, 2, re, im)                                                               \
        }                                                                                          \
    }

DEFINE_CONVERTER(from_uint8, uint8_t, 1, WRAPPED)
DEFINE_CONVERTER(from_int8, int8_t, 1, WRAPPED)
DEFINE_CONVERTER(from_int16, int16_t, 1, WRAPPED)
DEFINE_CONVERTER(from_int32, int32_t, 1, WRAPPED)
DEFINE_CONVERTER(from_int64, int64_t, 1, WRAPPED)
DEFINE_CONVERTER(from_float32, float, 1, TRUNCATED)
DEFINE_CONVERTER(from_float64, double, 1, TRUNCATED)
DEFINE_CONVERTER(from_complex64, float, 2, TRUNCATED)
DEFINE_CONVERTER(from_complex128, double, 2, TRUNCATED)

static void (*const converters[TC_DTYPE_COUNT])(int64_t, tc_dtype, void *, const void *) = {
    [TC_BOOL] = from_uint8,          [TC_UINT8] = from_uint8,
    [TC_INT8] = from_int8,           [TC_INT16] = from_int16,
    [TC_INT32] = from_int32,         [TC_INT64] = from_int64,
    [TC_FLOAT32] = from_float32,     [TC_FLOAT64] = from_float64,
    [TC_COMPLEX64] = from_complex64, [TC_COMPLEX128] = from_complex128,
};

INLINE bool is_half(tc_dtype dtype) {
    return dtype != tc_omp_work_dtype(dtype);
}

/* One step: a 16-bit float goes only to or from float32. */
static void convert_directly(int64_t count, tc_dtype to_dtype, void *to, tc_dtype from_dtype,
                             const void *from) {
    if (is_half(from_dtype))
        widen_halves(count, to, from_dtype, from);
    else if (is_half(to_dtype))
        narrow_to_halves(count, to_dtype, to, from);
    else
        converters[from_dtype](count, to_dtype, to, from);
}

static void convert(int64_t count, tc_dtype to_dtype, void *to, tc_dtype from_dtype,
                    const void *from) {
    bool has_half = is_half(to_dtype) || is_half(from_dtype);
    if (!has_half || to_dtype == TC_FLOAT32 || from_dtype == TC_FLOAT32) {
        convert_directly(count, to_dtype, to, from_dtype, from);
        return;
    }
    enum { CHUNK = 1024 };
    _Alignas(VECTOR_BYTES) float wide[CHUNK];
    for (int64_t done = 0; done < count; done += CHUNK) {
        int64_t part = tc_omp_min(CHUNK, count - done);
        convert_directly(part, TC_FLOAT32, wide, from_dtype,
                         (const char *)from + done * tc_dtype_size(from_dtype));
        convert_directly(part, to_dtype, (char *)to + done * tc_dtype_size(to_dtype), TC_FLOAT32,
                         wide);
    }
}

#endif

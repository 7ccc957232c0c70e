/* What each dtype is. No conversion lives here: the reference and the backends share none. */
#ifndef TC_DTYPE_H
#define TC_DTYPE_H

#include <tc/backend.h>

#define TC_DTYPE_COUNT 12

/* In the order of promotion. */
typedef enum tc_kind { TC_KIND_BOOL, TC_KIND_INTEGER, TC_KIND_FLOAT, TC_KIND_COMPLEX } tc_kind;

typedef struct tc_dtype_info {
    const char *name;
    size_t size;
    tc_kind kind;
    tc_dtype part;    /* the dtype of a complex number's parts; otherwise the dtype itself */
    int precision;    /* floats: bits of the significand, the hidden one included */
    int max_exponent; /* floats: the largest finite value is just under 2^(max_exponent + 1) */
} tc_dtype_info;

extern const tc_dtype_info tc_dtype_table[TC_DTYPE_COUNT];

static inline bool tc_dtype_exists(int64_t value) {
    return value >= 0 && value < TC_DTYPE_COUNT;
}

static inline size_t tc_dtype_size(tc_dtype dtype) {
    return tc_dtype_table[dtype].size;
}

static inline tc_kind tc_dtype_kind(tc_dtype dtype) {
    return tc_dtype_table[dtype].kind;
}

/* Floats and complex numbers: the dtypes that round, and that have gradients. */
static inline bool tc_dtype_is_inexact(tc_dtype dtype) {
    return tc_dtype_kind(dtype) >= TC_KIND_FLOAT;
}

const char *tc_dtype_name(tc_dtype dtype); /* "undefined" for a value that is no dtype */

/* The table of rule T7. */
tc_dtype tc_dtype_promote(tc_dtype a, tc_dtype b);

/* The name of each tc_relaxation, by the position of its bit. */
#define TC_RELAXATION_COUNT 4
extern const char *const tc_relaxation_names[TC_RELAXATION_COUNT];

/* A set of dtypes. */
typedef uint32_t tc_dtypes;
#define TC_ONLY(dtype) ((tc_dtypes)1 << (dtype))
#define TC_INTEGERS                                                                                \
    (TC_ONLY(TC_UINT8) | TC_ONLY(TC_INT8) | TC_ONLY(TC_INT16) | TC_ONLY(TC_INT32) |                \
     TC_ONLY(TC_INT64))
#define TC_LONG_INTEGERS (TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64))
#define TC_FLOATS                                                                                  \
    (TC_ONLY(TC_FLOAT16) | TC_ONLY(TC_BFLOAT16) | TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64))
#define TC_COMPLEXES (TC_ONLY(TC_COMPLEX64) | TC_ONLY(TC_COMPLEX128))
#define TC_INEXACT (TC_FLOATS | TC_COMPLEXES)
#define TC_NUMBERS (TC_INTEGERS | TC_INEXACT)
#define TC_ALL_DTYPES (TC_ONLY(TC_BOOL) | TC_NUMBERS)

#endif

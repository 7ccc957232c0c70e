/* The bit patterns of the real dtypes, in integer arithmetic alone. */
#ifndef TC_ENCODING_H
#define TC_ENCODING_H

#include <tc/dtype.h>

typedef enum tc_class { TC_FINITE, TC_INFINITE, TC_NAN } tc_class;

/* ±significand·2^exponent, and a little more in magnitude if `sticky`. */
typedef struct tc_binary {
    tc_class category;
    bool negative, sticky;
    uint64_t significand;
    int64_t exponent;
} tc_binary;

/* `dtype` is never complex here: a complex tensor is read as twice as many parts. */
uint64_t tc_get_bits(tc_dtype dtype, const void *data, int64_t index);
void tc_put_bits(tc_dtype dtype, void *data, int64_t index, uint64_t bits);

int64_t tc_integer_of(tc_dtype dtype, uint64_t bits);
tc_binary tc_decode(tc_dtype dtype, uint64_t bits);
/* To a float dtype: to nearest, ties to even. */
uint64_t tc_encode(tc_dtype dtype, tc_binary value);
/* To an integer dtype, dropping the fraction. False if what is left does not fit. */
bool tc_truncate(tc_dtype dtype, tc_binary value, uint64_t *bits);

bool tc_is_nan(tc_dtype dtype, uint64_t bits);
bool tc_is_zero(tc_binary value);
/* Rises by one from each value of the dtype to the next; -0 comes just before +0. */
int64_t tc_order(tc_dtype dtype, uint64_t bits);

static inline int tc_parts(tc_dtype dtype) {
    return tc_dtype_kind(dtype) == TC_KIND_COMPLEX ? 2 : 1;
}

#endif

#include <tc/dtype.h>

const tc_dtype_info tc_dtype_table[TC_DTYPE_COUNT] = {
    [TC_BOOL] = {"bool", 1, TC_KIND_BOOL, TC_BOOL, 0, 0},
    [TC_UINT8] = {"uint8", 1, TC_KIND_INTEGER, TC_UINT8, 0, 0},
    [TC_INT8] = {"int8", 1, TC_KIND_INTEGER, TC_INT8, 0, 0},
    [TC_INT16] = {"int16", 2, TC_KIND_INTEGER, TC_INT16, 0, 0},
    [TC_INT32] = {"int32", 4, TC_KIND_INTEGER, TC_INT32, 0, 0},
    [TC_INT64] = {"int64", 8, TC_KIND_INTEGER, TC_INT64, 0, 0},
    [TC_FLOAT16] = {"float16", 2, TC_KIND_FLOAT, TC_FLOAT16, 11, 15},
    [TC_BFLOAT16] = {"bfloat16", 2, TC_KIND_FLOAT, TC_BFLOAT16, 8, 127},
    [TC_FLOAT32] = {"float32", 4, TC_KIND_FLOAT, TC_FLOAT32, 24, 127},
    [TC_FLOAT64] = {"float64", 8, TC_KIND_FLOAT, TC_FLOAT64, 53, 1023},
    [TC_COMPLEX64] = {"complex64", 8, TC_KIND_COMPLEX, TC_FLOAT32, 24, 127},
    [TC_COMPLEX128] = {"complex128", 16, TC_KIND_COMPLEX, TC_FLOAT64, 53, 1023},
};

const char *tc_dtype_name(tc_dtype dtype) {
    return tc_dtype_exists(dtype) ? tc_dtype_table[dtype].name : "undefined";
}

tc_dtype tc_dtype_promote(tc_dtype a, tc_dtype b) {
    tc_dtype low = a < b ? a : b; /* the enum runs by kind, then by width */
    tc_dtype high = a < b ? b : a;
    if (low == TC_UINT8 && high == TC_INT8)
        return TC_INT16;
    if (low == TC_FLOAT16 && high == TC_BFLOAT16)
        return TC_FLOAT32;
    if (low == TC_FLOAT64 && high == TC_COMPLEX64)
        return TC_COMPLEX128;
    return high;
}

const char *const tc_relaxation_names[] = {"flush_to_zero", "tf32", "fast_math", "narrow_64"};

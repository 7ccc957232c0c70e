#include "ranking.h"

bool tc_holds_nan(const tc_array *array, int64_t index) {
    tc_dtype dtype = tc_type_of(array)->dtype;
    return tc_is_nan(dtype, tc_get_bits(dtype, array->tensor.memory, index));
}

int64_t tc_standing(const tc_array *array, int64_t index) {
    tc_dtype dtype = tc_type_of(array)->dtype;
    if (tc_holds_nan(array, index))
        return INT64_MAX;
    int64_t order = tc_order(dtype, tc_get_bits(dtype, array->tensor.memory, index));
    return order + (order < 0 && tc_dtype_is_inexact(dtype));
}

/* How an optimizer's rule is written once for all dtypes. It loads and stores each vector itself,
 * so that conversion, arithmetic and the traffic to memory overlap. */
#ifndef TC_OMP_UPDATING_H
#define TC_OMP_UPDATING_H

#include "lanes.h"
#include "rules.h"

/* Some lanes of a stretch. `dtype` is a constant: that of all arrays, unless they are `mixed`. */
typedef struct place {
    tc_dtype dtype;
    bool mixed, far;
    int64_t at;
    int lanes;
} place;

INLINE floats load_at(place p, tc_omp_array array) {
    const tc_dtype dtype = p.mixed ? array.dtype : p.dtype;
    const char *from = (char *)array.data + p.at * (p.dtype == TC_FLOAT64 ? 8 : size_of(dtype));
    if (p.far)
        fetch_ahead(from);
    if (p.dtype == TC_FLOAT64)
        return load_lanes(TC_FLOAT32, from, 0, 2 * p.lanes);
    return dtype == TC_FLOAT32    ? load_lanes(TC_FLOAT32, from, 0, p.lanes)
           : dtype == TC_BFLOAT16 ? load_lanes(TC_BFLOAT16, from, 0, p.lanes)
                                  : load_lanes(TC_FLOAT16, from, 0, p.lanes);
}

INLINE void store_at(place p, tc_omp_array array, floats x, bool streams) {
    const tc_dtype dtype = p.mixed ? array.dtype : p.dtype;
    if (p.dtype == TC_FLOAT64)
        store_lanes(TC_FLOAT32, array.data, 2 * p.at, 2 * p.lanes, x, false);
    else if (dtype == TC_FLOAT32)
        store_lanes(TC_FLOAT32, array.data, p.at, p.lanes, x, false);
    else if (dtype == TC_BFLOAT16)
        store_lanes(TC_BFLOAT16, array.data, p.at, p.lanes, x, streams);
    else
        store_lanes(TC_FLOAT16, array.data, p.at, p.lanes, x, streams);
}

/* The rounded copy is all that is written without being read, and so gains by streaming. */
INLINE void store_updated(place p, const tc_omp_stretch *stretch, int index, floats x) {
    const tc_omp_array rounded = stretch->rounded;
    store_at(p, stretch->updated[index], x, false);
    if (index == 0 && p.mixed && rounded.data)
        store_at(p, rounded, x, p.far && !tc_omp_bytes_to_line(rounded.data));
}

INLINE bool is_all(tc_dtype dtype, const tc_omp_stretch *stretch) {
    bool all = !stretch->rounded.data && (!stretch->read.data || stretch->read.dtype == dtype);
    for (int i = 0; i < TC_OMP_MAX_UPDATED && stretch->updated[i].data; i++)
        all = all && stretch->updated[i].dtype == dtype;
    return all;
}

/* For the statements of ON_STRETCH. Lanes past the end are loaded as 0. */
#define READ() ((reals)load_at(here, own.read))
#define OLD(index) ((reals)load_at(here, own.updated[index]))
#define UPDATE(index, value) store_updated(here, &own, index, (floats)(value))

/* Goes on from `at` while `least` elements are left. */
#define WHILE_LEFT(least, type, vector, dtype, mixed, ...)                                         \
    for (const int64_t most = sizeof(vector) / sizeof(type); own.count - at >= (least);            \
         at += most) {                                                                             \
        typedef type real;                                                                         \
        typedef vector reals;                                                                      \
        const place here = {dtype, mixed, own.far, at, (int)tc_omp_min(most, own.count - at)};     \
        __VA_ARGS__;                                                                               \
    }

/* Runs the statements on each vector of `stretch`, with the types `real` and `reals` of its work
 * dtype. The first two loops only spare the usual cases the tests of dtype and length. */
#define ON_STRETCH(...)                                                                            \
    const tc_omp_stretch own = *stretch; /* which no store can change */                           \
    int64_t at = 0;                                                                                \
    if (is_all(TC_FLOAT32, stretch))                                                               \
        WHILE_LEFT(LANES, float, floats, TC_FLOAT32, false, __VA_ARGS__)                           \
    if (is_all(TC_BFLOAT16, stretch))                                                              \
        WHILE_LEFT(LANES, float, floats, TC_BFLOAT16, false, __VA_ARGS__)                          \
    if (own.updated[0].dtype == TC_FLOAT64)                                                        \
        WHILE_LEFT(1, double, doubles, TC_FLOAT64, false, __VA_ARGS__)                             \
    WHILE_LEFT(1, float, floats, TC_FLOAT32, true, __VA_ARGS__)

#endif

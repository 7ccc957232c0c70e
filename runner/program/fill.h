/* Generated data. Each element is a pure function of the seed and its index, the same on every
 * machine and in every release: a change here changes what a case id means. */
#ifndef TC_FILL_H
#define TC_FILL_H

#include <tc/dtype.h>

typedef enum tc_fill_kind {
    TC_FILL_RANDOM,
    TC_FILL_NORMAL,
    TC_FILL_UNIFORM,
    TC_FILL_INTEGERS,
    TC_FILL_CONSTANT,
    TC_FILL_IOTA,
    TC_FILL_BITS,
    TC_FILL_PATTERNS,
    TC_FILL_SPECIAL,
    TC_FILL_TIES,
    TC_FILL_ZIPF,
    TC_FILL_KIND_COUNT
} tc_fill_kind;

typedef struct tc_fill {
    tc_fill_kind kind;
    tc_dtype of; /* ties */
    uint64_t seed;
    double zeros;
    double reals[2];     /* normal: mean, std; uniform: low, high */
    int64_t integers[2]; /* integers: low, high; iota: start; special: each; zipf: high */
    uint64_t stride;     /* multiplies an integer, unless it is 0 */
    uint64_t element[2]; /* constant */
    int64_t period;      /* if not 0, the elements repeat after this many */
} tc_fill;

/* Writes elements [first, first + count) to the start of `out`. */
void tc_fill_range(const tc_fill *fill, tc_dtype dtype, int64_t first, int64_t count, void *out);

/* Writes bytes [first, first + count) of an endless row of copies of `tile`. */
void tc_tile(const void *tile, size_t tile_bytes, size_t first, size_t count, void *out);

#endif

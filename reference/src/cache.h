/* Equal operands give equal results, and large cases repeat a few values. A cache remembers where
 * an output holds the result for the operands that it has lately seen. */
#ifndef TC_CACHE_H
#define TC_CACHE_H

#include "array.h"

enum { TC_CACHE_OPERANDS = 5 };

typedef struct tc_cache tc_cache;

/* For an output of `length` elements. `operands` is borrowed. NULL where an operand is more than
 * its bits, or where the output is too small to gain. */
tc_cache *tc_cache_for(const tc_array *const *operands, int count, int64_t length, tc_arena *arena);

/* Where the output already holds the result for these elements, one of each operand. If nowhere,
 * this gives -1, and the result is from now on expected at `place`. A NULL cache recalls nothing.
 */
int64_t tc_recall(tc_cache *cache, const int64_t *elements, int64_t place);

#endif

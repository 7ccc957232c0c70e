/* The order of the elements of a real tensor, by their exact values. It bypasses MPFR. */
#ifndef TC_RANKING_H
#define TC_RANKING_H

#include "array.h"

bool tc_holds_nan(const tc_array *array, int64_t index);

/* A number that is ordered as the element is. -0 and 0 share one, and every NaN has the highest. */
int64_t tc_standing(const tc_array *array, int64_t index);

#endif

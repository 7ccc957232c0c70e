/* Elements into and out of arrays. This is the only layer that looks at dtypes. An index counts
 * from the start of the whole tensor, and what is written outside an array's window is dropped. */
#ifndef TC_ARRAY_H
#define TC_ARRAY_H

#include "number.h"

#include <tc/reference.h>

/* Zeroed, or NULL if memory runs out. */
tc_array *tc_array_new(tc_arena *arena, const tc_type *type, bool unrounded);

tc_number tc_load(const tc_array *array, int64_t index);
/* The element as an operand of m: cast to an integer or bool, or free to be rounded to a float. */
tc_number tc_load_as(tc_math m, const tc_array *array, int64_t index);

/* Rounds once, by rule N5. A zero may take either sign. */
void tc_store(tc_array *array, int64_t index, tc_number value);
/* The same, but a real zero must have the sign that it has here (rule N8). */
void tc_store_signed(tc_array *array, int64_t index, tc_number value);

/* Copies `count` elements, bit for bit, between arrays of one dtype. */
void tc_move(tc_array *to, int64_t at, const tc_array *from, int64_t start, int64_t count);
/* Copies one element by the rules of the op `cast`. */
void tc_cast(tc_array *to, int64_t at, const tc_array *from, int64_t index);

/* A scalar attribute as an operand of m (rule N6). */
tc_number tc_attr_number(tc_math m, tc_arena *arena, const tc_attr *attr);

static inline const tc_type *tc_type_of(const tc_array *array) {
    return &array->tensor.type;
}

static inline int64_t tc_length(const tc_array *array) {
    return tc_numel(&array->tensor.type);
}

static inline bool tc_is_due(const tc_array *output, int64_t index) {
    return output->window.first <= index && index < output->window.end;
}

static inline bool tc_is_whole(const tc_array *output) {
    return output->window.end - output->window.first == tc_length(output);
}

/* The elements that an input holds: all others repeat these. */
static inline int64_t tc_distinct_length(const tc_array *array) {
    return array->period ? array->period : tc_length(array);
}

/* It ends before it starts if there is none. */
static inline tc_range tc_overlap(tc_range a, tc_range b) {
    return (tc_range){a.first > b.first ? a.first : b.first, a.end < b.end ? a.end : b.end};
}

/* Of an output that is made of rows of `width` elements, the rows that reach into its window. */
static inline tc_range tc_rows_due(const tc_array *array, int64_t width) {
    tc_range window = array->window;
    return window.first < window.end
               ? (tc_range){window.first / width, (window.end - 1) / width + 1}
               : (tc_range){0};
}

#endif

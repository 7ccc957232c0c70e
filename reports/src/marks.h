/* Walking and counting the marked elements of an output. */
#ifndef TC_MARKS_H
#define TC_MARKS_H

#include <tc/error_map.h>

/* The indices first, first + step, ... up to and including last. */
typedef struct tc_indices {
    int64_t first, last, step;
} tc_indices;

/* The elements whose index lies in the span of each axis. */
typedef struct tc_block {
    tc_indices spans[TC_MAX_RANK];
} tc_block;

/* Starts as {marks}. */
typedef struct tc_walk {
    const tc_marks *marks;
    int64_t passed;             /* marks, with the current one */
    int64_t index[TC_MAX_RANK]; /* of the current element */
} tc_walk;

/* Moves to the next wrong element, if there is one. */
bool tc_next_wrong(tc_walk *walk);

static inline tc_indices tc_whole_span(const tc_marks *marks, int axis) {
    return (tc_indices){0, marks->type->shape[axis] - 1, 1};
}

static inline int64_t tc_count_indices(tc_indices span) {
    int64_t reach = span.last - span.first;
    return reach < 0 ? 0 : (span.step > 1 ? reach / span.step : reach) + 1;
}

tc_block tc_whole_block(const tc_marks *marks);
int64_t tc_judged_in(const tc_marks *marks, const tc_block *block);

/* The axes of an image's rows and columns. Each is -1 if the rank is too low. */
int tc_row_axis(const tc_marks *marks);
int tc_column_axis(const tc_marks *marks);
const char *tc_axis_name(const tc_marks *marks, int axis);

#endif

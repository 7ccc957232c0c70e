/* Where in an output the wrong elements lie: as a picture of bounded size, and in words. */
#ifndef TC_ERROR_MAP_H
#define TC_ERROR_MAP_H

#include <tc/arena.h>
#include <tc/tensor.h>

/* An axis of up to TC_MAP_BINS indices has a bin for each. A longer one has a bin for each of its
 * first and last TC_MAP_EDGE, and the other bins share the rest evenly. */
enum { TC_MAP_BINS = 32, TC_MAP_EDGE = 4 };

/* A bin is a character: '.' if none of its judged elements is wrong, '9' if all are, '1' to '8'
 * for the eighths between, rounded up, and '?' if none was judged. */
typedef struct tc_map_axis {
    const char *name; /* element, column, row, channel or slice */
    int64_t size;
    const char *bins; /* over all other axes */
} tc_map_axis;

typedef struct tc_error_map {
    const tc_map_axis *axes;
    size_t axis_count;
    int32_t down, across;    /* the two axes that `rows` shows, over all others */
    const char *const *rows; /* none unless two axes are longer than 1 */
    size_t row_count;
} tc_error_map;

/* In row-major order the elements before `first` are right, and those from `end` on were not
 * judged. At least one is wrong. */
typedef struct tc_marks {
    const tc_type *type;
    int64_t first, end;
    const uint8_t *wrong; /* 1 or 0 for each element from `first` to `end` */
    int channel_axis;     /* 0 if the call does not say */
} tc_marks;

/* Both give NULL for an output of one element. */
const tc_error_map *tc_map_errors(const tc_marks *marks, tc_arena *arena);
/* "the last 3 columns", "part of channel 2 (axis 1)", "the border, 1 deep" */
const char *tc_locate_errors(const tc_marks *marks, tc_arena *arena);

#endif

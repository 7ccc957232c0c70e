/* The picture of an output's wrong elements. */
#include "marks.h"

enum { INNER_BINS = TC_MAP_BINS - 2 * TC_MAP_EDGE };

static int bins_of(int64_t size) {
    return size < TC_MAP_BINS ? (int)size : TC_MAP_BINS;
}

/* The bin after the last starts at `size`. page/map.js has the same rule. */
static int64_t bin_start(int64_t size, int bin) {
    if (size <= TC_MAP_BINS || bin <= TC_MAP_EDGE)
        return bin;
    if (bin >= TC_MAP_BINS - TC_MAP_EDGE)
        return size - (TC_MAP_BINS - bin);
    return TC_MAP_EDGE + (bin - TC_MAP_EDGE) * (size - TC_MAP_EDGE - TC_MAP_EDGE) / INNER_BINS;
}

static int bin_of(int64_t size, int64_t index) {
    if (size <= TC_MAP_BINS || index < TC_MAP_EDGE)
        return (int)index;
    if (index >= size - TC_MAP_EDGE)
        return TC_MAP_BINS - (int)(size - index);
    return TC_MAP_EDGE +
           (int)(((index - TC_MAP_EDGE + 1) * INNER_BINS - 1) / (size - TC_MAP_EDGE - TC_MAP_EDGE));
}

static tc_indices span_of_bin(int64_t size, int bin) {
    return (tc_indices){bin_start(size, bin), bin_start(size, bin + 1) - 1, 1};
}

static char shade(int64_t wrong, int64_t judged) {
    if (!wrong || !judged)
        return judged ? '.' : '?';
    return (char)(wrong == judged ? '9' : '0' + (8 * wrong + judged - 1) / judged);
}

/* The bins along `axis` within the block, which have these counts of wrong elements. */
static const char *shade_bins(const tc_marks *marks, tc_block block, int axis, const int64_t *wrong,
                              tc_arena *arena) {
    int64_t size = marks->type->shape[axis];
    char *bins = TC_NEW(arena, char, bins_of(size) + 1);
    for (int bin = 0; bin < bins_of(size); bin++) {
        block.spans[axis] = span_of_bin(size, bin);
        bins[bin] = shade(wrong[bin], tc_judged_in(marks, &block));
    }
    return bins;
}

static bool tells_apart(const char *bins) {
    for (const char *bin = bins; *bin; bin++)
        if (*bin != bins[0] && *bin != '?')
            return true;
    return false;
}

/* The last two axes along which the errors differ, or else the last that are longer than 1. */
static bool choose_plane(tc_error_map *map) {
    int32_t chosen[2], count = 0;
    for (int telling = 1; telling >= 0; telling--)
        for (int32_t d = (int32_t)map->axis_count - 1; d >= 0 && count < 2; d--)
            if (map->axes[d].size > 1 && tells_apart(map->axes[d].bins) == telling)
                chosen[count++] = d;
    if (count < 2)
        return false;
    map->down = chosen[chosen[1] < chosen[0]];
    map->across = chosen[chosen[1] > chosen[0]];
    return true;
}

static void draw_plane(const tc_marks *marks, tc_error_map *map, tc_arena *arena) {
    int64_t height = map->axes[map->down].size, width = map->axes[map->across].size;
    int64_t wrong[TC_MAP_BINS][TC_MAP_BINS] = {{0}};
    for (tc_walk walk = {marks}; tc_next_wrong(&walk);)
        wrong[bin_of(height, walk.index[map->down])][bin_of(width, walk.index[map->across])]++;
    const char **rows = TC_NEW(arena, const char *, bins_of(height));
    tc_block block = tc_whole_block(marks);
    for (int row = 0; row < bins_of(height); row++) {
        block.spans[map->down] = span_of_bin(height, row);
        rows[row] = shade_bins(marks, block, map->across, wrong[row], arena);
    }
    map->rows = rows;
    map->row_count = (size_t)bins_of(height);
}

const tc_error_map *tc_map_errors(const tc_marks *marks, tc_arena *arena) {
    const tc_type *type = marks->type;
    if (tc_numel(type) == 1)
        return NULL;
    int64_t wrong[TC_MAX_RANK][TC_MAP_BINS] = {{0}};
    for (tc_walk walk = {marks}; tc_next_wrong(&walk);)
        for (int d = 0; d < type->rank; d++)
            wrong[d][bin_of(type->shape[d], walk.index[d])]++;
    tc_map_axis *axes = TC_NEW(arena, tc_map_axis, type->rank);
    for (int d = 0; d < type->rank; d++)
        axes[d] = (tc_map_axis){tc_axis_name(marks, d), type->shape[d],
                                shade_bins(marks, tc_whole_block(marks), d, wrong[d], arena)};
    tc_error_map *map = TC_NEW(arena, tc_error_map, 1);
    *map = (tc_error_map){axes, (size_t)type->rank};
    if (choose_plane(map))
        draw_plane(marks, map, arena);
    return map;
}

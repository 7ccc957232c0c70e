#include "grid.h"

#include <stdlib.h>

tc_omp_grid tc_omp_grid_of(const tc_job *job, const tc_tensor *out,
                           const tc_omp_expression *expression) {
    tc_omp_grid grid = {.simd = tc_omp_simd_of(job),
                        .formula = expression->formula,
                        .context = expression->context,
                        .tensor_count = 1,
                        .tensors = {out}};
    for (int i = 0; i < TC_OMP_MAX_OPERANDS && expression->operands[i]; i++)
        grid.tensors[grid.tensor_count++] = expression->operands[i];
    return grid;
}

static tc_omp_strips strips_of(const tc_loop *loop, int64_t width) {
    int64_t length = tc_omp_last_length(loop);
    width = tc_omp_max(1, tc_omp_min(width, length));
    int64_t per_line = tc_omp_divide_up(length, width);
    return (tc_omp_strips){*loop, width, per_line, loop->count / length * per_line};
}

void tc_omp_cut(tc_omp_grid *grid, const tc_loop *rows, const tc_loop *cols, int64_t area,
                int64_t width) {
    grid->cols = strips_of(cols, width);
    grid->rows = strips_of(rows, area / grid->cols.width);
}

void tc_omp_recut(tc_omp_grid *grid, int64_t area) {
    const tc_loop rows = grid->rows.loop, cols = grid->cols.loop;
    tc_omp_cut(grid, &rows, &cols, area, area);
}

/* The axis with the shortest step that is not 0, or the last one. */
static int fastest_axis(const tc_loop *loop, int tensor) {
    const int64_t *steps = loop->strides[tensor];
    int fastest = loop->rank - 1;
    for (int axis = fastest - 1; axis >= 0; axis--)
        if (steps[axis] && llabs(steps[axis]) < llabs(steps[fastest]))
            fastest = axis;
    return fastest;
}

static void rotate_to_end(int64_t *values, int from, int count) {
    int64_t moved = values[from];
    for (int i = from; i < count - 1; i++)
        values[i] = values[i + 1];
    values[count - 1] = moved;
}

static void make_last(tc_loop *loop, int axis) {
    rotate_to_end(loop->shape, axis, loop->rank);
    for (int i = 0; i < TC_MAX_OPERANDS; i++)
        rotate_to_end(loop->strides[i], axis, loop->rank);
}

/* Removes the last axis, and returns it as a loop of its own. */
static tc_loop take_last(tc_loop *loop) {
    int64_t length = tc_omp_last_length(loop);
    tc_loop last = {.rank = 1, .count = length, .shape = {length}};
    for (int i = 0; i < TC_MAX_OPERANDS; i++)
        last.strides[i][0] = tc_omp_last_step(loop, i);
    loop->count /= length;
    if (loop->rank > 1)
        loop->rank--;
    else
        loop->shape[0] = 1;
    return last;
}

void tc_omp_cut_output(tc_omp_grid *grid, int64_t area, int64_t side) {
    tc_loop rows = tc_loop_over(&grid->tensors[0]->type, grid->tensors, grid->tensor_count);
    make_last(&rows, fastest_axis(&rows, 0));
    tc_loop cols = take_last(&rows);
    int64_t width = area;
    for (int i = 1; i < grid->tensor_count && width == area && rows.count > 1; i++) {
        int axis = fastest_axis(&rows, i);
        if (rows.strides[i][axis] && llabs(rows.strides[i][axis]) < llabs(cols.strides[i][0])) {
            make_last(&rows, axis);
            width = area / tc_omp_min(side, tc_omp_last_length(&rows));
        }
    }
    tc_omp_cut(grid, &rows, &cols, area, width);
}

void tc_omp_advance(const tc_loop *loop, int rank, int64_t index, int count, int64_t *offsets) {
    for (int axis = rank - 1; axis >= 0 && index; axis--) {
        int64_t coordinate = index % loop->shape[axis];
        index /= loop->shape[axis];
        for (int i = 0; i < count; i++)
            offsets[i] += coordinate * loop->strides[i][axis];
    }
}

/* Adds the start of a strip to the offsets, and returns its length. */
static int64_t enter_strip(const tc_omp_strips *strips, int64_t index, int count,
                           int64_t *offsets) {
    const tc_loop *loop = &strips->loop;
    int64_t start = index % strips->per_line * strips->width;
    tc_omp_advance(loop, loop->rank - 1, index / strips->per_line, count, offsets);
    for (int i = 0; i < count; i++)
        offsets[i] += start * tc_omp_last_step(loop, i);
    return tc_omp_min(strips->width, tc_omp_last_length(loop) - start);
}

void tc_omp_tiles_at(const tc_omp_grid *grid, int64_t row_strip, int64_t col_strip,
                     tc_omp_tile *tiles) {
    const int count = grid->tensor_count;
    int64_t offsets[TC_MAX_OPERANDS] = {0};
    int64_t rows = enter_strip(&grid->rows, row_strip, count, offsets);
    int64_t cols = enter_strip(&grid->cols, col_strip, count, offsets);
    for (int i = 0; i < count; i++)
        tiles[i] = (tc_omp_tile){.dtype = grid->tensors[i]->type.dtype,
                                 .data = tc_omp_element(grid->tensors[i], offsets[i]),
                                 .rows = rows,
                                 .cols = cols,
                                 .row_step = tc_omp_last_step(&grid->rows.loop, i),
                                 .col_step = tc_omp_last_step(&grid->cols.loop, i)};
}

/* Strided copies, transposition among them. */
#include "grid.h"

#include <stdlib.h>

enum {
    LEAST_TILE_BYTES = 1 << 15,
    MOST_TILE_BYTES = 1 << 18,
    TILES_PER_THREAD = 4,
    SIDE_BYTES = 256, /* the short side of a tile in a transposition */
};

typedef struct copy_plan {
    tc_omp_grid grid;
    void (*copy)(const tc_omp_tile *to, const tc_omp_tile *from);
    int to; /* which of the grid's two tensors is written */
} copy_plan;

static void copy_tiles(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const copy_plan *plan = context;
    const tc_omp_grid *grid = &plan->grid;
    for (int64_t task = begin; task < end; task++) {
        tc_omp_tile tiles[2];
        tc_omp_tiles_at(grid, task / grid->cols.count, task % grid->cols.count, tiles);
        plan->copy(&tiles[plan->to], &tiles[1 - plan->to]);
    }
}

static void swap_axes(tc_tensor *tensor, int a, int b) {
    const int64_t length = tensor->type.shape[a], stride = tensor->strides[a];
    tensor->type.shape[a] = tensor->type.shape[b];
    tensor->strides[a] = tensor->strides[b];
    tensor->type.shape[b] = length;
    tensor->strides[b] = stride;
}

/* Puts the axes of two tensors of one shape in the order that they have in the first's memory. */
static void sort_axes(tc_tensor two[2]) {
    const int64_t *strides = two->strides;
    for (int sorted = 1; sorted < two->type.rank; sorted++) {
        for (int at = sorted; at && llabs(strides[at - 1]) < llabs(strides[at]); at--) {
            swap_axes(&two[0], at - 1, at);
            swap_axes(&two[1], at - 1, at);
        }
    }
}

static bool repeats(const tc_tensor *from, const tc_type *type) {
    bool found = !tc_type_equal(&from->type, type);
    for (int axis = 0; axis < from->type.rank; axis++)
        found |= from->strides[axis] == 0 && from->type.shape[axis] > 1;
    return found;
}

/* Long tiles keep the prefetchers going, but the threads need equal shares. */
static int64_t tile_bytes(const tc_job *job, int64_t bytes) {
    const int64_t tiles = (int64_t)TILES_PER_THREAD * tc_omp_team_size(job, bytes, bytes);
    int64_t tile = MOST_TILE_BYTES;
    while (tile > LEAST_TILE_BYTES && tile * tiles > bytes)
        tile /= 2;
    return tile;
}

/* A copy follows `to` in memory. A far one follows `from`: reads wait for memory unless they are in
 * order, and streamed stores do not. */
tc_status tc_omp_copy(tc_job *job, const tc_tensor *to, const tc_tensor *from) {
    const int64_t elements = tc_numel(&to->type), size = (int64_t)tc_dtype_size(to->type.dtype);
    if (elements == 0)
        return TC_OK;
    const bool far = tc_omp_is_far(job, (elements + tc_numel(&from->type)) * size);
    copy_plan plan = {tc_omp_grid_of(job, to, &(tc_omp_expression){NULL, {from}})};
    tc_omp_grid *grid = &plan.grid;
    plan.copy = far ? grid->simd->copy_far : grid->simd->copy;
    tc_tensor sorted[2];
    if (far && !repeats(from, &to->type)) {
        sorted[0] = *from;
        sorted[1] = *to;
        sort_axes(sorted);
        grid->tensors[0] = &sorted[0];
        grid->tensors[1] = &sorted[1];
        plan.to = 1;
    }
    tc_omp_cut_output(grid, tile_bytes(job, elements * size) / size, SIDE_BYTES / size);
    const int64_t tasks = grid->rows.count * grid->cols.count;
    tc_omp_share(tc_omp_team_size(job, tasks, elements), tasks, copy_tiles, &plan);
    return TC_OK;
}

void tc_omp_clear(tc_job *job, const tc_tensor *out) {
    double zero[2] = {0};
    tc_tensor scalar = tc_tensor_of(&(tc_type){.dtype = out->type.dtype}, zero);
    tc_omp_copy(job, out, &scalar);
}

/* Strided copies, transposition among them. */
#include "grid.h"

enum { TILE_SIDE = 64 };

static void copy_tiles(const void *plan, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const tc_omp_grid *grid = plan;
    for (int64_t task = begin; task < end; task++) {
        tc_omp_tile tiles[2];
        tc_omp_tiles_at(grid, task / grid->cols.count, task % grid->cols.count, tiles);
        grid->simd->copy(&tiles[0], &tiles[1]);
    }
}

tc_status tc_omp_copy(tc_job *job, const tc_tensor *to, const tc_tensor *from) {
    int64_t elements = tc_numel(&to->type);
    if (elements == 0)
        return TC_OK;
    tc_omp_grid grid = tc_omp_grid_of(job, to, &(tc_omp_expression){NULL, {from}});
    tc_omp_cut_output(&grid, TILE_SIDE);
    int64_t tasks = grid.rows.count * grid.cols.count;
    tc_omp_share(tc_omp_team_size(job, tasks, elements), tasks, copy_tiles, &grid);
    return TC_OK;
}

void tc_omp_clear(tc_job *job, const tc_tensor *out) {
    double zero[2] = {0};
    tc_tensor scalar = tc_tensor_of(&(tc_type){.dtype = out->type.dtype}, zero);
    tc_omp_copy(job, out, &scalar);
}

/* Formulas applied line by line. A tile is as wide as the axis is long, so its buffers are scratch.
 */
#include "stage.h"

/* Lines that lie across memory are taken this many at a time, to use whole cache lines. */
enum { LINES_ACROSS = 16 };

typedef struct line_plan {
    tc_omp_grid grid;
    tc_dtype dtype;
    size_t buffer_bytes;
    void *scratch;
} line_plan;

static void map_line_tiles(const void *context, int64_t begin, int64_t end, int thread) {
    const line_plan *plan = context;
    char *memory = (char *)plan->scratch + plan->buffer_bytes * TC_OMP_BUFFER_COUNT * thread;
    tc_omp_stage stage = tc_omp_stage_in(&plan->grid, plan->dtype, memory, plan->buffer_bytes);
    tc_omp_assign(&stage, begin, end);
}

static void cut_into_lines(tc_omp_grid *grid, int64_t axis) {
    tc_type others = grid->tensors[0]->type;
    tc_loop line = {.rank = 1, .count = 1, .shape = {1}};
    if (others.rank) {
        int at = tc_axis(axis, others.rank);
        line.count = line.shape[0] = others.shape[at];
        others.shape[at] = 1;
        for (int i = 0; i < grid->tensor_count; i++)
            line.strides[i][0] = grid->tensors[i]->strides[at];
    }
    tc_loop lines = tc_loop_over(&others, grid->tensors, grid->tensor_count);
    int64_t least = line.count * (line.strides[1][0] == 1 ? 1 : LINES_ACROSS);
    tc_omp_cut(grid, &lines, &line, tc_omp_max(TC_OMP_TILE_AREA, least), line.count);
}

tc_status tc_omp_map_lines(tc_job *job, const tc_tensor *out, const tc_omp_expression *expression,
                           int64_t axis) {
    int64_t elements = tc_numel(&out->type);
    if (elements == 0)
        return TC_OK;
    line_plan plan = {tc_omp_grid_of(job, out, expression), tc_omp_work_dtype(out->type.dtype)};
    cut_into_lines(&plan.grid, axis);
    int64_t tasks = plan.grid.rows.count;
    int64_t area = plan.grid.rows.width * plan.grid.cols.width;
    int threads = tc_omp_team_size(job, tasks, elements);
    plan.buffer_bytes = (area * tc_dtype_size(plan.dtype) + 63) / 64 * 64;
    TC_TRY(tc_job_scratch_bytes(job, plan.buffer_bytes * TC_OMP_BUFFER_COUNT * threads,
                                &plan.scratch));
    tc_omp_share(threads, tasks, map_line_tiles, &plan);
    return TC_OK;
}

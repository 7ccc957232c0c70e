/* Reductions over any set of axes. Tiles of terms are combined element by element, and the tile of
 * totals is folded once at the end. The order depends on the shapes alone. */
#include "reduce.h"

#include "simd/sweeps.h"
#include "stage.h"

/* With fewer groups of outputs than TASKS_WANTED, the terms are cut into slices as well. */
enum { TASKS_WANTED = 64, LEAST_TILES_PER_SLICE = 16 };

/* A swept tile passes through no buffer, so it can be large, and only its totals must fit one.
 * Narrow columns are better staged, since each row would wait for the totals of the one before. */
enum {
    SWEPT_AREA = 16 * TC_OMP_TILE_AREA,
    MOST_SWEPT_TOTALS = sizeof(tc_omp_buffer) / sizeof(float),
    LEAST_SWEPT_COLUMNS = 256,
    SWEPT_PER_ELEMENT = 8, /* so many terms take as long as an element of a map */
    ELEMENTS_PER_ROW = 16, /* and folding the lanes at the end of a row as long as so many */
};

typedef struct reduce_plan {
    tc_omp_grid grid;
    tc_dtype dtype;
    tc_omp_fold fold;
    tc_omp_tile_fold sweep;             /* the same fold, if it can take the tiles where they lie */
    bool along_rows;                    /* a row of a tile holds terms of one output */
    const tc_omp_strips *kept, *summed; /* the grid's rows and columns, in either order */
    int64_t slices;
    const tc_tensor *partials; /* [slices, outputs], if there is more than one slice */
} reduce_plan;

static void tiles_of(const reduce_plan *plan, int64_t group, int64_t step, tc_omp_tile *tiles) {
    tc_omp_tiles_at(&plan->grid, plan->along_rows ? group : step, plan->along_rows ? step : group,
                    tiles);
}

static void accumulate(const reduce_plan *plan, void *totals, const void *terms, int64_t count) {
    plan->fold(TC_OMP_PAIRS,
               &(tc_omp_span){plan->dtype, count, count, totals, {totals, terms, terms}});
}

/* Combines the tiles [begin, end) of a group. A short tile is a prefix of a full one. */
static void combine_tiles(const reduce_plan *plan, tc_omp_stage *stage, int64_t group,
                          int64_t begin, int64_t end, void *totals) {
    plan->fold(TC_OMP_START,
               &(tc_omp_span){plan->dtype, plan->kept->width * plan->summed->width, .out = totals});
    for (int64_t step = begin; step < end; step++) {
        tc_omp_tile tiles[1 + TC_OMP_MAX_OPERANDS];
        tiles_of(plan, group, step, tiles);
        accumulate(plan, totals, tc_omp_evaluate(stage, tiles), tiles->rows * tiles->cols);
    }
}

/* Leaves the total of each column in the first row. */
static void fold_columns(const reduce_plan *plan, char *totals, int64_t cols) {
    for (int64_t rows = plan->summed->width; rows > 1; rows -= rows / 2) {
        const char *lower = totals + (rows - rows / 2) * cols * tc_dtype_size(plan->dtype);
        accumulate(plan, totals, lower, rows / 2 * cols);
    }
}

/* Where a slice leaves its results, given where they belong in the output. */
static tc_omp_tile destination(const reduce_plan *plan, const tc_omp_tile *out, int64_t slice) {
    tc_omp_tile results = {out->dtype, out->data, 1, plan->along_rows ? out->rows : out->cols,
                           0,          1};
    if (plan->partials) {
        int64_t first = ((char *)out->data - (char *)tc_data(plan->grid.tensors[0])) /
                        (int64_t)tc_dtype_size(out->dtype);
        results.dtype = plan->dtype;
        results.data = tc_omp_element(plan->partials, slice * plan->kept->loop.count + first);
    }
    return results;
}

static void sweep_tiles(const reduce_plan *plan, int64_t group, int64_t begin, int64_t end,
                        void *totals) {
    plan->fold(TC_OMP_START, &(tc_omp_span){plan->dtype, plan->kept->width, .out = totals});
    for (int64_t step = begin; step < end; step++) {
        tc_omp_tile tiles[1 + TC_OMP_MAX_OPERANDS];
        tiles_of(plan, group, step, tiles);
        plan->sweep(&tiles[1], plan->along_rows, totals);
    }
}

static void reduce_slice(const reduce_plan *plan, tc_omp_stage *stage, int64_t group,
                         int64_t slice) {
    const int64_t steps = plan->summed->count, length = plan->summed->width;
    tc_omp_buffer totals, results;
    tc_omp_tile tiles[1 + TC_OMP_MAX_OPERANDS];
    tiles_of(plan, group, 0, tiles);
    tc_omp_tile to = destination(plan, tiles, slice);

    const int64_t begin = steps * slice / plan->slices, end = steps * (slice + 1) / plan->slices;
    if (plan->sweep) {
        sweep_tiles(plan, group, begin, end, &totals);
        tc_omp_store(stage, &to, &totals);
        return;
    }

    const void *values = &totals;
    if (plan->along_rows && steps == 1)
        values = tc_omp_evaluate(stage, tiles);
    else
        combine_tiles(plan, stage, group, begin, end, &totals);
    if (plan->along_rows)
        plan->fold(TC_OMP_LINES,
                   &(tc_omp_span){
                       plan->dtype, to.cols * length, length, &results, {values, values, values}});
    else
        fold_columns(plan, (char *)&totals, to.cols);
    tc_omp_store(stage, &to, plan->along_rows ? &results : &totals);
}

static void reduce_tasks(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const reduce_plan *plan = context;
    tc_omp_buffer buffers[TC_OMP_BUFFER_COUNT];
    tc_omp_stage stage = tc_omp_stage_in(&plan->grid, plan->dtype, buffers, sizeof buffers[0]);
    for (int64_t task = begin; task < end; task++)
        reduce_slice(plan, &stage, task % plan->kept->count, task / plan->kept->count);
}

/* A reduction down columns jumps to another row after each tile, so its tiles fill the buffers. */
static int64_t largest_area(const reduce_plan *plan) {
    int64_t size = (int64_t)tc_dtype_size(plan->dtype);
    for (int i = 1; i < plan->grid.tensor_count; i++)
        size = tc_omp_max(size, (int64_t)tc_dtype_size(plan->grid.tensors[i]->type.dtype));
    return (int64_t)sizeof(tc_omp_buffer) / size;
}

static tc_omp_tile_fold sweep_for(const reduce_plan *plan, const tc_loop *cols) {
    const tc_omp_simd *simd = plan->grid.simd;
    const int64_t length = tc_omp_last_length(cols);
    if (plan->grid.formula || plan->dtype != TC_FLOAT32 || tc_omp_last_step(cols, 1) != 1 ||
        !tc_omp_is_swept(plan->grid.tensors[1]->type.dtype, length) ||
        (!plan->along_rows && length < LEAST_SWEPT_COLUMNS))
        return NULL;
    return plan->fold == simd->reducing->sum       ? simd->sweeps->sum
           : plan->fold == simd->reducing->maximum ? simd->sweeps->maximum
           : plan->fold == simd->reducing->minimum ? simd->sweeps->minimum
                                                   : NULL;
}

/* Of a slice, so that its results are few beside its terms. */
static int64_t least_tiles(const reduce_plan *plan) {
    if (!plan->sweep)
        return LEAST_TILES_PER_SLICE;
    const int64_t terms = tc_omp_max(SWEPT_AREA / plan->kept->width, LEAST_TILES_PER_SLICE);
    return tc_omp_divide_up(terms, plan->summed->width);
}

/* Columns follow the first operand in memory. */
static void cut(reduce_plan *plan, const tc_reduction *loops) {
    tc_omp_grid *grid = &plan->grid;
    plan->along_rows = loops->kept.count == 1 ||
                       tc_omp_last_step(&loops->summed, 1) < tc_omp_last_step(&loops->kept, 1);
    const tc_loop *rows = plan->along_rows ? &loops->kept : &loops->summed;
    const tc_loop *cols = plan->along_rows ? &loops->summed : &loops->kept;
    plan->sweep = sweep_for(plan, cols);
    if (plan->sweep) {
        tc_omp_cut(grid, rows, cols, SWEPT_AREA, plan->along_rows ? SWEPT_AREA : MOST_SWEPT_TOTALS);
    } else {
        bool long_rows = !plan->along_rows && tc_omp_last_length(cols) > TC_OMP_TILE_AREA;
        int64_t area = long_rows ? largest_area(plan) : TC_OMP_TILE_AREA;
        tc_omp_cut(grid, rows, cols, area, area);
    }
    plan->kept = plan->along_rows ? &grid->rows : &grid->cols;
    plan->summed = plan->along_rows ? &grid->cols : &grid->rows;
    plan->slices = tc_omp_max(
        1, tc_omp_min(TASKS_WANTED / plan->kept->count, plan->summed->count / least_tiles(plan)));
}

static void fill_with_identity(tc_job *job, const tc_tensor *out, tc_omp_fold fold) {
    double element[2];
    tc_tensor identity = tc_tensor_of(&(tc_type){tc_omp_work_dtype(out->type.dtype)}, element);
    fold(TC_OMP_START, &(tc_omp_span){identity.type.dtype, 1, .out = element});
    tc_omp_cast(job, out, &identity);
}

tc_status tc_omp_reduce(tc_job *job, const tc_tensor *out, tc_omp_fold fold,
                        const tc_omp_expression *expression) {
    const tc_type *space = &expression->operands[0]->type;
    const int64_t outputs = tc_numel(&out->type), terms = tc_numel(space);
    if (terms == 0) {
        fill_with_identity(job, out, fold);
        return TC_OK;
    }
    if (terms == outputs) {
        tc_tensor same_rank = tc_tensor_of(space, tc_data(out));
        same_rank.type.dtype = out->type.dtype;
        tc_omp_map(job, &same_rank, expression);
        return TC_OK;
    }

    reduce_plan plan = {tc_omp_grid_of(job, out, expression), tc_omp_work_dtype(out->type.dtype),
                        fold};
    tc_reduction loops = tc_reduction_over(space, plan.grid.tensors, plan.grid.tensor_count);
    cut(&plan, &loops);
    if (plan.slices > 1)
        TC_TRY(
            tc_job_scratch(job, &(tc_type){plan.dtype, 2, {plan.slices, outputs}}, &plan.partials));
    int64_t tasks = plan.kept->count * plan.slices;
    const int64_t row_ends = plan.along_rows ? outputs * ELEMENTS_PER_ROW : 0;
    const int64_t work = plan.sweep ? terms / SWEPT_PER_ELEMENT + row_ends : terms;
    tc_omp_share(tc_omp_team_size(job, tasks, work), tasks, reduce_tasks, &plan);
    if (!plan.partials)
        return TC_OK;
    tc_tensor flat = tc_tensor_of(&(tc_type){out->type.dtype, 1, {outputs}}, tc_data(out));
    return tc_omp_reduce(job, &flat, fold, &(tc_omp_expression){NULL, {plan.partials}});
}

tc_status tc_omp_sum(tc_job *job, const tc_tensor *out, const tc_omp_expression *expression) {
    return tc_omp_reduce(job, out, tc_omp_reducing_of(job)->sum, expression);
}

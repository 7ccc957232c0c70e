/* Formulas applied element by element. */
#include "stage.h"

#include <string.h>

/* Long rows are cut into tasks of RUN elements, and go through the stage in chunks. Those of far
 * tensors are short, so that fetching, arithmetic and storing overlap. */
enum { RUN = 8 * TC_OMP_TILE_AREA, FAR_CHUNK_BYTES = 2048 };

typedef struct map_plan {
    tc_omp_grid grid;
    tc_dtype dtype;
    int64_t chunk; /* 0 if a task is a single tile */
    bool direct, far, streams;
} map_plan;

typedef struct map_plans {
    int count;
    map_plan of[TC_OMP_MAX_RESULTS];
} map_plans;

static int64_t task_count(const map_plan *plan) {
    return plan->grid.rows.count * plan->grid.cols.count;
}

/* Chunks that are streamed start where the output's cache lines do. */
static void map_row(const map_plan *plan, tc_omp_stage *stage, const tc_omp_tile *tiles,
                    int64_t row) {
    const int count = plan->grid.tensor_count;
    tc_omp_tile chunks[1 + TC_OMP_MAX_OPERANDS];
    int64_t sizes[1 + TC_OMP_MAX_OPERANDS];
    for (int i = 0; i < count; i++) {
        sizes[i] = (int64_t)tc_dtype_size(tiles[i].dtype);
        chunks[i] = tiles[i];
        chunks[i].data = (char *)tiles[i].data + row * tiles[i].row_step * sizes[i];
        chunks[i].rows = 1;
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the output is a tile */
    const int64_t head = plan->streams ? tc_omp_bytes_to_line(chunks->data) / sizes[0] : 0;
    int64_t cols = head ? head : plan->chunk;
    for (int64_t left = tiles->cols; left; left -= cols, cols = plan->chunk) {
        cols = tc_omp_min(cols, left);
        for (int i = 0; i < count; i++) {
            chunks[i].cols = cols;
            if (plan->far && !plan->direct && i && chunks[i].col_step == 1)
                tc_omp_fetch_ahead(chunks[i].data, cols * sizes[i]);
        }
        tc_omp_assign_tile(stage, chunks);
        for (int i = 0; i < count; i++)
            chunks[i].data = (char *)chunks[i].data + cols * chunks[i].col_step * sizes[i];
    }
}

static void map_task(const map_plan *plan, tc_omp_stage *stage, int64_t task) {
    const tc_omp_grid *grid = &plan->grid;
    tc_omp_tile tiles[1 + TC_OMP_MAX_OPERANDS];
    tc_omp_tiles_at(grid, task / grid->cols.count, task % grid->cols.count, tiles);
    if (plan->chunk)
        for (int64_t row = 0; row < tiles->rows; row++)
            map_row(plan, stage, tiles, row);
    else
        tc_omp_assign_tile(stage, tiles);
}

static void map_tasks(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const map_plans *plans = context;
    tc_omp_buffer buffers[TC_OMP_MAX_RESULTS][TC_OMP_BUFFER_COUNT];
    tc_omp_stage stages[TC_OMP_MAX_RESULTS];
    for (int i = 0; i < plans->count; i++) {
        const map_plan *plan = &plans->of[i];
        stages[i] = tc_omp_stage_in(&plan->grid, plan->dtype, buffers[i], sizeof(tc_omp_buffer));
        stages[i].direct = plan->direct;
        stages[i].far = plan->far && plan->direct;
        stages[i].streams = plan->streams;
    }
    for (int64_t task = begin; task < end; task++)
        for (int i = 0; i < plans->count; i++)
            if (task < task_count(&plans->of[i]))
                map_task(&plans->of[i], &stages[i], task);
}

static bool is_direct(const tc_omp_grid *grid) {
    const tc_dtype dtype = grid->tensors[0]->type.dtype;
    bool direct = false;
    for (const tc_omp_formula *formula = grid->simd->direct; *formula; formula++)
        direct |= *formula == grid->formula;
    for (int i = 1; i < grid->tensor_count; i++)
        direct &= grid->tensors[i]->type.dtype == dtype;
    return direct && (dtype == TC_FLOAT32 || dtype == TC_BFLOAT16);
}

/* A buffer holds no more than a tile, but a direct formula needs none for dense rows. */
static int64_t chunk_of(const map_plan *plan) {
    const tc_omp_grid *grid = &plan->grid;
    if (plan->far && !plan->direct)
        return tc_omp_min(TC_OMP_TILE_AREA,
                          FAR_CHUNK_BYTES / (int64_t)tc_dtype_size(grid->tensors[1]->type.dtype));
    for (int i = 0; i < grid->tensor_count; i++)
        if (tc_omp_last_step(&grid->cols.loop, i) != 1)
            return TC_OMP_TILE_AREA;
    return plan->direct ? RUN : TC_OMP_TILE_AREA;
}

/* A bare cast converts once, as it stores. */
static tc_dtype staged_dtype(const tc_omp_grid *grid) {
    const tc_dtype out = grid->tensors[0]->type.dtype, first = grid->tensors[1]->type.dtype;
    return grid->formula ? tc_omp_work_dtype(out == TC_BOOL ? first : out) : first;
}

static map_plan plan_map(const tc_job *job, const tc_tensor *out,
                         const tc_omp_expression *expression) {
    map_plan plan = {tc_omp_grid_of(job, out, expression)};
    tc_omp_grid *grid = &plan.grid;
    plan.direct = is_direct(grid);
    plan.dtype = plan.direct ? out->type.dtype : staged_dtype(grid);
    size_t bytes = tc_bytes(&out->type);
    bool in_place = false;
    for (int i = 1; i < grid->tensor_count; i++) {
        const bool is_out = tc_data(grid->tensors[i]) == tc_data(out);
        bytes += is_out ? 0 : tc_bytes(&grid->tensors[i]->type);
        in_place |= is_out;
    }
    plan.far = tc_omp_is_far(job, (int64_t)bytes);
    plan.streams = plan.far && !in_place;
    tc_omp_cut_output(grid, TC_OMP_TILE_AREA, TC_OMP_TILE_SIDE);
    if (grid->cols.width == TC_OMP_TILE_AREA && grid->rows.width == 1) {
        plan.chunk = chunk_of(&plan);
        tc_omp_recut(grid, RUN);
    }
    return plan;
}

static bool lies_like(const tc_tensor *a, const tc_tensor *b) {
    bool alike = a->type.dtype == b->type.dtype && a->type.rank == b->type.rank;
    for (int d = 0; alike && d < a->type.rank; d++)
        alike = a->type.shape[d] == b->type.shape[d] && a->strides[d] == b->strides[d];
    return alike;
}

/* At most a tile, all dense and of one work dtype: planning would take longer than the formula. */
static bool maps_at_once(const tc_tensor *out, const tc_omp_expression *expression,
                         int64_t elements) {
    const tc_dtype dtype = out->type.dtype;
    if (elements > TC_OMP_TILE_AREA || dtype != tc_omp_work_dtype(dtype) || !tc_is_contiguous(out))
        return false;
    tc_omp_span span = {dtype, elements, elements, tc_data(out), .context = expression->context};
    int count = 0;
    for (; count < TC_OMP_MAX_OPERANDS && expression->operands[count]; count++) {
        if (!lies_like(expression->operands[count], out))
            return false;
        span.in[count] = tc_data(expression->operands[count]);
    }
    for (; count < TC_OMP_MAX_OPERANDS; count++)
        span.in[count] = span.in[0];
    if (expression->formula)
        expression->formula(&span);
    else
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a copy has an operand */
        memmove(span.out, span.in[0], (size_t)elements * tc_dtype_size(dtype));
    return true;
}

void tc_omp_map_together(tc_job *job, int count, const tc_tensor *const *outs,
                         const tc_omp_expression *expressions) {
    map_plans plans;
    plans.count = 0;
    int64_t tasks = 0, elements = 0;
    for (int i = 0; i < count; i++) {
        const tc_omp_expression *expression = &expressions[i];
        const int64_t numel = tc_numel(&outs[i]->type);
        if (numel == 0 || maps_at_once(outs[i], expression, numel))
            continue;
        if (!expression->formula && expression->operands[0]->type.dtype == outs[i]->type.dtype) {
            tc_omp_copy(job, outs[i], expression->operands[0]);
            continue;
        }
        map_plan *plan = &plans.of[plans.count++];
        *plan = plan_map(job, outs[i], expression);
        tasks = tc_omp_max(tasks, task_count(plan));
        elements += numel;
    }
    if (tasks)
        tc_omp_share(tc_omp_team_size(job, tasks, elements), tasks, map_tasks, &plans);
}

void tc_omp_map(tc_job *job, const tc_tensor *out, const tc_omp_expression *expression) {
    tc_omp_map_together(job, 1, &out, expression);
}

void tc_omp_cast(tc_job *job, const tc_tensor *to, const tc_tensor *from) {
    tc_omp_map(job, to, &(tc_omp_expression){NULL, {from}});
}

void tc_omp_add_to(const tc_job *job, tc_dtype dtype, int64_t count, void *to, const void *from) {
    tc_omp_simd_of(job)->add(&(tc_omp_span){dtype, count, count, to, {to, from, to}});
}

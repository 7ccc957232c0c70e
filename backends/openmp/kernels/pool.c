/* Pooling. x is seen as [planes, height, width, lanes]: channels count as planes if they come
 * first, and as lanes if they come last. Either way a row of x is dense, and a window is pooled in
 * two steps: whole rows into one line, and then along that line. */
#include "engines/working.h"
#include "kernels.h"
#include "simd/loops.h"

#include <tc/windows.h>

#include <math.h>

/* What a window covers of one axis of x, and that axis's factor of the count in a mean. */
typedef struct cover {
    int64_t first, end, count;
} cover;

typedef struct pool_plan {
    const tc_omp_simd *simd;
    tc_pooling shape;
    int64_t planes, lanes;
    int64_t x_row, out_row; /* the elements in a row of each */
    const cover *rows, *columns;
    const tc_tensor *x, *out, *x_grad, *out_grad; /* row-major, in the work dtype */
    const tc_tensor *lines;                       /* a row of x for each thread */
} pool_plan;

/* The context of the formulas below: one row of windows. */
typedef struct band {
    const pool_plan *plan;
    cover rows;
} band;

static const cover *covers_of(tc_job *job, const tc_pooling *shape, const tc_slide *s) {
    cover *covers = TC_NEW(job->arena, cover, s->count);
    for (int64_t i = 0; i < s->count; i++) {
        int64_t first = i * s->stride - s->before;
        int64_t end = tc_omp_min(first + s->size, s->length + s->after);
        if (shape->adaptive) {
            first = i * s->length / s->count;
            end = tc_omp_divide_up((i + 1) * s->length, s->count);
        }
        cover inside = {tc_omp_max(first, 0), tc_omp_min(end, s->length), end - first};
        if (shape->exclusive)
            inside.count = inside.end - inside.first;
        covers[i] = inside;
    }
    return covers;
}

static tc_status plan_for(tc_job *job, pool_plan *plan) {
    const tc_pooling shape = tc_pooling_of(job->call);
    const int64_t lanes = shape.channels_last ? shape.channels : 1;
    *plan = (pool_plan){.simd = tc_omp_simd_of(job),
                        .shape = shape,
                        .planes = shape.batch * shape.channels / lanes,
                        .lanes = lanes,
                        .x_row = shape.width.length * lanes,
                        .out_row = shape.width.count * lanes,
                        .rows = covers_of(job, &shape, &shape.height),
                        .columns = covers_of(job, &shape, &shape.width)};
    const int threads = ((const tc_omp_machine *)job->context)->threads;
    const tc_dtype dtype = tc_omp_work_dtype(tc_call_dtype(job->call));
    return tc_job_scratch(job, &(tc_type){dtype, 2, {threads, plan->x_row}}, &plan->lines);
}

static void *row_of(const pool_plan *plan, const tc_tensor *like_x, int64_t plane, int64_t row) {
    return tc_omp_element_at(like_x, (plane * plan->shape.height.length + row) * plan->x_row);
}

static void share(tc_job *job, const pool_plan *plan, int64_t tasks, tc_omp_worker work) {
    const int64_t elements = tc_numel(&tc_call_tensor(job->call, "x")->type);
    tc_omp_share(tc_omp_team_size(job, tasks, elements), tasks, work, plan);
}

/* ---- Forward ---- */

static void larger(const tc_omp_span *span) {
    ON_FLOATS(y > x ? y : x);
}

/* Runs the statements for each window of the band `b`, which covers `columns`. */
#define EACH_WINDOW(...)                                                                           \
    const band *b = span->context;                                                                 \
    const int64_t lanes = b->plan->lanes;                                                          \
    WITH_FLOATS(for (int64_t window = 0; window < count; window++) {                               \
        const cover columns = b->plan->columns[window];                                            \
        __VA_ARGS__;                                                                               \
    })

static void maxima_along_line(const tc_omp_span *span) {
    EACH_WINDOW(SIMD for (int64_t lane = 0; lane < lanes; lane++) {
        element top = -INFINITY;
        for (int64_t i = columns.first; i < columns.end; i++)
            top = xs[i * lanes + lane] > top ? xs[i * lanes + lane] : top;
        out[window * lanes + lane] = top;
    })
}

static void means_along_line(const tc_omp_span *span) {
    EACH_WINDOW(SIMD for (int64_t lane = 0; lane < lanes; lane++) {
        element sum = 0;
        for (int64_t i = columns.first; i < columns.end; i++)
            sum += xs[i * lanes + lane];
        out[window * lanes + lane] = sum / (element)(b->rows.count * columns.count);
    })
}

/* A task is a row of out. */
static void pool_rows(const void *context, int64_t begin, int64_t end, int thread) {
    const pool_plan *plan = context;
    const tc_dtype dtype = plan->x->type.dtype;
    const bool averages = plan->shape.averages;
    void *line = tc_omp_element_at(plan->lines, thread * plan->x_row);
    for (int64_t task = begin; task < end; task++) {
        const int64_t plane = task / plan->shape.height.count;
        const band b = {plan, plan->rows[task % plan->shape.height.count]};
        const void *pooled =
            row_of(plan, plan->x, plane, b.rows.first < b.rows.end ? b.rows.first : 0);
        for (int64_t row = b.rows.first + 1; row < b.rows.end; row++, pooled = line) {
            const void *next = row_of(plan, plan->x, plane, row);
            (averages ? plan->simd->add : larger)(
                &(tc_omp_span){dtype, plan->x_row, .out = line, .in = {pooled, next, next}});
        }
        (averages ? means_along_line : maxima_along_line)(
            &(tc_omp_span){dtype, plan->shape.width.count,
                           .out = tc_omp_element_at(plan->out, task * plan->out_row),
                           .in = {pooled}, .context = &b});
    }
}

static tc_status pool2d(tc_job *job) {
    pool_plan plan;
    TC_TRY(plan_for(job, &plan));
    TC_TRY(tc_omp_working_copy(job, tc_call_tensor(job->call, "x"), &plan.x));
    TC_TRY(tc_omp_working_room(job, job->outputs[0], &plan.out));
    share(job, &plan, plan.planes * plan.shape.height.count, pool_rows);
    tc_omp_hand_over(job, job->outputs[0], plan.out);
    return TC_OK;
}

/* ---- Backward. A task is a plane, so no two threads add to one element. ---- */

/* Adds the shares of a row of out_grad to a line. */
static void spread_along_line(const tc_omp_span *span) {
    EACH_WINDOW(SIMD for (int64_t lane = 0; lane < lanes; lane++) {
        const element part = xs[window * lanes + lane] / (element)(b->rows.count * columns.count);
        for (int64_t i = columns.first; i < columns.end; i++)
            out[i * lanes + lane] += part;
    })
}

static void spread_means(const band *b, int64_t plane, const void *gradients, void *line) {
    const pool_plan *plan = b->plan;
    const tc_dtype dtype = plan->x_grad->type.dtype;
    memset(line, 0, plan->x_row * tc_dtype_size(dtype));
    spread_along_line(&(tc_omp_span){dtype, plan->shape.width.count, .out = line, .in = {gradients},
                                     .context = b});
    for (int64_t row = b->rows.first; row < b->rows.end; row++) {
        void *sums = row_of(plan, plan->x_grad, plane, row);
        plan->simd->add(&(tc_omp_span){dtype, plan->x_row, .out = sums, .in = {sums, line, line}});
    }
}

/* Of a row of out_grad, a plane of x and a row of out, into that plane of x_grad. */
static void credit_maxima(const tc_omp_span *span) {
    EACH_WINDOW(for (int64_t lane = 0; lane < lanes; lane++) {
        const element top = zs[window * lanes + lane];
        int64_t found = -1;
        for (int64_t row = b->rows.first; row < b->rows.end && found < 0; row++) {
            const int64_t start = row * b->plan->x_row + lane;
            for (int64_t i = columns.first; i < columns.end && found < 0; i++)
                found = ys[start + i * lanes] == top ? start + i * lanes : -1;
        }
        if (found >= 0)
            out[found] += xs[window * lanes + lane];
    })
}

static void unpool_planes(const void *context, int64_t begin, int64_t end, int thread) {
    const pool_plan *plan = context;
    const int64_t bands = plan->shape.height.count;
    for (int64_t task = begin * bands; task < end * bands; task++) {
        const int64_t plane = task / bands;
        const band b = {plan, plan->rows[task % bands]};
        const void *gradients = tc_omp_element_at(plan->out_grad, task * plan->out_row);
        if (plan->shape.averages)
            spread_means(&b, plane, gradients,
                         tc_omp_element_at(plan->lines, thread * plan->x_row));
        else
            credit_maxima(&(tc_omp_span){plan->x->type.dtype, plan->shape.width.count,
                                         .out = row_of(plan, plan->x_grad, plane, 0),
                                         .in = {gradients, row_of(plan, plan->x, plane, 0),
                                                tc_omp_element_at(plan->out, task * plan->out_row)},
                                         .context = &b});
    }
}

static tc_status pool2d_grad(tc_job *job) {
    pool_plan plan;
    TC_TRY(plan_for(job, &plan));
    if (!plan.shape.averages) {
        TC_TRY(tc_omp_working_copy(job, tc_call_tensor(job->call, "x"), &plan.x));
        TC_TRY(tc_omp_working_copy(job, tc_call_tensor(job->call, "out"), &plan.out));
    }
    TC_TRY(tc_omp_working_copy(job, tc_call_tensor(job->call, "out_grad"), &plan.out_grad));
    TC_TRY(tc_omp_working_room(job, job->outputs[0], &plan.x_grad));
    tc_omp_clear(job, plan.x_grad);
    if (plan.out_row)
        share(job, &plan, plan.planes, unpool_planes);
    tc_omp_hand_over(job, job->outputs[0], plan.x_grad);
    return TC_OK;
}

const tc_kernel tc_omp_pool_kernels[] = {
    {"pool2d", TC_FLOATS, pool2d, TC_KERNEL_STRIDED},
    {"pool2d_grad", TC_FLOATS, pool2d_grad, TC_KERNEL_STRIDED},
    {0},
};

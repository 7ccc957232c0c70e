/* Sampling images between their pixels, and the boxes of a detector. Positions are doubles. */
#include "engines/stencils.h"
#include "kernels.h"

#include <tc/boxes.h>
#include <tc/priors.h>

#include <math.h>

/* The two pixels around a position on one axis. One that is outside the axis is left out. */
typedef struct pair {
    int64_t length, first;
    double weights[2];
} pair;

static pair pair_around(double position, int64_t length) {
    const double first = floor(position);
    return (pair){length, (int64_t)first, {first + 1 - position, position - first}};
}

/* Appends the corners of a cell, whose axes come outermost first. `reach` is 2, or 1 for only the
 * first pixel of each pair. */
static void add_cell(tc_omp_stencil *stencil, const pair *axes, int count, int reach) {
    for (int corner = 0; corner < (reach == 2 ? 1 << count : 1); corner++) {
        tc_omp_tap tap = {0, 1};
        bool is_inside = true;
        for (int d = 0; d < count; d++) {
            const int side = corner >> (count - 1 - d) & 1;
            const int64_t pixel = axes[d].first + side;
            is_inside = is_inside && pixel >= 0 && pixel < axes[d].length;
            tap = (tc_omp_tap){tap.pixel * axes[d].length + pixel,
                               tap.weight * axes[d].weights[side]};
        }
        if (is_inside)
            stencil->taps[stencil->count++] = tap;
    }
}

/* ---- grid_sample ---- */

typedef struct grid_plan {
    const tc_tensor *x, *grid, *out_grad, *grid_grad;
    int axes;
    bool aligned, nearest, reflects, clamps;
    tc_omp_stencils stencils;
} grid_plan;

/* Where a point lies on an axis of x, and how fast that moves with its coordinate. */
static pair place_on_axis(const grid_plan *p, int64_t point, int axis, double *slope) {
    const int64_t length = p->x->type.shape[2 + axis];
    const double span = (double)(length - p->aligned), margin = p->aligned ? 0 : 0.5;
    double from_edge =
        (tc_omp_get_real(p->grid, (point + 1) * p->axes - 1 - axis) + 1) * (span / 2);
    *slope = span / 2;
    if (p->reflects && span > 0) {
        from_edge = remainder(from_edge, 2 * span);
        *slope = copysign(*slope, from_edge);
        from_edge = fabs(from_edge);
    }
    const double free = from_edge - margin;
    const double position = p->clamps ? fmin(fmax(free, 0), (double)(length - 1))
                                      : fmin(fmax(free, -2), (double)(length + 1));
    *slope = position == free ? *slope : 0;
    return pair_around(p->nearest ? nearbyint(position) : position, length);
}

static void store_slopes(const grid_plan *p, int64_t point, const pair *axes,
                         const double *slopes) {
    const int64_t channels = p->x->type.shape[1], per_image = p->stencils.per_group;
    const int64_t image = point / per_image, pixels = tc_extent(&p->x->type, 2, p->x->type.rank);
    for (int d = 0; d < p->axes; d++) {
        pair rising[] = {axes[0], axes[1], axes[2]};
        rising[d].weights[0] = -1;
        rising[d].weights[1] = 1;
        tc_omp_stencil rise = {(tc_omp_tap[8]){{0}}};
        add_cell(&rise, rising, p->axes, 2);
        double sum = 0;
        for (int64_t plane = image * channels; plane < (image + 1) * channels; plane++) {
            const double g = tc_omp_get_real(p->out_grad, plane * per_image + point % per_image);
            for (const tc_omp_tap *tap = rise.taps; tap < rise.taps + rise.count; tap++)
                sum += tap->weight * tc_omp_get_real(p->x, plane * pixels + tap->pixel) * g;
        }
        tc_omp_set_real(p->grid_grad, (point + 1) * p->axes - 1 - d, sum * slopes[d]);
    }
}

static void place_points(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const grid_plan *p = context;
    for (int64_t point = begin; point < end; point++) {
        pair axes[3] = {{0}};
        double slopes[3] = {0};
        for (int d = 0; d < p->axes; d++)
            axes[d] = place_on_axis(p, point, d, &slopes[d]);
        p->stencils.items[point] = (tc_omp_stencil){p->stencils.room + (point << p->axes), 0, 1};
        add_cell(&p->stencils.items[point], axes, p->axes, p->nearest ? 1 : 2);
        if (p->grid_grad && !p->nearest)
            store_slopes(p, point, axes, slopes);
    }
}

/* Completes a plan that has at most its gradients, and writes grid_grad on the way. */
static tc_status plan_grid(tc_job *job, grid_plan *p) {
    p->x = tc_call_tensor(job->call, "x");
    p->grid = tc_call_tensor(job->call, "grid");
    p->axes = p->x->type.rank - 2;
    p->aligned = tc_call_int(job->call, "align_corners");
    p->nearest = tc_call_is(job->call, "mode", "nearest");
    p->reflects = tc_call_is(job->call, "padding_mode", "reflection");
    p->clamps = !tc_call_is(job->call, "padding_mode", "zeros");
    const int64_t points = tc_numel(&p->grid->type) / p->axes;
    p->stencils = (tc_omp_stencils){tc_extent(&p->grid->type, 1, p->axes + 1), points << p->axes};
    TC_TRY(tc_omp_reserve_stencils(job, p->x->type.shape[0], &p->stencils));
    const int64_t work = p->stencils.taps * (p->grid_grad ? p->x->type.shape[1] : 1);
    tc_omp_share(tc_omp_team_size(job, points, work), points, place_points, p);
    return TC_OK;
}

static tc_status grid_sample(tc_job *job) {
    grid_plan p = {0};
    TC_TRY(plan_grid(job, &p));
    tc_omp_sample(job, &p.stencils, job->outputs[0], p.x);
    return TC_OK;
}

static tc_status grid_sample_grad(tc_job *job) {
    grid_plan p = {.out_grad = tc_call_tensor(job->call, "out_grad"), .grid_grad = job->outputs[1]};
    TC_TRY(plan_grid(job, &p));
    if (p.grid_grad && p.nearest)
        tc_omp_clear(job, p.grid_grad);
    if (job->outputs[0])
        tc_omp_unsample(job, &p.stencils, job->outputs[0], p.out_grad);
    return TC_OK;
}

/* ---- roi_align ---- */

typedef struct box_plan {
    tc_boxes boxes;
    int64_t height, width, bins_across;
    tc_omp_stencils stencils;
} box_plan;

/* A sample that is outside gets an axis without pixels. */
static pair sample_on_side(const tc_box_side *side, int64_t bin, int64_t sample, int64_t length) {
    const double position =
        side->start + side->bin * ((double)bin + ((double)sample + 0.5) / (double)side->samples);
    if (position >= -1 && position <= (double)length)
        return pair_around(fmin(fmax(position, 0), (double)(length - 1)), length);
    return (pair){0};
}

static void cut_boxes(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const box_plan *p = context;
    for (int64_t number = begin; number < end; number++) {
        const tc_box *box = &p->boxes.items[number / p->stencils.per_group];
        const int64_t bin = number % p->stencils.per_group;
        const int64_t samples = box->down.samples * box->across.samples;
        tc_omp_stencil *stencil = &p->stencils.items[number];
        *stencil = (tc_omp_stencil){p->stencils.room + 4 * (box->first + bin * samples), 0,
                                    samples ? 1 / (double)samples : 0};
        for (int64_t i = 0; i < box->down.samples; i++) {
            pair axes[2] = {sample_on_side(&box->down, bin / p->bins_across, i, p->height)};
            for (int64_t j = 0; j < box->across.samples; j++) {
                axes[1] = sample_on_side(&box->across, bin % p->bins_across, j, p->width);
                add_cell(stencil, axes, 2, 2);
            }
        }
    }
}

static tc_status plan_boxes(tc_job *job, box_plan *p) {
    const tc_type *x = &tc_call_tensor(job->call, "x")->type;
    *p = (box_plan){.height = x->shape[2],
                    .width = x->shape[3],
                    .bins_across = tc_call_int(job->call, "pooled_width")};
    TC_TRY(tc_read_boxes(job, &p->boxes));
    p->stencils = (tc_omp_stencils){tc_call_int(job->call, "pooled_height") * p->bins_across,
                                    4 * p->boxes.samples, p->boxes.starts};
    TC_TRY(tc_omp_reserve_stencils(job, p->boxes.count, &p->stencils));
    const int64_t bins = p->boxes.count * p->stencils.per_group;
    tc_omp_share(tc_omp_team_size(job, bins, p->stencils.taps), bins, cut_boxes, p);
    return TC_OK;
}

static tc_status roi_align(tc_job *job) {
    box_plan p;
    TC_TRY(plan_boxes(job, &p));
    tc_omp_sample(job, &p.stencils, job->outputs[0], tc_call_tensor(job->call, "x"));
    return TC_OK;
}

static tc_status roi_align_grad(tc_job *job) {
    box_plan p;
    TC_TRY(plan_boxes(job, &p));
    tc_omp_unsample(job, &p.stencils, job->outputs[0], tc_call_tensor(job->call, "out_grad"));
    return TC_OK;
}

/* ---- prior_box ---- */

static double side_of(const tc_prior *prior, bool is_vertical) {
    if (prior->kind == TC_PRIOR_MEAN)
        return sqrt(prior->min_size * prior->other);
    const bool grows = is_vertical == (prior->kind == TC_PRIOR_FLIPPED);
    return grows ? prior->min_size * sqrt(prior->other) : prior->min_size / sqrt(prior->other);
}

/* The edges along one axis depend on no other, so they are worked out once and then broadcast. */
static void write_edges(tc_job *job, tc_priors priors, bool is_vertical) {
    const tc_call *call = job->call;
    const int axis = is_vertical ? 0 : 1;
    const int64_t cells = job->types[0].shape[axis];
    const double pixels = (double)tc_call_tensor(call, "image")->type.shape[2 + axis];
    const bool has_steps =
        (float)tc_call_real(call, "step_w") != 0 && (float)tc_call_real(call, "step_h") != 0;
    const double step =
        has_steps ? tc_call_real(call, is_vertical ? "step_h" : "step_w") : pixels / (double)cells;
    const double offset = tc_call_real(call, "offset");
    const bool clips = tc_call_int(call, "clip");
    double *edges = TC_NEW(job->arena, double, 2 * cells * priors.count), *next = edges;
    for (int64_t cell = 0; cell < cells; cell++) {
        for (int64_t i = 0; i < 2 * priors.count; i++) {
            const double reach = side_of(&priors.items[i / 2], is_vertical) / (i % 2 ? 2 : -2);
            const double edge = (((double)cell + offset) * step + reach) / pixels;
            *next++ = clips ? fmin(fmax(edge, 0), 1) : edge;
        }
    }
    tc_type type = {TC_FLOAT64, 4, {1, 1, priors.count, 2}};
    type.shape[axis] = cells;
    tc_tensor from = tc_tensor_of(&type, edges), to = *job->outputs[0];
    to.type.shape[3] = to.strides[3] = 2;
    to.offset += is_vertical ? tc_dtype_size(to.type.dtype) : 0;
    tc_omp_cast(job, &to, &from);
}

static tc_status prior_box(tc_job *job) {
    const tc_tensor *out = job->outputs[0], *var = job->outputs[1];
    const bool is_blank = tc_numel(&tc_call_tensor(job->call, "input")->type) == 0 ||
                          tc_numel(&tc_call_tensor(job->call, "image")->type) == 0;
    const tc_tensor variances = tc_tensor_of(&(tc_type){TC_FLOAT64, 1, {4}},
                                             (void *)tc_call_attr(job->call, "variances")->reals);
    for (int i = 0; i < 2 && is_blank; i++)
        if (job->outputs[i])
            tc_omp_clear(job, job->outputs[i]);
    if (var && !is_blank)
        tc_omp_cast(job, var, &variances);
    for (int axis = 0; axis < 2 && out && !is_blank; axis++)
        write_edges(job, tc_priors_of(job->call, job->arena), axis == 0);
    return TC_OK;
}

#define WIDE_FLOATS (TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64))

const tc_kernel tc_omp_vision_kernels[] = {
    {"grid_sample", WIDE_FLOATS, grid_sample},
    {"grid_sample_grad", WIDE_FLOATS, grid_sample_grad},
    {"roi_align", WIDE_FLOATS, roi_align},
    {"roi_align_grad", WIDE_FLOATS, roi_align_grad},
    {"prior_box", WIDE_FLOATS, prior_box, TC_KERNEL_STRIDED},
    {0},
};

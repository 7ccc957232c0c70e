#include "convolve.h"

#include "onednn/onednn.h"
#include "simd/loops.h"
#include "working.h"

/* Samples are unfolded in runs of about this many elements, which stay in the cache. */
enum { COLUMN_ELEMENTS = 1 << 18 };

/* A run of samples. The tensors are row-major in the work dtype, with their channels first. */
typedef struct conv_plan {
    const tc_omp_simd *simd;
    const tc_convolution *shape;
    int64_t pixels, taps, windows; /* in a channel of the image, the filter and the features */
    bool is_pointwise;             /* the image is its own columns */
    tc_tensor image;               /* [samples, groups, channels, pixels] */
    tc_tensor columns;             /* [samples, groups, channels · taps, windows] */
    tc_tensor filter;              /* [groups, filters, channels · taps] */
    tc_tensor features;            /* [samples, groups, filters, windows] */
} conv_plan;

/* ---- Between the image and its columns ---- */

/* Along one axis, the windows that have a given tap inside the image. */
typedef struct stretch {
    int64_t window, pixel; /* the first of them, and what it has under the tap */
    int64_t count;
} stretch;

static stretch stretch_of(const tc_slide *s, int64_t tap) {
    const int64_t shift = tap * s->dilation - s->before;
    const int64_t first = tc_omp_divide_up(tc_omp_max(-shift, 0), s->stride);
    const int64_t end = tc_omp_divide_up(tc_omp_max(s->length - shift, 0), s->stride);
    return (stretch){first, first * s->stride + shift, tc_omp_min(end, s->count) - first};
}

typedef void (*tile_move)(const conv_plan *plan, const tc_omp_tile *pixels,
                          const tc_omp_tile *windows);

/* Pairs what one tap sees of a channel with its row of the columns, a slice of depth at a time. */
static void move_tap(const conv_plan *plan, int64_t channel, int64_t tap, tile_move move) {
    const tc_slide *depth = &plan->shape->axes[TC_DEPTH], *height = depth + 1, *width = depth + 2;
    const stretch z = stretch_of(depth, tap / width->size / height->size);
    const stretch y = stretch_of(height, tap / width->size % height->size);
    const stretch x = stretch_of(width, tap % width->size);
    const tc_dtype dtype = plan->image.type.dtype;
    for (int64_t i = 0; i < z.count && y.count > 0 && x.count > 0; i++) {
        int64_t pixel = ((z.pixel + i * depth->stride) * height->length + y.pixel) * width->length +
                        x.pixel + channel * plan->pixels;
        int64_t window = ((z.window + i) * height->count + y.window) * width->count + x.window +
                         (channel * plan->taps + tap) * plan->windows;
        move(plan,
             &(tc_omp_tile){dtype, tc_omp_element_at(&plan->image, pixel), y.count, x.count,
                            height->stride * width->length, width->stride},
             &(tc_omp_tile){dtype, tc_omp_element_at(&plan->columns, window), y.count, x.count,
                            width->count, 1});
    }
}

static void copy_to_windows(const conv_plan *plan, const tc_omp_tile *pixels,
                            const tc_omp_tile *windows) {
    plan->simd->copy(windows, pixels);
}

static void add_to_pixels(const conv_plan *plan, const tc_omp_tile *pixels,
                          const tc_omp_tile *windows) {
    (void)plan;
    const tc_omp_span *span =
        &(tc_omp_span){pixels->dtype, pixels->cols, .out = pixels->data, .in = {windows->data}};
    const int64_t step = pixels->col_step;
    WITH_FLOATS(for (int64_t row = 0; row < pixels->rows; row++) {
        element *to = out + row * pixels->row_step;
        const element *from = xs + row * windows->row_step;
        if (step == 1) {
            SIMD for (int64_t i = 0; i < count; i++) to[i] += from[i];
        } else {
            SIMD for (int64_t i = 0; i < count; i++) to[i * step] += from[i];
        }
    })
}

static void clear_row(const tc_tensor *matrix, int64_t row, int64_t length) {
    memset(tc_omp_element_at(matrix, row * length), 0, length * tc_dtype_size(matrix->type.dtype));
}

/* A task is a row of the columns. */
static void unfold_rows(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const conv_plan *plan = context;
    for (int64_t row = begin; row < end; row++) {
        clear_row(&plan->columns, row, plan->windows);
        move_tap(plan, row / plan->taps, row % plan->taps, copy_to_windows);
    }
}

/* A task is a channel of the image, so no two threads add to one pixel. */
static void fold_channels(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const conv_plan *plan = context;
    for (int64_t channel = begin; channel < end; channel++) {
        clear_row(&plan->image, channel, plan->pixels);
        for (int64_t tap = 0; tap < plan->taps; tap++)
            move_tap(plan, channel, tap, add_to_pixels);
    }
}

static void share_rows(const tc_job *job, const conv_plan *plan, const tc_tensor *written,
                       tc_omp_worker work) {
    const int64_t tasks = tc_extent(&written->type, 0, 3);
    if (!plan->is_pointwise)
        tc_omp_share(tc_omp_team_size(job, tasks, tc_numel(&plan->columns.type)), tasks, work,
                     plan);
}

/* ---- The three products, for one run ---- */

static tc_status multiply(tc_job *job, const tc_tensor *c, tc_tensor a, tc_tensor b) {
    return tc_omp_matmul(job, c, (tc_omp_factor){a}, (tc_omp_factor){b});
}

static tc_status find_features(tc_job *job, const conv_plan *plan) {
    share_rows(job, plan, &plan->columns, unfold_rows);
    return multiply(job, &plan->features, plan->filter, plan->columns);
}

static tc_status find_image(tc_job *job, const conv_plan *plan) {
    TC_TRY(multiply(job, &plan->columns, tc_swap_last_axes(&plan->filter), plan->features));
    share_rows(job, plan, &plan->image, fold_channels);
    return TC_OK;
}

/* Every run but the first adds to the filter, through `part`. */
static tc_status find_filter(tc_job *job, const conv_plan *plan, const tc_tensor *part) {
    share_rows(job, plan, &plan->columns, unfold_rows);
    TC_TRY(multiply(job, part ? part : &plan->filter, plan->features,
                    tc_swap_last_axes(&plan->columns)));
    if (part)
        tc_omp_add_to(job, part->type.dtype, tc_numel(&part->type), tc_data(&plan->filter),
                      tc_data(part));
    return TC_OK;
}

/* ---- The whole batch ---- */

static conv_plan plan_for(const tc_job *job, const tc_convolution *shape) {
    conv_plan plan = {tc_omp_simd_of(job), shape, 1, 1, 1, .is_pointwise = true};
    for (const tc_slide *s = shape->axes; s < shape->axes + TC_SPATIAL_AXES; s++) {
        plan.pixels *= s->length;
        plan.taps *= s->size;
        plan.windows *= s->count;
        plan.is_pointwise &= s->size == 1 && s->stride == 1 && !s->before && s->count == s->length;
    }
    return plan;
}

/* Samples [first, first + count) of `dense`, as a matrix for each of them and each group. */
static tc_tensor matrices_of(const conv_plan *plan, const tc_tensor *dense, int64_t first,
                             int64_t count, int64_t rows, int64_t columns) {
    const tc_type type = {dense->type.dtype, 4, {count, plan->shape->groups, rows, columns}};
    return tc_tensor_of(&type, tc_omp_element_at(dense, first * tc_extent(&type, 1, 4)));
}

static tc_status convolve_dense(tc_job *job, const tc_convolution *shape,
                                const tc_tensor *const *dense, tc_omp_role unknown) {
    conv_plan plan = plan_for(job, shape);
    const tc_dtype dtype = dense[unknown]->type.dtype;
    const int64_t terms = shape->channels * plan.taps;
    const int64_t per_sample = shape->groups * terms * plan.windows;
    const int64_t cached = tc_omp_min(shape->batch, tc_omp_divide_up(COLUMN_ELEMENTS, per_sample));
    const int64_t run = plan.is_pointwise ? shape->batch : cached;
    const tc_tensor *room = NULL, *part = NULL;
    plan.filter = matrices_of(&plan, dense[TC_OMP_FILTER], 0, 1, shape->filters, terms);
    if (!plan.is_pointwise)
        TC_TRY(tc_job_scratch(job, &(tc_type){dtype, 2, {run, per_sample}}, &room));
    if (unknown == TC_OMP_FILTER && run < shape->batch)
        TC_TRY(tc_job_scratch(job, &plan.filter.type, &part));

    for (int64_t first = 0; first < shape->batch; first += run) {
        const int64_t n = tc_omp_min(run, shape->batch - first);
        plan.image =
            matrices_of(&plan, dense[TC_OMP_IMAGE], first, n, shape->channels, plan.pixels);
        plan.features =
            matrices_of(&plan, dense[TC_OMP_FEATURES], first, n, shape->filters, plan.windows);
        plan.columns = room ? matrices_of(&plan, room, 0, n, terms, plan.windows) : plan.image;
        if (unknown == TC_OMP_FILTER)
            TC_TRY(find_filter(job, &plan, first ? part : NULL));
        else
            TC_TRY(unknown == TC_OMP_IMAGE ? find_image(job, &plan) : find_features(job, &plan));
    }
    return TC_OK;
}

/* A pointwise convolution with its channels first is a product as it lies, which beats the changes
 * of layout that oneDNN's convolution needs. */
static tc_status offer_to_onednn(tc_job *job, const tc_convolution *shape,
                                 const tc_tensor *const *tensors, tc_omp_role unknown, bool *done) {
    const tc_dtype dtype = tensors[unknown]->type.dtype;
    *done = false;
    if (plan_for(job, shape).is_pointwise && !shape->channels_last &&
        dtype == tc_omp_work_dtype(dtype))
        return TC_OK;
    return tc_omp_onednn_convolve(job, shape, tensors, unknown, done);
}

static tc_status convolve_working_copies(tc_job *job, const tc_convolution *shape,
                                         const tc_tensor *const *tensors, tc_omp_role unknown) {
    tc_tensor views[TC_OMP_ROLES];
    const tc_tensor *dense[TC_OMP_ROLES];
    bool is_copied = false;
    for (tc_omp_role role = 0; role < TC_OMP_ROLES; role++) {
        views[role] =
            tc_channels_first(tensors[role], shape->channels_last && role != TC_OMP_FILTER);
        TC_TRY((role == unknown ? tc_omp_working_room : tc_omp_working_copy)(job, &views[role],
                                                                             &dense[role]));
        is_copied |= dense[role] != &views[role];
    }
    tc_convolution dense_shape = *shape;
    dense_shape.channels_last = false;
    bool done = false;
    if (is_copied)
        TC_TRY(offer_to_onednn(job, &dense_shape, dense, unknown, &done));
    if (!done)
        TC_TRY(convolve_dense(job, &dense_shape, dense, unknown));
    tc_omp_hand_over(job, &views[unknown], dense[unknown]);
    return TC_OK;
}

tc_status tc_omp_convolve(tc_job *job, const tc_convolution *shape,
                          const tc_tensor *const tensors[TC_OMP_ROLES], tc_omp_role unknown) {
    if (!tc_numel(&tensors[TC_OMP_IMAGE]->type) || !tc_numel(&tensors[TC_OMP_FEATURES]->type)) {
        tc_omp_clear(job, tensors[unknown]);
        return TC_OK;
    }
    bool done;
    TC_TRY(offer_to_onednn(job, shape, tensors, unknown, &done));
    return done ? TC_OK : convolve_working_copies(job, shape, tensors, unknown);
}

/* A convolution or one of its gradients as oneDNN's direct convolution. That wants layouts of its
 * own, so samples go there and back in runs that stay in the cache. */
#include "admission.h"
#include "session.h"

#include <limits.h>
#include <stdatomic.h>

enum {
    RUN_BYTES =
        1 << 19,     /* of the image and the features in a run, for each thread that works on it */
    LINE_BYTES = 64, /* of the cache */
    RUNS_PER_THREAD = 8, /* enough to share evenly */
};

/* One of the three tensors. */
typedef struct operand {
    tc_type type; /* of a run, in oneDNN's order of axes */
    dnnl_memory_desc_t layout;
    char *data;
    int name;                 /* as an argument */
    dnnl_primitive_t reorder; /* to or from `room`; NULL if the layout suits oneDNN as it is */
    char *room;
    size_t room_bytes; /* of each member of the team */
} operand;

typedef struct onednn_plan {
    tc_job *job;
    tc_omp_role unknown;
    int team, threads; /* that share the runs, and that oneDNN has for each; one of the two is 1 */
    int64_t runs;
    operand operands[TC_OMP_ROLES];
    dnnl_convolution_desc_t operation;
    tc_omp_session session;
    dnnl_primitive_t convolution;
    atomic_bool *declined;
} onednn_plan;

/* ---- Describing the call ---- */

/* In bfloat16 oneDNN 2.6 sums garbage into a filter's gradient on narrow images, and reads past the
 * last channel if that is half of a pair. Such calls come back in float32. It gets no rare windows
 * either: they must fit the image, and padding may at most centre them. */
static bool is_trusted(const tc_convolution *shape, tc_dtype dtype, tc_omp_role unknown) {
    const int64_t summed = unknown == TC_OMP_IMAGE ? shape->filters : shape->channels;
    bool usual = dtype != TC_BFLOAT16 || (unknown != TC_OMP_FILTER && summed % 2 == 0);
    for (const tc_slide *s = shape->axes; s < shape->axes + TC_SPATIAL_AXES; s++) {
        const int64_t reach = (s->size - 1) * s->dilation + 1;
        usual &= reach <= s->length && s->before <= reach / 2 && s->after <= reach / 2;
    }
    return usual;
}

/* A divisor of the batch, so that one kernel serves all runs. */
static int64_t run_length(int64_t batch, int64_t sample_bytes, int threads) {
    int64_t run = tc_omp_min(batch, tc_omp_divide_up((int64_t)threads * RUN_BYTES, sample_bytes));
    while (batch % run)
        run++;
    return run;
}

/* A thread that has runs to itself waits for no other, and finds them in its own cache. But it
 * needs its own copy of the filter. A filter's gradient is one sum over the whole batch. */
static void divide_batch(onednn_plan *plan, int64_t batch, const tc_tensor *const *tensors) {
    const int threads = ((const tc_omp_machine *)plan->job->context)->threads;
    const int64_t bytes =
        tc_bytes(&tensors[TC_OMP_IMAGE]->type) + tc_bytes(&tensors[TC_OMP_FEATURES]->type);
    const int64_t runs = batch / run_length(batch, bytes / batch, 1);
    const bool is_even = runs % threads == 0 || runs >= threads * RUNS_PER_THREAD;
    const bool is_light = (int64_t)tc_bytes(&tensors[TC_OMP_FILTER]->type) <= bytes / threads;
    const bool sums = plan->unknown == TC_OMP_FILTER;
    plan->team = is_even && is_light && !sums ? threads : 1;
    plan->threads = threads / plan->team;
    plan->runs = sums ? 1 : batch / run_length(batch, bytes / batch, plan->threads);
}

static bool describe_operand(operand *x, const tc_convolution *shape, const tc_tensor *tensor,
                             tc_omp_role role, int64_t run) {
    static const dnnl_format_tag_t row_major[] = {[4] = dnnl_abcd, dnnl_abcde, dnnl_abcdef};
    static const dnnl_format_tag_t channels_last[] = {[4] = dnnl_acdb, dnnl_acdeb};
    const bool is_last = shape->channels_last && role != TC_OMP_FILTER;
    x->data = tc_data(tensor);
    x->type = tc_channels_first(tensor, is_last).type;
    if (role != TC_OMP_FILTER) {
        x->type.shape[0] = run;
    } else if (shape->groups > 1) {
        for (int axis = x->type.rank++; axis > 1; axis--)
            x->type.shape[axis] = x->type.shape[axis - 1];
        x->type.shape[0] = shape->groups;
        x->type.shape[1] = shape->filters;
    }
    return tc_is_contiguous(tensor) && tc_bytes(&x->type) <= INT_MAX && /* 32-bit offsets */
           tc_omp_describe_layout(&x->layout, &x->type,
                                  (is_last ? channels_last : row_major)[x->type.rank]);
}

static bool describe_operation(onednn_plan *plan, const tc_convolution *shape) {
    dnnl_convolution_desc_t *operation = &plan->operation;
    dnnl_memory_desc_t any[TC_OMP_ROLES];
    for (tc_omp_role role = 0; role < TC_OMP_ROLES; role++)
        if (!tc_omp_describe_layout(&any[role], &plan->operands[role].type, dnnl_format_tag_any))
            return false;
    const int axes = plan->operands[TC_OMP_IMAGE].type.rank - 2;
    dnnl_dims_t strides = {0}, gaps = {0}, before = {0}, after = {0};
    for (int i = 0; i < axes; i++) {
        const tc_slide *s = &shape->axes[TC_SPATIAL_AXES - axes + i];
        strides[i] = s->stride;
        gaps[i] = s->dilation - 1;
        before[i] = s->before;
        after[i] = s->after;
    }
    const dnnl_memory_desc_t *image = &any[TC_OMP_IMAGE], *filter = &any[TC_OMP_FILTER];
    const dnnl_memory_desc_t *features = &any[TC_OMP_FEATURES];
    const dnnl_alg_kind_t direct = dnnl_convolution_direct;
    switch (plan->unknown) {
    case TC_OMP_IMAGE:
        return dnnl_dilated_convolution_backward_data_desc_init(operation, direct, image, filter,
                                                                features, strides, gaps, before,
                                                                after) == dnnl_success;
    case TC_OMP_FILTER:
        return dnnl_dilated_convolution_backward_weights_desc_init(operation, direct, image, filter,
                                                                   NULL, features, strides, gaps,
                                                                   before, after) == dnnl_success;
    default:
        return dnnl_dilated_convolution_forward_desc_init(operation, dnnl_forward_inference, direct,
                                                          image, filter, NULL, features, strides,
                                                          gaps, before, after) == dnnl_success;
    }
}

/* Opens the plan's session. False if there is no code for the convolution, or a change of layout.
 */
static bool compile(onednn_plan *plan) {
    static const int names[TC_OMP_ROLES][TC_OMP_ROLES] = {
        [TC_OMP_IMAGE] = {DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST},
        [TC_OMP_FILTER] = {DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST},
        [TC_OMP_FEATURES] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
    if (!tc_omp_session_open(&plan->session, plan->threads))
        return false;
    plan->convolution = tc_omp_session_compile(&plan->session, &plan->operation);
    for (tc_omp_role role = 0; role < TC_OMP_ROLES && plan->convolution; role++) {
        operand *x = &plan->operands[role];
        x->name = names[plan->unknown][role];
        const dnnl_memory_desc_t *wanted = tc_omp_argument_layout(plan->convolution, x->name);
        if (dnnl_memory_desc_equal(wanted, &x->layout))
            continue;
        x->room_bytes =
            tc_omp_divide_up(dnnl_memory_desc_get_size(wanted), LINE_BYTES) * LINE_BYTES;
        x->reorder = role == plan->unknown
                         ? tc_omp_session_reorder(&plan->session, &x->layout, wanted)
                         : tc_omp_session_reorder(&plan->session, wanted, &x->layout);
        if (!x->reorder)
            return false;
    }
    return plan->convolution != NULL;
}

/* ---- Running it ---- */

static bool reorder(const onednn_plan *plan, const operand *x, void *to, void *from) {
    const tc_omp_argument arguments[] = {{DNNL_ARG_TO, to}, {DNNL_ARG_FROM, from}};
    return !x->reorder || tc_omp_session_run(&plan->session, x->reorder, 2, arguments);
}

static bool bring_in(const onednn_plan *plan, const operand *x, void *data) {
    return tc_omp_onednn_admits(plan->job, x->type.dtype, tc_numel(&x->type), data) &&
           reorder(plan, x, x->room, data);
}

static bool convolve_run(const onednn_plan *plan, int64_t run, bool is_first) {
    tc_omp_argument arguments[TC_OMP_ROLES];
    char *data[TC_OMP_ROLES];
    for (tc_omp_role role = 0; role < TC_OMP_ROLES; role++) {
        const operand *x = &plan->operands[role];
        const bool is_shared = role == TC_OMP_FILTER;
        data[role] = x->data + (is_shared ? 0 : run * tc_bytes(&x->type));
        arguments[role] = (tc_omp_argument){x->name, x->reorder ? x->room : data[role]};
        if (role != plan->unknown && (is_first || !is_shared) && !bring_in(plan, x, data[role]))
            return false;
    }
    const operand *result = &plan->operands[plan->unknown];
    return tc_omp_session_run(&plan->session, plan->convolution, TC_OMP_ROLES, arguments) &&
           reorder(plan, result, data[plan->unknown], result->room);
}

static void convolve_runs(const onednn_plan *plan, int64_t begin, int64_t end) {
    for (int64_t run = begin; run < end && !*plan->declined; run++)
        if (!convolve_run(plan, run, run == begin))
            *plan->declined = true;
}

/* A primitive runs in one thread at a time, so each member takes its own from oneDNN's cache. */
static void convolve_as_member(const void *context, int64_t begin, int64_t end, int thread) {
    onednn_plan plan = *(const onednn_plan *)context;
    for (operand *x = plan.operands; x < plan.operands + TC_OMP_ROLES; x++)
        if (x->room)
            x->room += thread * x->room_bytes;
    if (compile(&plan))
        convolve_runs(&plan, begin, end);
    else
        *plan.declined = true;
    tc_omp_session_close(&plan.session);
}

static tc_status convolve_batch(onednn_plan *plan, bool *done) {
    for (operand *x = plan->operands; x < plan->operands + TC_OMP_ROLES; x++) {
        void *room = NULL;
        if (x->reorder)
            TC_TRY(tc_job_scratch_bytes(plan->job, plan->team * x->room_bytes, &room));
        x->room = room;
    }
    if (plan->team == 1)
        convolve_runs(plan, 0, plan->runs);
    else
        tc_omp_share(plan->team, plan->runs, convolve_as_member, plan);
    *done = !*plan->declined;
    return TC_OK;
}

tc_status tc_omp_onednn_convolve(tc_job *job, const tc_convolution *shape,
                                 const tc_tensor *const tensors[TC_OMP_ROLES], tc_omp_role unknown,
                                 bool *done) {
    const tc_type *filter = &tensors[TC_OMP_FILTER]->type;
    const double terms = (double)tc_numel(&tensors[TC_OMP_FEATURES]->type) *
                         (double)tc_extent(filter, 1, filter->rank);
    *done = false;
    if (!tc_omp_onednn_pays(job, filter->dtype, terms) ||
        !is_trusted(shape, filter->dtype, unknown))
        return TC_OK;
    atomic_bool declined = false;
    onednn_plan plan = {.job = job, .unknown = unknown, .declined = &declined};
    divide_batch(&plan, shape->batch, tensors);
    for (tc_omp_role role = 0; role < TC_OMP_ROLES; role++)
        if (!describe_operand(&plan.operands[role], shape, tensors[role], role,
                              shape->batch / plan.runs))
            return TC_OK;
    if (!describe_operation(&plan, shape))
        return TC_OK;
    const tc_status status = compile(&plan) ? convolve_batch(&plan, done) : TC_OK;
    tc_omp_session_close(&plan.session);
    return status;
}

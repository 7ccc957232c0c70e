#include <tc/normalization.h>

#include <tc/catalogue.h>

#include <string.h>

typedef struct reader {
    const tc_job *job;
    const tc_op *op;
    tc_type space;
} reader;

/* The input or output of this name in another shape, if the op has one that holds elements. */
static const tc_tensor *seen_as(const reader *r, const char *name, tc_type shape) {
    const tc_tensor *tensor = NULL;
    int input = tc_port_index(r->op->inputs, name);
    if (input >= 0 && !(r->op->inputs[input].flags & TC_META))
        tensor = tc_call_tensor(r->job->call, name);
    else if (tc_port_index(r->op->outputs, name) >= 0)
        tensor = tc_job_result(r->job, name);
    if (!tensor)
        return NULL;
    shape.dtype = tensor->type.dtype;
    tc_tensor seen = tc_tensor_of(&shape, tensor->memory);
    seen.offset = tensor->offset;
    return tc_arena_copy(r->job->arena, &seen, sizeof seen);
}

/* x as [samples, before, runs, run, after], with its channels cut into runs. A row is a sample
 * whose elements are one run of channels. */
static tc_type space_of(const reader *r) {
    const tc_call *call = r->job->call;
    const tc_type *x = &tc_call_tensor(call, "x")->type;
    if (tc_attr_index(r->op, "begin_norm_axis") >= 0) {
        int axis = (int)tc_call_int(call, "begin_norm_axis");
        return (tc_type){
            x->dtype, 5, {tc_extent(x, 0, axis), 1, 1, tc_extent(x, axis, x->rank), 1}};
    }
    int axis = tc_call_is(call, "data_format", "NHWC") ? x->rank - 1 : 1;
    int64_t channels = x->shape[axis];
    int64_t runs = tc_attr_index(r->op, "groups") >= 0 ? tc_call_int(call, "groups") : channels;
    return (tc_type){x->dtype,
                     5,
                     {x->shape[0], tc_extent(x, 1, axis), runs, runs ? channels / runs : 1,
                      tc_extent(x, axis + 1, x->rank)}};
}

static tc_moments moments(const reader *r, const tc_normalization *n, const char *mean,
                          const char *variance, const char *inverse) {
    return (tc_moments){seen_as(r, mean, n->groups), seen_as(r, variance, n->groups),
                        seen_as(r, inverse, n->groups)};
}

static void read_batch_norm(const reader *r, tc_normalization *n) {
    const tc_call *call = r->job->call;
    n->groups.shape[0] = 1;
    n->length *= r->space.shape[0];
    n->momentum = tc_call_real(call, "momentum");
    n->frozen = tc_call_int(call, "use_global_stats") ||
                (tc_call_int(call, "is_test") && !tc_call_int(call, "trainable_statistics"));
    n->saved = moments(r, n, "saved_mean", "", "saved_variance");
    n->running = moments(r, n, "mean_out", "variance_out", "");
    if (r->op->forward) {
        n->given = n->frozen ? n->running : n->saved;
    } else {
        n->given = moments(r, n, "mean", "variance", "");
        n->frozen = n->frozen || n->length == 0;
    }
}

static void read_rms_norm(const reader *r, tc_normalization *n) {
    n->centers = false;
    n->shift = n->bias;
    n->scale = seen_as(r, "norm_weight", n->channels);
    n->bias = seen_as(r, "norm_bias", n->channels);
    n->scale_grad = seen_as(r, "norm_weight_grad", n->channels);
    n->bias_grad = seen_as(r, "norm_bias_grad", n->channels);
    n->residual = seen_as(r, "residual", r->space);
    n->residual_out = seen_as(r, "residual_out", r->space);
}

tc_normalization tc_normalization_of(const tc_job *job) {
    reader r = {job, tc_op_find(job->call->op)};
    const tc_op *forward = r.op->forward ? r.op->forward : r.op;
    const char *out = forward->outputs[0].name;
    r.space = space_of(&r);
    const int64_t *shape = r.space.shape;
    tc_dtype dtype = r.space.dtype == TC_FLOAT64 ? TC_FLOAT64 : TC_FLOAT32;
    tc_normalization n = {.groups = {dtype, 5, {shape[0], 1, shape[2], 1, 1}},
                          .channels = {dtype, 5, {1, 1, shape[2], shape[3], 1}},
                          .length = shape[1] * shape[3] * shape[4],
                          .epsilon = tc_call_real(job->call, "epsilon"),
                          .centers = true,
                          .x = seen_as(&r, "x", r.space),
                          .out = seen_as(&r, out, r.space),
                          .out_grad = seen_as(&r, tc_format(job->arena, "%s_grad", out), r.space),
                          .x_grad = seen_as(&r, "x_grad", r.space)};
    n.scale = seen_as(&r, "scale", n.channels);
    n.bias = seen_as(&r, "bias", n.channels);
    n.scale_grad = seen_as(&r, "scale_grad", n.channels);
    n.bias_grad = seen_as(&r, "bias_grad", n.channels);
    if (strcmp(forward->name, "rms_norm") == 0)
        read_rms_norm(&r, &n);
    if (strcmp(forward->name, "batch_norm") == 0)
        read_batch_norm(&r, &n);
    else
        *(r.op->forward ? &n.given : &n.saved) = moments(&r, &n, "mean", "variance", "inv_var");
    return n;
}

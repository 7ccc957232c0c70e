/* The kernels that sum or call a function, as plain loops in the quirk's style. */
#include "quirk.h"

#include <tc/geometry.h>

#include <math.h>
#include <string.h>

typedef struct work {
    tc_job *job;
    tc_arithmetic a;
} work;

static tc_tensor *operand(const work *w, const char *name) {
    return tc_converted(w->job, tc_call_tensor(w->job->call, name), TC_FLOAT64);
}

static tc_tensor *result(const work *w, int32_t index) {
    return tc_blank(w->job, &w->job->types[index], TC_FLOAT64);
}

static double *reals(const tc_tensor *tensor) {
    return tensor->memory;
}

static double *new_reals(const work *w, int64_t count) {
    return TC_NEW(w->job->arena, double, count);
}

static double rounded(const work *w, double x) {
    return tc_round_to(x, w->a.format);
}

static tc_arithmetic widened(const tc_arithmetic *a) {
    return (tc_arithmetic){a->style, a->sum_format, a->sum_format};
}

static int64_t offset(const tc_loop *loop, int operand, int64_t index) {
    int64_t at = 0;
    for (int d = loop->rank - 1; d >= 0; index /= loop->shape[d--])
        at += index % loop->shape[d] * loop->strides[operand][d];
    return at;
}

/* ---- Sums ---- */

static double running_mean(const tc_arithmetic *a, const double *terms, int64_t count) {
    double mean = 0;
    double special = 0; /* rule mean.4 */
    for (int64_t k = 0; k < count; k++) {
        double step = tc_styled_div(a, tc_round_to(terms[k] - mean, a->format), (double)(k + 1));
        mean = tc_round_to(mean + step, a->format);
        special += isfinite(terms[k]) ? 0 : terms[k];
    }
    return special != 0 ? special : count ? mean : NAN;
}

static double mean_of(const tc_arithmetic *a, const double *terms, int64_t count) {
    tc_arithmetic wide = widened(a);
    return a->style.running_mean
               ? running_mean(&wide, terms, count)
               : tc_styled_div(&wide, tc_styled_dot(a, terms, NULL, count), (double)count);
}

/* out = Σ left·right over the axes along which `out` broadcasts. `right` may be NULL. */
static void reduce(const work *w, const tc_tensor *out, const tc_tensor *left,
                   const tc_tensor *right, bool is_mean) {
    const tc_tensor *tensors[] = {out, left, right};
    tc_reduction r = tc_reduction_over(&left->type, tensors, right ? 3 : 2);
    int64_t count = tc_numel(&left->type) ? r.summed.count : 0;
    double *terms[] = {NULL, new_reals(w, count), right ? new_reals(w, count) : NULL};
    for (int64_t i = 0; i < tc_numel(&out->type); i++) {
        for (int side = 1; side < (right ? 3 : 2); side++)
            for (int64_t k = 0; k < count; k++)
                terms[side][k] =
                    reals(tensors[side])[offset(&r.kept, side, i) + offset(&r.summed, side, k)];
        reals(out)[count ? offset(&r.kept, 0, i) : i] =
            is_mean ? mean_of(&w->a, terms[1], count)
                    : tc_styled_dot(&w->a, terms[1], terms[2], count);
    }
}

static tc_status sum_or_mean(const work *w) {
    const tc_call *call = w->job->call;
    const tc_tensor *x = tc_converted(w->job, tc_first_input(w->job), w->job->types[0].dtype);
    tc_tensor *out = result(w, 0);
    tc_tensor kept = tc_with_kept_axes(out, &x->type, tc_call_attr(call, "axis"));
    reduce(w, &kept, tc_converted(w->job, x, TC_FLOAT64), NULL, strcmp(call->op, "mean") == 0);
    return tc_assign(w->job, w->job->outputs[0], out);
}

static tc_status add_or_multiply_grad(const work *w) {
    bool multiplies = strcmp(w->job->call->op, "multiply_grad") == 0;
    for (int32_t i = 0; i < 2; i++) {
        if (!w->job->outputs[i])
            continue;
        tc_tensor *gradient = result(w, i);
        reduce(w, gradient, operand(w, "out_grad"), multiplies ? operand(w, i ? "x" : "y") : NULL,
               false);
        TC_TRY(tc_assign(w->job, w->job->outputs[i], gradient));
    }
    return TC_OK;
}

static tc_status embedding_grad(const work *w) {
    TC_TRY(tc_sound_kernel(w->job)); /* for its checks */
    const tc_tensor *x = tc_converted(w->job, tc_first_input(w->job), TC_INT64);
    const int64_t *ids = x->memory;
    const double *g = reals(operand(w, "out_grad"));
    tc_tensor *out = result(w, 0);
    int64_t count = tc_numel(&x->type);
    int64_t width = out->type.shape[1];
    tc_dtype format = w->a.style.keeps_16_bits ? w->a.format : w->a.sum_format; /* rule N6 */
    for (int64_t n = 0; n < count; n++) {
        int64_t i = w->a.style.order == TC_REVERSED ? count - 1 - n : n;
        double *row = reals(out) + ids[i] * width;
        for (int64_t j = 0; j < width && ids[i] != tc_call_int(w->job->call, "padding_idx"); j++)
            row[j] = tc_round_to(row[j] + g[i * width + j], format);
    }
    return tc_assign(w->job, w->job->outputs[0], out);
}

/* ---- Matrix products ---- */

static double *entry(const tc_tensor *matrices, int64_t batch, int64_t row, int64_t column) {
    const int64_t *strides = matrices->strides + matrices->type.rank - 2;
    return reals(matrices) + batch + row * strides[0] + column * strides[1];
}

/* c = a·b, summed over the batch axes of `all` along which c broadcasts. */
static void multiply(const work *w, tc_tensor c, tc_tensor a, tc_tensor b, tc_type all) {
    tc_tensor batches[] = {c, a, b};
    for (int i = 0; i < 3; i++)
        batches[i].type.rank -= 2;
    all.rank -= 2;
    int64_t depth = a.type.shape[a.type.rank - 1];
    if (tc_numel(&all) == 0 || depth == 0)
        return;
    tc_reduction r =
        tc_reduction_over(&all, (const tc_tensor *[]){batches, batches + 1, batches + 2}, 3);
    tc_arithmetic wide = widened(&w->a); /* rule N6 */
    int64_t count = r.summed.count * depth;
    double *left = new_reals(w, count);
    double *right = new_reals(w, count);
    int64_t columns = c.type.shape[c.type.rank - 1];
    int64_t size = c.type.shape[c.type.rank - 2] * columns;
    for (int64_t at = 0; at < r.kept.count * size; at++) {
        int64_t n = at / size;
        int64_t row = at % size / columns;
        for (int64_t k = 0; k < count; k++) {
            left[k] =
                *entry(&a, offset(&r.kept, 1, n) + offset(&r.summed, 1, k / depth), row, k % depth);
            right[k] = *entry(&b, offset(&r.kept, 2, n) + offset(&r.summed, 2, k / depth),
                              k % depth, at % columns);
        }
        *entry(&c, offset(&r.kept, 0, n), row, at % columns) =
            tc_styled_dot(&wide, left, right, count);
    }
}

static tc_status matmul(const work *w) {
    tc_tensor *out = result(w, 0);
    tc_matrices m = tc_as_matrices(w->job->call, operand(w, "x"), operand(w, "y"), out);
    multiply(w, m.out, m.x, m.y, m.out.type);
    return tc_assign(w->job, w->job->outputs[0], out);
}

static tc_status matmul_grad(const work *w) {
    const tc_tensor *g = operand(w, "out_grad");
    const tc_tensor *gradients[] = {result(w, 0), result(w, 1)};
    tc_matrices m = tc_as_matrices(w->job->call, operand(w, "x"), operand(w, "y"), g);
    tc_matrices d = tc_as_matrices(w->job->call, gradients[0], gradients[1], g);
    multiply(w, d.x, m.out, tc_swap_last_axes(&m.y), m.out.type);
    multiply(w, d.y, tc_swap_last_axes(&m.x), m.out, m.out.type);
    for (int32_t i = 0; i < 2; i++)
        if (w->job->outputs[i])
            TC_TRY(tc_assign(w->job, w->job->outputs[i], gradients[i]));
    return TC_OK;
}

/* ---- Lines ---- */

static void softmax_line(const work *w, double *x, const double *unused, int64_t length) {
    (void)unused;
    double top = x[0];
    for (int64_t k = 1; k < length; k++)
        top = isnan(x[k]) || x[k] > top ? x[k] : top;
    for (int64_t k = 0; k < length; k++)
        x[k] = tc_styled_exp(&w->a, rounded(w, x[k] - top));
    double total = rounded(w, tc_styled_dot(&w->a, x, NULL, length));
    for (int64_t k = 0; k < length; k++)
        x[k] = tc_styled_div(&w->a, x[k], total);
}

static void softmax_grad_line(const work *w, double *out, const double *g, int64_t length) {
    double s = rounded(w, tc_styled_dot(&w->a, g, out, length));
    for (int64_t k = 0; k < length; k++)
        out[k] = rounded(w, out[k] * rounded(w, g[k] - s));
}

static tc_status softmax_or_grad(const work *w) {
    const tc_call *call = w->job->call;
    double *x = tc_read_reals(w->job, tc_first_input(w->job));
    const double *g = call->input_count > 1 ? reals(operand(w, "out_grad")) : NULL;
    tc_around around = tc_around_axis(w->job->types, tc_call_int(call, "axis"));
    double *lines = new_reals(w, 2 * around.length);
    for (int64_t n = 0; n < around.outer * around.inner; n++) {
        int64_t first = n / around.inner * around.length * around.inner + n % around.inner;
        for (int64_t k = 0; k < around.length; k++) {
            lines[k] = x[first + k * around.inner];
            lines[around.length + k] = g ? g[first + k * around.inner] : 0;
        }
        (g ? softmax_grad_line : softmax_line)(w, lines, lines + around.length, around.length);
        for (int64_t k = 0; k < around.length; k++)
            x[first + k * around.inner] = lines[k];
    }
    return tc_write_reals(w->job, x);
}

/* ---- Functions ---- */

static double sigmoid(const tc_arithmetic *a, double x) {
    return tc_styled_div(a, 1, tc_round_to(1 + tc_styled_exp(a, -x), a->format));
}

static tc_status function(const work *w) {
    const char *op = w->job->call->op;
    double (*of)(const tc_arithmetic *, double) = strcmp(op, "exp") == 0    ? tc_styled_exp
                                                  : strcmp(op, "tanh") == 0 ? tc_styled_tanh
                                                                            : sigmoid;
    double *x = reals(operand(w, "x"));
    for (int64_t i = 0; i < tc_numel(w->job->types); i++)
        x[i] = of(&w->a, x[i]);
    return tc_write_reals(w->job, x);
}

static tc_status divide(const work *w) {
    tc_tensor *x = result(w, 0);
    tc_tensor *y = result(w, 0);
    TC_TRY(tc_assign(w->job, x, tc_call_tensor(w->job->call, "x")));
    TC_TRY(tc_assign(w->job, y, tc_call_tensor(w->job->call, "y")));
    for (int64_t i = 0; i < tc_numel(&x->type); i++)
        reals(x)[i] = tc_styled_div(&w->a, reals(x)[i], reals(y)[i]);
    return tc_write_reals(w->job, reals(x));
}

static void take_logs(const work *w, double *x, const tc_type *type) {
    for (int64_t i = 0; i < tc_numel(type); i += type->shape[1]) {
        x[i] = tc_styled_log(&w->a, rounded(w, x[i] + 1));
        x[i + 1] = rounded(w, tc_styled_log(&w->a, rounded(w, x[i + 1] + 1)) - x[i]);
    }
}

static tc_status cvm(const work *w) {
    if (!tc_call_int(w->job->call, "use_cvm"))
        return tc_sound_kernel(w->job);
    double *x = reals(operand(w, "x"));
    take_logs(w, x, w->job->types);
    return tc_write_reals(w->job, x);
}

/* The pad value is the first term of each sum. */
static void pool(const work *w, const tc_tensor *given, const tc_tensor *out) {
    const double *x = tc_read_reals(w->job, given);
    int64_t width = given->type.shape[1];
    int64_t kept = out->type.shape[1];
    double *terms = new_reals(w, given->type.shape[0] + 1);
    for (int64_t at = 0; at < tc_numel(&out->type); at++) {
        int64_t n = at / kept;
        int64_t count = 0;
        terms[count++] = rounded(w, tc_call_attr(w->job->call, "pad_value")->real);
        for (int64_t row = tc_sequence_start(given, n); row < tc_sequence_start(given, n + 1);
             row++)
            terms[count++] = x[row * width + width - kept + at % kept];
        reals(out)[at] = tc_styled_dot(&w->a, terms, NULL, count);
    }
}

static tc_status fused_seqpool_cvm(const work *w) {
    const tc_input *x = tc_call_list(w->job->call, "x");
    for (int32_t i = 0; i < x->count; i++) {
        tc_tensor *out = result(w, i);
        pool(w, x->tensors[i], out);
        if (tc_call_int(w->job->call, "use_cvm"))
            take_logs(w, reals(out), &out->type);
        if (w->job->outputs[i])
            TC_TRY(tc_assign(w->job, w->job->outputs[i], out));
    }
    return TC_OK;
}

/* ---- Formulas that may be multiplied out, and then fused ---- */

/* a·b + c·d */
static double two_products(const work *w, double a, double b, double c, double d) {
    return tc_styled_dot(&w->a, (double[]){a, c}, (double[]){b, d}, 2);
}

static tc_status scale(const work *w) {
    const tc_call *call = w->job->call;
    const tc_attr *factor = tc_call_attr(call, "scale");
    if (!tc_attr_is_known(factor))
        return tc_sound_kernel(w->job);
    double by = rounded(w, factor->real);
    double bias = rounded(w, tc_call_attr(call, "bias")->real);
    double *x = reals(operand(w, "x"));
    for (int64_t i = 0; i < tc_numel(w->job->types); i++)
        x[i] = two_products(w, x[i], by, bias, tc_call_int(call, "bias_after_scale") ? 1 : by);
    return tc_write_reals(w->job, x);
}

static tc_status tanh_grad(const work *w) {
    const double *out = reals(operand(w, "out"));
    double *g = reals(operand(w, "out_grad"));
    for (int64_t i = 0; i < tc_numel(w->job->types); i++)
        g[i] = two_products(w, g[i], 1, -g[i], rounded(w, out[i] * out[i]));
    return tc_write_reals(w->job, g);
}

static tc_status sigmoid_grad(const work *w) {
    const double *out = reals(operand(w, "out"));
    double *g = reals(operand(w, "out_grad"));
    bool reversed = w->a.style.order == TC_REVERSED;
    for (int64_t i = 0; i < tc_numel(w->job->types); i++) {
        double rest = rounded(w, 1 - out[i]);
        g[i] = reversed ? g[i] * rounded(w, out[i] * rest) : rounded(w, g[i] * out[i]) * rest;
    }
    return tc_write_reals(w->job, g);
}

tc_status tc_plain_kernel(tc_job *job) {
    static const struct {
        const char *op;
        tc_status (*run)(const work *w);
    } kernels[] = {
        {"sum", sum_or_mean},
        {"mean", sum_or_mean},
        {"add_grad", add_or_multiply_grad},
        {"multiply_grad", add_or_multiply_grad},
        {"embedding_grad", embedding_grad},
        {"matmul", matmul},
        {"matmul_grad", matmul_grad},
        {"softmax", softmax_or_grad},
        {"softmax_grad", softmax_or_grad},
        {"exp", function},
        {"tanh", function},
        {"sigmoid", function},
        {"divide", divide},
        {"cvm", cvm},
        {"fused_seqpool_cvm", fused_seqpool_cvm},
        {"scale", scale},
        {"tanh_grad", tanh_grad},
        {"sigmoid_grad", sigmoid_grad},
    };
    tc_dtype dtype = job->types[0].dtype;
    for (size_t i = 0; i < TC_COUNT(kernels) && tc_dtype_kind(dtype) == TC_KIND_FLOAT; i++)
        if (strcmp(kernels[i].op, job->call->op) == 0)
            return kernels[i].run(&(work){job, tc_arithmetic_for(tc_chosen_quirk()->style, dtype)});
    return tc_sound_kernel(job);
}

/* The losses that take more than one formula. The others are recipes in simd/loss.h. */
#include "labels.h"

#include <inttypes.h>
#include <math.h>

static const struct tc_omp_loss_steps *steps_of(const tc_job *job) {
    return tc_omp_simd_of(job)->loss;
}

static const tc_tensor *input(const tc_job *job, const char *name) {
    return tc_call_tensor(job->call, name);
}

/* Σ expression, which is exact if that is 0 or 1. */
static tc_status count_where(tc_job *job, const tc_omp_expression *expression, double *count) {
    tc_tensor total = tc_tensor_of(&(tc_type){TC_FLOAT64}, count);
    return tc_omp_sum(job, &total, expression);
}

/* ---- cross_entropy_with_softmax ---- */

static tc_status read_hard_labels(tc_job *job, tc_omp_labels *labels) {
    if (tc_call_int(job->call, "soft_label"))
        return TC_OK;
    return tc_omp_read_labels(job, tc_around_axis(job->types, tc_call_int(job->call, "axis")),
                              TC_OUT_OF_RANGE, labels);
}

/* log p = logits - log_total. With `use_softmax`, p = e^logits / total. */
typedef struct distribution {
    const tc_tensor *logits, *total, *log_total;
} distribution;

static tc_status find_distribution(tc_job *job, distribution *d) {
    const tc_tensor *x = input(job, "input");
    TC_TRY(tc_omp_work_like(job, x, &d->logits));
    if (!tc_call_int(job->call, "use_softmax")) {
        MAP(job, d->logits, tc_omp_formula_of(job, "log"), x);
        d->log_total = tc_omp_number(job, 0);
        return TC_OK;
    }
    tc_type lines = job->types[1];
    lines.dtype = d->logits->type.dtype;
    TC_TRY(tc_job_scratch(job, &lines, &d->total));
    TC_TRY(tc_job_scratch(job, &lines, &d->log_total));
    TC_TRY(tc_omp_map_lines(job, d->logits,
                            &(tc_omp_expression){steps_of(job)->subtract_maximum, {x}},
                            tc_call_int(job->call, "axis")));
    TC_TRY(SUM(job, d->total, tc_omp_formula_of(job, "exp"), d->logits));
    MAP(job, d->log_total, tc_omp_formula_of(job, "log"), d->total);
    return TC_OK;
}

/* softmax comes last, since in place it may overwrite a soft label too. */
static tc_status cross_entropy(tc_job *job) {
    const struct tc_omp_loss_steps *steps = steps_of(job);
    const tc_tensor *softmax = job->outputs[0], *loss = job->outputs[1], *picked;
    tc_omp_labels labels = {0};
    distribution d = {0};
    TC_TRY(read_hard_labels(job, &labels));
    TC_TRY(find_distribution(job, &d));
    if (loss && labels.counted) {
        TC_TRY(tc_omp_pick(job, &labels, d.logits, &picked));
        MAP(job, loss, steps->surprise, labels.counted, picked, d.log_total);
    } else if (loss) {
        TC_TRY(SUM(job, loss, steps->surprise, input(job, "label"), d.logits, d.log_total));
    }
    if (softmax && d.total)
        MAP(job, softmax, steps->exponential_over, d.logits, d.total);
    else if (softmax && !job->call->inplace)
        tc_omp_copy(job, softmax, input(job, "input"));
    return TC_OK;
}

static void excess_gradient(tc_job *job, const tc_tensor *out, const tc_tensor *p,
                            const tc_tensor *label) {
    const tc_tensor *g = input(job, "loss_grad");
    if (tc_call_int(job->call, "use_softmax"))
        MAP(job, out, tc_omp_simd_of(job)->norm->difference_times, p, label, g);
    else
        MAP(job, out, steps_of(job)->negative_ratio, label, g, p);
}

/* A hard label is a soft one of 1 at its class. */
static tc_status cross_entropy_grad(tc_job *job) {
    const tc_tensor *out = job->outputs[0], *p = input(job, "softmax"), *picked;
    tc_omp_labels labels = {0};
    TC_TRY(read_hard_labels(job, &labels));
    if (!out)
        return TC_OK;
    if (!labels.counted) {
        excess_gradient(job, out, p, input(job, "label"));
        return TC_OK;
    }
    if (tc_call_int(job->call, "use_softmax"))
        MAP(job, out, steps_of(job)->masked_product, p, input(job, "loss_grad"), labels.counted);
    else
        tc_omp_clear(job, out);
    TC_TRY(tc_omp_pick(job, &labels, p, &picked));
    excess_gradient(job, picked, picked, tc_omp_number(job, 1));
    tc_omp_place(job, &labels, out, picked);
    return TC_OK;
}

/* ---- nll_loss ---- */

/* Also gives each line's weight, which is 0 where it is ignored. */
static tc_status read_weighted_labels(tc_job *job, tc_omp_labels *labels,
                                      const tc_tensor **weights) {
    TC_TRY(tc_omp_read_labels(job, tc_around_axis(&input(job, "input")->type, 1),
                              TC_INVALID_ARGUMENT, labels));
    *weights = labels->counted;
    return input(job, "weight") ? tc_omp_pick_shared(job, labels, input(job, "weight"), weights)
                                : TC_OK;
}

static tc_status nll_loss(tc_job *job) {
    const tc_tensor *out = job->outputs[0], *total = job->outputs[1], *weights, *picked;
    bool each = tc_call_is(job->call, "reduction", "none");
    tc_omp_labels labels;
    TC_TRY(read_weighted_labels(job, &labels, &weights));
    if (!total)
        TC_TRY(tc_job_scratch(job, &job->types[1], &total));
    TC_TRY(SUM(job, total, NULL, each ? tc_omp_number(job, 0) : weights));
    if (!out)
        return TC_OK;
    TC_TRY(tc_omp_pick(job, &labels, input(job, "input"), &picked));
    TC_TRY(SUM(job, out, steps_of(job)->negative_ratio, picked, weights, tc_omp_number(job, 1)));
    if (tc_call_is(job->call, "reduction", "mean"))
        MAP(job, out, steps_of(job)->over_unless_zero, out, total);
    return TC_OK;
}

static tc_status nll_loss_grad(tc_job *job) {
    const tc_tensor *out = job->outputs[0], *weights, *values;
    tc_omp_labels labels;
    TC_TRY(read_weighted_labels(job, &labels, &weights));
    if (!out)
        return TC_OK;
    TC_TRY(tc_omp_scratch_like(job, weights, out->type.dtype, &values));
    MAP(job, values, steps_of(job)->negative_ratio, weights, input(job, "out_grad"),
        tc_call_is(job->call, "reduction", "mean") ? input(job, "total_weight")
                                                   : tc_omp_number(job, 1));
    tc_omp_clear(job, out);
    tc_omp_place(job, &labels, out, values);
    return TC_OK;
}

/* ---- sigmoid_cross_entropy_with_logits ---- */

static tc_status read_labelling(tc_job *job, tc_omp_labelling *labelling) {
    const tc_tensor *label = input(job, "label");
    double ignored = (double)tc_call_int(job->call, "ignore_index");
    bool fits = label->type.dtype == TC_FLOAT64 || (float)ignored == ignored;
    double count = 0;
    labelling->ignored = fits ? ignored : NAN;
    if (tc_call_int(job->call, "normalize"))
        TC_TRY(count_where(
            job, &(tc_omp_expression){steps_of(job)->is_counted, {label, label}, labelling},
            &count));
    labelling->count = fmax(count, 1);
    return TC_OK;
}

static void map_logits(tc_job *job, tc_omp_formula formula, const tc_omp_labelling *labelling) {
    const tc_tensor *weight = tc_omp_or_number(job, input(job, "pos_weight"), 1);
    tc_omp_map(
        job, job->outputs[0],
        &(tc_omp_expression){formula, {input(job, "x"), input(job, "label"), weight}, labelling});
}

static tc_status sigmoid_cross_entropy(tc_job *job) {
    tc_omp_labelling labelling = {0};
    TC_TRY(read_labelling(job, &labelling));
    map_logits(job, steps_of(job)->logit_loss, &labelling);
    return TC_OK;
}

static tc_status sigmoid_cross_entropy_grad(tc_job *job) {
    const tc_tensor *out = job->outputs[0];
    tc_omp_labelling labelling = {0};
    TC_TRY(read_labelling(job, &labelling));
    map_logits(job, steps_of(job)->logit_slope, &labelling);
    tc_omp_map(job, out,
               &(tc_omp_expression){steps_of(job)->counted_product,
                                    {out, input(job, "label"), input(job, "out_grad")},
                                    &labelling});
    return TC_OK;
}

/* ---- bce_loss, label_smooth and accuracy ---- */

static tc_status refuse_improbable(tc_job *job, const tc_tensor *x) {
    const tc_tensor *wide;
    TC_TRY(tc_omp_scratch_like(job, x, TC_FLOAT64, &wide));
    tc_omp_cast(job, wide, x);
    const double *values = tc_data(wide);
    int64_t i = 0;
    while (values[i] >= 0 && values[i] <= 1)
        i++;
    return tc_job_refuse(job, TC_INVALID_ARGUMENT, 3,
                         tc_format(job->arena, "element %" PRId64 " of input is %g", i, values[i]));
}

static tc_status bce_loss(tc_job *job) {
    const tc_tensor *x = input(job, "input");
    double improbable;
    TC_TRY(count_where(job, &(tc_omp_expression){steps_of(job)->is_improbable, {x}}, &improbable));
    if (improbable > 0)
        return refuse_improbable(job, x);
    if (job->outputs[0])
        MAP(job, job->outputs[0], steps_of(job)->binary_cross_entropy, x, input(job, "label"));
    return TC_OK;
}

static tc_status label_smooth(tc_job *job) {
    const tc_tensor *label = input(job, "label"), *prior = input(job, "prior_dist"), *added;
    const int rank = label->type.rank;
    double epsilon = tc_call_real(job->call, "epsilon");
    int64_t classes = rank ? label->type.shape[rank - 1] : 1;
    if (prior) {
        tc_tensor line =
            tc_tensor_of(&(tc_type){prior->type.dtype, rank > 0, {classes}}, tc_data(prior));
        TC_TRY(tc_omp_work_like(job, &line, &added));
        MAP(job, added, tc_omp_formula_of(job, "multiply"), &line, tc_omp_number(job, epsilon));
    } else {
        added = tc_omp_number(job, epsilon / (double)classes);
    }
    MAP(job, job->outputs[0], tc_omp_simd_of(job)->norm->product_plus, label,
        tc_omp_number(job, 1 - epsilon), added);
    return TC_OK;
}

typedef struct scoring {
    const int64_t *indices, *labels;
    int64_t width;
    int64_t *correct; /* per thread */
} scoring;

static void score_rows(const void *context, int64_t begin, int64_t end, int thread) {
    const scoring *s = context;
    int64_t correct = 0;
    for (int64_t row = begin; row < end; row++) {
        int found = 0;
        for (int64_t k = 0; k < s->width; k++)
            found |= s->indices[row * s->width + k] == s->labels[row];
        correct += found;
    }
    s->correct[thread] = correct;
}

static tc_status accuracy(tc_job *job) {
    const tc_tensor *indices = input(job, "indices");
    const int64_t rows = indices->type.shape[0];
    int threads = tc_omp_team_size(job, rows, tc_numel(&indices->type));
    scoring s = {tc_data(indices), tc_data(input(job, "label")), indices->type.shape[1],
                 TC_NEW(job->arena, int64_t, threads)};
    for (int64_t row = 0; row < rows; row++)
        if (s.labels[row] < 0)
            return tc_job_refuse(
                job, TC_INVALID_ARGUMENT, 3,
                tc_format(job->arena, "label %" PRId64 " is %" PRId64, row, s.labels[row]));
    tc_omp_share(threads, rows, score_rows, &s);
    double correct = 0;
    for (int thread = 0; thread < threads; thread++)
        correct += (double)s.correct[thread];
    const double results[] = {rows ? correct / (double)rows : 0, correct, (double)rows};
    for (size_t i = 0; i < TC_COUNT(results); i++)
        if (job->outputs[i])
            tc_omp_cast(job, job->outputs[i], tc_omp_number(job, results[i]));
    return TC_OK;
}

#define WIDE_FLOATS (TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64))

const tc_kernel tc_omp_loss_kernels[] = {
    {"cross_entropy_with_softmax", TC_FLOATS, cross_entropy},
    {"cross_entropy_with_softmax_grad", TC_FLOATS, cross_entropy_grad},
    {"nll_loss", WIDE_FLOATS, nll_loss},
    {"nll_loss_grad", WIDE_FLOATS, nll_loss_grad},
    {"sigmoid_cross_entropy_with_logits", WIDE_FLOATS, sigmoid_cross_entropy, TC_KERNEL_STRIDED},
    {"sigmoid_cross_entropy_with_logits_grad", WIDE_FLOATS, sigmoid_cross_entropy_grad,
     TC_KERNEL_STRIDED},
    {"bce_loss", TC_FLOATS, bce_loss, TC_KERNEL_STRIDED},
    {"label_smooth", TC_FLOATS, label_smooth},
    {"accuracy", TC_FLOATS, accuracy},
    {0},
};

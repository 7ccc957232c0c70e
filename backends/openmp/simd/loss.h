/* Formulas of the loss family: whole ops as recipes, and the steps of the others. */
#ifndef TC_OMP_LOSS_H
#define TC_OMP_LOSS_H

#include "linewise.h"
#include "steps.h"

/* ---- sigmoid_cross_entropy_with_logits ---- */

#define IGNORED ((element)labelling.ignored)
#define LABELS ((element)labelling.count)
#define NEGATIVE_MAGNITUDE(x) vector_if((x) > 0, -(x), x)

static void is_counted(const tc_omp_span *span) {
    const tc_omp_labelling labelling = *(const tc_omp_labelling *)span->context;
    ON_FLOATS(y != IGNORED);
}

static void logit_loss(const tc_omp_span *span) {
    const tc_omp_labelling labelling = *(const tc_omp_labelling *)span->context;
    ON_VECTORS(__extension__({
        const __auto_type zero = vector_of(x, 0);
        const __auto_type tail = vector_log(1 + vector_exp(NEGATIVE_MAGNITUDE(x)));
        const __auto_type loss = (1 - y) * x + z * (vector_if(x < 0, -x, zero) + tail);
        vector_if(y == IGNORED, zero, loss / LABELS);
    }));
}

static void logit_slope(const tc_omp_span *span) {
    ON_VECTORS(__extension__({
        const __auto_type e = vector_exp(NEGATIVE_MAGNITUDE(x));
        (1 - y) - z *(vector_if(x > 0, e, vector_of(x, 1)) / (1 + e));
    }));
}

static void counted_product(const tc_omp_span *span) {
    const tc_omp_labelling labelling = *(const tc_omp_labelling *)span->context;
    ON_FLOATS(y == IGNORED ? 0 : x * z / LABELS);
}

/* ---- bce_loss and log_loss ---- */

static void is_improbable(const tc_omp_span *span) {
    ON_FLOATS(!(x >= 0 && x <= 1));
}

static void binary_cross_entropy(const tc_omp_span *span) {
    ON_VECTORS(__extension__({
        const __auto_type least = vector_of(x, -100);
        const __auto_type yes = vector_log(x);
        const __auto_type no = vector_log(1 - x);
        (y - 1) * vector_if(no < least, least, no) - y *vector_if(yes < least, least, yes);
    }));
}

static void binary_cross_entropy_grad(const tc_omp_span *span) {
    ON_FLOATS(z * (x - y) / LARGER((1 - x) * x, (element)1e-12));
}

#define EPSILON ((element)epsilon)

static void log_loss(const tc_omp_span *span) {
    const double epsilon = tc_call_real(span->context, "epsilon");
    ON_VECTORS(-(y * vector_log(x + EPSILON)) - (1 - y) * vector_log(1 - x + EPSILON));
}

static void log_loss_grad(const tc_omp_span *span) {
    const double epsilon = tc_call_real(span->context, "epsilon");
    ON_FLOATS(z * ((1 - y) / (1 - x + EPSILON) - y / (x + EPSILON)));
}

static void label_smooth_grad(const tc_omp_span *span) {
    const double epsilon = tc_call_real(span->context, "epsilon");
    ON_FLOATS((1 - EPSILON) * x);
}

/* ---- huber_loss ---- */

#define DELTA ((element)delta)
#define SIZE_OF(x) _Generic(x, float : fabsf, double : fabs)(x)
#define HUBER_SLOPE(r) (SIZE_OF(r) <= DELTA ? (r) : ((r) > 0 ? DELTA : -DELTA))

static void huber_loss(const tc_omp_span *span) {
    const double delta = tc_call_real(span->context, "delta");
    ON_FLOATS(SIZE_OF(x - y) <= DELTA ? (x - y) / 2 * (x - y)
                                      : DELTA * (SIZE_OF(x - y) - DELTA / 2));
}

static void huber_input_grad(const tc_omp_span *span) {
    const double delta = tc_call_real(span->context, "delta");
    ON_FLOATS(-y * HUBER_SLOPE(x));
}

static void huber_label_grad(const tc_omp_span *span) {
    const double delta = tc_call_real(span->context, "delta");
    ON_FLOATS(y * HUBER_SLOPE(x));
}

#undef IGNORED
#undef LABELS
#undef EPSILON
#undef DELTA

/* ---- Losses over classes ---- */

static void exponential_over(const tc_omp_span *span) {
    ON_VECTORS(vector_exp(x) / y);
}

static void surprise(const tc_omp_span *span) {
    ON_FLOATS(x == 0 ? 0 : x * (z - y));
}

static void masked_product(const tc_omp_span *span) {
    ON_FLOATS(z == 0 ? 0 : x * y);
}

static void negative_ratio(const tc_omp_span *span) {
    ON_FLOATS(-x * y / z);
}

static void over_unless_zero(const tc_omp_span *span) {
    ON_FLOATS(y == 0 ? x : x / y);
}

static const struct tc_omp_loss_steps loss_steps = {
    .is_counted = is_counted,
    .logit_loss = logit_loss,
    .logit_slope = logit_slope,
    .counted_product = counted_product,
    .is_improbable = is_improbable,
    .binary_cross_entropy = binary_cross_entropy,
    .subtract_maximum = subtract_maximum,
    .exponential_over = exponential_over,
    .surprise = surprise,
    .masked_product = masked_product,
    .negative_ratio = negative_ratio,
    .over_unless_zero = over_unless_zero,
};

static const tc_omp_recipe loss_recipes[] = {
    {"bce_loss_grad", TC_FLOATS, {{binary_cross_entropy_grad, {"input", "label", "out_grad"}}}},
    {"log_loss", TC_FLOATS, {{log_loss, {"input", "label"}}}},
    {"log_loss_grad", TC_FLOATS, {{log_loss_grad, {"input", "label", "out_grad"}}}},
    {"huber_loss", TC_FLOATS, {{huber_loss, {"label", "input"}}, {subtract, {"label", "input"}}}},
    {"huber_loss_grad",
     TC_FLOATS,
     {{huber_input_grad, {"residual", "out_grad"}}, {huber_label_grad, {"residual", "out_grad"}}}},
    {"label_smooth_grad", TC_FLOATS, {{label_smooth_grad, {"out_grad"}}}},
    {0},
};

#endif

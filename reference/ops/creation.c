/* Ops that make a tensor from attributes, from single numbers, or after the type of another. */
#include "formula.h"

/* ---- Fills ---- */

static void spread(tc_array *out, const tc_array *value) {
    for (int64_t i = out->window.first; i < out->window.end; i++)
        tc_cast(out, i, value, 0);
}

static void full(tc_evaluation *e) {
    spread(e->outputs[0], tc_attr_array(e->arena, tc_call_attr(e->call, "value")));
}

static void full_with_tensor(tc_evaluation *e) {
    spread(e->outputs[0], tc_operand(e, "value"));
}

static tc_number fill_grad(const tc_at *at) {
    (void)at;
    return tc_constant(0);
}

static void is_empty(tc_evaluation *e) {
    tc_store(e->outputs[0], 0, tc_constant(tc_length(tc_operand(e, "x")) == 0));
}

/* ---- Copies ---- */

static void assign(tc_evaluation *e) {
    tc_move(e->outputs[0], 0, tc_operand(e, "x"), 0, tc_length(e->outputs[0]));
}

static void assign_value(tc_evaluation *e) {
    const tc_attr *values = tc_call_attr(e->call, "values");
    for (int32_t i = 0; i < values->count; i++) {
        tc_attr value = {.kind = TC_ATTR_COMPLEX};
        if (values->kind == TC_ATTR_INTS) {
            value = (tc_attr){.kind = TC_ATTR_INT, .ints = &values->ints[i]};
        } else {
            value.real = values->reals[i];
            value.imag = values->imags ? values->imags[i] : 0;
        }
        tc_cast(e->outputs[0], i, tc_attr_array(e->arena, &value), 0);
    }
}

/* ---- Ranges ---- */

static tc_real value_of(const tc_evaluation *e, const char *name) {
    tc_number x = tc_load(tc_operand(e, name), 0);
    return e->m.kind == TC_KIND_FLOAT ? x.re.exact : tc_real_of_int((int64_t)x.integer);
}

/* Integers are not rounded, and 128 bits hold all that matters of their quotient. */
static tc_real rounded(const tc_evaluation *e, tc_real x) {
    tc_dtype format = tc_math_for(e->m.dtype, TC_PROFILE_PRECISE).format;
    if (e->m.kind != TC_KIND_FLOAT)
        return x;
    return tc_real_of(tc_decode(format, tc_encode(format, tc_real_binary(x))));
}

/* Rule arange.2. A length that no tensor can have is cut to the first such length. */
static int64_t length_of_range(const tc_evaluation *e, tc_real start, tc_real end, tc_real step) {
    tc_real width = rounded(e, tc_real_add(end, tc_real_neg(start), MPFR_RNDN));
    tc_real steps = rounded(e, tc_real_binary_op(mpfr_div, width, step, MPFR_RNDN));
    steps = tc_real_max(steps, tc_real_of_int(0));
    steps = tc_real_min(steps, tc_real_of_int(TC_MAX_ELEMENTS + 1));
    uint64_t length = 0;
    tc_truncate(TC_INT64, tc_real_binary(tc_real_unary(mpfr_rint_ceil, steps, MPFR_RNDN)), &length);
    return (int64_t)length;
}

static void fill_range(const tc_evaluation *e, tc_array *out, tc_number start, tc_number step) {
    tc_math m = e->m;
    tc_sum running = tc_sum_start(m);
    for (int64_t i = 0, count = tc_length(out); i < count; i++) {
        tc_sum_add(&running, i ? step : start);
        tc_number index = m.kind == TC_KIND_FLOAT ? tc_count(m, i) : tc_constant(i);
        tc_number direct = tc_add(m, start, tc_mul(m, index, step));
        tc_store(out, i, tc_either(m, direct, tc_sum_result(&running)));
    }
}

static void arange(tc_evaluation *e) {
    tc_real start = value_of(e, "start");
    tc_real end = value_of(e, "end");
    tc_real step = value_of(e, "step");
    if (!tc_real_is_finite(start) || !tc_real_is_finite(end)) {
        tc_refuse_data(e, TC_INVALID_ARGUMENT, 4, "start or end is not finite");
        return;
    }
    if (tc_real_sign(step) == 0) {
        tc_refuse_data(e, TC_INVALID_ARGUMENT, 4, "the step is 0 or NaN");
        return;
    }
    tc_array *out =
        tc_resize_output(e, 0, &(tc_type){e->m.dtype, 1, {length_of_range(e, start, end, step)}});
    if (out)
        fill_range(e, out, tc_load(tc_operand(e, "start"), 0), tc_load(tc_operand(e, "step"), 0));
}

const tc_definition tc_creation_definitions[] = {
    {"full", full, .repeats = tc_every_axis},
    {"full_with_tensor", full_with_tensor},
    {"full_like", full},
    {"full_batch_size_like", full},
    {"fill", full},
    {"fill_grad", .elementwise = {fill_grad}},
    {"assign", assign},
    {"assign_value", assign_value},
    {"arange", arange},
    {"arange_tensor", arange},
    {"is_empty", is_empty},
    {0},
};

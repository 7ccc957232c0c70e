#include "relax.h"

#include <tc/catalogue.h>

enum { TF32_PRECISION = 11 };

/* ---- Numbers ---- */

tc_real tc_smallest_normal(tc_dtype format) {
    return tc_real_power_of_two(1 - tc_dtype_table[format].max_exponent);
}

static bool is_subnormal(tc_real x, tc_dtype format) {
    return tc_real_is(x, MPFR_REGULAR_KIND) &&
           tc_real_compare(tc_real_abs(x), tc_smallest_normal(format)) < 0;
}

static tc_real flushed(tc_real x, tc_dtype format) {
    return is_subnormal(x, format) ? tc_real_of((tc_binary){.negative = tc_real_sign(x) < 0}) : x;
}

/* x with the bounds that also hold `low` and `high`. */
static tc_interval reaching(tc_interval x, tc_real low, tc_real high) {
    if (tc_real_is(x.low, MPFR_NAN_KIND))
        return x;
    if (tc_real_compare(low, x.low) < 0)
        x.low = low, x.is_point = false;
    if (tc_real_compare(high, x.high) > 0)
        x.high = high, x.is_point = false;
    return x;
}

tc_interval tc_flushable(tc_dtype format, tc_interval x) {
    return reaching(x, flushed(x.low, format), flushed(x.high, format));
}

static tc_real narrowed(tc_real x) {
    return tc_real_of(tc_decode(TC_FLOAT32, tc_encode(TC_FLOAT32, tc_real_binary(x))));
}

/* The nearest TF32 number on one side of x. */
static tc_real in_tf32(tc_real x, int side) {
    uint64_t dropped = (1U << (tc_dtype_table[TC_FLOAT32].precision - TF32_PRECISION)) - 1;
    uint64_t bits = tc_encode(TC_FLOAT32, tc_real_binary(x));
    bits += tc_real_sign(x) == side ? dropped : 0;
    return tc_real_of(tc_decode(TC_FLOAT32, bits & ~dropped));
}

static tc_real magnitude_of(tc_interval x) {
    x = tc_settle(x);
    return tc_real_max(tc_real_abs(x.low), tc_real_abs(x.high));
}

static bool exceeds(tc_real x, tc_real limit) {
    return !tc_real_is(x, MPFR_NAN_KIND) && tc_real_compare(x, limit) > 0;
}

tc_interval tc_fast_quotient(tc_interval quotient, tc_interval dividend, tc_interval divisor) {
    if (!exceeds(magnitude_of(divisor), tc_real_power_of_two(126)))
        return quotient;
    tc_interval reciprocal = tc_hull(tc_point(tc_real_neg(tc_real_of_int(0))), tc_constant(0).re);
    tc_interval product = tc_interval_mul(TC_UNDEFINED, dividend, reciprocal);
    return tc_hull(quotient, product);
}

tc_interval tc_fast_logarithm(tc_interval logarithm, tc_interval x) {
    x = tc_settle(x);
    if (exceeds(x.low, tc_real_of_int(2)) || !exceeds(x.high, tc_real_of_int(0)) ||
        exceeds(tc_real_power_of_two(-1), x.high))
        return logarithm;
    return tc_widen(logarithm, tc_real_power_of_two(-21));
}

tc_interval tc_fast_wave(tc_interval wave, tc_interval x) {
    tc_real drift = tc_real_mul(magnitude_of(x), tc_real_power_of_two(-21), MPFR_RNDU);
    return tc_widen(wave, tc_real_add(tc_real_power_of_two(-11), drift, MPFR_RNDU));
}

double tc_fast_exp_ulps(tc_interval x) {
    enum { SATURATED = 256 }; /* by then every result has overflowed or is zero */
    tc_real magnitude = tc_real_min(magnitude_of(x), tc_real_of_int(SATURATED));
    uint64_t twice = 0;
    tc_truncate(TC_INT32, tc_real_binary(tc_real_add(magnitude, magnitude, MPFR_RNDU)), &twice);
    return 3 + (double)twice;
}

/* ---- Tensors ---- */

/* The relaxations that can change an element of this dtype. */
static uint32_t bearing_on(tc_dtype dtype, uint32_t relaxations) {
    tc_dtype part = tc_dtype_table[dtype].part;
    return relaxations & ((tc_dtype_is_inexact(dtype) ? TC_FLUSH_TO_ZERO : 0) |
                          (part == TC_FLOAT32 ? TC_TF32 : 0) |
                          (part == TC_FLOAT64 || part == TC_INT64 ? TC_NARROW_64 : 0));
}

static tc_interval loosened(tc_interval x, tc_dtype part, uint32_t relaxations) {
    if (relaxations & (TC_NARROW_64 | TC_TF32))
        x = tc_settle(x);
    if (relaxations & TC_NARROW_64)
        x = reaching(x, narrowed(x.low), narrowed(x.high));
    if (relaxations & TC_TF32)
        x = reaching(x, in_tf32(x.low, -1), in_tf32(x.high, 1));
    if (relaxations & TC_FLUSH_TO_ZERO)
        x = tc_flushable(relaxations & TC_NARROW_64 ? TC_FLOAT32 : part, x);
    return x;
}

tc_interval tc_maybe_tf32(tc_interval x) {
    return loosened(x, TC_FLOAT32, TC_TF32);
}

static tc_interval taken(tc_interval x, tc_dtype part, uint32_t relaxations) {
    tc_real value = relaxations & TC_NARROW_64 ? narrowed(x.exact) : x.exact;
    if (relaxations & TC_FLUSH_TO_ZERO)
        value = flushed(value, relaxations & TC_NARROW_64 ? TC_FLOAT32 : part);
    return tc_point(value);
}

static bool same_bounds(tc_interval a, tc_interval b) {
    return tc_real_is(a.low, MPFR_NAN_KIND) ||
           (tc_real_compare(a.low, b.low) == 0 && tc_real_compare(a.high, b.high) == 0);
}

typedef tc_interval (*change)(tc_interval x, tc_dtype part, uint32_t relaxations);

static void change_floats(tc_array *array, change apply, uint32_t relaxations) {
    tc_dtype part = tc_dtype_table[tc_type_of(array)->dtype].part;
    for (int64_t i = 0, count = tc_length(array); i < count; i++) {
        tc_number x = tc_load(array, i);
        tc_number y = {apply(x.re, part, relaxations), apply(x.im, part, relaxations)};
        if (!same_bounds(x.re, y.re) || !same_bounds(x.im, y.im))
            tc_store_signed(array, i, y);
    }
}

/* A float that is cast to an int32 which cannot hold it has no defined result. */
static void narrow_integers(tc_array *array, bool were_floats) {
    for (int64_t i = 0, count = tc_length(array); i < count; i++) {
        tc_number x = tc_load(array, i);
        uint64_t narrow = (uint64_t)tc_integer_of(TC_INT32, x.integer & UINT32_MAX);
        tc_store(array, i,
                 (tc_number){.integer = narrow,
                             .undefined = x.undefined || (were_floats && narrow != x.integer)});
    }
}

/* The first `count` elements in the memory of an array, as a vector on that memory. */
static tc_array held_by(const tc_array *array, int64_t count) {
    tc_array held = *array;
    held.tensor.type = (tc_type){tc_type_of(array)->dtype, 1, {count}};
    held.window = (tc_range){0, count};
    held.period = 0;
    return held;
}

static bool holds_a_subnormal(const tc_array *array, tc_settings settings) {
    tc_dtype format =
        tc_math_under((tc_settings){.relaxations = settings.relaxations}, tc_type_of(array)->dtype)
            .format;
    for (int64_t i = 0, count = tc_length(array); i < count; i++) {
        tc_number x = tc_load(array, i);
        if (is_subnormal(x.re.exact, format) || is_subnormal(x.im.exact, format))
            return true;
    }
    return false;
}

static const tc_tensor *relaxed_copy(const tc_array *given, tc_relaxing *r, tc_arena *arena) {
    tc_dtype dtype = tc_type_of(given)->dtype;
    uint32_t relaxations = bearing_on(dtype, r->settings.relaxations);
    if (!given->tensor.memory || !relaxations)
        return &given->tensor;
    tc_array held = held_by(given, tc_distinct_length(given));
    tc_array *copy = tc_array_new(arena, tc_type_of(&held), r->settings.unrounded);
    if (!copy)
        return NULL;
    tc_move(copy, 0, &held, 0, tc_length(copy));
    r->took_a_subnormal |= (relaxations & TC_FLUSH_TO_ZERO) && holds_a_subnormal(copy, r->settings);
    if (tc_dtype_is_inexact(dtype))
        change_floats(copy, r->settings.fully_relaxed ? taken : loosened, relaxations);
    else if (r->settings.fully_relaxed)
        narrow_integers(copy, false);
    void *memory = copy->tensor.memory;
    copy->tensor = given->tensor;
    copy->tensor.memory = memory;
    copy->period = given->period;
    return &copy->tensor;
}

bool tc_relax_inputs(tc_call *call, tc_relaxing *r, tc_arena *arena) {
    const tc_op *op = tc_op_find(call->op);
    if (!(op->traits & TC_MATRIX_PRODUCT))
        r->settings.relaxations &= ~(uint32_t)TC_TF32;
    r->took_floats = tc_dtype_is_inexact(tc_call_dtype(call));
    for (int32_t i = 0; i < call->input_count && r->settings.relaxations; i++) {
        const tc_input *input = &call->inputs[i];
        const tc_tensor **relaxed = TC_NEW(arena, const tc_tensor *, input->count);
        for (int32_t j = 0; j < input->count; j++) {
            const tc_tensor *given = input->tensors[j];
            bool is_index = given->type.dtype == TC_INT64 && tc_call_dtype(call) != TC_INT64;
            relaxed[j] = is_index || (op->inputs[i].flags & TC_META)
                             ? given
                             : relaxed_copy((const tc_array *)given, r, arena);
            if (!relaxed[j])
                return false;
        }
        tc_call_set_list(call, arena, input->name, relaxed, input->count);
    }
    return true;
}

/* A backend that takes a subnormal for zero may pass it on as one. */
static tc_interval with_subnormal_zeros(tc_interval x, tc_dtype part, uint32_t relaxations) {
    x = loosened(x, part, relaxations);
    tc_real edge = tc_smallest_normal(relaxations & TC_NARROW_64 ? TC_FLOAT32 : part);
    return tc_interval_holds_zero(x) ? reaching(x, tc_real_neg(edge), edge) : x;
}

void tc_relax_output(tc_array *output, const tc_relaxing *r) {
    tc_dtype dtype = tc_type_of(output)->dtype;
    uint32_t relaxations = bearing_on(dtype, r->settings.relaxations & ~(uint32_t)TC_TF32);
    tc_array held = held_by(output, output->window.end - output->window.first);
    if (relaxations && tc_dtype_is_inexact(dtype))
        change_floats(&held, r->took_a_subnormal ? with_subnormal_zeros : loosened, relaxations);
    else if (relaxations && r->settings.fully_relaxed)
        narrow_integers(&held, r->took_floats);
}

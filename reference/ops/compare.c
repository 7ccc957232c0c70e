/* Comparisons and tests, which give bool, and the choice that a bool makes. They look at exact
 * values alone: where a relaxation changes a bool, the judge asks again with every input relaxed.
 */
#include "formula.h"

static tc_kind kind_of_inputs(const tc_at *at) {
    return tc_dtype_kind(at->call->inputs[0].tensors[0]->type.dtype);
}

static bool has_a_part(const tc_at *at, tc_number x, mpfr_kind_t kind) {
    return kind_of_inputs(at) >= TC_KIND_FLOAT &&
           (tc_real_is(x.re.exact, kind) || tc_real_is(x.im.exact, kind));
}

static tc_number answer(const tc_at *at, bool truth) {
    return (tc_number){.integer = truth, .undefined = at->x.undefined || at->y.undefined};
}

/* ---- Comparisons ---- */

typedef enum order { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 } order;

static order order_of(const tc_at *at) {
    if (has_a_part(at, at->x, MPFR_NAN_KIND) || has_a_part(at, at->y, MPFR_NAN_KIND))
        return UNORDERED;
    int64_t x = (int64_t)at->x.integer;
    int64_t y = (int64_t)at->y.integer;
    int sign = (x > y) - (x < y);
    if (kind_of_inputs(at) >= TC_KIND_FLOAT) {
        sign = tc_real_compare(at->x.re.exact, at->y.re.exact);
        sign = sign ? sign : tc_real_compare(at->x.im.exact, at->y.im.exact);
    }
    if (sign == 0)
        return EQUAL;
    return sign < 0 ? LESS : GREATER;
}

static tc_number equal(const tc_at *at) {
    return answer(at, order_of(at) == EQUAL);
}

static tc_number not_equal(const tc_at *at) {
    return answer(at, order_of(at) != EQUAL);
}

static tc_number less_than(const tc_at *at) {
    return answer(at, order_of(at) == LESS);
}

static tc_number less_equal(const tc_at *at) {
    return answer(at, order_of(at) & (LESS | EQUAL));
}

static tc_number greater_than(const tc_at *at) {
    return answer(at, order_of(at) == GREATER);
}

static tc_number greater_equal(const tc_at *at) {
    return answer(at, order_of(at) & (GREATER | EQUAL));
}

/* ---- Logic ---- */

static bool is_true(const tc_at *at, tc_number x) {
    if (kind_of_inputs(at) < TC_KIND_FLOAT)
        return x.integer != 0;
    return !tc_real_is(x.re.exact, MPFR_ZERO_KIND) || !tc_real_is(x.im.exact, MPFR_ZERO_KIND);
}

static tc_number logical_and(const tc_at *at) {
    return answer(at, is_true(at, at->x) && is_true(at, at->y));
}

static tc_number logical_or(const tc_at *at) {
    return answer(at, is_true(at, at->x) || is_true(at, at->y));
}

static tc_number logical_xor(const tc_at *at) {
    return answer(at, is_true(at, at->x) != is_true(at, at->y));
}

static tc_number logical_not(const tc_at *at) {
    return answer(at, !is_true(at, at->x));
}

/* ---- Tests ---- */

static tc_number is_nan(const tc_at *at) {
    return answer(at, has_a_part(at, at->x, MPFR_NAN_KIND));
}

static tc_number is_infinite(const tc_at *at) {
    return answer(at, has_a_part(at, at->x, MPFR_INF_KIND));
}

static tc_number is_finite(const tc_at *at) {
    return answer(at, !is_nan(at).integer && !is_infinite(at).integer);
}

/* ---- Choice ---- */

static void where(tc_evaluation *e) {
    const tc_array *condition = tc_operand(e, "condition");
    const tc_array *x = tc_operand(e, "x");
    const tc_array *y = tc_operand(e, "y");
    for (int64_t i = 0, count = tc_length(condition); i < count; i++)
        tc_move(e->outputs[0], i, tc_load(condition, i).integer ? x : y, i, 1);
}

static void where_grad(tc_evaluation *e) {
    const tc_array *condition = tc_operand(e, "condition");
    const tc_array *g = tc_operand(e, "out_grad");
    const tc_number zero = tc_constant(0);
    for (int64_t i = 0, count = tc_length(condition); i < count; i++) {
        bool chose_x = tc_load(condition, i).integer;
        tc_store(e->outputs[0], i, chose_x ? tc_load(g, i) : zero);
        tc_store(e->outputs[1], i, chose_x ? zero : tc_load(g, i));
    }
}

const tc_definition tc_compare_definitions[] = {
    {"equal", .elementwise = {equal}},
    {"not_equal", .elementwise = {not_equal}},
    {"less_than", .elementwise = {less_than}},
    {"less_equal", .elementwise = {less_equal}},
    {"greater_than", .elementwise = {greater_than}},
    {"greater_equal", .elementwise = {greater_equal}},
    {"logical_and", .elementwise = {logical_and}},
    {"logical_or", .elementwise = {logical_or}},
    {"logical_xor", .elementwise = {logical_xor}},
    {"logical_not", .elementwise = {logical_not}},
    {"isnan", .elementwise = {is_nan}},
    {"isinf", .elementwise = {is_infinite}},
    {"isfinite", .elementwise = {is_finite}},
    {"where", where},
    {"where_grad", where_grad},
    {0},
};

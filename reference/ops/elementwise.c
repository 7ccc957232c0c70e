/* Conversion and arithmetic. */
#include "formula.h"

static void cast(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    tc_array *out = e->outputs[0];
    for (int64_t i = out->window.first; i < out->window.end; i++)
        tc_cast(out, i, x, i);
}

static tc_number scale(const tc_at *at) {
    tc_math m = at->m;
    tc_number factor = at->attrs[0];
    tc_number bias = at->attrs[1];
    if (tc_call_int(at->call, "bias_after_scale"))
        return tc_add(m, tc_mul(m, at->x, factor), bias);
    return tc_either(m, tc_mul(m, tc_add(m, at->x, bias), factor),
                     tc_add(m, tc_mul(m, at->x, factor), tc_mul(tc_wide(m), bias, factor)));
}

static tc_number add(const tc_at *at) {
    return tc_add(at->m, at->x, at->y);
}

static tc_number subtract(const tc_at *at) {
    return tc_sub(at->m, at->x, at->y);
}

static tc_number same_gradient(const tc_at *at) {
    return at->g;
}

static tc_number opposite_gradient(const tc_at *at) {
    return tc_neg(at->m, at->g);
}

static tc_number multiply(const tc_at *at) {
    return tc_mul(at->m, at->x, at->y);
}

static tc_number multiply_x_grad(const tc_at *at) {
    return tc_mul(at->m, at->g, tc_conj(at->y));
}

static tc_number multiply_y_grad(const tc_at *at) {
    return tc_mul(at->m, at->g, tc_conj(at->x));
}

static tc_number divide(const tc_at *at) {
    return tc_div(at->m, at->x, at->y);
}

static tc_number divide_x_grad(const tc_at *at) {
    return tc_div(at->m, at->g, tc_conj(at->y));
}

static tc_number divide_y_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number g = tc_neg(m, at->g);
    tc_number x = tc_conj(at->x);
    tc_number y = tc_conj(at->y);
    tc_number out = tc_conj(at->out);
    const tc_number others[] = {
        tc_div(m, tc_mul(m, g, out), y),
        tc_mul(m, tc_div(m, g, y), out),
        tc_mul(m, g, tc_div(m, tc_div(m, x, y), y)),
        tc_div(m, tc_mul(m, g, x), tc_mul(m, y, y)),
    };
    tc_number result = tc_mul(m, g, tc_div(m, out, y));
    for (size_t i = 0; i < TC_COUNT(others); i++)
        result = tc_either(m, result, others[i]);
    return result;
}

const tc_definition tc_elementwise_definitions[] = {
    {"cast", cast, .repeats = tc_every_axis},
    {"scale", .elementwise = {scale}},
    {"add", .elementwise = {add}, .signed_zeros = true},
    {"add_grad", .elementwise = {same_gradient, same_gradient}},
    {"subtract", .elementwise = {subtract}, .signed_zeros = true},
    {"subtract_grad", .elementwise = {same_gradient, opposite_gradient}},
    {"multiply", .elementwise = {multiply}, .signed_zeros = true},
    {"multiply_grad", .elementwise = {multiply_x_grad, multiply_y_grad}},
    {"divide", .elementwise = {divide}, .signed_zeros = true},
    {"divide_grad", .elementwise = {divide_x_grad, divide_y_grad}},
    {0},
};

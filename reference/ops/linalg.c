/* Matrix products. */
#include "formula.h"

/* An array seen as a batch of matrices. */
typedef struct matrices {
    const tc_array *array;
    tc_type batch;
    int64_t rows, columns;
    bool transposed; /* it is stored column by column */
    bool conjugated;
} matrices;

static matrices transposed(matrices a) {
    return (matrices){a.array, a.batch, a.columns, a.rows, !a.transposed, a.conjugated};
}

static matrices adjoint(matrices a) {
    a.conjugated = !a.conjugated;
    return transposed(a);
}

/* `array` stands for the input `name`, or for its gradient. */
static matrices operand(const tc_evaluation *e, const char *name, const tc_array *array) {
    const tc_type *type = tc_type_of(array);
    bool is_x = name[0] == 'x';
    matrices a = {array, *type, 1, type->shape[type->rank - 1]};
    a.batch.rank = type->rank > 2 ? type->rank - 2 : 0;
    if (type->rank == 1)
        return is_x ? a : transposed(a);
    a.rows = type->shape[type->rank - 2];
    return tc_call_int(e->call, is_x ? "transpose_x" : "transpose_y") ? transposed(a) : a;
}

/* `array` stands for the product of x and y, or for its gradient. */
static matrices product_of(matrices x, matrices y, const tc_array *array) {
    matrices out = {array, *tc_type_of(array), x.rows, y.columns};
    out.batch.rank = x.batch.rank > y.batch.rank ? x.batch.rank : y.batch.rank;
    return out;
}

static int64_t position(const matrices *a, int64_t batch, int64_t row, int64_t column) {
    return batch * a->rows * a->columns +
           (a->transposed ? column * a->rows + row : row * a->columns + column);
}

static tc_number entry(const matrices *a, int64_t batch, int64_t row, int64_t column) {
    tc_number value = tc_load(a->array, position(a, batch, row, column));
    return a->conjugated ? tc_conj(value) : value;
}

/* One entry of Σ a·b over a group of batches: as one long dot product, or batch by batch. */
static tc_number dot(tc_math m, const matrices *a, const matrices *b, const tc_groups *batches,
                     int64_t group, int64_t row, int64_t column) {
    tc_sum whole = tc_sum_start(m);
    tc_sum of_batches = whole;
    for (int64_t n = 0; n < batches->length && a->columns; n++) {
        int64_t batch = tc_member(batches, group, n);
        int64_t from_a = tc_broadcast_source(&batches->space, &a->batch, batch);
        int64_t from_b = tc_broadcast_source(&batches->space, &b->batch, batch);
        tc_sum one = tc_sum_start(m);
        for (int64_t k = 0; k < a->columns; k++) {
            tc_number left = entry(a, from_a, row, k);
            tc_number right = entry(b, from_b, k, column);
            tc_sum_add_product(&one, left, right);
            if (batches->length > 1)
                tc_sum_add_product(&whole, left, right);
        }
        if (batches->length == 1)
            return tc_sum_result(&one);
        tc_sum_add(&of_batches, tc_rounded(m, tc_sum_result(&one)));
    }
    return tc_either(m, tc_sum_result(&whole), tc_sum_result(&of_batches));
}

/* c = a·b, summed over the axes of `all` along which c is broadcast. */
static void multiply(tc_evaluation *e, matrices c, matrices a, matrices b, const tc_type *all) {
    tc_groups batches = tc_groups_of_broadcast(all, &c.batch);
    tc_range due = c.array->window;
    e->too_costly |=
        (double)(due.end - due.first) * (double)batches.length * (double)a.columns > TC_MAX_TERMS;
    for (int64_t i = due.first; i < due.end && !e->too_costly; i++) {
        int64_t group = i / (c.rows * c.columns);
        int64_t row = c.transposed ? i % c.rows : i / c.columns % c.rows;
        int64_t column = c.transposed ? i / c.rows % c.columns : i % c.columns;
        tc_store((tc_array *)c.array, i,
                 tc_maybe_times_one(e->m, dot(e->m, &a, &b, &batches, group, row, column)));
    }
}

static void matmul(tc_evaluation *e) {
    matrices x = operand(e, "x", tc_operand(e, "x"));
    matrices y = operand(e, "y", tc_operand(e, "y"));
    matrices out = product_of(x, y, e->outputs[0]);
    e->terms = x.columns;
    multiply(e, out, x, y, &out.batch);
}

static void matmul_grad(tc_evaluation *e) {
    matrices x = operand(e, "x", tc_operand(e, "x"));
    matrices y = operand(e, "y", tc_operand(e, "y"));
    matrices g = product_of(x, y, tc_operand(e, "out_grad"));
    if (e->call->wanted[0])
        multiply(e, operand(e, "x", e->outputs[0]), g, adjoint(y), &g.batch);
    if (e->call->wanted[1])
        multiply(e, operand(e, "y", e->outputs[1]), adjoint(x), g, &g.batch);
}

const tc_definition tc_linalg_definitions[] = {
    {"matmul", matmul, .has_windows = true},
    {"matmul_grad", matmul_grad, .has_windows = true},
    {0},
};

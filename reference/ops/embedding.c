/* Dense embeddings, and the statistics of a click-through model. */
#include "formula.h"

#include <inttypes.h>

static int64_t id_at(const tc_array *x, int64_t index) {
    return (int64_t)tc_load(x, index).integer;
}

static int64_t columns_of(const tc_array *matrix) {
    return tc_type_of(matrix)->shape[1];
}

static bool ids_are_rows(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    int64_t height = tc_type_of(tc_operand(e, "weight"))->shape[0];
    for (int64_t i = 0; i < tc_distinct_length(x); i++) {
        if (id_at(x, i) < 0 || id_at(x, i) >= height) {
            tc_refuse_data(e, TC_INVALID_ARGUMENT, 4, "%" PRId64 " is not one of %" PRId64 " rows",
                           id_at(x, i), height);
            return false;
        }
    }
    return true;
}

static void embedding(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    const tc_array *weight = tc_operand(e, "weight");
    int64_t width = columns_of(weight);
    tc_range due = ids_are_rows(e) ? tc_rows_due(e->outputs[0], width) : (tc_range){0};
    for (int64_t i = due.first; i < due.end; i++) {
        if (id_at(x, i) != tc_call_int(e->call, "padding_idx"))
            tc_move(e->outputs[0], i * width, weight, id_at(x, i) * width, width);
        else
            for (int64_t j = 0; j < width; j++)
                tc_store(e->outputs[0], i * width + j, tc_constant(0));
    }
}

static void embedding_grad(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    const tc_array *g = tc_operand(e, "out_grad");
    tc_array *out = e->outputs[0];
    int64_t width = columns_of(out);
    if (!ids_are_rows(e))
        return;
    /* The elements of x that name each row, as lists that are linked by position + 1. */
    tc_range due = tc_rows_due(out, width);
    int64_t *first = TC_NEW(e->arena, int64_t, due.end - due.first);
    int64_t *next = TC_NEW(e->arena, int64_t, tc_length(x));
    for (int64_t i = 0; i < tc_length(x); i++) {
        int64_t row = id_at(x, i);
        if (row >= due.first && row < due.end && row != tc_call_int(e->call, "padding_idx")) {
            next[i] = first[row - due.first];
            first[row - due.first] = i + 1;
        }
    }
    for (int64_t at = out->window.first; at < out->window.end; at++) {
        tc_sum sum = tc_sum_start_in_output(e->m);
        for (int64_t i = first[at / width - due.first]; i; i = next[i - 1])
            tc_sum_add(&sum, tc_load(g, (i - 1) * width + at % width));
        tc_store(out, at, tc_sum_result(&sum));
    }
}

static unsigned columns_only(const tc_evaluation *e) {
    (void)e;
    return 1U << 1;
}

static void embedding_sparse_grad(tc_evaluation *e) {
    for (int64_t i = 0; i < tc_length(e->outputs[0]); i++)
        tc_cast(e->outputs[0], i, tc_operand(e, "x"), i);
    tc_move(e->outputs[1], 0, tc_operand(e, "out_grad"), 0, tc_length(e->outputs[1]));
}

/* ---- cvm ---- */

static void store_statistics(tc_math m, tc_array *out, int64_t at, tc_number show,
                             tc_number click) {
    tc_number log_show = tc_log(m, tc_add(m, show, tc_constant(1)));
    tc_store(out, at, log_show);
    tc_store(out, at + 1, tc_sub(m, tc_log(m, tc_add(m, click, tc_constant(1))), log_show));
}

static void cvm(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    tc_array *out = e->outputs[0];
    int64_t width = columns_of(x);
    int64_t rest = width - 2;
    for (int64_t i = 0; i < tc_type_of(x)->shape[0]; i++) {
        if (tc_call_int(e->call, "use_cvm"))
            store_statistics(e->m, out, i * width, tc_load(x, i * width),
                             tc_load(x, i * width + 1));
        tc_move(out, (i + 1) * columns_of(out) - rest, x, i * width + 2, rest);
    }
}

/* `pooled`: g has a row per sequence of x, and not one per row. */
static void statistics_grad(tc_array *x_grad, const tc_array *x, const tc_array *statistics,
                            const tc_array *g, bool pooled) {
    int64_t offset = columns_of(statistics);
    int64_t width = columns_of(x);
    for (int64_t s = 0; s < tc_sequence_count(&x->tensor); s++) {
        for (int64_t i = tc_sequence_start(&x->tensor, s); i < tc_sequence_start(&x->tensor, s + 1);
             i++) {
            tc_move(x_grad, i * width, statistics, s * offset, offset);
            tc_move(x_grad, i * width + offset, g,
                    ((pooled ? s : i) + 1) * columns_of(g) - (width - offset), width - offset);
        }
    }
}

static void cvm_grad(tc_evaluation *e) {
    statistics_grad(e->outputs[0], tc_operand(e, "x"), tc_operand(e, "cvm"),
                    tc_operand(e, "out_grad"), false);
}

static tc_number pool(tc_evaluation *e, const tc_array *x, int64_t sequence, int64_t column) {
    int64_t first = tc_sequence_start(&x->tensor, sequence);
    int64_t end = tc_sequence_start(&x->tensor, sequence + 1);
    const tc_attr *pad = tc_call_attr(e->call, "pad_value");
    tc_sum sum = tc_sum_start(e->m);
    /* Paddle holds the attribute in float32, whatever the dtype. */
    if (pad->real != 0)
        tc_sum_add(&sum,
                   tc_attr_number(tc_math_for(TC_FLOAT32, TC_PROFILE_STANDARD), e->arena, pad));
    for (int64_t i = first; i < end; i++)
        tc_sum_add(&sum, tc_load(x, i * columns_of(x) + column));
    e->terms = end - first > e->terms ? end - first : e->terms;
    return tc_sum_result(&sum);
}

static void fused_seqpool_cvm(tc_evaluation *e) {
    bool use_cvm = tc_call_int(e->call, "use_cvm");
    for (int32_t k = 0; k < e->call->output_count; k++) {
        const tc_array *x = tc_listed(tc_call_list(e->call, "x"), k);
        tc_array *out = e->outputs[k];
        int64_t width = columns_of(out);
        for (int64_t s = 0; s < tc_type_of(out)->shape[0]; s++) {
            if (use_cvm)
                store_statistics(e->m, out, s * width, pool(e, x, s, 0), pool(e, x, s, 1));
            for (int64_t j = use_cvm ? 2 : 0; j < width; j++)
                tc_store(out, s * width + j, pool(e, x, s, j + columns_of(x) - width));
        }
    }
}

static void fused_seqpool_cvm_grad(tc_evaluation *e) {
    for (int32_t k = 0; k < e->call->output_count; k++)
        statistics_grad(e->outputs[k], tc_listed(tc_call_list(e->call, "x"), k),
                        tc_operand(e, "cvm"), tc_listed(tc_call_list(e->call, "out_grad"), k),
                        true);
}

const tc_definition tc_embedding_definitions[] = {
    {"embedding", embedding, .repeats = tc_every_axis},
    {"embedding_grad", embedding_grad, .repeats = columns_only},
    {"embedding_sparse_grad", embedding_sparse_grad},
    {"cvm", cvm},
    {"cvm_grad", cvm_grad},
    {"fused_seqpool_cvm", fused_seqpool_cvm},
    {"fused_seqpool_cvm_grad", fused_seqpool_cvm_grad},
    {0},
};

#include "formula.h"
#include "relax.h"

#include <tc/infer.h>
#include <tc/pieces.h>

#include <string.h>

struct tc_pieces {
    const tc_definition *definition;
    tc_evaluation blank; /* the windows of its outputs are empty */
    tc_relaxing relaxing;
};

unsigned tc_every_axis(const tc_evaluation *e) {
    (void)e;
    return ~0U;
}

bool tc_op_has_pieces(const char *op) {
    const tc_definition *definition = tc_find_definition(op);
    return definition && (definition->repeats || !definition->evaluate);
}

bool tc_op_has_windows(const char *op) {
    const tc_definition *definition = tc_find_definition(op);
    return tc_op_has_pieces(op) || (definition && definition->has_windows);
}

static bool all_inputs_repeat(const tc_call *call, int64_t period) {
    for (int32_t i = 0; i < call->input_count; i++) {
        for (int32_t j = 0; j < call->inputs[i].count; j++) {
            const tc_array *input = tc_listed(&call->inputs[i], j);
            if (!input->period && input->tensor.memory && tc_length(input) > period)
                return false;
        }
    }
    return true;
}

tc_status tc_open_pieces(const tc_call *call, int64_t period, tc_settings settings, tc_arena *arena,
                         tc_pieces **pieces, tc_error *error) {
    tc_types types;
    TC_TRY(tc_infer(call, arena, &types, error));
    tc_array **outputs = TC_NEW(arena, tc_array *, types.count);
    for (int32_t i = 0; i < types.count; i++) {
        outputs[i] = tc_array_of(arena, &types.items[i], NULL);
        outputs[i]->window = (tc_range){0};
    }
    *pieces = TC_NEW(arena, tc_pieces, 1);
    (*pieces)->definition = tc_find_definition(call->op);
    (*pieces)->relaxing.settings = settings;
    tc_call *relaxed = tc_call_map(call, arena, NULL, NULL);
    if (!tc_relax_inputs(relaxed, &(*pieces)->relaxing, arena))
        return tc_fail(error, "the reference has no memory for the inputs of %s", call->op);
    if (types.count)
        (*pieces)->blank = (tc_evaluation){relaxed, tc_math_under(settings, types.items[0].dtype),
                                           .outputs = outputs,
                                           .period = all_inputs_repeat(call, period) ? period : 0};
    return TC_OK;
}

tc_status tc_evaluate_piece(tc_pieces *pieces, int32_t output, tc_range window, tc_arena *arena,
                            tc_array **piece, tc_error *error) {
    tc_evaluation e = pieces->blank;
    tc_array *blank = e.outputs[output];
    const tc_type *type = tc_type_of(blank);
    *piece = tc_array_new(arena, &(tc_type){type->dtype, 1, {window.end - window.first}}, false);
    if (!*piece)
        return tc_fail(error, "the reference has no memory for %s", tc_type_text(arena, type));
    (*piece)->tensor = tc_tensor_of(type, (*piece)->tensor.memory);
    (*piece)->window = window;
    e.arena = arena;
    e.error = error;
    e.outputs[output] = *piece;
    tc_status status = tc_run_definition(pieces->definition, &e);
    tc_relax_output(*piece, &pieces->relaxing);
    e.outputs[output] = blank;
    return status;
}

/* ---- Comparing ---- */

typedef struct comparer {
    tc_pieces *pieces;
    int32_t output;
    const tc_tensor *tensor; /* the output's type and strides */
    unsigned axes;           /* along which the right answer repeats, a bit each */
    int64_t first;           /* the element that `actual` starts with */
    const char *actual;
    const void *poison;
    tc_error *error;
    uint8_t *marks; /* NULL, or a byte per element of `actual` */
} comparer;

static size_t bytes_of(const comparer *c, int64_t elements) {
    return (size_t)elements * tc_dtype_size(c->tensor->type.dtype);
}

static const char *actual_at(const comparer *c, int64_t index) {
    return c->actual + bytes_of(c, index - c->first);
}

static void add_to(tc_comparison *total, tc_comparison more) {
    total->worst = total->wrong ? total->worst : more.worst;
    total->wrong += more.wrong;
    total->blunt += more.blunt;
    total->poisoned += more.poisoned;
    tc_add_budget(total, more.has_budget, more.budget_used);
}

static tc_status compare_plainly(const comparer *c, tc_range range, tc_comparison *total) {
    tc_arena arena = {0};
    tc_array *piece;
    tc_status status = tc_evaluate_piece(c->pieces, c->output, range, &arena, &piece, c->error);
    if (status == TC_OK) {
        piece->tensor.type = (tc_type){c->tensor->type.dtype, 1, {range.end - range.first}};
        tc_comparison found = tc_compare(piece, actual_at(c, range.first), c->poison);
        if (found.wrong && c->marks)
            tc_mark_wrong(piece, actual_at(c, range.first), c->poison,
                          c->marks + (range.first - c->first));
        found.worst += range.first;
        add_to(total, found);
    }
    tc_arena_free(&arena);
    return status;
}

static tc_status compare_along(const comparer *c, int axis, tc_range range, tc_comparison *total);

/* Cuts the range wherever the coordinate of `axis` changes. */
static tc_status compare_slices(const comparer *c, int axis, tc_range range, tc_comparison *total) {
    if (c->axes >> (axis + 1) == 0)
        return compare_plainly(c, range, total);
    int64_t stride = c->tensor->strides[axis];
    for (int64_t at = range.first, end; at < range.end; at = end) {
        end = (at / stride + 1) * stride;
        TC_TRY(compare_along(c, axis + 1, tc_overlap((tc_range){at, end}, range), total));
    }
    return TC_OK;
}

/* Within the range, no coordinate ahead of `axis` changes. */
static tc_status compare_along(const comparer *c, int axis, tc_range range, tc_comparison *total) {
    if (!(c->axes >> axis & 1))
        return compare_slices(c, axis, range, total);
    int64_t stretch = c->pieces->blank.period * c->tensor->strides[axis];
    tc_comparison last = {0};
    for (int64_t at = range.first; at < range.end; at += stretch) {
        bool is_echo =
            at > range.first && at + stretch <= range.end &&
            memcmp(actual_at(c, at), actual_at(c, at - stretch), bytes_of(c, stretch)) == 0;
        if (!is_echo) {
            last = (tc_comparison){0};
            TC_TRY(compare_slices(c, axis, tc_overlap((tc_range){at, at + stretch}, range), &last));
        } else if (last.wrong && c->marks) {
            uint8_t *marks = c->marks + (at - c->first);
            memcpy(marks, marks - stretch, (size_t)stretch);
        }
        add_to(total, last);
    }
    return TC_OK;
}

tc_status tc_compare_piece(tc_pieces *pieces, int32_t output, tc_range window, const void *actual,
                           const void *poison, uint8_t *marks, tc_comparison *found,
                           tc_error *error) {
    const tc_evaluation *e = &pieces->blank;
    comparer c = {pieces, output, &e->outputs[output]->tensor, 0, window.first, actual,
                  poison, error};
    unsigned axes = pieces->definition->repeats ? pieces->definition->repeats(e) : ~0U;
    for (int d = 0; e->period && d < c.tensor->type.rank; d++)
        c.axes |= c.tensor->type.shape[d] > e->period ? axes & 1U << d : 0;
    c.marks = marks;
    *found = (tc_comparison){0};
    return compare_along(&c, 0, window, found);
}

#include "bench/check.h"

#include <tc/compose.h>
#include <tc/pieces.h>

#include <math.h>

enum {
    WINDOWS = 8,            /* in each result */
    MOVED_WINDOW = 1 << 16, /* its elements, where the op does no float arithmetic */
    ROUNDED_WINDOW = 256,   /* and otherwise, unless they would take more than */
    WINDOW_PRODUCTS = 1 << 14,
    WINDOW_OPERANDS = 1 << 13,
};

int64_t tc_sample_place(int64_t number, int32_t result, int64_t places) {
    int64_t place = number == 0 ? 0 : places - 1;
    tc_fill draw = {TC_FILL_INTEGERS, .seed = (uint64_t)result, .integers = {0, places - 1}};
    if (number > 1)
        tc_fill_range(&draw, TC_INT64, number, 1, &place);
    return place;
}

static tc_array slice_of(const tc_array *array, int64_t at, int64_t count) {
    tc_dtype dtype = array->tensor.type.dtype;
    size_t offset = (size_t)at * tc_dtype_size(dtype);
    tc_array slice = {
        tc_tensor_of(&(tc_type){dtype, 1, {count}}, (char *)array->tensor.memory + offset),
        .window = {0, count}};
    if (array->flags) {
        slice.flags = array->flags + offset / tc_dtype_size(tc_dtype_table[dtype].part);
        slice.low = (char *)array->low + offset;
        slice.high = (char *)array->high + offset;
    }
    return slice;
}

tc_status tc_check_stretch(tc_check *check, tc_stretch e, const tc_array *expected, int64_t at) {
    tc_contestant *c = check->contestant;
    tc_arena *arena = &check->trial.arena;
    tc_dtype dtype = e.type->dtype;
    void *actual = tc_arena_alloc(arena, (size_t)e.count * tc_dtype_size(dtype));
    TC_TRY(tc_fetch_result(c, e.result, e.type, e.first, e.count, actual));
    tc_array slice = slice_of(expected, at, e.count);
    tc_comparison found = tc_compare(&slice, actual, tc_poison(dtype));
    check->judged += e.count;
    check->blunt += found.blunt;
    c->timing->checked += e.count - found.blunt;
    if (!found.wrong)
        return TC_OK;
    const tc_step *step = tc_result_step(&check->workload->loaded.program);
    return tc_disqualify(
        c, TC_FAIL, "%s%s is %s%s; allowed: %s", step->outputs.items[e.result]->name,
        tc_index_text(arena, e.type, e.first + found.worst),
        tc_element_text(arena, dtype, actual, found.worst),
        check->after_push ? " after a push" : "", tc_allowed_text(arena, &slice, found.worst));
}

tc_status tc_demand_sharpness(tc_check *check, const char *what) {
    bool is_blunt = 2 * check->blunt > check->judged;
    check->judged = check->blunt = 0;
    return is_blunt
               ? tc_disqualify(check->contestant, TC_NOT_SUPPORTED,
                               "most of %s is blunt under its profile, so it cannot be checked",
                               what)
               : TC_OK;
}

/* ---- A call ---- */

static int64_t window_length(const tc_workload *w, const tc_call *call, int64_t elements) {
    const tc_op *op = tc_op_find(call->op);
    double operands = 0;
    for (int32_t i = 0; i < call->input_count; i++)
        for (int32_t j = 0; j < call->inputs[i].count; j++)
            operands = fmax(operands, (double)tc_numel(&call->inputs[i].tensors[j]->type));
    double share =
        w->unit == TC_FLOPS ? 2 * WINDOW_PRODUCTS / w->amount : WINDOW_OPERANDS / operands;
    double length = (op->forward ? op->forward : op)->traits & TC_ROUNDS
                        ? fmax(1, fmin(ROUNDED_WINDOW, share * (double)elements))
                        : MOVED_WINDOW;
    return (int64_t)fmin(length, (double)elements);
}

/* The right answers come from `pieces`, or else from `whole`. */
static tc_status check_result(tc_check *check, int32_t result, tc_pieces *pieces,
                              const tc_array *whole) {
    tc_trial *t = &check->trial;
    const tc_step *step = t->loaded->program.steps;
    const tc_value *value = step->outputs.items[result];
    int64_t elements = tc_numel(&value->tensor.type);
    int64_t length = window_length(check->workload, step->call, elements);
    bool takes_all = elements <= WINDOWS * length;
    length = takes_all ? elements : length;
    for (int64_t i = 0; i < (takes_all ? 1 : WINDOWS); i++) {
        int64_t first = tc_sample_place(i, result, elements - length + 1);
        tc_array *piece;
        if (!whole)
            TC_TRY(tc_evaluate_piece(pieces, result, (tc_range){first, first + length}, &t->arena,
                                     &piece, t->error));
        TC_TRY(tc_check_stretch(check, (tc_stretch){result, &value->tensor.type, first, length},
                                whole ? whole : piece, whole ? first : 0));
    }
    return tc_demand_sharpness(check, value->name);
}

/* Only an op that has windows takes inputs that repeat. */
static tc_status write_out_inputs(tc_trial *t) {
    for (int32_t id = 0; id < t->ledger.value_count; id++) {
        tc_array *array = t->ledger.arrays[id];
        if (!array || !array->period)
            continue;
        const tc_type *type = &array->tensor.type;
        void *elements = tc_arena_try(&t->arena, tc_bytes(type));
        if (!elements)
            return tc_fail(t->error, "there is no memory for the inputs");
        tc_tile(array->tensor.memory, (size_t)array->period * tc_dtype_size(type->dtype), 0,
                tc_bytes(type), elements);
        array->tensor.memory = elements;
        array->period = 0;
    }
    return TC_OK;
}

static tc_status check_call(tc_check *check) {
    tc_trial *t = &check->trial;
    const tc_step *step = t->loaded->program.steps;
    const tc_call *bound = tc_ledger_bind(&t->ledger, step->call, &t->arena);
    tc_pieces *pieces = NULL;
    tc_arrays whole = {0};
    if (!bound)
        return tc_fail(t->error, "there is no memory for the inputs");
    if (!tc_is_composed(bound) && tc_op_has_windows(bound->op)) {
        TC_TRY(tc_open_pieces(bound, TC_WORKLOAD_PERIOD, tc_settings_of(t), &t->arena, &pieces,
                              t->error));
    } else {
        TC_TRY(write_out_inputs(t));
        TC_TRY(tc_evaluate(bound, tc_settings_of(t), &t->arena, &whole, t->error));
    }
    for (int32_t i = 0; i < check->workload->judged; i++)
        if (!step->outputs.items[i]->opaque)
            TC_TRY(check_result(check, i, pieces, whole.items ? whole.items[i] : NULL));
    return TC_OK;
}

/* ---- A graph, with the bounds carried from its leaves to their gradients ---- */

static tc_status check_graph(tc_check *check) {
    tc_trial *t = &check->trial;
    const tc_step *steps = t->loaded->program.steps;
    const tc_step *pass = tc_result_step(&t->loaded->program);
    tc_settings settings = tc_settings_of(t);
    settings.unrounded = true;
    for (const tc_step *step = steps; step < pass; step++) {
        tc_arrays outputs;
        const tc_call *bound = tc_ledger_bind(&t->ledger, step->call, &t->arena);
        if (!bound)
            return tc_fail(t->error, "there is no memory for the inputs");
        TC_TRY(tc_evaluate(bound, settings, &t->arena, &outputs, t->error));
        for (int32_t i = 0; i < outputs.count; i++)
            t->ledger.arrays[step->outputs.items[i]->id] = outputs.items[i];
    }
    tc_carry_parts(t, (int32_t)(pass - steps));
    TC_TRY(t->status);
    for (int32_t i = 0; i < check->workload->judged; i++) {
        const tc_value *gradient = pass->outputs.items[i];
        if (!gradient)
            return tc_fail(t->error, "%s gets no gradient", pass->backward->leaves.items[i]->name);
        const tc_type *type = &gradient->tensor.type;
        TC_TRY(tc_check_stretch(check, (tc_stretch){i, type, 0, tc_numel(type)},
                                tc_ledger_get(&t->ledger, gradient->alias), 0));
        TC_TRY(tc_demand_sharpness(check, gradient->name));
    }
    return TC_OK;
}

tc_status tc_check_workload(const tc_workload *workload, tc_contestant *contestant,
                            tc_error *error) {
    static tc_status (*const checks[])(tc_check *) = {[TC_TIMES_CALL] = check_call,
                                                      [TC_TIMES_TABLE] = tc_check_table,
                                                      [TC_TIMES_GRAPH] = check_graph};
    if (tc_iterate(contestant, 1) != TC_OK)
        return TC_OK;
    const tc_case *loaded = &workload->loaded;
    tc_check check = {workload,
                      contestant,
                      {loaded, &contestant->worker.hello,
                       .result = &(tc_result){.id = loaded->entry->id}, .step = TC_NO_STEP,
                       .error = error}};
    check.trial.ledger = tc_ledger_for(&loaded->program, &check.trial.arena);
    tc_status status = checks[workload->kind](&check);
    tc_arena_free(&check.trial.arena);
    if (status == TC_OK || contestant->timing->verdict != TC_PASS)
        return TC_OK;
    tc_blame_case(loaded, loaded->bench, error);
    return TC_FAILED;
}

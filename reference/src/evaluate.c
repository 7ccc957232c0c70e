#include "formula.h"
#include "relax.h"

#include <tc/compose.h>
#include <tc/infer.h>
#include <tc/rows.h>

#include <stdio.h>
#include <string.h>

const tc_definition *tc_find_definition(const char *op) {
    static const tc_definition *const families[] = {
        tc_movement_definitions,  tc_elementwise_definitions, tc_activation_definitions,
        tc_reduce_definitions,    tc_linalg_definitions,      tc_index_definitions,
        tc_embedding_definitions, tc_sparse_definitions,      tc_unary_definitions,
        tc_binary_definitions,    tc_compare_definitions,     tc_rearrange_definitions,
        tc_slice_definitions,     tc_gather_definitions,      tc_scatter_definitions,
        tc_scan_definitions,      tc_conv_definitions,        tc_pool_definitions,
        tc_einsum_definitions,    tc_norm_definitions,        tc_loss_definitions,
        tc_optimizer_definitions, tc_amp_definitions,         tc_attention_definitions,
        tc_rnn_definitions,       tc_interpolate_definitions, tc_vision_definitions,
        tc_random_definitions,    tc_creation_definitions,
    };
    for (size_t i = 0; i < TC_COUNT(families); i++)
        for (const tc_definition *definition = families[i]; definition->op; definition++)
            if (strcmp(definition->op, op) == 0)
                return definition;
    return NULL;
}

const tc_array *tc_listed(const tc_input *list, int32_t index) {
    return (const tc_array *)list->tensors[index];
}

const tc_array *tc_operand(const tc_evaluation *e, const char *name) {
    return (const tc_array *)tc_call_tensor(e->call, name);
}

tc_array *tc_output(const tc_evaluation *e, const char *name) {
    int32_t index = tc_output_index(e->call, name);
    return index >= 0 && e->call->wanted[index] ? e->outputs[index] : NULL;
}

tc_array *tc_resize_output(tc_evaluation *e, int32_t index, const tc_type *type) {
    bool fits = tc_type_is_within_limits(type) && tc_numel(type) <= TC_MAX_TENSOR_ELEMENTS;
    tc_array *output = fits ? tc_array_new(e->arena, type, e->unrounded) : NULL;
    e->out_of_memory = e->out_of_memory || !output;
    e->outputs[index] = output ? output : e->outputs[index];
    return output;
}

static void cite(const tc_evaluation *e, tc_error *error, int number, const char *format,
                 va_list arguments) {
    const tc_op *op = tc_op_find(e->call->op);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    snprintf(error->rule, sizeof error->rule, "%s.%d", (op->forward ? op->forward : op)->name,
             number);
}

void tc_refuse_data(tc_evaluation *e, tc_error_kind kind, int number, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cite(e, e->error, number, format, arguments);
    va_end(arguments);
    e->error->kind = kind;
}

const tc_array *tc_claimed(tc_evaluation *e, int32_t index) {
    e->follows_claims = true;
    const tc_array *claimed = e->claimed ? e->claimed[index] : NULL;
    return claimed && tc_type_equal(tc_type_of(claimed), tc_type_of(e->outputs[index])) ? claimed
                                                                                        : NULL;
}

void tc_reject(tc_evaluation *e, int number, const char *format, ...) {
    if (e->rejection)
        return;
    tc_error *rejection = TC_NEW(e->arena, tc_error, 1);
    va_list arguments;
    va_start(arguments, format);
    cite(e, rejection, number, format, arguments);
    va_end(arguments);
    e->rejection = rejection;
}

tc_status tc_run_definition(const tc_definition *definition, tc_evaluation *e) {
    e->error->kind = TC_NO_ERROR;
    if (definition->evaluate)
        definition->evaluate(e);
    else
        tc_evaluate_elementwise(e, definition);
    if (e->error->kind)
        return TC_INVALID;
    if (e->out_of_memory)
        return tc_fail(e->error, "an output of %s is too large: the limit is 2^26 elements",
                       e->call->op);
    if (e->too_costly && e->call->table)
        return tc_fail(e->error, TC_TABLE_TOO_LARGE);
    return e->too_costly
               ? tc_fail(e->error, "%s is too large: the limit is 2^28 terms in all", e->call->op)
               : TC_OK;
}

static tc_status evaluate_whole(tc_call *call, const tc_types *types, tc_settings settings,
                                tc_arena *arena, tc_arrays *results, tc_error *error) {
    tc_array **outputs = results->items;
    const tc_definition *definition = tc_find_definition(call->op);
    if (!definition)
        return tc_fail(error, "the reference has no definition of %s", call->op);
    if (call->output_count != types->count)
        tc_call_set_outputs(call, arena, types->count);
    for (int32_t i = 0; i < types->count; i++) {
        tc_type room = types->items[i];
        if (tc_type_is_known(&room) && tc_numel(&room) > TC_MAX_TENSOR_ELEMENTS)
            return tc_fail(error, "%s is too large: the limit is 2^26 elements",
                           tc_type_text(arena, &room));
        for (int d = 0; d < room.rank; d++)
            room.shape[d] = room.shape[d] == TC_UNKNOWN_DIM ? 0 : room.shape[d];
        outputs[i] = tc_array_new(arena, &room, settings.unrounded);
        if (!outputs[i])
            return tc_fail(error, "the reference has no memory for %s", tc_type_text(arena, &room));
    }
    if (types->count == 0)
        return TC_OK;
    tc_relaxing relaxing = {settings};
    if (!tc_relax_inputs(call, &relaxing, arena))
        return tc_fail(error, "the reference has no memory for the inputs of %s", call->op);
    tc_evaluation e = {call,
                       tc_math_under(settings, types->items[0].dtype),
                       arena,
                       outputs,
                       .error = error,
                       .claimed = settings.claimed,
                       .unrounded = settings.unrounded};
    tc_status status = tc_run_definition(definition, &e);
    for (int32_t i = 0; i < types->count; i++)
        tc_relax_output(outputs[i], &relaxing);
    results->terms = e.terms;
    results->rows = e.rows;
    results->rejection = e.rejection;
    results->draw = e.draw;
    results->follows_claims = e.follows_claims || e.rejection;
    return status;
}

typedef struct composition {
    tc_composer composer;
    tc_settings settings;
    tc_array **outputs;
    tc_status status;
    tc_error *error;
} composition;

static const tc_tensor *evaluate_part(tc_composer *composer, tc_call *part, int32_t yields) {
    composition *c = (composition *)composer;
    tc_arrays results = {0};
    if (c->status == TC_OK)
        c->status = tc_evaluate(part, c->settings, composer->arena, &results, c->error);
    for (int32_t i = 0; i < results.count && yields != TC_INTERMEDIATE; i++)
        c->outputs[yields + i] = results.items[i];
    if (yields != TC_INTERMEDIATE)
        return NULL;
    /* After a failure the parts still come, and any tensor will do for them. */
    return results.count ? &results.items[0]->tensor : part->inputs[0].tensors[0];
}

static const void *data_of(void *context, const tc_tensor *tensor) {
    (void)context;
    return tensor->memory;
}

tc_status tc_evaluate(const tc_call *call, tc_settings settings, tc_arena *arena,
                      tc_arrays *outputs, tc_error *error) {
    tc_call *resolved = tc_call_map(call, arena, NULL, NULL);
    tc_call_resolve(resolved, arena, data_of, NULL);
    tc_types types;
    *outputs = (tc_arrays){0};
    TC_TRY(tc_infer(resolved, arena, &types, error));

    tc_arrays results = {types.count, TC_NEW(arena, tc_array *, types.count)};
    if (tc_is_composed(resolved)) {
        settings.claimed = NULL;
        composition c = {{arena, evaluate_part}, settings, results.items, .error = error};
        tc_compose(resolved, &c.composer);
        TC_TRY(c.status);
    } else {
        TC_TRY(evaluate_whole(resolved, &types, settings, arena, &results, error));
    }
    *outputs = results;
    return TC_OK;
}

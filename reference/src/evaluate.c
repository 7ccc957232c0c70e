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

void tc_refuse_data(tc_evaluation *e, tc_error_kind kind, int number, const char *format, ...) {
    const tc_op *op = tc_op_find(e->call->op);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(e->error->message, sizeof e->error->message, format, arguments);
    va_end(arguments);
    snprintf(e->error->rule, sizeof e->error->rule, "%s.%d", (op->forward ? op->forward : op)->name,
             number);
    e->error->kind = kind;
}

/* ---- Elementwise formulas ---- */

typedef struct mapping {
    tc_at at;
    const tc_type *space;
    int64_t period;
    struct {
        const tc_array *array;
        tc_number *slot;
    } operands[4];
    int operand_count;
} mapping;

static void bind_operands(mapping *map, const tc_evaluation *e) {
    const tc_op *op = tc_op_find(e->call->op);
    const tc_op *forward = op->forward ? op->forward : op;
    map->space = tc_type_of(op->forward ? tc_operand(e, "out_grad") : e->outputs[0]);
    for (int32_t i = 0; i < e->call->input_count; i++) {
        const char *name = op->inputs[i].name;
        if (op->inputs[i].flags & TC_META)
            continue;
        int position = tc_port_index(forward->inputs, name);
        tc_number *saved = strcmp(name, "out") == 0 ? &map->at.out : &map->at.g;
        map->operands[map->operand_count].array = tc_listed(&e->call->inputs[i], 0);
        map->operands[map->operand_count++].slot =
            position < 0 ? saved : (position == 0 ? &map->at.x : &map->at.y);
    }
    for (int32_t i = 0; i < e->call->attr_count; i++)
        if (op->attrs[i].kind == TC_ATTR_FLOAT)
            map->at.attrs[i] = tc_attr_number(e->m, e->arena, e->call->attrs[i]);
}

static tc_number apply_at(mapping *map, tc_formula formula, int64_t index) {
    for (int i = 0; i < map->operand_count; i++) {
        const tc_array *array = map->operands[i].array;
        *map->operands[i].slot =
            tc_load(array, tc_broadcast_source(map->space, tc_type_of(array), index));
    }
    return formula(&map->at);
}

static void map_output(mapping *map, const tc_definition *definition, int output, tc_array *to) {
    tc_formula formula = definition->elementwise[output];
    tc_groups groups = tc_folded(tc_groups_of_broadcast(map->space, tc_type_of(to)), map->period);
    for (int64_t i = to->window.first; i < to->window.end; i++) {
        if (groups.length == 1) {
            (definition->signed_zeros ? tc_store_signed : tc_store)(to, i,
                                                                    apply_at(map, formula, i));
            continue;
        }
        tc_sum sum = tc_sum_start(map->at.m);
        for (int64_t k = 0; k < groups.distinct; k++)
            tc_sum_add_times(&sum, apply_at(map, formula, tc_member(&groups, i, k)),
                             tc_times(&groups, k));
        tc_store(to, i, tc_sum_result(&sum));
    }
}

static void evaluate_elementwise(const tc_evaluation *e, const tc_definition *definition) {
    mapping map = {.at = {.call = e->call, .m = e->m}, .period = e->period};
    bind_operands(&map, e);
    for (int output = 0; output < e->call->output_count; output++)
        if (e->call->wanted[output])
            map_output(&map, definition, output, e->outputs[output]);
}

/* ---- Calls ---- */

tc_status tc_run_definition(const tc_definition *definition, tc_evaluation *e) {
    e->error->kind = TC_NO_ERROR;
    if (definition->evaluate)
        definition->evaluate(e);
    else
        evaluate_elementwise(e, definition);
    if (e->error->kind)
        return TC_INVALID;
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
        if (!tc_type_is_known(&room))
            room.shape[0] = tc_numel(&call->inputs[0].tensors[0]->type);
        outputs[i] = tc_array_new(arena, &room, settings.unrounded);
        if (!outputs[i])
            return tc_fail(error, "the reference has no memory for %s", tc_type_text(arena, &room));
    }
    if (types->count == 0)
        return TC_OK;
    tc_relaxing relaxing = {settings};
    if (!tc_relax_inputs(call, &relaxing, arena))
        return tc_fail(error, "the reference has no memory for the inputs of %s", call->op);
    tc_evaluation e = {call, tc_math_under(settings, types->items[0].dtype), arena, outputs,
                       .error = error};
    tc_status status = tc_run_definition(definition, &e);
    for (int32_t i = 0; i < types->count; i++)
        tc_relax_output(outputs[i], &relaxing);
    results->terms = e.terms;
    results->rows = e.rows;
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
        composition c = {{arena, evaluate_part}, settings, results.items, .error = error};
        tc_compose(resolved, &c.composer);
        TC_TRY(c.status);
    } else {
        TC_TRY(evaluate_whole(resolved, &types, settings, arena, &results, error));
    }
    *outputs = results;
    return TC_OK;
}

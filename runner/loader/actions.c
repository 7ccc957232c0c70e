/* Reads the steps that have a "do". */
#include "loader/builder.h"

#include <tc/infer.h>

#include <string.h>

enum { MAX_ROUNDS = 2000000 };

static tc_status read_flag(tc_builder *b, const char *key, bool *flag) {
    return tc_json_bool(tc_json_get(b->step, key), flag, b->error);
}

static tc_status read_list(tc_builder *b, const char *key, tc_value_kind kind, tc_values *values) {
    const tc_json *json;
    TC_TRY(tc_json_require(b->step, key, &json, b->error));
    TC_TRY(tc_read_names(b, json, kind, values));
    return values->count ? TC_OK : tc_json_fail(json, b->error, "\"%s\" is empty", key);
}

static tc_step *current(const tc_builder *b) {
    return &b->loaded->program.steps[b->model.history.now];
}

/* Appends the step, with the operand that its "of" names. */
static tc_status begin(tc_builder *b, tc_action action, tc_value_kind kind, tc_symbol **operand) {
    const tc_json *json;
    tc_values operands = {1, TC_NEW(b->arena, tc_value *, 1)};
    int32_t index;
    TC_TRY(tc_json_require(b->step, "of", &json, b->error));
    TC_TRY(tc_read_name(b, json, kind, operands.items));
    *operand = tc_symbol_of(operands.items[0]);
    return tc_placed(b, tc_add_step(b, (tc_step){.action = action, .operands = operands}, &index));
}

static void yield(tc_builder *b, tc_value *output) {
    TC_PUSH(b->arena, current(b)->outputs.items, current(b)->outputs.count, output);
}

/* A value without elements, to which the case takes a handle. */
static tc_status yield_handle(tc_builder *b, tc_value_kind kind, tc_model_node *node) {
    tc_value *value;
    TC_TRY(tc_placed(b, tc_add_value(b, NULL, &(tc_type){0}, &value)));
    value->kind = kind;
    tc_symbol_of(value)->node = node;
    tc_hold_symbol(b, value);
    yield(b, value);
    return TC_OK;
}

static tc_status name_outputs(tc_builder *b, tc_values outputs) {
    TC_TRY(tc_name_outputs(b, tc_action_name(current(b)->action), outputs));
    tc_drop_unnamed(b, b->model.history.now);
    return TC_OK;
}

/* ---- Passes ---- */

static tc_status read_pass(tc_builder *b, tc_action action) {
    tc_backward *backward = TC_NEW(b->arena, tc_backward, 1);
    tc_error_kind error;
    tc_values outputs;
    TC_TRY(read_list(b, "roots", TC_VALUE_TENSOR, &backward->roots));
    TC_TRY(tc_read_names(b, tc_json_get(b->step, "seeds"), TC_VALUE_TENSOR, &backward->seeds));
    if (action == TC_DO_GRAD)
        TC_TRY(read_list(b, "inputs", TC_VALUE_TENSOR, &backward->leaves));
    TC_TRY(read_flag(b, "create_graph", &backward->create_graph));
    backward->retain_graph = backward->create_graph;
    TC_TRY(read_flag(b, "retain_graph", &backward->retain_graph));
    TC_TRY(read_flag(b, "allow_unused", &backward->allow_unused));
    TC_TRY(tc_read_error(b, &error));
    if (!b->asks_for_gradients)
        return tc_json_fail(b->step, b->error,
                            "%s tests nothing without a tensor with \"stop_gradient\": false",
                            tc_action_name(action));
    TC_TRY(tc_placed(b, tc_add_pass(b, action, backward, error, &outputs)));
    return error ? TC_OK : name_outputs(b, outputs);
}

/* ---- Tensors ---- */

static tc_status read_release(tc_builder *b, tc_action action) {
    tc_values values;
    int32_t index;
    TC_TRY(read_list(b, "names", TC_ANY_KIND, &values));
    TC_TRY(tc_placed(b, tc_add_step(b, (tc_step){.action = action}, &index)));
    for (int32_t i = 0; i < values.count; i++) {
        if (values.items[i]->table)
            return tc_json_fail(b->step, b->error, "a table lasts until its case ends");
        if (tc_symbol_of(values.items[i])->released != TC_FOREVER)
            return tc_json_fail(b->step, b->error, "\"%s\" is released twice",
                                values.items[i]->name);
        tc_drop_symbol(b, values.items[i]);
    }
    return TC_OK;
}

static tc_status yield_again(tc_builder *b, const tc_tensor *tensor) {
    const tc_value *value = tc_value_of(tensor);
    tc_value *again = NULL;
    if (value) {
        TC_TRY(tc_check_readable(b, value));
        TC_TRY(tc_add_alias(b, value->name, value, tc_symbol_of(value)->tensor, &again));
    }
    yield(b, again);
    return TC_OK;
}

static tc_status read_read(tc_builder *b, tc_action action) {
    tc_values values;
    int32_t index;
    TC_TRY(read_list(b, "names", TC_VALUE_TENSOR, &values));
    TC_TRY(tc_placed(b, tc_add_step(b, (tc_step){.action = action, .operands = values}, &index)));
    for (int32_t i = 0; i < values.count; i++) {
        const tc_model_tensor *tensor = tc_symbol_of(values.items[i])->tensor;
        if (tensor->gradient_is_open)
            return tc_json_fail(b->step, b->error,
                                "a refused pass may have changed the gradient of %s (rule A14)",
                                values.items[i]->name);
        TC_TRY(tc_placed(b, yield_again(b, &values.items[i]->tensor)));
        TC_TRY(tc_placed(b, yield_again(b, tensor->gradient)));
    }
    return TC_OK;
}

static tc_status read_detach(tc_builder *b, tc_action action) {
    tc_symbol *source;
    tc_value *detached;
    TC_TRY(begin(b, action, TC_VALUE_TENSOR, &source));
    TC_TRY(tc_placed(b, tc_check_readable(b, &source->value)));
    TC_TRY(
        tc_placed(b, tc_add_alias(b, NULL, &source->value,
                                  tc_model_new(&b->model, source->tensor->elements), &detached)));
    if (!source->sharers) {
        source->sharers = TC_NEW(b->arena, tc_values, 1);
        TC_PUSH(b->arena, source->sharers->items, source->sharers->count, &source->value);
    }
    TC_PUSH(b->arena, source->sharers->items, source->sharers->count, detached);
    tc_symbol_of(detached)->sharers = source->sharers;
    tc_hold_symbol(b, detached);
    yield(b, detached);
    return name_outputs(b, current(b)->outputs);
}

static tc_status read_set_stop(tc_builder *b, tc_action action) {
    const tc_json *json;
    tc_symbol *symbol;
    TC_TRY(tc_json_require(b->step, "value", &json, b->error));
    TC_TRY(begin(b, action, TC_VALUE_TENSOR, &symbol));
    TC_TRY(tc_json_bool(json, &current(b)->no_grad, b->error));
    if (!tc_dtype_is_inexact(symbol->value.tensor.type.dtype))
        return tc_json_fail(b->step, b->error, "%s is neither a float nor complex",
                            symbol->value.name);
    if (strchr(symbol->value.name, '@'))
        return tc_json_fail(b->step, b->error,
                            "the spec does not say if %s is the leaf's own tensor; detach it first",
                            symbol->value.name);
    b->asks_for_gradients |= !current(b)->no_grad;
    b->loaded->notes[b->model.history.now].node =
        tc_model_set_stop(&b->model, &symbol->value.tensor, current(b)->no_grad);
    return TC_OK;
}

static tc_status read_clear(tc_builder *b, tc_action action) {
    tc_symbol *leaf;
    TC_TRY(begin(b, action, TC_VALUE_TENSOR, &leaf));
    tc_model_set_gradient(&b->model, leaf->tensor, NULL);
    tc_rebind(b, tc_gradient_name(b, &leaf->value), NULL);
    return TC_OK;
}

/* ---- Hooks ---- */

static tc_status read_replacement(tc_builder *b, const tc_tensor *hooked, tc_reaction *reaction,
                                  tc_model_hook *hook) {
    tc_call *call;
    TC_TRY(tc_read_op(b, &call));
    const tc_op *op = tc_op_find(call->op);
    bool is_plain = call->input_count == 1 && !(op->inputs[0].flags & TC_LIST) &&
                    !(op->outputs[0].flags & TC_LIST) && !op->outputs[1].name;
    for (int32_t i = 0; i < call->attr_count; i++)
        is_plain = is_plain && tc_attr_is_known(call->attrs[i]);
    if (!is_plain)
        return tc_json_fail(b->step, b->error,
                            "a hook's op takes one tensor, the gradient, and gives one");
    tc_call_set_tensor(call, b->arena, call->inputs[0].name, hooked);
    tc_call_set_outputs(call, b->arena, 1);
    tc_types types;
    if (tc_infer(call, b->arena, &types, b->error) != TC_OK)
        return tc_placed(b, TC_FAILED);
    if (!tc_type_equal(&types.items[0], &hooked->type))
        hook->refusal = TC_PERMISSION_DENIED;
    reaction->call = call;
    return TC_OK;
}

static tc_status read_hook(tc_builder *b, tc_action action) {
    static const tc_error stopped = {TC_PRECONDITION_NOT_MET, "A11",
                                     "a tensor that stops the gradient takes no hook"};
    tc_reaction *reaction = TC_NEW(b->arena, tc_reaction, 1);
    tc_model_hook *hook = TC_NEW(b->arena, tc_model_hook, 1);
    tc_symbol *hooked;
    TC_TRY(begin(b, action, TC_VALUE_TENSOR, &hooked));
    current(b)->reaction = reaction;
    TC_TRY(read_flag(b, "once", &reaction->once));
    TC_TRY(read_flag(b, "fails", &reaction->fails));
    if (tc_json_get(b->step, "op") || tc_json_get(b->step, "attrs"))
        TC_TRY(read_replacement(b, &hooked->value.tensor, reaction, hook));
    TC_TRY(tc_read_error(b, &current(b)->error));
    TC_TRY(tc_placed(b, tc_expect_refusal(b, b->model.history.now,
                                          hooked->tensor->stop_gradient ? TC_INVALID : TC_OK,
                                          &stopped)));
    if (current(b)->error)
        return TC_OK;
    if (hooked->tensor->source.node->inner)
        return tc_json_fail(b->step, b->error, "the node of %s is not defined (rule A13)",
                            hooked->value.name);
    TC_TRY(yield_handle(b, TC_VALUE_HOOK, NULL));
    tc_symbol *symbol = tc_symbol_of(current(b)->outputs.items[0]);
    symbol->hook = hook;
    symbol->reaction = reaction;
    hook->handle = &symbol->value.tensor;
    hook->once = reaction->once;
    hook->refusal = reaction->fails ? TC_EXTERNAL : hook->refusal;
    tc_model_add_hook(&b->model, &hooked->value.tensor, hook);
    return name_outputs(b, current(b)->outputs);
}

static tc_status read_unhook(tc_builder *b, tc_action action) {
    tc_symbol *symbol;
    TC_TRY(begin(b, action, TC_VALUE_HOOK, &symbol));
    tc_model_remove_hook(&b->model, symbol->hook);
    return TC_OK;
}

/* ---- Nodes ---- */

static tc_status yield_node(tc_builder *b, tc_model_node *node) {
    if (node && node->inner)
        return tc_json_fail(b->step, b->error,
                            "the nodes that create_graph makes are not defined (rule A13)");
    return yield_handle(b, TC_VALUE_NODE, node);
}

static tc_status read_grad_fn(tc_builder *b, tc_action action) {
    tc_symbol *symbol;
    TC_TRY(begin(b, action, TC_VALUE_TENSOR, &symbol));
    TC_TRY(yield_node(b, symbol->tensor->source.node));
    return name_outputs(b, current(b)->outputs);
}

static tc_status read_next(tc_builder *b, tc_action action) {
    tc_symbol *symbol;
    TC_TRY(begin(b, action, TC_VALUE_NODE, &symbol));
    for (int32_t i = 0; i < symbol->node->edge_count; i++)
        TC_TRY(yield_node(b, symbol->node->edges[i].node));
    return name_outputs(b, current(b)->outputs);
}

static tc_status yield_meta(tc_builder *b, const tc_tensor *tensor, bool needs_gradient) {
    tc_value *entry;
    TC_TRY(tc_placed(
        b, tc_add_alias(b, tc_value_of(tensor)->name, tc_value_of(tensor), NULL, &entry)));
    entry->needs_gradient = needs_gradient;
    yield(b, entry);
    return TC_OK;
}

static tc_status read_meta(tc_builder *b, tc_action action) {
    tc_symbol *symbol;
    TC_TRY(begin(b, action, TC_VALUE_NODE, &symbol));
    const tc_model_node *node = symbol->node;
    if (!node->call)
        return yield_meta(b, node->outputs[0], action == TC_DO_INPUT_META);
    for (int32_t i = 0; action == TC_DO_INPUT_META && i < node->output_count; i++)
        TC_TRY(yield_meta(b, node->outputs[i], tc_dtype_is_inexact(node->outputs[i]->type.dtype)));
    const tc_model_edge *edge = node->edges;
    for (int32_t i = 0; action == TC_DO_OUTPUT_META && i < node->call->input_count; i++)
        for (int32_t j = 0; j < node->call->inputs[i].count; j++)
            TC_TRY(yield_meta(b, node->call->inputs[i].tensors[j], (edge++)->node != NULL));
    return TC_OK;
}

/* ---- Any action ---- */

static tc_status read_repeat(tc_builder *b) {
    const tc_json *times;
    const tc_json *steps;
    int64_t count = 0;
    int64_t outer = b->round;
    TC_TRY(tc_json_keys(b->step, TC_KEYS("do", "times", "steps"), b->error));
    TC_TRY(tc_json_require(b->step, "times", &times, b->error));
    TC_TRY(tc_json_require(b->step, "steps", &steps, b->error));
    TC_TRY(tc_json_integer(times, 1, MAX_ROUNDS, &count, b->error));
    for (int64_t round = 0; round < count; round++) {
        int32_t before = b->loaded->program.step_count;
        b->round = round;
        TC_TRY(tc_read_steps(b, steps));
        if (b->loaded->program.step_count == before)
            return tc_json_fail(steps, b->error, "there is no step to repeat");
    }
    b->round = outer;
    return TC_OK;
}

tc_status tc_read_action(tc_builder *b) {
    static const struct {
        tc_status (*read)(tc_builder *b, tc_action action);
        const char *keys[10];
    } readers[TC_ACTION_COUNT] = {
        [TC_DO_BACKWARD] = {read_pass, {"do", "roots", "seeds", "retain_graph", "error"}},
        [TC_DO_GRAD] = {read_pass,
                        {"do", "roots", "seeds", "inputs", "out", "retain_graph", "create_graph",
                         "allow_unused", "error"}},
        [TC_DO_RELEASE] = {read_release, {"do", "names"}},
        [TC_DO_READ] = {read_read, {"do", "names"}},
        [TC_DO_DETACH] = {read_detach, {"do", "of", "out"}},
        [TC_DO_SET_STOP] = {read_set_stop, {"do", "of", "value"}},
        [TC_DO_CLEAR] = {read_clear, {"do", "of"}},
        [TC_DO_HOOK] = {read_hook, {"do", "of", "out", "op", "attrs", "once", "fails", "error"}},
        [TC_DO_UNHOOK] = {read_unhook, {"do", "of"}},
        [TC_DO_GRAD_FN] = {read_grad_fn, {"do", "of", "out"}},
        [TC_DO_NEXT] = {read_next, {"do", "of", "out"}},
        [TC_DO_INPUT_META] = {read_meta, {"do", "of"}},
        [TC_DO_OUTPUT_META] = {read_meta, {"do", "of"}},
        [TC_DO_CREATE_TABLE] = {tc_read_table_action,
                                {"do", "name", "keys", "rows", "embedx_dim", "optimizer",
                                 "config"}},
        [TC_DO_IMPORT] = {tc_read_table_action, {"do", "table", "keys", "rows", "from"}},
        [TC_DO_SHRINK] = {tc_read_table_action, {"do", "table"}},
    };
    /* `repeat` is no step of a program, and takes the place of a call among the choices. */
    const char *names[TC_ACTION_COUNT + 1] = {[TC_DO_CALL] = "repeat"};
    for (int action = TC_DO_CALL + 1; action < TC_ACTION_COUNT; action++)
        names[action] = tc_action_name((tc_action)action);
    int action = TC_DO_CALL;
    TC_TRY(tc_json_choice(tc_json_get(b->step, "do"), "step", names, &action, b->error));
    if (action == TC_DO_CALL)
        return read_repeat(b);
    TC_TRY(tc_json_keys(b->step, readers[action].keys, b->error));
    b->steers_gradients |= action == TC_DO_CLEAR;
    b->loaded->program.tests_graph |=
        action != TC_DO_BACKWARD && action != TC_DO_CLEAR && !tc_is_table_action((tc_action)action);
    return readers[action].read(b, (tc_action)action);
}

#include "loader/builder.h"

#include <tc/compose.h>
#include <tc/infer.h>

tc_status tc_count_elements(tc_builder *b, int64_t elements) {
    b->elements += elements;
    if (b->elements > INT64_C(1) << b->limits.element_bits)
        return tc_fail(b->error, "a case holds at most 2^%d elements", b->limits.element_bits);
    return TC_OK;
}

tc_status tc_add_value(tc_builder *b, const char *name, const tc_type *type, tc_value **value) {
    tc_values *values = &b->loaded->program.values;
    bool within_limits = tc_type_is_within_limits(type);
    /* Huge tensors have a limit of their own, in period.c. */
    bool counts = within_limits && tc_type_is_known(type) && !tc_has_huge_tensors(b->loaded);
    int64_t elements = counts ? tc_numel(type) : 0;
    if (!within_limits || elements > TC_MAX_TENSOR_ELEMENTS)
        return tc_fail(b->error, "%s is too large: the limit is 2^26 elements",
                       tc_type_text(b->arena, type));
    TC_TRY(tc_count_elements(b, elements));
    if (values->count == b->limits.values)
        return tc_fail(b->error, "a case has at most %d tensors and handles", b->limits.values);

    tc_symbol *symbol = TC_NEW(b->arena, tc_symbol, 1);
    *symbol =
        (tc_symbol){.value = {.tensor = tc_tensor_of(type, NULL),
                              .declared = *type,
                              .id = values->count,
                              .name = name ? name : tc_format(b->arena, "%%%d", values->count)},
                    .tensor = tc_model_new(&b->model, NULL),
                    .released = -1,
                    .producer = -1,
                    .storage = symbol};
    *value = &symbol->value;
    TC_PUSH(b->arena, values->items, values->count, *value);
    return TC_OK;
}

tc_status tc_add_alias(tc_builder *b, const char *name, const tc_value *of, tc_model_tensor *tensor,
                       tc_value **alias) {
    TC_TRY(tc_add_value(b, name, &of->tensor.type, alias));
    tc_symbol *symbol = tc_symbol_of(*alias);
    symbol->tensor = tensor ? tensor : symbol->tensor;
    symbol->value.tensor = of->tensor;
    symbol->value.alias = of;
    symbol->value.declared = of->declared;
    symbol->value.needs_gradient = !symbol->tensor->stop_gradient;
    symbol->storage = tc_symbol_of(of)->storage;
    symbol->version = tc_symbol_of(of)->version;
    symbol->lod_is_open = tc_symbol_of(of)->lod_is_open;
    return TC_OK;
}

tc_status tc_add_step(tc_builder *b, tc_step step, int32_t *index) {
    tc_program *program = &b->loaded->program;
    if (program->step_count == b->limits.steps)
        return tc_fail(b->error, "a case has at most %d steps, with its backward pass",
                       b->limits.steps);
    int32_t note_count = *index = program->step_count;
    TC_PUSH(b->arena, program->steps, program->step_count, step);
    TC_PUSH(b->arena, b->loaded->notes, note_count,
            ((tc_step_note){.json = b->step, .whole = b->whole, .forward = -1}));
    if (!b->in_pass)
        b->model.history.now = *index;
    return TC_OK;
}

tc_status tc_expect_refusal(tc_builder *b, int32_t index, tc_status status, const tc_error *found) {
    tc_error_kind expected = b->loaded->program.steps[index].error;
    if (status == TC_OK && expected)
        return tc_fail(b->error, "this step is valid, yet it expects %s",
                       tc_error_kind_name(expected));
    if (status == TC_INVALID && found->kind != expected)
        return tc_fail(b->error, "this step is refused with %s by rule %s: %s",
                       tc_error_kind_name(found->kind), found->rule, found->message);
    if (status == TC_UNSUPPORTED)
        return tc_fail(b->error, "the spec does not define this step: %s", found->message);
    if (status == TC_INVALID) {
        b->loaded->notes[index].refusal = tc_arena_copy(b->arena, found, sizeof *found);
        b->loaded->program.tests_graph = true;
    }
    return TC_OK;
}

void tc_rule_out_eager(tc_builder *b, const char *obstacle) {
    b->obstacle = obstacle;
    b->obstacle_step = b->step;
}

void tc_touch_table(tc_builder *b, int32_t index, const tc_table *table) {
    tc_values *tables = &b->loaded->program.steps[index].tables;
    for (int32_t i = 0; i < tables->count; i++) {
        if (tables->items[i]->table == table) {
            tc_rule_out_eager(b,
                              "a pass that pushes twice to one table, in either order (rule A9)");
            return;
        }
    }
    TC_PUSH(b->arena, tables->items, tables->count, (tc_value *)tc_value_of_table(table));
}

/* ---- What a call may read ---- */

tc_status tc_check_readable(tc_builder *b, const tc_value *value) {
    const tc_symbol *symbol = tc_symbol_of(value);
    if (symbol->version == symbol->storage->writes)
        return TC_OK;
    return tc_fail(b->error,
                   "%s is needed after it, or a tensor that may share its storage, was "
                   "overwritten in place (rule T10)",
                   value->name);
}

tc_status tc_check_attr_readable(tc_builder *b, const tc_attr *attr) {
    for (int32_t i = 0; attr->entries && i < attr->count; i++)
        if (attr->entries[i])
            TC_TRY(tc_check_readable(b, tc_value_of(attr->entries[i])));
    return attr->tensor ? tc_check_readable(b, tc_value_of(attr->tensor)) : TC_OK;
}

/* Rule T10, and rule T9 for a tensor that would be overwritten twice. */
static tc_status check_target(tc_builder *b, const tc_call *call, const tc_symbol *target) {
    const tc_op *op = tc_op_find(call->op);
    int times = 0;
    for (int32_t i = 0; i < call->input_count; i++) {
        bool is_overwritten = tc_overwrites(call, op->inputs[i].name);
        for (int32_t j = 0; j < call->inputs[i].count && !(op->inputs[i].flags & TC_META); j++) {
            const tc_symbol *input = tc_symbol_of(call->inputs[i].tensors[j]);
            times += is_overwritten && input == target;
            if (input != target && input->storage == target->storage)
                return tc_fail(b->error,
                               "%s may share its storage with %s, which this call "
                               "overwrites (rule T10)",
                               input->value.name, target->value.name);
        }
    }
    return times > 1
               ? tc_fail(b->error, "this call overwrites %s twice (rule T9)", target->value.name)
               : TC_OK;
}

static tc_status check_inputs(tc_builder *b, const tc_call *call) {
    const tc_op *op = tc_op_find(call->op);
    for (int32_t i = 0; i < call->input_count; i++) {
        for (int32_t j = 0; j < call->inputs[i].count && !(op->inputs[i].flags & TC_META); j++) {
            const tc_symbol *input = tc_symbol_of(call->inputs[i].tensors[j]);
            TC_TRY(tc_check_readable(b, &input->value));
            if (call->inplace && tc_overwrites(call, op->inputs[i].name))
                TC_TRY(check_target(b, call, input));
        }
    }
    return TC_OK;
}

/* Rule A8. */
static bool overwrites_a_leaf(const tc_builder *b, const tc_call *call) {
    for (int32_t i = 0; call->inplace && !b->no_grad && i < call->input_count; i++) {
        const tc_input *input = &call->inputs[i];
        for (int32_t j = 0; j < input->count && tc_overwrites(call, input->name); j++) {
            const tc_model_tensor *target = tc_symbol_of(input->tensors[j])->tensor;
            if (!target->stop_gradient && tc_model_is_leaf(target))
                return true;
        }
    }
    return false;
}

/* ---- Verification ---- */

/* An attribute tensor that the file spells out is known already. */
static const void *known_elements(void *context, const tc_tensor *tensor) {
    const tc_source *source = tc_value_of(tensor)->source;
    return source && !source->like && tc_numel(&tensor->type) <= TC_MAX_TENSOR_ELEMENTS
               ? tc_source_elements(source, &tensor->type, context)
               : NULL;
}

static const tc_tensor *note_unknown(void *all_known, const tc_tensor *tensor) {
    *(bool *)all_known = *(bool *)all_known && tc_type_is_known(&tensor->type);
    return tensor;
}

/* Gives no types for a call that is to be refused, unless that is for what its inputs hold. */
static tc_status verify(tc_builder *b, const tc_call *call, tc_error_kind expected,
                        tc_arena *scratch, tc_types *types) {
    bool all_known = true;
    tc_call *resolved = tc_call_map(call, scratch, note_unknown, &all_known);
    all_known = tc_call_resolve(resolved, scratch, known_elements, scratch) && all_known;
    tc_error found = {0};
    tc_status status = tc_infer(resolved, scratch, types, &found);
    if (status == TC_INVALID && found.kind != expected)
        return tc_fail(b->error, "%s is refused with %s by rule %s: %s", call->op,
                       tc_error_kind_name(found.kind), found.rule, found.message);
    if (status != TC_OK && status != TC_INVALID)
        return tc_fail(b->error, "%s", found.message);
    bool is_up_to_data = status == TC_OK && (tc_op_find(call->op)->traits & TC_CHECKS_DATA);
    if (status == TC_OK && expected && all_known && !is_up_to_data)
        return tc_fail(b->error, "this call of %s is valid, yet the step expects %s", call->op,
                       tc_error_kind_name(expected));
    if (expected && !is_up_to_data)
        *types = (tc_types){0};
    return TC_OK;
}

/* As in Paddle, reshape takes a tensor of unknown size to have elements, and so can be wrong. */
static tc_status check_declared(const tc_step *step, const tc_types *types, tc_arena *scratch,
                                tc_error *error) {
    for (int32_t i = 0; i < types->count; i++) {
        const tc_type *type = &step->outputs.items[i]->tensor.type;
        if (!tc_type_compatible(type, &types->items[i]))
            return tc_fail(error,
                           "%s gives %s, against the %s that inference takes it for (rule T5)",
                           step->call->op, tc_type_text(scratch, type),
                           tc_type_text(scratch, &types->items[i]));
    }
    return TC_OK;
}

static tc_status infer_declared(tc_builder *b, tc_step *step, tc_arena *scratch) {
    tc_types types;
    tc_error found;
    if (step->error)
        return TC_OK;
    if (tc_infer(tc_declared_call(step->call, scratch), scratch, &types, &found) != TC_OK ||
        check_declared(step, &types, scratch, &found) != TC_OK)
        return b->loaded->program.tests_inference ? tc_fail(b->error, "%s", found.message) : TC_OK;
    step->inferred = tc_arena_copy(b->arena, types.items, (size_t)types.count * sizeof(tc_type));
    for (int32_t i = 0; i < types.count; i++)
        step->outputs.items[i]->declared = types.items[i];
    return TC_OK;
}

/* ---- Plain calls ---- */

/* The output is the same tensor, and all that surely share its elements see the new ones. */
static void overwrite(tc_builder *b, int32_t index, const tc_symbol *target, tc_symbol *output) {
    output->tensor = target->tensor;
    output->version = ++output->storage->writes;
    output->sharers = target->sharers;
    if (!output->sharers)
        return;
    tc_values *others = TC_NEW(b->arena, tc_values, 1);
    for (int32_t i = 0; i < output->sharers->count; i++) {
        tc_symbol *sharer = tc_symbol_of(output->sharers->items[i]);
        if (sharer != target && sharer->released == TC_FOREVER) {
            sharer->version = output->version;
            TC_PUSH(b->arena, others->items, others->count, &sharer->value);
        }
    }
    *output->sharers = *others; /* without those that are released */
    TC_PUSH(b->arena, output->sharers->items, output->sharers->count, &output->value);
    b->loaded->notes[index].sharers = others;
}

static void share_storage(tc_builder *b, int32_t index, int32_t slot, tc_symbol *output) {
    const tc_call *call = b->loaded->program.steps[index].call;
    const tc_tensor *target = tc_inplace_target(call, slot);
    const tc_tensor *base = target ? target : tc_viewed_input(call, slot);
    if (!base)
        return;
    output->storage = tc_symbol_of(base)->storage;
    output->version = output->storage->writes;
    if (target)
        overwrite(b, index, tc_symbol_of(target), output);
}

static tc_status add_outputs(tc_builder *b, int32_t index, const tc_types *types) {
    const tc_step *step = &b->loaded->program.steps[index];
    tc_value **outputs = step->outputs.items;
    for (int32_t i = 0; i < types->count; i++) {
        TC_TRY(tc_add_value(b, NULL, &types->items[i], &outputs[i]));
        outputs[i]->opaque = tc_output_port(step->call, i)->flags & TC_OPAQUE;
        tc_symbol_of(outputs[i])->producer = index;
        share_storage(b, index, i, tc_symbol_of(outputs[i]));
    }
    tc_pass_on_lods(step->call, outputs);
    tc_model_node *node =
        tc_model_call(&b->model, step->call, (const tc_tensor *const *)outputs, b->no_grad);
    b->loaded->notes[index].node = node;
    b->loaded->notes[index].spare = node ? node->copies : NULL;
    for (int32_t i = 0; i < types->count; i++) {
        outputs[i]->needs_gradient = !tc_symbol_of(outputs[i])->tensor->stop_gradient;
        if (!b->in_pass)
            tc_hold_symbol(b, outputs[i]);
    }
    return TC_OK;
}

/* ---- Compositions ---- */

typedef struct composition {
    tc_composer composer;
    tc_builder *builder;
    tc_step whole;
    tc_status status;
} composition;

static const tc_tensor *add_part(tc_composer *composer, tc_call *part, int32_t yields) {
    composition *c = (composition *)composer;
    tc_values outputs = {0};
    if (c->status == TC_OK)
        c->status = tc_add_call(c->builder, part,
                                yields == TC_INTERMEDIATE ? TC_NO_ERROR : c->whole.error, &outputs);
    for (int32_t i = 0; i < outputs.count && yields != TC_INTERMEDIATE; i++)
        c->whole.outputs.items[yields + i] = outputs.items[i];
    if (yields != TC_INTERMEDIATE)
        return NULL;
    /* After a failure the parts still come, and any tensor will do for them. */
    return outputs.count && outputs.items[0] ? &outputs.items[0]->tensor
                                             : part->inputs[0].tensors[0];
}

static tc_status add_parts(tc_builder *b, int32_t index) {
    tc_program *program = &b->loaded->program;
    composition c = {{b->arena, add_part}, b, program->steps[index], TC_OK};
    int32_t outer = b->whole;
    b->whole = index;
    tc_compose(c.whole.call, &c.composer);
    b->whole = outer;
    program->steps[index].parts = program->step_count - index - 1;
    return c.status;
}

static tc_status add_call(tc_builder *b, tc_call *call, tc_error_kind error, tc_arena *scratch,
                          tc_values *outputs) {
    static const tc_error leaf_refusal = {TC_INVALID_ARGUMENT, "A8",
                                          "a leaf that needs a gradient cannot be overwritten"};
    bool refused_by_graph = overwrites_a_leaf(b, call);
    tc_types types;
    int32_t index;
    TC_TRY(check_inputs(b, call));
    TC_TRY(tc_check_lods(call, b->error));
    for (int32_t i = 0; i < call->attr_count; i++)
        TC_TRY(tc_check_attr_readable(b, call->attrs[i]));
    TC_TRY(verify(b, call, refused_by_graph ? TC_NO_ERROR : error, scratch, &types));
    if (!call->wanted)
        tc_call_set_outputs(call, b->arena, types.count);
    /* A call that is refused for the graph or for its data has outputs, but they get no values. */
    *outputs = (tc_values){call->output_count, TC_NEW(b->arena, tc_value *, call->output_count)};
    TC_TRY(tc_add_step(
        b, (tc_step){.call = call, .outputs = *outputs, .no_grad = b->no_grad, .error = error},
        &index));
    if (call->table)
        tc_touch_table(b, index, call->table);
    if (call->table && b->in_pass)
        tc_touch_table(b, b->whole, call->table);
    if (refused_by_graph)
        TC_TRY(tc_expect_refusal(b, index, TC_INVALID, &leaf_refusal));
    if (tc_is_composed(call))
        TC_TRY(add_parts(b, index));
    else if (!error)
        TC_TRY(add_outputs(b, index, &types));
    return infer_declared(b, &b->loaded->program.steps[index], scratch);
}

tc_status tc_add_call(tc_builder *b, tc_call *call, tc_error_kind error, tc_values *outputs) {
    tc_arena scratch = {0};
    tc_status status = add_call(b, call, error, &scratch, outputs);
    tc_arena_free(&scratch);
    return status;
}

/* A part's result is needed if a step outside its composition reads it, and the composition's
 * own outputs do not include it. Only a backward pass does that. */
static const tc_tensor *save_producer(void *context, const tc_tensor *tensor) {
    tc_case *loaded = context;
    int32_t producer = tc_symbol_of(tensor)->producer;
    int32_t whole = producer < 0 ? -1 : loaded->notes[producer].whole;
    const tc_step *composed = whole < 0 ? NULL : &loaded->program.steps[whole];
    if (!composed || !composed->call)
        return tensor;
    for (int32_t i = 0; i < composed->outputs.count; i++)
        if (&composed->outputs.items[i]->tensor == tensor)
            return tensor;
    loaded->program.steps[producer].saved = true;
    return tensor;
}

void tc_mark_saved_parts(tc_builder *b) {
    const tc_program *program = &b->loaded->program;
    for (int32_t i = 0; i < program->step_count; i++)
        if (b->loaded->notes[i].forward >= 0)
            tc_call_map(program->steps[i].call, b->arena, save_producer, b->loaded);
}

/* Reductions that put the reference's values in the place of the steps that compute them. */
#include "fuzz/shrinker.h"
#include "judge/ledger.h"

#include <string.h>

/* In a case with more elements, or with a period, random data stands in for the reference's. */
enum { MOST_EVALUATED = 1 << 22 };

/* The entries for what step `index` takes or gives. */
typedef struct snapshot {
    tc_shrinker *s;
    int32_t index;
    tc_json tensors, step;
} snapshot;

static bool is_worth_evaluating(const tc_program *program) {
    int64_t elements = 0;
    for (int32_t id = 0; id < program->values.count && elements <= MOST_EVALUATED; id++) {
        const tc_type *type = &program->values.items[id]->tensor.type;
        elements += tc_type_is_known(type) ? tc_numel(type) : 0;
    }
    return elements <= MOST_EVALUATED && !program->period;
}

static bool evaluate(snapshot *shot, tc_observer observe) {
    const tc_case *loaded = &shot->s->best.loaded;
    tc_error ignored;
    return is_worth_evaluating(&loaded->program) &&
           tc_interpret(loaded, TC_PROFILE_STANDARD, observe, shot, &ignored) == TC_OK;
}

/* ---- One call alone ---- */

/* One of the case's own tensors keeps its name and entry, and so its layout and its fill. */
static tc_json name_input(snapshot *shot, const tc_tensor *stand_in, const tc_tensor *bound) {
    tc_arena *arena = &shot->s->scratch;
    const tc_value *value = tc_value_of(stand_in);
    tc_json given = tc_best_tensors(shot->s);
    const tc_json *own = value->source ? tc_json_get(&given, value->name) : NULL;
    const char *name = own ? value->name : tc_format(arena, "v%d", value->id);
    if (own)
        tc_json_set(arena, &shot->tensors, name, *own);
    else if (tc_type_is_known(&bound->type))
        tc_json_set(arena, &shot->tensors, name, tc_tensor_entry(arena, bound, bound->memory));
    return tc_json_of_string(name);
}

static tc_json attribute_tensor(snapshot *shot, const tc_tensor *stand_in, const tc_tensor *bound) {
    tc_json json = TC_NO_MEMBERS;
    tc_json_set(&shot->s->scratch, &json, "tensor", name_input(shot, stand_in, bound));
    return json;
}

/* A scalar has the kind that it is written in, so a whole float keeps a point. */
static tc_json real_attribute(tc_arena *arena, const tc_attr *attr) {
    const double parts[] = {attr->real, attr->imag};
    const char *text =
        tc_element_text(arena, attr->kind == TC_ATTR_FLOAT ? TC_FLOAT64 : TC_COMPLEX128, parts, 0);
    bool looks_whole = !text[strspn(text, "-0123456789")];
    return tc_json_of_element(looks_whole ? tc_format(arena, "%s.0", text) : text);
}

static tc_json entry_of(tc_arena *arena, const tc_attr *list, int32_t index) {
    if (list->kind == TC_ATTR_INTS)
        return tc_json_of_integer(arena, list->ints[index]);
    if (list->kind == TC_ATTR_STRINGS)
        return tc_json_of_string(list->texts[index]);
    return real_attribute(arena, &(tc_attr){.kind = list->imags ? TC_ATTR_COMPLEX : TC_ATTR_FLOAT,
                                            .real = list->reals[index],
                                            .imag = list->imags ? list->imags[index] : 0});
}

static tc_json attribute_of(snapshot *shot, const tc_attr *attr, const tc_attr *bound) {
    tc_arena *arena = &shot->s->scratch;
    if (attr->tensor)
        return attribute_tensor(shot, attr->tensor, bound->tensor);
    switch (attr->kind) {
    case TC_ATTR_BOOL:
        return tc_json_of_element(attr->ints[0] ? "true" : "false");
    case TC_ATTR_INT:
        return tc_json_of_integer(arena, attr->ints[0]);
    case TC_ATTR_DTYPE:
        return tc_dtype_exists(attr->ints[0])
                   ? tc_json_of_string(tc_dtype_name((tc_dtype)attr->ints[0]))
                   : (tc_json){TC_JSON_NULL};
    case TC_ATTR_STRING:
        return tc_json_of_string(attr->text);
    case TC_ATTR_INTS:
    case TC_ATTR_FLOATS:
    case TC_ATTR_STRINGS:
        break;
    default:
        return real_attribute(arena, attr);
    }
    tc_json *items = TC_NEW(arena, tc_json, attr->count);
    for (int32_t i = 0; i < attr->count; i++)
        items[i] = attr->entries && attr->entries[i]
                       ? attribute_tensor(shot, attr->entries[i], bound->entries[i])
                       : entry_of(arena, attr, i);
    return tc_json_of_items(TC_JSON_ARRAY, items, attr->count);
}

/* `bound` is the step's call on arrays, or the call itself if there are none. */
static void write_call(snapshot *shot, const tc_call *bound) {
    tc_arena *arena = &shot->s->scratch;
    const tc_step *step = &shot->s->best.loaded.program.steps[shot->index];
    const tc_call *call = step->call;
    const tc_op *op = tc_op_find(call->op);
    tc_json inputs = TC_NO_MEMBERS;
    tc_json attrs = TC_NO_MEMBERS;
    for (int32_t i = 0; i < call->input_count; i++) {
        int32_t count = call->inputs[i].count;
        tc_json *names = TC_NEW(arena, tc_json, count);
        for (int32_t j = 0; j < count; j++)
            names[j] = name_input(shot, call->inputs[i].tensors[j], bound->inputs[i].tensors[j]);
        if (op->inputs[i].flags & TC_LIST)
            tc_json_set(arena, &inputs, op->inputs[i].name,
                        tc_json_of_items(TC_JSON_ARRAY, names, count));
        else if (count)
            tc_json_set(arena, &inputs, op->inputs[i].name, names[0]);
    }
    for (int32_t i = 0; i < call->attr_count; i++)
        tc_json_set(arena, &attrs, op->attrs[i].name,
                    attribute_of(shot, call->attrs[i], bound->attrs[i]));
    shot->step = tc_json_of(arena, "{'op': '%s'}", op->name);
    tc_json_set(arena, &shot->step, "in", inputs);
    tc_json_set(arena, &shot->step, "attrs", attrs);
    if (call->inplace)
        tc_json_set(arena, &shot->step, "inplace", tc_json_of_element("true"));
    if (step->error)
        tc_json_set(arena, &shot->step, "error",
                    tc_json_of_string(tc_error_kind_name(step->error)));
}

static void observe_call(void *context, const tc_observation *seen) {
    snapshot *shot = context;
    if (seen->step == shot->index)
        write_call(shot, seen->call);
}

void tc_isolate_call(tc_shrinker *s) {
    const tc_program *program = &s->best.loaded.program;
    tc_json steps = tc_best_steps(s);
    snapshot shot = {s, s->best.result.failure->step - 1, .tensors = TC_NO_MEMBERS};
    const tc_call *call = shot.index < 0 ? NULL : program->steps[shot.index].call;
    if (!call || call->table || (steps.count == 1 && tc_json_get(steps.items, "op")))
        return;
    if (!evaluate(&shot, observe_call))
        write_call(&shot, call);
    tc_json candidate = s->best.json;
    tc_json_remove(&s->scratch, &candidate, "mode");
    tc_json_set(&s->scratch, &candidate, "tensors", shot.tensors);
    tc_json_set(&s->scratch, &candidate, "steps", tc_json_of_items(TC_JSON_ARRAY, &shot.step, 1));
    tc_attempt(s, candidate);
}

/* ---- Tensors for a call ---- */

static void observe_outputs(void *context, const tc_observation *seen) {
    snapshot *shot = context;
    tc_arena *arena = &shot->s->scratch;
    const tc_step_note *note = &seen->loaded->notes[seen->step];
    if (note->json != &tc_best_steps(shot->s).items[shot->index] || note->whole >= 0)
        return;
    for (int32_t i = 0; i < seen->outputs.count; i++) {
        const tc_value *value = seen->loaded->program.steps[seen->step].outputs.items[i];
        tc_tensor tensor = value->tensor;
        tensor.type = seen->outputs.items[i]->tensor.type;
        if (value->name[0] == '%')
            continue;
        tc_json entry = tc_tensor_entry(arena, &tensor, seen->outputs.items[i]->tensor.memory);
        if (value->needs_gradient)
            tc_json_set(arena, &entry, "stop_gradient", tc_json_of_element("false"));
        tc_json_set(arena, &shot->tensors, value->name, entry);
    }
}

void tc_freeze_calls(tc_shrinker *s) {
    for (int32_t i = tc_best_steps(s).count - 2; i >= 0 && tc_has_time(s); i--) {
        tc_json steps = tc_best_steps(s);
        snapshot shot = {s, i, .tensors = tc_best_tensors(s)};
        if (!tc_json_get(&steps.items[i], "op") || !evaluate(&shot, observe_outputs))
            continue;
        tc_json_splice(&s->scratch, &steps, i, i + 1, NULL, 0);
        tc_attempt_with(s, shot.tensors, steps);
    }
}

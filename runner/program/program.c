#include "program/program.h"

static const tc_tensor *as_declared(void *arena, const tc_tensor *tensor) {
    tc_tensor declared = *tensor;
    declared.type = tc_value_of(tensor)->declared;
    declared = tc_outline_of(&declared);
    return tc_arena_copy(arena, &declared, sizeof declared);
}

tc_call *tc_declared_call(const tc_call *call, tc_arena *arena) {
    return tc_call_map(call, arena, as_declared, arena);
}

#define ACTION_TEXTS(action, name, rule) [action] = {name, rule},
static const struct {
    const char *name, *rule;
} actions[TC_ACTION_COUNT] = {[TC_DO_CALL] = {"call", "A1"}, TC_ACTIONS(ACTION_TEXTS)};

const char *tc_action_name(tc_action action) {
    return actions[action].name;
}

const char *tc_action_rule(tc_action action) {
    return actions[action].rule;
}

int32_t tc_next_eager_step(const tc_program *program, int32_t index) {
    index += index < 0 ? 1 : 1 + program->steps[index].parts;
    while (index < program->step_count && program->steps[index].call && program->steps[index].parts)
        index++;
    return index;
}

tc_step tc_whole_program(const tc_program *program, tc_arena *arena) {
    tc_step whole = {0};
    for (int32_t i = 0; i < program->step_count; i += 1 + program->steps[i].parts)
        for (int32_t j = 0; j < program->steps[i].outputs.count; j++)
            TC_PUSH(arena, whole.outputs.items, whole.outputs.count,
                    program->steps[i].outputs.items[j]);
    return whole;
}

int64_t tc_source_length(const tc_source *source, const tc_type *type) {
    int64_t period = source->data ? 0 : source->fill.period;
    return period && period < tc_numel(type) ? period : tc_numel(type);
}

void *tc_source_elements(const tc_source *source, const tc_type *type, tc_arena *arena) {
    if (source->data)
        return (void *)source->data;
    int64_t length = tc_source_length(source, type);
    void *elements = tc_arena_try(arena, (size_t)length * tc_dtype_size(type->dtype));
    if (elements)
        tc_fill_range(&source->fill, type->dtype, 0, length, elements);
    return elements;
}

uint64_t tc_lod_digest(const tc_tensor *tensor) {
    uint64_t digest = 0;
    for (int64_t i = 0; tensor->lod && i < tensor->lod_count; i++)
        digest = (digest + (uint64_t)tensor->lod[i] + 1) * UINT64_C(0x9E3779B97F4A7C15);
    return digest;
}

const void *tc_poison(tc_dtype dtype) {
    /* 0x7FFA opens a NaN in all four floats. An integer's is no edge value of any width. */
    static const uint64_t nans[] = {0x7FFA7FFA7FFA7FFA, 0x7FFA7FFA7FFA7FFA};
    static const uint64_t integer = 0xA5A5A5A5A5A5A5A5;
    return tc_dtype_is_inexact(dtype) ? nans : &integer;
}

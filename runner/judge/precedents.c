#include "judge/precedents.h"

#include <string.h>

typedef struct array_list {
    tc_arena *arena;
    const tc_array **items;
    int32_t count;
} array_list;

typedef struct precedent {
    tc_settings settings;
    const tc_array **inputs;
    tc_arrays outputs;
} precedent;

struct tc_precedents {
    tc_arena *arena;
    const precedent **by_step;
    size_t bytes;
};

tc_precedents *tc_precedents_new(int32_t steps, tc_arena *arena) {
    tc_precedents all = {arena, TC_NEW(arena, const precedent *, steps)};
    return tc_arena_copy(arena, &all, sizeof all);
}

static const tc_tensor *list_input(void *context, const tc_tensor *tensor) {
    array_list *list = context;
    TC_PUSH(list->arena, list->items, list->count, (const tc_array *)tensor);
    return tensor;
}

/* Those of attributes too. */
static array_list inputs_of(const tc_call *bound, tc_arena *arena) {
    array_list list = {arena};
    tc_call_map(bound, arena, list_input, &list);
    return list;
}

static bool are_only_bits(array_list inputs) {
    for (int32_t i = 0; i < inputs.count; i++) {
        const tc_array *input = inputs.items[i];
        if (input->flags || input->numbers || input->period || !input->tensor.memory)
            return false;
    }
    return true;
}

bool tc_takes_only_bits(const tc_call *bound, tc_arena *arena) {
    return are_only_bits(inputs_of(bound, arena));
}

static bool applies(const precedent *p, tc_settings settings, array_list inputs) {
    if (p->settings.profile != settings.profile ||
        p->settings.relaxations != settings.relaxations ||
        p->settings.fully_relaxed != settings.fully_relaxed)
        return false;
    for (int32_t i = 0; i < inputs.count; i++) {
        const tc_tensor *then = &p->inputs[i]->tensor;
        const tc_tensor *now = &inputs.items[i]->tensor;
        if (!tc_type_equal(&then->type, &now->type) ||
            memcmp(then->memory, now->memory, tc_bytes(&now->type)) != 0)
            return false;
    }
    return true;
}

/* ---- Keeping ---- */

static size_t flag_bytes(const tc_array *array) {
    const tc_type *type = &array->tensor.type;
    return tc_bytes(type) / tc_dtype_size(tc_dtype_table[type->dtype].part);
}

static size_t bytes_of(const tc_array *array) {
    size_t elements = tc_bytes(&array->tensor.type);
    return sizeof *array + (array->flags ? 3 * elements + flag_bytes(array) : elements);
}

static tc_array *copy_of(const tc_array *array, tc_arena *arena) {
    size_t bytes = tc_bytes(&array->tensor.type);
    tc_array *copy = tc_arena_copy(arena, array, sizeof *array);
    copy->tensor.memory = tc_arena_copy(arena, array->tensor.memory, bytes);
    if (array->flags) {
        copy->flags = tc_arena_copy(arena, array->flags, flag_bytes(array));
        copy->low = tc_arena_copy(arena, array->low, bytes);
        copy->high = tc_arena_copy(arena, array->high, bytes);
    }
    return copy;
}

static void keep(tc_precedents *all, int32_t step, tc_settings settings, array_list inputs,
                 const tc_arrays *outputs) {
    size_t bytes = all->bytes + sizeof(precedent);
    for (int32_t i = 0; i < inputs.count; i++)
        bytes += bytes_of(inputs.items[i]);
    for (int32_t i = 0; i < outputs->count; i++)
        bytes += bytes_of(outputs->items[i]);
    if (bytes > TC_MOST_PRECEDENT_BYTES)
        return;
    precedent p = {settings, TC_NEW(all->arena, const tc_array *, inputs.count), *outputs};
    p.outputs.items = TC_NEW(all->arena, tc_array *, outputs->count);
    for (int32_t i = 0; i < inputs.count; i++)
        p.inputs[i] = copy_of(inputs.items[i], all->arena);
    for (int32_t i = 0; i < outputs->count; i++)
        p.outputs.items[i] = copy_of(outputs->items[i], all->arena);
    all->by_step[step] = tc_arena_copy(all->arena, &p, sizeof p);
    all->bytes = bytes;
}

tc_status tc_evaluate_or_recall(tc_precedents *precedents, int32_t step, const tc_call *bound,
                                tc_settings settings, tc_arena *arena, tc_arrays *outputs,
                                tc_error *error) {
    if (!precedents || settings.unrounded || bound->table)
        return tc_evaluate(bound, settings, arena, outputs, error);
    array_list inputs = inputs_of(bound, arena);
    const precedent *earlier = precedents->by_step[step];
    if (earlier && are_only_bits(inputs) && applies(earlier, settings, inputs)) {
        *outputs = earlier->outputs;
        return TC_OK;
    }
    TC_TRY(tc_evaluate(bound, settings, arena, outputs, error));
    if (are_only_bits(inputs) && !outputs->follows_claims)
        keep(precedents, step, settings, inputs, outputs);
    return TC_OK;
}

/* Tensors, written out element by element. */
#include "fuzz/shrinker.h"

#include <tc/reference.h>

#include <inttypes.h>

static void set_data(tc_arena *arena, tc_json *entry, const tc_type *type, const void *elements) {
    int32_t count = (int32_t)tc_numel(type);
    tc_json *items = TC_NEW(arena, tc_json, count);
    for (int32_t i = 0; i < count; i++)
        items[i] = tc_json_of_element(tc_element_text(arena, type->dtype, elements, i));
    tc_json_set(arena, entry, "data", tc_json_of_items(TC_JSON_ARRAY, items, count));
}

tc_json tc_tensor_entry(tc_arena *arena, const tc_tensor *tensor, const void *elements) {
    tc_json entry = tc_json_of_type(arena, &tensor->type);
    if (elements && tc_numel(&tensor->type) <= TC_MAX_LITERAL_ELEMENTS)
        set_data(arena, &entry, &tensor->type, elements);
    else
        tc_json_set(arena, &entry, "fill", tc_json_of_string("random"));
    if (tensor->lod)
        tc_json_set(arena, &entry, "lod",
                    tc_json_of_integers(arena, tensor->lod, (int32_t)tensor->lod_count));
    return entry;
}

/* The tensors that an entry defines: one, or the members of a group. */
static int64_t members_of(const tc_json *entry) {
    const tc_json *shapes = tc_json_get(entry, "shapes");
    int64_t count = shapes ? shapes->count : 1;
    tc_error ignored;
    tc_json_integer(tc_json_get(entry, "count"), 1, INT32_MAX, &count, &ignored);
    return count;
}

/* All of them, where tc_source_elements would give one period. */
static const void *elements_of(tc_arena *arena, const tc_value *value) {
    const tc_type *type = &value->tensor.type;
    if (value->source->data)
        return value->source->data;
    void *elements = tc_arena_alloc(arena, tc_bytes(type));
    tc_fill_range(&value->source->fill, type->dtype, 0, tc_numel(type), elements);
    return elements;
}

static tc_json literal_of(tc_arena *arena, const tc_json *entry, const tc_value *value) {
    static const char *const kept[] = {"stop_gradient", "layout", "static_shape"};
    tc_json literal = tc_tensor_entry(arena, &value->tensor, elements_of(arena, value));
    for (size_t i = 0; i < TC_COUNT(kept); i++) {
        const tc_json *member = tc_json_get(entry, kept[i]);
        if (member)
            tc_json_set(arena, &literal, kept[i], *member);
    }
    literal.key = value->name;
    return literal;
}

/* The first values of a program are those of "tensors", in order. */
tc_status tc_literal_tensors(tc_shrinker *s, tc_json *tensors, tc_error *error) {
    tc_value *const *values = s->best.loaded.program.values.items;
    tc_json entries = tc_best_tensors(s);
    int32_t count = 0;
    int64_t numbers = 0;
    for (int32_t i = 0; i < entries.count; i++)
        for (int64_t left = members_of(&entries.items[i]); left > 0; left--, count++)
            numbers += tc_numel(&values[count]->tensor.type) + values[count]->tensor.lod_count;
    if (numbers > TC_MAX_LITERAL_ELEMENTS)
        return tc_fail(error, "it still has %" PRId64 " elements, and literal data has at most %d",
                       numbers, TC_MAX_LITERAL_ELEMENTS);
    tc_json *items = TC_NEW(&s->scratch, tc_json, count);
    for (int32_t i = 0, id = 0; i < entries.count; i++)
        for (int64_t left = members_of(&entries.items[i]); left > 0; left--, id++)
            items[id] = literal_of(&s->scratch, &entries.items[i], values[id]);
    *tensors = tc_json_of_items(TC_JSON_OBJECT, items, count);
    return TC_OK;
}

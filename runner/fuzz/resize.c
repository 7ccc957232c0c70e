/* Reductions of shapes. Tensors have to agree with each other, so several change at once. */
#include "fuzz/shrinker.h"

#include <stdlib.h>

/* Which dimensions change along with the one that is cut. */
typedef enum company {
    EQUAL,             /* all of its length */
    EQUAL_AND_NUMBERS, /* and that number wherever a step has it */
    ALIGNED,           /* those of its length that broadcast against it */
    ALIGNED_LONGER,    /* longer ones in that place, as the whole is that it is a part of */
    ALONE,
    COMPANY_COUNT
} company;

typedef struct cut {
    int32_t tensor;
    int from_right;             /* the axis; 1 is the last */
    int64_t length, new_length; /* a length of 1 is cut by dropping its axis */
    company along;
    int64_t first; /* of the slices that go */
} cut;

static int64_t slices_of(const cut *c) {
    return c->length - c->new_length;
}

/* Rank 0 for a group, whose shapes are left to prune.c. */
static tc_type shape_of(const tc_json *entry, const char *key) {
    tc_json shape = tc_json_member(entry, key, TC_JSON_ARRAY);
    tc_type type = {.rank = shape.count};
    tc_error ignored;
    for (int d = 0; d < type.rank; d++)
        tc_json_element(&shape.items[d], TC_INT64, &type.shape[d], &ignored);
    return type;
}

static void set_shape(tc_arena *arena, tc_json *entry, const char *key, const tc_type *type) {
    tc_json_set(arena, entry, key, tc_json_of_integers(arena, type->shape, type->rank));
}

/* ---- One axis of one tensor ---- */

static void cut_data(tc_arena *arena, tc_json *entry, const tc_type *type, int axis, const cut *c) {
    tc_json data = tc_json_member(entry, "data", TC_JSON_ARRAY);
    if (!data.count || data.count != tc_numel(type) || data.items[0].kind == TC_JSON_ARRAY)
        return;
    tc_json *kept = TC_NEW(arena, tc_json, data.count);
    int32_t count = 0;
    for (int32_t i = 0; i < data.count; i++) {
        int64_t slice = i / tc_extent(type, axis + 1, type->rank) % type->shape[axis];
        if (slice < c->first || slice >= c->first + slices_of(c))
            kept[count++] = data.items[i];
    }
    tc_json_set(arena, entry, "data", tc_json_of_items(TC_JSON_ARRAY, kept, count));
}

/* A block of a file can lose only its first slices or its last. */
static void cut_block(tc_arena *arena, tc_json *entry, int axis, const cut *c) {
    tc_type start = shape_of(entry, "start");
    if (axis >= start.rank || c->first > 0)
        return;
    start.shape[axis] += slices_of(c);
    set_shape(arena, entry, "start", &start);
}

static void cut_lod(tc_arena *arena, tc_json *entry, const cut *c) {
    tc_json lod = tc_json_member(entry, "lod", TC_JSON_ARRAY);
    int64_t *offsets = TC_NEW(arena, int64_t, lod.count);
    for (int32_t i = 0; i < lod.count; i++) {
        int64_t offset = lod.items[i].text ? (int64_t)strtod(lod.items[i].text, NULL) : 0;
        int64_t lowered = offset - slices_of(c);
        offsets[i] = offset <= c->first ? offset : lowered > c->first ? lowered : c->first;
    }
    if (lod.count)
        tc_json_set(arena, entry, "lod", tc_json_of_integers(arena, offsets, lod.count));
}

/* A length of 0 drops the axis. */
static void set_length(tc_arena *arena, tc_json *entry, const char *key, int axis, int64_t length) {
    tc_type type = shape_of(entry, key);
    if (axis >= type.rank)
        return;
    if (length && type.shape[axis] != TC_UNKNOWN_DIM)
        type.shape[axis] = length;
    type.rank -= length == 0;
    for (int d = axis; d < type.rank && length == 0; d++)
        type.shape[d] = type.shape[d + 1];
    set_shape(arena, entry, key, &type);
}

static void cut_axis(tc_arena *arena, tc_json *entry, int axis, const cut *c) {
    tc_type type = shape_of(entry, "shape");
    int64_t length = type.shape[axis] - slices_of(c);
    if (length)
        cut_data(arena, entry, &type, axis, c);
    if (length)
        cut_block(arena, entry, axis, c);
    if (length && axis == 0)
        cut_lod(arena, entry, c);
    set_length(arena, entry, "shape", axis, length);
    set_length(arena, entry, "static_shape", axis, length);
}

/* ---- All that go along ---- */

static bool goes_along(const cut *c, int32_t tensor, int from_right, int64_t length) {
    bool aligned = from_right == c->from_right;
    if (aligned && tensor == c->tensor)
        return true;
    if (c->along == ALIGNED_LONGER)
        return aligned && length > c->length && c->new_length;
    return length == c->length && c->along != ALONE && (aligned || c->along != ALIGNED);
}

static void cut_number(tc_arena *arena, tc_json *number, const void *context) {
    const cut *c = context;
    if (number->kind == TC_JSON_NUMBER && strtod(number->text, NULL) == (double)c->length)
        *number = tc_json_of_integer(arena, c->new_length);
}

static bool attempt_cut(tc_shrinker *s, const cut *c) {
    tc_arena *arena = &s->scratch;
    tc_json tensors = tc_best_tensors(s);
    tc_json steps = tc_best_steps(s);
    tc_json *entries = tc_arena_copy(arena, tensors.items, (size_t)tensors.count * sizeof *entries);
    tensors.items = entries;
    for (int32_t i = 0; i < tensors.count; i++) {
        tc_type type = shape_of(&entries[i], "shape");
        for (int d = type.rank - 1; d >= 0; d--)
            if (goes_along(c, i, type.rank - d, type.shape[d]))
                cut_axis(arena, &entries[i], d, c);
    }
    if (c->along == EQUAL_AND_NUMBERS && c->new_length)
        tc_json_edit_all(arena, &steps, cut_number, c);
    return tc_attempt_with(s, tensors, steps);
}

/* From the end of the axis or from its start. One slice of a short axis may go from anywhere. */
static bool attempt_in_any_company(tc_shrinker *s, cut c) {
    enum { SHORT = 64 };
    int64_t stride = !c.new_length || (slices_of(&c) == 1 && c.length <= SHORT) ? 1 : c.new_length;
    for (c.along = 0; c.along < COMPANY_COUNT && tc_has_time(s); c.along++)
        for (c.first = c.new_length; c.first >= 0; c.first -= stride)
            if (attempt_cut(s, &c))
                return true;
    return false;
}

static bool cut_once(tc_shrinker *s, int32_t tensor, int from_right) {
    tc_type type = shape_of(&tc_best_tensors(s).items[tensor], "shape");
    if (from_right > type.rank)
        return false;
    cut c = {tensor, from_right, type.shape[type.rank - from_right]};
    if (c.length == 1)
        return attempt_in_any_company(s, c);
    while (tc_next_smaller(c.length, &c.new_length))
        if (attempt_in_any_company(s, c))
            return true;
    return false;
}

/* A fault that depends on the number of elements may survive no cut of a single axis. */
static void flatten(tc_shrinker *s, int32_t tensor) {
    tc_json tensors = tc_best_tensors(s);
    tc_type model = shape_of(&tensors.items[tensor], "shape");
    tc_type flat = {.rank = 1, .shape = {tc_numel(&model)}};
    if (model.rank < 2)
        return;
    tc_json *entries =
        tc_arena_copy(&s->scratch, tensors.items, (size_t)tensors.count * sizeof *entries);
    tensors.items = entries;
    for (int32_t i = 0; i < tensors.count; i++) {
        tc_type type = shape_of(&entries[i], "shape");
        if (type.rank > 1 && tc_numel(&type) == flat.shape[0])
            set_shape(&s->scratch, &entries[i], "shape", &flat);
    }
    tc_attempt_with(s, tensors, tc_best_steps(s));
}

void tc_resize_tensors(tc_shrinker *s) {
    for (int32_t i = 0; i < tc_best_tensors(s).count && tc_has_time(s); i++) {
        flatten(s, i);
        for (int from_right = TC_MAX_RANK; from_right > 0;)
            from_right -= !cut_once(s, i, from_right);
    }
}

/* Reductions of one value of a case, with little regard for what it means. */
#include "fuzz/shrinker.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A place in the best case. Unlike a pointer, it outlasts an attempt. */
typedef struct place {
    int32_t items[TC_MAX_DEPTH];
    int depth;
} place;

static const tc_json *value_at(const tc_shrinker *s, const place *p) {
    const tc_json *json = &s->best.json;
    for (int i = 0; i < p->depth; i++)
        json = &json->items[p->items[i]];
    return json;
}

static tc_json replaced(tc_arena *arena, tc_json json, const place *p, int depth, tc_json value) {
    if (depth == p->depth) {
        value.key = json.key;
        return value;
    }
    int32_t at = p->items[depth];
    tc_json item = replaced(arena, json.items[at], p, depth + 1, value);
    tc_json_splice(arena, &json, at, at + 1, &item, 1);
    return json;
}

static bool attempt_at(tc_shrinker *s, const place *p, tc_json value) {
    return tc_attempt(s, replaced(&s->scratch, s->best.json, p, 0, value));
}

/* ---- Ranges of items: all at once, then halves, and so on down to single ones ---- */

typedef void (*range_reduction)(tc_shrinker *s, const place *p, int32_t from, int32_t to);

/* From the end, so that items which are still to come keep their positions. */
static void reduce_ranges(tc_shrinker *s, const place *p, range_reduction reduce) {
    for (int32_t size = value_at(s, p)->count; size > 0; size = size == 1 ? 0 : (size + 1) / 2)
        for (int32_t to = value_at(s, p)->count; to > 0 && tc_has_time(s); to -= size)
            reduce(s, p, to > size ? to - size : 0, to);
}

static void drop_range(tc_shrinker *s, const place *p, int32_t from, int32_t to) {
    tc_json parent = *value_at(s, p);
    tc_json_splice(&s->scratch, &parent, from, to, NULL, 0);
    attempt_at(s, p, parent);
}

/* 0 is simpler than 1, and 1 than all else. */
static int complexity_of(const char *text) {
    if (strcmp(text, "0") == 0 || strcmp(text, "false") == 0)
        return 0;
    return strcmp(text, "1") == 0 || strcmp(text, "true") == 0 ? 1 : 2;
}

static void level_range(tc_shrinker *s, const place *p, int32_t from, int32_t to) {
    for (int level = 0; level <= 1; level++) {
        tc_json data = *value_at(s, p);
        tc_json *items = NULL;
        for (int32_t i = from; i < to; i++) {
            if (!data.items[i].text || complexity_of(data.items[i].text) <= level)
                continue;
            if (!items)
                items = tc_arena_copy(&s->scratch, data.items, (size_t)data.count * sizeof *items);
            items[i] = tc_json_of_element(level ? "1" : "0");
        }
        if (!items || attempt_at(s, p, tc_json_of_items(TC_JSON_ARRAY, items, data.count)))
            return;
    }
}

/* ---- Numbers ---- */

static bool attempt_number(tc_shrinker *s, const place *p, int64_t number) {
    return attempt_at(s, p, tc_json_of_integer(&s->scratch, number));
}

static void round_number(tc_shrinker *s, const place *p) {
    enum { MOST_DIGITS = 4 };
    for (int digits = 1; digits <= MOST_DIGITS && value_at(s, p)->text; digits++) {
        const char *text = value_at(s, p)->text;
        const char *rounded = tc_format(&s->scratch, "%.*g", digits, strtod(text, NULL));
        if (value_at(s, p)->kind != TC_JSON_BOOL && strlen(rounded) < strlen(text) &&
            attempt_at(s, p, tc_json_of_element(rounded)))
            return;
    }
}

/* -1 is among the simplest, since in a shape or among sections it suits any length. */
static bool lower_number(tc_shrinker *s, const place *p) {
    int64_t number = 0;
    tc_error ignored;
    if (tc_json_integer(value_at(s, p), -INT64_MAX, INT64_MAX, &number, &ignored) != TC_OK)
        return attempt_number(s, p, 0) || attempt_number(s, p, 1) || attempt_number(s, p, 2);
    if (number && (attempt_number(s, p, 0) || (number > 1 && attempt_number(s, p, -1))))
        return true;
    for (int64_t lower = 0; tc_next_smaller(imaxabs(number), &lower);)
        if (attempt_number(s, p, number < 0 ? -lower : lower))
            return true;
    return false;
}

typedef struct exchange {
    const char *from, *to;
} exchange;

static void exchange_elements(tc_arena *arena, tc_json *data, const void *context) {
    const exchange *e = context;
    if (!data->key || strcmp(data->key, "data") != 0)
        return;
    tc_json *items = tc_arena_copy(arena, data->items, (size_t)data->count * sizeof *items);
    for (int32_t i = 0; i < data->count; i++)
        if (items[i].text && strcmp(items[i].text, e->from) == 0)
            items[i] = tc_json_of_element(e->to);
    data->items = items;
}

/* What matters of a long number, such as a key, may be only where else it occurs. */
static void simplify_element(tc_shrinker *s, place *p) {
    enum { LONG = 5 };
    static const char *const simple[] = {"1", "2", "3"};
    for (size_t i = 0; i < TC_COUNT(simple); i++) {
        const char *text = value_at(s, p)->text;
        tc_json candidate = s->best.json;
        if (!text || strlen(text) <= LONG)
            break;
        tc_json_edit_all(&s->scratch, &candidate, exchange_elements, &(exchange){text, simple[i]});
        tc_attempt(s, candidate);
    }
    round_number(s, p);
}

/* {"tensor": "t"} becomes the one element of t, or all of them. */
static bool inline_attribute(tc_shrinker *s, const place *p) {
    tc_json tensors = tc_best_tensors(s);
    const tc_json *name = tc_json_get(value_at(s, p), "tensor");
    const tc_json *data =
        name && name->text ? tc_json_get(tc_json_get(&tensors, name->text), "data") : NULL;
    return data &&
           ((data->count == 1 && attempt_at(s, p, data->items[0])) || attempt_at(s, p, *data));
}

/* ---- The walks ---- */

static bool is_data(const tc_shrinker *s, const place *p) {
    enum { DEPTH_OF_DATA = 3 };
    const char *key = value_at(s, p)->key;
    return p->depth == DEPTH_OF_DATA && key && strcmp(key, "data") == 0;
}

/* It keeps its "shape" and "start", by which resize.c cuts it. */
static bool is_from_file(const tc_shrinker *s, const place *p) {
    enum { DEPTH_OF_TENSOR = 2 };
    return p->depth == DEPTH_OF_TENSOR && tc_json_get(value_at(s, p), "file");
}

/* From the end: steps come after the tensors, and with fewer steps fewer tensors are needed. */
static void visit_items(tc_shrinker *s, place *p, void (*visit)(tc_shrinker *s, place *p)) {
    for (int32_t i = value_at(s, p)->count - 1; i >= 0 && p->depth < TC_MAX_DEPTH && tc_has_time(s);
         i--) {
        p->items[p->depth++] = i;
        visit(s, p);
        p->depth--;
    }
}

static void prune_structure(tc_shrinker *s, place *p) {
    if (is_data(s, p) || is_from_file(s, p) || inline_attribute(s, p))
        return;
    reduce_ranges(s, p, drop_range);
    visit_items(s, p, prune_structure);
}

static void prune_numbers(tc_shrinker *s, place *p) {
    if (is_data(s, p)) {
        reduce_ranges(s, p, level_range);
        visit_items(s, p, simplify_element);
    } else if (value_at(s, p)->kind == TC_JSON_NUMBER) {
        while (lower_number(s, p))
            ;
        round_number(s, p);
    } else {
        visit_items(s, p, prune_numbers);
    }
}

void tc_prune_structure(tc_shrinker *s) {
    prune_structure(s, &(place){0});
}

void tc_prune_numbers(tc_shrinker *s) {
    prune_numbers(s, &(place){0});
}

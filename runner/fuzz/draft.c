#include "fuzz/draft.h"
#include "judge/ledger.h"
#include "loader/files.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char origin[] = "(generated)";

tc_json tc_json_of(tc_arena *arena, const char *format, ...) {
    tc_text text = {arena};
    va_list arguments;
    va_start(arguments, format);
    tc_text_vprintf(&text, format, arguments);
    va_end(arguments);
    for (char *quote = text.data; (quote = strchr(quote, '\''));)
        *quote = '"';
    tc_json json;
    tc_error error;
    tc_status status = tc_json_parse(origin, text.data, text.length, arena, &json, &error);
    assert(status == TC_OK);
    return status == TC_OK ? json : TC_NO_MEMBERS;
}

tc_json tc_json_of_items(tc_json_kind kind, const tc_json *items, int32_t count) {
    return (tc_json){kind, count, items, .file = origin};
}

tc_json tc_json_of_string(const char *text) {
    return (tc_json){TC_JSON_STRING, .text = text, .file = origin};
}

tc_json tc_json_of_element(const char *text) {
    tc_json json = tc_json_of_string(text);
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
        json.kind = TC_JSON_BOOL;
    else if (!text[strspn(text, "0123456789+-.e")] && strcmp(text, "-0") != 0)
        json.kind = TC_JSON_NUMBER;
    return json;
}

tc_json tc_json_of_integer(tc_arena *arena, int64_t value) {
    return tc_json_of_element(tc_format(arena, "%" PRId64, value));
}

tc_json tc_json_of_integers(tc_arena *arena, const int64_t *values, int32_t count) {
    tc_json *items = TC_NEW(arena, tc_json, count);
    for (int32_t i = 0; i < count; i++)
        items[i] = tc_json_of_integer(arena, values[i]);
    return tc_json_of_items(TC_JSON_ARRAY, items, count);
}

tc_json tc_json_of_type(tc_arena *arena, const tc_type *type) {
    tc_json json = TC_NO_MEMBERS;
    tc_json_set(arena, &json, "dtype", tc_json_of_string(tc_dtype_name(type->dtype)));
    tc_json_set(arena, &json, "shape", tc_json_of_integers(arena, type->shape, type->rank));
    return json;
}

static const char *copy_of_text(tc_arena *arena, const char *text) {
    return text ? tc_arena_copy(arena, text, strlen(text) + 1) : NULL;
}

tc_json tc_json_copy(tc_arena *arena, const tc_json *json) {
    tc_json *items = json->count ? TC_NEW(arena, tc_json, json->count) : NULL;
    tc_json copy = tc_json_of_items(json->kind, items, 0);
    copy.key = copy_of_text(arena, json->key);
    copy.text = copy_of_text(arena, json->text);
    for (int32_t i = 0; i < json->count; i++)
        if (json->items[i].kind != TC_JSON_NULL)
            items[copy.count++] = tc_json_copy(arena, &json->items[i]);
    return copy;
}

tc_json tc_json_member(const tc_json *object, const char *key, tc_json_kind kind) {
    const tc_json *member = tc_json_get(object, key);
    return member && member->kind == kind ? *member : tc_json_of_items(kind, NULL, 0);
}

/* ---- Editing ---- */

void tc_json_splice(tc_arena *arena, tc_json *parent, int32_t from, int32_t to,
                    const tc_json *items, int32_t count) {
    int32_t total = parent->count - (to - from) + count;
    tc_json *spliced = TC_NEW(arena, tc_json, total);
    for (int32_t i = 0; i < total; i++)
        spliced[i] = i < from           ? parent->items[i]
                     : i < from + count ? items[i - from]
                                        : parent->items[i - from - count + to];
    parent->items = spliced;
    parent->count = total;
}

void tc_json_append(tc_arena *arena, tc_json *list, tc_json item) {
    item.key = NULL;
    tc_json_splice(arena, list, list->count, list->count, &item, 1);
}

/* Gives the place of `key` to one member or to none. A new key goes last. */
static void replace_member(tc_arena *arena, tc_json *object, const char *key,
                           const tc_json *member) {
    int32_t at = 0;
    while (at < object->count && strcmp(object->items[at].key, key) != 0)
        at++;
    tc_json_splice(arena, object, at, at + (at < object->count), member, member != NULL);
}

void tc_json_set(tc_arena *arena, tc_json *object, const char *key, tc_json value) {
    value.key = key;
    replace_member(arena, object, key, &value);
}

void tc_json_remove(tc_arena *arena, tc_json *object, const char *key) {
    replace_member(arena, object, key, NULL);
}

void tc_json_edit_all(tc_arena *arena, tc_json *json, tc_json_editor edit, const void *context) {
    const char *key = json->key;
    if (json->count) {
        tc_json *items = tc_arena_copy(arena, json->items, (size_t)json->count * sizeof *items);
        for (int32_t i = 0; i < json->count; i++)
            tc_json_edit_all(arena, &items[i], edit, context);
        json->items = items;
    }
    edit(arena, json, context);
    json->key = key;
}

/* ---- Whole cases ---- */

/* A draft has no folder, and the shrinker cuts a block by editing its "shape" and "start". */
static void anchor_file(tc_arena *arena, tc_json *tensor) {
    const tc_json *name = tc_json_get(tensor, "file");
    char *path = name && name->text ? realpath(tc_path_of_file(name, arena), NULL) : NULL;
    tc_npy npy;
    tc_error ignored;
    if (path && tc_npy_open(path, &npy, &ignored) == TC_OK) {
        static const int64_t corner[TC_MAX_RANK] = {0};
        int rank = npy.type.rank;
        tc_json_set(arena, tensor, "file", tc_json_of_string(tc_format(arena, "%s", path)));
        if (!tc_json_get(tensor, "shape") && !tc_json_get(tensor, "shapes"))
            tc_json_set(arena, tensor, "shape", tc_json_of_integers(arena, npy.type.shape, rank));
        if (!tc_json_get(tensor, "start"))
            tc_json_set(arena, tensor, "start", tc_json_of_integers(arena, corner, rank));
    }
    free(path);
}

static void anchor_files(tc_arena *arena, tc_json *draft) {
    tc_json tensors = tc_json_member(draft, "tensors", TC_JSON_OBJECT);
    if (!tc_may_name_files(&tensors))
        return;
    tc_json *entries = tc_arena_copy(arena, tensors.items, (size_t)tensors.count * sizeof *entries);
    tensors.items = entries;
    for (int32_t i = 0; i < tensors.count; i++)
        anchor_file(arena, &entries[i]);
    tc_json_set(arena, draft, "tensors", tensors);
}

tc_status tc_draft_of(const tc_entry *entry, tc_arena *arena, tc_json *json, tc_error *error) {
    static const char *const dropped[] = {"name", "about", "covers", "matrix", "expect"};
    tc_json draft = *entry->json;
    for (size_t i = 0; i < TC_COUNT(dropped); i++)
        tc_json_remove(arena, &draft, dropped[i]);
    TC_TRY(tc_substitute(entry->matrix, entry->combination, arena, &draft, error));
    anchor_files(arena, &draft);
    tc_json name = tc_json_of_string(entry->id);
    name.key = "name";
    tc_json_splice(arena, &draft, 0, 0, &name, 1);
    *json = tc_json_copy(arena, &draft);
    return TC_OK;
}

tc_status tc_load_draft(const tc_json *json, const tc_limits *limits, tc_arena *arena,
                        tc_case *loaded, tc_error *error) {
    static const tc_matrix no_matrix = {.combinations = 1};
    const tc_json *name;
    int tier = TC_TIER_QUICK;
    TC_TRY(tc_json_require(json, "name", &name, error));
    TC_TRY(tc_json_choice(tc_json_get(json, "tier"), "tier", tc_tier_names, &tier, error));
    tc_entry entry = {.id = name->text,
                      .name = name->text,
                      .tier = (tc_tier)tier,
                      .json = tc_arena_copy(arena, json, sizeof *json),
                      .matrix = &no_matrix};
    const tc_entry *kept = tc_arena_copy(arena, &entry, sizeof entry);
    return limits ? tc_load_case_within(kept, *limits, arena, loaded, error)
                  : tc_load_case(kept, arena, loaded, error);
}

tc_status tc_rehearse(const tc_case *loaded, tc_error *error) {
    return tc_needs_rehearsal(loaded) ? tc_interpret(loaded, TC_PROFILE_STANDARD, NULL, NULL, error)
                                      : TC_OK;
}

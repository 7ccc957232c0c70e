#include "loader/files.h"

#include <stdio.h>
#include <string.h>

const char *tc_path_of_file(const tc_json *name, tc_arena *arena) {
    const char *slash = name->text[0] == '/' ? NULL : strrchr(name->file, '/');
    return tc_format(arena, "%.*s%s", slash ? (int)(slash + 1 - name->file) : 0, name->file,
                     name->text);
}

/* Opens an error that is already set with a place in the case, and the file's path. */
static tc_status blame(const tc_json *at, const tc_stored *stored, tc_error *error) {
    return tc_json_fail(at, error, "%s: %s", stored->npy.path, error->message);
}

#define fail_at(at, stored, error, ...)                                                            \
    (tc_error_printf(error, __VA_ARGS__), blame(at, stored, error))

static tc_status settle_dtype(const tc_json *given, tc_stored *stored, tc_error *error) {
    const char *stand_in = stored->npy.stand_in;
    tc_dtype found = stored->npy.type.dtype;
    if (!given && stand_in)
        return fail_at(stored->name, stored, error,
                       "the suite has no %s; if these are the bits of bfloat16, say \"dtype\": "
                       "\"bfloat16\"",
                       stand_in);
    tc_dtype wanted = stored->type.dtype = given ? stored->type.dtype : found;
    if (wanted == found || (wanted == TC_BFLOAT16 && found == TC_INT16))
        return TC_OK;
    return fail_at(given, stored, error,
                   "it holds %s, not %s; elements are never converted, but a `cast` step can",
                   stand_in ? stand_in : tc_dtype_name(found), tc_dtype_name(wanted));
}

static tc_status settle_block(const tc_json *start, tc_arena *arena, tc_stored *stored,
                              tc_error *error) {
    const tc_type *whole = &stored->npy.type;
    TC_TRY(tc_json_expect(start, TC_JSON_ARRAY, error));
    if (start->count != whole->rank || stored->type.rank != whole->rank)
        return fail_at(start, stored, error, "it holds %s, so \"start\" and \"shape\" have rank %d",
                       tc_type_text(arena, whole), whole->rank);
    for (int d = 0; d < whole->rank; d++) {
        TC_TRY(tc_json_integer(&start->items[d], 0, INT64_MAX, &stored->start[d], error));
        if (stored->type.shape[d] > whole->shape[d] - stored->start[d])
            return fail_at(&start->items[d], stored, error,
                           "it holds %s, and the block passes the end of axis %d",
                           tc_type_text(arena, whole), d);
    }
    return TC_OK;
}

static tc_status settle_shape(const tc_json *shape, const tc_json *start, tc_arena *arena,
                              tc_stored *stored, tc_error *error) {
    tc_type whole = stored->npy.type;
    whole.dtype = stored->type.dtype;
    if (start && !shape)
        return tc_json_fail(start, error, "\"start\" needs the \"shape\" of the block");
    if (start)
        return settle_block(start, arena, stored, error);
    if (shape && !tc_type_equal(&whole, &stored->type))
        return fail_at(shape, stored, error, "it holds %s, not %s; \"start\" takes a block of it",
                       tc_type_text(arena, &whole), tc_type_text(arena, &stored->type));
    stored->type = whole;
    return TC_OK;
}

tc_status tc_find_stored(const tc_json *json, const tc_json *shape, tc_arena *arena,
                         tc_stored *stored, tc_error *error) {
    const tc_json *name = stored->name = tc_json_get(json, "file");
    TC_TRY(tc_json_expect(name, TC_JSON_STRING, error));
    if (tc_npy_open(tc_path_of_file(name, arena), &stored->npy, error) != TC_OK)
        return fail_at(name, stored, error, "%s%s", error->message,
                       strpbrk(name->text, "\\\b\f\n\r\t") ? "; put / between folders" : "");
    TC_TRY(settle_dtype(tc_json_get(json, "dtype"), stored, error));
    TC_TRY(settle_shape(shape, tc_json_get(json, "start"), arena, stored, error));
    if (tc_numel(&stored->type) <= TC_MAX_TENSOR_ELEMENTS)
        return TC_OK;
    return fail_at(
        name, stored, error,
        "%s is past the limit of 2^26 elements; take a block with \"start\" and \"shape\"",
        tc_type_text(arena, &stored->type));
}

tc_status tc_load_stored(const tc_stored *stored, tc_arena *arena, const void **data,
                         tc_error *error) {
    void *elements = tc_arena_try(arena, tc_bytes(&stored->type));
    *data = elements;
    if (!elements)
        return fail_at(stored->name, stored, error, "there is no memory for this tensor");
    if (tc_npy_read(&stored->npy, stored->start, stored->type.shape, elements, error) != TC_OK)
        return blame(stored->name, stored, error);
    return TC_OK;
}

/* ---- The digest ---- */

bool tc_may_name_files(const tc_json *json) {
    for (int32_t i = 0; i < json->count; i++) {
        const tc_json *item = &json->items[i];
        if ((item->key && strcmp(item->key, "file") == 0) || tc_may_name_files(item))
            return true;
    }
    return false;
}

static uint64_t digest_of_file(const char *path) {
    tc_npy npy;
    tc_error ignored;
    uint64_t digest = TC_HASH_START;
    FILE *file = tc_npy_open(path, &npy, &ignored) == TC_OK ? fopen(path, "rbe") : NULL;
    if (!file)
        return 0;
    char piece[1 << 16];
    for (size_t got = sizeof piece; got == sizeof piece;) {
        got = fread(piece, 1, sizeof piece, file);
        digest = tc_hash(digest, piece, got);
    }
    fclose(file);
    return digest;
}

/* `known` maps a path to its digest, so that a matrix reads each file once. */
static void digest_member(tc_suite *suite, const tc_entry *entry, const char *key,
                          tc_names *known) {
    const tc_json *member = tc_json_get(entry->json, key);
    tc_json tensors = member ? *member : (tc_json){0};
    tc_arena scratch = {0};
    tc_error ignored;
    bool is_valid =
        tc_substitute(entry->matrix, entry->combination, &scratch, &tensors, &ignored) == TC_OK;
    for (int32_t i = 0; is_valid && i < tensors.count; i++) {
        const tc_json *name = tc_json_get(&tensors.items[i], "file");
        if (!name || name->kind != TC_JSON_STRING)
            continue;
        const char *path = tc_path_of_file(name, &scratch);
        uint64_t *digest = tc_names_get(known, path);
        if (!digest) {
            digest = TC_NEW(known->arena, uint64_t, 1);
            *digest = digest_of_file(path);
            tc_names_put(known, tc_format(known->arena, "%s", path), digest);
        }
        suite->digest = tc_hash(suite->digest, digest, sizeof *digest);
    }
    tc_arena_free(&scratch);
}

void tc_digest_files(tc_suite *suite, size_t first) {
    tc_arena arena = {0};
    tc_names known = {&arena};
    for (size_t i = first; i < suite->count; i++) {
        digest_member(suite, &suite->entries[i], "tensors", &known);
        digest_member(suite, &suite->entries[i], "expect", &known);
    }
    tc_arena_free(&arena);
}

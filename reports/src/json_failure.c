/* A failure in report.json, and the texts that failures share. */
#include "json_tree.h"

#include <stdlib.h>
#include <string.h>

static void put_map(builder *b, cJSON *mismatch, const tc_error_map *map) {
    cJSON *object = put(b, mismatch, "map", cJSON_CreateObject());
    cJSON *axes = put(b, object, "axes", cJSON_CreateArray());
    for (size_t d = 0; d < map->axis_count; d++) {
        cJSON *axis = put(b, axes, NULL, cJSON_CreateObject());
        put_text(b, axis, "name", map->axes[d].name);
        put_integer(b, axis, "size", map->axes[d].size);
        put_text(b, axis, "bins", map->axes[d].bins);
    }
    if (map->row_count) {
        put_integer(b, object, "down", map->down);
        put_integer(b, object, "across", map->across);
        put_texts(b, object, "rows", map->rows, map->row_count);
    }
}

static void put_mismatch(builder *b, cJSON *failure, const tc_mismatch *mismatch) {
    cJSON *object = put(b, failure, "mismatch", cJSON_CreateObject());
    put_text(b, object, "output", mismatch->output);
    put_text(b, object, "index", mismatch->index);
    put_text(b, object, "expected", mismatch->expected);
    put_text(b, object, "actual", mismatch->actual);
    put_text(b, object, "allowed", mismatch->allowed);
    put_integer(b, object, "wrong", mismatch->wrong);
    put_integer(b, object, "total", mismatch->total);
    put_text(b, object, "where", mismatch->where);
    if (mismatch->map)
        put_map(b, object, mismatch->map);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void put_reproducer(builder *b, cJSON *failure, const tc_reproducer *reproducer,
                           const tc_case_texts *texts) {
    cJSON *object = put(b, failure, "reproducer", cJSON_CreateObject());
    cJSON *places = put(b, object, "texts", cJSON_CreateArray());
    for (size_t i = 0; i < reproducer->text_count; i++) {
        const char **found =
            (const char **)bsearch((const void *)&reproducer->texts[i], (const void *)texts->items,
                                   texts->count, sizeof *texts->items, by_text);
        put_integer(b, places, NULL, found - texts->items);
    }
    if (reproducer->file_count)
        put_texts(b, object, "files", reproducer->files, reproducer->file_count);
}

void tc_put_failure(builder *b, cJSON *entry, const tc_failure *failure,
                    const tc_case_texts *texts) {
    cJSON *object = put(b, entry, "failure", cJSON_CreateObject());
    put_text(b, object, "diagnosis", failure->diagnosis);
    if (failure->step)
        put_integer(b, object, "step", failure->step);
    put_text(b, object, "call", failure->call);
    put_text(b, object, "rule", failure->rule);
    if (failure->mismatch)
        put_mismatch(b, object, failure->mismatch);
    put_text(b, object, "log", failure->log);
    put_text(b, object, "repeat", failure->repeat);
    if (failure->reproducer)
        put_reproducer(b, object, failure->reproducer, texts);
}

tc_case_texts tc_gather_case_texts(const tc_result *results, size_t count, tc_arena *arena) {
    tc_case_texts all = {0};
    for (size_t i = 0; i < count; i++) {
        const tc_reproducer *own = results[i].failure ? results[i].failure->reproducer : NULL;
        for (size_t j = 0; own && j < own->text_count; j++)
            TC_PUSH(arena, all.items, all.count, own->texts[j]);
    }
    if (!all.count)
        return all;
    qsort((void *)all.items, all.count, sizeof *all.items, by_text);
    size_t distinct = 1;
    for (size_t i = 1; i < all.count; i++)
        if (strcmp(all.items[i], all.items[distinct - 1]) != 0)
            all.items[distinct++] = all.items[i];
    all.count = distinct;
    return all;
}

void tc_put_case_texts(builder *b, cJSON *head, const tc_case_texts *texts) {
    cJSON *list = texts->count ? put(b, head, "case_texts", cJSON_CreateArray()) : NULL;
    for (size_t i = 0; i < texts->count; i++)
        put(b, list, NULL,
            cJSON_CreateStringReference(tc_printable_json(&b->strings, texts->items[i])));
}

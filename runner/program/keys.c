/* Keys and rows on their way into and out of a table. */
#include "program/program.h"

#include <tc/table.h>

#include <stdlib.h>
#include <string.h>

typedef struct entry {
    uint64_t key;
    int64_t index;
} entry;

static int by_key(const void *left, const void *right) {
    const entry *a = left;
    const entry *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->index > b->index) - (a->index < b->index);
}

bool tc_sort_rows(tc_keyed_rows *rows, int32_t width, bool distinct, tc_arena *arena) {
    size_t count = (size_t)rows->count;
    size_t row_bytes = rows->rows ? (size_t)width * sizeof(float) : 0;
    entry *entries = tc_arena_try(arena, count * sizeof *entries);
    uint64_t *keys = tc_arena_try(arena, count * sizeof *keys);
    char *data = tc_arena_try(arena, count * row_bytes);
    if (!entries || !keys || !data)
        return false;
    for (size_t i = 0; i < count; i++)
        entries[i] = (entry){rows->keys[i], (int64_t)i};
    qsort(entries, count, sizeof *entries, by_key);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (distinct &&
            (!entries[i].key || (i + 1 < count && entries[i + 1].key == entries[i].key)))
            continue;
        if (row_bytes)
            memcpy(data + kept * row_bytes, rows->rows + entries[i].index * width, row_bytes);
        keys[kept++] = entries[i].key;
    }
    *rows = (tc_keyed_rows){(int64_t)kept, keys, row_bytes ? (float *)data : NULL};
    return true;
}

static void *elements_of(const tc_value *value, tc_arena *arena) {
    return tc_source_elements(value->source, &value->tensor.type, arena);
}

bool tc_rows_to_import(const tc_step *step, tc_arena *arena, tc_keyed_rows *rows) {
    tc_value *const *operands = step->operands.items;
    *rows = (tc_keyed_rows){0};
    if (step->operands.count == 1)
        return true;
    rows->count = tc_numel(&operands[1]->tensor.type);
    rows->keys = elements_of(operands[1], arena);
    rows->rows = step->operands.count > 2 ? elements_of(operands[2], arena) : NULL;
    return rows->keys && (rows->rows || step->operands.count == 2) &&
           tc_sort_rows(rows, tc_row_layout_of(&operands[0]->table->config).width, true, arena);
}

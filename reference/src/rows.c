/* Making, importing and comparing the rows of a table. */
#include "array.h"

#include <tc/rows.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static tc_type type_for(const tc_table_config *config, int64_t count) {
    return (tc_type){TC_FLOAT32, 2, {count, tc_row_layout_of(config).width}};
}

tc_rows *tc_rows_of(const tc_table_config *config, int64_t count, uint64_t *keys, float *data,
                    tc_arena *arena) {
    tc_type type = type_for(config, count);
    tc_rows rows = {count, keys, tc_array_of(arena, &type, data)};
    return tc_arena_copy(arena, &rows, sizeof rows);
}

int64_t tc_find_row(const tc_rows *rows, uint64_t key) {
    int64_t low = 0;
    for (int64_t high = rows->count; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (rows->keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low < rows->count && rows->keys[low] == key ? low : -1;
}

tc_rows *tc_import_rows(const tc_table *table, int64_t count, const uint64_t *keys,
                        const float *data, tc_arena *arena) {
    const tc_rows *old = table->state;
    tc_type room = type_for(&table->config, old->count + count);
    size_t width = (size_t)room.shape[1];
    if (tc_numel(&room) > TC_MAX_TABLE_ELEMENTS)
        return NULL;
    tc_rows *rows = TC_NEW(arena, tc_rows, 1);
    rows->keys = tc_arena_try(arena, (size_t)room.shape[0] * sizeof(uint64_t));
    rows->open = tc_arena_try(arena, (size_t)room.shape[0]);
    rows->array = tc_array_new(arena, &room, false);
    if (!rows->keys || !rows->open || !rows->array)
        return NULL;
    for (int64_t i = 0, j = 0; i < old->count || j < count; rows->count++) {
        bool is_old = j == count || (i < old->count && old->keys[i] <= keys[j]);
        bool is_given = i == old->count || (j < count && keys[j] <= old->keys[i]);
        float *row = (float *)rows->array->tensor.memory + (size_t)rows->count * width;
        if (is_given && data)
            memcpy(row, data + (size_t)j * width, width * sizeof *row);
        else if (is_old)
            memcpy(row, (float *)old->array->tensor.memory + (size_t)i * width,
                   width * sizeof *row);
        else
            tc_new_row(&table->config, row);
        rows->keys[rows->count] = is_old ? old->keys[i] : keys[j];
        i += is_old;
        j += is_given;
    }
    rows->array->tensor.type.shape[0] = rows->count;
    return rows;
}

/* ---- The verdict ---- */

static tc_array row_of(const tc_array *rows, int64_t index) {
    int64_t width = tc_type_of(rows)->shape[1];
    size_t first = (size_t)(index * width);
    tc_array row = {
        tc_tensor_of(&(tc_type){TC_FLOAT32, 1, {width}}, (float *)rows->tensor.memory + first)};
    if (rows->flags) {
        row.flags = rows->flags + first;
        row.low = (float *)rows->low + first;
        row.high = (float *)rows->high + first;
    }
    return row;
}

static int ascending(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The Kolmogorov-Smirnov statistic, against the limit that a uniform source passes with a
 * probability of 2·e^(-2·14.2), or 1e-12. */
static void judge_draws(float *draws, float range, tc_row_comparison *found) {
    double count = (double)found->drawn;
    if (found->drawn == 0 || !isnormal(range / (1 << 24)))
        return;
    qsort(draws, (size_t)found->drawn, sizeof *draws, ascending);
    for (int64_t i = 0; i < found->drawn; i++) {
        double at = draws[i] / (double)range;
        double gap = fmax(at - (double)i / count, (double)(i + 1) / count - at);
        if (gap > found->distance) /* a second fmax makes GCC 12 for aarch64 crash */
            found->distance = gap;
    }
    found->limit = sqrt(14.2 / count);
    found->fault = found->distance > found->limit ? TC_NOT_UNIFORM : TC_ROWS_AGREE;
}

static void note_fault(tc_row_comparison *found, tc_row_fault fault, uint64_t key) {
    if (found->fault == TC_ROWS_AGREE) {
        found->fault = fault;
        found->key = key;
    }
}

tc_row_comparison tc_compare_rows(const tc_table_config *config, const tc_rows *expected,
                                  const tc_rows *actual, const void *poison, tc_arena *arena) {
    tc_row_comparison found = {0};
    float *draws = NULL;
    for (int64_t j = 0; j < actual->count; j++)
        if (tc_find_row(expected, actual->keys[j]) < 0 ||
            (j && actual->keys[j] == actual->keys[j - 1]))
            note_fault(&found, TC_ROW_UNEXPECTED, actual->keys[j]);
    for (int64_t i = 0; i < expected->count; i++) {
        int64_t j = tc_find_row(actual, expected->keys[i]);
        uint8_t open = expected->open ? expected->open[i] : 0;
        if (j < 0 && !(open & TC_MAY_BE_GONE))
            note_fault(&found, TC_ROW_MISSING, expected->keys[i]);
        if (j < 0)
            continue;
        const float *row = row_of(actual->array, j).tensor.memory;
        bool is_pending = (open & TC_EMBEDX_PENDING) && row[TC_ROW_HAS_EMBEDX] == 0;
        tc_array allowed = row_of(is_pending ? expected->otherwise : expected->array, i);
        tc_comparison elements = tc_compare(&allowed, row, poison);
        bool is_drawn = (open & TC_EMBEDX_DRAWN) && !is_pending;
        for (int32_t k = 0; is_drawn && k < config->embedx_dim; k++)
            TC_PUSH(arena, draws, found.drawn, row[TC_ROW_EMBEDX + k]);
        found.elements.wrong += elements.wrong;
        found.elements.blunt += is_drawn ? 0 : elements.blunt; /* draws are judged together */
        tc_add_budget(&found.elements, elements.has_budget && !is_drawn,
                      is_drawn ? 0 : elements.budget_used);
        if (elements.wrong && found.fault == TC_ROWS_AGREE) {
            note_fault(&found, TC_ROW_WRONG, expected->keys[i]);
            found.allowed = tc_arena_copy(arena, &allowed, sizeof allowed);
            found.actual = row;
            found.is_drawn = is_drawn;
            found.elements.worst = elements.worst;
        }
    }
    if (found.fault == TC_ROWS_AGREE)
        judge_draws(draws, config->mf_initial_range, &found);
    return found;
}

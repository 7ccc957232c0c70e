/* The life of a sparse table, but for its pulls and pushes, which are calls. */
#include "worker/session.h"

#include <tc/table.h>

#include <string.h>

static const int64_t max_exported_floats = INT64_C(1) << 30;
enum { GUARD_FLOATS = 1024 };

/* Poisoned room between two guards, which are poisoned too. NULL if there is no memory. */
static float *guarded_room(size_t floats, tc_arena *arena) {
    float *room = tc_arena_try(arena, (floats + 2 * GUARD_FLOATS) * sizeof *room);
    for (size_t i = 0; room && i < floats + 2 * GUARD_FLOATS; i++)
        memcpy(&room[i], tc_poison(TC_FLOAT32), sizeof *room);
    return room ? room + GUARD_FLOATS : NULL;
}

static bool guards_are_intact(const void *room, size_t floats) {
    const char *before = (const char *)room - GUARD_FLOATS * sizeof(float);
    const char *after = (const char *)room + floats * sizeof(float);
    for (size_t at = 0; at < GUARD_FLOATS * sizeof(float); at += sizeof(float))
        if (memcmp(before + at, tc_poison(TC_FLOAT32), sizeof(float)) != 0 ||
            memcmp(after + at, tc_poison(TC_FLOAT32), sizeof(float)) != 0)
            return false;
    return true;
}

static tc_status export_rows(tc_session *s, const tc_table *table, tc_arena *arena,
                             tc_keyed_rows *rows, tc_error *error) {
    const tc_tables *tables = s->backend->tables;
    const char *name = tc_value_of_table(table)->name;
    int32_t width = tc_row_layout_of(&table->config).width;
    TC_TRY(tc_wait(s, error));
    TC_TRY(tables->count_rows(s->backend->context, table, &rows->count, error));
    if (rows->count < 0 || rows->count > max_exported_floats / width)
        return tc_fail(error, "%s has %lld rows", name, (long long)rows->count);
    size_t key_floats = (size_t)rows->count * (sizeof(uint64_t) / sizeof(float));
    size_t row_floats = (size_t)rows->count * (size_t)width;
    rows->keys = (uint64_t *)guarded_room(key_floats, arena);
    rows->rows = guarded_room(row_floats, arena);
    if (!rows->keys || !rows->rows)
        return tc_fail(error, "no memory to export %s", name);
    TC_TRY(tables->export_rows(s->backend->context, table, rows->keys, rows->rows, error));
    if (!guards_are_intact(rows->keys, key_floats) || !guards_are_intact(rows->rows, row_floats)) {
        tc_violate(s, TC_OVERRUN, "the export of %s wrote outside its %lld rows", name,
                   (long long)rows->count);
        return tc_fail(error, "it overran");
    }
    return tc_sort_rows(rows, width, false, arena) ? TC_OK
                                                   : tc_fail(error, "no memory to sort rows");
}

static tc_status import_rows(tc_session *s, const tc_step *step, tc_arena *arena, tc_error *error) {
    const tc_value *last = step->operands.items[step->operands.count - 1];
    tc_keyed_rows rows;
    if (step->operands.count == 1)
        return TC_OK;
    if (last->table)
        TC_TRY(export_rows(s, last->table, arena, &rows, error));
    else if (!tc_rows_to_import(step, arena, &rows))
        return tc_fail(error, "no memory for the rows");
    return s->backend->tables->import_rows(s->backend->context, step->operands.items[0]->table,
                                           rows.count, rows.keys, rows.rows, error);
}

tc_status tc_run_table_action(tc_session *s, const tc_step *step, tc_error *error) {
    const tc_tables *tables = s->backend->tables;
    tc_table *table = step->operands.items[0]->table;
    if (!tables)
        return tc_unsupported(error, "the backend has no sparse tables");
    if (step->action == TC_DO_SHRINK)
        return tables->shrink(s->backend->context, table, error);
    if (step->action == TC_DO_CREATE_TABLE) {
        TC_TRY(tables->create(s->backend->context, table, error));
        TC_PUSH(&s->arena, s->tables, s->table_count, table);
    }
    tc_arena arena = {0};
    tc_status status = import_rows(s, step, &arena, error);
    tc_arena_free(&arena);
    return status;
}

static void send_bytes(tc_session *s, int32_t index, const void *bytes, size_t count) {
    for (size_t sent = 0; sent < count; sent += TC_MAX_PIECE)
        tc_emit(s, TC_EVENT_DATA, index, (const char *)bytes + sent,
                count - sent < TC_MAX_PIECE ? count - sent : TC_MAX_PIECE);
}

tc_status tc_send_tables(tc_session *s, const tc_step *step, tc_status status, tc_error *error) {
    bool is_judged = status == TC_OK || status == TC_INVALID;
    for (int32_t i = 0; i < step->tables.count && is_judged && !s->stopped; i++) {
        const tc_table *table = step->tables.items[i]->table;
        tc_arena arena = {0};
        tc_keyed_rows rows;
        tc_error trouble = {0};
        tc_flush(s);
        is_judged = export_rows(s, table, &arena, &rows, &trouble) == TC_OK;
        if (is_judged) {
            size_t count = (size_t)rows.count;
            tc_emit(s, TC_EVENT_TABLE, i, &rows.count, sizeof rows.count);
            send_bytes(s, i, rows.keys, count * sizeof(uint64_t));
            send_bytes(s, i, rows.rows,
                       count * (size_t)tc_row_layout_of(&table->config).width * sizeof(float));
        } else {
            status = tc_fail(error, "its export failed: %.900s", trouble.message);
        }
        tc_arena_free(&arena);
    }
    return status;
}

void tc_destroy_tables(tc_session *s) {
    for (size_t i = 0; i < s->table_count; i++)
        s->backend->tables->destroy(s->backend->context, s->tables[i]);
}

/* Fills a workload's table a piece at a time, since all its rows at once would double its memory.
 */
#include "worker/timed/timed.h"

#include <tc/table.h>

#include <string.h>

enum { PIECE_ROWS = 1 << 16 };

typedef tc_status (*row_taker)(tc_timed *t, void *context, const tc_keyed_rows *piece,
                               tc_error *error);

static tc_value *const *operands_of(const tc_timed *t) {
    return t->program->steps[TC_CREATE_STEP].operands.items;
}

/* The keys are 1, 2, 3 and so on. */
static tc_status each_piece(tc_timed *t, row_taker take, void *context, tc_error *error) {
    const tc_value *rows = operands_of(t)[2];
    const tc_type *type = &rows->tensor.type;
    size_t row_bytes = (size_t)type->shape[1] * sizeof(float);
    tc_arena arena = {0};
    const void *tile = tc_source_elements(rows->source, type, &arena);
    size_t tile_bytes = (size_t)tc_source_length(rows->source, type) * sizeof(float);
    tc_keyed_rows piece = {.keys = tc_arena_try(&arena, PIECE_ROWS * sizeof(uint64_t)),
                           .rows = tc_arena_try(&arena, PIECE_ROWS * row_bytes)};
    tc_status status =
        tile && piece.keys && piece.rows ? TC_OK : tc_fail(error, "no memory for the rows");
    for (int64_t first = 0; first < type->shape[0] && status == TC_OK; first += PIECE_ROWS) {
        piece.count = type->shape[0] - first < PIECE_ROWS ? type->shape[0] - first : PIECE_ROWS;
        for (int64_t i = 0; i < piece.count; i++)
            piece.keys[i] = (uint64_t)(first + i + 1);
        tc_tile(tile, tile_bytes, (size_t)first * row_bytes, (size_t)piece.count * row_bytes,
                piece.rows);
        status = take(t, context, &piece, error);
    }
    tc_arena_free(&arena);
    return status;
}

static tc_status import(tc_timed *t, void *table, const tc_keyed_rows *piece, tc_error *error) {
    return t->backend->tables->import_rows(t->backend->context, table, piece->count, piece->keys,
                                           piece->rows, error);
}

tc_status tc_create_timed_table(tc_timed *t, tc_error *error) {
    tc_table *table = operands_of(t)[0]->table;
    if (!t->backend->tables)
        return tc_unsupported(error, "the backend has no sparse tables");
    TC_TRY(t->backend->tables->create(t->backend->context, table, error));
    t->table = table;
    return each_piece(t, import, table, error);
}

static tc_status copy_embedx(tc_timed *t, void *weights, const tc_keyed_rows *piece,
                             tc_error *error) {
    (void)error;
    const tc_table_config *config = &operands_of(t)[0]->table->config;
    size_t dim = (size_t)config->embedx_dim;
    int64_t width = tc_row_layout_of(config).width;
    for (int64_t i = 0; i < piece->count; i++)
        memcpy((float *)weights + piece->keys[i] * dim, piece->rows + i * width + TC_ROW_EMBEDX,
               dim * sizeof(float));
    return TC_OK;
}

tc_status tc_embedding_weights(tc_timed *t, tc_bare *weights, tc_error *error) {
    tc_type type = {
        TC_FLOAT32,
        2,
        {operands_of(t)[2]->tensor.type.shape[0] + 1, operands_of(t)[0]->table->config.embedx_dim}};
    TC_TRY(tc_take_buffer(t, &type, &(float){0}, sizeof(float), weights, error));
    return each_piece(t, copy_embedx, weights->tensor.memory, error);
}

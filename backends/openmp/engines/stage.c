#include "stage.h"

tc_omp_stage tc_omp_stage_in(const tc_omp_grid *grid, tc_dtype dtype, void *memory, size_t bytes) {
    tc_omp_stage stage = {grid, dtype, .result = memory, .spare = (char *)memory + bytes};
    for (size_t i = 0; i < TC_OMP_MAX_OPERANDS; i++)
        stage.operands[i] = stage.spare + (i + 1) * bytes;
    return stage;
}

static bool is_ready(const tc_omp_stage *stage, const tc_omp_tile *tile) {
    return tile->dtype == stage->dtype && tc_omp_is_dense(tile);
}

static tc_omp_tile dense_like(const tc_omp_tile *tile, const void *data) {
    return (tc_omp_tile){tile->dtype, (void *)data, tile->rows, tile->cols, tile->cols, 1};
}

static const void *load(tc_omp_stage *stage, int operand, const tc_omp_tile *from) {
    if (is_ready(stage, from))
        return from->data;
    const tc_omp_simd *simd = stage->grid->simd;
    char *buffer = stage->operands[operand];
    tc_omp_tile *held = &stage->held[operand];
    if (held->data == from->data && held->rows == from->rows && held->cols == from->cols)
        return buffer;
    *held = *from;

    bool converts = from->dtype != stage->dtype;
    tc_omp_tile dense = *from;
    if (!tc_omp_is_dense(from)) {
        dense = dense_like(from, converts ? stage->spare : buffer);
        simd->copy(&dense, from);
    }
    if (converts)
        simd->convert(from->rows * from->cols, stage->dtype, buffer, from->dtype, dense.data);
    return buffer;
}

void tc_omp_store(const tc_omp_stage *stage, const tc_omp_tile *to, const void *values) {
    const tc_omp_simd *simd = stage->grid->simd;
    const bool streams = stage->streams && tc_omp_is_dense(to);
    if (to->dtype != stage->dtype) {
        void *converted = tc_omp_is_dense(to) && !streams ? to->data : stage->spare;
        simd->convert(to->rows * to->cols, to->dtype, converted, stage->dtype, values);
        values = converted;
    }
    if (streams) {
        simd->stream(to->data, values, tc_omp_tile_bytes(to));
    } else if (values != to->data) {
        tc_omp_tile from = dense_like(to, values);
        simd->copy(to, &from);
    }
}

static const void *evaluate_into(tc_omp_stage *stage, const tc_omp_tile *tiles, void *out) {
    const tc_omp_grid *grid = stage->grid;
    const tc_omp_tile *operands = tiles + 1;
    const void *first = load(stage, 0, operands);
    if (!grid->formula)
        return first;
    tc_omp_span span = {stage->dtype,   operands->rows * operands->cols,
                        operands->cols, out,
                        {first},        grid->context,
                        stage->far,     stage->streams && out == tiles->data};
    for (int i = 1; i < TC_OMP_MAX_OPERANDS; i++)
        span.in[i] = i + 1 < grid->tensor_count ? load(stage, i, &operands[i]) : first;
    grid->formula(&span);
    return out;
}

const void *tc_omp_evaluate(tc_omp_stage *stage, const tc_omp_tile *tiles) {
    return evaluate_into(stage, tiles, stage->result);
}

void tc_omp_assign_tile(tc_omp_stage *stage, const tc_omp_tile *tiles) {
    const bool at_once = is_ready(stage, tiles) && (stage->direct || !stage->streams);
    const void *values = evaluate_into(stage, tiles, at_once ? tiles->data : stage->result);
    if (values != tiles->data)
        tc_omp_store(stage, tiles, values);
}

void tc_omp_assign(tc_omp_stage *stage, int64_t begin, int64_t end) {
    const tc_omp_grid *grid = stage->grid;
    for (int64_t task = begin; task < end; task++) {
        tc_omp_tile tiles[1 + TC_OMP_MAX_OPERANDS];
        tc_omp_tiles_at(grid, task / grid->cols.count, task % grid->cols.count, tiles);
        tc_omp_assign_tile(stage, tiles);
    }
}

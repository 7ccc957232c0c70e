/* Splits and joins. The whole is cut into tiles, and each tile visits the pieces that cross it, so
 * the whole passes through the cache once however many pieces there are. */
#include "grid.h"

enum {
    TILE_BYTES = 16384,
    NARROW_BYTES = 128, /* pieces narrower than this want tall tiles */
    TALL_ROWS = 64,
    TALL_WIDTH_BYTES = 2048,
    STAGED_BYTES = 4096, /* of the whole, on their way past the cache */
};

typedef struct pieces_plan {
    const tc_omp_simd *simd;
    const tc_pieces *pieces;
    bool join, far;
    int64_t width;                /* of the whole */
    int64_t tile_rows, tile_cols; /* at most */
    int64_t tiles_across;
    size_t interleaved_bytes; /* the width of every piece, if simd->interleave can take them */
} pieces_plan;

static size_t interleaved_bytes(const tc_pieces *pieces) {
    if (pieces->count < 2 || pieces->count > TC_OMP_MAX_INTERLEAVED)
        return 0;
    for (int32_t i = 0; i < pieces->count; i++)
        if (!pieces->tensors[i] || pieces->starts[i + 1] != pieces->starts[1] * (i + 1))
            return 0;
    size_t bytes = pieces->starts[1] * tc_dtype_size(pieces->whole->type.dtype);
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8 ? bytes : 0;
}

static void interleave_rows(const pieces_plan *plan, int64_t top, int64_t rows) {
    const tc_pieces *pieces = plan->pieces;
    char *apart[TC_OMP_MAX_INTERLEAVED];
    for (int32_t i = 0; i < pieces->count; i++)
        apart[i] = tc_omp_element(pieces->tensors[i], top * pieces->starts[1]);
    plan->simd->interleave(plan->join, plan->interleaved_bytes, pieces->count, rows,
                           tc_omp_element(pieces->whole, top * plan->width), apart);
}

/* The same through a buffer, which is then streamed. */
static void interleave_far_rows(const pieces_plan *plan, int64_t top, int64_t rows) {
    const tc_pieces *pieces = plan->pieces;
    const int64_t bytes = rows * (int64_t)plan->interleaved_bytes;
    _Alignas(TC_OMP_LINE_BYTES) char buffer[STAGED_BYTES];
    char *whole = tc_omp_element(pieces->whole, top * plan->width);
    char *apart[TC_OMP_MAX_INTERLEAVED], *staged[TC_OMP_MAX_INTERLEAVED];
    for (int32_t i = 0; i < pieces->count; i++) {
        apart[i] = tc_omp_element(pieces->tensors[i], top * pieces->starts[1]);
        staged[i] = buffer + i * bytes;
        tc_omp_fetch_ahead(plan->join ? apart[i] : whole + i * bytes, bytes);
    }
    if (plan->join) {
        plan->simd->interleave(true, plan->interleaved_bytes, pieces->count, rows, buffer, apart);
        plan->simd->stream(whole, buffer, bytes * pieces->count);
        return;
    }
    plan->simd->interleave(false, plan->interleaved_bytes, pieces->count, rows, whole, staged);
    for (int32_t i = 0; i < pieces->count; i++)
        plan->simd->stream(apart[i], staged[i], bytes);
}

/* The first piece that ends after `col`. */
static int32_t piece_at(const tc_pieces *pieces, int64_t col) {
    int32_t low = 0, high = pieces->count - 1;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        if (pieces->starts[middle + 1] > col)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static tc_omp_tile window(const tc_tensor *tensor, int64_t width, int64_t top, int64_t left,
                          int64_t rows, int64_t cols) {
    return (tc_omp_tile){
        tensor->type.dtype, tc_omp_element(tensor, top * width + left), rows, cols, width, 1};
}

static void copy_crossing_pieces(const pieces_plan *plan, int64_t top, int64_t rows, int64_t left) {
    const tc_pieces *pieces = plan->pieces;
    const int64_t *starts = pieces->starts;
    const int64_t right = tc_omp_min(left + plan->tile_cols, plan->width);
    for (int32_t i = piece_at(pieces, left); starts[i] < right; i++) {
        int64_t first = tc_omp_max(left, starts[i]);
        int64_t cols = tc_omp_min(right, starts[i + 1]) - first;
        if (cols == 0 || !pieces->tensors[i])
            continue;
        tc_omp_tile whole = window(pieces->whole, plan->width, top, first, rows, cols);
        tc_omp_tile piece = window(pieces->tensors[i], starts[i + 1] - starts[i], top,
                                   first - starts[i], rows, cols);
        (plan->far ? plan->simd->copy_far : plan->simd->copy)(plan->join ? &whole : &piece,
                                                              plan->join ? &piece : &whole);
    }
}

static void move_tiles(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const pieces_plan *plan = context;
    for (int64_t task = begin; task < end; task++) {
        int64_t top = task / plan->tiles_across * plan->tile_rows;
        int64_t rows = tc_omp_min(plan->tile_rows, plan->pieces->rows - top);
        if (plan->interleaved_bytes && plan->far)
            interleave_far_rows(plan, top, rows);
        else if (plan->interleaved_bytes)
            interleave_rows(plan, top, rows);
        else
            copy_crossing_pieces(plan, top, rows, task % plan->tiles_across * plan->tile_cols);
    }
}

static void move_pieces(tc_job *job, const tc_pieces *pieces, bool join) {
    const int64_t width = pieces->starts[pieces->count], elements = pieces->rows * width;
    if (elements == 0)
        return;
    const int64_t size = (int64_t)tc_dtype_size(pieces->whole->type.dtype);
    const int64_t area = TILE_BYTES / size;
    bool narrow = width * size < (int64_t)NARROW_BYTES * pieces->count;
    pieces_plan plan = {tc_omp_simd_of(job), pieces, join, tc_omp_is_far(job, 2 * elements * size),
                        width};
    plan.tile_cols = tc_omp_min(width, narrow ? TALL_WIDTH_BYTES / size : area);
    plan.tile_rows = tc_omp_max(area / plan.tile_cols, narrow ? TALL_ROWS : 1);
    plan.tiles_across = tc_omp_divide_up(width, plan.tile_cols);
    plan.interleaved_bytes = interleaved_bytes(pieces);
    if (plan.interleaved_bytes && plan.far) /* whole lines of each piece */
        plan.tile_rows = STAGED_BYTES / TC_OMP_MAX_INTERLEAVED / (int64_t)plan.interleaved_bytes;
    int64_t tasks = tc_omp_divide_up(pieces->rows, plan.tile_rows) * plan.tiles_across;
    tc_omp_share(tc_omp_team_size(job, tasks, elements), tasks, move_tiles, &plan);
}

void tc_omp_join(tc_job *job, const tc_pieces *pieces) {
    move_pieces(job, pieces, true);
}

void tc_omp_split(tc_job *job, const tc_pieces *pieces) {
    move_pieces(job, pieces, false);
}

/* Splits and joins. The whole is cut into tiles, and each tile visits the pieces that cross it, so
 * the whole passes through the cache once however many pieces there are. */
#include "grid.h"

enum {
    TILE_BYTES = 16384,
    LEAST_TILE_WIDTH = 2048, /* in bytes */
    MOST_MERGED_ACROSS = 16, /* memcpy may turn to a slower loop beyond the L2 cache */
    INTERLEAVED_ROWS = 1024, /* in a task: whole lines of each piece */
};

typedef struct pieces_plan {
    const tc_omp_simd *simd;
    const tc_omp_piece *pieces;
    int32_t count;
    tc_omp_crossing all;           /* the whole as one tile */
    int64_t tile_rows, tile_bytes; /* at most */
    int64_t tiles_across;
} pieces_plan;

static int64_t common_bytes(const pieces_plan *plan) {
    const int64_t bytes = plan->pieces[1].start;
    for (int32_t i = 0; i < plan->count; i++)
        if (!plan->pieces[i].data || plan->pieces[i + 1].start != bytes * (i + 1))
            return 0;
    return bytes;
}

static bool can_interleave(const pieces_plan *plan) {
    const int64_t bytes = plan->all.each;
    return plan->count >= 2 && plan->count <= TC_OMP_MAX_INTERLEAVED &&
           (bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8);
}

static void interleave_rows(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const pieces_plan *plan = context;
    const tc_omp_crossing *all = &plan->all;
    const int64_t top = begin * INTERLEAVED_ROWS, bytes = all->each;
    tc_omp_weave weave = {all->join,
                          all->far,
                          plan->count,
                          bytes,
                          tc_omp_min(end * INTERLEAVED_ROWS, all->bottom) - top,
                          all->whole + top * all->width};
    for (int32_t i = 0; i < plan->count; i++)
        weave.pieces[i] = plan->pieces[i].data + top * bytes;
    plan->simd->interleave(&weave);
}

/* The first piece that ends after `byte`. */
static const tc_omp_piece *piece_at(const pieces_plan *plan, int64_t byte) {
    int32_t low = 0, high = plan->count - 1;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        if (plan->pieces[middle + 1].start > byte)
            high = middle;
        else
            low = middle + 1;
    }
    return &plan->pieces[low];
}

/* Neighbours go in one call, if they are also neighbours in memory. */
static void move_tiles(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const pieces_plan *plan = context;
    tc_omp_crossing tile = plan->all;
    for (int64_t task = begin, down, across; task < end; task += down * across) {
        const int64_t col = task % plan->tiles_across;
        const int64_t in_row = tc_omp_min(end - task, plan->tiles_across - col);
        down = plan->tiles_across == 1 ? end - task : 1;
        across = plan->tile_rows == 1 ? tc_omp_min(in_row, MOST_MERGED_ACROSS) : 1;
        tile.top = task / plan->tiles_across * plan->tile_rows;
        tile.bottom = tc_omp_min(tile.top + down * plan->tile_rows, plan->all.bottom);
        tile.left = col * plan->tile_bytes;
        tile.right = tc_omp_min(tile.left + across * plan->tile_bytes, tile.width);
        tile.first = piece_at(plan, tile.left);
        plan->simd->copy_pieces(&tile);
    }
}

/* Gives the number of tiles. */
static int64_t cut_whole(pieces_plan *plan) {
    const int64_t width = plan->all.width;
    const int64_t band = plan->all.band = tc_omp_band_rows(plan->all.join, width, plan->count);
    const int64_t lines = tc_omp_max(TILE_BYTES / band, LEAST_TILE_WIDTH) / TC_OMP_LINE_BYTES;
    plan->tile_bytes = tc_omp_min(width, lines * TC_OMP_LINE_BYTES);
    plan->tile_rows = band * tc_omp_max(1, TILE_BYTES / (band * plan->tile_bytes));
    plan->tiles_across = tc_omp_divide_up(width, plan->tile_bytes);
    return tc_omp_divide_up(plan->all.bottom, plan->tile_rows) * plan->tiles_across;
}

static const tc_omp_piece *in_bytes(tc_arena *arena, const tc_pieces *pieces, int64_t size) {
    tc_omp_piece *list = TC_NEW(arena, tc_omp_piece, pieces->count + 1);
    for (int32_t i = 0; i < pieces->count; i++) {
        list[i].data = pieces->tensors[i] ? tc_data(pieces->tensors[i]) : NULL;
        list[i + 1].start = pieces->starts[i + 1] * size;
    }
    return list;
}

static void move_pieces(tc_job *job, const tc_pieces *pieces, bool join) {
    const int64_t width = pieces->starts[pieces->count], elements = pieces->rows * width;
    if (elements == 0)
        return;
    const int64_t size = (int64_t)tc_dtype_size(pieces->whole->type.dtype);
    pieces_plan plan = {tc_omp_simd_of(job), in_bytes(job->arena, pieces, size), pieces->count,
                        .all = {join, tc_omp_is_far(job, 2 * elements * size),
                                tc_data(pieces->whole), width * size, .bottom = pieces->rows}};
    plan.all.each = common_bytes(&plan);
    const bool interleaves = can_interleave(&plan);
    const int64_t tasks =
        interleaves ? tc_omp_divide_up(pieces->rows, INTERLEAVED_ROWS) : cut_whole(&plan);
    tc_omp_share(tc_omp_team_size(job, tasks, elements), tasks,
                 interleaves ? interleave_rows : move_tiles, &plan);
}

void tc_omp_join(tc_job *job, const tc_pieces *pieces) {
    move_pieces(job, pieces, true);
}

void tc_omp_split(tc_job *job, const tc_pieces *pieces) {
    move_pieces(job, pieces, false);
}

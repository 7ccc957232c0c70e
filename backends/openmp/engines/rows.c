#include "rows.h"

#include "hits.h"

#include <string.h>

/* ---- From indices to rows ---- */

static tc_status find_true(tc_job *job, const tc_tensor *mask, tc_tensor *positions) {
    tc_omp_hits hits;
    const tc_tensor *found;
    TC_TRY(tc_omp_count_hits(job, mask, &hits));
    TC_TRY(tc_job_scratch(job, &(tc_type){TC_INT64, 1, {hits.count}}, &found));
    hits.type = (tc_type){TC_BOOL, 1, {hits.elements}};
    tc_omp_write_hits(job, hits, found);
    *positions = *found;
    return TC_OK;
}

typedef struct lookup {
    const tc_subscript *subscript;
    tc_loop loop; /* over the origins and the index */
    bool is_first;
    int64_t *rows;
    int64_t *strays; /* per thread: 1 + where the index holds its first one, or 0 */
} lookup;

static inline int64_t index_at(const void *data, tc_dtype dtype, int64_t at) {
    return dtype == TC_INT32 ? ((const int32_t *)data)[at] : ((const int64_t *)data)[at];
}

static void look_up(const void *context, int64_t begin, int64_t end, int thread) {
    const lookup *p = context;
    const tc_subscript s = *p->subscript;
    const void *data = tc_data(&s.index);
    const int last = p->loop.rank - 1;
    const int64_t origin_step = p->loop.strides[0][last], index_step = p->loop.strides[1][last];
    for (int64_t i = begin; i < end;) {
        int64_t origin = 0, at = 0;
        for (int64_t axis = last, rest = i; axis >= 0; rest /= p->loop.shape[axis--]) {
            origin += rest % p->loop.shape[axis] * p->loop.strides[0][axis];
            at += rest % p->loop.shape[axis] * p->loop.strides[1][axis];
        }
        const int64_t stop = tc_omp_min(end, (i / p->loop.shape[last] + 1) * p->loop.shape[last]);
        for (; i < stop; i++, origin += origin_step, at += index_step) {
            int64_t index = index_at(data, s.index.type.dtype, at);
            if (index < s.least || index >= s.length) {
                p->strays[thread] = at + 1;
                return;
            }
            index += index < 0 ? s.length : 0;
            p->rows[i] = (p->is_first ? origin : p->rows[i]) + index * s.rows;
        }
    }
}

tc_status tc_omp_choose_rows(tc_job *job, tc_omp_rows *rows) {
    tc_selection s;
    const tc_tensor *at;
    TC_TRY(tc_select(job, find_true, &s));
    TC_TRY(tc_omp_scratch_like(job, &s.origins, TC_INT64, &at));
    *rows = (tc_omp_rows){s.indexed, s.selected, s.whole, tc_numel(&at->type), tc_data(at)};
    if (s.count == 0)
        tc_omp_clear(job, at);
    const int threads = tc_omp_team_size(job, rows->count, rows->count);
    for (const tc_subscript *next = s.subscripts; next < s.subscripts + s.count; next++) {
        const tc_tensor *operands[] = {&s.origins, &next->index};
        lookup p = {next, tc_loop_over(&at->type, operands, 2), next == s.subscripts, rows->at,
                    TC_NEW(job->arena, int64_t, threads)};
        tc_omp_share(threads, rows->count, look_up, &p);
        for (int thread = 0; thread < threads; thread++)
            if (p.strays[thread])
                return tc_refuse_index(
                    job, &s, next,
                    index_at(tc_data(&next->index), next->index.type.dtype, p.strays[thread] - 1));
    }
    return TC_OK;
}

/* ---- Moving rows ---- */

typedef struct transfer {
    const tc_job *job;
    const tc_omp_rows *rows;
    tc_dtype dtype;
    size_t row_bytes;
    char *whole, *part;
    bool adds;
} transfer;

static transfer transfer_of(const tc_job *job, const tc_omp_rows *rows, const tc_tensor *whole,
                            const tc_tensor *part) {
    return (transfer){job,
                      rows,
                      whole->type.dtype,
                      (size_t)rows->whole.inner * tc_dtype_size(whole->type.dtype),
                      tc_data(whole),
                      part ? tc_data(part) : NULL};
}

/* A row is often one element, for which a call of memcpy would cost more than the move. */
static inline void move_row(char *to, const char *from, size_t bytes) {
    if (bytes == 2)
        memcpy(to, from, 2);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, bytes);
}

static inline void add_row(const transfer *p, void *to, const void *from) {
    if (p->dtype == TC_FLOAT32 && p->row_bytes == sizeof(float))
        *(float *)to += *(const float *)from;
    else
        tc_omp_add_to(p->job, p->dtype, p->rows->whole.inner, to, from);
}

/* The tasks are the rows of the part. */
static void gather_rows(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const transfer p = *(const transfer *)context;
    const int64_t count = p.rows->count, *at = p.rows->at;
    for (int64_t block = begin / count; block * count < end; block++) {
        const char *whole = p.whole + (size_t)(block * p.rows->whole.length) * p.row_bytes;
        char *part = p.part + (size_t)(block * count) * p.row_bytes;
        const int64_t stop = tc_omp_min(count, end - block * count);
        for (int64_t i = tc_omp_max(0, begin - block * count); i < stop; i++)
            move_row(part + (size_t)i * p.row_bytes, whole + (size_t)at[i] * p.row_bytes,
                     p.row_bytes);
    }
}

/* The tasks are the rows of the whole, so that each has one writer, which keeps the order. */
static void scatter_rows(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const transfer p = *(const transfer *)context;
    const int64_t count = p.rows->count, length = p.rows->whole.length, *at = p.rows->at;
    for (int64_t block = begin / length; block * length < end; block++) {
        for (int64_t i = 0; i < count; i++) {
            const int64_t row = block * length + at[i];
            if (row < begin || row >= end)
                continue;
            char *to = p.whole + (size_t)row * p.row_bytes;
            const size_t from = (size_t)(block * count + i) * p.row_bytes;
            if (!p.part)
                memset(to, 0, p.row_bytes);
            else if (p.adds)
                add_row(&p, to, p.part + from);
            else
                move_row(to, p.part + from, p.row_bytes);
        }
    }
}

static void share_rows(const transfer *p, int64_t per_block, tc_omp_worker work) {
    const int64_t tasks = p->rows->whole.outer * per_block, moved = tc_numel(&p->rows->selected);
    if (moved)
        tc_omp_share(tc_omp_team_size(p->job, tasks, moved), tasks, work, p);
}

void tc_omp_gather(tc_job *job, const tc_omp_rows *rows, const tc_tensor *part,
                   const tc_tensor *whole) {
    transfer p = transfer_of(job, rows, whole, part);
    share_rows(&p, rows->count, gather_rows);
}

void tc_omp_scatter(tc_job *job, const tc_omp_rows *rows, const tc_tensor *whole,
                    const tc_tensor *part) {
    transfer p = transfer_of(job, rows, whole, part);
    share_rows(&p, rows->whole.length, scatter_rows);
}

static tc_status widened(tc_job *job, const tc_tensor *narrow, const tc_tensor **wide) {
    TC_TRY(tc_omp_scratch_like(job, narrow, tc_omp_work_dtype(narrow->type.dtype), wide));
    tc_omp_cast(job, *wide, narrow);
    return TC_OK;
}

tc_status tc_omp_scatter_add(tc_job *job, const tc_omp_rows *rows, const tc_tensor *whole,
                             const tc_tensor *part) {
    const tc_tensor *sums = whole;
    if (tc_omp_work_dtype(whole->type.dtype) != whole->type.dtype) {
        TC_TRY(widened(job, whole, &sums));
        TC_TRY(widened(job, part, &part));
    }
    transfer p = transfer_of(job, rows, sums, part);
    p.adds = true;
    share_rows(&p, rows->whole.length, scatter_rows);
    if (sums != whole)
        tc_omp_cast(job, whole, sums);
    return TC_OK;
}

#include "gemm.h"

#include "onednn/onednn.h"

#include <cblas.h>
#include <limits.h>

enum { C = TC_OMP_C, A = TC_OMP_A, B = TC_OMP_B, MATRICES = TC_OMP_MATRICES };

enum {
    INTEGER_ROWS = 16,        /* rows of an integer product in one task */
    PRODUCTS_PER_ELEMENT = 4, /* multiply-adds that take as long as mapping one element */
    BATCHES_PER_THREAD = 4,   /* enough to share evenly */
    SMALL_PRODUCT = 1 << 18,  /* multiply-adds up to which OpenBLAS uses one thread */
};

typedef struct gemm_plan {
    const tc_omp_simd *simd;
    tc_omp_tile first[MATRICES];
    tc_reduction batches;
    int64_t band_rows, bands; /* a task is one band of one matrix of c */
} gemm_plan;

static bool is_integer(tc_dtype dtype) {
    return tc_dtype_kind(dtype) == TC_KIND_INTEGER;
}

tc_omp_tile tc_omp_first_matrix(const tc_tensor *matrices) {
    const int64_t *shape = matrices->type.shape + matrices->type.rank - 2;
    const int64_t *steps = matrices->strides + matrices->type.rank - 2;
    return (tc_omp_tile){.dtype = matrices->type.dtype,
                         .data = tc_data(matrices),
                         .rows = shape[0],
                         .cols = shape[1],
                         .row_step = shape[0] == 1 ? shape[1] : steps[0],
                         .col_step = shape[1] == 1 ? 1 : steps[1]};
}

static bool is_row_major(const tc_omp_tile *m) {
    return m->col_step == 1 && m->row_step >= m->cols;
}

static int64_t leading_step(const tc_omp_tile *m) {
    return is_row_major(m) ? m->row_step : m->col_step;
}

bool tc_omp_gemm_takes(const tc_tensor *matrices) {
    tc_omp_tile m = tc_omp_first_matrix(matrices);
    bool column_major = m.row_step == 1 && m.col_step >= m.rows;
    return is_row_major(&m) || (column_major && !is_integer(m.dtype));
}

static bool fits_blas(const tc_omp_tile *m) {
    return m->rows <= INT_MAX && m->cols <= INT_MAX && leading_step(m) <= INT_MAX;
}

/* Only GEMM is used, since GEMV may skip the zeros of a vector and so lose 0·Inf. */
void tc_omp_gemm_tile(const tc_omp_tile *c, const tc_omp_tile *a, const tc_omp_tile *b, bool adds) {
    CBLAS_TRANSPOSE a_form = is_row_major(a) ? CblasNoTrans : CblasTrans;
    CBLAS_TRANSPOSE b_form = is_row_major(b) ? CblasNoTrans : CblasTrans;
    int m = (int)c->rows, n = (int)c->cols, k = (int)a->cols;
    int lda = (int)leading_step(a), ldb = (int)leading_step(b), ldc = (int)c->row_step;
    if (c->dtype == TC_FLOAT32)
        cblas_sgemm(CblasRowMajor, a_form, b_form, m, n, k, 1, a->data, lda, b->data, ldb, adds,
                    c->data, ldc);
    else
        cblas_dgemm(CblasRowMajor, a_form, b_form, m, n, k, 1, a->data, lda, b->data, ldb, adds,
                    c->data, ldc);
}

static void multiply_band(const gemm_plan *plan, int64_t batch, int64_t term, int64_t top) {
    const tc_loop *kept = &plan->batches.kept, *summed = &plan->batches.summed;
    int64_t offsets[MATRICES] = {top * plan->first[C].row_step, top * plan->first[A].row_step, 0};
    tc_omp_advance(kept, kept->rank, batch, MATRICES, offsets);
    tc_omp_advance(summed, summed->rank, term, MATRICES, offsets);
    tc_omp_tile m[MATRICES];
    for (int i = 0; i < MATRICES; i++) {
        m[i] = plan->first[i];
        m[i].data = (char *)m[i].data + offsets[i] * (int64_t)tc_dtype_size(m[i].dtype);
    }
    m[C].rows = m[A].rows = tc_omp_min(plan->band_rows, m[C].rows - top);
    if (is_integer(m[C].dtype))
        plan->simd->integer_gemm(&m[C], &m[A], &m[B]);
    else
        tc_omp_gemm_tile(&m[C], &m[A], &m[B], term > 0);
}

static void multiply_bands(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const gemm_plan *plan = context;
    for (int64_t task = begin; task < end; task++)
        for (int64_t term = 0; term < plan->batches.summed.count; term++)
            multiply_band(plan, task / plan->bands, term, task % plan->bands * plan->band_rows);
}

/* The batch axes of all three, and the shape that they broadcast to. */
static tc_reduction batches_of(const tc_tensor *const *matrices) {
    tc_tensor batches[MATRICES];
    tc_type space = {0};
    for (int i = 0; i < MATRICES; i++) {
        batches[i] = *matrices[i];
        batches[i].type.rank -= 2;
        space.rank = (int32_t)tc_omp_max(space.rank, batches[i].type.rank);
    }
    for (int i = 0; i < MATRICES; i++) {
        const tc_type *type = &batches[i].type;
        for (int back = 1; back <= type->rank; back++) {
            int64_t *length = &space.shape[space.rank - back];
            *length = tc_omp_max(*length, type->shape[type->rank - back]);
        }
    }
    const tc_tensor *operands[] = {&batches[C], &batches[A], &batches[B]};
    return tc_reduction_over(&space, operands, MATRICES);
}

/* Stretches two equal lengths over the last axis of a loop, as far as BLAS can count. */
static void absorb_last_axis(tc_loop *loop, int64_t *length, int64_t *other) {
    int64_t times = tc_omp_last_length(loop);
    if (*length * times > INT_MAX)
        return;
    *other = *length *= times;
    loop->count /= times;
    loop->shape[loop->rank - 1] = 1;
    loop->rank -= loop->rank > 1;
}

/* One large product beats many small ones. A linear layer's batch only continues its rows, and in
 * the gradient of its weights the batch only continues the sum. */
static void merge_batches(gemm_plan *plan) {
    tc_omp_tile *c = &plan->first[C], *a = &plan->first[A], *b = &plan->first[B];
    tc_loop *kept = &plan->batches.kept, *summed = &plan->batches.summed;
    if (is_row_major(a) && tc_omp_last_step(kept, B) == 0 &&
        tc_omp_last_step(kept, A) == a->rows * a->row_step &&
        tc_omp_last_step(kept, C) == c->rows * c->row_step)
        absorb_last_axis(kept, &c->rows, &a->rows);
    if (!is_row_major(a) && is_row_major(b) &&
        tc_omp_last_step(summed, A) == a->cols * a->col_step &&
        tc_omp_last_step(summed, B) == b->rows * b->row_step)
        absorb_last_axis(summed, &a->cols, &b->rows);
}

/* OpenBLAS threads a product itself unless it is called from a team, so a few large products are
 * left to it. */
static int team_for(const tc_job *job, const gemm_plan *plan, int64_t tasks) {
    const tc_omp_tile *c = &plan->first[C];
    double each = (double)c->rows * (double)c->cols * (double)plan->first[A].cols;
    double all = each * (double)plan->batches.kept.count * (double)plan->batches.summed.count;
    int threads = tc_omp_team_size(job, tasks,
                                   all < 0x1p62 ? (int64_t)all / PRODUCTS_PER_ELEMENT : INT64_MAX);
    const int64_t available = ((const tc_omp_machine *)job->context)->threads;
    bool few = tasks < available * BATCHES_PER_THREAD;
    return few && each > SMALL_PRODUCT && !is_integer(c->dtype) ? 1 : threads;
}

static gemm_plan plan_for(const tc_job *job, const tc_tensor *const *matrices) {
    gemm_plan plan = {.simd = tc_omp_simd_of(job), .batches = batches_of(matrices)};
    for (int i = 0; i < MATRICES; i++)
        plan.first[i] = tc_omp_first_matrix(matrices[i]);
    merge_batches(&plan);
    return plan;
}

static bool take_shortcut(const tc_job *job, const gemm_plan *plan) {
    const tc_loop *kept = &plan->batches.kept;
    if (kept->rank > 1 || plan->batches.summed.count > 1)
        return false;
    tc_omp_products products = {.count = kept->count};
    for (int i = 0; i < MATRICES; i++) {
        products.first[i] = plan->first[i];
        products.steps[i] = tc_omp_last_step(kept, i);
    }
    return tc_omp_gemv(job, &products) || tc_omp_onednn_multiply(job, &products);
}

bool tc_omp_gemm_halves(const tc_job *job, const tc_tensor *c, const tc_tensor *a,
                        const tc_tensor *b) {
    if (a->type.dtype != c->type.dtype || b->type.dtype != c->type.dtype || !tc_omp_gemm_takes(a) ||
        !tc_omp_gemm_takes(b))
        return false;
    const gemm_plan plan = plan_for(job, (const tc_tensor *[]){c, a, b});
    return take_shortcut(job, &plan);
}

tc_status tc_omp_gemm(tc_job *job, const tc_tensor *c, const tc_tensor *a, const tc_tensor *b) {
    const tc_tensor *matrices[MATRICES] = {c, a, b};
    const bool integers = is_integer(c->type.dtype);
    gemm_plan plan = plan_for(job, matrices);
    if (take_shortcut(job, &plan))
        return TC_OK;
    for (int i = 0; i < MATRICES; i++)
        if (!integers && !fits_blas(&plan.first[i]))
            return tc_unsupported(job->error, "BLAS takes no matrix with a side over %d, as in %s",
                                  INT_MAX, tc_type_text(job->arena, &matrices[i]->type));
    if (integers)
        tc_omp_clear(job, c);
    plan.band_rows = integers ? INTEGER_ROWS : plan.first[C].rows;
    plan.bands = tc_omp_divide_up(plan.first[C].rows, plan.band_rows);
    int64_t tasks = plan.batches.kept.count * plan.bands;
    tc_omp_share(team_for(job, &plan, tasks), tasks, multiply_bands, &plan);
    return TC_OK;
}

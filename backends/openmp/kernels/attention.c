/* Attention. A thread takes a band of queries at a time, so the scores are never held whole. Every
 * tensor is row-major float32 here, and a head is a matrix that BLAS reads where it lies. */
#include "engines/gemm.h"
#include "engines/working.h"
#include "kernels.h"
#include "simd/loops.h"

#include <limits.h>
#include <math.h>

enum { BAND = 64 };
enum { Q, K, V, OUT, LSE, OUT_GRAD, Q_GRAD, K_GRAD, V_GRAD, TENSORS };

typedef struct attention_plan {
    int64_t batch, queries, keys, heads, key_heads, width;
    int64_t bands; /* of a head */
    float scale;
    bool causal;
    tc_omp_formula exp;
    const tc_tensor *tensors[TENSORS], *mask;
    const tc_tensor *room; /* [threads, 2, queries of a band, keys] */
} attention_plan;

typedef struct band {
    const attention_plan *plan;
    int64_t sample, head;
    int64_t first, queries;
    int64_t keys; /* that any of its queries sees */
    int thread;
} band;

/* ---- The matrices of a band ---- */

static band band_at(const attention_plan *plan, int64_t index, int thread) {
    const int64_t head = index / plan->bands, first = index % plan->bands * BAND;
    const int64_t end = tc_omp_min(first + BAND, plan->queries);
    return (band){plan,  head / plan->heads, head % plan->heads,
                  first, end - first,        plan->causal ? end : plan->keys,
                  thread};
}

/* Rows [first, first + count) of one head of a tensor like q or k. */
static tc_omp_tile head_of(const band *b, int tensor, int64_t head, int64_t first, int64_t count) {
    const tc_tensor *t = b->plan->tensors[tensor];
    const int64_t at = b->sample * t->strides[0] + first * t->type.shape[2] * b->plan->width;
    return (tc_omp_tile){TC_FLOAT32,
                         tc_omp_element_at(t, at + head * b->plan->width),
                         count,
                         b->plan->width,
                         t->type.shape[2] * b->plan->width,
                         1};
}

static tc_omp_tile by_query(const band *b, int tensor) {
    return head_of(b, tensor, b->head, b->first, b->queries);
}

static tc_omp_tile by_key(const band *b, int tensor) {
    return head_of(b, tensor, b->head / (b->plan->heads / b->plan->key_heads), 0, b->keys);
}

static tc_omp_tile room_for_scores(const band *b, int which) {
    const tc_tensor *room = b->plan->room;
    void *data = tc_omp_element_at(room, (2 * b->thread + which) * tc_extent(&room->type, 2, 4));
    return (tc_omp_tile){TC_FLOAT32, data, b->queries, b->keys, b->keys, 1};
}

static tc_omp_tile transposed(tc_omp_tile m) {
    return (tc_omp_tile){m.dtype, m.data, m.cols, m.rows, m.col_step, m.row_step};
}

static void multiply(tc_omp_tile c, tc_omp_tile a, tc_omp_tile b, bool adds) {
    tc_omp_gemm_tile(&c, &a, &b, adds);
}

static float *row_of(tc_omp_tile m, int64_t row) {
    return (float *)m.data + row * m.row_step;
}

static float *lse_of(const band *b) {
    const attention_plan *plan = b->plan;
    return tc_omp_element_at(plan->tensors[LSE],
                             (b->sample * plan->heads + b->head) * plan->queries + b->first);
}

static const float *mask_of(const band *b, int64_t row) {
    const int64_t *shape = b->plan->mask->type.shape;
    const int64_t line =
        (b->sample * shape[1] + b->head % shape[1]) * shape[2] + (b->first + row) % shape[2];
    return tc_omp_element_at(b->plan->mask, line * shape[3]);
}

static tc_omp_tile scores_of(const band *b) {
    const tc_omp_tile scores = room_for_scores(b, 0);
    const float scale = b->plan->scale;
    multiply(scores, by_query(b, Q), transposed(by_key(b, K)), false);
    for (int64_t row = 0; row < b->queries; row++) {
        float *line = row_of(scores, row);
        if (b->plan->mask) {
            const float *mask = mask_of(b, row);
            SIMD for (int64_t i = 0; i < b->keys; i++) line[i] = line[i] * scale + mask[i];
        } else {
            const int64_t last = b->plan->causal ? b->first + row : b->keys;
            SIMD for (int64_t i = 0; i < b->keys; i++) line[i] =
                i <= last ? line[i] * scale : -INFINITY;
        }
    }
    return scores;
}

/* line = e^(line - shift) */
static void exponentiate(const band *b, float *line, float shift) {
    SIMD for (int64_t i = 0; i < b->keys; i++) line[i] -= shift;
    b->plan->exp(&(tc_omp_span){TC_FLOAT32, b->keys, b->keys, line, {line, line, line}});
}

/* ---- Forward. A task is a band. ---- */

/* Gives the line's log-sum-exp: +Inf if it sees no key, which makes its gradient zeros too. */
static float normalize(const band *b, float *line) {
    float top = -INFINITY, total = 0;
#pragma omp simd reduction(max : top)
    for (int64_t i = 0; i < b->keys; i++)
        top = line[i] > top ? line[i] : top;
    exponentiate(b, line, top == -INFINITY ? 0 : top);
#pragma omp simd reduction(+ : total)
    for (int64_t i = 0; i < b->keys; i++)
        total += line[i];
    if (total == 0)
        return INFINITY;
    const float reciprocal = 1 / total;
    SIMD for (int64_t i = 0; i < b->keys; i++) line[i] *= reciprocal;
    return top + logf(total);
}

static void attend(const void *plan, int64_t begin, int64_t end, int thread) {
    for (int64_t task = begin; task < end; task++) {
        const band b = band_at(plan, task, thread);
        const tc_omp_tile p = scores_of(&b);
        for (int64_t row = 0; row < b.queries; row++)
            lse_of(&b)[row] = normalize(&b, row_of(p, row));
        multiply(by_query(&b, OUT), p, by_key(&b, V), false);
    }
}

/* ---- Backward. A task is a key head, so no two threads add to one gradient. ---- */

static void differentiate_band(const band *b) {
    const attention_plan *plan = b->plan;
    const tc_omp_tile p = scores_of(b), ds = room_for_scores(b, 1);
    const tc_omp_tile out = by_query(b, OUT), out_grad = by_query(b, OUT_GRAD);
    multiply(ds, out_grad, transposed(by_key(b, V)), false);
    for (int64_t row = 0; row < b->queries; row++) {
        float delta = 0, *weights = row_of(p, row), *line = row_of(ds, row);
        for (int64_t d = 0; d < plan->width; d++)
            delta += row_of(out_grad, row)[d] * row_of(out, row)[d];
        exponentiate(b, weights, lse_of(b)[row]);
        SIMD for (int64_t i = 0; i < b->keys; i++) line[i] =
            weights[i] * (line[i] - delta) * plan->scale;
    }
    if (plan->tensors[Q_GRAD])
        multiply(by_query(b, Q_GRAD), ds, by_key(b, K), false);
    if (plan->tensors[K_GRAD])
        multiply(by_key(b, K_GRAD), transposed(ds), by_query(b, Q), true);
    if (plan->tensors[V_GRAD])
        multiply(by_key(b, V_GRAD), transposed(p), out_grad, true);
}

static void differentiate(const void *context, int64_t begin, int64_t end, int thread) {
    const attention_plan *plan = context;
    const int64_t bands = plan->heads / plan->key_heads * plan->bands;
    for (int64_t index = begin * bands; index < end * bands; index++) {
        const band b = band_at(plan, index, thread);
        differentiate_band(&b);
    }
}

/* ---- The ops ---- */

/* Takes the first `inputs` of the plan's tensors from the call. */
static tc_status plan_for(tc_job *job, int inputs, attention_plan *plan) {
    static const char *const names[] = {"q", "k", "v", "out", "softmax_lse", "out_grad"};
    const int64_t *q = tc_call_tensor(job->call, "q")->type.shape;
    const int64_t *k = tc_call_tensor(job->call, "k")->type.shape;
    const tc_tensor *mask = tc_call_tensor(job->call, "attn_mask");
    *plan = (attention_plan){.batch = q[0],
                             .queries = q[1],
                             .keys = k[1],
                             .heads = q[2],
                             .key_heads = k[2],
                             .width = q[3],
                             .bands = tc_omp_divide_up(q[1], BAND),
                             .scale = 1 / sqrtf((float)q[3]),
                             .causal = tc_call_int(job->call, "causal"),
                             .exp = tc_omp_formula_of(job, "exp")};
    if (plan->keys > INT_MAX || plan->heads * plan->width > INT_MAX)
        return tc_unsupported(job->error, "BLAS takes no matrix with a side over %d", INT_MAX);
    for (int i = 0; i < inputs; i++)
        TC_TRY(tc_omp_working_copy(job, tc_call_tensor(job->call, names[i]), &plan->tensors[i]));
    return mask ? tc_omp_working_copy(job, mask, &plan->mask) : TC_OK;
}

/* Starts the `count` results from tensors[first] as zeros, which they stay without keys. */
static tc_status run_plan(tc_job *job, attention_plan *plan, const tc_tensor *const *results,
                          int first, int count, int64_t tasks, tc_omp_worker work) {
    for (int i = 0; i < count; i++) {
        if (results[i]) {
            TC_TRY(tc_omp_working_room(job, results[i], &plan->tensors[first + i]));
            tc_omp_clear(job, plan->tensors[first + i]);
        }
    }
    const int64_t scores = plan->batch * plan->heads * plan->queries * plan->keys;
    const int threads = tc_omp_team_size(job, tasks, scores);
    const tc_type room = {TC_FLOAT32, 4, {threads, 2, tc_omp_min(BAND, plan->queries), plan->keys}};
    TC_TRY(tc_job_scratch(job, &room, &plan->room));
    if (scores)
        tc_omp_share(threads, tasks, work, plan);
    for (int i = 0; i < count; i++)
        if (results[i])
            tc_omp_hand_over(job, results[i], plan->tensors[first + i]);
    return TC_OK;
}

static tc_status flash_attn(tc_job *job) {
    attention_plan plan;
    TC_TRY(plan_for(job, OUT, &plan));
    const tc_tensor *results[] = {tc_job_result(job, "out"), tc_job_result(job, "softmax_lse")};
    return run_plan(job, &plan, results, OUT, 2, plan.batch * plan.heads * plan.bands, attend);
}

static tc_status flash_attn_grad(tc_job *job) {
    attention_plan plan;
    TC_TRY(plan_for(job, Q_GRAD, &plan));
    return run_plan(job, &plan, job->outputs, Q_GRAD, 3, plan.batch * plan.key_heads,
                    differentiate);
}

const tc_kernel tc_omp_attention_kernels[] = {
    {"flash_attn", TC_ONLY(TC_FLOAT16) | TC_ONLY(TC_BFLOAT16), flash_attn, TC_KERNEL_STRIDED},
    {"flash_attn_grad", TC_ONLY(TC_FLOAT16) | TC_ONLY(TC_BFLOAT16), flash_attn_grad,
     TC_KERNEL_STRIDED},
    {0},
};

/* Dense embeddings. */
#include "kernels.h"
#include "table/groups.h"

#include <inttypes.h>
#include <string.h>

enum { RANGE_RULE = 4, LOOKAHEAD = 4 };

typedef struct plan {
    const tc_job *job;
    const int64_t *ids;
    int64_t count, padding, width;
    tc_dtype dtype;
    size_t row_bytes;
    const char *from;
    char *to;
    tc_omp_groups groups;
    bool packed; /* `to` has a row per group, and not one per id */
} plan;

/* The input itself if it is of this dtype, else a cast in scratch. */
static tc_status as_dtype(tc_job *job, const char *name, tc_dtype dtype, const tc_tensor **result) {
    const tc_tensor *input = *result = tc_call_tensor(job->call, name);
    if (input->type.dtype == dtype)
        return TC_OK;
    TC_TRY(tc_omp_scratch_like(job, input, dtype, result));
    tc_omp_cast(job, *result, input);
    return TC_OK;
}

static tc_status plan_rows(tc_job *job, const tc_tensor *to, const tc_tensor *from, plan *p) {
    const tc_type *weight = &tc_call_tensor(job->call, "weight")->type;
    const tc_tensor *x;
    TC_TRY(as_dtype(job, "x", TC_INT64, &x));
    *p = (plan){job,
                tc_data(x),
                tc_numel(&x->type),
                tc_call_int(job->call, "padding_idx"),
                weight->shape[1],
                from->type.dtype,
                (size_t)weight->shape[1] * tc_dtype_size(from->type.dtype),
                tc_data(from),
                tc_data(to)};
    for (int64_t i = 0; i < p->count; i++)
        if ((uint64_t)p->ids[i] >= (uint64_t)weight->shape[0])
            return tc_job_refuse(job, TC_INVALID_ARGUMENT, RANGE_RULE,
                                 tc_format(job->arena, "%" PRId64 " is not one of %" PRId64 " rows",
                                           p->ids[i], weight->shape[0]));
    return TC_OK;
}

static void gather_rows(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const plan *p = context;
    for (int64_t i = begin; i < end; i++) {
        if (i + LOOKAHEAD < end)
            __builtin_prefetch(p->from + (size_t)p->ids[i + LOOKAHEAD] * p->row_bytes);
        if (p->ids[i] == p->padding)
            memset(p->to + (size_t)i * p->row_bytes, 0, p->row_bytes);
        else
            memcpy(p->to + (size_t)i * p->row_bytes, p->from + (size_t)p->ids[i] * p->row_bytes,
                   p->row_bytes);
    }
}

static tc_status embedding(tc_job *job) {
    plan p;
    TC_TRY(plan_rows(job, job->outputs[0], tc_call_tensor(job->call, "weight"), &p));
    tc_omp_share(tc_omp_team_size(job, p.count, p.count * p.width), p.count, gather_rows, &p);
    return TC_OK;
}

static void add_rows(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const plan *p = context;
    for (int64_t group = begin; group < end; group++)
        for (int32_t at = p->groups.starts[group]; at < p->groups.starts[group + 1]; at++)
            tc_omp_add_to(p->job, p->dtype, p->width,
                          p->to +
                              (p->packed ? (size_t)group : p->groups.keys[group]) * p->row_bytes,
                          p->from + (size_t)p->groups.positions[at] * p->row_bytes);
}

static void place_rows(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const plan *p = context;
    for (int64_t group = begin; group < end; group++)
        memcpy(p->to + p->groups.keys[group] * p->row_bytes, p->from + (size_t)group * p->row_bytes,
               p->row_bytes);
}

/* Only the rows that have an id are summed in the work dtype, since the table may be huge. */
static tc_status add_rows_widened(tc_job *job, const tc_tensor *out, plan p, int threads) {
    const tc_tensor *sums, *rounded;
    TC_TRY(tc_job_scratch(job, &(tc_type){p.dtype, 2, {p.groups.count, p.width}}, &sums));
    TC_TRY(tc_omp_scratch_like(job, sums, out->type.dtype, &rounded));
    p.to = tc_data(sums);
    p.packed = true;
    tc_omp_clear(job, sums);
    tc_omp_share(threads, p.groups.count, add_rows, &p);
    tc_omp_cast(job, rounded, sums);
    p.row_bytes = (size_t)p.width * tc_dtype_size(out->type.dtype);
    p.from = tc_data(rounded);
    p.to = tc_data(out);
    tc_omp_share(threads, p.groups.count, place_rows, &p);
    return TC_OK;
}

static tc_status embedding_grad(tc_job *job) {
    const tc_tensor *out = job->outputs[0], *g;
    plan p;
    TC_TRY(as_dtype(job, "out_grad", tc_omp_work_dtype(out->type.dtype), &g));
    TC_TRY(plan_rows(job, out, g, &p));
    int threads = tc_omp_team_size(job, p.count, p.count * p.width);
    TC_TRY(tc_omp_group((const uint64_t *)p.ids, p.count, (uint64_t)p.padding, threads, job->arena,
                        &p.groups, job->error));
    tc_omp_clear(job, out);
    if (p.dtype != out->type.dtype)
        return add_rows_widened(job, out, p, threads);
    tc_omp_share(threads, p.groups.count, add_rows, &p);
    return TC_OK;
}

static tc_status embedding_sparse_grad(tc_job *job) {
    const tc_tensor *inputs[] = {tc_call_tensor(job->call, "x"),
                                 tc_call_tensor(job->call, "out_grad")};
    for (int i = 0; i < 2; i++) {
        tc_tensor flattened = tc_tensor_of(&job->types[i], tc_data(inputs[i]));
        flattened.type.dtype = inputs[i]->type.dtype;
        if (job->outputs[i])
            tc_omp_cast(job, job->outputs[i], &flattened);
    }
    return TC_OK;
}

const tc_kernel tc_omp_embedding_kernels[] = {
    {"embedding", TC_INEXACT, embedding},
    {"embedding_grad", TC_INEXACT, embedding_grad},
    {"embedding_sparse_grad", TC_INEXACT, embedding_sparse_grad},
    {0},
};

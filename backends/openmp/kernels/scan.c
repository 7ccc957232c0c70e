/* Sorts and running sums, with their gradients. */
#include "engines/reduce.h"
#include "kernels.h"

#include <string.h>

static tc_around lines_of(const tc_job *job, const tc_tensor *tensor) {
    return tc_around_axis(&tensor->type, tc_call_int(job->call, "axis"));
}

static tc_status cumsum(tc_job *job) {
    tc_omp_scanning how = {lines_of(job, job->outputs[0]), tc_call_int(job->call, "exclusive"),
                           tc_call_int(job->call, "reverse")};
    return tc_omp_scan(job, job->outputs[0], tc_call_tensor(job->call, "x"), how);
}

static tc_status cumsum_grad(tc_job *job) {
    const tc_tensor *g = tc_call_tensor(job->call, "out_grad");
    tc_omp_scanning how = {lines_of(job, g), tc_call_int(job->call, "exclusive"),
                           !tc_call_int(job->call, "reverse")};
    return tc_omp_scan(job, job->outputs[0], g, how);
}

static tc_status sort(tc_job *job, bool descending) {
    const tc_tensor *x = tc_call_tensor(job->call, "x");
    int64_t kept = tc_around_axis(job->types, tc_call_int(job->call, "axis")).length;
    return tc_omp_sort(job, job->outputs[0], job->outputs[1], x,
                       (tc_omp_sorting){lines_of(job, x), kept, descending});
}

static tc_status argsort(tc_job *job) {
    return sort(job, tc_call_int(job->call, "descending"));
}

static tc_status topk(tc_job *job) {
    return sort(job, tc_call_int(job->call, "largest"));
}

typedef struct unsorting {
    tc_around lines; /* of x_grad */
    int64_t kept;
    size_t size;
    char *x_grad;
    const char *out_grad;
    const int64_t *positions;
} unsorting;

static void unsort_lines(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const unsorting *u = context;
    for (int64_t line = begin; line < end; line++) {
        const int64_t to = tc_omp_line_start(u->lines, u->lines.length, line);
        int64_t from = tc_omp_line_start(u->lines, u->kept, line);
        for (int64_t k = 0; k < u->kept; k++, from += u->lines.inner) {
            const int64_t position = u->positions[from];
            if (0 <= position && position < u->lines.length)
                memcpy(u->x_grad + (to + position * u->lines.inner) * u->size,
                       u->out_grad + from * u->size, u->size);
        }
    }
}

static tc_status unsort(tc_job *job) {
    const tc_tensor *x_grad = job->outputs[0], *g = tc_call_tensor(job->call, "out_grad");
    unsorting u = {lines_of(job, x_grad),
                   lines_of(job, g).length,
                   tc_dtype_size(g->type.dtype),
                   tc_data(x_grad),
                   tc_data(g),
                   tc_data(tc_call_tensor(job->call, "indices"))};
    const int64_t tasks = u.lines.outer * u.lines.inner;
    tc_omp_clear(job, x_grad);
    tc_omp_share(tc_omp_team_size(job, tasks, tc_numel(&g->type)), tasks, unsort_lines, &u);
    return TC_OK;
}

const tc_kernel tc_omp_scan_kernels[] = {
    {"cumsum", TC_NUMBERS, cumsum},
    {"cumsum_grad", TC_INEXACT, cumsum_grad},
    {"argsort", TC_FLOATS | TC_INTEGERS, argsort},
    {"argsort_grad", TC_FLOATS, unsort},
    {"topk", TC_FLOATS | TC_INTEGERS, topk},
    {"topk_grad", TC_FLOATS, unsort},
    {0},
};

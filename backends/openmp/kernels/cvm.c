/* The statistics of a click-through model, alone and after pooling. A task is a row of the
 * output, or in a gradient a sequence. */
#include "kernels.h"

#include <math.h>
#include <string.h>

#define WIDE_FLOATS (TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64))

typedef struct plan {
    const tc_job *job;
    const tc_tensor *x, *out, *g;
    bool pooled, use_cvm;
    double pad;
} plan;

/* Element (row, column) of a matrix. A negative column counts from the end. */
static char *at(const tc_tensor *matrix, int64_t row, int64_t column) {
    int64_t index = (row + (column < 0)) * matrix->type.shape[1] + column;
    return (char *)tc_data(matrix) + (size_t)index * tc_dtype_size(matrix->type.dtype);
}

static void copy_last(const tc_tensor *to, int64_t row, const tc_tensor *from, int64_t from_row,
                      int64_t columns) {
    if (columns)
        memcpy(at(to, row, -columns), at(from, from_row, -columns),
               (size_t)columns * tc_dtype_size(to->type.dtype));
}

static void take_logarithms(tc_dtype dtype, void *row) {
    float *narrow = row;
    double *wide = row;
    if (dtype == TC_FLOAT32) {
        narrow[0] = log1pf(narrow[0]);
        narrow[1] = log1pf(narrow[1]) - narrow[0];
    } else {
        wide[0] = log1p(wide[0]);
        wide[1] = log1p(wide[1]) - wide[0];
    }
}

static void pool(const plan *p, int64_t sequence) {
    tc_dtype dtype = p->out->type.dtype;
    int64_t width = p->out->type.shape[1];
    void *row = at(p->out, sequence, 0);
    for (int64_t i = 0; i < width; i++) {
        if (dtype == TC_FLOAT32)
            ((float *)row)[i] = (float)p->pad;
        else
            ((double *)row)[i] = p->pad;
    }
    for (int64_t i = tc_sequence_start(p->x, sequence), end = tc_sequence_start(p->x, sequence + 1);
         i < end && width; i++)
        tc_omp_add_to(p->job, dtype, width, row, at(p->x, i, -width));
}

static void forward_rows(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const plan *p = context;
    for (int64_t row = begin; row < end; row++) {
        if (p->pooled)
            pool(p, row);
        else
            copy_last(p->out, row, p->x, row, p->out->type.shape[1]);
        if (p->use_cvm)
            take_logarithms(p->out->type.dtype, at(p->out, row, 0));
    }
}

static void backward_sequences(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const plan *p = context;
    const tc_tensor *cvm = tc_call_tensor(p->job->call, "cvm");
    int64_t offset = cvm->type.shape[1];
    for (int64_t s = begin; s < end; s++) {
        for (int64_t i = tc_sequence_start(p->x, s); i < tc_sequence_start(p->x, s + 1); i++) {
            memcpy(at(p->out, i, 0), at(cvm, s, 0),
                   (size_t)offset * tc_dtype_size(cvm->type.dtype));
            copy_last(p->out, i, p->g, p->pooled ? s : i, p->out->type.shape[1] - offset);
        }
    }
}

static tc_status run(tc_job *job, bool pooled, bool backward) {
    const tc_call *call = job->call;
    for (int32_t k = 0; k < call->output_count; k++) {
        plan p = {job,
                  tc_call_list(call, "x")->tensors[k],
                  job->outputs[k],
                  backward ? tc_call_list(call, "out_grad")->tensors[k] : NULL,
                  pooled,
                  tc_call_int(call, "use_cvm"),
                  pooled ? tc_call_attr(call, "pad_value")->real : 0};
        if (!p.out)
            continue;
        int64_t tasks = backward ? tc_sequence_count(p.x) : p.out->type.shape[0];
        tc_omp_share(tc_omp_team_size(job, tasks, tc_numel(&p.x->type)), tasks,
                     backward ? backward_sequences : forward_rows, &p);
    }
    return TC_OK;
}

static tc_status cvm(tc_job *job) {
    return run(job, false, false);
}

static tc_status cvm_grad(tc_job *job) {
    return run(job, false, true);
}

static tc_status fused_seqpool_cvm(tc_job *job) {
    return run(job, true, false);
}

static tc_status fused_seqpool_cvm_grad(tc_job *job) {
    return run(job, true, true);
}

const tc_kernel tc_omp_cvm_kernels[] = {
    {"cvm", WIDE_FLOATS, cvm},
    {"cvm_grad", WIDE_FLOATS, cvm_grad},
    {"fused_seqpool_cvm", WIDE_FLOATS, fused_seqpool_cvm},
    {"fused_seqpool_cvm_grad", WIDE_FLOATS, fused_seqpool_cvm_grad},
    {0},
};

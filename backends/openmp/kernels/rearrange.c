/* Ops that repeat, reorder or frame a tensor's elements. */
#include "kernels.h"

#include <tc/views.h>

#include <string.h>

static const tc_tensor *x_of(const tc_job *job) {
    return tc_call_tensor(job->call, "x");
}

static const tc_tensor *out_grad_of(const tc_job *job) {
    return tc_call_tensor(job->call, "out_grad");
}

static tc_status sum_into(tc_job *job, const tc_tensor *sums, const tc_tensor *terms) {
    return tc_omp_sum(job, sums, &(tc_omp_expression){NULL, {terms}});
}

/* ---- Repetition ---- */

static tc_status expand(tc_job *job) {
    return tc_omp_copy(job, job->outputs[0], x_of(job));
}

static tc_status expand_grad(tc_job *job) {
    return sum_into(job, job->outputs[0], out_grad_of(job));
}

static tc_status tile(tc_job *job) {
    const tc_tensor *done = x_of(job);
    tc_tiling tiling = tc_tiling_of(&done->type, job->types);
    for (int pass = 0; pass < tiling.count; pass++) {
        tc_tensor from = tc_reshaped(done, tiling.single[pass]);
        done = job->outputs[0];
        if (pass < tiling.count - 1)
            TC_TRY(tc_job_scratch(job, &tiling.repeated[pass], &done));
        tc_tensor to = tc_reshaped(done, tiling.repeated[pass]);
        tc_omp_copy(job, &to, &from);
    }
    return TC_OK;
}

static tc_status tile_grad(tc_job *job) {
    const tc_tensor *done = out_grad_of(job);
    if (tc_numel(&done->type) == 0) {
        tc_omp_clear(job, job->outputs[0]);
        return TC_OK;
    }
    tc_tiling tiling = tc_tiling_of(job->types, &done->type);
    for (int pass = tiling.count - 1; pass >= 0; pass--) {
        tc_tensor terms = tc_reshaped(done, tiling.repeated[pass]);
        tc_type partial = tiling.single[pass];
        partial.dtype = tc_omp_work_dtype(partial.dtype);
        done = job->outputs[0];
        if (pass > 0)
            TC_TRY(tc_job_scratch(job, &partial, &done));
        tc_tensor sums = tc_reshaped(done, partial);
        TC_TRY(sum_into(job, &sums, &terms));
    }
    return TC_OK;
}

static tc_status meshgrid(tc_job *job) {
    const tc_input *inputs = tc_call_list(job->call, "inputs");
    for (int k = 0; k < inputs->count; k++) {
        tc_tensor line = tc_along(inputs->tensors[k], k, inputs->count);
        if (job->outputs[k])
            tc_omp_copy(job, job->outputs[k], &line);
    }
    return TC_OK;
}

static tc_status meshgrid_grad(tc_job *job) {
    const tc_input *grids = tc_call_list(job->call, "out_grad");
    for (int k = 0; k < grids->count; k++) {
        if (!job->outputs[k])
            continue;
        tc_tensor line = tc_along(job->outputs[k], k, grids->count);
        TC_TRY(sum_into(job, &line, grids->tensors[k]));
    }
    return TC_OK;
}

/* ---- Reordering ---- */

static tc_status flip(tc_job *job) {
    tc_tensor flipped = tc_flipped(x_of(job), tc_call_attr(job->call, "axis"));
    return tc_omp_copy(job, job->outputs[0], &flipped);
}

static tc_status copy_corners(tc_job *job, const tc_tensor *from, bool back) {
    tc_corners corners;
    TC_TRY(tc_roll_corners(job, job->outputs[0], from, back, &corners));
    for (int i = 0; i < corners.count; i++)
        tc_omp_copy(job, &corners.to[i], &corners.from[i]);
    return TC_OK;
}

static tc_status roll(tc_job *job) {
    return copy_corners(job, x_of(job), false);
}

static tc_status roll_grad(tc_job *job) {
    return copy_corners(job, out_grad_of(job), true);
}

/* ---- Framing ---- */

static tc_status pad(tc_job *job) {
    const tc_tensor *out = job->outputs[0];
    const tc_attr *paddings = tc_call_attr(job->call, "paddings");
    double room[2];
    tc_tensor given = tc_given_scalars(job, tc_call_attr(job->call, "pad_value"), NULL);
    tc_tensor value = tc_tensor_of(&(tc_type){out->type.dtype}, room);
    tc_omp_cast(job, &value, &given);
    for (int32_t i = 0; i < paddings->count; i++) {
        tc_tensor slab = tc_padding_slab(out, paddings, i);
        tc_omp_copy(job, &slab, &value);
    }
    tc_tensor inside = tc_unpadded(out, paddings);
    return tc_omp_copy(job, &inside, x_of(job));
}

static tc_status pad_grad(tc_job *job) {
    tc_tensor inside = tc_unpadded(out_grad_of(job), tc_call_attr(job->call, "paddings"));
    return tc_omp_copy(job, job->outputs[0], &inside);
}

/* Each row of the row-major matrices is cut in two. One part is kept and the other cleared. */
typedef struct triangle_plan {
    char *to;
    const char *from;
    int64_t rows, cols, size;
    int64_t first_cut; /* the column where row 0 is cut; each row's is one further */
    bool lower;
} triangle_plan;

static void triangle_rows(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const triangle_plan *plan = context;
    const int64_t bytes = plan->cols * plan->size;
    for (int64_t line = begin; line < end; line++) {
        int64_t column = tc_omp_max(0, tc_omp_min(plan->first_cut + line % plan->rows, plan->cols));
        int64_t cut = column * plan->size;
        int64_t kept_at = line * bytes + (plan->lower ? 0 : cut);
        int64_t kept = plan->lower ? cut : bytes - cut;
        if (plan->to != plan->from)
            memcpy(plan->to + kept_at, plan->from + kept_at, kept);
        memset(plan->to + line * bytes + (plan->lower ? cut : 0), 0, bytes - kept);
    }
}

static tc_status triangle(tc_job *job, bool lower) {
    const tc_type *type = job->types;
    const int64_t rows = type->shape[type->rank - 2], cols = type->shape[type->rank - 1];
    int64_t diagonal = tc_omp_max(-rows - 1, tc_omp_min(tc_call_int(job->call, "diagonal"), cols));
    triangle_plan plan = {.to = tc_data(job->outputs[0]),
                          .from = tc_data(job->call->inputs[0].tensors[0]),
                          .rows = rows,
                          .cols = cols,
                          .size = (int64_t)tc_dtype_size(type->dtype),
                          .first_cut = diagonal + lower,
                          .lower = lower};
    int64_t lines = tc_numel(type) / cols;
    tc_omp_share(tc_omp_team_size(job, lines, tc_numel(type)), lines, triangle_rows, &plan);
    return TC_OK;
}

static tc_status tril(tc_job *job) {
    return triangle(job, true);
}

static tc_status triu(tc_job *job) {
    return triangle(job, false);
}

static tc_status tril_triu(tc_job *job) {
    return triangle(job, tc_call_int(job->call, "lower"));
}

const tc_kernel tc_omp_rearrange_kernels[] = {
    {"expand", TC_ALL_DTYPES, expand, TC_KERNEL_STRIDED},
    {"expand_grad", TC_INEXACT, expand_grad, TC_KERNEL_STRIDED},
    {"expand_as", TC_ALL_DTYPES, expand, TC_KERNEL_STRIDED},
    {"expand_as_grad", TC_INEXACT, expand_grad, TC_KERNEL_STRIDED},
    {"tile", TC_ALL_DTYPES, tile},
    {"tile_grad", TC_INEXACT, tile_grad},
    {"meshgrid", TC_ALL_DTYPES, meshgrid, TC_KERNEL_STRIDED},
    {"meshgrid_grad", TC_INEXACT, meshgrid_grad, TC_KERNEL_STRIDED},
    {"flip", TC_ALL_DTYPES, flip, TC_KERNEL_STRIDED},
    {"roll", TC_ALL_DTYPES, roll, TC_KERNEL_STRIDED},
    {"roll_grad", TC_INEXACT, roll_grad, TC_KERNEL_STRIDED},
    {"pad", TC_ALL_DTYPES, pad, TC_KERNEL_STRIDED},
    {"pad_grad", TC_INEXACT, pad_grad, TC_KERNEL_STRIDED},
    {"tril", TC_ALL_DTYPES, tril},
    {"tril_grad", TC_INEXACT, tril},
    {"triu", TC_ALL_DTYPES, triu},
    {"triu_grad", TC_INEXACT, triu},
    {"tril_triu", TC_ALL_DTYPES, tril_triu},
    {"tril_triu_grad", TC_INEXACT, tril_triu},
    {0},
};

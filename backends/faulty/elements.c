/* Tensors as plain arrays, for the quirks' kernels. */
#include "engines/engines.h"
#include "quirk.h"

tc_tensor *tc_blank(tc_job *job, const tc_type *like, tc_dtype dtype) {
    tc_type type = *like;
    type.dtype = dtype;
    tc_tensor blank = tc_tensor_of(&type, tc_arena_alloc(job->arena, tc_bytes(&type)));
    return tc_arena_copy(job->arena, &blank, sizeof blank);
}

tc_status tc_assign(tc_job *job, const tc_tensor *to, const tc_tensor *from) {
    tc_omp_cast(job, to, from);
    return TC_OK;
}

tc_tensor *tc_converted(tc_job *job, const tc_tensor *tensor, tc_dtype dtype) {
    tc_tensor *copy = tc_blank(job, &tensor->type, dtype);
    tc_assign(job, copy, tensor);
    copy->lod = tensor->lod;
    copy->lod_count = tensor->lod_count;
    return copy;
}

double *tc_read_reals(tc_job *job, const tc_tensor *tensor) {
    return tc_converted(job, tensor, TC_FLOAT64)->memory;
}

tc_status tc_write_reals(tc_job *job, double *reals) {
    tc_type type = job->types[0];
    type.dtype = TC_FLOAT64;
    tc_tensor from = tc_tensor_of(&type, reals);
    return tc_assign(job, job->outputs[0], &from);
}

tc_status tc_map_reals(tc_job *job, double (*function)(double x, tc_dtype dtype)) {
    double *x = tc_read_reals(job, tc_first_input(job));
    for (int64_t i = 0, count = tc_numel(job->types); i < count; i++)
        x[i] = function(x[i], job->types[0].dtype);
    return tc_write_reals(job, x);
}

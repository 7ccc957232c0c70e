/* Ops that take a number as an attribute. */
#include "kernels.h"

/* A 0-D tensor of the attribute's value, in the dtype that it was given in. */
static tc_tensor scalar(tc_job *job, const char *name) {
    const tc_attr *attr = tc_call_attr(job->call, name);
    if (attr->kind == TC_ATTR_BOOL || attr->kind == TC_ATTR_INT)
        return tc_tensor_of(&(tc_type){TC_INT64}, (void *)attr->ints);
    const double parts[] = {attr->real, attr->imag};
    return tc_tensor_of(&(tc_type){attr->kind == TC_ATTR_COMPLEX ? TC_COMPLEX128 : TC_FLOAT64},
                        tc_arena_copy(job->arena, parts, sizeof parts));
}

tc_status tc_omp_full(tc_job *job) {
    double room[2];
    tc_tensor given = scalar(job, "value");
    tc_tensor value = tc_tensor_of(&(tc_type){job->types[0].dtype}, room);
    tc_omp_cast(job, &value, &given);
    return tc_omp_copy(job, job->outputs[0], &value);
}

static tc_status scale(tc_job *job) {
    const tc_omp_simd *simd = tc_omp_simd_of(job);
    tc_tensor factor = scalar(job, "scale"), bias = scalar(job, "bias");
    tc_omp_expression expression = {tc_call_int(job->call, "bias_after_scale")
                                        ? simd->scale_then_shift
                                        : simd->shift_then_scale,
                                    {tc_call_tensor(job->call, "x"), &factor, &bias}};
    tc_omp_map(job, job->outputs[0], &expression);
    return TC_OK;
}

const tc_kernel tc_omp_scalar_kernels[] = {
    {"full", TC_ALL_DTYPES, tc_omp_full},
    {"scale", TC_NUMBERS, scale, TC_KERNEL_STRIDED},
    {0},
};

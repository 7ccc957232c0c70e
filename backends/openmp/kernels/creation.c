/* Ops that make a tensor from attributes, from single numbers, or after the type of another. */
#include "engines/stage.h"
#include "kernels.h"

#include <math.h>

/* Casts an input of one element into `room`, and gives that as a 0-D tensor. */
static tc_tensor read_number(tc_job *job, const char *name, tc_dtype dtype, void *room) {
    tc_tensor given = *tc_call_tensor(job->call, name);
    given.type.rank = 0;
    const tc_tensor number = tc_tensor_of(&(tc_type){dtype}, room);
    tc_omp_cast(job, &number, &given);
    return number;
}

static tc_status full_with_tensor(tc_job *job) {
    double room[2];
    const tc_tensor value = read_number(job, "value", job->types->dtype, room);
    return tc_omp_copy(job, job->outputs[0], &value);
}

static tc_status fill_grad(tc_job *job) {
    tc_omp_clear(job, job->outputs[0]);
    return TC_OK;
}

static tc_status is_empty(tc_job *job) {
    *(uint8_t *)tc_data(job->outputs[0]) = tc_numel(&tc_call_tensor(job->call, "x")->type) == 0;
    return TC_OK;
}

static tc_status assign(tc_job *job) {
    const tc_tensor *x = tc_call_tensor(job->call, "x"), *out = job->outputs[0];
    return tc_data(out) == tc_data(x) ? TC_OK : tc_omp_copy(job, out, x);
}

static tc_status assign_value(tc_job *job) {
    const tc_attr *values = tc_call_attr(job->call, "values");
    tc_tensor given = tc_tensor_of(job->types, (void *)values->ints);
    given.type.dtype = TC_INT64;
    if (values->kind == TC_ATTR_FLOATS) {
        double(*parts)[2] = given.memory = TC_NEW(job->arena, double, 2 * (size_t)values->count);
        given.type.dtype = TC_COMPLEX128;
        for (int32_t i = 0; i < values->count; i++) {
            parts[i][0] = values->reals[i];
            parts[i][1] = values->imags ? values->imags[i] : 0;
        }
    }
    tc_omp_cast(job, job->outputs[0], &given);
    return TC_OK;
}

/* ---- Ranges, which are computed in int64 or float64 ---- */

enum { BLOCK = TC_OMP_TILE_AREA };

typedef union number {
    int64_t integer;
    double real;
} number;

typedef struct range {
    const tc_job *job;
    tc_dtype work;
    number start, end, step;
    int64_t length;
} range;

static bool is_valid(const range *r) {
    if (r->work == TC_INT64)
        return r->step.integer != 0;
    return isfinite(r->start.real) && isfinite(r->end.real) && fabs(r->step.real) > 0;
}

static double count_integers(int64_t start, int64_t end, int64_t step) {
    if (step > 0 ? end <= start : end >= start)
        return 0;
    const uint64_t width = step > 0 ? (uint64_t)end - start : (uint64_t)start - end;
    const uint64_t count = (width - 1) / (step > 0 ? (uint64_t)step : 0 - (uint64_t)step) + 1;
    return (double)count;
}

/* A double holds every length that a tensor can have. */
static double length_of(const range *r, tc_dtype dtype) {
    if (r->work == TC_INT64)
        return count_integers(r->start.integer, r->end.integer, r->step.integer);
    const double steps = dtype == TC_FLOAT64
                             ? (r->end.real - r->start.real) / r->step.real
                             : ((float)r->end.real - (float)r->start.real) / (float)r->step.real;
    return steps > 0 ? ceil(steps) : 0;
}

static void fill_blocks(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const range r = *(const range *)context;
    const tc_tensor *out = r.job->outputs[0];
    number buffer[BLOCK];
    for (int64_t first = begin * BLOCK; first < end * BLOCK; first += BLOCK) {
        const int count = (int)tc_omp_min(BLOCK, r.length - first);
        number *to = out->type.dtype == r.work ? tc_omp_element(out, first) : buffer;
        if (r.work == TC_INT64)
            for (int i = 0; i < count; i++)
                to[i].integer = (int64_t)(r.start.integer + (uint64_t)(first + i) * r.step.integer);
        else
            for (int i = 0; i < count; i++)
                to[i].real = r.start.real + ((double)first + i) * r.step.real;
        if (to == buffer)
            tc_omp_simd_of(r.job)->convert(count, out->type.dtype, tc_omp_element(out, first),
                                           r.work, buffer);
    }
}

static tc_status arange(tc_job *job) {
    const tc_dtype dtype = job->types->dtype;
    range r = {job, tc_dtype_is_inexact(dtype) ? TC_FLOAT64 : TC_INT64};
    read_number(job, "start", r.work, &r.start);
    read_number(job, "end", r.work, &r.end);
    read_number(job, "step", r.work, &r.step);
    if (!is_valid(&r))
        return tc_job_refuse(job, TC_INVALID_ARGUMENT, 4,
                             "start or end is not finite, or the step is 0 or NaN");
    const double length = length_of(&r, dtype);
    if (length > (double)TC_MAX_ELEMENTS)
        return tc_unsupported(job->error, "the range has more than 2^48 elements");
    r.length = (int64_t)length;
    TC_TRY(tc_job_output(job, 0, &(tc_type){dtype, 1, {r.length}}));
    const int64_t blocks = tc_omp_divide_up(r.length, BLOCK);
    tc_omp_share(tc_omp_team_size(job, blocks, r.length), blocks, fill_blocks, &r);
    return TC_OK;
}

const tc_kernel tc_omp_creation_kernels[] = {
    {"full_with_tensor", TC_ALL_DTYPES, full_with_tensor, TC_KERNEL_STRIDED},
    {"full_like", TC_ALL_DTYPES, tc_omp_full, TC_KERNEL_STRIDED},
    {"full_batch_size_like", TC_ALL_DTYPES, tc_omp_full, TC_KERNEL_STRIDED},
    {"fill", TC_ALL_DTYPES, tc_omp_full, TC_KERNEL_STRIDED},
    {"fill_grad", TC_INEXACT, fill_grad, TC_KERNEL_STRIDED},
    {"assign", TC_ALL_DTYPES, assign, TC_KERNEL_STRIDED},
    {"assign_value", TC_ALL_DTYPES, assign_value},
    {"arange", TC_FLOATS | TC_LONG_INTEGERS, arange, TC_KERNEL_OWN_OUTPUTS},
    {"arange_tensor", TC_FLOATS | TC_LONG_INTEGERS, arange, TC_KERNEL_OWN_OUTPUTS},
    {"is_empty", TC_ALL_DTYPES, is_empty, TC_KERNEL_STRIDED},
    {0},
};

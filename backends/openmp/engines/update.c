#include "update.h"

#include "working.h"

#include <tc/catalogue.h>

/* The 16-bit tensors among the arrays of a task pass through buffers that fit the L1 cache. Far
 * tensors go in shorter stretches, so that fetching them ahead overlaps the arithmetic. */
enum { TASK = 1024, FAR_STRETCH_BYTES = 1024 };

typedef struct update_plan {
    const tc_omp_simd *simd;
    tc_omp_rule rule;
    const tc_omp_bundle *bundles;
    const int64_t *first_tasks; /* of each bundle, and then the number of all */
    bool far;
} update_plan;

static void *widened(const update_plan *plan, const tc_omp_stretch *stretch,
                     const tc_tensor *tensor, int64_t first, float *buffer) {
    void *elements = tc_omp_element_at(tensor, first);
    if (plan->far)
        tc_omp_fetch_ahead(elements, stretch->count * (int64_t)tc_dtype_size(tensor->type.dtype));
    if (tensor->type.dtype == stretch->dtype)
        return elements;
    plan->simd->convert(stretch->count, stretch->dtype, buffer, tensor->type.dtype, elements);
    return buffer;
}

static void narrow(const update_plan *plan, const tc_omp_stretch *stretch, const tc_tensor *tensor,
                   int64_t first, const void *values) {
    if (tensor && tensor->type.dtype != stretch->dtype)
        plan->simd->convert(stretch->count, tensor->type.dtype, tc_omp_element_at(tensor, first),
                            stretch->dtype, values);
}

/* The rounded copy is all that is written without being read, and so gains by streaming. */
static void write_rounded(const update_plan *plan, const tc_omp_stretch *stretch,
                          const tc_tensor *tensor, int64_t first, void *buffer) {
    if (!plan->far) {
        narrow(plan, stretch, tensor, first, stretch->updated[0]);
        return;
    }
    plan->simd->convert(stretch->count, tensor->type.dtype, buffer, stretch->dtype,
                        stretch->updated[0]);
    plan->simd->stream(tc_omp_element_at(tensor, first), buffer,
                       stretch->count * (int64_t)tc_dtype_size(tensor->type.dtype));
}

static void update_stretch(const update_plan *plan, const tc_omp_bundle *bundle, int64_t first,
                           int64_t count) {
    _Alignas(64) float buffers[TC_OMP_MAX_UPDATED + 1][TASK];
    tc_omp_stretch stretch = {tc_omp_work_dtype(bundle->updated[0]->type.dtype), count,
                              .settings = bundle->settings};
    if (bundle->read)
        stretch.read = widened(plan, &stretch, bundle->read, first, buffers[TC_OMP_MAX_UPDATED]);
    for (int i = 0; i < TC_OMP_MAX_UPDATED && bundle->updated[i]; i++)
        stretch.updated[i] = widened(plan, &stretch, bundle->updated[i], first, buffers[i]);
    plan->rule(&stretch);
    for (int i = 0; i < TC_OMP_MAX_UPDATED; i++)
        narrow(plan, &stretch, bundle->updated[i], first, stretch.updated[i]);
    if (bundle->rounded)
        write_rounded(plan, &stretch, bundle->rounded, first, buffers[TC_OMP_MAX_UPDATED]);
}

static void update_task(const update_plan *plan, const tc_omp_bundle *bundle, int64_t first) {
    const tc_type *type = &bundle->updated[0]->type;
    const int64_t end = tc_omp_min(first + TASK, tc_numel(type));
    const int64_t step = plan->far ? FAR_STRETCH_BYTES / (int64_t)tc_dtype_size(type->dtype) : TASK;
    for (; first < end; first += step)
        update_stretch(plan, bundle, first, tc_omp_min(step, end - first));
}

static void update_tasks(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const update_plan *plan = context;
    int32_t owner = 0;
    for (int64_t task = begin; task < end; task++) {
        while (task >= plan->first_tasks[owner + 1])
            owner++;
        update_task(plan, &plan->bundles[owner], (task - plan->first_tasks[owner]) * TASK);
    }
}

static int64_t bytes_in(const tc_omp_bundle *bundle) {
    size_t bytes = bundle->read ? tc_bytes(&bundle->read->type) : 0;
    for (int i = 0; i < TC_OMP_MAX_UPDATED && bundle->updated[i]; i++)
        bytes += tc_bytes(&bundle->updated[i]->type);
    return (int64_t)bytes;
}

void tc_omp_update(tc_job *job, tc_omp_rule rule, const tc_omp_bundle *bundles, int32_t count) {
    int64_t *first_tasks = TC_NEW(job->arena, int64_t, count + 1);
    int64_t elements = 0, bytes = 0;
    for (int32_t i = 0; i < count; i++) {
        int64_t length = tc_numel(&bundles[i].updated[0]->type);
        first_tasks[i + 1] = first_tasks[i] + tc_omp_divide_up(length, TASK);
        elements += length;
        bytes += bytes_in(&bundles[i]);
    }
    int64_t tasks = first_tasks[count];
    update_plan plan = {tc_omp_simd_of(job), rule, bundles, first_tasks, tc_omp_is_far(job, bytes)};
    if (tasks)
        tc_omp_share(tc_omp_team_size(job, tasks, elements), tasks, update_tasks, &plan);
}

tc_status tc_omp_start_from_inputs(tc_job *job) {
    tc_call in_place = *job->call;
    in_place.inplace = true;
    for (int32_t i = 0; i < in_place.output_count; i++) {
        const tc_tensor *input = tc_inplace_target(&in_place, i);
        if (!job->outputs[i])
            TC_TRY(tc_job_scratch(job, &job->types[i], &job->outputs[i]));
        if (input && tc_data(input) != tc_data(job->outputs[i])) {
            tc_tensor from = tc_tensor_of(&job->types[i], tc_data(input));
            TC_TRY(tc_omp_copy(job, job->outputs[i], &from));
        }
    }
    return TC_OK;
}

double tc_omp_get_real(tc_job *job, const tc_tensor *tensor) {
    double value = 0;
    tc_omp_simd_of(job)->convert(1, TC_FLOAT64, &value, tensor->type.dtype, tc_data(tensor));
    return value;
}

void tc_omp_set_real(tc_job *job, const tc_tensor *tensor, double value) {
    tc_omp_simd_of(job)->convert(1, tensor->type.dtype, tc_data(tensor), TC_FLOAT64, &value);
}

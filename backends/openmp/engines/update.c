#include "update.h"

#include "working.h"

#include <tc/catalogue.h>

/* A task. The 16-bit tensors among its arrays pass through buffers that fit the L1 cache. */
enum { STRETCH = 1024 };

typedef struct update_plan {
    const tc_omp_simd *simd;
    tc_omp_rule rule;
    const tc_omp_bundle *bundles;
    const int64_t *first_tasks; /* of each bundle, and then the number of all */
} update_plan;

static void *widened(const update_plan *plan, const tc_omp_stretch *stretch,
                     const tc_tensor *tensor, int64_t first, float *buffer) {
    if (tensor->type.dtype == stretch->dtype)
        return tc_omp_element_at(tensor, first);
    plan->simd->convert(stretch->count, stretch->dtype, buffer, tensor->type.dtype,
                        tc_omp_element_at(tensor, first));
    return buffer;
}

static void narrow(const update_plan *plan, const tc_omp_stretch *stretch, const tc_tensor *tensor,
                   int64_t first, const void *values) {
    if (tensor && tensor->type.dtype != stretch->dtype)
        plan->simd->convert(stretch->count, tensor->type.dtype, tc_omp_element_at(tensor, first),
                            stretch->dtype, values);
}

static void update_stretch(const update_plan *plan, const tc_omp_bundle *bundle, int64_t first) {
    _Alignas(64) float buffers[TC_OMP_MAX_UPDATED + 1][STRETCH];
    const tc_type *type = &bundle->updated[0]->type;
    tc_omp_stretch stretch = {tc_omp_work_dtype(type->dtype),
                              tc_omp_min(STRETCH, tc_numel(type) - first),
                              .settings = bundle->settings};
    if (bundle->read)
        stretch.read = widened(plan, &stretch, bundle->read, first, buffers[TC_OMP_MAX_UPDATED]);
    for (int i = 0; i < TC_OMP_MAX_UPDATED && bundle->updated[i]; i++)
        stretch.updated[i] = widened(plan, &stretch, bundle->updated[i], first, buffers[i]);
    plan->rule(&stretch);
    for (int i = 0; i < TC_OMP_MAX_UPDATED; i++)
        narrow(plan, &stretch, bundle->updated[i], first, stretch.updated[i]);
    narrow(plan, &stretch, bundle->rounded, first, stretch.updated[0]);
}

static void update_stretches(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const update_plan *plan = context;
    int32_t owner = 0;
    for (int64_t task = begin; task < end; task++) {
        while (task >= plan->first_tasks[owner + 1])
            owner++;
        update_stretch(plan, &plan->bundles[owner], (task - plan->first_tasks[owner]) * STRETCH);
    }
}

void tc_omp_update(tc_job *job, tc_omp_rule rule, const tc_omp_bundle *bundles, int32_t count) {
    int64_t *first_tasks = TC_NEW(job->arena, int64_t, count + 1);
    int64_t elements = 0;
    for (int32_t i = 0; i < count; i++) {
        int64_t length = tc_numel(&bundles[i].updated[0]->type);
        first_tasks[i + 1] = first_tasks[i] + tc_omp_divide_up(length, STRETCH);
        elements += length;
    }
    int64_t tasks = first_tasks[count];
    update_plan plan = {tc_omp_simd_of(job), rule, bundles, first_tasks};
    if (tasks)
        tc_omp_share(tc_omp_team_size(job, tasks, elements), tasks, update_stretches, &plan);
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
    tc_tensor to = tc_tensor_of(&(tc_type){TC_FLOAT64}, &value);
    tc_tensor from = tc_tensor_of(&(tc_type){tensor->type.dtype}, tc_data(tensor));
    tc_omp_cast(job, &to, &from);
    return value;
}

void tc_omp_set_real(tc_job *job, const tc_tensor *tensor, double value) {
    tc_tensor from = tc_tensor_of(&(tc_type){TC_FLOAT64}, &value);
    tc_omp_cast(job, tensor, &from);
}

#include "update.h"

#include "working.h"

#include <tc/catalogue.h>

enum { TASK = 1024 };

typedef struct update_plan {
    tc_omp_rule rule;
    const tc_omp_bundle *bundles;
    const int64_t *first_tasks; /* of each bundle, and then the number of all */
    bool far;
} update_plan;

static tc_omp_array array_at(const tc_tensor *tensor, int64_t first) {
    return tensor ? (tc_omp_array){tensor->type.dtype, tc_omp_element_at(tensor, first)}
                  : (tc_omp_array){0};
}

static void update_stretch(const update_plan *plan, const tc_omp_bundle *bundle, int64_t first,
                           int64_t end) {
    tc_omp_stretch stretch = {end - first, .read = array_at(bundle->read, first),
                              array_at(bundle->rounded, first), bundle->settings, plan->far};
    for (int i = 0; i < TC_OMP_MAX_UPDATED; i++)
        stretch.updated[i] = array_at(bundle->updated[i], first);
    plan->rule(&stretch);
}

static void update_tasks(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const update_plan *plan = context;
    for (int32_t i = 0; plan->first_tasks[i] < end; i++) {
        const tc_omp_bundle *bundle = &plan->bundles[i];
        const int64_t first = tc_omp_max(begin - plan->first_tasks[i], 0) * TASK;
        const int64_t last =
            tc_omp_min((end - plan->first_tasks[i]) * TASK, tc_numel(&bundle->updated[0]->type));
        if (first < last)
            update_stretch(plan, bundle, first, last);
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
    update_plan plan = {rule, bundles, first_tasks, tc_omp_is_far(job, bytes)};
    if (tasks)
        tc_omp_share(tc_omp_team_size(job, tasks, elements), tasks, update_tasks, &plan);
}

tc_status tc_omp_start_from_inputs(tc_job *job) {
    tc_call in_place = *job->call;
    in_place.inplace = true;
    for (int32_t i = 0; i < in_place.output_count; i++) {
        if (job->call->inplace && job->outputs[i])
            continue;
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

/* Backends that differ in the order of ties. */
#include "quirk.h"

#include <tc/geometry.h>

#include <string.h>

/* Mirrors each line of a row-major tensor, in place. */
static void mirror(const tc_tensor *tensor, int64_t axis) {
    const tc_around lines = tc_around_axis(&tensor->type, axis);
    const size_t size = (size_t)lines.inner * tc_dtype_size(tensor->type.dtype);
    for (int64_t block = 0; block < lines.outer; block++) {
        char *low = (char *)tc_data(tensor) + block * lines.length * size;
        for (char *high = low + (lines.length - 1) * size; low < high; low += size, high -= size) {
            for (size_t i = 0; i < size; i++) {
                char kept = low[i];
                low[i] = high[i];
                high[i] = kept;
            }
        }
    }
}

/* A stable sort of the mirrored lines puts later ties first. */
static tc_status later_ties_first(tc_job *job) {
    const bool is_topk = strcmp(job->call->op, "topk") == 0;
    if (!is_topk && tc_call_int(job->call, "stable"))
        return tc_sound_kernel(job);
    const int64_t axis = tc_call_int(job->call, "axis");
    const tc_tensor *x = tc_converted(job, tc_first_input(job), job->types[0].dtype);
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    mirror(x, axis);
    tc_call_set_tensor(call, job->arena, "x", x);
    job->call = call;
    TC_TRY(tc_sound_kernel(job));

    int64_t *positions = tc_data(job->outputs[1]);
    const int64_t last = tc_around_axis(&x->type, axis).length - 1;
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        positions[i] = last - positions[i];
    for (int output = 0; output < 2 && is_topk && !tc_call_int(call, "sorted"); output++)
        mirror(job->outputs[output], axis);
    return TC_OK;
}

const tc_quirk tc_order_variants[] = {
    {"later-ties-first",
     "puts later ties first in an unstable sort and in topk, and reverses a topk that need not be "
     "sorted",
     "argsort/* topk/*", .ops = "argsort topk", .kernel = later_ties_first},
    {0},
};

#include <tc/resampling.h>

#include <tc/infer.h>
#include <tc/resize.h>

static const void *read_on_host(void *job, const tc_tensor *tensor) {
    const void *data;
    return tc_job_read(job, tensor, &data) == TC_OK ? data : NULL;
}

/* `scale` is 0 if none gave the new length. */
static double ratio_of(const tc_call *call, int64_t from, int64_t to, double scale) {
    if (tc_call_int(call, "align_corners"))
        return to > 1 ? (double)(from - 1) / (double)(to - 1) : 0;
    return scale > 0 ? 1 / scale : (double)from / (double)to;
}

tc_status tc_job_resampling(tc_job *job, bool linear, tc_resampling *resampling) {
    const tc_call *call = tc_with_sizes_read(job->call, job->arena, read_on_host, job);
    if (!call)
        return TC_FAILED;
    tc_types types;
    TC_TRY(tc_infer(call, job->arena, &types, job->error));
    TC_TRY(tc_job_output(job, 0, types.items));

    const tc_type *x = &tc_call_tensor(call, "x")->type;
    const tc_type *resized =
        tc_op_find(call->op)->forward ? &tc_call_tensor(call, "output_grad")->type : types.items;
    const tc_attr *scale = tc_call_attr(call, "scale");
    bool by_scale = scale->count && !tc_type_equal(x, resized);
    bool centred =
        linear && !tc_call_int(call, "align_corners") && !tc_call_int(call, "align_mode");
    int first = tc_first_resized_axis(call), count = x->rank - 2;
    *resampling =
        (tc_resampling){tc_extent(x, 0, first), tc_extent(x, first + count, x->rank), {{1, 1}}};
    for (int i = 0; i < count; i++) {
        int64_t from = x->shape[first + i], to = resized->shape[first + i];
        resampling->axes[TC_RESAMPLED_AXES - count + i] = (tc_resampled_axis){
            from, to, ratio_of(call, from, to, by_scale ? scale->reals[i] : 0), centred ? 0.5 : 0};
    }
    return TC_OK;
}

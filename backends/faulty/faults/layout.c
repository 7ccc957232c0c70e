/* Faults in slices, rearrangements and interpolations. */
#include "quirk.h"

#include <tc/views.h>

#include <string.h>

/* Makes the job's call a copy, and gives an attribute of that to change. */
static tc_attr *own_attr(tc_job *job, const char *name) {
    tc_call *call = tc_call_keep(job->call, job->arena);
    job->call = call;
    return tc_call_edit_attr(call, name);
}

static char *element(const tc_tensor *tensor, int64_t index) {
    return (char *)tc_data(tensor) +
           tc_position(tensor, index) * (int64_t)tc_dtype_size(tensor->type.dtype);
}

/* ---- Slices ---- */

static tc_status assignment_reads_what_it_wrote(tc_job *job) {
    const tc_tensor *values = tc_call_tensor(job->call, "values");
    tc_tensor box = tc_sliced(job->call, job->outputs[0]);
    if (!job->call->inplace || !tc_type_equal(&box.type, &values->type))
        return tc_sound_kernel(job);
    for (int64_t i = 0; i < tc_numel(&box.type); i++)
        memmove(element(&box, i), element(values, i), tc_dtype_size(box.type.dtype));
    return TC_OK;
}

static tc_status slice_keeps_the_order(tc_job *job) {
    tc_tensor box = tc_sliced(job->call, tc_first_input(job));
    for (int d = 0; d < box.type.rank; d++)
        if (box.strides[d] < 0)
            box = tc_narrowed(&box, d, box.type.shape[d] - 1, box.type.shape[d], -1);
    return tc_assign(job, job->outputs[0], &box);
}

static tc_status assignment_wraps_its_start(tc_job *job) {
    const tc_attr *axes = tc_call_attr(job->call, "axes");
    int64_t *starts = (int64_t *)own_attr(job, "starts")->ints;
    for (int32_t i = 0; i < axes->count; i++)
        if (starts[i] > 0)
            starts[i] %= job->types[0].shape[axes->ints[i]];
    return tc_sound_kernel(job);
}

/* ---- Rearrangements ---- */

static tc_status roll_grad_rolls_on(tc_job *job) {
    tc_attr *shifts = own_attr(job, "shifts");
    for (int32_t i = 0; i < shifts->count; i++)
        ((int64_t *)shifts->ints)[i] *= -1;
    return tc_sound_kernel(job);
}

static tc_status tril_multiplies_by_a_mask(tc_job *job) {
    const double *x = tc_read_reals(job, tc_first_input(job));
    TC_TRY(tc_sound_kernel(job));
    double *out = tc_read_reals(job, job->outputs[0]);
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        out[i] = out[i] == 0 ? 0 * x[i] : out[i];
    return tc_write_reals(job, out);
}

/* ---- Interpolations ---- */

static tc_status ignores_align_corners(tc_job *job) {
    tc_attr_set_int(own_attr(job, "align_corners"), job->arena, TC_ATTR_BOOL, false);
    return tc_sound_kernel(job);
}

static tc_status ignores_the_half_pixel(tc_job *job) {
    tc_attr_set_int(own_attr(job, "align_mode"), job->arena, TC_ATTR_INT, 1);
    return tc_sound_kernel(job);
}

#define F32 TC_ONLY(TC_FLOAT32)

const tc_quirk tc_layout_faults[] = {
    {"flip-reads-what-it-wrote", "assigns x to x reversed with no copy in between", "set_value*",
     "https://github.com/pytorch/pytorch/pull/198242", "set_value_with_tensor",
     assignment_reads_what_it_wrote, F32},
    {"slice-keeps-the-order", "takes the elements of a negative step from low to high",
     "strided_slice/*", NULL, "strided_slice", slice_keeps_the_order, F32},
    {"set-value-wraps-its-start", "takes a start past the end modulo the length", "set_value/*",
     NULL, "set_value", assignment_wraps_its_start, F32},
    {"roll-grad-rolls-on", "does not negate the shifts in the gradient", "roll/*", NULL,
     "roll_grad", roll_grad_rolls_on, F32},
    {"tril-multiplies-by-a-mask", "lets NaN, Inf and the sign through where it should clear",
     "triangle/*", NULL, "tril", tril_multiplies_by_a_mask, F32},
    {"nearest-ignores-align-corners", "never aligns the corners", "interpolate/*", NULL,
     "nearest_interp", ignores_align_corners, F32},
    {"bilinear-ignores-align-corners", "never aligns the corners", "interpolate/*", NULL,
     "bilinear_interp", ignores_align_corners, F32},
    {"bilinear-grad-ignores-the-half-pixel", "leaves the half pixel out of the gradient alone",
     "interpolate/*", NULL, "bilinear_interp_grad", ignores_the_half_pixel, F32},
    {0},
};

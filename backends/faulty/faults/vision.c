/* Faults in grid_sample, roi_align and prior_box. */
#include "quirk.h"

static tc_status grid_sample_always_aligns(tc_job *job) {
    return tc_sound_kernel_with(job, "align_corners", true);
}

static tc_status roi_align_never_shifts(tc_job *job) {
    return tc_sound_kernel_with(job, "aligned", false);
}

static tc_status roi_align_takes_two_samples(tc_job *job) {
    const int64_t asked = tc_call_int(job->call, "sampling_ratio");
    return tc_sound_kernel_with(job, "sampling_ratio", asked > 0 ? asked : 2);
}

static tc_status prior_box_has_one_order(tc_job *job) {
    return tc_sound_kernel_with(job, "min_max_aspect_ratios_order", false);
}

const tc_quirk tc_vision_faults[] = {
    {"grid-sample-gradient-always-aligns", "the gradient ignores align_corners", "grid_sample/*",
     .ops = "grid_sample_grad", .kernel = grid_sample_always_aligns},
    {"roi-align-never-shifts", "leaves out the half pixel of `aligned`", "roi_align/*",
     .ops = "roi_align", .kernel = roi_align_never_shifts},
    {"roi-align-takes-two-samples", "takes 2 samples where a bin's length should decide",
     "roi_align/*", .ops = "roi_align", .kernel = roi_align_takes_two_samples},
    {"prior-box-has-one-order", "puts the square of max_sizes last in either order", "prior_box/*",
     .ops = "prior_box", .kernel = prior_box_has_one_order},
    {0},
};

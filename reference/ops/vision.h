/* What the definitions of the vision family share. */
#ifndef TC_VISION_H
#define TC_VISION_H

#include "reduce.h"
#include "stencil.h"

void tc_evaluate_grid_sample(tc_evaluation *e);
void tc_evaluate_grid_sample_grad(tc_evaluation *e);
void tc_evaluate_roi_align(tc_evaluation *e);
void tc_evaluate_roi_align_grad(tc_evaluation *e);
void tc_evaluate_prior_box(tc_evaluation *e);

static inline tc_number half_of(tc_number x) {
    return tc_real_number(tc_interval_mul(TC_UNDEFINED, x.re, tc_point(tc_real_power_of_two(-1))));
}

static inline tc_number settled(tc_number x) {
    return tc_real_number(tc_settle(x.re));
}

static inline tc_number within(tc_number x, int64_t least, int64_t most) {
    return tc_clamp(settled(x), tc_constant(least), tc_constant(most));
}

/* Paddle holds these attributes in float32, whatever the dtype. */
static inline tc_number float32_attribute(const tc_evaluation *e, double value) {
    return tc_attr_number(tc_math_for(TC_FLOAT32, TC_PROFILE_STANDARD), e->arena,
                          &(tc_attr){.kind = TC_ATTR_FLOAT, .real = value});
}

static inline int64_t channels_of(const tc_evaluation *e) {
    return tc_type_of(tc_operand(e, "x"))->shape[1];
}

/* Where an output that is [groups, channels, ...] has a channel of the sample with this number. */
static inline int64_t output_at(int64_t sample, int64_t per_group, int64_t channel,
                                int64_t channels) {
    return (sample / per_group * channels + channel) * per_group + sample % per_group;
}

#endif

/* The boxes that a detector starts from. */
#include "vision.h"

#include <tc/priors.h>

static tc_number side_of_prior(const tc_evaluation *e, const tc_prior *prior, bool is_vertical) {
    tc_math m = e->m;
    m.format = TC_FLOAT32;
    tc_number size = float32_attribute(e, prior->min_size);
    tc_number other = float32_attribute(e, prior->other);
    if (prior->kind == TC_PRIOR_MEAN)
        return tc_sqrt(m, tc_mul(m, size, other));
    tc_number root =
        tc_sqrt(m, prior->kind == TC_PRIOR_FLIPPED ? tc_div(m, tc_constant(1), other) : other);
    return is_vertical ? tc_div(m, size, root) : tc_mul(m, size, root);
}

/* The two edges of each prior at each cell along one axis. */
static const tc_number *edges_along(const tc_evaluation *e, tc_priors priors, bool is_vertical) {
    const tc_math m = e->m;
    const int64_t cells = tc_type_of(tc_operand(e, "input"))->shape[is_vertical ? 2 : 3];
    const int64_t pixels = tc_type_of(tc_operand(e, "image"))->shape[is_vertical ? 2 : 3];
    tc_number offset = float32_attribute(e, tc_call_real(e->call, "offset"));
    tc_number step = float32_attribute(e, tc_call_real(e->call, is_vertical ? "step_h" : "step_w"));
    if ((float)tc_call_real(e->call, "step_w") == 0 || (float)tc_call_real(e->call, "step_h") == 0)
        step = tc_div(m, tc_count(m, pixels), tc_count(m, cells));
    tc_number *edges = TC_NEW(e->arena, tc_number, 2 * cells * priors.count);
    for (int64_t p = 0; p < priors.count; p++) {
        tc_number reach = half_of(side_of_prior(e, &priors.items[p], is_vertical));
        for (int64_t i = 0; i < 2 * cells; i++) {
            tc_number centre = tc_mul(m, tc_add(m, tc_count(m, i / 2), offset), step);
            tc_number edge = tc_over_count(m, (i % 2 ? tc_add : tc_sub)(m, centre, reach), pixels);
            edges[2 * cells * p + i] = tc_call_int(e->call, "clip")
                                           ? tc_clamp(edge, tc_constant(0), tc_constant(1))
                                           : edge;
        }
    }
    return edges;
}

void tc_evaluate_prior_box(tc_evaluation *e) {
    const tc_type *out = tc_type_of(e->outputs[0]);
    if (!tc_numel(out) || !tc_length(tc_operand(e, "input")) || !tc_length(tc_operand(e, "image")))
        return; /* the outputs start as zeros */
    const tc_priors priors = tc_priors_of(e->call, e->arena);
    const tc_number *edges[] = {edges_along(e, priors, false), edges_along(e, priors, true)};
    const int64_t cells[] = {out->shape[1], out->shape[0]};
    tc_number variances[4];
    for (int k = 0; k < 4; k++)
        variances[k] = float32_attribute(e, tc_call_attr(e->call, "variances")->reals[k]);
    for (int64_t box = 0; box < tc_numel(out) / 4; box++) {
        const int64_t p = box % priors.count, cell = box / priors.count;
        const int64_t along[] = {cell % cells[0], cell / cells[0]};
        for (int k = 0; k < 4; k++) {
            tc_store(e->outputs[0], 4 * box + k,
                     edges[k % 2][2 * (cells[k % 2] * p + along[k % 2]) + k / 2]);
            tc_store(e->outputs[1], 4 * box + k, variances[k]);
        }
    }
}

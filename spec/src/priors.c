#include <tc/priors.h>

#include <math.h>

/* Paddle holds ratios in float32. */
static bool has_ratio(tc_priors ratios, double wanted) {
    for (const tc_prior *known = ratios.items; known < ratios.items + ratios.count; known++) {
        float ratio =
            known->kind == TC_PRIOR_FLIPPED ? 1 / (float)known->other : (float)known->other;
        if (fabsf(ratio - (float)wanted) < 1e-6F)
            return true;
    }
    return false;
}

static void append(tc_priors *priors, tc_arena *arena, tc_prior prior) {
    TC_PUSH(arena, priors->items, priors->count, prior);
}

static tc_priors ratios_of(const tc_call *call, tc_arena *arena) {
    const tc_attr *given = tc_call_attr(call, "aspect_ratios");
    tc_priors ratios = {0};
    append(&ratios, arena, (tc_prior){TC_PRIOR_RATIO, .other = 1});
    for (int32_t i = 0; i < given->count; i++) {
        if (has_ratio(ratios, given->reals[i]))
            continue;
        append(&ratios, arena, (tc_prior){TC_PRIOR_RATIO, .other = given->reals[i]});
        if (tc_call_int(call, "flip"))
            append(&ratios, arena, (tc_prior){TC_PRIOR_FLIPPED, .other = given->reals[i]});
    }
    return ratios;
}

tc_priors tc_priors_of(const tc_call *call, tc_arena *arena) {
    const tc_attr *min_sizes = tc_call_attr(call, "min_sizes");
    const tc_attr *max_sizes = tc_call_attr(call, "max_sizes");
    tc_priors ratios = ratios_of(call, arena), priors = {0};
    int64_t before_the_mean =
        tc_call_int(call, "min_max_aspect_ratios_order") ? 0 : ratios.count - 1;
    for (int32_t s = 0; s < min_sizes->count; s++) {
        double size = min_sizes->reals[s];
        for (int64_t r = 0; r < ratios.count; r++) {
            append(&priors, arena, (tc_prior){ratios.items[r].kind, size, ratios.items[r].other});
            if (max_sizes->count && r == before_the_mean)
                append(&priors, arena, (tc_prior){TC_PRIOR_MEAN, size, max_sizes->reals[s]});
        }
    }
    return priors;
}

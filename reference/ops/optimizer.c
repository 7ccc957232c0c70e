/* Dense optimizers. Each has a formula for one element, and a function that sets it up for one
 * param. A merged op is the plain one on longer lists. */
#include "cache.h"
#include "updates.h"

#include <string.h>

/* The operands of a formula, which replaces all but the gradient by its results. */
enum { GRAD, PARAM, VELOCITY, MOMENT = VELOCITY, MOMENT1 = VELOCITY, MOMENT2, MOMENT2_MAX };

/* The update of one param. */
typedef struct update {
    const tc_evaluation *e;
    int32_t index;    /* in the lists */
    tc_math wide;     /* of the learning rate */
    tc_math of_param; /* the same if a master stands in for it */
    bool has_master;
} update;

typedef void (*formula)(const update *u, const void *settings, tc_number *x);

static const tc_array *input(const update *u, const char *name) {
    const tc_input *list = tc_call_list(u->e->call, name);
    return tc_listed(list, list->count > 1 ? u->index : 0);
}

static bool is_on(const update *u, const char *name) {
    return tc_call_int(u->e->call, name);
}

static tc_number float32_attr(const update *u, tc_math m, const char *name) {
    return tc_float32_attr(m, u->e->arena, tc_call_real(u->e->call, name));
}

/* Leaves an optional input that the formula does not use as it is. */
static void pass_on(const update *u, const char *name) {
    if (tc_operand(u->e, name))
        tc_leave_unchanged(u->e, name, u->index);
}

/* `states` names the operands after PARAM, and ends with NULL. */
static void apply(const update *u, formula f, const void *settings, const char *const *states) {
    const char *param = u->has_master ? "master_param" : "param";
    const tc_array *from[TC_CACHE_OPERANDS] = {input(u, "grad"), input(u, param)};
    tc_array *to[TC_CACHE_OPERANDS] = {[PARAM] = tc_updated(u->e, param, u->index)};
    tc_array *rounded = u->has_master ? tc_updated(u->e, "param", u->index) : NULL;
    int count = PARAM + 1;
    for (; *states; states++, count++) {
        from[count] = input(u, *states);
        to[count] = tc_updated(u->e, *states, u->index);
    }
    /* All outputs are whole, or else just one has a window. */
    tc_range due = rounded ? rounded->window : (tc_range){0};
    for (int k = PARAM; k < count; k++)
        due = due.first < due.end ? due : to[k]->window;
    bool is_whole = tc_is_whole(to[PARAM]) && tc_is_whole(rounded ? rounded : to[count - 1]);
    tc_cache *cache = tc_cache_for(from, count, is_whole ? due.end : 0, u->e->arena);
    for (int64_t i = due.first; i < due.end; i++) {
        int64_t earlier = tc_recall(cache, (int64_t[TC_CACHE_OPERANDS]){i, i, i, i, i}, i);
        if (earlier >= 0) {
            for (int k = PARAM; k < count; k++)
                tc_move(to[k], i, to[k], earlier, 1);
            if (rounded)
                tc_move(rounded, i, rounded, earlier, 1);
            continue;
        }
        tc_number x[TC_CACHE_OPERANDS];
        for (int k = 0; k < count; k++)
            x[k] = tc_load(from[k], i);
        f(u, settings, x);
        for (int k = PARAM; k < count; k++)
            tc_store(to[k], i, x[k]);
        if (rounded)
            tc_store(rounded, i, x[PARAM]);
    }
}

static void update_each(tc_evaluation *e, void (*update_one)(const update *u)) {
    update u = {e, .wide = tc_wide(e->m), .has_master = tc_call_int(e->call, "multi_precision")};
    u.wide.dtype = tc_dtype_promote(e->m.dtype, TC_FLOAT32);
    u.of_param = u.has_master ? u.wide : e->m;
    for (; u.index < e->call->inputs[0].count; u.index++) {
        update_one(&u);
        if (!u.has_master)
            pass_on(&u, "master_param");
    }
}

/* param - step, where the step was computed in the wide dtype. */
static tc_number descend(const update *u, tc_number param, tc_number step) {
    return tc_sub(u->of_param, param, tc_rounded(u->of_param, step));
}

/* a·b / c, with either operation first. */
static tc_number scaled_quotient(tc_math m, tc_number a, tc_number b, tc_number c) {
    return tc_either(m, tc_mul(m, a, tc_div(m, b, c)), tc_div(m, tc_mul(m, a, b), c));
}

/* ---- sgd ---- */

static void sgd_formula(const update *u, const void *settings, tc_number *x) {
    const tc_number *rate = settings;
    x[PARAM] = tc_sub(u->of_param, x[PARAM], tc_mul(u->of_param, *rate, x[GRAD]));
}

static void sgd_one(const update *u) {
    tc_number rate = tc_load_as(u->e->m, input(u, "learning_rate"), 0);
    apply(u, sgd_formula, &rate, (const char *[]){NULL});
}

static void sgd(tc_evaluation *e) {
    update_each(e, sgd_one);
}

/* ---- momentum ---- */

typedef struct momentum_settings {
    tc_number rate, mu, rescale, decay;
    bool nesterov, decays;
} momentum_settings;

static tc_number nesterov_step(tc_math m, const momentum_settings *s, tc_number g,
                               tc_number velocity) {
    tc_number ahead = tc_mul(m, s->mu, velocity);
    return tc_either(m, tc_mul(m, s->rate, tc_add(m, g, ahead)),
                     tc_add(m, tc_mul(m, s->rate, g), tc_mul(m, s->rate, ahead)));
}

static void momentum_formula(const update *u, const void *settings, tc_number *x) {
    const momentum_settings *s = settings;
    tc_math m = u->of_param;
    tc_number g = tc_mul(m, tc_rounded(m, x[GRAD]), s->rescale);
    if (s->decays)
        g = tc_add(m, g, tc_mul(m, s->decay, x[PARAM]));
    x[VELOCITY] = tc_add(m, tc_mul(m, s->mu, x[VELOCITY]), g);
    x[PARAM] =
        tc_sub(m, x[PARAM],
               s->nesterov ? nesterov_step(m, s, g, x[VELOCITY]) : tc_mul(m, s->rate, x[VELOCITY]));
}

static void momentum_one(const update *u) {
    tc_math m = u->of_param;
    const tc_attr *method = tc_call_attr(u->e->call, "regularization_method");
    const tc_attr *coeff = tc_call_attr(u->e->call, "regularization_coeff");
    bool merged = method->kind == TC_ATTR_STRINGS;
    momentum_settings s = {tc_load_as(m, input(u, "learning_rate"), 0), float32_attr(u, m, "mu"),
                           float32_attr(u, m, "rescale_grad"),
                           .nesterov = is_on(u, "use_nesterov")};
    s.decays = merged ? method->count && *method->texts[u->index] : *method->text;
    if (s.decays)
        s.decay = tc_float32_attr(m, u->e->arena, merged ? coeff->reals[u->index] : coeff->real);
    apply(u, momentum_formula, &s, (const char *[]){"velocity", NULL});
}

static void momentum(tc_evaluation *e) {
    update_each(e, momentum_one);
}

/* ---- adagrad ---- */

typedef struct adagrad_settings {
    tc_number rate, epsilon;
} adagrad_settings;

static void adagrad_formula(const update *u, const void *settings, tc_number *x) {
    const adagrad_settings *s = settings;
    tc_math m = u->wide;
    x[MOMENT] = tc_add(m, x[MOMENT], tc_square(m, x[GRAD]));
    tc_number divisor = tc_add(m, tc_sqrt(m, x[MOMENT]), s->epsilon);
    x[PARAM] = descend(u, x[PARAM], scaled_quotient(m, s->rate, x[GRAD], divisor));
}

static void adagrad_one(const update *u) {
    adagrad_settings s = {tc_load(input(u, "learning_rate"), 0),
                          float32_attr(u, u->wide, "epsilon")};
    apply(u, adagrad_formula, &s, (const char *[]){"moment", NULL});
}

static void adagrad(tc_evaluation *e) {
    update_each(e, adagrad_one);
}

/* ---- adam and adamw ---- */

/* A running average: how much of it is kept, and how much is left for the new value. */
typedef struct average {
    tc_number beta, rest;
    tc_number correction; /* 1 - beta_pow */
} average;

typedef struct adam_settings {
    average first, second;
    tc_number rate, epsilon, decay;
    tc_number root;                        /* of second.correction */
    tc_number folded_rate, folded_epsilon; /* with both corrections in them */
    tc_number corrected_rate;              /* with the first */
    bool amsgrad, decays;
} adam_settings;

/* `weighted` is rest·fresh, which a square may get in another order. */
static tc_number blend(tc_math m, const average *a, tc_number old, tc_number fresh,
                       tc_number weighted) {
    return tc_either(m, tc_add(m, tc_mul(m, a->beta, old), weighted),
                     tc_add(m, old, tc_mul(m, a->rest, tc_sub(m, fresh, old))));
}

static tc_number larger_or_either(tc_math m, tc_number a, tc_number b) {
    tc_number larger = tc_max(a, b);
    return tc_may_be_nan(larger) ? tc_either(m, larger, tc_either(m, a, b)) : larger;
}

static tc_number adam_step(tc_math m, const adam_settings *s, tc_number mean, tc_number v) {
    tc_number root = tc_sqrt(m, v);
    tc_number plain =
        scaled_quotient(m, s->rate, tc_div(m, mean, s->first.correction),
                        tc_add(m, tc_sqrt(m, tc_div(m, v, s->second.correction)), s->epsilon));
    tc_number by_roots = scaled_quotient(m, s->corrected_rate, mean,
                                         tc_add(m, tc_div(m, root, s->root), s->epsilon));
    tc_number folded = scaled_quotient(m, s->folded_rate, mean, tc_add(m, root, s->folded_epsilon));
    return tc_either(m, plain, tc_either(m, by_roots, folded));
}

static tc_number descend_and_decay(const update *u, tc_number decay, tc_number param,
                                   tc_number step) {
    tc_math m = u->of_param;
    tc_number lost = tc_mul(m, decay, param);
    tc_number kept = tc_either(m, tc_sub(m, param, lost),
                               tc_mul(m, param, tc_sub(u->wide, tc_constant(1), decay)));
    return tc_either(m, descend(u, kept, step), descend(u, param, tc_add(u->wide, step, lost)));
}

static void adam_formula(const update *u, const void *settings, tc_number *x) {
    const adam_settings *s = settings;
    tc_math m = u->wide;
    tc_number g = x[GRAD];
    tc_number square = tc_square(m, g);
    x[MOMENT1] = blend(m, &s->first, x[MOMENT1], g, tc_mul(m, s->first.rest, g));
    x[MOMENT2] = blend(m, &s->second, x[MOMENT2], square,
                       tc_either(m, tc_mul(m, s->second.rest, square),
                                 tc_mul(m, tc_mul(m, s->second.rest, g), g)));
    if (s->amsgrad)
        x[MOMENT2_MAX] = larger_or_either(m, x[MOMENT2], x[MOMENT2_MAX]);
    tc_number step = adam_step(m, s, x[MOMENT1], x[s->amsgrad ? MOMENT2_MAX : MOMENT2]);
    x[PARAM] =
        s->decays ? descend_and_decay(u, s->decay, x[PARAM], step) : descend(u, x[PARAM], step);
}

/* Also gives the output of `power`. */
static average advance(const update *u, const char *beta_name, const char *power) {
    tc_math m = u->wide;
    tc_number beta = tc_attr_number(m, u->e->arena, tc_call_attr(u->e->call, beta_name));
    tc_number so_far = tc_load(input(u, power), 0);
    if (is_on(u, "use_global_beta_pow"))
        tc_leave_unchanged(u->e, power, u->index);
    else
        tc_store(tc_updated(u->e, power, u->index), 0, tc_mul(m, beta, so_far));
    return (average){beta, tc_sub(m, tc_constant(1), beta), tc_sub(m, tc_constant(1), so_far)};
}

static void adam_one(const update *u) {
    tc_math m = u->wide;
    adam_settings s = {advance(u, "beta1", "beta1_pow"), advance(u, "beta2", "beta2_pow"),
                       tc_load(input(u, "learning_rate"), 0),
                       tc_attr_number(m, u->e->arena, tc_call_attr(u->e->call, "epsilon")),
                       .amsgrad = is_on(u, "amsgrad")};
    if (strcmp(u->e->call->op, "adamw") == 0) {
        s.rate = tc_mul(m, s.rate, float32_attr(u, m, "lr_ratio"));
        s.decay = tc_mul(m, s.rate, float32_attr(u, m, "coeff"));
        s.decays = is_on(u, "with_decay");
    }
    s.root = tc_sqrt(m, s.second.correction);
    s.corrected_rate = tc_div(m, s.rate, s.first.correction);
    s.folded_rate = scaled_quotient(m, s.rate, s.root, s.first.correction);
    s.folded_epsilon = tc_mul(m, s.epsilon, s.root);
    apply(u, adam_formula, &s,
          (const char *[]){"moment1", "moment2", s.amsgrad ? "moment2_max" : NULL, NULL});
    if (!s.amsgrad)
        pass_on(u, "moment2_max");
}

static void merged_adam(tc_evaluation *e) {
    update_each(e, adam_one);
}

static void adam(tc_evaluation *e) {
    const tc_array *skip = tc_operand(e, "skip_update");
    if (!skip || !tc_load(skip, 0).integer) {
        update_each(e, adam_one);
        return;
    }
    for (const tc_port *output = tc_op_find(e->call->op)->outputs; output->name; output++)
        pass_on(&(update){e}, output->inplace);
}

const tc_definition tc_optimizer_definitions[] = {
    {"sgd", sgd, .has_windows = true},   {"momentum", momentum, .has_windows = true},
    {"merged_momentum", momentum},       {"adagrad", adagrad, .has_windows = true},
    {"adam", adam, .has_windows = true}, {"adamw", adam, .has_windows = true},
    {"merged_adam", merged_adam},        {0},
};

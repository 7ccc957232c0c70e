#include "optimizer.h"

#include "sum.h"

tc_number tc_setting_number(float value) {
    return tc_load(&(tc_array){tc_tensor_of(&(tc_type){TC_FLOAT32}, &value)}, 0);
}

/* An update with the settings that apply to it. */
typedef struct step {
    tc_math m;
    tc_update update;
    const tc_number *u; /* per weight */
    tc_number rate, initial, least, most;
} step;

static tc_number epsilon(const step *s) {
    double value = 1e-8;
    return tc_rounded(s->m, tc_load(&(tc_array){tc_tensor_of(&(tc_type){TC_FLOAT64}, &value)}, 0));
}

static tc_number state(const step *s, int32_t index) {
    return tc_load(s->update.rows, s->update.state + index);
}

static void set_state(const step *s, int32_t index, tc_number value) {
    tc_store(s->update.rows, s->update.state + index, value);
}

static void move_weight(const step *s, int32_t index, tc_number by) {
    int64_t at = s->update.weights + index;
    tc_store(s->update.rows, at,
             tc_clamp(tc_add(s->m, tc_load(s->update.rows, at), by), s->least, s->most));
}

static tc_number mean_of(const step *s, const tc_sum *sum, int32_t count) {
    return count == 1 ? tc_sum_result(sum)
                      : tc_div(s->m, tc_sum_result(sum), tc_count(s->m, count));
}

/* G + Σu² / n */
static tc_number grown(const step *s) {
    tc_sum squares = tc_sum_start(s->m);
    for (int32_t i = 0; i < s->update.count; i++)
        tc_sum_add(&squares, tc_square(s->m, s->u[i]));
    return tc_add(s->m, state(s, 0), mean_of(s, &squares, s->update.count));
}

static tc_number adagrad_rate(const step *s, tc_number g2sum) {
    return tc_mul(s->m, s->rate,
                  tc_sqrt(s->m, tc_div(s->m, s->initial, tc_add(s->m, s->initial, g2sum))));
}

static void move_all(const step *s, tc_number rate) {
    for (int32_t i = 0; i < s->update.count; i++)
        move_weight(s, i, tc_mul(s->m, s->u[i], rate));
}

static void sgd(const step *s) {
    move_all(s, s->rate);
}

static void adagrad(const step *s) {
    move_all(s, adagrad_rate(s, state(s, 0)));
    set_state(s, 0, grown(s));
}

static void std_adagrad(const step *s) {
    for (int32_t i = 0; i < s->update.count; i++) {
        move_weight(s, i, tc_mul(s->m, s->u[i], adagrad_rate(s, state(s, i))));
        set_state(s, i, tc_add(s->m, state(s, i), tc_square(s->m, s->u[i])));
    }
}

static void adagrad_v2(const step *s) {
    tc_number g2sum = grown(s);
    move_all(s, tc_div(s->m, s->rate, tc_add(s->m, tc_sqrt(s->m, g2sum), epsilon(s))));
    set_state(s, 0, g2sum);
}

static tc_number blend(const step *s, tc_number beta, tc_number old, tc_number fresh) {
    return tc_add(s->m, tc_mul(s->m, beta, old),
                  tc_mul(s->m, tc_sub(s->m, tc_constant(1), beta), fresh));
}

static void adam(const step *s) {
    const tc_table_config *config = s->update.config;
    bool shared = config->optimizer == TC_SHARED_ADAM;
    int32_t moments = shared ? 1 : s->update.capacity;
    tc_number beta1 = tc_setting_number(config->beta1_decay_rate);
    tc_number beta2 = tc_setting_number(config->beta2_decay_rate);
    tc_number p1 = state(s, 2 * moments);
    tc_number p2 = state(s, 2 * moments + 1);
    tc_number rate =
        tc_div(s->m, tc_mul(s->m, s->rate, tc_sqrt(s->m, tc_sub(s->m, tc_constant(1), p2))),
               tc_sub(s->m, tc_constant(1), p1));
    tc_sum all_m = tc_sum_start(s->m);
    tc_sum all_v = tc_sum_start(s->m);
    for (int32_t i = 0; i < s->update.count; i++) {
        int32_t at = shared ? 0 : i;
        tc_number m = blend(s, beta1, state(s, at), s->u[i]);
        tc_number v = blend(s, beta2, state(s, moments + at), tc_square(s->m, s->u[i]));
        move_weight(
            s, i, tc_mul(s->m, rate, tc_div(s->m, m, tc_add(s->m, tc_sqrt(s->m, v), epsilon(s)))));
        if (shared) {
            tc_sum_add(&all_m, m);
            tc_sum_add(&all_v, v);
        } else {
            set_state(s, at, m);
            set_state(s, moments + at, v);
        }
    }
    if (shared) {
        set_state(s, 0, mean_of(s, &all_m, s->update.count));
        set_state(s, 1, mean_of(s, &all_v, s->update.count));
    }
    set_state(s, 2 * moments, tc_mul(s->m, p1, beta1));
    set_state(s, 2 * moments + 1, tc_mul(s->m, p2, beta2));
}

void tc_optimize(tc_math m, const tc_update *update, tc_arena *arena) {
    static void (*const rules[])(const step *) = {
        [TC_SGD] = sgd,   [TC_ADAGRAD] = adagrad,  [TC_STD_ADAGRAD] = std_adagrad,
        [TC_ADAM] = adam, [TC_SHARED_ADAM] = adam, [TC_ADAGRAD_V2] = adagrad_v2};
    const tc_table_config *c = update->config;
    bool has_own = c->optimizer == TC_SGD || c->optimizer == TC_STD_ADAGRAD;
    bool by_slot = c->optimizer == TC_ADAGRAD || c->optimizer == TC_ADAGRAD_V2;
    bool plain = has_own && !update->is_embedx;
    float rate = has_own && update->is_embedx ? c->mf_learning_rate : c->learning_rate;
    if (by_slot)
        rate =
            (float)update->slot == c->nodeid_slot ? c->mf_learning_rate : c->feature_learning_rate;

    bool divides = c->optimizer != TC_SGD && !(by_slot && c->multi_node);
    tc_number *u = TC_NEW(arena, tc_number, update->count);
    for (int32_t i = 0; i < update->count; i++)
        u[i] = divides ? tc_div(m, update->g[i], update->show) : update->g[i];
    rules[c->optimizer](&(step){m, *update, u, tc_setting_number(rate),
                                tc_setting_number(plain ? c->initial_g2sum : c->mf_initial_g2sum),
                                tc_setting_number(plain ? c->min_bound : c->mf_min_bound),
                                tc_setting_number(plain ? c->max_bound : c->mf_max_bound)});
}

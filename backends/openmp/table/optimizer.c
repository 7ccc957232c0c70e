#include "optimizer.h"

#include "store.h"

#include <math.h>
#include <string.h>

/* So that each optimizer has its own loops, the copy for embed_w has none, and no copy keeps its
 * part in memory. */
#define INLINE static inline __attribute__((always_inline))

static const float epsilon = 1e-8F;

/* Some weights of a row, with their gradients, state and settings. */
typedef struct part {
    float *weights, *state;
    const float *gradients;
    int32_t count, capacity;
    float scale, divisor, rate, initial, least, most;
} part;

INLINE float u_of(part p, int32_t i) {
    return p.gradients[i] * p.scale / p.divisor;
}

INLINE void step(part p, int32_t i, float by) {
    float w = p.weights[i] + by;
    w = w < p.least ? p.least : w;
    p.weights[i] = w > p.most ? p.most : w;
}

INLINE void descend(part p, float rate) {
#pragma omp simd
    for (int32_t i = 0; i < p.count; i++)
        step(p, i, u_of(p, i) * rate);
}

INLINE void adagrad(part p) {
    float rate = p.rate * sqrtf(p.initial / (p.initial + *p.state)), squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int32_t i = 0; i < p.count; i++) {
        float u = u_of(p, i);
        step(p, i, u * rate);
        squares += u * u;
    }
    *p.state += squares / (float)p.count;
}

INLINE void adagrad_v2(part p) {
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int32_t i = 0; i < p.count; i++)
        squares += u_of(p, i) * u_of(p, i);
    *p.state += squares / (float)p.count;
    descend(p, p.rate / (sqrtf(*p.state) + epsilon));
}

INLINE void std_adagrad(part p) {
#pragma omp simd
    for (int32_t i = 0; i < p.count; i++) {
        float u = u_of(p, i);
        step(p, i, u * (p.rate * sqrtf(p.initial / (p.initial + p.state[i]))));
        p.state[i] += u * u;
    }
}

/* Gives this update's rate, and moves the powers on. */
INLINE float adam_rate(part p, float *powers, float beta1, float beta2) {
    float rate = p.rate * sqrtf(1 - powers[1]) / (1 - powers[0]);
    powers[0] *= beta1;
    powers[1] *= beta2;
    return rate;
}

INLINE void adam(part p, float beta1, float beta2) {
    float *m = p.state, *v = m + p.capacity;
    float rate = adam_rate(p, v + p.capacity, beta1, beta2);
#pragma omp simd
    for (int32_t i = 0; i < p.count; i++) {
        float u = u_of(p, i);
        m[i] = beta1 * m[i] + (1 - beta1) * u;
        v[i] = beta2 * v[i] + (1 - beta2) * (u * u);
        step(p, i, rate * (m[i] / (sqrtf(v[i]) + epsilon)));
    }
}

INLINE void shared_adam(part p, float beta1, float beta2) {
    float rate = adam_rate(p, p.state + 2, beta1, beta2);
    float old_m = beta1 * p.state[0], old_v = beta2 * p.state[1], all_m = 0, all_v = 0;
#pragma omp simd reduction(+ : all_m, all_v)
    for (int32_t i = 0; i < p.count; i++) {
        float u = u_of(p, i);
        float m = old_m + (1 - beta1) * u;
        float v = old_v + (1 - beta2) * (u * u);
        step(p, i, rate * (m / (sqrtf(v) + epsilon)));
        all_m += m;
        all_v += v;
    }
    p.state[0] = all_m / (float)p.count;
    p.state[1] = all_v / (float)p.count;
}

INLINE float show_of(tc_omp_gradient gradient) {
    return gradient.values[TC_SLOT_SHOW] + 0.0F; /* never -0 (rule S6) */
}

/* Rule S9. `p` comes without its settings. */
INLINE void update(const tc_omp_training *t, tc_optimizer optimizer, tc_omp_gradient g,
                   bool is_embedx, part p) {
    const tc_table_config *c = &t->config;
    const bool plain = !is_embedx && (optimizer == TC_SGD || optimizer == TC_STD_ADAGRAD);
    const bool is_by_slot = optimizer == TC_ADAGRAD || optimizer == TC_ADAGRAD_V2;
    p.scale = t->scale;
    p.divisor = optimizer == TC_SGD || (is_by_slot && c->multi_node) ? 1 : show_of(g);
    p.initial = plain ? c->initial_g2sum : c->mf_initial_g2sum;
    p.least = plain ? c->min_bound : c->mf_min_bound;
    p.most = plain ? c->max_bound : c->mf_max_bound;
    if (is_by_slot)
        p.rate = (float)g.slot == c->nodeid_slot ? c->mf_learning_rate : c->feature_learning_rate;
    else if (plain || optimizer == TC_ADAM || optimizer == TC_SHARED_ADAM)
        p.rate = c->learning_rate;
    else
        p.rate = c->mf_learning_rate;
    switch (optimizer) {
    case TC_SGD:
        descend(p, p.rate);
        break;
    case TC_STD_ADAGRAD:
        std_adagrad(p);
        break;
    case TC_ADAGRAD:
        adagrad(p);
        break;
    case TC_ADAGRAD_V2:
        adagrad_v2(p);
        break;
    case TC_ADAM:
        adam(p, c->beta1_decay_rate, c->beta2_decay_rate);
        break;
    case TC_SHARED_ADAM:
        shared_adam(p, c->beta1_decay_rate, c->beta2_decay_rate);
        break;
    }
}

/* A function of the key and the column alone, so that it is the same in every run. */
static float draw(uint64_t key, int32_t column) {
    uint64_t bits =
        tc_omp_hash(tc_omp_hash(key) + UINT64_C(0x9E3779B97F4A7C15) * (uint64_t)(column + 1));
    return (float)((bits >> 40) + 1) * 0x1p-24F;
}

static void create_embedx(const tc_omp_training *t, float *row) {
    const uint64_t key = tc_omp_key_of(row);
    row[TC_ROW_HAS_EMBEDX] = 1;
    for (int32_t i = 0; i < t->config.embedx_dim; i++)
        row[TC_ROW_EMBEDX + i] = draw(key, i) * t->config.mf_initial_range;
    memcpy(row + t->layout.embedx_state, t->fresh + t->layout.embedx_state,
           (size_t)(t->layout.width - t->layout.embedx_state) * sizeof *row);
}

/* Rule S7. */
INLINE void update_head(const tc_omp_training *t, tc_optimizer optimizer, tc_omp_gradient g,
                        float *row) {
    const float show = show_of(g), click = g.values[TC_SLOT_CLICK];
    row[TC_ROW_SHOW] += show;
    row[TC_ROW_CLICK] += click;
    row[TC_ROW_DELTA_SCORE] += tc_omp_score(&t->config, show, click);
    row[TC_ROW_SLOT] = (float)g.slot;
    row[TC_ROW_UNSEEN_DAYS] = 0;
    update(t, optimizer, g, false,
           (part){row + TC_ROW_EMBED_W, row + t->layout.embed_state, g.values + TC_SLOT_EMBED_W, 1,
                  1});
}

/* Rule S8. */
INLINE void update_embedx(const tc_omp_training *t, tc_optimizer optimizer, tc_omp_gradient g,
                          float *row) {
    if (g.size > TC_SLOT_EMBEDX)
        update(t, optimizer, g, true,
               (part){row + TC_ROW_EMBEDX, row + t->layout.embedx_state, g.values + TC_SLOT_EMBEDX,
                      g.size - TC_SLOT_EMBEDX, t->config.embedx_dim});
}

/* Two short loops, in which the divisions and roots of several rows overlap. */
INLINE void update_rows(const tc_omp_training *training, tc_optimizer optimizer, int count,
                        const tc_omp_update *updates) {
    const tc_omp_training t = *training; /* which no write to a row can change */
    for (int i = 0; i < count; i++)
        update_head(&t, optimizer, updates[i].gradient, updates[i].row);
    for (int i = 0; i < count; i++) {
        float *row = updates[i].row;
        if (row[TC_ROW_HAS_EMBEDX] != 0)
            update_embedx(&t, optimizer, updates[i].gradient, row);
        else if (tc_omp_score(&t.config, row[TC_ROW_SHOW], row[TC_ROW_CLICK]) >=
                 t.config.mf_create_thresholds)
            create_embedx(training, row);
    }
}

void tc_omp_update_rows(const tc_omp_training *training, int count, const tc_omp_update *updates) {
#define ON(optimizer)                                                                              \
    case optimizer:                                                                                \
        update_rows(training, optimizer, count, updates);                                          \
        break
    switch (training->config.optimizer) {
        ON(TC_SGD);
        ON(TC_ADAGRAD);
        ON(TC_STD_ADAGRAD);
        ON(TC_ADAM);
        ON(TC_SHARED_ADAM);
        ON(TC_ADAGRAD_V2);
    }
}

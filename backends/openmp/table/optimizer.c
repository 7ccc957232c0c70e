#include "optimizer.h"

#include "store.h"

#include <math.h>
#include <string.h>

/* So that the copy for embed_w has no loops, and neither copy keeps its part in memory. */
#define INLINE static inline __attribute__((always_inline))

static const float epsilon = 1e-8F;

/* Some weights of a row, with their state and settings. Each rule turns `u` into their steps. */
typedef struct part {
    float *u, *state;
    int32_t count, capacity;
    float rate, initial;
} part;

INLINE float mean_square(const part *p) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t i = 0; i < p->count; i++)
        sum += p->u[i] * p->u[i];
    return sum / (float)p->count;
}

INLINE void scale(const part *p, float factor) {
    for (int32_t i = 0; i < p->count; i++)
        p->u[i] *= factor;
}

INLINE void adagrad(const part *p) {
    float rate = p->rate * sqrtf(p->initial / (p->initial + *p->state));
    *p->state += mean_square(p);
    scale(p, rate);
}

INLINE void adagrad_v2(const part *p) {
    *p->state += mean_square(p);
    scale(p, p->rate / (sqrtf(*p->state) + epsilon));
}

INLINE void std_adagrad(const part *p) {
#pragma omp simd
    for (int32_t i = 0; i < p->count; i++) {
        float u = p->u[i];
        p->u[i] = u * (p->rate * sqrtf(p->initial / (p->initial + p->state[i])));
        p->state[i] += u * u;
    }
}

/* Gives this update's rate, and moves the powers on. */
INLINE float adam_rate(const part *p, float *powers, float beta1, float beta2) {
    float rate = p->rate * sqrtf(1 - powers[1]) / (1 - powers[0]);
    powers[0] *= beta1;
    powers[1] *= beta2;
    return rate;
}

INLINE void adam(const part *p, float beta1, float beta2) {
    float *m = p->state, *v = m + p->capacity;
    float rate = adam_rate(p, v + p->capacity, beta1, beta2);
#pragma omp simd
    for (int32_t i = 0; i < p->count; i++) {
        m[i] = beta1 * m[i] + (1 - beta1) * p->u[i];
        v[i] = beta2 * v[i] + (1 - beta2) * (p->u[i] * p->u[i]);
        p->u[i] = rate * (m[i] / (sqrtf(v[i]) + epsilon));
    }
}

INLINE void shared_adam(const part *p, float beta1, float beta2) {
    float rate = adam_rate(p, p->state + 2, beta1, beta2);
    float old_m = beta1 * p->state[0], old_v = beta2 * p->state[1], all_m = 0, all_v = 0;
#pragma omp simd reduction(+ : all_m, all_v)
    for (int32_t i = 0; i < p->count; i++) {
        float m = old_m + (1 - beta1) * p->u[i];
        float v = old_v + (1 - beta2) * (p->u[i] * p->u[i]);
        p->u[i] = rate * (m / (sqrtf(v) + epsilon));
        all_m += m;
        all_v += v;
    }
    p->state[0] = all_m / (float)p->count;
    p->state[1] = all_v / (float)p->count;
}

INLINE void update(const tc_table_config *c, part p, bool is_embedx, int32_t slot, float *weights) {
    bool plain = !is_embedx && (c->optimizer == TC_SGD || c->optimizer == TC_STD_ADAGRAD);
    float by_slot = (float)slot == c->nodeid_slot ? c->mf_learning_rate : c->feature_learning_rate;
    p.initial = plain ? c->initial_g2sum : c->mf_initial_g2sum;
    switch (c->optimizer) {
    case TC_SGD:
        scale(&p, plain ? c->learning_rate : c->mf_learning_rate);
        break;
    case TC_STD_ADAGRAD:
        p.rate = plain ? c->learning_rate : c->mf_learning_rate;
        std_adagrad(&p);
        break;
    case TC_ADAGRAD:
        p.rate = by_slot;
        adagrad(&p);
        break;
    case TC_ADAGRAD_V2:
        p.rate = by_slot;
        adagrad_v2(&p);
        break;
    case TC_ADAM:
        p.rate = c->learning_rate;
        adam(&p, c->beta1_decay_rate, c->beta2_decay_rate);
        break;
    case TC_SHARED_ADAM:
        p.rate = c->learning_rate;
        shared_adam(&p, c->beta1_decay_rate, c->beta2_decay_rate);
        break;
    }
    float least = plain ? c->min_bound : c->mf_min_bound;
    float most = plain ? c->max_bound : c->mf_max_bound;
#pragma omp simd
    for (int32_t i = 0; i < p.count; i++) {
        float w = weights[i] + p.u[i];
        w = w < least ? least : w;
        weights[i] = w > most ? most : w;
    }
}

/* A function of the key and the column alone, so that it is the same in every run. */
static float draw(uint64_t key, int32_t column) {
    uint64_t bits =
        tc_omp_hash(tc_omp_hash(key) + UINT64_C(0x9E3779B97F4A7C15) * (uint64_t)(column + 1));
    return (float)((bits >> 40) + 1) * 0x1p-24F;
}

void tc_omp_update_row(const tc_omp_training *training, uint64_t key, int32_t slot,
                       const float *merged, int32_t size, float *row) {
    const tc_table_config *config = training->config;
    const tc_row_layout layout = training->layout;
    const float show = merged[TC_SLOT_SHOW] + 0.0F; /* never -0 (rule S6) */
    const float click = merged[TC_SLOT_CLICK];
    row[TC_ROW_SHOW] += show;
    row[TC_ROW_CLICK] += click;
    row[TC_ROW_DELTA_SCORE] += tc_omp_score(config, show, click);
    row[TC_ROW_SLOT] = (float)slot;
    row[TC_ROW_UNSEEN_DAYS] = 0;

    bool skips_division = config->optimizer == TC_SGD ||
                          (config->multi_node &&
                           (config->optimizer == TC_ADAGRAD || config->optimizer == TC_ADAGRAD_V2));
    const float factor = training->scale, divisor = skips_division ? 1 : show;
    float u = merged[TC_SLOT_EMBED_W] * factor / divisor;
    update(config, (part){&u, row + layout.embed_state, 1, 1}, false, slot, row + TC_ROW_EMBED_W);
    if (row[TC_ROW_HAS_EMBEDX] != 0) {
        part embedx = {training->steps, row + layout.embedx_state, size - TC_SLOT_EMBEDX,
                       config->embedx_dim};
#pragma omp simd
        for (int32_t i = 0; i < embedx.count; i++)
            embedx.u[i] = merged[TC_SLOT_EMBEDX + i] * factor / divisor;
        if (embedx.count)
            update(config, embedx, true, slot, row + TC_ROW_EMBEDX);
    } else if (tc_omp_score(config, row[TC_ROW_SHOW], row[TC_ROW_CLICK]) >=
               config->mf_create_thresholds) {
        row[TC_ROW_HAS_EMBEDX] = 1;
        for (int32_t i = 0; i < config->embedx_dim; i++)
            row[TC_ROW_EMBEDX + i] = draw(key, i) * config->mf_initial_range;
        memcpy(row + layout.embedx_state, training->fresh + layout.embedx_state,
               (size_t)(layout.width - layout.embedx_state) * sizeof *row);
    }
}

/* Random numbers from Philox, keyed by the seed and counted by the element, so that no result
 * depends on the number of threads. */
#include "engines/stage.h"
#include "kernels.h"

#include <Random123/philox.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A draw costs about as much as this many elements of a copy. */
enum { COST = 16, TILE = TC_OMP_TILE_AREA };

static philox4x32_key_t key_for(int64_t seed) {
    static uint32_t fresh;
    return (philox4x32_key_t){{seed ? (uint32_t)seed : fresh++, seed == 0}};
}

static philox4x32_ctr_t words_at(philox4x32_key_t key, int64_t index, uint32_t attempt) {
    philox4x32_ctr_t counter = {{(uint32_t)index, (uint32_t)(index >> 32), attempt}};
    return philox4x32(counter, key);
}

typedef struct units {
    double u, v; /* in (0, 1) */
} units;

static units units_at(philox4x32_key_t key, int64_t index, uint32_t attempt) {
    philox4x32_ctr_t w = words_at(key, index, attempt);
    return (units){((double)((uint64_t)w.v[0] << 20 | w.v[1] >> 12) + 0.5) * 0x1p-52,
                   ((double)((uint64_t)w.v[2] << 20 | w.v[3] >> 12) + 0.5) * 0x1p-52};
}

/* ---- Continuous distributions ---- */

typedef struct filling filling;

/* out = shift + scale·z, for pairs of draws z of a standard form. */
struct filling {
    const tc_omp_simd *simd;
    const tc_tensor *out;
    philox4x32_key_t key;
    units (*draw_pair)(const filling *f, int64_t pair);
    double shift, scale;
    double low, high; /* of z, where it is truncated */
};

static units uniform_pair(const filling *f, int64_t pair) {
    return units_at(f->key, pair, 0);
}

/* Box and Muller's transform. */
static units normal_pair(const filling *f, int64_t pair) {
    units drawn = units_at(f->key, pair, 0);
    double radius = sqrt(-2 * log(drawn.u));
    return (units){radius * cos(2 * M_PI * drawn.v), radius * sin(2 * M_PI * drawn.v)};
}

/* By rejection from a uniform proposal, of which at least one in 25 is taken. */
static double truncated_at(const filling *f, int64_t index) {
    double peak = fmin(fmax(0, f->low), f->high);
    for (uint32_t attempt = 0;; attempt++) {
        units drawn = units_at(f->key, index, attempt);
        double z = f->low + drawn.u * (f->high - f->low);
        if (drawn.v <= exp((peak * peak - z * z) / 2))
            return z;
    }
}

static units truncated_pair(const filling *f, int64_t pair) {
    return (units){truncated_at(f, 2 * pair), truncated_at(f, 2 * pair + 1)};
}

static void fill_tiles(const void *plan, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const filling *f = plan;
    tc_dtype dtype = f->out->type.dtype;
    double values[TILE];
    for (int64_t first = begin * TILE; first < end * TILE; first += TILE) {
        int64_t count = tc_omp_min(TILE, tc_numel(&f->out->type) - first);
        for (int64_t i = 0; i < count; i += 2) {
            units z = f->draw_pair(f, (first + i) / 2);
            values[i] = f->shift + f->scale * z.u;
            values[i + 1] = f->shift + f->scale * z.v;
        }
        if (dtype == TC_FLOAT64)
            memcpy(tc_omp_element(f->out, first), values, (size_t)count * sizeof *values);
        else
            f->simd->convert(count, dtype, tc_omp_element(f->out, first), TC_FLOAT64, values);
    }
}

static tc_status fill(tc_job *job, filling f) {
    int64_t count = tc_numel(&job->outputs[0]->type);
    int64_t tiles = tc_omp_divide_up(count, TILE);
    f.simd = tc_omp_simd_of(job);
    f.out = job->outputs[0];
    f.key = key_for(tc_call_int(job->call, "seed"));
    tc_omp_share(tc_omp_team_size(job, tiles, COST * count), tiles, fill_tiles, &f);
    return TC_OK;
}

static tc_status uniform(tc_job *job) {
    double min = tc_call_real(job->call, "min");
    return fill(job,
                (filling){.draw_pair = uniform_pair, min, tc_call_real(job->call, "max") - min});
}

static tc_status gaussian(tc_job *job) {
    return fill(job, (filling){.draw_pair = normal_pair,
                               tc_call_real(job->call, "mean"),
                               tc_call_real(job->call, "std")});
}

static tc_status truncated_gaussian(tc_job *job) {
    double mean = tc_call_real(job->call, "mean");
    double std = tc_call_real(job->call, "std");
    return fill(job, (filling){.draw_pair = truncated_pair,
                               mean,
                               std,
                               fmax((tc_call_real(job->call, "a") - mean) / std, -10),
                               fmin((tc_call_real(job->call, "b") - mean) / std, 10)});
}

/* ---- Indices ---- */

/* Fisher and Yates's shuffle, from the inside out. */
static tc_status randperm(tc_job *job) {
    const tc_tensor *order;
    TC_TRY(tc_omp_scratch_like(job, job->outputs[0], TC_INT32, &order));
    int32_t *items = tc_data(order);
    philox4x32_key_t key = key_for(0);
    for (int32_t i = 0; i < order->type.shape[0]; i++) {
        int64_t other = tc_omp_min((int64_t)(units_at(key, i, 0).u * (i + 1.0)), i);
        items[i] = other < i ? items[other] : i;
        items[other] = i;
    }
    tc_omp_cast(job, job->outputs[0], order);
    return TC_OK;
}

typedef struct entrant {
    double key;
    int64_t index;
} entrant;

typedef struct sampling {
    const double *weights;
    int64_t *out;
    int64_t count, samples; /* of a row */
    philox4x32_key_t key;
    entrant *scratch; /* a row for each thread */
} sampling;

static void sample_with_replacement(const void *plan, int64_t begin, int64_t end, int thread) {
    const sampling *s = plan;
    entrant *sums = s->scratch + thread * s->count;
    for (int64_t row = begin; row < end; row++) {
        const double *weights = s->weights + row * s->count;
        double largest = 0;
        double total = 0;
        int64_t positive = 0;
        for (int64_t k = 0; k < s->count; k++)
            largest = fmax(largest, weights[k]);
        for (int64_t k = 0; k < s->count; k++)
            if (weights[k] > 0)
                sums[positive++] = (entrant){total += weights[k] / largest, k};
        for (int64_t at = row * s->samples; at < (row + 1) * s->samples; at++) {
            double due = units_at(s->key, at, 0).u * total;
            int64_t low = 0;
            for (int64_t high = positive - 1; low < high;) {
                int64_t middle = (low + high) / 2;
                if (sums[middle].key > due)
                    high = middle;
                else
                    low = middle + 1;
            }
            s->out[at] = sums[low].index;
        }
    }
}

static int by_key(const void *a, const void *b) {
    double first = ((const entrant *)a)->key;
    double second = ((const entrant *)b)->key;
    return (first > second) - (first < second);
}

/* A race of exponential clocks, whose order of arrival is that of successive draws. */
static void sample_without_replacement(const void *plan, int64_t begin, int64_t end, int thread) {
    const sampling *s = plan;
    entrant *race = s->scratch + thread * s->count;
    for (int64_t row = begin; row < end; row++) {
        for (int64_t k = 0, at = row * s->count; k < s->count; k++, at++)
            race[k] = (entrant){log(-log(units_at(s->key, at, 0).u)) - log(s->weights[at]), k};
        qsort(race, (size_t)s->count, sizeof *race, by_key);
        for (int64_t k = 0; k < s->samples; k++)
            s->out[row * s->samples + k] = race[k].index;
    }
}

static bool can_be_sampled(const double *weights, int64_t count, int64_t needed) {
    for (int64_t k = 0; k < count; k++) {
        if (!(weights[k] >= 0 && isfinite(weights[k])))
            return false;
        needed -= weights[k] > 0;
    }
    return needed <= 0;
}

static tc_status multinomial(tc_job *job) {
    const tc_tensor *x = tc_call_tensor(job->call, "x");
    const tc_tensor *weights;
    TC_TRY(tc_omp_scratch_like(job, x, TC_FLOAT64, &weights));
    tc_omp_cast(job, weights, x);
    bool replacement = tc_call_int(job->call, "replacement");
    sampling s = {tc_data(weights), tc_data(job->outputs[0]), x->type.shape[x->type.rank - 1],
                  tc_call_int(job->call, "num_samples"), key_for(0)};
    int64_t rows = tc_extent(&x->type, 0, x->type.rank - 1);
    for (int64_t row = 0; row < rows; row++)
        if (!can_be_sampled(s.weights + row * s.count, s.count, replacement ? 1 : s.samples))
            return tc_job_refuse(job, TC_INVALID_ARGUMENT, 3, "a row's weights allow no such draw");
    if (rows == 0)
        return TC_OK;
    int threads = tc_omp_team_size(job, rows, COST * rows * (s.count + s.samples));
    void *scratch;
    TC_TRY(tc_job_scratch_bytes(job, (size_t)(threads * s.count) * sizeof(entrant), &scratch));
    s.scratch = scratch;
    tc_omp_share(threads, rows, replacement ? sample_with_replacement : sample_without_replacement,
                 &s);
    return TC_OK;
}

/* ---- Dropout ---- */

typedef struct masking {
    uint8_t *mask;
    int64_t count;
    philox4x32_key_t key;
    uint64_t least; /* of the words that keep an element */
} masking;

static void mask_quads(const void *plan, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const masking *m = plan;
    for (int64_t quad = begin; quad < end; quad++) {
        philox4x32_ctr_t words = words_at(m->key, quad, 0);
        for (int i = 0; i < 4 && 4 * quad + i < m->count; i++)
            m->mask[4 * quad + i] = words.v[i] >= m->least;
    }
}

#define SCALE_KEPT(type)                                                                           \
    _Pragma("omp simd") for (int64_t i = 0; i < span->count; i++)((type *)span->out)[i] =          \
        is_test || ((const type *)span->in[1])[i] != 0                                             \
            ? ((const type *)span->in[0])[i] * (type)factor                                        \
            : 0

static void scale_kept(const tc_omp_span *span) {
    const tc_call *call = span->context;
    double rest = 1 - tc_call_real(call, "p");
    bool is_test = tc_call_int(call, "is_test");
    bool upscales = tc_call_is(call, "mode", "upscale_in_train");
    double factor = is_test == upscales ? 1 : (is_test ? rest : 1 / rest);
    factor = rest == 0 && !is_test ? 0 : factor;
    if (span->dtype == TC_FLOAT64)
        SCALE_KEPT(double);
    else
        SCALE_KEPT(float);
}

static tc_status apply_mask(tc_job *job, const tc_tensor *x, const tc_tensor *mask) {
    tc_omp_map(job, job->outputs[0], &(tc_omp_expression){scale_kept, {x, mask}, job->call});
    return TC_OK;
}

static tc_status dropout(tc_job *job) {
    const tc_tensor *given = tc_call_tensor(job->call, "seed_tensor");
    const tc_tensor *mask = job->outputs[1];
    int64_t seed = tc_call_int(job->call, "fix_seed") ? tc_call_int(job->call, "seed") : 0;
    double p = tc_call_int(job->call, "is_test") ? 0 : tc_call_real(job->call, "p");
    masking m = {tc_data(mask), tc_numel(&mask->type),
                 key_for(given ? *(const int32_t *)tc_data(given) : seed), (uint64_t)(p * 0x1p32)};
    int64_t quads = tc_omp_divide_up(m.count, 4);
    tc_omp_share(tc_omp_team_size(job, quads, COST * quads), quads, mask_quads, &m);
    return apply_mask(job, tc_call_tensor(job->call, "x"), mask);
}

static tc_status dropout_grad(tc_job *job) {
    return apply_mask(job, tc_call_tensor(job->call, "out_grad"),
                      tc_call_tensor(job->call, "mask"));
}

const tc_kernel tc_omp_random_kernels[] = {
    {"uniform", TC_FLOATS, uniform},
    {"gaussian", TC_FLOATS, gaussian},
    {"truncated_gaussian_random", TC_FLOATS, truncated_gaussian},
    {"randperm", TC_ALL_DTYPES, randperm},
    {"multinomial", TC_FLOATS, multinomial, TC_KERNEL_STRIDED},
    {"dropout", TC_FLOATS, dropout, TC_KERNEL_STRIDED},
    {"dropout_grad", TC_FLOATS, dropout_grad, TC_KERNEL_STRIDED},
    {0},
};

/* Attention. Kernels differ in many float32 steps around the softmax, all far below the last place
 * of a 16-bit result. So these are counted, and not listed as formulas of their own. */
#include "formula.h"

/* In roundings of float32. A division or an exp is off by up to 6 of them (rule N3). */
enum {
    SCALING = 12,  /* a root, a division or two, log2(e), and the products with those */
    REBASING = 4,  /* a term that is scaled like the scores before it is added to them */
    RESCALING = 8, /* an exp and a product, each time that the running maximum grows */
};

enum { WILD_EXPONENT = 40, TERMS_PER_SCORE = 64 };

typedef struct attention {
    tc_math m, wide;
    const tc_array *q, *k, *v, *mask;
    bool causal;
    int64_t batch, queries, keys, heads, key_heads, width;
    tc_number scale, rebased, rescaled; /* 1 / √width, and two factors that are 1 but for errors */
    tc_number *scaled_query;            /* room for a row of q */
} attention;

/* A row of the scores. */
typedef struct row {
    int64_t sample, head, query;
} row;

/* ---- Indices ---- */

static int64_t in_q(const attention *a, row r) {
    return ((r.sample * a->queries + r.query) * a->heads + r.head) * a->width;
}

static int64_t in_k(const attention *a, row r, int64_t key) {
    const int64_t key_head = r.head / (a->heads / a->key_heads);
    return ((r.sample * a->keys + key) * a->key_heads + key_head) * a->width;
}

static int64_t in_lse(const attention *a, row r) {
    return (r.sample * a->heads + r.head) * a->queries + r.query;
}

static int64_t rows_per_key_head(const attention *a) {
    return a->heads / a->key_heads * a->queries;
}

/* Row `index` of those that one key head of one sample serves. */
static row row_of(const attention *a, int64_t key_head, int64_t index) {
    const int64_t head = key_head * (a->heads / a->key_heads) + index / a->queries;
    return (row){head / a->heads, head % a->heads, index % a->queries};
}

/* ---- Scores ---- */

static tc_number about_one(int64_t roundings) {
    const tc_binary margin = {.significand = (uint64_t)roundings,
                              .exponent = -tc_dtype_table[TC_FLOAT32].precision};
    return tc_real_number(tc_widen(tc_constant(1).re, tc_real_of(margin)));
}

static tc_number mask_at(const attention *a, row r, int64_t key) {
    const tc_type scores = {a->m.dtype, 4, {a->batch, a->heads, a->queries, a->keys}};
    const int64_t index = in_lse(a, r) * a->keys + key;
    return tc_load(a->mask, tc_broadcast_source(&scores, tc_type_of(a->mask), index));
}

static bool sees(const attention *a, row r, int64_t key) {
    if (a->mask)
        return mask_at(a, r, key).re.high.kind != -MPFR_INF_KIND;
    return !a->causal || key <= r.query;
}

static void scale_query(const attention *a, row r) {
    for (int64_t d = 0; d < a->width; d++)
        a->scaled_query[d] =
            tc_real_number(tc_settle(tc_mul(a->m, tc_load(a->q, in_q(a, r) + d), a->scale).re));
}

/* Of the row that scale_query was last given. */
static tc_number score(const attention *a, row r, int64_t key) {
    tc_sum sum = tc_sum_start(a->m);
    for (int64_t d = 0; d < a->width; d++)
        tc_sum_add_product(&sum, a->scaled_query[d], tc_load(a->k, in_k(a, r, key) + d));
    if (a->mask)
        tc_sum_add(&sum, tc_mul(a->wide, mask_at(a, r, key), a->rebased));
    return tc_sum_result(&sum);
}

/* e^(x - shift), as an intermediate. It may have been rescaled on its way. */
static tc_number power(const attention *a, tc_number x, tc_number shift) {
    const tc_number exponent = tc_sub(a->wide, x, tc_mul(a->wide, shift, a->rebased));
    return tc_mul(a->m, tc_exp(a->wide, exponent), a->rescaled);
}

/* ---- Rule flash_attn.8 ---- */

static bool is_tame(tc_real x) {
    return tc_real_is(x, MPFR_ZERO_KIND) ||
           (tc_real_is(x, MPFR_REGULAR_KIND) && x.exponent <= WILD_EXPONENT);
}

static bool is_wild(const tc_array *array, int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; i++) {
        const tc_interval x = tc_load(array, i).re;
        if (x.may_be_nan || !is_tame(x.low) || !is_tame(x.high))
            return true;
    }
    return false;
}

/* In columns [first, first + count) of the row's key head. */
static bool has_wild_key(const attention *a, const tc_array *array, row r, int64_t first,
                         int64_t count) {
    for (int64_t key = 0; key < a->keys; key++)
        if (is_wild(array, in_k(a, r, key) + first, count))
            return true;
    return false;
}

static bool is_wild_row(const attention *a, row r) {
    for (int64_t key = 0; a->mask && key < a->keys; key++)
        if (sees(a, r, key) && !tc_is_finite(a->m, mask_at(a, r, key)))
            return true;
    return is_wild(a->q, in_q(a, r), a->width);
}

static void store_all(tc_array *array, int64_t first, int64_t count, tc_number value) {
    for (int64_t i = first; i < first + count; i++)
        tc_store(array, i, value);
}

static attention attention_of(tc_evaluation *e) {
    attention a = {.m = e->m,
                   .wide = tc_wide(e->m),
                   .q = tc_operand(e, "q"),
                   .k = tc_operand(e, "k"),
                   .v = tc_operand(e, "v"),
                   .mask = tc_operand(e, "attn_mask"),
                   .causal = tc_call_int(e->call, "causal")};
    const int64_t *q = tc_type_of(a.q)->shape, *k = tc_type_of(a.k)->shape;
    a.batch = q[0], a.queries = q[1], a.heads = q[2], a.width = q[3];
    a.keys = k[1], a.key_heads = k[2];
    const tc_real scale = tc_real_unary(mpfr_rec_sqrt, tc_real_of_int(a.width), MPFR_RNDN);
    a.scale = tc_mul(a.wide, tc_real_number(tc_point(scale)), about_one(SCALING));
    a.rebased = about_one(REBASING);
    a.rescaled = about_one(RESCALING * (a.keys + 1));
    a.scaled_query = TC_NEW(e->arena, tc_number, a.width);
    const double scores = (double)a.batch * (double)a.heads * (double)a.queries * (double)a.keys;
    e->too_costly = scores * (double)(a.width + TERMS_PER_SCORE) > TC_MAX_TERMS;
    return a;
}

/* ---- Forward ---- */

/* The keys that a row sees, with their terms in its softmax. */
typedef struct softmax {
    int64_t count, *keys;
    tc_number *terms;
    tc_number shift, total;
} softmax;

/* The shift cancels, so whichever a kernel takes may stand as the exact maximum. */
static void take_softmax(const attention *a, row r, softmax *s) {
    tc_real top = tc_real_infinity(-1);
    scale_query(a, r);
    s->count = 0;
    for (int64_t key = 0; key < a->keys; key++) {
        if (!sees(a, r, key))
            continue;
        s->keys[s->count] = key;
        s->terms[s->count] = score(a, r, key);
        top = tc_real_max(top, s->terms[s->count++].re.exact);
    }
    s->shift = tc_real_number(tc_point(top));
    tc_sum total = tc_sum_start(a->m);
    for (int64_t i = 0; i < s->count; i++) {
        s->terms[i] = power(a, s->terms[i], s->shift);
        tc_sum_add(&total, s->terms[i]);
    }
    s->total = tc_sum_result(&total);
    /* A term that is divided first underflows that much sooner. */
    const tc_real lost =
        tc_real_mul(s->total.re.high, tc_smallest_subnormal(a->m.format), MPFR_RNDU);
    for (int64_t i = 0; i < s->count && tc_real_is_finite(lost); i++)
        s->terms[i].re = tc_widen(tc_settle(s->terms[i].re), lost);
}

static tc_number weighted_mean(const attention *a, row r, const softmax *s, int64_t column) {
    if (s->count == 0)
        return tc_constant(0);
    tc_sum sum = tc_sum_start(a->m);
    for (int64_t i = 0; i < s->count; i++)
        tc_sum_add_product(&sum, s->terms[i], tc_load(a->v, in_k(a, r, s->keys[i]) + column));
    return tc_mul(a->wide, tc_sum_result(&sum), tc_div(a->wide, tc_constant(1), s->total));
}

static void attend(const tc_evaluation *e, const attention *a, int64_t key_head, softmax *s) {
    const tc_number unjudged = tc_not_judged(tc_constant(0));
    tc_array *out = tc_output(e, "out"), *lse = tc_output(e, "softmax_lse");
    const bool has_wild_k = has_wild_key(a, a->k, row_of(a, key_head, 0), 0, a->width);
    bool *has_wild_v = TC_NEW(e->arena, bool, a->width);
    for (int64_t d = 0; d < a->width; d++)
        has_wild_v[d] = has_wild_key(a, a->v, row_of(a, key_head, 0), d, 1);

    for (int64_t i = 0; i < rows_per_key_head(a); i++) {
        const row r = row_of(a, key_head, i);
        const bool is_judged = !has_wild_k && !is_wild_row(a, r);
        if (is_judged)
            take_softmax(a, r, s);
        for (int64_t d = 0; d < a->width; d++)
            tc_store(out, in_q(a, r) + d,
                     is_judged && !has_wild_v[d] ? weighted_mean(a, r, s, d) : unjudged);
        tc_store(
            lse, in_lse(a, r),
            is_judged && s->count
                ? tc_mul(a->wide, tc_add(a->wide, s->shift, tc_log(a->wide, s->total)), a->rebased)
                : unjudged);
    }
}

static void flash_attn(tc_evaluation *e) {
    const attention a = attention_of(e);
    if (e->too_costly || tc_length(a.q) == 0)
        return;
    e->terms = a.keys;
    softmax s = {.keys = TC_NEW(e->arena, int64_t, a.keys),
                 .terms = TC_NEW(e->arena, tc_number, a.keys)};
    for (int64_t key_head = 0; key_head < a.batch * a.key_heads; key_head++)
        attend(e, &a, key_head, &s);
}

/* ---- Backward ---- */

/* One key head of one sample. P and dS have a row for each of its rows, set where `seen`. */
typedef struct backward {
    const tc_array *out, *lse, *out_grad;
    int64_t key_head;
    tc_number *p, *ds;
    bool *seen;
} backward;

static tc_sum dot_with_out_grad(const attention *a, const backward *b, row r, const tc_array *other,
                                int64_t first) {
    tc_sum sum = tc_sum_start(a->m);
    for (int64_t d = 0; d < a->width; d++)
        tc_sum_add_product(&sum, tc_load(b->out_grad, in_q(a, r) + d), tc_load(other, first + d));
    return sum;
}

static void differentiate_row(const attention *a, const backward *b, int64_t index) {
    const row r = row_of(a, b->key_head, index);
    tc_number *p = b->p + index * a->keys, *ds = b->ds + index * a->keys;
    bool *seen = b->seen + index * a->keys;
    const tc_number lse = tc_load(b->lse, in_lse(a, r));
    tc_sum by_keys = tc_sum_start(a->m);
    scale_query(a, r);
    for (int64_t key = 0; key < a->keys; key++) {
        seen[key] = sees(a, r, key);
        if (!seen[key])
            continue;
        const tc_sum dp = dot_with_out_grad(a, b, r, a->v, in_k(a, r, key));
        p[key] = power(a, score(a, r, key), lse);
        ds[key] = tc_rounded(a->m, tc_sum_result(&dp));
        tc_sum_add_product(&by_keys, p[key], ds[key]);
    }
    const tc_sum by_columns = dot_with_out_grad(a, b, r, b->out, in_q(a, r));
    const tc_number delta = tc_either(a->m, tc_sum_result(&by_columns), tc_sum_result(&by_keys));
    for (int64_t key = 0; key < a->keys; key++)
        if (seen[key])
            ds[key] =
                tc_mul(a->m, tc_mul(a->wide, p[key], tc_sub(a->wide, ds[key], delta)), a->scale);
}

static void store_q_grad(const attention *a, const backward *b, int64_t index, tc_array *q_grad) {
    const row r = row_of(a, b->key_head, index);
    for (int64_t d = 0; d < a->width; d++) {
        tc_sum sum = tc_sum_start(a->m);
        for (int64_t key = 0; key < a->keys; key++)
            if (b->seen[index * a->keys + key])
                tc_sum_add_product(&sum, b->ds[index * a->keys + key],
                                   tc_load(a->k, in_k(a, r, key) + d));
        tc_store(q_grad, in_q(a, r) + d, tc_sum_result(&sum));
    }
}

/* One column of one key in weightsᵀ·rows, summed head by head. */
static tc_number over_rows(const attention *a, const backward *b, const tc_number *weights,
                           const tc_array *rows, int64_t key, int64_t column) {
    tc_sum heads = tc_sum_start(a->m);
    for (int64_t first = 0; first < rows_per_key_head(a); first += a->queries) {
        tc_sum head = tc_sum_start(a->m);
        for (int64_t i = first; i < first + a->queries; i++)
            if (b->seen[i * a->keys + key])
                tc_sum_add_product(&head, weights[i * a->keys + key],
                                   tc_load(rows, in_q(a, row_of(a, b->key_head, i)) + column));
        tc_sum_add(&heads, tc_rounded(a->m, tc_sum_result(&head)));
    }
    return tc_sum_result(&heads);
}

static bool is_wild_head(const attention *a, const backward *b) {
    for (int64_t i = 0; i < rows_per_key_head(a); i++) {
        const row r = row_of(a, b->key_head, i);
        if (is_wild_row(a, r) || is_wild(b->out_grad, in_q(a, r), a->width))
            return true;
    }
    const row first = row_of(a, b->key_head, 0);
    return has_wild_key(a, a->k, first, 0, a->width) || has_wild_key(a, a->v, first, 0, a->width);
}

static void differentiate_head(const tc_evaluation *e, const attention *a, const backward *b) {
    const tc_number unjudged = tc_not_judged(tc_constant(0));
    const bool is_judged = !is_wild_head(a, b);
    tc_array *q_grad = e->outputs[0], *k_grad = e->outputs[1], *v_grad = e->outputs[2];
    for (int64_t i = 0; i < rows_per_key_head(a); i++) {
        if (is_judged) {
            differentiate_row(a, b, i);
            store_q_grad(a, b, i, q_grad);
        } else {
            store_all(q_grad, in_q(a, row_of(a, b->key_head, i)), a->width, unjudged);
        }
    }
    for (int64_t key = 0; key < a->keys; key++) {
        const int64_t first = in_k(a, row_of(a, b->key_head, 0), key);
        for (int64_t d = 0; d < a->width; d++) {
            if (e->call->wanted[1])
                tc_store(k_grad, first + d,
                         is_judged ? over_rows(a, b, b->ds, a->q, key, d) : unjudged);
            if (e->call->wanted[2])
                tc_store(v_grad, first + d,
                         is_judged ? over_rows(a, b, b->p, b->out_grad, key, d) : unjudged);
        }
    }
}

static void flash_attn_grad(tc_evaluation *e) {
    const attention a = attention_of(e);
    if (tc_length(a.q) == 0) {
        store_all(e->outputs[1], 0, tc_length(a.k), tc_constant(0));
        store_all(e->outputs[2], 0, tc_length(a.v), tc_constant(0));
        return;
    }
    const int64_t scores = e->too_costly ? 0 : rows_per_key_head(&a) * a.keys;
    tc_number *room = tc_arena_try(e->arena, 2 * (size_t)scores * sizeof *room);
    e->too_costly |= !room;
    if (e->too_costly)
        return;
    backward b = {tc_operand(e, "out"),      tc_operand(e, "softmax_lse"),
                  tc_operand(e, "out_grad"), .p = room,
                  .ds = room + scores,       .seen = TC_NEW(e->arena, bool, scores)};
    for (; b.key_head < a.batch * a.key_heads; b.key_head++)
        differentiate_head(e, &a, &b);
}

const tc_definition tc_attention_definitions[] = {
    {"flash_attn", flash_attn},
    {"flash_attn_grad", flash_attn_grad},
    {0},
};

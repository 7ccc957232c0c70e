/* Attention. */
#include "shapes.h"

enum { BATCH, LENGTH, HEADS, WIDTH, RANK };
enum { OPERANDS = 2, MASK, DROPOUT };
enum { WIDTH_STEP = 8, WIDEST = 256 };

/* Sets `out` and `keys` to all that the three operands tell of q and of k. */
static tc_status check_operands(tc_inference *inference, tc_type *out, tc_type *keys) {
    const tc_type *q = tc_first_type(inference);
    const tc_type *k = &tc_call_tensor(inference->call, "k")->type;
    const tc_type *v = &tc_call_tensor(inference->call, "v")->type;
    *out = *q;
    *keys = *k;
    bool fits = q->rank == RANK && k->rank == RANK && v->rank == RANK && k->dtype == q->dtype &&
                v->dtype == q->dtype;
    for (int d = 0; d < RANK && fits; d++) {
        fits = tc_merge_dim(&keys->shape[d], v->shape[d]);
        if (fits && (d == BATCH || d == WIDTH))
            fits = tc_merge_dim(&out->shape[d], keys->shape[d]);
    }
    const int64_t heads = q->shape[HEADS], key_heads = keys->shape[HEADS];
    if (!fits || key_heads == 0 || (heads > 0 && key_heads > 0 && heads % key_heads))
        return tc_refuse(inference, OPERANDS, "q is %s, k is %s and v is %s, which do not fit",
                         tc_show(inference, q), tc_show(inference, k), tc_show(inference, v));
    const int64_t width = out->shape[WIDTH];
    if (width != TC_UNKNOWN_DIM && (width == 0 || width % WIDTH_STEP || width > WIDEST))
        return tc_unsupported(inference->error,
                              "the spec defines heads of width 8, 16, ... 256, not %" PRId64,
                              width);
    return TC_OK;
}

static tc_status check_mask(tc_inference *inference, const tc_type *mask, tc_type scores) {
    if (tc_call_int(inference->call, "causal"))
        return tc_refuse(inference, MASK, "a causal call takes no attn_mask");
    if (mask->rank > RANK)
        return tc_unsupported(inference->error, "the spec defines no attn_mask of a rank above 4");
    const char *wanted = tc_show(inference, &scores);
    bool fits = mask->rank == RANK && mask->dtype == scores.dtype;
    for (int d = 0; d < RANK && fits; d++) {
        if (mask->shape[d] != 1)
            fits = tc_merge_dim(&scores.shape[d], mask->shape[d]);
        else if ((d == 0 || d == RANK - 1) && !tc_merge_dim(&scores.shape[d], 1))
            return tc_unsupported(inference->error,
                                  "the spec broadcasts attn_mask only over heads and queries");
    }
    return fits ? TC_OK
                : tc_refuse(inference, MASK, "attn_mask is %s for the scores %s",
                            tc_show(inference, mask), wanted);
}

static tc_status check_attributes(tc_inference *inference, int64_t queries, int64_t keys) {
    const tc_call *call = inference->call;
    if (tc_call_real(call, "dropout") != 0 && !tc_call_int(call, "is_test"))
        return tc_unsupported(inference->error,
                              "dropout in flash_attn is outside the spec: its gradient depends on "
                              "random numbers that only the backend can draw again");
    if (tc_call_int(call, "return_softmax"))
        return tc_refuse(inference, DROPOUT, "return_softmax needs dropout");
    if (tc_call_int(call, "causal") && !tc_merge_dim(&queries, keys))
        return tc_unsupported(inference->error,
                              "the spec defines causal attention only for as many queries as keys, "
                              "not for %" PRId64 " and %" PRId64,
                              queries, keys);
    return TC_OK;
}

static tc_status infer_flash_attn(tc_inference *inference) {
    tc_type out, keys;
    TC_TRY(check_operands(inference, &out, &keys));
    TC_TRY(check_attributes(inference, out.shape[LENGTH], keys.shape[LENGTH]));
    const tc_type scores = {
        out.dtype,
        RANK,
        {out.shape[BATCH], out.shape[HEADS], out.shape[LENGTH], keys.shape[LENGTH]}};
    const tc_tensor *mask = tc_call_tensor(inference->call, "attn_mask");
    if (mask)
        TC_TRY(check_mask(inference, &mask->type, scores));
    tc_type rows = tc_without_dim(&scores, RANK - 1);
    rows.dtype = TC_FLOAT32;
    TC_TRY(tc_yield(inference, &out));
    TC_TRY(tc_yield_opaque(inference));
    TC_TRY(tc_yield(inference, &rows));
    return tc_yield_opaque(inference);
}

const tc_op tc_attention_ops[] = {
    {
        .name = "flash_attn",
        .inputs = {{"q"},
                   {"k"},
                   {"v"},
                   {"fixed_seed_offset", TC_OPTIONAL | TC_NO_GRAD},
                   {"attn_mask", TC_OPTIONAL | TC_NO_GRAD}},
        .attrs = {{"dropout", TC_ATTR_FLOAT},
                  {"causal", TC_ATTR_BOOL},
                  {"return_softmax", TC_ATTR_BOOL, TC_ONLY_DEFAULT},
                  {"is_test", TC_ATTR_BOOL},
                  {"rng_name", TC_ATTR_STRING, .text = ""}},
        .outputs = {{"out"},
                    {"softmax", TC_OPAQUE},
                    {"softmax_lse", TC_NO_GRAD},
                    {"seed_offset", TC_OPAQUE}},
        .dtypes = TC_ONLY(TC_FLOAT16) | TC_ONLY(TC_BFLOAT16),
        .traits = TC_ROUNDS | TC_SUMS | TC_NO_SCALARS | TC_FIXED_RANK,
        .infer = infer_flash_attn,
        .vjp = {"flash_attn_grad",
                {{"q"},
                 {"k"},
                 {"v"},
                 {"out"},
                 {"softmax_lse", TC_NO_GRAD},
                 {"seed_offset", TC_NO_GRAD},
                 {"attn_mask", TC_OPTIONAL | TC_NO_GRAD},
                 {"out_grad"}},
                .rule = 9},
        .rules =
            {"In each head, the scores are S = q·kᵀ / √width + attn_mask, P is the softmax of each "
             "row of S, and out = P·v. softmax_lse is float32 [batch, heads, queries], and holds "
             "log Σ e^S of each row.",
             "q is [batch, queries, heads, width], and so is out. k and v are [batch, keys, key "
             "heads, width] in the same dtype. Each key head serves an equal run of the heads. The "
             "spec defines the widths that are multiples of 8, up to 256.",
             "attn_mask is [batch, heads or 1, queries or 1, keys] in the dtype of q, and does not "
             "go with `causal`.",
             "The spec defines only calls without dropout: `dropout` is 0, or `is_test` is set. "
             "`return_softmax` is then refused, and fixed_seed_offset and `rng_name` have no "
             "effect.",
             "A mask of -Inf hides a key from a query, and `causal` hides every later key. The "
             "spec "
             "defines it only for as many queries as keys.",
             "A query that sees no key gives zeros, and adds nothing to any gradient. Its "
             "softmax_lse is not judged.",
             "Scores keep float32, though q / √width may be an intermediate. The softmax may be "
             "taken in base 2, and online: with a running maximum, rescaling at up to every key. "
             "Its terms may be rounded as intermediates before or after they are divided by their "
             "sum.",
             "Kernels multiply hidden keys by zero or skip them. So where q, k, v or out_grad has "
             "a "
             "NaN or a magnitude of 2^40 or more, or the mask has NaN or +Inf, some results are "
             "not "
             "judged: for q and the mask that row, for v that column, and for k, or any of them in "
             "a gradient, all that belongs to that key head.",
             "With P = e^(S - softmax_lse), dP = out_grad·vᵀ and dS = P·(dP - δ) / √width, the "
             "gradients are dS·k, dSᵀ·q and Pᵀ·out_grad. δ is the row's sum of out_grad·out or of "
             "P·dP. P, dP, dS and each head's part in the gradient of a key head are "
             "intermediates."},
    },
    {0},
};

/* Queries, keys, values and a mask that fit one another. */
#include "fuzz/hints.h"

static void hint_flash_attn(tc_sketch *s, tc_proposal *p) {
    const bool causal = tc_draw_chance(s, 35), masked = !causal && tc_draw_chance(s, 50);
    const int64_t batch = tc_draw_between(s, 1, 2), key_heads = tc_draw_between(s, 1, 2);
    const int64_t heads = key_heads * tc_draw_between(s, 1, 2);
    const int64_t width = 8 * tc_draw_between(s, 1, 2);
    const int64_t queries = tc_draw_chance(s, 3) ? 0 : tc_draw_length(s, 9);
    const int64_t keys = causal ? queries : tc_draw_length(s, 35);
    const tc_dtype dtype = p->lead.dtype;
    tc_type mask = {dtype, 4, {batch, heads, queries, keys}};
    for (int d = 1; d <= 2; d++)
        mask.shape[d] = tc_draw_chance(s, 40) ? 1 : mask.shape[d];

    tc_set_operands(s, p, "q", 1, (tc_type){dtype, 4, {batch, queries, heads, width}});
    tc_set_operands(s, p, "k", 1, (tc_type){dtype, 4, {batch, keys, key_heads, width}});
    tc_set_operands(s, p, "v", 1, (tc_type){dtype, 4, {batch, keys, key_heads, width}});
    tc_set_operands(s, p, "fixed_seed_offset", tc_draw_chance(s, 20), (tc_type){TC_INT64, 1, {2}});
    tc_set_operands(s, p, "attn_mask", masked, mask);
    tc_json_set(s->arena, &p->attrs, "causal", tc_json_of_element(causal ? "true" : "false"));
    tc_json_set(s->arena, &p->attrs, "return_softmax", tc_json_of_element("false"));
}

const tc_hint tc_attention_hints[] = {
    {"flash_attn", hint_flash_attn},
    {0},
};

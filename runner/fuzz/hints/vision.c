/* Small images, since each sample is a sum of its own. */
#include "fuzz/hints.h"

static const tc_json *kept(tc_sketch *s, tc_json json) {
    return tc_arena_copy(s->arena, &json, sizeof json);
}

/* Keeps a held tensor that has such a rank. */
static tc_type make_images(tc_sketch *s, tc_operand *x, int least_rank, int most_rank) {
    if (x->held && x->type.rank >= least_rank && x->type.rank <= most_rank)
        return x->type;
    *x = (tc_operand){x->port, .type = {x->type.dtype}};
    x->type.rank = (int)tc_draw_between(s, least_rank, most_rank);
    for (int d = 0; d < x->type.rank; d++)
        x->type.shape[d] = tc_draw_chance(s, 2) ? 0 : tc_draw_length(s, d < 2 ? 3 : 9);
    return x->type;
}

static void set_number(tc_sketch *s, tc_proposal *p, const char *name, int64_t least,
                       int64_t most) {
    tc_json_set(s->arena, &p->attrs, name,
                tc_json_of_integer(s->arena, tc_draw_between(s, least, most)));
}

static void hint_grid_sample(tc_sketch *s, tc_proposal *p) {
    tc_type grid = make_images(s, &p->operands[0], 4, 5);
    for (int d = 1; d < grid.rank - 1; d++)
        grid.shape[d] = tc_draw_length(s, 6);
    grid.shape[grid.rank - 1] = grid.rank - 2;
    p->operands[1] = (tc_operand){p->operands[1].port, .type = grid};
    if (tc_draw_chance(s, 60))
        p->operands[1].fill =
            kept(s, tc_json_of(s->arena, "{'kind': 'uniform', 'low': -1.3, 'high': 1.3}"));
}

static void hint_roi_align(tc_sketch *s, tc_proposal *p) {
    static const char *const scales[] = {"1", "0.5", "0.3", "1.25", NULL};
    tc_type x = make_images(s, &p->operands[0], 4, 4);
    tc_json counts = TC_NO_ITEMS;
    int64_t boxes = 0;
    for (int64_t image = 0; image < x.shape[0]; image++) {
        int64_t own = tc_draw_between(s, 0, 3);
        tc_json_append(s->arena, &counts, tc_json_of_integer(s->arena, own));
        boxes += own;
    }
    bool by_lod = tc_draw_chance(s, 25);
    tc_dtype counted_in = tc_draw_chance(s, 50) ? TC_INT32 : TC_INT64;
    tc_operand *counted =
        tc_set_operands(s, p, "boxes_num", !by_lod, (tc_type){counted_in, 1, {x.shape[0]}});
    if (counted)
        counted->data = kept(s, counts);
    tc_operand *corners = tc_set_operands(s, p, "boxes", 1, (tc_type){x.dtype, 2, {boxes, 4}});
    corners->sequences = by_lod ? x.shape[0] : 0;
    corners->fill = kept(s, tc_json_of(s->arena, "{'kind': '%s', 'low': -3, 'high': 12}",
                                       tc_draw_chance(s, 30) ? "integers" : "uniform"));
    set_number(s, p, "pooled_height", 1, 4);
    set_number(s, p, "pooled_width", 1, 4);
    set_number(s, p, "sampling_ratio", -1, 3);
    tc_json_set(s->arena, &p->attrs, "spatial_scale", tc_json_of_element(tc_draw_word(s, scales)));
}

static void set_list(tc_sketch *s, tc_proposal *p, const char *name, int64_t count,
                     const char *const *words) {
    tc_json list = TC_NO_ITEMS;
    while (list.count < count)
        tc_json_append(s->arena, &list, tc_json_of_element(tc_draw_word(s, words)));
    tc_json_set(s->arena, &p->attrs, name, list);
}

static void hint_prior_box(tc_sketch *s, tc_proposal *p) {
    static const char *const small[] = {"0.1", "0.5", "1", "2", "3", "0.3333333", NULL};
    static const char *const large[] = {"4", "7.7", "100", NULL};
    int64_t sizes = tc_draw_between(s, 1, 3);
    make_images(s, &p->operands[0], 4, 4);
    make_images(s, &p->operands[1], 4, 4);
    set_list(s, p, "min_sizes", sizes, small);
    set_list(s, p, "max_sizes", tc_draw_chance(s, 50) ? sizes : 0, large);
    set_list(s, p, "aspect_ratios", tc_draw_between(s, 0, 4), small);
    set_list(s, p, "variances", 4, small);
}

const tc_hint tc_vision_hints[] = {
    {"grid_sample", hint_grid_sample},
    {"roi_align", hint_roi_align},
    {"prior_box", hint_prior_box},
    {0},
};

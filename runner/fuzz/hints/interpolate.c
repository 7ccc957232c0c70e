#include "fuzz/hints.h"

static tc_json draw_scales(tc_sketch *s, int count) {
    static const char *const scales[] = {"0.5", "0.7", "1", "1.1", "1.5", "2", "3"};
    tc_json list = TC_NO_ITEMS;
    for (int i = 0; i < count; i++)
        tc_json_append(s->arena, &list, tc_json_of_element(TC_DRAW_FROM(s, scales)));
    return list;
}

static void give_tensor(tc_sketch *s, tc_proposal *p, const char *port, tc_dtype dtype,
                        tc_json data) {
    tc_set_operands(s, p, port, 1, (tc_type){dtype, 1, {data.count}})->data =
        tc_arena_copy(s->arena, &data, sizeof data);
}

/* The new size comes from the three attributes, or from one of the four sources that beat them. */
static void draw_size(tc_sketch *s, tc_proposal *p, int count) {
    static const char *const attrs[] = {"out_d", "out_h", "out_w"};
    static const char *const ports[] = {"out_size", "size_tensor", "scale_tensor"};
    int64_t sizes[3];
    for (int i = 0; i < 3; i++) {
        sizes[i] = tc_draw_length(s, 12);
        tc_json_set(s->arena, &p->attrs, attrs[i], tc_json_of_integer(s->arena, sizes[i]));
        tc_set_operands(s, p, ports[i], 0, p->lead);
    }
    tc_json_remove(s->arena, &p->attrs, "scale");
    int64_t source = tc_draw_between(s, 0, 7);
    if (source < 2) {
        tc_json_set(s->arena, &p->attrs, "scale", draw_scales(s, count));
    } else if (source == 2) {
        give_tensor(s, p, "scale_tensor", TC_FLOAT32, draw_scales(s, count));
    } else if (source == 3) {
        give_tensor(s, p, "out_size", TC_INT32, tc_json_of_integers(s->arena, sizes, count));
    } else if (source == 4) {
        tc_json fill = tc_json_of(s->arena, "{'kind': 'integers', 'low': 1, 'high': 9}");
        tc_operand *list = tc_set_operands(s, p, "size_tensor", count, (tc_type){TC_INT64});
        for (int i = 0; i < count; i++)
            list[i].fill = tc_arena_copy(s->arena, &fill, sizeof fill);
    }
}

static void hint_images(tc_sketch *s, tc_proposal *p, const char *method, int rank) {
    tc_operand *x = tc_operand_at(p, "x");
    if (!x->held) {
        x->type.rank = rank;
        for (int d = 0; d < rank; d++)
            x->type.shape[d] = tc_draw_length(s, d == 0 ? 2 : 7);
    }
    tc_json_set(s->arena, &p->attrs, "interp_method", tc_json_of_string(method));
    tc_json_set(s->arena, &p->attrs, "align_mode",
                tc_json_of_integer(s->arena, tc_draw_chance(s, 40)));
    draw_size(s, p, x->type.rank == 5 ? 3 : 2);
}

static void hint_nearest(tc_sketch *s, tc_proposal *p) {
    hint_images(s, p, "nearest", tc_draw_chance(s, 25) ? 5 : 4);
}

static void hint_bilinear(tc_sketch *s, tc_proposal *p) {
    hint_images(s, p, "bilinear", 4);
}

const tc_hint tc_interpolate_hints[] = {
    {"nearest_interp", hint_nearest},
    {"bilinear_interp", hint_bilinear},
    {0},
};

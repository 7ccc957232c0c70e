#include "fuzz/hints.h"

static void set_list(tc_sketch *s, tc_proposal *p, const char *name, const int64_t *values,
                     int32_t count) {
    tc_json_set(s->arena, &p->attrs, name, tc_json_of_integers(s->arena, values, count));
}

/* A shape that x broadcasts to, with a few times its elements. */
static tc_type draw_expansion(tc_sketch *s, const tc_type *x) {
    tc_type out = {x->dtype, x->rank + (x->rank < TC_MAX_RANK && tc_draw_chance(s, 50))};
    for (int d = 0, own = x->rank - out.rank, room = 12; d < out.rank; d++, own++) {
        out.shape[d] = own < 0 ? 1 : x->shape[own];
        if (out.shape[d] == 1 && tc_draw_chance(s, 70)) {
            out.shape[d] = tc_draw_chance(s, 5) ? 0 : tc_draw_between(s, 1, room);
            room /= out.shape[d] ? (int)out.shape[d] : 1;
        }
    }
    return out;
}

static void hint_expand(tc_sketch *s, tc_proposal *p) {
    tc_type out = draw_expansion(s, &p->lead);
    for (int d = out.rank - p->lead.rank; d < out.rank; d++)
        out.shape[d] = tc_draw_chance(s, 25) ? -1 : out.shape[d];
    set_list(s, p, "shape", out.shape, out.rank);
}

static void hint_expand_as(tc_sketch *s, tc_proposal *p) {
    tc_type out = draw_expansion(s, &p->lead);
    tc_set_operands(s, p, "y", tc_draw_chance(s, 50), out);
    set_list(s, p, "target_shape", out.shape, out.rank);
}

static void hint_tile(tc_sketch *s, tc_proposal *p) {
    tc_type ones = {.rank = (int32_t)tc_draw_between(s, 0, p->lead.rank)};
    for (int d = 0; d < ones.rank; d++)
        ones.shape[d] = 1;
    tc_type times = draw_expansion(s, &ones);
    set_list(s, p, "repeat_times", times.shape, times.rank);
}

static void hint_meshgrid(tc_sketch *s, tc_proposal *p) {
    tc_type grid = p->lead;
    tc_operand *inputs = tc_set_operands(s, p, "inputs", grid.rank, grid);
    for (int d = 0; d < grid.rank; d++)
        inputs[d].type =
            (tc_type){grid.dtype, grid.shape[d] != 1 || tc_draw_chance(s, 50), {grid.shape[d]}};
}

static void hint_roll(tc_sketch *s, tc_proposal *p) {
    int32_t axes = tc_json_member(&p->attrs, "axis", TC_JSON_ARRAY).count;
    int64_t *shifts = TC_NEW(s->arena, int64_t, axes + 1);
    for (int32_t i = 0; i <= axes; i++) {
        int64_t reach = 2 * tc_draw_known_length(s, p);
        shifts[i] = tc_draw_between(s, -reach, reach);
    }
    set_list(s, p, "shifts", shifts, axes ? axes : 1);
}

static void hint_pad(tc_sketch *s, tc_proposal *p) {
    int64_t paddings[2 * TC_MAX_RANK] = {0};
    int32_t count = 2 * p->lead.rank;
    for (int i = 0; i < 4 && count; i++) {
        int64_t at = tc_draw_between(s, 0, count - 1);
        paddings[at] = tc_draw_between(s, 0, 3);
    }
    set_list(s, p, "paddings", paddings, count);
}

const tc_hint tc_rearrange_hints[] = {
    {"expand", hint_expand},
    {"expand_as", hint_expand_as},
    {"tile", hint_tile},
    {"meshgrid", hint_meshgrid},
    {"roll", hint_roll},
    {"pad", hint_pad},
    {0},
};

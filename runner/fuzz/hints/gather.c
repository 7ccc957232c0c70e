/* Gathers and scatters: an index that fits the first operand, and updates that fit both. */
#include "fuzz/hints.h"

#include <inttypes.h>
#include <string.h>

static const tc_json *whole_numbers(tc_sketch *s, int64_t least, int64_t end) {
    tc_json fill =
        tc_json_of(s->arena, "{'kind': 'integers', 'low': %" PRId64 ", 'high': %" PRId64 "}", least,
                   end > least ? end - 1 : least);
    return tc_arena_copy(s->arena, &fill, sizeof fill);
}

static void make_index(tc_sketch *s, tc_operand *index, tc_type shape, int64_t least, int64_t end) {
    shape.dtype = tc_draw_chance(s, 50) ? TC_INT32 : TC_INT64;
    *index = (tc_operand){index->port, .type = shape, .fill = whole_numbers(s, least, end)};
}

/* The shape of a few indices for the first `axes` axes of x. */
static tc_type draw_space(tc_sketch *s, const tc_type *x, int axes) {
    int64_t slice = tc_extent(x, axes, x->rank);
    tc_type space = {x->dtype, 1, {tc_draw_length(s, 1 + s->room / (1 + slice))}};
    if (x->rank < TC_MAX_RANK - 1 && tc_draw_chance(s, 30))
        space.shape[space.rank++] = tc_draw_between(s, 0, 3);
    return space;
}

/* The last operand, if it is no index, becomes a slice of x for each element of `space`. */
static tc_operand *make_updates(tc_proposal *p, tc_type space, int axes) {
    tc_operand *updates = &p->operands[p->operand_count - 1];
    for (int d = axes; d < p->lead.rank && space.rank < TC_MAX_RANK; d++)
        space.shape[space.rank++] = p->lead.shape[d];
    if (!(updates->port->flags & TC_NO_GRAD))
        *updates = (tc_operand){updates->port, .type = space};
    return updates;
}

static int set_axis(tc_sketch *s, tc_proposal *p, int otherwise) {
    if (tc_attr_index(p->op, "axis") < 0)
        return otherwise;
    int axis = p->axis - (tc_draw_chance(s, 40) ? p->lead.rank : 0);
    tc_json_set(s->arena, &p->attrs, "axis", tc_json_of_integer(s->arena, axis));
    return p->axis;
}

static void hint_list(tc_sketch *s, tc_proposal *p) {
    int64_t length = p->lead.shape[set_axis(s, p, 0)];
    tc_type list = {p->lead.dtype, tc_draw_chance(s, 90), {tc_draw_between(s, 0, 2 * length)}};
    make_updates(p, list, 1);
    if (list.rank && tc_draw_chance(s, 20))
        list.shape[list.rank++] = 1;
    make_index(s, &p->operands[1], list, -length, length);
}

static void hint_elements(tc_sketch *s, tc_proposal *p) {
    bool samples = strcmp(p->op->name, "index_sample") == 0;
    int axis = set_axis(s, p, 1);
    int64_t length = p->lead.shape[axis];
    tc_type shape = p->lead;
    for (int d = 0; d < shape.rank; d++)
        if (d == axis || (!samples && tc_draw_chance(s, 20)))
            shape.shape[d] = tc_draw_between(s, 0, (d == axis ? 2 : 1) * shape.shape[d]);
    make_index(s, &p->operands[1], shape, samples ? 0 : -length, length);
}

static void hint_coordinates(tc_sketch *s, tc_proposal *p) {
    int depth = (int)tc_draw_between(s, 0, p->lead.rank);
    int64_t shortest = depth ? p->lead.shape[0] : 0;
    for (int d = 1; d < depth; d++)
        shortest = p->lead.shape[d] < shortest ? p->lead.shape[d] : shortest;
    tc_type space = draw_space(s, &p->lead, depth);
    make_updates(p, space, depth);
    space.shape[space.rank++] = depth;
    make_index(s, &p->operands[1], space, -shortest, shortest);
}

static void hint_index_put(tc_sketch *s, tc_proposal *p) {
    int axes = (int)tc_draw_between(s, 1, p->lead.rank ? p->lead.rank : 1);
    bool masked = tc_draw_chance(s, 25);
    tc_type space = masked ? (tc_type){p->lead.dtype} : draw_space(s, &p->lead, axes);
    tc_type mask = p->lead;
    mask.dtype = TC_BOOL;
    mask.rank = p->lead.rank ? axes : 0;
    tc_operand *indices = tc_set_operands(s, p, "indices", masked ? 1 : axes, mask);
    for (int d = 0; d < axes && !masked; d++)
        make_index(s, &indices[d], d && tc_draw_chance(s, 20) ? (tc_type){0} : space,
                   -p->lead.shape[d], p->lead.shape[d]);
    tc_type *value = &make_updates(p, space, axes)->type;
    for (int d = 0; d < value->rank; d++)
        value->shape[d] = tc_draw_chance(s, 15) ? 1 : value->shape[d];
}

static void hint_masked_select(tc_sketch *s, tc_proposal *p) {
    (void)s;
    p->operands[1].type.dtype = TC_BOOL;
}

static void hint_one_hot(tc_sketch *s, tc_proposal *p) {
    int64_t classes = tc_draw_length(s, 40);
    tc_json_set(s->arena, &p->attrs, "num_classes", tc_json_of_integer(s->arena, classes));
    make_index(s, p->operands, p->lead, 0, classes);
}

const tc_hint tc_gather_hints[] = {
    {"gather", hint_list},
    {"index_select", hint_list},
    {"scatter", hint_list},
    {"index_sample", hint_elements},
    {"take_along_axis", hint_elements},
    {"gather_nd", hint_coordinates},
    {"scatter_nd_add", hint_coordinates},
    {"index_put", hint_index_put},
    {"masked_select", hint_masked_select},
    {"one_hot", hint_one_hot},
    {0},
};

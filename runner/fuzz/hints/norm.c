#include "fuzz/hints.h"

/* Each parameter that was drawn gets the type. */
static void set_parameters(tc_sketch *s, tc_proposal *p, tc_type type) {
    for (const tc_port *port = p->op->inputs + 1; port->name; port++)
        if (tc_operand_at(p, port->name))
            tc_set_operands(s, p, port->name, 1, type);
}

static void set_epsilon(tc_sketch *s, tc_proposal *p) {
    static const char *const epsilons[] = {"1e-5", "1e-5", "1e-12", "0", "0.0009765625"};
    tc_json_set(s->arena, &p->attrs, "epsilon",
                tc_json_of(s->arena, "%s", TC_DRAW_FROM(s, epsilons)));
}

static void hint_rows(tc_sketch *s, tc_proposal *p) {
    int axis = p->lead.rank > 1 ? (int)tc_draw_between(s, 1, p->lead.rank - 1) : 0;
    tc_json_set(s->arena, &p->attrs, "begin_norm_axis", tc_json_of_integer(s->arena, axis));
    set_parameters(s, p, (tc_type){p->lead.dtype, 1, {tc_extent(&p->lead, axis, p->lead.rank)}});
    set_epsilon(s, p);
}

static void hint_rms_norm(tc_sketch *s, tc_proposal *p) {
    hint_rows(s, p);
    tc_json_set(s->arena, &p->attrs, "quant_scale",
                tc_json_of_integer(s->arena, tc_draw_between(s, -1, 0)));
    if (tc_operand_at(p, "residual") || tc_operand_at(p, "bias"))
        tc_set_operands(s, p, "residual", 1, p->lead);
}

/* Draws a format, and gives the number of channels. */
static int64_t draw_channels(tc_sketch *s, tc_proposal *p) {
    bool last = tc_draw_chance(s, 50);
    tc_json_set(s->arena, &p->attrs, "data_format",
                tc_json_of(s->arena, "'%s'", last ? "NHWC" : "NCHW"));
    set_epsilon(s, p);
    return p->lead.rank > 1 ? p->lead.shape[last ? p->lead.rank - 1 : 1] : 1;
}

static void hint_batch_norm(tc_sketch *s, tc_proposal *p) {
    tc_dtype dtype = p->lead.dtype == TC_FLOAT64 ? TC_FLOAT64 : TC_FLOAT32;
    set_parameters(s, p, (tc_type){dtype, 1, {draw_channels(s, p)}});
    tc_json positive = tc_json_of(s->arena, "{'kind': 'uniform', 'high': 4}");
    if (tc_draw_chance(s, 90))
        tc_operand_at(p, "variance")->fill = tc_arena_copy(s->arena, &positive, sizeof positive);
}

static void hint_group_norm(tc_sketch *s, tc_proposal *p) {
    int64_t channels = draw_channels(s, p);
    int64_t groups = channels ? tc_draw_between(s, 1, channels) : 1;
    while (channels % groups)
        groups--;
    tc_json_set(s->arena, &p->attrs, "groups", tc_json_of_integer(s->arena, groups));
    set_parameters(s, p, (tc_type){p->lead.dtype, 1, {channels}});
}

const tc_hint tc_norm_hints[] = {
    {"layer_norm", hint_rows},
    {"rms_norm", hint_rms_norm},
    {"batch_norm", hint_batch_norm},
    {"group_norm", hint_group_norm},
    {0},
};

/* Ops that update training state. Their inputs are told apart by name. */
#include "fuzz/hints.h"

#include <string.h>

static bool is_among(const char *name, const char *names, tc_arena *arena) {
    return strstr(names, tc_format(arena, " %s ", name));
}

static bool draw_switch(tc_sketch *s, tc_proposal *p, const char *name, bool may_be_on) {
    if (tc_attr_index(p->op, name) < 0)
        return false;
    bool on = may_be_on && tc_draw_chance(s, 50);
    tc_json_set(s->arena, &p->attrs, name, tc_json_of_element(on ? "true" : "false"));
    return on;
}

/* What an input is, for a first tensor of this type. */
static tc_type type_for(tc_sketch *s, const char *port, tc_type type, bool has_master) {
    tc_dtype wide = tc_dtype_promote(type.dtype, TC_FLOAT32);
    if (is_among(port, " skip_update found_infinite ", s->arena))
        return (tc_type){TC_BOOL, 1, {1}};
    if (is_among(port, " in_good_steps in_bad_steps ", s->arena))
        return (tc_type){TC_INT32, 1, {1}};
    if (is_among(port, " learning_rate beta1_pow beta2_pow scale prev_loss_scaling ", s->arena))
        return (tc_type){wide, 1, {1}};
    if (!is_among(port, has_master ? " x param grad " : " x param grad velocity ", s->arena))
        type.dtype = wide;
    return type;
}

/* Mostly what training would hold, or nearly every result would be NaN. */
static const tc_json *fill_for(tc_sketch *s, const char *port) {
    tc_json fill;
    if (is_among(port, " in_good_steps in_bad_steps ", s->arena))
        fill = tc_json_of(s->arena, "{'kind': 'integers', 'low': 0, 'high': 2}");
    else if (is_among(port, " learning_rate beta1_pow beta2_pow ", s->arena) ||
             (is_among(port, " moment moment2 moment2_max ", s->arena) && tc_draw_chance(s, 90)))
        fill = tc_json_of(s->arena, "{'kind': 'uniform', 'low': 0.01, 'high': 0.99}");
    else
        return NULL;
    return tc_arena_copy(s->arena, &fill, sizeof fill);
}

static void hint_update(tc_sketch *s, tc_proposal *p) {
    enum { MOST_TENSORS = 5 };
    bool is_list = p->op->inputs[0].flags & TC_LIST;
    int32_t count = is_list ? (int32_t)tc_draw_between(s, 1, MOST_TENSORS) : 1;
    tc_type types[MOST_TENSORS] = {p->lead};
    for (int32_t i = 1; i < count; i++)
        types[i] = (tc_type){p->lead.dtype, 1, {tc_draw_length(s, 70)}};
    bool has_master = draw_switch(s, p, "multi_precision", tc_dtype_size(p->lead.dtype) == 2);
    bool amsgrad = draw_switch(s, p, "amsgrad", true);
    for (const tc_port *port = p->op->inputs; port->name; port++) {
        bool needed = (has_master && strcmp(port->name, "master_param") == 0) ||
                      (amsgrad && strcmp(port->name, "moment2_max") == 0);
        int32_t length = port->flags & TC_LIST ? count : 1;
        if ((port->flags & TC_OPTIONAL) && !needed && tc_draw_chance(s, 70))
            length = 0;
        tc_operand *operands = tc_set_operands(s, p, port->name, length, p->lead);
        for (int32_t i = 0; i < length; i++) {
            operands[i].type = type_for(s, port->name, types[i], has_master);
            operands[i].fill = fill_for(s, port->name);
        }
    }
}

static void hint_merged_momentum(tc_sketch *s, tc_proposal *p) {
    hint_update(s, p);
    tc_json methods = TC_NO_ITEMS;
    tc_json coefficients = TC_NO_ITEMS;
    bool regularized = tc_draw_chance(s, 50);
    for (int32_t i = 0; regularized && p->operands[i].port == p->op->inputs; i++) {
        tc_json_append(s->arena, &methods,
                       tc_json_of_string(tc_draw_chance(s, 60) ? "l2_decay" : ""));
        tc_json_append(s->arena, &coefficients, tc_json_of_element(i % 2 ? "0.1" : "0.5"));
    }
    tc_json_set(s->arena, &p->attrs, "regularization_method", methods);
    tc_json_set(s->arena, &p->attrs, "regularization_coeff", coefficients);
}

const tc_hint tc_optimizer_hints[] = {
    {"sgd", hint_update},
    {"momentum", hint_update},
    {"merged_momentum", hint_merged_momentum},
    {"adagrad", hint_update},
    {"adam", hint_update},
    {"adamw", hint_update},
    {"merged_adam", hint_update},
    {"check_finite_and_unscale", hint_update},
    {"update_loss_scaling", hint_update},
    {0},
};

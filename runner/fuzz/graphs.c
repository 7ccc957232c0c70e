/* Passes, and the steps that look at an autograd graph, change it and let go of it. */
#include "fuzz/sketch.h"

/* ---- Passes ---- */

static bool is_result(const tc_symbol *symbol) {
    return tc_needs_gradient(symbol) && !tc_model_is_leaf(symbol->tensor);
}

static void maybe_set(tc_sketch *s, tc_json *step, const char *flag, int percent) {
    if (tc_draw_chance(s, percent))
        tc_json_set(s->arena, step, flag, tc_json_of_element("true"));
}

/* One or a few held tensors, none twice. */
static tc_values draw_tensors(tc_sketch *s, tc_symbol_filter fits) {
    tc_values drawn = {0};
    for (int64_t tries = tc_draw_length(s, 3); tries > 0; tries--) {
        const tc_symbol *symbol = tc_draw_held(s, TC_VALUE_TENSOR, fits);
        for (int32_t i = 0; i < drawn.count; i++)
            symbol = symbol == tc_symbol_of(drawn.items[i]) ? NULL : symbol;
        if (!symbol)
            break;
        TC_PUSH(s->arena, drawn.items, drawn.count, (tc_value *)&symbol->value);
    }
    return drawn;
}

static tc_json names_of(tc_sketch *s, tc_values tensors) {
    tc_json names = TC_NO_ITEMS;
    for (int32_t i = 0; i < tensors.count; i++)
        tc_json_append(s->arena, &names, tc_name_of(s, tc_symbol_of(tensors.items[i])));
    return names;
}

static tc_json draw_pass(tc_sketch *s, tc_action action, tc_symbol_filter is_root) {
    tc_json step = tc_json_of(s->arena, "{'do': '%s'}", tc_action_name(action));
    tc_values roots = draw_tensors(s, is_root);
    tc_json_set(s->arena, &step, "roots", names_of(s, roots));
    if (tc_draw_chance(s, 20))
        return step;
    tc_json seeds = TC_NO_ITEMS;
    for (int32_t i = 0; i < roots.count; i++) {
        tc_json seed = tc_draw_tensor(s, &roots.items[i]->tensor.type, NULL);
        tc_json_remove(s->arena, &seed, "stop_gradient");
        tc_json_append(s->arena, &seeds, tc_offer_tensor(s, seed));
    }
    tc_json_set(s->arena, &step, "seeds", seeds);
    return step;
}

/* A result whose shape depends on data is never drawn, but can be a root if it has no seed. */
static bool add_backward_from_last_step(tc_sketch *s) {
    tc_json steps = tc_json_member(&s->json, "steps", TC_JSON_ARRAY);
    const tc_json *results = steps.count ? tc_json_get(&steps.items[steps.count - 1], "out") : NULL;
    tc_json step = tc_json_of(s->arena, "{'do': 'backward'}");
    tc_json_set(s->arena, &step, "roots", results ? *results : TC_NO_ITEMS);
    return tc_propose(s, step);
}

bool tc_add_backward(tc_sketch *s) {
    return tc_propose(s, draw_pass(s, TC_DO_BACKWARD, is_result)) || add_backward_from_last_step(s);
}

static void add_pass(tc_sketch *s, tc_action action) {
    tc_json step = draw_pass(s, action, tc_draw_chance(s, 85) ? is_result : NULL);
    maybe_set(s, &step, "retain_graph", 60);
    if (action == TC_DO_GRAD) {
        tc_json_set(s->arena, &step, "inputs", names_of(s, draw_tensors(s, tc_needs_gradient)));
        tc_json_set(s->arena, &step, "out", tc_json_of(s->arena, "['%s_*']", tc_new_name(s, "g")));
        maybe_set(s, &step, "allow_unused", 70);
        /* The formulas for a second derivative agree only where their arithmetic is exact. */
        maybe_set(s, &step, "create_graph", s->whole_numbers ? 60 : 0);
    }
    (tc_draw_chance(s, 30) ? tc_propose_even_refused : tc_propose)(s, step);
}

/* ---- Other steps ---- */

static void add_call(tc_sketch *s, tc_action action) {
    (void)action;
    tc_add_any_call(s);
}

static void add_list_step(tc_sketch *s, tc_action action) {
    static const tc_value_kind kinds[] = {TC_VALUE_TENSOR, TC_VALUE_TENSOR, TC_VALUE_TENSOR,
                                          TC_VALUE_NODE,   TC_VALUE_NODE,   TC_VALUE_HOOK};
    tc_value_kind kind = action == TC_DO_RELEASE ? TC_DRAW_FROM(s, kinds) : TC_VALUE_TENSOR;
    const tc_symbol *symbol = tc_draw_held(s, kind, NULL);
    if (symbol)
        tc_propose(s, tc_json_of(s->arena, "{'do': '%s', 'names': ['%s']}", tc_action_name(action),
                                 symbol->value.name));
}

/* What a step on one handle has beside its "do" and its "of". */
static const char *draw_members(tc_sketch *s, tc_action action) {
    static const char *const reactions[] = {"",
                                            "",
                                            "",
                                            ", 'once': true",
                                            ", 'op': 'scale', 'attrs': {'scale': 2}",
                                            ", 'op': 'scale', 'attrs': {'bias': 1}, 'once': true",
                                            ", 'op': 'relu'",
                                            ", 'fails': true"};
    switch (action) {
    case TC_DO_DETACH:
        return tc_format(s->arena, ", 'out': ['%s']", tc_new_name(s, "d"));
    case TC_DO_GRAD_FN:
        return tc_format(s->arena, ", 'out': ['%s']", tc_new_name(s, "n"));
    case TC_DO_NEXT:
        return tc_format(s->arena, ", 'out': ['%s_*']", tc_new_name(s, "n"));
    case TC_DO_HOOK:
        return tc_format(s->arena, ", 'out': ['%s']%s", tc_new_name(s, "h"),
                         TC_DRAW_FROM(s, reactions));
    case TC_DO_SET_STOP:
        return tc_draw_chance(s, 50) ? ", 'value': true" : ", 'value': false";
    default:
        return "";
    }
}

static void add_handle_step(tc_sketch *s, tc_action action) {
    bool on_node =
        action == TC_DO_NEXT || action == TC_DO_INPUT_META || action == TC_DO_OUTPUT_META;
    tc_value_kind kind = on_node                  ? TC_VALUE_NODE
                         : action == TC_DO_UNHOOK ? TC_VALUE_HOOK
                                                  : TC_VALUE_TENSOR;
    bool picky = kind == TC_VALUE_TENSOR && tc_draw_chance(s, 80);
    const tc_symbol *symbol = tc_draw_held(s, kind, picky ? tc_needs_gradient : NULL);
    if (!symbol)
        return;
    tc_json step = tc_json_of(s->arena, "{'do': '%s', 'of': '%s'%s}", tc_action_name(action),
                              symbol->value.name, draw_members(s, action));
    (action == TC_DO_HOOK ? tc_propose_even_refused : tc_propose)(s, step);
}

void tc_add_graph_steps(tc_sketch *s) {
    static const struct {
        tc_action action;
        int percent;
        void (*add)(tc_sketch *s, tc_action action);
    } moves[] = {
        {TC_DO_CALL, 24, add_call},
        {TC_DO_BACKWARD, 11, add_pass},
        {TC_DO_GRAD, 10, add_pass},
        {TC_DO_RELEASE, 15, add_list_step},
        {TC_DO_READ, 6, add_list_step},
        {TC_DO_HOOK, 8, add_handle_step},
        {TC_DO_UNHOOK, 2, add_handle_step},
        {TC_DO_GRAD_FN, 7, add_handle_step},
        {TC_DO_NEXT, 5, add_handle_step},
        {TC_DO_INPUT_META, 2, add_handle_step},
        {TC_DO_OUTPUT_META, 2, add_handle_step},
        {TC_DO_DETACH, 3, add_handle_step},
        {TC_DO_SET_STOP, 3, add_handle_step},
        {TC_DO_CLEAR, 2, add_handle_step},
    };
    for (int64_t left = tc_draw_between(s, 4, 40); left > 0; left--) {
        size_t at = 0;
        for (int64_t roll = tc_draw_between(s, 1, 100); roll > moves[at].percent; at++)
            roll -= moves[at].percent;
        moves[at].add(s, moves[at].action);
    }
}

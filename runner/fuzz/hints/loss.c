#include "fuzz/hints.h"

#include <inttypes.h>

static void set_filled(tc_sketch *s, tc_proposal *p, const char *port, tc_type type, tc_json fill) {
    tc_set_operands(s, p, port, 1, type)->fill = tc_arena_copy(s->arena, &fill, sizeof fill);
}

static tc_json integers(tc_sketch *s, int64_t low, int64_t high) {
    return tc_json_of(s->arena, "{'kind': 'integers', 'low': %" PRId64 ", 'high': %" PRId64 "}",
                      low, high < low ? low : high);
}

static tc_json probabilities(tc_sketch *s) {
    return tc_draw_chance(s, 25) ? integers(s, 0, 1) : tc_json_of(s->arena, "'uniform'");
}

/* Labels from -1 on, of which those of one value are ignored. */
static void set_hard_labels(tc_sketch *s, tc_proposal *p, tc_type type, int64_t classes) {
    int64_t ignored = tc_draw_between(s, -1, 1);
    type.dtype = TC_INT64;
    tc_json_set(s->arena, &p->attrs, "ignore_index", tc_json_of_integer(s->arena, ignored));
    set_filled(s, p, "label", type, integers(s, ignored < 0 ? -1 : 0, classes - 1));
}

static void hint_cross_entropy(tc_sketch *s, tc_proposal *p) {
    bool soft = tc_draw_chance(s, 30);
    tc_json_set(s->arena, &p->attrs, "soft_label", tc_json_of_element(soft ? "true" : "false"));
    tc_json_set(s->arena, &p->attrs, "axis", tc_json_of_integer(s->arena, p->axis));
    tc_type lines = p->lead;
    lines.shape[p->axis] = 1;
    if (soft)
        set_filled(s, p, "label", p->lead, probabilities(s));
    else
        set_hard_labels(s, p, lines, p->lead.shape[p->axis]);
}

static void hint_nll_loss(tc_sketch *s, tc_proposal *p) {
    if (p->lead.rank < 2)
        return;
    const int64_t *shape = p->lead.shape;
    set_hard_labels(s, p, (tc_type){TC_INT64, p->lead.rank - 1, {shape[0], shape[2], shape[3]}},
                    shape[1]);
    if (tc_operand_at(p, "weight"))
        tc_set_operands(s, p, "weight", 1, (tc_type){p->lead.dtype, 1, {shape[1]}});
}

static void hint_logits(tc_sketch *s, tc_proposal *p) {
    if (tc_draw_chance(s, 30))
        tc_json_set(s->arena, &p->attrs, "ignore_index", tc_json_of_integer(s->arena, 0));
    set_filled(s, p, "label", p->lead, probabilities(s));
    if (tc_operand_at(p, "pos_weight"))
        tc_set_operands(s, p, "pos_weight", 1, p->lead);
}

static void hint_bce_loss(tc_sketch *s, tc_proposal *p) {
    set_filled(s, p, "input", p->lead, probabilities(s));
    set_filled(s, p, "label", p->lead, probabilities(s));
}

static void hint_log_loss(tc_sketch *s, tc_proposal *p) {
    p->lead = (tc_type){p->lead.dtype, 2, {tc_numel(&p->lead), 1}};
    hint_bce_loss(s, p);
}

static void hint_label_smooth(tc_sketch *s, tc_proposal *p) {
    int64_t classes = p->lead.rank ? p->lead.shape[p->lead.rank - 1] : 1;
    if (tc_operand_at(p, "prior_dist"))
        tc_set_operands(s, p, "prior_dist", 1, (tc_type){p->lead.dtype, 1, {classes}});
}

static void hint_accuracy(tc_sketch *s, tc_proposal *p) {
    int64_t rows = p->lead.shape[0];
    int64_t width = p->lead.shape[1];
    if (p->lead.rank != 2)
        return;
    set_filled(s, p, "indices", (tc_type){TC_INT64, 2, {rows, width}}, integers(s, 0, 2 * width));
    set_filled(s, p, "label", (tc_type){TC_INT64, 2, {rows, 1}}, integers(s, 0, 2 * width));
}

const tc_hint tc_loss_hints[] = {
    {"cross_entropy_with_softmax", hint_cross_entropy},
    {"nll_loss", hint_nll_loss},
    {"sigmoid_cross_entropy_with_logits", hint_logits},
    {"bce_loss", hint_bce_loss},
    {"log_loss", hint_log_loss},
    {"label_smooth", hint_label_smooth},
    {"accuracy", hint_accuracy},
    {0},
};

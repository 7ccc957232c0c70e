/* What the cases of an op must test. */
#include "coverage/survey.h"

#include <tc/pieces.h>
#include <tc/rules.h>

#include <string.h>

static bool has_list(const tc_port *ports) {
    for (; ports->name; ports++)
        if (ports->flags & TC_LIST)
            return true;
    return false;
}

/* It has inputs, and they are more than single numbers. */
static bool has_tensors(const tc_op *op) {
    return op->inputs[0].name && !(op->traits & TC_ONE_ELEMENT_INPUTS);
}

/* False if its output is one element, or if each element is written out in the call. */
static bool can_be_large(const tc_op *op) {
    return !(op->traits & TC_ONE_ELEMENT_OUTPUTS) &&
           (op->inputs[0].name || tc_attr_index(op, "values") < 0);
}

/* False for an op on columns, or one that makes a vector from numbers, as `arange` does. */
static bool has_any_shape(const tc_op *op) {
    return !(op->traits & TC_COLUMNS) && (has_tensors(op) || !(op->traits & TC_FIXED_RANK));
}

static bool has_long_list(const tc_op *op) {
    for (const tc_port *port = op->inputs; port->name; port++)
        if ((port->flags & TC_LIST) && !(port->flags & TC_INDEX))
            return true;
    return has_list(op->outputs);
}

static void demand_dtype(tc_survey *s, const tc_op *op, tc_dtype dtype) {
    const char *name = tc_dtype_name(dtype);
    bool rounds = (op->traits & TC_ROUNDS) && tc_dtype_is_inexact(dtype);
    tc_tick(s, true, DTYPE, name);
    tc_tick(s, tc_op_has_gradient(op) && tc_dtype_is_inexact(dtype), GRADIENT, name);
    tc_tick(s, rounds, SHARP, name, data_kinds[ANY_DATA]);
    tc_tick(s, rounds, SHARP, name, data_kinds[NEAR_ZERO]);
    tc_tick(s, rounds && dtype >= TC_FLOAT32, SHARP, name, data_kinds[LARGE_MEAN]);
    tc_tick(s, rounds && (op->traits & TC_SUMS), SHARP, name, data_kinds[SHORT_SUM]);
    tc_tick(s, rounds && (op->traits & TC_SUMS) && !op->forward, SHARP, name, data_kinds[LONG_SUM]);
    tc_tick(s, !(op->traits & TC_ONE_ELEMENT_OUTPUTS), IN_DTYPE, shape_kinds[TAIL], name);
    bool has_values =
        !(op->inputs[0].flags & TC_INDEX) && !((op->traits & TC_RANDOM) && !tc_op_has_gradient(op));
    for (int kind = 0; kind < VALUE_KINDS && has_values; kind++)
        tc_tick(s,
                TC_ONLY(dtype) &
                    (kind == BIG_INTEGER ? TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64) : TC_FLOATS),
                IN_DTYPE, value_kinds[kind], name);
}

/* False for an attribute that sends the gradient to another op. */
static bool is_ever_changed(const tc_survey *s, const tc_attr_spec *attr) {
    return attr->kind != TC_ATTR_STRING &&
           tc_was_observed(s, tc_format(s->arena, ATTRIBUTE, attr->name));
}

/* Of every kernel, those of gradients too. */
static void demand_sizes(tc_survey *s, const tc_op *op) {
    bool grows = can_be_large(op);
    tc_tick(s, true, "%s", shape_kinds[EMPTY]);
    tc_tick(s, grows, PAST_SMALL);
    for (const tc_attr_spec *attr = op->attrs; attr->name; attr++)
        tc_tick(s, grows && is_ever_changed(s, attr), LARGE_ATTRIBUTE, attr->name);
    tc_tick(s, op->inputs[0].name, "%s", shape_kinds[MISALIGNED]);
    tc_tick(s, has_tensors(op), "%s", shape_kinds[STRIDED]);
    tc_tick(s, has_tensors(op), LARGER_BATCH);
    tc_tick(s, true, MISALIGNED_OUTPUTS);
}

/* A gradient op that reads several tensors would not fit into the memory of a huge case. */
static void demand_huge(tc_survey *s, const tc_op *op) {
    int read = 0;
    for (const tc_port *port = op->inputs; port->name; port++)
        read += !(port->flags & (TC_META | TC_NO_GRAD));
    tc_tick(s, !op->compose && tc_op_has_pieces(op->name) && (!op->forward || read == 1),
            PAST_32_BITS);
}

/* It has one tensor and no axis, and so takes each element by itself. */
static bool is_unary(const tc_op *op) {
    for (const tc_attr_spec *attr = op->attrs; attr->name; attr++)
        if ((attr->flags & TC_AXIS) || attr->kind == TC_ATTR_INTS)
            return false;
    return !op->forward && !(op->traits & (TC_SUMS | TC_FIXED_RANK | TC_MANY_ANSWERS)) &&
           op->inputs[0].name && !op->inputs[1].name && !has_list(op->inputs);
}

static void demand_sweep(tc_survey *s, const tc_op *op, tc_dtype dtype) {
    if (!is_unary(op) || !(op->dtypes & TC_ONLY(dtype)))
        return;
    const char *from = tc_dtype_name(dtype);
    tc_tick(s, true, SWEEP, from);
    tc_tick(s, tc_op_has_gradient(op), SWEEP_GRADIENT, from);
    for (int to = 0; to < TC_DTYPE_COUNT && tc_attr_index(op, "dtype") >= 0; to++)
        tc_tick(s, op->dtypes & TC_ONLY(to), SWEEP_TO, from, tc_dtype_name((tc_dtype)to));
}

/* What would make the quick tier slow. */
static void demand_full(tc_survey *s, const tc_op *op) {
    tc_tick(s, can_be_large(op), "%s", shape_kinds[LARGE]);
    tc_tick(s, can_be_large(op) && has_any_shape(op), "%s", shape_kinds[TALL]);
    demand_sweep(s, op, TC_FLOAT16);
    demand_sweep(s, op, TC_BFLOAT16);
}

static void demand_kinds(tc_survey *s, const tc_op *op) {
    tc_tick(s, has_any_shape(op) || op->inputs[0].name, "%s", shape_kinds[SCALAR]);
    tc_tick(s, !(op->traits & (TC_MATRICES | TC_FIXED_RANK)), "%s", shape_kinds[RANK_9]);
    tc_tick(s, op->inputs[0].name, "%s", shape_kinds[UNKNOWN]);
    tc_tick(s,
            has_list(op->inputs) ||
                (op->inputs[1].name && !((op->inputs[0].flags | op->inputs[1].flags) & TC_NO_GRAD)),
            TWICE);
    tc_tick(s, tc_op_has_inplace(op), STRIDED_TARGET);
    tc_tick(s, op->inputs[0].flags & TC_READS_LOD, ONE_EMPTY_SEQUENCE);
    for (const tc_attr_spec *attr = op->attrs; attr->name; attr++) {
        tc_tick(s, attr->kind != TC_ATTR_STRING && !(attr->flags & TC_ONLY_DEFAULT), ATTRIBUTE,
                attr->name);
        const char *choice;
        for (int i = 0;
             attr->kind == TC_ATTR_STRING && (choice = tc_attr_choice(attr, i, s->arena)); i++)
            tc_tick(s, true, CHOICE, attr->name, choice);
        tc_tick(s, attr->flags & TC_AS_TENSOR, AS_TENSOR, attr->name);
        tc_tick(s, attr->flags & TC_AXIS, NEGATIVE, attr->name);
    }
    for (const tc_port *port = op->inputs; port->name; port++) {
        tc_tick(s, port->flags & TC_OPTIONAL, OPTIONAL, "with", port->name);
        tc_tick(s, port->flags & TC_OPTIONAL, OPTIONAL, "without", port->name);
    }
    tc_tick(s, has_long_list(op) && !(op->traits & TC_FIXED_RANK), MANY);
    tc_tick(s, tc_op_has_inplace(op), IN_PLACE);
    tc_tick(s, op->traits & (TC_PROMOTES | TC_PROMOTES_INTEGERS), PROMOTION);
    tc_tick(s, tc_op_has_gradient(op) && (op->outputs[0].flags & TC_LIST), UNUSED_OUTPUTS);
    tc_tick(s, tc_op_has_gradient(op) && (has_list(op->inputs) || op->inputs[1].name),
            STOPPED_INPUTS);
    for (int rule = 1; rule <= tc_op_rule_count(op); rule++)
        tc_tick_rule(s, tc_format(s->arena, "%s.%d", op->name, rule));
}

static void demand_quick(tc_survey *s, const tc_op *op) {
    for (int dtype = 0; dtype < TC_DTYPE_COUNT; dtype++)
        if (op->dtypes & TC_ONLY(dtype))
            demand_dtype(s, op, (tc_dtype)dtype);
    demand_sizes(s, op);
    if (!op->forward && !(op->traits & TC_ONLY_A_GRADIENT))
        demand_kinds(s, op);
}

/* Every case tests the universal rules, what a backend declares, and the E and M series. */
static void demand_general_rules(tc_survey *s) {
    static const char *const universal[] = {"T1", "T2", "T11", "N11", "N12", "N13", "N14", "N15"};
    for (const char *series = "TNGAS"; *series; series++) {
        const char *rule;
        for (int n = 1; tc_rule_text(s->arena, rule = tc_format(s->arena, "%c%d", *series, n));
             n++) {
            bool exempt = false;
            for (size_t i = 0; i < TC_COUNT(universal); i++)
                exempt = exempt || strcmp(rule, universal[i]) == 0;
            if (!exempt)
                tc_tick_rule(s, rule);
        }
    }
}

static bool is_among(const tc_op *op, const char *const *globs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tc_glob_matches(globs[i], (op->forward ? op->forward : op)->name))
            return true;
    return false;
}

size_t tc_coverage_gaps(const tc_coverage *coverage, tc_tier tier, const char *const *ops,
                        size_t op_count, tc_text *text) {
    static void (*const demands[])(tc_survey *, const tc_op *) = {
        [TC_TIER_QUICK] = demand_quick, [TC_TIER_FULL] = demand_full, [TC_TIER_HUGE] = demand_huge};
    tc_survey s = {(tc_coverage *)coverage, text->arena, .gaps = text};
    for (size_t i = 0; i < tc_op_count(); i++) {
        const tc_op *op = tc_op_at(i);
        if (op_count && !is_among(op, ops, op_count))
            continue;
        s.subject = op->name;
        for (s.tier = TC_TIER_QUICK; s.tier <= tier; s.tier++)
            demands[s.tier](&s, op);
    }
    s.tier = TC_TIER_QUICK;
    if (!op_count)
        demand_general_rules(&s);
    return s.gap_count;
}

/* Calls of any op, from its ports. The first operand is drawn freely, and the others are made to
 * resemble it in one of the ways that ops commonly ask for. */
#include "fuzz/sketch.h"

#include <inttypes.h>

/* The first operand stays for this many tries, or the shapes that suit any op would crowd out all
 * others. */
enum { TRIES_PER_LEAD = 40 };

typedef enum kinship { SAME, BROADCAST, RESIZED, CHAINED, UNRELATED } kinship;

/* ---- Types ---- */

static tc_type with_rank(tc_type type, int rank) {
    tc_type aligned = {type.dtype, rank};
    for (int d = 1; d <= rank; d++)
        aligned.shape[rank - d] = d <= type.rank ? type.shape[type.rank - d] : 1;
    return aligned;
}

static tc_type broadcast_of(tc_sketch *s, tc_type type) {
    if (tc_draw_chance(s, 40))
        type = with_rank(type, (int)tc_draw_between(s, 0, type.rank + (type.rank < TC_MAX_RANK)));
    for (int d = 0; d < type.rank; d++)
        if (tc_draw_chance(s, 35))
            type.shape[d] = type.shape[d] == 1 ? tc_draw_between(s, 2, 5) : 1;
    return type;
}

static tc_type relative_of(tc_sketch *s, const tc_proposal *p, kinship kin) {
    tc_type type = p->lead;
    if (kin == UNRELATED)
        return tc_draw_type(s, type.dtype);
    if (kin == BROADCAST || kin == CHAINED)
        type = broadcast_of(s, type);
    if (kin == RESIZED && type.rank)
        type.shape[p->axis] = tc_draw_between(s, 0, 2 * type.shape[p->axis] + 2);
    for (int d = type.rank - 1; kin == CHAINED && d >= 0 && d >= type.rank - 2; d--)
        type.shape[d] = tc_draw_chance(s, 60) ? tc_draw_known_length(s, p) : tc_draw_length(s, 70);
    return type;
}

/* Such an input is most often an index, a mask or a label. */
static bool may_be_an_index(const tc_op *op, const tc_port *port) {
    return (port->flags & TC_NO_GRAD) && !(port->flags & TC_GIVES_DTYPE) && op->inputs[1].name;
}

static tc_dtype dtype_for(tc_sketch *s, const tc_proposal *p, const tc_port *port) {
    static const tc_dtype of_indices[] = {TC_INT64, TC_INT64, TC_INT32, TC_INT32, TC_BOOL};
    if (may_be_an_index(p->op, port) && tc_draw_chance(s, 70))
        return TC_DRAW_FROM(s, of_indices);
    return (p->op->traits & TC_PROMOTES) && tc_draw_chance(s, 15) ? tc_draw_dtype(s, TC_ALL_DTYPES)
                                                                  : p->lead.dtype;
}

/* ---- Operands ---- */

/* What a backend computes may differ from the reference's values, so no index is computed. */
static const tc_symbol *draw_held(tc_sketch *s, const tc_op *op, const tc_port *port, int percent) {
    if (!port->name || may_be_an_index(op, port) || !tc_draw_chance(s, percent))
        return NULL;
    return tc_draw_held(s, TC_VALUE_TENSOR, tc_draw_chance(s, 70) ? tc_needs_gradient : NULL);
}

static tc_operand draw_lead(tc_sketch *s, const tc_op *op) {
    tc_operand lead = {op->inputs, draw_held(s, op, op->inputs, 95)};
    bool promoted = (op->traits & TC_PROMOTES_INTEGERS) && tc_draw_chance(s, 10);
    bool continues = s->loaded.program.step_count > 0 || s->whole_numbers;
    tc_dtypes among = promoted ? TC_INTEGERS : op->dtypes;
    if (continues && (among & TC_INEXACT))
        among &= TC_INEXACT;
    lead.type = lead.held ? lead.held->value.tensor.type : tc_draw_type(s, tc_draw_dtype(s, among));
    return lead;
}

static int64_t draw_count(tc_sketch *s, const tc_port *port) {
    if ((port->flags & TC_OPTIONAL) && tc_draw_chance(s, 50))
        return 0;
    return port->flags & TC_LIST ? tc_draw_length(s, tc_draw_chance(s, 8) ? 140 : 4) : 1;
}

static void draw_operands(tc_sketch *s, tc_proposal *p, const tc_operand *lead) {
    static const kinship kinships[] = {SAME,    SAME,    BROADCAST, BROADCAST,
                                       RESIZED, RESIZED, CHAINED,   UNRELATED};
    for (const tc_port *port = p->op->inputs; port->name; port++) {
        kinship kin = TC_DRAW_FROM(s, kinships);
        int64_t count = draw_count(s, port);
        for (int64_t i = 0; i < count; i++) {
            tc_operand operand = *lead;
            if (p->operand_count || port != lead->port) {
                operand = (tc_operand){port, draw_held(s, p->op, port, 35)};
                operand.type =
                    operand.held ? operand.held->value.tensor.type : relative_of(s, p, kin);
            }
            if (!operand.held)
                operand.type.dtype = dtype_for(s, p, port);
            if (!operand.held && operand.type.rank && tc_draw_chance(s, 3))
                operand.sequences = tc_draw_between(s, 1, 4);
            TC_PUSH(s->arena, p->operands, p->operand_count, operand);
        }
    }
}

/* ---- The step ---- */

static tc_json with_unknown_dimensions(tc_sketch *s, tc_type type) {
    for (int d = 0; d < type.rank; d++)
        if (tc_draw_chance(s, 50))
            type.shape[d] = TC_UNKNOWN_DIM;
    return tc_json_of_integers(s->arena, type.shape, type.rank);
}

static tc_json offer_operand(tc_sketch *s, const tc_proposal *p, const tc_operand *operand) {
    if (operand->held)
        return tc_name_of(s, operand->held);
    tc_json fill = tc_draw_fill(s, operand->type.dtype);
    if (may_be_an_index(p->op, operand->port) &&
        tc_dtype_kind(operand->type.dtype) == TC_KIND_INTEGER) {
        int64_t length = tc_draw_known_length(s, p);
        fill = tc_json_of(s->arena, "{'kind': 'integers', 'low': %" PRId64 ", 'high': %" PRId64 "}",
                          tc_draw_chance(s, 20) ? -length : 0, length ? length - 1 : 0);
    }
    tc_json tensor = tc_draw_tensor(s, &operand->type, operand->fill ? operand->fill : &fill);
    /* Leaves could not be overwritten (rule A8), and an optimizer overwrites many tensors. */
    if (!tc_op_has_gradient(p->op) && tc_op_has_inplace(p->op) && tc_draw_chance(s, 90))
        tc_json_remove(s->arena, &tensor, "stop_gradient");
    if (operand->data) {
        tensor = tc_json_of_type(s->arena, &operand->type);
        tc_json_set(s->arena, &tensor, "data", *operand->data);
    }
    if (operand->sequences)
        tc_json_set(s->arena, &tensor, "lod",
                    tc_json_of(s->arena, "{'sequences': %" PRId64 "}", operand->sequences));
    if (tc_draw_chance(s, 1))
        tc_json_set(s->arena, &tensor, "static_shape", with_unknown_dimensions(s, operand->type));
    return tc_offer_tensor(s, tensor);
}

static tc_json offer_inputs(tc_sketch *s, const tc_proposal *p) {
    tc_json inputs = TC_NO_MEMBERS;
    for (int32_t i = 0; i < p->operand_count;) {
        const tc_port *port = p->operands[i].port;
        tc_json names = TC_NO_ITEMS;
        while (i < p->operand_count && p->operands[i].port == port)
            tc_json_append(s->arena, &names, offer_operand(s, p, &p->operands[i++]));
        tc_json_set(s->arena, &inputs, port->name, port->flags & TC_LIST ? names : names.items[0]);
    }
    return inputs;
}

static bool propose_call(tc_sketch *s, const tc_op *op, const tc_operand *lead) {
    tc_proposal p = {op, lead->type};
    p.axis = (int)tc_draw_between(s, 0, p.lead.rank ? p.lead.rank - 1 : 0);
    draw_operands(s, &p, lead);
    tc_draw_attributes(s, &p);
    tc_apply_hint(s, &p);

    tc_json step = tc_json_of(s->arena, "{'op': '%s'}", op->name);
    tc_json_set(s->arena, &step, "in", offer_inputs(s, &p));
    tc_move_attributes_to_tensors(s, &p);
    if (p.attrs.count)
        tc_json_set(s->arena, &step, "attrs", p.attrs);
    bool has_many = op->outputs[1].name || (op->outputs[0].flags & TC_LIST);
    if (tc_op_has_inplace(op) && tc_draw_chance(s, 25))
        tc_json_set(s->arena, &step, "inplace", tc_json_of_element("true"));
    else
        tc_json_set(s->arena, &step, "out",
                    tc_json_of(s->arena, "['%s%s']", tc_new_name(s, "y"), has_many ? "_*" : ""));
    if (s->loaded.program.tests_graph && tc_draw_chance(s, 8))
        tc_json_set(s->arena, &step, "no_grad", tc_json_of_element("true"));
    return tc_propose(s, step);
}

bool tc_is_plain_op(const tc_op *op) {
    return !op->forward && !(op->traits & (TC_ONLY_A_GRADIENT | TC_ON_TABLE));
}

bool tc_add_random_call(tc_sketch *s, const tc_op *op, int tries) {
    tc_operand lead = {0};
    for (int i = 0; i < tries; i++) {
        if (i % TRIES_PER_LEAD == 0)
            lead = draw_lead(s, op);
        if (propose_call(s, op, &lead))
            return true;
    }
    return false;
}

bool tc_add_any_call(tc_sketch *s) {
    const tc_op *op;
    do
        op = tc_op_at((size_t)tc_draw_between(s, 0, (int64_t)tc_op_count() - 1));
    while (!tc_is_plain_op(op) || (s->whole_numbers && (op->traits & TC_PROMOTES_INTEGERS)));
    return tc_add_random_call(s, op, TRIES_PER_LEAD / 2);
}

/* Applies an op's elementwise formulas. */
#include "cache.h"
#include "formula.h"

#include <string.h>

enum { MOST_OPERANDS = 5 }; /* three inputs, an output and its gradient */

_Static_assert((int)MOST_OPERANDS <= (int)TC_CACHE_OPERANDS, "the cache takes every operand");

typedef struct mapping {
    tc_at at;
    const tc_type *space;
    int64_t period;
    struct {
        const tc_array *array;
        tc_number *slot;
    } operands[MOST_OPERANDS];
    int operand_count;
} mapping;

static void bind_operands(mapping *map, const tc_evaluation *e) {
    const tc_op *op = tc_op_find(e->call->op);
    const tc_op *forward = op->forward ? op->forward : op;
    tc_number *const inputs[] = {&map->at.x, &map->at.y, &map->at.z};
    map->space = tc_type_of(op->forward ? tc_operand(e, "out_grad") : e->outputs[0]);
    for (int32_t i = 0; i < e->call->input_count; i++) {
        const char *name = op->inputs[i].name;
        if ((op->inputs[i].flags & TC_META) || !e->call->inputs[i].count)
            continue;
        int position = tc_port_index(forward->inputs, name);
        tc_number *saved = strcmp(name, "out") == 0 ? &map->at.out : &map->at.g;
        map->operands[map->operand_count].array = tc_listed(&e->call->inputs[i], 0);
        map->operands[map->operand_count++].slot = position < 0 ? saved : inputs[position];
    }
    for (int32_t i = 0; i < e->call->attr_count; i++)
        if (op->attrs[i].kind == TC_ATTR_FLOAT)
            map->at.attrs[i] = tc_attr_number(e->m, e->arena, e->call->attrs[i]);
}

static tc_number apply_at(mapping *map, tc_formula formula, int64_t index) {
    for (int i = 0; i < map->operand_count; i++) {
        const tc_array *array = map->operands[i].array;
        *map->operands[i].slot =
            tc_load(array, tc_broadcast_source(map->space, tc_type_of(array), index));
    }
    return formula(&map->at);
}

/* Where the output already holds the result for `index`, as in tc_recall. */
static int64_t recall(const mapping *map, tc_cache *cache, const tc_array *to, int64_t index) {
    int64_t elements[MOST_OPERANDS] = {0};
    for (int i = 0; i < map->operand_count; i++)
        elements[i] = tc_broadcast_source(map->space, tc_type_of(map->operands[i].array), index);
    return tc_recall(cache, elements, index - to->window.first);
}

/* ---- Outputs ---- */

static void map_output(mapping *map, const tc_definition *definition, int output, tc_array *to,
                       tc_arena *arena) {
    tc_formula formula = definition->elementwise[output];
    tc_groups groups = tc_folded(tc_groups_of_broadcast(map->space, tc_type_of(to)), map->period);
    const tc_array *operands[MOST_OPERANDS] = {0};
    for (int i = 0; i < map->operand_count; i++)
        operands[i] = map->operands[i].array;
    int64_t length = groups.length == 1 ? to->window.end - to->window.first : 0;
    tc_cache *cache = tc_cache_for(operands, map->operand_count, length, arena);
    for (int64_t i = to->window.first; i < to->window.end; i++) {
        int64_t earlier = cache ? recall(map, cache, to, i) : -1;
        if (earlier >= 0) {
            tc_move(to, i, to, earlier, 1);
            continue;
        }
        if (groups.length == 1) {
            (definition->signed_zeros ? tc_store_signed : tc_store)(to, i,
                                                                    apply_at(map, formula, i));
            continue;
        }
        tc_sum sum = tc_sum_start(map->at.m);
        for (int64_t k = 0; k < groups.distinct; k++)
            tc_sum_add_times(&sum, apply_at(map, formula, tc_member(&groups, i, k)),
                             tc_times(&groups, k));
        tc_store(to, i, tc_sum_result(&sum));
    }
}

void tc_evaluate_elementwise(const tc_evaluation *e, const tc_definition *definition) {
    mapping map = {.at = {.call = e->call, .m = e->m}, .period = e->period};
    bind_operands(&map, e);
    for (int output = 0; output < e->call->output_count; output++)
        if (e->call->wanted[output])
            map_output(&map, definition, output, e->outputs[output], e->arena);
}

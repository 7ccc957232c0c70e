/* Which nodes a pass runs, and in what order (rules A9 and A12). */
#include "pass.h"

static bool has_duplicates(const tc_tensor *const *tensors, int32_t count) {
    int32_t distinct = 0;
    while (distinct < count && !tc_var_of(tensors[distinct])->listed)
        tc_var_of(tensors[distinct++])->listed = true;
    for (int32_t i = 0; i < distinct; i++)
        tc_var_of(tensors[i])->listed = false;
    return distinct < count;
}

static tc_status check_arguments(const tc_pass *given, tc_error *error) {
    for (int32_t i = 0; i < given->root_count; i++)
        if (given->seeds[i] && !tc_type_equal(&given->seeds[i]->type, &given->roots[i]->type))
            return tc_engine_refuse(error, TC_INVALID_ARGUMENT, "A9",
                                    "seed %d differs from its root in type", i + 1);
    if (given->input_count && (has_duplicates(given->roots, given->root_count) ||
                               has_duplicates(given->inputs, given->input_count)))
        return tc_engine_refuse(error, TC_ALREADY_EXISTS, "A12",
                                "a root or an input is given twice");
    for (int32_t i = 0; i < given->input_count; i++)
        if (!tc_var_of(given->inputs[i])->source.node)
            return tc_engine_refuse(error, TC_FATAL, "A12", "input %d has no node", i + 1);
    return TC_OK;
}

static void reach(pass *p, tc_edge edge, bool from_node) {
    if (!edge.node)
        return;
    if (!edge.node->stop) {
        edge.node->stop = tc_arena_alloc(
            &p->arena, sizeof(tc_stop) + (size_t)edge.node->output_count * sizeof(slot));
        edge.node->stop->runs = p->given->input_count == 0;
        TC_PUSH(&p->arena, p->nodes, p->node_count, edge.node);
    }
    edge.node->stop->feeders += from_node;
    slot_at(edge)->reached = true;
}

/* First in, first out, as each node's last feeder is placed. */
static void find_order(pass *p) {
    for (int32_t i = 0; i < p->given->root_count; i++)
        reach(p, entry_of(p->given->roots[i]), false);
    for (size_t i = 0; i < p->node_count; i++)
        for (int32_t j = 0; j < p->nodes[i]->input_count; j++)
            reach(p, p->nodes[i]->memos[j].var.source, true);
    size_t placed = 0;
    for (size_t i = 0; i < p->node_count; i++)
        if (p->nodes[i]->stop->feeders == 0)
            p->nodes[placed++] = p->nodes[i];
    for (size_t i = 0; i < placed; i++) {
        for (int32_t j = 0; j < p->nodes[i]->input_count; j++) {
            tc_grad_node *next = p->nodes[i]->memos[j].var.source.node;
            if (next && --next->stop->feeders == 0)
                p->nodes[placed++] = next;
        }
    }
}

tc_status tc_refuse_unused(const pass *p, int32_t input) {
    return p->given->allow_unused ? TC_OK
                                  : tc_engine_refuse(p->error, TC_INVALID_ARGUMENT, "A12",
                                                     "no root depends on input %d", input + 1);
}

static tc_status choose_nodes(pass *p) {
    for (int32_t i = 0; i < p->given->input_count; i++) {
        tc_edge entry = entry_of(p->given->inputs[i]);
        if (entry.node && entry.node->stop && slot_at(entry)->reached)
            slot_at(entry)->asked = true;
        else
            TC_TRY(tc_refuse_unused(p, i));
    }
    for (size_t i = p->node_count; p->given->input_count && i-- > 0;) {
        const tc_grad_node *node = p->nodes[i];
        for (int32_t j = 0; j < node->input_count; j++)
            node->stop->runs |= is_wanted(node->memos[j].var.source);
    }
    return TC_OK;
}

tc_status tc_plan_pass(pass *p) {
    TC_TRY(check_arguments(p->given, p->error));
    find_order(p);
    return choose_nodes(p);
}

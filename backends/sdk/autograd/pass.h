/* What planning.c and pass.c share. */
#ifndef TC_PASS_H
#define TC_PASS_H

#include "engine.h"

/* What a pass knows of one output of a node. */
typedef struct slot {
    tc_var *gradient; /* so far */
    bool reached, asked;
} slot;

typedef struct tc_stop {
    int32_t feeders; /* edges into the node that are not in order yet */
    bool runs;
    slot slots[];
} tc_stop;

typedef struct pass {
    tc_derivation derivation; /* of the node that is running */
    tc_eager *eager;
    const tc_pass *given;
    tc_error *error;
    const tc_form *add;
    tc_arena arena, scratch;              /* for the pass; for one node */
    alignas(max_align_t) char room[1024]; /* where `scratch` starts */
    tc_grad_node **nodes;                 /* each before those that it feeds */
    size_t node_count;
    tc_var **temporaries; /* of one node */
    size_t temporary_count, most_temporaries;
    tc_spares spares;
} pass;

static inline slot *slot_at(tc_edge edge) {
    return &edge.node->stop->slots[edge.slot];
}

static inline bool is_wanted(tc_edge edge) {
    return edge.node && (edge.node->stop->runs || slot_at(edge)->asked);
}

/* Where a tensor's gradient arrives, if it needs one. */
static inline tc_edge entry_of(const tc_tensor *tensor) {
    return tc_var_of(tensor)->stop_gradient ? (tc_edge){0} : tc_var_of(tensor)->source;
}

/* Checks the arguments, gives each node that is reached a stop, and puts the nodes in order. */
tc_status tc_plan_pass(pass *p);
/* TC_OK if the pass allows an input that no root depends on. */
tc_status tc_refuse_unused(const pass *p, int32_t input);

#endif

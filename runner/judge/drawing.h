/* A case's graph as a drawing, with what a trial saw of it. */
#ifndef TC_JUDGE_DRAWING_H
#define TC_JUDGE_DRAWING_H

#include "loader/suite.h"

/* The most nodes that a drawing shows. */
enum { TC_NODES_IN_REPORT = 24, TC_NODES_IN_FILE = 100 };

/* What the runner saw of a node. Steps count from 1. */
typedef struct tc_fate {
    bool made, survives; /* `survives`: it was not seen to be freed */
    int32_t freed;
} tc_fate;

typedef struct tc_evidence {
    const tc_fate *fates;         /* by node number; may be NULL */
    const tc_model_node *culprit; /* may be NULL */
    int32_t failed_at, last_step; /* 0 if there is none */
} tc_evidence;

/* For a case that has nodes. The drawing points into nothing but `arena`. */
const tc_drawing *tc_draw(const tc_case *loaded, const tc_evidence *evidence, int32_t most_nodes,
                          tc_arena *arena);

/* ---- excerpt.c ---- */

/* The nodes that one pass with create_graph makes are drawn as one: the last of them. */
const tc_model_node *tc_drawn_as(const tc_case *loaded, const tc_model_node *node);
/* The last node that a step makes, or NULL. */
const tc_model_node *tc_last_node_of(const tc_case *loaded, int32_t step);

/* The part of a graph that is drawn. */
typedef struct tc_excerpt {
    const tc_model_node **nodes; /* youngest first */
    int32_t *hidden_feeders;     /* for each: how many entries of nodes left out lead to it */
    int32_t count, total;
} tc_excerpt;

/* Takes the nodes nearest to `focus`, along edges in both directions; then others, youngest first.
 */
tc_excerpt tc_excerpt_of(const tc_case *loaded, const tc_model_node *focus, int32_t most_nodes,
                         tc_arena *arena);

#endif

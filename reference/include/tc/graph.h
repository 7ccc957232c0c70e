/* A model of the autograd graph (rules A1 to A17). It computes no value and counts no reference:
 * it says what the graph is, what a pass runs, and notes in a tc_history what keeps what. */
#ifndef TC_GRAPH_H
#define TC_GRAPH_H

#include <tc/catalogue.h>
#include <tc/lifetime.h>

typedef struct tc_model_node tc_model_node;

/* An output of a node's call. */
typedef struct tc_model_edge {
    tc_model_node *node; /* NULL if there is none */
    int32_t slot;
} tc_model_edge;

typedef struct tc_elements {
    tc_life life;
    int32_t version;
} tc_elements;

/* It stays the same tensor when it is overwritten. */
typedef struct tc_model_tensor {
    tc_life life;
    tc_elements *elements;
    tc_model_edge source;
    tc_link *source_link, *gradient_link;
    const tc_tensor *gradient; /* a leaf's, so far */
    const tc_tensor *latest;   /* the caller's: what stands for it now */
    bool stop_gradient;
    bool released;
    bool listed;           /* while a pass looks for duplicates */
    bool gradient_is_open; /* a refused pass may have changed it (rule A14) */
} tc_model_tensor;

/* Rule A14 leaves open whether some nodes and hooks have run. */
typedef enum tc_wear { TC_INTACT, TC_SPENT, TC_MAYBE_SPENT } tc_wear;

typedef struct tc_model_hook {
    tc_life life;
    const tc_tensor *handle;   /* stands for it in the program */
    const tc_model_node *node; /* that it was added to */
    int32_t slot;
    bool once;             /* it removes itself */
    tc_error_kind refusal; /* what calling it leads to */
    tc_wear wear;
    tc_link *link;
    struct tc_model_hook *next;
} tc_model_hook;

typedef struct tc_saved {
    tc_life *kept;
    tc_link *link;
    const tc_elements *elements; /* NULL if their version does not matter */
    int32_t version;
} tc_saved;

struct tc_model_node {
    tc_life life;
    int32_t number, step; /* numbers rise from 0, so every edge leads to a lower one */
    const tc_call *call;  /* NULL in an accumulation node */
    const tc_tensor *const *outputs;
    int32_t output_count, edge_count, saved_count;
    tc_model_edge *edges;
    tc_saved *saved;
    tc_life *copies;                  /* of overwritten inputs, if it saves any */
    tc_model_tensor *leaf;            /* that it accumulates into */
    tc_model_hook *hooks, *last_hook; /* a pass takes out those that are spent */
    tc_wear wear;
    bool inner;             /* made by a pass, and so not defined in detail (rule A13) */
    struct tc_visit *visit; /* during a pass that reaches it */
};

/* Starts as {{arena}, find}. */
typedef struct tc_model {
    tc_history history;
    tc_model_tensor *(*find)(const tc_tensor *tensor); /* for the tensors of calls and passes */
    tc_model_node **nodes;
    int32_t node_count;
    tc_life *recording; /* during a pass with create_graph: all that it makes (rule A17) */
} tc_model;

/* ---- graph.c ---- */

/* A tensor with no node that stops the gradient. With `elements` it shares them. */
tc_model_tensor *tc_model_new(tc_model *model, tc_elements *elements);
/* Rule A2. Gives the accumulation node if it added one. */
tc_model_node *tc_model_set_stop(tc_model *model, const tc_tensor *tensor, bool stop_gradient);
/* Gives `tensor` a place in the graph. */
void tc_model_attach(tc_model *model, tc_model_tensor *tensor, tc_model_edge source);
bool tc_model_is_leaf(const tc_model_tensor *tensor);

/* Notes a plain call, and gives its node if it is recorded. In place, an output's model is that
 * of the paired input. */
tc_model_node *tc_model_call(tc_model *model, const tc_call *call, const tc_tensor *const *outputs,
                             bool no_grad);

void tc_model_add_hook(tc_model *model, const tc_tensor *tensor, tc_model_hook *hook);
void tc_model_remove_hook(tc_model *model, tc_model_hook *hook);
/* A NULL gradient clears it. */
void tc_model_set_gradient(tc_model *model, tc_model_tensor *leaf, const tc_tensor *gradient);

/* ---- pass.c ---- */

typedef struct tc_visit {
    tc_model_node *node;
    bool runs;
    bool *reached, *asked;       /* per output: a gradient can come to it; it is an input of grad */
    bool *fed;                   /* per output: a gradient does come to it */
    const tc_tensor **gradients; /* per output, for the caller */
    bool refuses, blocked;       /* the pass fails at it; or before it */
} tc_visit;

typedef struct tc_plan {
    const tc_pass *pass;
    tc_visit **visits; /* of every node that the roots reach, each before those that it feeds */
    int32_t count;
    bool crosses_inner; /* what it runs then depends on the engine */
    bool repeats_root;  /* which no engine need take in `backward` (rule A9) */
} tc_plan;

/* TC_INVALID: the pass is refused by error->rule. TC_UNSUPPORTED: the spec does not define it.
 * Unless it is undefined, tc_finish_pass must follow. */
tc_status tc_plan_pass(tc_model *model, const tc_pass *pass, tc_plan *plan, tc_error *error);
/* True if the pass needs the gradient that goes along this edge. */
bool tc_plan_wants(tc_model_edge edge);
/* Spends what ran. Gives what the pass may leave behind, beside its results, or NULL. */
tc_life *tc_finish_pass(tc_model *model, const tc_plan *plan, bool refused);

#endif

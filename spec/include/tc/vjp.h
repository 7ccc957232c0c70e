/* The gradient of a call, as more calls. The runner records them, and an engine runs them. */
#ifndef TC_VJP_H
#define TC_VJP_H

#include <tc/catalogue.h>

/* Inputs and outputs are counted with their lists expanded. */
struct tc_derivation {
    tc_arena *arena;
    const tc_call *call;
    const tc_tensor *const *outputs;
    const tc_tensor *const *given; /* per output: its gradient or NULL, but not all NULL */
    const bool *wanted;            /* per input */

    /* Runs or records a call, and fills in its wanted outputs. */
    tc_status (*emit)(tc_derivation *derivation, tc_call *call, const tc_tensor **outputs);
    tc_status (*zeros)(tc_derivation *derivation, const tc_tensor *like, const tc_tensor **made);

    /* Set by tc_differentiate. */
    const tc_tensor *const *inputs;
    const tc_tensor **found; /* per input: its gradient; NULL if it is not wanted or has none */
    tc_status status;
};

/* The op must be differentiable. Stops at the first callback that fails. */
tc_status tc_differentiate(tc_derivation *derivation);

/* True also for a gradient op that has a second derivative. */
bool tc_op_is_differentiable(const tc_op *op);
/* True if the op that computes this op's gradient can be differentiated in turn. A composition
 * must be made of such ops. */
bool tc_op_has_second_derivative(const tc_op *op);
/* True if the gradient of `op` reads the elements of the input or output that has this name. */
bool tc_op_saves(const tc_op *op, const char *port);
/* The same of an attribute, which passes to the gradient by its name. */
bool tc_op_saves_attribute(const tc_op *op, const char *name);

/* An input of a call, with the port that it belongs to. */
typedef struct tc_argument {
    const tc_tensor *tensor;
    const tc_port *port;
    bool has_gradient; /* by its port and its dtype */
} tc_argument;

/* The inputs of a call, with lists expanded. */
tc_argument *tc_arguments(const tc_call *call, tc_arena *arena, int32_t *count);

/* Rule A3. A NULL op stands for accumulation. */
const char *tc_node_name(const tc_op *op, tc_arena *arena);

#endif

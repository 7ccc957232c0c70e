/* What the engine needs to know of an op. The catalogue says it by names, which are matched here
 * once and not in every call. */
#ifndef TC_FORMS_H
#define TC_FORMS_H

#include <tc/vjp.h>

/* A gradient that is a single call, with the attributes of the forward one. */
typedef struct tc_wiring {
    const struct tc_form *form; /* NULL if the gradient takes more, or the op's lists vary */
    int32_t input_count, output_count;
    /* Per input: a position among the forward call's inputs, then its outputs, then their
     * gradients. */
    uint8_t sources[TC_MAX_PORTS];
    uint8_t targets[TC_MAX_PORTS]; /* per output: the forward input whose gradient it is */
} tc_wiring;

typedef struct tc_form {
    const tc_op *op;
    bool is_differentiable, has_views;
    bool has_fixed_outputs;                                     /* one tensor for each port */
    bool saves_input[TC_MAX_PORTS], saves_output[TC_MAX_PORTS]; /* per port */
    tc_wiring wiring;
} tc_form;

/* NULL if the catalogue has no such op. It lasts as long as the catalogue. */
const tc_form *tc_form_of(const char *name);

#endif

/* Building a case's program. Errors name no place: the reader that calls adds it. */
#ifndef TC_BUILDER_H
#define TC_BUILDER_H

#include "loader/suite.h"

/* Every tc_value of a program under construction is the start of one of these. */
typedef struct tc_node {
    tc_value value;
    struct tc_node *storage; /* the first value in the storage that it may share (rule T10) */
    int32_t version;         /* of the storage when this value was made */
    int32_t writes;          /* in `storage`: how often it has been overwritten */
    int32_t producer;        /* the plain call that made it, or -1 */
    tc_value *gradient;      /* so far in the backward pass under construction */
    tc_value *total;         /* a leaf's gradient over all backward passes */
} tc_node;

static inline tc_node *tc_node_of(const void *value_or_tensor) {
    return (tc_node *)value_or_tensor;
}

typedef struct tc_builder {
    tc_case *loaded;
    tc_arena *arena;
    tc_error *error;
    tc_names names;      /* → tc_value */
    const tc_json *step; /* being read */
    int32_t whole;       /* the step whose parts are being added, or -1 */
    int64_t elements;
    bool asks_for_gradients; /* some tensor says "stop_gradient": false */
} tc_builder;

/* ---- builder.c ---- */

tc_status tc_add_value(tc_builder *b, const char *name, const tc_type *type, tc_value **value);
/* Appends a step as it is, and gives its index. */
tc_status tc_add_step(tc_builder *b, tc_step step, int32_t *index);
/* Verifies a call and appends it, followed by its parts. `error` is the class that it must be
 * refused with, if any. The outputs are still unnamed. */
tc_status tc_add_call(tc_builder *b, tc_call *call, tc_error_kind error, tc_values *outputs);
/* Sets tc_step.saved, once all steps are there. */
void tc_mark_saved_parts(tc_builder *b);

/* ---- backward.c ---- */

/* Appends a backward step and its parts, and names the leaves' gradients. `seeds` may be empty. */
tc_status tc_add_backward(tc_builder *b, tc_values roots, tc_values seeds, bool retain_graph);

/* ---- The readers: tensors.c, steps.c and case.c ---- */

tc_status tc_read_tensors(tc_builder *b, const tc_json *tensors);
tc_status tc_read_step(tc_builder *b, const tc_json *step);

/* Dimensions from `least` up: 0, or -1 where they may be unknown. */
tc_status tc_read_shape(const tc_json *json, int64_t least, tc_type *type, tc_error *error);
tc_status tc_read_data(tc_builder *b, const tc_json *json, const tc_type *type, const void **data);
tc_status tc_define_name(tc_builder *b, const tc_json *at, const char *name, tc_value *value);
tc_status tc_find_name(tc_builder *b, const tc_json *at, const char *name, tc_value **value);

#endif

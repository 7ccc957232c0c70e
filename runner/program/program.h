/* A case as the runner and the worker both see it: numbered values and a flat list of steps. */
#ifndef TC_PROGRAM_H
#define TC_PROGRAM_H

#include "program/fill.h"

#include <tc/catalogue.h>

typedef enum tc_layout {
    TC_LAYOUT_DENSE,
    TC_LAYOUT_MISALIGNED,
    TC_LAYOUT_TRANSPOSED,
    TC_LAYOUT_SLICED,
    TC_LAYOUT_STEPPED,
    TC_LAYOUT_COUNT
} tc_layout;

typedef struct tc_value tc_value;

/* Where a value that no step computes gets its elements. */
typedef struct tc_source {
    const void *data; /* row-major; if NULL, `fill` makes them */
    tc_fill fill;
    tc_layout layout;
    const tc_value *like; /* a seed or a zero gradient takes the type that this value had */
} tc_source;

/* A tensor that is defined once. An in-place call defines a new value in the old one's storage. */
struct tc_value {
    tc_tensor tensor; /* stands for the value in calls; its type is all that is known beforehand */
    tc_type declared; /* what inference knows: less, given a static_shape or a tensor attribute */
    int32_t id;
    const char *name;
    const tc_source *source;
    bool needs_gradient;
};

static inline const tc_value *tc_value_of(const tc_tensor *tensor) {
    return (const tc_value *)tensor;
}

typedef struct tc_values {
    int32_t count;
    tc_value **items;
} tc_values;

typedef struct tc_backward {
    tc_values roots, seeds;
    tc_values leaves; /* those that it reaches; the step's outputs are their gradients so far */
    bool retain_graph;
} tc_backward;

/* A call or a backward pass. A composition and a backward pass are followed by their parts, which
 * do the same work in plain calls, for a backend that does not take them whole. */
typedef struct tc_step {
    const tc_call *call;
    const tc_backward *backward;
    tc_values outputs;
    int32_t parts;           /* how many of the next steps are its parts */
    bool saved;              /* a part whose result later steps need even if the whole was taken */
    tc_error_kind error;     /* the class that it must be refused with */
    const tc_type *inferred; /* per output, from the declared types; NULL if not to be asked */
} tc_step;

typedef struct tc_program {
    tc_values values; /* by id */
    tc_step *steps;
    int32_t step_count;
    bool misaligned_outputs;
    bool tests_inference; /* some tensor has a static_shape */
} tc_program;

/* The program as one step, whose outputs are those of all steps that are not parts. */
tc_step tc_whole_program(const tc_program *program, tc_arena *arena);

/* The call on the declared types of its values, as inference sees it. */
tc_call *tc_declared_call(const tc_call *call, tc_arena *arena);

/* The row-major elements of a source, given the type it turned out to have; NULL if no memory. */
void *tc_source_elements(const tc_source *source, const tc_type *type, tc_arena *arena);

/* The element that outputs and scratch start as. In a float dtype it is a NaN that no fill makes
 * and no arithmetic creates. */
const void *tc_poison(tc_dtype dtype);

#endif

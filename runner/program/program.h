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

typedef enum tc_value_kind {
    TC_VALUE_TENSOR,
    TC_VALUE_NODE,
    TC_VALUE_HOOK,
    TC_VALUE_TABLE
} tc_value_kind;

/* What a name stands for, defined once. An in-place call defines a new value in the old one's
 * storage. */
struct tc_value {
    tc_tensor tensor; /* stands for the value in calls; its type is all that is known beforehand */
    tc_type declared; /* what inference knows: less, given a static_shape or a tensor attribute */
    int32_t id;
    const char *name;
    const tc_source *source;
    const tc_value *alias; /* an earlier value, whose elements it has */
    tc_table *table;       /* the first member of a tc_named_table */
    tc_value_kind kind;
    bool needs_gradient; /* when it is made */
    bool opaque;         /* rule T13: the backend chooses its type, whatever `tensor` says */
};

static inline const tc_value *tc_value_of(const tc_tensor *tensor) {
    return (const tc_value *)tensor;
}

typedef struct tc_named_table {
    tc_table table;
    const tc_value *value;
} tc_named_table;

static inline const tc_value *tc_value_of_table(const tc_table *table) {
    return ((const tc_named_table *)table)->value;
}

typedef struct tc_values {
    int32_t count;
    tc_value **items;
} tc_values;

/* A `backward` or a `grad`. The step's outputs are a gradient for each of `leaves`, then the one
 * that each of `hooks` is called with. */
typedef struct tc_backward {
    tc_values roots, seeds;
    tc_values leaves; /* those that `backward` reaches, or the inputs of `grad` */
    tc_values hooks;
    tc_values bystanders; /* tensors of the case that must have no gradient afterwards */
    bool retain_graph, create_graph, allow_unused;
} tc_backward;

/* What a hook does when it is called. */
typedef struct tc_reaction {
    const tc_call *call; /* NULL, or gives the replacement when its one input is the gradient */
    bool once, fails;
} tc_reaction;

/* An action, its name in a case, and the rule that defines it. */
#define TC_ACTIONS(X)                                                                              \
    X(TC_DO_BACKWARD, "backward", "A9")                                                            \
    X(TC_DO_GRAD, "grad", "A12")                                                                   \
    X(TC_DO_RELEASE, "release", "A16")                                                             \
    X(TC_DO_READ, "read", "A2")                                                                    \
    X(TC_DO_DETACH, "detach", "A6")                                                                \
    X(TC_DO_SET_STOP, "set_stop_gradient", "A2")                                                   \
    X(TC_DO_CLEAR, "clear_gradient", "A9")                                                         \
    X(TC_DO_HOOK, "hook", "A11")                                                                   \
    X(TC_DO_UNHOOK, "remove_hook", "A11")                                                          \
    X(TC_DO_GRAD_FN, "grad_fn", "A3")                                                              \
    X(TC_DO_NEXT, "next_functions", "A4")                                                          \
    X(TC_DO_INPUT_META, "input_meta", "A5")                                                        \
    X(TC_DO_OUTPUT_META, "output_meta", "A5")                                                      \
    X(TC_DO_CREATE_TABLE, "create_table", "S11")                                                   \
    X(TC_DO_IMPORT, "import_table", "S11")                                                         \
    X(TC_DO_SHRINK, "shrink_table", "S12")

#define TC_ACTION_ENUMERATOR(action, name, rule) action,
typedef enum tc_action { TC_DO_CALL, TC_ACTIONS(TC_ACTION_ENUMERATOR) TC_ACTION_COUNT } tc_action;

/* These run in every mode. Their operands are the table, then keys and rows if there are any, or
 * else the table that is exported. */
static inline bool tc_is_table_action(tc_action action) {
    return action >= TC_DO_CREATE_TABLE && action <= TC_DO_SHRINK;
}

const char *tc_action_name(tc_action action);
const char *tc_action_rule(tc_action action);

/* A composition and a pass are followed by their parts, which do the same work in plain calls, for
 * a backend that does not take them whole. */
typedef struct tc_step {
    const tc_call *call;
    const tc_backward *backward;
    const tc_reaction *reaction; /* of the hook that it adds */
    tc_values operands;          /* of any other action */
    /* NULL stands for a gradient that must not exist. `read` has a tensor and its gradient for
     * each operand. */
    tc_values outputs;
    tc_values dropped; /* in the eager mode, their handles are released as the step ends */
    tc_values tables;  /* that it names, or its parts do: each is exported as it ends */
    tc_action action;
    int32_t parts;           /* how many of the next steps are its parts */
    bool saved;              /* a part whose result later steps need even if the whole was taken */
    bool no_grad;            /* of a call; or the flag that set_stop_gradient sets */
    tc_error_kind error;     /* the class that it must be refused with */
    const tc_type *inferred; /* per output, from the declared types; NULL if not to be asked */
} tc_step;

typedef struct tc_program {
    tc_values values; /* by id */
    tc_step *steps;
    int32_t step_count;
    int64_t period; /* if not 0, that of every fill: no output is then held whole, or read again */
    bool misaligned_outputs;
    bool tests_inference; /* some tensor has a static_shape */
    bool tests_graph;     /* only an autograd engine can run it */
} tc_program;

/* The step that follows `index` in the eager mode, which sends the parts of a composition and no
 * part of a pass. -1 gives the first. */
int32_t tc_next_eager_step(const tc_program *program, int32_t index);

/* The program as one step, whose outputs are those of all steps that are not parts. */
tc_step tc_whole_program(const tc_program *program, tc_arena *arena);

/* The call on the declared types of its values, as inference sees it. */
tc_call *tc_declared_call(const tc_call *call, tc_arena *arena);

/* How many elements a source has before they repeat, given the type it turned out to have. */
int64_t tc_source_length(const tc_source *source, const tc_type *type);
/* Those elements, in row-major order; NULL if there is no memory. */
void *tc_source_elements(const tc_source *source, const tc_type *type, tc_arena *arena);

typedef struct tc_keyed_rows {
    int64_t count;
    uint64_t *keys;
    float *rows; /* may be NULL */
} tc_keyed_rows;

/* Sorts by key into new memory. With `distinct` it drops key 0, and all but the last row of a key.
 * False if there is no memory. */
bool tc_sort_rows(tc_keyed_rows *rows, int32_t width, bool distinct, tc_arena *arena);
/* The distinct keys, with their rows, that a step imports from the case's tensors. */
bool tc_rows_to_import(const tc_step *step, tc_arena *arena, tc_keyed_rows *rows);

/* 0 stands for no LoD. */
uint64_t tc_lod_digest(const tc_tensor *tensor);

/* The element that outputs and scratch start as. In a float dtype it is a NaN that no fill makes
 * and no arithmetic creates. */
const void *tc_poison(tc_dtype dtype);

#endif

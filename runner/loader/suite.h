/* Case files: finding them, listing their cases, and turning one case into a program. */
#ifndef TC_SUITE_H
#define TC_SUITE_H

#include "loader/matrix.h"
#include "program/program.h"

#include <tc/graph.h>
#include <tc/report.h>

typedef enum tc_tier { TC_TIER_QUICK, TC_TIER_FULL, TC_TIER_HUGE } tc_tier;
extern const char *const tc_tier_names[]; /* ends with NULL */

/* One combination of one case in a file. */
typedef struct tc_entry {
    const char *id, *name, *about;
    tc_tier tier;
    const tc_json *json;
    const tc_matrix *matrix;
    int32_t combination;
    bool is_workload; /* it has a "bench", and so belongs to no tier */
} tc_entry;

/* Starts as {arena}. */
typedef struct tc_suite {
    tc_arena *arena;
    tc_entry *entries;
    size_t count;
    tc_names ids;
    uint64_t digest; /* of the case files, and of the .npy files that they name */
    size_t chosen;   /* entries in all shards, once they have been chosen */
    uint64_t chosen_digest;
    bool takes_workloads;    /* and leaves out all other cases; otherwise it leaves out workloads */
    const tc_json *left_out; /* the last such case of the path that is being added */
} tc_suite;

/* Adds a file, or every .json file below a folder in the order of their names. */
tc_status tc_suite_add(tc_suite *suite, const char *path, tc_error *error);

/* `*` stands for any text and `?` for any byte. A backslash makes the next one plain, and so are
 * brackets always, since ids are full of them. */
bool tc_glob_matches(const char *glob, const char *text);
/* A glob that matches only `text`. */
const char *tc_glob_quote(tc_arena *arena, const char *text);
/* True if the glob matches the id, or the name without its matrix. */
bool tc_entry_matches(const tc_entry *entry, const char *glob);

/* What the loader knows of a value. Every tc_value of a case is the start of one of these. */
typedef struct tc_symbol {
    tc_value value;
    tc_model_tensor *tensor;
    tc_model_node *node; /* that it is a handle to, or that a tensor of the case starts with */
    tc_model_hook *hook;
    const tc_reaction *reaction; /* of a hook */
    const char *file;            /* NULL, or the .npy file of its elements, as the case names it */
    tc_link *handle;
    int32_t released; /* the step that drops its handle; TC_FOREVER until then; -1 if it has none */

    int32_t producer;          /* the plain call that made it, or -1 */
    struct tc_symbol *storage; /* the first value in the storage that it may share (rule T10) */
    int32_t version;           /* of the storage when this value was made */
    int32_t writes;            /* in `storage`: how often it has been overwritten */
    tc_values *sharers;        /* NULL, or the values that surely share its elements (rule A6) */
    bool lod_is_open;          /* a backend may give it a LoD, or none (rule T12) */
} tc_symbol;

static inline tc_symbol *tc_symbol_of(const void *value_or_tensor) {
    return (tc_symbol *)value_or_tensor;
}

static inline bool tc_may_have_lod(const tc_tensor *tensor) {
    return tensor->lod || tc_symbol_of(tensor)->lod_is_open;
}

typedef struct tc_pin {
    const tc_json *json;
    const tc_value *value;
    tc_type type;
    const void *data;     /* may be NULL */
    const uint64_t *keys; /* of a table, whose rows `type` and `data` describe */
    double rtol, atol;
} tc_pin;

/* What the loader knows of a step beyond what the worker needs. */
typedef struct tc_step_note {
    const tc_json *json;      /* the step of the file that it comes from */
    int32_t whole;            /* the step that it is a part of, or -1 */
    int32_t forward;          /* the step that it computes the gradient of, or -1 */
    bool accumulates;         /* it adds two gradients of one tensor */
    bool continued;           /* a later such addition adds to its result, and alone reads it */
    bool differentiated;      /* a backward pass went through it */
    bool unused_outputs;      /* and found some output without a gradient */
    const tc_error *refusal;  /* if a rule of the graph refuses it */
    tc_model_node *node;      /* that it makes */
    const tc_life *spare;     /* NULL, or of what else it may leave behind */
    const tc_values *sharers; /* NULL, or values that it overwrites along with its output */
} tc_step_note;

typedef struct tc_case {
    const tc_entry *entry;
    tc_program program;
    tc_step_note *notes; /* per step */
    tc_pin *pins;
    int32_t pin_count;
    const tc_json *covers; /* a list of rule ids, or NULL */
    const tc_json *bench;  /* of a workload */
    bool modes[TC_MODE_COUNT];
    tc_model_node **nodes; /* of its graph, with their lives settled */
    int32_t node_count;
    struct tc_precedents *precedents; /* NULL, unless its caller will evaluate it more than once */
} tc_case;

/* Validates the case and builds its program, with the backward pass appended. */
tc_status tc_load_case(const tc_entry *entry, tc_arena *arena, tc_case *loaded, tc_error *error);

/* The most that a case may have, with its backward passes. */
typedef struct tc_limits {
    int32_t steps, values;
    int element_bits; /* 2 to this power, in all of its tensors and LoDs */
} tc_limits;

/* For a caller that wants lower limits than the format has. */
tc_status tc_load_case_within(const tc_entry *entry, tc_limits limits, tc_arena *arena,
                              tc_case *loaded, tc_error *error);

/* True if the case may pass the limits on elements. */
static inline bool tc_has_huge_tensors(const tc_case *loaded) {
    return loaded->entry->is_workload ||
           (loaded->program.period && loaded->entry->tier == TC_TIER_HUGE);
}

/* Opens an error that is already set with its place, and closes it with the case's id. */
void tc_blame_case(const tc_case *loaded, const tc_json *at, tc_error *error);

/* "y: float32[2,3] = concat(x=[a, b], axis=0)" */
const char *tc_step_text(tc_arena *arena, const tc_step *step);
/* "MultiplyGradNode of step 2", "GradNodeAccumulation of x" */
const char *tc_node_text(tc_arena *arena, const tc_model_node *node);
/* The whole program, as `explain` prints it. */
void tc_append_program(tc_text *text, const tc_case *loaded);

#endif

/* Building a case's program. Errors name no place: the reader that calls adds it. */
#ifndef TC_BUILDER_H
#define TC_BUILDER_H

#include "loader/files.h"

typedef struct tc_builder {
    tc_case *loaded;
    tc_arena *arena;
    tc_error *error;
    tc_names names;      /* → tc_value */
    const tc_json *step; /* being read */
    int32_t whole;       /* the step whose parts are being added, or -1 */
    tc_limits limits;
    int64_t elements;
    tc_model model;
    bool no_grad;            /* for the calls that are being added */
    bool in_pass;            /* they are its parts */
    int64_t round;           /* of the innermost `repeat`, or -1 */
    bool asks_for_gradients; /* some tensor says "stop_gradient": false, or is pulled */
    bool steers_gradients;   /* with no_grad or clear_gradient, as a training loop does */
    const char *obstacle;    /* NULL, or what keeps the case from the eager mode */
    const tc_json *obstacle_step;
} tc_builder;

/* ---- builder.c ---- */

tc_status tc_count_elements(tc_builder *b, int64_t elements);
tc_status tc_add_value(tc_builder *b, const char *name, const tc_type *type, tc_value **value);
/* A value with the elements of `of`, which it may share. In the graph it stands for `tensor`, or
 * for a new one if that is NULL. */
tc_status tc_add_alias(tc_builder *b, const char *name, const tc_value *of, tc_model_tensor *tensor,
                       tc_value **alias);
/* Appends a step as it is, and gives its index. */
tc_status tc_add_step(tc_builder *b, tc_step step, int32_t *index);
/* Rule T10. */
tc_status tc_check_readable(tc_builder *b, const tc_value *value);
tc_status tc_check_attr_readable(tc_builder *b, const tc_attr *attr);
/* Verifies a call and appends it, followed by its parts. `error` is the class that it must be
 * refused with, if any. The outputs are still unnamed. */
tc_status tc_add_call(tc_builder *b, tc_call *call, tc_error_kind error, tc_values *outputs);
/* Compares what the graph says of step `index` with the "error" that it has. `status` is that of
 * tc_plan_pass. */
tc_status tc_expect_refusal(tc_builder *b, int32_t index, tc_status status, const tc_error *found);
/* Sets tc_step.saved, once all steps are there. */
void tc_mark_saved_parts(tc_builder *b);

/* The current step has what an engine need not take. */
void tc_rule_out_eager(tc_builder *b, const char *obstacle);
/* Notes that step `index` names a table. */
void tc_touch_table(tc_builder *b, int32_t index, const tc_table *table);

/* ---- lods.c: rule T12 ---- */

/* `json` may be NULL. */
tc_status tc_read_lod(tc_builder *b, const tc_json *json, uint64_t seed, tc_tensor *tensor);
/* Gives each output the LoD that it is promised, or notes that this is open. */
void tc_pass_on_lods(const tc_call *call, tc_value *const *outputs);
/* Refuses a call that reads a LoD which is open. */
tc_status tc_check_lods(const tc_call *call, tc_error *error);

/* ---- backward.c ---- */

/* Appends a pass and its parts, and names the leaves' gradients. `seeds` may be empty. */
tc_status tc_add_pass(tc_builder *b, tc_action action, tc_backward *backward, tc_error_kind error,
                      tc_values *outputs);

/* ---- period.c ---- */

/* Comes before the tensors, whose limits depend on it. `json` may be NULL. */
tc_status tc_read_period(tc_builder *b, const tc_json *json);
/* Comes after the steps and the mode of case `json`. */
tc_status tc_apply_period(tc_builder *b, const tc_json *json);

/* ---- handles.c: names, and the handles that the eager mode holds for them ---- */

/* The case takes a handle to the value. */
void tc_hold_symbol(tc_builder *b, tc_value *value);
/* The current step releases the handle, if the case holds one. `value` may be NULL. */
void tc_drop_symbol(tc_builder *b, tc_value *value);
/* Releases the unnamed outputs of the steps from `first` on. */
void tc_drop_unnamed(tc_builder *b, int32_t first);
/* Makes `name` stand for `value`, which may be NULL, and releases what it stood for. */
void tc_rebind(tc_builder *b, const char *name, tc_value *value);
/* "x@GRAD" */
const char *tc_gradient_name(tc_builder *b, const tc_value *leaf);

/* Inside a `repeat`, the first # of a name stands for the round. */
const char *tc_spelled_out(tc_builder *b, const char *name);
tc_status tc_define_name(tc_builder *b, const tc_json *at, const char *name, tc_value *value);
/* Finds released values too. */
tc_status tc_find_name(tc_builder *b, const tc_json *at, const char *name, tc_value **value);
/* Each reads values of one kind that the case still holds. TC_ANY_KIND takes all. */
#define TC_ANY_KIND ((tc_value_kind)(TC_VALUE_TABLE + 1))
tc_status tc_read_name(tc_builder *b, const tc_json *json, tc_value_kind kind, tc_value **value);
tc_status tc_read_names(tc_builder *b, const tc_json *json, tc_value_kind kind, tc_values *values);
/* Gives the step's "out" to its outputs. */
tc_status tc_name_outputs(tc_builder *b, const char *what, tc_values outputs);

/* ---- The readers: tensors.c, steps.c, actions.c and case.c ---- */

tc_status tc_read_tensors(tc_builder *b, const tc_json *tensors);
tc_status tc_read_steps(tc_builder *b, const tc_json *steps);
/* A step with a "do". */
tc_status tc_read_action(tc_builder *b);
/* tables.c */
tc_status tc_read_table_action(tc_builder *b, tc_action action);
/* The current step's "op" and "attrs". */
tc_status tc_read_op(tc_builder *b, tc_call **call);
tc_status tc_read_error(tc_builder *b, tc_error_kind *kind);
/* Gives an error of the builder's the place of the current step. */
tc_status tc_placed(tc_builder *b, tc_status status);

/* Dimensions from `least` up: 0, or -1 where they may be unknown. */
tc_status tc_read_shape(const tc_json *json, int64_t least, tc_type *type, tc_error *error);
/* The type of a tensor or a pin, with its "file" if it has one. `shape` may be NULL. */
tc_status tc_read_type(tc_builder *b, const tc_json *json, const tc_json *shape, bool may_be_huge,
                       tc_stored *stored);
tc_status tc_read_data(tc_builder *b, const tc_json *json, const tc_type *type, const void **data);

#endif

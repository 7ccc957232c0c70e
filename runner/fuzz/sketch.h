/* A random case in the making. Generators know little of what is valid: they propose one step at a
 * time, and the loader takes it or not. C leaves the order of arguments open, so no expression may
 * draw twice where that order would matter. */
#ifndef TC_SKETCH_H
#define TC_SKETCH_H

#include "fuzz/draft.h"

typedef struct tc_sketch {
    tc_arena *arena;
    uint64_t seed;
    int64_t draws;
    int64_t room;       /* about the most elements of a new tensor */
    bool whole_numbers; /* data is small integers, and ops keep them so */
    int32_t names;      /* given out so far */

    tc_json json;    /* what the loader has taken */
    tc_json tensors; /* those of `json`, and those of the next proposal */
    tc_case loaded;  /* of `json`; replaced, with all its symbols, when a proposal is taken */
    tc_arena loaded_arena;
} tc_sketch;

/* ---- draw.c ---- */

/* Both ends are included. */
int64_t tc_draw_between(tc_sketch *s, int64_t least, int64_t most);
bool tc_draw_chance(tc_sketch *s, int percent);
#define TC_DRAW_FROM(s, array) ((array)[tc_draw_between(s, 0, (int64_t)TC_COUNT(array) - 1)])
/* `words` ends with NULL. */
const char *tc_draw_word(tc_sketch *s, const char *const *words);
void tc_shuffle(tc_sketch *s, int64_t *values, int32_t count);

tc_dtype tc_draw_dtype(tc_sketch *s, tc_dtypes among);
/* From 1 to `most`: often short, or next to a multiple of a power of two. */
int64_t tc_draw_length(tc_sketch *s, int64_t most);
tc_type tc_draw_type(tc_sketch *s, tc_dtype dtype);
tc_json tc_draw_fill(tc_sketch *s, tc_dtype dtype);
/* An entry of "tensors", with a layout and a flag. Its fill is drawn too if `fill` is NULL. */
tc_json tc_draw_tensor(tc_sketch *s, const tc_type *type, const tc_json *fill);

/* ---- sketch.c ---- */

const char *tc_new_name(tc_sketch *s, const char *prefix);
/* Names a tensor, which is kept only if the next proposal is. */
tc_json tc_offer_tensor(tc_sketch *s, tc_json tensor);
/* Appends the step if the case stays valid and quick to judge. */
bool tc_propose(tc_sketch *s, tc_json step);
/* Also takes a step that the rules refuse, and gives it the class of that error. */
bool tc_propose_even_refused(tc_sketch *s, tc_json step);

typedef bool (*tc_symbol_filter)(const tc_symbol *symbol);
/* A name that the case holds, most often a recent one; NULL if none fits. `fits` may be NULL. */
const tc_symbol *tc_draw_held(tc_sketch *s, tc_value_kind kind, tc_symbol_filter fits);
bool tc_needs_gradient(const tc_symbol *symbol);
/* The symbol's name, in memory that outlasts it. */
tc_json tc_name_of(tc_sketch *s, const tc_symbol *symbol);

/* ---- calls.c ---- */

typedef struct tc_operand {
    const tc_port *port;
    const tc_symbol *held; /* NULL for a new tensor */
    tc_type type;
    int64_t sequences;          /* of a new tensor's LoD, or 0 */
    const tc_json *fill, *data; /* of a new tensor, if a hint sets either */
} tc_operand;

typedef struct tc_proposal {
    const tc_op *op;
    tc_type lead; /* the first operand, or what stands in for it */
    int axis;     /* of `lead`: the one that operands differ in and that attributes are about */
    tc_operand *operands;
    int32_t operand_count;
    tc_json attrs;
} tc_proposal;

/* False for an op that only a pass calls, or that needs a table. */
bool tc_is_plain_op(const tc_op *op);
/* Appends a call on new tensors and on held ones, if it finds a valid one in `tries`. */
bool tc_add_random_call(tc_sketch *s, const tc_op *op, int tries);
/* The same for any plain op. */
bool tc_add_any_call(tc_sketch *s);

/* ---- attributes.c ---- */

/* Draws p->attrs to suit p's operands. */
void tc_draw_attributes(tc_sketch *s, tc_proposal *p);
/* Turns some of them into tensors. */
void tc_move_attributes_to_tensors(tc_sketch *s, tc_proposal *p);
/* A length that some operand has, or a short one. */
int64_t tc_draw_known_length(tc_sketch *s, const tc_proposal *p);

/* ---- hints.c ---- */

/* Corrects a proposal for an op whose valid calls are too rare to meet by chance. */
void tc_apply_hint(tc_sketch *s, tc_proposal *p);

/* ---- graphs.c and tables.c ---- */

/* A `backward` from one or a few of the tensors that need a gradient. */
bool tc_add_backward(tc_sketch *s);
void tc_add_graph_steps(tc_sketch *s);
void tc_add_table_history(tc_sketch *s);

#endif

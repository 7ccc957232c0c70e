/* A picture of a backward graph, and its writers. Strings may hold any bytes. */
#ifndef TC_DRAWING_H
#define TC_DRAWING_H

#include <tc/arena.h>

#include <stdbool.h>
#include <stdint.h>

/* Where an entry leads, if not to a node of the drawing. */
enum { TC_NULL_ENTRY = -1, TC_LEFT_OUT = -2 };

/* An entry of next_functions, or a run of them that is left out. */
typedef struct tc_drawn_entry {
    const char *label; /* "0", "1: null", "2: …", "…" */
    int32_t target;    /* the position of a later node */
} tc_drawn_entry;

/* In steps from 1, as `explain` numbers them. */
typedef struct tc_drawn_life {
    int32_t born, may_free, must_free; /* by the model */
    bool observed;                     /* the runner saw the backend make the node */
    int32_t freed;                     /* and free it; or 0 */
} tc_drawn_life;

typedef struct tc_drawn_node {
    const char *name;   /* "MultiplyGradNode" */
    const char *origin; /* "step 2: y", "leaf x" */
    const char **notes; /* "saves a, b", "hooks h" */
    tc_drawn_entry *entries;
    int32_t note_count, entry_count;
    bool undefined; /* it stands for all that a pass with create_graph makes (rule A13) */
    bool at_fault;
    tc_drawn_life life;
} tc_drawn_node;

typedef struct tc_drawn_step {
    int32_t number;
    const char *label; /* "multiply", "release y" */
} tc_drawn_step;

typedef struct tc_drawing {
    const char *omission; /* NULL, or a sentence about the nodes that are left out */
    tc_drawn_node *nodes; /* youngest first */
    tc_drawn_step *steps; /* all that the lives, a failure and `observed_until` name, in order */
    int32_t node_count, step_count;
    int32_t observed_until; /* the last step that the backend began; 0 if none */
} tc_drawing;

/* Each appends a whole file. */
void tc_append_dot(tc_text *text, const tc_drawing *drawing, const char *title);
void tc_append_svg(tc_text *text, const tc_drawing *drawing, const char *title);

#endif

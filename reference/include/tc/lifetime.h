/* What must be alive, and what may be, by reachability alone (rules A15 to A17).
 *
 * The caller notes when each link is made and cut. Nothing unreachable ever comes back, so one
 * search backward in time, which restores each cut link, finds the last step of every life. */
#ifndef TC_LIFETIME_H
#define TC_LIFETIME_H

#include <tc/arena.h>

#include <stdbool.h>
#include <stdint.h>

#define TC_FOREVER INT32_MAX

/* A firm link must keep its target alive. A loose one may. */
typedef enum tc_grip { TC_FIRM, TC_LOOSE, TC_GRIP_COUNT } tc_grip;

typedef struct tc_link tc_link;

/* Starts as {0}. */
typedef struct tc_life {
    /* Once settled: the first step that may free it, and the step that must have. Both are 0 for
     * what nothing ever kept. */
    int32_t ends[TC_GRIP_COUNT];
    tc_link *links;
} tc_life;

/* Starts as {arena}. */
typedef struct tc_history {
    tc_arena *arena;
    int32_t now;  /* the step; it never goes back */
    tc_life root; /* holds the handles */
    struct tc_cut *latest;
} tc_history;

tc_link *tc_keep(tc_history *history, tc_life *keeper, tc_life *kept, tc_grip grip);
/* Each of these ignores NULL, and a link that is past it already. */
void tc_loosen(tc_history *history, tc_link *link);
void tc_cut(tc_history *history, tc_link *link);

/* Sets the ends of every life. Nothing may be linked or cut afterwards. */
void tc_settle_lives(tc_history *history);

#endif

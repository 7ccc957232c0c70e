/* Calls that stand for other calls: the stack family, and any op whose inputs need promotion. */
#ifndef TC_COMPOSE_H
#define TC_COMPOSE_H

#include <tc/catalogue.h>

enum { TC_INTERMEDIATE = -1 };

struct tc_composer {
    tc_arena *arena;
    /* Takes the next part, whose first output is output `yields` of the whole call. With
     * TC_INTERMEDIATE it returns that output instead. Only the last part can be invalid. */
    const tc_tensor *(*emit)(tc_composer *composer, tc_call *part, int32_t yields);
};

/* True if the call has valid dtypes that rule T7 or T8 converts before the op sees them. */
bool tc_needs_promotion(const tc_call *call);
bool tc_is_composed(const tc_call *call);
/* Emits the parts of a composed call, in order. */
void tc_compose(const tc_call *call, tc_composer *composer);

#endif

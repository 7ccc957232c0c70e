/* The hooks that a case gives to an engine. The engine drops them, so they show the lifetime of
 * their nodes in any engine, and a leaky one may keep them past the end of the case. */
#include "worker/session.h"

#include <stdlib.h>

/* The engine's. */
typedef struct given_hook {
    tc_hook hook;
    struct tc_placed_hook *placed; /* NULL once the case has ended */
} given_hook;

/* The session's. */
typedef struct tc_placed_hook {
    tc_session *session;
    const tc_value *value;
    const tc_reaction *reaction;
    given_hook *given;
    void *token;
    int32_t allocation;
    int32_t armed_step, output; /* the pass that is to call it, and what it then sends */
    int32_t called_step;
    bool removed, dropped;
} tc_placed_hook;

static tc_status remove_placed(tc_placed_hook *placed, tc_error *error) {
    tc_session *s = placed->session;
    if (!s->backend->autograd->remove_hook)
        return tc_unsupported(error, "the engine cannot remove hooks");
    if (placed->dropped || placed->removed)
        return TC_OK;
    placed->removed = true;
    return s->backend->autograd->remove_hook(&s->eager, placed->token, error);
}

static const tc_tensor *the_gradient(void *gradient, const tc_tensor *hooked) {
    (void)hooked;
    return gradient;
}

static tc_status replace(tc_placed_hook *placed, const tc_tensor *gradient,
                         const tc_tensor **replacement, tc_error *error) {
    tc_session *s = placed->session;
    const tc_backward *pass = s->program.steps[s->step].backward;
    tc_arena arena = {0};
    const tc_call *call =
        tc_call_map(placed->reaction->call, &arena, the_gradient, (void *)gradient);
    tc_status status =
        s->backend->autograd->apply(&s->eager, call, !pass->create_graph, replacement, error);
    tc_arena_free(&arena);
    return status;
}

static tc_status call(const tc_hook *hook, const tc_tensor *gradient, const tc_tensor **replacement,
                      tc_error *error) {
    tc_placed_hook *placed = ((const given_hook *)hook)->placed;
    *replacement = NULL;
    if (!placed)
        return TC_OK;
    tc_session *s = placed->session;
    const tc_step *step = &s->program.steps[s->step];
    bool is_due = placed->armed_step == s->step;
    if (placed->dropped)
        tc_accuse(s, TC_USED_AFTER_FREE, placed->allocation);
    else if (placed->called_step == s->step)
        tc_violate(s, TC_WRONG_HOOK, "the hook %s was called twice", placed->value->name);
    else if (!is_due && !(step->backward && step->error)) /* rule A14 */
        tc_violate(s, TC_WRONG_HOOK, "the hook %s was called, and was not due",
                   placed->value->name);
    if (s->stopped)
        return tc_fail(error, "the case has been stopped");
    placed->called_step = s->step;
    if (is_due)
        TC_TRY(tc_send_handle(s, placed->output, gradient, false, error));
    if (placed->reaction->once)
        TC_TRY(remove_placed(placed, error));
    if (placed->dropped) /* by that removal, although it still runs */
        tc_accuse(s, TC_USED_AFTER_FREE, placed->allocation);
    if (placed->reaction->fails)
        return tc_fail(error, "the hook %s fails, as the case says", placed->value->name);
    return placed->reaction->call ? replace(placed, gradient, replacement, error) : TC_OK;
}

static void drop(const tc_hook *hook) {
    tc_placed_hook *placed = ((const given_hook *)hook)->placed;
    if (!placed) {
        free((void *)hook);
    } else if (placed->dropped) {
        tc_accuse(placed->session, TC_FREED_TWICE, placed->allocation);
    } else {
        placed->dropped = true;
        tc_emit(placed->session, TC_EVENT_RELEASED, placed->allocation, NULL, 0);
    }
}

tc_status tc_place_hook(tc_session *s, const tc_step *step, tc_error *error) {
    static const tc_value unnamed = {.id = TC_NONE, .name = "that is to be refused"};
    tc_placed_hook *placed = TC_NEW(&s->arena, tc_placed_hook, 1);
    *placed = (tc_placed_hook){s,
                               step->error ? &unnamed : step->outputs.items[0],
                               step->reaction,
                               malloc(sizeof(given_hook)),
                               .armed_step = TC_NO_STEP,
                               .called_step = TC_NO_STEP};
    if (!placed->given)
        return tc_fail(error, "no memory for a hook");
    *placed->given = (given_hook){{sizeof(tc_hook), call, drop}, placed};
    TC_PUSH(&s->arena, s->hooks, s->hook_count, placed);
    s->owner = placed->value->id;
    placed->allocation = tc_announce(s, TC_FOR_HOOK, NULL);
    s->owner = TC_NONE;
    tc_status status =
        s->backend->autograd->add_hook(&s->eager, s->handles[step->operands.items[0]->id],
                                       &placed->given->hook, &placed->token, error);
    if (status != TC_OK && !placed->dropped && step->error)
        drop(&placed->given->hook);
    placed->dropped |= status != TC_OK;
    if (!step->error)
        s->handles[placed->value->id] = placed;
    return status;
}

tc_status tc_remove_hook(tc_session *s, const tc_value *value, tc_error *error) {
    return remove_placed(s->handles[value->id], error);
}

void tc_arm_hooks(tc_session *s, const tc_step *step) {
    const tc_backward *pass = step->backward;
    for (int32_t i = 0; i < pass->hooks.count; i++) {
        tc_placed_hook *placed = s->handles[pass->hooks.items[i]->id];
        placed->armed_step = s->step;
        placed->output = pass->leaves.count + i;
    }
}

void tc_abandon_hooks(tc_session *s) {
    for (size_t i = 0; i < s->hook_count; i++) {
        if (s->hooks[i]->dropped)
            free(s->hooks[i]->given);
        else
            s->hooks[i]->given->placed = NULL;
    }
}

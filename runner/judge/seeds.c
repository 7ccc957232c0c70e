/* Rule T15: a fixed seed repeats a draw, and nothing else does. */
#include "judge/trial.h"

#include <string.h>

enum { REMEMBERED = 4 };

typedef struct tc_past_draws {
    struct past_draw {
        const tc_call *call;
        int32_t step;
        tc_draw_facts facts;
        const tc_array *drawn;
    } items[REMEMBERED];
    int64_t count;
} past_draws;

static bool are_equal(const void *a, const void *b, int32_t count, size_t size) {
    return a && b ? memcmp(a, b, (size_t)count * size) == 0 : a == b;
}

static bool is_same_attr(const tc_attr *a, const tc_attr *b) {
    return a->count == b->count && a->real == b->real && a->tensor == b->tensor &&
           are_equal(a->ints, b->ints, a->count, sizeof(int64_t)) &&
           are_equal(a->entries, b->entries, a->count, sizeof(tc_tensor *)) &&
           (a->kind != TC_ATTR_STRING || strcmp(a->text, b->text) == 0);
}

static bool differ_only_in_seed(const tc_call *a, const tc_call *b) {
    bool same = a->op == b->op;
    for (int32_t i = 0; same && i < a->input_count; i++)
        same =
            strstr(a->inputs[i].name, "seed") || a->inputs[i].tensors[0] == b->inputs[i].tensors[0];
    for (int32_t i = 0; same && i < a->attr_count; i++)
        same = strstr(a->attrs[i]->name, "seed") || is_same_attr(a->attrs[i], b->attrs[i]);
    return same;
}

static void compare_draws(tc_trial *t, const struct past_draw *then, const struct past_draw *now) {
    const char *rule = tc_format(&t->step_arena, "%s.%d", now->call->op, now->facts.rule);
    bool is_fixed = now->facts.seeding == TC_FIXED_SEED && now->facts.seed == then->facts.seed;
    bool repeats = tc_compare(then->drawn, now->drawn->tensor.memory, NULL).wrong == 0;
    if (is_fixed && !repeats)
        tc_convict(t, TC_FAIL, "wrong-value", rule, "the seed of step %d gives another draw",
                   then->step + 1);
    else if (!is_fixed && repeats && now->facts.is_unique)
        tc_convict(t, TC_FAIL, "wrong-value", rule, "it repeats the draw of step %d, %s",
                   then->step + 1,
                   now->facts.seed ? "which has another seed" : "and should be fresh");
}

void tc_judge_seed(tc_trial *t, const tc_call *call, tc_draw_facts facts) {
    if (facts.seeding == TC_NO_PROMISE || t->decided)
        return;
    t->draws = t->draws ? t->draws : TC_NEW(&t->arena, past_draws, 1);
    struct past_draw now = {call, t->step, facts, t->received[facts.output].array};
    for (int64_t i = 0; i < t->draws->count && i < REMEMBERED; i++)
        if (differ_only_in_seed(t->draws->items[i].call, call))
            compare_draws(t, &t->draws->items[i], &now);
    t->draws->items[t->draws->count++ % REMEMBERED] = now;
}

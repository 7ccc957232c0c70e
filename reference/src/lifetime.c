#include <tc/lifetime.h>

struct tc_link {
    tc_life *keeper, *kept;
    tc_link *sibling;
    bool holds[TC_GRIP_COUNT];
};

struct tc_cut {
    tc_link *link;
    tc_grip grip;
    int32_t step;
    struct tc_cut *earlier;
};

tc_link *tc_keep(tc_history *history, tc_life *keeper, tc_life *kept, tc_grip grip) {
    tc_link link = {keeper, kept, keeper->links, {[TC_FIRM] = grip == TC_FIRM, [TC_LOOSE] = true}};
    return keeper->links = tc_arena_copy(history->arena, &link, sizeof link);
}

static void let_go(tc_history *history, tc_link *link, tc_grip grip) {
    if (!link || !link->holds[grip])
        return;
    link->holds[grip] = false;
    struct tc_cut cut = {link, grip, history->now, history->latest};
    history->latest = tc_arena_copy(history->arena, &cut, sizeof cut);
}

void tc_loosen(tc_history *history, tc_link *link) {
    let_go(history, link, TC_FIRM);
}

void tc_cut(tc_history *history, tc_link *link) {
    let_go(history, link, TC_FIRM);
    let_go(history, link, TC_LOOSE);
}

/* All that `start` reaches, and that was not alive later, ends at `step`. A cut at step 0 leaves
 * no mark, and needs none: nothing earlier is left to tell it from. */
static void reach(tc_life *start, tc_grip grip, int32_t step) {
    if (start->ends[grip] || step == 0)
        return;
    tc_arena scratch = {0};
    tc_life **found = NULL;
    size_t count = 0;
    start->ends[grip] = step;
    TC_PUSH(&scratch, found, count, start);
    for (size_t i = 0; i < count; i++) {
        for (const tc_link *link = found[i]->links; link; link = link->sibling) {
            if (!link->holds[grip] || link->kept->ends[grip])
                continue;
            link->kept->ends[grip] = step;
            TC_PUSH(&scratch, found, count, link->kept);
        }
    }
    tc_arena_free(&scratch);
}

void tc_settle_lives(tc_history *history) {
    reach(&history->root, TC_FIRM, TC_FOREVER);
    reach(&history->root, TC_LOOSE, TC_FOREVER);
    for (const struct tc_cut *cut = history->latest; cut; cut = cut->earlier) {
        cut->link->holds[cut->grip] = true;
        if (cut->link->keeper->ends[cut->grip])
            reach(cut->link->kept, cut->grip, cut->step);
    }
}

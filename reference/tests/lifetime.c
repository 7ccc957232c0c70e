/* The one search backward in time, against a plain search forward after every step. */
#include <tc/lifetime.h>
#include <tc/test.h>

#include <stdlib.h>

enum { HISTORIES = 400, STEPS = 60, EVENTS = 4 * STEPS, ROOT = 0 };

typedef struct plain_link {
    int keeper, kept;
    bool holds[TC_GRIP_COUNT];
    tc_link *link;
} plain_link;

typedef struct world {
    tc_history history;
    tc_life lives[EVENTS + 1]; /* but for ROOT, which the history has */
    plain_link links[EVENTS];
    int life_count, link_count;
    unsigned short random[3];
    bool reached[TC_GRIP_COUNT][EVENTS + 1];
    int32_t ends[TC_GRIP_COUNT][EVENTS + 1]; /* the first step after which each was not reached */
} world;

static int below(world *w, int limit) {
    return (int)(nrand48(w->random) % limit);
}

static tc_life *life_of(world *w, int index) {
    return index == ROOT ? &w->history.root : &w->lives[index];
}

static void search(world *w, tc_grip grip) {
    bool *reached = memset(w->reached[grip], false, sizeof w->reached[grip]);
    reached[ROOT] = true;
    for (bool grew = true; grew;) {
        grew = false;
        for (const plain_link *link = w->links; link < w->links + w->link_count; link++)
            if (link->holds[grip] && reached[link->keeper] && !reached[link->kept])
                grew = reached[link->kept] = true;
    }
    for (int i = 0; i < w->life_count; i++) {
        int32_t *end = &w->ends[grip][i];
        *end = reached[i] ? TC_FOREVER : *end == TC_FOREVER ? w->history.now : *end;
    }
}

static int any_reached(world *w, tc_grip grip) {
    int index = below(w, w->life_count);
    while (!w->reached[grip][index])
        index--;
    return index;
}

/* Cycles and repeated links come about too. */
static void add_link(world *w) {
    tc_grip grip = below(w, 4) ? TC_FIRM : TC_LOOSE;
    int keeper = below(w, 4) ? any_reached(w, grip) : ROOT;
    int kept = below(w, 2) ? any_reached(w, grip) : w->life_count++;
    w->links[w->link_count++] =
        (plain_link){keeper,
                     kept,
                     {[TC_FIRM] = grip == TC_FIRM, [TC_LOOSE] = true},
                     tc_keep(&w->history, life_of(w, keeper), life_of(w, kept), grip)};
}

/* Any link, even one that is cut already or whose keeper is dead. */
static void weaken_link(world *w) {
    plain_link *link = &w->links[below(w, w->link_count)];
    bool cuts = below(w, 3);
    (cuts ? tc_cut : tc_loosen)(&w->history, link->link);
    link->holds[TC_FIRM] = false;
    link->holds[TC_LOOSE] &= !cuts;
}

START_TEST(every_life_ends_when_a_search_first_misses_it)
{
    tc_arena arena = {0};
    world w = {{&arena},
               .life_count = 1,
               .random = {(unsigned short)_i, (unsigned short)_i},
               .reached = {{true}, {true}}};
    for (int event = 0; event < EVENTS; event++) {
        w.history.now = event * STEPS / EVENTS;
        (w.link_count && below(&w, 5) < 2 ? weaken_link : add_link)(&w);
        search(&w, TC_FIRM);
        search(&w, TC_LOOSE);
    }
    tc_settle_lives(&w.history);
    int ended = 0;
    for (int i = ROOT + 1; i < w.life_count; i++) {
        ck_assert_int_eq(w.lives[i].ends[TC_FIRM], w.ends[TC_FIRM][i]);
        ck_assert_int_eq(w.lives[i].ends[TC_LOOSE], w.ends[TC_LOOSE][i]);
        ended += w.ends[TC_LOOSE][i] != TC_FOREVER;
    }
    ck_assert_int_gt(ended, 0);
    tc_arena_free(&arena);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_life_ends_when_a_search_first_misses_it, 0, HISTORIES);
}

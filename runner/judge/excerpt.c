/* Which nodes of a graph are drawn. */
#include "judge/drawing.h"

#include <stdlib.h>

enum { OF_A_FAN = 4 };

const tc_model_node *tc_last_node_of(const tc_case *loaded, int32_t step) {
    int32_t made = 0; /* by the end of that step */
    for (int32_t most = loaded->node_count; made < most;) {
        int32_t middle = made + (most - made) / 2;
        if (loaded->nodes[middle]->step <= step)
            made = middle + 1;
        else
            most = middle;
    }
    return made && loaded->nodes[made - 1]->step == step ? loaded->nodes[made - 1] : NULL;
}

const tc_model_node *tc_drawn_as(const tc_case *loaded, const tc_model_node *node) {
    return node && node->inner ? tc_last_node_of(loaded, node->step) : node;
}

typedef struct neighbour {
    const tc_model_node *node;
    bool feeds;
    struct neighbour *next;
} neighbour;

typedef struct search {
    tc_excerpt excerpt;
    int32_t most_nodes;
    neighbour **neighbours; /* by node number: those that it feeds, in order, then its feeders */
    bool *taken;
    bool cut_a_fan;
} search;

static void add_neighbour(search *s, const tc_model_node *node, neighbour added, tc_arena *arena) {
    added.next = s->neighbours[node->number];
    s->neighbours[node->number] = tc_arena_copy(arena, &added, sizeof added);
}

static void find_neighbours(search *s, const tc_case *loaded, tc_arena *arena) {
    for (int32_t i = loaded->node_count - 1; i >= 0; i--) {
        const tc_model_node *node = loaded->nodes[i], *from = tc_drawn_as(loaded, node);
        s->excerpt.total += from == node;
        for (int32_t j = node->edge_count - 1; j >= 0; j--) {
            const tc_model_node *to = tc_drawn_as(loaded, node->edges[j].node);
            if (!to || to == from)
                continue;
            add_neighbour(s, from, (neighbour){to}, arena);
            add_neighbour(s, to, (neighbour){from, true}, arena);
        }
    }
}

static void take(search *s, const tc_model_node *node) {
    if (s->taken[node->number] || s->excerpt.count == s->most_nodes)
        return;
    s->taken[node->number] = true;
    s->excerpt.nodes[s->excerpt.count++] = node;
}

/* In a graph that is too large, one fan must not use up all the room. */
static void take_neighbours(search *s, const tc_model_node *node) {
    int32_t taken[2] = {0}; /* by direction */
    for (const neighbour *n = s->neighbours[node->number]; n; n = n->next) {
        if (s->taken[n->node->number])
            continue;
        if (s->excerpt.total <= s->most_nodes || taken[n->feeds]++ < OF_A_FAN)
            take(s, n->node);
        else
            s->cut_a_fan = true;
    }
}

static void take_around(search *s, const tc_model_node *start) {
    int32_t i = s->excerpt.count;
    for (take(s, start); i < s->excerpt.count; i++)
        take_neighbours(s, s->excerpt.nodes[i]);
}

static int youngest_first(const void *a, const void *b) {
    return (*(tc_model_node *const *)b)->number - (*(tc_model_node *const *)a)->number;
}

tc_excerpt tc_excerpt_of(const tc_case *loaded, const tc_model_node *focus, int32_t most_nodes,
                         tc_arena *arena) {
    search s = {
        {TC_NEW(arena, const tc_model_node *, most_nodes), TC_NEW(arena, int32_t, most_nodes)},
        most_nodes,
        TC_NEW(arena, neighbour *, loaded->node_count),
        TC_NEW(arena, bool, loaded->node_count)};
    find_neighbours(&s, loaded, arena);
    take_around(&s, tc_drawn_as(loaded, focus));
    for (int32_t i = loaded->node_count - 1; i >= 0 && !s.cut_a_fan; i--)
        take_around(&s, tc_drawn_as(loaded, loaded->nodes[i]));
    qsort((void *)s.excerpt.nodes, (size_t)s.excerpt.count, sizeof(tc_model_node *),
          youngest_first);
    for (int32_t i = 0; i < s.excerpt.count; i++)
        for (const neighbour *n = s.neighbours[s.excerpt.nodes[i]->number]; n; n = n->next)
            s.excerpt.hidden_feeders[i] += n->feeds && !s.taken[n->node->number];
    return s.excerpt;
}

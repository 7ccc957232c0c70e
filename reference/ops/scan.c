/* Sorts and running sums. */
#include "formula.h"
#include "ranking.h"

#include <inttypes.h>
#include <stdlib.h>

static tc_groups lines_of(const tc_evaluation *e, const tc_array *array) {
    return tc_groups_along(tc_type_of(array), tc_call_attr(e->call, "axis"));
}

/* ---- cumsum ---- */

/* `terms` and the output both have the row-major elements of `lines`, whatever their shapes. */
static void running_sums(tc_evaluation *e, const tc_array *terms, tc_groups lines, bool reverse) {
    bool exclusive = tc_call_int(e->call, "exclusive");
    e->terms = lines.length;
    for (int64_t line = 0; line < lines.count; line++) {
        tc_sum sum = tc_sum_start(e->m);
        for (int64_t k = 0; k < lines.length; k++) {
            int64_t i = tc_member(&lines, line, reverse ? lines.length - 1 - k : k);
            if (exclusive)
                tc_store(e->outputs[0], i, tc_sum_result(&sum));
            tc_sum_add(&sum, tc_load(terms, i));
            if (!exclusive)
                tc_store(e->outputs[0], i, tc_sum_result(&sum));
        }
    }
}

static void cumsum(tc_evaluation *e) {
    running_sums(e, tc_operand(e, "x"), lines_of(e, e->outputs[0]),
                 tc_call_int(e->call, "reverse"));
}

static void cumsum_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    running_sums(e, g, lines_of(e, g), !tc_call_int(e->call, "reverse"));
}

/* ---- argsort and topk ---- */

typedef struct entry {
    int64_t standing, position;
} entry;

static int compare_entries(const void *left, const void *right) {
    const entry *a = left;
    const entry *b = right;
    if (a->standing != b->standing)
        return a->standing < b->standing ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

typedef struct sorting {
    bool descending;
    bool stable, sorted; /* what is demanded of the order */
    const tc_array *x;
    tc_groups from, to; /* the lines of x, and of the outputs */
    entry *all;         /* a line of x, sorted stably */
    entry *claimed;
    bool *taken;
} sorting;

static entry entry_at(const sorting *s, int64_t line, int64_t position) {
    int64_t standing = tc_standing(s->x, tc_member(&s->from, line, position));
    return (entry){s->descending ? ~standing : standing, position};
}

#define ELEMENT "element %" PRId64 " of indices "

/* Reads a line of the backend's indices, which must name different positions. */
static bool read_claim(tc_evaluation *e, const sorting *s, const tc_array *indices, int64_t line) {
    for (int64_t k = 0; k < s->from.length; k++)
        s->taken[k] = false;
    for (int64_t k = 0; k < s->to.length; k++) {
        int64_t i = tc_member(&s->to, line, k);
        int64_t position = (int64_t)tc_load(indices, i).integer;
        bool exists = 0 <= position && position < s->from.length;
        if (!exists || s->taken[position]) {
            tc_reject(e, 1, ELEMENT "is %" PRId64 ", which %s", i, position,
                      exists ? "its line has named before" : "is no position along the axis");
            return false;
        }
        s->taken[position] = true;
        s->claimed[k] = entry_at(s, line, position);
    }
    return true;
}

/* The claim may differ from the stable order only in ways that are left open. */
static void check_claim(tc_evaluation *e, const sorting *s, int64_t line) {
    int64_t last = s->all[s->to.length - 1].standing;
    for (int64_t k = 0; k < s->to.length; k++) {
        entry got = s->claimed[k];
        entry due = s->all[k];
        int64_t i = tc_member(&s->to, line, k);
        if (s->sorted && got.standing != due.standing)
            tc_reject(e, 1,
                      ELEMENT "is %" PRId64 ", where %" PRId64
                              " or the position of an equal element belongs",
                      i, got.position, due.position);
        else if (got.standing > last)
            tc_reject(e, 1, ELEMENT "is %" PRId64 ", whose element is not among the first k", i,
                      got.position);
        else if (!s->sorted && due.standing < last && !s->taken[due.position])
            tc_reject(e, 1, "the line that holds " ELEMENT "lacks the position %" PRId64, i,
                      due.position);
    }
}

static void sort_lines(tc_evaluation *e, sorting s) {
    s.x = tc_operand(e, "x");
    s.from = lines_of(e, s.x);
    s.to = lines_of(e, e->outputs[0]);
    if (tc_length(s.x) == 0)
        return;
    s.all = TC_NEW(e->arena, entry, s.from.length);
    s.claimed = TC_NEW(e->arena, entry, s.to.length);
    s.taken = TC_NEW(e->arena, bool, s.from.length);
    const tc_array *indices = s.stable ? NULL : tc_claimed(e, 1);
    for (int64_t line = 0; line < s.from.count; line++) {
        for (int64_t k = 0; k < s.from.length; k++)
            s.all[k] = entry_at(&s, line, k);
        qsort(s.all, (size_t)s.from.length, sizeof *s.all, compare_entries);
        const entry *order = s.all;
        if (indices && read_claim(e, &s, indices, line)) {
            check_claim(e, &s, line);
            order = s.claimed;
        }
        for (int64_t k = 0; k < s.to.length; k++) {
            int64_t i = tc_member(&s.to, line, k);
            tc_move(e->outputs[0], i, s.x, tc_member(&s.from, line, order[k].position), 1);
            tc_store(e->outputs[1], i, tc_constant(order[k].position));
        }
    }
}

static void argsort(tc_evaluation *e) {
    sort_lines(e, (sorting){.descending = tc_call_int(e->call, "descending"),
                            .stable = tc_call_int(e->call, "stable"),
                            .sorted = true});
}

static void topk(tc_evaluation *e) {
    sort_lines(e, (sorting){.descending = tc_call_int(e->call, "largest"),
                            .sorted = tc_call_int(e->call, "sorted")});
}

/* No forward call gives an index out of range or twice, so nothing is judged of such a line. */
static void unsort(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    const tc_array *indices = tc_operand(e, "indices");
    tc_array *x_grad = e->outputs[0];
    tc_groups from = lines_of(e, g);
    tc_groups to = lines_of(e, x_grad);
    int64_t *sources = TC_NEW(e->arena, int64_t, to.count ? to.length : 0);
    for (int64_t line = 0; line < to.count; line++) {
        for (int64_t k = 0; k < to.length; k++)
            sources[k] = -1;
        bool is_valid = true;
        for (int64_t k = 0; k < from.length && is_valid; k++) {
            int64_t i = tc_member(&from, line, k);
            uint64_t position = tc_load(indices, i).integer;
            is_valid = position < (uint64_t)to.length && sources[position] < 0;
            if (is_valid)
                sources[position] = i;
        }
        for (int64_t k = 0; k < to.length; k++) {
            tc_number value = sources[k] < 0 ? tc_constant(0) : tc_load(g, sources[k]);
            tc_store(x_grad, tc_member(&to, line, k), is_valid ? value : tc_not_judged(value));
        }
    }
}

const tc_definition tc_scan_definitions[] = {
    {"cumsum", cumsum},
    {"cumsum_grad", cumsum_grad},
    {"argsort", argsort},
    {"argsort_grad", unsort},
    {"topk", topk},
    {"topk_grad", unsort},
    {0},
};

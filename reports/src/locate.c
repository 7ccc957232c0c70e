/* Where an output's wrong elements lie, in words. No wrong element lies outside what they name, and
 * unless they open with "part of", every judged element inside it is wrong. */
#include "marks.h"

#include <inttypes.h>
#include <math.h>

enum { DEEPEST_BORDER = 64 };

typedef struct survey {
    const tc_marks *marks;
    int64_t wrong;
    int64_t first, last; /* in row-major order */
    tc_block block;      /* that holds them all */
} survey;

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : imaxabs(a);
}

static survey survey_of(const tc_marks *marks) {
    survey s = {marks};
    for (tc_walk walk = {marks}; tc_next_wrong(&walk); s.wrong++) {
        s.last = marks->first + walk.passed - 1;
        s.first = s.wrong ? s.first : s.last;
        for (int d = 0; d < marks->type->rank; d++) {
            int64_t at = walk.index[d];
            tc_indices was = s.wrong ? s.block.spans[d] : (tc_indices){at, at, 0};
            s.block.spans[d] =
                (tc_indices){at < was.first ? at : was.first, at > was.last ? at : was.last,
                             was.step == 1 ? 1 : common_divisor(at - was.first, was.step)};
        }
    }
    for (int d = 0; d < marks->type->rank; d++)
        s.block.spans[d].step += !s.block.spans[d].step;
    return s;
}

/* Opens each span that leaves out nothing judged, or so little that chance would do the same. */
static void drop_idle_spans(survey *s) {
    bool is_full = tc_judged_in(s->marks, &s->block) == s->wrong;
    for (int d = 0; d < s->marks->type->rank; d++) {
        tc_block opened = s->block;
        opened.spans[d] = tc_whole_span(s->marks, d);
        double kept =
            (double)tc_judged_in(s->marks, &s->block) / (double)tc_judged_in(s->marks, &opened);
        double chance = pow(kept, (double)s->wrong) * (double)s->marks->type->shape[d];
        bool is_narrow = kept <= 0.5 && s->block.spans[d].step == 1;
        if (kept == 1 || (!is_full && !is_narrow && chance > 0.01))
            s->block = opened;
    }
}

/* ---- Words ---- */

static void append_span(tc_text *text, tc_indices span, int64_t size, const char *name) {
    int64_t count = tc_count_indices(span);
    const char *end = span.first == 0 ? "first" : span.last == size - 1 ? "last" : NULL;
    if (count == 1 && end)
        tc_text_printf(text, "the %s %s", end, name);
    else if (count == 1)
        tc_text_printf(text, "%s %" PRId64, name, span.first);
    else if (span.step == 1 && end)
        tc_text_printf(text, "the %s %" PRId64 " %ss", end, count, name);
    else if (count == 2 && span.step == size - 1)
        tc_text_printf(text, "the first and the last %s", name);
    else if (span.step == 1 || count == 2)
        tc_text_printf(text, "%ss %" PRId64 " %s %" PRId64, name, span.first,
                       count == 2 ? "and" : "to", span.last);
    else
        tc_text_printf(text, "one %s in %" PRId64 " from %" PRId64 " to %" PRId64, name, span.step,
                       span.first, span.last);
}

static void append_axis(tc_text *text, const tc_marks *marks, int axis, tc_indices span) {
    append_span(text, span, marks->type->shape[axis], tc_axis_name(marks, axis));
    if (axis != tc_row_axis(marks) && axis != tc_column_axis(marks))
        tc_text_printf(text, " (axis %d)", axis);
}

static void append_block(tc_text *text, const tc_marks *marks, const tc_block *block) {
    for (int d = marks->type->rank - 1; d >= 0; d--) {
        if (tc_count_indices(block->spans[d]) < marks->type->shape[d]) {
            tc_text_printf(text, "%s", text->length ? " of " : "");
            append_axis(text, marks, d, block->spans[d]);
        }
    }
}

/* ---- A border: two or more sides of the rows and columns ---- */

typedef struct side {
    int axis;
    bool is_last;
    int64_t depth;
} side;

/* The lines from that side inward of which over half is wrong. */
static int64_t depth_of(const tc_marks *marks, tc_block block, side at) {
    int64_t size = marks->type->shape[at.axis], wrong[DEEPEST_BORDER] = {0}, depth = 0;
    for (tc_walk walk = {marks}; tc_next_wrong(&walk);) {
        int64_t inward = at.is_last ? size - 1 - walk.index[at.axis] : walk.index[at.axis];
        if (inward < DEEPEST_BORDER)
            wrong[inward]++;
    }
    for (; depth < DEEPEST_BORDER && depth < size; depth++) {
        int64_t line = at.is_last ? size - 1 - depth : depth;
        block.spans[at.axis] = (tc_indices){line, line, 1};
        if (2 * wrong[depth] <= tc_judged_in(marks, &block))
            break;
    }
    return depth;
}

static bool is_right_within(const tc_marks *marks, const tc_block *block) {
    for (tc_walk walk = {marks}; tc_next_wrong(&walk);) {
        bool is_inside = true;
        for (int d = 0; d < marks->type->rank; d++)
            is_inside = is_inside && block->spans[d].first <= walk.index[d] &&
                        walk.index[d] <= block->spans[d].last;
        if (is_inside)
            return false;
    }
    return true;
}

static void append_sides(tc_text *text, const tc_marks *marks, const side *sides, int count) {
    bool is_even = count == 4;
    for (int i = 1; i < count; i++)
        is_even = is_even && sides[i].depth == sides[0].depth;
    if (is_even)
        tc_text_printf(text, "the border, %" PRId64 " deep", sides[0].depth);
    for (int i = 0; i < count && !is_even; i++) {
        int64_t first = sides[i].is_last ? marks->type->shape[sides[i].axis] - sides[i].depth : 0;
        tc_text_printf(text, "%s", i == 0 ? "" : i < count - 1 ? ", " : " and ");
        append_axis(text, marks, sides[i].axis, (tc_indices){first, first + sides[i].depth - 1, 1});
    }
}

/* Returns the judged elements of what it names, or 0 if the errors form no border. */
static int64_t append_border(tc_text *text, const survey *s) {
    const tc_marks *marks = s->marks;
    const int axes[] = {tc_row_axis(marks), tc_column_axis(marks)};
    tc_block outer = s->block;
    for (int i = axes[0] < 0; i < 2; i++)
        outer.spans[axes[i]] = tc_whole_span(marks, axes[i]);
    tc_block inner = outer;
    side sides[4];
    int count = 0;
    for (int i = axes[0] < 0 ? 2 : 0; i < 4; i++) {
        side at = {axes[i / 2], i % 2};
        at.depth = marks->type->shape[at.axis] > 1 ? depth_of(marks, outer, at) : 0;
        inner.spans[at.axis].first += at.is_last ? 0 : at.depth;
        inner.spans[at.axis].last -= at.is_last ? at.depth : 0;
        if (at.depth)
            sides[count++] = at;
    }
    if (count < 2 || !tc_judged_in(marks, &inner) || !is_right_within(marks, &inner))
        return 0;
    append_sides(text, marks, sides, count);
    tc_text others = {text->arena};
    append_block(&others, marks, &outer);
    if (others.length)
        tc_text_printf(text, ", in %s", others.data);
    return tc_judged_in(marks, &outer) - tc_judged_in(marks, &inner);
}

/* Returns the judged elements of what it names. Appends nothing for the whole output. */
static int64_t append_place(tc_text *text, survey *s) {
    const tc_marks *marks = s->marks;
    if (s->wrong == 1 && (s->first == 0 || s->first == tc_numel(marks->type) - 1)) {
        tc_text_printf(text, "the %s element", s->first ? "last" : "first");
        return 1;
    }
    if (s->wrong == 1 && marks->type->rank > 2) {
        for (int d = 0; d < marks->type->rank; d++)
            tc_text_printf(text, "%s%" PRId64, d ? "," : "element [", s->block.spans[d].first);
        tc_text_printf(text, "]");
        return 1;
    }
    drop_idle_spans(s);
    int64_t in_block = tc_judged_in(marks, &s->block);
    if (in_block > s->wrong && s->last - s->first + 1 == s->wrong) {
        append_span(text, (tc_indices){s->first, s->last, 1}, tc_numel(marks->type), "element");
        tc_text_printf(text, " in row-major order");
        return s->wrong;
    }
    int64_t in_border = in_block > s->wrong ? append_border(text, s) : 0;
    if (!in_border)
        append_block(text, marks, &s->block);
    return in_border ? in_border : in_block;
}

const char *tc_locate_errors(const tc_marks *marks, tc_arena *arena) {
    if (tc_numel(marks->type) == 1)
        return NULL;
    survey s = survey_of(marks);
    tc_text place = {arena};
    bool is_full = append_place(&place, &s) == s.wrong;
    const char *whole = is_full ? "everywhere" : "scattered";
    return tc_format(arena, "%s%s%s", place.length && !is_full ? "part of " : "",
                     place.length ? place.data : whole,
                     marks->end < tc_numel(marks->type) ? ", as far as it was judged" : "");
}

/* The words and the picture for where an output's errors lie. */
#include <tc/error_map.h>
#include <tc/test.h>

#include <string.h>

static tc_arena arena;

/* Both ends are included. An axis whose end is 0 is whole, so ends count from 1. */
typedef struct patch {
    int64_t from[TC_MAX_RANK], to[TC_MAX_RANK], step;
} patch;

static bool holds(const patch *p, const tc_type *type, int64_t flat) {
    for (int d = type->rank - 1; d >= 0; flat /= type->shape[d--]) {
        int64_t at = flat % type->shape[d] + 1;
        if (p->to[d] && (at < p->from[d] || at > p->to[d] || (at - p->from[d]) % p->step))
            return false;
    }
    return true;
}

#define SHAPE(...)                                                                                 \
    {                                                                                              \
        TC_FLOAT32, TC_COUNT(((int64_t[]){__VA_ARGS__})), {                                        \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define ON(axis, first, last)                                                                      \
    { {[axis] = (first) + 1}, {[axis] = (last) + 1}, 1 }
#define AT(row, column)                                                                            \
    { {(row) + 1, (column) + 1}, {(row) + 1, (column) + 1}, 1 }
#define GIGA (INT64_C(1) << 30)

static const struct {
    tc_type type;
    patch patches[4];
    const char *words;
    int channel_axis;
    int64_t first, end; /* of a piece */
} places[] = {
    {SHAPE(1000), {ON(0, 999, 999)}, "the last element"},
    {SHAPE(1000), {ON(0, 993, 999)}, "the last 7 elements"},
    {SHAPE(1000), {ON(0, 0, 999)}, "everywhere"},
    {SHAPE(1000), {{{4}, {1000}, 4}}, "one element in 4 from 3 to 999"},
    {SHAPE(1000), {ON(0, 0, 1), ON(0, 997, 999)}, "the first 2 elements and the last 3 elements"},
    {SHAPE(1000), {ON(0, 5, 6), ON(0, 900, 900)}, "scattered"},
    {SHAPE(70, 90), {AT(69, 89)}, "the last element"},
    {SHAPE(70, 90), {AT(5, 7)}, "column 7 of row 5"},
    {SHAPE(70, 90), {ON(1, 89, 89)}, "the last column"},
    {SHAPE(70, 90), {ON(0, 69, 69)}, "the last row"},
    {SHAPE(70, 90), {ON(1, 16, 31)}, "columns 16 to 31"},
    {SHAPE(70, 90), {AT(0, 89), AT(1, 89), AT(69, 89)}, "part of the last column"},
    {SHAPE(70, 90), {ON(0, 64, 69), ON(1, 88, 89)}, "the last 6 rows and the last 2 columns"},
    {SHAPE(70, 90), {ON(0, 69, 69), AT(68, 89)}, "the last 91 elements in row-major order"},
    {SHAPE(2, 5, 9, 9), {ON(1, 4, 4)}, "the last channel (axis 1)"},
    {SHAPE(2, 9, 9, 5), {ON(3, 4, 4)}, "the last channel (axis 3)", 3},
    {SHAPE(2, 5, 9, 1), {{{1, 3, 9}, {1, 3, 9}, 1}}, "element [0,2,8,0]"},
    {SHAPE(2, 5, 9), {ON(1, 2, 2)}, "channel 2 (axis 1)", 1},
    {SHAPE(2, 5, 9, 9), {ON(2, 0, 0), ON(2, 8, 8), ON(3, 0, 0), ON(3, 8, 8)}, "the border, 1 deep"},
    {SHAPE(2, 9, 9, 5),
     {ON(1, 0, 1), ON(1, 7, 8), ON(2, 0, 1), ON(2, 7, 8)},
     "the border, 2 deep",
     3},
    {SHAPE(2, 2, 2, 1, 3, 2, 2, 2, 2), {ON(4, 2, 2)}, "the last slice (axis 4)"},
    {SHAPE(3 * GIGA),
     {ON(0, 3 * GIGA - 1, 3 * GIGA - 1)},
     "the last element",
     0,
     3 * GIGA - 999,
     3 * GIGA},
    {SHAPE(GIGA, 100), {ON(1, 99, 99)}, "the last column, as far as it was judged", 0, 0, 1024},
    {SHAPE(3, GIGA),
     {ON(0, 2, 2)},
     "the last row, as far as it was judged",
     0,
     2 * GIGA - 10,
     2 * GIGA + 1000},
    {SHAPE(4, 1024, 1024, 1024),
     {ON(1, 1023, 1023)},
     "the last channel (axis 1), as far as it was judged",
     0,
     1023 << 20,
     (1023 << 20) + 3000},
};

static tc_marks marks_of(const tc_type *type, const patch *patches, int64_t first, int64_t end) {
    end = end ? end : tc_numel(type);
    uint8_t *wrong = TC_NEW(&arena, uint8_t, end - first);
    for (int64_t at = first; at < end; at++)
        for (int i = 0; i < 4 && patches[i].step; i++)
            wrong[at - first] |= holds(&patches[i], type, at);
    return (tc_marks){type, first, end, wrong};
}

START_TEST(the_place_is_named)
{
    tc_marks marks =
        marks_of(&places[_i].type, places[_i].patches, places[_i].first, places[_i].end);
    marks.channel_axis = places[_i].channel_axis;
    ck_assert_str_eq(tc_locate_errors(&marks, &arena), places[_i].words);
    tc_arena_free(&arena);
}
END_TEST

/* With every size, each index falls in a bin that then holds a judged and a wrong element. */
START_TEST(any_one_element_shows_and_one_at_an_edge_fills_its_bin)
{
    for (int64_t size = 2; size < 130; size++) {
        for (int64_t at = 0; at < size; at++) {
            tc_type type = SHAPE(size);
            tc_marks marks = marks_of(&type, (patch[4]){ON(0, at, at)}, 0, 0);
            const char *bins = tc_map_errors(&marks, &arena)->axes[0].bins;
            size_t count = strlen(bins), marked = strspn(bins, ".");
            ck_assert(count == (size_t)(size < 32 ? size : 32) && marked < count);
            ck_assert(marked + 1 + strspn(bins + marked + 1, ".") == count);
            if (size <= 32 || at < 4)
                ck_assert(marked == (size_t)at && bins[marked] == '9');
            else if (at >= size - 4)
                ck_assert(count - marked == (size_t)(size - at) && bins[marked] == '9');
        }
        tc_arena_free(&arena);
    }
}
END_TEST

START_TEST(the_plane_is_that_in_which_the_errors_differ)
{
    tc_type type = SHAPE(2, 3, 4, 5);
    tc_marks marks = marks_of(&type, (patch[4]){ON(1, 0, 0), ON(2, 3, 3)}, 0, 0);
    const tc_error_map *map = tc_map_errors(&marks, &arena);
    ck_assert(map->down == 1 && map->across == 2 && map->row_count == 3);
    ck_assert_str_eq(map->rows[0], "9999");
    ck_assert_str_eq(map->rows[2], "...9");
    ck_assert_str_eq(map->axes[1].bins, "922");
    ck_assert_str_eq(map->axes[3].bins, "44444");
    tc_arena_free(&arena);
}
END_TEST

START_TEST(what_was_not_judged_is_not_shown_as_right)
{
    tc_type type = SHAPE(GIGA, 3);
    tc_marks marks = marks_of(&type, (patch[4]){ON(1, 2, 2)}, 0, 7);
    const tc_error_map *map = tc_map_errors(&marks, &arena);
    ck_assert_uint_eq(map->row_count, 32);
    ck_assert_str_eq(map->rows[1], "..9");
    ck_assert_str_eq(map->rows[2], ".??");
    ck_assert_str_eq(map->rows[31], "???");
    tc_arena_free(&arena);
}
END_TEST

START_TEST(one_element_has_no_map)
{
    tc_marks marks = {&(tc_type){TC_FLOAT32}, 0, 1, (uint8_t[]){1}};
    ck_assert(!tc_map_errors(&marks, &arena) && !tc_locate_errors(&marks, &arena));
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_place_is_named, 0, TC_COUNT(places));
    tcase_add_test(tests, any_one_element_shows_and_one_at_an_edge_fills_its_bin);
    tcase_add_test(tests, the_plane_is_that_in_which_the_errors_differ);
    tcase_add_test(tests, what_was_not_judged_is_not_shown_as_right);
    tcase_add_test(tests, one_element_has_no_map);
}

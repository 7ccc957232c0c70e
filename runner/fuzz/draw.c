/* Random numbers, shapes and data, weighted toward where kernels go wrong. */
#include "fuzz/sketch.h"

int64_t tc_draw_between(tc_sketch *s, int64_t least, int64_t most) {
    tc_fill stream = {TC_FILL_INTEGERS, .seed = s->seed, .integers = {least, most}};
    int64_t value;
    tc_fill_range(&stream, TC_INT64, s->draws++, 1, &value);
    return value;
}

bool tc_draw_chance(tc_sketch *s, int percent) {
    return tc_draw_between(s, 1, 100) <= percent;
}

const char *tc_draw_word(tc_sketch *s, const char *const *words) {
    int64_t last = 0;
    while (words[last + 1])
        last++;
    return words[tc_draw_between(s, 0, last)];
}

void tc_shuffle(tc_sketch *s, int64_t *values, int32_t count) {
    for (int32_t i = 1; i < count; i++) {
        int64_t other = tc_draw_between(s, 0, i);
        int64_t kept = values[i];
        values[i] = values[other];
        values[other] = kept;
    }
}

/* ---- Types ---- */

tc_dtype tc_draw_dtype(tc_sketch *s, tc_dtypes among) {
    if ((among & TC_FLOATS) && tc_draw_chance(s, 40))
        among &= TC_FLOATS;
    for (;;) {
        tc_dtype dtype = (tc_dtype)tc_draw_between(s, 0, TC_DTYPE_COUNT - 1);
        if (among & TC_ONLY(dtype))
            return dtype;
    }
}

int64_t tc_draw_length(tc_sketch *s, int64_t most) {
    enum { SHORT = 5 };
    if (most <= SHORT || tc_draw_chance(s, 35))
        return tc_draw_between(s, 1, most < 1 ? 1 : most < SHORT ? most : SHORT);
    if (tc_draw_chance(s, 40))
        return tc_draw_between(s, 1, most);
    int64_t block = INT64_C(1) << tc_draw_between(s, 2, 63 - __builtin_clzll((uint64_t)most - 1));
    int64_t blocks = tc_draw_between(s, 1, 3);
    return (blocks * block < most ? blocks * block : block) + tc_draw_between(s, -1, 1);
}

tc_type tc_draw_type(tc_sketch *s, tc_dtype dtype) {
    enum { COMMON_RANK = 4 };
    static const int common_ranks[] = {0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4};
    tc_type type = {dtype};
    type.rank = tc_draw_chance(s, 88) ? TC_DRAW_FROM(s, common_ranks)
                                      : (int)tc_draw_between(s, COMMON_RANK + 1, TC_MAX_RANK);
    int64_t room = s->room;
    for (int d = 0; d < type.rank; d++) {
        bool spares_room = type.rank - d > COMMON_RANK - 1 && room > 3;
        type.shape[d] = tc_draw_length(s, spares_room ? 3 : room);
        room /= type.shape[d];
    }
    for (int d = 0; d < type.rank && tc_draw_chance(s, d ? 25 : 7); d++)
        type.shape[d] = 0;
    tc_shuffle(s, type.shape, type.rank);
    return type;
}

/* ---- Data ---- */

tc_json tc_draw_fill(tc_sketch *s, tc_dtype dtype) {
    static const char *const for_all[] = {
        "'kind': 'random'",
        "'kind': 'random'",
        "'kind': 'integers'",
        "'kind': 'iota'",
        "'kind': 'bits'",
        "'kind': 'constant'",
        "'kind': 'special'",
        "'kind': 'special', 'each': 5",
        "'kind': 'special', 'each': 24",
        "'kind': 'ties', 'of': 'bfloat16'",
        "'kind': 'ties', 'of': 'float16'",
        "'kind': 'ties', 'of': 'float32'",
    };
    static const char *const for_floats[] = {
        "'kind': 'normal'",
        "'kind': 'normal'",
        "'kind': 'uniform'",
        "'kind': 'normal', 'std': 1e-4",
        "'kind': 'normal', 'std': 40",
        "'kind': 'normal', 'mean': 1000",
    };
    if (s->whole_numbers)
        return tc_json_of_string("integers");
    const char *members = tc_dtype_is_inexact(dtype) && tc_draw_chance(s, 50)
                              ? TC_DRAW_FROM(s, for_floats)
                              : TC_DRAW_FROM(s, for_all);
    return tc_json_of(s->arena, "{%s%s}", members, tc_draw_chance(s, 12) ? ", 'zeros': 0.5" : "");
}

tc_json tc_draw_tensor(tc_sketch *s, const tc_type *type, const tc_json *fill) {
    tc_json tensor = tc_json_of_type(s->arena, type);
    tc_json_set(s->arena, &tensor, "fill", fill ? *fill : tc_draw_fill(s, type->dtype));
    if (tc_draw_chance(s, 20))
        tc_json_set(s->arena, &tensor, "layout",
                    tc_json_of_string(
                        tc_draw_word(s, TC_KEYS("misaligned", "transposed", "sliced", "stepped"))));
    if (tc_dtype_is_inexact(type->dtype) && tc_draw_chance(s, 75))
        tc_json_set(s->arena, &tensor, "stop_gradient", tc_json_of_element("false"));
    return tensor;
}

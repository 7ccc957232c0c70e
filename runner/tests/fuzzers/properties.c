/* What must hold for every case, on random cases from a fixed seed. */
#include "fuzz/generate.h"
#include "judge/ledger.h"
#include "program/protocol.h"
#include "tests/fuzzers/target.h"

#include <tc/compose.h>
#include <tc/infer.h>
#include <tc/test.h>

enum { SEED = 6, CASES = 200 };

/* Check logs each assertion that passes, which is too slow for one per element. */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg(__VA_ARGS__);                                                             \
    } while (0)
#define OK(call) REQUIRE((call) == TC_OK, "%s", error.message)

typedef struct survey {
    tc_arena arena; /* of the current case */
    tc_dice dice;
    int64_t witnesses; /* how often the property could have failed */
} survey;

static void survey_cases(void (*examine)(survey *, const tc_case *), int64_t least_witnesses) {
    static const tc_limits quick = {.steps = 1000, .values = 1000, .element_bits = 12};
    survey s = {.dice = {SEED}};
    for (int64_t number = 1; number <= CASES; number++) {
        tc_json json;
        tc_case loaded;
        tc_error error;
        if (tc_generate(&s.arena, SEED, number, &json) &&
            tc_load_draft(&json, &quick, &s.arena, &loaded, &error) == TC_OK)
            examine(&s, &loaded);
        tc_arena_free(&s.arena);
    }
    ck_assert_int_ge(s.witnesses, least_witnesses);
}

static const char *place_of(survey *s, const tc_observation *seen) {
    return tc_format(&s->arena, "%s: %s", seen->loaded->entry->id,
                     tc_step_text(&s->arena, &seen->loaded->program.steps[seen->step]));
}

/* ---- The wire ---- */

static void compare_values(survey *s, const tc_value *sent, const tc_value *got) {
    const tc_type *type = &sent->tensor.type;
    REQUIRE(tc_type_equal(type, &got->tensor.type) &&
                tc_type_equal(&sent->declared, &got->declared) &&
                tc_lod_digest(&sent->tensor) == tc_lod_digest(&got->tensor) &&
                sent->needs_gradient == got->needs_gradient && !sent->source == !got->source,
            "%s has changed", sent->name);
    if (sent->table)
        ck_assert_mem_eq(&sent->table->config, &got->table->config, sizeof(tc_table_config));
    if (sent->source && tc_type_is_known(type))
        REQUIRE(sent->source->layout == got->source->layout &&
                    memcmp(tc_source_elements(sent->source, type, &s->arena),
                           tc_source_elements(got->source, type, &s->arena), tc_bytes(type)) == 0,
                "the elements of %s have changed", sent->name);
}

static void examine_wire(survey *s, const tc_case *loaded) {
    const tc_program *sent = &loaded->program;
    tc_text wire = {&s->arena};
    tc_program got;
    tc_error error;
    tc_demand_round_trip(sent);
    tc_encode_program(sent, TC_RUN_KERNELS, &wire);
    OK(tc_decode_program(wire.data, wire.length, &s->arena, &got, &error));
    ck_assert(got.step_count == sent->step_count && got.values.count == sent->values.count);
    for (int32_t id = 0; id < got.values.count; id++)
        compare_values(s, sent->values.items[id], got.values.items[id]);
    for (int32_t i = 0; i < got.step_count; i++) {
        if (!sent->steps[i].call)
            continue;
        s->witnesses++;
        const char *text = tc_step_text(&s->arena, &sent->steps[i]);
        REQUIRE(strcmp(text, tc_step_text(&s->arena, &got.steps[i])) == 0, "%s has changed", text);
    }
    size_t cut = tc_roll(&s->dice, wire.length);
    ck_assert_int_eq(tc_decode_program(wire.data, cut, &s->arena, &got, &error), TC_FAILED);
}

START_TEST(a_program_survives_the_wire)
{ survey_cases(examine_wire, CASES); }
END_TEST

/* ---- Text ---- */

static void read_back(tc_dtype dtype, tc_fill fill, int64_t count) {
    tc_arena arena = {0};
    tc_type type = {dtype, 1, {count}};
    char *printed = tc_source_elements(&(tc_source){.fill = fill}, &type, &arena);
    char *read = tc_arena_alloc(&arena, tc_bytes(&type));
    tc_error error;
    for (int64_t i = 0; i < count; i++)
        OK(tc_parse_element(dtype, tc_element_text(&arena, dtype, printed, i),
                            read + (size_t)i * tc_dtype_size(dtype), &error));
    tc_comparison found = tc_compare(tc_array_of(&arena, &type, printed), read, NULL);
    ck_assert_msg(found.wrong == 0, "%s %s reads back as another value", tc_dtype_name(dtype),
                  tc_element_text(&arena, dtype, printed, found.worst));
    tc_arena_free(&arena);
}

START_TEST(a_printed_value_reads_back_exactly)
{
    tc_dtype dtype = (tc_dtype)_i;
    read_back(dtype, (tc_fill){TC_FILL_SPECIAL, .integers = {1}}, 100);
    read_back(dtype, (tc_fill){TC_FILL_RANDOM, .seed = SEED}, 1000);
    if (tc_dtype_size(dtype) <= 2)
        read_back(dtype, (tc_fill){TC_FILL_PATTERNS}, INT64_C(1) << 8 * tc_dtype_size(dtype));
    else
        read_back(dtype, (tc_fill){TC_FILL_BITS, .seed = SEED}, 3000);
}
END_TEST

/* ---- Bounds ---- */

/* The values at one end of the bounds. `end` is `low` or `high`. */
static const void *values_at(const tc_array *array, const char *end, tc_arena *arena) {
    size_t bytes = tc_bytes(&array->tensor.type);
    size_t size = tc_dtype_size(tc_dtype_table[array->tensor.type.dtype].part);
    char *values = tc_arena_copy(arena, array->tensor.memory, bytes);
    for (size_t at = 0; array->flags && at < bytes; at += size)
        if (array->flags[at / size] & TC_BOUNDED)
            memcpy(values + at, end + at, size);
    return values;
}

static bool allows_all_of(const tc_array *wide, const tc_array *narrow, tc_arena *arena) {
    tc_dtype dtype = wide->tensor.type.dtype;
    size_t parts = tc_bytes(&wide->tensor.type) / tc_dtype_size(tc_dtype_table[dtype].part);
    for (size_t i = 0; narrow->flags && i < parts; i++) {
        uint8_t lacking = narrow->flags[i] & ~(wide->flags ? wide->flags[i] : 0);
        if ((lacking & (TC_MAY_BE_NAN | TC_NOT_JUDGED)) &&
            !(wide->flags && (wide->flags[i] & TC_NOT_JUDGED)))
            return false;
    }
    return tc_compare(wide, values_at(narrow, narrow->low, arena), NULL).wrong == 0 &&
           tc_compare(wide, values_at(narrow, narrow->high, arena), NULL).wrong == 0;
}

static void observe_bounds(void *context, const tc_observation *seen) {
    survey *s = context;
    tc_arrays precise;
    tc_error error;
    if (seen->refused_by || seen->call->table)
        return;
    OK(tc_evaluate(seen->call, (tc_settings){TC_PROFILE_PRECISE}, &s->arena, &precise, &error));
    for (int32_t i = 0; i < precise.count; i++) {
        const tc_array *wide = seen->outputs.items[i];
        const tc_array *narrow = precise.items[i];
        REQUIRE(tc_compare(wide, wide->tensor.memory, NULL).wrong == 0 &&
                    tc_compare(narrow, wide->tensor.memory, NULL).wrong == 0,
                "the exact value is out of bounds in %s", place_of(s, seen));
        REQUIRE(allows_all_of(wide, narrow, &s->arena), "`precise` allows more in %s",
                place_of(s, seen));
        s->witnesses += !allows_all_of(narrow, wide, &s->arena);
    }
}

static void examine_bounds(survey *s, const tc_case *loaded) {
    tc_error error;
    OK(tc_interpret(loaded, TC_PROFILE_STANDARD, observe_bounds, s, &error));
}

START_TEST(the_exact_value_is_within_precise_bounds_and_those_within_standard_ones)
{ survey_cases(examine_bounds, 10); }
END_TEST

static void observe_carrying(void *context, const tc_observation *seen) {
    survey *s = context;
    tc_arrays unrounded;
    tc_error error;
    if (seen->refused_by || seen->loaded->notes[seen->step].forward < 0 ||
        tc_is_composed(seen->call))
        return;
    OK(tc_evaluate(seen->call, (tc_settings){.unrounded = true}, &s->arena, &unrounded, &error));
    for (int32_t i = 0; i < unrounded.count; i++, s->witnesses++)
        REQUIRE(allows_all_of(seen->outputs.items[i], unrounded.items[i], &s->arena) &&
                    allows_all_of(unrounded.items[i], seen->outputs.items[i], &s->arena),
                "carrying changes the bounds of %s", place_of(s, seen));
}

static void examine_carrying(survey *s, const tc_case *loaded) {
    tc_error error;
    OK(tc_interpret(loaded, TC_PROFILE_STANDARD, observe_carrying, s, &error));
}

/* The judge counts on this where nothing reads a gradient. */
START_TEST(a_gradient_has_the_same_bounds_whether_or_not_it_is_carried_on)
{ survey_cases(examine_carrying, 50); }
END_TEST

/* ---- Inference ---- */

static const tc_tensor *hide_dimensions(void *context, const tc_tensor *tensor) {
    survey *s = context;
    tc_tensor hidden = tc_outline_of(tensor);
    for (int d = 0; d < hidden.type.rank; d++)
        hidden.type.shape[d] = tc_roll(&s->dice, 3) ? hidden.type.shape[d] : TC_UNKNOWN_DIM;
    return tc_arena_copy(&s->arena, &hidden, sizeof hidden);
}

/* As in Paddle, inference takes what is reshaped to have elements, and guesses which unknown
 * dimensions are 1 (squeeze.3). The loader refuses a case in which that turns out wrong. */
static bool is_guessed(const tc_call *call) {
    return strcmp(call->op, "squeeze") == 0 ||
           (strcmp(call->op, "reshape") == 0 && tc_numel(&tc_call_tensor(call, "x")->type) == 0);
}

static void observe_inference(void *context, const tc_observation *seen) {
    survey *s = context;
    for (int round = 0; round < 4 && !seen->refused_by && !is_guessed(seen->call); round++) {
        tc_types types;
        tc_error error;
        tc_status status = tc_infer(tc_call_map(seen->call, &s->arena, hide_dimensions, s),
                                    &s->arena, &types, &error);
        REQUIRE(status != TC_INVALID, "%s is refused: %s", place_of(s, seen), error.message);
        REQUIRE(status != TC_OK || types.count == seen->outputs.count, "%s gives %d outputs",
                place_of(s, seen), types.count);
        for (int32_t i = 0; i < types.count; i++) {
            REQUIRE(tc_type_compatible(&types.items[i], &seen->outputs.items[i]->tensor.type),
                    "%s is inferred as %s", place_of(s, seen),
                    tc_type_text(&s->arena, &types.items[i]));
            s->witnesses += !tc_type_is_known(&types.items[i]);
        }
    }
}

static void examine_inference(survey *s, const tc_case *loaded) {
    tc_error error;
    OK(tc_interpret(loaded, TC_PROFILE_STANDARD, observe_inference, s, &error));
}

/* Inference may decline, as when the number of outputs is unknown, but never contradicts. */
START_TEST(inference_with_unknown_dimensions_agrees_with_the_real_outputs)
{ survey_cases(examine_inference, CASES); }
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_test(tests, a_program_survives_the_wire);
    tcase_add_loop_test(tests, a_printed_value_reads_back_exactly, TC_BOOL, TC_DTYPE_COUNT);
    tcase_add_test(tests, the_exact_value_is_within_precise_bounds_and_those_within_standard_ones);
    tcase_add_test(tests, a_gradient_has_the_same_bounds_whether_or_not_it_is_carried_on);
    tcase_add_test(tests, inference_with_unknown_dimensions_agrees_with_the_real_outputs);
}

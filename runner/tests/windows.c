/* A window of an output has the values and the bounds that the whole output has there. */
#include "judge/ledger.h"

#include <tc/pieces.h>
#include <tc/test.h>

#include <math.h>
#include <string.h>

enum { CALLS = 6, MOST_ELEMENTS = 400 };

/* The scale_grad of a window is judged where an extreme group leaves that of the whole open. */
static bool is_open(const tc_array *whole, int64_t index) {
    tc_dtype dtype = whole->tensor.type.dtype;
    return whole->flags[index] && tc_part_as_double(dtype, whole->low, index) == -INFINITY &&
           tc_part_as_double(dtype, whole->high, index) == INFINITY;
}

static void compare(const char *id, const tc_array *whole, const tc_array *piece, tc_arena *arena) {
    for (int64_t i = piece->window.first; i < piece->window.end; i++) {
        const char *due = tc_allowed_text(arena, whole, i);
        const char *found = tc_allowed_text(arena, piece, i - piece->window.first);
        if (strcmp(due, found) != 0 && !is_open(whole, i))
            ck_abort_msg("%s: element %d allows %s, but %s in a window", id, (int)i, due, found);
    }
}

static void compare_windows(const char *id, const tc_call *call, tc_arena *arena) {
    tc_arrays whole;
    tc_pieces *pieces;
    tc_error error;
    ck_assert(tc_evaluate(call, (tc_settings){0}, arena, &whole, &error) == TC_OK);
    ck_assert(tc_open_pieces(call, 0, (tc_settings){0}, arena, &pieces, &error) == TC_OK);
    for (int32_t i = 0; i < whole.count; i++) {
        int64_t length = call->wanted[i] ? tc_numel(&whole.items[i]->tensor.type) : 0;
        for (int64_t first = 0, step = length / 3 + 1; first < length; first += step) {
            tc_range window = {first, first + step < length ? first + step : length};
            tc_array *piece;
            ck_assert(tc_evaluate_piece(pieces, i, window, arena, &piece, &error) == TC_OK);
            compare(id, whole.items[i], piece, arena);
        }
    }
}

static bool has_only_windows(const char *op) {
    return tc_op_has_windows(op) && !tc_op_has_pieces(op);
}

static bool is_suitable(const tc_step *step) {
    if (!step->call || step->parts || step->error || !has_only_windows(step->call->op))
        return false;
    const tc_type *type = &step->outputs.items[0]->tensor.type;
    return tc_dtype_kind(type->dtype) == TC_KIND_FLOAT && tc_numel(type) > 8;
}

static bool is_small(const tc_program *program) {
    for (int32_t id = 0; id < program->values.count; id++)
        if (!tc_type_is_known(&program->values.items[id]->tensor.type) ||
            tc_numel(&program->values.items[id]->tensor.type) > MOST_ELEMENTS)
            return false;
    return true;
}

static size_t number_of(const char *op) {
    size_t number = 0;
    while (strcmp(tc_op_at(number)->name, op) != 0)
        number++;
    return number;
}

static void observe(void *context, const tc_observation *seen) {
    int *calls = context;
    tc_arena arena = {0};
    if (is_suitable(&seen->loaded->program.steps[seen->step]) &&
        calls[number_of(seen->call->op)]++ < CALLS)
        compare_windows(seen->loaded->entry->id, seen->call, &arena);
    tc_arena_free(&arena);
}

static bool is_wanted(const tc_program *program, const int *calls) {
    for (int32_t i = 0; i < program->step_count && !program->tests_graph && is_small(program); i++)
        if (is_suitable(&program->steps[i]) && calls[number_of(program->steps[i].call->op)] < CALLS)
            return true;
    return false;
}

START_TEST(windows_agree_with_the_whole)
{
    enum { SPREAD = 7919 }; /* a prime, by which the sample of each op comes from many cases */
    static const char *const folders[] = {"activation", "conv", "linalg", "norm", "optimizer"};
    tc_arena lasting = {0};
    tc_suite suite = {&lasting};
    tc_error error;
    int *calls = TC_NEW(&lasting, int, tc_op_count());
    for (size_t i = 0; i < TC_COUNT(folders); i++)
        ck_assert(tc_suite_add(&suite,
                               tc_format(&lasting, TC_TESTS_DIR "/../../cases/%s", folders[i]),
                               &error) == TC_OK);
    for (size_t i = 0; i < suite.count; i++) {
        tc_arena arena = {0};
        tc_case loaded;
        if (tc_load_case(&suite.entries[i * SPREAD % suite.count], &arena, &loaded, &error) !=
                TC_OK ||
            (is_wanted(&loaded.program, calls) &&
             tc_interpret(&loaded, TC_PROFILE_STANDARD, observe, calls, &error) != TC_OK))
            ck_abort_msg("%s", error.message);
        tc_arena_free(&arena);
    }
    for (size_t i = 0; i < tc_op_count(); i++)
        ck_assert_msg(calls[i] || !has_only_windows(tc_op_at(i)->name),
                      "no case calls %s on small tensors", tc_op_at(i)->name);
    tc_arena_free(&lasting);
    tc_reference_leave_thread();
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_test(tests, windows_agree_with_the_whole);
}

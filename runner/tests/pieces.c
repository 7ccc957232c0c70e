/* Judging in pieces agrees with the ordinary reference, on calls of every op that has pieces. They
 * are taken from the shipped suite, and their inputs are made to repeat. */
#include "loader/suite.h"

#include <tc/pieces.h>
#include <tc/test.h>

#include <string.h>

enum {
    PERIOD = 3,
    WINDOW = 41,
    MAX_ELEMENTS = 400, /* of a tensor */
    CALLS = 24,         /* of each op, at most */
    SPOILED_CALLS = 3,  /* of those, in which each element in turn is made wrong */
};

static tc_arena arena;

static const tc_tensor *as_periodic(void *context, const tc_tensor *tensor) {
    (void)context;
    const tc_source *given = tc_value_of(tensor)->source;
    tc_source source = given && !given->like ? *given : (tc_source){.fill.seed = 1};
    source.fill.period = PERIOD;
    tc_array *array =
        tc_array_of(&arena, &tensor->type, tc_source_elements(&source, &tensor->type, &arena));
    array->period = tc_numel(&tensor->type) > PERIOD ? PERIOD : 0;
    return &array->tensor;
}

static const tc_tensor *spelled_out(void *context, const tc_tensor *tensor) {
    (void)context;
    void *elements = tc_arena_alloc(&arena, tc_bytes(&tensor->type));
    tc_tile(tensor->memory, PERIOD * tc_dtype_size(tensor->type.dtype), 0, tc_bytes(&tensor->type),
            elements);
    return &tc_array_of(&arena, &tensor->type, elements)->tensor;
}

static const char *element_at(const tc_array *array, const void *elements, int64_t index) {
    return (const char *)elements + (size_t)index * tc_dtype_size(array->tensor.type.dtype);
}

static tc_range window_of(const tc_array *whole, int64_t index, int64_t length) {
    int64_t first = index / length * length, end = tc_numel(&whole->tensor.type);
    return (tc_range){first, first + length < end ? first + length : end};
}

static tc_comparison compare(tc_pieces *pieces, int32_t output, const tc_array *whole,
                             tc_range window, const void *actual) {
    tc_comparison found;
    tc_error error;
    if (tc_compare_piece(pieces, output, window, element_at(whole, actual, window.first), NULL,
                         NULL, &found, &error) != TC_OK)
        ck_abort_msg("%s", error.message);
    return found;
}

/* Check's assertions each write to a file, so loops use only ck_abort_msg. */
static void check_bounds(const char *id, tc_pieces *pieces, int32_t output, const tc_array *whole) {
    int64_t blunt = 0;
    for (int64_t first = 0; first < tc_numel(&whole->tensor.type); first += WINDOW) {
        tc_range window = window_of(whole, first, WINDOW);
        tc_array *piece;
        tc_error error;
        ck_assert(tc_evaluate_piece(pieces, output, window, &arena, &piece, &error) == TC_OK);
        for (int64_t i = first; i < window.end; i++)
            if (strcmp(tc_allowed_text(&arena, piece, i - first),
                       tc_allowed_text(&arena, whole, i)) != 0)
                ck_abort_msg("%s: element %d has other bounds in a piece", id, (int)i);
        blunt += compare(pieces, output, whole, window, whole->tensor.memory).blunt;
    }
    ck_assert_int_eq(blunt, tc_compare(whole, whole->tensor.memory, NULL).blunt);
}

/* A result that repeats along an axis where the right one does not must not slip through. */
static void check_echoes(const char *id, tc_pieces *pieces, int32_t output, const tc_array *whole) {
    const tc_tensor *tensor = &whole->tensor;
    tc_range all = {0, tc_numel(&tensor->type)};
    for (int d = 0; d < tensor->type.rank; d++) {
        char *actual = tc_arena_copy(&arena, tensor->memory, tc_bytes(&tensor->type));
        for (int64_t i = 0; i < all.end; i++)
            if (i / tensor->strides[d] % tensor->type.shape[d] >= PERIOD)
                memcpy((char *)element_at(whole, actual, i),
                       element_at(whole, actual, i - PERIOD * tensor->strides[d]),
                       tc_dtype_size(tensor->type.dtype));
        ck_assert_msg(compare(pieces, output, whole, all, actual).wrong ==
                          tc_compare(whole, actual, NULL).wrong,
                      "%s: axis %d does not repeat", id, d);
    }
}

/* Errors that repeat are marked in the stretches that are never evaluated too. */
static void check_marks(const char *id, tc_pieces *pieces, int32_t output, const tc_array *whole) {
    const tc_type *type = &whole->tensor.type;
    int64_t count = tc_numel(type);
    char *actual = tc_arena_copy(&arena, whole->tensor.memory, tc_bytes(type));
    for (int64_t i = 0; i < count; i += PERIOD)
        ((char *)element_at(whole, actual, i + 1))[-1] ^= 1;
    uint8_t *due = TC_NEW(&arena, uint8_t, count), *marks = TC_NEW(&arena, uint8_t, count);
    tc_mark_wrong(whole, actual, NULL, due);
    ck_assert(tc_compare_piece(pieces, output, (tc_range){0, count}, actual, NULL, marks,
                               &(tc_comparison){0}, &(tc_error){0}) == TC_OK);
    ck_assert_msg(memcmp(marks, due, (size_t)count) == 0, "%s has other marks in a piece", id);
}

/* Gives how many of the spoiled elements were wrong. */
static int64_t check_spoiled(const char *id, tc_pieces *pieces, int32_t output,
                             const tc_array *whole) {
    const tc_type *type = &whole->tensor.type;
    char *actual = tc_arena_copy(&arena, whole->tensor.memory, tc_bytes(type));
    int64_t wrong = 0;
    for (int64_t i = 0; i < tc_numel(type); i++) {
        char *top = (char *)element_at(whole, actual, i + 1) - 1;
        *top ^= 1;
        tc_comparison due = tc_compare(whole, actual, NULL);
        tc_comparison found = compare(pieces, output, whole, window_of(whole, i, WINDOW), actual);
        if (found.wrong != due.wrong || (found.wrong && found.worst != i))
            ck_abort_msg("%s: element %d is judged otherwise in a piece", id, (int)i);
        wrong += found.wrong;
        *top ^= 1;
    }
    return wrong;
}

typedef struct record {
    int calls;
    int64_t caught;
} record;

static void check_call(const char *id, const tc_call *call, record *seen) {
    const tc_call *periodic = tc_call_map(call, &arena, as_periodic, NULL);
    tc_arrays wholes;
    tc_pieces *pieces;
    tc_error error;
    tc_status status = tc_evaluate(tc_call_map(periodic, &arena, spelled_out, NULL),
                                   (tc_settings){0}, &arena, &wholes, &error);
    if (status == TC_INVALID && (tc_op_find(call->op)->traits & TC_CHECKS_DATA))
        return; /* its indices come from another step, and random ones do not fit */
    ck_assert_msg(status == TC_OK, "%s: %s", id, error.message);
    ck_assert(tc_open_pieces(periodic, PERIOD, (tc_settings){0}, &arena, &pieces, &error) == TC_OK);
    for (int32_t i = 0; i < wholes.count; i++) {
        if (!call->wanted[i] || tc_numel(&wholes.items[i]->tensor.type) == 0)
            continue;
        check_bounds(id, pieces, i, wholes.items[i]);
        check_echoes(id, pieces, i, wholes.items[i]);
        check_marks(id, pieces, i, wholes.items[i]);
        if (seen->calls < SPOILED_CALLS)
            seen->caught += check_spoiled(id, pieces, i, wholes.items[i]);
    }
    seen->calls++;
}

typedef struct sizes {
    bool small, long_enough; /* all tensors are; one axis is, to repeat twice */
} sizes;

static const tc_tensor *measure(void *context, const tc_tensor *tensor) {
    sizes *s = context;
    const tc_type *type = &tensor->type;
    s->small = s->small && tc_type_is_known(type) && tc_numel(type) <= MAX_ELEMENTS;
    for (int d = 0; d < type->rank; d++)
        s->long_enough = s->long_enough || (type->shape[d] >= 2 * PERIOD && tc_numel(type) > 0);
    return tensor;
}

static bool is_suitable(const tc_step *step, tc_arena *scratch) {
    if (!step->call || step->parts || step->error || !tc_op_has_pieces(step->call->op))
        return false;
    sizes s = {.small = true};
    tc_call_map(step->call, scratch, measure, &s);
    for (int32_t i = 0; i < step->outputs.count; i++)
        measure(&s, &step->outputs.items[i]->tensor);
    for (int32_t i = 0; i < step->call->attr_count; i++)
        s.small = s.small && tc_attr_is_known(step->call->attrs[i]);
    return s.small && s.long_enough;
}

static record *record_of(record *records, const char *op) {
    size_t i = 0;
    while (strcmp(tc_op_at(i)->name, op) != 0)
        i++;
    return &records[i];
}

START_TEST(pieces_agree_with_the_whole)
{
    enum { SPREAD = 7919 }; /* a prime, by which the sample of each op comes from many cases */
    tc_arena lasting = {0};
    tc_suite suite = {&lasting};
    tc_error error;
    record *records = TC_NEW(&lasting, record, tc_op_count());
    ck_assert(tc_suite_add(&suite, TC_TESTS_DIR "/../../cases", &error) == TC_OK);
    for (size_t i = 0; i < suite.count; i++) {
        const tc_entry *entry = &suite.entries[i * SPREAD % suite.count];
        if (entry->tier != TC_TIER_QUICK || tc_entry_matches(entry, "graph/*"))
            continue;
        tc_arena scratch = {0};
        tc_case loaded;
        if (tc_load_case(entry, &scratch, &loaded, &error) != TC_OK)
            ck_abort_msg("%s", error.message);
        for (int32_t j = 0; j < loaded.program.step_count; j++) {
            const tc_step *step = &loaded.program.steps[j];
            record *seen = is_suitable(step, &scratch) ? record_of(records, step->call->op) : NULL;
            if (seen && seen->calls < CALLS)
                check_call(entry->id, step->call, seen);
            tc_arena_free(&arena);
        }
        tc_arena_free(&scratch);
    }
    for (size_t i = 0; i < tc_op_count(); i++)
        ck_assert_msg(records[i].caught || !tc_op_has_pieces(tc_op_at(i)->name),
                      "no case calls %s on small tensors with an axis of 6", tc_op_at(i)->name);
    tc_arena_free(&lasting);
    tc_reference_leave_thread();
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_test(tests, pieces_agree_with_the_whole);
}

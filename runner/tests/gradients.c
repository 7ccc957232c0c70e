/* Proves every gradient, with its VJP rule, against central differences of the forward formula.
 * Nothing is rounded: at 128 bits, a step of 2^-44 leaves errors near 1e-25. */
#include "array.h"
#include "judge/ledger.h"

#include <tc/test.h>

#define OK(call) ck_assert_msg((call) == TC_OK, "%s", error.message)

enum { STEP_EXPONENT = -44 };

static tc_real *part_of(tc_number *number, int part) {
    return part ? &number->im.exact : &number->re.exact;
}

/* The program's arrays, with one part of one element of `leaf` moved by `sign` steps. */
static tc_ledger run(const tc_case *loaded, const tc_value *leaf, int64_t at, int sign,
                     tc_arena *arena) {
    const tc_program *program = &loaded->program;
    tc_ledger ledger = tc_ledger_for(program, arena);
    for (int32_t id = 0; id < program->values.count; id++) {
        const tc_value *value = program->values.items[id];
        const tc_array *source = value->source ? tc_ledger_get(&ledger, value) : NULL;
        if (source) {
            ledger.arrays[id] = tc_array_new(arena, tc_type_of(source), true);
            tc_move(ledger.arrays[id], 0, source, 0, tc_length(source));
        }
    }
    if (leaf) {
        tc_number *moved = &ledger.arrays[leaf->id]->numbers[at / 2];
        tc_real step =
            tc_real_mul(tc_real_of_int(sign), tc_real_power_of_two(STEP_EXPONENT), MPFR_RNDN);
        *(at % 2 ? &moved->im : &moved->re) =
            tc_point(tc_real_add(*part_of(moved, (int)(at % 2)), step, MPFR_RNDN));
    }
    for (int32_t i = 0; i < program->step_count && !(leaf && program->steps[i].backward); i++) {
        const tc_step *step = &program->steps[i];
        tc_arrays outputs = {0};
        tc_error error;
        if (step->call && tc_evaluate(tc_ledger_bind(&ledger, step->call, arena),
                                      (tc_settings){.unrounded = true}, arena, &outputs, &error))
            ck_abort_msg("%s", error.message);
        for (int32_t j = 0; j < outputs.count; j++)
            ledger.arrays[step->outputs.items[j]->id] = outputs.items[j];
    }
    return ledger;
}

/* Σ Re(conj(seed)·root), whose gradient the backward pass claims to give (rule G3). */
static tc_real loss(const tc_case *loaded, const tc_backward *backward, const tc_value *leaf,
                    int64_t at, int sign) {
    tc_arena arena = {0};
    tc_ledger ledger = run(loaded, leaf, at, sign, &arena);
    tc_real total = tc_real_of_int(0);
    for (int32_t r = 0; r < backward->roots.count; r++) {
        tc_array *root = ledger.arrays[backward->roots.items[r]->id];
        tc_array *seed = ledger.arrays[backward->seeds.items[r]->id];
        for (int64_t i = 0; i < tc_length(root); i++)
            for (int part = 0; part < tc_parts(tc_type_of(root)->dtype); part++)
                total = tc_real_add(total,
                                    tc_real_mul(*part_of(&root->numbers[i], part),
                                                *part_of(&seed->numbers[i], part), MPFR_RNDN),
                                    MPFR_RNDN);
    }
    tc_arena_free(&arena);
    return total;
}

static double as_double(tc_real x) {
    uint64_t bits = tc_encode(TC_FLOAT64, tc_real_binary(x));
    return tc_part_as_double(TC_FLOAT64, &bits, 0);
}

static void prove_leaf(const tc_case *loaded, const tc_backward *backward, const tc_value *leaf,
                       tc_array *gradient) {
    for (int64_t at = 0; at < 2 * tc_length(gradient);
         at += 3 - tc_parts(leaf->tensor.type.dtype)) {
        tc_real rise = tc_real_add(loss(loaded, backward, leaf, at, 1),
                                   tc_real_neg(loss(loaded, backward, leaf, at, -1)), MPFR_RNDN);
        tc_real slope = tc_real_mul(rise, tc_real_power_of_two(-STEP_EXPONENT - 1), MPFR_RNDN);
        tc_real claimed = *part_of(&gradient->numbers[at / 2], (int)(at % 2));
        double off = as_double(tc_real_abs(tc_real_add(slope, tc_real_neg(claimed), MPFR_RNDN)));
        ck_assert_msg(off <= 1e-20, "%s: the gradient of %s is %g where differences give %g",
                      loaded->entry->id, leaf->name, as_double(claimed), as_double(slope));
    }
}

/* True if the sample differentiates the op in that dtype. */
static bool prove_sample(const tc_entry *entry, const tc_op *op, tc_dtype dtype) {
    tc_arena arena = {0};
    tc_case loaded;
    tc_error error;
    OK(tc_load_case(entry, &arena, &loaded, &error));
    const tc_step *first = &loaded.program.steps[0];
    const tc_step *last = first + 1 + first->parts;
    bool applies = strcmp(first->call->op, op->name) == 0 && tc_call_dtype(first->call) == dtype;
    if (applies) {
        ck_assert_msg(last->backward && last->outputs.count, "%s has no gradient", entry->id);
        tc_ledger ledger = run(&loaded, NULL, 0, 0, &arena);
        for (int32_t i = 0; i < last->outputs.count; i++)
            prove_leaf(&loaded, last->backward, last->backward->leaves.items[i],
                       tc_ledger_get(&ledger, last->outputs.items[i]));
    }
    tc_arena_free(&arena);
    return applies;
}

START_TEST(every_gradient_agrees_with_central_differences)
{
    const tc_op *op = tc_op_at((size_t)_i / 2);
    tc_dtype dtype = _i % 2 ? TC_COMPLEX128 : TC_FLOAT64;
    tc_arena arena = {0};
    tc_suite samples = {&arena};
    tc_error error;
    OK(tc_suite_add(&samples, TC_TESTS_DIR "/gradients.json", &error));
    int proved = 0;
    for (size_t i = 0; i < samples.count; i++)
        proved += prove_sample(&samples.entries[i], op, dtype);
    ck_assert_msg((proved > 0) == (tc_op_has_gradient(op) && (op->dtypes & TC_ONLY(dtype))),
                  "gradients.json has no sample of %s in %s", op->name, tc_dtype_name(dtype));
    tc_arena_free(&arena);
    tc_reference_leave_thread();
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_gradient_agrees_with_central_differences, 0,
                        2 * (int)tc_op_count());
}

/* Proves every gradient, with its VJP rule, against central differences of the forward formula, and
 * every second derivative against those of the gradient.
 * Nothing is rounded: at 128 bits, a step of 2^-44 leaves errors near 1e-25. */
#include "array.h"
#include "judge/ledger.h"

#include <tc/test.h>
#include <tc/vjp.h>

#define OK(call) ck_assert_msg((call) == TC_OK, "%s", error.message)

enum { STEP_EXPONENT = -44 };

static tc_real *part_of(tc_number *number, int part) {
    return part ? &number->im.exact : &number->re.exact;
}

/* The pass that is to be proved. */
static const tc_step *last_pass(const tc_case *loaded) {
    const tc_step *step = &loaded->program.steps[loaded->program.step_count - 1];
    while (step > loaded->program.steps && !step->backward)
        step--;
    ck_assert_msg(step->backward && step->outputs.count, "%s has no gradient", loaded->entry->id);
    return step;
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
    const tc_step *end = leaf ? last_pass(loaded) : program->steps + program->step_count;
    for (const tc_step *step = program->steps; step < end; step++) {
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
        tc_array *root = tc_ledger_get(&ledger, backward->roots.items[r]);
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

static void prove_pass(const tc_case *loaded, tc_arena *arena) {
    const tc_step *pass = last_pass(loaded);
    tc_ledger ledger = run(loaded, NULL, 0, 0, arena);
    for (int32_t i = 0; i < pass->outputs.count; i++)
        prove_leaf(loaded, pass->backward, pass->backward->leaves.items[i],
                   tc_ledger_get(&ledger, pass->outputs.items[i]));
}

/* ---- Second derivatives, on the same samples ---- */

enum { EVERY_LEAF = -1 };

/* A case in the making: what goes in place of a sample's backward step. */
typedef struct sequel {
    tc_text tensors, steps;
    tc_text roots, seeds; /* of its last pass */
    int count;
} sequel;

static void append_name(tc_text *list, const char *name) {
    tc_text_printf(list, "%s\"%s\"", list->length ? ", " : "", name);
}

static void add_root(sequel *s, const char *name, const tc_type *type) {
    const char *seed = tc_format(s->tensors.arena, "seed-%d", s->count);
    append_name(&s->roots, name);
    append_name(&s->seeds, seed);
    tc_text_printf(&s->tensors,
                   "%s\"%s\": {\"dtype\": \"%s\", \"fill\": \"random\", \"shape\": %s}",
                   s->count++ ? ", " : "", seed, tc_dtype_name(type->dtype),
                   strchr(tc_type_text(s->tensors.arena, type), '['));
}

/* The sample's pass as a `grad` of the leaf `asked`, and then a pass from the gradient of the leaf
 * `followed`. Each leaf and seed is a root of that too, so a derivative that is left out shows as
 * 0. */
static const char *write_sequel(const tc_backward *first, int asked, int followed,
                                tc_arena *arena) {
    sequel s = {{arena}, {arena}, {arena}, {arena}};
    tc_text roots = {arena}, seeds = {arena}, inputs = {arena};
    for (int32_t i = 0; i < first->roots.count; i++) {
        const tc_value *seed = first->seeds.items[i];
        append_name(&roots, first->roots.items[i]->name);
        if (seed->source->like)
            continue;
        append_name(&seeds, seed->name);
        add_root(&s, seed->name, &seed->tensor.type);
        tc_text_printf(&s.steps,
                       "{\"do\": \"set_stop_gradient\", \"of\": \"%s\", \"value\": false}, ",
                       seed->name);
    }
    for (int32_t i = 0, result = 0; i < first->leaves.count; i++) {
        const tc_value *leaf = first->leaves.items[i];
        add_root(&s, leaf->name, &leaf->tensor.type);
        if (asked != EVERY_LEAF && asked != i)
            continue;
        append_name(&inputs, leaf->name);
        if (followed == EVERY_LEAF || followed == i)
            add_root(&s, tc_format(arena, "slope-%d", result), &leaf->tensor.type);
        result++;
    }
    return tc_format(arena,
                     "{\"tensors\": {%s}, \"steps\": [%s"
                     "{\"do\": \"grad\", \"roots\": [%s], \"seeds\": [%s], \"inputs\": [%s], "
                     "\"create_graph\": true, \"out\": [\"slope-*\"]}, "
                     "{\"do\": \"backward\", \"roots\": [%s], \"seeds\": [%s]}]}",
                     s.tensors.data, tc_text_string(&s.steps), roots.data, tc_text_string(&seeds),
                     inputs.data, s.roots.data, s.seeds.data);
}

/* Puts the items of more[key] in place of the last `dropped` ones of sample[key]. */
static void splice(tc_json *sample, const tc_json *more, const char *key, int32_t dropped,
                   tc_arena *arena) {
    tc_json *member = (tc_json *)tc_json_get(sample, key);
    const tc_json *added = tc_json_get(more, key);
    int32_t kept = member->count - dropped;
    tc_json *items = TC_NEW(arena, tc_json, kept + added->count);
    for (int32_t i = 0; i < kept + added->count; i++)
        items[i] = i < kept ? member->items[i] : added->items[i - kept];
    member->items = items;
    member->count = kept + added->count;
}

static void prove_sequel(const tc_case *sample, int asked, int followed, tc_arena *arena) {
    const char *text = write_sequel(last_pass(sample)->backward, asked, followed, arena);
    tc_entry entry = *sample->entry;
    tc_json json = *entry.json;
    tc_json more;
    tc_case loaded;
    tc_error error;
    OK(tc_json_parse("the sequel", text, strlen(text), arena, &more, &error));
    json.items = tc_arena_copy(arena, json.items, (size_t)json.count * sizeof json);
    splice(&json, &more, "tensors", 0, arena);
    splice(&json, &more, "steps", 1, arena);
    entry.json = &json;
    entry.id = tc_format(arena, "%s, differentiated again", entry.id);
    OK(tc_load_case(&entry, arena, &loaded, &error));
    prove_pass(&loaded, arena);
}

/* A rule branches on which gradients were made, and on which of them are used. */
static void prove_second_derivatives(const tc_case *sample, tc_arena *arena) {
    int32_t leaves = last_pass(sample)->backward->leaves.count;
    prove_sequel(sample, EVERY_LEAF, EVERY_LEAF, arena);
    for (int32_t i = 0; i < leaves && leaves > 1; i++) {
        prove_sequel(sample, EVERY_LEAF, i, arena);
        prove_sequel(sample, i, i, arena);
    }
}

/* ---- The catalogue ---- */

/* True if the sample differentiates the op in that dtype. */
static bool prove_sample(const tc_entry *entry, const tc_op *op, tc_dtype dtype) {
    tc_arena arena = {0};
    tc_case loaded;
    tc_error error;
    OK(tc_load_case(entry, &arena, &loaded, &error));
    const tc_call *first = loaded.program.steps[0].call;
    bool applies = strcmp(first->op, op->name) == 0 && tc_call_dtype(first) == dtype;
    if (applies)
        prove_pass(&loaded, &arena);
    if (applies && tc_op_has_second_derivative(op))
        prove_second_derivatives(&loaded, &arena);
    tc_arena_free(&arena);
    return applies;
}

START_TEST(every_gradient_agrees_with_central_differences)
{
    const tc_op *op = tc_op_at((size_t)_i / 2);
    tc_dtype dtype = _i % 2 ? TC_COMPLEX128 : TC_FLOAT64;
    if (!tc_op_is_under_test(op))
        return;
    tc_arena arena = {0};
    tc_suite samples = {&arena};
    tc_error error;
    OK(tc_suite_add(&samples, TC_TESTS_DIR "/gradients", &error));
    int proved = 0;
    for (size_t i = 0; i < samples.count; i++)
        proved += prove_sample(&samples.entries[i], op, dtype);
    bool is_derivative = tc_op_has_gradient(op) && !(op->traits & TC_SURROGATE_GRADIENT);
    ck_assert_msg((proved > 0) == (is_derivative && (op->dtypes & TC_ONLY(dtype))),
                  "gradients/ has no sample of %s in %s", op->name, tc_dtype_name(dtype));
    tc_arena_free(&arena);
    tc_reference_leave_thread();
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_gradient_agrees_with_central_differences, 0,
                        2 * (int)tc_op_count());
}

/* What the fuzzer generates: all of the catalogue, and all kinds of step and of tensor. */
#include "fuzz/generate.h"

#include <tc/table.h>
#include <tc/test.h>

#include <stdlib.h>

enum { SEED = 1, CASES_PER_OP = 120, MOST_PER_OP = 600, LONGER_CASES = 400, NOT_TRIVIAL = 8 };

static tc_arena arena;
static tc_names seen = {&arena};

static void note(const char *what, const char *detail) {
    tc_arena scratch = {0};
    const char *feature = tc_format(&scratch, "%s %s", what, detail);
    if (!tc_names_get(&seen, feature))
        tc_names_put(&seen, tc_format(&arena, "%s", feature), &seen);
    tc_arena_free(&scratch);
}

static void demand(tc_text *missing, const char *what, const char *detail) {
    const char *feature = tc_format(&arena, "%s %s", what, detail);
    if (!tc_names_get(&seen, feature))
        tc_text_printf(missing, "%s\n", feature);
}

/* ---- What a case has ---- */

/* Calls on a few elements would suit nearly any op, and so say little of the generator. */
static const tc_tensor *measure(void *is_large, const tc_tensor *tensor) {
    *(bool *)is_large |= tc_type_is_known(&tensor->type) && tc_numel(&tensor->type) >= NOT_TRIVIAL;
    return tensor;
}

static bool is_trivial(const tc_step *step, tc_arena *scratch) {
    if (tc_op_find(step->call->op)->traits & TC_ONE_ELEMENT_OUTPUTS)
        return false; /* it has no larger calls */
    /* What an op makes of single numbers, as `arange` does, may have no size until it runs. */
    bool is_large = (tc_op_find(step->call->op)->traits & TC_ONE_ELEMENT_INPUTS) &&
                    step->outputs.count && !tc_type_is_known(&step->outputs.items[0]->tensor.type);
    tc_call_map(step->call, scratch, measure, &is_large);
    for (int32_t i = 0; i < step->outputs.count; i++)
        measure(&is_large, &step->outputs.items[i]->tensor);
    return !is_large;
}

static void note_call(const tc_step *step, bool differentiated, tc_arena *scratch) {
    const tc_call *call = step->call;
    const tc_op *op = tc_op_find(call->op);
    note(op->name, tc_dtype_name(tc_call_dtype(call)));
    if (step->error || is_trivial(step, scratch))
        return;
    note(op->name, "on more than a few elements");
    if (differentiated)
        note(op->name, "with its gradient");
    if (call->inplace)
        note(op->name, "in place");
    for (int32_t i = 0; i < call->input_count; i++)
        if (call->inputs[i].count)
            note(op->name, tc_format(scratch, "with the input %s", op->inputs[i].name));
    for (int32_t i = 0; i < call->attr_count; i++) {
        const tc_attr *attr = call->attrs[i];
        if (!tc_attr_is_known(attr))
            note(op->name, tc_format(scratch, "with a tensor for %s", op->attrs[i].name));
        else if (!tc_attr_is_default(attr, &op->attrs[i]))
            note(op->name, tc_format(scratch, "with %s", op->attrs[i].name));
    }
}

static void note_step(const tc_case *loaded, int32_t index, tc_arena *scratch) {
    const tc_step *step = &loaded->program.steps[index];
    bool differentiated = false;
    for (int32_t i = index; i <= index + step->parts; i++)
        differentiated |= loaded->notes[i].differentiated;
    if (step->call)
        note_call(step, differentiated, scratch);
    else if (index + 1 < loaded->program.step_count || !loaded->modes[TC_MODE_EAGER])
        note("step", tc_action_name(step->action)); /* and not the loader's last `release` */
    if (step->backward && step->backward->create_graph && !step->error)
        note("pass", "with create_graph");
    if (step->backward && step->error)
        note("pass", "that is refused");
}

static void note_case(const tc_case *loaded, tc_arena *scratch) {
    const tc_program *program = &loaded->program;
    for (int32_t i = 0; i < program->step_count; i++)
        note_step(loaded, i, scratch);
    for (int32_t id = 0; id < program->values.count; id++) {
        const tc_value *value = program->values.items[id];
        if (value->table)
            note("optimizer", tc_optimizer_names[value->table->config.optimizer]);
        if (!value->source || value->source->like)
            continue;
        note("rank", tc_format(scratch, "%d", value->tensor.type.rank));
        note("layout", tc_format(scratch, "%d", value->source->layout));
        note("tensor", tc_numel(&value->tensor.type) ? "with elements" : "that is empty");
        note("tensor", value->source->fill.kind == TC_FILL_SPECIAL ? "with special values" : "");
        note("tensor", value->tensor.lod ? "with a LoD" : "");
    }
}

/* ---- What the cases must have between them ---- */

static void demand_op(tc_text *missing, const tc_op *op) {
    demand(missing, op->name, "on more than a few elements");
    if (op->forward || (op->traits & TC_ONLY_A_GRADIENT))
        return;
    if (tc_op_has_gradient(op))
        demand(missing, op->name, "with its gradient");
    if (tc_op_has_inplace(op))
        demand(missing, op->name, "in place");
    for (int dtype = 0; dtype < TC_DTYPE_COUNT; dtype++)
        if (op->dtypes & TC_ONLY(dtype))
            demand(missing, op->name, tc_dtype_name((tc_dtype)dtype));
    for (const tc_port *port = op->inputs; port->name; port++)
        demand(missing, op->name, tc_format(&arena, "with the input %s", port->name));
    for (const tc_attr_spec *spec = op->attrs; spec->name; spec++) {
        if (spec->kind != TC_ATTR_STRING && !(spec->flags & TC_ONLY_DEFAULT))
            demand(missing, op->name, tc_format(&arena, "with %s", spec->name));
        if (spec->flags & TC_AS_TENSOR)
            demand(missing, op->name, tc_format(&arena, "with a tensor for %s", spec->name));
    }
}

static void demand_all(tc_text *missing) {
    for (size_t i = 0; i < tc_op_count(); i++)
        if (tc_op_is_under_test(tc_op_at(i)))
            demand_op(missing, tc_op_at(i));
    if (getenv("TC_OPS"))
        return;
    for (int action = TC_DO_CALL + 1; action < TC_ACTION_COUNT; action++)
        demand(missing, "step", tc_action_name((tc_action)action));
    for (const char *const *name = tc_optimizer_names; *name; name++)
        demand(missing, "optimizer", *name);
    for (int rank = 0; rank <= TC_MAX_RANK; rank++)
        demand(missing, "rank", tc_format(&arena, "%d", rank));
    for (int layout = 0; layout < TC_LAYOUT_COUNT; layout++)
        demand(missing, "layout", tc_format(&arena, "%d", layout));
    demand(missing, "pass", "with create_graph");
    demand(missing, "pass", "that is refused");
    demand(missing, "tensor", "that is empty");
    demand(missing, "tensor", "with special values");
    demand(missing, "tensor", "with a LoD");
}

static bool lacks_something(const tc_op *op) {
    tc_text missing = {&arena};
    demand_op(&missing, op);
    return missing.length > 0;
}

/* Among thousands of demands some are missed by chance, so an op that lacks one gets more turns. */
static bool is_a_call(int64_t number, tc_arena *scratch) {
    const char *id = tc_generated_id(scratch, SEED, number);
    const char *subject = strchr(id, '/') + 1;
    const tc_op *op = tc_op_find(tc_format(scratch, "%.*s", (int)strcspn(subject, "/"), subject));
    return op && tc_op_is_under_test(op) &&
           (number <= CASES_PER_OP * (int64_t)tc_op_count() || lacks_something(op));
}

/* Each case is loaded from its text, so the writer is held to all of them too. */
START_TEST(everything_is_generated)
{
    for (int64_t number = 1; number <= MOST_PER_OP * (int64_t)tc_op_count(); number++) {
        tc_arena scratch = {0};
        tc_json json;
        tc_case loaded;
        tc_error error;
        if (((number <= LONGER_CASES && !getenv("TC_OPS")) || is_a_call(number, &scratch)) &&
            tc_generate(&scratch, SEED, number, &json)) {
            const char *text = tc_case_file_text(&scratch, &json);
            ck_assert_msg(tc_json_parse("case", text, strlen(text), &scratch, &json, &error) ==
                                  TC_OK &&
                              tc_load_draft(tc_json_get(&json, "cases")->items, NULL, &scratch,
                                            &loaded, &error) == TC_OK,
                          "%s", error.message);
            note_case(&loaded, &scratch);
        }
        tc_arena_free(&scratch);
    }
    tc_text missing = {&arena};
    demand_all(&missing);
    ck_assert_msg(!missing.length,
                  "never generated; an op may need a hint in fuzz/hints/:\n%.3000s", missing.data);
    tc_arena_free(&arena);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_test(tests, everything_is_generated);
}

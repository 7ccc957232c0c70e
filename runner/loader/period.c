/* A case with a "period", whose outputs are judged in pieces as they arrive and are not kept. */
#include "loader/builder.h"

#include <tc/pieces.h>

enum { MAX_PERIOD = 65535 };
/* Of 12 GiB, the rest is for the runner and for the backend's own needs. */
static const size_t max_bytes = (size_t)10 << 30;

tc_status tc_read_period(tc_builder *b, const tc_json *json) {
    int64_t *period = &b->loaded->program.period;
    TC_TRY(tc_json_integer(json, 3, MAX_PERIOD, period, b->error));
    if (json && *period % 2 == 0)
        return tc_json_fail(json, b->error,
                            "a period is odd, so that an index that wraps finds another value");
    return TC_OK;
}

/* NULL, or why a call cannot be judged in pieces. */
static const char *obstacle_of_call(const tc_step *step, tc_arena *arena) {
    const tc_call *call = step->call;
    const tc_op *op = tc_op_find(call->op);
    if (step->error)
        return "it is to be refused";
    if (step->parts)
        return "it is a composition, or needs promotion";
    if (!tc_op_has_pieces(call->op))
        return tc_format(arena, "the reference evaluates %s only whole", call->op);
    for (int32_t i = 0; i < call->attr_count; i++)
        if (!tc_attr_is_known(call->attrs[i]))
            return tc_format(arena, "`%s` is a tensor", call->attrs[i]->name);
    for (int32_t i = 0; i < call->input_count; i++) {
        for (int32_t j = 0; j < call->inputs[i].count && !(op->inputs[i].flags & TC_META); j++) {
            const tc_value *input = tc_value_of(call->inputs[i].tensors[j]);
            if (!input->source)
                return tc_format(arena, "it reads %s, the output of another step", input->name);
            if (input->source->layout > TC_LAYOUT_MISALIGNED)
                return tc_format(arena, "%s is strided", input->name);
        }
    }
    return NULL;
}

static const char *obstacle_to_pieces(const tc_case *loaded, tc_arena *arena, const tc_json **at) {
    const tc_program *program = &loaded->program;
    for (int32_t i = 0; i < program->step_count; i++) {
        const tc_step *step = &program->steps[i];
        const char *obstacle = step->call ? obstacle_of_call(step, arena) : NULL;
        if (!step->call && step->action != TC_DO_BACKWARD)
            obstacle = "it is neither a call nor a `backward`";
        *at = loaded->notes[i].json;
        if (obstacle)
            return obstacle;
    }
    return program->tests_graph ? "the case tests the graph" : NULL;
}

static bool fits_in_memory(const tc_program *program) {
    size_t bytes = 0;
    for (int32_t id = 0; id < program->values.count && bytes <= max_bytes; id++) {
        const tc_value *value = program->values.items[id];
        int32_t producer = tc_symbol_of(value)->producer;
        if (!value->alias && (producer < 0 || !program->steps[producer].call->inplace))
            bytes += tc_bytes(&value->tensor.type);
    }
    return bytes <= max_bytes;
}

tc_status tc_apply_period(tc_builder *b, const tc_json *json) {
    const tc_program *program = &b->loaded->program;
    const tc_json *at = json;
    const char *obstacle = obstacle_to_pieces(b->loaded, b->arena, &at);
    if (obstacle)
        return tc_json_fail(at, b->error, "this step cannot be judged in pieces: %s", obstacle);
    if (!fits_in_memory(program))
        return tc_json_fail(json, b->error, "the tensors and outputs pass the limit of 10 GiB");
    if ((at = tc_json_get(json, "expect")))
        return tc_json_fail(at, b->error, "a case with a period has no pins");
    if (!b->loaded->modes[TC_MODE_KERNELS])
        return tc_json_fail(tc_json_get(json, "mode"), b->error,
                            "a case with a period runs only in the kernels mode");
    b->loaded->modes[TC_MODE_EAGER] = b->loaded->modes[TC_MODE_PROGRAM] = false;
    for (int32_t id = 0; id < program->values.count; id++)
        if (program->values.items[id]->source)
            ((tc_source *)program->values.items[id]->source)->fill.period = program->period;
    return TC_OK;
}

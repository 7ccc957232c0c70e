#include "fuzz/sketch.h"

#include <math.h>

/* What the reference judges in about a second. */
static const tc_limits limits = {.steps = 1000, .values = 1000, .element_bits = 19};
enum { MOST_WORK = 1 << 19 };

const char *tc_new_name(tc_sketch *s, const char *prefix) {
    return tc_format(s->arena, "%s%d", prefix, ++s->names);
}

tc_json tc_offer_tensor(tc_sketch *s, tc_json tensor) {
    const char *name = tc_new_name(s, "x");
    tc_json_set(s->arena, &s->tensors, name, tensor);
    return tc_json_of_string(name);
}

/* ---- Proposals ---- */

/* A dimension that is empty or unknown counts as 1, since a sum over it still has outputs. */
static double volume(const tc_type *type) {
    double product = 1;
    for (int d = 0; d < type->rank; d++)
        product *= type->shape[d] > 0 ? (double)type->shape[d] : 1;
    return product;
}

/* In terms of a real sum. It is exact for a product of two matrices. */
static double work_of(const tc_step *step) {
    enum { PER_FORMULA = 4, PER_COMPLEX = 4 };
    const tc_call *call = step->call;
    const tc_op *op = tc_op_find(call->op);
    if (step->error || !(op->traits & TC_ROUNDS))
        return 0;
    double product = volume(&step->outputs.items[0]->tensor.type);
    double largest = product;
    for (int32_t i = 0; i < call->input_count; i++) {
        double size = call->inputs[i].count ? volume(&call->inputs[i].tensors[0]->type) : 1;
        product *= i < 2 ? size : 1;
        largest = fmax(largest, size);
    }
    double work = fmax(PER_FORMULA * largest, op->traits & TC_SUMS ? sqrt(product) : 0);
    return tc_dtype_kind(tc_call_dtype(call)) == TC_KIND_COMPLEX ? PER_COMPLEX * work : work;
}

static bool is_quick(const tc_program *program) {
    double work = 0;
    for (int32_t i = 0; i < program->step_count; i++)
        work += program->steps[i].call ? work_of(&program->steps[i]) : 0;
    return work <= MOST_WORK;
}

static bool take(tc_sketch *s, tc_json step) {
    tc_json json = s->json;
    tc_json steps = tc_json_member(&json, "steps", TC_JSON_ARRAY);
    tc_json_append(s->arena, &steps, step);
    tc_json_set(s->arena, &json, "tensors", s->tensors);
    tc_json_set(s->arena, &json, "steps", steps);
    tc_arena arena = {0};
    tc_case loaded;
    tc_error error;
    if (tc_load_draft(&json, &limits, &arena, &loaded, &error) != TC_OK ||
        !is_quick(&loaded.program) || tc_rehearse(&loaded, &error) != TC_OK) {
        tc_arena_free(&arena);
        return false;
    }
    tc_arena_free(&s->loaded_arena);
    s->json = json;
    s->loaded = loaded;
    s->loaded_arena = arena;
    return true;
}

static bool propose(tc_sketch *s, tc_json step, bool even_refused) {
    bool taken = take(s, step);
    for (int kind = TC_NO_ERROR + 1; kind < TC_ERROR_KIND_COUNT && even_refused && !taken; kind++) {
        tc_json_remove(s->arena, &step, "out");
        tc_json_set(s->arena, &step, "error",
                    tc_json_of_string(tc_error_kind_name((tc_error_kind)kind)));
        taken = take(s, step);
    }
    s->tensors = tc_json_member(&s->json, "tensors", TC_JSON_OBJECT);
    return taken;
}

bool tc_propose(tc_sketch *s, tc_json step) {
    return propose(s, step, false);
}

bool tc_propose_even_refused(tc_sketch *s, tc_json step) {
    return propose(s, step, true);
}

/* ---- What the case holds ---- */

/* A case that can run in the eager mode ends with a step of the loader's, which releases all. */
static bool is_held(const tc_case *loaded, const tc_symbol *symbol) {
    bool at_the_end =
        loaded->modes[TC_MODE_EAGER] && symbol->released == loaded->program.step_count - 1;
    return symbol->released == TC_FOREVER || at_the_end;
}

const tc_symbol *tc_draw_held(tc_sketch *s, tc_value_kind kind, tc_symbol_filter fits) {
    const tc_values *values = &s->loaded.program.values;
    const tc_symbol **choices = NULL;
    int32_t count = 0;
    for (int32_t id = 0; id < values->count; id++) {
        const tc_symbol *symbol = tc_symbol_of(values->items[id]);
        /* A shape that depends on data may differ between the reference and a correct backend. */
        if (symbol->value.kind == kind && is_held(&s->loaded, symbol) &&
            tc_type_is_known(&symbol->value.tensor.type) && (!fits || fits(symbol)))
            TC_PUSH(s->arena, choices, count, symbol);
    }
    int32_t oldest = count > 2 && tc_draw_chance(s, 50) ? count - 2 : 0;
    return count ? choices[tc_draw_between(s, oldest, count - 1)] : NULL;
}

bool tc_needs_gradient(const tc_symbol *symbol) {
    return !symbol->tensor->stop_gradient;
}

tc_json tc_name_of(tc_sketch *s, const tc_symbol *symbol) {
    return tc_json_of_string(tc_format(s->arena, "%s", symbol->value.name));
}

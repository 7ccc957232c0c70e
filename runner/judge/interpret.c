#include "judge/ledger.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool part_agrees(const tc_pin *pin, const tc_array *array, int64_t index) {
    tc_dtype dtype = pin->type.dtype;
    size_t size = tc_dtype_size(tc_dtype_table[dtype].part);
    size_t at = (size_t)index * size;
    if (memcmp((const char *)pin->data + at, (const char *)array->tensor.memory + at, size) == 0)
        return true;
    double pinned = tc_part_as_double(dtype, pin->data, index);
    double value = tc_part_as_double(dtype, array->tensor.memory, index);
    if (isnan(pinned) || isnan(value))
        return isnan(pinned) && isnan(value);
    if (pin->rtol > 0 || pin->atol > 0)
        return isfinite(pinned) && fabs(value - pinned) <= pin->atol + pin->rtol * fabs(pinned);
    /* Zeros of opposite sign agree where the spec leaves the sign open. */
    return pinned == 0 && value == 0 && array->flags && array->flags[index];
}

static tc_status check_pin(const tc_pin *pin, const tc_array *array, tc_arena *arena,
                           tc_error *error) {
    const tc_type *type = &array->tensor.type;
    if (!tc_type_equal(&pin->type, type))
        return tc_fail(error, "the pin says that %s is %s, but the reference gives %s",
                       pin->json->key, tc_type_text(arena, &pin->type), tc_type_text(arena, type));
    int parts = tc_dtype_kind(type->dtype) == TC_KIND_COMPLEX ? 2 : 1;
    for (int64_t at = 0; pin->data && at < parts * tc_numel(type); at++)
        if (!part_agrees(pin, array, at))
            return tc_fail(error, "the pin says that %s%s is %s, but the reference gives %s",
                           pin->json->key, tc_index_text(arena, type, at / parts),
                           tc_element_text(arena, type->dtype, pin->data, at / parts),
                           tc_element_text(arena, type->dtype, array->tensor.memory, at / parts));
    return TC_OK;
}

static tc_status check_table_pin(const tc_pin *pin, const tc_rows *rows, tc_arena *arena,
                                 tc_error *error) {
    for (int64_t i = 0; i < rows->count && i < pin->type.shape[0]; i++)
        if (rows->keys[i] != pin->keys[i])
            return tc_fail(error,
                           "the pin has the key %" PRId64 " where the reference has %" PRId64,
                           (int64_t)pin->keys[i], (int64_t)rows->keys[i]);
    return check_pin(pin, rows->array, arena, error);
}

bool tc_needs_rehearsal(const tc_case *loaded) {
    const tc_values *values = &loaded->program.values;
    for (int32_t id = 0; id < values->count; id++)
        if (!tc_type_is_known(&values->items[id]->tensor.type))
            return true;
    for (int32_t i = 0; i < loaded->program.step_count; i++) {
        const tc_step *step = &loaded->program.steps[i];
        if (step->tables.count ||
            (step->call && (tc_op_find(step->call->op)->traits & TC_CHECKS_DATA)))
            return true;
    }
    return loaded->pin_count > 0;
}

/* The rows that each step leaves are kept until the case ends, here and in a trial. */
static tc_status count_kept_rows(const tc_case *loaded, int32_t index, tc_ledger *ledger,
                                 int64_t *elements, tc_error *error) {
    const tc_step *step = &loaded->program.steps[index];
    for (int32_t i = 0; i < step->tables.count && !step->backward; i++) {
        const tc_rows *rows = tc_ledger_table(ledger, step->tables.items[i])->state;
        *elements += tc_numel(&rows->array->tensor.type);
    }
    if (*elements <= TC_MAX_TABLE_ELEMENTS)
        return TC_OK;
    tc_error_printf(error, "a case has at most 2^28 elements in tables, counted at each step");
    tc_blame_case(loaded, loaded->notes[index].json, error);
    return TC_FAILED;
}

static tc_status interpret(const tc_case *loaded, tc_profile profile, tc_observer observe,
                           void *context, tc_arena *arena, tc_error *error) {
    const tc_program *program = &loaded->program;
    tc_ledger ledger = tc_ledger_for(program, arena);
    tc_array **with_bounds = TC_NEW(arena, tc_array *, program->values.count);
    int64_t table_elements = 0;
    for (int32_t i = 0; i < program->step_count; i++) {
        const tc_step *step = &program->steps[i];
        TC_TRY(count_kept_rows(loaded, i, &ledger, &table_elements, error));
        if (step->action == TC_DO_DETACH)
            ledger.arrays[step->outputs.items[0]->id] =
                tc_ledger_get(&ledger, step->operands.items[0]);
        if (tc_is_table_action(step->action))
            TC_TRY(
                tc_evaluate_table_action(loaded, i, (tc_settings){profile}, &ledger, arena, error));
        if (!step->call)
            continue;
        tc_observation seen = {loaded, i, tc_ledger_bind(&ledger, step->call, arena)};
        if (!seen.call)
            return tc_fail(error, "there is no memory for case %s", loaded->entry->id);
        TC_TRY(tc_evaluate_step(loaded, i, seen.call, (tc_settings){profile}, arena, &seen.outputs,
                                error));
        for (int32_t j = 0; j < seen.outputs.count; j++) {
            tc_array *output = with_bounds[step->outputs.items[j]->id] = seen.outputs.items[j];
            ledger.arrays[step->outputs.items[j]->id] =
                tc_array_of(arena, &output->tensor.type, output->tensor.memory);
        }
        if (seen.outputs.rows)
            ((tc_table *)seen.call->table)->state = seen.outputs.rows;
        tc_ledger_share(&ledger, loaded, i);
        seen.refused_by = step->error ? error->rule : NULL;
        if (observe)
            observe(context, &seen);
    }
    for (int32_t i = 0; i < loaded->pin_count; i++) {
        const tc_pin *pin = &loaded->pins[i];
        const tc_value *value = pin->value;
        while (!ledger.arrays[value->id] && value->alias)
            value = value->alias;
        const tc_array *array = with_bounds[value->id];
        tc_status status =
            value->table
                ? check_table_pin(pin, tc_ledger_table(&ledger, value)->state, arena, error)
                : check_pin(pin, array ? array : tc_ledger_get(&ledger, value), arena, error);
        if (status != TC_OK) {
            tc_blame_case(loaded, pin->json, error);
            return TC_FAILED;
        }
    }
    return TC_OK;
}

tc_status tc_interpret(const tc_case *loaded, tc_profile profile, tc_observer observe,
                       void *context, tc_error *error) {
    tc_arena arena = {0};
    tc_status status = interpret(loaded, profile, observe, context, &arena, error);
    tc_arena_free(&arena);
    return status;
}

#include "judge/ledger.h"

#include "judge/precedents.h"

#include <tc/pieces.h>

#include <inttypes.h>

tc_ledger tc_ledger_for(const tc_program *program, tc_arena *arena) {
    return (tc_ledger){arena, TC_NEW(arena, tc_array *, program->values.count),
                       .value_count = program->values.count};
}

tc_array *tc_ledger_get(tc_ledger *ledger, const tc_value *value) {
    const tc_source *source = value->source;
    if (!ledger->arrays[value->id] && value->alias)
        return tc_ledger_get(ledger, value->alias);
    if (!ledger->arrays[value->id] && source) {
        const tc_array *like = source->like ? tc_ledger_get(ledger, source->like) : NULL;
        const tc_type *type = like ? &like->tensor.type : &value->tensor.type;
        void *elements =
            tc_type_is_known(type) ? tc_source_elements(source, type, ledger->arena) : NULL;
        ledger->arrays[value->id] = elements ? tc_array_of(ledger->arena, type, elements) : NULL;
        if (elements && tc_source_length(source, type) < tc_numel(type))
            ledger->arrays[value->id]->period = source->fill.period;
    }
    return ledger->arrays[value->id];
}

void tc_ledger_share(tc_ledger *ledger, const tc_case *loaded, int32_t index) {
    const tc_values *sharers = loaded->notes[index].sharers;
    for (int32_t i = 0; sharers && i < sharers->count; i++)
        ledger->arrays[sharers->items[i]->id] =
            ledger->arrays[loaded->program.steps[index].outputs.items[0]->id];
}

tc_table *tc_ledger_table(tc_ledger *ledger, const tc_value *value) {
    if (!ledger->tables)
        ledger->tables = TC_NEW(ledger->arena, tc_table *, ledger->value_count);
    tc_table **table = &ledger->tables[value->id];
    if (!*table) {
        *table = tc_arena_copy(ledger->arena, value->table, sizeof(tc_table));
        (*table)->state = tc_rows_of(&value->table->config, 0, NULL, NULL, ledger->arena);
    }
    return *table;
}

tc_status tc_evaluate_table_action(const tc_case *loaded, int32_t index, tc_settings settings,
                                   tc_ledger *ledger, tc_arena *arena, tc_error *error) {
    const tc_step *step = &loaded->program.steps[index];
    const tc_value *last = step->operands.items[step->operands.count - 1];
    tc_table *table = tc_ledger_table(ledger, step->operands.items[0]);
    tc_keyed_rows given;
    if (step->action == TC_DO_SHRINK) {
        table->state = tc_shrink_rows(table, settings, arena);
    } else if (step->operands.count > 1 && last->table) {
        const tc_rows *from = tc_ledger_table(ledger, last)->state;
        table->state =
            tc_import_rows(table, from->count, from->keys, from->array->tensor.memory, arena);
    } else {
        table->state = tc_rows_to_import(step, arena, &given)
                           ? tc_import_rows(table, given.count, given.keys, given.rows, arena)
                           : NULL;
    }
    if (table->state)
        return TC_OK;
    tc_error_printf(error, TC_TABLE_TOO_LARGE);
    tc_blame_case(loaded, loaded->notes[index].json, error);
    return TC_FAILED;
}

typedef struct binding {
    tc_ledger *ledger;
    bool complete;
} binding;

static const tc_tensor *bind_tensor(void *context, const tc_tensor *tensor) {
    binding *b = context;
    tc_array *array = tc_ledger_get(b->ledger, tc_value_of(tensor));
    if (array) {
        array->tensor.lod = tensor->lod;
        array->tensor.lod_count = tensor->lod_count;
    }
    b->complete = b->complete && array;
    return array ? &array->tensor : tensor;
}

tc_call *tc_ledger_bind(tc_ledger *ledger, const tc_call *call, tc_arena *arena) {
    binding b = {ledger, true};
    tc_call *bound = tc_call_map(call, arena, bind_tensor, &b);
    if (call->table)
        bound->table = tc_ledger_table(ledger, tc_value_of_table(call->table));
    return b.complete ? bound : NULL;
}

static tc_status evaluate_starts(const tc_step *step, const tc_call *bound, int64_t period,
                                 tc_settings settings, tc_arena *arena, tc_arrays *outputs,
                                 tc_error *error) {
    tc_pieces *pieces;
    TC_TRY(tc_open_pieces(bound, period, settings, arena, &pieces, error));
    *outputs = (tc_arrays){step->outputs.count, TC_NEW(arena, tc_array *, step->outputs.count)};
    for (int32_t i = 0; i < outputs->count; i++) {
        int64_t count = tc_numel(&step->outputs.items[i]->tensor.type);
        tc_range start = {0, count < TC_START_ELEMENTS ? count : TC_START_ELEMENTS};
        TC_TRY(tc_evaluate_piece(pieces, i, start, arena, &outputs->items[i], error));
    }
    return TC_OK;
}

tc_status tc_evaluate_step(const tc_case *loaded, int32_t index, const tc_call *bound,
                           tc_settings settings, tc_arena *arena, tc_arrays *outputs,
                           tc_error *error) {
    const tc_step *step = &loaded->program.steps[index];
    *error = loaded->notes[index].refusal ? *loaded->notes[index].refusal : (tc_error){0};
    *outputs = (tc_arrays){0};
    if (loaded->notes[index].refusal)
        return TC_OK;
    int64_t period = loaded->program.period;
    tc_status status = period
                           ? evaluate_starts(step, bound, period, settings, arena, outputs, error)
                           : tc_evaluate_or_recall(loaded->precedents, index, bound, settings,
                                                   arena, outputs, error);
    for (int32_t i = 0; status == TC_OK && !step->error && i < step->outputs.count; i++) {
        const tc_value *value = step->outputs.items[i];
        const tc_type *type = &outputs->items[i]->tensor.type;
        if (!tc_type_compatible(type, &value->tensor.type))
            status = tc_fail(
                error, "%s turns out %s, against the %s that inference took it for (rule T5)",
                value->name, tc_type_text(arena, type), tc_type_text(arena, &value->tensor.type));
    }
    if (step->error ? status == TC_INVALID && error->kind == step->error : status == TC_OK)
        return TC_OK;
    /* The loader could not tell, since a shape or an attribute depends on computed data. */
    if (status == TC_OK)
        tc_error_printf(error, "this call of %s is valid, yet the step expects %s", bound->op,
                        tc_error_kind_name(step->error));
    else if (status == TC_INVALID)
        tc_error_printf(error, "%s is refused with %s by rule %s: %s", bound->op,
                        tc_error_kind_name(error->kind), error->rule, error->message);
    tc_blame_case(loaded, loaded->notes[index].json, error);
    return TC_FAILED;
}

const char *tc_index_text(tc_arena *arena, const tc_type *type, int64_t index) {
    tc_text text = {arena};
    tc_text_printf(&text, "[");
    for (int d = 0; d < type->rank; d++)
        tc_text_printf(&text, "%s%" PRId64, d ? "," : "",
                       index / tc_extent(type, d + 1, type->rank) % type->shape[d]);
    tc_text_printf(&text, "]");
    return text.data;
}

/* Reads the steps that create, fill and shrink a sparse table. */
#include "loader/builder.h"

#include <tc/table.h>

#include <math.h>

static tc_status check_settings(tc_builder *b, const tc_json *json, const tc_table_config *config) {
    if (config->min_bound > config->max_bound || config->mf_min_bound > config->mf_max_bound)
        return tc_json_fail(json, b->error, "a lower bound is above its upper bound");
    if (config->mf_initial_range < 0 || isinf(config->mf_initial_range))
        return tc_json_fail(json, b->error, "\"mf_initial_range\" is negative or infinite");
    return TC_OK;
}

static tc_status read_settings(tc_builder *b, const tc_json *json, tc_table_config *config) {
    const char **keys = NULL;
    size_t count = 0;
    int missing_key = TC_MISSING_IS_ERROR;
    TC_PUSH(b->arena, keys, count, "missing_key");
    TC_PUSH(b->arena, keys, count, "multi_node");
    for (const tc_setting *setting = tc_table_settings; setting->name; setting++)
        TC_PUSH(b->arena, keys, count, setting->name);
    TC_PUSH(b->arena, keys, count, NULL);
    TC_TRY(tc_json_keys(json, keys, b->error));
    for (const tc_setting *setting = tc_table_settings; setting->name; setting++) {
        const tc_json *given = tc_json_get(json, setting->name);
        float *value = (float *)((char *)config + setting->offset);
        TC_TRY(tc_json_element(given, TC_FLOAT32, value, b->error));
        if (isnan(*value))
            return tc_json_fail(given, b->error, "a setting cannot be NaN");
    }
    TC_TRY(tc_json_bool(tc_json_get(json, "multi_node"), &config->multi_node, b->error));
    TC_TRY(tc_json_choice(tc_json_get(json, "missing_key"), "missing_key", tc_missing_key_names,
                          &missing_key, b->error));
    config->missing_key = (tc_missing_key)missing_key;
    return check_settings(b, json, config);
}

static tc_status read_new_table(tc_builder *b, tc_value **value) {
    tc_named_table *named = TC_NEW(b->arena, tc_named_table, 1);
    tc_table_config *config = &named->table.config;
    const tc_json *name;
    const tc_json *dim;
    int64_t embedx_dim = 0;
    int optimizer = TC_ADAGRAD;
    TC_TRY(tc_json_require(b->step, "name", &name, b->error));
    TC_TRY(tc_json_expect(name, TC_JSON_STRING, b->error));
    TC_TRY(tc_json_require(b->step, "embedx_dim", &dim, b->error));
    TC_TRY(tc_json_integer(dim, 0, TC_MAX_EMBEDX_DIM, &embedx_dim, b->error));
    TC_TRY(tc_json_choice(tc_json_get(b->step, "optimizer"), "optimizer", tc_optimizer_names,
                          &optimizer, b->error));
    *config = tc_default_table_config();
    config->embedx_dim = (int32_t)embedx_dim;
    config->optimizer = (tc_optimizer)optimizer;
    TC_TRY(read_settings(b, tc_json_get(b->step, "config"), config));
    TC_TRY(tc_placed(b, tc_add_value(b, NULL, &(tc_type){0}, value)));
    (*value)->kind = TC_VALUE_TABLE;
    (*value)->table = &named->table;
    named->value = *value;
    tc_hold_symbol(b, *value);
    return TC_OK;
}

/* One of the case's "tensors", since the runner hands its elements over from the host. */
static tc_status read_given(tc_builder *b, const tc_json *json, tc_values *operands) {
    tc_value *value;
    TC_TRY(tc_read_name(b, json, TC_VALUE_TENSOR, &value));
    if (!value->source)
        return tc_json_fail(json, b->error, "%s is computed; a table is filled from \"tensors\"",
                            value->name);
    TC_PUSH(b->arena, operands->items, operands->count, value);
    return tc_placed(b, tc_check_readable(b, value));
}

static tc_status read_rows(tc_builder *b, tc_values *operands) {
    const tc_json *keys = tc_json_get(b->step, "keys");
    const tc_json *rows = tc_json_get(b->step, "rows");
    if (!keys && !rows)
        return TC_OK;
    TC_TRY(tc_json_require(b->step, "keys", &keys, b->error));
    TC_TRY(read_given(b, keys, operands));
    const tc_type *type = &operands->items[1]->tensor.type;
    tc_type due = {TC_FLOAT32,
                   2,
                   {tc_numel(type), tc_row_layout_of(&operands->items[0]->table->config).width}};
    if (type->dtype != TC_INT64)
        return tc_json_fail(keys, b->error, "keys are int64, not %s", tc_dtype_name(type->dtype));
    if (tc_numel(&due) > TC_MAX_TENSOR_ELEMENTS && !b->loaded->entry->is_workload)
        return tc_json_fail(keys, b->error, "these rows are too large: the limit is 2^26 elements");
    if (!rows)
        return TC_OK;
    TC_TRY(read_given(b, rows, operands));
    type = &operands->items[2]->tensor.type;
    if (!tc_type_equal(type, &due))
        return tc_json_fail(rows, b->error, "the rows are %s, but these keys need %s (rule S2)",
                            tc_type_text(b->arena, type), tc_type_text(b->arena, &due));
    return TC_OK;
}

static tc_status read_exported(tc_builder *b, const tc_json *json, tc_values *operands) {
    const tc_table_config *to = &operands->items[0]->table->config;
    tc_value *from;
    TC_TRY(tc_read_name(b, json, TC_VALUE_TABLE, &from));
    if (from->table->config.optimizer != to->optimizer ||
        from->table->config.embedx_dim != to->embedx_dim)
        return tc_json_fail(json, b->error, "the two tables differ in optimizer or in embedx_dim");
    TC_PUSH(b->arena, operands->items, operands->count, from);
    return TC_OK;
}

tc_status tc_read_table_action(tc_builder *b, tc_action action) {
    const tc_json *name = tc_json_get(b->step, "name");
    const tc_json *from = tc_json_get(b->step, "from");
    tc_values operands = {0};
    tc_value *table;
    int32_t index;
    if (action == TC_DO_CREATE_TABLE) {
        TC_TRY(read_new_table(b, &table));
    } else {
        TC_TRY(tc_json_require(b->step, "table", &name, b->error));
        TC_TRY(tc_read_name(b, name, TC_VALUE_TABLE, &table));
    }
    TC_PUSH(b->arena, operands.items, operands.count, table);
    TC_TRY(read_rows(b, &operands));
    if (action == TC_DO_IMPORT && (operands.count > 1) == (from != NULL))
        return tc_json_fail(b->step, b->error, "give either \"keys\" or \"from\"");
    if (from)
        TC_TRY(read_exported(b, from, &operands));
    TC_TRY(tc_placed(b, tc_add_step(b, (tc_step){.action = action, .operands = operands}, &index)));
    tc_touch_table(b, index, table->table);
    return action == TC_DO_CREATE_TABLE
               ? tc_define_name(b, name, tc_spelled_out(b, name->text), table)
               : TC_OK;
}

/* Reads one case. */
#include "loader/builder.h"

#include <tc/rules.h>
#include <tc/table.h>
#include <tc/vjp.h>

#include <string.h>

static bool exists(const tc_symbol *symbol) {
    return symbol &&
           (symbol->value.kind == TC_VALUE_NODE ? symbol->node != NULL : symbol->tensor != NULL);
}

static tc_status read_node_pin(tc_builder *b, const tc_json *json, const tc_symbol *symbol) {
    const tc_json *name;
    TC_TRY(tc_json_keys(json, TC_KEYS("node"), b->error));
    TC_TRY(tc_json_require(json, "node", &name, b->error));
    TC_TRY(tc_json_expect(name, TC_JSON_STRING, b->error));
    const tc_call *call = symbol->node->call;
    const char *found = tc_node_name(call ? tc_op_find(call->op) : NULL, b->arena);
    if (strcmp(found, name->text) != 0)
        return tc_json_fail(json, b->error, "the pin says that %s is %.80s, but it is %s",
                            json->key, name->text, found);
    return TC_OK;
}

static tc_status read_tolerance(tc_builder *b, tc_pin *pin) {
    TC_TRY(tc_json_element(tc_json_get(pin->json, "rtol"), TC_FLOAT64, &pin->rtol, b->error));
    return tc_json_element(tc_json_get(pin->json, "atol"), TC_FLOAT64, &pin->atol, b->error);
}

/* {"keys": [...], "rows": [[...], ...]}: all that the table holds in the end, by ascending key. */
static tc_status read_table_pin(tc_builder *b, const tc_json *json, const tc_value *table) {
    tc_pin pin = {.json = json, .value = table};
    const tc_json *keys;
    const tc_json *rows = tc_json_get(json, "rows");
    TC_TRY(tc_json_keys(json, TC_KEYS("keys", "rows", "rtol", "atol"), b->error));
    TC_TRY(tc_json_require(json, "keys", &keys, b->error));
    TC_TRY(tc_json_expect(keys, TC_JSON_ARRAY, b->error));
    TC_TRY(tc_read_data(b, keys, &(tc_type){TC_INT64, 1, {keys->count}}, (const void **)&pin.keys));
    pin.type =
        (tc_type){TC_FLOAT32, 2, {keys->count, tc_row_layout_of(&table->table->config).width}};
    if (rows)
        TC_TRY(tc_read_data(b, rows, &pin.type, &pin.data));
    TC_TRY(read_tolerance(b, &pin));
    TC_PUSH(b->arena, b->loaded->pins, b->loaded->pin_count, pin);
    return TC_OK;
}

static bool is_refused_output(const tc_case *loaded, const char *name) {
    for (int32_t i = 0; i < loaded->program.step_count; i++) {
        const tc_json *out = tc_json_get(loaded->notes[i].json, "out");
        for (int32_t j = 0; loaded->program.steps[i].error && out && j < out->count; j++)
            if (out->items[j].text && strcmp(out->items[j].text, name) == 0)
                return true;
    }
    return false;
}

/* A misspelled name does not exist either, so the pin must be of something that could have. */
static tc_status read_null_pin(tc_builder *b, const tc_json *json) {
    const char *suffix = strchrnul(json->key, '@');
    const char *owner = tc_format(b->arena, "%.*s", (int)(suffix - json->key), json->key);
    tc_value *value;
    if (!tc_names_get(&b->names, owner) && is_refused_output(b->loaded, json->key))
        return TC_OK;
    TC_TRY(tc_find_name(b, json, owner, &value));
    if (strcmp(suffix, value->kind == TC_VALUE_HOOK ? "@SEEN" : "@GRAD") != 0)
        TC_TRY(tc_find_name(b, json, json->key, &value));
    if (exists(tc_names_get(&b->names, json->key)))
        return tc_json_fail(json, b->error, "the pin says that %s does not exist, but it does",
                            json->key);
    return TC_OK;
}

static tc_status read_pinned_elements(tc_builder *b, tc_pin *pin) {
    const tc_json *data = tc_json_get(pin->json, "data");
    tc_stored stored;
    TC_TRY(tc_read_type(b, pin->json, tc_json_get(pin->json, "shape"), false, &stored));
    pin->type = stored.type;
    if (data && stored.name)
        return tc_json_fail(data, b->error, "a pin has either \"data\" or \"file\"");
    if (stored.name)
        return tc_load_stored(&stored, b->arena, &pin->data, b->error);
    return data ? tc_read_data(b, data, &pin->type, &pin->data) : TC_OK;
}

static tc_status read_pin(tc_builder *b, const tc_json *json) {
    if (json->kind == TC_JSON_NULL)
        return read_null_pin(b, json);
    tc_pin pin = {.json = json};
    const tc_json *member;
    TC_TRY(tc_find_name(b, json, json->key, (tc_value **)&pin.value));
    const tc_symbol *symbol = tc_symbol_of(pin.value);
    if (!exists(symbol) || pin.value->kind == TC_VALUE_HOOK)
        return tc_json_fail(json, b->error, "%s is %s, so this pin cannot hold", json->key,
                            exists(symbol) ? "a hook" : "null");
    if (pin.value->table)
        return read_table_pin(b, json, pin.value);
    if (pin.value->kind == TC_VALUE_NODE)
        return read_node_pin(b, json, symbol);
    TC_TRY(tc_json_keys(json,
                        TC_KEYS("dtype", "shape", "data", "file", "start", "rtol", "atol",
                                "static_shape", "lod", "stop_gradient"),
                        b->error));
    bool stops = symbol->tensor->stop_gradient;
    TC_TRY(tc_json_bool(tc_json_get(json, "stop_gradient"), &stops, b->error));
    if (stops != symbol->tensor->stop_gradient)
        return tc_json_fail(json, b->error, "the pin has the wrong stop_gradient for %s",
                            json->key);
    TC_TRY(read_pinned_elements(b, &pin));
    TC_TRY(read_tolerance(b, &pin));
    if ((member = tc_json_get(json, "lod"))) {
        tc_tensor pinned = {.type = pin.type};
        TC_TRY(tc_read_lod(b, member, 0, &pinned));
        if (tc_lod_digest(&pinned) != tc_lod_digest(&pin.value->tensor))
            return tc_json_fail(member, b->error, "%s does not have this LoD", json->key);
    }
    if ((member = tc_json_get(json, "static_shape"))) {
        tc_type declared = pin.type;
        TC_TRY(tc_read_shape(member, TC_UNKNOWN_DIM, &declared, b->error));
        if (!tc_type_equal(&declared, &pin.value->declared))
            return tc_json_fail(member, b->error, "the pin says %s, but inference gives %s",
                                tc_type_text(b->arena, &declared),
                                tc_type_text(b->arena, &pin.value->declared));
    }
    TC_PUSH(b->arena, b->loaded->pins, b->loaded->pin_count, pin);
    return TC_OK;
}

static tc_status read_covers(tc_builder *b, const tc_json *covers) {
    TC_TRY(tc_json_expect(covers, TC_JSON_ARRAY, b->error));
    for (int32_t i = 0; covers && i < covers->count; i++) {
        const tc_json *rule = &covers->items[i];
        TC_TRY(tc_json_expect(rule, TC_JSON_STRING, b->error));
        if (!tc_rule_text(b->arena, rule->text))
            return tc_json_fail(rule, b->error, "the spec has no rule \"%.80s\"", rule->text);
    }
    b->loaded->covers = covers;
    return TC_OK;
}

/* Rule E4: NULL, or what keeps the case from running as a whole program. */
static const char *obstacle_to_program(const tc_program *program, int passes) {
    if (passes > 1)
        return "a second backward pass";
    for (int32_t id = 0; id < program->values.count; id++) {
        const tc_source *source = program->values.items[id]->source;
        if (program->values.items[id]->table || program->values.items[id]->tensor.lod)
            return "a table or a LoD";
        if (source && source->layout > TC_LAYOUT_MISALIGNED)
            return "a strided tensor";
        if (source && !tc_type_is_known(&program->values.items[id]->tensor.type))
            return "a seed whose shape depends on data";
    }
    for (int32_t i = 0; i < program->step_count; i++) {
        const tc_step *step = &program->steps[i];
        if (step->error || (step->call && step->call->inplace))
            return "a step that is refused or in place";
    }
    return NULL;
}

static tc_status read_mode(tc_builder *b, const tc_json *json) {
    const char *names[TC_MODE_COUNT + 1] = {0};
    for (int mode = 0; mode < TC_MODE_COUNT; mode++)
        names[mode] = tc_mode_name((tc_mode)mode);
    int only = -1;
    int passes = 0;
    TC_TRY(tc_json_choice(json, "mode", names, &only, b->error));
    tc_program *program = &b->loaded->program;
    program->tests_graph |= b->steers_gradients && only != TC_MODE_KERNELS;
    for (int32_t i = 0; i < program->step_count; i++)
        passes += program->steps[i].backward != NULL;
    const char *obstacle = obstacle_to_program(program, passes);
    if (program->tests_graph && only >= 0 && only != TC_MODE_EAGER)
        return tc_json_fail(json, b->error, "only the eager mode can run this case's steps");
    if (only == TC_MODE_PROGRAM && obstacle)
        return tc_json_fail(json, b->error, "the program mode does not take %s", obstacle);
    only = program->tests_graph ? TC_MODE_EAGER : only;
    if (only == TC_MODE_EAGER && b->obstacle)
        return tc_json_fail(b->obstacle_step, b->error, "the eager mode does not take %s",
                            b->obstacle);
    b->loaded->modes[only < 0 ? TC_MODE_KERNELS : only] = true;
    b->loaded->modes[TC_MODE_EAGER] |= only < 0 && passes && !b->obstacle;
    b->loaded->modes[TC_MODE_PROGRAM] |= only < 0 && passes && !obstacle;
    return TC_OK;
}

/* The eager mode ends with a step that releases every handle that is left. */
static tc_status release_all(tc_builder *b) {
    const tc_values *values = &b->loaded->program.values;
    int32_t index;
    TC_TRY(tc_placed(b, tc_add_step(b, (tc_step){.action = TC_DO_RELEASE}, &index)));
    for (int32_t id = 0; id < values->count; id++)
        tc_drop_symbol(b, values->items[id]);
    tc_settle_lives(&b->model.history);
    b->loaded->nodes = b->model.nodes;
    b->loaded->node_count = b->model.node_count;
    return TC_OK;
}

static bool tests_something(const tc_program *program) {
    for (int32_t i = 0; i < program->step_count; i++)
        if (program->steps[i].call || program->steps[i].tables.count)
            return true;
    return program->tests_graph;
}

static tc_status read_case(tc_builder *b, const tc_json *json) {
    const tc_json *steps;
    const tc_json *expect = tc_json_get(json, "expect");
    b->loaded->bench = tc_json_get(json, "bench");
    TC_TRY(read_covers(b, tc_json_get(json, "covers")));
    TC_TRY(tc_json_bool(tc_json_get(json, "misaligned_outputs"),
                        &b->loaded->program.misaligned_outputs, b->error));
    TC_TRY(tc_read_period(b, tc_json_get(json, "period")));
    TC_TRY(tc_read_tensors(b, tc_json_get(json, "tensors")));
    TC_TRY(tc_json_require(json, "steps", &steps, b->error));
    TC_TRY(tc_read_steps(b, steps));
    if (!tests_something(&b->loaded->program))
        return tc_json_fail(steps, b->error, "no step calls an op, so the case tests nothing");
    tc_mark_saved_parts(b);
    TC_TRY(read_mode(b, tc_json_get(json, "mode")));
    if (b->loaded->program.period)
        TC_TRY(tc_apply_period(b, json));
    TC_TRY(tc_json_expect(expect, TC_JSON_OBJECT, b->error));
    for (int32_t i = 0; expect && i < expect->count; i++)
        TC_TRY(read_pin(b, &expect->items[i]));
    return b->loaded->modes[TC_MODE_EAGER] ? release_all(b) : TC_OK;
}

static tc_model_tensor *model_of(const tc_tensor *tensor) {
    return tc_symbol_of(tensor)->tensor;
}

void tc_blame_case(const tc_case *loaded, const tc_json *at, tc_error *error) {
    if (at)
        tc_json_blame(at, error);
    tc_error_printf(error, "%s (in case %s)", error->message, loaded->entry->id);
}

tc_status tc_load_case(const tc_entry *entry, tc_arena *arena, tc_case *loaded, tc_error *error) {
    static const tc_limits of_format = {.steps = 2500000, .values = 4000000, .element_bits = 28};
    return tc_load_case_within(entry, of_format, arena, loaded, error);
}

tc_status tc_load_case_within(const tc_entry *entry, tc_limits limits, tc_arena *arena,
                              tc_case *loaded, tc_error *error) {
    *loaded = (tc_case){.entry = entry};
    tc_builder b = {.loaded = loaded,
                    .arena = arena,
                    .error = error,
                    .names = {arena},
                    .whole = -1,
                    .limits = limits,
                    .model = {{arena}, model_of},
                    .round = -1};
    tc_json json = *entry->json;
    tc_json *members = tc_arena_copy(arena, json.items, (size_t)json.count * sizeof *members);
    json.items = members;
    tc_status status = TC_OK;
    for (int32_t i = 0; i < json.count && status == TC_OK; i++) {
        const tc_json *member = &entry->json->items[i];
        bool is_literal = member == tc_json_get(entry->json, "matrix") ||
                          member == tc_json_get(entry->json, "name") ||
                          member == tc_json_get(entry->json, "about");
        if (!is_literal)
            status = tc_substitute(entry->matrix, entry->combination, arena, &members[i], error);
    }
    if (status == TC_OK)
        status = read_case(&b, &json);
    if (status != TC_OK)
        tc_blame_case(loaded, NULL, error);
    return status;
}

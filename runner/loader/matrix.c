#include "loader/matrix.h"

#include <string.h>

static tc_status append_label(const tc_json *value, tc_text *label, tc_error *error) {
    if (value->kind == TC_JSON_OBJECT)
        return tc_json_fail(value, error,
                            "values that are objects need labels: "
                            "{\"label\": {...}, ...} in place of the list");
    if (value->kind != TC_JSON_ARRAY) {
        tc_text_printf(label, "%s", value->text);
        return TC_OK;
    }
    tc_text_printf(label, "[");
    for (int32_t i = 0; i < value->count; i++) {
        tc_text_printf(label, "%s", i ? "," : "");
        TC_TRY(append_label(&value->items[i], label, error));
    }
    tc_text_printf(label, "]");
    return TC_OK;
}

/* The shared sets are in no file of the user's, so their values take the place that names them. */
static void move_to(const tc_json *place, tc_json *value, tc_arena *arena) {
    tc_json *items = tc_arena_copy(arena, value->items, (size_t)value->count * sizeof *items);
    value->items = items;
    value->file = place->file;
    value->line = place->line;
    value->column = place->column;
    for (int32_t i = 0; i < value->count; i++)
        move_to(place, &items[i], arena);
}

static tc_status read_choices(const tc_json *json, const tc_names *sets, tc_arena *arena,
                              tc_variable *variable, tc_error *error) {
    const tc_json *values = json;
    if (json->kind == TC_JSON_STRING && json->text[0] == '@') {
        values = tc_names_get(sets, json->text + 1);
        if (!values) {
            tc_suggestion nearest = {json->text + 1};
            tc_consider_all(&nearest, sets);
            return tc_json_fail(json, error, "unknown set \"%.80s\"%s", json->text + 1,
                                tc_suggest(&nearest));
        }
    }
    if (values->file != json->file) {
        tc_json *moved = tc_arena_copy(arena, values, sizeof *values);
        move_to(json, moved, arena);
        values = moved;
    }
    if (values->kind < TC_JSON_ARRAY || values->count == 0)
        return tc_json_fail(values, error,
                            "a variable takes a list, an object or \"@set\", with "
                            "at least one value");
    for (int32_t i = 0; i < values->count; i++) {
        const tc_json *value = &values->items[i];
        tc_text label = {arena};
        if (!value->key)
            TC_TRY(append_label(value, &label, error));
        tc_choice choice = {value->key ? value->key : label.data, value};
        TC_PUSH(arena, variable->choices, variable->count, choice);
    }
    return TC_OK;
}

tc_status tc_read_matrix(const tc_json *json, const tc_names *sets, tc_arena *arena,
                         tc_matrix *matrix, tc_error *error) {
    *matrix = (tc_matrix){.combinations = 1};
    TC_TRY(tc_json_expect(json, TC_JSON_OBJECT, error));
    if (json && json->count > TC_MAX_VARIABLES)
        return tc_json_fail(json, error, "a matrix has at most %d variables", TC_MAX_VARIABLES);
    for (; json && matrix->count < json->count; matrix->count++) {
        tc_variable *variable = &matrix->variables[matrix->count];
        variable->name = json->items[matrix->count].key;
        TC_TRY(read_choices(&json->items[matrix->count], sets, arena, variable, error));
        if (variable->count > TC_MAX_COMBINATIONS / matrix->combinations)
            return tc_json_fail(json, error, "a matrix has at most %d combinations",
                                TC_MAX_COMBINATIONS);
        matrix->combinations *= variable->count;
    }
    return TC_OK;
}

const tc_choice *tc_matrix_choice(const tc_matrix *matrix, int32_t combination, int32_t variable) {
    for (int32_t i = matrix->count - 1; i > variable; i--)
        combination /= matrix->variables[i].count;
    return &matrix->variables[variable].choices[combination % matrix->variables[variable].count];
}

const char *tc_matrix_id(const tc_matrix *matrix, int32_t combination, const char *name,
                         tc_arena *arena) {
    tc_text id = {arena};
    tc_text_printf(&id, "%s", name);
    for (int32_t i = 0; i < matrix->count; i++)
        tc_text_printf(&id, "%s%s=%s%s", i ? "," : "[", matrix->variables[i].name,
                       tc_matrix_choice(matrix, combination, i)->label,
                       i == matrix->count - 1 ? "]" : "");
    return id.data;
}

/* ---- Substitution ---- */

typedef struct substitution {
    const tc_matrix *matrix;
    int32_t combination;
    tc_arena *arena;
    tc_error *error;
    int64_t budget; /* values may name variables, so a small file could expand without end */
} substitution;

static tc_status look_up(substitution *s, const tc_json *at, const char *name, size_t length,
                         const tc_choice **choice) {
    tc_suggestion nearest = {tc_format(s->arena, "%.*s", (int)length, name)};
    for (int32_t i = 0; i < s->matrix->count; i++) {
        *choice = tc_matrix_choice(s->matrix, s->combination, i);
        if (strcmp(s->matrix->variables[i].name, nearest.wanted) == 0)
            return TC_OK;
        tc_consider(&nearest, s->matrix->variables[i].name);
    }
    return tc_json_fail(at, s->error, "the matrix has no variable \"%.80s\"%s", nearest.wanted,
                        tc_suggest(&nearest));
}

/* "$C" or "$C.member.member" */
static tc_status take_value(substitution *s, tc_json *json) {
    const char *path = json->text + 1;
    size_t length = strcspn(path, ".");
    const tc_choice *choice;
    TC_TRY(look_up(s, json, path, length, &choice));
    const tc_json *value = choice->value;
    while (path[length] == '.') {
        path += length + 1;
        length = strcspn(path, ".");
        const tc_json *member = NULL;
        for (int32_t i = 0; value->kind == TC_JSON_OBJECT && i < value->count; i++)
            if (strncmp(value->items[i].key, path, length) == 0 && !value->items[i].key[length])
                member = &value->items[i];
        if (!member)
            return tc_json_fail(value, s->error,
                                "this value has no member for \"%.80s\" on line %d", json->text,
                                json->line);
        value = member;
    }
    const char *key = json->key;
    *json = *value;
    json->key = key;
    return TC_OK;
}

static tc_status interpolate(substitution *s, tc_json *json) {
    tc_text result = {s->arena};
    const char *rest = json->text;
    for (const char *open; (open = strstr(rest, "${"));) {
        size_t length = strcspn(open + 2, "}");
        const tc_choice *choice;
        if (!open[2 + length])
            return tc_json_fail(json, s->error, "\"${\" is never closed");
        TC_TRY(look_up(s, json, open + 2, length, &choice));
        tc_text_printf(&result, "%.*s%.512s", (int)(open - rest), rest, choice->label);
        rest = open + length + 3;
    }
    tc_text_printf(&result, "%s", rest);
    json->text = result.data;
    return TC_OK;
}

static tc_status substitute(substitution *s, tc_json *json, int depth) {
    s->budget -= json->count + 1;
    if (depth > 2 * TC_MAX_DEPTH || s->budget < 0)
        return tc_json_fail(json, s->error,
                            "variables that stand for each other expand without end");
    if (!json->has_variables)
        return TC_OK;
    if (json->kind == TC_JSON_STRING && (json->text[0] != '$' || json->text[1] == '{'))
        return interpolate(s, json);
    if (json->kind == TC_JSON_STRING) {
        TC_TRY(take_value(s, json));
        return substitute(s, json, depth + 1);
    }
    tc_json *items = tc_arena_copy(s->arena, json->items, (size_t)json->count * sizeof *items);
    json->items = items;
    for (int32_t i = 0; i < json->count; i++)
        TC_TRY(substitute(s, &items[i], depth + 1));
    return TC_OK;
}

tc_status tc_substitute(const tc_matrix *matrix, int32_t combination, tc_arena *arena,
                        tc_json *json, tc_error *error) {
    return substitute(&(substitution){matrix, combination, arena, error, TC_MAX_FILE_BYTES}, json,
                      0);
}

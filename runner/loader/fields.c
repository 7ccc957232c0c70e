#include "loader/json.h"

#include <tc/reference.h>

#include <inttypes.h>
#include <string.h>

void tc_json_blame(const tc_json *at, tc_error *error) {
    tc_error_printf(error, "%s:%d:%d: %s", at->file, at->line, at->column, error->message);
}

const tc_json *tc_json_get(const tc_json *object, const char *key) {
    for (int32_t i = 0; object && object->kind == TC_JSON_OBJECT && i < object->count; i++)
        if (strcmp(object->items[i].key, key) == 0)
            return object->items[i].kind == TC_JSON_NULL ? NULL : &object->items[i];
    return NULL;
}

tc_status tc_json_require(const tc_json *object, const char *key, const tc_json **member,
                          tc_error *error) {
    *member = tc_json_get(object, key);
    return *member ? TC_OK : tc_json_fail(object, error, "\"%s\" is missing", key);
}

tc_status tc_json_expect(const tc_json *value, tc_json_kind kind, tc_error *error) {
    static const char *const kinds[] = {"null",     "true or false", "a number",
                                        "a string", "a list",        "an object"};
    if (!value || value->kind == kind)
        return TC_OK;
    if (value->key)
        return tc_json_fail(value, error, "\"%.80s\" must be %s, not %s", value->key, kinds[kind],
                            kinds[value->kind]);
    return tc_json_fail(value, error, "expected %s, not %s", kinds[kind], kinds[value->kind]);
}

static tc_status find(const tc_json *at, const char *what, const char *name,
                      const char *const *choices, int *result, tc_error *error) {
    tc_suggestion nearest = {name};
    for (int i = 0; choices[i]; i++) {
        if (strcmp(choices[i], name) == 0) {
            *result = i;
            return TC_OK;
        }
    }
    for (; *choices; choices++)
        tc_consider(&nearest, *choices);
    return tc_json_fail(at, error, "unknown %s \"%.80s\"%s", what, name, tc_suggest(&nearest));
}

tc_status tc_json_keys(const tc_json *value, const char *const *keys, tc_error *error) {
    TC_TRY(tc_json_expect(value, TC_JSON_OBJECT, error));
    int ignored;
    for (int32_t i = 0; value && i < value->count; i++)
        TC_TRY(find(&value->items[i], "key", value->items[i].key, keys, &ignored, error));
    return TC_OK;
}

tc_status tc_json_bool(const tc_json *value, bool *result, tc_error *error) {
    TC_TRY(tc_json_expect(value, TC_JSON_BOOL, error));
    if (value)
        *result = value->text[0] == 't';
    return TC_OK;
}

tc_status tc_json_string(const tc_json *value, const char **result, tc_error *error) {
    TC_TRY(tc_json_expect(value, TC_JSON_STRING, error));
    if (value)
        *result = value->text;
    return TC_OK;
}

tc_status tc_json_element(const tc_json *value, tc_dtype dtype, void *result, tc_error *error) {
    if (!value)
        return TC_OK;
    if (value->kind != TC_JSON_STRING && value->kind != TC_JSON_BOOL)
        TC_TRY(tc_json_expect(value, TC_JSON_NUMBER, error));
    if (tc_parse_element(dtype, value->text, result, error) == TC_OK)
        return TC_OK;
    tc_json_blame(value, error);
    return TC_FAILED;
}

tc_status tc_json_integer(const tc_json *value, int64_t least, int64_t most, int64_t *result,
                          tc_error *error) {
    if (value && value->kind == TC_JSON_BOOL)
        return tc_json_expect(value, TC_JSON_NUMBER, error);
    TC_TRY(tc_json_element(value, TC_INT64, result, error));
    if (value && (*result < least || *result > most))
        return tc_json_fail(value, error, "%" PRId64 " is not from %" PRId64 " to %" PRId64,
                            *result, least, most);
    return TC_OK;
}

tc_status tc_json_choice(const tc_json *value, const char *what, const char *const *choices,
                         int *result, tc_error *error) {
    TC_TRY(tc_json_expect(value, TC_JSON_STRING, error));
    return value ? find(value, what, value->text, choices, result, error) : TC_OK;
}

tc_status tc_json_dtype(const tc_json *value, tc_dtype *result, tc_error *error) {
    const char *names[TC_DTYPE_COUNT + 1] = {0};
    for (int i = 0; i < TC_DTYPE_COUNT; i++)
        names[i] = tc_dtype_table[i].name;
    int chosen = (int)*result;
    TC_TRY(tc_json_choice(value, "dtype", names, &chosen, error));
    *result = (tc_dtype)chosen;
    return TC_OK;
}

tc_status tc_json_format(const tc_json *root, tc_error *error) {
    const tc_json *format;
    int64_t number = 0;
    TC_TRY(tc_json_expect(root, TC_JSON_OBJECT, error));
    TC_TRY(tc_json_require(root, "format", &format, error));
    TC_TRY(tc_json_integer(format, 1, INT64_MAX, &number, error));
    if (number != 1)
        return tc_json_fail(format, error,
                            "this runner reads format 1; format %" PRId64 " needs a newer one",
                            number);
    return TC_OK;
}

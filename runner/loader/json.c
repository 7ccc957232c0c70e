/* cJSON parses. It keeps neither places nor the text of numbers, and lets through some things that
 * are not JSON, so a cursor walks the text beside its tree and makes up for that. */
#include "loader/screen.h"

#include <cJSON.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct cursor {
    tc_screened text;
    const char *at; /* in text.strict */
    tc_json place;  /* of `at` */
    tc_arena *arena;
    tc_error *error;
} cursor;

static const char *as_written(const cursor *c, const char *at) {
    return c->text.written + (at - c->text.strict);
}

static void advance(cursor *c, const char *to) {
    tc_advance_place(&c->place, as_written(c, c->at), as_written(c, to));
    c->at = to;
}

static void skip_punctuation(cursor *c) {
    advance(c, c->at + strspn(c->at, " \t\r\n,:"));
}

static void skip_string(cursor *c) {
    const char *at = c->at + 1;
    while (*at != '"')
        at += *at == '\\' ? 2 : 1;
    advance(c, at + 1);
}

/* What strtod takes and JSON does not: 01, 1. and -.5 */
static bool is_json_number(const char *text) {
    const char *digits = text + (*text == '-');
    size_t whole = strspn(digits, "0123456789");
    return whole > 0 && (whole == 1 || *digits != '0') &&
           (digits[whole] != '.' || strspn(digits + whole + 1, "0123456789") > 0);
}

static tc_status check_number(tc_json *number, tc_error *error) {
    static const char *const of_python[][2] = {
        {"NaN", "nan"}, {"Infinity", "inf"}, {"-Infinity", "-inf"}};
    if (is_json_number(number->text))
        return TC_OK;
    for (size_t i = 0; i < TC_COUNT(of_python); i++) {
        if (strcmp(number->text, of_python[i][0]) == 0) {
            number->text = of_python[i][1];
            return TC_OK;
        }
    }
    return tc_json_fail(number, error, "%s is not a JSON number", number->text);
}

static tc_status convert(cursor *c, const cJSON *from, tc_json *to);

static tc_status convert_items(cursor *c, const cJSON *from, tc_json *to) {
    tc_json *items = TC_NEW(c->arena, tc_json, cJSON_GetArraySize(from));
    tc_names seen = {c->arena};
    to->items = items;
    advance(c, c->at + 1);
    for (const cJSON *child = from->child; child; child = child->next) {
        const char *key = NULL;
        if (to->kind == TC_JSON_OBJECT) {
            key = tc_format(c->arena, "%s", child->string);
            skip_punctuation(c);
            if (tc_names_get(&seen, key))
                return tc_json_fail(&c->place, c->error, "the key \"%.80s\" appears twice", key);
            tc_names_put(&seen, key, key);
            skip_string(c);
        }
        tc_json *item = &items[to->count++];
        TC_TRY(convert(c, child, item));
        item->key = key;
        to->has_variables = to->has_variables || item->has_variables;
    }
    skip_punctuation(c);
    advance(c, c->at + 1);
    return TC_OK;
}

static tc_status convert(cursor *c, const cJSON *from, tc_json *to) {
    skip_punctuation(c);
    *to = c->place;
    if (cJSON_IsArray(from) || cJSON_IsObject(from)) {
        to->kind = cJSON_IsArray(from) ? TC_JSON_ARRAY : TC_JSON_OBJECT;
        return convert_items(c, from, to);
    }
    if (cJSON_IsString(from)) {
        to->kind = TC_JSON_STRING;
        to->text = tc_format(c->arena, "%s", from->valuestring);
        to->has_variables = strchr(to->text, '$');
        skip_string(c);
        return TC_OK;
    }
    size_t length = strcspn(c->at, " \t\r\n,]}");
    to->kind = cJSON_IsNumber(from) ? TC_JSON_NUMBER
               : cJSON_IsBool(from) ? TC_JSON_BOOL
                                    : TC_JSON_NULL;
    to->text = tc_format(c->arena, "%.*s", (int)length, as_written(c, c->at));
    advance(c, c->at + length);
    return to->kind == TC_JSON_NUMBER ? check_number(to, c->error) : TC_OK;
}

static tc_status parse(cursor *c, tc_json *root) {
    const char *stop = c->at = c->text.strict;
    cJSON *tree = cJSON_ParseWithOpts(c->at, &stop, true);
    if (!tree) {
        advance(c, stop);
        stop = as_written(c, stop);
        int shown = (int)strcspn(stop, "\r\n");
        return tc_json_fail(&c->place, c->error, "this is not valid JSON near `%.*s`",
                            shown < 24 ? shown : 24, stop);
    }
    tc_status status = convert(c, tree, root);
    cJSON_Delete(tree);
    return status;
}

tc_status tc_json_parse(const char *file, const char *text, size_t length, tc_arena *arena,
                        tc_json *root, tc_error *error) {
    tc_arena scratch = {0};
    cursor c = {.place = {.file = file, .line = 1, .column = 1}, .arena = arena, .error = error};
    tc_status status = tc_screen(file, text, length, &scratch, &c.text, error);
    if (status == TC_OK)
        status = parse(&c, root);
    tc_arena_free(&scratch);
    return status;
}

tc_status tc_json_read(const char *file, size_t limit, tc_arena *arena, tc_json *root,
                       uint64_t *digest, tc_error *error) {
    FILE *stream = fopen(file, "rb");
    if (!stream)
        return tc_fail(error, "%s: %s", file, strerror(errno));
    tc_arena scratch = {0};
    tc_text text = {&scratch};
    char piece[1 << 16];
    for (size_t got; text.length <= limit && (got = fread(piece, 1, sizeof piece, stream));)
        tc_text_append(&text, piece, got);
    tc_status status;
    if (ferror(stream))
        status = tc_fail(error, "%s: %s", file, strerror(errno));
    else if (text.length > limit)
        status =
            tc_fail(error, "%s: the file is larger than the limit of %zu MiB", file, limit >> 20);
    else
        status = tc_json_parse(file, tc_text_string(&text), text.length, arena, root, error);
    if (digest)
        *digest = tc_hash(*digest, text.data, text.length);
    fclose(stream);
    tc_arena_free(&scratch);
    return status;
}

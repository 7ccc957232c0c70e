/* cJSON parses. It keeps neither places nor the text of numbers, and lets through some things that
 * are not JSON, so a cursor walks the text beside its tree and makes up for that. */
#include "loader/json.h"

#include <cJSON.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct cursor {
    const char *at;
    tc_json place; /* of `at` */
    tc_arena *arena;
    tc_error *error;
} cursor;

static void advance(cursor *c, const char *to) {
    for (; c->at < to; c->at++) {
        c->place.line += *c->at == '\n';
        c->place.column = *c->at == '\n' ? 1 : c->place.column + ((*c->at & 0xC0) != 0x80);
    }
}

static tc_status fail_at(cursor *c, const char *at, const char *cause) {
    advance(c, at);
    return tc_json_fail(&c->place, c->error, "%s", cause);
}

/* The bytes of the UTF-8 character at `at`, or 0 if there is none. */
static size_t character_length(const char *at) {
    static const uint32_t least[] = {0, 1, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)*at;
    size_t length = lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    uint32_t code = length > 1 ? lead & (0xFFU >> length) : lead;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3F);
    }
    return code < least[length] || code > 0x10FFFF || (code >> 11) == 0x1B ? 0 : length;
}

/* The faults that have a better name than cJSON's "error near here". */
static tc_status screen(cursor c, const char *end) {
    static const char hex_digits[] = "0123456789abcdefABCDEF";
    int depth = 0;
    bool in_string = false;
    for (const char *at = c.at; at < end; at += character_length(at)) {
        if (!character_length(at))
            return fail_at(&c, at, "this is not UTF-8 text; save the file as UTF-8");
        if ((uint8_t)*at < ' ' && (in_string || !strchr("\t\r\n", *at)))
            return fail_at(&c, at,
                           in_string ? "a string must close before the line ends, and hold "
                                       "no control character"
                                     : "a control character is not JSON");
        if (in_string && strncmp(at, "\\u0000", 6) == 0)
            return fail_at(&c, at, "a string may not hold \\u0000");
        if (in_string && strncmp(at, "\\u", 2) == 0 && strspn(at + 2, hex_digits) < 4)
            return fail_at(&c, at, "\\u takes four hex digits; a backslash itself is \\\\");
        if (in_string && *at == '\\' && (at[1] == '"' || at[1] == '\\'))
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string && (*at == '/' || *at == '#'))
            return fail_at(&c, at, "JSON has no comments");
        else if (!in_string && *at == ',' && strspn(at + 1 + strspn(at + 1, " \t\r\n"), "]}"))
            return fail_at(&c, at, "JSON allows no comma before a closing bracket");
        else if (!in_string)
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        if (depth > TC_MAX_DEPTH)
            return fail_at(&c, at, "this is nested more than 64 deep");
    }
    if (c.at + strspn(c.at, " \t\r\n") == end)
        return fail_at(&c, c.at, "the file is empty");
    return depth > 0 || in_string ? fail_at(&c, end, "the file ends before all is closed") : TC_OK;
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
    to->text = tc_format(c->arena, "%.*s", (int)length, c->at);
    if (to->kind == TC_JSON_NUMBER && !is_json_number(to->text))
        return tc_json_fail(to, c->error, "%s is not a JSON number", to->text);
    advance(c, c->at + length);
    return TC_OK;
}

tc_status tc_json_parse(const char *file, const char *text, size_t length, tc_arena *arena,
                        tc_json *root, tc_error *error) {
    cursor c = {text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0),
                {.file = file, .line = 1, .column = 1},
                arena,
                error};
    TC_TRY(screen(c, text + length));
    const char *stop = c.at;
    cJSON *tree = strncmp(c.at, "\xEF", 1) ? cJSON_ParseWithOpts(c.at, &stop, true) : NULL;
    if (!tree) {
        int shown = (int)strcspn(stop, "\r\n");
        return fail_at(
            &c, stop,
            tc_format(arena, "this is not valid JSON near `%.*s`", shown < 24 ? shown : 24, stop));
    }
    tc_status status = convert(&c, tree, root);
    cJSON_Delete(tree);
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

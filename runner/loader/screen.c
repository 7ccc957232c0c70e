#include "loader/screen.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <string.h>

typedef struct screen {
    const char *file;
    const char *start, *end;
    char *copy;        /* NULL until something has to change */
    char last;         /* the first byte of the last token */
    const char *comma; /* the last token, if that is a comma after a value */
    int depth;
    tc_arena *scratch;
    tc_error *error;
} screen;

void tc_advance_place(tc_json *place, const char *from, const char *to) {
    for (; from < to; from++) {
        bool ends_line = *from == '\n' || (*from == '\r' && from[1] != '\n');
        place->line += ends_line;
        place->column = ends_line ? 1 : place->column + ((*from & 0xC0) != 0x80);
    }
}

static tc_status fail_at(const screen *s, const char *at, const char *cause) {
    tc_json place = {.file = s->file, .line = 1, .column = 1};
    tc_advance_place(&place, s->start, at);
    return tc_json_fail(&place, s->error, "%s", cause);
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* ---- Encodings ---- */

/* NULL unless a BOM names one that has to be converted. */
static const char *encoding_of(const char *bytes, size_t length) {
    if (length >= 4 && (!memcmp(bytes, "\xFF\xFE\0\0", 4) || !memcmp(bytes, "\0\0\xFE\xFF", 4)))
        return "UTF-32";
    return starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF") ? "UTF-16" : NULL;
}

static tc_status convert(screen *s, const char *encoding) {
    size_t left = (size_t)(s->end - s->start);
    size_t room = 2 * left;
    char *from = (char *)s->start;
    char *to = tc_arena_alloc(s->scratch, room + 1);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail_at(
            s, s->start,
            tc_format(s->scratch, "this system cannot read %s; save the file as UTF-8", encoding));
    s->start = to;
    int problem = iconv(converter, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
    iconv_close(converter);
    s->end = to;
    if (!problem)
        return TC_OK;
    return fail_at(
        s, to,
        tc_format(s->scratch, "this is not %s, which the file starts as: %s", encoding,
                  problem == EINVAL ? "it ends within a character" : "save the file as UTF-8"));
}

/* The bytes of the UTF-8 character at `at`, or 0 if there is none. */
static size_t decode(const char *at, uint32_t *code) {
    static const uint32_t least[] = {0, 1, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)*at;
    size_t length = lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    *code = length > 1 ? lead & (0xFFU >> length) : lead;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (at[i] & 0x3F);
    }
    return *code < least[length] || *code > 0x10FFFF || (*code >> 11) == 0x1B ? 0 : length;
}

static tc_status check_utf8(const screen *s) {
    uint32_t code;
    for (const char *at = s->start; at < s->end;) {
        size_t length = (int8_t)*at > 0 ? 1 : decode(at, &code);
        if (!*at)
            return fail_at(s, at,
                           "this is not UTF-8 text: it has a NUL byte, as UTF-16 without a BOM "
                           "does; save the file as UTF-8");
        if (!length)
            return fail_at(s, at, "this is not UTF-8 text; save the file as UTF-8");
        at += length;
    }
    return TC_OK;
}

/* ---- Tokens. Each reader leaves *at after its own. ---- */

static void overwrite(screen *s, const char *at, size_t length, char with) {
    if (!s->copy)
        s->copy = tc_arena_copy(s->scratch, s->start, (size_t)(s->end - s->start) + 1);
    memset(s->copy + (at - s->start), with, length);
}

static tc_status pass_string(const screen *s, const char **at) {
    const char *next = *at + 1;
    for (; *next != '"'; next++) {
        if (next == s->end)
            return fail_at(s, next, "the file ends before all is closed");
        if ((uint8_t)*next < ' ')
            return fail_at(s, next,
                           "a string must close before the line ends, and hold no control "
                           "character");
        if (*next != '\\' || next + 1 == s->end)
            continue;
        if (starts_with(next, "\\u0000"))
            return fail_at(s, next, "a string may not hold \\u0000");
        if (next[1] == 'u' && strspn(next + 2, "0123456789abcdefABCDEF") < 4)
            return fail_at(s, next, "\\u takes four hex digits; a backslash itself is \\\\");
        if (!strchr("\"\\/bfnrtu", next[1]))
            return fail_at(s, next, "JSON has no such escape; a backslash itself is \\\\");
        next++;
    }
    *at = next + 1;
    return TC_OK;
}

static tc_status pass_comment(screen *s, const char **at) {
    const char *end = *at + strcspn(*at, "\r\n");
    if (starts_with(*at, "/*")) {
        end = strstr(*at + 2, "*/");
        if (!end)
            return fail_at(s, *at, "this comment is never closed");
        end += 2;
    }
    overwrite(s, *at, (size_t)(end - *at), ' ');
    *at = end;
    return TC_OK;
}

static bool is_word(const char *at, size_t length, const char *word) {
    return length == strlen(word) && starts_with(at, word);
}

/* A number, a literal, or a mistake. */
static tc_status pass_word(screen *s, const char **at) {
    const char *word = *at;
    size_t length = 0;
    while (isalnum((uint8_t)word[length]) || (word[length] && strchr("+-._", word[length])))
        length++;
    *at += length;
    if (is_word(word, length, "NaN") || is_word(word, length, "Infinity") ||
        is_word(word, length, "-Infinity"))
        overwrite(s, word, length, '9');
    else if (isalpha((uint8_t)word[*word == '-']) && !is_word(word, length, "true") &&
             !is_word(word, length, "false") && !is_word(word, length, "null"))
        return fail_at(s, word,
                       tc_format(s->scratch,
                                 "this is not valid JSON: `%.*s` needs double quotes, unless it "
                                 "stands for true, false or null",
                                 length < 24 ? (int)length : 24, word));
    return TC_OK;
}

static tc_status pass_sign(screen *s, const char **at) {
    const char *sign = (*at)++;
    uint32_t code;
    int length = (int)decode(sign, &code);
    if (code < ' ')
        return fail_at(s, sign, "a control character is not JSON");
    if (code == '\'')
        return fail_at(s, sign, "JSON takes double quotes; in Python, write it with json.dump");
    if (starts_with(sign, "```"))
        return fail_at(s, sign, "this is a fence of Markdown; delete its line");
    if (length > 1)
        return fail_at(s, sign,
                       tc_format(s->scratch,
                                 "`%.*s` (U+%04X) is not JSON, whose quotes, punctuation and "
                                 "spaces are ASCII",
                                 length, sign, code));
    bool closes = code == ']' || code == '}';
    if (closes && s->comma)
        overwrite(s, s->comma, 1, ' ');
    s->depth += (code == '[' || code == '{') - closes;
    return s->depth > TC_MAX_DEPTH ? fail_at(s, sign, "this is nested more than 64 deep") : TC_OK;
}

static tc_status pass_tokens(screen *s) {
    for (const char *at = s->start; (at += strspn(at, " \t\r\n")) < s->end;) {
        const char *token = at;
        if (*at == '#' || (*at == '/' && (at[1] == '/' || at[1] == '*'))) {
            TC_TRY(pass_comment(s, &at));
            continue;
        }
        TC_TRY(*at == '"'                            ? pass_string(s, &at)
               : isalnum((uint8_t)*at) || *at == '-' ? pass_word(s, &at)
                                                     : pass_sign(s, &at));
        s->comma = *token == ',' && !strchr("[{,:", s->last) ? token : NULL;
        s->last = *token;
    }
    if (!s->last)
        return fail_at(s, s->start, "the file is empty");
    return s->depth > 0 ? fail_at(s, s->end, "the file ends before all is closed") : TC_OK;
}

tc_status tc_screen(const char *file, const char *bytes, size_t length, tc_arena *scratch,
                    tc_screened *text, tc_error *error) {
    screen s = {file, bytes, bytes + length, .scratch = scratch, .error = error};
    const char *encoding = encoding_of(bytes, length);
    if (encoding)
        TC_TRY(convert(&s, encoding));
    if (starts_with(s.start, "\xEF\xBB\xBF"))
        s.start += 3;
    while (s.end > s.start && !s.end[-1]) /* padding, as a C program may write it */
        s.end--;
    TC_TRY(check_utf8(&s));
    TC_TRY(pass_tokens(&s));
    *text = (tc_screened){s.start, s.copy ? s.copy : s.start};
    return TC_OK;
}

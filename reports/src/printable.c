/* Turns any bytes into text that a terminal, JSON and XML 1.0 all show as it is. */
#include "writers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The length of the well-formed UTF-8 character at `bytes`, or 0. */
static size_t decode(const unsigned char *bytes, uint32_t *code) {
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code >= 0xf8)
        return 0;
    size_t length = 2 + (*code >= 0xe0) + (*code >= 0xf0);
    *code &= 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fu);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_printable(uint32_t code) {
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool not_in_xml = code == 0xfffe || code == 0xffff;
    return !control && !reorders_text && !not_in_xml;
}

typedef enum form { ONE_LINE, LINES, JSON_LINES } form;

static void append_escaped(tc_text *text, const char *string, form as) {
    const unsigned char *at = (const unsigned char *)tc_or_empty(string), *plain = at;
    while (*at) {
        uint32_t code;
        size_t length = decode(at, &code);
        if (length && (is_printable(code) || (as != ONE_LINE && (code == '\n' || code == '\t')))) {
            at += length;
            continue;
        }
        tc_text_append(text, plain, (size_t)(at - plain));
        bool is_whole = as == JSON_LINES && length;
        tc_text_printf(text, is_whole ? "\\u%04x" : "\\x%02x", is_whole ? code : *at);
        at += is_whole ? length : 1;
        plain = at;
    }
    tc_text_append(text, plain, (size_t)(at - plain));
}

void tc_text_append_printable(tc_text *text, const char *string) {
    append_escaped(text, string, ONE_LINE);
}

const char *tc_printable_lines(tc_arena *arena, const char *string) {
    tc_text text = {.arena = arena};
    append_escaped(&text, string, LINES);
    return tc_text_string(&text);
}

const char *tc_printable_json(tc_arena *arena, const char *json) {
    tc_text text = {.arena = arena};
    append_escaped(&text, json, JSON_LINES);
    return tc_text_string(&text);
}

void tc_append_xml_line(tc_text *text, const char *string) {
    tc_text line = {.arena = text->arena};
    append_escaped(&line, string, false);
    for (const char *at = tc_text_string(&line); *at; at++)
        tc_text_printf(text, strchr("&<>", *at) ? "&#%d;" : "%c", *at);
}

const char *tc_seconds_text(tc_arena *arena, double seconds) {
    int64_t ticks = seconds > 0 && seconds < 1e12 ? llround(seconds * 1e4) : 0;
    return tc_format(arena, "%" PRId64 ".%04" PRId64, ticks / 10000, ticks % 10000);
}

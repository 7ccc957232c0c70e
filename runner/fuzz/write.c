/* A case as the text of a file. cJSON prints only its strings, since it would round numbers. */
#include "fuzz/draft.h"

#include <cJSON.h>

#include <string.h>

enum { WRAP_COLUMN = 90, DEPTH_OF_STEPS = 2 };

typedef struct page {
    tc_text text;
    size_t line_start;
} page;

static void break_line(page *p, int depth) {
    tc_text_printf(&p->text, "\n");
    p->line_start = p->text.length;
    tc_text_printf(&p->text, "%*s", 2 * depth, "");
}

static void write_string(page *p, const char *text) {
    enum { LONGEST_ESCAPE = 6, MARGIN = 8 };
    int room = (int)strlen(text) * LONGEST_ESCAPE + MARGIN;
    char *quoted = tc_arena_alloc(p->text.arena, (size_t)room);
    cJSON string = {.type = cJSON_String, .valuestring = (char *)text};
    cJSON_PrintPreallocated(&string, quoted, room, false);
    tc_text_printf(&p->text, "%s", quoted);
}

/* `depth` is that of the value's items. */
static void write_value(page *p, const tc_json *json, int depth) {
    if (json->kind == TC_JSON_STRING) {
        write_string(p, json->text);
        return;
    }
    if (json->kind != TC_JSON_ARRAY && json->kind != TC_JSON_OBJECT) {
        tc_text_printf(&p->text, "%s", json->text);
        return;
    }
    tc_text_printf(&p->text, json->kind == TC_JSON_ARRAY ? "[" : "{");
    for (int32_t i = 0; i < json->count; i++) {
        tc_text_printf(&p->text, "%s", i ? "," : "");
        if (depth <= DEPTH_OF_STEPS || (i && p->text.length - p->line_start > WRAP_COLUMN))
            break_line(p, depth);
        else if (i)
            tc_text_printf(&p->text, " ");
        if (json->kind == TC_JSON_OBJECT) {
            write_string(p, json->items[i].key);
            tc_text_printf(&p->text, ": ");
        }
        write_value(p, &json->items[i], depth + 1);
    }
    tc_text_printf(&p->text, json->kind == TC_JSON_ARRAY ? "]" : "}");
}

const char *tc_case_file_text(tc_arena *arena, const tc_json *json) {
    page p = {{arena}};
    tc_text_printf(&p.text, "{\"format\": 1, \"cases\": [");
    write_value(&p, json, 1);
    tc_text_printf(&p.text, "\n]}\n");
    return p.text.data;
}

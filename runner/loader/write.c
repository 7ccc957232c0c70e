/* A case as the text of a file. cJSON prints only its strings, since it would round numbers. */
#include "loader/write.h"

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

static void write_key(page *p, const char *key) {
    write_string(p, key);
    tc_text_printf(&p->text, ": ");
}

/* `depth` is that of the value's items. */
static void write_value(page *p, const tc_json *json, int depth) {
    /* Python's NaN and Infinity are read as numbers, which JSON has only as strings. */
    if (json->kind == TC_JSON_STRING || (json->kind == TC_JSON_NUMBER && strchr(json->text, 'n'))) {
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
        if (json->kind == TC_JSON_OBJECT)
            write_key(p, json->items[i].key);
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

/* ---- Reproducers ---- */

static bool is_left_out(const tc_json *member) {
    static const char *const keys[] = {"matrix", "expect", "covers"};
    for (size_t i = 0; i < TC_COUNT(keys); i++)
        if (strcmp(member->key, keys[i]) == 0)
            return true;
    return false;
}

/* Up to where the variables go. */
static void write_opening(page *p, const tc_entry *entry) {
    tc_text_printf(&p->text, "{\"format\": 1, \"cases\": [{");
    const char *separator = "";
    for (int32_t i = 0; i < entry->json->count; i++) {
        const tc_json *member = &entry->json->items[i];
        if (is_left_out(member))
            continue;
        tc_text_printf(&p->text, "%s", separator);
        break_line(p, 1);
        write_key(p, member->key);
        write_value(p, member, DEPTH_OF_STEPS);
        separator = ",";
    }
    tc_text_printf(&p->text, "%s", entry->matrix->count ? ",\n  \"matrix\": {" : "");
}

static void write_variable(page *p, const tc_entry *entry, int32_t variable) {
    const tc_choice *choice = tc_matrix_choice(entry->matrix, entry->combination, variable);
    tc_text_printf(&p->text, "%s", variable ? "," : "");
    break_line(p, DEPTH_OF_STEPS);
    write_key(p, entry->matrix->variables[variable].name);
    tc_text_printf(&p->text, "{");
    write_key(p, choice->label);
    write_value(p, choice->value, DEPTH_OF_STEPS + 1);
    tc_text_printf(&p->text, "}");
}

static void list_files(const tc_program *program, tc_reproducer *reproducer, tc_arena *arena) {
    tc_names seen = {arena};
    for (int32_t id = 0; id < program->values.count; id++) {
        const char *file = tc_symbol_of(program->values.items[id])->file;
        if (!file || tc_names_get(&seen, file))
            continue;
        tc_names_put(&seen, file, file);
        TC_PUSH(arena, reproducer->files, reproducer->file_count, tc_format(arena, "%s", file));
    }
}

const tc_reproducer *tc_reproducer_of(const tc_case *loaded, tc_arena *arena) {
    const tc_entry *entry = loaded->entry;
    size_t count = (size_t)entry->matrix->count + 1, bytes = 0;
    tc_arena scratch = {0};
    page pages[TC_MAX_VARIABLES + 1];
    for (size_t i = 0; i < count; i++) {
        pages[i] = (page){{&scratch}};
        if (i == 0)
            write_opening(&pages[i], entry);
        else
            write_variable(&pages[i], entry, (int32_t)i - 1);
        if (i == count - 1)
            tc_text_printf(&pages[i].text, "%s}\n]}\n", i ? "}" : "");
        bytes += pages[i].text.length;
    }
    tc_reproducer *reproducer = TC_NEW(arena, tc_reproducer, 1);
    for (size_t i = 0; i < count && bytes <= TC_MOST_REPRODUCER_BYTES; i++)
        TC_PUSH(arena, reproducer->texts, reproducer->text_count,
                tc_arena_copy(arena, pages[i].text.data, pages[i].text.length + 1));
    tc_arena_free(&scratch);
    list_files(&loaded->program, reproducer, arena);
    return reproducer;
}

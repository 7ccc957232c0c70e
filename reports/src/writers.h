/* What the writers share. Those that take a FILE leave its errors for the caller to find. */
#ifndef TC_WRITERS_H
#define TC_WRITERS_H

#include <stdio.h>
#include <tc/report.h>

void tc_html_write(const char *json, FILE *file);
void tc_junit_write(const tc_report *report, FILE *file);

/* Puts `text` in a file, which replaces an older one whole or not at all. */
tc_status tc_replace_file(const char *directory, const char *name, const char *text,
                          tc_error *error);

/* As tc_printable_lines, for the text of a JSON file, with escapes that keep its meaning. */
const char *tc_printable_json(tc_arena *arena, const char *json);

/* Appends `string` as printable text on one line, to stand between two tags. */
void tc_append_xml_line(tc_text *text, const char *string);

/* A duration as JSON and XML spell it, whatever the locale. */
const char *tc_seconds_text(tc_arena *arena, double seconds);

const char *tc_profile_text(tc_profile profile);

static inline const char *tc_or_empty(const char *string) {
    return string ? string : "";
}

#endif

/* report.html: the page's markup with its style, its script and the JSON put in place. */
#include "writers.h"

#include <string.h>

extern const char tc_page_markup[], tc_page_style[], tc_page_script[];
extern const char tc_graph_style[], tc_graph_script[], tc_bench_style[], tc_bench_script[];

/* Writes the markup up to `slot`, which it must hold, and returns what follows that. */
static const char *write_up_to(const char *markup, const char *slot, FILE *file) {
    const char *found = strstr(markup, slot);
    fwrite(markup, 1, (size_t)(found - markup), file);
    return found + strlen(slot);
}

/* Only a '<' can end a script element or change how it is read, and JSON has it only in strings. */
static void write_data(const char *json, FILE *file) {
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        fwrite(json, 1, (size_t)(bracket - json), file);
        fputs("\\u003c", file);
    }
    fputs(json, file);
}

void tc_html_write(const char *json, FILE *file) {
    const char *rest = write_up_to(tc_page_markup, "{{style}}", file);
    fputs(tc_page_style, file);
    fputs(tc_graph_style, file);
    fputs(tc_bench_style, file);
    rest = write_up_to(rest, "{{data}}", file);
    write_data(json, file);
    rest = write_up_to(rest, "{{script}}", file);
    fputs(tc_graph_script, file);
    fputs(tc_bench_script, file);
    fputs(tc_page_script, file);
    fputs(rest, file);
}

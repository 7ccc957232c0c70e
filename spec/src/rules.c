#include <tc/rules.h>

#include <tc/catalogue.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The spec's pages, embedded by the build. A rule is a paragraph that opens with "**T1.** ". */
extern const char tc_tensors_page[], tc_numerics_page[], tc_execution_page[], tc_autograd_page[],
    tc_sparse_page[];

static const char *general_rule(tc_arena *arena, const char *id) {
    const char *const pages[] = {tc_tensors_page, tc_numerics_page, tc_execution_page,
                                 tc_autograd_page, tc_sparse_page};
    const char *opening = tc_format(arena, "\n**%s.** ", id);
    for (size_t i = 0; i < TC_COUNT(pages); i++) {
        const char *start = strstr(pages[i], opening);
        if (!start)
            continue;
        start += strlen(opening);
        const char *end = strstr(start, "\n\n");
        char *text =
            tc_format(arena, "%.*s", (int)(end ? (size_t)(end - start) : strlen(start) - 1), start);
        for (char *newline = text; (newline = strchr(newline, '\n'));)
            *newline = ' ';
        return text;
    }
    return NULL;
}

const char *tc_rule_text(tc_arena *arena, const char *id) {
    const char *dot = strrchr(id, '.');
    if (!dot)
        return general_rule(arena, id);
    const tc_op *op = tc_op_find(tc_format(arena, "%.*s", (int)(dot - id), id));
    char *end;
    long number = strtol(dot + 1, &end, 10);
    if (!op || !isdigit((unsigned char)dot[1]) || *end || number < 1 ||
        number > tc_op_rule_count(op))
        return NULL;
    return op->rules[number - 1];
}

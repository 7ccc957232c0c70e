/* What the parts of report.json are built with. */
#ifndef TC_JSON_TREE_H
#define TC_JSON_TREE_H

#include "writers.h"

#include <tc/bench.h>

#include <cJSON.h>
#include <inttypes.h>

/* cJSON takes NULL wherever it gave one, so a lack of memory is noted here and reported once. */
typedef struct builder {
    tc_arena strings; /* that the trees refer to */
    bool exhausted;
} builder;

/* Adds `item` to an object, or with no key to an array, and returns it. */
static inline cJSON *put(builder *b, cJSON *parent, const char *key, cJSON *item) {
    if (key ? cJSON_AddItemToObjectCS(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    b->exhausted = true;
    return NULL;
}

/* Leaves out NULL. */
static inline void put_text(builder *b, cJSON *parent, const char *key, const char *string) {
    if (string)
        put(b, parent, key, cJSON_CreateStringReference(tc_printable_lines(&b->strings, string)));
}

static inline void put_texts(builder *b, cJSON *parent, const char *key, const char *const *strings,
                             size_t count) {
    cJSON *array = put(b, parent, key, cJSON_CreateArray());
    for (size_t i = 0; i < count; i++)
        put_text(b, array, NULL, tc_or_empty(strings[i]));
}

/* As digits: cJSON's own numbers are doubles. */
static inline void put_integer(builder *b, cJSON *parent, const char *key, int64_t value) {
    put(b, parent, key, cJSON_CreateRaw(tc_format(&b->strings, "%" PRId64, value)));
}

static inline void put_flag(builder *b, cJSON *parent, const char *key, bool flag) {
    if (flag)
        put(b, parent, key, cJSON_CreateTrue());
}

/* ---- json_failure.c ---- */

/* The texts of all reproducers, sorted and each once. */
typedef struct tc_case_texts {
    const char **items;
    size_t count;
} tc_case_texts;

tc_case_texts tc_gather_case_texts(const tc_result *results, size_t count, tc_arena *arena);
void tc_put_case_texts(builder *b, cJSON *head, const tc_case_texts *texts);
void tc_put_failure(builder *b, cJSON *entry, const tc_failure *failure,
                    const tc_case_texts *texts);

/* json_bench.c: adds the timings to `object`. */
void tc_put_bench(builder *b, cJSON *object, const tc_bench *bench);

#endif

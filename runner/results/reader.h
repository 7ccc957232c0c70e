/* Takes values from a report. The first error stands; what is absent or wrong reads as nothing. */
#ifndef TC_READER_H
#define TC_READER_H

#include "results/read.h"

#include <stdlib.h>

typedef struct reader {
    tc_arena *arena;
    tc_error *error;
    tc_status status;
    tc_error later;
} reader;

static inline tc_error *next_error(reader *r) {
    return r->status == TC_OK ? r->error : &r->later;
}

static inline bool went_well(reader *r, tc_status status) {
    r->status = r->status == TC_OK ? status : r->status;
    return status == TC_OK;
}

static inline const tc_json *of_kind(reader *r, const tc_json *value, tc_json_kind kind) {
    return went_well(r, tc_json_expect(value, kind, next_error(r))) ? value : NULL;
}

static inline const tc_json *required(reader *r, const tc_json *object, const char *key) {
    const tc_json *member = NULL;
    if (object)
        went_well(r, tc_json_require(object, key, &member, next_error(r)));
    return member;
}

static inline const char *as_text(reader *r, const tc_json *value) {
    return of_kind(r, value, TC_JSON_STRING) ? value->text : NULL;
}

static inline int64_t as_count(reader *r, const tc_json *value, int64_t most) {
    int64_t count = 0;
    return went_well(r, tc_json_integer(value, 0, most, &count, next_error(r))) ? count : 0;
}

static inline int as_choice(reader *r, const tc_json *value, const char *what,
                            const char *const *choices) {
    int choice = 0;
    went_well(r, tc_json_choice(value, what, choices, &choice, next_error(r)));
    return choice;
}

static inline const tc_json *object_at(reader *r, const tc_json *object, const char *key) {
    return of_kind(r, tc_json_get(object, key), TC_JSON_OBJECT);
}

static inline const char *text_at(reader *r, const tc_json *object, const char *key) {
    return as_text(r, tc_json_get(object, key));
}

/* Small enough that the counts of all shards can be added. */
static inline int64_t count_at(reader *r, const tc_json *object, const char *key) {
    return as_count(r, tc_json_get(object, key), INT64_C(1) << 48);
}

static inline int32_t step_at(reader *r, const tc_json *object, const char *key) {
    return (int32_t)as_count(r, tc_json_get(object, key), INT32_MAX);
}

static inline double number_at(reader *r, const tc_json *object, const char *key) {
    const tc_json *value = of_kind(r, tc_json_get(object, key), TC_JSON_NUMBER);
    return value ? strtod(value->text, NULL) : 0;
}

static inline bool flag_at(reader *r, const tc_json *object, const char *key) {
    bool flag = false;
    went_well(r, tc_json_bool(tc_json_get(object, key), &flag, next_error(r)));
    return flag;
}

/* Never NULL. Its items are all of this kind. */
static inline const tc_json *list_at(reader *r, const tc_json *object, const char *key,
                                     tc_json_kind kind) {
    static const tc_json empty = {TC_JSON_ARRAY};
    const tc_json *list = of_kind(r, tc_json_get(object, key), TC_JSON_ARRAY);
    for (int32_t i = 0; list && i < list->count; i++)
        if (!of_kind(r, &list->items[i], kind))
            return &empty;
    return list ? list : &empty;
}

static inline const char **texts_at(reader *r, const tc_json *object, const char *key,
                                    size_t *count) {
    const tc_json *list = list_at(r, object, key, TC_JSON_STRING);
    const char **texts = TC_NEW(r->arena, const char *, list->count);
    for (int32_t i = 0; i < list->count; i++)
        texts[i] = list->items[i].text;
    *count = (size_t)list->count;
    return texts;
}

/* read_cases.c: the string "op:dtype". */
tc_use tc_read_use(reader *r, const tc_json *cell);

#endif

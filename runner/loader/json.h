/* JSON whose every value knows its place, and whose numbers keep their exact text. */
#ifndef TC_JSON_H
#define TC_JSON_H

#include "loader/names.h"

#include <tc/error.h>

enum { TC_MAX_FILE_BYTES = 16 << 20, TC_MAX_DEPTH = 64 };

typedef enum tc_json_kind {
    TC_JSON_NULL,
    TC_JSON_BOOL,
    TC_JSON_NUMBER,
    TC_JSON_STRING,
    TC_JSON_ARRAY,
    TC_JSON_OBJECT
} tc_json_kind;

typedef struct tc_json {
    tc_json_kind kind;
    int32_t count; /* of items */
    const struct tc_json *items;
    const char *key;  /* in an object */
    const char *text; /* a string's value, or a number or a bool as it was written */
    const char *file;
    int32_t line, column;
    bool has_variables; /* some string in it holds a $ */
} tc_json;

/* Beyond JSON it takes UTF-16 and UTF-32 with a BOM, comments and trailing commas. Python's NaN and
 * Infinity are numbers with the texts "nan", "inf" and "-inf". `text` is NUL-terminated. `file` is
 * borrowed. */
tc_status tc_json_parse(const char *file, const char *text, size_t length, tc_arena *arena,
                        tc_json *root, tc_error *error);
/* Refuses a file of more than `limit` bytes. Folds its text into *digest, unless that is NULL. */
tc_status tc_json_read(const char *file, size_t limit, tc_arena *arena, tc_json *root,
                       uint64_t *digest, tc_error *error);

/* ---- fields.c: reading values. Each error opens with "file:line:column: ". ---- */

void tc_json_blame(const tc_json *at, tc_error *error);
#define tc_json_fail(at, error, ...)                                                               \
    (tc_error_printf(error, __VA_ARGS__), tc_json_blame(at, error), TC_FAILED)

/* NULL if `object` is NULL, lacks the key, or holds null for it. */
const tc_json *tc_json_get(const tc_json *object, const char *key);
tc_status tc_json_require(const tc_json *object, const char *key, const tc_json **member,
                          tc_error *error);

/* Each of these accepts a NULL value, and then leaves its result as it was. */
tc_status tc_json_expect(const tc_json *value, tc_json_kind kind, tc_error *error);
/* An object with no keys but these, which end with NULL. */
tc_status tc_json_keys(const tc_json *value, const char *const *keys, tc_error *error);
tc_status tc_json_bool(const tc_json *value, bool *result, tc_error *error);
tc_status tc_json_string(const tc_json *value, const char **result, tc_error *error);
tc_status tc_json_element(const tc_json *value, tc_dtype dtype, void *result, tc_error *error);
tc_status tc_json_integer(const tc_json *value, int64_t least, int64_t most, int64_t *result,
                          tc_error *error);
/* The position of a string among `choices`, which end with NULL. */
tc_status tc_json_choice(const tc_json *value, const char *what, const char *const *choices,
                         int *result, tc_error *error);
tc_status tc_json_dtype(const tc_json *value, tc_dtype *result, tc_error *error);
/* The top of a file: an object whose "format" is 1. */
tc_status tc_json_format(const tc_json *root, tc_error *error);

#define TC_KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif

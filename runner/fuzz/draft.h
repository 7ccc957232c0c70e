/* Cases that the runner writes itself, as JSON values. An edit copies the level that it changes, so
 * every earlier version of a value stays whole. */
#ifndef TC_DRAFT_H
#define TC_DRAFT_H

#include "loader/suite.h"
#include "loader/write.h"

/* ---- Making values. Texts and items are borrowed. ---- */

/* Parses what the format gives, with ' for ". No user's text may go through it. */
tc_json tc_json_of(tc_arena *arena, const char *format, ...) TC_PRINTF(2, 3);
tc_json tc_json_of_items(tc_json_kind kind, const tc_json *items, int32_t count);
tc_json tc_json_of_string(const char *text);
/* An element's text as a number or a bool, or as a string where JSON has no such literal. */
tc_json tc_json_of_element(const char *text);
tc_json tc_json_of_integer(tc_arena *arena, int64_t value);
tc_json tc_json_of_integers(tc_arena *arena, const int64_t *values, int32_t count);
/* {"dtype": ..., "shape": ...} */
tc_json tc_json_of_type(tc_arena *arena, const tc_type *type);
/* A copy that borrows nothing, and has no null in it. */
tc_json tc_json_copy(tc_arena *arena, const tc_json *json);

/* An empty value of that kind if the object lacks the member. */
tc_json tc_json_member(const tc_json *object, const char *key, tc_json_kind kind);

#define TC_NO_ITEMS tc_json_of_items(TC_JSON_ARRAY, NULL, 0)
#define TC_NO_MEMBERS tc_json_of_items(TC_JSON_OBJECT, NULL, 0)

/* ---- Editing ---- */

/* Puts `count` items in the place of the items [from, to). */
void tc_json_splice(tc_arena *arena, tc_json *parent, int32_t from, int32_t to,
                    const tc_json *items, int32_t count);
void tc_json_append(tc_arena *arena, tc_json *list, tc_json item);
void tc_json_set(tc_arena *arena, tc_json *object, const char *key, tc_json value);
void tc_json_remove(tc_arena *arena, tc_json *object, const char *key);
/* Calls `edit` on each value in *json, and then on *json. */
typedef void (*tc_json_editor)(tc_arena *arena, tc_json *value, const void *context);
void tc_json_edit_all(tc_arena *arena, tc_json *json, tc_json_editor edit, const void *context);

/* ---- Whole cases ---- */

/* One combination of a case as a case of its own, without its pins. It is named with the entry's
 * id, so its fills give the same data. Its .npy files get absolute paths. */
tc_status tc_draft_of(const tc_entry *entry, tc_arena *arena, tc_json *json, tc_error *error);
/* Loads a case that has no matrix. `json` is borrowed. `limits` is NULL for those of the format. */
tc_status tc_load_draft(const tc_json *json, const tc_limits *limits, tc_arena *arena,
                        tc_case *loaded, tc_error *error);
/* Finds the faults of a case that show only once its values are computed. */
tc_status tc_rehearse(const tc_case *loaded, tc_error *error);

#endif

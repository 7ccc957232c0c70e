/* A case's variables, and the combinations that they expand to. */
#ifndef TC_MATRIX_H
#define TC_MATRIX_H

#include "loader/json.h"

enum { TC_MAX_VARIABLES = 16, TC_MAX_COMBINATIONS = 100000 };

typedef struct tc_choice {
    const char *label;
    const tc_json *value;
} tc_choice;

typedef struct tc_variable {
    const char *name;
    tc_choice *choices;
    int32_t count;
} tc_variable;

typedef struct tc_matrix {
    tc_variable variables[TC_MAX_VARIABLES];
    int32_t count;
    int32_t combinations; /* the last variable runs fastest */
} tc_matrix;

/* `json` may be NULL, which gives one combination. `sets` maps a name to a list or an object. */
tc_status tc_read_matrix(const tc_json *json, const tc_names *sets, tc_arena *arena,
                         tc_matrix *matrix, tc_error *error);

const tc_choice *tc_matrix_choice(const tc_matrix *matrix, int32_t combination, int32_t variable);

/* "name[T=float32,S=[2,3]]" */
const char *tc_matrix_id(const tc_matrix *matrix, int32_t combination, const char *name,
                         tc_arena *arena);

/* Replaces the variables in *json. What is put in keeps its own place, for errors. */
tc_status tc_substitute(const tc_matrix *matrix, int32_t combination, tc_arena *arena,
                        tc_json *json, tc_error *error);

#endif

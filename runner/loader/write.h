/* Cases as the text of a file. */
#ifndef TC_WRITE_H
#define TC_WRITE_H

#include "loader/suite.h"

/* A case file that holds the one case, with a line for each tensor and each step. */
const char *tc_case_file_text(tc_arena *arena, const tc_json *json);

/* A case file with just this combination of the case, and without its pins. It keeps the matrix,
 * with one labelled value for each variable, so it has the same id and data, and all combinations
 * share all texts but those of their values. */
const tc_reproducer *tc_reproducer_of(const tc_case *loaded, tc_arena *arena);

#endif

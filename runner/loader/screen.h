/* From a file as someone saved it to text that a strict JSON parser takes. */
#ifndef TC_SCREEN_H
#define TC_SCREEN_H

#include "loader/json.h"

/* Two texts of one length, so that an offset is the same place in both. */
typedef struct tc_screened {
    const char *written; /* in UTF-8, without a BOM */
    /* With blanks for comments and trailing commas, and digits for NaN and Infinity. */
    const char *strict;
} tc_screened;

/* Refuses the faults that have a better name than a parser's "error near here". `bytes` is
 * NUL-terminated. The results lie in it or in `scratch`. */
tc_status tc_screen(const char *file, const char *bytes, size_t length, tc_arena *scratch,
                    tc_screened *text, tc_error *error);

/* Moves a line and a column over the text [from, to). A column counts characters. */
void tc_advance_place(tc_json *place, const char *from, const char *to);

#endif

/* The text of the numbered rules. */
#ifndef TC_RULES_H
#define TC_RULES_H

#include <tc/arena.h>

/* The text of an op's rule ("split.2") or a general one ("N4"), or NULL if there is none. */
const char *tc_rule_text(tc_arena *arena, const char *id);

#endif

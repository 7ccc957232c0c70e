/* The equation of einsum, taken apart. */
#ifndef TC_EQUATION_H
#define TC_EQUATION_H

#include <tc/call.h>

enum { TC_LETTERS = 'z' - 'a' + 1 };

/* Each string has a letter per axis. */
typedef struct tc_equation {
    int32_t operand_count; /* 0 if the text is no equation of one or two operands */
    const char *operands[2], *result;
} tc_equation;

tc_equation tc_parse_equation(const char *text, tc_arena *arena);

#endif

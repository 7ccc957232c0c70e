#include <tc/equation.h>

#include <string.h>

/* The letters at *text, which is moved past them. */
static const char *take_letters(const char **text, tc_arena *arena) {
    const size_t length = strspn(*text, "abcdefghijklmnopqrstuvwxyz");
    *text += length;
    return tc_format(arena, "%.*s", (int)length, *text - length);
}

static bool take(const char **text, const char *expected) {
    const bool found = strncmp(*text, expected, strlen(expected)) == 0;
    *text += found ? strlen(expected) : 0;
    return found;
}

tc_equation tc_parse_equation(const char *text, tc_arena *arena) {
    tc_equation equation = {1, {take_letters(&text, arena)}};
    if (take(&text, ","))
        equation.operands[equation.operand_count++] = take_letters(&text, arena);
    if (!take(&text, "->"))
        return (tc_equation){0};
    equation.result = take_letters(&text, arena);
    return *text ? (tc_equation){0} : equation;
}

/* Prints the id of each shipped case. `list` also loads them, which takes many times as long. */
#include "loader/suite.h"

#include <stdio.h>

int main(void) {
    tc_arena arena = {0};
    tc_suite suite = {&arena};
    tc_error error;
    bool read = tc_suite_add(&suite, TC_CASES, &error) == TC_OK;
    if (!read)
        fprintf(stderr, "%s\n", error.message);
    for (size_t i = 0; read && i < suite.count; i++)
        puts(suite.entries[i].id);
    tc_arena_free(&arena);
    return !read;
}

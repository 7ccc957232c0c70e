/* The names of ops, ports and attributes, which every call compares many times. */
#ifndef TC_NAMES_H
#define TC_NAMES_H

#include <stdbool.h>

/* Equal names mostly share an address, and others differ early, so this beats strcmp. */
static inline bool tc_same_name(const char *a, const char *b) {
    if (a == b)
        return true;
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

/* True for "out_grad" and "out". */
static inline bool tc_names_gradient_of(const char *name, const char *port) {
    while (*port && *name == *port)
        name++, port++;
    return !*port && tc_same_name(name, "_grad");
}

#endif

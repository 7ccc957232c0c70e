/* Filling and naming a tc_error. */
#ifndef TC_ERROR_H
#define TC_ERROR_H

#include <tc/arena.h>
#include <tc/backend.h>

#define TC_ERROR_KIND_COUNT 14

/* Returns from the caller with any status but TC_OK. */
#define TC_TRY(expression)                                                                         \
    do {                                                                                           \
        tc_status tried = (expression);                                                            \
        if (tried != TC_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

void tc_error_printf(tc_error *error, const char *format, ...) TC_PRINTF(2, 3);

/* Each sets the message and yields its status. */
#define tc_fail(error, ...) (tc_error_printf(error, __VA_ARGS__), TC_FAILED)
#define tc_unsupported(error, ...) (tc_error_printf(error, __VA_ARGS__), TC_UNSUPPORTED)

/* Paddle's name, such as "InvalidArgument"; "no class" for any other value. */
const char *tc_error_kind_name(tc_error_kind kind);

#endif

#include <tc/error.h>

#include <stdio.h>

void tc_error_printf(tc_error *error, const char *format, ...) {
    tc_error fresh = {0}; /* the arguments may point into *error */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

const char *tc_error_kind_name(tc_error_kind kind) {
    static const char *const names[TC_ERROR_KIND_COUNT] = {
        [TC_NO_ERROR] = "no class",
        [TC_INVALID_ARGUMENT] = "InvalidArgument",
        [TC_INVALID_TYPE] = "InvalidType",
        [TC_OUT_OF_RANGE] = "OutOfRange",
        [TC_NOT_FOUND] = "NotFound",
        [TC_ALREADY_EXISTS] = "AlreadyExists",
        [TC_RESOURCE_EXHAUSTED] = "ResourceExhausted",
        [TC_PRECONDITION_NOT_MET] = "PreconditionNotMet",
        [TC_PERMISSION_DENIED] = "PermissionDenied",
        [TC_EXECUTION_TIMEOUT] = "ExecutionTimeout",
        [TC_UNIMPLEMENTED] = "Unimplemented",
        [TC_UNAVAILABLE] = "Unavailable",
        [TC_FATAL] = "Fatal",
        [TC_EXTERNAL] = "External",
    };
    return names[(unsigned)kind < TC_ERROR_KIND_COUNT ? kind : TC_NO_ERROR];
}

/* The backend of version 1. */
#include "old.h"

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    tc_backend first = {0};
    tc_status status = old_open(setup, &first, error);
    *backend = old_before_junk(&first, sizeof first);
    return status;
}

/* The least host that the backend runs under. Everything lives in one arena. */
#ifndef TC_OMP_TEST_HOST_H
#define TC_OMP_TEST_HOST_H

#include <tc/catalogue.h>

extern tc_arena test_arena;

/* Opens the backend with one option. */
tc_status test_open(const char *key, const char *value, const tc_backend **backend,
                    tc_error *error);

/* A row-major tensor of zeros. */
tc_tensor *test_tensor(tc_type type);

/* A call of `op` on x, and on y unless that is NULL. */
tc_call *test_call(const char *op, const tc_tensor *x, const tc_tensor *y);

/* Runs a call that has one output on a backend opened with that option, and fails if it cannot. */
const tc_tensor *test_run(const char *key, const char *value, tc_call *call);

#endif

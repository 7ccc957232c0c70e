/* What every Check program of the project starts from. */
#ifndef TC_TEST_H
#define TC_TEST_H

#include <tc/catalogue.h>

#include <check.h>
#include <string.h>

/* Each program defines this, and adds its tests to the case that it is given. */
void tc_add_tests(TCase *tests);

/* For tests that walk the catalogue: true unless TC_OPS, names with spaces between, lacks this one.
 * A gradient op goes by the name of its forward op. */
bool tc_op_is_under_test(const tc_op *op);

#define ck_assert_contains(text, part)                                                             \
    ck_assert_msg(strstr(text, part), "expected \"%s\" in:\n%.3000s", part, text)

#endif

/* What every Check program of the project starts from. */
#ifndef TC_TEST_H
#define TC_TEST_H

#include <check.h>
#include <string.h>

/* Each program defines this, and adds its tests to the case that it is given. */
void tc_add_tests(TCase *tests);

#define ck_assert_contains(text, part)                                                             \
    ck_assert_msg(strstr(text, part), "expected \"%s\" in:\n%.3000s", part, text)

#endif

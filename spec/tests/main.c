#include <tc/test.h>

#include <stdlib.h>

bool tc_op_is_under_test(const tc_op *op) {
    const char *chosen = getenv("TC_OPS");
    const char *name = (op->forward ? op->forward : op)->name;
    for (size_t length; chosen && *chosen; chosen += length + (chosen[length] != 0)) {
        length = strcspn(chosen, " ");
        if (length == strlen(name) && strncmp(chosen, name, length) == 0)
            return true;
    }
    return !chosen;
}

int main(int argc, char **argv) {
    (void)argc;
    const char *slash = strrchr(argv[0], '/');
    Suite *suite = suite_create(slash ? slash + 1 : argv[0]);
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 600); /* against hangs only: no test is timed */
    tc_add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return !passed;
}

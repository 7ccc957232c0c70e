/* Guarded pages stay guarded, and apart, however they are reused. */
#include "worker/pages.h"

#include <tc/test.h>

#include <sys/syscall.h>
#include <unistd.h>

enum { PIECES = 40 }; /* more than are kept */

/* The kernel answers with an error where the program itself would fault. */
static bool is_readable(const char *address) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    bool readable = syscall(SYS_write, ends[1], address, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return readable;
}

static void take_all(char **pieces, size_t bytes) {
    for (int i = 0; i < PIECES; i++) {
        pieces[i] = tc_take_pages(bytes);
        ck_assert(pieces[i] && !is_readable(pieces[i] - 1) && !is_readable(pieces[i] + bytes));
        memset(pieces[i], i, bytes);
    }
    for (int i = 0; i < PIECES; i++)
        ck_assert(pieces[i][0] == i && pieces[i][bytes - 1] == i);
}

START_TEST(reused_pages_have_their_size_and_their_guards)
{
    static const size_t sizes[] = {1, 2, 1, 8, 9, 2, 8, 9, 1};
    for (size_t round = 0; round < TC_COUNT(sizes); round++) {
        size_t bytes = sizes[round] * tc_page_bytes();
        char *pieces[PIECES];
        take_all(pieces, bytes);
        for (int i = 0; i < PIECES; i++) {
            tc_close_pages(pieces[i], bytes);
            ck_assert(!is_readable(pieces[i]) && !is_readable(pieces[i] + bytes - 1));
        }
    }
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_test(tests, reused_pages_have_their_size_and_their_guards);
}

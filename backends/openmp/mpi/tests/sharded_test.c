/* Runs under mpirun. Rank 0 tests, and the others follow it. */
#include "mpi/sharded.h"
#include "mpi/world.h"
#include "tests/workout.h"

#include <stdlib.h>
#include <tc/test.h>

static const tc_backend *backend;

static void close_backend(void) {
    backend->close(backend->context);
}

static void open_backend(void) {
    static const tc_option option = {"threads", "2"};
    static const tc_setup setup = {sizeof setup, TC_ABI_VERSION, 1, &option};
    tc_error error = {0};
    ck_assert_msg(tc_backend_open(&setup, &backend, &error) == TC_OK, "%s", error.message);
    if (tc_mpi_rank() != 0) {
        backend->follow(backend->context);
        close_backend();
        exit(0);
    }
}

START_TEST(has_the_bits_of_a_table_that_is_not_sharded)
{
    test_subject whole = {backend->context, &tc_omp_tables, tc_omp_pull, tc_omp_push};
    test_subject sharded = {backend->context, backend->tables, tc_mpi_pull, tc_mpi_push};
    ck_assert_uint_eq(test_workout(sharded, _i), test_workout(whole, _i));
}
END_TEST

START_TEST(spreads_keys_that_differ_in_few_bits)
{
    enum { COUNT = 6000, MOST_RANKS = 8 };
    static const uint64_t strides[] = {1, 6, 1 << 16, UINT64_C(1) << 32, UINT64_C(1) << 51};
    static uint64_t keys[COUNT];
    int ranks = tc_mpi_rank_count(), owned[MOST_RANKS] = {0};
    ck_assert_int_le(ranks, MOST_RANKS);
    for (int i = 0; i < COUNT; i++) {
        keys[i] = (uint64_t)(i + 1) * strides[_i];
        owned[tc_mpi_owner(keys[i], ranks)]++;
    }
    for (int rank = 0; rank < ranks; rank++)
        ck_assert_double_eq_tol(owned[rank] * ranks, COUNT, 0.1 * COUNT);

    tc_table table = {.config = tc_default_table_config()};
    tc_error error = {0};
    const tc_tables *tables = backend->tables;
    ck_assert_int_eq(tables->create(backend->context, &table, &error), TC_OK);
    ck_assert_int_eq(tables->import_rows(backend->context, &table, COUNT, keys, NULL, &error),
                     TC_OK);
    ck_assert_int_eq(tc_omp_row_count(table.state), owned[0]);
    tables->destroy(backend->context, &table);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_unchecked_fixture(tests, open_backend, close_backend);
    tcase_add_loop_test(tests, has_the_bits_of_a_table_that_is_not_sharded, TC_SGD,
                        TC_ADAGRAD_V2 + 1);
    tcase_add_loop_test(tests, spreads_keys_that_differ_in_few_bits, 0, 5);
}

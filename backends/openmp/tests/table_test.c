/* What the table promises beyond the spec. */
#include "table/deal.h"
#include "table/store.h"
#include "workout.h"

#include <tc/test.h>

static uint64_t workout_on(int threads, tc_optimizer optimizer) {
    tc_sdk sdk = {.context = &(tc_omp_machine){.threads = threads}};
    return test_workout((test_subject){&sdk, &tc_omp_tables, tc_omp_pull, tc_omp_push}, optimizer);
}

START_TEST(has_the_same_bits_in_every_run_and_on_any_number_of_threads)
{
    uint64_t alone = workout_on(1, _i);
    ck_assert_uint_eq(workout_on(2, _i), alone);
    ck_assert_uint_eq(workout_on(2, _i), alone);
    ck_assert_uint_eq(workout_on(11, _i), alone); /* more than have a sieve */
}
END_TEST

static tc_omp_table *new_table(tc_missing_key missing_key, tc_omp_consent consent) {
    static const tc_omp_machine machine = {.threads = 5};
    tc_table_config config = tc_default_table_config();
    config.missing_key = missing_key;
    return tc_omp_table_new(&machine, &config, consent);
}

START_TEST(names_the_first_missing_key)
{
    enum { COUNT = 10000 };
    static uint64_t keys[COUNT];
    static float values[COUNT * TC_SLOT_EMBEDX];
    for (int i = 0; i < COUNT; i++)
        keys[i] = 77 + (uint64_t)i;
    tc_omp_table *table = new_table(TC_MISSING_IS_ERROR, NULL);
    tc_omp_batch batch = {1, &(tc_omp_slot){COUNT, keys, TC_SLOT_EMBEDX, values}, COUNT};
    tc_error error = {0};
    ck_assert_int_eq((_i ? tc_omp_push : tc_omp_pull)(table, &batch, &error), TC_INVALID);
    ck_assert_str_eq(error.message, "the key 77 has no row");
    tc_omp_table_free(table);
}
END_TEST

static tc_status verdict;

static tc_status consent(tc_status own, tc_error *error) {
    (void)own, (void)error;
    return verdict;
}

START_TEST(changes_nothing_without_consent)
{
    const uint64_t keys[] = {1, 2};
    float values[] = {1, 1, 1, 1, 1, 1}, before[32] = {0}, after[32] = {0};
    tc_omp_table *table = new_table(TC_MISSING_IS_INSERTED, consent);
    tc_omp_batch batch = {1, &(tc_omp_slot){2, keys, TC_SLOT_EMBEDX, values}, 2};
    tc_error error = {0};
    uint64_t key;
    verdict = TC_OK;
    ck_assert_int_eq(tc_omp_import(table, 1, keys, NULL, &error), TC_OK);
    tc_omp_export(table, &key, before);

    verdict = TC_FAILED;
    ck_assert_int_eq(tc_omp_push(table, &batch, &error), TC_FAILED);
    ck_assert_int_eq(tc_omp_pull(table, &batch, &error), TC_FAILED);
    ck_assert_int_eq(tc_omp_import(table, 2, keys, NULL, &error), TC_FAILED);
    ck_assert_int_eq(tc_omp_shrink(table, &error), TC_FAILED);
    ck_assert_int_eq(tc_omp_row_count(table), 1);
    tc_omp_export(table, &key, after);
    ck_assert_mem_eq(after, before, sizeof before);
    tc_omp_table_free(table);
}
END_TEST

/* Pushes `show` to one key, or else pulls it. */
static float visit(tc_omp_table *table, uint64_t key, float show) {
    float values[TC_SLOT_EMBEDX] = {[TC_SLOT_SHOW] = show};
    tc_omp_batch batch = {1, &(tc_omp_slot){1, &key, TC_SLOT_EMBEDX, values}, 1};
    ck_assert_int_eq((show ? tc_omp_push : tc_omp_pull)(table, &batch, &(tc_error){0}), TC_OK);
    return values[TC_SLOT_SHOW];
}

START_TEST(pushes_to_no_stale_row_of_a_pull)
{
    tc_omp_table *table = new_table(TC_MISSING_IS_INSERTED, NULL);
    visit(table, 1, 0);
    visit(table, 1, 0);
    visit(table, 2, 1000); /* as many ids as the pull had, but others */
    ck_assert_float_eq(visit(table, 1, 0), 0);
    ck_assert_float_eq(visit(table, 2, 0), 1000);

    ck_assert_int_eq(tc_omp_shrink(table, &(tc_error){0}), TC_OK);
    ck_assert_int_eq(tc_omp_row_count(table), 1); /* so key 2 has moved */
    visit(table, 2, 1000);
    ck_assert_float_eq_tol(visit(table, 2, 0),
                           1000 * tc_default_table_config().show_click_decay_rate + 1000, 0.01);
    tc_omp_table_free(table);
}
END_TEST

START_TEST(pushes_to_a_row_that_came_after_the_pull)
{
    tc_omp_table *table = new_table(TC_MISSING_IS_ZEROS, NULL);
    visit(table, 1, 0);
    ck_assert_int_eq(tc_omp_import(table, 1, &(uint64_t){1}, NULL, &(tc_error){0}), TC_OK);
    visit(table, 1, 1000);
    ck_assert_float_eq(visit(table, 1, 0), 1000);
    tc_omp_table_free(table);
}
END_TEST

START_TEST(pushes_ids_that_share_only_a_part_with_the_pull)
{
    enum { PULLED = 4 * TC_OMP_LOOKUP_BLOCK, PUSHED = PULLED + 9, CHANGED = PULLED / 2 - 1 };
    static uint64_t keys[PUSHED];
    static float values[PUSHED][TC_SLOT_EMBEDX];
    for (int i = 0; i < PUSHED; i++)
        keys[i] = 1 + (uint64_t)i;
    tc_omp_table *table = new_table(TC_MISSING_IS_INSERTED, NULL);
    tc_omp_slot slot = {PULLED, keys, TC_SLOT_EMBEDX, *values};
    ck_assert_int_eq(tc_omp_pull(table, &(tc_omp_batch){1, &slot, 1}, &(tc_error){0}), TC_OK);
    keys[CHANGED] = 1;
    for (int i = 0; i < PUSHED; i++)
        values[i][TC_SLOT_SHOW] = 1;
    slot.count = PUSHED;
    ck_assert_int_eq(tc_omp_push(table, &(tc_omp_batch){1, &slot, 1}, &(tc_error){0}), TC_OK);
    for (int i = 0; i < PUSHED; i++)
        ck_assert_float_eq(visit(table, 1 + (uint64_t)i, 0), i == 0 ? 2 : i != CHANGED);
    tc_omp_table_free(table);
}
END_TEST

static void count_tasks(const void *counts, int64_t begin, int64_t end, int thread) {
    (void)thread;
    for (int64_t task = begin; task < end; task++)
        ((atomic_char *)counts)[task]++;
}

START_TEST(deals_each_task_once)
{
    enum { TASKS = 200003 };
    static atomic_char counts[TASKS + 1];
    static const int teams[] = {1, 3, 70};
    for (size_t i = 0; i < TC_COUNT(teams); i++)
        tc_omp_deal(teams[i], TASKS, count_tasks, counts);
    int task = 0;
    while (counts[task] == TC_COUNT(teams))
        task++;
    ck_assert_int_eq(task, TASKS);
    ck_assert_int_eq(counts[TASKS], 0);
}
END_TEST

START_TEST(keeps_its_index_in_proportion_as_it_grows_and_shrinks)
{
    enum { COUNT = 20000, KEPT = 1000 };
    static bool kept[COUNT];
    tc_omp_store store = tc_omp_empty_store(&(tc_omp_machine){.threads = 1}, 1);
    for (uint64_t key = 1; key <= COUNT; key++) {
        ck_assert_int_eq(tc_omp_reserve(&store, 1, &(tc_error){0}), TC_OK);
        tc_omp_add_rows(&store, 1, &key, &(uint32_t){TC_OMP_NO_ROW}, &(float){0});
        ck_assert(key < KEPT || store.slot_count <= 2 * key);
        kept[key - 1] = key % (COUNT / KEPT) == 0;
    }
    tc_omp_keep_rows(&store, kept);
    ck_assert_uint_le(store.slot_count, 2 * KEPT);
    for (uint64_t key = 1; key <= COUNT; key++) {
        uint32_t number;
        tc_omp_look_up(&store, 1, &key, 0, &number);
        ck_assert(kept[key - 1] ? tc_omp_key(&store, number) == key : number == TC_OMP_NO_ROW);
    }
    tc_omp_free_store(&store);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, has_the_same_bits_in_every_run_and_on_any_number_of_threads, TC_SGD,
                        TC_ADAGRAD_V2 + 1);
    tcase_add_loop_test(tests, names_the_first_missing_key, 0, 2);
    tcase_add_test(tests, changes_nothing_without_consent);
    tcase_add_test(tests, pushes_to_no_stale_row_of_a_pull);
    tcase_add_test(tests, pushes_to_a_row_that_came_after_the_pull);
    tcase_add_test(tests, pushes_ids_that_share_only_a_part_with_the_pull);
    tcase_add_test(tests, deals_each_task_once);
    tcase_add_test(tests, keeps_its_index_in_proportion_as_it_grows_and_shrinks);
}

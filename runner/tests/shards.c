/* --shard, merge and --devices. */
#include "loader/shards.h"
#include "harness.h"

#include <stdlib.h>

/* ---- Dealing ---- */

static tc_entry *make_entries(size_t count) {
    tc_entry *entries = TC_NEW(&tc_test_arena, tc_entry, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = (tc_entry){tc_format(&tc_test_arena, "case-%zu[%zu]", i / 6, i % 6),
                                tc_format(&tc_test_arena, "case-%zu", i / 6),
                                .tier = i % 50 == 7 ? TC_TIER_HUGE : TC_TIER_QUICK,
                                .combination = (int32_t)(i % 6)};
    return entries;
}

/* From each id to a pointer that stands for its shard. Checks the balance on the way. */
static tc_names deal(const tc_entry *entries, size_t count, long shards) {
    static long numbers[64];
    tc_names homes = {&tc_test_arena};
    size_t all_huge = 0;
    for (size_t i = 0; i < count; i++)
        all_huge += entries[i].tier == TC_TIER_HUGE;
    for (long shard = 1; shard <= shards; shard++) {
        tc_entry *kept = tc_arena_copy(&tc_test_arena, entries, count * sizeof *entries);
        size_t size = tc_keep_shard(kept, count, shard, shards);
        size_t huge = 0;
        for (size_t i = 0; i < size; i++) {
            ck_assert_ptr_null(tc_names_get(&homes, kept[i].id));
            tc_names_put(&homes, kept[i].id, &numbers[shard]);
            huge += kept[i].tier == TC_TIER_HUGE;
        }
        ck_assert_uint_le(size - count / (size_t)shards, 1);
        ck_assert_uint_le(huge - all_huge / (size_t)shards, 1);
    }
    ck_assert_uint_eq(homes.count, count);
    return homes;
}

static size_t count_moves(const tc_entry *entries, size_t count, tc_names before, tc_names after) {
    size_t moved = 0;
    for (size_t i = 0; i < count; i++)
        moved += tc_names_get(&before, entries[i].id) != tc_names_get(&after, entries[i].id);
    return moved;
}

START_TEST(shards_are_even_and_hold_every_case_once)
{
    static const size_t counts[] = {1, 5, 16, 101, 1000};
    for (size_t i = 0; i < TC_COUNT(counts); i++)
        deal(make_entries(counts[i]), counts[i], _i);
}
END_TEST

START_TEST(the_order_of_cases_moves_none_and_a_new_case_few)
{
    enum { COUNT = 3000, SHARDS = 8 };
    tc_entry *entries = make_entries(COUNT);
    tc_entry *reversed = TC_NEW(&tc_test_arena, tc_entry, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        reversed[COUNT - 1 - i] = entries[i];
    tc_names homes = deal(entries, COUNT, SHARDS);
    ck_assert_uint_eq(count_moves(entries, COUNT, homes, deal(reversed, COUNT, SHARDS)), 0);
    ck_assert_uint_eq(tc_digest_ids(entries, COUNT), tc_digest_ids(reversed, COUNT));
    ck_assert_uint_lt(
        count_moves(entries + 6, COUNT - 6, homes, deal(entries + 6, COUNT - 6, SHARDS)),
        COUNT / 100);
}
END_TEST

/* ---- Merging ---- */

#define RUN "\"$RUNNER\" --backend \"$STALLING\" --cases c.json"
#define MERGE "\"$RUNNER\" merge"
/* What two reports of the same results share, whatever their order. */
#define ESSENCE                                                                                    \
    "sed -E -e '/^\"(command|started|seconds|parts)\"/d' -e 's/\"seconds\":[0-9.]+//; s/,$//' "    \
    "-e 's/--out [^\"]*//; s/\"obstacle\":\"[^\"]*\"//g' conformance-report/report.json | sort"

static void run_side_by_side(const char *run) {
    tc_write_json("c.json",
                  "{'format': 1, 'cases': [{'name': 'r', 'matrix': {'OP': ['relu', 'exp'],"
                  " 'N': [1, 2, 3, 4, 5, 6, 7]},"
                  " 'tensors': {'x': {'dtype': 'float32', 'shape': ['$N'], 'fill': 'random'}},"
                  " 'steps': [{'op': '$OP', 'in': {'x': 'x'}, 'out': ['y']}]}]}");
    tc_write_json("k.json",
                  "{'format': 1, 'failures': [{'reason': 'known', 'cases': ['r[OP=relu,N=3]']}]}");
    tc_shell("for i in 1 2 3; do %s --shard $i/3 --out s$i & done; wait", run);
}

static const struct {
    const char *run;
    int status;
} wholes[] = {
    {RUN, 1},
    {RUN " --known-failures k.json --option speed=1", 0},
    {RUN " --known-failures k.json --require inference", 1},
    {RUN " --filter '*exp*'", 3},
    {"\"$RUNNER\" --backend openmp --filter 'graph/backward/*' --require graph --require all", 0},
};

START_TEST(merged_shards_equal_the_whole_run)
{
    run_side_by_side(wholes[_i].run);
    ck_assert_int_eq(tc_shell("%s", wholes[_i].run).status, wholes[_i].status);
    tc_shell(ESSENCE " >whole");
    tc_session_log log = tc_shell(MERGE " s3 s1/ s2/report.json");
    ck_assert_exit(log, wholes[_i].status);
    log = tc_shell(ESSENCE " | diff whole -");
    ck_assert_exit(log, 0);
    ck_assert_contains(tc_reported("parts.2.command"), "--shard 3/3");
}
END_TEST

START_TEST(only_the_merged_report_claims_a_tier)
{
    tc_shell("\"$RUNNER\" --backend openmp --shard 1/5000");
    ck_assert_str_eq(tc_reported("selection.tier"), "quick");
    ck_assert_str_eq(tc_reported("tier"), "");
    run_side_by_side(RUN);
    tc_shell("sed -i 's/\"shard\":/\"tier\":\"quick\",&/' s?/report.json");
    tc_session_log log = tc_shell(MERGE " s1 s2 s3 --require sparse");
    ck_assert_exit(log, 1);
    ck_assert_contains(log.output, "On the quick tier, it conforms to no set.");
    ck_assert_contains(log.output, "the set sparse is required");
}
END_TEST

START_TEST(a_merge_names_each_device_and_keeps_each_error)
{
    run_side_by_side(RUN " --known-failures k.json --option device=card$i");
    tc_shell("sed -i 's/^\"errors\": \\[/&\"it leaked\"/' s2/report.json");
    tc_session_log log = tc_shell(MERGE " s1 s2 s3");
    ck_assert_exit(log, 1);
    ck_assert_str_eq(tc_reported("errors.0"), "in shard 2/3: it leaked");
    ck_assert_str_eq(tc_reported("backend.device"), "card1; card2; card3");
    ck_assert_contains(tc_reported("cases.0.device"), "card");
    ck_assert_str_eq(tc_reported("options.0"), "");
}
END_TEST

START_TEST(what_one_shard_left_unchecked_the_merge_names)
{
    run_side_by_side(RUN);
    tc_shell("sed -i 's/\"unchecked\":\\[/&\"leaks\"/' s[12]/report.json");
    tc_shell("sed -i 's/\"unchecked\":\\[/&\"overruns\",/' s2/report.json");
    tc_shell(MERGE " s1 s2 s3");
    ck_assert_contains(tc_shell("cat conformance-report/report.json").output,
                       "\"unchecked\":[\"leaks\",\"overruns\"]");
}
END_TEST

START_TEST(a_shard_that_holds_no_case_is_not_missed)
{
    run_side_by_side(RUN " --filter 'r[OP=relu,N=1]' --filter 'r[OP=relu,N=2]'");
    tc_session_log log = tc_shell(MERGE " s?");
    ck_assert_exit(log, 0);
    ck_assert_str_eq(tc_reported("summary.pass"), "2");
    ck_assert_contains(tc_shell(MERGE " s1").output, "1 of the 3 shards is missing: 2/3\n");
}
END_TEST

static const struct {
    const char *before, *operands, *message;
} refusals[] = {
    {"true", "s1 s3", "1 of the 3 shards is missing: 2/3"},
    {"true", "s2", "2 of the 3 shards are missing: 1/3, 3/3"},
    {"cp -r s2 t", "s1 s2 s3 t", "shard 2/3 is doubled: it is in s2/report.json and in t/report"},
    {"true", "s1 s2 s4", "s4: No such file"},
    {"true", "s1 s2 c.json", "this is no report"},
    {"true", "s1 s2 s3 --out s3", "would replace s3"},
    {"true", "", "merge takes"},
    {RUN " --shard 3/4 --out t", "s1 s2 t", "the number of shards differs: \"3\" against \"4\""},
    {RUN " --shard 3/3 --out t --filter '*relu*'", "s1 s2 t", "the choice of cases differs"},
    {RUN " --shard 3/3 --out t --option a=b", "s1 s2 t", "the list of options differs"},
    {RUN " --shard 3/3 --out t --option device=outdated", "s1 s2 t", "the driver differs"},
    {RUN " --shard 3/3 --out t --known-failures k.json", "s1 s2 t", "the known failures differ"},
    {RUN " --shard 3/3 --out t --backend openmp", "s1 s2 t", "the backend differs"},
    {"sed -i s/random/iota/ c.json; " RUN " --shard 3/3 --out t", "s1 s2 t",
     "the digest of the case files differs"},
    {"sed -i 's/^\"sets/\"partial\": \"it died\", &/' s3/report.json", "s1 s2 s3",
     "s3/report.json is partial: it died"},
    {"sed -i '/^\"cases/{n;d}' s3/report.json", "s1 s2 s3", "hold 13 cases, but their run has 14"},
    {"sed -i 's/\"shard\":/\"tier\":\"quick\",&/; /^\"sets/d' s3/report.json", "s1 s2 s3",
     "s3/report.json is damaged"},
    {"sed -i 's/\"shard\":/\"tier\":\"quick\",&/; s/:\"unsupported\"/:\"pass\"/' s?/report.json",
     "s1 s2 s3", "is damaged"},
    {"sed 's/\"shard\":2/\"shard\":3/' s2/report.json >t", "s1 s2 t", "] is doubled"},
};

START_TEST(a_merge_refuses_what_is_not_one_whole_run)
{
    run_side_by_side(RUN);
    tc_shell("%s", refusals[_i].before);
    tc_session_log log = tc_shell(MERGE " %s", refusals[_i].operands);
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, refusals[_i].message);
    ck_assert_int_eq(tc_shell("test -s s3/report.json -a ! -e conformance-report").status, 0);
}
END_TEST

/* ---- Devices ---- */

START_TEST(workers_spread_over_the_devices)
{
    run_side_by_side("true");
    tc_session_log log = tc_shell("touch meet; " RUN " --devices 0,1");
    ck_assert_exit(log, 1);
    ck_assert_str_eq(tc_shell("cut -c1 calls | sort -u").output, "0\n1\n");
    ck_assert_str_eq(tc_reported("backend.device"), "0; 1");
    const char *device = tc_reported("cases.2.device");
    ck_assert_contains(tc_shell("cat calls").output, tc_format(&tc_test_arena, "%s 3\n", device));
    ck_assert_contains(tc_reported("cases.2.failure.repeat"),
                       tc_format(&tc_test_arena, "--option device=%s ", device));
}
END_TEST

static const struct {
    const char *arguments;
    int status;
    const char *message;
} bad_devices[] = {
    {"--devices 0,absent", 3, "that was on the device absent"},
    {"--devices 0,outdated", 3, "the driver differs"},
    {"--devices 0,,1", 2, "--devices takes"},
    {"--devices 0,1,0", 2, "names 0 twice"},
    {"--devices 0,1,2 --jobs 2", 2, "without a worker"},
    {"--devices 0 --option device=1", 2, "either --devices or --option device=1"},
};

START_TEST(no_case_runs_unless_every_device_is_fit)
{
    run_side_by_side("true");
    tc_session_log log = tc_shell(RUN " %s", bad_devices[_i].arguments);
    ck_assert_exit(log, bad_devices[_i].status);
    ck_assert_contains(log.output, bad_devices[_i].message);
    ck_assert_int_eq(tc_shell("test -e calls").status, 1);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_loop_test(tests, shards_are_even_and_hold_every_case_once, 1, 18);
    tcase_add_test(tests, the_order_of_cases_moves_none_and_a_new_case_few);
    tcase_add_loop_test(tests, merged_shards_equal_the_whole_run, 0, TC_COUNT(wholes));
    tcase_add_test(tests, only_the_merged_report_claims_a_tier);
    tcase_add_test(tests, a_merge_names_each_device_and_keeps_each_error);
    tcase_add_test(tests, what_one_shard_left_unchecked_the_merge_names);
    tcase_add_test(tests, a_shard_that_holds_no_case_is_not_missed);
    tcase_add_loop_test(tests, a_merge_refuses_what_is_not_one_whole_run, 0, TC_COUNT(refusals));
    tcase_add_test(tests, workers_spread_over_the_devices);
    tcase_add_loop_test(tests, no_case_runs_unless_every_device_is_fit, 0, TC_COUNT(bad_devices));
}

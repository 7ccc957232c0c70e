/* The table that `bench` prints: a line for each workload as it ends, and then the means. */
#include "cli/cli.h"

#include <string.h>

enum { ID_WIDTH = 46, TIME_WIDTH = 14 };

/* Three digits, with no exponent. */
static const char *figure_text(tc_arena *arena, double value) {
    return tc_format(arena, "%.*f", value < 9.995 ? 2 : value < 99.95, value);
}

static const char *duration_text(tc_arena *arena, double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds < 1 && unit + 1 < TC_COUNT(units); unit++)
        seconds *= 1000;
    return tc_format(arena, "%s %s", figure_text(arena, seconds), units[unit]);
}

static const char *rate_text(tc_arena *arena, tc_unit unit, double rate) {
    if (rate <= 0)
        return "-";
    if (unit == TC_IDS || unit == TC_NODES)
        return tc_format(arena, "%s/%s", duration_text(arena, 1 / rate),
                         unit == TC_IDS ? "id" : "node");
    return tc_format(arena, "%s %s", figure_text(arena, rate / 1e9),
                     unit == TC_BYTES ? "GB/s" : "GFLOP/s");
}

static const char *share_text(tc_arena *arena, double share) {
    return share > 0 ? tc_format(arena, "%.0f%%", 100 * share) : "-";
}

static const char *ratio_text(tc_arena *arena, double ratio) {
    return ratio > 0 ? tc_format(arena, "%.2f", ratio) : "-";
}

static const char *timing_text(tc_arena *arena, const tc_timing *timing) {
    tc_quartiles q = tc_quartiles_of(timing);
    return timing->sample_count
               ? tc_format(arena, "%s %3.0f%%", duration_text(arena, q.median), 100 * q.spread)
               : tc_verdict_name(timing->verdict);
}

static void print_line(const char *line) {
    tc_print_lines(stdout, "", line);
    fflush(stdout);
}

static void warn_of_simulations(const tc_bench *bench, tc_arena *arena) {
    for (size_t i = 0; i < bench->backend_count; i++)
        if (bench->backends[i].simulated)
            print_line(tc_format(arena, "%s is a simulation. Its times are no evidence of speed.",
                                 bench->backends[i].name));
}

void tc_print_scores_head(const tc_bench *bench) {
    tc_arena arena = {0};
    tc_text line = {&arena};
    warn_of_simulations(bench, &arena);
    printf("Median and spread on %d thread%s. A ratio above 1 beats the fastest peer.\n",
           bench->threads, bench->threads == 1 ? "" : "s");
    tc_text_printf(&line, "%-*s", ID_WIDTH, "workload");
    for (size_t i = 0; i < bench->backend_count; i++)
        tc_text_printf(&line, " %*s", TIME_WIDTH, bench->backends[i].name);
    tc_text_printf(&line, " %14s %6s %6s", "rate", "limit", "ratio");
    print_line(line.data);
    tc_arena_free(&arena);
}

void tc_print_score(const tc_bench *bench, const tc_measurement *workload) {
    tc_arena arena = {0};
    tc_text line = {&arena};
    tc_text_printf(&line, "%-*s", ID_WIDTH, workload->id);
    for (size_t i = 0; i < bench->backend_count; i++)
        tc_text_printf(&line, " %*s", TIME_WIDTH, timing_text(&arena, &workload->timings[i]));
    tc_text_printf(&line, " %14s %6s %6s",
                   rate_text(&arena, workload->unit, tc_rate_of(workload, 0)),
                   share_text(&arena, tc_share_of(workload, 0)),
                   ratio_text(&arena, tc_ratio_of(bench, workload)));
    print_line(line.data);
    tc_arena_free(&arena);
}

/* That a peer lacks a kernel is left to the report. */
static void print_reasons(const tc_bench *bench, const tc_measurement *workload, tc_arena *arena) {
    for (size_t i = 0; i < bench->backend_count; i++) {
        const tc_timing *timing = &workload->timings[i];
        if (timing->message && (i == 0 || timing->verdict != TC_NOT_SUPPORTED))
            print_line(tc_format(arena, "%s was not timed on %s: %.*s", workload->id,
                                 bench->backends[i].name, (int)strcspn(timing->message, "\n"),
                                 timing->message));
    }
}

void tc_print_scores_foot(const tc_bench *bench) {
    tc_arena arena = {0};
    size_t count;
    const tc_group *groups = tc_groups_of(bench, &arena, &count);
    printf("\n%-20s %9s %9s %6s %6s %6s\n", "geometric means", "workloads", "compared", "limit",
           "ratio", "least");
    for (const tc_group *g = groups; g < groups + count; g++)
        print_line(tc_format(&arena, "%-20s %9zu %9zu %6s %6s %6s", g->name, g->workloads,
                             g->compared, share_text(&arena, g->share),
                             ratio_text(&arena, g->ratio), ratio_text(&arena, g->least_ratio)));
    printf("\n");
    for (size_t i = 0; i < bench->workload_count; i++)
        print_reasons(bench, &bench->workloads[i], &arena);
    warn_of_simulations(bench, &arena);
    tc_arena_free(&arena);
}

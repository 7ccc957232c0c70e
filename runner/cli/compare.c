/* `compare`: a gate on two reports, and a scoreboard of two or more. */
#include "cli/cli.h"
#include "results/read.h"

#include <tc/comparison.h>

#include <math.h>

static const char *misuse_of(const tc_command *c) {
    size_t count = c->operands.count;
    if (count < 2)
        return "compare takes two reports, the old and the new; or more, with --out";
    if (count > TC_MOST_ENTRANTS)
        return tc_format(c->arena, "compare takes at most %d reports, not %zu", TC_MOST_ENTRANTS,
                         count);
    if (count > 2 && (c->json || c->limits_drift))
        return tc_format(c->arena, "--%s is for two reports, not %zu",
                         c->json ? "json" : "max-drift", count);
    if (count > 2 && !c->out_given)
        return "more than two reports make only a scoreboard; give its folder with --out";
    return NULL;
}

static tc_status read_entrants(const tc_command *c, tc_entrant *entrants, tc_error *error) {
    for (size_t i = 0; i < c->operands.count; i++) {
        tc_filed_report *filed = TC_NEW(c->arena, tc_filed_report, 1);
        TC_TRY(tc_read_report(c->operands.items[i], c->arena, filed, error));
        TC_TRY(tc_entrant_of(filed->path, &filed->report, c->arena, &entrants[i], error));
        if (filed->has_timings)
            tc_complain(0, "%s: its checks are compared, and its timings are not", filed->path);
    }
    return TC_OK;
}

static tc_status print_comparison(const tc_command *c, const tc_comparison *comparison,
                                  tc_error *error) {
    tc_text text = {c->arena};
    if (c->json)
        TC_TRY(tc_comparison_render(comparison, &text, error));
    else
        tc_comparison_describe(comparison, &text);
    fputs(text.data, stdout);
    return TC_OK;
}

static int gate(const tc_comparison *comparison) {
    if (tc_gate_of(comparison) == TC_GATE_UNRELATED)
        return TC_EXIT_NOTHING;
    return tc_gate_of(comparison) == TC_GATE_WORSE ? TC_EXIT_FAILED : TC_EXIT_PASSED;
}

int tc_compare_command(tc_command *c) {
    if (misuse_of(c))
        return tc_complain(TC_EXIT_USAGE, "%s", misuse_of(c));
    size_t count = c->operands.count;
    tc_entrant *entrants = TC_NEW(c->arena, tc_entrant, count);
    tc_error error;
    if (read_entrants(c, entrants, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);

    tc_comparison comparison;
    int status = TC_EXIT_PASSED;
    if (count == 2) {
        comparison = tc_compare_runs(&entrants[0], &entrants[1],
                                     c->limits_drift ? c->max_drift : INFINITY, c->arena);
        status = gate(&comparison);
        if (status == TC_EXIT_PASSED && c->limits_drift && !comparison.measured)
            return tc_complain(TC_EXIT_USAGE,
                               "--max-drift has nothing to check: no case passes with a "
                               "\"budget_used\" in both %s and %s",
                               entrants[0].path, entrants[1].path);
        if (print_comparison(c, &comparison, &error) != TC_OK)
            return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    }
    if (!c->out_given)
        return status;
    if (tc_scoreboard_write(entrants, count, count == 2 ? &comparison : NULL, c->out, &error) !=
        TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    if (!c->json)
        tc_print_lines(stdout, "Scoreboard: ", tc_format(c->arena, "%s/scoreboard.html", c->out));
    return status;
}

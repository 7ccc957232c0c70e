/* A case that is run several times, to show what varies. */
#include "judge/trial.h"
#include "loader/write.h"

void tc_note_bits(tc_trial *t, const tc_value *value, const void *bytes, size_t count) {
    if (t->digests)
        t->digests[value->id] = tc_hash(t->digests[value->id] + TC_HASH_START, bytes, count);
}

typedef struct tally {
    long runs, counts[TC_VERDICT_COUNT];
    uint64_t *digests; /* of the first run that passed */
    int32_t varying;   /* the earliest value that another pass gave other bits, or TC_NONE */
} tally;

static void count_run(tally *seen, tc_verdict verdict, const uint64_t *digests, int32_t count,
                      tc_arena *arena) {
    seen->runs++;
    seen->counts[verdict]++;
    if (verdict != TC_PASS)
        return;
    if (!seen->digests)
        seen->digests = tc_arena_copy(arena, digests, (size_t)count * sizeof *digests);
    for (int32_t id = 0; id < (seen->varying == TC_NONE ? count : seen->varying); id++)
        if (digests[id] != seen->digests[id])
            seen->varying = id;
}

static void describe(const tally *seen, const tc_case *loaded, tc_arena *arena, tc_result *result) {
    if (seen->counts[result->verdict] < seen->runs) {
        tc_text counts = {arena};
        for (tc_verdict verdict = 0; verdict < TC_VERDICT_COUNT; verdict++)
            if (seen->counts[verdict])
                tc_text_printf(&counts, "%s%ld %s", counts.length ? ", " : "",
                               seen->counts[verdict], tc_verdict_name(verdict));
        result->varies = tc_format(arena, "the status varies between runs: %s", counts.data);
    } else if (seen->varying != TC_NONE) {
        result->varies = tc_format(arena, "the bits of %s vary between runs, as the spec allows",
                                   loaded->program.values.items[seen->varying]->name);
    }
}

static tc_status judge_runs(const tc_case *loaded, tc_process *worker, const tc_launch *launch,
                            long runs, tc_arena *arena, tc_result *result, tc_error *error) {
    double start = tc_now();
    int32_t count = loaded->program.values.count;
    tc_arena lasting = {0};
    tally seen = {.varying = TC_NONE};
    int32_t sound_steps = TC_EVERY_STEP; /* a run that does not stand may go wrong sooner */
    tc_status status = TC_OK;
    while (status == TC_OK && seen.runs < runs &&
           (worker->pid || !seen.runs || tc_process_start(worker, launch, error) == TC_OK)) {
        tc_arena scratch = {0}, own = {0};
        tc_result run;
        uint64_t *digests = TC_NEW(&scratch, uint64_t, count);
        status = tc_judge_noting_bits(loaded, worker, launch, digests, &own, &run, error);
        count_run(&seen, run.verdict, digests, count, &lasting);
        sound_steps = run.sound_steps < sound_steps ? run.sound_steps : sound_steps;
        if (seen.runs == 1 || tc_is_worse(run.verdict, result->verdict)) {
            if (seen.runs > 1)
                tc_merge_budgets(&run, result);
            tc_arena_free(arena);
            *arena = own;
            *result = run;
        } else {
            tc_merge_budgets(result, &run);
            tc_arena_free(&own);
        }
        tc_arena_free(&scratch);
    }
    describe(&seen, loaded, arena, result);
    result->sound_steps = sound_steps;
    result->seconds = tc_now() - start;
    tc_arena_free(&lasting);
    return status;
}

tc_status tc_judge_repeatedly(const tc_case *loaded, tc_process *worker, const tc_launch *launch,
                              long runs, tc_arena *arena, tc_result *result, tc_error *error) {
    TC_TRY(runs == 1 ? tc_judge(loaded, worker, launch, arena, result, error)
                     : judge_runs(loaded, worker, launch, runs, arena, result, error));
    if (result->failure)
        ((tc_failure *)result->failure)->reproducer = tc_reproducer_of(loaded, arena);
    return TC_OK;
}

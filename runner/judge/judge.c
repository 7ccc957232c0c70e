/* A case in each of its modes. */
#include "judge/precedents.h"
#include "judge/trial.h"

#include <string.h>

/* A huge case on a slow but sound backend is no hang. */
enum { BYTES_PER_TIMEOUT = 1 << 30 };

static double timeouts_for(const tc_program *program) {
    size_t bytes = 0;
    for (int32_t id = 0; program->period && id < program->values.count; id++)
        bytes += tc_bytes(&program->values.items[id]->tensor.type);
    size_t for_bytes = bytes / BYTES_PER_TIMEOUT;
    return (double)(1 + for_bytes);
}

/* The rules of the graph and of its lifetime are A1, A2 and so on. */
static bool is_about_the_graph(const tc_failure *failure) {
    return failure && (failure->rule[0] == 'A' || strcmp(failure->diagnosis, "wrong-graph") == 0);
}

static bool is_worth_drawing(const tc_trial *t) {
    return t->mode == TC_MODE_EAGER && t->loaded->node_count > 0 &&
           (t->loaded->program.tests_graph || is_about_the_graph(t->result->failure));
}

static bool uses_a_table(const tc_program *program) {
    for (int32_t i = 0; i < program->step_count; i++)
        if (program->steps[i].tables.count)
            return true;
    return false;
}

static tc_status try_mode(const tc_case *loaded, tc_mode mode, tc_process *worker, double timeout,
                          uint64_t *digests, tc_arena *arena, tc_result *result, tc_error *error) {
    tc_trial t = {loaded,       &worker->hello,     arena,         .result = result,
                  .mode = mode, .step = TC_NO_STEP, .error = error};
    t.digests = digests;
    tc_step whole =
        mode == TC_MODE_PROGRAM ? tc_whole_program(&loaded->program, &t.arena) : (tc_step){0};
    t.by_identity.arena = t.by_node.arena = &t.arena;
    t.lives = tc_lives_new(&t);
    t.whole = mode == TC_MODE_PROGRAM ? &whole : NULL;
    t.ledger = tc_ledger_for(&loaded->program, &t.arena);
    if (tc_has_huge_tensors(loaded) && (worker->hello.flags & TC_SIMULATED))
        tc_convict(&t, TC_NOT_SUPPORTED, NULL, NULL, "a simulation is too slow for huge tensors");
    else
        tc_run_trial(&t, worker, timeout * timeouts_for(&loaded->program));
    if (is_worth_drawing(&t)) {
        tc_evidence evidence = tc_gather_evidence(&t);
        result->graph = tc_draw(loaded, &evidence, TC_NODES_IN_REPORT, arena);
    }
    /* A case counts under the ops that it names, however far it got. */
    for (int32_t i = 0; i < loaded->program.step_count; i++)
        if (loaded->program.steps[i].call && loaded->notes[i].whole < 0)
            tc_note_use(&t, loaded->program.steps[i].call);
    result->checked_by_sdk |= worker->hello.engine_by_sdk && loaded->program.tests_graph &&
                              !uses_a_table(&loaded->program);
    tc_arena_free(&t.step_arena);
    tc_arena_free(&t.arena);
    return t.status;
}

static int severity(tc_verdict verdict) {
    return verdict == TC_PASS ? 0 : verdict == TC_NOT_SUPPORTED ? 1 : 2;
}

bool tc_is_worse(tc_verdict a, tc_verdict b) {
    return severity(a) > severity(b);
}

static bool has_run(const tc_result *result) {
    for (int mode = 0; mode < TC_MODE_COUNT; mode++)
        if (result->modes[mode].ran)
            return true;
    return false;
}

/* The first of the worst verdicts stands. */
static void merge(tc_result *result, tc_mode mode, const tc_result *in_mode) {
    tc_result before = *result;
    if (!has_run(&before) || tc_is_worse(in_mode->verdict, before.verdict))
        *result = *in_mode;
    tc_merge_budgets(result, &before);
    tc_merge_budgets(result, in_mode);
    for (int other = 0; other < TC_MODE_COUNT; other++)
        result->modes[other] = before.modes[other];
    result->modes[mode] = (tc_mode_result){true, in_mode->verdict};
    result->sound_steps = has_run(&before) && before.sound_steps < in_mode->sound_steps
                              ? before.sound_steps
                              : in_mode->sound_steps;
    result->elements = before.elements + in_mode->elements;
    result->blunt = before.blunt + in_mode->blunt;
    result->checked_by_sdk = before.checked_by_sdk || in_mode->checked_by_sdk;
}

static bool is_tried(const tc_case *loaded, const tc_hello *backend, int mode) {
    const bool offered[TC_MODE_COUNT] = {[TC_MODE_KERNELS] = true,
                                         [TC_MODE_EAGER] = backend->has_engine,
                                         [TC_MODE_PROGRAM] = backend->has_programs};
    return loaded->modes[mode] && offered[mode];
}

tc_status tc_prepare_case(tc_case *loaded, const tc_hello *backend, long runs, tc_arena *arena,
                          tc_error *error) {
    bool is_rehearsed = tc_needs_rehearsal(loaded);
    long evaluations = is_rehearsed;
    for (int mode = 0; mode < TC_MODE_COUNT; mode++)
        evaluations += is_tried(loaded, backend, mode) ? runs : 0;
    if (evaluations > 1)
        loaded->precedents = tc_precedents_new(loaded->program.step_count, arena);
    /* Only a pin looks at bounds. Without one, the backend's profile gives precedents that apply.
     */
    tc_profile profile = loaded->pin_count ? TC_PROFILE_STANDARD : (tc_profile)backend->profile;
    return is_rehearsed ? tc_interpret(loaded, profile, NULL, NULL, error) : TC_OK;
}

tc_status tc_judge_noting_bits(const tc_case *loaded, tc_process *worker, const tc_launch *launch,
                               uint64_t *digests, tc_arena *arena, tc_result *result,
                               tc_error *error) {
    double start = tc_now();
    const tc_result blank = {.id = loaded->entry->id, .about = loaded->entry->about};
    *result = blank;
    result->verdict = TC_NOT_SUPPORTED;
    result->message = "the backend lacks the mode that the case needs";
    for (int mode = 0; mode < TC_MODE_COUNT; mode++) {
        /* Only a failure stops a worker, so a mode that cannot be tried changes no verdict. */
        if (!is_tried(loaded, &worker->hello, mode) ||
            (!worker->pid && tc_process_start(worker, launch, error) != TC_OK))
            continue;
        tc_result in_mode = blank;
        in_mode.sound_steps = TC_EVERY_STEP;
        TC_TRY(try_mode(loaded, (tc_mode)mode, worker, launch->timeout, digests, arena, &in_mode,
                        error));
        merge(result, (tc_mode)mode, &in_mode);
    }
    /* The SDK runs no kernel for outputs that are all empty. */
    result->checked_by_sdk |= worker->hello.checked_by_sdk && result->elements == 0 &&
                              !loaded->program.tests_graph && !uses_a_table(&loaded->program);
    result->seconds = tc_now() - start;
    return TC_OK;
}

tc_status tc_judge(const tc_case *loaded, tc_process *worker, const tc_launch *launch,
                   tc_arena *arena, tc_result *result, tc_error *error) {
    return tc_judge_noting_bits(loaded, worker, launch, NULL, arena, result, error);
}

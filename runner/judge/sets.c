#include "judge/sets.h"

#include <string.h>

enum { INFERENCE, TRAINING, SPARSE, GRAPH, STRIDED, CHECKS, ALL, SET_COUNT };
static const char *const set_names[SET_COUNT] = {"inference", "training", "sparse", "graph",
                                                 "strided",   "checks",   "all"};

/* ---- Which cases are in a set ---- */

static bool is_for_training(const tc_step *step) {
    const tc_op *op = step->call ? tc_op_find(step->call->op) : NULL;
    const char *family = op ? tc_op_family(op) : "";
    return !op || op->forward || (op->traits & TC_ONLY_A_GRADIENT) ||
           strcmp(family, "optimizer") == 0 || strcmp(family, "amp") == 0 ||
           strcmp(family, "loss") == 0;
}

/* cvm, fused_seqpool_cvm and their gradients. Ops of other families read a LoD too. */
static bool pools_rows(const tc_step *step) {
    const tc_op *op = step->call ? tc_op_find(step->call->op) : NULL;
    return op && (op->inputs[0].flags & TC_READS_LOD) && strcmp(tc_op_family(op), "embedding") == 0;
}

/* The first that applies of those that need more of a backend than kernels; else TRAINING. */
static int own_set(const tc_case *loaded) {
    const tc_program *program = &loaded->program;
    unsigned needs = (unsigned)!loaded->modes[TC_MODE_KERNELS] << GRAPH |
                     (unsigned)program->tests_inference << CHECKS;
    for (int32_t i = 0; i < program->step_count; i++) {
        const tc_step *step = &program->steps[i];
        needs |= (unsigned)(step->tables.count || pools_rows(step)) << SPARSE;
        needs |= (unsigned)(step->error != 0) << CHECKS;
    }
    for (int32_t id = 0; id < program->values.count; id++) {
        const tc_source *source = program->values.items[id]->source;
        needs |= (unsigned)(source && source->layout > TC_LAYOUT_MISALIGNED) << STRIDED;
    }
    static const int order[] = {GRAPH, CHECKS, STRIDED, SPARSE};
    for (size_t i = 0; i < TC_COUNT(order); i++)
        if (needs >> order[i] & 1)
            return order[i];
    return TRAINING;
}

/* What a backend needs to compute in a dtype: masks, indices, and the float that holds a 16-bit
 * float's statistics, an integer's quotient or a complex number's magnitude. */
static tc_dtypes company_of(tc_dtype dtype) {
    tc_dtype real = dtype == TC_FLOAT64 || dtype == TC_COMPLEX128 ? TC_FLOAT64 : TC_FLOAT32;
    return TC_ONLY(dtype) | TC_ONLY(TC_BOOL) | TC_ONLY(TC_UINT8) | TC_LONG_INTEGERS | TC_ONLY(real);
}

/* A table's rows are float32. */
static tc_dtype dtype_of(const tc_step *step) {
    if (step->call)
        return tc_call_dtype(step->call);
    return step->tables.count ? TC_FLOAT32 : TC_UNDEFINED;
}

tc_membership tc_membership_of(const tc_case *loaded) {
    const tc_program *program = &loaded->program;
    tc_membership member = {1U << own_set(loaded) | 1U << ALL};
    while (member.forward_steps < program->step_count &&
           !is_for_training(&program->steps[member.forward_steps]))
        member.forward_steps++;
    if ((member.sets >> TRAINING & 1) && member.forward_steps > 0)
        member.sets |= 1U << INFERENCE;

    tc_dtypes held = 0;
    for (int32_t id = 0; id < program->values.count; id++)
        if (program->values.items[id]->kind == TC_VALUE_TENSOR)
            held |= TC_ONLY(program->values.items[id]->tensor.type.dtype);
    for (int32_t i = 0; i < program->step_count; i++) {
        tc_dtype dtype = dtype_of(&program->steps[i]);
        if (dtype != TC_UNDEFINED && !(held & ~company_of(dtype)))
            member.dtypes |= TC_ONLY(dtype);
    }
    return member;
}

/* ---- Names ---- */

/* TC_UNDEFINED stands for the whole set. */
static const char *name_of(tc_arena *arena, int set, tc_dtype dtype) {
    return dtype == TC_UNDEFINED ? set_names[set]
                                 : tc_format(arena, "%s:%s", set_names[set], tc_dtype_name(dtype));
}

tc_status tc_check_set_name(const char *name, tc_arena *arena, tc_error *error) {
    tc_text all = {arena};
    for (int set = 0; set < SET_COUNT; set++) {
        tc_text_printf(&all, "%s, ", set_names[set]);
        for (tc_dtype dtype = TC_UNDEFINED; dtype < TC_DTYPE_COUNT; dtype++)
            if (strcmp(name, name_of(arena, set, dtype)) == 0)
                return TC_OK;
    }
    return tc_fail(error,
                   "there is no set \"%.80s\"; there are %seach also with a dtype, as in "
                   "training:float16",
                   name, all.data);
}

/* ---- What a run makes of them ---- */

static void count_result(tc_set_result *tally, const tc_result *result, int32_t steps) {
    tally->cases++;
    if (!result->id)
        return;
    bool is_beyond =
        steps != TC_EVERY_STEP && result->verdict != TC_XPASS && result->sound_steps >= steps;
    if (result->verdict == TC_PASS || is_beyond) {
        tally->passed++;
        tally->by_sdk += result->checked_by_sdk;
        return;
    }
    bool is_waived = result->verdict == TC_XFAIL || result->verdict == TC_XPASS;
    ++*(result->verdict == TC_NOT_SUPPORTED ? &tally->unsupported
        : is_waived                         ? &tally->waived
                                            : &tally->failed);
    tally->obstacle = tally->obstacle ? tally->obstacle : result->id;
}

/* Each set is followed by its parts. */
enum { PARTS_OF_A_SET = 1 + TC_DTYPE_COUNT, TALLY_COUNT = SET_COUNT * PARTS_OF_A_SET };

static tc_dtype dtype_at(int position) {
    return (tc_dtype)(position % PARTS_OF_A_SET + TC_UNDEFINED);
}

static tc_set_result blank_tally(int position, const char *const *required, size_t required_count,
                                 tc_arena *arena) {
    tc_set_result tally = {name_of(arena, position / PARTS_OF_A_SET, dtype_at(position))};
    for (size_t i = 0; i < required_count; i++)
        tally.required = tally.required || strcmp(required[i], tally.name) == 0;
    return tally;
}

tc_set_result *tc_tally_sets(const tc_result *results, const tc_membership *memberships,
                             size_t count, const char *const *required, size_t required_count,
                             tc_arena *arena, size_t *set_count) {
    tc_set_result *tallies = NULL;
    *set_count = 0;
    for (int position = 0; position < TALLY_COUNT; position++) {
        int set = position / PARTS_OF_A_SET;
        tc_dtype dtype = dtype_at(position);
        tc_set_result tally = blank_tally(position, required, required_count, arena);
        for (size_t i = 0; i < count; i++) {
            const tc_membership *member = &memberships[i];
            if ((member->sets >> set & 1) &&
                (dtype == TC_UNDEFINED || (member->dtypes & TC_ONLY(dtype))))
                count_result(&tally, &results[i],
                             set == INFERENCE ? member->forward_steps : TC_EVERY_STEP);
        }
        if (tally.cases || tally.required)
            TC_PUSH(arena, tallies, *set_count, tally);
    }
    return tallies;
}

tc_set_result *tc_join_sets(const tc_set_result *pieces, size_t count, const char *const *required,
                            size_t required_count, tc_arena *arena, size_t *set_count) {
    tc_set_result *tallies = NULL;
    *set_count = 0;
    for (int position = 0; position < TALLY_COUNT; position++) {
        tc_set_result tally = blank_tally(position, required, required_count, arena);
        for (size_t i = 0; i < count; i++) {
            const tc_set_result *piece = &pieces[i];
            if (strcmp(piece->name, tally.name) != 0)
                continue;
            tally.required = tally.required || piece->required;
            tally.cases += piece->cases;
            tally.passed += piece->passed;
            tally.unsupported += piece->unsupported;
            tally.failed += piece->failed;
            tally.waived += piece->waived;
            tally.by_sdk += piece->by_sdk;
            tally.obstacle = tally.obstacle ? tally.obstacle : piece->obstacle;
        }
        if (tally.cases || tally.required)
            TC_PUSH(arena, tallies, *set_count, tally);
    }
    return tallies;
}

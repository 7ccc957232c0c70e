/* Reads a worker's trace. The backend shares that process, so no event is taken on trust. */
#include "judge/trial.h"

#include <math.h>

/* A long case on a slow but sound backend is no hang: workers that share a GPU take over a
 * millisecond a step. A foreign engine is silent for a whole pass. */
enum { STEPS_PER_TIMEOUT = 1000, SILENT_STEPS_PER_TIMEOUT = 50000 };

typedef struct reader {
    tc_trial *trial;
    tc_process *worker;
    tc_io io;
    char *filling; /* the rest of the output whose pieces are arriving */
    size_t unfilled;
    int32_t output; /* in a case with a period: that one; `filling` then has room for one piece */
    bool *answered; /* per step */
    int32_t accounted; /* the steps before this one have been answered, or need not be */
    double silence;    /* the seconds that one wait may take */
    double reserve;    /* those of the case that the worker has not been given yet */
} reader;

static bool receive(reader *r, void *bytes, size_t count) {
    double more = fmin(r->reserve, r->silence - r->worker->seconds_left);
    r->reserve -= more;
    r->worker->seconds_left += more;
    r->io = tc_process_receive(r->worker, bytes, count);
    return r->io == TC_IO_DONE;
}

static bool receive_answer(reader *r, tc_answer *answer) {
    bool received = receive(r, answer, sizeof *answer);
    answer->error.message[sizeof answer->error.message - 1] = '\0';
    return received;
}

static const tc_step *step_of(const reader *r) {
    return r->trial->whole ? r->trial->whole : &r->trial->loaded->program.steps[r->trial->step];
}

/* What follows a step that was left out cannot be judged. */
static void account_for_steps(reader *r, int32_t end) {
    tc_trial *t = r->trial;
    for (; r->accounted < end && !t->decided; r->accounted++) {
        const tc_step *step = &t->loaded->program.steps[r->accounted];
        if (r->answered[t->whole ? 0 : r->accounted]) {
            r->accounted += step->parts;
        } else if (step->call && step->parts && !t->whole) {
            tc_note_use(t, step->call);
        } else if (step->call || t->mode == TC_MODE_EAGER || tc_is_table_action(step->action)) {
            t->spoiled = true;
            tc_convict(t, TC_CRASH, "crash", "E2", "the worker left out step %d", r->accounted + 1);
        }
    }
}

/* Each of these takes one event's payload, and returns false if that is malformed or cut off. */

/* The eager mode leaves out no step, and no answer. */
static bool is_due(const reader *r, int32_t step) {
    const tc_trial *t = r->trial;
    if (t->mode != TC_MODE_EAGER)
        return t->whole || t->loaded->program.steps[step].call ||
               tc_is_table_action(t->loaded->program.steps[step].action);
    return step == tc_next_eager_step(&t->loaded->program, t->step) &&
           (t->step == TC_NO_STEP || r->answered[t->step]);
}

static bool on_begin(reader *r, const tc_event *event) {
    tc_trial *t = r->trial;
    if (event->bytes || event->step <= t->step || event->step >= t->loaded->program.step_count ||
        !is_due(r, event->step))
        return false;
    t->step = event->step;
    account_for_steps(r, t->step);
    tc_arena_free(&t->step_arena);
    t->answers = NULL;
    t->received = TC_NEW(&t->step_arena, tc_received, step_of(r)->outputs.count);
    t->exported = TC_NEW(&t->step_arena, tc_rows *, step_of(r)->tables.count);
    return true;
}

static bool on_inferred(reader *r, const tc_event *event) {
    size_t bytes = (size_t)step_of(r)->outputs.count * sizeof(tc_type);
    tc_type *types = tc_arena_alloc(&r->trial->step_arena, bytes);
    tc_answer answer;
    if (!step_of(r)->inferred || event->bytes != sizeof answer + bytes ||
        !receive_answer(r, &answer) || !receive(r, types, bytes))
        return false;
    tc_judge_inference(r->trial, &answer, types);
    return true;
}

static bool names_an_output(const reader *r, const tc_event *event, size_t bytes) {
    return event->bytes == bytes && event->index >= 0 && event->index < step_of(r)->outputs.count;
}

static bool on_output(reader *r, const tc_event *event) {
    tc_output_header header;
    if (!names_an_output(r, event, sizeof header) || !receive(r, &header, sizeof header) ||
        !tc_type_is_within_limits(&header.type) || !tc_type_is_known(&header.type))
        return false;
    r->unfilled = tc_bytes(&header.type);
    r->output = event->index;
    bool in_pieces = r->trial->loaded->program.period;
    if (!in_pieces || !r->filling)
        r->filling = tc_arena_try(&r->trial->arena, in_pieces ? TC_MAX_PIECE : r->unfilled);
    r->trial->received[event->index] =
        (tc_received){tc_array_of(&r->trial->arena, &header.type, in_pieces ? NULL : r->filling),
                      header.poisoned != 0, header.lod_digest, header.stop_gradient != 0};
    return r->filling &&
           (header.allocation == TC_NONE ||
            tc_note_claim(r->trial, header.allocation, step_of(r)->outputs.items[event->index]));
}

static bool on_node(reader *r, const tc_event *event) {
    tc_sighting *sighting = TC_NEW(&r->trial->step_arena, tc_sighting, 1);
    if (!names_an_output(r, event, sizeof *sighting) || !receive(r, sighting, sizeof *sighting))
        return false;
    sighting->info.name[sizeof sighting->info.name - 1] = '\0';
    r->trial->received[event->index].node = sighting;
    return true;
}

static bool on_meta(reader *r, const tc_event *event) {
    tc_meta *meta = TC_NEW(&r->trial->step_arena, tc_meta, 1);
    if (!names_an_output(r, event, sizeof *meta) || !receive(r, meta, sizeof *meta))
        return false;
    r->trial->received[event->index].meta = meta;
    return true;
}

static bool on_table(reader *r, const tc_event *event) {
    tc_trial *t = r->trial;
    int64_t count;
    if (event->bytes != sizeof count || event->index < 0 ||
        event->index >= step_of(r)->tables.count || !receive(r, &count, sizeof count) ||
        count < 0 || count > INT32_MAX)
        return false;
    const tc_table_config *config = &step_of(r)->tables.items[event->index]->table->config;
    r->unfilled =
        (size_t)count * (sizeof(uint64_t) + (size_t)tc_row_layout_of(config).width * sizeof(float));
    r->filling = tc_arena_try(&t->arena, r->unfilled);
    if (!r->filling)
        return false;
    uint64_t *keys = (uint64_t *)r->filling;
    t->exported[event->index] = tc_rows_of(config, count, keys, (float *)(keys + count), &t->arena);
    return true;
}

static bool on_piece(reader *r, const tc_event *event) {
    if (!event->bytes || event->bytes > r->unfilled || event->bytes > TC_MAX_PIECE)
        return false;
    const tc_type *type = &r->trial->received[r->output].array->tensor.type;
    size_t size = tc_dtype_size(type->dtype);
    if (event->bytes % size || !receive(r, r->filling, event->bytes))
        return false;
    int64_t first = tc_numel(type) - (int64_t)(r->unfilled / size);
    r->unfilled -= event->bytes;
    tc_judge_piece(r->trial, r->output, (tc_range){first, first + (int64_t)(event->bytes / size)},
                   r->filling);
    return true;
}

static bool on_data(reader *r, const tc_event *event) {
    if (r->trial->loaded->program.period)
        return on_piece(r, event);
    if (event->bytes > r->unfilled || !r->filling || !receive(r, r->filling, event->bytes))
        return false;
    r->filling += event->bytes;
    r->unfilled -= event->bytes;
    return true;
}

static bool on_answer(reader *r, const tc_event *event) {
    tc_answer answer;
    /* Only a device that fails may cut an output short. */
    if (event->bytes != sizeof answer || r->answered[r->trial->step] ||
        !receive_answer(r, &answer) || (r->unfilled && answer.status != TC_FAILED))
        return false;
    r->unfilled = 0;
    r->answered[r->trial->step] = true;
    static void (*const judges[TC_MODE_COUNT])(tc_trial *, const tc_answer *) = {
        [TC_MODE_KERNELS] = tc_judge_answer,
        [TC_MODE_EAGER] = tc_judge_eager_step,
        [TC_MODE_PROGRAM] = tc_judge_program};
    judges[r->trial->mode](r->trial, &answer);
    return true;
}

static bool on_violation(reader *r, const tc_event *event) {
    static const struct {
        const char *diagnosis, *rule;
        const char *predicate; /* of the culprit */
    } violations[TC_VIOLATION_COUNT] = {
        [TC_OVERRUN] = {"overrun", "M2"},
        [TC_CHANGED_INPUT] = {"changed-input", "M3"},
        [TC_MISUSE] = {"misuse", "M5"},
        [TC_WRONG_TYPE] = {"wrong-type", "T2"},
        [TC_NOT_REFUSED] = {"not-refused", "T11"},
        [TC_BAD_RELEASE] = {"misuse", "M4"},
        [TC_USED_AFTER_FREE] = {"use-after-free", "A16", "was used after it was freed"},
        [TC_FREED_TWICE] = {"double-free", "A16", "was freed twice"},
        [TC_WRONG_COUNT] = {"wrong-graph", NULL},
        [TC_WRONG_HOOK] = {"wrong-hook", "A11"},
        [TC_GROWTH] = {"leak", "A16"},
        [TC_STRAY_GRADIENT] = {"wrong-graph", "G1"},
    };
    char *message = tc_arena_alloc(&r->trial->arena, event->bytes + 1);
    if (event->index < 0 || event->index >= TC_VIOLATION_COUNT ||
        !receive(r, message, event->bytes))
        return false;
    tc_trial *t = r->trial;
    const char *rule = violations[event->index].rule;
    const char *predicate = violations[event->index].predicate;
    const char *culprit = predicate ? tc_allocation_text(t, (int64_t)event->culprit - 1) : NULL;
    if (predicate && !culprit)
        return false;
    t->spoiled = t->spoiled || event->index == TC_OVERRUN || predicate;
    if (predicate)
        tc_suspect_holder(t, (int64_t)event->culprit - 1);
    else if (event->index == TC_WRONG_COUNT)
        tc_suspect(t, tc_node_in_question(t));
    tc_convict(t, TC_FAIL, violations[event->index].diagnosis,
               rule ? rule : tc_action_rule(step_of(r)->action), "%.900s",
               predicate ? tc_format(&t->arena, "%s %s", culprit, predicate) : message);
    return true;
}

static bool on_allocated(reader *r, const tc_event *event) {
    tc_allocation allocation;
    return event->bytes == sizeof allocation && receive(r, &allocation, sizeof allocation) &&
           tc_note_allocation(r->trial, event->index, &allocation);
}

static bool on_released(reader *r, const tc_event *event) {
    return event->bytes == 0 && tc_note_release(r->trial, event->index);
}

/* An eager step that has been judged can only go on to free things, or to fail. */
static bool is_in_step(const reader *r, const tc_event *event) {
    const tc_trial *t = r->trial;
    if (event->step != t->step || event->step == TC_NO_STEP)
        return false;
    return t->mode != TC_MODE_EAGER || !r->answered[t->step] || event->kind == TC_EVENT_RELEASED ||
           event->kind == TC_EVENT_VIOLATION;
}

/* True if the trace came to its end. */
static bool read_trace(reader *r) {
    static bool (*const handlers[TC_EVENT_END])(reader *, const tc_event *) = {
        [TC_EVENT_BEGIN] = on_begin,         [TC_EVENT_INFERRED] = on_inferred,
        [TC_EVENT_OUTPUT] = on_output,       [TC_EVENT_DATA] = on_data,
        [TC_EVENT_ANSWER] = on_answer,       [TC_EVENT_VIOLATION] = on_violation,
        [TC_EVENT_ALLOCATED] = on_allocated, [TC_EVENT_RELEASED] = on_released,
        [TC_EVENT_NODE] = on_node,           [TC_EVENT_META] = on_meta,
        [TC_EVENT_TABLE] = on_table,
    };
    for (tc_event event; receive(r, &event, sizeof event);) {
        if (event.bytes > TC_MAX_PAYLOAD ||
            (r->unfilled && event.kind != TC_EVENT_DATA && event.kind != TC_EVENT_ANSWER))
            return false;
        if (event.kind == TC_EVENT_END)
            return event.bytes == 0;
        if (event.kind > TC_EVENT_END || !handlers[event.kind] ||
            !(is_in_step(r, &event) || event.kind == TC_EVENT_BEGIN) ||
            !handlers[event.kind](r, &event))
            return false;
    }
    return false;
}

/* ---- The end of a case ---- */

static void judge_ending(reader *r) {
    account_for_steps(r, r->trial->loaded->program.step_count);
    tc_judge_scratch(r->trial);
}

static void judge_loss(reader *r, double timeout) {
    tc_error how;
    tc_process_stop(r->worker, r->io == TC_IO_GONE ? 10 : 0, &how);
    if (r->io == TC_IO_TIMEOUT)
        tc_convict(r->trial, TC_TIMEOUT, "timeout", "E2", "no answer within %g s", timeout);
    else
        tc_convict(r->trial, TC_CRASH, "crash", "E2", "the backend's process %s",
                   r->io == TC_IO_GONE ? how.message : "sent garbage to the runner");
}

void tc_run_trial(tc_trial *t, tc_process *worker, double timeout) {
    reader *r =
        &(reader){t, worker, .answered = TC_NEW(&t->arena, bool, t->loaded->program.step_count)};
    static const tc_request requests[TC_MODE_COUNT] = {[TC_MODE_KERNELS] = TC_RUN_KERNELS,
                                                       [TC_MODE_EAGER] = TC_RUN_EAGER,
                                                       [TC_MODE_PROGRAM] = TC_RUN_WHOLE};
    tc_text program = {&t->step_arena};
    tc_encode_program(&t->loaded->program, requests[t->mode], &program);
    tc_event request = {
        .kind = TC_EVENT_PROGRAM, .index = (int32_t)requests[t->mode], .bytes = program.length};
    tc_process_take_log(r->worker, &t->arena);
    double steps = t->loaded->program.step_count;
    double allowed = timeout * ceil(steps / STEPS_PER_TIMEOUT);
    r->worker->seconds_left = r->silence = timeout * ceil(steps / SILENT_STEPS_PER_TIMEOUT);
    r->reserve = allowed - r->silence;
    r->io = tc_process_send(r->worker, &request, sizeof request);
    if (r->io == TC_IO_DONE)
        r->io = tc_process_send(r->worker, program.data, program.length);
    if (r->io == TC_IO_DONE && read_trace(r))
        judge_ending(r);
    else
        judge_loss(r, r->reserve > 0 ? r->silence : allowed);

    tc_error ignored;
    if (t->spoiled && r->worker->pid)
        tc_process_stop(r->worker, 0, &ignored);
    if (t->result->failure)
        ((tc_failure *)t->result->failure)->log = tc_process_take_log(r->worker, t->lasting);
}

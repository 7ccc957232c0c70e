/* Reads a worker's trace. The backend shares that process, so no event is taken on trust. */
#include "judge/trial.h"

typedef struct scratch_record {
    tc_type type;
    int32_t step;
    bool live;
} scratch_record;

typedef struct reader {
    tc_trial *trial;
    tc_process *worker;
    tc_io io;
    char *filling; /* the rest of the output whose pieces are arriving */
    size_t unfilled;
    scratch_record *scratch;
    int32_t scratch_count;
    bool *answered; /* per step */
} reader;

static bool receive(reader *r, void *bytes, size_t count) {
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

/* Each of these takes one event's payload, and returns false if that is malformed or cut off. */

static bool on_begin(reader *r, const tc_event *event) {
    tc_trial *t = r->trial;
    if (event->bytes || event->step <= t->step || event->step >= t->loaded->program.step_count)
        return false;
    t->step = event->step;
    t->received = TC_NEW(&t->arena, tc_received, step_of(r)->outputs.count);
    return t->whole || step_of(r)->call;
}

static bool on_inferred(reader *r, const tc_event *event) {
    size_t bytes = (size_t)step_of(r)->outputs.count * sizeof(tc_type);
    tc_type *types = tc_arena_alloc(&r->trial->arena, bytes);
    tc_answer answer;
    if (!step_of(r)->inferred || event->bytes != sizeof answer + bytes ||
        !receive_answer(r, &answer) || !receive(r, types, bytes))
        return false;
    tc_judge_inference(r->trial, &answer, types);
    return true;
}

static bool on_output(reader *r, const tc_event *event) {
    tc_output_header header;
    if (event->bytes != sizeof header || event->index < 0 ||
        event->index >= step_of(r)->outputs.count || !receive(r, &header, sizeof header) ||
        !tc_type_is_within_limits(&header.type) || !tc_type_is_known(&header.type))
        return false;
    r->unfilled = tc_bytes(&header.type);
    r->filling = tc_arena_try(&r->trial->arena, r->unfilled);
    r->trial->received[event->index] = (tc_received){
        tc_array_of(&r->trial->arena, &header.type, r->filling), header.poisoned != 0};
    return r->filling != NULL;
}

static bool on_data(reader *r, const tc_event *event) {
    if (event->bytes > r->unfilled || !r->filling || !receive(r, r->filling, event->bytes))
        return false;
    r->filling += event->bytes;
    r->unfilled -= event->bytes;
    return true;
}

static bool on_answer(reader *r, const tc_event *event) {
    tc_answer answer;
    if (event->bytes != sizeof answer || !receive_answer(r, &answer))
        return false;
    r->answered[r->trial->step] = true;
    (r->trial->whole ? tc_judge_program : tc_judge_answer)(r->trial, &answer);
    return true;
}

static bool on_violation(reader *r, const tc_event *event) {
    static const struct {
        const char *diagnosis, *rule;
    } violations[TC_VIOLATION_COUNT] = {
        [TC_OVERRUN] = {"overrun", "M2"},
        [TC_CHANGED_INPUT] = {"changed-input", "M3"},
        [TC_MISUSE] = {"misuse", "M5"},
        [TC_WRONG_TYPE] = {"wrong-type", "T2"},
        [TC_NOT_REFUSED] = {"not-refused", "T11"},
        [TC_BAD_RELEASE] = {"misuse", "M4"},
    };
    char *message = tc_arena_alloc(&r->trial->arena, event->bytes + 1);
    if (event->index < 0 || event->index >= TC_VIOLATION_COUNT ||
        !receive(r, message, event->bytes))
        return false;
    r->trial->spoiled = r->trial->spoiled || event->index == TC_OVERRUN;
    tc_convict(r->trial, TC_FAIL, violations[event->index].diagnosis, violations[event->index].rule,
               "%.900s", message);
    return true;
}

static bool on_allocated(reader *r, const tc_event *event) {
    scratch_record record = {.step = r->trial->step, .live = true};
    if (event->index != r->scratch_count || event->bytes != sizeof record.type ||
        !receive(r, &record.type, sizeof record.type))
        return false;
    TC_PUSH(&r->trial->arena, r->scratch, r->scratch_count, record);
    return true;
}

static bool on_released(reader *r, const tc_event *event) {
    if (event->bytes || event->index < 0 || event->index >= r->scratch_count)
        return false;
    r->scratch[event->index].live = false;
    return true;
}

/* True if the trace came to its end. */
static bool read_trace(reader *r) {
    static bool (*const handlers[TC_EVENT_END])(reader *, const tc_event *) = {
        [TC_EVENT_BEGIN] = on_begin,         [TC_EVENT_INFERRED] = on_inferred,
        [TC_EVENT_OUTPUT] = on_output,       [TC_EVENT_DATA] = on_data,
        [TC_EVENT_ANSWER] = on_answer,       [TC_EVENT_VIOLATION] = on_violation,
        [TC_EVENT_ALLOCATED] = on_allocated, [TC_EVENT_RELEASED] = on_released,
    };
    for (tc_event event; receive(r, &event, sizeof event);) {
        if (event.bytes > TC_MAX_PAYLOAD || (r->unfilled && event.kind != TC_EVENT_DATA))
            return false;
        if (event.kind == TC_EVENT_END)
            return event.bytes == 0;
        bool in_step = event.step == r->trial->step && event.step != TC_NO_STEP;
        if (event.kind > TC_EVENT_END || !handlers[event.kind] ||
            !(in_step || event.kind == TC_EVENT_BEGIN) || !handlers[event.kind](r, &event))
            return false;
    }
    return false;
}

/* ---- The end of a case ---- */

static void judge_ending(reader *r) {
    tc_trial *t = r->trial;
    const tc_program *program = &t->loaded->program;
    for (int32_t i = 0; i < program->step_count && !t->decided; i++) {
        const tc_step *step = &program->steps[i];
        if (r->answered[t->whole ? 0 : i]) {
            i += step->parts;
        } else if (step->call && step->parts && !t->whole) {
            tc_note_use(t, step->call);
        } else if (step->call) {
            t->spoiled = true;
            tc_convict(t, TC_CRASH, "crash", "E2", "the worker left out step %d", i + 1);
        }
    }
    for (int32_t i = 0; i < r->scratch_count && !t->decided; i++) {
        if (!r->scratch[i].live)
            continue;
        t->step = r->scratch[i].step;
        tc_convict(t, TC_FAIL, "leak", "M4", "its scratch %s was never released",
                   tc_type_text(&t->arena, &r->scratch[i].type));
    }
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
    tc_text program = {&t->arena};
    tc_encode_program(&t->loaded->program, &program);
    tc_event request = {
        .kind = TC_EVENT_PROGRAM, .index = t->whole != NULL, .bytes = program.length};
    tc_process_take_log(r->worker, &t->arena);
    r->worker->seconds_left = timeout;
    r->io = tc_process_send(r->worker, &request, sizeof request);
    if (r->io == TC_IO_DONE)
        r->io = tc_process_send(r->worker, program.data, program.length);
    if (r->io == TC_IO_DONE && read_trace(r))
        judge_ending(r);
    else
        judge_loss(r, timeout);

    tc_error ignored;
    if (t->spoiled && r->worker->pid)
        tc_process_stop(r->worker, 0, &ignored);
    if (t->result->failure)
        ((tc_failure *)t->result->failure)->log = tc_process_take_log(r->worker, t->lasting);
}

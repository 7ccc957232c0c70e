/* Runs a program on the backend, call by call. */
#include "worker/session.h"

typedef struct binding {
    tc_session *session;
    tc_status status;
    tc_error *error;
} binding;

tc_status tc_hold_value(tc_session *s, const tc_value *value, tc_error *error) {
    const tc_source *source = value->source;
    if (s->held[value->id])
        return TC_OK;
    if (value->alias) {
        TC_TRY(tc_hold_value(s, value->alias, error));
        s->held[value->id] = s->held[value->alias->id];
        return TC_OK;
    }
    if (!source)
        return tc_fail(error, "%s was never made", value->name);
    const tc_held *like = source->like ? s->held[source->like->id] : NULL;
    const tc_type *type = like ? &like->tensor.type : &value->tensor.type;
    tc_arena scratch = {0};
    const void *elements =
        tc_source_elements(source, type, s->program.period ? &s->arena : &scratch);
    tc_status status = elements
                           ? tc_hold(s, TC_ROLE_SOURCE, value->name, type, source->layout, elements,
                                     tc_source_length(source, type), &s->held[value->id], error)
                           : tc_fail(error, "no memory for %s", value->name);
    tc_arena_free(&scratch);
    if (status != TC_OK)
        return TC_FAILED;
    s->held[value->id]->tensor.lod = value->tensor.lod;
    s->held[value->id]->tensor.lod_count = value->tensor.lod_count;
    return TC_OK;
}

static const tc_tensor *bind_tensor(void *context, const tc_tensor *tensor) {
    binding *b = context;
    const tc_value *value = tc_value_of(tensor);
    if (b->status == TC_OK)
        b->status = tc_hold_value(b->session, value, b->error);
    if (b->status != TC_OK)
        return tensor;
    tensor = &b->session->held[value->id]->tensor;
    if (!tc_is_contiguous(tensor) && !(b->session->backend->flags & TC_STRIDED_INPUTS))
        b->status = tc_unsupported(b->error, "the backend takes no strided inputs");
    return tensor;
}

void tc_hide_meta_inputs(tc_call *call, tc_arena *arena) {
    const tc_op *op = tc_op_find(call->op);
    for (int32_t i = 0; i < call->input_count; i++) {
        const tc_tensor **tensors = (const tc_tensor **)call->inputs[i].tensors;
        for (int32_t j = 0; j < call->inputs[i].count && (op->inputs[i].flags & TC_META); j++) {
            tc_tensor meta = tc_outline_of(tensors[j]);
            tensors[j] = tc_arena_copy(arena, &meta, sizeof meta);
        }
    }
}

/* Whether the backend can be asked what this step asks. Binds the call to its tensors. */
static tc_status prepare(tc_hosted_call *h, const tc_step *step, tc_error *error) {
    const tc_session *s = h->session;
    const tc_checks *checks = s->backend->checks;
    if (step->error && !checks)
        return tc_unsupported(error, "the backend does not verify arguments");
    if (s->program.tests_inference && !(checks && checks->infer))
        return tc_unsupported(error, "the backend does not infer shapes");
    binding b = {h->session, TC_OK, error};
    h->call = *tc_call_map(step->call, h->arena, bind_tensor, &b);
    TC_TRY(b.status);
    tc_hide_meta_inputs(&h->call, h->arena);
    return s->backend->supports(s->backend->context, &h->call, error);
}

static void ask_inference(tc_session *s, const tc_step *step, tc_arena *arena) {
    const tc_checks *checks = s->backend->checks;
    if (!checks || !checks->infer || !step->inferred)
        return;
    tc_answer answer = {0};
    tc_type *types = TC_NEW(arena, tc_type, step->outputs.count);
    for (int32_t i = 0; i < step->outputs.count; i++)
        types[i].dtype = TC_UNDEFINED; /* so that a type left unset shows */
    answer.status = checks->infer(s->backend->context, tc_declared_call(step->call, arena), types,
                                  &answer.error);
    tc_text payload = {arena};
    tc_text_append(&payload, &answer, sizeof answer);
    tc_text_append(&payload, types, (size_t)step->outputs.count * sizeof *types);
    tc_emit(s, TC_EVENT_INFERRED, 0, payload.data, payload.length);
    tc_flush(s);
}

static const tc_tensor *check_input(void *context, const tc_tensor *tensor) {
    binding *b = context;
    tc_storage *storage = tensor->memory ? ((const tc_held *)tensor)->storage : NULL;
    if (b->status == TC_OK && storage && storage->checked != b->session->calls)
        b->status = tc_check_storage(b->session, storage, NULL, b->error);
    return tensor;
}

static tc_status check_memory(tc_hosted_call *h, tc_error *error) {
    tc_session *s = h->session;
    TC_TRY(tc_wait(s, error));
    for (int32_t i = 0; i < h->call.output_count; i++)
        if (h->outputs[i] && h->outputs[i]->written)
            TC_TRY(tc_check_storage(s, h->outputs[i]->storage, h->outputs[i], error));
    binding b = {s, TC_OK, error};
    tc_call_map(&h->call, h->arena, check_input, &b);
    return b.status;
}

void tc_send_output(tc_session *s, int32_t index, const tc_held *held, tc_output_header header) {
    header.type = held->tensor.type;
    header.lod_digest = tc_lod_digest(&held->tensor);
    header.poisoned = held->poisoned;
    tc_emit(s, TC_EVENT_OUTPUT, index, &header, sizeof header);
    tc_arena scratch = {0};
    size_t size = tc_dtype_size(header.type.dtype);
    int64_t count = tc_numel(&header.type);
    int64_t most = (int64_t)(TC_MAX_PIECE / size);
    void *piece = tc_arena_alloc(&scratch, (size_t)(count < most ? count : most) * size);
    for (int64_t first = 0; first < count; first += most) {
        int64_t taken = count - first < most ? count - first : most;
        tc_error error = {0};
        if (tc_fetch(s, held, first, taken, piece, &error) != TC_OK) {
            tc_abort_step(s, TC_FAILED, &error);
            break;
        }
        tc_emit(s, TC_EVENT_DATA, index, piece, (size_t)taken * size);
    }
    tc_arena_free(&scratch);
}

static tc_status check_after(tc_hosted_call *h, tc_status status, tc_error *error) {
    tc_error trouble = {0};
    if ((status == TC_OK || status == TC_INVALID) && check_memory(h, &trouble) != TC_OK) {
        *error = trouble;
        return TC_FAILED;
    }
    return status;
}

tc_status tc_run_hosted(tc_hosted_call *h, tc_error *error) {
    tc_session *s = h->session;
    s->calls++;
    h->call.host = &tc_host_services;
    return check_after(h, s->backend->run(s->backend->context, &h->call, error), error);
}

static void send_outputs(tc_hosted_call *h) {
    tc_session *s = h->session;
    for (int32_t i = 0; i < h->call.output_count && !s->stopped; i++) {
        if (h->outputs[i] && h->call.wanted[i])
            tc_send_output(s, i, h->outputs[i], (tc_output_header){.allocation = TC_NONE});
        s->held[h->due->items[i]->id] = h->outputs[i];
    }
}

tc_status tc_collect(tc_hosted_call *h, tc_status status, tc_error *error) {
    TC_TRY(check_after(h, status, error));
    send_outputs(h);
    return TC_OK;
}

static void begin_step(tc_session *s, int32_t index) {
    s->step = index;
    tc_emit(s, TC_EVENT_BEGIN, 0, NULL, 0);
    tc_flush(s);
}

static void end_step(tc_session *s, const tc_step *step, tc_answer *answer) {
    answer->status = tc_send_tables(s, step, answer->status, &answer->error);
    if (!s->aborted)
        tc_emit(s, TC_EVENT_ANSWER, 0, answer, sizeof *answer);
    s->stopped = s->stopped || answer->status != (step->error ? TC_INVALID : TC_OK);
}

/* False if the backend will not take the call whole, and its parts are to be tried. */
static bool run_call(tc_session *s, int32_t index, tc_arena *arena) {
    const tc_step *step = &s->program.steps[index];
    tc_hosted_call h = {.session = s,
                        .arena = arena,
                        .due = step->error ? NULL : &step->outputs,
                        .refused = step->error && step->outputs.count == 0};
    h.outputs = TC_NEW(arena, tc_held *, step->outputs.count);
    begin_step(s, index);

    tc_answer answer = {0};
    answer.status = prepare(&h, step, &answer.error);
    if (answer.status == TC_UNSUPPORTED && step->parts)
        return false;
    if (answer.status == TC_OK) {
        answer.error = (tc_error){0};
        ask_inference(s, step, arena);
        answer.status = tc_run_hosted(&h, &answer.error);
    }
    if (answer.status == TC_OK && !step->error)
        send_outputs(&h);
    end_step(s, step, &answer);
    return true;
}

static void run_table_action(tc_session *s, int32_t index) {
    const tc_step *step = &s->program.steps[index];
    tc_answer answer = {0};
    begin_step(s, index);
    answer.status = tc_run_table_action(s, step, &answer.error);
    end_step(s, step, &answer);
}

void tc_execute(tc_session *s) {
    int32_t taken_until = 0; /* the end of the parts of the last call that was taken whole */
    for (int32_t i = 0; i < s->program.step_count && !s->stopped; i++) {
        const tc_step *step = &s->program.steps[i];
        if (tc_is_table_action(step->action))
            run_table_action(s, i);
        if (!step->call || (i < taken_until && !step->saved))
            continue;
        tc_arena arena = {0};
        if (run_call(s, i, &arena) && step->parts)
            taken_until = i + 1 + step->parts;
        tc_arena_free(&arena);
    }
}

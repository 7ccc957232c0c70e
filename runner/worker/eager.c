/* Runs a program on the backend's own autograd engine, step by step. */
#include "worker/session.h"

/* One step on its way. */
typedef struct turn {
    tc_session *session;
    tc_eager *eager;
    const tc_autograd *engine;
    const tc_step *step;
    tc_arena arena;
    tc_error *error;
} turn;

#define NEED(t, function)                                                                          \
    TC_TRY((t)->engine->function ? TC_OK                                                           \
                                 : tc_unsupported((t)->error, "the engine has no " #function))

static void *operand(const turn *t, int32_t index) {
    return t->session->handles[t->step->operands.items[index]->id];
}

static const tc_tensor *handle_of(void *session, const tc_tensor *tensor) {
    return ((tc_session *)session)->handles[tc_value_of(tensor)->id];
}

/* A default seed has no handle. */
static const tc_tensor **handles_of(turn *t, tc_values values) {
    const tc_tensor **handles = TC_NEW(&t->arena, const tc_tensor *, values.count);
    for (int32_t i = 0; i < values.count; i++)
        handles[i] = handle_of(t->session, &values.items[i]->tensor);
    return handles;
}

/* ---- Tensors ---- */

static tc_status send_foreign(tc_session *s, int32_t index, const tc_tensor *data,
                              tc_output_header header, tc_error *error) {
    if (!data || !tc_type_is_within_limits(&data->type) || !tc_type_is_known(&data->type))
        return tc_fail(error, "the engine read a malformed tensor");
    tc_arena arena = {0};
    tc_storage storage = {.image = data->memory};
    tc_held held = {*data, &storage};
    size_t bytes = (size_t)tc_span(data) * tc_dtype_size(data->type.dtype);
    tc_status status = tc_wait(s, error);
    if (s->backend->memory || !bytes) {
        storage.image = tc_arena_alloc(&arena, bytes);
        held.tensor.offset = 0;
    }
    if (status == TC_OK && s->backend->memory && bytes)
        status = s->backend->memory->download(s->backend->context, data->memory, data->offset,
                                              storage.image, bytes, error);
    if (status == TC_OK)
        tc_send_output(s, index, &held, header);
    tc_arena_free(&arena);
    return status;
}

tc_status tc_send_handle(tc_session *s, int32_t index, const tc_tensor *handle, bool claims,
                         tc_error *error) {
    const tc_autograd *engine = s->backend->autograd;
    const tc_tensor *data = NULL;
    bool stop_gradient = false;
    if (!handle || s->stopped)
        return TC_OK;
    TC_TRY(engine->read(&s->eager, handle, &data, &stop_gradient, error));
    tc_output_header header = {.allocation = TC_NONE, .stop_gradient = stop_gradient};
    if (!engine->observable)
        return send_foreign(s, index, data, header, error);
    const tc_held *held = tc_find_lent(s, data);
    if (!held)
        return TC_OK;
    if (held->storage->checked != s->calls || !s->program.steps[s->step].call)
        TC_TRY(tc_check_storage(s, held->storage, NULL, error));
    header.allocation = claims ? held->storage->allocation : TC_NONE;
    tc_send_output(s, index, held, header);
    return TC_OK;
}

/* Takes over new handles as the step's first outputs. One that should be there but is not stops
 * the case, once the step is answered. */
static tc_status take_tensors(turn *t, const tc_tensor **handles, int32_t count) {
    tc_session *s = t->session;
    tc_status status = TC_OK;
    for (int32_t i = 0; i < count; i++) {
        const tc_value *value = t->step->outputs.items[i];
        if (status == TC_OK)
            status = tc_send_handle(s, i, handles[i], value, t->error);
        if (value)
            s->handles[value->id] = (void *)handles[i];
        else if (handles[i])
            t->engine->release(t->eager, handles[i]);
    }
    return status;
}

static tc_status make_leaf(turn *t, const tc_value *value) {
    tc_session *s = t->session;
    TC_TRY(tc_hold_value(s, value, t->error));
    if (!tc_is_contiguous(&s->held[value->id]->tensor) && !(s->backend->flags & TC_STRIDED_INPUTS))
        return tc_unsupported(t->error, "the backend takes no strided inputs");
    s->owner = value->id;
    const tc_tensor *data = tc_lend(s, s->held[value->id]);
    tc_status status = t->engine->make_leaf(t->eager, data, !value->needs_gradient,
                                            (const tc_tensor **)&s->handles[value->id], t->error);
    s->owner = TC_NONE;
    t->eager->release(t->eager, data);
    return status == TC_OK && !s->handles[value->id]
               ? tc_fail(t->error, "the engine made no leaf for %s", value->name)
               : status;
}

static tc_status make_leaves(turn *t) {
    const tc_values *values = &t->session->program.values;
    for (int32_t id = 0; id < values->count; id++)
        if (values->items[id]->source && !values->items[id]->source->like)
            TC_TRY(make_leaf(t, values->items[id]));
    return TC_OK;
}

static tc_status do_call(turn *t) {
    const tc_step *step = t->step;
    if (step->error && !(step->call->inplace && step->outputs.count) &&
        !t->session->backend->checks)
        return tc_unsupported(t->error, "the backend does not verify arguments");
    const tc_tensor **outputs = TC_NEW(&t->arena, const tc_tensor *, step->outputs.count);
    TC_TRY(t->engine->apply(t->eager, tc_call_map(step->call, &t->arena, handle_of, t->session),
                            step->no_grad, outputs, t->error));
    return take_tensors(t, outputs, step->outputs.count);
}

/* Rule G1. */
static tc_status check_bystanders(turn *t) {
    tc_values bystanders = t->step->backward->bystanders;
    const tc_tensor **handles = handles_of(t, bystanders);
    for (int32_t i = 0; i < bystanders.count && !t->session->stopped; i++) {
        const tc_tensor *gradient = NULL;
        TC_TRY(t->engine->gradient(t->eager, handles[i], &gradient, t->error));
        if (!gradient)
            continue;
        tc_violate(t->session, TC_STRAY_GRADIENT, "%s has a gradient; it should have none",
                   bystanders.items[i]->name);
        t->engine->release(t->eager, gradient);
    }
    return TC_OK;
}

static tc_status do_pass(turn *t) {
    const tc_backward *backward = t->step->backward;
    bool is_grad = t->step->action == TC_DO_GRAD;
    const tc_tensor **leaves = handles_of(t, backward->leaves);
    const tc_tensor **results = TC_NEW(&t->arena, const tc_tensor *, backward->leaves.count);
    tc_pass pass = {.size = sizeof pass,
                    .root_count = backward->roots.count,
                    .roots = handles_of(t, backward->roots),
                    .seeds = handles_of(t, backward->seeds),
                    .input_count = is_grad ? backward->leaves.count : 0,
                    .inputs = leaves,
                    .retain_graph = backward->retain_graph,
                    .create_graph = backward->create_graph,
                    .allow_unused = backward->allow_unused};
    tc_arm_hooks(t->session, t->step);
    TC_TRY(t->engine->run_pass(t->eager, &pass, results, t->error));
    for (int32_t i = 0; i < backward->leaves.count && !is_grad; i++)
        TC_TRY(t->engine->gradient(t->eager, leaves[i], &results[i], t->error));
    TC_TRY(take_tensors(t, results, t->step->error ? 0 : backward->leaves.count));
    return check_bystanders(t);
}

static tc_status do_release(turn *t) {
    (void)t;
    return TC_OK;
}

static tc_status do_read(turn *t) {
    for (int32_t i = 0; i < t->step->operands.count; i++) {
        const tc_tensor *gradient = NULL;
        TC_TRY(tc_send_handle(t->session, 2 * i, operand(t, i), false, t->error));
        TC_TRY(t->engine->gradient(t->eager, operand(t, i), &gradient, t->error));
        tc_status status = tc_send_handle(t->session, 2 * i + 1, gradient, false, t->error);
        if (gradient)
            t->engine->release(t->eager, gradient);
        TC_TRY(status);
    }
    return TC_OK;
}

static tc_status do_detach(turn *t) {
    const tc_tensor *detached = NULL;
    NEED(t, detach);
    TC_TRY(t->engine->detach(t->eager, operand(t, 0), &detached, t->error));
    return take_tensors(t, &detached, 1);
}

static tc_status do_set_stop(turn *t) {
    NEED(t, set_stop_gradient);
    return t->engine->set_stop_gradient(t->eager, operand(t, 0), t->step->no_grad, t->error);
}

static tc_status do_clear(turn *t) {
    NEED(t, clear_gradient);
    return t->engine->clear_gradient(t->eager, operand(t, 0), t->error);
}

static tc_status do_hook(turn *t) {
    NEED(t, add_hook);
    return tc_place_hook(t->session, t->step, t->error);
}

static tc_status do_unhook(turn *t) {
    return tc_remove_hook(t->session, t->step->operands.items[0], t->error);
}

static tc_status do_table(turn *t) {
    return tc_run_table_action(t->session, t->step, t->error);
}

/* ---- Nodes ---- */

static tc_status sight(turn *t, tc_grad_node *node, tc_sighting *sighting) {
    *sighting = (tc_sighting){{sizeof sighting->info}, TC_NONE};
    const tc_block *block = t->engine->observable ? tc_find_block(t->session, node) : NULL;
    if (t->session->stopped)
        return tc_fail(t->error, "the case has been stopped");
    sighting->allocation = block ? block->allocation : TC_NONE;
    return t->engine->describe(t->eager, node, &sighting->info, t->error);
}

static tc_status take_nodes(turn *t, tc_grad_node **nodes) {
    for (int32_t i = 0; i < t->step->outputs.count; i++)
        t->session->handles[t->step->outputs.items[i]->id] = nodes[i];
    for (int32_t i = 0; i < t->step->outputs.count; i++) {
        tc_sighting sighting;
        if (!nodes[i])
            continue;
        TC_TRY(sight(t, nodes[i], &sighting));
        tc_emit(t->session, TC_EVENT_NODE, i, &sighting, sizeof sighting);
    }
    return TC_OK;
}

static bool counts_agree(turn *t, int32_t count) {
    if (count != t->step->outputs.count)
        tc_violate(t->session, TC_WRONG_COUNT, "it has %d entries; it should have %d", count,
                   t->step->outputs.count);
    return count == t->step->outputs.count;
}

static tc_status do_grad_fn(turn *t) {
    tc_grad_node *node = NULL;
    NEED(t, grad_fn);
    NEED(t, describe);
    NEED(t, release_node);
    TC_TRY(t->engine->grad_fn(t->eager, operand(t, 0), &node, t->error));
    return take_nodes(t, &node);
}

static tc_status do_next(turn *t) {
    tc_sighting sighting;
    NEED(t, next_functions);
    TC_TRY(sight(t, operand(t, 0), &sighting));
    if (!counts_agree(t, sighting.info.next_count))
        return TC_OK;
    tc_grad_node **next = TC_NEW(&t->arena, tc_grad_node *, t->step->outputs.count);
    TC_TRY(t->engine->next_functions(t->eager, operand(t, 0), next, t->error));
    return take_nodes(t, next);
}

static tc_status do_meta(turn *t) {
    int32_t count = 0;
    tc_meta *entries = TC_NEW(&t->arena, tc_meta, t->step->outputs.count);
    NEED(t, meta);
    TC_TRY(t->engine->meta(t->eager, operand(t, 0), t->step->action == TC_DO_INPUT_META,
                           t->step->outputs.count, entries, &count, t->error));
    for (int32_t i = 0, agreed = counts_agree(t, count); agreed && i < count; i++)
        tc_emit(t->session, TC_EVENT_META, i, &entries[i], sizeof entries[i]);
    return TC_OK;
}

/* ---- Steps ---- */

static void release_handle(tc_session *s, const tc_value *value) {
    void *handle = s->handles[value->id];
    if (!handle || value->kind == TC_VALUE_HOOK)
        return;
    s->handles[value->id] = NULL;
    if (value->kind == TC_VALUE_NODE)
        s->backend->autograd->release_node(&s->eager, handle);
    else
        s->backend->autograd->release(&s->eager, handle);
}

/* An engine that gave nothing where the case needs a handle must not be passed a NULL for it. */
static bool lacks_operand(const turn *t) {
    bool lacks = false;
    for (int32_t i = 0; i < t->step->operands.count; i++)
        lacks |= !operand(t, i) && !t->step->operands.items[i]->table;
    return lacks;
}

static bool lacks_output(const turn *t) {
    const tc_step *step = t->step;
    int32_t count = step->backward ? step->backward->leaves.count : step->outputs.count;
    if (step->error || !(step->call || step->backward || step->action == TC_DO_DETACH))
        return false;
    for (int32_t i = 0; i < count; i++)
        if (step->outputs.items[i] && !t->session->handles[step->outputs.items[i]->id])
            return true;
    return false;
}

static tc_status check_watchable(const turn *t) {
    if (t->engine->observable || !t->session->program.tests_graph || t->session->quiet ||
        tc_can_watch_growth())
        return TC_OK;
    return tc_unsupported(t->error, "a leak could not be seen: the engine is not observable, and "
                                    "malloc does not report its heap");
}

static void run_step(tc_session *s, bool first) {
    static tc_status (*const actions[TC_ACTION_COUNT])(turn *) = {
        [TC_DO_CALL] = do_call,          [TC_DO_BACKWARD] = do_pass,
        [TC_DO_GRAD] = do_pass,          [TC_DO_RELEASE] = do_release,
        [TC_DO_READ] = do_read,          [TC_DO_DETACH] = do_detach,
        [TC_DO_SET_STOP] = do_set_stop,  [TC_DO_CLEAR] = do_clear,
        [TC_DO_HOOK] = do_hook,          [TC_DO_UNHOOK] = do_unhook,
        [TC_DO_GRAD_FN] = do_grad_fn,    [TC_DO_NEXT] = do_next,
        [TC_DO_INPUT_META] = do_meta,    [TC_DO_OUTPUT_META] = do_meta,
        [TC_DO_CREATE_TABLE] = do_table, [TC_DO_IMPORT] = do_table,
        [TC_DO_SHRINK] = do_table,
    };
    tc_answer answer = {0};
    const tc_step *step = &s->program.steps[s->step];
    turn t = {s, &s->eager, s->backend->autograd, step, .error = &answer.error};
    tc_emit(s, TC_EVENT_BEGIN, 0, NULL, 0);
    tc_flush(s);
    answer.status = first ? make_leaves(&t) : TC_OK;
    if (answer.status == TC_OK)
        answer.status = lacks_operand(&t) ? tc_fail(t.error, "an earlier step gave no handle")
                                          : actions[step->action](&t);
    answer.status = tc_send_tables(s, step, answer.status, &answer.error);
    bool goes_on = answer.status == (step->error ? TC_INVALID : TC_OK) && !lacks_output(&t);
    for (int32_t i = 0; i < step->dropped.count && goes_on && !s->stopped; i++)
        release_handle(s, step->dropped.items[i]);
    if (s->step == s->program.step_count - 1 && goes_on) {
        tc_check_quarantine(s);
        answer.status = check_watchable(&t);
    }
    tc_emit(s, TC_EVENT_ANSWER, 0, &answer, sizeof answer);
    s->stopped = s->stopped || !goes_on;
    tc_arena_free(&t.arena);
}

void tc_execute_eagerly(tc_session *s) {
    const tc_program *program = &s->program;
    s->eager = tc_eager_services(s->backend->context);
    s->handles = TC_NEW(&s->arena, void *, program->values.count);
    s->tensors.arena = s->nodes.arena = &s->arena;
    int32_t first = tc_next_eager_step(program, -1);
    for (int32_t i = first; i < program->step_count && !s->stopped;
         i = tc_next_eager_step(program, i)) {
        s->step = i;
        run_step(s, i == first);
    }
    tc_flush(s);
    for (int32_t id = 0; id < program->values.count && s->stopped; id++)
        release_handle(s, program->values.items[id]);
}

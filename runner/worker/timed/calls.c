/* Times calls of a backend's kernels. They are bound to their tensors once. */
#include "worker/timed/timed.h"

#include <string.h>

typedef struct batch {
    tc_bare_call *calls;
    int32_t count;
} batch;

typedef struct plan {
    batch *batches;
    tc_bare *made;     /* by value id */
    tc_bare **results; /* per output of the result step */
} plan;

typedef struct binding {
    tc_timed *timed;
    int64_t batch;
    tc_status status;
    tc_error *error;
} binding;

static tc_bare *place_of(const plan *p, const tc_value *value) {
    return value->alias ? place_of(p, value->alias) : &p->made[value->id];
}

static const tc_tensor *bind_tensor(void *context, const tc_tensor *tensor) {
    binding *b = context;
    const tc_value *value = tc_value_of(tensor);
    tc_bare *bare = place_of(b->timed->state, value);
    if (value->source && b->status == TC_OK)
        b->status = tc_bare_source(b->timed, value, b->batch, &bare, b->error);
    return &bare->tensor;
}

static void add_call(tc_timed *t, batch *to, tc_bare_call call) {
    bool repeats = to->count && strcmp(to->calls[to->count - 1].call.op, call.call.op) == 0;
    if (to == ((plan *)t->state)->batches && !repeats)
        tc_text_printf(&t->form, "%s%s%s", to->count ? ", " : "", call.call.op,
                       call.call.inplace ? " in place" : "");
    TC_PUSH(t->arena, to->calls, to->count, call);
}

static tc_status bind_batch(tc_timed *t, int64_t number, tc_error *error) {
    plan *p = t->state;
    binding b = {t, number, TC_OK, error};
    for (int32_t i = 0; i < t->program->step_count; i++) {
        const tc_step *step = &t->program->steps[i];
        if (!step->call)
            continue;
        tc_bare_call call = {*tc_call_map(step->call, t->arena, bind_tensor, &b), t,
                             TC_NEW(t->arena, tc_bare *, step->outputs.count)};
        TC_TRY(b.status);
        if (step->parts &&
            t->backend->supports(t->backend->context, &call.call, error) == TC_UNSUPPORTED)
            continue;
        for (int32_t j = 0; j < step->outputs.count; j++)
            call.outputs[j] = place_of(p, step->outputs.items[j]);
        add_call(t, &p->batches[number], call);
        i += step->parts;
    }
    *error = (tc_error){0};
    return TC_OK;
}

static tc_status prepare(tc_timed *t, tc_error *error) {
    const tc_values *results = &tc_result_step(t->program)->outputs;
    plan *p = t->state = TC_NEW(t->arena, plan, 1);
    *p = (plan){TC_NEW(t->arena, batch, t->batches),
                TC_NEW(t->arena, tc_bare, t->program->values.count),
                TC_NEW(t->arena, tc_bare *, results->count)};
    for (int32_t i = 0; i < results->count; i++)
        p->results[i] = place_of(p, results->items[i]);
    if (tc_workload_kind_of(t->program) == TC_TIMES_TABLE)
        TC_TRY(tc_create_timed_table(t, error));
    for (int64_t number = 0; number < t->batches; number++)
        TC_TRY(bind_batch(t, number, error));
    return TC_OK;
}

/* A view has moved no data. From now on it is copied out, so that all backends do the same work. */
static tc_status copy_views(tc_timed *t, tc_error *error) {
    plan *p = t->state;
    for (int32_t i = 0; i < tc_result_step(t->program)->outputs.count; i++) {
        if (!p->results[i]->is_view)
            continue;
        tc_call *assign = tc_call_new(t->arena, tc_op_find("assign"));
        tc_call_set_tensor(assign, t->arena, "x", &p->results[i]->tensor);
        tc_call_set_outputs(assign, t->arena, 1);
        p->results[i] = TC_NEW(t->arena, tc_bare, 1);
        tc_bare_call call = {*assign, t, &p->results[i]};
        for (int64_t number = 0; number < t->batches; number++)
            add_call(t, &p->batches[number], call);
        TC_TRY(tc_run_bare(&call, error));
    }
    return TC_OK;
}

static tc_status repeat(tc_timed *t, int64_t first, int64_t count, tc_error *error) {
    const plan *p = t->state;
    for (int64_t number = first; number < first + count; number++) {
        const batch *b = &p->batches[number % t->batches];
        /* Backwards, so that each output gets the buffer that it had. */
        for (int32_t i = b->count - 1; i >= 0; i--)
            for (int32_t j = b->calls[i].call.output_count - 1; j >= 0; j--)
                tc_drop_buffer(t, b->calls[i].outputs[j]);
        for (int32_t i = 0; i < b->count; i++)
            TC_TRY(tc_run_bare(&b->calls[i], error));
        if (!t->warm)
            TC_TRY(copy_views(t, error));
        t->warm = true;
    }
    return TC_OK;
}

static tc_status result(tc_timed *t, int32_t index, const tc_tensor **found, tc_error *error) {
    const tc_bare *bare = ((plan *)t->state)->results[index];
    *found = &bare->tensor;
    return bare->buffer ? TC_OK : tc_fail(error, "output %d was not made", index);
}

static void finish(tc_timed *t) {
    if (t->table)
        t->backend->tables->destroy(t->backend->context, t->table);
}

const tc_loop tc_call_loop = {prepare, repeat, result, finish};

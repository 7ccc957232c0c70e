/* Times a backend's autograd engine: an iteration records a graph, runs its backward pass, and
 * frees it. */
#include "worker/timed/timed.h"

typedef struct plan {
    const tc_autograd *engine;
    const tc_step *last;       /* the `backward`; every step before it is a call */
    const tc_tensor **handles; /* by value id */
    tc_call **calls;           /* per step: a copy, on `handles` */
    const tc_tensor **outputs, **roots, **seeds;
    const tc_tensor *gradient; /* that was last read */
} plan;

/* An input of one tensor reads its handle where that lies. Lists are filled in before each use. */
static tc_call *bind_call(tc_timed *t, const tc_call *call) {
    tc_call *bound = tc_call_map(call, t->arena, NULL, NULL);
    for (tc_input *input = (tc_input *)bound->inputs; input < bound->inputs + bound->input_count;
         input++)
        if (input->count == 1)
            input->tensors = &((plan *)t->state)->handles[tc_value_of(input->tensors[0])->id];
    return bound;
}

static tc_status prepare(tc_timed *t, tc_error *error) {
    const tc_program *program = t->program;
    plan *p = t->state = TC_NEW(t->arena, plan, 1);
    *p = (plan){t->backend->autograd, tc_result_step(program),
                TC_NEW(t->arena, const tc_tensor *, program->values.count),
                TC_NEW(t->arena, tc_call *, program->step_count),
                TC_NEW(t->arena, const tc_tensor *, program->values.count)};
    if (!p->engine || !p->engine->clear_gradient)
        return tc_unsupported(error, "the backend has no engine that can clear a gradient");
    p->roots = TC_NEW(t->arena, const tc_tensor *, p->last->backward->roots.count);
    p->seeds = TC_NEW(t->arena, const tc_tensor *, p->last->backward->roots.count);
    for (int32_t i = 0; &program->steps[i] < p->last; i++)
        p->calls[i] = bind_call(t, program->steps[i].call);
    for (int32_t id = 0; id < program->values.count; id++) {
        const tc_value *value = program->values.items[id];
        tc_bare *data;
        if (!value->source || value->source->like)
            continue;
        TC_TRY(tc_bare_source(t, value, 0, &data, error));
        TC_TRY(p->engine->make_leaf(&t->eager, &data->tensor, !value->needs_gradient,
                                    &p->handles[id], error));
    }
    tc_text_printf(&t->form, "apply, run_pass and release of %s engine",
                   p->engine->by_sdk ? "the SDK's" : "its");
    return TC_OK;
}

static void release(tc_timed *t, const tc_tensor **handle) {
    if (*handle)
        ((plan *)t->state)->engine->release(&t->eager, *handle);
    *handle = NULL;
}

static void release_all(tc_timed *t, tc_values values, bool leaves_too) {
    for (int32_t i = 0; i < values.count; i++)
        if (leaves_too || !values.items[i]->source)
            release(t, &((plan *)t->state)->handles[values.items[i]->id]);
}

static tc_status record(tc_timed *t, const tc_step *step, tc_call *call, tc_error *error) {
    plan *p = t->state;
    for (int32_t i = 0; i < call->input_count; i++)
        for (int32_t j = 0; call->inputs[i].count > 1 && j < call->inputs[i].count; j++)
            ((const tc_tensor **)call->inputs[i].tensors)[j] =
                p->handles[tc_value_of(step->call->inputs[i].tensors[j])->id];
    TC_TRY(p->engine->apply(&t->eager, call, step->no_grad, p->outputs, error));
    for (int32_t i = 0; i < step->outputs.count; i++)
        p->handles[step->outputs.items[i]->id] = p->outputs[i];
    release_all(t, step->dropped, false);
    return TC_OK;
}

static tc_status iterate(tc_timed *t, tc_error *error) {
    plan *p = t->state;
    const tc_step *steps = t->program->steps;
    const tc_backward *backward = p->last->backward;
    for (int32_t i = 0; i < backward->leaves.count; i++)
        TC_TRY(
            p->engine->clear_gradient(&t->eager, p->handles[backward->leaves.items[i]->id], error));
    for (int32_t i = 0; &steps[i] < p->last; i++)
        TC_TRY(record(t, &steps[i], p->calls[i], error));
    for (int32_t i = 0; i < backward->roots.count; i++) {
        p->roots[i] = p->handles[backward->roots.items[i]->id];
        p->seeds[i] = p->handles[backward->seeds.items[i]->id];
    }
    tc_pass pass = {sizeof pass, backward->roots.count, p->roots, p->seeds};
    TC_TRY(p->engine->run_pass(&t->eager, &pass, NULL, error));
    for (int32_t id = 0; id < t->program->values.count; id++)
        if (p->handles[id] && !t->program->values.items[id]->source)
            release(t, &p->handles[id]);
    return TC_OK;
}

static tc_status repeat(tc_timed *t, int64_t first, int64_t count, tc_error *error) {
    (void)first;
    release(t, &((plan *)t->state)->gradient);
    for (int64_t i = 0; i < count; i++) {
        TC_TRY(iterate(t, error));
        t->warm = true;
    }
    return TC_OK;
}

static tc_status result(tc_timed *t, int32_t index, const tc_tensor **found, tc_error *error) {
    plan *p = t->state;
    const tc_value *leaf = p->last->backward->leaves.items[index];
    bool stop_gradient;
    release(t, &p->gradient);
    TC_TRY(p->engine->gradient(&t->eager, p->handles[leaf->id], &p->gradient, error));
    if (!p->gradient)
        return tc_fail(error, "%s has no gradient", leaf->name);
    return p->engine->read(&t->eager, p->gradient, found, &stop_gradient, error);
}

static void finish(tc_timed *t) {
    release(t, &((plan *)t->state)->gradient);
    release_all(t, t->program->values, true);
}

const tc_loop tc_graph_loop = {prepare, repeat, result, finish};

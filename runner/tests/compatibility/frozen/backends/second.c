/* The backend of version 2: that of version 1, with programs, an engine and tables. */
#include "old.h"

static tc_backend first;

static tc_status supports(void *context, const tc_call *call, tc_error *error) {
    return call->table ? TC_OK : first.supports(context, call, error);
}

static tc_status run(void *context, const tc_call *call, tc_error *error) {
    return call->table ? old_pull_or_push(call, error) : first.run(context, call, error);
}

static tc_status infer(void *context, const tc_call *call, tc_type *outputs, tc_error *error) {
    if (!IS(call->op, "pull_gpups_sparse") && !IS(call->op, "push_gpups_sparse"))
        return first.checks->infer(context, call, outputs, error);
    if (call->output_count) {
        const tc_tensor *ids = call->inputs[IS(call->op, "pull_gpups_sparse")].tensors[0];
        *outputs = (tc_type){TC_FLOAT32, 2, {ids->type.shape[0], call->attrs[0]->ints[0]}};
    }
    return TC_OK;
}

/* Knows one program: a `scale` without a bias, and its backward pass. */
static tc_status run_program(void *context, const tc_graph *graph, tc_error *error) {
    const tc_graph_step *forward = graph->steps[0], *pass = graph->steps[graph->step_count - 1];
    if (graph->step_count != 2 || !IS(forward->call->op, "scale"))
        return old_say(error, TC_UNSUPPORTED, "the old backend has no such program");
    const tc_tensor *x = graph->feeds[0];
    if (graph->feed_count != 2 || !graph->needs_gradient[0] || pass->call ||
        graph->feed_types[0].shape[0] != x->type.shape[0] || pass->root_count != 1 ||
        pass->roots[0] != forward->outputs[0] || pass->output_count != 1 || pass->leaves[0] != x)
        return old_say(error, TC_FAILED, "the program has another form than it had");
    const tc_tensor *sources[] = {x, pass->seeds[0]};
    for (int32_t k = 0; k < 2; k++) {
        const tc_tensor *out = graph->results->host->output(graph->results, k, &x->type);
        for (int64_t i = 0; i < old_count(&x->type); i++)
            *old_element(out, i) =
                *old_element(sources[k], i) * (float)forward->call->attrs[0]->real;
    }
    return TC_OK;
}

static void follow(void *context) {
    puts("the old backend follows");
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    const tc_checks checks = {sizeof checks, false, infer};
    const tc_programs programs = {sizeof programs, run_program};
    tc_status status = old_open(setup, &first, error);
    tc_backend second = first;
    second.supports = supports;
    second.run = run;
    second.checks = old_before_junk(&checks, sizeof checks);
    second.programs = old_before_junk(&programs, sizeof programs);
    second.autograd = old_before_junk(&old_engine, sizeof old_engine);
    second.tables = old_before_junk(&old_tables, sizeof old_tables);
    second.follow = follow;
    second.relaxations = TC_FLUSH_TO_ZERO | TC_NARROW_64;
    *backend = old_before_junk(&second, sizeof second);
    return status;
}

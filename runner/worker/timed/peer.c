/* Times a backend that runs its own loop, so that its adapter and its copies stay outside. */
#include "worker/timed/timed.h"

static const tc_peer *peer;

void tc_worker_set_peer(const tc_peer *given) {
    peer = given;
}

bool tc_has_peer(void) {
    return peer;
}

/* One batch as a tc_graph. */
typedef struct assembly {
    tc_timed *timed;
    int64_t batch;
    const tc_tensor **named; /* by value id */
    const tc_tensor **feeds;
    tc_type *feed_types;
    bool *needs_gradient;
    int32_t feed_count;
    tc_status status;
    tc_error *error;
} assembly;

/* An output stands for itself, since it has a type and no memory. A default seed is NULL. */
static const tc_tensor *name_of(void *context, const tc_tensor *tensor) {
    assembly *a = context;
    const tc_value *value = tc_value_of(tensor);
    tc_bare *bare;
    if (!value->source || value->source->like)
        return value->source ? NULL : tensor;
    if (a->named[value->id] || a->status != TC_OK)
        return a->named[value->id];
    a->status = tc_bare_source(a->timed, value, a->batch, &bare, a->error);
    a->feed_types[a->feed_count] = tensor->type;
    a->needs_gradient[a->feed_count] = value->needs_gradient;
    return a->feeds[a->feed_count++] = a->named[value->id] = &bare->tensor;
}

static const tc_tensor **names_of(assembly *a, tc_values values) {
    const tc_tensor **tensors = TC_NEW(a->timed->arena, const tc_tensor *, values.count);
    for (int32_t i = 0; i < values.count; i++)
        tensors[i] = name_of(a, &values.items[i]->tensor);
    return tensors;
}

static const tc_graph_step *assemble_step(assembly *a, const tc_step *step) {
    tc_graph_step made = {sizeof made, NULL, step->outputs.count, names_of(a, step->outputs)};
    if (step->call) {
        made.call = tc_call_map(step->call, a->timed->arena, name_of, a);
    } else {
        made.root_count = step->backward->roots.count;
        made.roots = names_of(a, step->backward->roots);
        made.seeds = names_of(a, step->backward->seeds);
        made.leaves = names_of(a, step->backward->leaves);
    }
    return tc_arena_copy(a->timed->arena, &made, sizeof made);
}

static tc_status assemble(tc_timed *t, int64_t batch, tc_graph *graph, tc_error *error) {
    const tc_program *program = t->program;
    int32_t count = program->values.count;
    assembly a = {t,
                  batch,
                  TC_NEW(t->arena, const tc_tensor *, count),
                  TC_NEW(t->arena, const tc_tensor *, count),
                  TC_NEW(t->arena, tc_type, count),
                  TC_NEW(t->arena, bool, count),
                  .error = error};
    const tc_graph_step **steps = NULL;
    int32_t step_count = 0;
    for (int32_t i = 0; i < program->step_count; i += 1 + program->steps[i].parts)
        if (program->steps[i].call || program->steps[i].backward)
            TC_PUSH(t->arena, steps, step_count, assemble_step(&a, &program->steps[i]));
    *graph = (tc_graph){sizeof *graph,    a.feed_count, a.feeds, a.feed_types,
                        a.needs_gradient, step_count,   steps};
    return a.status;
}

static tc_status prepare(tc_timed *t, tc_error *error) {
    tc_graph *batches = TC_NEW(t->arena, tc_graph, t->batches);
    tc_peer_workload workload = {t->batches, batches};
    for (int64_t batch = 0; batch < t->batches; batch++)
        TC_TRY(assemble(t, batch, &batches[batch], error));
    if (tc_workload_kind_of(t->program) == TC_TIMES_TABLE) {
        const tc_table_config *config = &tc_result_step(t->program)->call->table->config;
        tc_bare *weights = tc_new_bare(t);
        TC_TRY(tc_embedding_weights(t, weights, error));
        workload.weights = &weights->tensor;
        workload.learning_rate = config->mf_learning_rate;
        workload.initial_moment = config->mf_initial_g2sum;
        workload.epsilon = config->mf_ada_epsilon;
    }
    TC_TRY(peer->prepare(&workload, error));
    tc_text_printf(&t->form, "%.*s", (int)sizeof workload.form, workload.form);
    return TC_OK;
}

static tc_status repeat(tc_timed *t, int64_t first, int64_t count, tc_error *error) {
    (void)t;
    return peer->repeat(first, count, error);
}

static tc_status result(tc_timed *t, int32_t index, const tc_tensor **found, tc_error *error) {
    tc_type type;
    void *elements;
    TC_TRY(peer->result(index, &type, &elements, error));
    tc_tensor tensor = tc_tensor_of(&type, elements);
    *found = tc_arena_copy(t->arena, &tensor, sizeof tensor);
    return TC_OK;
}

static void finish(tc_timed *t) {
    (void)t;
    peer->finish();
}

const tc_loop tc_peer_loop = {prepare, repeat, result, finish};

/* Hands a program to the backend whole. */
#include "worker/session.h"

typedef struct assembly {
    tc_session *session;
    const tc_tensor **named; /* by value id: the tensor that the graph knows it as */
    const tc_tensor **feeds;
    tc_type *feed_types;
    bool *needs_gradient;
    int32_t feed_count;
    tc_answer answer;
} assembly;

static const tc_tensor *name_of(void *context, const tc_tensor *tensor) {
    assembly *a = context;
    tc_session *s = a->session;
    const tc_value *value = tc_value_of(tensor);
    if (a->named[value->id] || a->answer.status != TC_OK)
        return a->named[value->id];
    a->answer.status = tc_hold_value(s, value, &a->answer.error);
    if (a->answer.status != TC_OK)
        return NULL;
    a->feed_types[a->feed_count] = value->declared;
    a->needs_gradient[a->feed_count] = value->needs_gradient;
    return a->feeds[a->feed_count++] = a->named[value->id] = &s->held[value->id]->tensor;
}

static const tc_tensor **names_of(assembly *a, const tc_values *values) {
    const tc_tensor **tensors = TC_NEW(&a->session->arena, const tc_tensor *, values->count);
    for (int32_t i = 0; i < values->count; i++)
        tensors[i] = name_of(a, &values->items[i]->tensor);
    return tensors;
}

static const tc_graph_step *assemble_step(assembly *a, const tc_step *step) {
    tc_arena *arena = &a->session->arena;
    tc_graph_step made = {.size = sizeof made, .output_count = step->outputs.count};
    if (step->call) {
        made.call = tc_call_map(step->call, arena, name_of, a);
    } else {
        made.root_count = step->backward->roots.count;
        made.roots = names_of(a, &step->backward->roots);
        made.seeds = names_of(a, &step->backward->seeds);
        made.leaves = names_of(a, &step->backward->leaves);
    }
    const tc_tensor **outputs = TC_NEW(arena, const tc_tensor *, made.output_count);
    for (int32_t i = 0; i < made.output_count; i++) {
        const tc_value *value = step->outputs.items[i];
        tc_tensor placeholder = tc_tensor_of(&value->declared, NULL);
        a->named[value->id] = outputs[i] = tc_arena_copy(arena, &placeholder, sizeof placeholder);
    }
    made.outputs = outputs;
    return tc_arena_copy(arena, &made, sizeof made);
}

static tc_status run_graph(assembly *a) {
    tc_session *s = a->session;
    const tc_program *program = &s->program;
    const tc_graph_step **steps = NULL;
    int32_t step_count = 0;
    for (int32_t i = 0; i < program->step_count; i += 1 + program->steps[i].parts)
        if (program->steps[i].action != TC_DO_RELEASE)
            TC_PUSH(&s->arena, steps, step_count, assemble_step(a, &program->steps[i]));
    TC_TRY(a->answer.status);

    tc_step whole = tc_whole_program(program, &s->arena);
    tc_input feeds = {"feeds", a->feed_count, a->feeds};
    tc_hosted_call h = {{.size = sizeof h.call,
                         .op = "program",
                         .input_count = 1,
                         .inputs = &feeds,
                         .host = &tc_host_services},
                        s,
                        &s->arena,
                        &whole.outputs,
                        false,
                        TC_NEW(&s->arena, tc_held *, whole.outputs.count)};
    tc_call_set_outputs(&h.call, &s->arena, whole.outputs.count);
    tc_graph graph = {sizeof graph,      a->feed_count, a->feeds, a->feed_types,
                      a->needs_gradient, step_count,    steps,    &h.call};
    tc_status status = s->backend->programs->run(s->backend->context, &graph, &a->answer.error);
    return tc_collect(&h, status, &a->answer.error);
}

void tc_execute_whole(tc_session *s) {
    int32_t count = s->program.values.count;
    assembly a = {s, TC_NEW(&s->arena, const tc_tensor *, count),
                  TC_NEW(&s->arena, const tc_tensor *, count), TC_NEW(&s->arena, tc_type, count),
                  TC_NEW(&s->arena, bool, count)};
    s->step = 0;
    tc_emit(s, TC_EVENT_BEGIN, 0, NULL, 0);
    tc_flush(s);
    a.answer.status = run_graph(&a);
    tc_emit(s, TC_EVENT_ANSWER, 0, &a.answer, sizeof a.answer);
}

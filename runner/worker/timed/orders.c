/* Obeys the runner's orders about one workload, and holds the clock. */
#include "worker/timed/timed.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

static const tc_loop *loop_for(const tc_program *program) {
    if (tc_has_peer())
        return &tc_peer_loop;
    return tc_workload_kind_of(program) == TC_TIMES_GRAPH ? &tc_graph_loop : &tc_call_loop;
}

static tc_status wait_for(const tc_backend *backend, tc_error *error) {
    return backend->memory ? backend->memory->wait(backend->context, error) : TC_OK;
}

static tc_status prepare(tc_timed *t, const tc_loop *loop, int64_t batches, tc_error *error) {
    /* What is freed stays in the heap, so a framework that cannot be given an output buffer still
     * gets its last one back, without page faults. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    t->batches = batches;
    t->sources = TC_NEW(t->arena, tc_bare *, batches);
    for (int64_t batch = 0; batch < batches; batch++)
        t->sources[batch] = TC_NEW(t->arena, tc_bare, t->program->values.count);
    if ((t->backend->flags & TC_COPIES_TENSORS) && loop != &tc_peer_loop)
        return tc_unsupported(error, "the backend computes on copies, which would be timed too");
    return loop->prepare(t, error);
}

static tc_status repeat(tc_timed *t, const tc_loop *loop, tc_order order, tc_reply *reply) {
    tc_error *error = &reply->answer.error;
    struct rusage before;
    struct rusage after;
    struct timespec start;
    struct timespec end;
    TC_TRY(wait_for(t->backend, error));
    getrusage(RUSAGE_SELF, &before);
    clock_gettime(CLOCK_MONOTONIC, &start);
    TC_TRY(loop->repeat(t, order.first, order.count, error));
    TC_TRY(wait_for(t->backend, error));
    clock_gettime(CLOCK_MONOTONIC, &end);
    getrusage(RUSAGE_SELF, &after);
    reply->seconds =
        (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
    reply->page_faults = after.ru_minflt - before.ru_minflt + after.ru_majflt - before.ru_majflt;
    return TC_OK;
}

static tc_status fetch(tc_timed *t, const tc_loop *loop, tc_order order, tc_reply *reply,
                       tc_text *elements) {
    tc_error *error = &reply->answer.error;
    const tc_backend *backend = t->backend;
    const tc_tensor *result = NULL;
    TC_TRY(loop->result(t, order.result, &result, error));
    if (!result || !tc_type_is_within_limits(&result->type) || !tc_type_is_known(&result->type) ||
        !tc_is_contiguous(result))
        return tc_fail(error, "output %d is malformed, or not row-major", order.result);
    reply->type = result->type;
    if (order.first + order.count > tc_numel(&result->type))
        return tc_fail(error, "output %d is only %s", order.result,
                       tc_type_text(t->arena, &result->type));
    size_t size = tc_dtype_size(result->type.dtype);
    size_t offset = result->offset + (size_t)order.first * size;
    size_t bytes = (size_t)order.count * size;
    char *from =
        backend->memory ? tc_arena_alloc(elements->arena, bytes) : (char *)result->memory + offset;
    if (backend->memory)
        TC_TRY(backend->memory->download(backend->context, result->memory, offset, from, bytes,
                                         error));
    tc_text_append(elements, from, bytes);
    return TC_OK;
}

static bool obey(tc_timed *t, const tc_loop *loop, tc_order order, int runner) {
    tc_arena arena = {0};
    tc_text elements = {&arena};
    tc_reply reply = {.is_embedding = loop == &tc_peer_loop};
    if (order.kind == TC_PREPARE)
        reply.answer.status = prepare(t, loop, order.count, &reply.answer.error);
    else if (order.kind == TC_REPEAT)
        reply.answer.status = repeat(t, loop, order, &reply);
    else
        reply.answer.status = fetch(t, loop, order, &reply, &elements);
    snprintf(reply.form, sizeof reply.form, "%s", tc_text_string(&t->form));
    bool sent = tc_send_all(runner, &reply, sizeof reply) &&
                tc_send_all(runner, elements.data, elements.length);
    tc_arena_free(&arena);
    return sent;
}

bool tc_serve_orders(const tc_backend *backend, const tc_program *program, int runner,
                     tc_arena *arena) {
    tc_timed t = {tc_bare_eager(backend->context), backend, program, arena, .form = {arena}};
    const tc_loop *loop = loop_for(program);
    tc_order order;
    bool connected;
    while ((connected = tc_receive_all(runner, &order, sizeof order)) && order.kind != TC_FINISH &&
           (connected = obey(&t, loop, order, runner)))
        continue;
    if (t.state || loop == &tc_peer_loop)
        loop->finish(&t);
    tc_free_buffers(&t);
    return connected && tc_send_all(runner, &(tc_reply){0}, sizeof(tc_reply));
}

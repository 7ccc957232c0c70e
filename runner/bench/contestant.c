#include "bench/contestant.h"

#include <signal.h>

void tc_pause(const tc_contestant *c) {
    if (c->worker.pid)
        kill(-c->worker.pid, SIGSTOP);
}

void tc_resume(const tc_contestant *c) {
    if (c->worker.pid)
        kill(-c->worker.pid, SIGCONT);
}

tc_status tc_disqualify(tc_contestant *c, tc_verdict verdict, const char *format, ...) {
    tc_text message = {c->lasting};
    va_list arguments;
    va_start(arguments, format);
    tc_text_vprintf(&message, format, arguments);
    va_end(arguments);
    /* What goes wrong after a verdict follows from it. */
    if (c->timing->verdict == TC_PASS)
        *c->timing = (tc_timing){verdict, message.data, c->timing->form, c->timing->checked};
    return TC_FAILED;
}

static tc_status unless_lost(tc_contestant *c, tc_io io) {
    tc_error how;
    if (io == TC_IO_DONE)
        return TC_OK;
    tc_process_stop(&c->worker, io == TC_IO_GONE ? 10 : 0, &how);
    return io == TC_IO_TIMEOUT
               ? tc_disqualify(c, TC_TIMEOUT, "no answer within %g s", c->launch.timeout)
               : tc_disqualify(c, TC_CRASH, "the backend's process %s", how.message);
}

static tc_status send_bytes(tc_contestant *c, const void *bytes, size_t count) {
    c->worker.seconds_left = c->launch.timeout;
    return unless_lost(c, tc_process_send(&c->worker, bytes, count));
}

static tc_status give_order(tc_contestant *c, tc_order order) {
    tc_reply *reply = &c->reply;
    tc_error *error = &reply->answer.error;
    TC_TRY(send_bytes(c, &order, sizeof order));
    TC_TRY(unless_lost(c, tc_process_receive(&c->worker, reply, sizeof *reply)));
    reply->form[sizeof reply->form - 1] = error->message[sizeof error->message - 1] = '\0';
    if (reply->answer.status == TC_UNSUPPORTED)
        return tc_disqualify(c, TC_NOT_SUPPORTED, "%s", error->message);
    if (reply->answer.status != TC_OK)
        return tc_disqualify(c, TC_FAIL, "%s", error->message);
    return TC_OK;
}

tc_status tc_enter(tc_contestant *c, const tc_workload *workload) {
    tc_error error;
    c->iteration = 0;
    if (!c->worker.pid && tc_process_start(&c->worker, &c->launch, &error) != TC_OK)
        return tc_disqualify(c, TC_CRASH, "the backend could not start again: %s", error.message);
    tc_arena arena = {0};
    tc_text program = {&arena};
    tc_encode_program(&workload->loaded.program, TC_RUN_TIMED, &program);
    tc_event request = {.kind = TC_EVENT_PROGRAM, .index = TC_RUN_TIMED, .bytes = program.length};
    tc_status status = send_bytes(c, &request, sizeof request);
    if (status == TC_OK)
        status = send_bytes(c, program.data, program.length);
    tc_arena_free(&arena);
    TC_TRY(status);
    return give_order(c, (tc_order){TC_PREPARE, .count = workload->batches});
}

tc_status tc_iterate(tc_contestant *c, int64_t count) {
    TC_TRY(give_order(c, (tc_order){TC_REPEAT, .first = c->iteration, .count = count}));
    c->iteration += count;
    if (!c->timing->form)
        c->timing->form = tc_format(c->lasting, "%s", c->reply.form);
    return TC_OK;
}

tc_status tc_fetch_result(tc_contestant *c, int32_t result, const tc_type *due, int64_t first,
                          int64_t count, void *elements) {
    const tc_type *type = &c->reply.type;
    TC_TRY(give_order(c, (tc_order){TC_FETCH, result, first, count}));
    if (tc_type_is_within_limits(type) && tc_type_equal(type, due))
        return unless_lost(
            c, tc_process_receive(&c->worker, elements, (size_t)count * tc_dtype_size(due->dtype)));
    tc_error ignored;
    tc_process_stop(&c->worker, 0, &ignored); /* its elements are on their way */
    return tc_disqualify(c, TC_FAIL, "output %d is %s; it should be %s", result,
                         tc_type_is_within_limits(type) ? tc_type_text(c->lasting, type)
                                                        : "untyped",
                         tc_type_text(c->lasting, due));
}

tc_status tc_leave(tc_contestant *c) {
    tc_error ignored;
    /* Without guards, one that went wrong may have damaged anything. */
    if (c->worker.pid && c->timing->verdict == TC_FAIL)
        tc_process_stop(&c->worker, 0, &ignored);
    return c->worker.pid ? give_order(c, (tc_order){TC_FINISH}) : TC_FAILED;
}

#include "worker/session.h"

void tc_emit(tc_session *s, tc_event_kind kind, int32_t index, const void *payload, size_t bytes) {
    if (s->quiet)
        return;
    tc_put_event(&s->unsent,
                 (tc_event){.kind = kind, .step = s->step, .index = index, .bytes = bytes},
                 payload);
    if (s->unsent.length >= TC_MAX_PIECE)
        tc_flush(s);
}

void tc_flush(tc_session *s) {
    if (!tc_send_all(s->socket, s->unsent.data, s->unsent.length))
        s->stopped = true;
    s->unsent.length = 0;
}

void tc_violate(tc_session *s, tc_violation violation, const char *format, ...) {
    tc_text message = {&s->arena};
    va_list arguments;
    va_start(arguments, format);
    tc_text_vprintf(&message, format, arguments);
    va_end(arguments);
    tc_emit(s, TC_EVENT_VIOLATION, (int32_t)violation, message.data, message.length);
    tc_flush(s);
    s->stopped = true;
}

void tc_abort_step(tc_session *s, tc_status status, const tc_error *error) {
    tc_answer answer = {status, *error};
    if (!s->aborted)
        tc_emit(s, TC_EVENT_ANSWER, 0, &answer, sizeof answer);
    s->aborted = s->stopped = true;
}

void tc_accuse(tc_session *s, tc_violation violation, int32_t allocation) {
    tc_event event = {TC_EVENT_VIOLATION, s->step, (int32_t)violation, (uint32_t)allocation + 1};
    tc_flush(s);
    if (!s->quiet)
        tc_send_all(s->socket, &event, sizeof event);
    s->stopped = true;
}

int32_t tc_announce(tc_session *s, tc_allocation_kind kind, const tc_type *type) {
    tc_allocation allocation = {kind, s->owner, type ? *type : (tc_type){0}};
    tc_emit(s, TC_EVENT_ALLOCATED, s->allocation_count, &allocation, sizeof allocation);
    return s->allocation_count++;
}

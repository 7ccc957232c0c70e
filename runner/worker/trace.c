#include "worker/session.h"

void tc_emit(tc_session *s, tc_event_kind kind, int32_t index, const void *payload, size_t bytes) {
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

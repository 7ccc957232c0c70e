#include "toy.h"

#include <stdlib.h>
#include <string.h>

struct toy_buffer {
    size_t bytes;
    max_align_t data[];
};

typedef struct task {
    struct task *next;
    void (*function)(const void *);
    max_align_t arguments[];
} task;

static task *first, **last = &first;

toy_buffer *toy_allocate(size_t bytes) {
    toy_buffer *buffer = malloc(sizeof *buffer + bytes);
    if (buffer)
        buffer->bytes = bytes;
    return buffer;
}

void toy_free(toy_buffer *buffer) {
    free(buffer);
}

void toy_write(toy_buffer *to, size_t offset, const void *from, size_t bytes) {
    if (offset + bytes > to->bytes)
        abort(); /* as a device would trap */
    memcpy((char *)to->data + offset, from, bytes);
}

void toy_read(void *to, toy_buffer *from, size_t offset, size_t bytes) {
    if (offset + bytes > from->bytes)
        abort();
    memcpy(to, (char *)from->data + offset, bytes);
}

void *toy_address(toy_buffer *buffer) {
    return buffer->data;
}

bool toy_enqueue(void (*function)(const void *), const void *arguments, size_t bytes) {
    task *queued = malloc(sizeof *queued + bytes);
    if (!queued)
        return false;
    queued->next = NULL;
    queued->function = function;
    memcpy(queued->arguments, arguments, bytes);
    *last = queued;
    last = &queued->next;
    return true;
}

void toy_synchronize(void) {
    while (first) {
        task *due = first;
        first = due->next;
        due->function(due->arguments);
        free(due);
    }
    last = &first;
}

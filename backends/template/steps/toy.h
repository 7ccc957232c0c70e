/* A stand-in for your driver: buffers behind opaque handles, and one stream.
 * The stream runs nothing until it is waited for, so a missing wait shows in every run. */
#ifndef TOY_H
#define TOY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct toy_buffer toy_buffer;

toy_buffer *toy_allocate(size_t bytes); /* NULL if there is no room */
void toy_free(toy_buffer *buffer);
/* Neither copy waits for the stream. */
void toy_write(toy_buffer *to, size_t offset, const void *from, size_t bytes);
void toy_read(void *to, toy_buffer *from, size_t offset, size_t bytes);
/* For a kernel's arguments. */
void *toy_address(toy_buffer *buffer);

/* Queues a function with a copy of its arguments. False if there is no room. */
bool toy_enqueue(void (*function)(const void *), const void *arguments, size_t bytes);
void toy_synchronize(void);

#endif

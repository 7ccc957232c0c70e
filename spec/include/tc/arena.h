/* Memory that is freed all at once, and text that grows. */
#ifndef TC_ARENA_H
#define TC_ARENA_H

#include <stdarg.h>
#include <stddef.h>

#define TC_PRINTF(at, first) __attribute__((format(printf, at, first)))
#define TC_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Starts as {0}. Not for two threads at once. */
typedef struct tc_arena {
    struct tc_arena_block *blocks;
    char *next;
    size_t left, block_bytes;
} tc_arena;

/* Starts an arena in memory of the caller's, so that a small job never reaches malloc. `room` is
 * aligned as by malloc, and outlasts the arena, which must still be freed. */
void tc_arena_start(tc_arena *arena, void *room, size_t bytes);

/* Zeroed memory for tensor data, or NULL. */
void *tc_arena_try(tc_arena *arena, size_t bytes);

/* Zeroed memory for bookkeeping. Never NULL: see tc_on_exhaustion. */
void *tc_arena_alloc(tc_arena *arena, size_t bytes) __attribute__((returns_nonnull));
#define TC_NEW(arena, type, count) ((type *)tc_arena_alloc(arena, sizeof(type) * (size_t)(count)))

void *tc_arena_copy(tc_arena *arena, const void *from, size_t bytes);
char *tc_format(tc_arena *arena, const char *format, ...) TC_PRINTF(2, 3);
void tc_arena_free(tc_arena *arena);

/* Sets how the program ends when even bookkeeping finds no memory. `end` must not return. */
void tc_on_exhaustion(void (*end)(void));

/* Appends to an array that only this macro has sized. Its items move as it grows. */
#define TC_PUSH(arena, items, count, item)                                                         \
    do {                                                                                           \
        (items) = (__typeof__(items))tc_arena_grow(arena, items, (size_t)(count),                  \
                                                   sizeof(__typeof__(*(items))));                  \
        (items)[count] = (item);                                                                   \
        (count)++;                                                                                 \
    } while (0)
void *tc_arena_grow(tc_arena *arena, const void *items, size_t count, size_t item_size);

/* Bytes that grow in an arena, always followed by a NUL. Starts as {arena}. */
typedef struct tc_text {
    tc_arena *arena;
    char *data;
    size_t length, capacity;
} tc_text;

void tc_text_append(tc_text *text, const void *bytes, size_t count);
void tc_text_printf(tc_text *text, const char *format, ...) TC_PRINTF(2, 3);
void tc_text_vprintf(tc_text *text, const char *format, va_list arguments) TC_PRINTF(2, 0);
const char *tc_text_string(const tc_text *text); /* never NULL */

#endif

#include <tc/arena.h>

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A fuzzer must see an overrun within a block, and must not spend its time on vast ones. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#include <sanitizer/asan_interface.h>
#define MOST_BYTES (64 << 20)
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#define MOST_BYTES (PTRDIFF_MAX / 2)
#endif

/* Blocks double, so that an arena for one small object stays small. */
enum { FIRST_BLOCK_BYTES = 1024, BLOCK_BYTES = 32 * 1024, LARGE_BYTES = BLOCK_BYTES / 4 };

struct tc_arena_block {
    struct tc_arena_block *next;
    alignas(max_align_t) char bytes[];
};

static void (*on_exhaustion)(void) = abort;

void tc_on_exhaustion(void (*end)(void)) {
    on_exhaustion = end;
}

static char *add_block(tc_arena *arena, size_t bytes) {
    struct tc_arena_block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void tc_arena_start(tc_arena *arena, void *room, size_t bytes) {
    *arena = (tc_arena){.next = room, .left = bytes};
    memset(room, 0, bytes);
}

static size_t padded(size_t bytes) {
    return (bytes / alignof(max_align_t) + 1) * alignof(max_align_t);
}

static bool fits(const tc_arena *arena, size_t bytes) {
    return bytes <= LARGE_BYTES && padded(bytes) <= arena->left;
}

static void *take(tc_arena *arena, size_t bytes) {
    char *memory = arena->next;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    arena->next += padded(bytes);
    arena->left -= padded(bytes);
    return memory;
}

void *tc_arena_try(tc_arena *arena, size_t bytes) {
    if (bytes > MOST_BYTES)
        return NULL;
    if (bytes > LARGE_BYTES)
        return add_block(arena, bytes);
    if (!fits(arena, bytes)) {
        size_t block = arena->block_bytes ? 2 * arena->block_bytes : FIRST_BLOCK_BYTES;
        block = block > BLOCK_BYTES || block < padded(bytes) ? BLOCK_BYTES : block;
        char *fresh = add_block(arena, block);
        if (!fresh)
            return NULL;
        ASAN_POISON_MEMORY_REGION(fresh, block);
        arena->next = fresh;
        arena->left = arena->block_bytes = block;
    }
    return take(arena, bytes);
}

__attribute__((noinline)) static void *take_from_new_block(tc_arena *arena, size_t bytes) {
    void *memory = tc_arena_try(arena, bytes);
    if (!memory) {
        on_exhaustion();
        __builtin_trap();
    }
    return memory;
}

void *tc_arena_alloc(tc_arena *arena, size_t bytes) {
    return fits(arena, bytes) ? take(arena, bytes) : take_from_new_block(arena, bytes);
}

void *tc_arena_copy(tc_arena *arena, const void *from, size_t bytes) {
    void *to = tc_arena_alloc(arena, bytes);
    return bytes ? memcpy(to, from, bytes) : to;
}

/* The capacity is never stored: it is the power of two at or above `count`. */
void *tc_arena_grow(tc_arena *arena, const void *items, size_t count, size_t item_size) {
    if (count & (count - 1))
        return (void *)items;
    void *grown = tc_arena_alloc(arena, (count ? 2 * count : 1) * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

void tc_arena_free(tc_arena *arena) {
    while (arena->blocks) {
        struct tc_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    *arena = (tc_arena){0};
}

/* Lengthens the text by `count` bytes and returns where they go. */
static char *extend(tc_text *text, size_t count) {
    size_t needed = text->length + count + 1;
    if (needed > text->capacity) {
        text->capacity = needed + text->capacity;
        char *grown = tc_arena_alloc(text->arena, text->capacity);
        text->data = text->length ? memcpy(grown, text->data, text->length) : grown;
    }
    text->length += count;
    text->data[text->length] = '\0';
    return text->data + text->length - count;
}

void tc_text_append(tc_text *text, const void *bytes, size_t count) {
    if (count)
        memcpy(extend(text, count), bytes, count);
}

void tc_text_vprintf(tc_text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length >= 0)
        vsnprintf(extend(text, (size_t)length), (size_t)length + 1, format, arguments);
}

void tc_text_printf(tc_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tc_text_vprintf(text, format, arguments);
    va_end(arguments);
}

const char *tc_text_string(const tc_text *text) {
    return text->data ? text->data : "";
}

char *tc_format(tc_arena *arena, const char *format, ...) {
    tc_text text = {.arena = arena};
    extend(&text, 0);
    va_list arguments;
    va_start(arguments, format);
    tc_text_vprintf(&text, format, arguments);
    va_end(arguments);
    return text.data;
}

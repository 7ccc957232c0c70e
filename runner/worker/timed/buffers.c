/* Counted buffers that are kept for reuse. Each is written once when it is new, so that no later
 * iteration takes a page fault in it. */
#include "worker/timed/timed.h"

#include <stdlib.h>

enum { ALIGNMENT = 64 };

struct tc_buffer {
    void *memory; /* NULL once an adopted one is released */
    size_t bytes;
    int32_t users;
    bool adopted;
    tc_buffer *next, *next_idle;
};

static tc_buffer *new_buffer(tc_timed *t, size_t bytes) {
    tc_buffer *buffer = TC_NEW(t->arena, tc_buffer, 1);
    *buffer = (tc_buffer){.bytes = bytes, .next = t->buffers};
    return t->buffers = buffer;
}

static tc_buffer *take_idle(tc_timed *t, size_t bytes, bool adopted) {
    for (tc_buffer **link = &t->idle_buffers; *link; link = &(*link)->next_idle) {
        tc_buffer *buffer = *link;
        if (buffer->bytes == bytes && buffer->adopted == adopted) {
            *link = buffer->next_idle;
            return buffer;
        }
    }
    return NULL;
}

static tc_status fill_on_device(const tc_backend *backend, const tc_buffer *buffer,
                                const void *tile, size_t tile_bytes, tc_error *error) {
    tc_arena scratch = {0};
    char *piece = tc_arena_alloc(&scratch, TC_MAX_PIECE);
    tc_status status = TC_OK;
    for (size_t at = 0; at < buffer->bytes && status == TC_OK; at += TC_MAX_PIECE) {
        size_t count = buffer->bytes - at < TC_MAX_PIECE ? buffer->bytes - at : TC_MAX_PIECE;
        tc_tile(tile, tile_bytes, at, count, piece);
        status = backend->memory->upload(backend->context, buffer->memory, at, piece, count, error);
    }
    tc_arena_free(&scratch);
    return status;
}

static tc_status allocate(const tc_backend *backend, tc_buffer *buffer, const void *tile,
                          size_t tile_bytes, tc_error *error) {
    size_t room = (buffer->bytes / ALIGNMENT + 1) * ALIGNMENT;
    if (backend->memory) {
        TC_TRY(backend->memory->allocate(backend->context, room, &buffer->memory, error));
        return fill_on_device(backend, buffer, tile, tile_bytes, error);
    }
    buffer->memory = aligned_alloc(ALIGNMENT, room);
    if (!buffer->memory)
        return tc_fail(error, "no memory for %zu bytes", buffer->bytes);
    if (buffer->bytes)
        tc_tile(tile, tile_bytes, 0, buffer->bytes, buffer->memory);
    return TC_OK;
}

static void hold(tc_buffer *buffer, const tc_type *type, tc_bare *bare) {
    buffer->users = 1;
    tc_tensor_init(&bare->tensor, type, buffer->memory);
    bare->buffer = buffer;
    bare->is_view = false;
}

tc_status tc_take_buffer(tc_timed *t, const tc_type *type, const void *tile, size_t tile_bytes,
                         tc_bare *bare, tc_error *error) {
    tc_buffer *buffer = tile ? NULL : take_idle(t, tc_bytes(type), false);
    if (!buffer) {
        buffer = new_buffer(t, tc_bytes(type));
        TC_TRY(allocate(t->backend, buffer, tile ? tile : tc_poison(type->dtype),
                        tile ? tile_bytes : tc_dtype_size(type->dtype), error));
    }
    hold(buffer, type, bare);
    return TC_OK;
}

void tc_adopt_buffer(tc_timed *t, const tc_type *type, void *memory, tc_bare *bare) {
    tc_buffer *buffer = take_idle(t, 0, true);
    buffer = buffer ? buffer : new_buffer(t, 0);
    buffer->adopted = true;
    buffer->memory = memory;
    hold(buffer, type, bare);
}

void tc_share_buffer(const tc_bare *from, tc_bare *to) {
    *to = *from;
    to->buffer->users++;
}

static void release_memory(const tc_backend *backend, tc_buffer *buffer) {
    if (!backend->memory)
        free(buffer->memory);
    else if (buffer->memory)
        backend->memory->release(backend->context, buffer->memory);
    buffer->memory = NULL;
}

void tc_drop_buffer(tc_timed *t, tc_bare *bare) {
    tc_buffer *buffer = bare->buffer;
    bare->buffer = NULL;
    if (!buffer || --buffer->users)
        return;
    if (buffer->adopted)
        release_memory(t->backend, buffer);
    buffer->next_idle = t->idle_buffers;
    t->idle_buffers = buffer;
}

void tc_free_buffers(tc_timed *t) {
    for (tc_buffer *buffer = t->buffers; buffer; buffer = buffer->next)
        release_memory(t->backend, buffer);
}

tc_bare *tc_new_bare(tc_timed *t) {
    tc_bare *bare = t->spare_tensors;
    if (!bare)
        return TC_NEW(t->arena, tc_bare, 1);
    t->spare_tensors = bare->next;
    return bare;
}

void tc_free_bare(tc_timed *t, const tc_tensor *tensor) {
    tc_bare *bare = (tc_bare *)tensor;
    tc_drop_buffer(t, bare);
    bare->next = t->spare_tensors;
    t->spare_tensors = bare;
}

tc_status tc_bare_source(tc_timed *t, const tc_value *value, int64_t batch, tc_bare **source,
                         tc_error *error) {
    const tc_type *type = &value->tensor.type;
    batch = type->dtype == TC_INT64 && !value->source->data ? batch : 0;
    tc_bare *bare = *source = &t->sources[batch][value->id];
    if (bare->buffer)
        return TC_OK;
    tc_arena scratch = {0};
    int64_t length = tc_source_length(value->source, type);
    void *tile = tc_source_elements(value->source, type, &scratch);
    if (tile && batch)
        tc_fill_range(&value->source->fill, type->dtype, batch * length, length, tile);
    tc_status status =
        tile ? tc_take_buffer(t, type, tile, (size_t)length * tc_dtype_size(type->dtype), bare,
                              error)
             : tc_fail(error, "no memory for %s", value->name);
    tc_arena_free(&scratch);
    bare->tensor.lod = value->tensor.lod;
    bare->tensor.lod_count = value->tensor.lod_count;
    return status;
}

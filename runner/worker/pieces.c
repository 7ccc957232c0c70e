/* Storage in a case with a period. An image would double its memory, so what it must hold is made
 * anew, a piece at a time, whenever that is needed. */
#include "worker/session.h"

#include <stdlib.h>
#include <string.h>

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* What bytes [from, from + count) of the storage held at first. */
static void render(const tc_storage *storage, size_t from, size_t count, char *out) {
    size_t end = storage->start + storage->length;
    size_t before = from < storage->start ? least(storage->start - from, count) : 0;
    size_t within = from + before < end ? least(end - from, count) - before : 0;
    memset(out, storage->guard, before);
    if (within)
        tc_tile(storage->tile, storage->tile_bytes, from + before - storage->start, within,
                out + before);
    memset(out + before + within, storage->guard, count - before - within);
}

tc_status tc_fill_in_pieces(tc_session *s, const tc_storage *storage, tc_error *error) {
    bool on_device = storage->place == TC_ON_DEVICE;
    tc_arena scratch = {0};
    char *piece = tc_arena_alloc(&scratch, on_device ? least(storage->bytes, TC_MAX_PIECE) : 0);
    tc_status status = TC_OK;
    for (size_t at = 0; at < storage->bytes && status == TC_OK; at += TC_MAX_PIECE) {
        size_t count = least(storage->bytes - at, TC_MAX_PIECE);
        render(storage, at, count, on_device ? piece : (char *)storage->memory + at);
        if (on_device)
            status = s->backend->memory->upload(s->backend->context, storage->memory, at, piece,
                                                count, error);
    }
    tc_arena_free(&scratch);
    return status;
}

static tc_status check_bytes(tc_session *s, const tc_storage *storage, size_t from, size_t end,
                             tc_error *error) {
    tc_arena scratch = {0};
    char *due = tc_arena_alloc(&scratch, least(end - from, TC_MAX_PIECE));
    char *fetched = tc_arena_alloc(&scratch, least(end - from, TC_MAX_PIECE));
    tc_status status = TC_OK;
    for (size_t at = from; at < end && status == TC_OK && !s->stopped; at += TC_MAX_PIECE) {
        size_t count = least(end - at, TC_MAX_PIECE);
        const char *now = storage->place == TC_ON_DEVICE ? fetched : (char *)storage->memory + at;
        if (storage->place == TC_ON_DEVICE)
            status = s->backend->memory->download(s->backend->context, storage->memory, at, fetched,
                                                  count, error);
        render(storage, at, count, due);
        if (status == TC_OK)
            tc_compare_storage(s, storage, false, at, count, now, due);
    }
    tc_arena_free(&scratch);
    return status;
}

tc_status tc_check_in_pieces(tc_session *s, const tc_storage *storage, bool written,
                             tc_error *error) {
    if (!written)
        return check_bytes(s, storage, 0, storage->bytes, error);
    TC_TRY(check_bytes(s, storage, 0, storage->start, error));
    return check_bytes(s, storage, storage->start + storage->length, storage->bytes, error);
}

tc_status tc_fetch(tc_session *s, const tc_held *held, int64_t first, int64_t count, void *to,
                   tc_error *error) {
    tc_storage *storage = held->storage;
    if (!storage->image && storage->place == TC_ON_DEVICE) {
        const tc_memory *device = s->backend->memory;
        size_t size = tc_dtype_size(held->tensor.type.dtype);
        if (tc_is_contiguous(&held->tensor))
            return device->download(s->backend->context, storage->memory,
                                    held->tensor.offset + (size_t)first * size, to,
                                    (size_t)count * size, error);
        /* Each piece of a strided view may lie all over its storage. */
        storage->image = malloc(storage->bytes);
        if (!storage->image)
            return tc_fail(error, "no memory for a copy of %s", storage->label);
        TC_TRY(device->download(s->backend->context, storage->memory, 0, storage->image,
                                storage->bytes, error));
    }
    tc_gather(&held->tensor, storage->image ? storage->image : storage->memory, first, count, to);
    return TC_OK;
}

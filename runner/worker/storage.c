#include "worker/pages.h"
#include "worker/room.h"
#include "worker/session.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    GUARD_BYTES = 256, /* also the alignment that device allocators give */
    LINE_BYTES = 64,
    MAX_PAGED = 4096,          /* each takes up to three of the kernel's 65,530 mappings */
    HUGE_PAGES_FROM = 1 << 26, /* bytes, from which page faults cost more than the kernels do */
    SPARE_BYTES = 1 << 28,     /* left to the two processes themselves */
};

/* In a case with a period. Of 12 GiB, the rest is for the two processes themselves. */
static const size_t max_host_bytes = (size_t)23 << 29;

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

/* The strides of a layout, and in `offset` the bytes that come before the first element. */
static tc_tensor laid_out(const tc_type *type, tc_layout layout) {
    tc_tensor tensor = tc_tensor_of(type, NULL);
    tc_tensor dense = tensor;
    int64_t stride = layout == TC_LAYOUT_STEPPED ? 2 : 1;
    for (int step = 0; step < type->rank; step++) {
        int d = layout == TC_LAYOUT_TRANSPOSED ? step : type->rank - 1 - step;
        tensor.strides[d] = stride;
        stride *= type->shape[d] + (layout == TC_LAYOUT_SLICED && step < 2 ? 3 : 0);
    }
    if (tc_is_contiguous(&tensor))
        tensor = dense;
    if (layout == TC_LAYOUT_MISALIGNED || layout == TC_LAYOUT_SLICED)
        tensor.offset = tc_dtype_size(type->dtype);
    return tensor;
}

/* ---- Allocating ---- */

/* Between two pages that may not be touched, with the data's last line against the second. */
static void allocate_pages(tc_storage *storage, size_t lead) {
    size_t lines = round_up(lead + storage->length, LINE_BYTES);
    size_t bytes = round_up(GUARD_BYTES + lines, tc_page_bytes());
    storage->memory = tc_take_pages(bytes);
    if (!storage->memory)
        return;
    if (storage->length >= HUGE_PAGES_FROM)
        madvise(storage->memory, bytes, MADV_HUGEPAGE); /* only a hint */
    storage->bytes = bytes;
    storage->start = bytes - lines + lead;
    storage->place = TC_IN_PAGES;
}

/* False if there is no memory for its image. */
static bool keep(tc_session *s, tc_storage *storage) {
    storage->image = s->program.period ? NULL : malloc(storage->bytes + 1);
    TC_PUSH(&s->arena, s->storages, s->storage_count, storage);
    s->live_bytes += storage->length;
    return storage->image || s->program.period;
}

static tc_status allocate(tc_session *s, tc_storage *storage, size_t lead, tc_error *error) {
    const tc_memory *device = s->backend->memory;
    storage->start = GUARD_BYTES + lead;
    storage->bytes = round_up(storage->start + storage->length, GUARD_BYTES) + GUARD_BYTES;
    if (device) {
        TC_TRY(device->allocate(s->backend->context, storage->bytes, &storage->memory, error));
        storage->place = TC_ON_DEVICE;
    } else if (s->program.period && s->live_bytes + storage->length > max_host_bytes) {
        return tc_fail(error, "a case has 11.5 GiB for its tensors and scratch");
    } else if (s->program.period && storage->length >= HUGE_PAGES_FROM &&
               storage->length + SPARE_BYTES > tc_room_left("/")) {
        return tc_fail(error, "the machine has too little free memory");
    } else {
        if (s->paged_count < MAX_PAGED)
            allocate_pages(storage, lead);
        s->paged_count += storage->place == TC_IN_PAGES;
        if (!storage->memory)
            storage->memory = aligned_alloc(GUARD_BYTES, storage->bytes);
    }
    return keep(s, storage) && storage->memory ? TC_OK
                                               : tc_fail(error, "no memory for the %zu bytes of %s",
                                                         storage->length, storage->label);
}

void tc_free_storage(tc_session *s, tc_storage *storage) {
    if (storage->place == TC_FREED)
        return;
    if (storage->place == TC_ON_DEVICE) {
        s->backend->memory->release(s->backend->context, storage->memory);
    } else if (storage->place == TC_IN_PAGES) {
        tc_close_pages(storage->memory, storage->bytes);
        s->paged_count--;
    } else {
        free(storage->memory);
    }
    free(storage->image);
    s->live_bytes -= storage->length;
    storage->place = TC_FREED;
}

/* ---- Filling ---- */

/* A negative number in every signed dtype. Neighbouring calls differ in it, so that a copy which
 * runs too far does not carry an equal guard along. */
static int guard_byte(const tc_session *s, tc_role role) {
    return role == TC_ROLE_OUTPUT ? 0xC3 + (int)(s->calls % 11) : 0xC1 + (role == TC_ROLE_SCRATCH);
}

static size_t byte_of(const tc_tensor *tensor, int64_t index) {
    return tensor->offset + (size_t)tc_position(tensor, index) * tc_dtype_size(tensor->type.dtype);
}

static void scatter(const tc_tensor *tensor, char *image, const char *elements) {
    size_t size = tc_dtype_size(tensor->type.dtype);
    if (tc_is_contiguous(tensor))
        memcpy(image + tensor->offset, elements, tc_bytes(&tensor->type));
    else
        for (int64_t i = 0, count = tc_numel(&tensor->type); i < count; i++)
            memcpy(image + byte_of(tensor, i), elements + (size_t)i * size, size);
}

static tc_held *new_held(tc_session *s, const char *label, tc_tensor tensor) {
    tc_held *held = TC_NEW(&s->arena, tc_held, 1);
    held->tensor = tensor;
    held->storage = TC_NEW(&s->arena, tc_storage, 1);
    held->storage->label = label;
    held->storage->length = (size_t)tc_span(&tensor) * tc_dtype_size(tensor.type.dtype);
    held->storage->checked = held->storage->allocation = TC_NONE;
    return held;
}

tc_status tc_hold(tc_session *s, tc_role role, const char *label, const tc_type *type,
                  tc_layout layout, const void *elements, int64_t count, tc_held **held,
                  tc_error *error) {
    tc_held *made = *held = new_held(s, label, laid_out(type, layout));
    tc_storage *storage = made->storage;
    tc_status status = allocate(s, storage, made->tensor.offset, error);
    /* To lack the memory for a huge case is no fault. */
    if (status != TC_OK && s->program.period) {
        tc_error_printf(error, "there is no room for %s: %s", label, error->message);
        tc_abort_step(s, TC_UNSUPPORTED, error);
    }
    TC_TRY(status);
    made->tensor.memory = storage->memory;
    made->tensor.offset = storage->start;
    made->written = made->poisoned = !elements;
    storage->guard = guard_byte(s, role);
    size_t size = tc_dtype_size(type->dtype);
    if (!storage->image) {
        storage->tile = elements ? elements : tc_poison(type->dtype);
        storage->tile_bytes = elements ? (size_t)count * size : size;
        return tc_fill_in_pieces(s, storage, error);
    }

    memset(storage->image, storage->guard, storage->bytes);
    if (elements)
        scatter(&made->tensor, storage->image, elements);
    else
        tc_tile(tc_poison(type->dtype), size, 0, storage->length, storage->image + storage->start);
    if (storage->place == TC_ON_DEVICE)
        return s->backend->memory->upload(s->backend->context, storage->memory, 0, storage->image,
                                          storage->bytes, error);
    memcpy(storage->memory, storage->image, storage->bytes);
    return TC_OK;
}

tc_held *tc_hold_foreign(tc_session *s, const char *label, const tc_type *type, void *memory) {
    tc_held *held = new_held(s, label, tc_tensor_of(type, memory));
    tc_storage *storage = held->storage;
    held->written = true;
    storage->memory = memory;
    storage->bytes = storage->length;
    storage->place = TC_ON_DEVICE;
    return keep(s, storage) ? held : NULL;
}

/* ---- Checking ---- */

tc_status tc_wait(const tc_session *s, tc_error *error) {
    return s->backend->memory ? s->backend->memory->wait(s->backend->context, error) : TC_OK;
}

static void accept_elements(const tc_tensor *tensor, char *image, const char *now) {
    size_t size = tc_dtype_size(tensor->type.dtype);
    if (tc_is_contiguous(tensor))
        memcpy(image + tensor->offset, now + tensor->offset, tc_bytes(&tensor->type));
    else
        for (int64_t i = 0, count = tc_numel(&tensor->type); i < count; i++)
            memcpy(image + byte_of(tensor, i), now + byte_of(tensor, i), size);
}

void tc_compare_storage(tc_session *s, const tc_storage *storage, bool written, size_t first,
                        size_t count, const char *now, const char *due) {
    if (memcmp(now, due, count) == 0)
        return;
    size_t at = first;
    while (now[at - first] == due[at - first])
        at++;
    if (at < storage->start)
        tc_violate(s, TC_OVERRUN, "wrote %zu bytes before the start of %s", storage->start - at,
                   storage->label);
    else if (at - storage->start >= storage->length)
        tc_violate(s, TC_OVERRUN, "wrote past the end of %s, at byte %zu of %zu", storage->label,
                   at - storage->start, storage->length);
    else if (written)
        tc_violate(s, TC_OVERRUN, "wrote between the elements of %s, at byte %zu", storage->label,
                   at - storage->start);
    else
        tc_violate(s, TC_CHANGED_INPUT, "changed its input %s, at byte %zu", storage->label,
                   at - storage->start);
}

tc_status tc_check_storage(tc_session *s, tc_storage *storage, const tc_held *written,
                           tc_error *error) {
    storage->checked = s->calls;
    if (!storage->image)
        return tc_check_in_pieces(s, storage, written, error);
    tc_arena scratch = {0};
    tc_status status = TC_OK;
    char *now = storage->memory;
    if (storage->place == TC_ON_DEVICE) {
        now = tc_arena_alloc(&scratch, storage->bytes);
        if (storage->bytes)
            status = s->backend->memory->download(s->backend->context, storage->memory, 0, now,
                                                  storage->bytes, error);
    }
    if (status == TC_OK && written)
        accept_elements(&written->tensor, storage->image, now);
    if (status == TC_OK)
        tc_compare_storage(s, storage, written, 0, storage->bytes, now, storage->image);
    tc_arena_free(&scratch);
    return status;
}

void tc_gather(const tc_tensor *tensor, const char *bytes, int64_t first, int64_t count, void *to) {
    size_t size = tc_dtype_size(tensor->type.dtype);
    if (tc_is_contiguous(tensor))
        memcpy(to, bytes + tensor->offset + (size_t)first * size, (size_t)count * size);
    else
        for (int64_t i = 0; i < count; i++)
            memcpy((char *)to + (size_t)i * size, bytes + byte_of(tensor, first + i), size);
}

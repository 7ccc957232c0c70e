/* The allocator that a backend sees. It trusts none of its arguments. */
#include "worker/session.h"

static const size_t max_scratch_bytes = (size_t)1 << 33;

static tc_hosted_call *hosted(const tc_call *call) {
    return (tc_hosted_call *)call;
}

static tc_layout layout_of(const tc_session *s) {
    return s->program.misaligned_outputs ? TC_LAYOUT_MISALIGNED : TC_LAYOUT_DENSE;
}

static bool is_concrete(const tc_type *type) {
    return type && tc_type_is_within_limits(type) && tc_type_is_known(type);
}

static const char *name_of(const tc_hosted_call *h, int32_t index) {
    return h->due ? h->due->items[index]->name : "an output";
}

/* True if output `index` may be made now, with this type. */
static bool admit(tc_hosted_call *h, int32_t index, const tc_type *type) {
    tc_session *s = h->session;
    if (h->refused) {
        tc_violate(s, TC_NOT_REFUSED, "went on to make an output");
        return false;
    }
    if (index < 0 || index >= h->call.output_count) {
        tc_violate(s, TC_MISUSE, "made output %d of a call that has %d", index,
                   h->call.output_count);
        return false;
    }
    const tc_type *due =
        h->due && !h->due->items[index]->opaque ? &h->due->items[index]->tensor.type : type;
    if (h->outputs[index]) {
        tc_violate(s, TC_MISUSE, "made %s twice", name_of(h, index));
        return false;
    }
    if (!is_concrete(type) || !tc_type_compatible(type, due) ||
        (!s->program.period && tc_numel(type) > TC_MAX_RANK * TC_MAX_TENSOR_ELEMENTS)) {
        tc_violate(s, TC_WRONG_TYPE, "%s is %s; it should be %s", name_of(h, index),
                   type ? tc_type_text(&s->arena, type) : "untyped",
                   h->due ? tc_type_text(&s->arena, due) : "within the limits");
        return false;
    }
    return true;
}

static tc_held *share(tc_session *s, const tc_tensor *base) {
    tc_held *held = tc_arena_copy(&s->arena, base, sizeof *held);
    held->written = held->poisoned = held->lent = false;
    return held;
}

static const tc_tensor *output(const tc_call *call, int32_t index, const tc_type *type) {
    tc_hosted_call *h = hosted(call);
    tc_session *s = h->session;
    if (!admit(h, index, type))
        return NULL;
    const tc_tensor *target = tc_inplace_target(call, index);
    tc_held *held;
    tc_error error;
    if (target) {
        held = share(s, target);
        held->written = true;
    } else if (tc_hold(s, TC_ROLE_OUTPUT, name_of(h, index), type, layout_of(s), NULL, 0, &held,
                       &error) != TC_OK) {
        return NULL;
    }
    h->outputs[index] = held;
    return &held->tensor;
}

static bool may_view(const tc_call *call, int32_t index, const tc_tensor *base) {
    const tc_op *op = tc_op_find(call->op);
    const char *name = op ? tc_output_port(call, index)->view : NULL;
    const tc_input *input = name && !call->inplace ? tc_call_list(call, name) : NULL;
    for (int32_t i = 0; input && i < input->count; i++)
        if (input->tensors[i] == base)
            return true;
    return false;
}

static bool stays_within(const tc_tensor *view, int64_t first, const tc_tensor *base) {
    if (view->type.dtype != base->type.dtype || first < 0 || first >= tc_span(base))
        return false;
    int64_t room = tc_span(base) - 1 - first; /* elements left after the view's first */
    for (int d = 0; d < view->type.rank; d++) {
        int64_t steps = view->type.shape[d] - 1;
        if (steps && (view->strides[d] < 0 || view->strides[d] > room / steps))
            return false;
        room -= steps * view->strides[d];
    }
    return true;
}

static const tc_tensor *view(const tc_call *call, int32_t index, const tc_tensor *base,
                             const tc_type *type, const int64_t *strides, int64_t first) {
    tc_hosted_call *h = hosted(call);
    tc_session *s = h->session;
    if (!admit(h, index, type))
        return NULL;
    const char *name = name_of(h, index);
    if (!may_view(call, index, base) || (!strides && type->rank)) {
        tc_violate(s, TC_MISUSE, "%s may not be a view of that tensor", name);
        return NULL;
    }
    tc_held *held = share(s, base);
    held->tensor = tc_tensor_of(type, base->memory);
    held->tensor.offset = base->offset;
    if (tc_numel(type) > 0) {
        tc_tensor strided = held->tensor;
        for (int d = 0; strides && d < type->rank; d++)
            strided.strides[d] = strides[d];
        if (!stays_within(&strided, first, base) ||
            !(tc_is_contiguous(&strided) || (s->backend->flags & TC_STRIDED_INPUTS))) {
            tc_violate(s, TC_MISUSE, "the view %s leaves its input, or is strided undeclared",
                       name);
            return NULL;
        }
        if (!tc_is_contiguous(&strided))
            held->tensor = strided;
        held->tensor.offset += (size_t)first * tc_dtype_size(type->dtype);
    }
    h->outputs[index] = held;
    return &held->tensor;
}

static const tc_tensor *adopt(const tc_call *call, int32_t index, const tc_type *type,
                              void *memory) {
    tc_hosted_call *h = hosted(call);
    if (!admit(h, index, type))
        return NULL;
    const char *name = name_of(h, index);
    if (!h->session->backend->memory || !memory || tc_inplace_target(call, index)) {
        tc_violate(h->session, TC_MISUSE,
                   "%s cannot be adopted: that takes a memory table, a "
                   "handle and an output that is not in place",
                   name);
        return NULL;
    }
    h->outputs[index] = tc_hold_foreign(h->session, name, type, memory);
    return h->outputs[index] ? &h->outputs[index]->tensor : NULL;
}

static const tc_tensor *allocate(const tc_call *call, const tc_type *type) {
    tc_session *s = hosted(call)->session;
    if (!is_concrete(type)) {
        tc_violate(s, TC_MISUSE, "asked for scratch of a malformed type");
        return NULL;
    }
    tc_held *held;
    tc_error error;
    const char *label = tc_format(&s->arena, "its scratch %s", tc_type_text(&s->arena, type));
    if ((!s->program.period && tc_bytes(type) > max_scratch_bytes) ||
        tc_hold(s, TC_ROLE_SCRATCH, label, type, layout_of(s), NULL, 0, &held, &error) != TC_OK)
        return NULL;
    held->storage->allocation = tc_announce(s, TC_FOR_SCRATCH, type);
    TC_PUSH(&s->arena, s->scratch, s->scratch_count, held);
    return &held->tensor;
}

static void release(const tc_call *call, const tc_tensor *scratch) {
    tc_session *s = hosted(call)->session;
    int32_t number = s->scratch_count - 1;
    while (number >= 0 && &s->scratch[number]->tensor != scratch)
        number--;
    if (number < 0 || s->scratch[number]->storage->place == TC_FREED) {
        tc_violate(s, TC_BAD_RELEASE,
                   number < 0 ? "released a tensor that is not its scratch"
                              : "released its scratch twice");
        return;
    }
    tc_held *held = s->scratch[number];
    tc_error error = {0};
    if (tc_wait(s, &error) != TC_OK || tc_check_storage(s, held->storage, held, &error) != TC_OK)
        tc_abort_step(s, TC_FAILED, &error);
    tc_free_storage(s, held->storage);
    tc_emit(s, TC_EVENT_RELEASED, held->storage->allocation, NULL, 0);
}

static void set_lod(const tc_call *call, int32_t index, const int64_t *lod, int64_t lod_count) {
    tc_hosted_call *h = hosted(call);
    tc_held *held = index >= 0 && index < call->output_count ? h->outputs[index] : NULL;
    if (!held || !lod || lod_count < 1 || lod_count > TC_MAX_TENSOR_ELEMENTS) {
        tc_violate(h->session, TC_MISUSE, "gave a malformed LoD, or one to no output");
        return;
    }
    held->tensor.lod = tc_arena_copy(&h->session->arena, lod, (size_t)lod_count * sizeof *lod);
    held->tensor.lod_count = lod_count;
}

const tc_host tc_host_services = {.size = sizeof(tc_host),
                                  .output = output,
                                  .view = view,
                                  .adopt = adopt,
                                  .allocate = allocate,
                                  .release = release,
                                  .set_lod = set_lod};

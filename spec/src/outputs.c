/* Which port a flattened output belongs to, and which input it is paired with. */
#include "names.h"

#include <tc/catalogue.h>

/* `shared` is the length of each list that no input decides. */
static int32_t length_of(const tc_call *call, const tc_port *port, int32_t shared) {
    if (port->like)
        return tc_call_list(call, port->like)->count;
    return port->flags & TC_LIST ? shared : 1;
}

static int32_t shared_length(const tc_call *call, const tc_op *op) {
    int32_t left = call->output_count;
    int32_t lists = 0;
    for (const tc_port *port = op->outputs; port->name; port++)
        lists += (port->flags & TC_LIST) && !port->like;
    for (const tc_port *port = op->outputs; port->name && lists; port++)
        left -= length_of(call, port, 0);
    return lists ? left / lists : 0;
}

/* Leaves *index as the position within the port. */
static const tc_port *locate(const tc_call *call, int32_t *index) {
    const tc_op *op = tc_op_find(call->op);
    const tc_port *port = op->outputs;
    if (!port[1].name)
        return port;
    int32_t shared = shared_length(call, op);
    for (; port[1].name; port++) {
        const int32_t length = length_of(call, port, shared);
        if (*index < length)
            break;
        *index -= length;
    }
    return port;
}

const tc_port *tc_output_port(const tc_call *call, int32_t index) {
    return locate(call, &index);
}

int32_t tc_output_index(const tc_call *call, const char *name) {
    const tc_op *op = tc_op_find(call->op);
    int32_t shared = shared_length(call, op);
    int32_t index = 0;
    const tc_port *port = op->outputs;
    for (; !tc_same_name(port->name, name); port++)
        index += length_of(call, port, shared);
    return length_of(call, port, shared) > 0 ? index : -1;
}

bool tc_output_has_gradient(const tc_call *call, int32_t index, tc_dtype dtype) {
    return tc_output_port_has_gradient(tc_output_port(call, index), dtype);
}

bool tc_overwrites(const tc_call *call, const char *input) {
    if (!call->inplace)
        return false;
    for (const tc_port *port = tc_op_find(call->op)->outputs; port->name; port++)
        if (port->inplace && tc_same_name(port->inplace, input))
            return true;
    return false;
}

/* The tensor that is paired with an output by the name at `offset` in its port. Lists of equal
 * length are paired one by one. */
static const tc_tensor *paired_input(const tc_call *call, int32_t index, size_t offset) {
    const tc_port *port = locate(call, &index);
    const char *name = *(const char *const *)((const char *)port + offset);
    const tc_input *input = name ? tc_call_list(call, name) : NULL;
    return input && input->count ? input->tensors[index < input->count ? index : 0] : NULL;
}

const tc_tensor *tc_inplace_target(const tc_call *call, int32_t index) {
    return call->inplace ? paired_input(call, index, offsetof(tc_port, inplace)) : NULL;
}

const tc_tensor *tc_viewed_input(const tc_call *call, int32_t index) {
    return paired_input(call, index, offsetof(tc_port, view));
}

const tc_tensor *tc_lod_source(const tc_call *call, int32_t index) {
    return paired_input(call, index, offsetof(tc_port, lod));
}

#include "updates.h"

#include <string.h>

tc_array *tc_updated(const tc_evaluation *e, const char *input, int32_t index) {
    const tc_port *port = tc_op_find(e->call->op)->outputs;
    while (!port->inplace || strcmp(port->inplace, input) != 0)
        port++;
    return e->outputs[tc_output_index(e->call, port->name) + index];
}

void tc_leave_unchanged(const tc_evaluation *e, const char *input, int32_t index) {
    const tc_array *from = tc_listed(tc_call_list(e->call, input), index);
    tc_move(tc_updated(e, input, index), 0, from, 0, tc_length(from));
}

tc_number tc_float32_attr(tc_math m, tc_arena *arena, double value) {
    tc_attr attr = {0};
    tc_attr_set_real(&attr, value);
    return tc_either(m, tc_attr_number(m, arena, &attr),
                     tc_attr_number(tc_math_for(TC_FLOAT32, TC_PROFILE_STANDARD), arena, &attr));
}

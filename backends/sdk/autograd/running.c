/* Running a call on variables, without recording it. */
#include "engine.h"

enum { FEW = TC_MAX_PORTS }; /* tensors that fit on the stack */

static const tc_tensor *data_of(void *context, const tc_tensor *tensor) {
    (void)context;
    return tc_var_of(tensor)->buffer ? tc_var_of(tensor)->buffer->data : tensor;
}

int32_t tc_count_attribute_tensors(const tc_call *call) {
    int32_t count = 0;
    for (int32_t i = 0; i < call->attr_count; i++) {
        const tc_attr *attr = call->attrs[i];
        count += attr->tensor != NULL;
        for (int32_t j = 0; attr->entries && j < attr->count; j++)
            count += attr->entries[j] != NULL;
    }
    return count;
}

static tc_status dispatch_a_copy(tc_eager *eager, const tc_form *form, const tc_call *call,
                                 const tc_tensor **made, tc_error *error) {
    tc_arena arena = {0};
    tc_call *copy = tc_call_map(call, &arena, data_of, NULL);
    copy->op = form->op->name;
    tc_status status = eager->dispatch(eager, copy, made, error);
    tc_arena_free(&arena);
    return status;
}

/* Runs the call on the runner's tensors. Most calls have few, and share their attributes. */
static tc_status dispatch(tc_eager *eager, const tc_form *form, const tc_call *call,
                          const tc_tensor **made, tc_error *error) {
    tc_input inputs[TC_MAX_PORTS];
    const tc_tensor *tensors[FEW], **next = tensors;
    if (call->attr_count && tc_count_attribute_tensors(call))
        return dispatch_a_copy(eager, form, call, made, error);
    for (int32_t i = 0; i < call->input_count; i++) {
        const tc_input *input = &call->inputs[i];
        if (input->count > tensors + FEW - next)
            return dispatch_a_copy(eager, form, call, made, error);
        inputs[i] = (tc_input){input->name, input->count, next};
        for (int32_t j = 0; j < input->count; j++)
            *next++ = data_of(NULL, input->tensors[j]);
    }
    /* The catalogue finds its own string fastest. */
    const tc_call on_data = {sizeof on_data,   form->op->name, call->input_count,  inputs,
                             call->attr_count, call->attrs,    call->output_count, call->wanted,
                             call->inplace,    NULL,           call->table};
    return eager->dispatch(eager, &on_data, made, error);
}

static tc_buffer *viewed_input(const tc_call *call, const tc_tensor *output) {
    for (int32_t i = 0; i < call->input_count; i++) {
        for (int32_t j = 0; j < call->inputs[i].count; j++) {
            tc_buffer *buffer = tc_var_of(call->inputs[i].tensors[j])->buffer;
            if (buffer && buffer->data->memory == output->memory)
                return buffer;
        }
    }
    return NULL;
}

void tc_release_outputs(tc_eager *eager, int32_t count, const tc_tensor **outputs) {
    for (int32_t i = 0; i < count; i++) {
        tc_release_var(eager, tc_var_of(outputs[i]));
        outputs[i] = NULL;
    }
}

tc_status tc_run_call(tc_eager *eager, const tc_form *form, const tc_call *call, tc_spares *spares,
                      const tc_tensor **outputs, tc_error *error) {
    const int32_t count = call->output_count;
    tc_status status = dispatch(eager, form, call, outputs, error);
    if (status != TC_OK) {
        for (int32_t i = 0; i < count; i++)
            outputs[i] = NULL;
        return status;
    }
    for (int32_t i = 0; i < count; i++) {
        const tc_tensor *made = outputs[i],
                        *target = call->inplace ? tc_inplace_target(call, i) : NULL;
        tc_var *var = NULL;
        if (target) {
            eager->release(eager, made);
            ++*tc_version_of(tc_var_of(target)->buffer);
            var = tc_var_of(tc_sdk_retain(target));
        } else if (made && spares && spares->count && !form->has_views) {
            var = tc_reuse_var(spares, made);
        } else if (made) {
            bool is_view = form->has_views && tc_output_port(call, i)->view;
            if (tc_wrap(eager, made, is_view ? viewed_input(call, made) : NULL, &var, error) !=
                TC_OK)
                status = TC_FAILED;
        }
        outputs[i] = (const tc_tensor *)var;
    }
    if (status != TC_OK)
        tc_release_outputs(eager, count, outputs);
    return status;
}

#include "updates.h"

tc_dtype tc_wide_dtype(const tc_call *call) {
    return tc_dtype_promote(tc_call_dtype(call), TC_FLOAT32);
}

tc_status tc_check_updated_list(tc_inference *inference, int number) {
    const tc_input *list = inference->call->inputs;
    if (list->count == 0)
        return tc_refuse(inference, number, "%s is an empty list", list->name);
    for (int32_t i = 1; i < list->count; i++)
        if (list->tensors[i]->type.dtype != list->tensors[0]->type.dtype)
            return tc_refuse(inference, number, "%s[%d] is %s, but %s[0] is %s", list->name, i,
                             tc_show(inference, &list->tensors[i]->type), list->name,
                             tc_show(inference, &list->tensors[0]->type));
    return TC_OK;
}

static bool may_be_one_element(const tc_type *type) {
    for (int d = 0; d < type->rank; d++)
        if (type->shape[d] != 1 && type->shape[d] != TC_UNKNOWN_DIM)
            return false;
    return true;
}

tc_status tc_check_single(tc_inference *inference, int number, const char *input,
                          tc_dtypes dtypes) {
    const tc_input *list = tc_call_list(inference->call, input);
    for (int32_t i = 0; i < list->count; i++) {
        const tc_type *type = &list->tensors[i]->type;
        if (!may_be_one_element(type))
            return tc_refuse(inference, number, "%s is %s, and not one element", input,
                             tc_show(inference, type));
        if (!(dtypes & TC_ONLY(type->dtype)))
            return tc_refuse(inference, number, "%s cannot be %s in a call on %s", input,
                             tc_dtype_name(type->dtype),
                             tc_dtype_name(tc_call_dtype(inference->call)));
    }
    return TC_OK;
}

static bool holds(const tc_input *list, const tc_tensor *tensor) {
    for (int32_t i = 0; i < list->count; i++)
        if (list->tensors[i] == tensor)
            return true;
    return false;
}

tc_status tc_check_kept(tc_inference *inference, const char *input, bool may_be_first) {
    const tc_call *call = inference->call;
    const tc_input *kept = tc_call_list(call, input);
    for (const tc_input *list = call->inputs; list < call->inputs + call->input_count; list++) {
        bool overwritten = tc_overwrites(call, list->name);
        for (int32_t i = 0; overwritten && i < kept->count; i++)
            if (!(may_be_first && kept->tensors[i] == call->inputs[0].tensors[i]) &&
                holds(list, kept->tensors[i]))
                return tc_unsupported(inference->error,
                                      "the spec does not define an in-place call in which a tensor "
                                      "of %s is also one of %s",
                                      input, list->name);
    }
    return TC_OK;
}

tc_status tc_yield_like(tc_inference *inference, const char *input) {
    const tc_input *list = tc_call_list(inference->call, input);
    for (int32_t i = 0; i < list->count; i++)
        TC_TRY(tc_yield(inference, &list->tensors[i]->type));
    return TC_OK;
}

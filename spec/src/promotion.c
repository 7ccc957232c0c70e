/* Rules T7 and T8. As in Paddle, promotion is a cast ahead of the kernel. */
#include "shapes.h"

/* A pair is the last two inputs, since `where` has its condition ahead of them. */
static int32_t first_promoted(const tc_call *call) {
    return tc_op_find(call->op)->traits & TC_PROMOTES ? call->input_count - 2 : 0;
}

static tc_status promote_pair(tc_inference *inference, tc_dtype *dtype) {
    const tc_input *pair = &inference->call->inputs[first_promoted(inference->call)];
    const tc_type *x = &pair[0].tensors[0]->type;
    const tc_type *y = &pair[1].tensors[0]->type;
    tc_kind x_kind = tc_dtype_kind(x->dtype);
    tc_kind y_kind = tc_dtype_kind(y->dtype);
    *dtype = tc_dtype_promote(x->dtype, y->dtype);
    if ((x->rank == 0 || y->rank == 0) && !(inference->op->traits & TC_STRONG_SCALARS)) {
        if (x_kind == y_kind && x->rank != y->rank)
            *dtype = x->rank ? x->dtype : y->dtype;
        return TC_OK;
    }
    bool both_floats = x_kind == TC_KIND_FLOAT && y_kind == TC_KIND_FLOAT;
    if (x->dtype == y->dtype || both_floats || tc_dtype_kind(*dtype) == TC_KIND_COMPLEX)
        return TC_OK;
    return tc_refuse_as(inference, TC_INVALID_TYPE, "T7", "%s and %s do not mix",
                        tc_dtype_name(x->dtype), tc_dtype_name(y->dtype));
}

tc_status tc_promoted_dtype(tc_inference *inference, tc_dtype *dtype) {
    *dtype = tc_call_dtype(inference->call);
    if (inference->op->traits & TC_PROMOTES)
        TC_TRY(promote_pair(inference, dtype));
    if ((inference->op->traits & TC_PROMOTES_INTEGERS) && tc_dtype_kind(*dtype) == TC_KIND_INTEGER)
        *dtype = TC_FLOAT32;
    return TC_OK;
}

/* The dtype that some input must be cast to, or TC_UNDEFINED. */
static tc_dtype promotion_target(const tc_call *call) {
    tc_error ignored;
    tc_inference inference = {.op = tc_op_find(call->op), .call = call, .error = &ignored};
    tc_dtype dtype;
    if (!inference.op || !(inference.op->traits & (TC_PROMOTES | TC_PROMOTES_INTEGERS)) ||
        tc_promoted_dtype(&inference, &dtype) != TC_OK)
        return TC_UNDEFINED;
    for (int32_t i = first_promoted(call); i < call->input_count; i++)
        if (call->inputs[i].tensors[0]->type.dtype != dtype)
            return dtype;
    return TC_UNDEFINED;
}

bool tc_needs_promotion(const tc_call *call) {
    return promotion_target(call) != TC_UNDEFINED;
}

bool tc_is_composed(const tc_call *call) {
    const tc_op *op = tc_op_find(call->op);
    return op && (op->compose || tc_needs_promotion(call));
}

static const tc_tensor *cast(tc_composer *composer, const tc_tensor *x, tc_dtype dtype) {
    if (x->type.dtype == dtype)
        return x;
    tc_call *part = tc_call_new(composer->arena, tc_op_find("cast"));
    tc_call_set_tensor(part, composer->arena, "x", x);
    tc_attr_set_int(tc_call_edit_attr(part, "dtype"), composer->arena, TC_ATTR_DTYPE, dtype);
    return composer->emit(composer, part, TC_INTERMEDIATE);
}

void tc_compose(const tc_call *call, tc_composer *composer) {
    tc_dtype dtype = promotion_target(call);
    if (dtype == TC_UNDEFINED) {
        tc_op_find(call->op)->compose(call, composer);
        return;
    }
    tc_call *promoted = tc_call_map(call, composer->arena, NULL, NULL);
    for (int32_t i = first_promoted(call); i < call->input_count; i++)
        tc_call_set_tensor(promoted, composer->arena, call->inputs[i].name,
                           cast(composer, call->inputs[i].tensors[0], dtype));
    composer->emit(composer, promoted, 0);
}

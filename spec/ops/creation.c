/* Ops that make a tensor from attributes, from single numbers, or after the type of another. */
#include "shapes.h"

#include <float.h>
#include <math.h>

/* The type that the attributes `shape` and `dtype` give. Dimension `open` is left unknown. */
static tc_status stated_type(tc_inference *inference, int64_t open, tc_type *out) {
    const tc_attr *shape = tc_call_attr(inference->call, "shape");
    tc_dtype dtype = (tc_dtype)tc_call_int(inference->call, "dtype");
    dtype = dtype == TC_UNDEFINED ? TC_FLOAT32 : dtype;
    if (!(inference->op->dtypes & TC_ONLY(dtype)))
        return tc_unsupported(inference->error, "the spec does not define a %s that gives %s",
                              inference->op->name, tc_dtype_name(dtype));
    TC_TRY(tc_unknown_type(inference, dtype, shape->count, out));
    for (int d = 0; d < out->rank; d++) {
        if (d == open || !tc_attr_entry_is_known(shape, d))
            continue;
        if (shape->ints[d] < 0)
            return tc_refuse(inference, 2, "dimension %d is %" PRId64, d, shape->ints[d]);
        out->shape[d] = shape->ints[d];
    }
    return TC_OK;
}

/* Refuses, by rule 3, an input that is known not to have one element. */
static tc_status check_single_numbers(tc_inference *inference) {
    for (int32_t i = 0; i < inference->call->input_count; i++) {
        const tc_input *input = &inference->call->inputs[i];
        const tc_type *type = &input->tensors[0]->type;
        for (int d = 0; d < type->rank; d++)
            if (type->shape[d] != 1 && type->shape[d] != TC_UNKNOWN_DIM)
                return tc_refuse(inference, 3, "%s is %s, and not one element", input->name,
                                 tc_show(inference, type));
    }
    return TC_OK;
}

static tc_status infer_full(tc_inference *inference) {
    tc_type out;
    TC_TRY(check_single_numbers(inference));
    TC_TRY(stated_type(inference, -1, &out));
    return tc_yield(inference, &out);
}

static tc_status infer_assign_value(tc_inference *inference) {
    int32_t count = tc_call_attr(inference->call, "values")->count;
    TC_TRY(infer_full(inference));
    const tc_type *out = inference->outputs.items;
    if (count != tc_numel(out))
        return tc_refuse(inference, 3, "%s does not have %d elements", tc_show(inference, out),
                         count);
    return TC_OK;
}

static bool is_in_range(double value, tc_dtype dtype) {
    static const float ranges[][2] = {
        [TC_BOOL] = {0, 1},
        [TC_UINT8] = {0, UINT8_MAX},
        [TC_INT8] = {INT8_MIN, INT8_MAX},
        [TC_INT16] = {INT16_MIN, INT16_MAX},
        [TC_INT32] = {-0x1p31F, 0x1p31F},
        [TC_INT64] = {-0x1p63F, 0x1p63F},
        [TC_FLOAT16] = {-0x1.ffcp15F, 0x1.ffcp15F},
        [TC_BFLOAT16] = {-0x1.fep127F, 0x1.fep127F},
        [TC_FLOAT32] = {-FLT_MAX, FLT_MAX},
    };
    return dtype > TC_FLOAT32 || !isfinite(value) ||
           (ranges[dtype][0] <= (float)value && (float)value <= ranges[dtype][1]);
}

/* Rule 2 of full_like, and of what is made by it. */
static tc_status check_range(tc_inference *inference, tc_dtype dtype) {
    const tc_attr *value = tc_call_attr(inference->call, "value");
    if (tc_attr_is_known(value) && !is_in_range(value->real, dtype))
        return tc_refuse(inference, 2, "%g is outside the range of %s", value->real,
                         tc_dtype_name(dtype));
    return TC_OK;
}

static tc_status infer_full_batch_size_like(tc_inference *inference) {
    const tc_tensor *input = tc_call_tensor(inference->call, "input");
    int64_t from = tc_call_int(inference->call, "input_dim_idx");
    int64_t to = tc_call_int(inference->call, "output_dim_idx");
    int32_t rank = tc_call_attr(inference->call, "shape")->count;
    if (from < 0 || from >= input->type.rank)
        return tc_refuse(inference, 3, "input_dim_idx %" PRId64 " is not in [0, %d)", from,
                         input->type.rank);
    if (to < 0 || to >= rank)
        return tc_refuse(inference, 3, "output_dim_idx %" PRId64 " is not in [0, %d)", to, rank);
    tc_type out;
    TC_TRY(stated_type(inference, to, &out));
    TC_TRY(check_range(inference, out.dtype));
    out.shape[to] = from == 0 ? tc_sequence_count(input) : input->type.shape[from];
    return tc_yield(inference, &out);
}

static tc_status infer_full_like(tc_inference *inference) {
    tc_dtype dtype = (tc_dtype)tc_call_int(inference->call, "dtype");
    tc_type out = *tc_first_type(inference);
    out.dtype = dtype == TC_UNDEFINED ? out.dtype : dtype;
    TC_TRY(check_range(inference, out.dtype));
    return tc_yield(inference, &out);
}

static tc_status infer_fill(tc_inference *inference) {
    const tc_attr *value = tc_call_attr(inference->call, "value");
    if (tc_attr_is_known(value) && isnan(value->real))
        return tc_refuse(inference, 2, "the value is NaN");
    return tc_infer_same(inference);
}

static tc_status infer_arange(tc_inference *inference) {
    tc_dtype dtype = (tc_dtype)tc_call_int(inference->call, "dtype");
    for (int32_t i = 0; i < inference->call->input_count; i++) {
        const tc_input *input = &inference->call->inputs[i];
        if (input->tensors[0]->type.dtype != dtype)
            return tc_unsupported(
                inference->error, "the spec does not define a range of %s whose %s is %s",
                tc_dtype_name(dtype), input->name, tc_dtype_name(input->tensors[0]->type.dtype));
    }
    TC_TRY(check_single_numbers(inference));
    return tc_yield(inference, &(tc_type){dtype, 1, {TC_UNKNOWN_DIM}});
}

static tc_status infer_is_empty(tc_inference *inference) {
    return tc_yield(inference, &(tc_type){TC_BOOL});
}

#define VALUE(flags)                                                                               \
    { "value", TC_ATTR_COMPLEX, TC_SCALAR | (flags) }
#define SHAPE_RULE "No entry of `shape` is negative."

/* Paddle has one op under the names of two kernels. */
#define ARANGE(op_name)                                                                                \
    .name = (op_name), .inputs = {{"start"}, {"end"}, {"step"}},                                       \
    .attrs = {{"dtype", TC_ATTR_DTYPE, TC_REQUIRED}}, .outputs = {{"out"}},                            \
    .dtypes = TC_FLOATS | TC_LONG_INTEGERS,                                                            \
    .traits = TC_ONE_ELEMENT_INPUTS | TC_FIXED_RANK | TC_CHECKS_DATA, .infer = infer_arange,           \
    .rules = {"out[i] = start + i·step, which may be taken as a sum of i + 1 terms.",                  \
              "out is a vector of ⌈(end - start) / step⌉ elements, or empty if that is negative. " \
              "For integers this is exact. For floats the difference and the quotient are each "       \
              "rounded to nearest, in at least float32. Inference leaves the length unknown.",         \
              "Each input has one element, in any rank. The spec defines only inputs of `dtype`, "     \
              "to which paddle.arange casts them.",                                                    \
              "`start` and `end` are finite, and `step` is neither 0 nor NaN."}

const tc_op tc_creation_ops[] = {
    {
        .name = "full",
        .attrs = {{"shape", TC_ATTR_INTS, TC_REQUIRED | TC_AS_TENSOR},
                  VALUE(TC_REQUIRED),
                  {"dtype", TC_ATTR_DTYPE, 0, TC_FLOAT32}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_full,
        .rules = {"Every element of out is `value`, cast to `dtype` from the bool, int64, float64 "
                  "or complex128 that it is given as.",
                  SHAPE_RULE},
    },
    {
        .name = "full_with_tensor",
        .inputs = {{"value"}},
        .attrs = {{"shape", TC_ATTR_INTS, TC_REQUIRED | TC_AS_TENSOR},
                  {"dtype", TC_ATTR_DTYPE, 0, TC_FLOAT32}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_ONE_ELEMENT_INPUTS,
        .infer = infer_full,
        .rules = {"Every element of out is that of `value`, cast to `dtype`.", SHAPE_RULE,
                  "`value` has one element, in any rank."},
    },
    {
        .name = "full_like",
        .inputs = {{"x"}},
        .attrs = {VALUE(TC_REQUIRED | TC_AS_TENSOR), {"dtype", TC_ATTR_DTYPE, 0, TC_UNDEFINED}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_full_like,
        .rules = {"out has the shape of x, and its dtype unless `dtype` is given. Every element is "
                  "`value`, cast as in `full`.",
                  "A finite `value` is within the range of that dtype, when both are rounded to "
                  "float32. For float64 and complex dtypes, any is."},
    },
    {
        .name = "full_batch_size_like",
        .inputs = {{"input", TC_READS_LOD}},
        .attrs = {{"shape", TC_ATTR_INTS, TC_REQUIRED},
                  {"dtype", TC_ATTR_DTYPE, TC_REQUIRED},
                  {"value", TC_ATTR_FLOAT, TC_REQUIRED | TC_SCALAR},
                  {"input_dim_idx", TC_ATTR_INT, TC_REQUIRED},
                  {"output_dim_idx", TC_ATTR_INT, TC_REQUIRED}},
        .outputs = {{"out"}},
        .dtypes = TC_ONLY(TC_BOOL) | TC_LONG_INTEGERS | TC_FLOATS,
        .traits = TC_NO_SCALARS,
        .infer = infer_full_batch_size_like,
        .rules =
            {"out is what `full` gives, with entry `output_dim_idx` of `shape` replaced by "
             "dimension `input_dim_idx` of the input.",
             "No other entry of `shape` is negative, and `value` is in range as in `full_like`.",
             "Both indices count from the front, and are in range.",
             "For dimension 0 of an input that has a LoD, its number of sequences is taken."},
    },
    {
        .name = "fill",
        .inputs = {{"x"}},
        .attrs = {VALUE(TC_AS_TENSOR)},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_fill,
        .vjp = {"fill_grad", {{"out_grad"}}, .rule = 3, .infer = tc_infer_same},
        .rules = {"out has the type of x. Every element is `value`, cast as in `full`.",
                  "`value` is not NaN.", "x_grad is 0, whatever out_grad holds."},
    },
    {
        .name = "assign",
        .inputs = {{"x"}},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = tc_infer_same,
        .vjp = {"assign", {{"out_grad"}}, .rule = 2},
        .rules = {"out is a copy of x, and shares no storage with it.", "x_grad = out_grad."},
    },
    {
        .name = "assign_value",
        .attrs = {{"shape", TC_ATTR_INTS, TC_REQUIRED},
                  {"dtype", TC_ATTR_DTYPE, TC_REQUIRED},
                  {"values", TC_ATTR_FLOATS, TC_REQUIRED | TC_SCALAR}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES & ~(TC_ONLY(TC_UINT8) | TC_ONLY(TC_INT16)),
        .infer = infer_assign_value,
        .rules = {"out holds `values` in row-major order, each cast as in `full`. A list of only "
                  "integers and bools is exact; any other is float64 or complex128 throughout.",
                  SHAPE_RULE, "There is one value for each element."},
    },
    {ARANGE("arange")},
    {ARANGE("arange_tensor")},
    {
        .name = "is_empty",
        .inputs = {{"x"}},
        .outputs = {{"out"}},
        .dtypes = TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64) | TC_LONG_INTEGERS,
        .infer = infer_is_empty,
        .rules = {"out is a 0-D bool: whether x has no elements. A 0-D x has one."},
    },
    {0},
};

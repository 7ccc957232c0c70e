/* Ops that reduce over a set of axes. */
#include "shapes.h"

#include <math.h>

typedef struct reduction {
    tc_dtype dtype;
    bool keep;  /* a reduced axis stays */
    bool whole; /* every axis is reduced, whichever are named */
    bool picks; /* one element, and so is refused by rule 3 where there is none */
} reduction;

static tc_status read_axes(tc_inference *inference, const tc_attr *axes, int rank, bool *named) {
    for (int32_t i = 0; i < axes->count; i++) {
        TC_TRY(tc_check_axis(inference, 2, axes->ints[i], rank));
        int axis = tc_axis(axes->ints[i], rank);
        if (named[axis])
            return tc_refuse(inference, 2, "axis %d is named twice", axis);
        named[axis] = true;
    }
    return TC_OK;
}

static tc_status reduce(tc_inference *inference, reduction how) {
    const tc_type *x = tc_first_type(inference);
    const tc_attr *axes = tc_call_attr(inference->call, "axis");
    int rank = x->rank ? x->rank : 1;
    tc_type out = {.dtype = how.dtype};
    if (axes->count > rank)
        return tc_refuse(inference, 2, "%d axes are given for rank %d", axes->count, x->rank);
    if (!tc_attr_is_known(axes)) {
        int left = how.whole || !x->rank ? 0 : rank - axes->count;
        TC_TRY(tc_unknown_type(inference, how.dtype, how.keep ? x->rank : left, &out));
        return tc_yield(inference, &out);
    }

    bool named[TC_MAX_RANK] = {0};
    TC_TRY(read_axes(inference, axes, rank, named));
    for (int d = 0; d < x->rank; d++) {
        if (axes->count && !how.whole && !named[d])
            out.shape[out.rank++] = x->shape[d];
        else if (how.picks && x->shape[d] == 0)
            return tc_refuse(inference, 3, "axis %d of %s is empty", d, tc_show(inference, x));
        else if (how.keep)
            out.shape[out.rank++] = 1;
    }
    return tc_yield(inference, &out);
}

static bool is_set(const tc_inference *inference, const char *name) {
    return tc_call_int(inference->call, name);
}

static reduction to_dtype(const tc_inference *inference, tc_dtype dtype) {
    return (reduction){dtype, .keep = is_set(inference, "keepdim")};
}

static reduction in_own_dtype(const tc_inference *inference) {
    return to_dtype(inference, tc_first_type(inference)->dtype);
}

static tc_status infer_sum(tc_inference *inference) {
    tc_dtype from = tc_first_type(inference)->dtype;
    tc_dtype dtype = (tc_dtype)tc_call_int(inference->call, "dtype");
    if (dtype == TC_UNDEFINED)
        dtype = from == TC_BOOL || from == TC_INT32 ? TC_INT64 : from;
    return reduce(inference, to_dtype(inference, dtype));
}

static tc_status infer_mean(tc_inference *inference) {
    return reduce(inference, in_own_dtype(inference));
}

static tc_status infer_extreme(tc_inference *inference) {
    reduction how = in_own_dtype(inference);
    how.picks = true;
    return reduce(inference, how);
}

static tc_status infer_truth(tc_inference *inference) {
    return reduce(inference, to_dtype(inference, TC_BOOL));
}

static tc_status infer_position(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_attr *axis = tc_call_attr(inference->call, "axis");
    tc_dtype dtype = (tc_dtype)tc_call_int(inference->call, "dtype");
    reduction how = {dtype == TC_UNDEFINED ? TC_INT64 : dtype, is_set(inference, "keepdims"),
                     is_set(inference, "flatten"), .picks = true};
    if (how.dtype != TC_INT32 && how.dtype != TC_INT64)
        return tc_refuse(inference, 4, "a position cannot be %s", tc_dtype_name(dtype));
    TC_TRY(reduce(inference, how));
    if (how.dtype == TC_INT64 || !x->rank || !tc_attr_is_known(axis) || !tc_type_is_known(x))
        return TC_OK;
    int64_t length = how.whole ? tc_numel(x) : x->shape[tc_axis(axis->ints[0], x->rank)];
    return length > INT32_MAX
               ? tc_refuse(inference, 4, "int32 cannot count %" PRId64 " positions", length)
               : TC_OK;
}

static tc_status infer_with_reduce_all(tc_inference *inference) {
    reduction how = in_own_dtype(inference);
    how.whole = is_set(inference, "reduce_all");
    return reduce(inference, how);
}

static tc_status infer_p_norm(tc_inference *inference) {
    if (isnan(tc_call_attr(inference->call, "porder")->real))
        return tc_unsupported(inference->error, "the spec does not define a norm of order NaN");
    if (!(tc_call_real(inference->call, "epsilon") >= 0))
        return tc_unsupported(inference->error, "the spec defines only an epsilon of 0 or more");
    reduction how = in_own_dtype(inference);
    how.whole = is_set(inference, "asvector");
    return reduce(inference, how);
}

static tc_status infer_scalar(tc_inference *inference) {
    return tc_yield(inference, &(tc_type){tc_first_type(inference)->dtype});
}

static tc_status infer_one_element(tc_inference *inference) {
    return tc_yield(inference, &(tc_type){tc_first_type(inference)->dtype, 1, {1}});
}

#define AXES_RULE                                                                                  \
    "`axis` names axes in [-rank, rank), none twice, and the empty list names all. A 0-D x takes " \
    "-1 or 0. With `keepdim` a reduced axis stays, with length 1."
#define TENSOR_RULE "While any entry of `axis` is still in a tensor, every dimension is unknown."
#define REDUCE_ALL_RULE                                                                            \
    "With `reduce_all` every axis is reduced, though `axis` must still be valid."
#define EMPTY_RULE "An axis of length 0 cannot be reduced."

#define WIDE_INTEGERS (TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64))
#define WIDE_FLOATS (TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64))

/* The last argument is a rule on `axis` as a tensor, or NULL if it cannot be one. */
#define EXTREME(op, which, types, axis_flags, tensor_rule)                                         \
    {                                                                                              \
        .name = (op), .inputs = {{"x"}},                                                           \
        .attrs = {{"axis", TC_ATTR_INTS, axis_flags}, {"keepdim", TC_ATTR_BOOL}},                  \
        .outputs = {{"out"}}, .dtypes = (types), .infer = infer_extreme,                           \
        .vjp = {op "_grad", {{"x"}, {"out"}, {"out_grad"}}, .rule = 4},                            \
        .rules = {"out is the " which " element of x along `axis`, or NaN if any is NaN.",         \
                  AXES_RULE, EMPTY_RULE,                                                           \
                  "The n elements that equal out share out_grad: each gets out_grad / n or "       \
                  "out_grad·(1 / n). Any other gets 0 or 0·out_grad. Where out is NaN, x_grad "  \
                  "is not judged.",                                                                \
                  tensor_rule},                                                                    \
    }

#define TRUTH(op, result)                                                                          \
    {                                                                                              \
        .name = (op), .inputs = {{"x", TC_NO_GRAD}},                                               \
        .attrs = {{"axis", TC_ATTR_INTS, TC_AXIS}, {"keepdim", TC_ATTR_BOOL}},                     \
        .outputs = {{"out"}},                                                                      \
        .dtypes = TC_ONLY(TC_BOOL) | WIDE_INTEGERS | WIDE_FLOATS | TC_COMPLEXES,                   \
        .infer = infer_truth, .rules = {result, AXES_RULE},                                        \
    }

#define POSITION(op, which)                                                                        \
    {                                                                                              \
        .name = (op), .inputs = {{"x", TC_NO_GRAD}},                                               \
        .attrs = {{"axis", TC_ATTR_INT, TC_REQUIRED | TC_AXIS | TC_AS_TENSOR},                     \
                  {"keepdims", TC_ATTR_BOOL},                                                      \
                  {"flatten", TC_ATTR_BOOL},                                                       \
                  {"dtype", TC_ATTR_DTYPE, 0, TC_INT64}},                                          \
        .outputs = {{"out"}},                                                                      \
        .dtypes = TC_FLOATS | WIDE_INTEGERS | TC_ONLY(TC_INT16) | TC_ONLY(TC_UINT8),               \
        .traits = TC_MANY_ANSWERS, .infer = infer_position,                                        \
        .rules = {"out is the position along `axis` of the " which " element of x, and of the "    \
                  "first if several are equal. -0 equals 0.",                                      \
                  "`axis` is in [-rank, rank), and a 0-D x takes -1 or 0. With `flatten` every "   \
                  "axis is reduced, and positions are row-major. With `keepdims` a reduced axis "  \
                  "stays, with length 1.",                                                         \
                  EMPTY_RULE,                                                                      \
                  "`dtype` is int64, or int32 if there are fewer than 2^31 positions.",            \
                  "Where any element is NaN, out may be any position, with or without a NaN.",     \
                  "While `axis` is still in a tensor, every dimension is unknown."},               \
    }

const tc_op tc_reduce_ops[] = {
    {
        .name = "sum",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INTS, TC_AXIS | TC_AS_TENSOR},
                  {"dtype", TC_ATTR_DTYPE, 0, TC_UNDEFINED},
                  {"keepdim", TC_ATTR_BOOL}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_sum,
        .vjp =
            {"sum_grad", {{"x", TC_META}, {"out_grad"}}, .rule = 6, .second = tc_second_of_linear},
        .rules = {"out is the sum of x over `axis`. The sum of nothing is 0.", AXES_RULE,
                  TENSOR_RULE,
                  "Without `dtype`, bool and int32 give int64, and every other dtype is kept.",
                  "Each term is cast to the dtype of out before it is added; a cast to a float may "
                  "be left until after. A sum in bool is an or.",
                  "x_grad is out_grad, cast to the dtype of x and repeated along `axis`."},
    },
    {
        .name = "mean",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INTS, TC_AXIS | TC_AS_TENSOR}, {"keepdim", TC_ATTR_BOOL}},
        .outputs = {{"out"}},
        .dtypes = TC_INEXACT,
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_mean,
        .vjp =
            {"mean_grad", {{"x", TC_META}, {"out_grad"}}, .rule = 5, .second = tc_second_of_linear},
        .rules = {"out = Σx / n over the n elements along `axis`. A kernel may multiply by 1 / n, "
                  "divide each term first, or keep a running mean. The spec defines no mean of "
                  "integers, which Paddle passes through float32.",
                  AXES_RULE, TENSOR_RULE,
                  "The mean of nothing is NaN. A term that is Inf or NaN gives what it gives in a "
                  "sum, even in a running mean.",
                  "x_grad = out_grad / n or out_grad·(1 / n), repeated along `axis`."},
    },
    {
        .name = "mean_all",
        .inputs = {{"x"}},
        .outputs = {{"out"}},
        .dtypes = TC_INEXACT,
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_scalar,
        .vjp = {"mean_all_grad",
                {{"x", TC_META}, {"out_grad"}},
                .rule = 2,
                .second = tc_second_of_linear},
        .rules = {"out is 0-D: what `mean` gives over every axis.", "x_grad is that of `mean`."},
    },
    EXTREME("max", "largest", TC_FLOATS | WIDE_INTEGERS, TC_AXIS | TC_AS_TENSOR, TENSOR_RULE),
    EXTREME("min", "smallest", TC_FLOATS | WIDE_INTEGERS, TC_AXIS | TC_AS_TENSOR, TENSOR_RULE),
    EXTREME("amax", "largest", TC_FLOATS | WIDE_INTEGERS, TC_AXIS, NULL),
    EXTREME("amin", "smallest", WIDE_FLOATS | WIDE_INTEGERS, TC_AXIS, NULL),
    TRUTH("all", "out is bool: false if any element of x along `axis` is false when cast to bool, "
                 "and otherwise true, even if there is none."),
    TRUTH("any", "out is bool: true if any element of x along `axis` is true when cast to bool, "
                 "and otherwise false."),
    POSITION("argmax", "largest"),
    POSITION("argmin", "smallest"),
    {
        .name = "prod",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INTS, TC_REQUIRED | TC_AXIS | TC_AS_TENSOR},
                  {"keepdim", TC_ATTR_BOOL, TC_REQUIRED},
                  {"reduce_all", TC_ATTR_BOOL, TC_REQUIRED}},
        .outputs = {{"out"}},
        .dtypes = TC_INEXACT | WIDE_INTEGERS,
        .traits = TC_ROUNDS,
        .infer = infer_with_reduce_all,
        .vjp = {"prod_grad", {{"x"}, {"out"}, {"out_grad"}}, .rule = 6},
        .rules = {"out is the product of x over `axis`, in the dtype of x. The product of nothing "
                  "is 1.",
                  AXES_RULE, TENSOR_RULE, REDUCE_ALL_RULE,
                  "K floats may be multiplied in any order, with K - 1 roundings, and what follows "
                  "if some order overflows or underflows is accepted. A product that the dtype "
                  "holds is otherwise exact. Each part of a complex one may be off by "
                  "((1 + u)^(3·(K - 1)) - 1)·|out|, and it is not judged if it may not be finite.",
                  "x_grad is out_grad times the conjugate of the product of the other elements. "
                  "Where x is not 0, a kernel may take out_grad·conj(out) / conj(x), in any order "
                  "or with a reciprocal."},
    },
    {
        .name = "squared_l2_norm",
        .inputs = {{"x"}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_one_element,
        .vjp = {"squared_l2_norm_grad", {{"x"}, {"out_grad"}}, .rule = 2},
        .rules = {"out = Σx² over every element, with the shape [1].",
                  "x_grad = 2·out_grad·x, in any order."},
    },
    {
        .name = "p_norm",
        .inputs = {{"x"}},
        .attrs = {{"porder", TC_ATTR_FLOAT, 0, 2},
                  {"axis", TC_ATTR_INT, TC_AXIS, -1},
                  {"epsilon", TC_ATTR_FLOAT, 0, 1e-12},
                  {"keepdim", TC_ATTR_BOOL},
                  {"asvector", TC_ATTR_BOOL}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_p_norm,
        .vjp = {"p_norm_grad", {{"x"}, {"out"}, {"out_grad"}}, .rule = 5},
        .rules =
            {"out = (Σ|x|^p)^(1 / p) along `axis`, where p is `porder`. The norm of nothing is "
             "0 for every p. The spec does not define a p that is NaN. A negative power may be "
             "taken as the reciprocal of a positive one.",
             "`axis` is in [-rank, rank), and a 0-D x takes -1 or 0. With `asvector` every "
             "axis is reduced. With `keepdim` a reduced axis stays, with length 1.",
             "For p = 0, out counts the elements that are not 0, and x_grad is 0.",
             "For p = Inf, out is the largest |x|, and for -Inf the smallest; NaN if any is. "
             "Each of the n elements with |x| = out gets sign(x)·out_grad, or its nth part, "
             "and any other 0 or 0·out_grad.",
             "x_grad = sign(x)·out_grad·(|x| / out)^(p - 1), and a kernel may raise |x| and out "
             "apart. `epsilon` is added to out or to its power, but may be left out if it is at "
             "most its default. The spec defines only an `epsilon` of 0 or more.",
             "Where x is 0, x_grad is 0 or 0·out_grad for p ≥ 1, and is not judged for any "
             "other p but 0 and -Inf. Nor is it judged where out is NaN."},
    },
    {
        .name = "logsumexp",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INTS, TC_AXIS, .text = "0"},
                  {"keepdim", TC_ATTR_BOOL},
                  {"reduce_all", TC_ATTR_BOOL}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_with_reduce_all,
        .vjp = {"logsumexp_grad", {{"x"}, {"out"}, {"out_grad"}}, .rule = 5},
        .rules = {"out = m + log Σe^(x - m) along `axis`, where m is the largest x.", AXES_RULE,
                  REDUCE_ALL_RULE,
                  "out is NaN if any x is, and otherwise m if that is infinite. Of nothing it is "
                  "-Inf.",
                  "x_grad = out_grad·e^(x - out). It is not judged where x and out are the same "
                  "infinity."},
    },
    {0},
};

/* Products that are summed over named axes. */
#include "shapes.h"

#include <tc/equation.h>

#include <string.h>

static tc_status infer_bmm(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_type *y = &tc_call_tensor(inference->call, "y")->type;
    if (x->rank != 3 || y->rank != 3 || x->dtype != y->dtype)
        return tc_refuse(inference, 2, "%s and %s are not both of rank 3 and of one dtype",
                         tc_show(inference, x), tc_show(inference, y));
    tc_type out = {x->dtype, 3, {x->shape[0], x->shape[1], y->shape[2]}};
    int64_t inner = x->shape[2];
    if (!tc_merge_dim(&out.shape[0], y->shape[0]) || !tc_merge_dim(&inner, y->shape[1]))
        return tc_refuse(inference, 3, "%s and %s cannot be multiplied", tc_show(inference, x),
                         tc_show(inference, y));
    return tc_yield(inference, &out);
}

/* Joins what an operand tells of its letters to `lengths`, in which 1 stands for nothing yet. */
static tc_status measure(tc_inference *inference, const tc_type *type, const char *letters,
                         int64_t *lengths) {
    if (strlen(letters) != (size_t)type->rank || type->dtype != tc_first_type(inference)->dtype)
        return tc_refuse(inference, 3, "%s does not suit \"%s\" in %s", tc_show(inference, type),
                         letters, tc_dtype_name(tc_first_type(inference)->dtype));
    for (int d = 0; d < type->rank; d++) {
        int64_t own = type->shape[d];
        int64_t *length = &lengths[letters[d] - 'a'];
        bool fits = tc_merge_dim(&own, type->shape[strchr(letters, letters[d]) - letters]);
        if (*length == 1)
            *length = own;
        if (!fits || (own != 1 && !tc_merge_dim(length, own)))
            return tc_refuse(inference, 4, "%c has another length elsewhere than at axis %d of %s",
                             letters[d], d, tc_show(inference, type));
    }
    return TC_OK;
}

static tc_status infer_einsum(tc_inference *inference) {
    const tc_input *x = tc_call_list(inference->call, "x");
    const char *text = tc_call_attr(inference->call, "equation")->text;
    const tc_equation equation = tc_parse_equation(text, inference->arena);
    if (equation.operand_count == 0 || equation.operand_count != x->count)
        return tc_refuse(inference, 2, "\"%s\" is no equation that the op takes for %d operands",
                         text, x->count);
    int64_t lengths[TC_LETTERS];
    for (int i = 0; i < TC_LETTERS; i++)
        lengths[i] = 1;
    for (int32_t i = 0; i < x->count; i++)
        TC_TRY(measure(inference, &x->tensors[i]->type, equation.operands[i], lengths));

    tc_type out;
    TC_TRY(tc_unknown_type(inference, tc_first_type(inference)->dtype,
                           (int64_t)strlen(equation.result), &out));
    for (int d = 0; d < out.rank; d++) {
        const char letter = equation.result[d];
        if (strchr(text, letter) > strchr(text, '>'))
            return tc_refuse(inference, 2, "no operand of \"%s\" has the letter %c", text, letter);
        out.shape[d] = lengths[letter - 'a'];
    }
    TC_TRY(tc_yield(inference, &out));
    for (int32_t i = 0; i < 2 * x->count; i++)
        TC_TRY(tc_yield_opaque(inference));
    return TC_OK;
}

const tc_op tc_einsum_ops[] = {
    {
        .name = "bmm",
        .inputs = {{"x"}, {"y"}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS | TC_NO_SCALARS | TC_FIXED_RANK | TC_MATRIX_PRODUCT,
        .infer = infer_bmm,
        .vjp =
            {"bmm_grad", {{"x"}, {"y"}, {"out_grad"}}, .rule = 4, .second = tc_second_of_bilinear},
        .rules = {"out[b, i, j] = Σ x[b, i, k]·y[b, k, j], which is 0 where there is no k.",
                  "x and y have rank 3 and one dtype.",
                  "They have as many matrices as each other, and x has as many columns as y has "
                  "rows. Nothing broadcasts.",
                  "x_grad = out_grad·yᵀ and y_grad = xᵀ·out_grad."},
    },
    {
        .name = "einsum",
        .inputs = {{"x", TC_LIST}},
        .attrs = {{"equation", TC_ATTR_STRING, TC_REQUIRED}},
        .outputs = {{"out"},
                    {"inner_cache", TC_LIST | TC_OPAQUE, .like = "x"},
                    {"xshape", TC_LIST | TC_OPAQUE, .like = "x"}},
        .dtypes = TC_INEXACT,
        .traits = TC_ROUNDS | TC_SUMS | TC_FIXED_RANK | TC_MATRIX_PRODUCT,
        .infer = infer_einsum,
        .vjp = {"einsum_grad", {{"x", TC_LIST}, {"inner_cache", TC_LIST}, {"out_grad"}}, .rule = 7},
        .rules =
            {"`equation` gives a letter to each axis of the operands and of out. An element of out "
             "is the product of the operands, summed over the letters that out lacks.",
             "It has the form `ij->i` or `ij,jk->ik`, with the letters a to z, and each letter of "
             "out "
             "is in an operand. It is paddle.einsum, not the op, that reduces more operands, `...` "
             "and an implied result to such calls.",
             "The operands have one dtype, and an axis for each of their letters.",
             "A letter has one length, but either operand may have 1 for it and is then broadcast.",
             "A letter that repeats in an operand takes its diagonal. One that repeats in out puts "
             "the result on a diagonal, and zeros beside it.",
             "An operand may first be summed, as an intermediate, over the letters that the other "
             "lacks, or over those and the ones for which the other has length 1.",
             "An operand's gradient is the einsum of out_grad and the conjugate of the other "
             "operand. It repeats along letters that neither has. It is summed along those for "
             "which the operand was broadcast, and may be rounded before that sum. Where "
             "the op itself sums no products, every product in a gradient may be rounded."},
    },
    {0},
};

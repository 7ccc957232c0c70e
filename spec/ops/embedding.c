/* Dense embeddings, and the ops that stand between a sparse table and a click-through model. */
#include "shapes.h"

#include <string.h>

/* ---- embedding ---- */

static tc_status infer_embedding(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_type *weight = &tc_call_tensor(inference->call, "weight")->type;
    int64_t padding = tc_call_int(inference->call, "padding_idx");
    if (weight->rank != 2)
        return tc_refuse(inference, 2, "weight is %s", tc_show(inference, weight));
    if (x->dtype != TC_INT32 && x->dtype != TC_INT64)
        return tc_refuse_as(inference, TC_UNIMPLEMENTED, tc_own_rule(inference, 2), "x is %s",
                            tc_show(inference, x));
    if (padding < -1 || (weight->shape[0] != TC_UNKNOWN_DIM && padding >= weight->shape[0]))
        return tc_refuse(inference, 3, "padding_idx is %" PRId64 " for %s", padding,
                         tc_show(inference, weight));
    tc_type out;
    TC_TRY(tc_unknown_type(inference, weight->dtype, x->rank + 1, &out));
    for (int d = 0; d < out.rank; d++)
        out.shape[d] = d < x->rank ? x->shape[d] : weight->shape[1];
    return tc_yield(inference, &out);
}

static tc_status infer_sparse_grad(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_type *g = &tc_call_tensor(inference->call, "out_grad")->type;
    if (infer_embedding(inference) != TC_OK || !tc_type_compatible(g, &inference->outputs.items[0]))
        return tc_unsupported(inference->error,
                              "no valid call of embedding has this gradient call");
    int64_t count = tc_type_is_known(x) ? tc_numel(x) : TC_UNKNOWN_DIM;
    inference->outputs.items[0] = (tc_type){TC_INT64, 1, {count}};
    return tc_yield(inference, &(tc_type){g->dtype, 2, {count, g->shape[g->rank - 1]}});
}

/* Rows and values become a dense gradient by the dense op, told of no padding. */
static void embedding_gradient(tc_derivation *d) {
    enum { WEIGHT = 1 };
    tc_call *dense = tc_vjp_call(d);
    tc_call_set_outputs(dense, d->arena, 1);
    if (tc_call_int(d->call, "sparse")) {
        tc_call *sparse = tc_call_map(dense, d->arena, NULL, NULL);
        sparse->op = tc_op_find("embedding_sparse_grad")->name;
        tc_call_set_outputs(sparse, d->arena, 2);
        const tc_tensor **selected = tc_derive_all(d, sparse);
        tc_call_set_tensor(dense, d->arena, "x", selected[0]);
        tc_call_set_tensor(dense, d->arena, "out_grad", selected[1]);
        tc_attr_set_int(tc_call_edit_attr(dense, "padding_idx"), d->arena, TC_ATTR_INT, -1);
        tc_attr_set_int(tc_call_edit_attr(dense, "sparse"), d->arena, TC_ATTR_BOOL, false);
    }
    d->found[WEIGHT] = tc_derive_all(d, dense)[0];
}

/* ---- cvm ---- */

/* Rules 2 and 3, for an x whose first `offset` columns are statistics. */
static tc_status check_statistics(tc_inference *inference, const tc_tensor *x, int64_t offset,
                                  int64_t *instances, tc_type *out) {
    const tc_type *cvm = &tc_call_tensor(inference->call, "cvm")->type;
    *out = x->type;
    if (out->rank != 2 || (out->shape[1] != TC_UNKNOWN_DIM && out->shape[1] < offset))
        return tc_refuse(inference, 2, "x is %s", tc_show(inference, out));
    if (!tc_merge_dim(instances, tc_sequence_count(x)) ||
        !tc_type_compatible(cvm, &(tc_type){out->dtype, 2, {*instances, offset}}))
        return tc_refuse(inference, 3, "cvm is %s for an x of %s with %" PRId64 " sequences",
                         tc_show(inference, cvm), tc_show(inference, out), tc_sequence_count(x));
    if (!tc_call_int(inference->call, "use_cvm") && out->shape[1] != TC_UNKNOWN_DIM)
        out->shape[1] -= offset;
    return TC_OK;
}

static tc_status infer_cvm(tc_inference *inference) {
    int64_t instances = TC_UNKNOWN_DIM;
    tc_type out;
    TC_TRY(check_statistics(inference, tc_call_tensor(inference->call, "x"), 2, &instances, &out));
    return tc_yield(inference, &out);
}

static tc_status infer_seqpool_cvm(tc_inference *inference) {
    const tc_input *x = tc_call_list(inference->call, "x");
    const char *pooltype = tc_call_attr(inference->call, "pooltype")->text;
    int64_t offset = tc_call_int(inference->call, "cvm_offset");
    int64_t instances = TC_UNKNOWN_DIM;
    if (x->count == 0)
        return tc_refuse(inference, 2, "the list is empty");
    if (strcmp(pooltype, "SUM") != 0 || offset < 2)
        return tc_refuse(inference, 4, "pooltype is \"%.40s\" and cvm_offset is %" PRId64, pooltype,
                         offset);
    for (int32_t i = 0; i < x->count; i++) {
        tc_type out;
        TC_TRY(check_statistics(inference, x->tensors[i], offset, &instances, &out));
        if (x->tensors[i]->type.shape[1] == 2)
            return tc_refuse(inference, 2, "x[%d] has only 2 columns", i);
        out.shape[0] = tc_sequence_count(x->tensors[i]);
        TC_TRY(tc_yield(inference, &out));
    }
    return TC_OK;
}

#define EMBEDDING_ATTRS                                                                            \
    {                                                                                              \
        {"padding_idx", TC_ATTR_INT, 0, -1}, {                                                     \
            "sparse", TC_ATTR_BOOL                                                                 \
        }                                                                                          \
    }
#define WIDE_FLOATS (TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64))

const tc_op tc_embedding_ops[] = {
    {
        .name = "embedding",
        .inputs = {{"x", TC_NO_GRAD}, {"weight", TC_GIVES_DTYPE}},
        .attrs = EMBEDDING_ATTRS,
        .outputs = {{"out", .lod = "x"}},
        .dtypes = TC_INEXACT,
        .traits = TC_CHECKS_DATA,
        .infer = infer_embedding,
        .vjp = {"embedding_grad",
                {{"x"}, {"weight", TC_META | TC_GIVES_DTYPE}, {"out_grad"}},
                .rule = 5,
                .first = embedding_gradient},
        .rules = {"out[..., :] is row x[...] of weight, or zeros where x is `padding_idx`. It has "
                  "the LoD of x.",
                  "weight has rank 2. An x that is neither int32 nor int64 is Unimplemented.",
                  "`padding_idx` is a row of weight, or -1 for none.",
                  "Every element of x is a row of weight.",
                  "Each row of weight_grad is the sum of out_grad over the elements of x that name "
                  "it, and zeros for `padding_idx`. With `sparse`, the gradient is the rows and "
                  "values of embedding_sparse_grad, and is compared as the dense tensor that they "
                  "add up to: there the padding row does get its gradient."},
    },
    {
        .name = "embedding_sparse_grad",
        .inputs = {{"x", TC_NO_GRAD}, {"weight", TC_META | TC_GIVES_DTYPE}, {"out_grad"}},
        .attrs = EMBEDDING_ATTRS,
        .outputs = {{"rows"}, {"values"}},
        .dtypes = TC_INEXACT,
        .traits = TC_ONLY_A_GRADIENT,
        .infer = infer_sparse_grad,
        .rules = {"rows is x flattened, as int64, with duplicates and padding kept. values is "
                  "out_grad with a row for each. They stand for a tensor as high as weight."},
    },
    {
        .name = "cvm",
        .inputs = {{"x", TC_READS_LOD}, {"cvm", TC_NO_GRAD}},
        .attrs = {{"use_cvm", TC_ATTR_BOOL, 0, true}},
        .outputs = {{"out", .lod = "x"}},
        .dtypes = WIDE_FLOATS,
        .traits = TC_ROUNDS | TC_NO_SCALARS | TC_MATRICES | TC_SURROGATE_GRADIENT,
        .infer = infer_cvm,
        .vjp = {"cvm_grad", {{"x", TC_META | TC_READS_LOD}, {"cvm"}, {"out_grad"}}, .rule = 4},
        .rules = {"Each row of out is that of x, but that out0 = log(x0 + 1) and out1 = "
                  "log(x1 + 1) - out0. Without `use_cvm` those two columns are dropped. It has "
                  "the LoD of x.",
                  "x has rank 2 and at least 2 columns.",
                  "cvm has the dtype of x, 2 columns, and a row per sequence of x (T12).",
                  "Columns 0 and 1 of x_grad are the row of cvm for that sequence, which a push "
                  "takes as show and click. The others are the matching columns of out_grad."},
    },
    {
        .name = "fused_seqpool_cvm",
        .inputs = {{"x", TC_LIST | TC_READS_LOD}, {"cvm", TC_NO_GRAD | TC_GIVES_DTYPE}},
        .attrs = {{"pooltype", TC_ATTR_STRING, .text = "SUM", .choices = "SUM"},
                  {"pad_value", TC_ATTR_FLOAT},
                  {"use_cvm", TC_ATTR_BOOL, 0, true},
                  {"cvm_offset", TC_ATTR_INT, 0, 2}},
        .outputs = {{"out", TC_LIST}},
        .dtypes = WIDE_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS | TC_NO_SCALARS | TC_MATRICES | TC_SURROGATE_GRADIENT,
        .infer = infer_seqpool_cvm,
        .vjp = {"fused_seqpool_cvm_grad",
                {{"x", TC_LIST | TC_META | TC_READS_LOD},
                 {"cvm", TC_GIVES_DTYPE},
                 {"out_grad", TC_LIST}},
                .rule = 5},
        .rules = {"out[i] has a row per sequence of x[i] (T12): `pad_value` plus the sum of that "
                  "sequence's rows, with columns 0 and 1 then changed as by cvm. Without "
                  "`use_cvm` the first `cvm_offset` columns are dropped instead.",
                  "The list is not empty. Each x has rank 2, and at least 3 and at least "
                  "`cvm_offset` columns.",
                  "All x have the dtype of cvm and one number of sequences. cvm has a row per "
                  "sequence and `cvm_offset` columns.",
                  "`pooltype` is SUM, and `cvm_offset` is at least 2.",
                  "Each row of x_grad[i] has its sequence's row of cvm in its first `cvm_offset` "
                  "columns, and in the others the matching columns of that sequence's out_grad."},
    },
    {0},
};

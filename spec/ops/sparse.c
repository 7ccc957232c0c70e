/* Pull and push on a sparse table. Rules S1 to S13 say what they do to it. */
#include "shapes.h"

#include <tc/table.h>

/* Rules 2 to 4: the type that slot `index` pulls and pushes. */
static tc_status slot_type(tc_inference *inference, int32_t index, tc_type *type) {
    const tc_type *ids = &tc_call_list(inference->call, "ids")->tensors[index]->type;
    int64_t size = tc_call_attr(inference->call, "size")->ints[index];
    int64_t widest = TC_SLOT_EMBEDX + inference->call->table->config.embedx_dim;
    int64_t last = ids->rank ? ids->shape[ids->rank - 1] : 0;
    if (ids->dtype != TC_INT64 || !tc_merge_dim(&last, 1))
        return tc_refuse(inference, 3, "ids[%d] is %s", index, tc_show(inference, ids));
    if (size < TC_SLOT_EMBEDX || size > widest)
        return tc_refuse(inference, 4, "size[%d] is %" PRId64 ", not from 3 to %" PRId64, index,
                         size, widest);
    *type = *ids;
    type->dtype = TC_FLOAT32;
    type->shape[type->rank - 1] = size;
    return TC_OK;
}

static tc_status infer_pull(tc_inference *inference) {
    int32_t slots = tc_call_list(inference->call, "ids")->count;
    int32_t sizes = tc_call_attr(inference->call, "size")->count;
    if (!inference->call->table)
        return tc_unsupported(inference->error, "%s needs a table", inference->op->name);
    if (slots == 0 || slots != sizes)
        return tc_refuse(inference, 2, "there are %d ids and %d sizes", slots, sizes);
    for (int32_t i = 0; i < slots; i++) {
        tc_type type;
        TC_TRY(slot_type(inference, i, &type));
        TC_TRY(tc_yield(inference, &type));
    }
    return TC_OK;
}

static tc_status infer_push(tc_inference *inference) {
    const tc_input *ids = tc_call_list(inference->call, "ids");
    const tc_input *gradients = tc_call_list(inference->call, "out_grad");
    int64_t batch = TC_UNKNOWN_DIM;
    TC_TRY(infer_pull(inference));
    if (gradients->count != ids->count)
        return tc_refuse(inference, 6, "there are %d ids and %d gradients", ids->count,
                         gradients->count);
    for (int32_t i = 0; i < ids->count; i++) {
        tc_type *pulled = &inference->outputs.items[i];
        const tc_type *given = &gradients->tensors[i]->type;
        if (!tc_type_compatible(given, pulled))
            return tc_refuse(inference, 6, "out_grad[%d] is %s, but the slot pulls %s", i,
                             tc_show(inference, given), tc_show(inference, pulled));
        *pulled = *given;
    }
    for (int32_t i = 0; i < ids->count; i++)
        if (!tc_merge_dim(&batch, tc_sequence_count(ids->tensors[i])))
            return tc_refuse_as(inference, TC_PRECONDITION_NOT_MET, tc_own_rule(inference, 7),
                                "slot %d has a batch of %" PRId64 ", not %" PRId64, i,
                                tc_sequence_count(ids->tensors[i]), batch);
    return TC_OK;
}

/* Rule S10. No output of the push is wanted. */
static void push_back(tc_derivation *d) {
    tc_call *push = tc_vjp_call(d);
    bool *wanted = tc_call_set_outputs(push, d->arena, d->call->output_count);
    for (int32_t i = 0; i < push->output_count; i++)
        wanted[i] = false;
    tc_derive_all(d, push);
}

#define SLOT_ATTRS                                                                                 \
    {                                                                                              \
        {"size", TC_ATTR_INTS}, {"is_sparse", TC_ATTR_BOOL}, {                                     \
            "is_distributed", TC_ATTR_BOOL                                                         \
        }                                                                                          \
    }
#define SLOT_RULES                                                                                 \
    "There is at least one slot, and as many sizes as ids.",                                       \
        "Each of ids is int64, and its last dimension is 1.",                                      \
        "Each size is from 3 to the table's `embedx_dim` + 3.",                                    \
        "Where the table's `missing_key` is `error`, a key without a row is NotFound (S4)."

const tc_op tc_sparse_ops[] = {
    {
        .name = "pull_gpups_sparse",
        .inputs = {{"w", TC_OPTIONAL | TC_NO_GRAD | TC_GIVES_DTYPE}, {"ids", TC_LIST | TC_NO_GRAD}},
        .attrs = SLOT_ATTRS,
        .outputs = {{"out", TC_LIST, .lod = "ids"}},
        .dtypes = TC_ONLY(TC_FLOAT32),
        .traits = TC_ON_TABLE | TC_CHECKS_DATA | TC_NO_SCALARS | TC_SURROGATE_GRADIENT,
        .infer = infer_pull,
        .vjp = {"push_gpups_sparse",
                {{"ids", TC_LIST}, {"out_grad", TC_LIST}},
                .rule = 6,
                .first = push_back},
        .rules =
            {"out[i] has the shape and the LoD of ids[i], with size[i] as its last dimension, "
             "and holds what each key pulls (S3). `w` gives only the dtype, which is float32.",
             SLOT_RULES,
             "Outside no-grad mode the outputs always need a gradient: out_grad is pushed (S10)."},
    },
    {
        .name = "push_gpups_sparse",
        .inputs = {{"ids", TC_LIST | TC_NO_GRAD},
                   {"out_grad", TC_LIST | TC_NO_GRAD | TC_GIVES_DTYPE}},
        .attrs = SLOT_ATTRS,
        .outputs = {{"out_grad_grad", TC_LIST, .view = "out_grad"}},
        .dtypes = TC_ONLY(TC_FLOAT32),
        .traits = TC_ON_TABLE | TC_CHECKS_DATA | TC_NO_SCALARS,
        .infer = infer_push,
        .rules = {"The table is updated by S5 to S9. out_grad comes back in place, as a view, with "
                  "its values unchanged.",
                  SLOT_RULES, "Each out_grad[i] has the type that its slot pulls.",
                  "Slots that differ in their batch size (S5) are PreconditionNotMet."},
    },
    {0},
};

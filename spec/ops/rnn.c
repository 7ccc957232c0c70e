/* Recurrent networks. */
#include "updates.h"

#include <tc/rnn.h>

enum { ATTRIBUTES_RULE = 3, TENSORS_RULE = 4 };

static tc_status check_attributes(tc_inference *inference) {
    static const char *const sizes[] = {"input_size", "hidden_size", "num_layers"};
    const tc_call *call = inference->call;
    TC_TRY(tc_check_choice(inference, ATTRIBUTES_RULE, "mode"));
    for (size_t i = 0; i < TC_COUNT(sizes); i++) {
        int64_t size = tc_call_int(call, sizes[i]);
        if (size < 1)
            return tc_refuse(inference, ATTRIBUTES_RULE, "%s is %" PRId64, sizes[i], size);
        if (size > 1 << 26)
            return tc_unsupported(inference->error, "%s is %" PRId64 "; the limit is 2^26",
                                  sizes[i], size);
    }
    if (tc_call_real(call, "dropout_prob") != 0 && !tc_call_int(call, "is_test") &&
        tc_call_int(call, "num_layers") > 1)
        return tc_unsupported(inference->error,
                              "the spec does not define dropout between the layers of an rnn");
    return TC_OK;
}

static tc_status check_count(tc_inference *inference, const char *name, int32_t due) {
    int32_t count = tc_call_list(inference->call, name)->count;
    if (count != due)
        return tc_refuse(inference, TENSORS_RULE, "%s has %d tensors, where %d are due", name,
                         count, due);
    return TC_OK;
}

static tc_status check_type(tc_inference *inference, const char *name, int32_t index, tc_type due) {
    const tc_input *list = tc_call_list(inference->call, name);
    if (index >= list->count || tc_type_compatible(&list->tensors[index]->type, &due))
        return TC_OK;
    return tc_refuse(inference, TENSORS_RULE, "%s is %s, where %s is due",
                     list->count > 1 ? tc_format(inference->arena, "%s[%d]", name, index) : name,
                     tc_show(inference, &list->tensors[index]->type), tc_show(inference, &due));
}

static tc_status check_weights(tc_inference *inference, const tc_rnn *rnn, tc_dtype dtype) {
    int64_t rows = rnn->gates * rnn->hidden;
    TC_TRY(check_count(inference, "weight_list", TC_RNN_WEIGHTS * rnn->runs));
    for (int32_t run = 0; run < rnn->runs; run++) {
        const tc_type types[] = {{dtype, 2, {rows, tc_rnn_width(rnn, run)}},
                                 {dtype, 2, {rows, rnn->hidden}},
                                 {dtype, 1, {rows}},
                                 {dtype, 1, {rows}}};
        for (tc_rnn_weight which = 0; which < TC_RNN_WEIGHTS; which++)
            TC_TRY(check_type(inference, "weight_list", tc_rnn_weight_index(rnn, run, which),
                              types[which]));
    }
    return TC_OK;
}

/* Checks the inputs that the op and its gradient have in common, and gives the type of `out`. */
static tc_status check_network(tc_inference *inference, tc_type *out) {
    const tc_type *x = tc_first_type(inference);
    TC_TRY(check_attributes(inference));
    if (x->rank != 3)
        return tc_refuse(inference, TENSORS_RULE, "x is %s", tc_show(inference, x));
    tc_rnn rnn = tc_rnn_of(inference->call);
    TC_TRY(
        check_type(inference, "x", 0, (tc_type){x->dtype, 3, {rnn.steps, rnn.batch, rnn.inputs}}));
    TC_TRY(check_count(inference, "pre_state", rnn.states));
    for (int32_t i = 0; i < rnn.states; i++)
        TC_TRY(check_type(inference, "pre_state", i,
                          (tc_type){x->dtype, 3, {rnn.runs, rnn.batch, rnn.hidden}}));
    TC_TRY(check_type(inference, "sequence_length", 0, (tc_type){TC_INT32, 1, {rnn.batch}}));
    *out = (tc_type){x->dtype, 3, {rnn.steps, rnn.batch, rnn.directions * rnn.hidden}};
    return check_weights(inference, &rnn, x->dtype);
}

static tc_status infer_rnn(tc_inference *inference) {
    tc_type out;
    TC_TRY(check_network(inference, &out));
    TC_TRY(tc_yield(inference, &out));
    TC_TRY(tc_yield_opaque(inference));
    TC_TRY(tc_yield_like(inference, "pre_state"));
    return tc_yield_opaque(inference);
}

static tc_status infer_rnn_grad(tc_inference *inference) {
    const tc_input *states = tc_call_list(inference->call, "pre_state");
    tc_type out;
    if (tc_call_int(inference->call, "is_test"))
        return tc_fail(inference->error, "with is_test it keeps nothing for a gradient");
    TC_TRY(check_network(inference, &out));
    TC_TRY(check_type(inference, "out", 0, out));
    TC_TRY(check_type(inference, "out_grad", 0, out));
    TC_TRY(check_count(inference, "state_grad", states->count));
    for (int32_t i = 0; i < states->count; i++)
        TC_TRY(check_type(inference, "state_grad", i, states->tensors[i]->type));
    TC_TRY(tc_yield_like(inference, "x"));
    TC_TRY(tc_yield_like(inference, "pre_state"));
    return tc_yield_like(inference, "weight_list");
}

const tc_op tc_rnn_ops[] = {
    {
        .name = "rnn",
        .inputs = {{"x"},
                   {"pre_state", TC_LIST},
                   {"weight_list", TC_LIST},
                   {"sequence_length", TC_OPTIONAL | TC_NO_GRAD},
                   {"dropout_state_in", TC_NO_GRAD}},
        .attrs = {{"dropout_prob", TC_ATTR_FLOAT},
                  {"is_bidirec", TC_ATTR_BOOL},
                  {"input_size", TC_ATTR_INT, 0, 10},
                  {"hidden_size", TC_ATTR_INT, 0, 100},
                  {"num_layers", TC_ATTR_INT, 0, 1},
                  {"mode", TC_ATTR_STRING, .text = "RNN_TANH",
                   .choices = "RNN_TANH RNN_RELU LSTM GRU"},
                  {"seed", TC_ATTR_INT},
                  {"is_test", TC_ATTR_BOOL}},
        .outputs = {{"out"},
                    {"dropout_state_out", TC_OPAQUE, .view = "dropout_state_in"},
                    {"state", TC_LIST, .like = "pre_state"},
                    {"reserve", TC_OPAQUE}},
        .dtypes = TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64),
        .traits = TC_ROUNDS | TC_SUMS | TC_NO_SCALARS | TC_FIXED_RANK | TC_CHECKS_DATA |
                  TC_MATRIX_PRODUCT,
        .infer = infer_rnn,
        .vjp = {"rnn_grad",
                {{"x"},
                 {"pre_state", TC_LIST},
                 {"weight_list", TC_LIST},
                 {"sequence_length", TC_OPTIONAL | TC_NO_GRAD},
                 {"out"},
                 {"dropout_state_out"},
                 {"reserve"},
                 {"out_grad"},
                 {"state_grad", TC_LIST}},
                .rule = 7,
                .infer = infer_rnn_grad},
        .rules =
            {"x is a batch of sequences, with time first. Each of `num_layers` layers runs over it "
             "forward, and with `is_bidirec` also backward. Run r, counted layer by layer, starts "
             "from h = pre_state[0][r], in an LSTM also from c = pre_state[1][r], and ends in "
             "`state` likewise. A layer's output is h after each step, with the directions side by "
             "side. That is the next layer's input, and out for the last.",
             "A step on the input v has a = W·v + b and u = U·h + d, each cut into gates. "
             "RNN_TANH and RNN_RELU: h = tanh or relu of a + u. LSTM: of a + u, the gates i, f, o "
             "are the sigmoids of parts 0, 1, 3, and g is the tanh of part 2; c = f·c + i·g, and h "
             "= o·tanh(c). GRU: r and z are the sigmoids of parts 0 and 1 of a + u, n = tanh(a2 + "
             "r·u2), and h = z·h + (1 - z)·n or n + z·(h - n). A sigmoid is 1 / (1 + e^-x), and "
             "tanh may be 2·sigmoid(2x) - 1. N13 also applies to h and to the gates' gradients.",
             "`mode` is RNN_TANH, RNN_RELU, LSTM or GRU. `input_size`, `hidden_size` and "
             "`num_layers` are at least 1. The spec does not define one above 2^26.",
             "x is [steps, batch, `input_size`]. pre_state has one tensor, or two in an LSTM, of "
             "[runs, batch, `hidden_size`]. weight_list has W and U of each run, and then b and d "
             "of each, with `hidden_size` rows per gate. All have one dtype. sequence_length is "
             "int32 [batch].",
             "A sequence has only as many steps as sequence_length says, which is from 0 to "
             "`steps`. A backward run starts at its end, and past that out is 0. Kernels mask by "
             "multiplying, so nothing is judged if such a call has Inf or NaN in an input.",
             "Dropout acts only between layers, and not with `is_test`. The spec does not define a "
             "call in which it would, with a `dropout_prob` other than 0. So `seed` and "
             "dropout_state_in change nothing.",
             "The gradients are those of the chain rule, with each activation's as in its own op "
             "and every sum in any order. Past a sequence's end out_grad has no effect, and x_grad "
             "is 0. The spec does not define the gradient of a call with `is_test`."},
    },
    {0},
};

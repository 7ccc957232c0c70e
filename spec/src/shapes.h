/* What a catalogue entry's shape function is written with. The SDK keeps its results by what it
 * may read of a call: see the signatures in backends/sdk/src/recent.c. */
#ifndef TC_SHAPES_H
#define TC_SHAPES_H

#include <tc/compose.h>
#include <tc/infer.h>
#include <tc/vjp.h>

#include <inttypes.h>

struct tc_inference {
    const tc_op *op;
    const tc_call *call;
    tc_arena *arena;
    tc_error *error;
    tc_types outputs;
};

/* Marks the error that is already set as a breach of `rule`. */
void tc_cite(tc_inference *inference, tc_error_kind kind, const char *rule);

/* The id of one of the op's own rules. */
const char *tc_own_rule(const tc_inference *inference, int number);

#define tc_refuse_as(inference, kind, rule, ...)                                                   \
    (tc_error_printf((inference)->error, __VA_ARGS__), tc_cite(inference, kind, rule), TC_INVALID)
/* Refuses the call with InvalidArgument, by the op's own rule `number`. */
#define tc_refuse(inference, number, ...)                                                          \
    tc_refuse_as(inference, TC_INVALID_ARGUMENT, tc_own_rule(inference, number), __VA_ARGS__)

/* The type of the op's first input. */
const tc_type *tc_first_type(const tc_inference *inference);
const char *tc_show(const tc_inference *inference, const tc_type *type);

/* Appends `count` outputs of one type. */
tc_status tc_yield_many(tc_inference *inference, const tc_type *type, int64_t count);
tc_status tc_yield(tc_inference *inference, const tc_type *type);

/* Appends an output that is opaque (rule T13). */
tc_status tc_yield_opaque(tc_inference *inference);

/* Refuses, by the op's rule `number`, a string attribute that is none of its choices. */
tc_status tc_check_choice(tc_inference *inference, int number, const char *name);
/* Refuses, by the op's rule `number`, an input that is given and is not `expected`, which learns
 * the lengths that it tells. */
tc_status tc_check_input(tc_inference *inference, int number, const char *name, tc_type *expected);
/* Refuses, by the op's rule `number`, an axis outside [-rank, rank). */
tc_status tc_check_axis(tc_inference *inference, int number, int64_t axis, int rank);
/* Starts a type of the given rank with every dimension unknown. */
tc_status tc_unknown_type(tc_inference *inference, tc_dtype dtype, int64_t rank, tc_type *type);

/* Joins what two dimensions tell of one length. False if they disagree. */
bool tc_merge_dim(int64_t *dim, int64_t other);
/* The same for every dimension, and false too if the ranks differ. */
bool tc_merge_shape(tc_type *type, const tc_type *other);
/* Rule T6. The result has the dtype of `a`. False if the shapes do not broadcast. */
bool tc_broadcast(const tc_type *a, const tc_type *b, tc_type *result);
tc_type tc_without_dim(const tc_type *type, int axis);

/* Shape functions that many ops share. */
tc_status tc_infer_same(tc_inference *inference);
tc_status tc_infer_broadcast(tc_inference *inference);
tc_status tc_infer_gradient(tc_inference *inference);

/* Rules T7 and T8: the dtype in which the op is computed. */
tc_status tc_promoted_dtype(tc_inference *inference, tc_dtype *dtype);

/* ---- vjp.c: what a derivative is written with ---- */

/* The call that the op's VJP rule describes, still without outputs. */
tc_call *tc_vjp_call(tc_derivation *d);
/* Runs or records a call, and gives its outputs. */
const tc_tensor **tc_derive_all(tc_derivation *d, tc_call *call);

/* The last input of the gradient call is the gradient g of the forward op's output. */
void tc_second_of_linear(tc_derivation *d);
void tc_second_of_bilinear(tc_derivation *d);

/* The first output of a call of `op` with its default attributes. */
const tc_tensor *tc_derive(tc_derivation *d, const char *op, const tc_tensor *const *inputs);
#define TC_DERIVE(d, op, ...) tc_derive(d, op, (const tc_tensor *[TC_MAX_PORTS]){__VA_ARGS__})
/* Output `index` alone of the gradient op that is being differentiated, on other inputs. */
const tc_tensor *tc_derive_again(tc_derivation *d, int32_t index, const tc_tensor *const *inputs);
#define TC_AGAIN(d, index, ...)                                                                    \
    tc_derive_again(d, index, (const tc_tensor *[TC_MAX_PORTS]){__VA_ARGS__})
const tc_tensor *tc_derive_scaled(tc_derivation *d, const tc_tensor *x, double scale, double bias);
/* Either term may be NULL. */
const tc_tensor *tc_derive_sum(tc_derivation *d, const tc_tensor *a, const tc_tensor *b);

/* A family is a list of entries that ends with one that has no name. */
#define TC_FAMILIES(X)                                                                             \
    X("split", tc_split_ops)                                                                       \
    X("join", tc_join_ops)                                                                         \
    X("stacking", tc_stacking_ops)                                                                 \
    X("shape", tc_shape_ops)                                                                       \
    X("creation", tc_creation_ops)                                                                 \
    X("elementwise", tc_elementwise_ops)                                                           \
    X("activation", tc_activation_ops)                                                             \
    X("reduce", tc_reduce_ops)                                                                     \
    X("linalg", tc_linalg_ops)                                                                     \
    X("index", tc_index_ops)                                                                       \
    X("unary", tc_unary_ops)                                                                       \
    X("binary", tc_binary_ops)                                                                     \
    X("compare", tc_compare_ops)                                                                   \
    X("rearrange", tc_rearrange_ops)                                                               \
    X("slice", tc_slice_ops)                                                                       \
    X("gather", tc_gather_ops)                                                                     \
    X("scatter", tc_scatter_ops)                                                                   \
    X("scan", tc_scan_ops)                                                                         \
    X("conv", tc_conv_ops)                                                                         \
    X("pool", tc_pool_ops)                                                                         \
    X("einsum", tc_einsum_ops)                                                                     \
    X("norm", tc_norm_ops)                                                                         \
    X("loss", tc_loss_ops)                                                                         \
    X("optimizer", tc_optimizer_ops)                                                               \
    X("amp", tc_amp_ops)                                                                           \
    X("attention", tc_attention_ops)                                                               \
    X("rnn", tc_rnn_ops)                                                                           \
    X("interpolate", tc_interpolate_ops)                                                           \
    X("vision", tc_vision_ops)                                                                     \
    X("random", tc_random_ops)                                                                     \
    X("embedding", tc_embedding_ops)                                                               \
    X("sparse", tc_sparse_ops)

#define TC_DECLARE_FAMILY(name, entries) extern const tc_op entries[];
TC_FAMILIES(TC_DECLARE_FAMILY)

/* From the join family, for the ops that are defined by it. Both refuse by rules 2 and 3. */
tc_status tc_infer_concat(tc_inference *inference, const tc_type *types, int32_t count,
                          const tc_attr *axis);
tc_status tc_infer_stack(tc_inference *inference);

#endif

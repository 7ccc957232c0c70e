/* What the catalogue does not tell of an op. An op needs a hint only if the `generated` test says
 * so. */
#ifndef TC_HINTS_H
#define TC_HINTS_H

#include "fuzz/sketch.h"

typedef struct tc_hint {
    const char *op;
    void (*apply)(tc_sketch *s, tc_proposal *p);
} tc_hint;

/* Each ends with {0}. */
extern const tc_hint tc_embedding_hints[], tc_unary_hints[], tc_binary_hints[], tc_creation_hints[],
    tc_rearrange_hints[], tc_slice_hints[], tc_gather_hints[], tc_conv_hints[], tc_einsum_hints[],
    tc_norm_hints[], tc_loss_hints[], tc_optimizer_hints[], tc_attention_hints[], tc_rnn_hints[],
    tc_interpolate_hints[], tc_vision_hints[], tc_random_hints[];

/* The first operand of the input that has this name, or NULL if it is left out. */
tc_operand *tc_operand_at(const tc_proposal *p, const char *port);
/* Replaces that input's operands by `count` new tensors of one type, and gives the first. Pointers
 * to the other operands do not outlast this. */
tc_operand *tc_set_operands(tc_sketch *s, tc_proposal *p, const char *port, int32_t count,
                            tc_type type);

#endif

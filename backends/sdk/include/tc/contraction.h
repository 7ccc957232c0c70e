/* An einsum, or one of its gradients, as sums and one batch of matrix products on views. */
#ifndef TC_CONTRACTION_H
#define TC_CONTRACTION_H

#include <tc/geometry.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tc_factor {
    tc_tensor terms;    /* an input, with the axes that it alone has in front */
    tc_type kept;       /* what is left of `terms` when those are summed */
    tc_tensor matrices; /* the same as [batch, rows, columns]; without memory if it is no view */
} tc_factor;

typedef struct tc_contraction {
    bool is_zero;     /* a factor is empty, and nothing below is set */
    bool is_diagonal; /* `result` leaves out elements of the output, which are 0 */
    int factor_count; /* if 1, its sum is the product. In a gradient the second is conjugated */
    tc_factor factors[2];
    tc_tensor result;   /* a view of the output, to which `product` broadcasts */
    tc_type product;    /* with an axis for each letter */
    tc_tensor matrices; /* the same as row-major matrices; with memory if those are the output */
} tc_contraction;

/* For an output of einsum or einsum_grad that is wanted. */
tc_contraction tc_contraction_for(const tc_job *job, int32_t output);

#ifdef __cplusplus
}
#endif

#endif

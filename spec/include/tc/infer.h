/* Verification of a call, and inference of its outputs' shapes and dtypes. */
#ifndef TC_INFER_H
#define TC_INFER_H

#include <tc/catalogue.h>

/* The most outputs that a call may have (rule T1). */
#define TC_MAX_OUTPUTS 65536

typedef struct tc_types {
    int32_t count;
    tc_type *items;
} tc_types;

/* What is unknown going in (a dimension, an attribute still in its tensor) is assumed valid.
 * TC_INVALID: the call breaks error->rule. TC_UNSUPPORTED: the spec does not define the call. */
tc_status tc_infer(const tc_call *call, tc_arena *arena, tc_types *outputs, tc_error *error);

#endif

/* Types, shapes and strides. */
#ifndef TC_TENSOR_H
#define TC_TENSOR_H

#include <tc/arena.h>
#include <tc/dtype.h>

/* Rule T1. It keeps every count of bytes within an int64_t. */
#define TC_MAX_ELEMENTS (INT64_C(1) << 48)
/* What a case may hold in one tensor. */
#define TC_MAX_TENSOR_ELEMENTS (INT64_C(1) << 26)

/* A dtype, a rank and dimensions that rule T1 allows. Unknown dimensions count as 1. */
bool tc_type_is_within_limits(const tc_type *type);
bool tc_type_is_known(const tc_type *type);
bool tc_type_equal(const tc_type *a, const tc_type *b);
/* Equal but for dimensions that either leaves unknown. */
bool tc_type_compatible(const tc_type *a, const tc_type *b);

/* The product of dimensions [from, to), which must be known. */
int64_t tc_extent(const tc_type *type, int from, int to);
int64_t tc_numel(const tc_type *type);
size_t tc_bytes(const tc_type *type);

/* "float32[2,?]" */
const char *tc_type_text(tc_arena *arena, const tc_type *type);

/* An axis in [-rank, rank) as one in [0, rank); 0 for rank 0. */
static inline int tc_axis(int64_t axis, int rank) {
    return rank == 0 ? 0 : (int)(axis < 0 ? axis + rank : axis);
}

/* A row-major tensor at the start of `memory`. */
tc_tensor tc_tensor_of(const tc_type *type, void *memory);
/* The same in place, which saves a copy. `type` may be the tensor's own. */
void tc_tensor_init(tc_tensor *tensor, const tc_type *type, void *memory);
/* The type and the LoD of a tensor, without its elements. */
tc_tensor tc_outline_of(const tc_tensor *tensor);
bool tc_is_contiguous(const tc_tensor *tensor);

/* Elements from the first to just past the last one that the strides reach. */
int64_t tc_span(const tc_tensor *tensor);
/* Where row-major element `index` lies, in elements from the first. */
int64_t tc_position(const tc_tensor *tensor, int64_t index);

/* Rule T12, for a tensor of rank 1 or more. The count may be unknown. The start of sequence
 * `count` is the end of the last. */
int64_t tc_sequence_count(const tc_tensor *tensor);
int64_t tc_sequence_start(const tc_tensor *tensor, int64_t sequence);

#endif

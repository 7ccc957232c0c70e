#include <tc/tensor.h>

#include <inttypes.h>
#include <string.h>

bool tc_type_is_within_limits(const tc_type *type) {
    if (!tc_dtype_exists(type->dtype) || type->rank < 0 || type->rank > TC_MAX_RANK)
        return false;
    int64_t product = 1; /* zeros are passed over, so that strides cannot overflow either */
    for (int i = 0; i < type->rank; i++) {
        int64_t dim = type->shape[i];
        if (dim < TC_UNKNOWN_DIM || __builtin_mul_overflow(product, dim > 0 ? dim : 1, &product) ||
            product > TC_MAX_ELEMENTS)
            return false;
    }
    return true;
}

bool tc_type_is_known(const tc_type *type) {
    for (int i = 0; i < type->rank; i++)
        if (type->shape[i] == TC_UNKNOWN_DIM)
            return false;
    return true;
}

static bool types_match(const tc_type *a, const tc_type *b, bool unknown_matches) {
    if (a->dtype != b->dtype || a->rank != b->rank)
        return false;
    for (int i = 0; i < a->rank; i++) {
        bool unknown = a->shape[i] == TC_UNKNOWN_DIM || b->shape[i] == TC_UNKNOWN_DIM;
        if (a->shape[i] != b->shape[i] && !(unknown && unknown_matches))
            return false;
    }
    return true;
}

bool tc_type_equal(const tc_type *a, const tc_type *b) {
    return types_match(a, b, false);
}

bool tc_type_compatible(const tc_type *a, const tc_type *b) {
    return types_match(a, b, true);
}

int64_t tc_extent(const tc_type *type, int from, int to) {
    int64_t product = 1;
    for (int i = from; i < to; i++)
        product *= type->shape[i];
    return product;
}

int64_t tc_numel(const tc_type *type) {
    return tc_extent(type, 0, type->rank);
}

size_t tc_bytes(const tc_type *type) {
    return (size_t)tc_numel(type) * tc_dtype_size(type->dtype);
}

const char *tc_type_text(tc_arena *arena, const tc_type *type) {
    tc_text text = {.arena = arena};
    tc_text_printf(&text, "%s[", tc_dtype_name(type->dtype));
    for (int i = 0; i < type->rank && i < TC_MAX_RANK; i++) {
        if (type->shape[i] == TC_UNKNOWN_DIM)
            tc_text_printf(&text, "%s?", i ? "," : "");
        else
            tc_text_printf(&text, "%s%" PRId64, i ? "," : "", type->shape[i]);
    }
    tc_text_printf(&text, "]");
    return text.data;
}

_Static_assert(sizeof(tc_tensor) == offsetof(tc_tensor, lod_count) + sizeof(int64_t),
               "tc_tensor_init must set every field");

/* Field by field, since gcc clears a struct this large with an instruction that is slow to start.
 */
void tc_tensor_init(tc_tensor *tensor, const tc_type *type, void *memory) {
    tensor->size = sizeof *tensor;
    tensor->type = *type;
    memset(tensor->strides, 0, sizeof tensor->strides);
    tensor->memory = memory;
    tensor->offset = 0;
    tensor->lod = NULL;
    tensor->lod_count = 0;
    int64_t stride = 1;
    for (int i = type->rank - 1; i >= 0; i--) {
        tensor->strides[i] = stride;
        stride *= type->shape[i] > 0 ? type->shape[i] : 1;
    }
}

tc_tensor tc_tensor_of(const tc_type *type, void *memory) {
    tc_tensor tensor;
    tc_tensor_init(&tensor, type, memory);
    return tensor;
}

tc_tensor tc_outline_of(const tc_tensor *tensor) {
    tc_tensor outline = tc_tensor_of(&tensor->type, NULL);
    outline.lod = tensor->lod;
    outline.lod_count = tensor->lod_count;
    return outline;
}

int64_t tc_sequence_count(const tc_tensor *tensor) {
    return tensor->lod ? tensor->lod_count - 1 : tensor->type.shape[0];
}

int64_t tc_sequence_start(const tc_tensor *tensor, int64_t sequence) {
    return tensor->lod ? tensor->lod[sequence] : sequence;
}

bool tc_is_contiguous(const tc_tensor *tensor) {
    int64_t stride = 1;
    for (int i = tensor->type.rank - 1; i >= 0; i--) {
        if (tensor->type.shape[i] != 1 && tensor->strides[i] != stride)
            return tc_numel(&tensor->type) == 0;
        stride *= tensor->type.shape[i];
    }
    return true;
}

int64_t tc_span(const tc_tensor *tensor) {
    int64_t count = tc_numel(&tensor->type);
    return count ? tc_position(tensor, count - 1) + 1 : 0;
}

int64_t tc_position(const tc_tensor *tensor, int64_t index) {
    int64_t position = 0;
    for (int i = tensor->type.rank - 1; i >= 0 && index; i--) {
        position += index % tensor->type.shape[i] * tensor->strides[i];
        index /= tensor->type.shape[i];
    }
    return position;
}

/* Declines every call, with a digest of its first input as the reason: of the elements, the strides
 * and the LoD. So a report records the data that each case generated. */
#include <tc/backend.h>

#include <inttypes.h>
#include <stdio.h>

static uint64_t fnv(uint64_t digest, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        digest = (digest ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001B3);
    return digest;
}

static tc_status testify(void *context, const tc_call *call, tc_error *error) {
    static const size_t sizes[] = {1, 1, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
    uint64_t digest = UINT64_C(0xCBF29CE484222325);
    for (int32_t k = 0; call->input_count && k < call->inputs[0].count; k++) {
        const tc_tensor *x = call->inputs[0].tensors[k];
        size_t size = sizes[x->type.dtype];
        int64_t count = 1;
        for (int d = 0; d < x->type.rank; d++)
            count *= x->type.shape[d];
        for (int64_t i = 0; i < count; i++) {
            int64_t position = 0, rest = i;
            for (int d = x->type.rank - 1; d >= 0; rest /= x->type.shape[d--])
                position += rest % x->type.shape[d] * x->strides[d];
            digest = fnv(digest, (const char *)tc_data(x) + (size_t)position * size, size);
        }
        digest = fnv(digest, x->strides, (size_t)x->type.rank * sizeof *x->strides);
        digest = fnv(digest, x->lod, (size_t)x->lod_count * sizeof *x->lod);
    }
    snprintf(error->message, sizeof error->message, "digest %016" PRIx64, digest);
    return TC_UNSUPPORTED;
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    static const tc_backend witness = {sizeof witness,    TC_ABI_VERSION,      TC_STRIDED_INPUTS,
                                       .name = "witness", .supports = testify, .run = testify};
    *backend = &witness;
    return TC_OK;
}

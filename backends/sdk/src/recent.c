/* Inference is a function of a call's signature, so a valid call's results can be kept under it.
 * Each cache has one place per hash, where the later entry wins. */
#include "recent.h"

#include <tc/infer.h>

#include <string.h>

typedef struct tc_recent_kernel recent_kernel;
typedef struct tc_recent_call recent_call;

enum {
    MOST_WORDS = TC_COUNT(((recent_call *)0)->signature),
    MOST_OUTPUTS = TC_COUNT(((recent_call *)0)->types)
};

static size_t place_of(uint64_t hash, size_t places) {
    return (hash * UINT64_C(0x9E3779B97F4A7C15) >> 32) % places;
}

const tc_kernel *tc_find_kernel(const tc_sdk *sdk, const char *op, tc_dtypes dtypes) {
    for (const tc_kernel *const *table = sdk->kernels; *table; table++)
        for (const tc_kernel *kernel = *table; kernel->op; kernel++)
            if ((kernel->dtypes & dtypes) && strcmp(kernel->op, op) == 0)
                return kernel;
    return NULL;
}

static const tc_kernel *recall_kernel(tc_sdk *sdk, const tc_op *op, tc_dtype dtype) {
    recent_kernel *recent =
        &sdk->recent.kernels[place_of((uintptr_t)op + dtype, TC_COUNT(sdk->recent.kernels))];
    if (recent->op != op || recent->dtype != dtype)
        *recent = (recent_kernel){op, dtype, tc_find_kernel(sdk, op->name, TC_ONLY(dtype))};
    return recent->kernel;
}

/* ---- Signatures: all that inference can read of a call. Each list follows its length. ---- */

/* Each function is compiled twice: to write a signature, and to compare a call with one. */
#define INLINE static inline __attribute__((always_inline))

typedef struct signature {
    uint64_t *words;
    bool compares;
    size_t length;
    uint64_t hash, difference;
} signature;

INLINE bool has_room(const signature *s, size_t words) {
    return s->length + words <= MOST_WORDS;
}

INLINE void sign(signature *s, uint64_t word) {
    if (s->compares) {
        s->difference |= s->words[s->length++] ^ word;
    } else {
        s->words[s->length++] = word;
        s->hash = 33 * s->hash + word;
    }
}

static uint64_t pair(int32_t high, int32_t low) {
    return (uint64_t)(uint32_t)high << 32 | (uint32_t)low;
}

static uint64_t bits_of(double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* Each of these is false for what no signature holds. */
INLINE bool sign_input(signature *s, const tc_input *input) {
    if (!has_room(s, 1))
        return false;
    sign(s, (uint64_t)input->count);
    for (int32_t i = 0; i < input->count; i++) {
        const tc_type *type = &input->tensors[i]->type;
        if (input->tensors[i]->lod || !has_room(s, (size_t)1 + (uint32_t)type->rank))
            return false;
        sign(s, pair(type->dtype, type->rank));
        for (int d = 0; d < type->rank; d++)
            sign(s, (uint64_t)type->shape[d]);
    }
    return true;
}

INLINE bool sign_attribute(signature *s, const tc_attr *attr) {
    if (attr->text || attr->texts || attr->reals || attr->imags ||
        !has_room(s, (size_t)3 + (uint32_t)attr->count))
        return false;
    sign(s, pair(attr->kind, attr->count));
    sign(s, bits_of(attr->real));
    sign(s, bits_of(attr->imag));
    for (int32_t i = 0; attr->kind <= TC_ATTR_DTYPE && i < attr->count; i++)
        sign(s, (uint64_t)attr->ints[i]);
    return true;
}

/* Inference also reads a table's settings, and in place it asks which inputs are one tensor. */
INLINE bool sign_call(signature *s, const tc_op *op, const tc_call *call) {
    bool signs =
        op && !(op->traits & TC_ON_TABLE) && !call->inplace && call->output_count <= MOST_OUTPUTS;
    sign(s, (uintptr_t)op);
    sign(s, (uint64_t)call->output_count);
    for (int32_t i = 0; signs && i < call->input_count; i++)
        signs = sign_input(s, &call->inputs[i]);
    for (int32_t i = 0; signs && i < call->attr_count; i++)
        signs = sign_attribute(s, call->attrs[i]);
    return signs;
}

/* ---- Admission ---- */

static tc_status verify(tc_sdk *sdk, const tc_op *op, tc_job *job, const tc_kernel **kernel) {
    const tc_call *call = job->call;
    tc_types types;
    TC_TRY(tc_infer(call, job->arena, &types, job->error));
    *kernel = recall_kernel(sdk, op, tc_call_dtype(call));
    if (!*kernel || types.count != call->output_count)
        return tc_fail(job->error, "no kernel gives %d outputs of %s", call->output_count,
                       call->op);
    job->types = types.items;
    return TC_OK;
}

static bool is_like(recent_call *recent, const tc_op *op, const tc_call *call) {
    signature s = {recent->signature, .compares = true};
    return sign_call(&s, op, call) && !s.difference && s.length == recent->length;
}

static tc_status recall(const recent_call *recent, tc_job *job, const tc_kernel **kernel) {
    *kernel = recent->kernel;
    job->types = recent->types;
    return TC_OK;
}

__attribute__((noinline)) static tc_status admit_by_hash(tc_sdk *sdk, const tc_op *op,
                                                         uint8_t *latest, tc_job *job,
                                                         const tc_kernel **kernel) {
    uint64_t words[MOST_WORDS];
    signature s = {words};
    if (!sign_call(&s, op, job->call))
        return verify(sdk, op, job, kernel);
    *latest = (uint8_t)place_of(s.hash, TC_COUNT(sdk->recent.calls));
    recent_call *recent = &sdk->recent.calls[*latest];
    if (recent->length == s.length &&
        memcmp(recent->signature, words, s.length * sizeof *words) == 0)
        return recall(recent, job, kernel);
    TC_TRY(verify(sdk, op, job, kernel));
    recent->length = s.length;
    memcpy(recent->signature, words, s.length * sizeof *words);
    recent->kernel = *kernel;
    for (int32_t i = 0; i < job->call->output_count; i++)
        recent->types[i] = job->types[i];
    return TC_OK;
}

/* A call is mostly like the last one of its op, which takes no hash to find. */
tc_status tc_admit(tc_sdk *sdk, const tc_op *op, tc_job *job, const tc_kernel **kernel) {
    uint8_t *latest = &sdk->recent.latest[place_of((uintptr_t)op, TC_COUNT(sdk->recent.latest))];
    recent_call *recent = &sdk->recent.calls[*latest];
    return is_like(recent, op, job->call) ? recall(recent, job, kernel)
                                          : admit_by_hash(sdk, op, latest, job, kernel);
}

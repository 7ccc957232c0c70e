/* Backends with a relaxation: variants where they declare it, and faults where they do not. */
#include "quirk.h"

#include <tc/catalogue.h>

#include <fenv.h>
#include <math.h>
#include <string.h>

#define FUNCTIONS "activation/* exp/* tanh/* sigmoid/* softmax/* *divide* cvm/*"

/* ---- Rule N12, by the processor's own mode ---- */

static tc_status flushing(tc_job *job) {
    fenv_t usual;
    fegetenv(&usual);
    fenv_t mode = usual;
#ifdef __x86_64__
    mode.__mxcsr |= 0x8040; /* flush to zero, and denormals are zero */
#else
    mode.__fpcr |= 1U << 24;
#endif
    fesetenv(&mode);
    tc_status status = tc_sound_kernel(job);
    fesetenv(&usual);
    return status;
}

/* ---- Rule N13 ---- */

typedef struct cutting {
    tc_job *job;
    uint32_t nudge; /* added before the low bits are dropped */
} cutting;

static const tc_tensor *cut_to_tf32(void *context, const tc_tensor *tensor) {
    const cutting *c = context;
    tc_tensor *copy = tc_converted(c->job, tensor, tensor->type.dtype);
    uint32_t *bits = copy->memory;
    for (size_t i = 0; i < tc_bytes(&copy->type) / sizeof *bits; i++)
        if ((bits[i] & 0x7fffffff) < 0x7f800000)
            bits[i] = (bits[i] + c->nudge) & ~UINT32_C(0x1fff);
    return copy;
}

static tc_status on_tf32(tc_job *job, uint32_t nudge) {
    job->call = tc_call_map(job->call, job->arena, cut_to_tf32, &(cutting){job, nudge});
    return tc_sound_kernel(job);
}

static tc_status tf32_rounded(tc_job *job) {
    return on_tf32(job, 0x1000);
}

static tc_status tf32_truncated(tc_job *job) {
    return on_tf32(job, 0);
}

/* ---- Rule N15 ---- */

static tc_dtype narrow(tc_dtype dtype) {
    return dtype == TC_INT64        ? TC_INT32
           : dtype == TC_FLOAT64    ? TC_FLOAT32
           : dtype == TC_COMPLEX128 ? TC_COMPLEX64
                                    : dtype;
}

static const tc_tensor *narrowed(void *context, const tc_tensor *tensor) {
    tc_job *job = context;
    tc_dtype dtype = narrow(tensor->type.dtype);
    if (tensor->type.dtype == TC_INT64 && tc_call_dtype(job->call) != TC_INT64)
        return tensor; /* an index */
    if (tensor->memory)
        return tc_converted(job, tensor, dtype);
    tc_tensor *outline = tc_arena_copy(job->arena, tensor, sizeof *tensor);
    outline->type.dtype = dtype;
    return outline;
}

/* The indices that an op draws, or gives beside its values, stay whole. */
static tc_dtype held_in(const tc_call *call, int32_t output, tc_dtype dtype) {
    bool is_index = (tc_output_port(call, output)->flags & TC_NO_GRAD) ||
                    ((tc_op_find(call->op)->traits & TC_RANDOM) && tc_call_dtype(call) != dtype);
    return dtype == TC_INT64 && is_index ? dtype : narrow(dtype);
}

static tc_status in_32_bits(tc_job *job) {
    const tc_call *call = job->call;
    const tc_type *types = job->types;
    const tc_tensor **outputs = job->outputs;
    if (tc_call_dtype(call) == TC_INT64 && (tc_op_find(call->op)->inputs[0].flags & TC_INDEX))
        return tc_sound_kernel(job);
    tc_call *on_copies = tc_call_map(call, job->arena, narrowed, job);
    on_copies->inplace = false;
    job->call = on_copies;
    if (tc_makes_own_outputs(job)) {
        job->call = call;
        return tc_sound_kernel(job);
    }
    tc_type *narrow_types = TC_NEW(job->arena, tc_type, call->output_count);
    job->types = narrow_types;
    job->outputs = TC_NEW(job->arena, const tc_tensor *, call->output_count);
    for (int32_t i = 0; i < call->output_count; i++) {
        const tc_tensor *blank = tc_blank(job, &types[i], held_in(call, i, types[i].dtype));
        narrow_types[i] = blank->type;
        job->outputs[i] = outputs[i] ? blank : NULL;
    }
    tc_status status = tc_sound_kernel(job);
    for (int32_t i = 0; i < call->output_count && status == TC_OK; i++)
        if (outputs[i])
            status = tc_assign(job, outputs[i], job->outputs[i]);
    job->outputs = outputs;
    return status;
}

#define TF32(cut) .ops = "matmul matmul_grad", cut, TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_COMPLEX64)
#define FAST(side) .ops = "*", tc_plain_kernel, .style = {.fast = true, .push = (side)}

const tc_quirk tc_relaxed_variants[] = {
    {"flush-to-zero", "flushes subnormals", "*", .ops = "*", flushing,
     .relaxations = TC_FLUSH_TO_ZERO},
    {"tf32", "rounds factors to 11 bits", "*matmul* programs/*", TF32(tf32_rounded),
     .relaxations = TC_TF32},
    {"tf32-truncated", "cuts factors to 11 bits", "*matmul* programs/*", TF32(tf32_truncated),
     .relaxations = TC_TF32},
    {"fast-math-high", "fast functions that err upward", FUNCTIONS, FAST(1),
     .relaxations = TC_FAST_MATH},
    {"fast-math-low", "fast functions that err downward", FUNCTIONS, FAST(-1),
     .relaxations = TC_FAST_MATH},
    {"narrow-64", "holds 64-bit data in 32 bits", "*64* *128* clip/* one_hot/*", .ops = "*",
     in_32_bits, .relaxations = TC_NARROW_64},
    {0},
};

const tc_quirk tc_undeclared_relaxations[] = {
    {"undeclared-flush-to-zero", "flushes subnormals", "*multiply*", .ops = "*", flushing},
    {"undeclared-tf32", "rounds float32 factors to 11 bits", "matmul/*",
     "https://github.com/pytorch/pytorch/issues/53635", TF32(tf32_rounded)},
    {"undeclared-fast-math", "uses fast functions", "*exp*", .ops = "exp", tc_plain_kernel,
     .style = {.fast = true}},
    {"undeclared-narrow-64", "holds 64-bit data in 32 bits", "add/* elementwise/*add*", .ops = "*",
     in_32_bits},
    {0},
};

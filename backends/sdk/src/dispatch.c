#include "recent.h"

#include <tc/compose.h>
#include <tc/infer.h>

#include <stdalign.h>
#include <stdio.h>

/* A job with what the SDK keeps about it. */
typedef struct dispatch {
    tc_job job;
    tc_sdk *sdk;
    const tc_call *original; /* the host knows the call by this address */
    tc_status status;        /* of the callbacks, which cannot return one */
    const tc_tensor **scratch;
    size_t scratch_count;
} dispatch;

/* ---- What a kernel may ask for ---- */

static tc_status made(tc_job *job, const tc_tensor *tensor, const tc_type *type) {
    return tensor
               ? TC_OK
               : tc_fail(job->error, "the host gave no tensor %s", tc_type_text(job->arena, type));
}

const tc_tensor *tc_job_result(const tc_job *job, const char *name) {
    int32_t index = tc_output_index(job->call, name);
    return index >= 0 ? job->outputs[index] : NULL;
}

tc_status tc_job_output(tc_job *job, int32_t index, const tc_type *type) {
    const tc_call *call = ((dispatch *)job)->original;
    job->outputs[index] = call->host->output(call, index, type);
    return made(job, job->outputs[index], type);
}

tc_status tc_job_view(tc_job *job, int32_t index, const tc_tensor *base, const int64_t *strides,
                      int64_t first) {
    const tc_call *call = ((dispatch *)job)->original;
    tc_tensor row_major = tc_tensor_of(&job->types[index], NULL);
    job->outputs[index] = call->host->view(call, index, base, &row_major.type,
                                           strides ? strides : row_major.strides, first);
    return made(job, job->outputs[index], &row_major.type);
}

tc_status tc_job_scratch(tc_job *job, const tc_type *type, const tc_tensor **scratch) {
    dispatch *d = (dispatch *)job;
    *scratch = d->original->host->allocate(d->original, type);
    if (*scratch)
        TC_PUSH(job->arena, d->scratch, d->scratch_count, *scratch);
    return made(job, *scratch, type);
}

tc_status tc_job_scratch_bytes(tc_job *job, size_t bytes, void **address) {
    enum { ALIGNMENT = 64 };
    const tc_tensor *scratch;
    TC_TRY(tc_job_scratch(job, &(tc_type){TC_UINT8, 1, {(int64_t)bytes + ALIGNMENT}}, &scratch));
    char *start = tc_data(scratch);
    *address = start + (-(uintptr_t)start % ALIGNMENT);
    return TC_OK;
}

tc_status tc_job_row_major(tc_job *job, const tc_tensor *input, const tc_tensor **result) {
    dispatch *d = (dispatch *)job;
    *result = input;
    if (!input->memory || tc_is_contiguous(input))
        return TC_OK;
    TC_TRY(tc_job_scratch(job, &input->type, result));
    TC_TRY(d->sdk->copy(job, *result, input));
    if (input->lod) {
        tc_tensor *with_lod = tc_arena_copy(job->arena, *result, sizeof **result);
        with_lod->lod = input->lod;
        with_lod->lod_count = input->lod_count;
        *result = with_lod;
    }
    return TC_OK;
}

tc_status tc_job_refuse(tc_job *job, tc_error_kind kind, int number, const char *message) {
    const tc_op *op = tc_op_find(job->call->op);
    tc_error_printf(job->error, "%s", message);
    job->error->kind = kind;
    snprintf(job->error->rule, sizeof job->error->rule, "%s.%d",
             (op->forward ? op->forward : op)->name, number);
    return TC_INVALID;
}

/* ---- Running a kernel ---- */

static const tc_tensor *row_major(void *context, const tc_tensor *tensor) {
    dispatch *d = context;
    const tc_tensor *result = tensor;
    if (d->status == TC_OK)
        d->status = tc_job_row_major(&d->job, tensor, &result);
    return d->status == TC_OK ? result : tensor;
}

static const void *read_on_host(void *context, const tc_tensor *tensor) {
    dispatch *d = context;
    const tc_memory *memory = d->sdk->backend.memory;
    tensor = row_major(d, tensor);
    if (!memory)
        return d->status == TC_OK ? tc_data(tensor) : NULL;
    size_t bytes = tc_bytes(&tensor->type);
    void *data = tc_arena_alloc(d->job.arena, bytes);
    if (d->status == TC_OK)
        d->status = memory->wait(d->sdk->backend.context, d->job.error);
    if (d->status == TC_OK && bytes)
        d->status = memory->download(d->sdk->backend.context, tensor->memory, tensor->offset, data,
                                     bytes, d->job.error);
    return d->status == TC_OK ? data : NULL;
}

tc_status tc_job_read(tc_job *job, const tc_tensor *tensor, const void **data) {
    *data = read_on_host(job, tensor);
    return ((dispatch *)job)->status;
}

/* Runs a kernel on row-major copies. In place it overwrites the copy, which is then copied back. */
static tc_status run_row_major(dispatch *d, const tc_kernel *kernel) {
    tc_job *job = &d->job;
    job->call = tc_call_map(job->call, job->arena, row_major, d);
    TC_TRY(d->status);
    for (int32_t i = 0; i < job->call->output_count; i++)
        if (job->outputs[i] && !tc_is_contiguous(job->outputs[i]))
            job->outputs[i] = tc_inplace_target(job->call, i);
    TC_TRY(kernel->run(job));
    for (int32_t i = 0; i < job->call->output_count; i++) {
        const tc_tensor *target = tc_inplace_target(d->original, i);
        if (target && !tc_is_contiguous(target))
            TC_TRY(d->sdk->copy(job, target, job->outputs[i]));
    }
    return TC_OK;
}

static bool has_lods(const tc_call *call) {
    for (int32_t i = 0; i < call->input_count; i++)
        for (int32_t j = 0; j < call->inputs[i].count; j++)
            if (call->inputs[i].tensors[j]->lod)
                return true;
    return false;
}

static void pass_on_lods(const dispatch *d) {
    const tc_call *call = d->original;
    for (int32_t i = 0; i < call->output_count; i++) {
        const tc_tensor *source = d->job.outputs[i] ? tc_lod_source(call, i) : NULL;
        if (source && source->lod)
            call->host->set_lod(call, i, source->lod, source->lod_count);
    }
}

/* Gives the job its call with every attribute known, and named by the catalogue's own string, which
 * the catalogue finds fastest. False if an attribute cannot be read. */
static bool complete_call(dispatch *d, const tc_op *op) {
    const tc_call *given = d->job.call = d->original;
    if (!given->attr_count && (!op || given->op == op->name))
        return true;
    tc_call *call = given->attr_count ? tc_call_map(given, d->job.arena, NULL, NULL)
                                      : tc_arena_copy(d->job.arena, given, sizeof *given);
    d->job.call = call;
    call->op = op ? op->name : call->op;
    return tc_call_resolve(call, d->job.arena, read_on_host, d);
}

static tc_status run_job(dispatch *d) {
    tc_job *job = &d->job;
    const tc_op *op = tc_op_find(d->original->op);
    if (!complete_call(d, op))
        return d->status;
    const tc_call *call = job->call;
    const tc_kernel *kernel;
    TC_TRY(tc_admit(d->sdk, op, job, &kernel));
    job->detail = kernel->detail;
    job->outputs = TC_NEW(job->arena, const tc_tensor *, call->output_count);

    bool own_outputs = kernel->flags & TC_KERNEL_OWN_OUTPUTS;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no unknown op is admitted */
    bool has_work = own_outputs || (op->traits & TC_CHECKS_DATA);
    for (int32_t i = 0; i < call->output_count && !own_outputs; i++) {
        if (!call->wanted[i])
            continue;
        TC_TRY(tc_job_output(job, i, &job->types[i]));
        has_work = has_work || tc_numel(&job->types[i]) > 0;
    }
    if (has_work)
        TC_TRY(kernel->flags & TC_KERNEL_STRIDED ? kernel->run(job) : run_row_major(d, kernel));
    if (has_lods(call))
        pass_on_lods(d);
    return TC_OK;
}

/* ---- The backend's functions ---- */

static tc_status run(void *context, const tc_call *call, tc_error *error) {
    tc_sdk *sdk = context;
    alignas(max_align_t) char room[256];
    tc_arena arena;
    tc_arena_start(&arena, room, sizeof room);
    dispatch d; /* in pieces, since gcc is slow to clear a struct this large */
    d.job = (tc_job){.context = sdk->context, .arena = &arena, .error = error};
    d.sdk = sdk;
    d.original = call;
    d.status = TC_OK;
    d.scratch = NULL;
    d.scratch_count = 0;
    tc_status status = run_job(&d);
    for (size_t i = 0; i < d.scratch_count; i++)
        call->host->release(call, d.scratch[i]);
    tc_arena_free(&arena);
    return status;
}

static tc_status supports(void *context, const tc_call *call, tc_error *error) {
    if (tc_needs_promotion(call))
        return tc_unsupported(error, "%s takes its inputs already promoted", call->op);
    tc_dtype dtype = tc_call_dtype(call);
    bool nothing_to_compute = call->output_count == 0; /* as in every invalid call */
    if (!tc_find_kernel(context, call->op, nothing_to_compute ? TC_ALL_DTYPES : TC_ONLY(dtype)))
        return tc_unsupported(error, "there is no %s kernel for %s", call->op,
                              tc_dtype_name(dtype));
    return TC_OK;
}

static tc_status infer(void *context, const tc_call *call, tc_type *outputs, tc_error *error) {
    (void)context;
    tc_arena arena = {0};
    tc_types types;
    tc_status status = tc_infer(call, &arena, &types, error);
    for (int32_t i = 0; i < types.count && i < call->output_count; i++)
        outputs[i] = types.items[i];
    tc_arena_free(&arena);
    return status;
}

const tc_backend *tc_sdk_backend(tc_sdk *sdk) {
    static const tc_checks checks = {.size = sizeof checks, .by_sdk = true, .infer = infer};
    tc_backend *backend = &sdk->backend;
    backend->size = sizeof *backend;
    backend->abi_version = TC_ABI_VERSION;
    backend->flags |= sdk->copy ? TC_STRIDED_INPUTS : 0;
    backend->context = sdk;
    backend->supports = supports;
    backend->run = run;
    backend->checks = &checks;
    backend->autograd = backend->autograd ? backend->autograd : &tc_sdk_autograd;
    return backend;
}

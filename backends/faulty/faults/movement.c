/* Faults of shapes, strides and indexing. */
#include "quirk.h"

#include <tc/geometry.h>

#include <stdlib.h>
#include <string.h>

/* ---- Splits and joins ---- */

static const tc_input *pieces(const tc_job *job) {
    return &job->call->inputs[0];
}

static tc_status concat_asserts_on_empty(tc_job *job) {
    for (int32_t i = 0; i < pieces(job)->count; i++)
        if (tc_numel(&pieces(job)->tensors[i]->type) == 0)
            abort();
    return tc_sound_kernel(job);
}

static tc_status split_needs_a_dimension(tc_job *job) {
    return job->types[0].rank ? tc_sound_kernel(job) : tc_fail(job->error, "dims is empty");
}

static tc_status concat_keeps_a_negative_axis(tc_job *job) {
    if (tc_call_int(job->call, "axis") < 0)
        abort();
    return tc_sound_kernel(job);
}

static tc_status concat_binds_8_buffers(tc_job *job) {
    return pieces(job)->count > 8 ? tc_fail(job->error, "too many buffers") : tc_sound_kernel(job);
}

static tc_status supports_less(void *context, const tc_call *call, tc_error *error) {
    if (strcmp(call->op, "concat_grad") == 0 && tc_dtype_size(tc_call_dtype(call)) == 2)
        return tc_unsupported(error, "no kernel is registered for this dtype");
    return tc_sound_backend()->supports(context, call, error);
}

static void concat_grad_lacks_16_bits(tc_backend *backend, tc_autograd *engine, tc_tables *tables) {
    (void)engine, (void)tables;
    backend->supports = supports_less;
}

static tc_status run_column_stack_as_hstack(void *context, const tc_call *call, tc_error *error) {
    const char *op = call->op;
    if (strcmp(op, "column_stack") == 0)
        ((tc_call *)call)->op = "hstack"; /* the host knows the call by its address */
    tc_status status = tc_sound_backend()->run(context, call, error);
    ((tc_call *)call)->op = op;
    return status;
}

static void column_stack_is_hstack(tc_backend *backend, tc_autograd *engine, tc_tables *tables) {
    (void)engine, (void)tables;
    backend->run = run_column_stack_as_hstack;
}

static tc_status infer_without_a_dtype(void *context, const tc_call *call, tc_type *outputs,
                                       tc_error *error) {
    TC_TRY(tc_sound_backend()->checks->infer(context, call, outputs, error));
    for (int32_t i = 0; i < call->output_count && strcmp(call->op, "unbind") == 0; i++)
        outputs[i].dtype = TC_FLOAT32; /* what an unset one reads as in Paddle */
    return TC_OK;
}

static void inference_sets_no_dtype(tc_backend *backend, tc_autograd *engine, tc_tables *tables) {
    static const tc_checks checks = {sizeof checks, false, infer_without_a_dtype};
    (void)engine, (void)tables;
    backend->checks = &checks;
}

/* ---- Strides, alignment and aliases ---- */

static tc_status in_place_is_not_copied_back(tc_job *job) {
    const tc_tensor *target = job->outputs[0];
    if (!tc_is_contiguous(target))
        job->outputs[0] = tc_blank(job, &target->type, target->type.dtype);
    return tc_sound_kernel(job);
}

static const tc_tensor *y_as_if_dense(void *context, const tc_tensor *tensor) {
    tc_job *job = context;
    tc_tensor dense = tc_tensor_of(&tensor->type, tc_data(tensor));
    return tensor == tc_call_tensor(job->call, "y")
               ? tc_arena_copy(job->arena, &dense, sizeof dense)
               : tensor;
}

static tc_status matmul_ignores_strides(tc_job *job) {
    job->call = tc_call_map(job->call, job->arena, y_as_if_dense, job);
    return tc_sound_kernel(job);
}

static tc_status matmul_stores_aligned_vectors(tc_job *job) {
    if (tc_numel(job->types) >= 4 && (uintptr_t)tc_data(job->outputs[0]) % 16)
        abort();
    return tc_sound_kernel(job);
}

static tc_status add_starts_with_y(tc_job *job) {
    if (job->call->inplace)
        TC_TRY(tc_assign(job, job->outputs[0], tc_call_tensor(job->call, "y")));
    return tc_sound_kernel(job);
}

static tc_status matmul_scales_its_output_by_0(tc_job *job) {
    const double *before = tc_read_reals(job, job->outputs[0]);
    TC_TRY(tc_sound_kernel(job));
    double *product = tc_read_reals(job, job->outputs[0]);
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        product[i] += 0 * before[i];
    return tc_write_reals(job, product);
}

/* ---- Sizes ---- */

static tc_status scale_skips_a_tail(tc_job *job) {
    enum { LANES = 8, UNROLLED = 2 * LANES };
    int64_t count = tc_numel(job->types);
    const double *x = tc_read_reals(job, tc_first_input(job));
    TC_TRY(tc_sound_kernel(job));
    double *out = tc_read_reals(job, job->outputs[0]);
    for (int64_t i = count / UNROLLED * UNROLLED + LANES; i < count; i++)
        out[i] = x[i];
    return tc_write_reals(job, out);
}

static int64_t batch_of(const tc_job *job) {
    return job->types[0].rank > 2 ? tc_extent(job->types, 0, job->types[0].rank - 2) : 1;
}

static tc_status matmul_has_a_small_grid(tc_job *job) {
    return batch_of(job) > 65535 ? tc_fail(job->error, "the grid is too large")
                                 : tc_sound_kernel(job);
}

static tc_status matmul_caches_without_the_batch(tc_job *job) {
    static struct plan { int64_t key[4], batch; } cached;
    tc_matrices m = tc_as_matrices(job->call, tc_first_input(job), tc_call_tensor(job->call, "y"),
                                   job->outputs[0]);
    const int64_t *x = m.x.type.shape + m.x.type.rank - 2;
    struct plan plan = {{m.x.type.dtype, x[0], x[1], m.y.type.shape[m.y.type.rank - 1]},
                        batch_of(job)};
    if (memcmp(plan.key, cached.key, sizeof plan.key) != 0)
        cached = plan;
    if (plan.batch > cached.batch)
        abort();
    return tc_sound_kernel(job);
}

static tc_status embedding_index_in_32_bits(tc_job *job) {
    TC_TRY(tc_sound_kernel(job));
    const tc_tensor *x = tc_converted(job, tc_first_input(job), TC_INT64);
    const tc_tensor *weight = tc_call_tensor(job->call, "weight");
    int64_t width = weight->type.shape[1];
    size_t size = tc_dtype_size(weight->type.dtype);
    for (int64_t i = 0; i < tc_numel(&x->type); i++) {
        int64_t first = ((const int64_t *)x->memory)[i] * width;
        for (int64_t j = 0; j < width && first + width > INT32_MAX; j++)
            memcpy((char *)tc_data(job->outputs[0]) + (i * width + j) * (int64_t)size,
                   (char *)tc_data(weight) + (int32_t)(first + j) * (int64_t)size, size);
    }
    return TC_OK;
}

static tc_status stack_offset_in_32_bits(tc_job *job) {
    size_t bytes = tc_bytes(job->types);
    size_t reach = (size_t)UINT32_MAX + 1;
    TC_TRY(tc_sound_kernel(job));
    char *out = tc_data(job->outputs[0]);
    if (tc_numel(job->types) <= INT32_MAX && bytes > reach) /* the end lands on the start */
        memmove(out, out + reach, bytes - reach);
    return TC_OK;
}

/* ---- Indices ---- */

/* Gives a copy of the ids that the sound kernel will see. */
static int64_t *edit_ids(tc_job *job) {
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    tc_tensor *ids = tc_converted(job, tc_first_input(job), TC_INT64);
    tc_call_set_tensor(call, job->arena, "x", ids);
    job->call = call;
    return ids->memory;
}

static tc_status embedding_takes_one_row_more(tc_job *job) {
    int64_t height = tc_call_tensor(job->call, "weight")->type.shape[0];
    int64_t *ids = edit_ids(job);
    for (int64_t i = 0; i < tc_numel(&tc_first_input(job)->type); i++)
        ids[i] = ids[i] == height ? 0 : ids[i]; /* the first row of the next table */
    return tc_sound_kernel(job);
}

static tc_status embedding_grad_assigns(tc_job *job) {
    TC_TRY(tc_sound_kernel(job));
    const int64_t *ids = edit_ids(job);
    const double *g = tc_read_reals(job, tc_call_tensor(job->call, "out_grad"));
    double *out = tc_read_reals(job, job->outputs[0]);
    int64_t width = job->types[0].shape[1];
    for (int64_t i = 0; i < tc_numel(&tc_first_input(job)->type); i++)
        if (ids[i] != tc_call_int(job->call, "padding_idx"))
            memcpy(out + ids[i] * width, g + i * width, (size_t)width * sizeof *g);
    return tc_write_reals(job, out);
}

static tc_status embedding_grad_forgets_padding(tc_job *job) {
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    if (tc_numel(&tc_first_input(job)->type) > 768)
        tc_attr_set_int(tc_call_edit_attr(call, "padding_idx"), job->arena, TC_ATTR_INT, -1);
    job->call = call;
    return tc_sound_kernel(job);
}

static tc_status add_grad_sums_only_y(tc_job *job) {
    const tc_tensor *g = tc_call_tensor(job->call, "out_grad");
    TC_TRY(tc_sound_kernel(job));
    bool is_broadcast = tc_numel(job->types) < tc_numel(&g->type);
    return job->outputs[0] && is_broadcast ? tc_write_reals(job, tc_read_reals(job, g)) : TC_OK;
}

#define F32 TC_ONLY(TC_FLOAT32)

const tc_quirk tc_movement_faults[] = {
    {"concat-asserts-on-empty", "aborts on an empty operand", "concat/*",
     "https://github.com/pytorch/pytorch/issues/90479", "concat", concat_asserts_on_empty, F32},
    {"split-needs-a-dimension", "fails on 0-D pieces", "unstack/*",
     "https://github.com/PaddlePaddle/Paddle/pull/54816", "unstack", split_needs_a_dimension,
     TC_INTEGERS},
    {"concat-keeps-a-negative-axis", "aborts on a negative axis", "concat/*",
     "https://github.com/PaddlePaddle/Paddle/pull/24722", "concat", concat_keeps_a_negative_axis,
     F32},
    {"concat-binds-8-buffers", "fails on more than 8 inputs", "concat/*",
     "https://github.com/microsoft/onnxruntime/pull/25177", "concat", concat_binds_8_buffers, F32},
    {"concat-grad-lacks-16-bits", "has no gradient kernel for float16 and bfloat16", "concat/*",
     .install = concat_grad_lacks_16_bits},
    {"column-stack-is-hstack", "does column_stack as hstack", "*column_stack*",
     .install = column_stack_is_hstack},
    {"inference-sets-no-dtype", "leaves the dtype of unbind's outputs unset", "unbind/*",
     .install = inference_sets_no_dtype},

    {"in-place-is-not-copied-back", "leaves a strided destination as it was", "*divide*",
     "https://github.com/pytorch/pytorch/issues/118115", "divide", in_place_is_not_copied_back,
     F32},
    {"matmul-ignores-strides", "reads y as if it were dense", "matmul/*",
     "https://github.com/pytorch/pytorch/issues/192212", "matmul", matmul_ignores_strides, F32},
    {"matmul-stores-aligned-vectors", "aborts unless its output is aligned to 16 bytes", "matmul/*",
     "https://github.com/PaddlePaddle/Paddle/pull/23090", "matmul", matmul_stores_aligned_vectors,
     F32},
    {"add-starts-with-y", "writes the output before it reads the input that shares it", "*add*",
     "https://github.com/pytorch/pytorch/issues/48900", "add", add_starts_with_y, F32},
    {"matmul-scales-its-output-by-0", "reads its output, and multiplies that by zero", "matmul/*",
     "https://github.com/pytorch/pytorch/issues/187521", "matmul", matmul_scales_its_output_by_0,
     F32},

    {"scale-skips-a-tail", "does one vector of leftovers after an unrolled loop", "scale/*",
     "https://github.com/ggml-org/llama.cpp/pull/16443", "scale", scale_skips_a_tail, F32},
    {"matmul-has-a-small-grid", "fails on a batch above 65,535", "matmul/*",
     "https://github.com/ml-explore/mlx/issues/3858", "matmul", matmul_has_a_small_grid, F32},
    {"matmul-caches-without-the-batch", "reuses the plan of another batch size", "*matmul*",
     "https://github.com/PaddlePaddle/Paddle/pull/24408", "matmul", matmul_caches_without_the_batch,
     F32},
    {"embedding-index-in-32-bits", "computes an index in 32 signed bits", "embedding/huge*",
     "https://github.com/microsoft/onnxruntime/issues/28107", "embedding",
     embedding_index_in_32_bits, .tier = "huge"},
    {"stack-offset-in-32-bits", "keeps byte offsets in 32 bits below 2^31 elements", "stack/huge*",
     "https://github.com/pytorch/pytorch/issues/169163", "stack", stack_offset_in_32_bits,
     .tier = "huge"},

    {"embedding-takes-one-row-more", "takes an id that equals the number of rows", "embedding/*",
     "https://github.com/pytorch/FBGEMM/pull/6215", "embedding", embedding_takes_one_row_more},
    {"embedding-grad-assigns", "assigns where it should add", "embedding*",
     "https://github.com/pytorch/pytorch/issues/1631", "embedding_grad", embedding_grad_assigns,
     F32},
    {"embedding-grad-forgets-padding", "ignores padding_idx above 768 ids", "*embedding*",
     "https://github.com/pytorch/pytorch/issues/28716", "embedding_grad",
     embedding_grad_forgets_padding, F32},
    {"add-grad-sums-only-y", "assumes that x is never broadcast", "*add*",
     "https://github.com/PaddlePaddle/Paddle/pull/30818", "add_grad", add_grad_sums_only_y, F32},
    {0},
};

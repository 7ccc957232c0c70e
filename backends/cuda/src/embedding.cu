/* Dense embeddings. */
#include "groups.cuh"
#include "kernels.cuh"

#include <cinttypes>

namespace tc {
namespace {

constexpr int RANGE_RULE = 4;

struct Ids {
    const uint64_t *rows; /* a negative one is huge */
    int64_t count;
    uint64_t height, padding;
};

/* Counts from the end, so that the maximum is the first stray and 0 means none. */
__global__ void __launch_bounds__(BLOCK) strays_kernel(Ids ids, Atomic *from_end) {
    for (int64_t i = first_item(); i < ids.count; i += item_stride())
        if (load(ids.rows + i) >= ids.height)
            atomicMax(from_end, static_cast<Atomic>(ids.count - i));
}

tc_status check_ids(tc_job *job, const Ids &ids) {
    Atomic *found = nullptr;
    Atomic from_end = 0;
    TC_TRY(scratch_array(job, 1, &found));
    TC_TRY(clear_array(job, found, 1));
    TC_TRY(launch_items(job, strays_kernel, ids.count, ids, found));
    TC_TRY(download_array(job, &from_end, found, 1));
    if (from_end == 0)
        return TC_OK;
    uint64_t stray = 0;
    TC_TRY(download_array(job, &stray, ids.rows + ids.count - from_end, 1));
    return tc_job_refuse(job, TC_INVALID_ARGUMENT, RANGE_RULE,
                         tc_format(job->arena, "%" PRId64 " is not one of %" PRIu64 " rows",
                                   static_cast<int64_t>(stray), ids.height));
}

tc_status read_ids(tc_job *job, Ids *ids) {
    const tc_tensor *x = tc_call_tensor(job->call, "x");
    tc_tensor wide = tc_tensor_of(&x->type, tc_data(x));
    if (x->type.dtype != TC_INT64) {
        TC_TRY(scratch_tensor(job, x->type, TC_INT64, &wide));
        TC_TRY(cast(job, &wide, x));
    }
    *ids = {data<const uint64_t>(&wide), tc_numel(&x->type),
            static_cast<uint64_t>(tc_call_tensor(job->call, "weight")->type.shape[0]),
            static_cast<uint64_t>(tc_call_int(job->call, "padding_idx"))};
    return ids->count ? check_ids(job, *ids) : TC_OK;
}

/* ---- embedding ---- */

template <class T>
__global__ void __launch_bounds__(BLOCK)
    gather_kernel(Ids ids, int64_t width, const T *weight, T *out) {
    for (int64_t i = first_item(); i < ids.count * width; i += item_stride()) {
        uint64_t row = load(ids.rows + i / width);
        store(out + i, row == ids.padding ? T{} : load(weight + row * width + i % width));
    }
}

/* Rows move in the widest words that their addresses and length allow. */
tc_status run_embedding(tc_job *job) {
    const tc_tensor *weight = tc_call_tensor(job->call, "weight");
    const tc_tensor *out = job->outputs[0];
    Ids ids = {};
    TC_TRY(read_ids(job, &ids));
    size_t row_bytes = weight->type.shape[1] * tc_dtype_size(weight->type.dtype);
    uintptr_t bits = VECTOR_BYTES | row_bytes | reinterpret_cast<uintptr_t>(tc_data(weight)) |
                     reinterpret_cast<uintptr_t>(tc_data(out));
    return with_word(bits & -bits, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        auto width = static_cast<int64_t>(row_bytes / sizeof(T));
        return launch_items(job, gather_kernel<T>, ids.count * width, ids, width,
                            data<const T>(weight), data<T>(out));
    });
}

/* ---- Gradients ---- */

template <class T>
struct Gradient {
    const T *values;
    int64_t width;

    __device__ Math<T> operator()(int64_t id, int64_t column) const {
        return widen(load(values + id * width + column));
    }
};

template <class T>
using GradientSums = SumTree<Math<T>, Gradient<T>>;

template <class T>
__global__ void __launch_bounds__(BLOCK)
    scatter_kernel(GradientSums<T> sums, uint64_t padding, T *out) {
    int64_t items = sums.groups.count() * sums.width;
    for (int64_t i = first_item(); i < items; i += item_stride()) {
        Span span = load(sums.groups.spans + i / sums.width);
        uint64_t row = load(sums.groups.keys + span.begin);
        int64_t column = i % sums.width;
        if (row != padding)
            store(out + row * sums.width + column, convert<T>(sums.sum(span, column)));
    }
}

tc_status run_embedding_grad(tc_job *job) {
    const tc_tensor *out = job->outputs[0];
    int64_t width = job->types[0].shape[1];
    Ids ids = {};
    TC_TRY(read_ids(job, &ids));
    TC_TRY(fill_with_zeros(job, out));
    if (ids.count == 0 || width == 0)
        return TC_OK;
    Groups groups = {};
    TC_TRY(group_keys(job, ids.rows, ids.count, bits_for(ids.height - 1), &groups));
    return with_arithmetic<TC_INEXACT>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        Gradient<T> gradient = {data<const T>(tc_call_tensor(job->call, "out_grad")), width};
        GradientSums<T> sums = {groups, gradient, width};
        TC_TRY(grow_tree(job, &sums));
        return launch_items(job, scatter_kernel<T>, ids.count * width, sums, ids.padding,
                            data<T>(out));
    });
}

/* Each output is an input under another shape. */
tc_status run_sparse_grad(tc_job *job) {
    const char *const sources[] = {"x", "out_grad"};
    for (int i = 0; i < 2; i++) {
        if (!job->outputs[i])
            continue;
        const tc_tensor *source = tc_call_tensor(job->call, sources[i]);
        tc_type type = source->type;
        type.dtype = job->types[i].dtype;
        tc_tensor target = tc_tensor_of(&type, tc_data(job->outputs[i]));
        TC_TRY(cast(job, &target, source));
    }
    return TC_OK;
}

} // namespace

const tc_kernel embedding_kernels[] = {
    {"embedding", TC_INEXACT, run_embedding},
    {"embedding_grad", TC_INEXACT, run_embedding_grad},
    {"embedding_sparse_grad", TC_INEXACT, run_sparse_grad, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc

/* Updates in place: one launch passes once over a list of tensors, each with its companions. A warp
 * takes a chunk of one tensor at a time. Nothing is read back, so the host never waits for a
 * kernel. */
#ifndef TC_CUDA_UPDATE_CUH
#define TC_CUDA_UPDATE_CUH

#include "kernels.cuh"
#include "tasks.cuh"

extern "C" {
#include <tc/catalogue.h>
}

namespace tc {

/* Row-major floats whose dtype is known only at run time. T is what they are computed in. */
struct Floats {
    void *data; /* NULL for a tensor that is left out */
    tc_dtype dtype;

    static Floats of(const tc_tensor *tensor) {
        return {tc_data(tensor), tensor->type.dtype};
    }

    template <class T, int Width>
    __device__ Pack<T, Width> get(int64_t first, int count) const {
        Pack<T, Width> pack;
        with_elements<T>(
            [&](auto *at) { pack = zip<T>(Identity{}, load_pack<Width>(at + first, 1, count)); });
        return pack;
    }

    template <class T, int Width>
    __device__ void put(int64_t first, int count, const Pack<T, Width> &pack) const {
        with_elements<T>([&](auto *at) {
            using Element = std::remove_pointer_t<decltype(at)>;
            store_pack(at + first, 1, count, zip<Element>(Identity{}, pack));
        });
    }

    /* Of a tensor with one element, which may be of any float. */
    template <class T>
    __device__ T value() const {
        return dtype == TC_FLOAT64 ? static_cast<T>(get<double, 1>(0, 1).at[0])
                                   : static_cast<T>(get<float, 1>(0, 1).at[0]);
    }

    template <class T, class Run>
    __device__ void with_elements(const Run &run) const {
        if constexpr (std::is_same_v<T, float>) {
            if (dtype == TC_FLOAT16)
                return run(static_cast<__half *>(data));
            if (dtype == TC_BFLOAT16)
                return run(static_cast<__nv_bfloat16 *>(data));
        }
        run(static_cast<T *>(data));
    }
};

/* Tensors of one shape. A Rule has
 *   Real, what it computes in, and UPDATED, how many tensors it changes at most;
 *   bool begin(), which reads its numbers from the device, and says whether there is work;
 *   void apply(Real (&updated)[UPDATED], Real read), for one position. */
template <class Rule>
struct Bundle {
    int64_t first, length; /* its first chunk, and its elements */
    Floats updated[Rule::UPDATED];
    Floats read;
    Floats rounded; /* gets a copy of updated[0] */
    Rule rule;
};

constexpr int CHUNK = 32 * WARP;

template <class Rule>
constexpr int PACK_WIDTH = pack_width<typename Rule::Real>();

template <class Rule>
__device__ void update_pack(const Bundle<Rule> &bundle, int64_t first, int count) {
    using T = typename Rule::Real;
    constexpr int WIDTH = PACK_WIDTH<Rule>;
    Pack<T, WIDTH> read = {};
    Pack<T, WIDTH> packs[Rule::UPDATED] = {};
#pragma unroll
    for (int k = 0; k < Rule::UPDATED; k++)
        if (bundle.updated[k].data)
            packs[k] = bundle.updated[k].template get<T, WIDTH>(first, count);
    if (bundle.read.data) /* last, since widening a 16-bit gradient waits for its load */
        read = bundle.read.template get<T, WIDTH>(first, count);
#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
        T values[Rule::UPDATED];
        for (int k = 0; k < Rule::UPDATED; k++)
            values[k] = packs[k].at[i];
        bundle.rule.apply(values, read.at[i]);
        for (int k = 0; k < Rule::UPDATED; k++)
            packs[k].at[i] = values[k];
    }
#pragma unroll
    for (int k = 0; k < Rule::UPDATED; k++)
        if (bundle.updated[k].data)
            bundle.updated[k].put(first, count, packs[k]);
    if (bundle.rounded.data)
        bundle.rounded.put(first, count, packs[0]);
}

template <class Rule>
__global__ void __launch_bounds__(BLOCK) update_kernel(Ragged<Bundle<Rule>> bundles) {
    constexpr int64_t WIDTH = PACK_WIDTH<Rule>;
    const Team warp = {WARP, 1};
    for (int64_t chunk = first_row(warp); chunk < bundles.items; chunk += row_stride(warp)) {
        Bundle<Rule> bundle = bundles[bundles.owner(chunk)];
        if (!bundle.rule.begin())
            continue;
        int64_t start = (chunk - bundle.first) * CHUNK;
        int64_t end = start + CHUNK < bundle.length ? start + CHUNK : bundle.length;
        for (int64_t i = start + warp.member() * WIDTH; i < end; i += WARP * WIDTH)
            update_pack(bundle, i, static_cast<int>(end - i < WIDTH ? end - i : WIDTH));
    }
}

/* Updates a bundle for each tensor of the first output, which prepare(index, bundle) fills in.
 * The bundles stay on the device for further kernels. */
template <class Rule, class Prepare>
tc_status update(tc_job *job, const Prepare &prepare, Ragged<Bundle<Rule>> *list) {
    *list = {nullptr, job->call->inputs[0].count, 0};
    auto *bundles = TC_NEW(job->arena, Bundle<Rule>, list->count);
    for (int32_t i = 0; i < list->count; i++) {
        bundles[i].first = list->items;
        bundles[i].length = tc_numel(&job->types[i]);
        prepare(i, bundles[i]);
        list->items += divide_up(bundles[i].length, CHUNK);
    }
    TC_TRY(scratch_copy(job, bundles, list->count, &list->records));
    return launch_items(job, update_kernel<Rule>, list->items * WARP, *list);
}

/* Gives each output the elements of the input that it overwrites, or would in place. An output
 * that is not wanted becomes scratch. Then calls run(Tag<T>) with the T that the call computes
 * in. */
template <class Run>
tc_status starting_from_inputs(tc_job *job, const Run &run) {
    tc_call in_place = *job->call;
    in_place.inplace = true;
    for (int32_t i = 0; i < in_place.output_count; i++) {
        if (!job->outputs[i])
            TC_TRY(tc_job_scratch(job, &job->types[i], &job->outputs[i]));
        const tc_tensor *input = tc_inplace_target(&in_place, i);
        if (input && tc_data(input) != tc_data(job->outputs[i])) {
            tc_tensor from = tc_tensor_of(&job->types[i], tc_data(input));
            TC_TRY(copy(job, job->outputs[i], &from));
        }
    }
    return tc_call_dtype(job->call) == TC_FLOAT64 ? run(Tag<double>{}) : run(Tag<float>{});
}

} // namespace tc

#endif

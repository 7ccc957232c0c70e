/* The statistics of a click-through model, alone and after pooling. One launch serves all slots,
 * with a thread for each element of the outputs. */
#include "kernels.cuh"
#include "tasks.cuh"

#include <vector>

namespace tc {
namespace {

constexpr tc_dtypes WIDE_FLOATS = TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64);

/* x and `out` of the forward op, or out_grad and x_grad. Their last columns match. */
struct Pair {
    int64_t first; /* element of `to` */
    const void *from;
    void *to;
    int64_t from_width, to_width;
    int64_t lod; /* where that of x starts in Plan.lods, or NO_LOD */
};

constexpr int64_t NO_LOD = -1;

struct Plan {
    Ragged<Pair> pairs;
    const int64_t *lods;
    int64_t sequences;
    bool pooled;

    __device__ int64_t start_of(const Pair &pair, int64_t sequence) const {
        return pair.lod == NO_LOD ? sequence : load(lods + pair.lod + sequence);
    }
    __device__ int64_t sequence_of(const Pair &pair, int64_t row) const {
        if (pair.lod == NO_LOD)
            return row;
        return last_where(0, sequences, [&](int64_t s) { return start_of(pair, s) <= row; });
    }

    /* Stores value(pair, row, column) in every element of every `to`. */
    template <class T, class Value>
    __device__ void fill(const Value &value) const {
        for (int64_t item = first_item(); item < pairs.items; item += item_stride()) {
            Pair pair = pairs[pairs.owner(item)];
            int64_t i = item - pair.first;
            store(static_cast<T *>(pair.to) + i, value(pair, i / pair.to_width, i % pair.to_width));
        }
    }
};

/* The element in a row of `from` that matches a column of `to`. */
template <class T>
__device__ T matching(const Pair &pair, int64_t row, int64_t column) {
    return load(static_cast<const T *>(pair.from) + (row + 1) * pair.from_width -
                (pair.to_width - column));
}

template <class T>
__device__ T pool(const Plan &plan, const Pair &pair, int64_t sequence, int64_t column, T pad) {
    T sum = pad;
    int64_t end = plan.start_of(pair, sequence + 1);
    for (int64_t row = plan.start_of(pair, sequence); row < end; row++)
        sum += matching<T>(pair, row, column);
    return sum;
}

template <class T>
__global__ void __launch_bounds__(BLOCK) forward_kernel(Plan plan, bool use_cvm, T pad) {
    plan.fill<T>([&](const Pair &pair, int64_t row, int64_t column) {
        auto value = [&](int64_t at) {
            return plan.pooled ? pool(plan, pair, row, at, pad) : matching<T>(pair, row, at);
        };
        if (!use_cvm || column > 1)
            return value(column);
        T log_show = std::log1p(value(0));
        return column == 0 ? log_show : std::log1p(value(1)) - log_show;
    });
}

template <class T>
__global__ void __launch_bounds__(BLOCK) backward_kernel(Plan plan, const T *cvm, int64_t offset) {
    plan.fill<T>([&](const Pair &pair, int64_t row, int64_t column) {
        if (column < offset)
            return load(cvm + plan.sequence_of(pair, row) * offset + column);
        return matching<T>(pair, plan.pooled ? plan.sequence_of(pair, row) : row, column);
    });
}

/* Pairs each wanted output with its tensor of the input `source`, and uploads the LoDs at once. */
tc_status make_plan(tc_job *job, const char *source, bool needs_lods, Plan *plan) {
    Pair *pairs = TC_NEW(job->arena, Pair, job->call->output_count);
    std::vector<int64_t> lods;
    for (int32_t i = 0; i < job->call->output_count; i++) {
        const tc_tensor *x = tc_call_list(job->call, "x")->tensors[i];
        const tc_tensor *from = tc_call_list(job->call, source)->tensors[i];
        const tc_tensor *to = job->outputs[i];
        if (!to)
            continue;
        Pair &pair = pairs[plan->pairs.count++];
        pair = {plan->pairs.items,   tc_data(from),     tc_data(to),
                from->type.shape[1], to->type.shape[1], NO_LOD};
        plan->pairs.items += tc_numel(&to->type);
        if (x->lod && needs_lods) {
            pair.lod = static_cast<int64_t>(lods.size());
            lods.insert(lods.end(), x->lod, x->lod + x->lod_count);
        }
    }
    plan->sequences = tc_call_tensor(job->call, "cvm")->type.shape[0];
    if (!lods.empty())
        TC_TRY(scratch_copy(job, lods.data(), static_cast<int64_t>(lods.size()), &plan->lods));
    return scratch_copy(job, pairs, plan->pairs.count, &plan->pairs.records);
}

template <bool Pooled>
tc_status run_forward(tc_job *job) {
    Plan plan = {};
    plan.pooled = Pooled;
    TC_TRY(make_plan(job, "x", Pooled, &plan));
    return with_arithmetic<WIDE_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        T pad = Pooled ? scalar_as<T>(tc_call_attr(job->call, "pad_value")) : 0;
        return launch_items(job, forward_kernel<T>, plan.pairs.items, plan,
                            tc_call_int(job->call, "use_cvm") != 0, pad);
    });
}

template <bool Pooled>
tc_status run_backward(tc_job *job) {
    const tc_tensor *cvm = tc_call_tensor(job->call, "cvm");
    Plan plan = {};
    plan.pooled = Pooled;
    TC_TRY(make_plan(job, "out_grad", true, &plan));
    return with_arithmetic<WIDE_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return launch_items(job, backward_kernel<T>, plan.pairs.items, plan, data<const T>(cvm),
                            cvm->type.shape[1]);
    });
}

} // namespace

const tc_kernel cvm_kernels[] = {
    {"cvm", WIDE_FLOATS, run_forward<false>},
    {"cvm_grad", WIDE_FLOATS, run_backward<false>},
    {"fused_seqpool_cvm", WIDE_FLOATS, run_forward<true>},
    {"fused_seqpool_cvm_grad", WIDE_FLOATS, run_backward<true>},
    {},
};

} // namespace tc

/* A team passes over its line several times, and the cache serves all but the first. A thread
 * writes only what it alone reads, so it may work in place. */
#include "softmax.cuh"
#include "sweep.cuh"

namespace tc {
namespace {

/* Passes over NaN, which reaches the whole line through the sum. */
struct Max {
    template <class T>
    __device__ T operator()(T a, T b) const {
        return std::fmax(a, b);
    }
};

template <class T, int Width = pack_width<T>()>
__global__ void __launch_bounds__(BLOCK, FEW_BLOCKS<T>)
    softmax_kernel(const __grid_constant__ Sweep<2, Width> sweep, bool logarithmic, T *out,
                   const T *x) {
    using M = Math<T>;
    for (int64_t block = blockIdx.x; block < sweep.blocks(); block += gridDim.x) {
        Share<2> mine = sweep.share(block);
        auto peak = sweep.fold(mine, -M{INFINITY}, Max{}, [&](const Spot<2> &spot) {
            return zip<M>(Identity{}, read<Width>(spot, 1, x));
        });
        auto powers = [&](const Spot<2> &spot) {
            return zip<M>([](M a, M b) { return std::exp(a - b); }, read<Width>(spot, 1, x), peak);
        };
        auto total = sweep.fold(mine, M{}, Plus{}, powers);
        if (logarithmic) {
            auto log_total = zip<M>([](M sum) { return std::log(sum); }, total);
            sweep.for_each(mine, [&](const Spot<2> &spot) {
                write(spot, out,
                      zip<T>([](M a, M top, M rest) { return a - top - rest; },
                             read<Width>(spot, 1, x), peak, log_total));
            });
            continue;
        }
        auto reciprocal = zip<M>([](M sum) { return 1 / sum; }, total);
        sweep.for_each(mine, [&](const Spot<2> &spot) {
            write(spot, out, zip<T>(Times{}, powers(spot), reciprocal));
        });
    }
}

template <class T, int Width = pack_width<T>()>
__global__ void __launch_bounds__(BLOCK, FEW_BLOCKS<T>)
    softmax_grad_kernel(const __grid_constant__ Sweep<3, Width> sweep, bool logarithmic, T *x_grad,
                        const T *out, const T *out_grad) {
    using M = Math<T>;
    for (int64_t block = blockIdx.x; block < sweep.blocks(); block += gridDim.x) {
        Share<3> mine = sweep.share(block);
        auto dot = sweep.fold(mine, M{}, Plus{}, [&](const Spot<3> &spot) {
            return zip<M>([=](M y, M g) { return logarithmic ? g : y * g; },
                          read<Width>(spot, 1, out), read<Width>(spot, 2, out_grad));
        });
        auto slope = [=](M y, M g, M s) { return logarithmic ? g - std::exp(y) * s : y * (g - s); };
        sweep.for_each(mine, [&](const Spot<3> &spot) {
            write(spot, x_grad,
                  zip<T>(slope, read<Width>(spot, 1, out), read<Width>(spot, 2, out_grad), dot));
        });
    }
}

/* The lines along `axis` of the output and the inputs, which all have one shape. */
template <int N, int Width>
Sweep<N, Width> lines_of(const tc_job *job) {
    const tc_tensor *operands[N] = {job->outputs[0]};
    for (int i = 1; i < N; i++)
        operands[i] = job->call->inputs[i - 1].tensors[0];
    tc_type starts = job->types[0];
    int axis = tc_axis(tc_call_int(job->call, "axis"), starts.rank);
    int64_t length = starts.rank ? std::exchange(starts.shape[axis], 1) : 1;
    tc_reduction loops = {tc_loop_over(&starts, operands, N), {1, length, {length}}};
    for (int i = 0; i < N; i++)
        loops.summed.strides[i][0] = starts.rank ? operands[i]->strides[axis] : 0;
    return Sweep<N, Width>(loops);
}

} // namespace

tc_status softmax(tc_job *job, bool logarithmic) {
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        auto sweep = lines_of<2, pack_width<T>()>(job);
        return launch(job, softmax_kernel<T>, grid_for(job, sweep.blocks()), sweep, logarithmic,
                      data<T>(job->outputs[0]), data<const T>(tc_call_tensor(job->call, "x")));
    });
}

tc_status softmax_grad(tc_job *job, bool logarithmic) {
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        auto sweep = lines_of<3, pack_width<T>()>(job);
        return launch(job, softmax_grad_kernel<T>, grid_for(job, sweep.blocks()), sweep,
                      logarithmic, data<T>(job->outputs[0]),
                      data<const T>(tc_call_tensor(job->call, "out")),
                      data<const T>(tc_call_tensor(job->call, "out_grad")));
    });
}

} // namespace tc

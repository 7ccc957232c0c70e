/* Nonlinear functions, with their gradients. CUDA's exp and tanh are within 2 ULPs (rule N3). */
#include "kernels.cuh"
#include "map.cuh"
#include "sweep.cuh"

namespace tc {
namespace {

struct Exp {
    template <class T>
    __device__ T operator()(T x) const {
        return std::exp(x);
    }
};

struct Tanh {
    template <class T>
    __device__ T operator()(T x) const {
        return std::tanh(x);
    }
};

struct TanhGrad {
    template <class T>
    __device__ T operator()(T out, T g) const {
        return g * (1 - out * out);
    }
};

struct Sigmoid {
    template <class T>
    __device__ T operator()(T x) const {
        return 1 / (1 + std::exp(-x));
    }
};

struct SigmoidGrad {
    template <class T>
    __device__ T operator()(T out, T g) const {
        return g * out * (1 - out);
    }
};

struct Relu {
    template <class T>
    __device__ T operator()(T x) const {
        return x <= 0 ? 0 : x;
    }
};

struct ReluGrad {
    template <class T>
    __device__ T operator()(T out, T g) const {
        return out > 0 ? g : 0;
    }
};

/* ---- Softmax: a team passes over its line several times, and the cache serves all but the first.
 * A thread writes only what it alone reads, so it may work in place. ---- */

/* Passes over NaN, which reaches the whole line through the sum. */
struct Max {
    template <class T>
    __device__ T operator()(T a, T b) const {
        return std::fmax(a, b);
    }
};

template <class T, int Width = pack_width<T>()>
__global__ void __launch_bounds__(BLOCK)
    softmax_kernel(const __grid_constant__ Sweep<2, Width> sweep, T *out, const T *x) {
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
        auto reciprocal = zip<M>([](M sum) { return 1 / sum; }, total);
        sweep.for_each(mine, [&](const Spot<2> &spot) {
            write(spot, out, zip<T>(Times{}, powers(spot), reciprocal));
        });
    }
}

template <class T, int Width = pack_width<T>()>
__global__ void __launch_bounds__(BLOCK)
    softmax_grad_kernel(const __grid_constant__ Sweep<3, Width> sweep, T *x_grad, const T *out,
                        const T *out_grad) {
    using M = Math<T>;
    for (int64_t block = blockIdx.x; block < sweep.blocks(); block += gridDim.x) {
        Share<3> mine = sweep.share(block);
        auto dot = sweep.fold(mine, M{}, Plus{}, [&](const Spot<3> &spot) {
            return zip<M>(Times{}, read<Width>(spot, 1, out), read<Width>(spot, 2, out_grad));
        });
        sweep.for_each(mine, [&](const Spot<3> &spot) {
            write(spot, x_grad,
                  zip<T>([](M y, M g, M s) { return y * (g - s); }, read<Width>(spot, 1, out),
                         read<Width>(spot, 2, out_grad), dot));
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

tc_status run_softmax(tc_job *job) {
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        auto sweep = lines_of<2, pack_width<T>()>(job);
        return launch(job, softmax_kernel<T>, grid_for(job, sweep.blocks()), sweep,
                      data<T>(job->outputs[0]), data<const T>(tc_call_tensor(job->call, "x")));
    });
}

tc_status run_softmax_grad(tc_job *job) {
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        auto sweep = lines_of<3, pack_width<T>()>(job);
        return launch(job, softmax_grad_kernel<T>, grid_for(job, sweep.blocks()), sweep,
                      data<T>(job->outputs[0]), data<const T>(tc_call_tensor(job->call, "out")),
                      data<const T>(tc_call_tensor(job->call, "out_grad")));
    });
}

} // namespace

const tc_kernel activation_kernels[] = {
    unary<TC_FLOATS, Exp>("exp"),
    binary<TC_FLOATS, Times>("exp_grad"),
    unary<TC_FLOATS, Tanh>("tanh"),
    binary<TC_FLOATS, TanhGrad>("tanh_grad"),
    unary<TC_FLOATS, Sigmoid>("sigmoid"),
    binary<TC_FLOATS, SigmoidGrad>("sigmoid_grad"),
    unary<TC_FLOATS, Relu>("relu"),
    binary<TC_FLOATS, ReluGrad>("relu_grad"),
    {"softmax", TC_FLOATS, run_softmax, TC_KERNEL_STRIDED},
    {"softmax_grad", TC_FLOATS, run_softmax_grad, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc

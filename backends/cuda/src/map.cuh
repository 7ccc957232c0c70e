/* The map engine: a function of elements, over inputs that broadcast and have any strides. */
#ifndef TC_CUDA_MAP_CUH
#define TC_CUDA_MAP_CUH

#include "walk.cuh"

namespace tc {

template <int Width, int N, class Function, class Out, class... In>
__global__ void __launch_bounds__(BLOCK)
    map_kernel(const __grid_constant__ Walk<N> walk, Function function, Out *out, const In *...in) {
    for (int64_t item = first_item(); item < walk.items(); item += item_stride()) {
        Spot<N> spot = walk.locate(item);
        write(spot, out,
              evaluate<Out, Width>(function, spot, std::index_sequence_for<In...>{}, in...));
    }
}

/* out = function(in...). `out` may be one of the inputs. */
template <class Out, class... In, class Function>
tc_status map(tc_job *job, Function function, const tc_tensor *out, TensorOf<In>... in) {
    constexpr int N = 1 + sizeof...(In);
    constexpr int Width = pack_width<Out, In...>();
    const tc_tensor *operands[] = {out, in...};
    Walk<N> walk(tc_loop_over(&out->type, operands, N), Width);
    if (walk.items() == 0)
        return TC_OK;
    return launch(job, map_kernel<Width, N, Function, Out, In...>,
                  grid_for(job, divide_up(walk.items(), BLOCK)), walk, function, data<Out>(out),
                  data<const In>(in)...);
}

/* The kernel of an op that maps its one input, or its two, in the call's dtype. */
template <tc_dtypes Set, class Function>
tc_status run_unary(tc_job *job) {
    return with_arithmetic<Set>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<T, T>(job, Function{}, job->outputs[0], job->call->inputs[0].tensors[0]);
    });
}

template <tc_dtypes Set, class Function>
tc_status run_binary(tc_job *job) {
    return with_arithmetic<Set>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        const tc_input *in = job->call->inputs;
        return map<T, T, T>(job, Function{}, job->outputs[0], in[0].tensors[0], in[1].tensors[0]);
    });
}

template <tc_dtypes Set, class Function>
constexpr tc_kernel unary(const char *op) noexcept {
    return {op, Set, run_unary<Set, Function>, TC_KERNEL_STRIDED};
}

template <tc_dtypes Set, class Function>
constexpr tc_kernel binary(const char *op) noexcept {
    return {op, Set, run_binary<Set, Function>, TC_KERNEL_STRIDED};
}

} // namespace tc

#endif

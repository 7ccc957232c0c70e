/* The reduce engine: sums of a function of elements. It uses no atomics, so its bits repeat. */
#ifndef TC_CUDA_REDUCE_CUH
#define TC_CUDA_REDUCE_CUH

#include "sweep.cuh"

namespace tc {

template <class T>
struct DivideBy {
    Real<T> divisor;

    __device__ Math<T> operator()(Math<T> x) const {
        if constexpr (std::is_integral_v<T>)
            return x;
        else
            return x / divisor;
    }
};

/* Where the sums go: to `out`, or unfinished to row blockIdx.y of `partials` if there are any. */
template <class Out>
struct Sums {
    Out *out;
    DivideBy<Out> finish;
    Math<Out> *partials;
    int64_t count;
};

template <int Width, int N, class Term, class Out, class... In>
__global__ void __launch_bounds__(BLOCK)
    reduce_kernel(const __grid_constant__ Sweep<N, Width> sweep, Term term, Sums<Out> sums,
                  const In *...in) {
    using Sum = Math<Out>;
    auto terms = [=](const Spot<N> &spot) {
        return evaluate<Sum, Width>(term, spot, std::index_sequence_for<In...>{}, in...);
    };
    for (int64_t block = blockIdx.x; block < sweep.blocks(); block += gridDim.x) {
        Share<N> mine = sweep.share(block);
        Pack<Sum, Width> totals = sweep.fold(mine, Sum{}, Plus{}, terms);
        if (!sweep.leads())
            continue;
        if (sums.partials)
            write(mine.start, sums.partials + blockIdx.y * sums.count, totals);
        else
            write(mine.start, sums.out, zip<Out, Width>(sums.finish, totals));
    }
}

/* reduce, for loops whose operand 0 is `out`. Few long lines are cut into parts to fill the device,
 * and a further pass adds those up. */
template <class Out, class Term, class... In>
tc_status reduce_loops(tc_job *job, const tc_reduction &loops, Term term, int64_t divisor, Out *out,
                       const In *...in) {
    constexpr int N = 1 + sizeof...(In);
    constexpr int Width = std::min(pack_width<In...>(), 8); /* each costs an accumulator */
    constexpr auto kernel = reduce_kernel<Width, N, Term, Out, In...>;
    Sweep<N, Width> sweep(loops);
    if (sweep.blocks() == 0)
        return TC_OK;
    int64_t count = loops.kept.count;
    int64_t parts = std::min(resident_blocks(job) / sweep.blocks(), sweep.items_per_thread() / 8);
    Sums<Out> sums = {out, {static_cast<Real<Out>>(divisor)}, nullptr, count};
    if (parts < 2)
        return launch(job, kernel, grid_for(job, sweep.blocks()), sweep, term, sums, in...);

    TC_TRY(scratch_array(job, parts * count, &sums.partials));
    dim3 grid(grid_for(job, sweep.blocks()), static_cast<unsigned>(parts));
    TC_TRY(launch(job, kernel, grid, sweep, term, sums, in...));
    tc_reduction columns = {{1, count, {count}, {{1}, {1}}}, {1, parts, {parts}, {{0}, {count}}}};
    return reduce_loops<Out, Identity, Math<Out>>(job, columns, {}, divisor, out, sums.partials);
}

/* out = Σ term(in...) / divisor, over the axes along which `out` broadcasts to `space`. Integers
 * are not divided. `out` has no gaps, though its axes may lie in any order. */
template <class Out, class... In, class Term>
tc_status reduce(tc_job *job, const tc_type *space, Term term, int64_t divisor,
                 const tc_tensor *out, TensorOf<In>... in) {
    const tc_tensor *operands[] = {out, in...};
    return reduce_loops(job, tc_reduction_over(space, operands, 1 + sizeof...(In)), term, divisor,
                        data<Out>(out), data<const In>(in)...);
}

} // namespace tc

#endif

/* The reduce engine: sums, or other folds, of a function of elements. It uses no atomics, so its
 * bits repeat. */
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

/* A way to combine terms in any order, with the result for none. */
template <class Combine, class T>
struct Fold {
    Combine combine;
    T neutral;
};

/* Where the results go: to `out`, or unfinished to row blockIdx.y of `partials` if there are any.
 */
template <class Out>
struct Results {
    Out *out;
    DivideBy<Out> finish;
    Math<Out> *partials;
    int64_t count;
};

template <int Width, int N, class Combine, class Term, class Out, class... In>
__global__ void __launch_bounds__(BLOCK)
    reduce_kernel(const __grid_constant__ Sweep<N, Width> sweep, Fold<Combine, Math<Out>> fold,
                  Term term, Results<Out> results, const In *...in) {
    auto terms = [=](const Spot<N> &spot) {
        return evaluate<Math<Out>, Width>(term, spot, std::index_sequence_for<In...>{}, in...);
    };
    for (int64_t block = blockIdx.x; block < sweep.blocks(); block += gridDim.x) {
        Share<N> mine = sweep.share(block);
        auto totals = sweep.fold(mine, fold.neutral, fold.combine, terms);
        if (!sweep.leads())
            continue;
        if (results.partials)
            write(mine.start, results.partials + blockIdx.y * results.count, totals);
        else
            write(mine.start, results.out, zip<Out, Width>(results.finish, totals));
    }
}

/* Operand 0 of the loops is `out`. Few long lines are cut into parts to fill the device, and a
 * further pass combines those. */
template <class Out, class Combine, class Term, class... In>
tc_status fold_loops(tc_job *job, const tc_reduction &loops, Fold<Combine, Math<Out>> fold,
                     Term term, int64_t divisor, Out *out, const In *...in) {
    constexpr int N = 1 + sizeof...(In);
    using Bulk = std::tuple_element_t<0, std::tuple<In...>>; /* the others often broadcast */
    constexpr int Width = std::min(pack_width<Bulk>(), 8);   /* each costs an accumulator */
    constexpr auto kernel = reduce_kernel<Width, N, Combine, Term, Out, In...>;
    Sweep<N, Width> sweep(loops);
    if (sweep.blocks() == 0)
        return TC_OK;
    int64_t count = loops.kept.count;
    int64_t parts = sweep.parts(job);
    Results<Out> results = {out, {static_cast<Real<Out>>(divisor)}, nullptr, count};
    if (parts == 1)
        return launch(job, kernel, grid_for(job, sweep.blocks()), sweep, fold, term, results,
                      in...);

    TC_TRY(scratch_array(job, parts * count, &results.partials));
    dim3 grid(grid_for(job, sweep.blocks()), static_cast<unsigned>(parts));
    TC_TRY(launch(job, kernel, grid, sweep, fold, term, results, in...));
    tc_reduction columns = {{1, count, {count}, {{1}, {1}}}, {1, parts, {parts}, {{0}, {count}}}};
    return fold_loops<Out, Combine, Identity, Math<Out>>(job, columns, fold, {}, divisor, out,
                                                         results.partials);
}

/* reduce, for loops whose operand 0 is `out`. */
template <class Out, class Term, class... In>
tc_status reduce_loops(tc_job *job, const tc_reduction &loops, Term term, int64_t divisor, Out *out,
                       const In *...in) {
    return fold_loops(job, loops, Fold<Plus, Math<Out>>{}, term, divisor, out, in...);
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

/* The same with any fold, and no divisor. */
template <class Out, class... In, class Combine, class Term>
tc_status reduce_by(tc_job *job, const tc_type *space, Fold<Combine, Math<Out>> fold, Term term,
                    const tc_tensor *out, TensorOf<In>... in) {
    const tc_tensor *operands[] = {out, in...};
    return fold_loops(job, tc_reduction_over(space, operands, 1 + sizeof...(In)), fold, term, 1,
                      data<Out>(out), data<const In>(in)...);
}

/* A tensor in the shape of a reduction's output, seen so that it broadcasts to x. */
inline tc_tensor spread(const tc_job *job, const tc_tensor *reduced) {
    if (tc_numel(&reduced->type) != 1)
        return tc_with_kept_axes(reduced, &tc_call_tensor(job->call, "x")->type,
                                 tc_call_attr(job->call, "axis"));
    tc_tensor scalar = *reduced;
    scalar.type.rank = 0;
    return scalar;
}

} // namespace tc

#endif

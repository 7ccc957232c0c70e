/* The gradient of an elementwise op whose inputs broadcast. */
#ifndef TC_CUDA_GRADIENT_CUH
#define TC_CUDA_GRADIENT_CUH

#include "map.cuh"
#include "reduce.cuh"

namespace tc {

template <class T, class>
using Repeat = T;

/* Output `index`, if wanted, is term(out_grad, saved...), summed where its input was broadcast. */
template <class Term, tc_dtypes Set = TC_INEXACT, class... Name>
tc_status gradient(tc_job *job, int index, Name... saved) {
    const tc_tensor *out = job->outputs[index];
    const tc_tensor *g = tc_call_tensor(job->call, "out_grad");
    if (!out)
        return TC_OK;
    return with_arithmetic<Set>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        if (tc_numel(&out->type) == tc_numel(&g->type))
            return map<T, T, Repeat<T, Name>...>(job, Term{}, out, g,
                                                 tc_call_tensor(job->call, saved)...);
        return reduce<T, T, Repeat<T, Name>...>(job, &g->type, Term{}, 1, out, g,
                                                tc_call_tensor(job->call, saved)...);
    });
}

} // namespace tc

#endif

/* Conversion between any two dtypes. */
#include "kernels.cuh"
#include "map.cuh"

namespace tc {
namespace {

/* Pairs that give the same bits share a kernel: a bool is read as the byte 0 or 1, and an integer
 * is written without regard to its sign. */
template <class From>
using Source = std::conditional_t<std::is_same_v<From, bool>, uint8_t, From>;

tc_status run_cast(tc_job *job) {
    return cast(job, job->outputs[0], tc_call_tensor(job->call, "x"));
}

} // namespace

tc_status cast(tc_job *job, const tc_tensor *to, const tc_tensor *from) {
    if (to->type.dtype == from->type.dtype)
        return copy(job, to, from);
    return with_type<TC_ALL_DTYPES>(job, to->type.dtype, [&](auto target) {
        using To = TypeOf<decltype(target)>;
        return with_type<TC_ALL_DTYPES>(job, from->type.dtype, [&](auto source) {
            using From = Source<TypeOf<decltype(source)>>;
            if constexpr (std::is_same_v<Wrapping<To>, Wrapping<From>>)
                return copy(job, to, from);
            else
                return map<Wrapping<To>, From>(job, Identity{}, to, from);
        });
    });
}

const tc_kernel cast_kernels[] = {
    {"cast", TC_ALL_DTYPES, run_cast, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc

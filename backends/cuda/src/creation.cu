/* Ops that make a tensor from attributes, from single numbers, or after the type of another. */
#include "kernels.cuh"
#include "walk.cuh"

namespace tc {
namespace {

tc_status run_full_with_tensor(tc_job *job) {
    tc_tensor value = *tc_call_tensor(job->call, "value");
    value.type.rank = 0;
    return cast(job, job->outputs[0], &value);
}

tc_status run_fill_grad(tc_job *job) {
    return fill_with_zeros(job, job->outputs[0]);
}

tc_status run_is_empty(tc_job *job) {
    bool is_empty = tc_numel(&tc_call_tensor(job->call, "x")->type) == 0;
    return upload_array(job, data<bool>(job->outputs[0]), &is_empty, 1);
}

tc_status run_assign(tc_job *job) {
    return job->call->inplace ? TC_OK : copy(job, job->outputs[0], tc_call_tensor(job->call, "x"));
}

template <class T>
T entry_as(const tc_attr *list, int32_t index) {
    if (list->kind == TC_ATTR_INTS)
        return convert<T>(list->ints[index]);
    return convert<T>(Complex<double>{list->reals[index], list->imags ? list->imags[index] : 0});
}

tc_status run_assign_value(tc_job *job) {
    const tc_attr *values = tc_call_attr(job->call, "values");
    return with_type<TC_ALL_DTYPES>(job, job->types->dtype, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        T *elements = TC_NEW(job->arena, T, values->count);
        for (int32_t i = 0; i < values->count; i++)
            elements[i] = entry_as<T>(values, i);
        return upload_array(job, data<T>(job->outputs[0]), elements, values->count);
    });
}

/* ---- Ranges ---- */

constexpr tc_dtypes RANGE_DTYPES = TC_FLOATS | TC_LONG_INTEGERS;

template <class T>
__global__ void __launch_bounds__(BLOCK)
    range_kernel(T *out, int64_t length, Math<T> start, Math<T> step) {
    for (int64_t i = first_item(); i < length; i += item_stride())
        store(out + i, convert<T>(start + static_cast<Math<T>>(i) * step));
}

template <class T>
tc_status read_number(tc_job *job, const char *name, Math<T> *number) {
    T element = {};
    TC_TRY(download_array(job, &element, data<const T>(tc_call_tensor(job->call, name)), 1));
    *number = widen(element);
    return TC_OK;
}

/* Not positive, or NaN, for an empty range. A double holds every length that a tensor can have. */
template <class T>
double length_of(T start, T end, T step) {
    if constexpr (std::is_floating_point_v<T>) {
        return std::ceil((end - start) / step);
    } else {
        __extension__ using Wide = __int128;
        Wide length = (Wide{end} - start + step - (step > 0 ? 1 : -1)) / step;
        return static_cast<double>(length);
    }
}

template <class T>
tc_status arange(tc_job *job) {
    Math<T> start = 0;
    Math<T> end = 0;
    Math<T> step = 0;
    TC_TRY(read_number<T>(job, "start", &start));
    TC_TRY(read_number<T>(job, "end", &end));
    TC_TRY(read_number<T>(job, "step", &step));
    if (!std::isfinite(start) || !std::isfinite(end) || std::isnan(step) || step == 0)
        return tc_job_refuse(job, TC_INVALID_ARGUMENT, 4,
                             "start or end is not finite, or the step is 0 or NaN");
    double length = std::fmax(length_of(start, end, step), 0);
    if (length > static_cast<double>(TC_MAX_ELEMENTS))
        return tc_unsupported(job->error, "the range has more than 2^48 elements");
    tc_type type = {job->types->dtype, 1, {static_cast<int64_t>(length)}};
    TC_TRY(tc_job_output(job, 0, &type));
    if (length == 0)
        return TC_OK;
    using Out = Wrapping<T>;
    return launch(job, range_kernel<Out>, grid_for(job, divide_up(type.shape[0], BLOCK)),
                  data<Out>(job->outputs[0]), type.shape[0], static_cast<Math<Out>>(start),
                  static_cast<Math<Out>>(step));
}

tc_status run_arange(tc_job *job) {
    return with_type<RANGE_DTYPES>(job, job->types->dtype,
                                   [&](auto tag) { return arange<TypeOf<decltype(tag)>>(job); });
}

} // namespace

const tc_kernel creation_kernels[] = {
    {"full_with_tensor", TC_ALL_DTYPES, run_full_with_tensor, TC_KERNEL_STRIDED},
    {"full_like", TC_ALL_DTYPES, run_full, TC_KERNEL_STRIDED},
    {"full_batch_size_like", TC_ALL_DTYPES, run_full, TC_KERNEL_STRIDED},
    {"fill", TC_ALL_DTYPES, run_full, TC_KERNEL_STRIDED},
    {"fill_grad", TC_INEXACT, run_fill_grad, TC_KERNEL_STRIDED},
    {"assign", TC_ALL_DTYPES, run_assign, TC_KERNEL_STRIDED},
    {"assign_value", TC_ALL_DTYPES, run_assign_value},
    {"arange", RANGE_DTYPES, run_arange, TC_KERNEL_OWN_OUTPUTS},
    {"arange_tensor", RANGE_DTYPES, run_arange, TC_KERNEL_OWN_OUTPUTS},
    {"is_empty", TC_ALL_DTYPES, run_is_empty, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc

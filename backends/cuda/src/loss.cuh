/* What the two files of the loss family share. */
#ifndef TC_CUDA_LOSS_CUH
#define TC_CUDA_LOSS_CUH

#include "kernels.cuh"
#include "tasks.cuh"

namespace tc {

constexpr tc_dtypes LOSS_WIDE_FLOATS = TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64);

inline const tc_tensor *loss_input(const tc_job *job, const char *name) {
    return tc_call_tensor(job->call, name);
}

/* Counts from the end, so that the maximum is the first and 0 means none. */
template <class T, class Test>
__global__ void __launch_bounds__(BLOCK)
    first_invalid_kernel(const T *values, int64_t count, Test is_valid, Atomic *from_end) {
    for (int64_t i = first_item(); i < count; i += item_stride())
        if (!is_valid(widen(load(values + i))))
            atomicMax(from_end, static_cast<Atomic>(count - i));
}

/* Gives the index and the value of the first element that fails a test, or an index of -1. */
template <class T, class Test>
tc_status find_invalid(tc_job *job, const T *values, int64_t count, Test is_valid, int64_t *index,
                       T *value) {
    Atomic *found = nullptr;
    Atomic from_end = 0;
    TC_TRY(scratch_array(job, 1, &found));
    TC_TRY(clear_array(job, found, 1));
    TC_TRY(launch_items(job, first_invalid_kernel<T, Test>, count, values, count, is_valid, found));
    TC_TRY(download_array(job, &from_end, found, 1));
    *index = from_end ? count - static_cast<int64_t>(from_end) : -1;
    return from_end ? download_array(job, value, values + *index, 1) : TC_OK;
}

/* classes.cu: the ops that take a label per line of classes. */
tc_status run_cross_entropy(tc_job *job);
tc_status run_cross_entropy_grad(tc_job *job);
tc_status run_nll_loss(tc_job *job);
tc_status run_nll_loss_grad(tc_job *job);
tc_status run_accuracy(tc_job *job);

} // namespace tc

#endif

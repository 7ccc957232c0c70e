/* Whole tensors as dense arrays of their work dtype, for engines that read each element often. */
#ifndef TC_OMP_WORKING_H
#define TC_OMP_WORKING_H

#include "engines.h"

/* Where to compute `tensor`: the tensor itself if it is such an array, else scratch. */
static inline tc_status tc_omp_working_room(tc_job *job, const tc_tensor *tensor,
                                            const tc_tensor **room) {
    const tc_dtype dtype = tc_omp_work_dtype(tensor->type.dtype);
    *room = tensor;
    return dtype == tensor->type.dtype && tc_is_contiguous(tensor)
               ? TC_OK
               : tc_omp_scratch_like(job, tensor, dtype, room);
}

/* Brings what was computed in `room` to the tensor that it was asked for. */
static inline void tc_omp_hand_over(tc_job *job, const tc_tensor *tensor, const tc_tensor *room) {
    if (room != tensor)
        tc_omp_cast(job, tensor, room);
}

/* An input as such an array. */
static inline tc_status tc_omp_working_copy(tc_job *job, const tc_tensor *tensor,
                                            const tc_tensor **copy) {
    TC_TRY(tc_omp_working_room(job, tensor, copy));
    tc_omp_hand_over(job, *copy, tensor);
    return TC_OK;
}

/* The address of element `index` of a row-major tensor. */
static inline void *tc_omp_element_at(const tc_tensor *tensor, int64_t index) {
    return (char *)tc_data(tensor) + index * (int64_t)tc_dtype_size(tensor->type.dtype);
}

#endif

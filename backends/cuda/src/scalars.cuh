/* Attributes that are data. */
#ifndef TC_CUDA_SCALARS_CUH
#define TC_CUDA_SCALARS_CUH

#include "kernels.cuh"

#include <tc/views.h>

namespace tc {

/* tc_given_scalars in the device's memory, cast there to the dtype of the first output. */
inline tc_status upload_scalars(tc_job *job, const tc_attr *scalars, const tc_attr *shape,
                                tc_tensor *values) {
    tc_tensor on_host = tc_given_scalars(job, scalars, shape);
    tc_tensor given;
    TC_TRY(scratch_tensor(job, on_host.type, on_host.type.dtype, &given));
    TC_TRY(scratch_tensor(job, on_host.type, job->types[0].dtype, values));
    if (tc_numel(&given.type) == 0)
        return TC_OK;
    TC_TRY(upload_array(job, data<char>(&given), data<const char>(&on_host),
                        static_cast<int64_t>(tc_bytes(&given.type))));
    return cast(job, values, &given);
}

} // namespace tc

#endif

/* The kernels of softmax, and with `logarithmic` those of log_softmax. */
#ifndef TC_CUDA_SOFTMAX_CUH
#define TC_CUDA_SOFTMAX_CUH

#include "device.cuh"

namespace tc {

tc_status softmax(tc_job *job, bool logarithmic);
tc_status softmax_grad(tc_job *job, bool logarithmic);

} // namespace tc

#endif

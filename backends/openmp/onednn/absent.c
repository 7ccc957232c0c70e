/* A build without oneDNN leaves all work to the engines. */
#include "onednn.h"

const char *tc_omp_onednn_credit(const tc_omp_machine *machine, tc_arena *arena) {
    (void)machine, (void)arena;
    return "";
}

bool tc_omp_onednn_multiply(const tc_job *job, const tc_omp_products *products) {
    (void)job, (void)products;
    return false;
}

tc_status tc_omp_onednn_convolve(tc_job *job, const tc_convolution *shape,
                                 const tc_tensor *const tensors[TC_OMP_ROLES], tc_omp_role unknown,
                                 bool *done) {
    (void)job, (void)shape, (void)tensors, (void)unknown;
    *done = false;
    return TC_OK;
}

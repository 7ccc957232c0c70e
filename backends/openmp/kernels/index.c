/* Ops that give indices. */
#include "engines/hits.h"
#include "kernels.h"

static tc_status nonzero(tc_job *job) {
    tc_omp_hits hits;
    TC_TRY(tc_omp_count_hits(job, tc_call_tensor(job->call, "condition"), &hits));
    TC_TRY(tc_job_output(job, 0, &(tc_type){TC_INT64, 2, {hits.count, hits.type.rank}}));
    tc_omp_write_hits(job, hits, job->outputs[0]);
    return TC_OK;
}

const tc_kernel tc_omp_index_kernels[] = {
    {"nonzero", TC_ALL_DTYPES, nonzero, TC_KERNEL_STRIDED | TC_KERNEL_OWN_OUTPUTS},
    {0},
};

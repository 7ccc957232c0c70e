/* Verifying a call and finding its kernel, without doing either again for a call that repeats. */
#ifndef TC_RECENT_H
#define TC_RECENT_H

#include <tc/sdk.h>

/* The first kernel of an op for any of `dtypes`, or NULL. */
const tc_kernel *tc_find_kernel(const tc_sdk *sdk, const char *op, tc_dtypes dtypes);

/* Verifies job->call, whose attributes are known, and sets job->types. `op` is its entry in the
 * catalogue, or NULL if it has none. The types last until the next call is admitted. */
tc_status tc_admit(tc_sdk *sdk, const tc_op *op, tc_job *job, const tc_kernel **kernel);

#endif

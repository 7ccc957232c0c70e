/* Gathers and scatters. All tensors are row-major, and results repeat bit for bit. */
#ifndef TC_CUDA_ROWS_CUH
#define TC_CUDA_ROWS_CUH

#include "kernels.cuh"

#include <tc/selection.h>

namespace tc {

/* The rows that a call's indices choose: see tc_selection. */
struct Rows {
    tc_type indexed, selected;
    tc_around whole;
    int64_t count;
    uint64_t *at;
};

/* A tc_finder, from nonzero.cu. */
tc_status find_true(tc_job *job, const tc_tensor *mask, tc_tensor *positions);

/* Refuses an index that is out of range. The result is in scratch, so an output that is written
 * afterwards may be an index. */
tc_status choose_rows(tc_job *job, Rows *rows);

/* `part` begins with the chosen rows of each block, in their order. */
tc_status gather_rows(tc_job *job, const Rows &rows, const tc_tensor *part, const tc_tensor *whole);

/* What the rows of a part do to a row of the whole. */
enum class Effect {
    replace, /* the last of them stays; a null part stands for zeros */
    replace_by_sum,
    add,
};
tc_status scatter_rows(tc_job *job, const Rows &rows, Effect effect, const tc_tensor *whole,
                       const tc_tensor *part);

/* The same for rows that are all different, which need no sorting. */
tc_status place_rows(tc_job *job, const Rows &rows, const tc_tensor *whole, const tc_tensor *part);

/* Replaces *tensor by a copy in scratch that is broadcast to `type`. */
inline tc_status spread(tc_job *job, const tc_type &type, tc_tensor *tensor) {
    tc_tensor given = *tensor;
    TC_TRY(scratch_tensor(job, type, type.dtype, tensor));
    return copy(job, tensor, &given);
}

} // namespace tc

#endif

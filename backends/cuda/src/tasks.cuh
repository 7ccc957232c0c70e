/* Kernels over ragged work: a thread per item, or a team of threads per row. */
#ifndef TC_CUDA_TASKS_CUH
#define TC_CUDA_TASKS_CUH

#include "collective.cuh"
#include "walk.cuh"

namespace tc {

/* Neighbours within a warp, with about four columns each. */
inline Team team_for(int64_t columns) {
    int size = 1;
    while (size < WARP && size * 4 < columns)
        size *= 2;
    return {size, 1};
}

/* A team's rows: for (row = first_row(team); row < n; row += row_stride(team)). */
inline __device__ int64_t first_row(Team team) {
    return int64_t{blockIdx.x} * team.per_block() + team.index();
}
inline __device__ int64_t row_stride(Team team) {
    return int64_t{gridDim.x} * team.per_block();
}

/* Launches a kernel with threads for `items`, unless there are none. */
template <class Kernel, class... Arguments>
tc_status launch_items(tc_job *job, Kernel kernel, int64_t items, const Arguments &...arguments) {
    return items ? launch(job, kernel, grid_for(job, divide_up(items, BLOCK)), arguments...)
                 : TC_OK;
}

/* The same with teams for `rows`. The kernel's first parameter is the team. */
template <class Kernel, class... Arguments>
tc_status launch_rows(tc_job *job, Kernel kernel, int64_t rows, int64_t columns,
                      const Arguments &...arguments) {
    Team team = team_for(columns);
    return launch_items(job, kernel, rows * team.size, team, arguments...);
}

/* The last index in [low, high) that `holds`. It holds for `low`, and once false stays so. */
template <class Predicate>
__device__ int64_t last_where(int64_t low, int64_t high, const Predicate &holds) {
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (holds(middle))
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Lets one launch serve a list of tensors. Their items are numbered in a row, and each record has
 * the number of its `first`. */
template <class Record>
struct Ragged {
    const Record *records;
    int32_t count;
    int64_t items;

    __device__ int32_t owner(int64_t item) const {
        return static_cast<int32_t>(
            last_where(0, count, [&](int64_t i) { return load(&records[i].first) <= item; }));
    }
    __device__ Record operator[](int32_t index) const {
        return load_record(records + index);
    }
};

} // namespace tc

#endif

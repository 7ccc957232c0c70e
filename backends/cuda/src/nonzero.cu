/* nonzero, as a compaction: count each tile's flags, scan the counts, then write the coordinates.
 */
#include "collective.cuh"
#include "kernels.cuh"

namespace tc {
namespace {

constexpr int FLAGS = VECTOR_BYTES; /* per thread */
constexpr int TILE = BLOCK * FLAGS;

struct Mask {
    const uint8_t *flags; /* row-major bools */
    int64_t count;

    __host__ __device__ int64_t tiles() const {
        return divide_up(count, TILE);
    }

    /* This thread's flags in a tile, as bits. */
    __device__ unsigned bits(int64_t tile) const {
        int64_t first = tile * TILE + int64_t{threadIdx.x} * FLAGS;
        if (first >= count)
            return 0;
        int valid = count - first < FLAGS ? static_cast<int>(count - first) : FLAGS;
        Pack<uint8_t, FLAGS> pack = load_pack<FLAGS>(flags + first, 1, valid);
        unsigned set = 0;
#pragma unroll
        for (int i = 0; i < FLAGS; i++)
            set |= unsigned{pack.at[i]} << i;
        return set;
    }
};

__global__ void __launch_bounds__(BLOCK) count_kernel(Mask mask, int64_t *counts) {
    for (int64_t tile = blockIdx.x; tile < mask.tiles(); tile += gridDim.x) {
        int64_t count = team_reduce(Team{BLOCK, 1}, __popc(mask.bits(tile)), Plus{});
        if (threadIdx.x == 0)
            store(counts + tile, count);
    }
}

/* One block replaces each value by the sum of those before it, and appends the total. */
__global__ void __launch_bounds__(BLOCK) scan_kernel(int64_t *values, int64_t count) {
    int64_t carried = 0;
    for (int64_t first = 0; first <= count; first += BLOCK) {
        int64_t index = first + threadIdx.x;
        Prefix<int64_t> prefix = block_scan(index < count ? load(values + index) : 0);
        if (index <= count)
            store(values + index, carried + prefix.before);
        carried += prefix.total;
    }
}

/* A tile's hits are first listed in shared memory, so that the block can write them coalesced. */
__global__ void __launch_bounds__(BLOCK)
    coordinates_kernel(Mask mask, const int64_t *starts, const __grid_constant__ tc_tensor layout,
                       int64_t *out) {
    auto &hits = shared<uint16_t[TILE]>();
    int rank = layout.type.rank;
    for (int64_t tile = blockIdx.x; tile < mask.tiles(); tile += gridDim.x) {
        unsigned bits = mask.bits(tile);
        Prefix<int> prefix = block_scan(__popc(bits)); /* its barriers end the last tile's reads */
        for (int i = 0, next = prefix.before; i < FLAGS; i++)
            if (bits >> i & 1)
                hits[next++] = static_cast<uint16_t>(thread_index() * FLAGS + i);
        __syncthreads();
        int64_t *rows = out + load(starts + tile) * rank;
        for (int i = thread_index(); i < prefix.total * rank; i += BLOCK) {
            int64_t element = tile * TILE + hits[i / rank];
            store(rows + i, element / layout.strides[i % rank] % layout.type.shape[i % rank]);
        }
    }
}

/* Gives where each tile's hits start in the output, and how many there are in all. */
tc_status count_hits(tc_job *job, Mask mask, int64_t **starts, int64_t *total) {
    TC_TRY(scratch_array(job, mask.tiles() + 1, starts));
    TC_TRY(launch(job, count_kernel, grid_for(job, mask.tiles()), mask, *starts));
    TC_TRY(launch(job, scan_kernel, 1, *starts, mask.tiles()));
    return checked(cudaMemcpy(total, *starts + mask.tiles(), sizeof *total, cudaMemcpyDeviceToHost),
                   "counting the elements that are not zero", job->error);
}

tc_status run_nonzero(tc_job *job) {
    const tc_tensor *condition = tc_call_tensor(job->call, "condition");
    tc_type type = {TC_INT64, 2, {0, condition->type.rank}};
    if (tc_numel(&condition->type) == 0)
        return tc_job_output(job, 0, &type);

    tc_tensor flags = tc_tensor_of(&condition->type, tc_data(condition));
    if (condition->type.dtype != TC_BOOL || !tc_is_contiguous(condition)) {
        TC_TRY(scratch_tensor(job, condition->type, TC_BOOL, &flags));
        TC_TRY(cast(job, &flags, condition));
    }
    Mask mask = {data<const uint8_t>(&flags), tc_numel(&flags.type)};
    int64_t *starts = nullptr;
    TC_TRY(count_hits(job, mask, &starts, &type.shape[0]));
    TC_TRY(tc_job_output(job, 0, &type));
    if (type.shape[0] == 0)
        return TC_OK;
    return launch(job, coordinates_kernel, grid_for(job, mask.tiles()), mask, starts, flags,
                  data<int64_t>(job->outputs[0]));
}

} // namespace

const tc_kernel nonzero_kernels[] = {
    {"nonzero", TC_ALL_DTYPES, run_nonzero, TC_KERNEL_STRIDED | TC_KERNEL_OWN_OUTPUTS},
    {},
};

} // namespace tc

/* nonzero, as a compaction: count each tile's flags, scan the counts, then write the coordinates.
 */
#include "collective.cuh"
#include "rows.cuh"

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

struct Hits {
    Mask mask;
    int64_t *starts; /* per tile: where its hits start in the output */
    int64_t count;
};

tc_status count_hits(tc_job *job, const tc_tensor *condition, Hits *hits) {
    if (tc_numel(&condition->type) == 0)
        return TC_OK;
    tc_tensor flags = tc_tensor_of(&condition->type, tc_data(condition));
    if (condition->type.dtype != TC_BOOL || !tc_is_contiguous(condition)) {
        TC_TRY(scratch_tensor(job, condition->type, TC_BOOL, &flags));
        TC_TRY(cast(job, &flags, condition));
    }
    Mask mask = hits->mask = {data<const uint8_t>(&flags), tc_numel(&flags.type)};
    TC_TRY(scratch_array(job, mask.tiles() + 1, &hits->starts));
    TC_TRY(launch(job, count_kernel, grid_for(job, mask.tiles()), mask, hits->starts));
    TC_TRY(launch(job, scan_kernel, 1, hits->starts, mask.tiles()));
    return download_array(job, &hits->count, hits->starts + mask.tiles(), 1);
}

/* The coordinates refer to `shape`, which has as many elements as the condition. */
tc_status write_hits(tc_job *job, const Hits &hits, const tc_type &shape, const tc_tensor *out) {
    if (hits.count == 0)
        return TC_OK;
    return launch(job, coordinates_kernel, grid_for(job, hits.mask.tiles()), hits.mask, hits.starts,
                  tc_tensor_of(&shape, nullptr), data<int64_t>(out));
}

tc_status run_nonzero(tc_job *job) {
    const tc_tensor *condition = tc_call_tensor(job->call, "condition");
    Hits hits = {};
    TC_TRY(count_hits(job, condition, &hits));
    tc_type type = {TC_INT64, 2, {hits.count, condition->type.rank}};
    TC_TRY(tc_job_output(job, 0, &type));
    return write_hits(job, hits, condition->type, job->outputs[0]);
}

} // namespace

tc_status find_true(tc_job *job, const tc_tensor *mask, tc_tensor *positions) {
    Hits hits = {};
    TC_TRY(count_hits(job, mask, &hits));
    TC_TRY(scratch_tensor(job, {TC_INT64, 1, {hits.count}}, TC_INT64, positions));
    return write_hits(job, hits, {TC_BOOL, 1, {hits.mask.count}}, positions);
}

const tc_kernel nonzero_kernels[] = {
    {"nonzero", TC_ALL_DTYPES, run_nonzero, TC_KERNEL_STRIDED | TC_KERNEL_OWN_OUTPUTS},
    {},
};

} // namespace tc

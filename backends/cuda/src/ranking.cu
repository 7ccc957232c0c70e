/* Finds the first element in an order. Parts of lines each name a candidate, and a second kernel
 * picks among those. */
#include "ranking.cuh"
#include "sweep.cuh"
#include "tasks.cuh"

namespace tc {
namespace {

struct alignas(16) Candidate {
    uint64_t key;
    int64_t position;
};

inline __device__ Candidate nobody() {
    return {UINT64_MAX, INT64_MAX};
}

struct Earlier {
    __device__ Candidate operator()(Candidate a, Candidate b) const {
        return b.key < a.key || (b.key == a.key && b.position < a.position) ? b : a;
    }
};

enum { OUT, X, POSITION, OPERANDS }; /* the last has strides and no memory */

/* Each element of a pack costs a candidate in registers. */
template <class Bits>
constexpr int width_of = pack_width<Bits, uint32_t>();

template <class Bits>
__global__ void __launch_bounds__(BLOCK)
    nominate_kernel(const __grid_constant__ Sweep<OPERANDS, width_of<Bits>> sweep, Ranking ranking,
                    const Bits *x, Candidate *candidates) {
    constexpr int Width = width_of<Bits>;
    auto nominees = [&](const Spot<OPERANDS> &spot) {
        Pack<Bits, Width> bits = read<Width>(spot, X, x);
        Pack<Candidate, Width> pack;
#pragma unroll
        for (int i = 0; i < Width; i++)
            pack.at[i] = {ranking.key(bits.at[i]),
                          spot.offsets[POSITION] + i * spot.steps[POSITION]};
        return pack;
    };
    for (int64_t block = blockIdx.x; block < sweep.blocks(); block += gridDim.x) {
        Share<OPERANDS> mine = sweep.share(block);
        auto best = sweep.fold(mine, nobody(), Earlier{}, nominees);
        if (sweep.leads())
            store_pack(candidates + mine.start.offsets[OUT] * gridDim.y + blockIdx.y,
                       mine.start.steps[OUT] * gridDim.y, mine.start.count, best);
    }
}

/* `candidates` is [lines, parts]. Every thread of a block makes the same number of rounds. */
template <class Position>
__global__ void __launch_bounds__(BLOCK) elect_kernel(Team team, const Candidate *candidates,
                                                      int64_t lines, int64_t parts, Position *out) {
    for (int64_t line = first_row(team); line - team.index() < lines; line += row_stride(team)) {
        Candidate best = nobody();
        for (int64_t part = team.member(); part < parts && line < lines; part += team.size)
            best = Earlier{}(best, load(candidates + line * parts + part));
        best = team_reduce(team, best, Earlier{});
        if (line < lines && team.member() == 0)
            store(out + line, static_cast<Position>(best.position));
    }
}

tc_reduction loops_with_positions(const tc_tensor *out, const tc_tensor *x) {
    tc_type group = x->type;
    for (int d = 0; d < out->type.rank; d++)
        group.shape[d] /= out->type.shape[d];
    tc_tensor positions = tc_tensor_of(&group, nullptr);
    const tc_tensor *operands[OPERANDS] = {out, x, &positions};
    return tc_reduction_over(&x->type, operands, OPERANDS);
}

tc_status elect(tc_job *job, const tc_tensor *out, const Candidate *candidates, int64_t parts) {
    int64_t lines = tc_numel(&out->type);
    return with_type<TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64)>(job, out->type.dtype, [&](auto tag) {
        using Position = TypeOf<decltype(tag)>;
        return launch_rows(job, elect_kernel<Position>, lines, parts, candidates, lines, parts,
                           data<Position>(out));
    });
}

} // namespace

tc_status locate_first(tc_job *job, const tc_tensor *out, const tc_tensor *x, Ranking ranking) {
    return with_bits(x->type.dtype, [&](auto tag) {
        using Bits = TypeOf<decltype(tag)>;
        Sweep<OPERANDS, width_of<Bits>> sweep(loops_with_positions(out, x));
        int64_t parts = sweep.parts(job);
        Candidate *candidates = nullptr;
        TC_TRY(scratch_array(job, tc_numel(&out->type) * parts, &candidates));
        dim3 grid(grid_for(job, sweep.blocks()), static_cast<unsigned>(parts));
        TC_TRY(launch(job, nominate_kernel<Bits>, grid, sweep, ranking, data<const Bits>(x),
                      candidates));
        return elect(job, out, candidates, parts);
    });
}

} // namespace tc

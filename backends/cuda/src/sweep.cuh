/* How reductions share out their work. A line is the elements that reduce to one result, and a team
 * of threads takes it. Neighbouring threads, and the elements of a pack, follow memory: along a
 * line if that is how the first input lies, and otherwise across neighbouring lines. */
#ifndef TC_CUDA_SWEEP_CUH
#define TC_CUDA_SWEEP_CUH

#include "collective.cuh"
#include "walk.cuh"

namespace tc {

/* One thread's share of a line, or of a pack of lines: the items next, next + stride, ... */
template <int N>
struct Share {
    Spot<N> start; /* its count is 0 for a team past the last line */
    int64_t next, stride, end;
};

template <int N, int Width>
class Sweep {
  public:
    explicit Sweep(const tc_reduction &loops)
        : along(runs_along(loops)), lines(loops.kept, width_if(!along)),
          line(loops.summed, width_if(along)), team(choose_team()) {}

    /* The blocks that give each line a team: for (b = blockIdx.x; b < blocks(); b += gridDim.x). */
    __host__ __device__ int64_t blocks() const {
        return divide_up(lines.items(), team.per_block());
    }
    /* How many parts to cut each line into, so that few long ones fill the device. */
    int64_t parts(const tc_job *job) const {
        int64_t items_per_thread = divide_up(line.items(), team.size);
        return std::max(int64_t{1},
                        std::min(resident_blocks(job) / blocks(), items_per_thread / 8));
    }
    bool is_along() const {
        return along;
    }
    __device__ bool leads() const {
        return team.member() == 0;
    }

    /* The blocks along y take turns within a line. */
    __device__ Share<N> share(int64_t block) const {
        int64_t index = block * team.per_block() + team.index();
        if (index >= lines.items())
            return {};
        return {lines.locate(index), int64_t{blockIdx.y} * team.size + team.member(),
                int64_t{gridDim.y} * team.size, line.items()};
    }

    template <class Visit>
    __device__ void for_each(const Share<N> &mine, Visit visit) const {
#pragma unroll 1
        for (int64_t item = mine.next; item < mine.end; item += mine.stride) {
            Spot<N> spot = line.locate(item);
            for (int i = 0; i < N; i++) {
                spot.offsets[i] += mine.start.offsets[i];
                spot.steps[i] = along ? spot.steps[i] : mine.start.steps[i];
            }
            spot.count = along ? spot.count : mine.start.count;
            visit(spot);
        }
    }

    /* Combines the packs terms(spot). Each element of the result is that of its own line, in every
     * member of the team. The whole block must call this. */
    template <class T, class Combine, class Terms>
    __device__ Pack<T, Width> fold(const Share<N> &mine, T neutral, Combine combine,
                                   Terms terms) const {
        Pack<T, Width> results;
        for (T &result : results.at)
            result = neutral;
        for_each(mine, [&](const Spot<N> &spot) {
            Pack<T, Width> pack = terms(spot);
#pragma unroll
            for (int i = 0; i < Width; i++)
                if (i < spot.count)
                    results.at[i] = combine(results.at[i], pack.at[i]);
        });
#pragma unroll
        for (int i = 1; i < Width; i++)
            if (along)
                results.at[0] = combine(results.at[0], results.at[i]);
#pragma unroll
        for (int i = 0; i < Width; i++)
            results.at[i] = along && i ? results.at[0] : team_reduce(team, results.at[i], combine);
        return results;
    }

    /* The same for a sum if is_along(), which needs one number in place of a pack. */
    template <class T, class Terms>
    __device__ T sum_along(const Share<N> &mine, Terms terms) const {
        T sum = {};
        for_each(mine, [&](const Spot<N> &spot) {
            Pack<T, Width> pack = terms(spot);
#pragma unroll
            for (int i = 0; i < Width; i++)
                if (i < spot.count)
                    sum = sum + pack.at[i];
        });
        return team_reduce(team, sum, Plus{});
    }

  private:
    static int width_if(bool packed, int width = Width) {
        return packed ? width : 1;
    }

    static bool runs_along(const tc_reduction &loops) {
        auto step = [](const tc_loop &loop) { return loop.strides[1][loop.rank - 1]; };
        return loops.kept.count == 1 ||
               (loops.summed.count > 1 && step(loops.summed) <= step(loops.kept));
    }

    /* The least power of two that reaches `count`, but at most `limit`. */
    static int threads_for(int64_t count, int limit) {
        int threads = 1;
        while (threads < count && threads < limit)
            threads *= 2;
        return threads;
    }

    /* About four items a thread, but a warp's worth of neighbours first if there are that many. */
    Team choose_team() const {
        int wanted = threads_for(divide_up(line.items(), 4), BLOCK);
        if (along)
            return {std::max(wanted, threads_for(line.items(), WARP)), 1};
        int size = std::min(wanted, BLOCK / threads_for(lines.items(), WARP));
        return {size, BLOCK / size};
    }

    bool along;
    Walk<N> lines, line;
    Team team;
};

} // namespace tc

#endif

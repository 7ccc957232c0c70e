/* The scan engine: running sums along the lines of a row-major array. A team of threads takes a
 * segment of a line, a tile at a time. It uses no atomics, so its bits repeat. */
#ifndef TC_CUDA_SCAN_CUH
#define TC_CUDA_SCAN_CUH

#include "tasks.cuh"

namespace tc {

struct Scanning {
    tc_around lines;
    bool exclusive, reverse;
};

/* block_scan within each team. The whole block must call this. */
template <class T>
__device__ Prefix<T> team_scan(Team team, T value) {
    Prefix<T> prefix = {0, value};
    int end = team.spacing * team.size;
    int distance = team.spacing;
    for (; distance < end && distance < WARP; distance *= 2) {
        T other = shuffle_xor(prefix.total, distance);
        prefix.before += thread_index() & distance ? other : 0;
        prefix.total += other;
    }
    if (distance == end)
        return prefix;

    T(&totals)[BLOCK] = shared<T[BLOCK]>();
    totals[thread_index()] = prefix.total;
    __syncthreads();
    int first = thread_index() & ~(end - distance);
    prefix.total = 0;
    for (int other = first; other < first + end; other += distance) {
        prefix.before += other < thread_index() ? totals[other] : 0;
        prefix.total += totals[other];
    }
    __syncthreads();
    return prefix;
}

template <class T>
constexpr int scan_width = pack_width<T, uint32_t>();

/* The segments are numbered as the elements of [outer, segments, inner] are. */
struct Segments {
    Scanning how;
    int width; /* the elements that a thread takes at once */
    Team team;
    int64_t per_line, length;

    __host__ __device__ int64_t count() const {
        return how.lines.outer * per_line * how.lines.inner;
    }
    __host__ __device__ int64_t tile() const {
        return int64_t{team.size} * width;
    }
};

/* Each segment starts from its element of `starts`, if there are any. With `totals`, only those are
 * written. A thread writes only what it alone reads, so `out` may be x. */
template <class T>
__global__ void __launch_bounds__(BLOCK)
    scan_kernel(Segments s, T *out, const T *x, const Math<T> *starts, Math<T> *totals) {
    using M = Math<T>;
    constexpr int Width = scan_width<T>;
    const tc_around lines = s.how.lines;
    const int64_t step = s.how.reverse ? -lines.inner : lines.inner;
    for (int64_t index = first_row(s.team); index - s.team.index() < s.count();
         index += row_stride(s.team)) {
        bool is_real = index < s.count();
        int64_t skipped = index / lines.inner % s.per_line * s.length;
        int64_t left = is_real ? lines.length - skipped : 0;
        int64_t row =
            index / lines.inner / s.per_line * lines.length + (s.how.reverse ? left - 1 : skipped);
        int64_t origin = row * lines.inner + index % lines.inner;
        M carried = starts && is_real ? load(starts + index) : 0;
        for (int64_t done = 0; done < s.length; done += s.tile()) {
            int64_t at = done + s.team.member() * Width;
            int count = left - at < Width ? static_cast<int>(left > at ? left - at : 0) : Width;
            int64_t offset = count ? origin + at * step : 0;
            Pack<T, Width> terms = load_pack<Width>(x + offset, step, count);
            M sums[Width + 1] = {};
#pragma unroll
            for (int i = 0; i < Width; i++)
                sums[i + 1] = sums[i] + widen(terms.at[i]);
            Prefix<M> prefix = team_scan(s.team, sums[Width]);
#pragma unroll
            for (int i = 0; i < Width; i++)
                terms.at[i] =
                    convert<T>(carried + prefix.before + (s.how.exclusive ? sums[i] : sums[i + 1]));
            store_pack(out + offset, step, totals ? 0 : count, terms);
            carried += prefix.total;
        }
        if (totals && is_real && s.team.member() == 0)
            store(totals + index, carried);
    }
}

/* Neighbouring threads follow memory: across lines first, and then along them. */
inline Segments cut_into_segments(const tc_job *job, Scanning how, int width) {
    constexpr int LEAST_TILES = 8;
    int across = 1;
    while (across < WARP && across < how.lines.inner)
        across *= 2;
    Segments s = {how, width, {1, across}, 1, how.lines.length};
    while (s.team.size * across < BLOCK && s.tile() < s.length)
        s.team.size *= 2;
    int64_t tiles = divide_up(s.length, s.tile());
    int64_t wanted = std::min(resident_blocks(job) / divide_up(s.count(), s.team.per_block()),
                              tiles / LEAST_TILES);
    s.length = divide_up(tiles, std::max(wanted, int64_t{1})) * s.tile();
    s.per_line = divide_up(how.lines.length, s.length);
    return s;
}

/* T is real, and there are elements. Few long lines are cut up to fill the device: a first pass
 * adds up each segment, and a scan of those totals gives where each starts. */
template <class T>
tc_status scan(tc_job *job, Scanning how, T *out, const T *x) {
    Segments s = cut_into_segments(job, how, scan_width<T>);
    int64_t threads = s.count() * s.team.size;
    Math<T> *starts = nullptr;
    if (s.per_line > 1) {
        TC_TRY(scratch_array(job, s.count(), &starts));
        TC_TRY(launch_items(job, scan_kernel<T>, threads, s, out, x, nullptr, starts));
        Scanning of_totals = {{how.lines.outer, s.per_line, how.lines.inner}, true, false};
        TC_TRY(scan<Math<T>>(job, of_totals, starts, starts));
    }
    return launch_items(job, scan_kernel<T>, threads, s, out, x, starts, nullptr);
}

} // namespace tc

#endif

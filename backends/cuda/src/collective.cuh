/* What the threads of a block compute together. All of them must make each of these calls. The
 * order of operations is fixed, so results repeat bit for bit. */
#ifndef TC_CUDA_COLLECTIVE_CUH
#define TC_CUDA_COLLECTIVE_CUH

#include "numbers.cuh"

namespace tc {

constexpr unsigned WHOLE_WARP = 0xffffffff;

inline __device__ int thread_index() {
    return static_cast<int>(threadIdx.x);
}

template <class T>
__device__ T shuffle_xor(T value, int distance) {
    uint32_t words[divide_up(sizeof(T), 4)] = {};
    memcpy(words, &value, sizeof value);
    for (uint32_t &word : words)
        word = __shfl_xor_sync(WHOLE_WARP, word, distance);
    memcpy(&value, words, sizeof value);
    return value;
}

/* A block cut into teams of `size` threads that are `spacing` apart. Both are powers of two. */
struct Team {
    int size, spacing;

    __host__ __device__ int per_block() const {
        return BLOCK / size;
    }
    __device__ int member() const {
        return thread_index() / spacing % size;
    }
    __device__ int index() const {
        return thread_index() % spacing + thread_index() / (spacing * size) * spacing;
    }
};

/* Gives every member its team's values combined: by shuffles within a warp, then across warps. */
template <class T, class Combine>
__device__ __attribute__((noinline)) T team_reduce(Team team, T value, Combine combine) {
    int end = team.spacing * team.size;
    int distance = team.spacing;
    for (; distance < end && distance < WARP; distance *= 2)
        value = combine(value, shuffle_xor(value, distance));
    if (distance == end)
        return value;

    T(&values)[BLOCK] = shared<T[BLOCK]>();
    values[thread_index()] = value;
    __syncthreads();
    int first = thread_index() & ~(end - distance);
    value = values[first];
    for (int other = distance; other < end; other += distance)
        value = combine(value, values[first + other]);
    __syncthreads();
    return value;
}

template <class T>
struct Prefix {
    T before; /* the sum over the threads before this one */
    T total;
};

template <class T>
__device__ Prefix<T> block_scan(T value) {
    int lane = thread_index() % WARP;
    int warp = thread_index() / WARP;
    Prefix<T> prefix = {0, value};
    for (int distance = 1; distance < WARP; distance *= 2) {
        T other = shuffle_xor(prefix.total, distance);
        prefix.before += lane & distance ? other : 0;
        prefix.total += other;
    }

    T(&totals)[BLOCK / WARP] = shared<T[BLOCK / WARP]>();
    if (lane == 0)
        totals[warp] = prefix.total;
    __syncthreads();
    prefix.total = 0;
    for (int other = 0; other < BLOCK / WARP; other++) {
        prefix.before += other < warp ? totals[other] : 0;
        prefix.total += totals[other];
    }
    __syncthreads();
    return prefix;
}

} // namespace tc

#endif

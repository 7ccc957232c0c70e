/* How kernels reach memory. They use nothing else, so that the simulator sees every access. */
#ifndef TC_CUDA_ACCESS_CUH
#define TC_CUDA_ACCESS_CUH

#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>
#include <tuple>

namespace tc {

constexpr int VECTOR_BYTES = 16; /* the widest access */

/* What one instruction moves. */
template <size_t Bytes>
using Word = std::tuple_element_t<(Bytes > 1) + (Bytes > 2) + (Bytes > 4) + (Bytes > 8),
                                  std::tuple<uint8_t, uint16_t, uint32_t, uint64_t, uint4>>;

template <class To, class From>
__host__ __device__ To bit_cast(const From &from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(static_cast<void *>(&to), &from, sizeof to);
    return to;
}

/* load and store make one access to global memory, which must be aligned to its size.
 * shared gives the block's one T in shared memory, which starts undefined. */
#ifdef TC_SIMULATOR
using sim::load;
using sim::shared;
using sim::store;
#else
template <class T>
__device__ T load(const T *from) {
    __builtin_assume(__isGlobal(from)); /* which nvcc cannot see of a pointer that was loaded */
    return bit_cast<T>(Word<sizeof(T)>(*reinterpret_cast<const Word<sizeof(T)> *>(from)));
}

/* nvcc would take a vector apart to share its stores with a neighbouring branch. */
template <class T>
__device__ void store(T *to, const T &value) {
    __builtin_assume(__isGlobal(to));
    auto word = bit_cast<Word<sizeof(T)>>(value);
    if constexpr (sizeof(T) == VECTOR_BYTES)
        asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};"
                     :
                     : "l"(__cvta_generic_to_global(to)), "r"(word.x), "r"(word.y), "r"(word.z),
                       "r"(word.w)
                     : "memory");
    else
        *reinterpret_cast<Word<sizeof(T)> *>(to) = word;
}

template <class T>
__device__ T &shared() {
    __shared__ T storage;
    return storage;
}
#endif

/* A struct that is too large for one access. */
template <class T>
__device__ T load_record(const T *from) {
    static_assert(alignof(T) == 8);
    uint64_t words[sizeof(T) / 8];
    const auto *next = reinterpret_cast<const uint64_t *>(from);
    for (uint64_t &word : words)
        word = load(next++);
    return bit_cast<T>(words);
}

/* What atomicAdd, atomicMax and atomicCAS work on. Only later kernels may load it. */
using Atomic = unsigned long long;

/* The elements that a thread handles at once, in registers. */
template <class T, int Width>
struct Pack {
    T at[Width];
};

/* The width at which the widest of the types fills a vector. */
template <class... T>
constexpr int pack_width() {
    size_t widest = 1;
    ((widest = sizeof(T) > widest ? sizeof(T) : widest), ...);
    return static_cast<int>(VECTOR_BYTES / widest);
}

/* A pack as the accesses that move it: one, or several if it is wider than a vector. */
template <class T, int Width, size_t Bytes = sizeof(Pack<T, Width>)>
using Words = Pack<Word<Bytes>, (Bytes + VECTOR_BYTES - 1) / VECTOR_BYTES>;

template <int Width, class T>
__device__ bool is_vector(const T *first, int64_t step, int count) {
    return step == 1 && count == Width &&
           reinterpret_cast<uintptr_t>(first) % sizeof(Word<sizeof(Pack<T, Width>)>) == 0;
}

template <int Width, class T>
__device__ Pack<T, Width> repeated(T value) {
    Pack<T, Width> pack;
#pragma unroll
    for (int i = 0; i < Width; i++)
        pack.at[i] = value;
    return pack;
}

template <int Width, class T>
__device__ Pack<T, Width> load_elements(const T *first, int64_t step, int count) {
    if (step == 0 && count == Width)
        return repeated<Width>(load(first));
    Pack<T, Width> pack = {};
#pragma unroll
    for (int i = 0; i < Width; i++)
        if (i < count)
            pack.at[i] = load(first + i * step);
    return pack;
}

/* `count` elements, `step` apart, in whole vectors if they lie so. The rest of the pack is zero.
 * The branches meet as words: taking those apart would wait for them, and hold up the next load. */
template <int Width, class T>
__device__ Pack<T, Width> load_pack(const T *first, int64_t step, int count) {
    Words<T, Width> words;
    if (is_vector<Width>(first, step, count)) {
        const auto *next = reinterpret_cast<const Word<sizeof words> *>(first);
        for (auto &word : words.at)
            word = load(next++);
    } else {
        words = bit_cast<Words<T, Width>>(load_elements<Width>(first, step, count));
    }
    return bit_cast<Pack<T, Width>>(words);
}

template <int Width, class T>
__device__ void store_pack(T *first, int64_t step, int count, const Pack<T, Width> &pack) {
    if (is_vector<Width>(first, step, count)) {
        auto *next = reinterpret_cast<Word<sizeof pack> *>(first);
        for (auto word : bit_cast<Words<T, Width>>(pack).at)
            store(next++, word);
        return;
    }
#pragma unroll
    for (int i = 0; i < Width; i++)
        if (i < count)
            store(first + i * step, pack.at[i]);
}

} // namespace tc

#endif

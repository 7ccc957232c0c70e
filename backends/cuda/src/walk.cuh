/* A tc_loop as kernels see it: numbered items, each a pack of neighbours on the innermost axis. */
#ifndef TC_CUDA_WALK_CUH
#define TC_CUDA_WALK_CUH

#include "numbers.cuh"

#include <utility>

namespace tc {

/* Where one item lies in each of N operands, in elements. Operand 0 is the output. */
template <int N>
struct Spot {
    int64_t offsets[N];
    int64_t steps[N];
    int count;
};

template <int N>
class Walk {
    static_assert(N <= TC_MAX_OPERANDS);

  public:
    Walk(const tc_loop &loop, int pack) : rank(loop.rank), width(pack) {
        for (int axis = 0; axis < rank; axis++) {
            int source = rank - 1 - axis;
            shape[axis] = divide_up(loop.shape[source], axis ? 1 : width);
            count *= shape[axis];
            for (int i = 0; i < N; i++)
                strides[axis][i] = loop.strides[i][source];
        }
        length = loop.shape[rank - 1];
    }

    __host__ __device__ int64_t items() const {
        return count;
    }

    __device__ Spot<N> locate(int64_t item) const {
        Spot<N> spot;
        int64_t first = peel(item, 0) * width;
        spot.count = length - first < width ? static_cast<int>(length - first) : width;
        for (int i = 0; i < N; i++) {
            spot.steps[i] = strides[0][i];
            spot.offsets[i] = first * strides[0][i];
        }
#pragma unroll 1
        for (int axis = 1; axis < rank; axis++) {
            int64_t index = peel(item, axis);
            for (int i = 0; i < N; i++)
                spot.offsets[i] += index * strides[axis][i];
        }
        return spot;
    }

  private:
    /* Takes the index along `axis` off `item`. The outermost axis costs no division. */
    __device__ int64_t peel(int64_t &item, int axis) const {
        if (axis == rank - 1)
            return item;
        int64_t whole = item;
        item =
            static_cast<int64_t>(static_cast<uint64_t>(whole) / static_cast<uint64_t>(shape[axis]));
        return whole - item * shape[axis];
    }

    int rank, width;
    int64_t count = 1;
    int64_t length;                  /* of the innermost axis, in elements */
    int64_t shape[TC_MAX_RANK] = {}; /* innermost first, in items */
    int64_t strides[TC_MAX_RANK][N] = {};
};

/* The items of a one-dimensional grid: for (i = first_item(); i < n; i += item_stride()). */
inline __device__ int64_t first_item() {
    return int64_t{blockIdx.x} * BLOCK + threadIdx.x;
}
inline __device__ int64_t item_stride() {
    return int64_t{gridDim.x} * BLOCK;
}

/* A function of elements, applied across packs. It gets them widened, and rounds only at the end.
 */
template <class Result, int Width, class Function, class... T>
__device__ Pack<Result, Width> zip(const Function &function, const Pack<T, Width> &...packs) {
    Pack<Result, Width> results;
#pragma unroll
    for (int i = 0; i < Width; i++)
        results.at[i] = convert<Result>(function(widen(packs.at[i])...));
    return results;
}

template <int Width, int N, class T>
__device__ Pack<T, Width> read(const Spot<N> &spot, size_t operand, const T *data) {
    return load_pack<Width>(data + spot.offsets[operand], spot.steps[operand], spot.count);
}

template <int Width, int N, class T>
__device__ void write(const Spot<N> &spot, T *out, const Pack<T, Width> &pack) {
    store_pack(out + spot.offsets[0], spot.steps[0], spot.count, pack);
}

/* zip over the inputs at a spot. They are operands 1, 2 and so on. */
template <class Result, int Width, class Function, int N, size_t... Index, class... In>
__device__ Pack<Result, Width> evaluate(const Function &function, const Spot<N> &spot,
                                        std::index_sequence<Index...>, const In *...in) {
    return zip<Result, Width>(function, read<Width>(spot, Index + 1, in)...);
}

/* Lets a function take one tensor for each of the element types that it is given. */
template <class T>
struct TensorFor : Tag<const tc_tensor *> {};
template <class T>
using TensorOf = TypeOf<TensorFor<T>>;

} // namespace tc

#endif

/* The order of real elements, by unsigned keys that are made from their bits. */
#ifndef TC_CUDA_RANKING_CUH
#define TC_CUDA_RANKING_CUH

#include "numbers.cuh"

namespace tc {

/* Keys take as many bits as elements. -0 and 0 share one, and every NaN is the largest. */
class Ranking {
  public:
    Ranking(tc_dtype dtype, bool descending) {
        const tc_dtype_info &info = tc_dtype_table[dtype];
        uint64_t top = uint64_t{1} << (8 * info.size - 1);
        sign = dtype == TC_UINT8 ? 0 : top;
        infinity = info.precision ? top - (uint64_t{1} << (info.precision - 1)) : 0;
        flip = descending ? top | (top - 1) : 0;
    }

    __device__ uint64_t key(uint64_t bits) const {
        if (!infinity)
            return bits ^ sign ^ flip;
        uint64_t magnitude = bits & ~sign;
        if (magnitude > infinity)
            return (sign | (sign - 1)) ^ flip;
        return (bits & sign ? sign - magnitude : sign + magnitude) ^ flip;
    }

  private:
    uint64_t sign, infinity, flip;
};

/* Calls run(Tag<W>) with the unsigned W that holds an element of a real dtype. */
template <class Run>
tc_status with_bits(tc_dtype dtype, const Run &run) {
    return with_word<sizeof(uint64_t)>(tc_dtype_size(dtype), run);
}

/* argmax and argmin. `out` is row-major, int32 or int64, and broadcasts to x. It gets the position
 * of the least key among the elements that reduce to it, and of the first if several have it. */
tc_status locate_first(tc_job *job, const tc_tensor *out, const tc_tensor *x, Ranking ranking);

} // namespace tc

#endif

/* The kernels that write a normalization's result or the gradient of its x. Each comes in two
 * forms: one is given what was summed per group, and the other has a team sum its own group first.
 */
#ifndef TC_CUDA_NORM_CUH
#define TC_CUDA_NORM_CUH

#include "sweep.cuh"

namespace tc::normalizing {

enum Operand { PER_GROUP, WHOLE, PER_CHANNEL, OPERANDS };
using Place = Spot<OPERANDS>;

struct InverseRoot {
    double epsilon;

    template <class M>
    __device__ M operator()(M variance) const {
        return 1 / std::sqrt(variance + static_cast<M>(epsilon));
    }
};

struct SquaredDeviation {
    template <class M>
    __device__ M operator()(M x, M mean) const {
        return (x - mean) * (x - mean);
    }
};

/* Of a tensor that may be null. */
template <int Width, class M>
__device__ Pack<M, Width> read_or(const Place &spot, Operand operand, const M *data, M absent) {
    return data ? read<Width>(spot, operand, data) : repeated<Width>(absent);
}

/* What is read and written per element. `scale` and `bias` may be null. */
template <class T>
struct Tensors {
    using M = Math<T>;
    static constexpr int WIDTH = pack_width<T>();
    using Numbers = Pack<M, WIDTH>;

    T *out; /* or the gradient of x */
    const T *x, *g;
    const M *scale, *bias;

    __device__ Numbers x_at(const Place &spot) const {
        return zip<M>(Identity{}, read<WIDTH>(spot, WHOLE, x));
    }
    __device__ Numbers h_at(const Place &spot) const {
        return zip<M>(Times{}, read<WIDTH>(spot, WHOLE, g),
                      read_or<WIDTH>(spot, PER_CHANNEL, scale, M{1}));
    }

    __device__ void put_result(const Place &spot, const Numbers &mean, const Numbers &r) const {
        put(spot, zip<T>([](M value, M centre, M factor, M weight,
                            M shift) { return (value - centre) * factor * weight + shift; },
                         read<WIDTH>(spot, WHOLE, x), mean, r,
                         read_or<WIDTH>(spot, PER_CHANNEL, scale, M{1}),
                         read_or<WIDTH>(spot, PER_CHANNEL, bias, M{})));
    }

    /* h is g·scale, and `covariance` is that of h with x. */
    __device__ void put_gradient(const Place &spot, const Numbers &mean, const Numbers &r,
                                 const Numbers &mean_h, const Numbers &covariance) const {
        auto slope = [](M value, M h, M centre, M factor, M h_centre, M product) {
            return (h - h_centre - (value - centre) * factor * (product * factor)) * factor;
        };
        auto values = read<WIDTH>(spot, WHOLE, x);
        put(spot, zip<T>(slope, values, h_at(spot), mean, r, mean_h, covariance));
    }

    __device__ void put(const Place &spot, const Pack<T, WIDTH> &pack) const {
        store_pack(out + spot.offsets[WHOLE], spot.steps[WHOLE], spot.count, pack);
    }
};

/* Per group. Without a mean, it is taken for 0. */
template <class M>
struct Statistics {
    M *mean, *variance, *r;
    M *mean_h, *covariance;
};

/* ---- Given the sums ---- */

/* A gradient without a covariance is that of frozen statistics. */
template <bool Backward, class T, class M = Math<T>, int Width = pack_width<T>()>
__global__ void __launch_bounds__(BLOCK)
    finish_kernel(const __grid_constant__ Walk<OPERANDS> walk, Tensors<T> e, Statistics<M> s) {
    for (int64_t item = first_item(); item < walk.items(); item += item_stride()) {
        Place spot = walk.locate(item);
        auto of_group = [&](const M *data) { return read_or<Width>(spot, PER_GROUP, data, M{}); };
        auto r = read<Width>(spot, PER_GROUP, s.r);
        if constexpr (!Backward)
            e.put_result(spot, of_group(s.mean), r);
        else if (s.covariance)
            e.put_gradient(spot, of_group(s.mean), r, of_group(s.mean_h), of_group(s.covariance));
        else
            e.put(spot, zip<T>(Times{}, e.h_at(spot), r));
    }
}

/* ---- In one launch, for a sweep along the groups. The cache serves all passes but the first. ----
 */

template <class T>
using Groups = Sweep<OPERANDS, pack_width<T>()>;

/* Also writes the mean if it is to be found, the variance, and r. */
template <class T, class M = Math<T>, int Width = pack_width<T>()>
__global__ void __launch_bounds__(BLOCK)
    result_kernel(const __grid_constant__ Groups<T> sweep, Tensors<T> e, Statistics<M> s, M length,
                  InverseRoot invert) {
    for (int64_t block = blockIdx.x; block < sweep.blocks(); block += gridDim.x) {
        Share<OPERANDS> mine = sweep.share(block);
        auto average = [&](auto terms) {
            return sweep.template sum_along<M>(mine, terms) / length;
        };
        M mean = s.mean ? average([&](const Place &spot) { return e.x_at(spot); }) : 0;
        M variance = average([&](const Place &spot) {
            return zip<M>(SquaredDeviation{}, e.x_at(spot), repeated<Width>(mean));
        });
        M r = invert(variance);
        if (sweep.leads() && mine.start.count) {
            int64_t group = mine.start.offsets[PER_GROUP];
            if (s.mean)
                store(s.mean + group, mean);
            store(s.variance + group, variance);
            store(s.r + group, r);
        }
        sweep.for_each(mine, [&](const Place &spot) {
            e.put_result(spot, repeated<Width>(mean), repeated<Width>(r));
        });
    }
}

template <class M>
struct Sums {
    M h, h_by_x;

    friend __device__ Sums operator+(Sums a, Sums b) {
        return {a.h + b.h, a.h_by_x + b.h_by_x};
    }
};

/* Reads the mean, if there is one, and r. */
template <class T, class M = Math<T>, int Width = pack_width<T>()>
__global__ void __launch_bounds__(BLOCK) gradient_kernel(const __grid_constant__ Groups<T> sweep,
                                                         Tensors<T> e, Statistics<M> s, M length) {
    for (int64_t block = blockIdx.x; block < sweep.blocks(); block += gridDim.x) {
        Share<OPERANDS> mine = sweep.share(block);
        int64_t group = mine.start.offsets[PER_GROUP]; /* 0 for a team past the last */
        M mean = s.mean ? load(s.mean + group) : 0;
        M r = load(s.r + group);
        auto sums = sweep.template sum_along<Sums<M>>(mine, [&](const Place &spot) {
            auto values = read<Width>(spot, WHOLE, e.x);
            return zip<Sums<M>>(
                [=](M x, M h) {
                    return Sums<M>{h, h * (x - mean)};
                },
                values, e.h_at(spot));
        });
        M mean_h = s.mean ? sums.h / length : 0;
        M covariance = sums.h_by_x / length;
        sweep.for_each(mine, [&](const Place &spot) {
            e.put_gradient(spot, repeated<Width>(mean), repeated<Width>(r), repeated<Width>(mean_h),
                           repeated<Width>(covariance));
        });
    }
}

} // namespace tc::normalizing

#endif

/* Outputs that are weighted sums of pixels, with the same weights in every channel.
 *
 * A Sampler numbers its samples. It has `cell(number)`, which gives a Cell<T>, and `axes`. */
#ifndef TC_CUDA_SAMPLES_CUH
#define TC_CUDA_SAMPLES_CUH

#include "groups.cuh"
#include "kernels.cuh"

namespace tc {

/* A position on an axis. It has no pixel if it is before -1, or past the last. */
template <class T>
struct Between {
    int64_t first, length;
    T weights[2]; /* of the pixels `first` and `first` + 1 */
    int pixels;   /* 1 leaves the second out */

    __device__ static Between linear(T position, int64_t length) {
        T first = std::floor(position);
        T fraction = position - first;
        return {static_cast<int64_t>(first), length, {1 - fraction, fraction}, 2};
    }
};

template <class T>
struct Tap {
    int64_t pixel; /* -1 for none */
    T weight;
};

/* Loops over the axes are unrolled to this many, so that their arrays can stay in registers. */
constexpr int MOST_AXES = 3;

/* The pixels around one sample. */
template <class T>
struct Cell {
    int64_t image;
    int64_t output; /* that it goes into, in channel 0 */
    T divisor;      /* of that output */
    Between<T> along[MOST_AXES];

    __device__ Tap<T> corner(int number, int axes) const {
        Tap<T> tap = {0, 1};
#pragma unroll
        for (int d = 0; d < MOST_AXES && d < axes; d++) {
            int side = number >> d & 1;
            int64_t pixel = along[d].first + side;
            if (side >= along[d].pixels || pixel < 0 || pixel >= along[d].length)
                return {-1, 0};
            tap = {tap.pixel * along[d].length + pixel,
                   tap.weight * (side ? along[d].weights[1] : along[d].weights[0])};
        }
        return tap;
    }

    __device__ T weighted_sum(const T *plane, int axes) const {
        T sum = 0;
        for (int number = 0; number < 1 << axes; number++) {
            Tap<T> tap = corner(number, axes);
            if (tap.pixel >= 0)
                sum += tap.weight * load(plane + tap.pixel);
        }
        return sum;
    }
};

/* Images are [count, channels, pixels], and outputs are [groups, channels, per_group]. */
struct Images {
    int64_t count, channels, pixels, per_group;

    static Images of(const tc_type &x, const tc_type &out) {
        return {x.shape[0], x.shape[1], tc_extent(&x, 2, x.rank), tc_extent(&out, 2, out.rank)};
    }
    __device__ int64_t plane(int64_t image, int64_t channel) const {
        return (image * channels + channel) * pixels;
    }
    __host__ __device__ uint64_t nowhere() const {
        return static_cast<uint64_t>(count * pixels);
    }
};

/* ---- The adjoint. Taps are sorted by pixel, so no sum needs an atomic or changes its order. ----
 */

template <class T>
struct Shares {
    Images images;
    const T *out_grad;
    int64_t *outputs; /* per tap */
    T *weights;

    __device__ T operator()(int64_t tap, int64_t channel) const {
        return load(out_grad + load(outputs + tap) + channel * images.per_group) *
               load(weights + tap);
    }
};

template <class T, class Sampler>
__global__ void __launch_bounds__(BLOCK)
    taps_kernel(Sampler sampler, int64_t taps, Shares<T> shares, uint64_t *pixels) {
    for (int64_t i = first_item(); i < taps; i += item_stride()) {
        Cell<T> cell = sampler.cell(i >> sampler.axes);
        Tap<T> tap = cell.corner(static_cast<int>(i % (1 << sampler.axes)), sampler.axes);
        store(pixels + i,
              tap.pixel < 0 ? shares.images.nowhere()
                            : static_cast<uint64_t>(cell.image * shares.images.pixels + tap.pixel));
        store(shares.outputs + i, cell.output);
        store(shares.weights + i, tap.weight / cell.divisor);
    }
}

template <class T>
__global__ void __launch_bounds__(BLOCK) collect_kernel(SumTree<T, Shares<T>> sums, T *x_grad) {
    Images images = sums.terms.images;
    int64_t distinct = sums.groups.count();
    for (int64_t i = first_item(); i < distinct * images.channels; i += item_stride()) {
        Span span = load(sums.groups.spans + i % distinct);
        uint64_t key = load(sums.groups.keys + span.begin);
        auto at = static_cast<int64_t>(key);
        if (key != images.nowhere())
            store(x_grad + images.plane(at / images.pixels, i / distinct) + at % images.pixels,
                  sums.sum(span, i / distinct));
    }
}

template <class T, class Sampler>
tc_status unsample(tc_job *job, const Sampler &sampler, int64_t samples, const tc_tensor *x_grad) {
    const tc_tensor *g = tc_call_tensor(job->call, "out_grad");
    int64_t taps = samples << sampler.axes;
    TC_TRY(fill_with_zeros(job, x_grad));
    if (taps == 0 || tc_numel(&x_grad->type) == 0)
        return TC_OK;
    Images images = Images::of(x_grad->type, g->type);
    SumTree<T, Shares<T>> sums = {{}, {images, data<const T>(g)}, images.channels};
    uint64_t *pixels = nullptr;
    TC_TRY(scratch_array(job, taps, &pixels));
    TC_TRY(scratch_array(job, taps, &sums.terms.outputs));
    TC_TRY(scratch_array(job, taps, &sums.terms.weights));
    TC_TRY(launch_items(job, taps_kernel<T, Sampler>, taps, sampler, taps, sums.terms, pixels));
    TC_TRY(group_keys(job, pixels, taps, bits_for(images.nowhere()), &sums.groups));
    TC_TRY(grow_tree(job, &sums));
    return launch_items(job, collect_kernel<T>, tc_numel(&x_grad->type), sums, data<T>(x_grad));
}

} // namespace tc

#endif

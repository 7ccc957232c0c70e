/* Resizing images, with a thread for each element. A gradient gathers from the pixels that read its
 * own, and so needs no atomics. */
#include "kernels.cuh"
#include "tasks.cuh"

#include <tc/resampling.h>

namespace tc {
namespace {

enum class Method : uint8_t { FLOOR, ROUND, LINEAR };
enum Dimension : uint8_t { DEPTH, HEIGHT, WIDTH };

/* A new pixel reads the old `pixel`, and gives the next one the weight `beyond`. */
struct Tap {
    int64_t pixel;
    double beyond;
};

/* The gradient's two kernels must agree on every tap, so fusing is not left to the compiler. */
__device__ Tap tap_at(const tc_resampled_axis &axis, Method method, int64_t i) {
    double position = std::fma(axis.ratio, static_cast<double>(i) + axis.shift, -axis.shift);
    double whole = method == Method::ROUND ? std::round(position) : std::floor(position);
    if (position <= 0 || whole >= static_cast<double>(axis.from - 1))
        return {position <= 0 ? 0 : axis.from - 1, 0};
    return {static_cast<int64_t>(whole), method == Method::LINEAR ? position - whole : 0};
}

struct Images {
    tc_resampling shape;
    Method method;
    int64_t count; /* of the elements that are written */
};

/* An element of the old images, or of the New ones. */
template <bool New>
struct Place {
    int64_t outer, at[TC_RESAMPLED_AXES], inner;

    static __device__ int64_t length(const tc_resampling &shape, int d) {
        return New ? shape.axes[d].to : shape.axes[d].from;
    }

    static __device__ Place of(const tc_resampling &shape, int64_t index) {
        Place place = {index / shape.inner, {}, index % shape.inner};
#pragma unroll
        for (int d = WIDTH; d >= DEPTH; d--) {
            place.at[d] = place.outer % length(shape, d);
            place.outer /= length(shape, d);
        }
        return place;
    }

    /* The index of a pixel of the same image and channel, on the other side. */
    __device__ int64_t across(const tc_resampling &shape, int64_t z, int64_t y, int64_t x) const {
        using Other = Place<!New>;
        int64_t row = (outer * Other::length(shape, DEPTH) + z) * Other::length(shape, HEIGHT) + y;
        return (row * Other::length(shape, WIDTH) + x) * shape.inner + inner;
    }
};

/* ---- Forward ---- */

template <class T>
__global__ void __launch_bounds__(BLOCK)
    nearest_kernel(const __grid_constant__ Images images, T *out, const T *x) {
    const tc_resampling &shape = images.shape;
    for (int64_t item = first_item(); item < images.count; item += item_stride()) {
        auto place = Place<true>::of(shape, item);
        auto pixel = [&](int d) { return tap_at(shape.axes[d], images.method, place.at[d]).pixel; };
        store(out + item, load(x + place.across(shape, pixel(DEPTH), pixel(HEIGHT), pixel(WIDTH))));
    }
}

/* Weighs what `value` gives for the tap's pixel and the next. */
template <class Real, class Value>
__device__ Real blend(Tap tap, const Value &value) {
    if (tap.beyond == 0)
        return value(tap.pixel);
    return static_cast<Real>(1 - tap.beyond) * value(tap.pixel) +
           static_cast<Real>(tap.beyond) * value(tap.pixel + 1);
}

template <class T>
__global__ void __launch_bounds__(BLOCK)
    bilinear_kernel(const __grid_constant__ Images images, T *out, const T *x) {
    const tc_resampling &shape = images.shape;
    for (int64_t item = first_item(); item < images.count; item += item_stride()) {
        auto place = Place<true>::of(shape, item);
        Tap down = tap_at(shape.axes[HEIGHT], Method::LINEAR, place.at[HEIGHT]);
        Tap along = tap_at(shape.axes[WIDTH], Method::LINEAR, place.at[WIDTH]);
        auto in_row = [&](int64_t row) {
            return blend<Math<T>>(along, [&](int64_t column) {
                return widen(load(x + place.across(shape, 0, row, column)));
            });
        };
        store(out + item, convert<T>(blend<Math<T>>(down, in_row)));
    }
}

/* ---- Backward ---- */

/* firsts[j] = the first new pixel whose tap is at j or later, for j up to `from` itself. */
__global__ void __launch_bounds__(BLOCK)
    firsts_kernel(tc_resampled_axis axis, Method method, int64_t *firsts) {
    for (int64_t j = first_item(); j <= axis.from; j += item_stride()) {
        auto is_before = [&](int64_t i) { return tap_at(axis, method, i).pixel < j; };
        store(firsts + j, last_where(-1, axis.to, is_before) + 1);
    }
}

struct Firsts {
    int64_t *along[TC_RESAMPLED_AXES];
};

/* The sum of term(i) times its weight, over the new pixels i that read the old one j. */
template <class Real, class Term>
__device__ Real gather(const Images &images, const Firsts &firsts, int d, int64_t j,
                       const Term &term) {
    bool linear = images.method == Method::LINEAR;
    int64_t end = load(firsts.along[d] + j + 1);
    Real sum = 0;
#pragma unroll 1
    for (int64_t i = load(firsts.along[d] + j - (linear && j > 0)); i < end; i++) {
        Tap tap = linear ? tap_at(images.shape.axes[d], Method::LINEAR, i) : Tap{j, 0};
        double weight = tap.pixel == j ? 1 - tap.beyond : tap.beyond;
        if (weight > 0)
            sum += static_cast<Real>(weight) * term(i);
    }
    return sum;
}

template <class T>
__global__ void __launch_bounds__(BLOCK)
    gradient_kernel(const __grid_constant__ Images images, Firsts firsts, T *x_grad, const T *g) {
    for (int64_t item = first_item(); item < images.count; item += item_stride()) {
        auto place = Place<false>::of(images.shape, item);
        auto over = [&](int d, const auto &term) {
            return gather<Math<T>>(images, firsts, d, place.at[d], term);
        };
        Math<T> sum = over(DEPTH, [&](int64_t z) {
            return over(HEIGHT, [&](int64_t y) {
                return over(WIDTH, [&](int64_t x) {
                    return widen(load(g + place.across(images.shape, z, y, x)));
                });
            });
        });
        store(x_grad + item, convert<T>(sum));
    }
}

/* ---- Ops ---- */

tc_status prepare(tc_job *job, bool linear, Images *images) {
    TC_TRY(tc_job_resampling(job, linear, &images->shape));
    Method nearest = tc_call_int(job->call, "align_corners") ? Method::ROUND : Method::FLOOR;
    images->method = linear ? Method::LINEAR : nearest;
    images->count = tc_numel(&job->outputs[0]->type);
    return TC_OK;
}

template <class T>
tc_status launch_forward(tc_job *job, void (*kernel)(Images, T *, const T *),
                         const Images &images) {
    return launch_items(job, kernel, images.count, images, data<T>(job->outputs[0]),
                        data<const T>(tc_call_tensor(job->call, "x")));
}

tc_status run_nearest(tc_job *job) {
    Images images = {};
    TC_TRY(prepare(job, false, &images));
    return with_word<8>(tc_dtype_size(job->types[0].dtype), [&](auto tag) {
        return launch_forward(job, nearest_kernel<TypeOf<decltype(tag)>>, images);
    });
}

tc_status run_bilinear(tc_job *job) {
    Images images = {};
    TC_TRY(prepare(job, true, &images));
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        return launch_forward(job, bilinear_kernel<TypeOf<decltype(tag)>>, images);
    });
}

template <bool Linear>
tc_status run_gradient(tc_job *job) {
    Images images = {};
    TC_TRY(prepare(job, Linear, &images));
    Firsts firsts = {};
    for (int d = DEPTH; d <= WIDTH && images.count; d++) {
        const tc_resampled_axis &axis = images.shape.axes[d];
        TC_TRY(scratch_array(job, axis.from + 1, &firsts.along[d]));
        TC_TRY(
            launch_items(job, firsts_kernel, axis.from + 1, axis, images.method, firsts.along[d]));
    }
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return launch_items(job, gradient_kernel<T>, images.count, images, firsts,
                            data<T>(job->outputs[0]),
                            data<const T>(tc_call_tensor(job->call, "output_grad")));
    });
}

} // namespace

const tc_kernel interpolate_kernels[] = {
    {"nearest_interp", TC_INTEGERS | TC_FLOATS, run_nearest, TC_KERNEL_OWN_OUTPUTS},
    {"nearest_interp_grad", TC_FLOATS, run_gradient<false>, TC_KERNEL_OWN_OUTPUTS},
    {"bilinear_interp", TC_FLOATS, run_bilinear, TC_KERNEL_OWN_OUTPUTS},
    {"bilinear_interp_grad", TC_FLOATS, run_gradient<true>, TC_KERNEL_OWN_OUTPUTS},
    {},
};

} // namespace tc

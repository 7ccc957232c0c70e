/* Convolutions. The windows of a run of samples are unfolded into the columns of one matrix per
 * group, which makes each of the three tensors of a tc_convolution one call of the GEMM engine. */
#include "kernels.cuh"
#include "matmul.cuh"
#include "tasks.cuh"

#include <tc/windows.h>

namespace tc {
namespace {

/* A run of samples gives each thread of the device about this many elements to unfold. */
constexpr int64_t ELEMENTS_PER_THREAD = 64;

/* Ties a run of the image, which has any strides, to its columns: row-major
 * [channels of all groups, taps, samples, windows]. */
struct Unfolding {
    tc_slide axes[TC_SPATIAL_AXES];
    int64_t samples, channels;
    int64_t pixels = 1, taps = 1, windows = 1;
    int64_t sample_step, channel_step, steps[TC_SPATIAL_AXES] = {};

    Unfolding(const tc_convolution &shape, const tc_tensor &image)
        : samples(image.type.shape[0]), channels(image.type.shape[1]),
          sample_step(image.strides[0]), channel_step(image.strides[1]) {
        for (int d = 0; d < TC_SPATIAL_AXES; d++) {
            axes[d] = shape.axes[d];
            pixels *= axes[d].length;
            taps *= axes[d].size;
            windows *= axes[d].count;
            steps[d] = image.strides[image.type.rank - TC_SPATIAL_AXES + d];
        }
    }
};

/* Takes the innermost coordinate off an index. */
__device__ int64_t peel(int64_t &index, int64_t length) {
    int64_t coordinate = index % length;
    index /= length;
    return coordinate;
}

/* A thread unfolds one window of one channel. */
template <class W>
__global__ void __launch_bounds__(BLOCK)
    unfold_kernel(const __grid_constant__ Unfolding u, W *columns, const W *image) {
    const auto &[depth, height, width] = u.axes;
    const int64_t row = u.samples * u.windows;
    for (int64_t item = first_item(); item < u.channels * row; item += item_stride()) {
        int64_t rest = item;
        int64_t left = peel(rest, width.count) * width.stride - width.before;
        int64_t top = peel(rest, height.count) * height.stride - height.before;
        int64_t front = peel(rest, depth.count) * depth.stride - depth.before;
        int64_t sample = peel(rest, u.samples);
        const W *from = image + sample * u.sample_step + rest * u.channel_step;
        int64_t to = rest * u.taps * row + item % row;
        for (int64_t i = 0, z = front; i < depth.size; i++, z += depth.dilation)
            for (int64_t j = 0, y = top; j < height.size; j++, y += height.dilation)
                for (int64_t k = 0, x = left; k < width.size; k++, x += width.dilation, to += row) {
                    bool inside = z >= 0 && z < depth.length && y >= 0 && y < height.length &&
                                  x >= 0 && x < width.length;
                    store(columns + to,
                          inside ? load(from + z * u.steps[0] + y * u.steps[1] + x * u.steps[2])
                                 : W{});
                }
    }
}

/* Calls visit(tap, window) for each window along an axis that has a tap on this pixel. */
template <class Visit>
__device__ void for_each_window(const tc_slide &s, int64_t pixel, const Visit &visit) {
    int64_t start = pixel + s.before;
#pragma unroll 1
    for (int64_t tap = 0; tap < s.size && start >= 0; tap++, start -= s.dilation)
        if (start % s.stride == 0 && start / s.stride < s.count)
            visit(tap, start / s.stride);
}

/* A thread gathers one pixel, so nothing is atomic and the order of its sum is fixed. */
template <class T>
__global__ void __launch_bounds__(BLOCK)
    fold_kernel(const __grid_constant__ Unfolding u, T *image, const Math<T> *columns) {
    const tc_slide &depth = u.axes[TC_DEPTH];
    const tc_slide &height = u.axes[TC_HEIGHT];
    const tc_slide &width = u.axes[TC_WIDTH];
    const int64_t row = u.samples * u.windows;
    for (int64_t item = first_item(); item < u.channels * u.samples * u.pixels;
         item += item_stride()) {
        int64_t rest = item;
        int64_t x = peel(rest, width.length);
        int64_t y = peel(rest, height.length);
        int64_t z = peel(rest, depth.length);
        int64_t sample = peel(rest, u.samples);
        const Math<T> *from = columns + rest * u.taps * row + sample * u.windows;
        Math<T> sum = 0;
        for_each_window(depth, z, [&](int64_t i, int64_t front) {
            for_each_window(height, y, [&](int64_t j, int64_t top) {
                for_each_window(width, x, [&](int64_t k, int64_t left) {
                    sum += load(from + ((i * height.size + j) * width.size + k) * row +
                                (front * height.count + top) * width.count + left);
                });
            });
        });
        store(image + sample * u.sample_step + rest * u.channel_step + z * u.steps[0] +
                  y * u.steps[1] + x * u.steps[2],
              convert<T>(sum));
    }
}

tc_status unfold(tc_job *job, const tc_convolution &shape, const tc_tensor &columns,
                 const tc_tensor &image) {
    Unfolding u(shape, image);
    return with_type<TC_FLOATS>(job, image.type.dtype, [&](auto tag) {
        using W = Word<sizeof(TypeOf<decltype(tag)>)>;
        return launch_items(job, unfold_kernel<W>, u.channels * u.samples * u.windows, u,
                            data<W>(&columns), data<const W>(&image));
    });
}

tc_status fold(tc_job *job, const tc_convolution &shape, const tc_tensor &image,
               const tc_tensor &columns) {
    return with_type<TC_FLOATS>(job, image.type.dtype, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return launch_items(job, fold_kernel<T>, tc_numel(&image.type), Unfolding(shape, image),
                            data<T>(&image), data<const Math<T>>(&columns));
    });
}

/* ---- The terms of a sum that are not padding ---- */

/* The taps of a window, or the windows of an axis. */
struct Series {
    int64_t count, step;
};

/* A lower bound along one axis, for the sums over taps or over windows that have any term. A sum in
 * the middle is cut short less than one at an end, or else spans the image. */
constexpr int64_t fewest_inside(const tc_slide &s, bool over_taps) {
    Series taps = {s.size, s.dilation}, windows = {s.count, s.stride};
    Series summed = over_taps ? taps : windows, fixed = over_taps ? windows : taps;
    int64_t fewest = s.length / summed.step;
    for (int64_t start : {-s.before, (fixed.count - 1) * fixed.step - s.before}) {
        int64_t first = start < 0 ? divide_up(-start, summed.step) : 0;
        int64_t end = std::min(summed.count, divide_up(s.length - start, summed.step));
        fewest = std::min(fewest, end - first);
    }
    return std::max(fewest, int64_t{1});
}

static_assert(fewest_inside({8, 0, 0, 6, 3, 1, 1}, true) == 3);
static_assert(fewest_inside({8, 1, 1, 8, 3, 1, 1}, true) == 2);
static_assert(fewest_inside({8, 1, 1, 8, 3, 1, 1}, false) == 7);
static_assert(fewest_inside({8, 0, 3, 8, 4, 1, 1}, true) == 1);
static_assert(fewest_inside({224, 3, 3, 112, 7, 2, 1}, true) == 4);
static_assert(fewest_inside({5, 4, 4, 5, 5, 1, 2}, true) == 2); /* the second window's */

int64_t fewest_terms(const tc_convolution &shape, bool over_taps) {
    int64_t terms = over_taps ? shape.channels : shape.batch;
    for (const tc_slide &axis : shape.axes)
        terms *= fewest_inside(axis, over_taps);
    return terms;
}

/* ---- The three products ---- */

/* The filter is row-major, and nothing is empty. */
class Convolver {
  public:
    Convolver(tc_job *owner, const tc_convolution &convolution, const tc_tensor *whole_image,
              const tc_tensor *weights, const tc_tensor *whole_features)
        : job(owner), shape(convolution),
          image(tc_channels_first(whole_image, shape.channels_last)),
          features(tc_channels_first(whole_features, shape.channels_last)),
          windows(tc_extent(&features.type, 2, features.type.rank)),
          terms(tc_extent(&weights->type, 1, weights->type.rank)),
          run(std::min(shape.batch, divide_up(resident_blocks(job) * BLOCK * ELEMENTS_PER_THREAD,
                                              shape.groups * terms * windows))),
          filter(matrices(*weights, shape.filters, terms)) {}

    tc_status find_features() {
        return for_each_run(image.type.dtype, [&](const Run &r) {
            TC_TRY(unfold(job, shape, r.columns, r.image));
            TC_TRY(multiply(job, r.rows, filter, r.columns, fewest_terms(shape, true)));
            return copy(job, &r.features, &r.rows_as_features);
        });
    }

    tc_status find_image() {
        return for_each_run(partial_dtype(image.type.dtype), [&](const Run &r) {
            TC_TRY(copy(job, &r.rows_as_features, &r.features));
            TC_TRY(multiply(job, r.columns, tc_swap_last_axes(&filter), r.rows));
            return fold(job, shape, r.image, r.columns);
        });
    }

    /* Each run gives a part of the sum. */
    tc_status find_filter() {
        tc_type type = {TC_UNDEFINED, 4, {divide_up(shape.batch, run)}};
        std::copy_n(filter.type.shape, 3, type.shape + 1);
        tc_tensor parts;
        TC_TRY(scratch_tensor(job, type, partial_dtype(filter.type.dtype), &parts));
        auto find_part = [&](const Run &r) {
            TC_TRY(copy(job, &r.rows_as_features, &r.features));
            TC_TRY(unfold(job, shape, r.columns, r.image));
            return multiply(job, matrices(narrowed(parts, 0, r.number, 1), shape.filters, terms),
                            r.rows, tc_swap_last_axes(&r.columns), fewest_terms(shape, false));
        };
        TC_TRY(for_each_run(image.type.dtype, find_part));
        return sum_into(job, &filter, &parts);
    }

  private:
    struct Run {
        int64_t number;
        tc_tensor image, features;
        tc_tensor columns;          /* [groups, channels · taps, samples · windows] */
        tc_tensor rows;             /* [groups, filters, samples · windows] */
        tc_tensor rows_as_features; /* the same elements, in the shape of `features` */
    };

    tc_tensor matrices(const tc_tensor &dense, int64_t rows, int64_t columns) const {
        tc_type type = {dense.type.dtype, 3, {shape.groups, rows, columns}};
        return tc_tensor_of(&type, tc_data(&dense));
    }

    template <class Step>
    tc_status for_each_run(tc_dtype column_dtype, const Step &step) {
        tc_tensor columns;
        tc_tensor rows;
        TC_TRY(scratch_tensor(job, {TC_UNDEFINED, 4, {shape.groups, terms, run, windows}},
                              column_dtype, &columns));
        TC_TRY(scratch_tensor(job, narrowed(features, 0, 0, run).type, features.type.dtype, &rows));
        for (int64_t first = 0; first < shape.batch; first += run) {
            int64_t samples = std::min(run, shape.batch - first);
            Run r = {first / run,
                     narrowed(image, 0, first, samples),
                     narrowed(features, 0, first, samples),
                     matrices(columns, terms, samples * windows),
                     matrices(rows, shape.filters, samples * windows),
                     narrowed(rows, 0, 0, samples)};
            r.rows_as_features.strides[0] = windows;
            r.rows_as_features.strides[1] = samples * windows;
            TC_TRY(step(r));
        }
        return TC_OK;
    }

    tc_job *job;
    tc_convolution shape;
    tc_tensor image, features;
    int64_t windows, terms; /* the columns for each sample, and the rows for each group */
    int64_t run;            /* of samples */
    tc_tensor filter;       /* [groups, filters, channels · taps] */
};

/* ---- The ops ---- */

enum class Unknown : uint8_t { input, filter, result };

/* The tensors stand for the op's first input, its filter and its result, or for their gradients. */
tc_status solve(tc_job *job, Unknown unknown, const tc_tensor *input, const tc_tensor *filter,
                const tc_tensor *result) {
    if (tc_numel(&result->type) == 0)
        return fill_with_zeros(job, unknown == Unknown::filter ? filter : input);
    tc_convolution shape = tc_convolution_of(job->call);
    TC_TRY(tc_job_row_major(job, filter, &filter));
    Convolver convolver(job, shape, shape.transposed ? result : input, filter,
                        shape.transposed ? input : result);
    if (unknown == Unknown::filter)
        return convolver.find_filter();
    return (unknown == Unknown::result) == shape.transposed ? convolver.find_image()
                                                            : convolver.find_features();
}

tc_status run_convolution(tc_job *job) {
    return solve(job, Unknown::result, job->call->inputs[0].tensors[0],
                 tc_call_tensor(job->call, "filter"), job->outputs[0]);
}

tc_status run_convolution_grad(tc_job *job) {
    const tc_call *call = job->call;
    const tc_tensor *out_grad = tc_call_tensor(call, "out_grad");
    if (const tc_tensor *input_grad = job->outputs[0])
        TC_TRY(solve(job, Unknown::input, input_grad, tc_call_tensor(call, "filter"), out_grad));
    if (const tc_tensor *filter_grad = job->outputs[1])
        TC_TRY(solve(job, Unknown::filter, call->inputs[0].tensors[0], filter_grad, out_grad));
    return TC_OK;
}

} // namespace

const tc_kernel conv_kernels[] = {
    {"conv2d", TC_FLOATS, run_convolution, TC_KERNEL_STRIDED},
    {"conv2d_grad", TC_FLOATS, run_convolution_grad, TC_KERNEL_STRIDED},
    {"depthwise_conv2d", TC_FLOATS, run_convolution, TC_KERNEL_STRIDED},
    {"depthwise_conv2d_grad", TC_FLOATS, run_convolution_grad, TC_KERNEL_STRIDED},
    {"conv3d", TC_FLOATS, run_convolution, TC_KERNEL_STRIDED},
    {"conv3d_grad", TC_FLOATS, run_convolution_grad, TC_KERNEL_STRIDED},
    {"conv2d_transpose", TC_FLOATS, run_convolution, TC_KERNEL_STRIDED},
    {"conv2d_transpose_grad", TC_FLOATS, run_convolution_grad, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc

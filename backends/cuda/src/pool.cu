/* Pooling. A team of threads reduces each window. In the gradient a thread gathers from the windows
 * over its element, so nothing is atomic and the order of each sum is fixed. */
#include "kernels.cuh"
#include "tasks.cuh"

#include <tc/windows.h>

namespace tc {
namespace {

/* A window's team grows with its area divided by this, so that small windows get one thread. */
constexpr int64_t AREA_PER_COLUMN = 8;
constexpr int64_t NOWHERE = INT64_MAX;

struct Span {
    int64_t first, end;

    __device__ int64_t length() const {
        return end > first ? end - first : 0;
    }
    __device__ Span within(int64_t low, int64_t high) const {
        return {first > low ? first : low, end < high ? end : high};
    }
};

/* One axis of the pooling. */
struct Axis {
    tc_slide s;
    bool adaptive, exclusive;

    __device__ Span padded(int64_t window) const {
        if (adaptive)
            return {window * s.length / s.count, divide_up((window + 1) * s.length, s.count)};
        int64_t first = window * s.stride - s.before;
        return Span{first, first + s.size}.within(first, s.length + s.after);
    }
    __device__ Span pixels(int64_t window) const {
        return padded(window).within(0, s.length);
    }
    /* This axis's factor of the count in a mean. */
    __device__ int64_t count(int64_t window) const {
        return (exclusive ? pixels(window) : padded(window)).length();
    }
    __device__ Span windows_over(int64_t pixel) const {
        if (adaptive)
            return {pixel * s.count / s.length, divide_up((pixel + 1) * s.count, s.length)};
        int64_t at = pixel + s.before;
        return Span{at < s.size ? 0 : (at - s.size) / s.stride + 1, at / s.stride + 1}.within(
            0, s.count);
    }
};

/* x and out are row-major [planes, rows, columns, lanes]: channels count as planes if they come
 * first, and as lanes if they come last. */
struct Pool {
    Axis height, width;
    int64_t lanes;
    bool averages;

    explicit Pool(const tc_pooling &p)
        : height{p.height, p.adaptive, p.exclusive}, width{p.width, p.adaptive, p.exclusive},
          lanes(p.channels_last ? p.channels : 1), averages(p.averages) {}

    struct Place {
        int64_t plane, row, column, lane;
    };
    __device__ Place locate(int64_t index, int64_t rows, int64_t columns) const {
        int64_t pixel = index / lanes;
        return {pixel / columns / rows, pixel / columns % rows, pixel % columns, index % lanes};
    }
    __device__ int64_t index_of(const Place &at, int64_t rows, int64_t columns) const {
        return ((at.plane * rows + at.row) * columns + at.column) * lanes + at.lane;
    }
};

/* A sum, or the first largest element with its index in x. */
template <class M>
struct Pooled {
    M value;
    int64_t index;
};

struct Merge {
    bool averages;

    template <class M>
    __device__ Pooled<M> operator()(Pooled<M> a, Pooled<M> b) const {
        if (averages)
            return {a.value + b.value, NOWHERE};
        return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a;
    }
};

/* Writes `out`, or else the index of each maximum. */
template <class T>
__global__ void __launch_bounds__(BLOCK)
    pool_kernel(Team team, const __grid_constant__ Pool p, int64_t windows, T *out,
                int64_t *winners, const T *x) {
    using M = Math<T>;
    const Merge merge = {p.averages};
    for (int64_t i = first_row(team); i - team.index() < windows; i += row_stride(team)) {
        Pool::Place window = p.locate(i, p.height.s.count, p.width.s.count);
        Span rows = p.height.pixels(window.row);
        Span columns = p.width.pixels(window.column);
        const int64_t width = columns.length();
        int64_t area = i < windows ? rows.length() * width : 0;
        Pooled<M> pooled = {p.averages ? 0 : -M{INFINITY}, NOWHERE};
        for (int64_t k = team.member(); width > 0 && k < area; k += team.size) {
            int64_t index = p.index_of(
                {window.plane, rows.first + k / width, columns.first + k % width, window.lane},
                p.height.s.length, p.width.s.length);
            pooled = merge(pooled, {widen(load(x + index)), index});
        }
        pooled = team_reduce(team, pooled, merge);
        if (i >= windows || team.member())
            continue;
        if (p.averages)
            pooled.value /=
                static_cast<M>(p.height.count(window.row) * p.width.count(window.column));
        if (out)
            store(out + i, convert<T>(pooled.value));
        else
            store(winners + i, pooled.index);
    }
}

template <class T>
__global__ void __launch_bounds__(BLOCK)
    unpool_kernel(const __grid_constant__ Pool p, int64_t elements, T *x_grad, const T *out_grad,
                  const int64_t *winners) {
    using M = Math<T>;
    for (int64_t i = first_item(); i < elements; i += item_stride()) {
        Pool::Place at = p.locate(i, p.height.s.length, p.width.s.length);
        Span rows = p.height.windows_over(at.row);
        Span columns = p.width.windows_over(at.column);
        M sum = 0;
        for (at.row = rows.first; at.row < rows.end; at.row++) {
            for (at.column = columns.first; at.column < columns.end; at.column++) {
                int64_t window = p.index_of(at, p.height.s.count, p.width.s.count);
                if (p.averages)
                    sum += widen(load(out_grad + window)) /
                           static_cast<M>(p.height.count(at.row) * p.width.count(at.column));
                else if (load(winners + window) == i)
                    sum += widen(load(out_grad + window));
            }
        }
        store(x_grad + i, convert<T>(sum));
    }
}

int64_t typical_size(const tc_pooling &shape, const tc_slide &s) {
    return shape.adaptive ? divide_up(s.length, s.count) : std::min(s.size, s.length);
}

template <class T>
tc_status reduce_windows(tc_job *job, int64_t windows, T *out, int64_t *winners) {
    tc_pooling shape = tc_pooling_of(job->call);
    int64_t area = typical_size(shape, shape.height) * typical_size(shape, shape.width);
    return launch_rows(job, pool_kernel<T>, windows, area / AREA_PER_COLUMN, Pool(shape), windows,
                       out, winners, data<const T>(tc_call_tensor(job->call, "x")));
}

tc_status run_pool2d(tc_job *job) {
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return reduce_windows(job, tc_numel(job->types), data<T>(job->outputs[0]), nullptr);
    });
}

tc_status run_pool2d_grad(tc_job *job) {
    const tc_tensor *out_grad = tc_call_tensor(job->call, "out_grad");
    const int64_t windows = tc_numel(&out_grad->type);
    const int64_t elements = tc_numel(job->types);
    const Pool pool(tc_pooling_of(job->call));
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        int64_t *winners = nullptr;
        if (!pool.averages) {
            TC_TRY(scratch_array(job, windows, &winners));
            TC_TRY(reduce_windows<T>(job, windows, nullptr, winners));
        }
        return launch_items(job, unpool_kernel<T>, elements, pool, elements,
                            data<T>(job->outputs[0]), data<const T>(out_grad), winners);
    });
}

} // namespace

const tc_kernel pool_kernels[] = {
    {"pool2d", TC_FLOATS, run_pool2d},
    {"pool2d_grad", TC_FLOATS, run_pool2d_grad},
    {},
};

} // namespace tc

/* Sampling images between their pixels, and the boxes of a detector. */
#include "samples.cuh"

#include <tc/boxes.h>

extern "C" {
#include <tc/priors.h>
}

namespace tc {
namespace {

constexpr tc_dtypes WIDE_FLOATS = TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64);

/* NaN becomes `least`. */
template <class T>
__device__ T clamped(T x, T least, T most) {
    return std::fmin(std::fmax(x, least), most);
}

/* ---- grid_sample ---- */

template <class T>
struct Grid {
    Images images;
    const T *coordinates;
    int64_t lengths[MOST_AXES];
    int axes;
    bool aligned, nearest, reflects, clamps;

    /* `slope` is how fast the position moves with the coordinate. */
    __device__ Between<T> place(int64_t point, int axis, T &slope) const {
        auto span = static_cast<T>(lengths[axis] - aligned);
        auto last = static_cast<T>(lengths[axis] - 1);
        T margin = aligned ? 0 : T{0.5};
        slope = span / 2;
        T position = (load(coordinates + point * axes + axes - 1 - axis) + 1) * slope - margin;
        if (reflects && span > 0) {
            T from_edge = position + margin;
            T rest = std::fmod(std::fabs(from_edge), 2 * span);
            slope = (from_edge < 0) == (rest > span) ? slope : -slope;
            position = (rest > span ? 2 * span - rest : rest) - margin;
        }
        T kept = clamps ? clamped<T>(position, 0, last) : clamped<T>(position, -2, last + 2);
        slope = kept == position ? slope : 0;
        Between<T> between = Between<T>::linear(nearest ? std::rint(kept) : kept, lengths[axis]);
        between.pixels = nearest ? 1 : 2;
        return between;
    }

    __device__ Cell<T> cell(int64_t point) const {
        int64_t image = point / images.per_group;
        Cell<T> cell = {image,
                        image * images.channels * images.per_group + point % images.per_group, 1};
        T slope = 0;
#pragma unroll
        for (int d = 0; d < MOST_AXES; d++)
            if (d < axes)
                cell.along[d] = place(point, d, slope);
        return cell;
    }

    __host__ __device__ int64_t points() const {
        return images.count * images.per_group;
    }
};

template <class T>
Grid<T> grid_of(const tc_call *call, const tc_type &out) {
    const tc_type &x = tc_call_tensor(call, "x")->type;
    return {Images::of(x, out),
            data<const T>(tc_call_tensor(call, "grid")),
            {x.shape[2], x.shape[3], x.shape[4]},
            x.rank - 2,
            tc_call_int(call, "align_corners") != 0,
            tc_call_is(call, "mode", "nearest"),
            tc_call_is(call, "padding_mode", "reflection"),
            !tc_call_is(call, "padding_mode", "zeros")};
}

template <class T>
__global__ void __launch_bounds__(BLOCK) grid_kernel(Grid<T> grid, const T *x, T *out) {
    for (int64_t point = first_item(); point < grid.points(); point += item_stride()) {
        Cell<T> cell = grid.cell(point);
        for (int64_t c = 0; c < grid.images.channels; c++)
            store(out + cell.output + c * grid.images.per_group,
                  cell.weighted_sum(x + grid.images.plane(cell.image, c), grid.axes));
    }
}

template <class T>
__global__ void __launch_bounds__(BLOCK)
    slopes_kernel(const __grid_constant__ Grid<T> grid, const T *x, const T *out_grad,
                  T *grid_grad) {
    for (int64_t i = first_item(); i < grid.points() * grid.axes; i += item_stride()) {
        int axis = grid.axes - 1 - static_cast<int>(i % grid.axes);
        Cell<T> rise = grid.cell(i / grid.axes);
        T slope = 0;
        grid.place(i / grid.axes, axis, slope);
#pragma unroll
        for (int d = 0; d < MOST_AXES; d++) {
            T(&weights)[2] = rise.along[d].weights;
            weights[0] = d == axis ? -1 : weights[0];
            weights[1] = d == axis ? 1 : weights[1];
        }
        T sum = 0;
        for (int64_t c = 0; c < grid.images.channels; c++)
            sum += rise.weighted_sum(x + grid.images.plane(rise.image, c), grid.axes) *
                   load(out_grad + rise.output + c * grid.images.per_group);
        store(grid_grad + i, sum * slope);
    }
}

tc_status run_grid_sample(tc_job *job) {
    return with_arithmetic<WIDE_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        Grid<T> grid = grid_of<T>(job->call, job->types[0]);
        return launch_items(job, grid_kernel<T>, grid.points(), grid,
                            data<const T>(tc_call_tensor(job->call, "x")),
                            data<T>(job->outputs[0]));
    });
}

tc_status run_grid_sample_grad(tc_job *job) {
    const tc_tensor *g = tc_call_tensor(job->call, "out_grad");
    const tc_tensor *x_grad = job->outputs[0], *grid_grad = job->outputs[1];
    return with_arithmetic<WIDE_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        Grid<T> grid = grid_of<T>(job->call, g->type);
        if (grid_grad && grid.nearest)
            TC_TRY(fill_with_zeros(job, grid_grad));
        else if (grid_grad)
            TC_TRY(launch_items(job, slopes_kernel<T>, grid.points() * grid.axes, grid,
                                data<const T>(tc_call_tensor(job->call, "x")), data<const T>(g),
                                data<T>(grid_grad)));
        return x_grad ? unsample<T>(job, grid, grid.points(), x_grad) : TC_OK;
    });
}

/* ---- roi_align ---- */

template <class T>
struct Bins {
    static constexpr int axes = 2;

    Images images;
    Ragged<tc_box> boxes;
    int64_t height, width, bins_across;

    __device__ static Between<T> place(tc_box_side side, int64_t bin, int64_t sample,
                                       int64_t length) {
        auto size = static_cast<T>(side.bin);
        T position = static_cast<T>(side.start) + static_cast<T>(bin) * size +
                     (static_cast<T>(sample) + T{0.5}) * size / static_cast<T>(side.samples);
        if (position >= -1 && position <= static_cast<T>(length))
            return Between<T>::linear(clamped<T>(position, 0, static_cast<T>(length - 1)), length);
        return {};
    }

    __device__ Cell<T> cell(const tc_box &box, int64_t bin, int64_t sample) const {
        return {box.image,
                0,
                static_cast<T>(box.down.samples * box.across.samples),
                {place(box.down, bin / bins_across, sample / box.across.samples, height),
                 place(box.across, bin % bins_across, sample % box.across.samples, width)}};
    }

    __device__ Cell<T> cell(int64_t number) const {
        int32_t owner = boxes.owner(number);
        tc_box box = boxes[owner];
        int64_t samples = box.down.samples * box.across.samples;
        int64_t bin = (number - box.first) / samples;
        Cell<T> found = cell(box, bin, (number - box.first) % samples);
        found.output = owner * images.channels * images.per_group + bin;
        return found;
    }
};

template <class T>
tc_status read_bins(tc_job *job, const tc_type &out, Bins<T> *bins) {
    const tc_type &x = tc_call_tensor(job->call, "x")->type;
    tc_boxes boxes;
    TC_TRY(tc_read_boxes(job, &boxes));
    if (boxes.count > INT32_MAX)
        return tc_unsupported(job->error, "a call has at most 2^31 - 1 boxes");
    *bins = {Images::of(x, out),
             {nullptr, static_cast<int32_t>(boxes.count), boxes.samples},
             x.shape[2],
             x.shape[3],
             out.shape[3]};
    return boxes.count ? scratch_copy(job, boxes.items, boxes.count, &bins->boxes.records) : TC_OK;
}

template <class T>
__global__ void __launch_bounds__(BLOCK) bins_kernel(Bins<T> bins, const T *x, T *out) {
    Images images = bins.images;
    int64_t per_box = images.channels * images.per_group;
    for (int64_t i = first_item(); i < bins.boxes.count * per_box; i += item_stride()) {
        tc_box box = bins.boxes[static_cast<int32_t>(i / per_box)];
        const T *plane = x + images.plane(box.image, i % per_box / images.per_group);
        int64_t samples = box.down.samples * box.across.samples;
        T sum = 0;
        for (int64_t sample = 0; sample < samples; sample++)
            sum += bins.cell(box, i % images.per_group, sample).weighted_sum(plane, bins.axes);
        store(out + i, samples ? sum / static_cast<T>(samples) : 0);
    }
}

tc_status run_roi_align(tc_job *job) {
    return with_arithmetic<WIDE_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        Bins<T> bins = {};
        TC_TRY(read_bins(job, job->types[0], &bins));
        return launch_items(job, bins_kernel<T>, tc_numel(job->types), bins,
                            data<const T>(tc_call_tensor(job->call, "x")),
                            data<T>(job->outputs[0]));
    });
}

tc_status run_roi_align_grad(tc_job *job) {
    return with_arithmetic<WIDE_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        Bins<T> bins = {};
        TC_TRY(read_bins(job, tc_call_tensor(job->call, "out_grad")->type, &bins));
        return unsample<T>(job, bins, bins.boxes.items, job->outputs[0]);
    });
}

/* ---- prior_box ---- */

/* Arrays of two are across and then down. */
template <class T>
struct Anchors {
    const tc_prior *priors;
    int64_t count, columns, items;
    T steps[2], pixels[2], offset, variances[4];
    bool clips;

    __device__ T edge(int64_t item) const {
        int axis = item % 2;
        int64_t cell = item / 4 / count;
        tc_prior prior = load_record(priors + item / 4 % count);
        auto size = static_cast<T>(prior.min_size), other = static_cast<T>(prior.other);
        T root = std::sqrt(prior.kind == TC_PRIOR_FLIPPED ? 1 / other : other);
        T side = axis ? size / root : size * root;
        side = prior.kind == TC_PRIOR_MEAN ? std::sqrt(size * other) : side;
        T centre = (static_cast<T>(axis ? cell / columns : cell % columns) + offset) * steps[axis];
        T edge = (item % 4 < 2 ? centre - side / 2 : centre + side / 2) / pixels[axis];
        return clips ? clamped<T>(edge, 0, 1) : edge;
    }
};

template <class T>
__global__ void __launch_bounds__(BLOCK)
    priors_kernel(const __grid_constant__ Anchors<T> anchors, T *out, T *var) {
    for (int64_t i = first_item(); i < anchors.items; i += item_stride()) {
        if (out)
            store(out + i, anchors.edge(i));
        if (var)
            store(var + i, anchors.variances[i % 4]);
    }
}

template <class T>
tc_status write_priors(tc_job *job, const tc_type &image) {
    const tc_call *call = job->call;
    const tc_type &out = job->types[0];
    const double given[] = {tc_call_real(call, "step_w"), tc_call_real(call, "step_h")};
    bool has_steps = static_cast<float>(given[0]) != 0 && static_cast<float>(given[1]) != 0;
    Anchors<T> anchors = {nullptr, out.shape[2], out.shape[1], tc_numel(&out)};
    for (int axis = 0; axis < 2; axis++) {
        anchors.pixels[axis] = static_cast<T>(image.shape[3 - axis]);
        anchors.steps[axis] = has_steps
                                  ? static_cast<T>(given[axis])
                                  : anchors.pixels[axis] / static_cast<T>(out.shape[1 - axis]);
    }
    for (int i = 0; i < 4; i++)
        anchors.variances[i] = static_cast<T>(tc_call_attr(call, "variances")->reals[i]);
    anchors.offset = static_cast<T>(tc_call_real(call, "offset"));
    anchors.clips = tc_call_int(call, "clip") != 0;
    TC_TRY(scratch_copy(job, tc_priors_of(call, job->arena).items, anchors.count, &anchors.priors));
    return launch_items(job, priors_kernel<T>, anchors.items, anchors,
                        job->outputs[0] ? data<T>(job->outputs[0]) : nullptr,
                        job->outputs[1] ? data<T>(job->outputs[1]) : nullptr);
}

tc_status run_prior_box(tc_job *job) {
    const tc_type &image = tc_call_tensor(job->call, "image")->type;
    if (tc_numel(&tc_call_tensor(job->call, "input")->type) && tc_numel(&image))
        return with_arithmetic<WIDE_FLOATS>(
            job, [&](auto tag) { return write_priors<TypeOf<decltype(tag)>>(job, image); });
    for (int i = 0; i < 2; i++)
        if (job->outputs[i])
            TC_TRY(fill_with_zeros(job, job->outputs[i]));
    return TC_OK;
}

} // namespace

const tc_kernel vision_kernels[] = {
    {"grid_sample", WIDE_FLOATS, run_grid_sample},
    {"grid_sample_grad", WIDE_FLOATS, run_grid_sample_grad},
    {"roi_align", WIDE_FLOATS, run_roi_align},
    {"roi_align_grad", WIDE_FLOATS, run_roi_align_grad},
    {"prior_box", WIDE_FLOATS, run_prior_box, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc

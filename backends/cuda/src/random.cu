/* Random numbers from Philox, keyed by the seed and counted by the element, so that no result
 * depends on the grid. */
#include "kernels.cuh"
#include "map.cuh"
#include "sort.cuh"
#include "tasks.cuh"

#include <Random123/philox.h>

namespace tc {
namespace {

struct Stream {
    philox4x32_key_t key;

    static Stream of(int64_t seed) {
        static uint32_t fresh;
        return {{{seed ? static_cast<uint32_t>(seed) : fresh++, seed ? 2U : 3U}}};
    }
    __device__ philox4x32_ctr_t words(int64_t index, uint32_t attempt = 0) const {
        philox4x32_ctr_t counter = {
            {static_cast<uint32_t>(index), static_cast<uint32_t>(index >> 32), attempt, 0}};
        return philox4x32(counter, key);
    }
};

/* The first or the second number in (0, 1) that four words give. */
template <class T>
__device__ T unit(const philox4x32_ctr_t &words, int which) {
    if constexpr (sizeof(T) == 4)
        return (static_cast<float>(words.v[2 * which] >> 9) + 0.5F) * 0x1p-23F;
    else
        return (static_cast<double>(uint64_t{words.v[2 * which]} << 20 |
                                    words.v[2 * which + 1] >> 12) +
                0.5) *
               0x1p-52;
}

/* ---- Continuous distributions: out = shift + scale·z ---- */

enum class Form { UNIFORM, NORMAL, TRUNCATED };

struct Distribution {
    Form form;
    double shift, scale;
    double low, high; /* of a z that is truncated */
};

template <class T>
__device__ T standard_draw(const Distribution &d, Stream stream, int64_t index) {
    philox4x32_ctr_t words = stream.words(index);
    if (d.form == Form::UNIFORM)
        return unit<T>(words, 0);
    if (d.form == Form::NORMAL) /* Box and Muller's transform */
        return std::sqrt(-2 * std::log(unit<T>(words, 0))) *
               std::cos(T(2 * M_PI) * unit<T>(words, 1));
    T low = T(d.low), high = T(d.high), peak = std::fmin(std::fmax(T(0), low), high);
    for (uint32_t attempt = 1;; words = stream.words(index, attempt++)) {
        T z = low + unit<T>(words, 0) * (high - low);
        if (unit<T>(words, 1) <= std::exp((peak - z) * (peak + z) / 2))
            return z;
    }
}

template <class T>
__global__ void __launch_bounds__(BLOCK)
    draw_kernel(Distribution d, Stream stream, int64_t count, T *out) {
    using M = Math<T>;
    for (int64_t i = first_item(); i < count; i += item_stride())
        store(out + i, convert<T>(M(d.shift) + M(d.scale) * standard_draw<M>(d, stream, i)));
}

tc_status draw(tc_job *job, Distribution d) {
    const tc_tensor *out = job->outputs[0];
    int64_t count = tc_numel(&out->type);
    return with_type<TC_FLOATS>(job, out->type.dtype, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return launch_items(job, draw_kernel<T>, count, d,
                            Stream::of(tc_call_int(job->call, "seed")), count, data<T>(out));
    });
}

tc_status uniform(tc_job *job) {
    double min = tc_call_real(job->call, "min");
    return draw(job, {Form::UNIFORM, min, tc_call_real(job->call, "max") - min});
}

tc_status gaussian(tc_job *job) {
    return draw(job,
                {Form::NORMAL, tc_call_real(job->call, "mean"), tc_call_real(job->call, "std")});
}

tc_status truncated_gaussian(tc_job *job) {
    double mean = tc_call_real(job->call, "mean"), deviation = tc_call_real(job->call, "std");
    return draw(job, {Form::TRUNCATED, mean, deviation,
                      std::max((tc_call_real(job->call, "a") - mean) / deviation, -10.0),
                      std::min((tc_call_real(job->call, "b") - mean) / deviation, 10.0)});
}

/* ---- Orders: a race of exponential clocks arrives as successive draws would ---- */

/* Without weights, all are equal. */
__global__ void __launch_bounds__(BLOCK)
    start_race(Stream stream, int64_t count, const double *weights, uint64_t *times,
               int64_t *entrants) {
    for (int64_t i = first_item(); i < count; i += item_stride()) {
        double time = unit<double>(stream.words(i), 0);
        if (weights) /* the logarithm of the time, made positive so that its bits are in order */
            time = 2048 + std::log(-std::log(time)) - std::log(load(weights + i));
        store(times + i, bit_cast<uint64_t>(time));
        store(entrants + i, i);
    }
}

__global__ void __launch_bounds__(BLOCK)
    find_rows(int64_t count, int64_t width, const int64_t *entrants, uint64_t *rows) {
    for (int64_t i = first_item(); i < count; i += item_stride())
        store(rows + i, static_cast<uint64_t>(load(entrants + i) / width));
}

__global__ void __launch_bounds__(BLOCK) take_winners(int64_t count, int64_t samples, int64_t width,
                                                      const int64_t *entrants, int64_t *out) {
    for (int64_t i = first_item(); i < count; i += item_stride())
        store(out + i, load(entrants + i / samples * width + i % samples) % width);
}

/* The first `samples` of each row of `width` entrants. */
tc_status race(tc_job *job, int64_t rows, int64_t width, const double *weights, int64_t samples,
               int64_t *out) {
    int64_t count = rows * width;
    uint64_t *keys = nullptr;
    int64_t *entrants = nullptr;
    TC_TRY(scratch_array(job, 2 * count, &keys));
    TC_TRY(scratch_array(job, 2 * count, &entrants));
    int64_t *arrivals = entrants + count;
    TC_TRY(launch_items(job, start_race, count, Stream::of(0), count, weights, keys, entrants));
    TC_TRY(sort_pairs(job, count, 64, keys, entrants, keys + count, arrivals));
    if (rows > 1) {
        TC_TRY(launch_items(job, find_rows, count, count, width, arrivals, keys));
        TC_TRY(sort_pairs(job, count, 64 - __builtin_clzll(rows), keys, arrivals, keys + count,
                          entrants));
        arrivals = entrants;
    }
    return launch_items(job, take_winners, rows * samples, rows * samples, samples, width, arrivals,
                        out);
}

tc_status randperm(tc_job *job) {
    int64_t n = job->types[0].shape[0];
    tc_tensor order;
    TC_TRY(scratch_tensor(job, job->types[0], TC_INT64, &order));
    TC_TRY(race(job, 1, n, nullptr, n, data<int64_t>(&order)));
    return cast(job, job->outputs[0], &order);
}

/* ---- multinomial ---- */

struct Census {
    double largest;
    int64_t positive; /* negative if a weight is none */

    __device__ Census operator()(Census a, Census b) const {
        return {std::fmax(a.largest, b.largest),
                a.positive < 0 || b.positive < 0 ? -1 : a.positive + b.positive};
    }
};

/* Flags rows that cannot be sampled, and gives each row's running sums if there is room for them.
 * One member adds them in order, so that no weight of 0 can raise a sum. */
__global__ void __launch_bounds__(BLOCK)
    survey_rows(Team team, int64_t rows, int64_t width, int64_t needed, const double *weights,
                double *sums, Atomic *faults) {
    for (int64_t start = first_row(team) - team.index(); start < rows; start += row_stride(team)) {
        int64_t row = start + team.index();
        Census census = {0, 0};
        for (int64_t k = team.member(); row < rows && k < width; k += team.size) {
            double weight = load(weights + row * width + k);
            census = census(
                census, {weight, weight >= 0 && std::isfinite(weight) ? int64_t{weight > 0} : -1});
        }
        census = team_reduce(team, census, census);
        if (row >= rows || team.member() > 0)
            continue;
        if (census.positive < needed)
            atomicAdd(faults, Atomic{1});
        double total = 0;
        for (int64_t at = row * width; sums && at < (row + 1) * width; at++)
            store(sums + at, total += load(weights + at) / census.largest);
    }
}

/* The index that is found follows a sum below the draw, and has one at or above it. */
__global__ void __launch_bounds__(BLOCK)
    search_sums(Stream stream, int64_t count, int64_t samples, int64_t width, const double *sums,
                int64_t *out) {
    for (int64_t i = first_item(); i < count; i += item_stride()) {
        const double *row = sums + i / samples * width;
        double due = unit<double>(stream.words(i), 0) * load(row + width - 1);
        store(out + i, last_where(0, width, [&](int64_t k) { return load(row + k - 1) < due; }));
    }
}

tc_status multinomial(tc_job *job) {
    const tc_tensor *x = tc_call_tensor(job->call, "x");
    int64_t width = x->type.shape[x->type.rank - 1],
            rows = tc_extent(&x->type, 0, x->type.rank - 1);
    int64_t samples = tc_call_int(job->call, "num_samples");
    bool replacement = tc_call_int(job->call, "replacement");
    if (rows == 0)
        return TC_OK;
    tc_tensor weights;
    double *sums = nullptr;
    Atomic *faults = nullptr, found = 0;
    TC_TRY(scratch_tensor(job, x->type, TC_FLOAT64, &weights));
    TC_TRY(cast(job, &weights, x));
    if (replacement)
        TC_TRY(scratch_array(job, rows * width, &sums));
    TC_TRY(scratch_array(job, 1, &faults));
    TC_TRY(clear_array(job, faults, 1));
    TC_TRY(launch_rows(job, survey_rows, rows, width, rows, width, replacement ? 1 : samples,
                       data<const double>(&weights), sums, faults));
    TC_TRY(download_array(job, &found, faults, 1));
    if (found)
        return tc_job_refuse(job, TC_INVALID_ARGUMENT, 3, "a row's weights allow no such draw");
    auto *out = data<int64_t>(job->outputs[0]);
    if (!replacement)
        return race(job, rows, width, data<const double>(&weights), samples, out);
    return launch_items(job, search_sums, rows * samples, Stream::of(0), rows * samples, samples,
                        width, sums, out);
}

/* ---- Dropout ---- */

/* A word of at least `least` keeps its element. */
__global__ void __launch_bounds__(BLOCK)
    mask_kernel(Stream stream, uint64_t least, int64_t count, uint8_t *mask) {
    for (int64_t first = 4 * first_item(); first < count; first += 4 * item_stride()) {
        philox4x32_ctr_t words = stream.words(first);
        Pack<uint8_t, 4> kept;
        for (int i = 0; i < 4; i++)
            kept.at[i] = words.v[i] >= least;
        store_pack(mask + first, 1, count - first < 4 ? static_cast<int>(count - first) : 4, kept);
    }
}

template <class T>
struct ScaleKept {
    T factor;
    bool keeps_all;

    template <class Mask>
    __device__ T operator()(T x, Mask kept) const {
        return keeps_all || kept ? x * factor : 0;
    }
};

tc_status apply_mask(tc_job *job, const tc_tensor *x, const tc_tensor *mask) {
    double rest = 1 - tc_call_real(job->call, "p");
    bool is_test = tc_call_int(job->call, "is_test");
    double factor = is_test ? rest : (rest > 0 ? 1 : 0);
    if (tc_call_is(job->call, "mode", "upscale_in_train"))
        factor = is_test ? 1 : (rest > 0 ? 1 / rest : 0);
    return with_type<TC_FLOATS>(job, x->type.dtype, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<T, T, uint8_t>(job, ScaleKept<Math<T>>{Math<T>(factor), is_test},
                                  job->outputs[0], x, mask);
    });
}

tc_status dropout(tc_job *job) {
    int64_t seed = tc_call_int(job->call, "fix_seed") ? tc_call_int(job->call, "seed") : 0;
    if (const tc_tensor *given = tc_call_tensor(job->call, "seed_tensor")) {
        const void *read = nullptr;
        TC_TRY(tc_job_read(job, given, &read));
        seed = *static_cast<const int32_t *>(read);
    }
    const tc_tensor *mask = job->outputs[1];
    int64_t count = tc_numel(&mask->type);
    double p = tc_call_int(job->call, "is_test") ? 0 : tc_call_real(job->call, "p");
    TC_TRY(launch_items(job, mask_kernel, divide_up(count, 4), Stream::of(seed),
                        static_cast<uint64_t>(p * 0x1p32), count, data<uint8_t>(mask)));
    return apply_mask(job, tc_call_tensor(job->call, "x"), mask);
}

tc_status dropout_grad(tc_job *job) {
    return apply_mask(job, tc_call_tensor(job->call, "out_grad"),
                      tc_call_tensor(job->call, "mask"));
}

} // namespace

const tc_kernel random_kernels[] = {
    {"uniform", TC_FLOATS, uniform},
    {"gaussian", TC_FLOATS, gaussian},
    {"truncated_gaussian_random", TC_FLOATS, truncated_gaussian},
    {"randperm", TC_ALL_DTYPES, randperm},
    {"multinomial", TC_FLOATS, multinomial, TC_KERNEL_STRIDED},
    {"dropout", TC_FLOATS, dropout, TC_KERNEL_STRIDED},
    {"dropout_grad", TC_FLOATS, dropout_grad, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc

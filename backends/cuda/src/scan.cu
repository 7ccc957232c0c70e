/* Sorts and running sums, with their gradients. */
#include "kernels.cuh"
#include "ranking.cuh"
#include "scan.cuh"
#include "sort.cuh"

namespace tc {
namespace {

tc_around lines_of(const tc_job *job, const tc_type &type) {
    return tc_around_axis(&type, tc_call_int(job->call, "axis"));
}

/* The parts of a complex number are lines of their own. */
template <bool Backward>
tc_status run_cumsum(tc_job *job) {
    const tc_tensor *terms = tc_call_tensor(job->call, Backward ? "out_grad" : "x");
    tc_dtype part = tc_dtype_table[terms->type.dtype].part;
    Scanning how = {lines_of(job, Backward ? terms->type : job->types[0]),
                    tc_call_int(job->call, "exclusive") != 0,
                    (tc_call_int(job->call, "reverse") != 0) != Backward};
    how.lines.inner *= part == terms->type.dtype ? 1 : 2;
    return with_type<TC_INTEGERS | TC_FLOATS>(job, part, [&](auto tag) {
        using T = Wrapping<TypeOf<decltype(tag)>>;
        return scan(job, how, data<T>(job->outputs[0]), data<const T>(terms));
    });
}

/* ---- Sorts. All lines are sorted at once, by their number and then by key. ---- */

/* An element of a row-major [outer, length, inner]. */
struct Place {
    int64_t line, position;
};

__device__ Place place_of(int64_t index, int64_t length, int64_t inner) {
    return {index / inner / length * inner + index % inner, index / inner % length};
}

__device__ int64_t index_of(Place place, int64_t length, int64_t inner) {
    return (place.line / inner * length + place.position) * inner + place.line % inner;
}

struct Pairs {
    uint64_t *keys;
    int64_t *indices; /* into x */
};

/* The number of the line goes above the key, as far as it fits. */
template <class Bits>
__global__ void __launch_bounds__(BLOCK)
    keys_kernel(tc_around lines, int64_t count, Ranking ranking, const Bits *x, Pairs pairs) {
    for (int64_t i = first_item(); i < count; i += item_stride()) {
        uint64_t key = ranking.key(load(x + i));
        if constexpr (sizeof(Bits) < sizeof key)
            key |= static_cast<uint64_t>(place_of(i, lines.length, lines.inner).line)
                   << 8 * sizeof(Bits);
        store(pairs.keys + i, key);
        store(pairs.indices + i, i);
    }
}

__global__ void __launch_bounds__(BLOCK)
    line_keys_kernel(tc_around lines, int64_t count, Pairs pairs) {
    for (int64_t i = first_item(); i < count; i += item_stride())
        store(pairs.keys + i,
              static_cast<uint64_t>(
                  place_of(load(pairs.indices + i), lines.length, lines.inner).line));
}

/* `order` lists the elements of x line by line. Either output may be null. */
template <class Bits>
__global__ void __launch_bounds__(BLOCK)
    take_kernel(tc_around lines, int64_t kept, const int64_t *order, const Bits *x, Bits *out,
                int64_t *positions) {
    for (int64_t i = first_item(); i < lines.outer * kept * lines.inner; i += item_stride()) {
        Place place = place_of(i, kept, lines.inner);
        int64_t source = load(order + place.line * lines.length + place.position);
        if (out)
            store(out + i, load(x + source));
        if (positions)
            store(positions + i, place_of(source, lines.length, lines.inner).position);
    }
}

tc_status make_pairs(tc_job *job, int64_t count, Pairs *pairs) {
    TC_TRY(scratch_array(job, count, &pairs->keys));
    return scratch_array(job, count, &pairs->indices);
}

/* If a key and a line do not fit one word, a second stable sort puts
 * the lines together again. */
tc_status sort_lines(tc_job *job, tc_around lines, int key_bits, Pairs *pairs) {
    int64_t count = lines.outer * lines.length * lines.inner;
    int line_bits = 0;
    while ((lines.outer * lines.inner - 1) >> line_bits)
        line_bits++;
    Pairs spare;
    TC_TRY(make_pairs(job, count, &spare));
    auto sort_by = [&](int bits) {
        std::swap(*pairs, spare);
        return sort_pairs(job, count, bits, spare.keys, spare.indices, pairs->keys, pairs->indices);
    };
    if (key_bits + line_bits <= 64)
        return sort_by(key_bits + line_bits);
    TC_TRY(sort_by(key_bits));
    TC_TRY(launch_items(job, line_keys_kernel, count, lines, count, *pairs));
    return sort_by(line_bits);
}

template <class T>
T *data_if_wanted(const tc_tensor *output) {
    return output ? data<T>(output) : nullptr;
}

tc_status sort_and_take(tc_job *job, bool descending) {
    const tc_tensor *x = tc_call_tensor(job->call, "x");
    tc_around lines = lines_of(job, x->type);
    int64_t count = tc_numel(&x->type);
    Pairs pairs;
    TC_TRY(make_pairs(job, count, &pairs));
    return with_bits(x->type.dtype, [&](auto tag) {
        using Bits = TypeOf<decltype(tag)>;
        TC_TRY(launch_items(job, keys_kernel<Bits>, count, lines, count,
                            Ranking(x->type.dtype, descending), data<const Bits>(x), pairs));
        TC_TRY(sort_lines(job, lines, 8 * sizeof(Bits), &pairs));
        return launch_items(job, take_kernel<Bits>, tc_numel(job->types), lines,
                            lines_of(job, job->types[0]).length, pairs.indices, data<const Bits>(x),
                            data_if_wanted<Bits>(job->outputs[0]),
                            data_if_wanted<int64_t>(job->outputs[1]));
    });
}

tc_status run_argsort(tc_job *job) {
    return sort_and_take(job, tc_call_int(job->call, "descending"));
}

tc_status run_topk(tc_job *job) {
    return sort_and_take(job, tc_call_int(job->call, "largest"));
}

template <class Bits>
__global__ void __launch_bounds__(BLOCK)
    unsort_kernel(tc_around lines, int64_t kept, const int64_t *positions, const Bits *out_grad,
                  Bits *x_grad) {
    for (int64_t i = first_item(); i < lines.outer * kept * lines.inner; i += item_stride()) {
        Place place = {place_of(i, kept, lines.inner).line, load(positions + i)};
        if (0 <= place.position && place.position < lines.length)
            store(x_grad + index_of(place, lines.length, lines.inner), load(out_grad + i));
    }
}

tc_status run_unsort(tc_job *job) {
    const tc_tensor *x_grad = job->outputs[0], *g = tc_call_tensor(job->call, "out_grad");
    TC_TRY(fill_with_zeros(job, x_grad));
    return with_bits(g->type.dtype, [&](auto tag) {
        using Bits = TypeOf<decltype(tag)>;
        return launch_items(job, unsort_kernel<Bits>, tc_numel(&g->type),
                            lines_of(job, x_grad->type), lines_of(job, g->type).length,
                            data<const int64_t>(tc_call_tensor(job->call, "indices")),
                            data<const Bits>(g), data<Bits>(x_grad));
    });
}

} // namespace

const tc_kernel scan_kernels[] = {
    {"cumsum", TC_NUMBERS, run_cumsum<false>},
    {"cumsum_grad", TC_INEXACT, run_cumsum<true>},
    {"argsort", TC_FLOATS | TC_INTEGERS, run_argsort},
    {"argsort_grad", TC_FLOATS, run_unsort},
    {"topk", TC_FLOATS | TC_INTEGERS, run_topk},
    {"topk_grad", TC_FLOATS, run_unsort},
    {},
};

} // namespace tc

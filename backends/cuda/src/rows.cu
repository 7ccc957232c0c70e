#include "rows.cuh"

#include "groups.cuh"

namespace tc {
namespace {

/* ---- From indices to rows ---- */

struct Lookup {
    Walk<2> walk; /* over the origins and the index */
    const void *index;
    bool is_wide, is_first;
    int64_t least, length, rows;
};

/* Strays count from the end, so that the maximum is the first one and 0 means none. */
__global__ void __launch_bounds__(BLOCK)
    lookup_kernel(const __grid_constant__ Lookup lookup, uint64_t *at, Atomic *stray) {
    for (int64_t i = first_item(); i < lookup.walk.items(); i += item_stride()) {
        Spot<2> spot = lookup.walk.locate(i);
        int64_t index = lookup.is_wide
                            ? load(static_cast<const int64_t *>(lookup.index) + spot.offsets[1])
                            : load(static_cast<const int32_t *>(lookup.index) + spot.offsets[1]);
        if (index < lookup.least || index >= lookup.length) {
            atomicMax(stray, static_cast<Atomic>(lookup.walk.items() - i));
            continue;
        }
        auto moved =
            static_cast<uint64_t>((index < 0 ? index + lookup.length : index) * lookup.rows);
        store(at + i,
              (lookup.is_first ? static_cast<uint64_t>(spot.offsets[0]) : load(at + i)) + moved);
    }
}

template <class Index>
tc_status refuse_element(tc_job *job, const tc_selection &selection, const tc_subscript &subscript,
                         int64_t element) {
    const tc_tensor *index = &subscript.index;
    Index stray = 0;
    TC_TRY(download_array(job, &stray, data<const Index>(index) + tc_position(index, element), 1));
    return tc_refuse_index(job, &selection, &subscript, stray);
}

tc_status look_up(tc_job *job, const tc_selection &selection, int number, const Rows &rows,
                  Atomic *stray) {
    const tc_subscript &s = selection.subscripts[number];
    const tc_tensor *operands[] = {&selection.origins, &s.index};
    Lookup lookup = {Walk<2>(tc_loop_over(&s.index.type, operands, 2), 1),
                     tc_data(&s.index),
                     s.index.type.dtype == TC_INT64,
                     number == 0,
                     s.least,
                     s.length,
                     s.rows};
    Atomic from_end = 0;
    TC_TRY(launch_items(job, lookup_kernel, rows.count, lookup, rows.at, stray));
    TC_TRY(download_array(job, &from_end, stray, 1));
    if (from_end == 0)
        return TC_OK;
    auto refuse = lookup.is_wide ? refuse_element<int64_t> : refuse_element<int32_t>;
    return refuse(job, selection, s, rows.count - static_cast<int64_t>(from_end));
}

/* ---- Moving rows ---- */

/* Rows of `width` items. Neighbouring threads take neighbouring items of the part. */
struct Layout {
    int64_t blocks, length, count, width;

    struct Place {
        int64_t block, row, column;
    };
    __device__ Place place(int64_t item, int64_t rows_per_block) const {
        int64_t row = item / width;
        return {row / rows_per_block, row % rows_per_block, item % width};
    }
    __device__ int64_t in_whole(Place at, uint64_t row) const {
        return (at.block * length + static_cast<int64_t>(row)) * width + at.column;
    }
    __device__ int64_t in_part(Place at, int64_t row) const {
        return (at.block * count + row) * width + at.column;
    }
    __host__ __device__ int64_t items() const {
        return blocks * count * width;
    }
};

Layout layout_of(const Rows &rows, const tc_tensor *whole, size_t item_bytes) {
    size_t row_bytes = rows.whole.inner * tc_dtype_size(whole->type.dtype);
    return {rows.whole.outer, rows.whole.length, rows.count,
            static_cast<int64_t>(row_bytes / item_bytes)};
}

template <class T>
__global__ void __launch_bounds__(BLOCK)
    move_kernel(Layout layout, const uint64_t *rows, bool gathers, T *whole, T *part) {
    for (int64_t i = first_item(); i < layout.items(); i += item_stride()) {
        Layout::Place at = layout.place(i, layout.count);
        T *far = whole + layout.in_whole(at, load(rows + at.row));
        store(gathers ? part + i : far, load(gathers ? far : part + i));
    }
}

template <class T>
__global__ void __launch_bounds__(BLOCK)
    replace_kernel(Layout layout, Groups groups, T *whole, const T *part) {
    int64_t distinct = groups.count();
    for (int64_t i = first_item(); i < layout.blocks * distinct * layout.width;
         i += item_stride()) {
        Layout::Place at = layout.place(i, distinct);
        int64_t last = load(groups.spans + at.row).end - 1;
        store(whole + layout.in_whole(at, load(groups.keys + last)),
              part ? load(part + layout.in_part(at, load(groups.ids + last))) : T{});
    }
}

/* Rows move in the widest words that their addresses and length allow. */
template <class Run>
tc_status with_row_word(const Rows &rows, const tc_tensor *whole, const void *part,
                        const Run &run) {
    uintptr_t bits = VECTOR_BYTES | rows.whole.inner * tc_dtype_size(whole->type.dtype) |
                     reinterpret_cast<uintptr_t>(tc_data(whole)) |
                     reinterpret_cast<uintptr_t>(part);
    return with_word(bits & -bits, [&](auto tag) {
        return run(tag, layout_of(rows, whole, sizeof(TypeOf<decltype(tag)>)));
    });
}

tc_status move_rows(tc_job *job, const Rows &rows, bool gathers, const tc_tensor *whole,
                    const tc_tensor *part) {
    return with_row_word(rows, whole, tc_data(part), [&](auto tag, Layout layout) {
        using T = TypeOf<decltype(tag)>;
        return launch_items(job, move_kernel<T>, layout.items(), layout, rows.at, gathers,
                            data<T>(whole), data<T>(part));
    });
}

/* ---- Adding rows ---- */

/* The columns of a sum run through all blocks. */
template <class T>
struct Terms {
    Layout layout;
    const T *part;

    __device__ Math<T> operator()(int64_t row, int64_t column) const {
        return widen(load(part + layout.in_part(layout.place(column, 1), row)));
    }
};

template <class T>
__global__ void __launch_bounds__(BLOCK)
    add_kernel(SumTree<Math<T>, Terms<T>> sums, bool keeps, T *whole) {
    Layout layout = sums.terms.layout;
    int64_t distinct = sums.groups.count();
    for (int64_t i = first_item(); i < distinct * sums.width; i += item_stride()) {
        Layout::Place at = layout.place(i, distinct);
        Span span = load(sums.groups.spans + at.row);
        T *to = whole + layout.in_whole(at, load(sums.groups.keys + span.begin));
        Math<T> sum = sums.sum(span, at.block * layout.width + at.column);
        store(to, convert<T>(keeps ? Plus{}(widen(load(to)), sum) : sum));
    }
}

/* A complex number is added as its parts, and int8 as uint8. */
tc_status add_rows(tc_job *job, const Rows &rows, const Groups &groups, bool keeps,
                   const tc_tensor *whole, const tc_tensor *part) {
    tc_dtype dtype = tc_dtype_table[whole->type.dtype].part;
    return with_type<TC_ALL_DTYPES & ~TC_COMPLEXES>(job, dtype, [&](auto tag) {
        using T = Wrapping<TypeOf<decltype(tag)>>;
        Layout layout = layout_of(rows, whole, sizeof(T));
        SumTree<Math<T>, Terms<T>> sums = {
            groups, {layout, data<const T>(part)}, layout.blocks * layout.width};
        TC_TRY(grow_tree(job, &sums));
        return launch_items(job, add_kernel<T>, layout.items(), sums, keeps, data<T>(whole));
    });
}

} // namespace

tc_status choose_rows(tc_job *job, Rows *rows) {
    tc_selection selection;
    TC_TRY(tc_select(job, find_true, &selection));
    *rows = {selection.indexed, selection.selected, selection.whole,
             tc_numel(&selection.origins.type)};
    if (rows->count == 0)
        return TC_OK;
    TC_TRY(scratch_array(job, rows->count, &rows->at));
    if (selection.count == 0)
        return clear_array(job, rows->at, rows->count);
    Atomic *stray = nullptr;
    TC_TRY(scratch_array(job, 1, &stray));
    TC_TRY(clear_array(job, stray, 1));
    for (int number = 0; number < selection.count; number++)
        TC_TRY(look_up(job, selection, number, *rows, stray));
    return TC_OK;
}

tc_status gather_rows(tc_job *job, const Rows &rows, const tc_tensor *part,
                      const tc_tensor *whole) {
    return move_rows(job, rows, true, whole, part);
}

tc_status place_rows(tc_job *job, const Rows &rows, const tc_tensor *whole, const tc_tensor *part) {
    return move_rows(job, rows, false, whole, part);
}

tc_status scatter_rows(tc_job *job, const Rows &rows, Effect effect, const tc_tensor *whole,
                       const tc_tensor *part) {
    if (tc_numel(&rows.selected) == 0)
        return TC_OK;
    Groups groups = {};
    TC_TRY(group_keys(job, rows.at, rows.count, bits_for(rows.whole.length - 1), &groups));
    if (effect != Effect::replace)
        return add_rows(job, rows, groups, effect == Effect::add, whole, part);
    return with_row_word(rows, whole, part ? tc_data(part) : nullptr, [&](auto tag, Layout layout) {
        using T = TypeOf<decltype(tag)>;
        return launch_items(job, replace_kernel<T>, layout.items(), layout, groups, data<T>(whole),
                            part ? data<const T>(part) : nullptr);
    });
}

} // namespace tc

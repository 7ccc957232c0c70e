/* Ops that repeat, reorder or frame a tensor's elements, mostly as copies and sums of views. */
#include "scalars.cuh"
#include "tasks.cuh"

namespace tc {
namespace {

/* x in a forward op that has one input, and out_grad in any gradient. */
const tc_tensor *last_input(const tc_job *job) {
    return job->call->inputs[job->call->input_count - 1].tensors[0];
}

/* ---- Repetition ---- */

tc_status run_expand(tc_job *job) {
    return copy(job, job->outputs[0], tc_call_tensor(job->call, "x"));
}

tc_status run_expand_grad(tc_job *job) {
    return sum_into(job, job->outputs[0], last_input(job));
}

/* What a pass of a tiling writes to: the output in the last, and scratch in the others. */
tc_status target_of_pass(tc_job *job, bool is_last, const tc_type &shape, tc_dtype dtype,
                         tc_tensor *target) {
    *target = tc_reshaped(job->outputs[0], shape);
    return is_last ? TC_OK : scratch_tensor(job, shape, dtype, target);
}

tc_status run_tile(tc_job *job) {
    tc_tensor grown = *last_input(job);
    tc_tiling tiling = tc_tiling_of(&grown.type, job->types);
    for (int pass = 0; pass < tiling.count; pass++) {
        tc_tensor single = tc_reshaped(&grown, tiling.single[pass]);
        TC_TRY(target_of_pass(job, pass + 1 == tiling.count, tiling.repeated[pass],
                              single.type.dtype, &grown));
        TC_TRY(copy(job, &grown, &single));
    }
    return TC_OK;
}

tc_status run_tile_grad(tc_job *job) {
    tc_tensor folded = *last_input(job);
    if (tc_numel(&folded.type) == 0)
        return fill_with_zeros(job, job->outputs[0]);
    tc_dtype wide = tc_dtype_size(folded.type.dtype) == 2 ? TC_FLOAT32 : folded.type.dtype;
    tc_tiling tiling = tc_tiling_of(job->types, &folded.type);
    for (int pass = tiling.count; pass-- > 0;) {
        tc_tensor repeated = tc_reshaped(&folded, tiling.repeated[pass]);
        TC_TRY(target_of_pass(job, pass == 0, tiling.single[pass], wide, &folded));
        TC_TRY(sum_into(job, &folded, &repeated));
    }
    return TC_OK;
}

template <bool Backward>
tc_status run_meshgrid(tc_job *job) {
    const tc_input *given = tc_call_list(job->call, Backward ? "out_grad" : "inputs");
    for (int axis = 0; axis < given->count; axis++) {
        const tc_tensor *in = given->tensors[axis];
        const tc_tensor *out = job->outputs[axis];
        if (!out)
            continue;
        tc_tensor line = tc_along(Backward ? out : in, axis, given->count);
        TC_TRY(Backward ? sum_into(job, &line, in) : copy(job, out, &line));
    }
    return TC_OK;
}

/* ---- Reordering ---- */

tc_status run_flip(tc_job *job) {
    tc_tensor reversed = tc_flipped(last_input(job), tc_call_attr(job->call, "axis"));
    return copy(job, job->outputs[0], &reversed);
}

template <bool Backward>
tc_status run_roll(tc_job *job) {
    tc_corners corners;
    TC_TRY(tc_roll_corners(job, job->outputs[0], last_input(job), Backward, &corners));
    for (int i = 0; i < corners.count; i++)
        TC_TRY(copy(job, corners.to + i, corners.from + i));
    return TC_OK;
}

/* ---- Framing ---- */

/* A fill of the whole costs less than a launch for each side. */
tc_status run_pad(tc_job *job) {
    tc_tensor value;
    TC_TRY(upload_scalars(job, tc_call_attr(job->call, "pad_value"), nullptr, &value));
    TC_TRY(copy(job, job->outputs[0], &value));
    tc_tensor inside = tc_unpadded(job->outputs[0], tc_call_attr(job->call, "paddings"));
    return copy(job, &inside, last_input(job));
}

tc_status run_pad_grad(tc_job *job) {
    tc_tensor inside = tc_unpadded(last_input(job), tc_call_attr(job->call, "paddings"));
    return copy(job, job->outputs[0], &inside);
}

/* Row-major matrices, of which the diagonals from `lowest` to `highest` are kept. */
struct Band {
    int64_t lines, rows, columns, lowest, highest;
};

template <class T>
__global__ void __launch_bounds__(BLOCK) band_kernel(Team team, Band band, T *out, const T *x) {
    for (int64_t line = first_row(team); line < band.lines; line += row_stride(team)) {
        int64_t row = line % band.rows;
        for (int64_t column = team.member(); column < band.columns; column += team.size) {
            int64_t at = line * band.columns + column;
            bool kept = band.lowest <= column - row && column - row <= band.highest;
            store(out + at, kept ? load(x + at) : T{});
        }
    }
}

tc_status keep_triangle(tc_job *job, bool lower) {
    const tc_type &type = job->types[0];
    int64_t diagonal = tc_call_int(job->call, "diagonal");
    Band band = {tc_extent(&type, 0, type.rank - 1), type.shape[type.rank - 2],
                 type.shape[type.rank - 1], lower ? INT64_MIN : diagonal,
                 lower ? diagonal : INT64_MAX};
    return with_word(tc_dtype_size(type.dtype), [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return launch_rows(job, band_kernel<T>, band.lines, band.columns, band,
                           data<T>(job->outputs[0]), data<const T>(last_input(job)));
    });
}

template <bool Lower>
tc_status run_triangle(tc_job *job) {
    return keep_triangle(job, Lower);
}

tc_status run_tril_triu(tc_job *job) {
    return keep_triangle(job, tc_call_int(job->call, "lower") != 0);
}

} // namespace

const tc_kernel rearrange_kernels[] = {
    {"expand", TC_ALL_DTYPES, run_expand, TC_KERNEL_STRIDED},
    {"expand_grad", TC_INEXACT, run_expand_grad, TC_KERNEL_STRIDED},
    {"expand_as", TC_ALL_DTYPES, run_expand, TC_KERNEL_STRIDED},
    {"expand_as_grad", TC_INEXACT, run_expand_grad, TC_KERNEL_STRIDED},
    {"tile", TC_ALL_DTYPES, run_tile},
    {"tile_grad", TC_INEXACT, run_tile_grad},
    {"meshgrid", TC_ALL_DTYPES, run_meshgrid<false>, TC_KERNEL_STRIDED},
    {"meshgrid_grad", TC_INEXACT, run_meshgrid<true>, TC_KERNEL_STRIDED},
    {"flip", TC_ALL_DTYPES, run_flip, TC_KERNEL_STRIDED},
    {"roll", TC_ALL_DTYPES, run_roll<false>, TC_KERNEL_STRIDED},
    {"roll_grad", TC_INEXACT, run_roll<true>, TC_KERNEL_STRIDED},
    {"pad", TC_ALL_DTYPES, run_pad, TC_KERNEL_STRIDED},
    {"pad_grad", TC_INEXACT, run_pad_grad, TC_KERNEL_STRIDED},
    {"tril", TC_ALL_DTYPES, run_triangle<true>},
    {"tril_grad", TC_INEXACT, run_triangle<true>},
    {"triu", TC_ALL_DTYPES, run_triangle<false>},
    {"triu_grad", TC_INEXACT, run_triangle<false>},
    {"tril_triu", TC_ALL_DTYPES, run_tril_triu},
    {"tril_triu_grad", TC_INEXACT, run_tril_triu},
    {},
};

} // namespace tc

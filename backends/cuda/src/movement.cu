/* Copies, transposes and fills. They are compiled per element size, not per dtype. */
#include "collective.cuh"
#include "kernels.cuh"
#include "map.cuh"

namespace tc {
namespace {

/* ---- The tiled transpose ---- */

template <class T>
constexpr int TILE = sizeof(T) > 4 ? 32 : 64;
constexpr int64_t SHORTEST_TILED_AXIS = 8; /* below this, most of a tile's threads would idle */

/* A batch of planes. The source is dense along `read`, and the target along `written`. */
struct Planes {
    struct Axis {
        int64_t length, to_stride, from_stride;
    };
    Walk<2> batch;
    Axis read, written;

    __host__ __device__ int64_t tiles(int side) const {
        return batch.items() * divide_up(read.length, side) * divide_up(written.length, side);
    }
};

/* The elements of a pack that lie in its plane, given what is left of its row and of the rows. */
template <int Width>
__device__ int count_inside(int64_t columns_left, int64_t rows_left) {
    if (rows_left <= 0 || columns_left <= 0)
        return 0;
    return columns_left < Width ? static_cast<int>(columns_left) : Width;
}

/* Both sides move in packs, and a thread starts all its loads before it uses one. */
template <class T, int Side = TILE<T>, int Width = pack_width<T>()>
__global__ void __launch_bounds__(BLOCK)
    transpose_kernel(const __grid_constant__ Planes planes, T *to, const T *from) {
    constexpr int PACKS = Side / Width, ROWS = BLOCK / PACKS, TURNS = Side / ROWS;
    auto &tile = shared<T[Side][Side + divide_up(4, sizeof(T))]>(); /* padded by a bank */
    const Planes::Axis &read = planes.read;
    const Planes::Axis &written = planes.written;
    const int64_t across = divide_up(written.length, Side), down = divide_up(read.length, Side);
    const int row = thread_index() / PACKS, column = thread_index() % PACKS * Width;
    for (int64_t index = blockIdx.x; index < planes.tiles(Side); index += gridDim.x) {
        int64_t w = index % across * Side;
        int64_t r = index / across % down * Side;
        Spot<2> plane = planes.batch.locate(index / across / down);
        Pack<T, Width> packs[TURNS];
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            int64_t line = w + row + int64_t{turn} * ROWS;
            packs[turn] = load_pack<Width>(
                from + (plane.offsets[1] + line * written.from_stride + r + column), 1,
                count_inside<Width>(read.length - r - column, written.length - line));
        }
#pragma unroll
        for (int i = 0; i < TURNS * Width; i++)
            tile[row + i / Width * ROWS][column + i % Width] = packs[i / Width].at[i % Width];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < TURNS * Width; i++)
            packs[i / Width].at[i % Width] = tile[column + i % Width][row + i / Width * ROWS];
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            int64_t line = r + row + int64_t{turn} * ROWS;
            store_pack(to + (plane.offsets[0] + line * read.to_stride + w + column), 1,
                       count_inside<Width>(written.length - w - column, read.length - line),
                       packs[turn]);
        }
        __syncthreads();
    }
}

/* An axis along which an operand is dense for long enough to tile, or -1. */
int dense_axis(const tc_loop &loop, int operand) {
    for (int axis = loop.rank - 1; axis >= 0; axis--)
        if (loop.strides[operand][axis] == 1 && loop.shape[axis] >= SHORTEST_TILED_AXIS)
            return axis;
    return -1;
}

Planes planes_of(tc_loop loop, int written, int read) {
    auto take = [&](int axis) {
        return Planes::Axis{std::exchange(loop.shape[axis], 1), loop.strides[0][axis],
                            loop.strides[1][axis]};
    };
    Planes::Axis read_axis = take(read);
    Planes::Axis written_axis = take(written);
    return {Walk<2>(loop, 1), read_axis, written_axis};
}

/* ---- Fills ---- */

template <class T>
struct Constant {
    T value;

    __device__ T operator()() const {
        return value;
    }
};

template <class T>
tc_status fill(tc_job *job, const tc_tensor *out, T value) {
    using Bits = Word<sizeof(T)>;
    return map<Bits>(job, Constant<Bits>{bit_cast<Bits>(value)}, out);
}

/* ---- Ops ---- */

template <bool Inverse>
tc_status run_transpose(tc_job *job) {
    const tc_tensor *x = job->call->inputs[0].tensors[0];
    tc_tensor permuted = tc_permuted(x, tc_call_attr(job->call, "perm"), Inverse);
    return copy(job, job->outputs[0], &permuted);
}

/* Finds strides that show x, which has elements, in another shape. There are some if no new axis
 * straddles two of the evenly spaced runs that x consists of. */
bool restride(const tc_tensor *x, const tc_type &type, int64_t *strides) {
    tc_loop runs = tc_loop_over(&x->type, &x, 1);
    int run = runs.rank - 1;
    int64_t taken = 1; /* of that run */
    for (int axis = type.rank - 1; axis >= 0; axis--) {
        if (taken == runs.shape[run] && run > 0) {
            run--;
            taken = 1;
        }
        strides[axis] = runs.strides[0][run] * taken;
        taken *= type.shape[axis];
        if (runs.shape[run] % taken != 0)
            return false;
    }
    return true;
}

/* Also its gradient: the data is the last input of both. */
tc_status run_reshape(tc_job *job) {
    if (!job->call->wanted[0])
        return TC_OK;
    const tc_tensor *x = job->call->inputs[job->call->input_count - 1].tensors[0];
    int64_t strides[TC_MAX_RANK] = {};
    if (tc_numel(&x->type) == 0)
        return tc_job_output(job, 0, &job->types[0]);
    if (tc_is_contiguous(x))
        return tc_job_view(job, 0, x, nullptr, 0);
    if (restride(x, job->types[0], strides))
        return tc_job_view(job, 0, x, strides, 0);
    TC_TRY(tc_job_output(job, 0, &job->types[0]));
    tc_tensor out = tc_tensor_of(&x->type, tc_data(job->outputs[0]));
    return copy(job, &out, x);
}

constexpr unsigned VIEWS = TC_KERNEL_STRIDED | TC_KERNEL_OWN_OUTPUTS;

} // namespace

tc_status copy(tc_job *job, const tc_tensor *to, const tc_tensor *from) {
    const tc_tensor *operands[] = {to, from};
    tc_loop loop = tc_loop_over(&to->type, operands, 2);
    int written = dense_axis(loop, 0);
    int read = dense_axis(loop, 1);
    return with_word(tc_dtype_size(to->type.dtype), [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        if (loop.count == 0 || written < 0 || read < 0 || written == read)
            return map<T, T>(job, Identity{}, to, from);
        Planes planes = planes_of(loop, written, read);
        return launch(job, transpose_kernel<T>, grid_for(job, planes.tiles(TILE<T>)), planes,
                      data<T>(to), data<const T>(from));
    });
}

tc_status fill_with_zeros(tc_job *job, const tc_tensor *out) {
    return with_word(tc_dtype_size(out->type.dtype),
                     [&](auto tag) { return fill(job, out, TypeOf<decltype(tag)>{}); });
}

tc_status run_full(tc_job *job) {
    return with_type<TC_ALL_DTYPES>(job, job->types[0].dtype, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return fill(job, job->outputs[0], scalar_as<T>(tc_call_attr(job->call, "value")));
    });
}

const tc_kernel movement_kernels[] = {
    {"full", TC_ALL_DTYPES, run_full},
    {"reshape", TC_ALL_DTYPES, run_reshape, VIEWS},
    {"reshape_grad", TC_INEXACT, run_reshape, VIEWS},
    {"squeeze", TC_ALL_DTYPES, run_reshape, VIEWS},
    {"squeeze_grad", TC_INEXACT, run_reshape, VIEWS},
    {"unsqueeze", TC_ALL_DTYPES, run_reshape, VIEWS},
    {"unsqueeze_grad", TC_INEXACT, run_reshape, VIEWS},
    {"flatten", TC_ALL_DTYPES, run_reshape, VIEWS},
    {"flatten_grad", TC_INEXACT, run_reshape, VIEWS},
    {"transpose", TC_ALL_DTYPES, run_transpose<false>, TC_KERNEL_STRIDED},
    {"transpose_grad", TC_INEXACT, run_transpose<true>, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc

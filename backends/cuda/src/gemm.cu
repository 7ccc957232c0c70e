/* A tiled GEMM for what cuBLAS does not take: integers, short 16-bit sums and 64-bit lengths. */
#include "gemm.cuh"

#include "collective.cuh"
#include "walk.cuh"

namespace tc {
namespace {

constexpr int SIDE = 16; /* a block is a square of threads, and takes this many terms at a time */
constexpr int SPAN = 2;  /* a thread has SPAN × SPAN sums, SIDE apart */
constexpr int TILE = SIDE * SPAN;
static_assert(SIDE * SIDE == BLOCK);

struct Product {
    Walk<3> batch;
    Matrix c, a, b_transposed;

    __host__ __device__ int64_t tiles() const {
        return batch.items() * divide_up(c.rows, TILE) * divide_up(c.columns, TILE);
    }
};

template <class T>
using Panel = T[TILE][SIDE + 1];

/* Fills a panel from (top, left), with zeros past the edges. Threads follow the denser axis. */
template <class T>
__device__ void stage(Panel<Math<T>> &panel, const T *data, const Matrix &m, int64_t top,
                      int64_t left) {
    bool by_rows = m.column_stride <= m.row_stride;
    for (int i = thread_index(); i < TILE * SIDE; i += BLOCK) {
        int row = by_rows ? i / SIDE : i % TILE;
        int column = by_rows ? i % SIDE : i / TILE;
        panel[row][column] = {};
        if (top + row < m.rows && left + column < m.columns)
            panel[row][column] =
                widen(load(data + (top + row) * m.row_stride + (left + column) * m.column_stride));
    }
}

template <class Out, class In>
__global__ void __launch_bounds__(BLOCK)
    gemm_kernel(const __grid_constant__ Product p, Out *c, const In *a, const In *b) {
    auto &panels = shared<Panel<Math<In>>[2]>();
    int64_t across = divide_up(p.c.columns, TILE);
    int64_t down = divide_up(p.c.rows, TILE);
    auto row = [](int sum) { return thread_index() / SIDE + sum / SPAN * SIDE; };
    auto column = [](int sum) { return thread_index() % SIDE + sum % SPAN * SIDE; };
    for (int64_t tile = blockIdx.x; tile < p.tiles(); tile += gridDim.x) {
        int64_t left = tile % across * TILE;
        int64_t top = tile / across % down * TILE;
        Spot<3> matrices = p.batch.locate(tile / across / down);
        Math<In> sums[SPAN * SPAN] = {};
        for (int64_t first = 0; first < p.a.columns; first += SIDE) {
            stage(panels[0], a + matrices.offsets[1], p.a, top, first);
            stage(panels[1], b + matrices.offsets[2], p.b_transposed, left, first);
            __syncthreads();
            for (int k = 0; k < SIDE && first + k < p.a.columns; k++)
                for (int i = 0; i < SPAN * SPAN; i++)
                    sums[i] = sums[i] + panels[0][row(i)][k] * panels[1][column(i)][k];
            __syncthreads();
        }
#pragma unroll
        for (int i = 0; i < SPAN * SPAN; i++)
            if (top + row(i) < p.c.rows && left + column(i) < p.c.columns)
                store(c + matrices.offsets[0] + (top + row(i)) * p.c.row_stride +
                          (left + column(i)) * p.c.column_stride,
                      convert<Out>(sums[i]));
    }
}

} // namespace

tc_status tiled_gemm(tc_job *job, const tc_tensor &c, const tc_tensor &a, const tc_tensor &b) {
    Product product = {Walk<3>(batch_loop(c, a, b), 1), matrix_of(c), matrix_of(a),
                       matrix_of(tc_swap_last_axes(&b))};
    unsigned grid = grid_for(job, product.tiles());
    return with_type<GEMM_DTYPES>(job, a.type.dtype, [&](auto tag) {
        using T = Wrapping<TypeOf<decltype(tag)>>;
        if (c.type.dtype == a.type.dtype)
            return launch(job, gemm_kernel<T, T>, grid, product, data<T>(&c), data<const T>(&a),
                          data<const T>(&b));
        return launch(job, gemm_kernel<Math<T>, T>, grid, product, data<Math<T>>(&c),
                      data<const T>(&a), data<const T>(&b));
    });
}

} // namespace tc

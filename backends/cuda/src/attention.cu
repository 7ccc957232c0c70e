/* Attention, in float32 on the GEMM engine. The heads that share a key head are the rows of one
 * matrix, and all matrices advance together by a band of rows, so the scores are never held whole.
 */
#include "kernels.cuh"
#include "map.cuh"
#include "matmul.cuh"
#include "tasks.cuh"

namespace tc {
namespace {

constexpr tc_dtypes SHORT_FLOATS = TC_ONLY(TC_FLOAT16) | TC_ONLY(TC_BFLOAT16);
constexpr int64_t SCORES_PER_THREAD = 64; /* of the device, in a band */
constexpr int ROWS = 2;                   /* the axis, in [batch, key heads, rows, columns] */

/* A band of scores: row-major [batch, key heads, rows, keys]. */
struct Band {
    int64_t key_heads, group; /* of heads, for each key head */
    int64_t queries, keys;
    int64_t first, rows; /* in each matrix */
    int64_t lines;       /* the rows of all matrices */
    float scale;
    bool causal;
    const float *mask;
    int64_t mask_steps[3];

    struct Line {
        int64_t query, in_lse, in_mask;
    };

    __device__ Line locate(int64_t line) const {
        int64_t row = first + line % rows;
        int64_t sample = line / rows / key_heads;
        int64_t head = line / rows % key_heads * group + row / queries;
        int64_t query = row % queries;
        return {query, (sample * key_heads * group + head) * queries + query,
                sample * mask_steps[0] + head * mask_steps[1] + query * mask_steps[2]};
    }

    __device__ float score(const Line &at, int64_t key, const float *products) const {
        if (causal && key > at.query)
            return -INFINITY;
        return load(products + key) * scale + (mask ? load(mask + at.in_mask + key) : 0);
    }
};

struct Larger {
    __device__ float operator()(float a, float b) const {
        return std::fmax(a, b);
    }
};

/* A team takes a line, and a thread writes only what it alone reads. Teams past the last line go on
 * with no keys, since the whole block must reduce together. */

/* Turns q·kᵀ into P. A line that sees no key gets zeros, and a log-sum-exp of +Inf. */
__global__ void __launch_bounds__(BLOCK)
    softmax_kernel(Team team, const __grid_constant__ Band b, float *products, float *lse) {
    for (int64_t line = first_row(team); line - team.index() < b.lines; line += row_stride(team)) {
        const int64_t keys = line < b.lines ? b.keys : 0;
        const Band::Line at = b.locate(line);
        float *p = products + line * keys;
        float top = -INFINITY;
        for (int64_t key = team.member(); key < keys; key += team.size)
            top = std::fmax(top, b.score(at, key, p));
        top = team_reduce(team, top, Larger{});
        top = top == -INFINITY ? 0 : top;
        float total = 0;
        for (int64_t key = team.member(); key < keys; key += team.size) {
            float term = std::exp(b.score(at, key, p) - top);
            store(p + key, term);
            total += term;
        }
        total = team_reduce(team, total, Plus{});
        for (int64_t key = team.member(); key < keys && total != 0; key += team.size)
            store(p + key, load(p + key) / total);
        if (keys && team.member() == 0)
            store(lse + at.in_lse, total == 0 ? INFINITY : top + std::log(total));
    }
}

/* Turns q·kᵀ into P, and dP into dS. */
__global__ void __launch_bounds__(BLOCK, FEW_BLOCKS<float>)
    softmax_grad_kernel(Team team, const __grid_constant__ Band b, float *products,
                        float *gradients, const float *lse) {
    for (int64_t line = first_row(team); line - team.index() < b.lines; line += row_stride(team)) {
        const int64_t keys = line < b.lines ? b.keys : 0;
        const Band::Line at = b.locate(line);
        float *p = products + line * keys;
        float *ds = gradients + line * keys;
        const float shift = keys ? load(lse + at.in_lse) : 0;
        float delta = 0;
        for (int64_t key = team.member(); key < keys; key += team.size) {
            float weight = std::exp(b.score(at, key, p) - shift);
            store(p + key, weight);
            delta += weight * load(ds + key);
        }
        delta = team_reduce(team, delta, Plus{});
        for (int64_t key = team.member(); key < keys; key += team.size)
            store(ds + key, load(p + key) * (load(ds + key) - delta) * b.scale);
    }
}

/* A tensor like q or k, and its float32 twin with a matrix for each key head. */
class Packed {
  public:
    tc_tensor matrices = {};

    /* `tensor` is NULL for a gradient that is not wanted. */
    tc_status make_room(tc_job *job, const tc_tensor *tensor, int64_t key_heads) {
        if (!tensor)
            return TC_OK;
        const int64_t *shape = tensor->type.shape;
        const int64_t *steps = tensor->strides;
        const int64_t group = shape[2] / key_heads;
        original = {tensor->size,
                    {tensor->type.dtype, 5, {shape[0], key_heads, group, shape[1], shape[3]}},
                    {steps[0], steps[2] * group, steps[2], steps[1], steps[3]},
                    tensor->memory,
                    tensor->offset};
        TC_TRY(scratch_tensor(job, original.type, TC_FLOAT32, &twin));
        tc_type type = {TC_FLOAT32, 4, {shape[0], key_heads, group * shape[1], shape[3]}};
        matrices = tc_tensor_of(&type, tc_data(&twin));
        return TC_OK;
    }

    tc_status read(tc_job *job, const char *input, int64_t key_heads) {
        TC_TRY(make_room(job, tc_call_tensor(job->call, input), key_heads));
        return cast(job, &twin, &original);
    }

    tc_status write(tc_job *job) const {
        return exists() ? cast(job, &original, &twin) : TC_OK;
    }

    bool exists() const {
        return original.memory != nullptr;
    }

    tc_tensor rows(const Band &band) const {
        return narrowed(matrices, ROWS, band.first, band.rows);
    }

  private:
    tc_tensor original = {}, twin = {};
};

/* What the op and its gradient share. There is at least one score. */
class Attention {
  public:
    explicit Attention(tc_job *owner) : job(owner) {}

    tc_status forward() {
        Packed out;
        TC_TRY(prepare());
        TC_TRY(out.make_room(job, tc_job_result(job, "out"), band.key_heads));
        auto *lse = data<float>(tc_job_result(job, "softmax_lse"));
        while (advance()) {
            tc_tensor p = in_band(probabilities);
            TC_TRY(multiply(job, p, q.rows(band), tc_swap_last_axes(&k.matrices)));
            TC_TRY(launch_rows(job, softmax_kernel, band.lines, band.keys, band, data<float>(&p),
                               lse));
            TC_TRY(multiply(job, out.rows(band), p, v.matrices));
        }
        return out.write(job);
    }

    tc_status backward() {
        Packed out_grad;
        Packed gradients[3];
        const tc_tensor *lse = nullptr;
        tc_tensor room;
        TC_TRY(prepare());
        TC_TRY(out_grad.read(job, "out_grad", band.key_heads));
        TC_TRY(tc_job_row_major(job, tc_call_tensor(job->call, "softmax_lse"), &lse));
        TC_TRY(scratch_tensor(job, probabilities.type, TC_FLOAT32, &room));
        TC_TRY(scratch_tensor(job, k.matrices.type, TC_FLOAT32, &part));
        for (int i = 0; i < 3; i++)
            TC_TRY(gradients[i].make_room(job, job->outputs[i], band.key_heads));
        while (advance()) {
            tc_tensor p = in_band(probabilities);
            tc_tensor ds = in_band(room);
            TC_TRY(multiply(job, p, q.rows(band), tc_swap_last_axes(&k.matrices)));
            TC_TRY(multiply(job, ds, out_grad.rows(band), tc_swap_last_axes(&v.matrices)));
            TC_TRY(launch_rows(job, softmax_grad_kernel, band.lines, band.keys, band,
                               data<float>(&p), data<float>(&ds), data<const float>(lse)));
            if (gradients[0].exists())
                TC_TRY(multiply(job, gradients[0].rows(band), ds, k.matrices));
            TC_TRY(add_to_keys(gradients[1], ds, q));
            TC_TRY(add_to_keys(gradients[2], p, out_grad));
        }
        for (const Packed &gradient : gradients)
            TC_TRY(gradient.write(job));
        return TC_OK;
    }

  private:
    tc_status prepare() {
        const int64_t *like_q = tc_call_tensor(job->call, "q")->type.shape;
        const int64_t *like_k = tc_call_tensor(job->call, "k")->type.shape;
        band = {like_k[2], like_q[2] / like_k[2], like_q[1], like_k[1]};
        band.scale = 1 / std::sqrt(static_cast<float>(like_q[3]));
        band.causal = tc_call_int(job->call, "causal");
        TC_TRY(q.read(job, "q", band.key_heads));
        TC_TRY(k.read(job, "k", band.key_heads));
        TC_TRY(v.read(job, "v", band.key_heads));
        if (const tc_tensor *given = tc_call_tensor(job->call, "attn_mask")) {
            tc_tensor mask;
            TC_TRY(scratch_tensor(job, given->type, TC_FLOAT32, &mask));
            TC_TRY(cast(job, &mask, given));
            band.mask = data<const float>(&mask);
            for (int d = 0; d < 3; d++)
                band.mask_steps[d] = mask.type.shape[d] == 1 ? 0 : mask.strides[d];
        }
        int64_t rows = divide_up(resident_blocks(job) * BLOCK * SCORES_PER_THREAD,
                                 like_q[0] * band.key_heads * band.keys);
        rows = std::min(rows, band.group * band.queries);
        return scratch_tensor(job, {TC_FLOAT32, 4, {like_q[0], band.key_heads, rows, band.keys}},
                              TC_FLOAT32, &probabilities);
    }

    /* Moves on to the next band, if there is one. */
    bool advance() {
        band.first += band.rows;
        band.rows =
            std::min(probabilities.type.shape[ROWS], band.group * band.queries - band.first);
        band.lines = tc_extent(&probabilities.type, 0, ROWS) * band.rows;
        return band.rows > 0;
    }

    tc_tensor in_band(const tc_tensor &room) const {
        tc_type type = narrowed(room, ROWS, 0, band.rows).type;
        return tc_tensor_of(&type, tc_data(&room));
    }

    /* gradient += weightsᵀ·rows */
    tc_status add_to_keys(const Packed &gradient, const tc_tensor &weights, const Packed &rows) {
        if (!gradient.exists())
            return TC_OK;
        const tc_tensor &total = gradient.matrices;
        TC_TRY(
            multiply(job, band.first ? part : total, tc_swap_last_axes(&weights), rows.rows(band)));
        return band.first ? map<float, float, float>(job, Plus{}, &total, &total, &part) : TC_OK;
    }

    tc_job *job;
    Band band = {};
    Packed q, k, v;
    tc_tensor probabilities = {}; /* room for those of a band */
    tc_tensor part = {};          /* room for a band's part in the gradient of k or v */
};

template <tc_status (Attention::*Pass)()>
tc_status run_attention(tc_job *job) {
    if (tc_numel(&tc_call_tensor(job->call, "q")->type) &&
        tc_numel(&tc_call_tensor(job->call, "k")->type))
        return (Attention(job).*Pass)();
    for (int32_t i = 0; i < job->call->output_count; i++)
        if (job->outputs[i])
            TC_TRY(fill_with_zeros(job, job->outputs[i]));
    return TC_OK;
}

} // namespace

const tc_kernel attention_kernels[] = {
    {"flash_attn", SHORT_FLOATS, run_attention<&Attention::forward>, TC_KERNEL_STRIDED},
    {"flash_attn_grad", SHORT_FLOATS, run_attention<&Attention::backward>, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc

/* Resizing images, one axis at a time. A pass multiplies each [from, inner] slice by a sparse
 * matrix, and that of a gradient by its transpose, so no two threads add to one element. */
#include "kernels.h"

#include <tc/resampling.h>

#include <math.h>
#include <string.h>

/* Row i has the entries [starts[i], starts[i + 1]). */
typedef struct matrix {
    int64_t rows, cols;
    int64_t *starts, *columns;
    double *weights;
} matrix;

static matrix matrix_with_room(tc_arena *arena, int64_t rows, int64_t cols, int64_t entries) {
    return (matrix){rows, cols, TC_NEW(arena, int64_t, rows + 1), TC_NEW(arena, int64_t, entries),
                    TC_NEW(arena, double, entries)};
}

static matrix matrix_of(const tc_job *job, const tc_resampled_axis *axis, bool linear) {
    matrix m = matrix_with_room(job->arena, axis->to, axis->from, 2 * axis->to);
    bool rounds = !linear && tc_call_int(job->call, "align_corners");
    for (int64_t i = 0, next = 0; i < axis->to; m.starts[++i] = next) {
        double position = axis->ratio * ((double)i + axis->shift) - axis->shift;
        position = fmax(0, fmin(rounds ? round(position) : position, (double)(axis->from - 1)));
        int64_t pixel = (int64_t)position;
        double beyond = linear ? position - (double)pixel : 0;
        m.columns[next] = pixel;
        m.weights[next++] = 1 - beyond;
        if (beyond > 0) {
            m.columns[next] = pixel + 1;
            m.weights[next++] = beyond;
        }
    }
    return m;
}

static matrix transposed(tc_arena *arena, matrix m) {
    matrix t = matrix_with_room(arena, m.cols, m.rows, m.starts[m.rows]);
    for (int64_t k = 0; k < m.starts[m.rows]; k++)
        t.starts[m.columns[k] + 1]++;
    for (int64_t row = 0; row < t.rows; row++)
        t.starts[row + 1] += t.starts[row];
    int64_t *next = tc_arena_copy(arena, t.starts, t.rows * sizeof *next);
    for (int64_t row = 0; row < m.rows; row++) {
        for (int64_t k = m.starts[row]; k < m.starts[row + 1]; k++) {
            t.columns[next[m.columns[k]]] = row;
            t.weights[next[m.columns[k]]++] = m.weights[k];
        }
    }
    return t;
}

/* ---- One pass. A task is a row of the matrix in one slice. ---- */

typedef struct pass {
    matrix m;
    int64_t inner, size;
    void *to;
    const void *from;
} pass;

#define WEIGH_ROWS(name, T)                                                                        \
    static void name(const void *plan, int64_t begin, int64_t end, int thread) {                   \
        (void)thread;                                                                              \
        typedef T real;                                                                            \
        const pass p = *(const pass *)plan;                                                        \
        for (int64_t task = begin, row = begin % p.m.rows, slice = begin / p.m.rows; task < end;   \
             task++) {                                                                             \
            real *restrict to = (real *)p.to + task * p.inner;                                     \
            const real *from = (const real *)p.from + slice * p.m.cols * p.inner;                  \
            for (int64_t i = 0; i < p.inner; i++)                                                  \
                to[i] = 0;                                                                         \
            for (int64_t k = p.m.starts[row]; k < p.m.starts[row + 1]; k++) {                      \
                const real weight = (real)p.m.weights[k];                                          \
                const real *restrict line = from + p.m.columns[k] * p.inner;                       \
                _Pragma("omp simd") for (int64_t i = 0; i < p.inner; i++) to[i] +=                 \
                    weight * line[i];                                                              \
            }                                                                                      \
            slice += ++row == p.m.rows;                                                            \
            row = row == p.m.rows ? 0 : row;                                                       \
        }                                                                                          \
    }
WEIGH_ROWS(weigh_floats, float)
WEIGH_ROWS(weigh_doubles, double)

/* A constant `bytes` makes each copy one move. */
static inline void pick_lines(pass p, int64_t bytes, int64_t begin, int64_t end) {
    for (int64_t task = begin, row = begin % p.m.rows, slice = begin / p.m.rows; task < end;
         task++) {
        memcpy((char *)p.to + task * bytes,
               (const char *)p.from + (slice * p.m.cols + p.m.columns[row]) * bytes, bytes);
        slice += ++row == p.m.rows;
        row = row == p.m.rows ? 0 : row;
    }
}

/* For a matrix with one entry in each row. */
static void pick_rows(const void *plan, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const pass *p = plan;
    int64_t bytes = p->inner * p->size;
    if (bytes == 2)
        pick_lines(*p, 2, begin, end);
    else if (bytes == 4)
        pick_lines(*p, 4, begin, end);
    else
        pick_lines(*p, bytes, begin, end);
}

/* ---- All passes ---- */

typedef struct method {
    bool linear, backward;
} method;

/* Lengths are [outer, depth, height, width, inner]. */
static void run_pass(tc_job *job, pass *p, const tc_type *result, int axis, bool only_moves) {
    tc_omp_worker weigh = result->dtype == TC_FLOAT64 ? weigh_doubles : weigh_floats;
    int64_t tasks = tc_extent(result, 0, axis + 1);
    p->inner = tc_extent(result, axis + 1, result->rank);
    p->size = (int64_t)tc_dtype_size(result->dtype);
    tc_omp_share(tc_omp_team_size(job, tasks, tc_numel(result)), tasks,
                 only_moves ? pick_rows : weigh, p);
}

/* The axes that shrink go first, so that no tensor on the way is larger than both ends. */
static void order_axes(const tc_resampling *r, bool backward, int first, int *order) {
    for (int shrinks = 1; shrinks >= 0; shrinks--)
        for (int d = TC_RESAMPLED_AXES - 1; d >= first; d--)
            if (((r->axes[d].to < r->axes[d].from) != backward) == shrinks)
                *order++ = d;
}

/* to = from resampled, both in one dtype. */
static tc_status resample(tc_job *job, const tc_resampling *r, method how, const tc_tensor *to,
                          const tc_tensor *from) {
    const int count = to->type.rank - 2;
    int order[TC_RESAMPLED_AXES] = {0};
    order_axes(r, how.backward, TC_RESAMPLED_AXES - count, order);
    tc_type type = {to->type.dtype, 5, {r->outer, 0, 0, 0, r->inner}};
    for (int d = 0; d < TC_RESAMPLED_AXES; d++)
        type.shape[1 + d] = how.backward ? r->axes[d].to : r->axes[d].from;
    for (int i = 0; i < count; i++) {
        matrix m = matrix_of(job, &r->axes[order[i]], how.linear);
        pass p = {how.backward ? transposed(job->arena, m) : m, .from = tc_data(from)};
        type.shape[1 + order[i]] = p.m.rows;
        from = to;
        if (i < count - 1)
            TC_TRY(tc_job_scratch(job, &type, &from));
        p.to = tc_data(from);
        run_pass(job, &p, &type, 1 + order[i], !how.linear && !how.backward);
    }
    return TC_OK;
}

static tc_status interpolate(tc_job *job, method how) {
    tc_resampling r;
    TC_TRY(tc_job_resampling(job, how.linear, &r));
    const tc_tensor *out = job->outputs[0];
    const tc_tensor *in = tc_call_tensor(job->call, how.backward ? "output_grad" : "x");
    tc_dtype work = tc_omp_work_dtype(out->type.dtype);
    if (tc_numel(&out->type) == 0)
        return TC_OK;
    if (work == out->type.dtype || (!how.linear && !how.backward))
        return resample(job, &r, how, out, in);
    const tc_tensor *wide_in, *wide_out;
    TC_TRY(tc_omp_scratch_like(job, in, work, &wide_in));
    TC_TRY(tc_omp_scratch_like(job, out, work, &wide_out));
    tc_omp_cast(job, wide_in, in);
    TC_TRY(resample(job, &r, how, wide_out, wide_in));
    tc_omp_cast(job, out, wide_out);
    return TC_OK;
}

static tc_status nearest(tc_job *job) {
    return interpolate(job, (method){0});
}

static tc_status nearest_grad(tc_job *job) {
    return interpolate(job, (method){.backward = true});
}

static tc_status bilinear(tc_job *job) {
    return interpolate(job, (method){.linear = true});
}

static tc_status bilinear_grad(tc_job *job) {
    return interpolate(job, (method){.linear = true, .backward = true});
}

const tc_kernel tc_omp_interpolate_kernels[] = {
    {"nearest_interp", TC_ALL_DTYPES, nearest, TC_KERNEL_OWN_OUTPUTS},
    {"nearest_interp_grad", TC_FLOATS, nearest_grad, TC_KERNEL_OWN_OUTPUTS},
    {"bilinear_interp", TC_FLOATS, bilinear, TC_KERNEL_OWN_OUTPUTS},
    {"bilinear_interp_grad", TC_FLOATS, bilinear_grad, TC_KERNEL_OWN_OUTPUTS},
    {0},
};

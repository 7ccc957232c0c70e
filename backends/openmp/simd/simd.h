/* The inner loops, compiled once per instruction set. They know nothing of threads or tensors. */
#ifndef TC_OMP_SIMD_H
#define TC_OMP_SIMD_H

#include <tc/call.h>
#include <tc/dtype.h>

enum { TC_OMP_MAX_OPERANDS = 3, TC_OMP_MAX_RESULTS = 2, TC_OMP_MAX_INTERLEAVED = 4 };

/* A cache line, and how far ahead of a pass through memory its lines are asked for. */
enum { TC_OMP_LINE_BYTES = 64, TC_OMP_AHEAD_BYTES = 2048 };

/* A matrix in memory, with steps in elements. */
typedef struct tc_omp_tile {
    tc_dtype dtype;
    void *data;
    int64_t rows, cols, row_step, col_step;
} tc_omp_tile;

/* In a list, which a `start` alone ends. Its rows reach from its start to that of the next. */
typedef struct tc_omp_piece {
    char *data;    /* NULL if it is not wanted */
    int64_t start; /* in bytes, within a row of the whole */
} tc_omp_piece;

/* A tile of a row-major whole, and the pieces that cross it. Columns are bytes, and `left` is a
 * multiple of a line. */
typedef struct tc_omp_crossing {
    bool join, far;
    char *whole;
    int64_t width;
    int64_t top, bottom, left, right;
    int64_t band; /* the rows that a visit to a piece takes */
    int64_t each; /* the bytes of every piece, or 0 if they differ or one is not wanted */
    const tc_omp_piece *first; /* that ends after `left` */
} tc_omp_crossing;

/* Rows of 2 to 4 pieces, each of `size` bytes: 1, 2, 4 or 8. */
typedef struct tc_omp_weave {
    bool join, far;
    int count;
    int64_t size, rows;
    char *whole, *pieces[TC_OMP_MAX_INTERLEAVED];
} tc_omp_weave;

/* Dense arrays of one dtype, which is no 16-bit float, but for bfloat16 in a direct formula.
 * `out` may be one of the inputs. */
typedef struct tc_omp_span {
    tc_dtype dtype;
    int64_t count;
    int64_t length; /* of each line, for a formula that works on lines */
    void *out;
    const void *in[TC_OMP_MAX_OPERANDS]; /* all readable: those not needed repeat in[0] */
    const void *context;                 /* the expression's; in a recipe, the tc_call */
    bool far, streams; /* hints to fetch `in` ahead, and to store `out` past the cache */
} tc_omp_span;

typedef void (*tc_omp_formula)(const tc_omp_span *span);

struct tc_omp_lines; /* see sweeps.h */
typedef void (*tc_omp_sweep)(const struct tc_omp_lines *lines);

/* An op that is one formula per output, on inputs named as in the catalogue. */
typedef struct tc_omp_recipe {
    const char *op;
    tc_dtypes dtypes;
    struct {
        tc_omp_formula formula; /* NULL passes the one operand through */
        const char *operands[TC_OMP_MAX_OPERANDS];
    } results[TC_OMP_MAX_RESULTS];
    tc_omp_sweep sweep; /* optional, for an op along an axis: the same, on lines that suit it */
} tc_omp_recipe;

typedef struct tc_omp_simd {
    const char *name;

    /* Between tiles of one dtype and shape that do not overlap. */
    void (*copy)(const tc_omp_tile *to, const tc_omp_tile *from);
    /* The same, but past the cache where that pays, in a worker of tc_omp_share. */
    void (*copy_far)(const tc_omp_tile *to, const tc_omp_tile *from);
    /* memcpy past the cache, in a worker of tc_omp_share: see stream.h. */
    void (*stream)(void *to, const void *from, int64_t bytes);
    /* The op `cast`, on dense arrays that are not both of one 16-bit float. */
    void (*convert)(int64_t count, tc_dtype to_dtype, void *to, tc_dtype from_dtype,
                    const void *from);
    /* Each joins or splits, in a worker of tc_omp_share. */
    void (*copy_pieces)(const tc_omp_crossing *crossing);
    void (*interleave)(const tc_omp_weave *weave);
    /* c += a·b in int32 or int64. The columns of b and c have step 1. */
    void (*integer_gemm)(const tc_omp_tile *c, const tc_omp_tile *a, const tc_omp_tile *b);
    /* sums += m·vector. m is row-major or column-major, and works in float32. */
    void (*gemv)(float *sums, const tc_omp_tile *m, const float *vector);
    /* True if each float32 or bfloat16 is finite, and is zero or at least `least` in magnitude. */
    bool (*is_ordinary)(tc_dtype dtype, int64_t count, const void *data, float least);

    tc_omp_formula add, conjugate, times_i, divide_by_real, scale_then_shift, shift_then_scale;
    tc_omp_formula sum_lines;     /* gives one element per line */
    const tc_omp_formula *direct; /* up to a NULL: see direct.h */
    const struct tc_omp_reducing *reducing;
    const struct tc_omp_sweeps *sweeps;
    const struct tc_omp_norm_steps *norm; /* see steps.h */
    const struct tc_omp_loss_steps *loss;
    const struct tc_omp_optimizers *optimizers; /* see rules.h */

    /* Each list ends with {0}. */
    const tc_omp_recipe *const *pointwise; /* a list per family, and then NULL */
    const tc_omp_recipe *linewise;         /* along the attribute `axis` */
} tc_omp_simd;

extern const tc_omp_simd tc_omp_baseline;
#ifdef __x86_64__
extern const tc_omp_simd tc_omp_avx2, tc_omp_avx512;
#endif

static inline int64_t tc_omp_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t tc_omp_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* The rows that a visit to a piece takes, where `count` pieces have `bytes` in a row. Reads must
 * stay in an order that the prefetchers follow: a join takes a page of each piece, and a split only
 * enough to pay for the visit. */
static inline int64_t tc_omp_band_rows(bool join, int64_t bytes, int64_t count) {
    return tc_omp_min(((join ? 4096 : 256) * count + bytes - 1) / bytes, 64);
}

/* From `at` to the next start of a cache line, which may be `at`. */
static inline int64_t tc_omp_bytes_to_line(const void *at) {
    return (int64_t)(-(uintptr_t)at % TC_OMP_LINE_BYTES);
}

/* Asks for the lines that a pass will soon reach from these bytes. They need not exist. */
static inline void tc_omp_fetch_ahead(const void *at, int64_t bytes) {
    for (int64_t line = 0; line < bytes; line += TC_OMP_LINE_BYTES)
        __builtin_prefetch((const char *)at + TC_OMP_AHEAD_BYTES + line);
}

/* The dtype in which `dtype` is computed. */
static inline tc_dtype tc_omp_work_dtype(tc_dtype dtype) {
    return dtype == TC_FLOAT16 || dtype == TC_BFLOAT16 ? TC_FLOAT32 : dtype;
}

#endif

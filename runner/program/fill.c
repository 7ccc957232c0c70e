#include "program/fill.h"

#include <Random123/philox.h>

#include <fenv.h>
#include <math.h>
#include <string.h>

enum { SPECIAL_COUNT = 24 };
enum { REAL_STREAM, IMAGINARY_STREAM, ZEROS_STREAM };

/* One part of one element. */
typedef struct draw {
    const tc_fill *fill;
    const tc_dtype_info *format;
    int64_t index;
    uint32_t stream;
} draw;

static philox4x32_ctr_t random_words(draw d) {
    philox4x32_ctr_t counter = {{(uint32_t)d.index, (uint32_t)(d.index >> 32), d.stream, 0}};
    philox4x32_key_t key = {{(uint32_t)d.fill->seed, (uint32_t)(d.fill->seed >> 32)}};
    return philox4x32(counter, key);
}

static uint64_t random_bits(draw d) {
    philox4x32_ctr_t words = random_words(d);
    return (uint64_t)words.v[0] << 32 | words.v[1];
}

static double unit_uniform(draw d) {
    return (double)(random_bits(d) >> 11) * 0x1p-53;
}

/* A sum of four uniforms, which unlike log and cos gives the same bits with any libm. */
static double unit_normal(draw d) {
    philox4x32_ctr_t w = random_words(d);
    double sum = (double)w.v[0] + (double)w.v[1] + (double)w.v[2] + (double)w.v[3];
    return (sum * 0x1p-32 - 2) * 1.7320508075688772;
}

/* ---- Bit patterns ---- */

static uint64_t sign_of(const tc_dtype_info *format) {
    return UINT64_C(1) << (8 * format->size - 1);
}

static uint64_t power_of_two(const tc_dtype_info *format, int exponent) {
    return (uint64_t)(format->max_exponent + exponent) << (format->precision - 1);
}

static uint64_t infinity_of(const tc_dtype_info *format) {
    return power_of_two(format, format->max_exponent + 1);
}

static uint64_t cut_to_float(const tc_dtype_info *format, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t sign = bits >> 63 ? sign_of(format) : 0;
    uint64_t field = bits >> 52 & 0x7FF;
    uint64_t significand = bits % (UINT64_C(1) << 52) + (field ? UINT64_C(1) << 52 : 0);
    int exponent = (field ? (int)field : 1) - 1023;
    if (exponent > format->max_exponent)
        return sign | (infinity_of(format) - 1);
    int held = exponent > -format->max_exponent ? exponent : 1 - format->max_exponent;
    int dropped = 53 - format->precision + held - exponent;
    return sign | (power_of_two(format, held - 1) + (dropped < 64 ? significand >> dropped : 0));
}

static uint64_t from_integer(const tc_dtype_info *format, uint64_t value) {
    if (format->kind == TC_KIND_FLOAT)
        return cut_to_float(format, (double)(int64_t)value);
    return format->kind == TC_KIND_BOOL ? value & 1 : value;
}

static uint64_t from_real(const tc_dtype_info *format, double value) {
    if (format->kind == TC_KIND_FLOAT)
        return cut_to_float(format, value);
    return from_integer(format, (uint64_t)(int64_t)fmax(fmin(value, 0x1p62), -0x1p62));
}

/* Any pattern, but that NaNs are the plain one: a payload could be taken for the poison. */
static uint64_t from_pattern(const tc_dtype_info *format, uint64_t bits) {
    if (format->kind != TC_KIND_FLOAT)
        return from_integer(format, bits);
    bool is_nan = (bits & (sign_of(format) - 1)) > infinity_of(format);
    return is_nan ? infinity_of(format) | UINT64_C(1) << (format->precision - 2) : bits;
}

static uint64_t special_float(const tc_dtype_info *format, int which) {
    uint64_t minus = sign_of(format);
    uint64_t one = power_of_two(format, 0);
    uint64_t normal = power_of_two(format, 1 - format->max_exponent);
    uint64_t inf = infinity_of(format);
    /* clang-format off */
    const uint64_t values[SPECIAL_COUNT] = {
        0, minus, one, minus | one, inf, minus | inf,
        inf | normal >> 1, inf | 1, minus - 1, /* NaNs: quiet, signalling, and all ones */
        1, minus | 1, normal - 1, normal, minus | normal, inf - 1, minus | (inf - 1),
        one + 1, one - 1, power_of_two(format, -1), power_of_two(format, 1),
        power_of_two(format, format->max_exponent / 2 + 1), /* its square overflows */
        cut_to_float(format, -2.5), cut_to_float(format, 3), cut_to_float(format, 0.1),
    };
    /* clang-format on */
    return values[which];
}

static uint64_t special_integer(const tc_dtype_info *format, int which) {
    uint64_t least = sign_of(format);
    uint64_t past_doubles = (UINT64_C(1) << 53) + 1;
    /* clang-format off */
    const uint64_t values[SPECIAL_COUNT] = {
        0, 1, UINT64_MAX, 2, UINT64_MAX - 1, 3, 7, UINT64_MAX - 6,
        least - 1, least - 2, least, least + 1, 127, 128, 255, 256, 32767, 32768, 65535,
        (1 << 24) + 1, UINT64_C(1) << 31, (UINT64_C(1) << 32) + 1, past_doubles, 0 - past_doubles,
    };
    /* clang-format on */
    return from_integer(format, values[which]);
}

static uint64_t special(draw d) {
    int which = (int)(d.index / d.fill->integers[0] % SPECIAL_COUNT);
    if (d.stream == IMAGINARY_STREAM)
        which = (7 * which + 3) % SPECIAL_COUNT;
    return (d.format->kind == TC_KIND_FLOAT ? special_float : special_integer)(d.format, which);
}

/* A midpoint between two neighbours in the narrower float, or a neighbour of that midpoint. */
static uint64_t tie(draw d) {
    const tc_dtype_info *narrow = &tc_dtype_table[d.fill->of];
    philox4x32_ctr_t w = random_words(d);
    uint64_t top = UINT64_C(1) << narrow->precision;
    uint64_t odd = ((uint64_t)w.v[0] << 32 | w.v[1]) % top | 1;
    uint64_t nudge = (uint64_t)((int64_t)(w.v[2] % 3) - 1);
    bool negative = w.v[2] >> 31;
    if (d.format->kind != TC_KIND_FLOAT) {
        int room = 8 * (int)d.format->size - 1 - narrow->precision;
        uint64_t magnitude = ((top | odd) << (room > 0 ? w.v[3] % (uint32_t)room : 0)) + nudge;
        return from_integer(d.format, negative ? 0 - magnitude : magnitude);
    }
    int highest = d.format->max_exponent < narrow->max_exponent ? d.format->max_exponent
                                                                : narrow->max_exponent;
    int exponent = (int)(w.v[3] % (uint32_t)(2 * highest + 1)) - highest;
    double midpoint = exponent == -highest /* the subnormals */
                          ? ldexp((double)odd, 1 - highest - narrow->precision)
                          : ldexp((double)(top | odd), exponent - narrow->precision);
    uint64_t bits = cut_to_float(d.format, midpoint);
    return (negative ? sign_of(d.format) : 0) | (bits ? bits + nudge : 0);
}

/* From 1 to `high`, with every octave equally likely: so k has about the weight 1 / k. */
static uint64_t zipf(draw d) {
    uint64_t high = (uint64_t)d.fill->integers[0];
    uint64_t least = UINT64_C(1) << random_words(d).v[2] % (uint32_t)(64 - __builtin_clzll(high));
    uint64_t choices = high - least < least ? high - least + 1 : least;
    return least + random_bits(d) % choices;
}

static uint64_t generate(draw d) {
    const double *reals = d.fill->reals;
    uint64_t first = (uint64_t)d.fill->integers[0];
    uint64_t choices = (uint64_t)d.fill->integers[1] - first + 1;
    switch (d.fill->kind) {
    case TC_FILL_RANDOM:
        return d.format->kind == TC_KIND_FLOAT ? cut_to_float(d.format, unit_normal(d))
                                               : from_integer(d.format, random_bits(d));
    case TC_FILL_NORMAL:
        return from_real(d.format, reals[0] + reals[1] * unit_normal(d));
    case TC_FILL_UNIFORM:
        return from_real(d.format, reals[0] + (reals[1] / 2 - reals[0] / 2) * unit_uniform(d) * 2);
    case TC_FILL_INTEGERS:
        return from_integer(d.format, choices ? first + random_bits(d) % choices : random_bits(d));
    case TC_FILL_IOTA:
        first += (uint64_t)d.index;
        return from_integer(d.format, d.stream == REAL_STREAM ? first : 0 - first);
    case TC_FILL_BITS:
        return from_pattern(d.format, random_bits(d));
    case TC_FILL_PATTERNS:
        return from_pattern(d.format, (uint64_t)d.index);
    case TC_FILL_SPECIAL:
        return special(d);
    case TC_FILL_ZIPF:
        return from_integer(d.format, zipf(d));
    default:
        return tie(d);
    }
}

static void write_element(const tc_fill *fill, tc_dtype dtype, int64_t index, char *out) {
    size_t size = tc_dtype_size(dtype);
    draw d = {fill, &tc_dtype_table[tc_dtype_table[dtype].part], index, ZEROS_STREAM};
    if (fill->zeros > 0 && unit_uniform(d) < fill->zeros) {
        memset(out, 0, size);
    } else if (fill->kind == TC_FILL_CONSTANT) {
        memcpy(out, fill->element, size);
    } else {
        for (d.stream = REAL_STREAM; d.stream * d.format->size < size; d.stream++) {
            uint64_t bits = generate(d) * (fill->stride ? fill->stride : 1);
            memcpy(out + d.stream * d.format->size, &bits, d.format->size);
        }
    }
}

/* Flat, so that a draw stays in registers. */
__attribute__((flatten)) void tc_fill_range(const tc_fill *fill, tc_dtype dtype, int64_t first,
                                            int64_t count, void *out) {
    /* In the worker, a backend may have changed the rounding mode or turned on flush to zero. */
    fenv_t theirs;
    fegetenv(&theirs);
    fesetenv(FE_DFL_ENV);
    for (int64_t i = 0; i < count; i++)
        write_element(fill, dtype, fill->period ? (first + i) % fill->period : first + i,
                      (char *)out + (size_t)i * tc_dtype_size(dtype));
    fesetenv(&theirs);
}

void tc_tile(const void *tile, size_t tile_bytes, size_t first, size_t count, void *out) {
    size_t phase = first % tile_bytes;
    size_t done = count < tile_bytes ? count : tile_bytes;
    size_t head = done < tile_bytes - phase ? done : tile_bytes - phase;
    memcpy(out, (const char *)tile + phase, head);
    memcpy((char *)out + head, tile, done - head);
    for (; done < count; done *= 2)
        memcpy((char *)out + done, out, done < count - done ? done : count - done);
}

#include "encoding.h"

#include <tc/reference.h>

#include <math.h>
#include <string.h>

double tc_part_as_double(tc_dtype dtype, const void *data, int64_t index) {
    tc_dtype part = tc_dtype_table[dtype].part;
    uint64_t bits = tc_encode(TC_FLOAT64, tc_decode(part, tc_get_bits(part, data, index)));
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t steps_between(int64_t low, int64_t high) {
    return (uint64_t)high - (uint64_t)low;
}

/* How many values of the dtype lie between a part and its bounds: 0 if it passes. */
static uint64_t distance(const tc_array *expected, const void *actual, int64_t index) {
    tc_dtype part = tc_dtype_table[expected->tensor.type.dtype].part;
    uint8_t flags = expected->flags ? expected->flags[index] : 0;
    if (flags & TC_NOT_JUDGED)
        return 0;
    uint64_t got = tc_get_bits(part, actual, index);
    uint64_t low = tc_get_bits(part, flags ? expected->low : expected->tensor.memory, index);
    uint64_t high = flags ? tc_get_bits(part, expected->high, index) : low;
    if (tc_is_nan(part, got))
        return (flags & TC_MAY_BE_NAN) || tc_is_nan(part, low) ? 0 : UINT64_MAX;
    if (tc_is_nan(part, low))
        return UINT64_MAX;
    int64_t at = tc_order(part, got);
    if (at < tc_order(part, low))
        return steps_between(at, tc_order(part, low));
    return at > tc_order(part, high) ? steps_between(tc_order(part, high), at) : 0;
}

static bool is_too_wide(double value, double low, double high) {
    if (!isfinite(value))
        return low < high;
    if (isinf(low) || isinf(high))
        return true;
    double wrong = 1.25 * value;
    return value != 0 && ((low <= 0 && 0 <= high) || (low <= wrong && wrong <= high && low < high));
}

/* How far a part is from the exact value, over how far it may be on that side. */
static double share_of_budget(double got, double value, double low, double high, bool passes) {
    if (isnan(got))
        return passes ? 0 : INFINITY;
    double share = got == value ? 0 : fabs((got - value) / ((got < value ? low : high) - value));
    return passes ? share : fmax(share, nextafter(1, 2));
}

/* False if the part is blunt. Else adds what it used of its budget to `result`. */
static bool weigh(const tc_array *expected, const void *actual, int64_t index, bool passes,
                  tc_comparison *result) {
    uint8_t flags = expected->flags ? expected->flags[index] : 0;
    if (!(flags & TC_BOUNDED))
        return !(flags & TC_NOT_JUDGED);
    tc_dtype dtype = expected->tensor.type.dtype;
    double value = tc_part_as_double(dtype, expected->tensor.memory, index);
    double low = tc_part_as_double(dtype, expected->low, index);
    double high = tc_part_as_double(dtype, expected->high, index);
    if (is_too_wide(value, low, high))
        return false;
    if (low < high && !(flags & TC_NOT_JUDGED))
        tc_add_budget(
            result, true,
            share_of_budget(tc_part_as_double(dtype, actual, index), value, low, high, passes));
    return true;
}

/* True if a part holds the poison, and that is not the right answer by chance. */
static bool is_poisoned(const tc_array *expected, const void *actual, const void *poison,
                        int64_t index) {
    tc_dtype part = tc_dtype_table[expected->tensor.type.dtype].part;
    uint64_t got = tc_get_bits(part, actual, index);
    return poison && got == tc_get_bits(part, poison, 0) &&
           got != tc_get_bits(part, expected->tensor.memory, index) &&
           (tc_is_nan(part, got) || distance(expected, actual, index) > 0);
}

static bool is_unbounded(const tc_array *expected, size_t parts) {
    return !expected->flags || !parts ||
           (expected->flags[0] == 0 &&
            memcmp(expected->flags, expected->flags + 1, parts - 1) == 0);
}

tc_comparison tc_compare(const tc_array *expected, const void *actual, const void *poison) {
    const tc_type *type = &expected->tensor.type;
    int parts = tc_parts(type->dtype);
    int64_t count = tc_numel(type);
    tc_comparison result = {0};
    if (is_unbounded(expected, (size_t)(count * parts)) &&
        memcmp(expected->tensor.memory, actual, tc_bytes(type)) == 0)
        return result;

    uint64_t farthest = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t off = 0;
        bool blunt = false;
        bool poisoned = false;
        for (int64_t at = i * parts; at < (i + 1) * parts; at++) {
            poisoned = poisoned || is_poisoned(expected, actual, poison, at);
            uint64_t part_off = distance(expected, actual, at);
            off = part_off > off ? part_off : off;
            blunt = !weigh(expected, actual, at, !part_off, &result) || blunt;
        }
        off = poisoned && !off ? UINT64_MAX : off;
        result.wrong += off > 0;
        result.poisoned += poisoned;
        result.blunt += blunt;
        if (off > farthest) {
            farthest = off;
            result.worst = i;
        }
    }
    return result;
}

void tc_mark_wrong(const tc_array *expected, const void *actual, const void *poison,
                   uint8_t *marks) {
    int parts = tc_parts(expected->tensor.type.dtype);
    int64_t count = tc_numel(&expected->tensor.type);
    memset(marks, 0, (size_t)count);
    for (int64_t at = 0; at < count * parts; at++)
        if (distance(expected, actual, at) || is_poisoned(expected, actual, poison, at))
            marks[at / parts] = 1;
}

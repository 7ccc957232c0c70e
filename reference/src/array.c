#include "array.h"

#include <string.h>

static tc_dtype dtype_of(const tc_array *array) {
    return array->tensor.type.dtype;
}

static tc_dtype part_of(const tc_array *array) {
    return tc_dtype_table[dtype_of(array)].part;
}

tc_array *tc_array_of(tc_arena *arena, const tc_type *type, void *data) {
    tc_array *array = TC_NEW(arena, tc_array, 1);
    array->tensor = tc_tensor_of(type, data);
    array->window.end = tc_numel(type);
    return array;
}

/* The bounds are zeroed pages, and cost nothing where an op leaves them untouched. */
tc_array *tc_array_new(tc_arena *arena, const tc_type *type, bool unrounded) {
    size_t count = (size_t)tc_numel(type);
    tc_array *array = tc_array_of(arena, type, tc_arena_try(arena, tc_bytes(type)));
    array->flags = tc_arena_try(arena, count * (size_t)tc_parts(type->dtype));
    array->low = tc_arena_try(arena, tc_bytes(type));
    array->high = tc_arena_try(arena, tc_bytes(type));
    if (unrounded && tc_dtype_is_inexact(type->dtype)) {
        array->numbers = tc_arena_try(arena, count * sizeof(tc_number));
        if (!array->numbers)
            return NULL;
    }
    return array->tensor.memory && array->flags && array->low && array->high ? array : NULL;
}

/* Where an input holds element `index`. */
static int64_t held_at(const tc_array *array, int64_t index) {
    return array->period ? index % array->period : index;
}

/* ---- Loading ---- */

static tc_real real_at(tc_dtype part, const void *data, int64_t index) {
    return tc_real_of(tc_decode(part, tc_get_bits(part, data, index)));
}

static tc_interval load_part(const tc_array *array, int64_t index) {
    tc_dtype part = part_of(array);
    tc_interval x = tc_point(real_at(part, array->tensor.memory, index));
    uint8_t flags = array->flags ? array->flags[index] : 0;
    if (flags & TC_NOT_JUDGED)
        return tc_anything(x.exact);
    if (flags & TC_BOUNDED) {
        x.low = real_at(part, array->low, index);
        x.high = real_at(part, array->high, index);
        x.may_be_nan = flags & TC_MAY_BE_NAN;
        x.is_point = false;
    }
    return x;
}

static tc_number load_as_real(const tc_array *array, int64_t index) {
    index = held_at(array, index);
    if (array->numbers)
        return array->numbers[index];
    if (tc_parts(dtype_of(array)) == 1)
        return tc_real_number(load_part(array, index));
    return (tc_number){.re = load_part(array, 2 * index), .im = load_part(array, 2 * index + 1)};
}

TC_FLAT tc_number tc_load(const tc_array *array, int64_t index) {
    tc_dtype dtype = dtype_of(array);
    if (tc_dtype_is_inexact(dtype))
        return load_as_real(array, index);
    index = held_at(array, index);
    uint64_t bits = tc_get_bits(dtype, array->tensor.memory, index);
    return (tc_number){.integer = (uint64_t)tc_integer_of(dtype, bits),
                       .undefined = array->flags && (array->flags[index] & TC_NOT_JUDGED)};
}

/* Element `index` cast to a scalar of `dtype`. */
static tc_number load_cast(tc_dtype dtype, const tc_array *array, int64_t index) {
    uint64_t storage[3][2] = {{0}};
    uint8_t flags[2] = {0};
    tc_array scalar = {tc_tensor_of(&(tc_type){dtype}, storage[0]), flags, storage[1], storage[2],
                       .window = {0, 1}};
    tc_cast(&scalar, 0, array, index);
    return tc_load(&scalar, 0);
}

tc_number tc_load_as(tc_math m, const tc_array *array, int64_t index) {
    if (m.dtype == dtype_of(array))
        return tc_load(array, index);
    if (m.kind < TC_KIND_FLOAT)
        return load_cast(m.dtype, array, index);
    tc_number x = load_as_real(array, index);
    return tc_rounded(tc_math_for(m.dtype, TC_PROFILE_STANDARD),
                      m.kind == TC_KIND_FLOAT ? tc_real_number(x.re) : x);
}

/* ---- Storing ---- */

static uint64_t through(tc_dtype wider, tc_dtype part, tc_binary value) {
    return tc_encode(part, tc_decode(wider, tc_encode(wider, value)));
}

/* One bound, rounded directly or through the next wider float: whichever reaches further out. */
static uint64_t round_bound(tc_dtype part, tc_real bound, int outward, bool signed_zero) {
    tc_binary value = tc_real_binary(bound);
    uint64_t bits = tc_encode(part, value);
    uint64_t twice = through(part < TC_FLOAT32 ? TC_FLOAT32 : TC_FLOAT64, part, value);
    if (outward * tc_order(part, twice) > outward * tc_order(part, bits))
        bits = twice;
    if (!signed_zero && tc_is_zero(tc_decode(part, bits)))
        return tc_encode(part, (tc_binary){.negative = outward < 0});
    return bits;
}

/* An element that is overwritten keeps nothing of what it was. */
static void forget_bounds(tc_array *array, int64_t first_part, int64_t parts) {
    if (array->flags)
        memset(array->flags + first_part, 0, (size_t)parts);
}

static void put_part(tc_array *array, int64_t index, uint64_t value, uint64_t low, uint64_t high,
                     bool may_be_nan) {
    tc_dtype part = part_of(array);
    tc_put_bits(part, array->tensor.memory, index, value);
    if (low == value && high == value && may_be_nan == tc_is_nan(part, value)) {
        forget_bounds(array, index, 1);
        return;
    }
    tc_put_bits(part, array->low, index, low);
    tc_put_bits(part, array->high, index, high);
    array->flags[index] = TC_BOUNDED | (may_be_nan ? TC_MAY_BE_NAN : 0);
}

TC_FLAT static void store_part(tc_array *array, int64_t index, tc_interval x, bool signed_zero) {
    tc_dtype part = part_of(array);
    /* Only a rounding to this dtype, or to one that holds all its values, can be the last. */
    if (x.owes != TC_UNDEFINED && tc_dtype_promote(x.owes, part) != x.owes)
        x = tc_settle(x);
    put_part(array, index, tc_encode(part, tc_real_binary(x.exact)),
             round_bound(part, x.low, -1, signed_zero), round_bound(part, x.high, 1, signed_zero),
             x.may_be_nan);
}

static void store(tc_array *array, int64_t index, tc_number value, bool signed_zero) {
    if (!tc_is_due(array, index))
        return;
    index -= array->window.first;
    tc_dtype dtype = dtype_of(array);
    if (!tc_dtype_is_inexact(dtype)) {
        tc_put_bits(dtype, array->tensor.memory, index, value.integer);
        forget_bounds(array, index, 1);
        if (value.undefined)
            array->flags[index] = TC_NOT_JUDGED;
    } else if (tc_parts(dtype) == 1) {
        store_part(array, index, value.re, signed_zero);
    } else {
        store_part(array, 2 * index, value.re, false);
        store_part(array, 2 * index + 1, value.im, false);
    }
    if (array->numbers)
        array->numbers[index] = tc_rounded(tc_math_for(dtype, TC_PROFILE_STANDARD), value);
}

void tc_store(tc_array *array, int64_t index, tc_number value) {
    store(array, index, value, false);
}

void tc_store_signed(tc_array *array, int64_t index, tc_number value) {
    store(array, index, value, true);
}

/* ---- Moving and casting, which bypass MPFR ---- */

static void copy_run(void *to, int64_t at, const void *from, int64_t start, int64_t count,
                     size_t size) {
    memcpy((char *)to + (size_t)at * size, (const char *)from + (size_t)start * size,
           (size_t)count * size);
}

/* Between the places where the two arrays hold the elements. */
static void move_held(tc_array *to, int64_t at, const tc_array *from, int64_t start,
                      int64_t count) {
    size_t size = tc_dtype_size(dtype_of(to));
    copy_run(to->tensor.memory, at, from->tensor.memory, start, count, size);
    if (from->flags) {
        copy_run(to->flags, at, from->flags, start, count, (size_t)tc_parts(dtype_of(to)));
        copy_run(to->low, at, from->low, start, count, size);
        copy_run(to->high, at, from->high, start, count, size);
    } else {
        forget_bounds(to, at * tc_parts(dtype_of(to)), count * tc_parts(dtype_of(to)));
    }
    for (int64_t i = 0; to->numbers && i < count; i++)
        to->numbers[at + i] = tc_load(from, start + i);
}

void tc_move(tc_array *to, int64_t at, const tc_array *from, int64_t start, int64_t count) {
    tc_range due = tc_overlap((tc_range){at, at + count}, to->window);
    for (int64_t i = due.first, run; i < due.end; i += run) {
        int64_t source = held_at(from, start + (i - at));
        run = due.end - i;
        if (from->period && run > from->period - source)
            run = from->period - source;
        move_held(to, i - to->window.first, from, source, run);
    }
}

static void cast_to_float(tc_array *to, int64_t at, tc_binary value) {
    tc_dtype part = part_of(to);
    uint64_t direct = tc_encode(part, value);
    uint64_t other = part < TC_FLOAT32 ? through(TC_FLOAT32, part, value) : direct;
    bool ascending = tc_order(part, direct) <= tc_order(part, other);
    put_part(to, at, direct, ascending ? direct : other, ascending ? other : direct,
             value.category == TC_NAN);
}

static void cast_exact(tc_array *to, int64_t at, const tc_array *from, int64_t index) {
    tc_dtype source = part_of(from);
    int parts = tc_parts(dtype_of(from));
    uint64_t bits = tc_get_bits(source, from->tensor.memory, parts * index);
    tc_binary re = tc_decode(source, bits);
    tc_binary im = {0};
    if (parts == 2)
        im = tc_decode(source, tc_get_bits(source, from->tensor.memory, 2 * index + 1));

    forget_bounds(to, at * tc_parts(dtype_of(to)), tc_parts(dtype_of(to)));
    switch (tc_dtype_kind(dtype_of(to))) {
    case TC_KIND_BOOL:
        tc_put_bits(TC_BOOL, to->tensor.memory, at, !tc_is_zero(re) || !tc_is_zero(im));
        break;
    case TC_KIND_INTEGER:
        if (!tc_dtype_is_inexact(source))
            bits = (uint64_t)tc_integer_of(source, bits);
        else if (!tc_truncate(dtype_of(to), re, &bits))
            to->flags[at] = TC_NOT_JUDGED;
        tc_put_bits(dtype_of(to), to->tensor.memory, at, bits);
        break;
    case TC_KIND_FLOAT:
        cast_to_float(to, at, re);
        break;
    case TC_KIND_COMPLEX:
        cast_to_float(to, 2 * at, re);
        cast_to_float(to, 2 * at + 1, im);
        break;
    }
}

void tc_cast(tc_array *to, int64_t at, const tc_array *from, int64_t index) {
    if (from->numbers && tc_dtype_is_inexact(dtype_of(to))) {
        tc_store(to, at, tc_load_as(tc_math_for(dtype_of(to), TC_PROFILE_STANDARD), from, index));
        return;
    }
    if (tc_is_due(to, at))
        cast_exact(to, at - to->window.first, from, held_at(from, index));
    if (to->numbers) {
        tc_array rounded = *to;
        rounded.numbers = NULL;
        to->numbers[at] = tc_load(&rounded, at);
    }
}

/* ---- Attributes ---- */

const tc_array *tc_attr_array(tc_arena *arena, const tc_attr *attr) {
    if (attr->kind == TC_ATTR_BOOL || attr->kind == TC_ATTR_INT)
        return tc_array_of(arena, &(tc_type){TC_INT64}, (void *)attr->ints);
    if (attr->kind == TC_ATTR_INTS)
        return tc_array_of(arena, &(tc_type){TC_INT64, 1, {attr->count}}, (void *)attr->ints);
    if (attr->kind == TC_ATTR_FLOATS && !attr->imags)
        return tc_array_of(arena, &(tc_type){TC_FLOAT64, 1, {attr->count}}, (void *)attr->reals);
    if (attr->kind == TC_ATTR_FLOATS) {
        double *pairs = TC_NEW(arena, double, 2 * (size_t)attr->count);
        for (int64_t i = 0; i < attr->count; i++) {
            pairs[2 * i] = attr->reals[i];
            pairs[2 * i + 1] = attr->imags[i];
        }
        return tc_array_of(arena, &(tc_type){TC_COMPLEX128, 1, {attr->count}}, pairs);
    }
    const double parts[] = {attr->real, attr->imag};
    return tc_array_of(arena,
                       &(tc_type){attr->kind == TC_ATTR_COMPLEX ? TC_COMPLEX128 : TC_FLOAT64},
                       tc_arena_copy(arena, parts, sizeof parts));
}

tc_number tc_attr_number(tc_math m, tc_arena *arena, const tc_attr *attr) {
    const tc_array *given = tc_attr_array(arena, attr);
    tc_number in_dtype = load_cast(m.dtype, given, 0);
    if (m.kind < TC_KIND_FLOAT)
        return in_dtype;
    tc_number exact = load_as_real(given, 0);
    tc_dtype wide = tc_wide(m).format;
    return tc_either(
        m, tc_either(m, exact, in_dtype),
        load_cast(m.kind == TC_KIND_FLOAT ? wide : tc_dtype_promote(wide, TC_COMPLEX64), given, 0));
}

/* Attributes of any op, from their kinds and from the shapes of the operands. */
#include "fuzz/sketch.h"

#include <string.h>

enum { MOST_ENTRIES = 40 };

typedef struct list {
    int64_t items[MOST_ENTRIES];
    int32_t count;
} list;

int64_t tc_draw_known_length(tc_sketch *s, const tc_proposal *p) {
    const tc_type *type = p->operand_count
                              ? &p->operands[tc_draw_between(s, 0, p->operand_count - 1)].type
                              : &p->lead;
    return type->rank && tc_draw_chance(s, 90) ? type->shape[tc_draw_between(s, 0, type->rank - 1)]
                                               : tc_draw_between(s, 1, 3);
}

/* ---- Integers ---- */

static int64_t length_of_axis(const tc_proposal *p) {
    return p->lead.rank ? p->lead.shape[p->axis] : 1;
}

static int64_t draw_divisor(tc_sketch *s, int64_t of) {
    int64_t divisor = tc_draw_length(s, of);
    while (of % divisor)
        divisor++;
    return divisor;
}

static int64_t from_either_end(tc_sketch *s, int64_t axis, int rank) {
    return tc_draw_chance(s, 40) ? axis - (rank ? rank : 1) : axis;
}

static int64_t draw_integer(tc_sketch *s, const tc_proposal *p, const tc_attr_spec *spec) {
    if (spec->flags & TC_AXIS)
        return tc_draw_chance(s, 80) ? from_either_end(s, p->axis, p->lead.rank)
                                     : tc_draw_between(s, -p->lead.rank - 1, p->lead.rank);
    switch (tc_draw_between(s, 0, 3)) {
    case 0:
        return length_of_axis(p);
    case 1:
        return draw_divisor(s, length_of_axis(p));
    case 2:
        return tc_draw_between(s, 0, tc_draw_known_length(s, p));
    default:
        return tc_draw_between(s, -1, 4);
    }
}

/* ---- Lists ---- */

static list draw_axes(tc_sketch *s, int rank) {
    list axes = {.count = rank ? rank : 1};
    for (int32_t i = 0; i < axes.count; i++)
        axes.items[i] = from_either_end(s, i, rank);
    tc_shuffle(s, axes.items, axes.count);
    axes.count = tc_draw_chance(s, 25) ? rank : (int32_t)tc_draw_between(s, 0, axes.count);
    return axes;
}

static list draw_factors(tc_sketch *s, int64_t product) {
    list factors = {.count = tc_draw_chance(s, 5) ? 0 : (int32_t)tc_draw_length(s, TC_MAX_RANK)};
    for (int32_t i = 0; i < factors.count; i++) {
        factors.items[i] = i == factors.count - 1 ? product : draw_divisor(s, product);
        product /= factors.items[i] ? factors.items[i] : 1;
    }
    return factors;
}

static list draw_terms(tc_sketch *s, int64_t sum) {
    list terms = {.count = (int32_t)tc_draw_length(s, MOST_ENTRIES)};
    for (int32_t i = 0; i < terms.count; i++) {
        int32_t left = terms.count - i;
        terms.items[i] = left == 1 ? sum : tc_draw_between(s, 0, 2 * sum / left);
        sum -= terms.items[i];
    }
    return terms;
}

/* A shape, the sections of an axis, or a few numbers such as strides and paddings. */
static list draw_list(tc_sketch *s, const tc_proposal *p, const tc_attr_spec *spec) {
    list drawn = {.count = p->lead.rank};
    if (spec->flags & TC_AXIS)
        return draw_axes(s, p->lead.rank);
    switch (tc_draw_between(s, 0, 3)) {
    case 0:
        drawn = draw_factors(s, tc_numel(&p->lead));
        break;
    case 1:
        drawn = draw_terms(s, length_of_axis(p));
        break;
    case 2:
        memcpy(drawn.items, p->lead.shape, sizeof p->lead.shape);
        break;
    default:
        drawn.count = (int32_t)tc_draw_between(s, 0, p->lead.rank + 1);
        for (int32_t i = 0; i < drawn.count; i++)
            drawn.items[i] = tc_draw_between(s, 0, 3);
    }
    if (drawn.count && tc_draw_chance(s, 40)) {
        int64_t at = tc_draw_between(s, 0, drawn.count - 1);
        drawn.items[at] = tc_draw_chance(s, 75) ? -1 : 0; /* which often mean "infer" and "keep" */
    }
    return drawn;
}

/* ---- Other kinds ---- */

static tc_json draw_number(tc_sketch *s, const tc_attr_spec *spec) {
    static const char *const whole[] = {"0", "1", "-1", "2", "3", "-2.0"};
    static const char *const ordinary[] = {"0.5", "0.1", "-2.5", "1e-5", "0.999", "100"};
    static const char *const extreme[] = {
        "-0",    "nan", "inf",  "-inf",   "1e-40", "1e38",  "1e300",    "65504",
        "65520", "255", "-129", "1.5-2j", "true",  "false", "16777217", "9007199254740993"};
    if (s->whole_numbers || tc_draw_chance(s, 35))
        return tc_json_of_element(TC_DRAW_FROM(s, whole));
    return tc_json_of_element((spec->flags & TC_SCALAR) && tc_draw_chance(s, 40)
                                  ? TC_DRAW_FROM(s, extreme)
                                  : TC_DRAW_FROM(s, ordinary));
}

static tc_json draw_string(tc_sketch *s, const tc_attr_spec *spec) {
    int count = 0;
    while (tc_attr_choice(spec, count, s->arena))
        count++;
    if (!count)
        return tc_json_of_string(spec->text ? spec->text : "");
    return tc_json_of_string(tc_attr_choice(spec, (int)tc_draw_between(s, 0, count - 1), s->arena));
}

static tc_json draw_attribute(tc_sketch *s, const tc_proposal *p, const tc_attr_spec *spec) {
    switch (spec->kind) {
    case TC_ATTR_BOOL:
        return tc_json_of_element(tc_draw_chance(s, 50) ? "true" : "false");
    case TC_ATTR_INT:
        return tc_json_of_integer(s->arena, draw_integer(s, p, spec));
    case TC_ATTR_INTS: {
        list drawn = draw_list(s, p, spec);
        return tc_json_of_integers(s->arena, drawn.items, drawn.count);
    }
    case TC_ATTR_DTYPE:
        return tc_json_of_string(tc_dtype_name(tc_draw_dtype(s, TC_ALL_DTYPES)));
    case TC_ATTR_STRING:
        return draw_string(s, spec);
    case TC_ATTR_FLOATS:
    case TC_ATTR_STRINGS: {
        tc_json drawn = TC_NO_ITEMS;
        for (int64_t left = tc_draw_between(s, 0, 4); left > 0; left--)
            tc_json_append(s->arena, &drawn,
                           spec->kind == TC_ATTR_FLOATS ? draw_number(s, spec)
                                                        : draw_string(s, spec));
        return drawn;
    }
    default:
        return draw_number(s, spec);
    }
}

void tc_draw_attributes(tc_sketch *s, tc_proposal *p) {
    p->attrs = TC_NO_MEMBERS;
    for (const tc_attr_spec *spec = p->op->attrs; spec->name; spec++)
        if ((spec->flags & TC_REQUIRED) || tc_draw_chance(s, spec->flags & TC_AXIS ? 90 : 65))
            tc_json_set(s->arena, &p->attrs, spec->name, draw_attribute(s, p, spec));
}

/* ---- Attributes as tensors (rule T4) ---- */

static tc_json as_tensor(tc_sketch *s, const tc_attr_spec *spec, tc_json value) {
    static const tc_dtype dtypes[] = {TC_INT32, TC_INT64, TC_FLOAT32, TC_FLOAT64};
    tc_type type = {
        dtypes[tc_draw_between(s, 0, spec->flags & TC_SCALAR ? 3 : 1)], 1, {value.count}};
    if (value.kind != TC_JSON_ARRAY)
        type = (tc_type){type.dtype, tc_draw_chance(s, 50), {1}};
    tc_json tensor = tc_json_of_type(s->arena, &type);
    tc_json data = value;
    if (value.kind != TC_JSON_ARRAY) {
        data = TC_NO_ITEMS;
        tc_json_append(s->arena, &data, value);
    }
    tc_json_set(s->arena, &tensor, "data", data);
    return tc_json_of(s->arena, "{'tensor': '%s'}", tc_offer_tensor(s, tensor).text);
}

void tc_move_attributes_to_tensors(tc_sketch *s, tc_proposal *p) {
    for (const tc_attr_spec *spec = p->op->attrs; spec->name; spec++) {
        const tc_json *given = tc_json_get(&p->attrs, spec->name);
        if (!given || !(spec->flags & TC_AS_TENSOR) || !tc_draw_chance(s, 20))
            continue;
        tc_json value = *given;
        if (value.count && tc_draw_chance(s, 50)) {
            int32_t at = (int32_t)tc_draw_between(s, 0, value.count - 1);
            tc_json entry = as_tensor(s, spec, value.items[at]);
            tc_json_splice(s->arena, &value, at, at + 1, &entry, 1);
        } else {
            value = as_tensor(s, spec, value);
        }
        tc_json_set(s->arena, &p->attrs, spec->name, value);
    }
}

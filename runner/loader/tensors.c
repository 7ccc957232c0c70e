/* Reads a case's "tensors". */
#include "loader/builder.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_TENSORS = 65536 };

static tc_status read_dimensions(const tc_json *json, int64_t least, tc_type *type,
                                 tc_error *error) {
    TC_TRY(tc_json_expect(json, TC_JSON_ARRAY, error));
    if (json->count > TC_MAX_RANK)
        return tc_json_fail(json, error, "rank %d is past the limit of %d", json->count,
                            TC_MAX_RANK);
    type->rank = json->count;
    for (int d = 0; d < type->rank; d++)
        TC_TRY(tc_json_integer(&json->items[d], least, INT64_MAX, &type->shape[d], error));
    return TC_OK;
}

tc_status tc_read_shape(const tc_json *json, int64_t least, tc_type *type, tc_error *error) {
    TC_TRY(read_dimensions(json, least, type, error));
    if (!tc_type_is_within_limits(type) ||
        (tc_type_is_known(type) && tc_numel(type) > TC_MAX_TENSOR_ELEMENTS))
        return tc_json_fail(json, error, "this shape is too large: the limit is 2^26 elements");
    return TC_OK;
}

/* ---- Literal data ---- */

static tc_status read_nested(const tc_json *json, const tc_type *type, int axis, char **next,
                             tc_error *error) {
    if (axis == type->rank) {
        TC_TRY(tc_json_element(json, type->dtype, *next, error));
        *next += tc_dtype_size(type->dtype);
        return TC_OK;
    }
    TC_TRY(tc_json_expect(json, TC_JSON_ARRAY, error));
    if (json->count != type->shape[axis])
        return tc_json_fail(json, error, "this list has %d values where the shape needs %" PRId64,
                            json->count, type->shape[axis]);
    for (int32_t i = 0; i < json->count; i++)
        TC_TRY(read_nested(&json->items[i], type, axis + 1, next, error));
    return TC_OK;
}

tc_status tc_read_data(tc_builder *b, const tc_json *json, const tc_type *type, const void **data) {
    bool is_flat =
        json->kind == TC_JSON_ARRAY && (!json->count || json->items[0].kind != TC_JSON_ARRAY);
    tc_type flat = {type->dtype, 1, {tc_numel(type)}};
    char *next = tc_arena_try(b->arena, tc_bytes(type));
    *data = next;
    if (!next)
        return tc_json_fail(json, b->error, "there is no memory for this tensor");
    return read_nested(json, is_flat ? &flat : type, 0, &next, b->error);
}

/* ---- Generators ---- */

static tc_status read_finite(const tc_json *json, double *value, tc_error *error) {
    TC_TRY(tc_json_element(json, TC_FLOAT64, value, error));
    return json && !isfinite(*value) ? tc_json_fail(json, error, "this must be finite") : TC_OK;
}

static tc_status read_parameters(const tc_json *json, tc_dtype dtype, tc_fill *fill,
                                 tc_error *error) {
    /* The parameters of each kind, and their defaults. */
    static const struct {
        const char *names[2];
        double reals[2];
        int64_t integers[2];
    } kinds[TC_FILL_KIND_COUNT] = {
        [TC_FILL_NORMAL] = {{"mean", "std"}, .reals = {0, 1}},
        [TC_FILL_UNIFORM] = {{"low", "high"}, .reals = {0, 1}},
        [TC_FILL_INTEGERS] = {{"low", "high"}, .integers = {-3, 3}},
        [TC_FILL_CONSTANT] = {{"value"}},
        [TC_FILL_IOTA] = {{"start"}},
        [TC_FILL_SPECIAL] = {{"each"}, .integers = {1}},
        [TC_FILL_TIES] = {{"of"}},
        [TC_FILL_ZIPF] = {{"high"}, .integers = {1000}},
    };
    const char *const *names = kinds[fill->kind].names;
    if (json->kind == TC_JSON_OBJECT)
        TC_TRY(tc_json_keys(json, TC_KEYS("kind", "zeros", "stride", names[0], names[1]), error));
    for (int i = 0; i < 2 && names[i]; i++) {
        const tc_json *given = tc_json_get(json, names[i]);
        fill->reals[i] = kinds[fill->kind].reals[i];
        fill->integers[i] = kinds[fill->kind].integers[i];
        if (fill->kind == TC_FILL_CONSTANT)
            TC_TRY(tc_json_element(given ? given : &(tc_json){TC_JSON_NUMBER, .text = "1"}, dtype,
                                   fill->element, error));
        else if (fill->kind == TC_FILL_TIES)
            TC_TRY(tc_json_dtype(given, &fill->of, error));
        else if (fill->kind == TC_FILL_NORMAL || fill->kind == TC_FILL_UNIFORM)
            TC_TRY(read_finite(given, &fill->reals[i], error));
        else
            TC_TRY(tc_json_integer(
                given, fill->kind == TC_FILL_SPECIAL || fill->kind == TC_FILL_ZIPF ? 1 : INT64_MIN,
                INT64_MAX, &fill->integers[i], error));
    }
    return read_finite(tc_json_get(json, "zeros"), &fill->zeros, error);
}

static tc_status read_fill(const tc_json *json, tc_dtype dtype, tc_fill *fill, tc_error *error) {
    const tc_json *kind = json;
    int chosen = 0;
    if (json->kind == TC_JSON_OBJECT)
        TC_TRY(tc_json_require(json, "kind", &kind, error));
    TC_TRY(tc_json_choice(kind, "generator",
                          TC_KEYS("random", "normal", "uniform", "integers", "constant", "iota",
                                  "bits", "patterns", "special", "ties", "zipf"),
                          &chosen, error));
    fill->kind = (tc_fill_kind)chosen;
    TC_TRY(read_parameters(json, dtype, fill, error));
    const tc_json *stride = tc_json_get(json, "stride");
    TC_TRY(tc_json_integer(stride, 1, INT64_MAX, (int64_t *)&fill->stride, error));
    if (stride && (tc_dtype_kind(dtype) != TC_KIND_INTEGER || fill->kind == TC_FILL_CONSTANT))
        return tc_json_fail(stride, error, "\"stride\" is for integers that are not constant");
    if (fill->zeros < 0 || fill->zeros > 1)
        return tc_json_fail(json, error, "\"zeros\" is a share from 0 to 1");
    if ((fill->kind == TC_FILL_UNIFORM && fill->reals[0] > fill->reals[1]) ||
        (fill->kind == TC_FILL_INTEGERS && fill->integers[0] > fill->integers[1]))
        return tc_json_fail(json, error, "\"low\" is above \"high\"");
    if (fill->kind == TC_FILL_TIES && tc_dtype_kind(fill->of) != TC_KIND_FLOAT)
        return tc_json_fail(json, error, "\"of\" must name a float dtype");
    return TC_OK;
}

/* ---- Tensors ---- */

static tc_status read_source(tc_builder *b, const tc_json *json, const tc_stored *stored,
                             tc_value *value) {
    const tc_json *data = tc_json_get(json, "data");
    const tc_json *fill = tc_json_get(json, "fill");
    const char *id = b->loaded->entry->id;
    tc_source *source = TC_NEW(b->arena, tc_source, 1);
    int layout = TC_LAYOUT_DENSE;
    TC_TRY(tc_json_choice(tc_json_get(json, "layout"), "layout",
                          TC_KEYS("dense", "misaligned", "transposed", "sliced", "stepped"),
                          &layout, b->error));
    source->layout = (tc_layout)layout;
    source->fill.seed =
        tc_hash(tc_hash(TC_HASH_START, id, strlen(id) + 1), value->name, strlen(value->name));
    value->source = source;
    if (data && tc_numel(&value->tensor.type) > TC_MAX_TENSOR_ELEMENTS)
        return tc_json_fail(data, b->error, "a tensor of over 2^26 elements takes a \"fill\"");
    if (!!data + !!fill + !!stored->name != 1)
        return tc_json_fail(json, b->error, "a tensor has either \"data\" or \"fill\" or \"file\"");
    if (data)
        return tc_read_data(b, data, &value->tensor.type, &source->data);
    if (fill)
        return read_fill(fill, value->tensor.type.dtype, &source->fill, b->error);
    tc_symbol_of(value)->file = stored->name->text;
    return tc_load_stored(stored, b->arena, &source->data, b->error);
}

tc_status tc_read_type(tc_builder *b, const tc_json *json, const tc_json *shape, bool may_be_huge,
                       tc_stored *stored) {
    const tc_json *dtype = tc_json_get(json, "dtype");
    const tc_json *start = tc_json_get(json, "start");
    *stored = (tc_stored){0};
    TC_TRY(tc_json_dtype(dtype, &stored->type.dtype, b->error));
    if (shape)
        TC_TRY((may_be_huge ? read_dimensions : tc_read_shape)(shape, 0, &stored->type, b->error));
    if (tc_json_get(json, "file"))
        return tc_find_stored(json, shape, b->arena, stored, b->error);
    if (start)
        return tc_json_fail(start, b->error, "\"start\" is a place in a \"file\"");
    TC_TRY(tc_json_require(json, "dtype", &dtype, b->error));
    return shape ? TC_OK : tc_json_require(json, "shape", &shape, b->error);
}

static tc_status read_tensor(tc_builder *b, const tc_json *json, const char *name,
                             const tc_json *shape) {
    tc_stored stored;
    tc_value *value;
    bool stop_gradient = true;
    TC_TRY(tc_read_type(b, json, shape, tc_has_huge_tensors(b->loaded), &stored));
    tc_type type = stored.type;
    if (b->loaded->program.values.count == MAX_TENSORS)
        return tc_json_fail(json, b->error, "a case has at most %d tensors", MAX_TENSORS);
    if (tc_add_value(b, name, &type, &value) != TC_OK)
        return tc_json_fail(json, b->error, "%s", b->error->message);
    TC_TRY(tc_define_name(b, json, name, value));
    TC_TRY(tc_json_bool(tc_json_get(json, "stop_gradient"), &stop_gradient, b->error));
    b->asks_for_gradients |= !stop_gradient;
    value->needs_gradient = !stop_gradient && tc_dtype_is_inexact(type.dtype);
    tc_symbol_of(value)->node =
        tc_model_set_stop(&b->model, &value->tensor, !value->needs_gradient);
    tc_hold_symbol(b, value);

    const tc_json *static_shape = tc_json_get(json, "static_shape");
    if (static_shape) {
        b->loaded->program.tests_inference = true;
        TC_TRY(tc_read_shape(static_shape, TC_UNKNOWN_DIM, &value->declared, b->error));
        if (!tc_type_compatible(&value->declared, &type))
            return tc_json_fail(static_shape, b->error, "this contradicts the shape of %s",
                                tc_type_text(b->arena, &type));
    }
    TC_TRY(read_source(b, json, &stored, value));
    return tc_read_lod(b, tc_json_get(json, "lod"), value->source->fill.seed, &value->tensor);
}

static tc_status read_definition(tc_builder *b, const tc_json *json) {
    TC_TRY(tc_json_keys(json,
                        TC_KEYS("dtype", "shape", "data", "fill", "file", "start", "stop_gradient",
                                "layout", "static_shape", "lod", "count", "shapes"),
                        b->error));
    const tc_json *shape = tc_json_get(json, "shape");
    const tc_json *shapes = tc_json_get(json, "shapes");
    const tc_json *count = tc_json_get(json, "count");
    TC_TRY(tc_json_expect(shapes, TC_JSON_ARRAY, b->error));
    if (shapes && (shape || shapes->count == 0))
        return tc_json_fail(shapes, b->error,
                            "give either \"shape\" or at least one of \"shapes\"");
    if (!shapes && !count)
        return read_tensor(b, json, json->key, shape);

    int64_t members = shapes ? shapes->count : 0;
    TC_TRY(tc_json_integer(count, 1, MAX_TENSORS, &members, b->error));
    for (int32_t i = 0; i < members; i++)
        TC_TRY(read_tensor(b, json, tc_format(b->arena, "%s%d", json->key, i),
                           shapes ? &shapes->items[i % shapes->count] : shape));
    return TC_OK;
}

tc_status tc_read_tensors(tc_builder *b, const tc_json *tensors) {
    TC_TRY(tc_json_expect(tensors, TC_JSON_OBJECT, b->error));
    for (int32_t i = 0; tensors && i < tensors->count; i++)
        if (tensors->items[i].kind != TC_JSON_NULL)
            TC_TRY(read_definition(b, &tensors->items[i]));
    return TC_OK;
}

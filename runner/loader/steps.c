/* Reads a case's "steps", and those of them that call an op. */
#include "loader/builder.h"

#include <tc/reference.h>

#include <string.h>

tc_status tc_placed(tc_builder *b, tc_status status) {
    if (status != TC_OK)
        tc_json_blame(b->step, b->error);
    return status;
}

static tc_status check_members(tc_builder *b, const tc_json *object, const char *what,
                               const char *const *names) {
    TC_TRY(tc_json_expect(object, TC_JSON_OBJECT, b->error));
    for (int32_t i = 0; object && i < object->count; i++) {
        tc_json key = object->items[i];
        int ignored;
        if (key.kind == TC_JSON_NULL)
            continue;
        key.kind = TC_JSON_STRING;
        key.text = key.key;
        TC_TRY(tc_json_choice(&key, what, names, &ignored, b->error));
    }
    return TC_OK;
}

/* ---- Inputs ---- */

static tc_status read_inputs(tc_builder *b, const tc_op *op, tc_call *call) {
    const tc_json *given = tc_json_get(b->step, "in");
    const char *names[TC_MAX_PORTS] = {0};
    for (int32_t i = 0; i < call->input_count; i++)
        names[i] = op->inputs[i].name;
    TC_TRY(check_members(b, given, tc_format(b->arena, "%s input", op->name), names));
    for (const tc_port *port = op->inputs; port->name; port++) {
        const tc_json *json = tc_json_get(given, port->name);
        tc_value *single;
        tc_values list = {1, &single};
        if (!json && (port->flags & TC_OPTIONAL))
            continue;
        if (!json)
            return tc_json_fail(b->step, b->error, "%s needs the input \"%s\"", op->name,
                                port->name);
        TC_TRY(port->flags & TC_LIST ? tc_read_names(b, json, TC_VALUE_TENSOR, &list)
                                     : tc_read_name(b, json, TC_VALUE_TENSOR, &single));
        tc_call_set_list(call, b->arena, port->name, (const tc_tensor *const *)list.items,
                         list.count);
    }
    return TC_OK;
}

/* ---- Attributes ---- */

/* {"tensor": "t"}, by rule T4. A whole list may have any length. */
static tc_status read_attr_tensor(tc_builder *b, const tc_json *json, const tc_attr_spec *spec,
                                  bool is_list, const tc_tensor **tensor) {
    const tc_json *name;
    tc_value *value;
    if (!(spec->flags & TC_AS_TENSOR))
        return tc_json_fail(json, b->error, "\"%s\" cannot be a tensor", spec->name);
    TC_TRY(tc_json_keys(json, TC_KEYS("tensor"), b->error));
    TC_TRY(tc_json_require(json, "tensor", &name, b->error));
    TC_TRY(tc_read_name(b, name, TC_VALUE_TENSOR, &value));
    const tc_type *type = &value->tensor.type;
    tc_dtypes allowed = TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64);
    if (spec->flags & TC_SCALAR)
        allowed |= TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64);
    if (!(allowed & TC_ONLY(type->dtype)) || !tc_type_is_known(type) ||
        (is_list ? type->rank != 1 : tc_numel(type) != 1))
        return tc_json_fail(json, b->error, "\"%s\" cannot be %s: it takes %s of int32 or int64%s",
                            spec->name, tc_type_text(b->arena, type),
                            is_list ? "a vector" : "one element",
                            spec->flags & TC_SCALAR ? ", float32 or float64" : "");
    *tensor = &value->tensor;
    return TC_OK;
}

static tc_status read_ints(tc_builder *b, const tc_json *json, const tc_attr_spec *spec,
                           tc_attr *attr) {
    TC_TRY(tc_json_expect(json, TC_JSON_ARRAY, b->error));
    int64_t *values = TC_NEW(b->arena, int64_t, json->count);
    const tc_tensor **entries = TC_NEW(b->arena, const tc_tensor *, json->count);
    attr->count = json->count;
    attr->ints = values;
    for (int32_t i = 0; i < json->count; i++) {
        const tc_json *item = &json->items[i];
        if (item->kind == TC_JSON_OBJECT)
            attr->entries = entries;
        TC_TRY(item->kind == TC_JSON_OBJECT
                   ? read_attr_tensor(b, item, spec, false, &entries[i])
                   : tc_json_integer(item, INT64_MIN, INT64_MAX, &values[i], b->error));
    }
    return TC_OK;
}

/* A scalar has the kind that it is written in: true, 3, 3.0 or "3+0j". */
static tc_status read_number(tc_builder *b, const tc_json *json, const tc_attr_spec *spec,
                             tc_attr *attr) {
    const char *text = json->text ? json->text : "";
    bool is_whole = *text && !text[strspn(text, "-0123456789")] && strcmp(text, "-0") != 0;
    int64_t integer;
    tc_error ignored;
    if ((spec->flags & TC_SCALAR) && (is_whole || json->kind == TC_JSON_BOOL) &&
        tc_parse_element(TC_INT64, text, &integer, &ignored) == TC_OK) {
        tc_attr_set_int(attr, b->arena, is_whole ? TC_ATTR_INT : TC_ATTR_BOOL, integer);
        return TC_OK;
    }
    double parts[2] = {0};
    bool is_complex = spec->kind == TC_ATTR_COMPLEX && strchr(text, 'j');
    TC_TRY(tc_json_element(json, is_complex ? TC_COMPLEX128 : TC_FLOAT64, parts, b->error));
    tc_attr_set_real(attr, parts[0]);
    attr->kind = is_complex ? TC_ATTR_COMPLEX : TC_ATTR_FLOAT;
    attr->imag = parts[1];
    return TC_OK;
}

/* Scalars that are all whole stay exact, as integers. */
static tc_status read_numbers(tc_builder *b, const tc_json *json, const tc_attr_spec *spec,
                              tc_attr *attr) {
    TC_TRY(tc_json_expect(json, TC_JSON_ARRAY, b->error));
    const tc_attr_spec of_one = {
        spec->name, spec->flags & TC_SCALAR ? TC_ATTR_COMPLEX : TC_ATTR_FLOAT, spec->flags};
    int64_t *ints = TC_NEW(b->arena, int64_t, json->count);
    double *reals = TC_NEW(b->arena, double, json->count);
    double *imags = TC_NEW(b->arena, double, json->count);
    bool all_whole = json->count > 0;
    for (int32_t i = 0; i < json->count; i++) {
        tc_attr one = {0};
        TC_TRY(read_number(b, &json->items[i], &of_one, &one));
        all_whole = all_whole && one.ints;
        ints[i] = one.ints ? one.ints[0] : 0;
        reals[i] = one.real;
        imags[i] = one.imag;
        attr->imags = one.kind == TC_ATTR_COMPLEX ? imags : attr->imags;
    }
    attr->kind = all_whole ? TC_ATTR_INTS : TC_ATTR_FLOATS;
    attr->count = json->count;
    attr->ints = all_whole ? ints : NULL;
    attr->reals = reals;
    return TC_OK;
}

static tc_status read_strings(tc_builder *b, const tc_json *json, tc_attr *attr) {
    TC_TRY(tc_json_expect(json, TC_JSON_ARRAY, b->error));
    const char **texts = TC_NEW(b->arena, const char *, json->count);
    attr->count = json->count;
    attr->texts = texts;
    for (int32_t i = 0; i < json->count; i++)
        TC_TRY(tc_json_string(&json->items[i], &texts[i], b->error));
    return TC_OK;
}

static tc_status read_attr(tc_builder *b, const tc_json *json, const tc_attr_spec *spec,
                           tc_attr *attr) {
    if (json->kind == TC_JSON_OBJECT) {
        TC_TRY(read_attr_tensor(b, json, spec, spec->kind == TC_ATTR_INTS, &attr->tensor));
        attr->count = (int32_t)tc_numel(&attr->tensor->type);
        attr->ints = TC_NEW(b->arena, int64_t, attr->count);
        return TC_OK;
    }
    bool flag = false;
    tc_dtype dtype = TC_UNDEFINED;
    int64_t value = 0;
    switch (spec->kind) {
    case TC_ATTR_BOOL:
        TC_TRY(tc_json_bool(json, &flag, b->error));
        value = flag;
        break;
    case TC_ATTR_DTYPE:
        TC_TRY(tc_json_dtype(json, &dtype, b->error));
        value = dtype;
        break;
    case TC_ATTR_INT:
        TC_TRY(tc_json_integer(json, INT64_MIN, INT64_MAX, &value, b->error));
        break;
    case TC_ATTR_INTS:
        return read_ints(b, json, spec, attr);
    case TC_ATTR_STRING:
        return tc_json_string(json, &attr->text, b->error);
    case TC_ATTR_FLOATS:
        return read_numbers(b, json, spec, attr);
    case TC_ATTR_STRINGS:
        return read_strings(b, json, attr);
    default:
        return read_number(b, json, spec, attr);
    }
    tc_attr_set_int(attr, b->arena, spec->kind, value);
    return TC_OK;
}

static tc_status read_attrs(tc_builder *b, const tc_op *op, tc_call *call) {
    const tc_json *given = tc_json_get(b->step, "attrs");
    const char *names[TC_MAX_ATTRS] = {0};
    for (int32_t i = 0; i < call->attr_count; i++)
        names[i] = op->attrs[i].name;
    TC_TRY(check_members(b, given, tc_format(b->arena, "%s attribute", op->name), names));
    for (const tc_attr_spec *spec = op->attrs; spec->name; spec++) {
        const tc_json *json = tc_json_get(given, spec->name);
        if (json)
            TC_TRY(read_attr(b, json, spec, tc_call_edit_attr(call, spec->name)));
        else if (spec->flags & TC_REQUIRED)
            return tc_json_fail(b->step, b->error, "%s needs the attribute \"%s\"", op->name,
                                spec->name);
    }
    return TC_OK;
}

/* ---- Steps ---- */

static tc_status find_op(tc_builder *b, const tc_json *json, const tc_op **op) {
    TC_TRY(tc_json_expect(json, TC_JSON_STRING, b->error));
    *op = tc_op_find(json->text);
    if (*op)
        return TC_OK;
    tc_suggestion nearest = {json->text};
    for (size_t i = 0; i < tc_op_count(); i++)
        tc_consider(&nearest, tc_op_at(i)->name);
    return tc_json_fail(json, b->error, "unknown op \"%.80s\"%s", json->text, tc_suggest(&nearest));
}

tc_status tc_read_op(tc_builder *b, tc_call **call) {
    const tc_json *name;
    const tc_op *op;
    TC_TRY(tc_json_require(b->step, "op", &name, b->error));
    TC_TRY(find_op(b, name, &op));
    *call = tc_call_new(b->arena, op);
    return read_attrs(b, op, *call);
}

tc_status tc_read_error(tc_builder *b, tc_error_kind *kind) {
    const char *names[TC_ERROR_KIND_COUNT] = {0};
    for (int i = 1; i < TC_ERROR_KIND_COUNT; i++)
        names[i - 1] = tc_error_kind_name((tc_error_kind)i);
    int chosen = -1;
    TC_TRY(tc_json_choice(tc_json_get(b->step, "error"), "error class", names, &chosen, b->error));
    *kind = (tc_error_kind)(chosen + 1);
    return TC_OK;
}

/* Each paired input's name now stands for its result. */
static void rename_overwritten(tc_builder *b, const tc_call *call, tc_values outputs) {
    for (int32_t i = 0; call->inplace && i < outputs.count; i++) {
        const tc_tensor *target = tc_inplace_target(call, i);
        if (!target)
            continue;
        const tc_port *port = tc_output_port(call, i);
        const tc_json *name = tc_json_get(tc_json_get(b->step, "in"), port->inplace);
        outputs.items[i]->name =
            port->flags & TC_LIST ? tc_value_of(target)->name : tc_spelled_out(b, name->text);
        tc_rebind(b, outputs.items[i]->name, outputs.items[i]);
    }
}

static tc_status read_table(tc_builder *b, const tc_op *op, tc_call *call) {
    const tc_json *name = tc_json_get(b->step, "table");
    tc_value *value;
    if (!(op->traits & TC_ON_TABLE))
        return name ? tc_json_fail(name, b->error, "%s takes no table", op->name) : TC_OK;
    TC_TRY(tc_json_require(b->step, "table", &name, b->error));
    TC_TRY(tc_read_name(b, name, TC_VALUE_TABLE, &value));
    call->table = value->table;
    b->asks_for_gradients |= tc_op_has_gradient(op);
    return TC_OK;
}

static tc_status read_call(tc_builder *b) {
    tc_call *call;
    tc_error_kind error;
    tc_values outputs;
    int32_t first = b->loaded->program.step_count;
    TC_TRY(tc_json_keys(b->step,
                        TC_KEYS("op", "in", "attrs", "out", "inplace", "no_grad", "table", "error"),
                        b->error));
    TC_TRY(tc_read_op(b, &call));
    const tc_op *op = tc_op_find(call->op);
    TC_TRY(read_inputs(b, op, call));
    TC_TRY(read_table(b, op, call));
    TC_TRY(tc_read_error(b, &error));
    TC_TRY(tc_json_bool(tc_json_get(b->step, "inplace"), &call->inplace, b->error));
    TC_TRY(tc_json_bool(tc_json_get(b->step, "no_grad"), &b->no_grad, b->error));
    if (call->inplace && !tc_op_has_inplace(op))
        return tc_json_fail(b->step, b->error, "%s has no in-place form", op->name);
    b->steers_gradients |= b->no_grad;
    TC_TRY(tc_placed(b, tc_add_call(b, call, error, &outputs)));
    if (!error) {
        rename_overwritten(b, call, outputs);
        TC_TRY(tc_name_outputs(b, op->name, outputs));
    }
    tc_drop_unnamed(b, first);
    return TC_OK;
}

tc_status tc_read_steps(tc_builder *b, const tc_json *steps) {
    TC_TRY(tc_json_expect(steps, TC_JSON_ARRAY, b->error));
    for (int32_t i = 0; i < steps->count; i++) {
        b->step = &steps->items[i];
        b->no_grad = false;
        if (b->step->kind != TC_JSON_NULL)
            TC_TRY(tc_json_get(b->step, "do") ? tc_read_action(b) : read_call(b));
    }
    return TC_OK;
}

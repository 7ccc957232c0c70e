#include "names.h"

#include <tc/catalogue.h>

#include <stdlib.h>
#include <string.h>

const tc_input *tc_call_list(const tc_call *call, const char *name) {
    const tc_input *input = call->inputs;
    while (!tc_same_name(input->name, name))
        input++;
    return input;
}

const tc_tensor *tc_call_tensor(const tc_call *call, const char *name) {
    const tc_input *input = tc_call_list(call, name);
    return input->count ? input->tensors[0] : NULL;
}

const tc_attr *tc_call_attr(const tc_call *call, const char *name) {
    const tc_attr *const *attr = call->attrs;
    while (!tc_same_name((*attr)->name, name))
        attr++;
    return *attr;
}

int64_t tc_call_int(const tc_call *call, const char *name) {
    return tc_call_attr(call, name)->ints[0];
}

double tc_call_real(const tc_call *call, const char *name) {
    return tc_call_attr(call, name)->real;
}

bool tc_call_is(const tc_call *call, const char *name, const char *text) {
    return strcmp(tc_call_attr(call, name)->text, text) == 0;
}

tc_dtype tc_call_dtype(const tc_call *call) {
    const tc_op *op = tc_op_find(call->op);
    for (int32_t i = 0; op && i < call->input_count; i++)
        if (op->inputs[i].flags & TC_GIVES_DTYPE)
            return call->inputs[i].count ? call->inputs[i].tensors[0]->type.dtype : TC_FLOAT32;
    for (int32_t i = 0; i < call->input_count; i++)
        if (call->inputs[i].count)
            return call->inputs[i].tensors[0]->type.dtype;
    for (int32_t i = 0; i < call->attr_count; i++)
        if (call->attrs[i]->kind == TC_ATTR_DTYPE && tc_dtype_exists(call->attrs[i]->ints[0]))
            return (tc_dtype)call->attrs[i]->ints[0];
    return TC_FLOAT32;
}

bool tc_attr_entry_is_known(const tc_attr *attr, int32_t index) {
    return !attr->tensor && !(attr->entries && attr->entries[index]);
}

bool tc_attr_is_known(const tc_attr *attr) {
    for (int32_t i = 0; i < attr->count; i++)
        if (!tc_attr_entry_is_known(attr, i))
            return false;
    return true;
}

/* ---- Building ---- */

void tc_attr_set_ints(tc_attr *attr, tc_arena *arena, const int64_t *values, int32_t count) {
    *attr = (tc_attr){.size = sizeof *attr,
                      .name = attr->name,
                      .kind = TC_ATTR_INTS,
                      .count = count,
                      .ints = tc_arena_copy(arena, values, (size_t)count * sizeof *values)};
}

void tc_attr_set_int(tc_attr *attr, tc_arena *arena, tc_attr_kind kind, int64_t value) {
    tc_attr_set_ints(attr, arena, &value, 1);
    attr->kind = kind;
    attr->real = (double)value;
}

void tc_attr_set_real(tc_attr *attr, double value) {
    *attr = (tc_attr){
        .size = sizeof *attr, .name = attr->name, .kind = TC_ATTR_FLOAT, .count = 1, .real = value};
}

static const tc_attr *default_attr(tc_arena *arena, const tc_attr_spec *spec) {
    tc_attr *attr = TC_NEW(arena, tc_attr, 1);
    *attr = (tc_attr){.size = sizeof *attr, .name = spec->name, .kind = spec->kind};
    if (spec->kind == TC_ATTR_INTS) {
        int64_t values[TC_MAX_RANK];
        int32_t count = 0;
        for (char *rest = (char *)spec->text; rest && *rest; rest += *rest == ',')
            values[count++] = strtoll(rest, &rest, 10);
        tc_attr_set_ints(attr, arena, values, count);
    } else if (spec->kind == TC_ATTR_FLOAT || spec->kind == TC_ATTR_COMPLEX) {
        tc_attr_set_real(attr, spec->fallback);
    } else if (spec->kind <= TC_ATTR_STRING) {
        tc_attr_set_int(attr, arena, spec->kind, (int64_t)spec->fallback);
        attr->text = spec->text;
    }
    return attr;
}

bool tc_attr_is_default(const tc_attr *attr, const tc_attr_spec *spec) {
    if (spec->kind == TC_ATTR_STRING)
        return spec->text && strcmp(attr->text, spec->text) == 0;
    if (spec->kind > TC_ATTR_STRING)
        return attr->count == 0;
    if (spec->kind != TC_ATTR_INTS)
        return attr->real == spec->fallback;
    tc_arena arena = {0};
    const tc_attr *usual = default_attr(&arena, spec);
    bool same = attr->count == usual->count;
    for (int32_t i = 0; same && i < attr->count; i++)
        same = attr->ints[i] == usual->ints[i];
    tc_arena_free(&arena);
    return same;
}

/* A call, with its lists of inputs and of attributes, and room for so many tensors' addresses. */
static tc_call *blank_call(tc_arena *arena, int32_t input_count, int32_t attr_count,
                           size_t tensor_count) {
    tc_call *call = tc_arena_alloc(arena, sizeof *call + (size_t)input_count * sizeof(tc_input) +
                                              ((size_t)attr_count + tensor_count) * sizeof(void *));
    call->input_count = input_count;
    call->inputs = (const tc_input *)(call + 1);
    call->attr_count = attr_count;
    call->attrs = (const tc_attr *const *)(call->inputs + input_count);
    return call;
}

tc_call *tc_call_new(tc_arena *arena, const tc_op *op) {
    int32_t input_count = 0, attr_count = 0;
    while (op->inputs[input_count].name)
        input_count++;
    while (op->attrs[attr_count].name)
        attr_count++;
    tc_call *call = blank_call(arena, input_count, attr_count, 0);
    call->size = sizeof *call;
    call->op = op->name;
    for (int32_t i = 0; i < input_count; i++)
        ((tc_input *)call->inputs)[i].name = op->inputs[i].name;
    for (int32_t i = 0; i < attr_count; i++)
        ((const tc_attr **)call->attrs)[i] = default_attr(arena, &op->attrs[i]);
    return call;
}

void tc_call_set_list(tc_call *call, tc_arena *arena, const char *name,
                      const tc_tensor *const *tensors, int32_t count) {
    tc_input *input = (tc_input *)tc_call_list(call, name);
    input->tensors = tc_arena_copy(arena, tensors, (size_t)count * sizeof(tc_tensor *));
    input->count = count;
}

void tc_call_set_tensor(tc_call *call, tc_arena *arena, const char *name, const tc_tensor *tensor) {
    tc_call_set_list(call, arena, name, &tensor, 1);
}

bool *tc_call_set_outputs(tc_call *call, tc_arena *arena, int32_t count) {
    bool *wanted = TC_NEW(arena, bool, count);
    for (int32_t i = 0; i < count; i++)
        wanted[i] = true;
    call->output_count = count;
    call->wanted = wanted;
    return wanted;
}

tc_attr *tc_call_edit_attr(tc_call *call, const char *name) {
    return (tc_attr *)tc_call_attr(call, name);
}

static const tc_tensor *mapped(const tc_tensor *tensor, tc_tensor_map map, void *context) {
    return map && tensor ? map(context, tensor) : tensor;
}

static const tc_tensor **map_all(const tc_tensor *const *tensors, int32_t count, tc_arena *arena,
                                 tc_tensor_map map, void *context) {
    const tc_tensor **all = TC_NEW(arena, const tc_tensor *, count);
    for (int32_t i = 0; i < count; i++)
        all[i] = mapped(tensors[i], map, context);
    return all;
}

tc_call *tc_call_map(const tc_call *call, tc_arena *arena, tc_tensor_map map, void *context) {
    size_t tensor_count = 0;
    for (int32_t i = 0; i < call->input_count; i++)
        tensor_count += (size_t)call->inputs[i].count;
    tc_call *copy = blank_call(arena, call->input_count, call->attr_count, tensor_count);
    tc_input *inputs = (tc_input *)copy->inputs;
    const tc_attr **attrs = (const tc_attr **)copy->attrs;
    const tc_tensor **tensors = (const tc_tensor **)(attrs + call->attr_count);
    for (int32_t i = 0; i < call->input_count; i++) {
        const tc_input *input = &call->inputs[i];
        inputs[i] = (tc_input){input->name, input->count, tensors};
        for (int32_t j = 0; j < input->count; j++)
            *tensors++ = mapped(input->tensors[j], map, context);
    }
    for (int32_t i = 0; i < call->attr_count; i++) {
        tc_attr *attr = TC_NEW(arena, tc_attr, 1); /* an older runner's is shorter */
        size_t given = call->attrs[i]->size;
        memcpy(attr, call->attrs[i], given < sizeof *attr ? given : sizeof *attr);
        attr->tensor = mapped(attr->tensor, map, context);
        if (attr->entries)
            attr->entries = map_all(attr->entries, attr->count, arena, map, context);
        attrs[i] = attr;
    }
    *copy = *call;
    copy->inputs = inputs;
    copy->attrs = attrs;
    return copy;
}

static const char *keep_text(const char *text, tc_arena *arena) {
    return tc_arena_copy(arena, text, strlen(text) + 1);
}

static void keep_value(tc_attr *attr, tc_arena *arena) {
    size_t count = (size_t)attr->count;
    if (attr->ints)
        attr->ints = tc_arena_copy(arena, attr->ints, count * sizeof(int64_t));
    if (attr->reals)
        attr->reals = tc_arena_copy(arena, attr->reals, count * sizeof(double));
    if (attr->imags)
        attr->imags = tc_arena_copy(arena, attr->imags, count * sizeof(double));
    if (attr->text)
        attr->text = keep_text(attr->text, arena);
    const char **texts = attr->texts ? TC_NEW(arena, const char *, count) : NULL;
    for (size_t i = 0; texts && i < count; i++)
        texts[i] = keep_text(attr->texts[i], arena);
    attr->texts = texts;
}

tc_call *tc_call_keep(const tc_call *call, tc_arena *arena) {
    const tc_op *op = tc_op_find(call->op);
    tc_call *copy = tc_call_map(call, arena, NULL, NULL);
    copy->op = op->name;
    copy->wanted = tc_arena_copy(arena, call->wanted, (size_t)call->output_count);
    copy->host = NULL;
    for (int32_t i = 0; i < copy->input_count; i++)
        ((tc_input *)copy->inputs)[i].name = op->inputs[i].name;
    for (int32_t i = 0; i < copy->attr_count; i++) {
        tc_attr *attr = (tc_attr *)copy->attrs[i];
        attr->name = op->attrs[i].name;
        keep_value(attr, arena);
    }
    return copy;
}

/* ---- Attributes that arrive as tensors: int32, int64, float32 or float64 (rule T4) ---- */

static int64_t integer_at(const tc_tensor *tensor, const void *data, int32_t index) {
    return tensor->type.dtype == TC_INT32 ? ((const int32_t *)data)[index]
                                          : ((const int64_t *)data)[index];
}

static void take_whole(tc_attr *attr, tc_arena *arena, const void *data) {
    const tc_tensor *tensor = attr->tensor;
    if (attr->kind == TC_ATTR_INTS) {
        int64_t *values = TC_NEW(arena, int64_t, attr->count);
        for (int32_t i = 0; i < attr->count; i++)
            values[i] = integer_at(tensor, data, i);
        tc_attr_set_ints(attr, arena, values, attr->count);
    } else if (tensor->type.dtype == TC_FLOAT32) {
        tc_attr_set_real(attr, *(const float *)data);
    } else if (tensor->type.dtype == TC_FLOAT64) {
        tc_attr_set_real(attr, *(const double *)data);
    } else {
        tc_attr_set_int(attr, arena, TC_ATTR_INT, integer_at(tensor, data, 0));
    }
}

static void take_entries(tc_attr *attr, tc_arena *arena, tc_tensor_reader read, void *context) {
    int64_t *values = tc_arena_copy(arena, attr->ints, (size_t)attr->count * sizeof *values);
    const tc_tensor **entries = map_all(attr->entries, attr->count, arena, NULL, NULL);
    for (int32_t i = 0; i < attr->count; i++) {
        const void *data = entries[i] ? read(context, entries[i]) : NULL;
        if (data) {
            values[i] = integer_at(entries[i], data, 0);
            entries[i] = NULL;
        }
    }
    attr->ints = values;
    attr->entries = entries;
}

bool tc_call_resolve(tc_call *call, tc_arena *arena, tc_tensor_reader read, void *context) {
    bool complete = true;
    for (int32_t i = 0; i < call->attr_count; i++) {
        tc_attr *attr = (tc_attr *)call->attrs[i];
        const void *data = attr->tensor ? read(context, attr->tensor) : NULL;
        if (data)
            take_whole(attr, arena, data);
        else if (attr->entries)
            take_entries(attr, arena, read, context);
        complete = complete && tc_attr_is_known(attr);
    }
    return complete;
}

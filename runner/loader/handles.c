/* Names, and the handles that the eager mode holds for them. */
#include "loader/builder.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NAME_BYTES = 128, MAX_LIST = 1 << 20 };

void tc_hold_symbol(tc_builder *b, tc_value *value) {
    tc_symbol *symbol = tc_symbol_of(value);
    tc_history *history = &b->model.history;
    symbol->released = TC_FOREVER;
    if (value->kind == TC_VALUE_TENSOR) {
        symbol->handle = tc_keep(history, &history->root, &symbol->tensor->life, TC_FIRM);
        symbol->tensor->latest = &value->tensor;
    } else if (symbol->node) {
        symbol->handle = tc_keep(history, &history->root, &symbol->node->life, TC_FIRM);
    }
}

void tc_drop_symbol(tc_builder *b, tc_value *value) {
    tc_symbol *symbol = tc_symbol_of(value);
    if (!symbol || symbol->released != TC_FOREVER)
        return;
    symbol->released = b->model.history.now;
    symbol->tensor->released = symbol->tensor->latest == &value->tensor;
    tc_cut(&b->model.history, symbol->handle);
    tc_values *dropped = &b->loaded->program.steps[symbol->released].dropped;
    TC_PUSH(b->arena, dropped->items, dropped->count, value);
}

void tc_drop_unnamed(tc_builder *b, int32_t first) {
    for (int32_t i = first; i < b->loaded->program.step_count; i++) {
        tc_values outputs = b->loaded->program.steps[i].outputs;
        for (int32_t j = 0; j < outputs.count; j++)
            if (outputs.items[j] && outputs.items[j]->name[0] == '%')
                tc_drop_symbol(b, outputs.items[j]);
    }
}

void tc_rebind(tc_builder *b, const char *name, tc_value *value) {
    tc_value *old = tc_names_get(&b->names, name);
    tc_drop_symbol(b, old);
    if (old || value)
        tc_names_put(&b->names, name, value);
}

const char *tc_gradient_name(tc_builder *b, const tc_value *leaf) {
    return tc_format(b->arena, "%s@GRAD", leaf->name);
}

/* ---- Reading names ---- */

const char *tc_spelled_out(tc_builder *b, const char *name) {
    const char *mark = b->round < 0 ? NULL : strchr(name, '#');
    return mark ? tc_format(b->arena, "%.*s%" PRId64 "%s", (int)(mark - name), name, b->round,
                            mark + 1)
                : name;
}

/* The "x" of "x*", or NULL for a plain name. */
static const char *group_of(tc_builder *b, const char *name) {
    size_t length = strlen(name);
    return length && name[length - 1] == '*' ? tc_format(b->arena, "%.*s", (int)length - 1, name)
                                             : NULL;
}

tc_status tc_define_name(tc_builder *b, const tc_json *at, const char *name, tc_value *value) {
    if (!*name || strlen(name) > MAX_NAME_BYTES || strpbrk(name, "*@") || *name == '%')
        return tc_json_fail(at, b->error,
                            "a name has from 1 to %d bytes, no * or @, and does not "
                            "start with %%",
                            MAX_NAME_BYTES);
    if (tc_names_get(&b->names, name) && b->round < 0)
        return tc_json_fail(at, b->error, "\"%s\" is already defined", name);
    value->name = name;
    tc_rebind(b, name, value);
    return TC_OK;
}

tc_status tc_find_name(tc_builder *b, const tc_json *at, const char *name, tc_value **value) {
    *value = tc_names_get(&b->names, name);
    if (*value)
        return TC_OK;
    tc_suggestion nearest = {name};
    tc_consider_all(&nearest, &b->names);
    return tc_json_fail(at, b->error, "no tensor is named \"%.128s\"%s", name,
                        tc_suggest(&nearest));
}

static tc_status check_usable(tc_builder *b, const tc_json *at, const tc_value *value,
                              tc_value_kind kind) {
    static const char *const kinds[] = {"a tensor", "a node", "a hook", "a table"};
    const tc_symbol *symbol = tc_symbol_of(value);
    if (kind != TC_ANY_KIND && value->kind != kind)
        return tc_json_fail(at, b->error, "\"%s\" is %s, not %s", value->name, kinds[value->kind],
                            kinds[kind]);
    if (symbol->released < 0)
        return tc_json_fail(
            at, b->error, "\"%s\" can only be pinned: the case holds no such tensor", value->name);
    if (symbol->released != TC_FOREVER)
        return tc_json_fail(at, b->error, "\"%s\" was released by the step on line %d", value->name,
                            b->loaded->notes[symbol->released].json->line);
    if (kind == TC_VALUE_NODE && !symbol->node)
        return tc_json_fail(at, b->error, "\"%s\" is null", value->name);
    return TC_OK;
}

tc_status tc_read_name(tc_builder *b, const tc_json *json, tc_value_kind kind, tc_value **value) {
    TC_TRY(tc_json_expect(json, TC_JSON_STRING, b->error));
    TC_TRY(tc_find_name(b, json, tc_spelled_out(b, json->text), value));
    return check_usable(b, json, *value, kind);
}

tc_status tc_read_names(tc_builder *b, const tc_json *json, tc_value_kind kind, tc_values *values) {
    *values = (tc_values){0};
    TC_TRY(tc_json_expect(json, TC_JSON_ARRAY, b->error));
    for (int32_t i = 0; json && i < json->count; i++) {
        const tc_json *item = &json->items[i];
        TC_TRY(tc_json_expect(item, TC_JSON_STRING, b->error));
        const char *name = tc_spelled_out(b, item->text);
        const char *group = group_of(b, name);
        tc_value *value;
        TC_TRY(tc_find_name(b, item, group ? tc_format(b->arena, "%s0", group) : name, &value));
        for (int32_t member = 1; value; member++) {
            if (values->count == MAX_LIST)
                return tc_json_fail(json, b->error, "a list has at most 2^20 tensors");
            TC_TRY(check_usable(b, item, value, kind));
            TC_PUSH(b->arena, values->items, values->count, value);
            value =
                group ? tc_names_get(&b->names, tc_format(b->arena, "%s%d", group, member)) : NULL;
        }
    }
    return TC_OK;
}

/* An output that does not exist still takes its name, for a pin. */
static tc_status name_output(tc_builder *b, const tc_json *at, const char *name, tc_value *output) {
    if (!output) {
        tc_symbol absent = {.released = -1};
        output = tc_arena_copy(b->arena, &absent, sizeof absent);
    }
    return tc_names_get(&b->names, name) == output ? TC_OK : tc_define_name(b, at, name, output);
}

tc_status tc_name_outputs(tc_builder *b, const char *what, tc_values outputs) {
    const tc_json *names = tc_json_get(b->step, "out");
    TC_TRY(tc_json_expect(names, TC_JSON_ARRAY, b->error));
    for (int32_t i = 0; names && i < names->count; i++) {
        const tc_json *at = &names->items[i];
        TC_TRY(tc_json_expect(at, TC_JSON_STRING, b->error));
        const char *name = tc_spelled_out(b, at->text);
        const char *group = i == names->count - 1 ? group_of(b, name) : NULL;
        for (int32_t member = 0; group && i + member < outputs.count; member++)
            TC_TRY(name_output(b, at, tc_format(b->arena, "%s%d", group, member),
                               outputs.items[i + member]));
        if (!group && i >= outputs.count)
            return tc_json_fail(at, b->error, "this call of %s has only %d output%s", what,
                                outputs.count, outputs.count == 1 ? "" : "s");
        if (!group)
            TC_TRY(name_output(b, at, name, outputs.items[i]));
    }
    return TC_OK;
}

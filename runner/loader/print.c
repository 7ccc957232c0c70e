/* A program as text. */
#include "loader/suite.h"

#include <tc/reference.h>
#include <tc/table.h>
#include <tc/vjp.h>

#include <inttypes.h>

enum { SHOWN = 8 }; /* of a long list */

/* True if item `index` is left out of a long list, whose first few and last are shown. */
static bool elide(tc_text *text, int32_t index, int32_t count) {
    bool hidden = index >= SHOWN - 2 && index < count - 1 && count > SHOWN;
    if (!hidden)
        tc_text_printf(text, "%s", index ? ", " : "");
    else if (index == SHOWN - 2)
        tc_text_printf(text, ", ... %d more", count - SHOWN + 1);
    return hidden;
}

static void append_names(tc_text *text, const tc_tensor *const *tensors, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (!elide(text, i, count))
            tc_text_printf(text, "%s", tc_value_of(tensors[i])->name);
}

const char *tc_node_text(tc_arena *arena, const tc_model_node *node) {
    if (node->inner)
        return tc_format(arena, "a node of the pass of step %d", node->step + 1);
    if (!node->call)
        return tc_format(arena, "%s of %s", tc_node_name(NULL, arena),
                         tc_value_of(node->outputs[0])->name);
    return tc_format(arena, "%s of step %d", tc_node_name(tc_op_find(node->call->op), arena),
                     node->step + 1);
}

static void append_typed(tc_text *text, const tc_value *value) {
    if (value->kind != TC_VALUE_TENSOR) {
        const tc_model_node *node = tc_symbol_of(value)->node;
        const char *what = node ? tc_node_text(text->arena, node) : "null";
        tc_text_printf(text, "%s: %s", value->name, value->kind == TC_VALUE_HOOK ? "a hook" : what);
        return;
    }
    tc_text_printf(text, "%s: %s", value->name, tc_type_text(text->arena, &value->tensor.type));
    if (value->tensor.lod)
        tc_text_printf(text, " in %" PRId64 " sequences", tc_sequence_count(&value->tensor));
    if (!tc_type_equal(&value->declared, &value->tensor.type))
        tc_text_printf(text, " inferred as %s", tc_type_text(text->arena, &value->declared));
}

static void append_attr(tc_text *text, const tc_attr *attr) {
    const double parts[] = {attr->real, attr->imag};
    if (attr->tensor) {
        append_names(text, &attr->tensor, 1);
    } else if (attr->kind == TC_ATTR_BOOL) {
        tc_text_printf(text, "%s", attr->ints[0] ? "true" : "false");
    } else if (attr->kind == TC_ATTR_INT) {
        tc_text_printf(text, "%" PRId64, attr->ints[0]);
    } else if (attr->kind == TC_ATTR_DTYPE) {
        tc_text_printf(text, "%s", tc_dtype_name((tc_dtype)attr->ints[0]));
    } else if (attr->kind == TC_ATTR_STRING) {
        tc_text_printf(text, "\"%s\"", attr->text);
    } else if (attr->kind == TC_ATTR_FLOAT || attr->kind == TC_ATTR_COMPLEX) {
        tc_dtype dtype = attr->kind == TC_ATTR_FLOAT ? TC_FLOAT64 : TC_COMPLEX128;
        tc_text_printf(text, "%s", tc_element_text(text->arena, dtype, parts, 0));
    } else {
        const tc_array *list =
            attr->kind == TC_ATTR_FLOATS ? tc_attr_array(text->arena, attr) : NULL;
        tc_text_printf(text, "[");
        for (int32_t i = 0; i < attr->count; i++) {
            if (elide(text, i, attr->count))
                continue;
            if (attr->kind == TC_ATTR_STRINGS)
                tc_text_printf(text, "\"%s\"", attr->texts[i]);
            else if (attr->kind == TC_ATTR_FLOATS)
                tc_text_printf(
                    text, "%s",
                    tc_element_text(text->arena, list->tensor.type.dtype, list->tensor.memory, i));
            else if (tc_attr_entry_is_known(attr, i))
                tc_text_printf(text, "%" PRId64, attr->ints[i]);
            else
                append_names(text, &attr->entries[i], 1);
        }
        tc_text_printf(text, "]");
    }
}

static void append_call(tc_text *text, const tc_call *call) {
    const tc_op *op = tc_op_find(call->op);
    const char *separator = "";
    tc_text_printf(text, "%s%s(", call->op, call->inplace ? "_" : "");
    for (int32_t i = 0; i < call->input_count; i++, separator = ", ") {
        bool is_list = op->inputs[i].flags & TC_LIST;
        tc_text_printf(text, "%s%s=%s", separator, call->inputs[i].name, is_list ? "[" : "");
        append_names(text, call->inputs[i].tensors, call->inputs[i].count);
        tc_text_printf(text, "%s", is_list ? "]" : "");
    }
    for (int32_t i = 0; i < call->attr_count; i++, separator = ", ") {
        tc_text_printf(text, "%s%s=", separator, call->attrs[i]->name);
        append_attr(text, call->attrs[i]);
    }
    if (call->table)
        tc_text_printf(text, ", table=%s", tc_value_of_table(call->table)->name);
    tc_text_printf(text, ")");
}

static void append_list(tc_text *text, const char *label, tc_values values) {
    tc_text_printf(text, "%s[", label);
    append_names(text, (const tc_tensor *const *)values.items, values.count);
    tc_text_printf(text, "]");
}

static void append_flag(tc_text *text, const char *name, bool flag) {
    if (flag)
        tc_text_printf(text, ", %s=true", name);
}

static void append_action(tc_text *text, const tc_step *step) {
    const tc_backward *backward = step->backward;
    tc_values operands = step->action == TC_DO_RELEASE ? step->dropped : step->operands;
    tc_text_printf(text, "%s(", tc_action_name(step->action));
    append_names(text, (const tc_tensor *const *)operands.items, operands.count);
    if (backward) {
        append_list(text, "roots=", backward->roots);
        append_list(text, ", seeds=", backward->seeds);
        if (step->action == TC_DO_GRAD)
            append_list(text, ", inputs=", backward->leaves);
        append_flag(text, "retain_graph", backward->retain_graph);
        append_flag(text, "create_graph", backward->create_graph);
        append_flag(text, "allow_unused", backward->allow_unused);
    } else if (step->reaction) {
        if (step->reaction->call) {
            tc_text_printf(text, ", ");
            append_call(text, step->reaction->call);
        }
        append_flag(text, "once", step->reaction->once);
        append_flag(text, "fails", step->reaction->fails);
    } else if (step->action == TC_DO_CREATE_TABLE) {
        const tc_table_config *config = &operands.items[0]->table->config;
        tc_text_printf(text, ", embedx_dim=%d, optimizer=%s, missing_key=%s", config->embedx_dim,
                       tc_optimizer_names[config->optimizer],
                       tc_missing_key_names[config->missing_key]);
    } else if (step->action == TC_DO_SET_STOP) {
        tc_text_printf(text, ", %s", step->no_grad ? "true" : "false");
    }
    tc_text_printf(text, ")");
}

const char *tc_step_text(tc_arena *arena, const tc_step *step) {
    tc_text text = {arena};
    for (int32_t i = 0; i < step->outputs.count; i++) {
        if (elide(&text, i, step->outputs.count))
            continue;
        if (!step->outputs.items[i] || (step->call && !step->call->wanted[i]))
            tc_text_printf(&text, "_");
        else
            append_typed(&text, step->outputs.items[i]);
    }
    tc_text_printf(&text, "%s", step->outputs.count ? " = " : "");
    if (step->call)
        append_call(&text, step->call);
    else
        append_action(&text, step);
    if (step->error)
        tc_text_printf(&text, " is refused with %s", tc_error_kind_name(step->error));
    return text.data;
}

static void append_line(tc_text *text, const char *margin, const char *line) {
    tc_text_printf(text, "%s", margin);
    tc_text_append_printable(text, line);
    tc_text_printf(text, "\n");
}

void tc_append_program(tc_text *text, const tc_case *loaded) {
    static const char *const layouts[] = {"", ", misaligned", ", transposed", ", sliced",
                                          ", stepped"};
    const tc_program *program = &loaded->program;
    append_line(text, "", loaded->entry->id);
    if (loaded->entry->about)
        append_line(text, "  ", loaded->entry->about);
    for (int32_t id = 0; id < program->values.count; id++) {
        const tc_value *value = program->values.items[id];
        if (!value->source || value->source->like)
            continue;
        tc_text line = {text->arena};
        append_typed(&line, value);
        if (tc_symbol_of(value)->file)
            tc_text_printf(&line, " from %s", tc_symbol_of(value)->file);
        tc_text_printf(&line, "%s%s", layouts[value->source->layout],
                       value->needs_gradient ? ", needs a gradient" : "");
        append_line(text, "       ", line.data);
    }
    for (int32_t i = 0; i < program->step_count; i++)
        append_line(
            text,
            tc_format(text->arena, "%5d  %s", i + 1, loaded->notes[i].whole < 0 ? "" : "  | "),
            tc_step_text(text->arena, &program->steps[i]));
}

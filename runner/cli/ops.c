/* `ops`: the catalogue as a table, as JSON, and as the spec's page. */
#include "cli/cli.h"

#include <tc/vjp.h>

#include <cJSON.h>

static const char *const attr_kinds[] = {"bool",    "int",    "int[]",   "dtype",   "float",
                                         "complex", "string", "float[]", "string[]"};

static const char *attr_type(const tc_attr_spec *attr) {
    if (attr->flags & TC_SCALAR)
        return attr->kind == TC_ATTR_FLOATS ? "scalar[]" : "scalar";
    return attr_kinds[attr->kind];
}

/* As JSON. */
static const char *attr_default(tc_arena *arena, const tc_attr_spec *attr) {
    switch (attr->kind) {
    case TC_ATTR_BOOL:
        return attr->fallback != 0 ? "true" : "false";
    case TC_ATTR_INTS:
    case TC_ATTR_FLOATS:
    case TC_ATTR_STRINGS:
        return tc_format(arena, "[%s]", attr->text ? attr->text : "");
    case TC_ATTR_STRING:
        return tc_format(arena, "\"%s\"", attr->text);
    case TC_ATTR_DTYPE:
        return attr->fallback < 0
                   ? "null"
                   : tc_format(arena, "\"%s\"", tc_dtype_name((tc_dtype)attr->fallback));
    default:
        return tc_format(arena, "%.15g", attr->fallback);
    }
}

/* ---- Text ---- */

static void print_ports(const tc_port *ports) {
    for (const tc_port *port = ports; port->name; port++) {
        printf("%s%s%s%s%s", port == ports ? "" : ", ", port->name,
               port->flags & TC_LIST ? "[]" : "", port->flags & TC_OPTIONAL ? "?" : "",
               port->flags & TC_META ? "@meta" : (port->flags & TC_OPAQUE ? "@opaque" : ""));
        if (port->inplace || port->view)
            printf("@%s(%s)", port->view ? "view" : "inplace",
                   port->view ? port->view : port->inplace);
    }
}

static void print_signature(tc_arena *arena, const tc_op *op) {
    printf("%s(", op->name);
    print_ports(op->inputs);
    for (const tc_attr_spec *attr = op->attrs; attr->name; attr++) {
        printf("%s%s: %s%s",
               attr > op->attrs     ? ", "
               : op->inputs[0].name ? "; "
                                    : "",
               attr->name, attr_type(attr), attr->flags & TC_AS_TENSOR ? "|tensor" : "");
        if (!(attr->flags & TC_REQUIRED))
            printf(" = %s", attr_default(arena, attr));
    }
    printf(") -> ");
    print_ports(op->outputs);
    printf("\n");
}

static void print_page_entry(tc_arena *arena, const tc_op *op) {
    printf("\n### %s\n\n```\n", op->name);
    print_signature(arena, op);
    const tc_op *gradient = op->vjp.op ? tc_op_find(op->vjp.op) : NULL;
    if (gradient && gradient->forward == op)
        print_signature(arena, gradient);
    printf("```\n\nDtypes:%s", op->dtypes == TC_ALL_DTYPES ? " all" : "");
    for (int dtype = 0; dtype < TC_DTYPE_COUNT && op->dtypes != TC_ALL_DTYPES; dtype++)
        if (op->dtypes & TC_ONLY(dtype))
            printf(" `%s`", tc_dtype_name((tc_dtype)dtype));
    printf(".%s%s%s", op->traits & TC_PROMOTES ? " Broadcasts (T6) and promotes (T7)." : "",
           op->traits & TC_PROMOTES_INTEGERS ? " Promotes integers (T8)." : "",
           op->compose ? " A composition (E3)." : "");
    if (gradient && gradient->forward != op)
        printf(" Its gradient is a call of `%s`.", gradient->name);
    if (tc_op_has_gradient(op))
        printf(" It has %s second derivative (A13).", tc_op_has_second_derivative(op) ? "a" : "no");
    printf("\n\n");
    for (int i = 0; op->rules[i]; i++)
        printf("%d. %s\n", i + 1, op->rules[i]);
}

static void print_page(tc_arena *arena) {
    printf(
        "# Ops\n\n"
        "Generated from the catalogue in [ops/](ops) by `conformance-runner ops --markdown`.\n\n"
        "Rule 2 of `split` is cited as `split.2`. `x[]` is a list. `@meta` gives a type and no "
        "data (G4).\n`@inplace(x)` may be asked to overwrite x (T9), and `@view(x)` may share its "
        "storage (T10).\n`|tensor` may arrive as a tensor (T4). A gradient op takes the float and "
        "complex dtypes of its op.\n");
    const char *family = NULL;
    for (size_t i = 0; i < tc_op_count(); i++) {
        const tc_op *op = tc_op_at(i);
        if (tc_op_family(op) != family)
            printf("\n## Family: %s\n", family = tc_op_family(op));
        if (!op->forward)
            print_page_entry(arena, op);
    }
}

/* ---- JSON ---- */

static cJSON *append_object(cJSON *array, const char *name) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    cJSON_AddStringToObject(object, "name", name);
    return object;
}

static void add_ports(cJSON *object, const char *key, const tc_port *ports) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (; ports->name; ports++) {
        cJSON *port = append_object(array, ports->name);
        cJSON_AddBoolToObject(port, "list", (ports->flags & TC_LIST) != 0);
        cJSON_AddBoolToObject(port, "optional", (ports->flags & TC_OPTIONAL) != 0);
        cJSON_AddBoolToObject(port, "meta", (ports->flags & TC_META) != 0);
        if (ports->flags & TC_NO_GRAD)
            cJSON_AddTrueToObject(port, "no_grad");
        if (ports->flags & TC_OPAQUE)
            cJSON_AddTrueToObject(port, "opaque");
        if (ports->like)
            cJSON_AddStringToObject(port, "like", ports->like);
        if (ports->inplace)
            cJSON_AddStringToObject(port, "inplace", ports->inplace);
        if (ports->view)
            cJSON_AddStringToObject(port, "view", ports->view);
        if (ports->lod)
            cJSON_AddStringToObject(port, "lod", ports->lod);
    }
}

static void add_op(tc_arena *arena, cJSON *ops, const tc_op *op) {
    cJSON *object = append_object(ops, op->name);
    cJSON_AddBoolToObject(object, "grad", tc_op_has_gradient(op));
    cJSON_AddBoolToObject(object, "second_derivative", tc_op_has_second_derivative(op));
    cJSON_AddStringToObject(object, "family", tc_op_family(op));
    cJSON_AddBoolToObject(object, "composed", op->compose != NULL);
    add_ports(object, "inputs", op->inputs);
    cJSON *attrs = cJSON_AddArrayToObject(object, "attrs");
    for (const tc_attr_spec *spec = op->attrs; spec->name; spec++) {
        cJSON *attr = append_object(attrs, spec->name);
        cJSON_AddStringToObject(attr, "type", attr_type(spec));
        cJSON_AddBoolToObject(attr, "tensor", (spec->flags & TC_AS_TENSOR) != 0);
        if (!(spec->flags & TC_REQUIRED))
            cJSON_AddRawToObject(attr, "default", attr_default(arena, spec));
    }
    add_ports(object, "outputs", op->outputs);
    cJSON *dtypes = cJSON_AddArrayToObject(object, "dtypes");
    for (int dtype = 0; dtype < TC_DTYPE_COUNT; dtype++)
        if (op->dtypes & TC_ONLY(dtype))
            cJSON_AddItemToArray(dtypes, cJSON_CreateString(tc_dtype_name((tc_dtype)dtype)));
    if (op->vjp.op) {
        cJSON *vjp = cJSON_AddObjectToObject(object, "vjp");
        cJSON_AddStringToObject(vjp, "op", op->vjp.op);
        add_ports(vjp, "inputs", op->vjp.inputs);
    }
    cJSON_AddItemToObject(object, "rules",
                          cJSON_CreateStringArray(op->rules, tc_op_rule_count(op)));
}

static int print_json(tc_arena *arena) {
    cJSON *ops = cJSON_CreateArray();
    for (size_t i = 0; i < tc_op_count(); i++)
        if (!tc_op_at(i)->forward)
            add_op(arena, ops, tc_op_at(i));
    char *text = cJSON_Print(ops);
    cJSON_Delete(ops);
    if (!text)
        return tc_complain(TC_EXIT_NOTHING, "out of memory");
    puts(text);
    cJSON_free(text);
    return TC_EXIT_PASSED;
}

int tc_ops_command(tc_command *command) {
    if (command->json)
        return print_json(command->arena);
    if (command->markdown)
        print_page(command->arena);
    for (size_t i = 0; i < tc_op_count() && !command->markdown; i++)
        print_signature(command->arena, tc_op_at(i));
    return TC_EXIT_PASSED;
}

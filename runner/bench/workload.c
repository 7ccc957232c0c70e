#include "bench/workload.h"

#include <tc/table.h>

#include <string.h>

enum { MAX_BATCHES = 256, MAX_GRAPH_ELEMENTS = 4096 };
static const double max_bytes = 0x1p33;

/* ---- What can be timed. Each gives NULL, or what is in the way. ---- */

static const char *obstacle_in_values(const tc_workload *w) {
    const tc_values *values = &w->loaded.program.values;
    double bytes = 0;
    for (int32_t id = 0; id < values->count; id++) {
        const tc_value *value = values->items[id];
        const tc_type *type = &value->tensor.type;
        if (!tc_type_is_known(type))
            return "a shape depends on data";
        if (tc_numel(type) == 0 && !value->opaque)
            return "a tensor is empty";
        if (value->source && value->source->layout != TC_LAYOUT_DENSE)
            return "a tensor is not dense";
        if (w->kind == TC_TIMES_GRAPH && tc_numel(type) > MAX_GRAPH_ELEMENTS)
            return "a tensor of a graph has at most 4,096 elements";
        bytes += (double)tc_bytes(type) * (type->dtype == TC_INT64 ? (double)w->batches : 1);
    }
    return bytes > max_bytes ? "its tensors and outputs pass the limit of 8 GiB" : NULL;
}

static bool is_plain_call(const tc_step *step) {
    for (int32_t i = 0; step->call && i < step->call->attr_count; i++)
        if (!tc_attr_is_known(step->call->attrs[i]))
            return false;
    return step->call && !step->error &&
           !(tc_op_find(step->call->op)->traits & (TC_MANY_ANSWERS | TC_RANDOM));
}

static const char *obstacle_to_call(const tc_program *program) {
    if (program->step_count != 1 + program->steps[0].parts)
        return "it has more than one step, and neither a table nor a `backward`";
    return is_plain_call(program->steps)
               ? NULL
               : "a timed call is valid, has one right answer, and has no tensor as an attribute";
}

static const char *obstacle_to_graph(const tc_program *program) {
    const tc_step *pass = tc_result_step(program);
    for (const tc_step *step = program->steps; step < pass; step++)
        if (!is_plain_call(step) || step->parts || step->call->inplace || step->no_grad)
            return "a graph is made of valid calls that record, none composed or in place";
    const tc_backward *backward = pass->backward;
    int64_t later_steps = program->step_count - (pass - program->steps) - 1 - pass->parts;
    bool is_plain = pass->action == TC_DO_BACKWARD && !pass->error && !backward->retain_graph &&
                    !backward->create_graph && backward->leaves.count > 0;
    /* The loader adds a last step that releases everything. */
    return is_plain && later_steps <= 1 &&
                   program->steps[program->step_count - 1].action == TC_DO_RELEASE
               ? NULL
               : "a graph ends with one plain `backward` that reaches a leaf, in the eager mode";
}

static bool is_call_of(const tc_step *step, const char *op) {
    return is_plain_call(step) && strcmp(step->call->op, op) == 0;
}

static bool is_given(const tc_input *input) {
    for (int32_t i = 0; i < input->count; i++)
        if (!tc_value_of(input->tensors[i])->source)
            return false;
    return true;
}

static bool draws_keys(const tc_tensor *ids, int64_t keys) {
    const tc_source *source = tc_value_of(ids)->source;
    const tc_fill *fill = &source->fill;
    bool is_zipf = fill->kind == TC_FILL_ZIPF && fill->integers[0] <= keys;
    bool is_uniform =
        fill->kind == TC_FILL_INTEGERS && fill->integers[0] >= 1 && fill->integers[1] <= keys;
    return !source->data && fill->zeros == 0 && fill->stride <= 1 && (is_zipf || is_uniform);
}

static const char *obstacle_to_slots(const tc_call *pull, const tc_call *push, int64_t keys) {
    const tc_input *ids = tc_call_list(pull, "ids");
    const tc_input *pushed = tc_call_list(push, "ids");
    if (!is_given(ids) || !is_given(tc_call_list(push, "out_grad")))
        return "ids and gradients are tensors of the case";
    for (int32_t slot = 0; slot < ids->count; slot++) {
        int64_t size = TC_SLOT_EMBEDX + pull->table->config.embedx_dim;
        if (pushed->count != ids->count || pushed->tensors[slot] != ids->tensors[slot])
            return "the push takes the ids of the pull";
        if (tc_call_attr(pull, "size")->ints[slot] != size ||
            tc_call_attr(push, "size")->ints[slot] != size || size == TC_SLOT_EMBEDX)
            return "every slot has all of embedx, which is not empty";
        if (!draws_keys(ids->tensors[slot], keys))
            return "ids are `integers` or `zipf`, from 1 to the number of keys";
    }
    return NULL;
}

/* An embedding can stand for such a table: key k is its row k. */
static const char *obstacle_to_table(const tc_program *program) {
    const tc_step *steps = program->steps;
    const tc_values *operands = &steps[TC_CREATE_STEP].operands;
    if (program->step_count != TC_TABLE_STEPS || operands->count != 3 ||
        !is_call_of(&steps[TC_PULL_STEP], "pull_gpups_sparse") ||
        !is_call_of(&steps[TC_PUSH_STEP], "push_gpups_sparse"))
        return "a `create_table` with keys and rows is followed by one pull and one push";
    const tc_source *keys = operands->items[1]->source;
    const tc_source *rows = operands->items[2]->source;
    if (keys->data || keys->fill.kind != TC_FILL_IOTA || keys->fill.integers[0] != 1 ||
        keys->fill.stride > 1 || keys->fill.zeros > 0)
        return "its keys are an `iota` from 1";
    if (rows->data || rows->fill.kind != TC_FILL_UNIFORM || rows->fill.reals[0] <= 0 ||
        rows->fill.zeros > 0)
        return "its rows are `uniform` and positive, so that each has its embedx";
    return obstacle_to_slots(steps[TC_PULL_STEP].call, steps[TC_PUSH_STEP].call,
                             tc_numel(&operands->items[1]->tensor.type));
}

static const char *obstacle_to_timing(const tc_workload *w) {
    const tc_program *program = &w->loaded.program;
    if (program->period || w->loaded.pin_count)
        return "a workload has no period and no pins";
    const char *obstacle = w->kind == TC_TIMES_CALL    ? obstacle_to_call(program)
                           : w->kind == TC_TIMES_TABLE ? obstacle_to_table(program)
                                                       : obstacle_to_graph(program);
    return obstacle ? obstacle : obstacle_in_values(w);
}

/* ---- The amount of work ---- */

static double count_of(const tc_tensor *tensor) {
    return (double)tc_numel(&tensor->type);
}

/* The multiply-adds of a product, or 0 for another op. A gradient has them once for each input. */
static double products_of(const tc_step *step) {
    const tc_call *call = step->call;
    const tc_op *op = tc_op_find(call->op);
    const char *name = (op->forward ? op->forward : op)->name;
    bool is_matmul = strcmp(name, "matmul") == 0;
    if (!is_matmul && strcmp(name, "conv2d") != 0 && strcmp(name, "depthwise_conv2d") != 0)
        return 0;
    double results = op->forward ? 2 * count_of(tc_call_tensor(call, "out_grad"))
                                 : count_of(&step->outputs.items[0]->tensor);
    const tc_type *type = &tc_call_tensor(call, is_matmul ? "x" : "filter")->type;
    if (!is_matmul)
        return results * (double)tc_extent(type, 1, type->rank);
    bool transposed = type->rank > 1 && tc_call_int(call, "transpose_x");
    return results * (double)type->shape[type->rank - 1 - transposed];
}

/* Each input is read once, and each output written once. */
static double traffic_of(const tc_step *step) {
    const tc_call *call = step->call;
    const tc_op *op = tc_op_find(call->op);
    size_t bytes = 0;
    for (int32_t i = 0; i < call->input_count; i++)
        for (int32_t j = 0; j < call->inputs[i].count && !(op->inputs[i].flags & TC_META); j++)
            bytes += tc_bytes(&call->inputs[i].tensors[j]->type);
    for (int32_t i = 0; i < step->outputs.count; i++)
        bytes += tc_bytes(&step->outputs.items[i]->tensor.type);
    return (double)bytes;
}

static void weigh(tc_workload *w) {
    const tc_step *step = tc_result_step(&w->loaded.program);
    if (w->kind == TC_TIMES_GRAPH) {
        w->unit = TC_NODES;
        w->amount = (double)(step - w->loaded.program.steps);
    } else if (w->kind == TC_TIMES_TABLE) {
        const tc_input *ids = tc_call_list(step->call, "ids");
        w->unit = TC_IDS;
        for (int32_t slot = 0; slot < ids->count; slot++)
            w->amount += count_of(ids->tensors[slot]);
    } else {
        w->unit = products_of(step) > 0 ? TC_FLOPS : TC_BYTES;
        w->amount = w->unit == TC_FLOPS ? 2 * products_of(step) : traffic_of(step);
    }
}

/* ---- Reading ---- */

static tc_status read_bench(tc_workload *w, tc_error *error) {
    const tc_json *bench = w->loaded.bench;
    const tc_json *group;
    if (!bench)
        return tc_json_fail(w->loaded.entry->json, error, "\"bench\" cannot be switched off");
    TC_TRY(tc_json_keys(bench, TC_KEYS("group", "batches", "judged"), error));
    TC_TRY(tc_json_require(bench, "group", &group, error));
    TC_TRY(tc_json_string(group, &w->group, error));
    TC_TRY(tc_json_integer(tc_json_get(bench, "batches"), 1,
                           w->kind == TC_TIMES_TABLE ? MAX_BATCHES : 1, &w->batches, error));
    const char *obstacle = obstacle_to_timing(w);
    if (obstacle)
        return tc_json_fail(bench, error, "this cannot be timed: %s", obstacle);
    int64_t judged = tc_result_step(&w->loaded.program)->outputs.count;
    TC_TRY(tc_json_integer(tc_json_get(bench, "judged"), 1, judged, &judged, error));
    w->judged = (int32_t)judged;
    return TC_OK;
}

tc_status tc_load_workload(const tc_entry *entry, tc_arena *arena, tc_workload *w,
                           tc_error *error) {
    *w = (tc_workload){.batches = 1};
    TC_TRY(tc_load_case(entry, arena, &w->loaded, error));
    const tc_program *program = &w->loaded.program;
    w->kind = tc_workload_kind_of(program);
    if (read_bench(w, error) != TC_OK) {
        tc_blame_case(&w->loaded, NULL, error);
        return TC_FAILED;
    }
    for (int32_t id = 0; id < program->values.count; id++) {
        const tc_value *value = program->values.items[id];
        if (value->source && tc_dtype_is_inexact(value->tensor.type.dtype))
            ((tc_source *)value->source)->fill.period = TC_WORKLOAD_PERIOD;
    }
    weigh(w);
    return TC_OK;
}

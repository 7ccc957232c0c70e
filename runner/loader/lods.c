/* Reads LoDs, and follows them through a case's calls (rule T12). */
#include "loader/builder.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_SEQUENCES = 1 << 20 };

static int ascending(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* {"sequences": n} cuts the rows at n - 1 random places. */
static tc_status draw_lod(tc_builder *b, const tc_json *json, uint64_t seed, tc_tensor *tensor) {
    const tc_json *count;
    int64_t sequences = 0;
    TC_TRY(tc_json_keys(json, TC_KEYS("sequences"), b->error));
    TC_TRY(tc_json_require(json, "sequences", &count, b->error));
    TC_TRY(tc_json_integer(count, 1, MAX_SEQUENCES, &sequences, b->error));
    if (tc_count_elements(b, sequences) != TC_OK)
        return tc_json_fail(count, b->error, "%s", b->error->message);
    int64_t *lod = TC_NEW(b->arena, int64_t, sequences + 1);
    lod[sequences] = tensor->type.shape[0];
    tc_fill cuts = {TC_FILL_INTEGERS, .seed = ~seed, .integers = {0, lod[sequences]}};
    tc_fill_range(&cuts, TC_INT64, 0, sequences - 1, lod + 1);
    qsort(lod + 1, (size_t)sequences - 1, sizeof *lod, ascending);
    tensor->lod = lod;
    tensor->lod_count = sequences + 1;
    return TC_OK;
}

tc_status tc_read_lod(tc_builder *b, const tc_json *json, uint64_t seed, tc_tensor *tensor) {
    if (!json)
        return TC_OK;
    if (tensor->type.rank == 0)
        return tc_json_fail(json, b->error, "a 0-D tensor has no LoD");
    if (json->kind == TC_JSON_OBJECT)
        return draw_lod(b, json, seed, tensor);
    TC_TRY(tc_json_expect(json, TC_JSON_ARRAY, b->error));
    if (json->count == 1 && json->items[0].kind == TC_JSON_ARRAY)
        json = json->items; /* as Paddle writes one level */
    int64_t rows = tensor->type.shape[0];
    int64_t *lod = TC_NEW(b->arena, int64_t, json->count);
    for (int32_t i = 0; i < json->count; i++)
        TC_TRY(
            tc_json_integer(&json->items[i], i ? lod[i - 1] : 0, i ? rows : 0, &lod[i], b->error));
    if (json->count == 0 || lod[json->count - 1] != rows)
        return tc_json_fail(json, b->error,
                            "a LoD is one level of offsets, from 0 to the %" PRId64 " rows", rows);
    tensor->lod = lod;
    tensor->lod_count = json->count;
    return TC_OK;
}

static bool some_input_may_have_lod(const tc_call *call) {
    for (int32_t i = 0; i < call->input_count; i++)
        for (int32_t j = 0; j < call->inputs[i].count; j++)
            if (tc_may_have_lod(call->inputs[i].tensors[j]))
                return true;
    return false;
}

void tc_pass_on_lods(const tc_call *call, tc_value *const *outputs) {
    bool may_spread = some_input_may_have_lod(call);
    for (int32_t i = 0; i < call->output_count; i++) {
        const tc_tensor *target = tc_inplace_target(call, i);
        const tc_tensor *from = target ? target : tc_lod_source(call, i);
        tc_tensor *output = &outputs[i]->tensor;
        if (!from || (from->lod && from->type.shape[0] != output->type.shape[0])) {
            tc_symbol_of(output)->lod_is_open = may_spread;
            continue;
        }
        output->lod = from->lod;
        output->lod_count = from->lod_count;
        tc_symbol_of(output)->lod_is_open = tc_symbol_of(from)->lod_is_open;
    }
}

tc_status tc_check_lods(const tc_call *call, tc_error *error) {
    const tc_port *ports = tc_op_find(call->op)->inputs;
    for (int32_t i = 0; i < call->input_count; i++) {
        for (int32_t j = 0; j < call->inputs[i].count && (ports[i].flags & TC_READS_LOD); j++) {
            const tc_symbol *input = tc_symbol_of(call->inputs[i].tensors[j]);
            if (input->lod_is_open)
                return tc_fail(error,
                               "%s reads the LoD of %s, which a backend may or may not pass on "
                               "to it (rule T12)",
                               call->op, input->value.name);
        }
    }
    return TC_OK;
}

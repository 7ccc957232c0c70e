/* What a case tests. */
#include "coverage/survey.h"

#include <tc/compose.h>
#include <tc/rules.h>

#include <math.h>
#include <string.h>

static unsigned shape_kinds_of(const tc_type *type) {
    int64_t last = type->rank ? type->shape[type->rank - 1] : 0;
    return (type->rank == 0) << SCALAR | (tc_numel(type) == 0) << EMPTY |
           (type->rank == TC_MAX_RANK) << RANK_9 | (last > 32 && last % 2) << TAIL |
           (tc_numel(type) > 65536) << LARGE | (last > 1 && tc_numel(type) / last > 65535) << TALL;
}

static unsigned placement_kinds_of(const tc_value *value) {
    tc_layout layout = value->source ? value->source->layout : TC_LAYOUT_DENSE;
    return (layout == TC_LAYOUT_MISALIGNED) << MISALIGNED |
           (layout > TC_LAYOUT_MISALIGNED && value->tensor.type.rank > 1) << STRIDED |
           (value->source && !tc_type_is_known(&value->declared)) << UNKNOWN;
}

/* A vector is only if it is stepped. */
static bool is_strided(const tc_value *value) {
    return (placement_kinds_of(value) >> STRIDED & 1) ||
           (value->source && value->source->layout == TC_LAYOUT_STEPPED &&
            tc_numel(&value->tensor.type) > 1);
}

/* Gives the kinds of value in a tensor, and adds its kinds of data to *data. */
static unsigned value_kinds_of(const tc_tensor *tensor, unsigned *data) {
    const tc_dtype_info *dtype = &tc_dtype_table[tensor->type.dtype];
    int64_t count = tc_numel(&tensor->type) * (dtype->kind == TC_KIND_COMPLEX ? 2 : 1);
    double least_normal = dtype->precision ? ldexp(1, 1 - dtype->max_exponent) : 0;
    double extreme = dtype->precision ? ldexp(1, dtype->max_exponent) : INFINITY;
    double exact = dtype->size == 8 ? 0x1p53 : 0x1p24;
    double sum = 0;
    double squares = 0;
    double largest = 0;
    unsigned kinds = 0;
    for (int64_t i = 0; i < count; i++) {
        double x = tc_part_as_double(tensor->type.dtype, tensor->memory, i);
        kinds |= (isnan(x) != 0) << NAN_VALUE | (isinf(x) != 0) << INFINITE |
                 (x == 0 && signbit(x)) << MINUS_ZERO |
                 (x != 0 && fabs(x) < least_normal) << SUBNORMAL |
                 (isfinite(x) && fabs(x) >= extreme) << EXTREME |
                 (dtype->kind == TC_KIND_INTEGER && fabs(x) > exact) << BIG_INTEGER;
        sum += x;
        squares += x * x;
        largest = fmax(largest, fabs(x));
    }
    double mean = fabs(sum) / (double)(count ? count : 1);
    bool narrow = 256 * (squares / (double)(count ? count : 1) - mean * mean) <= mean * mean;
    *data |= (largest > 0 && largest < 1.0 / 64) << NEAR_ZERO | (count > 1 && mean >= 16 && narrow)
                                                                    << LARGE_MEAN;
    return kinds;
}

static void observe_tensors(tc_survey *s, const tc_observation *o) {
    const tc_call *given = o->loaded->program.steps[o->step].call;
    tc_dtype dtype = tc_call_dtype(o->call);
    unsigned shapes = 0;
    unsigned values = 0;
    for (int32_t i = 0; i < o->call->input_count; i++) {
        tc_tick(s, o->call->inputs[i].count >= 200 && !o->refused_by, MANY);
        for (int32_t j = 0; j < o->call->inputs[i].count; j++) {
            const tc_tensor *tensor = o->call->inputs[i].tensors[j];
            if (tc_value_of(given->inputs[i].tensors[j])->opaque)
                continue;
            shapes |= shape_kinds_of(&tensor->type) |
                      placement_kinds_of(tc_value_of(given->inputs[i].tensors[j]));
            if (i == 0 && (tc_op_find(o->call->op)->traits & TC_FIXED_RANK)) /* maybe vectors */
                shapes |= is_strided(tc_value_of(given->inputs[i].tensors[j])) << STRIDED;
            unsigned kinds = value_kinds_of(tensor, &s->data_kinds[o->step]);
            values |= tensor->type.dtype == dtype ? kinds : 0;
        }
    }
    /* The rows of a table are no input, so their width shows only in the outputs. */
    unsigned traits = tc_op_find(o->call->op)->traits;
    bool on_table = traits & TC_ON_TABLE;
    if (traits & TC_COLUMNS) /* which lie in memory as vectors do */
        shapes |=
            shape_kinds_of(&(tc_type){dtype, 1, {tc_numel(&o->call->inputs->tensors[0]->type)}});
    unsigned from_outputs = o->call->input_count && !(traits & TC_ONE_ELEMENT_INPUTS)
                                ? 1U << RANK_9 | 1U << TALL | on_table << TAIL
                                : ~0U;
    for (int32_t i = 0; i < o->outputs.count; i++) {
        const tc_tensor *tensor = &o->outputs.items[i]->tensor;
        if (o->loaded->program.steps[o->step].outputs.items[i]->opaque)
            continue;
        shapes |= shape_kinds_of(&tensor->type) & from_outputs;
        values |= o->call->input_count ? 0 : value_kinds_of(tensor, &s->data_kinds[o->step]);
    }
    tc_tick(s, o->outputs.count >= 200, MANY);
    /* Where a 0-D input is refused, that refusal is the case for it. */
    for (int kind = 0; kind < SHAPE_KINDS; kind++)
        tc_tick(s, (shapes >> kind & 1) && (!o->refused_by || kind == SCALAR), "%s",
                shape_kinds[kind]);
    tc_tick(s, (shapes >> TAIL & 1) && !o->refused_by, IN_DTYPE, shape_kinds[TAIL],
            tc_dtype_name(dtype));
    /* A single number may be refused for what it is, as a bound of `arange` is for being NaN. */
    for (int kind = 0; kind < VALUE_KINDS; kind++)
        tc_tick(s, (values >> kind & 1) && (!o->refused_by || (traits & TC_ONE_ELEMENT_INPUTS)),
                IN_DTYPE, value_kinds[kind], tc_dtype_name(dtype));
}

/* What a cached plan, an alias or a shortcut gets wrong. */
static void observe_arguments(tc_survey *s, const tc_call *call) {
    const tc_tensor *first = NULL;
    const tc_tensor *previous = NULL;
    for (int32_t i = 0; i < call->input_count; i++) {
        tc_tick(s, true, OPTIONAL, call->inputs[i].count ? "with" : "without",
                call->inputs[i].name);
        for (int32_t j = 0; j < call->inputs[i].count; j++) {
            const tc_tensor *tensor = call->inputs[i].tensors[j];
            tc_tick(s, tensor->lod_count == 2 && tensor->lod[1] == 0, ONE_EMPTY_SEQUENCE);
            tc_tick(s, tensor == first || tensor == previous, TWICE);
            first = first ? first : tensor;
            previous = tensor;
        }
    }
    for (int32_t i = 0; call->inplace && i < call->output_count; i++) {
        const tc_tensor *target = tc_inplace_target(call, i);
        tc_tick(s, target && is_strided(tc_value_of(target)), STRIDED_TARGET);
    }
    if (!first || first->type.rank == 0)
        return;
    tc_type row = first->type;
    row.shape[0] = TC_UNKNOWN_DIM;
    const char *key = tc_format(s->arena, "%s %s", call->op, tc_type_text(s->arena, &row));
    const tc_tensor *before = tc_names_get(&s->batches, key);
    tc_tick(s, before && before->type.shape[0] < first->type.shape[0], LARGER_BATCH);
    tc_names_put(&s->batches, key, (void *)first);
}

static bool is_past_thresholds(const tc_observation *o) {
    const tc_input *first = o->call->inputs;
    if (o->call->input_count && first->count &&
        tc_numel(&first->tensors[0]->type) > PAST_THRESHOLDS)
        return true;
    return o->outputs.count && tc_numel(&o->outputs.items[0]->tensor.type) > PAST_THRESHOLDS;
}

static void observe_attrs(tc_survey *s, const tc_op *op, const tc_observation *o) {
    const tc_call *call = o->call;
    for (int32_t i = 0; i < call->attr_count; i++) {
        const tc_attr *attr = call->attrs[i];
        bool negative = false;
        for (int32_t j = 0; attr->ints && j < attr->count; j++)
            negative = negative || attr->ints[j] < 0;
        bool changed = !tc_attr_is_default(attr, &op->attrs[i]);
        tc_tick(s, attr->kind == TC_ATTR_STRING, CHOICE, attr->name, attr->text);
        tc_tick(s, changed && tc_attr_is_known(attr), ATTRIBUTE, attr->name);
        tc_tick(s, changed && is_past_thresholds(o), LARGE_ATTRIBUTE, attr->name);
        tc_tick(s, !tc_attr_is_known(attr), AS_TENSOR, attr->name);
        tc_tick(s, negative, NEGATIVE, attr->name);
    }
}

static bool is_sweep(const tc_call *call) {
    const tc_tensor *x =
        call->input_count && call->inputs[0].count ? call->inputs[0].tensors[0] : NULL;
    const tc_source *source = x ? tc_value_of(x)->source : NULL;
    return source && !source->data && source->fill.kind == TC_FILL_PATTERNS &&
           source->fill.zeros == 0 && tc_numel(&x->type) > UINT16_MAX;
}

static void observe_sweep(tc_survey *s, const tc_observation *o) {
    const tc_call *call = o->loaded->program.steps[o->step].call;
    if (!is_sweep(call) || o->outputs.count == 0)
        return;
    const char *from = tc_dtype_name(call->inputs[0].tensors[0]->type.dtype);
    tc_tick(s, true, SWEEP, from);
    tc_tick(s, true, SWEEP_TO, from, tc_dtype_name(o->outputs.items[0]->tensor.type.dtype));
    tc_tick(s, o->loaded->notes[o->step].differentiated, SWEEP_GRADIENT, from);
}

static void observe_gradient(tc_survey *s, const tc_op *op, const tc_observation *o) {
    const tc_step *step = &o->loaded->program.steps[o->step];
    bool differentiated = false;
    bool unused = false;
    for (int32_t i = o->step; i <= o->step + step->parts; i++) {
        differentiated = differentiated || o->loaded->notes[i].differentiated;
        unused = unused || o->loaded->notes[i].unused_outputs ||
                 (i > o->step && !o->loaded->notes[i].differentiated);
    }
    if (!differentiated)
        return;
    tc_tick(s, true, GRADIENT, tc_dtype_name(tc_call_dtype(step->call)));
    tc_tick(s, unused, UNUSED_OUTPUTS);
    tc_tick_rule(s, tc_format(s->arena, "%s.%d", op->name, op->vjp.rule));
    for (int32_t i = 0; i < step->call->input_count; i++)
        for (int32_t j = 0; j < step->call->inputs[i].count; j++)
            tc_tick(s, !tc_value_of(step->call->inputs[i].tensors[j])->needs_gradient,
                    STOPPED_INPUTS);
}

/* True if under 10% of the first output would pass without having been updated. */
static bool shows_the_update(const tc_observation *o) {
    const tc_input *before = o->call->inputs;
    int64_t elements = 0;
    int64_t moved = 0;
    for (int32_t i = 0; i < before->count; i++) {
        elements += tc_numel(&before->tensors[i]->type);
        moved += tc_compare(o->outputs.items[i], before->tensors[i]->memory, NULL).wrong;
    }
    return 10 * (elements - moved) < elements;
}

/* A gradient is as near zero, or as short, as the forward call that it comes from. */
static void observe_sharpness(tc_survey *s, const tc_observation *o) {
    int32_t forward = o->loaded->notes[o->step].forward;
    if ((tc_op_find(o->call->op)->traits & TC_UPDATES) && !shows_the_update(o))
        return;
    s->data_kinds[o->step] |= 1U << ANY_DATA |
                              (o->outputs.terms >= 2 && o->outputs.terms <= 8) << SHORT_SUM |
                              (o->outputs.terms > PAST_THRESHOLDS) << LONG_SUM;
    int64_t elements = 0;
    int64_t blunt = 0;
    for (int32_t i = 0; i < o->outputs.count; i++) {
        const tc_array *output = o->outputs.items[i];
        elements += o->call->wanted[i] ? tc_numel(&output->tensor.type) : 0;
        blunt += tc_compare(output, output->tensor.memory, NULL).blunt;
    }
    for (int kind = 0; kind < DATA_KINDS; kind++)
        tc_tick(s,
                10 * blunt < elements &&
                    (s->data_kinds[forward < 0 ? o->step : forward] >> kind & 1),
                SHARP, tc_dtype_name(tc_call_dtype(o->call)), data_kinds[kind]);
}

static void observe(void *context, const tc_observation *o) {
    tc_survey *s = context;
    const tc_op *op = tc_op_find(o->call->op);
    const tc_json *covers = o->loaded->covers;
    s->subject = op->name;
    observe_tensors(s, o);
    /* A case covers an op's rule only if it calls that op. */
    for (int32_t i = 0; covers && i < covers->count; i++) {
        const char *rule = covers->items[i].text;
        size_t length = strcspn(rule, ".");
        if (!rule[length] || (strncmp(rule, op->name, length) == 0 && !op->name[length]))
            tc_tick_rule(s, rule);
    }
    if (o->refused_by) {
        tc_tick_rule(s, o->refused_by);
        return;
    }
    tc_tick_rule(s, tc_op_result_rule(op, s->arena));
    tc_tick(s, !tc_needs_promotion(o->call), DTYPE, tc_dtype_name(tc_call_dtype(o->call)));
    tc_tick(s, tc_needs_promotion(o->call), PROMOTION);
    tc_tick(s, o->call->inplace, IN_PLACE);
    tc_tick(s, o->loaded->program.misaligned_outputs, MISALIGNED_OUTPUTS);
    tc_tick(s, is_past_thresholds(o), PAST_SMALL);
    observe_attrs(s, op, o);
    observe_arguments(s, o->loaded->program.steps[o->step].call);
    observe_gradient(s, op, o);
    observe_sweep(s, o);
    if (op->traits & TC_ROUNDS)
        observe_sharpness(s, o);
}

/* A case with a period holds no tensor whole, so there are only types to look at. */
static void observe_huge_step(tc_survey *s, const tc_step *step) {
    s->subject = step->call->op;
    for (int32_t i = 0; i < step->call->input_count; i++)
        for (int32_t j = 0; j < step->call->inputs[i].count; j++)
            tc_tick(s, tc_numel(&step->call->inputs[i].tensors[j]->type) > INT32_MAX, PAST_32_BITS);
    for (int32_t i = 0; i < step->outputs.count; i++)
        tc_tick(s, tc_numel(&step->outputs.items[i]->tensor.type) > INT32_MAX, PAST_32_BITS);
}

tc_status tc_cover_case(tc_coverage *coverage, const tc_case *loaded, tc_error *error) {
    tc_arena arena = {0};
    tc_survey s = {coverage, &arena, .tier = loaded->entry->tier,
                   .data_kinds = TC_NEW(&arena, unsigned, loaded->program.step_count),
                   .batches = {&arena}};
    for (int32_t i = 0; i < loaded->program.step_count && loaded->program.period; i++)
        if (loaded->program.steps[i].call)
            observe_huge_step(&s, &loaded->program.steps[i]);
    tc_status status = tc_interpret(loaded, TC_PROFILE_STANDARD,
                                    loaded->program.period ? NULL : observe, &s, error);
    tc_arena_free(&arena);
    return status;
}

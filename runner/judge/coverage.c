#include "judge/coverage.h"

#include <tc/compose.h>
#include <tc/pieces.h>
#include <tc/rules.h>

#include <math.h>
#include <pthread.h>
#include <string.h>

/* Every demand and every observation is a phrase about an op, such as "concat: an empty tensor".
 * The gaps are the demands that were never observed. */
struct tc_coverage {
    pthread_mutex_t lock;
    tc_names seen;
};

/* The kinds of tensor that every op must meet. */
enum { SCALAR, EMPTY, RANK_9, TAIL, LARGE, TALL, MISALIGNED, STRIDED, UNKNOWN, SHAPE_KINDS };
static const char *const shape_kinds[SHAPE_KINDS] = {"a 0-D tensor",
                                                     "an empty tensor",
                                                     "rank 9",
                                                     "an odd last dimension above 32",
                                                     "over 65,536 elements",
                                                     "over 65,535 rows of several elements",
                                                     "a misaligned input",
                                                     "a strided input",
                                                     "unknown dimensions"};

enum { NAN_VALUE, INFINITE, MINUS_ZERO, SUBNORMAL, EXTREME, BIG_INTEGER, VALUE_KINDS };
static const char *const value_kinds[VALUE_KINDS] = {"NaN",
                                                     "Inf",
                                                     "-0",
                                                     "a subnormal",
                                                     "the largest magnitudes",
                                                     "an integer that no float of its size holds"};

/* The kinds of data on which a budget must be sharp. */
enum { ANY_DATA, NEAR_ZERO, LARGE_MEAN, SHORT_SUM, LONG_SUM, DATA_KINDS };
static const char *const data_kinds[DATA_KINDS] = {
    "any data", "near-zero data", "data with a large mean", "a short sum", "a long sum"};

/* Kernels change their algorithm with the size, and the one for large tensors forgets things. */
enum { PAST_THRESHOLDS = 4096 };

#define GAP "%s has no case for "
#define IN_DTYPE "%s in %s"
#define LARGE_ATTRIBUTE "`%s` away from its default on over 4,096 elements"
#define PAST_SMALL "over 4,096 elements"
#define LARGER_BATCH "a second call in one case that differs only in its larger first dimension"
#define TWICE "one tensor given twice"
#define STRIDED_TARGET "a strided tensor that is overwritten"
#define ONE_EMPTY_SEQUENCE "a single sequence that is empty"
#define PAST_32_BITS "over 2^31 elements"
#define MANY "200 tensors in a list"
#define MISALIGNED_OUTPUTS "misaligned outputs"
#define IN_PLACE "an in-place call"
#define PROMOTION "promotion"
#define UNUSED_OUTPUTS "a backward pass with unused outputs"
#define STOPPED_INPUTS "a backward pass with stopped inputs"
#define DTYPE "the dtype %s"
#define GRADIENT "a gradient in %s"
#define RULE "rule %s"
#define SHARP "under 10%% blunt in %s on %s"
#define ATTRIBUTE "`%s` away from its default"
#define CHOICE "`%s` as %s"
#define OPTIONAL "a call %s `%s`"
#define AS_TENSOR "`%s` as a tensor"
#define NEGATIVE "a negative `%s`"
#define SWEEP "every %s value"
#define SWEEP_TO "every %s value, to %s"
#define SWEEP_GRADIENT "a gradient at every %s value"

tc_coverage *tc_coverage_new(tc_arena *arena) {
    tc_coverage *coverage = TC_NEW(arena, tc_coverage, 1);
    pthread_mutex_init(&coverage->lock, NULL);
    coverage->seen.arena = arena;
    return coverage;
}

/* Observations are noted in `seen`. With `gaps` set, demands are looked up there instead. */
typedef struct survey {
    tc_coverage *coverage;
    tc_arena *arena;
    const char *subject;
    tc_text *gaps;
    size_t gap_count;
    unsigned *data_kinds; /* per step of the case: a bit per kind */
    tc_names batches;     /* the last first dimension of each op and kind of row in the case */
} survey;

TC_PRINTF(3, 4) static void tick(survey *s, bool applies, const char *format, ...) {
    if (!applies)
        return;
    tc_text phrase = {s->arena};
    va_list arguments;
    va_start(arguments, format);
    tc_text_printf(&phrase, GAP, s->subject);
    tc_text_vprintf(&phrase, format, arguments);
    va_end(arguments);
    tc_names *seen = &s->coverage->seen;
    pthread_mutex_lock(&s->coverage->lock);
    if (!tc_names_get(seen, phrase.data) && s->gaps) {
        tc_text_printf(s->gaps, "%s\n", phrase.data);
        s->gap_count++;
    } else if (!tc_names_get(seen, phrase.data)) {
        tc_names_put(seen, tc_format(seen->arena, "%s", phrase.data), seen);
    }
    pthread_mutex_unlock(&s->coverage->lock);
}

static void tick_rule(survey *s, const char *rule) {
    const char *subject = s->subject;
    s->subject = "the spec";
    tick(s, true, RULE, rule);
    s->subject = subject;
}

/* ---- Observing ---- */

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

static void observe_tensors(survey *s, const tc_observation *o) {
    const tc_call *given = o->loaded->program.steps[o->step].call;
    tc_dtype dtype = tc_call_dtype(o->call);
    unsigned shapes = 0;
    unsigned values = 0;
    for (int32_t i = 0; i < o->call->input_count; i++) {
        tick(s, o->call->inputs[i].count >= 200 && !o->refused_by, MANY);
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
    tick(s, o->outputs.count >= 200, MANY);
    /* Where a 0-D input is refused, that refusal is the case for it. */
    for (int kind = 0; kind < SHAPE_KINDS; kind++)
        tick(s, (shapes >> kind & 1) && (!o->refused_by || kind == SCALAR), "%s",
             shape_kinds[kind]);
    tick(s, (shapes >> TAIL & 1) && !o->refused_by, IN_DTYPE, shape_kinds[TAIL],
         tc_dtype_name(dtype));
    /* A single number may be refused for what it is, as a bound of `arange` is for being NaN. */
    for (int kind = 0; kind < VALUE_KINDS; kind++)
        tick(s, (values >> kind & 1) && (!o->refused_by || (traits & TC_ONE_ELEMENT_INPUTS)),
             IN_DTYPE, value_kinds[kind], tc_dtype_name(dtype));
}

/* What a cached plan, an alias or a shortcut gets wrong. */
static void observe_arguments(survey *s, const tc_call *call) {
    const tc_tensor *first = NULL;
    const tc_tensor *previous = NULL;
    for (int32_t i = 0; i < call->input_count; i++) {
        tick(s, true, OPTIONAL, call->inputs[i].count ? "with" : "without", call->inputs[i].name);
        for (int32_t j = 0; j < call->inputs[i].count; j++) {
            const tc_tensor *tensor = call->inputs[i].tensors[j];
            tick(s, tensor->lod_count == 2 && tensor->lod[1] == 0, ONE_EMPTY_SEQUENCE);
            tick(s, tensor == first || tensor == previous, TWICE);
            first = first ? first : tensor;
            previous = tensor;
        }
    }
    for (int32_t i = 0; call->inplace && i < call->output_count; i++) {
        const tc_tensor *target = tc_inplace_target(call, i);
        tick(s, target && is_strided(tc_value_of(target)), STRIDED_TARGET);
    }
    if (!first || first->type.rank == 0)
        return;
    tc_type row = first->type;
    row.shape[0] = TC_UNKNOWN_DIM;
    const char *key = tc_format(s->arena, "%s %s", call->op, tc_type_text(s->arena, &row));
    const tc_tensor *before = tc_names_get(&s->batches, key);
    tick(s, before && before->type.shape[0] < first->type.shape[0], LARGER_BATCH);
    tc_names_put(&s->batches, key, (void *)first);
}

static bool is_past_thresholds(const tc_observation *o) {
    const tc_input *first = o->call->inputs;
    if (o->call->input_count && first->count &&
        tc_numel(&first->tensors[0]->type) > PAST_THRESHOLDS)
        return true;
    return o->outputs.count && tc_numel(&o->outputs.items[0]->tensor.type) > PAST_THRESHOLDS;
}

static void observe_attrs(survey *s, const tc_op *op, const tc_observation *o) {
    const tc_call *call = o->call;
    for (int32_t i = 0; i < call->attr_count; i++) {
        const tc_attr *attr = call->attrs[i];
        bool negative = false;
        for (int32_t j = 0; attr->ints && j < attr->count; j++)
            negative = negative || attr->ints[j] < 0;
        bool changed = !tc_attr_is_default(attr, &op->attrs[i]);
        tick(s, attr->kind == TC_ATTR_STRING, CHOICE, attr->name, attr->text);
        tick(s, changed && tc_attr_is_known(attr), ATTRIBUTE, attr->name);
        tick(s, changed && is_past_thresholds(o), LARGE_ATTRIBUTE, attr->name);
        tick(s, !tc_attr_is_known(attr), AS_TENSOR, attr->name);
        tick(s, negative, NEGATIVE, attr->name);
    }
}

static bool is_sweep(const tc_call *call) {
    const tc_tensor *x =
        call->input_count && call->inputs[0].count ? call->inputs[0].tensors[0] : NULL;
    const tc_source *source = x ? tc_value_of(x)->source : NULL;
    return source && !source->data && source->fill.kind == TC_FILL_PATTERNS &&
           source->fill.zeros == 0 && tc_numel(&x->type) > UINT16_MAX;
}

static void observe_sweep(survey *s, const tc_observation *o) {
    const tc_call *call = o->loaded->program.steps[o->step].call;
    if (!is_sweep(call) || o->outputs.count == 0)
        return;
    const char *from = tc_dtype_name(call->inputs[0].tensors[0]->type.dtype);
    tick(s, true, SWEEP, from);
    tick(s, true, SWEEP_TO, from, tc_dtype_name(o->outputs.items[0]->tensor.type.dtype));
    tick(s, o->loaded->notes[o->step].differentiated, SWEEP_GRADIENT, from);
}

static void observe_gradient(survey *s, const tc_op *op, const tc_observation *o) {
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
    tick(s, true, GRADIENT, tc_dtype_name(tc_call_dtype(step->call)));
    tick(s, unused, UNUSED_OUTPUTS);
    tick_rule(s, tc_format(s->arena, "%s.%d", op->name, op->vjp.rule));
    for (int32_t i = 0; i < step->call->input_count; i++)
        for (int32_t j = 0; j < step->call->inputs[i].count; j++)
            tick(s, !tc_value_of(step->call->inputs[i].tensors[j])->needs_gradient, STOPPED_INPUTS);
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
static void observe_sharpness(survey *s, const tc_observation *o) {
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
        tick(s,
             10 * blunt < elements && (s->data_kinds[forward < 0 ? o->step : forward] >> kind & 1),
             SHARP, tc_dtype_name(tc_call_dtype(o->call)), data_kinds[kind]);
}

static void observe(void *context, const tc_observation *o) {
    survey *s = context;
    const tc_op *op = tc_op_find(o->call->op);
    const tc_json *covers = o->loaded->covers;
    s->subject = op->name;
    observe_tensors(s, o);
    /* A case covers an op's rule only if it calls that op. */
    for (int32_t i = 0; covers && i < covers->count; i++) {
        const char *rule = covers->items[i].text;
        size_t length = strcspn(rule, ".");
        if (!rule[length] || (strncmp(rule, op->name, length) == 0 && !op->name[length]))
            tick_rule(s, rule);
    }
    if (o->refused_by) {
        tick_rule(s, o->refused_by);
        return;
    }
    tick_rule(s, tc_op_result_rule(op, s->arena));
    tick(s, !tc_needs_promotion(o->call), DTYPE, tc_dtype_name(tc_call_dtype(o->call)));
    tick(s, tc_needs_promotion(o->call), PROMOTION);
    tick(s, o->call->inplace, IN_PLACE);
    tick(s, o->loaded->program.misaligned_outputs, MISALIGNED_OUTPUTS);
    tick(s, is_past_thresholds(o), PAST_SMALL);
    observe_attrs(s, op, o);
    observe_arguments(s, o->loaded->program.steps[o->step].call);
    observe_gradient(s, op, o);
    observe_sweep(s, o);
    if (op->traits & TC_ROUNDS)
        observe_sharpness(s, o);
}

/* A case with a period holds no tensor whole, so there are only types to look at. */
static void observe_huge_step(survey *s, const tc_step *step) {
    s->subject = step->call->op;
    for (int32_t i = 0; i < step->call->input_count; i++)
        for (int32_t j = 0; j < step->call->inputs[i].count; j++)
            tick(s, tc_numel(&step->call->inputs[i].tensors[j]->type) > INT32_MAX, PAST_32_BITS);
    for (int32_t i = 0; i < step->outputs.count; i++)
        tick(s, tc_numel(&step->outputs.items[i]->tensor.type) > INT32_MAX, PAST_32_BITS);
}

tc_status tc_cover_case(tc_coverage *coverage, const tc_case *loaded, tc_error *error) {
    tc_arena arena = {0};
    survey s = {coverage, &arena,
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

/* ---- Demanding ---- */

static bool has_list(const tc_port *ports) {
    for (; ports->name; ports++)
        if (ports->flags & TC_LIST)
            return true;
    return false;
}

/* It has inputs, and they are more than single numbers. */
static bool has_tensors(const tc_op *op) {
    return op->inputs[0].name && !(op->traits & TC_ONE_ELEMENT_INPUTS);
}

/* False if its output is one element, or if each element is written out in the call. */
static bool can_be_large(const tc_op *op) {
    return !(op->traits & TC_ONE_ELEMENT_OUTPUTS) &&
           (op->inputs[0].name || tc_attr_index(op, "values") < 0);
}

/* False for an op on columns, or one that makes a vector from numbers, as `arange` does. */
static bool has_any_shape(const tc_op *op) {
    return !(op->traits & TC_COLUMNS) && (has_tensors(op) || !(op->traits & TC_FIXED_RANK));
}

static bool has_long_list(const tc_op *op) {
    for (const tc_port *port = op->inputs; port->name; port++)
        if ((port->flags & TC_LIST) && !(port->flags & TC_INDEX))
            return true;
    return has_list(op->outputs);
}

static void demand_dtype(survey *s, const tc_op *op, tc_dtype dtype) {
    const char *name = tc_dtype_name(dtype);
    bool rounds = (op->traits & TC_ROUNDS) && tc_dtype_is_inexact(dtype);
    tick(s, true, DTYPE, name);
    tick(s, tc_op_has_gradient(op) && tc_dtype_is_inexact(dtype), GRADIENT, name);
    tick(s, rounds, SHARP, name, data_kinds[ANY_DATA]);
    tick(s, rounds, SHARP, name, data_kinds[NEAR_ZERO]);
    tick(s, rounds && dtype >= TC_FLOAT32, SHARP, name, data_kinds[LARGE_MEAN]);
    tick(s, rounds && (op->traits & TC_SUMS), SHARP, name, data_kinds[SHORT_SUM]);
    tick(s, rounds && (op->traits & TC_SUMS) && !op->forward, SHARP, name, data_kinds[LONG_SUM]);
    tick(s, !(op->traits & TC_ONE_ELEMENT_OUTPUTS), IN_DTYPE, shape_kinds[TAIL], name);
    bool has_values =
        !(op->inputs[0].flags & TC_INDEX) && !((op->traits & TC_RANDOM) && !tc_op_has_gradient(op));
    for (int kind = 0; kind < VALUE_KINDS && has_values; kind++)
        tick(s,
             TC_ONLY(dtype) &
                 (kind == BIG_INTEGER ? TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64) : TC_FLOATS),
             IN_DTYPE, value_kinds[kind], name);
}

/* False for an attribute that sends the gradient to another op. */
static bool is_ever_changed(const survey *s, const tc_attr_spec *attr) {
    return attr->kind != TC_ATTR_STRING &&
           tc_names_get(&s->coverage->seen,
                        tc_format(s->arena, GAP ATTRIBUTE, s->subject, attr->name));
}

/* Of every kernel, those of gradients too. */
static void demand_sizes(survey *s, const tc_op *op, tc_tier tier) {
    bool grows = can_be_large(op);
    tick(s, true, "%s", shape_kinds[EMPTY]);
    tick(s, grows, PAST_SMALL);
    tick(s, grows && tier >= TC_TIER_FULL, "%s", shape_kinds[LARGE]);
    tick(s, grows && tier >= TC_TIER_FULL && has_any_shape(op), "%s", shape_kinds[TALL]);
    for (const tc_attr_spec *attr = op->attrs; attr->name; attr++)
        tick(s, grows && is_ever_changed(s, attr), LARGE_ATTRIBUTE, attr->name);
    tick(s, op->inputs[0].name, "%s", shape_kinds[MISALIGNED]);
    tick(s, has_tensors(op), "%s", shape_kinds[STRIDED]);
    tick(s, has_tensors(op), LARGER_BATCH);
    tick(s, true, MISALIGNED_OUTPUTS);
}

/* A gradient op that reads several tensors would not fit into the memory of a huge case. */
static void demand_huge(survey *s, const tc_op *op) {
    int read = 0;
    for (const tc_port *port = op->inputs; port->name; port++)
        read += !(port->flags & (TC_META | TC_NO_GRAD));
    tick(s, !op->compose && tc_op_has_pieces(op->name) && (!op->forward || read == 1),
         PAST_32_BITS);
}

/* It has one tensor and no axis, and so takes each element by itself. */
static bool is_unary(const tc_op *op) {
    for (const tc_attr_spec *attr = op->attrs; attr->name; attr++)
        if ((attr->flags & TC_AXIS) || attr->kind == TC_ATTR_INTS)
            return false;
    return !op->forward && !(op->traits & (TC_SUMS | TC_FIXED_RANK | TC_MANY_ANSWERS)) &&
           op->inputs[0].name && !op->inputs[1].name && !has_list(op->inputs);
}

static void demand_sweep(survey *s, const tc_op *op, tc_dtype dtype) {
    if (!is_unary(op) || !(op->dtypes & TC_ONLY(dtype)))
        return;
    const char *from = tc_dtype_name(dtype);
    tick(s, true, SWEEP, from);
    tick(s, tc_op_has_gradient(op), SWEEP_GRADIENT, from);
    for (int to = 0; to < TC_DTYPE_COUNT && tc_attr_index(op, "dtype") >= 0; to++)
        tick(s, op->dtypes & TC_ONLY(to), SWEEP_TO, from, tc_dtype_name((tc_dtype)to));
}

static void demand_kinds(survey *s, const tc_op *op) {
    tick(s, has_any_shape(op) || op->inputs[0].name, "%s", shape_kinds[SCALAR]);
    tick(s, !(op->traits & (TC_MATRICES | TC_FIXED_RANK)), "%s", shape_kinds[RANK_9]);
    tick(s, op->inputs[0].name, "%s", shape_kinds[UNKNOWN]);
    tick(s,
         has_list(op->inputs) ||
             (op->inputs[1].name && !((op->inputs[0].flags | op->inputs[1].flags) & TC_NO_GRAD)),
         TWICE);
    tick(s, tc_op_has_inplace(op), STRIDED_TARGET);
    tick(s, op->inputs[0].flags & TC_READS_LOD, ONE_EMPTY_SEQUENCE);
    for (const tc_attr_spec *attr = op->attrs; attr->name; attr++) {
        tick(s, attr->kind != TC_ATTR_STRING && !(attr->flags & TC_ONLY_DEFAULT), ATTRIBUTE,
             attr->name);
        const char *choice;
        for (int i = 0;
             attr->kind == TC_ATTR_STRING && (choice = tc_attr_choice(attr, i, s->arena)); i++)
            tick(s, true, CHOICE, attr->name, choice);
        tick(s, attr->flags & TC_AS_TENSOR, AS_TENSOR, attr->name);
        tick(s, attr->flags & TC_AXIS, NEGATIVE, attr->name);
    }
    for (const tc_port *port = op->inputs; port->name; port++) {
        tick(s, port->flags & TC_OPTIONAL, OPTIONAL, "with", port->name);
        tick(s, port->flags & TC_OPTIONAL, OPTIONAL, "without", port->name);
    }
    tick(s, has_long_list(op) && !(op->traits & TC_FIXED_RANK), MANY);
    tick(s, tc_op_has_inplace(op), IN_PLACE);
    tick(s, op->traits & (TC_PROMOTES | TC_PROMOTES_INTEGERS), PROMOTION);
    tick(s, tc_op_has_gradient(op) && (op->outputs[0].flags & TC_LIST), UNUSED_OUTPUTS);
    tick(s, tc_op_has_gradient(op) && (has_list(op->inputs) || op->inputs[1].name), STOPPED_INPUTS);
    for (int rule = 1; rule <= tc_op_rule_count(op); rule++)
        tick_rule(s, tc_format(s->arena, "%s.%d", op->name, rule));
}

/* Every case tests the universal rules, what a backend declares, and the E and M series. */
static void demand_general_rules(survey *s) {
    static const char *const universal[] = {"T1", "T2", "T11", "N11", "N12", "N13", "N14", "N15"};
    for (const char *series = "TNGAS"; *series; series++) {
        const char *rule;
        for (int n = 1; tc_rule_text(s->arena, rule = tc_format(s->arena, "%c%d", *series, n));
             n++) {
            bool exempt = false;
            for (size_t i = 0; i < TC_COUNT(universal); i++)
                exempt = exempt || strcmp(rule, universal[i]) == 0;
            if (!exempt)
                tick_rule(s, rule);
        }
    }
}

static bool is_among(const tc_op *op, const char *const *globs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tc_glob_matches(globs[i], (op->forward ? op->forward : op)->name))
            return true;
    return false;
}

size_t tc_coverage_gaps(const tc_coverage *coverage, tc_tier tier, const char *const *ops,
                        size_t op_count, tc_text *text) {
    survey s = {(tc_coverage *)coverage, text->arena, .gaps = text};
    for (size_t i = 0; i < tc_op_count(); i++) {
        const tc_op *op = tc_op_at(i);
        if (op_count && !is_among(op, ops, op_count))
            continue;
        s.subject = op->name;
        for (int dtype = 0; dtype < TC_DTYPE_COUNT; dtype++)
            if (op->dtypes & TC_ONLY(dtype))
                demand_dtype(&s, op, (tc_dtype)dtype);
        demand_sizes(&s, op, tier);
        if (!op->forward && !(op->traits & TC_ONLY_A_GRADIENT))
            demand_kinds(&s, op);
        if (tier >= TC_TIER_FULL) {
            demand_sweep(&s, op, TC_FLOAT16);
            demand_sweep(&s, op, TC_BFLOAT16);
        }
        if (tier >= TC_TIER_HUGE)
            demand_huge(&s, op);
    }
    if (!op_count)
        demand_general_rules(&s);
    return s.gap_count;
}

/* Products that are summed over named axes. A gradient is another such product. */
#include "formula.h"

#include <tc/equation.h>

#include <string.h>

/* A bit for each of a to z. */
typedef uint32_t letters;

typedef struct labelled {
    const tc_array *array; /* NULL for the second factor of a product of one */
    const char *labels;
    bool conjugated;        /* it is the other operand in a gradient of einsum */
    letters named, spanned; /* all its letters, and those whose length in it is not 1 */
    int64_t steps[TC_LETTERS];
} labelled;

enum { LEFT, RIGHT, RESULT };
enum { MOST_SCHEDULES = 4 };

typedef struct product {
    tc_math m;
    labelled parts[3];
    int64_t lengths[TC_LETTERS];
} product;

/* When each summed letter is summed: within one factor, in the dot product, or after it. */
typedef struct schedule {
    letters early[2], inner, late;
} schedule;

/* ---- Indices ---- */

static void measure(product *p, labelled *part) {
    int64_t step = 1;
    for (int d = (int)strlen(part->labels) - 1; d >= 0; d--) {
        const int letter = part->labels[d] - 'a';
        const int64_t length = tc_type_of(part->array)->shape[d];
        part->named |= 1U << letter;
        if (length != 1) {
            part->spanned |= 1U << letter;
            part->steps[letter] += step;
            p->lengths[letter] = length;
        }
        step *= length;
    }
}

/* The number of ways to give each of these spanned letters a value. */
static double choices(const product *p, letters set) {
    double count = 1;
    for (; set; set &= set - 1)
        count *= (double)p->lengths[__builtin_ctz(set)];
    return count;
}

/* How far one of those ways moves in a part. */
static int64_t offset(const product *p, int part, letters set, int64_t choice) {
    int64_t index = 0;
    for (; set; set &= set - 1) {
        const int letter = __builtin_ctz(set);
        index += choice % p->lengths[letter] * p->parts[part].steps[letter];
        choice /= p->lengths[letter];
    }
    return index;
}

/* ---- One element ---- */

static tc_number factor(const product *p, int side, letters early, int64_t index) {
    const labelled *part = &p->parts[side];
    tc_number value;
    if (early) {
        tc_sum sum = tc_sum_start(p->m);
        for (int64_t k = 0, count = (int64_t)choices(p, early); k < count; k++)
            tc_sum_add(&sum, tc_load(part->array, index + offset(p, side, early, k)));
        value = tc_sum_result(&sum);
    } else {
        value = tc_load(part->array, index);
    }
    return part->conjugated ? tc_conj(value) : value;
}

static tc_number dot(const product *p, const schedule *s, int64_t left, int64_t right) {
    tc_sum sum = tc_sum_start(p->m);
    for (int64_t k = 0, count = (int64_t)choices(p, s->inner); k < count; k++) {
        tc_number a = factor(p, LEFT, s->early[LEFT], left + offset(p, LEFT, s->inner, k));
        tc_number b = factor(p, RIGHT, s->early[RIGHT], right + offset(p, RIGHT, s->inner, k));
        tc_sum_add_product(&sum, tc_rounded(p->m, a), tc_rounded(p->m, b));
    }
    return tc_maybe_times_one(p->m, tc_sum_result(&sum));
}

static tc_number by_schedule(const product *p, const schedule *s, int64_t left, int64_t right) {
    if (!s->late)
        return dot(p, s, left, right);
    tc_sum sum = tc_sum_start(p->m);
    for (int64_t k = 0, count = (int64_t)choices(p, s->late); k < count; k++)
        tc_sum_add(&sum, tc_rounded(p->m, dot(p, s, left + offset(p, LEFT, s->late, k),
                                              right + offset(p, RIGHT, s->late, k))));
    return tc_sum_result(&sum);
}

/* ---- The whole result ---- */

/* Rules einsum.6 and einsum.7. A factor is first summed over what neither the other nor the result
 * `has`. */
static schedule schedule_for(const product *p, letters summed, const letters has[3]) {
    schedule s = {{summed & ~has[RIGHT] & ~has[RESULT], summed & ~has[LEFT] & ~has[RESULT]}};
    s.late = summed & ~s.early[LEFT] & ~s.early[RIGHT] & p->parts[RESULT].named;
    s.inner = summed & ~s.early[LEFT] & ~s.early[RIGHT] & ~s.late;
    return s;
}

/* Fills in the schedules that the rules allow, and counts them. If the forward op sums no product,
 * it may be an elementwise one, whose gradient rounds each term. */
static int list_schedules(const product *p, letters summed, schedule *schedules) {
    const labelled *left = &p->parts[LEFT], *right = &p->parts[RIGHT], *result = &p->parts[RESULT];
    schedule all[MOST_SCHEDULES] = {
        {.inner = summed},
        schedule_for(p, summed, (letters[]){left->named, right->named, result->named}),
        schedule_for(p, summed, (letters[]){left->spanned, right->spanned, result->spanned})};
    all[3] = all[2];
    if (right->conjugated && !(result->spanned & right->spanned & ~left->spanned)) {
        all[3].late |= all[3].inner;
        all[3].inner = 0;
    }
    int count = 0;
    for (int i = 0; i < (choices(p, summed) > 0 ? MOST_SCHEDULES : 1); i++)
        if (i == 0 || memcmp(&all[i], &all[i - 1], sizeof *all) != 0)
            schedules[count++] = all[i];
    return count;
}

static void contract(tc_evaluation *e, labelled result, labelled left, labelled right) {
    product p = {e->m, {left, right, result}};
    for (int i = LEFT; i <= RESULT; i++)
        measure(&p, &p.parts[i]);
    const letters kept = p.parts[RESULT].spanned;
    const letters summed = (p.parts[LEFT].spanned | p.parts[RIGHT].spanned) & ~kept;
    tc_array *out = (tc_array *)result.array;
    e->too_costly |= choices(&p, kept | summed) > TC_MAX_TERMS;
    if (e->too_costly || tc_length(out) == 0)
        return;
    e->terms = (int64_t)choices(&p, summed);
    schedule schedules[MOST_SCHEDULES];
    const int schedule_count = list_schedules(&p, summed, schedules);
    bool *is_stored = TC_NEW(e->arena, bool, tc_length(out));
    for (int64_t i = 0, count = (int64_t)choices(&p, kept); i < count; i++) {
        const int64_t a = offset(&p, LEFT, kept, i);
        const int64_t b = offset(&p, RIGHT, kept, i);
        tc_number value = right.array ? dot(&p, schedules, a, b) : factor(&p, LEFT, summed, a);
        for (int n = 1; n < schedule_count && right.array; n++)
            value = tc_either(e->m, value, by_schedule(&p, &schedules[n], a, b));
        tc_store(out, offset(&p, RESULT, kept, i), value);
        is_stored[offset(&p, RESULT, kept, i)] = true;
    }
    for (int64_t i = 0; i < tc_length(out); i++)
        if (!is_stored[i]) /* it lies beside a diagonal */
            tc_store(out, i, tc_constant(0));
}

/* ---- The ops ---- */

static const tc_equation batched = {2, {"bik", "bkj"}, "bij"};

static labelled operand(const tc_evaluation *e, const tc_equation *equation, int index) {
    const tc_input *inputs = e->call->inputs;
    if (index >= equation->operand_count)
        return (labelled){.labels = ""};
    return (labelled){equation == &batched ? tc_listed(&inputs[index], 0)
                                           : tc_listed(inputs, index),
                      equation->operands[index]};
}

static void forward(tc_evaluation *e, const tc_equation *equation) {
    contract(e, (labelled){e->outputs[0], equation->result}, operand(e, equation, 0),
             operand(e, equation, 1));
}

static void backward(tc_evaluation *e, const tc_equation *equation) {
    for (int i = 0; i < equation->operand_count; i++) {
        labelled other = operand(e, equation, 1 - i);
        other.conjugated = equation != &batched;
        if (e->call->wanted[i])
            contract(e, (labelled){e->outputs[i], equation->operands[i]},
                     (labelled){tc_operand(e, "out_grad"), equation->result}, other);
    }
}

static void bmm(tc_evaluation *e) {
    forward(e, &batched);
}

static void bmm_grad(tc_evaluation *e) {
    backward(e, &batched);
}

static void einsum(tc_evaluation *e) {
    const tc_equation equation =
        tc_parse_equation(tc_call_attr(e->call, "equation")->text, e->arena);
    forward(e, &equation);
}

static void einsum_grad(tc_evaluation *e) {
    const tc_equation equation =
        tc_parse_equation(tc_call_attr(e->call, "equation")->text, e->arena);
    backward(e, &equation);
}

const tc_definition tc_einsum_definitions[] = {
    {"bmm", bmm}, {"bmm_grad", bmm_grad}, {"einsum", einsum}, {"einsum_grad", einsum_grad}, {0},
};

/* The worker's allocations, against the lives that the model gives them. Each is looked at when it
 * is made, claimed or freed, and at the step by which it must be gone: never in between. */
#include "judge/trial.h"

typedef struct record {
    tc_allocation_kind kind;
    int32_t born;
    int32_t least, most; /* the first step that may free it, and the one that must have */
    int32_t freed;       /* from 1, if that was in the course of a step; else 0 */
    bool live;
    const tc_type *type;       /* of scratch */
    const tc_model_node *node; /* that it is */
    const tc_value *value;     /* that it is, or holds the elements of */
} record;

typedef struct deadline {
    int32_t number;
    struct deadline *next;
} deadline;

typedef struct tc_lives {
    record *records;
    int32_t count;
    int32_t *touched; /* in this step */
    int32_t touched_count;
    deadline **due; /* per step */
    int32_t judged; /* steps */
    bool made_node; /* in this step */
} tc_lives;

tc_lives *tc_lives_new(tc_trial *t) {
    tc_lives *lives = TC_NEW(&t->arena, tc_lives, 1);
    if (t->mode == TC_MODE_EAGER)
        lives->due = TC_NEW(&t->arena, deadline *, t->loaded->program.step_count);
    return lives;
}

static record *record_of(const tc_trial *t, int64_t number) {
    return number >= 0 && number < t->lives->count ? &t->lives->records[number] : NULL;
}

const tc_model_node *tc_allocated_node(const tc_trial *t, int64_t number) {
    return record_of(t, number) ? record_of(t, number)->node : NULL;
}

const char *tc_allocation_text(tc_trial *t, int64_t number) {
    const record *r = record_of(t, number);
    if (!r)
        return NULL;
    if (r->node)
        return tc_node_text(&t->arena, r->node);
    if (r->value)
        return tc_format(&t->arena, r->kind == TC_FOR_HOOK ? "the hook %s" : "the storage of %s",
                         r->value->name);
    return tc_format(&t->arena, "a %s that step %d made",
                     r->kind == TC_FOR_NODE ? "node" : "tensor", r->born + 1);
}

/* What has no name belongs to the node that its step made: a copy, or a part of a recorded pass. */
static const tc_model_node *holder_of(const tc_trial *t, const record *r) {
    if (r->node || r->value)
        return r->node ? r->node : tc_holder_of(t, r->value);
    const tc_model_node *made = tc_last_node_of(t->loaded, r->born);
    return made && (made->inner || made == t->loaded->notes[r->born].node) ? made : NULL;
}

void tc_suspect_holder(tc_trial *t, int64_t number) {
    if (!t->decided && record_of(t, number))
        tc_suspect(t, holder_of(t, record_of(t, number)));
}

/* ---- Events ---- */

/* A storage that several tensors share lives as long as the last of them. */
static void bind(tc_trial *t, int32_t number, const tc_life *life) {
    record *r = record_of(t, number);
    if (life) {
        r->least = life->ends[TC_FIRM] > r->least ? life->ends[TC_FIRM] : r->least;
        r->most = life->ends[TC_LOOSE] > r->most ? life->ends[TC_LOOSE] : r->most;
    }
    TC_PUSH(&t->step_arena, t->lives->touched, t->lives->touched_count, number);
}

bool tc_note_claim(tc_trial *t, int32_t number, const tc_value *value) {
    record *r = record_of(t, number);
    if (!r || r->kind != TC_FOR_ELEMENTS || !value || value->kind != TC_VALUE_TENSOR)
        return false;
    const tc_life *life = &tc_symbol_of(value)->tensor->elements->life;
    if (!r->value || life->ends[TC_LOOSE] > r->most)
        r->value = value;
    bind(t, number, life);
    return true;
}

bool tc_note_allocation(tc_trial *t, int32_t number, const tc_allocation *allocation) {
    const tc_values *values = &t->loaded->program.values;
    tc_lives *lives = t->lives;
    if (number != lives->count || allocation->owner < TC_NONE ||
        allocation->owner >= values->count ||
        allocation->kind >= (lives->due ? TC_ALLOCATION_KIND_COUNT : TC_FOR_SCRATCH + 1))
        return false;
    TC_PUSH(&t->arena, lives->records, lives->count,
            ((record){(tc_allocation_kind)allocation->kind, t->step, .live = true}));
    record *r = record_of(t, number);
    const tc_symbol *owner =
        allocation->owner == TC_NONE ? NULL : tc_symbol_of(values->items[allocation->owner]);
    if (r->kind == TC_FOR_SCRATCH) {
        r->type = tc_arena_copy(&t->arena, &allocation->type, sizeof allocation->type);
    } else if (r->kind == TC_FOR_ELEMENTS && owner) {
        return tc_note_claim(t, number, &owner->value);
    } else if (r->kind == TC_FOR_HOOK && owner && owner->hook) {
        r->value = &owner->value;
        bind(t, number, &owner->hook->life);
    } else {
        if (r->kind == TC_FOR_NODE)
            r->node = owner ? owner->node : t->loaded->notes[t->step].node;
        lives->made_node |= r->node && !owner;
        bind(t, number, r->node ? &r->node->life : NULL);
    }
    return true;
}

bool tc_note_release(tc_trial *t, int32_t number) {
    record *r = record_of(t, number);
    if (!r)
        return false;
    r->live = false;
    /* A worker that gives up releases its handles after its last answer. */
    r->freed = t->lives->judged <= t->step ? t->step + 1 : 0;
    if (t->step < r->least && !t->decided) {
        t->spoiled = true;
        tc_suspect_holder(t, number);
        tc_convict(t, TC_FAIL, "freed-while-held", "A15", "%s was freed, but is held until step %d",
                   tc_allocation_text(t, number), r->least + 1);
    }
    return true;
}

/* ---- Verdicts ---- */

static void set_deadlines(tc_trial *t) {
    tc_lives *lives = t->lives;
    const tc_life *spare = t->loaded->notes[t->step].spare;
    for (int32_t i = 0; i < lives->touched_count; i++) {
        record *r = record_of(t, lives->touched[i]);
        if (spare && !r->node && !r->value)
            r->most = spare->ends[TC_LOOSE];
        r->most = r->most > t->step ? r->most : t->step;
        if (!r->live)
            continue;
        deadline entry = {lives->touched[i], lives->due[r->most]};
        lives->due[r->most] = tc_arena_copy(&t->arena, &entry, sizeof entry);
    }
    lives->touched_count = 0;
}

/* A leaked node keeps all that is older, so the youngest node is the one to name. */
static bool is_likelier_cause(const record *r, const record *other) {
    if ((r->kind == TC_FOR_NODE) != (other->kind == TC_FOR_NODE))
        return r->kind == TC_FOR_NODE;
    return r > other;
}

static void convict_of_leak(tc_trial *t, const record *r) {
    const char *what = tc_allocation_text(t, r - t->lives->records);
    t->spoiled |= t->backend->engine_observable; /* a foreign engine's leak harms no later case */
    tc_suspect(t, holder_of(t, r));
    if (t->loaded->program.steps[t->step].backward && r->kind == TC_FOR_ELEMENTS &&
        r->born < t->step)
        tc_convict(t, TC_FAIL, "kept-after-backward", "A10", "%s is still kept after the pass",
                   what);
    else
        tc_convict(t, TC_FAIL, "leak", "A16", "%s is still alive, but nothing holds it", what);
}

void tc_judge_lives(tc_trial *t) {
    tc_lives *lives = t->lives;
    const tc_model_node *node = t->loaded->notes[t->step].node;
    if (node && t->backend->engine_observable && !lives->made_node) {
        tc_suspect(t, node);
        tc_convict(t, TC_FAIL, "wrong-graph", "A1", "%s did not come from allocate_node",
                   tc_node_text(&t->arena, node));
    }
    lives->made_node = false;
    set_deadlines(t);
    const record *leaked = NULL;
    for (; lives->judged <= t->step; lives->judged++) {
        for (const deadline *entry = lives->due[lives->judged]; entry; entry = entry->next) {
            const record *r = record_of(t, entry->number);
            if (r->live && r->most <= t->step && (!leaked || is_likelier_cause(r, leaked)))
                leaked = r;
        }
    }
    if (leaked && !t->decided)
        convict_of_leak(t, leaked);
}

void tc_judge_scratch(tc_trial *t) {
    for (int32_t i = 0; i < t->lives->count && !t->decided; i++) {
        const record *r = record_of(t, i);
        if (!r->live || r->kind != TC_FOR_SCRATCH)
            continue;
        t->step = r->born;
        tc_convict(t, TC_FAIL, "leak", "M4", "its scratch %s was never released",
                   tc_type_text(&t->arena, r->type));
    }
}

tc_evidence tc_gather_evidence(tc_trial *t) {
    tc_fate *fates = TC_NEW(&t->arena, tc_fate, t->loaded->node_count);
    for (int32_t i = 0; i < t->lives->count; i++) {
        const record *r = record_of(t, i);
        const tc_model_node *node = r->kind == TC_FOR_NODE ? holder_of(t, r) : NULL;
        if (!node)
            continue;
        tc_fate *fate = &fates[tc_drawn_as(t->loaded, node)->number];
        *fate = (tc_fate){true, fate->survives || !r->freed,
                          r->freed > fate->freed ? r->freed : fate->freed};
    }
    /* A leak of scratch sets `step` back, and a crash leaves it unjudged. */
    int32_t last_step = t->lives->judged > t->step ? t->lives->judged : t->step + 1;
    return (tc_evidence){fates, t->culprit, t->result->failure ? t->result->failure->step : 0,
                         last_step};
}

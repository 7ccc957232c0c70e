#include "forms.h"

#include <tc/call.h>

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* A hash table by the op's address, with linear probing. It is built once. */
static struct {
    tc_arena arena;
    tc_form **slots;
    size_t mask;
    /* By the address of a name, which may since hold another. The runner's strings are not ours. */
    const tc_form *_Atomic guesses[256];
} forms;

static size_t hash_of(const void *address) {
    return (size_t)((uintptr_t)address * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

static tc_form **slot_of(const tc_op *op) {
    size_t at = hash_of(op) & forms.mask;
    while (forms.slots[at] && forms.slots[at]->op != op)
        at = (at + 1) & forms.mask;
    return &forms.slots[at];
}

/* Their number if each is always one tensor, else -1. */
static int32_t fixed_count(const tc_port *ports) {
    int32_t count = 0;
    for (; ports[count].name; count++)
        if (ports[count].flags & (TC_LIST | TC_OPTIONAL) || ports[count].like)
            return -1;
    return count;
}

static void describe(tc_form *form, const tc_op *op) {
    *form = (tc_form){op, tc_op_is_differentiable(op),
                      .has_fixed_outputs = fixed_count(op->outputs) >= 0};
    for (int i = 0; op->inputs[i].name; i++)
        form->saves_input[i] = tc_op_saves(op, op->inputs[i].name);
    for (int i = 0; op->outputs[i].name; i++) {
        form->saves_output[i] = tc_op_saves(op, op->outputs[i].name);
        form->has_views |= op->outputs[i].view != NULL;
    }
}

/* ---- Wiring is read off the catalogue's own derivation, which is run on stand-ins. ---- */

typedef struct rehearsal {
    tc_derivation derivation;
    tc_wiring *wiring;
    tc_tensor sources[3 * TC_MAX_PORTS], results[TC_MAX_PORTS];
} rehearsal;

static tc_status note_call(tc_derivation *derivation, tc_call *call, const tc_tensor **outputs) {
    rehearsal *r = (rehearsal *)derivation;
    *r->wiring = (tc_wiring){*slot_of(tc_op_find(call->op)), call->input_count, call->output_count};
    for (int32_t i = 0; i < call->input_count; i++)
        r->wiring->sources[i] = (uint8_t)(call->inputs[i].tensors[0] - r->sources);
    for (int32_t i = 0; i < call->output_count; i++)
        outputs[i] = &r->results[i];
    return TC_OK;
}

static void wire(tc_form *form) {
    const tc_op *op = form->op;
    const int32_t inputs = fixed_count(op->inputs), outputs = fixed_count(op->outputs);
    if (!op->vjp.op || tc_op_find(op->vjp.op)->forward != op || op->vjp.first || op->vjp.adjust ||
        op->traits & TC_ON_TABLE || inputs < 0 || outputs < 0)
        return;
    tc_arena arena = {0};
    rehearsal r = {.wiring = &form->wiring};
    const tc_tensor *sources[TC_COUNT(r.sources)];
    for (size_t i = 0; i < TC_COUNT(sources); i++)
        sources[i] = &r.sources[i];
    tc_call *call = tc_call_new(&arena, op);
    bool *wanted = TC_NEW(&arena, bool, inputs);
    for (int32_t i = 0; i < inputs; i++) {
        tc_call_set_tensor(call, &arena, op->inputs[i].name, sources[i]);
        wanted[i] = true;
    }
    tc_call_set_outputs(call, &arena, outputs);
    r.derivation = (tc_derivation){&arena, call,     sources + inputs, sources + inputs + outputs,
                                   wanted, note_call};
    tc_differentiate(&r.derivation);
    for (int32_t i = 0; i < inputs; i++)
        if (r.derivation.found[i])
            form->wiring.targets[r.derivation.found[i] - r.results] = (uint8_t)i;
    tc_arena_free(&arena);
}

static void build(void) {
    const size_t count = tc_op_count();
    while (forms.mask < 4 * count)
        forms.mask = 2 * forms.mask + 1;
    forms.slots = TC_NEW(&forms.arena, tc_form *, forms.mask + 1);
    tc_form *all = TC_NEW(&forms.arena, tc_form, count);
    for (size_t i = 0; i < count; i++) {
        describe(&all[i], tc_op_at(i));
        *slot_of(all[i].op) = &all[i];
    }
    for (size_t i = 0; i < count; i++)
        wire(&all[i]);
}

/* A backend may be unloaded. */
__attribute__((destructor)) static void free_forms(void) {
    tc_arena_free(&forms.arena);
}

const tc_form *tc_form_of(const char *name) {
    const tc_form *_Atomic *guess = &forms.guesses[hash_of(name) % TC_COUNT(forms.guesses)];
    const tc_form *form = atomic_load_explicit(guess, memory_order_acquire);
    if (form && (form->op->name == name || strcmp(form->op->name, name) == 0))
        return form;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build);
    form = *slot_of(tc_op_find(name));
    atomic_store_explicit(guess, form, memory_order_release);
    return form;
}

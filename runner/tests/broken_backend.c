/* A backend on the bare ABI that has float32 `add` alone. `--option fault=NAME` breaks it on
 * tensors of 3 elements, so that a run can be seen to go on with other sizes. */
#include "heap_device.h"

#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *fault = "";
static bool stuck; /* a sticky device error */
static float *last_output;
static tc_backend broken;

static bool is(const char *name) {
    return strcmp(fault, name) == 0;
}

static tc_status say(tc_status status, tc_error *error, const char *message) {
    snprintf(error->message, sizeof error->message, "%s", message);
    return status;
}

static tc_status supports(void *context, const tc_call *call, tc_error *error) {
    (void)context;
    bool can = !is("nothing") && strcmp(call->op, "add") == 0;
    return can ? TC_OK : say(TC_UNSUPPORTED, error, "only add");
}

/* Faults of the process. */
static void misbehave(void) {
    if (is("crash")) {
        puts("last words");
        raise(SIGABRT);
    }
    if (is("exit"))
        _exit(0);
    while (is("hang"))
        pause();
    for (int lines = 0; is("flood") || (is("chatter") && lines < 100000); lines += is("chatter"))
        puts("a line that nobody asked for");
    if (is("rounding"))
        fesetround(FE_UPWARD);
}

/* Faults in the use of memory. */
static void mishandle(const tc_call *call, float *x, float *out) {
    const tc_type *type = &call->inputs[0].tensors[0]->type;
    if (is("wrong-value"))
        out[1] += 1;
    if (is("overrun"))
        out[3] = x[3]; /* a copy that runs on, from one guard zone into the next */
    if (is("underrun"))
        out[-1] = 0;
    if (is("overread"))
        out[0] += 0 * ((volatile float *)x)[16];
    if (is("stale-output") && last_output)
        last_output[0] = 0;
    if (is("changed-input"))
        x[2] = 0;
    if (is("made-twice"))
        call->host->output(call, 0, type);
    const tc_tensor *scratch = call->host->allocate(call, type);
    if (is("scratch-overrun"))
        ((float *)tc_data(scratch))[3] = 0;
    for (int releases = is("leak") ? 0 : is("released-twice") ? 2 : 1; releases > 0; releases--)
        call->host->release(call, scratch);
}

/* True for a fault such as "wrong-at-7". */
static bool starts(const char *prefix) {
    return strncmp(fault, prefix, strlen(prefix)) == 0;
}

static long named_element(void) {
    return strtol(strstr(fault, "-at-") + strlen("-at-"), NULL, 10);
}

/* Faults at one element, on tensors of any size. */
static void spoil(float *x, float *out, float poison) {
    if (starts("wrong-at-"))
        out[named_element()] = 100;
    if (starts("changed-at-"))
        x[named_element()] = 100;
    if (starts("unwritten-at-"))
        out[named_element()] = poison;
}

static tc_status refuse(tc_error *error) {
    error->kind = is("wrong-class") ? TC_OUT_OF_RANGE : TC_INVALID_ARGUMENT;
    return is("accepts") ? TC_OK : say(TC_INVALID, error, "refused");
}

static const tc_tensor *make_output(const tc_call *call, const tc_type *type) {
    if (!is("own-memory"))
        return call->host->output(call, 0, type);
    return call->host->adopt(call, 0, type, malloc(sizeof(float) * (size_t)type->shape[0]));
}

static tc_status run(void *context, const tc_call *call, tc_error *error) {
    (void)context;
    tc_type type = call->inputs[0].tensors[0]->type;
    bool triggered = type.shape[0] == 3;
    float *x = tc_data(call->inputs[0].tensors[0]);
    const float *y = tc_data(call->inputs[1].tensors[0]);
    stuck = stuck || (triggered && is("sticky"));
    if (stuck)
        return say(TC_FAILED, error, "</script><b>&\"\x1b[31m\xff");
    if (call->output_count == 0 || (triggered && is("refuses")))
        return refuse(error);
    if (triggered && is("missing-output"))
        return TC_OK;
    type.dtype = triggered && is("wrong-type") ? TC_FLOAT64 : type.dtype;
    const tc_tensor *output = make_output(call, &type);
    if (!output)
        return say(TC_FAILED, error, "no output");
    float *out = tc_data(output);
    float poison = starts("unwritten-at-") ? out[0] : 0;
    for (int64_t i = 0; i < type.shape[0] - (triggered && is("unwritten")); i++)
        out[i] = x[i] + y[i];
    spoil(x, out, poison);
    if (triggered) {
        mishandle(call, x, out);
        misbehave();
    }
    last_output = out;
    return TC_OK;
}

static tc_status infer(void *context, const tc_call *call, tc_type *outputs, tc_error *error) {
    (void)context, (void)error;
    tc_dtype unset = outputs[0].dtype;
    outputs[0] = call->inputs[0].tensors[0]->type;
    if (is("dtype-not-inferred") && outputs[0].shape[0] == 3)
        outputs[0].dtype = unset;
    return TC_OK;
}

/* Knows one program: z = x + x, and its backward pass. */
static tc_status run_program(void *context, const tc_graph *graph, tc_error *error) {
    (void)context, (void)error;
    const tc_tensor *sources[] = {graph->steps[1]->leaves[0], graph->steps[1]->seeds[0]};
    for (int32_t i = 0; i < 2; i++) {
        float *out = tc_data(graph->results->host->output(graph->results, i, &sources[i]->type));
        for (int64_t j = 0; j < sources[i]->type.shape[0]; j++)
            out[j] =
                (i && is("last-gradient-wins") ? 1.0F : 2.0F) * ((float *)tc_data(sources[i]))[j];
    }
    return TC_OK;
}

static void close_backend(void *context) {
    (void)context;
    if (is("bad-exit"))
        _exit(9);
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    static const tc_checks checks = {sizeof checks, false, infer};
    static const tc_programs programs = {sizeof programs, run_program};
    broken = (tc_backend){sizeof broken,        TC_ABI_VERSION,       .name = "broken",
                          .supports = supports, .run = run,           .close = close_backend,
                          .checks = &checks,    .programs = &programs};
    for (int32_t i = 0; i < setup->option_count; i++) {
        if (strcmp(setup->options[i].key, "fault") == 0)
            fault = setup->options[i].value;
        else if (strcmp(setup->options[i].key, "memory") == 0)
            broken.memory = strcmp(setup->options[i].value, "device") == 0 ? &tc_heap_device : NULL;
        else
            return say(TC_FAILED, error, "unknown option");
    }
    if (is("crash-at-open"))
        raise(SIGKILL);
    broken.abi_version += is("newer-abi");
    if (is("short-struct")) /* as if built before the optional tables existed */
        broken.size = offsetof(tc_backend, close);
    *backend = &broken;
    return TC_OK;
}

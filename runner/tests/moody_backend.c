/* A backend on the bare ABI that has `sum` of a float32 vector alone, and whose work depends on
 * what went before or goes on beside it, as `--option mood=NAME` says. */
#include <tc/backend.h>

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

static const char *mood = "";
static int calls;
static int presence; /* a file that every worker locks, shared, for as long as it lives */

static bool is(const char *name) {
    return strcmp(mood, name) == 0;
}

static tc_status say(tc_status status, tc_error *error, const char *message) {
    snprintf(error->message, sizeof error->message, "%s", message);
    return status;
}

static tc_status supports(void *context, const tc_call *call, tc_error *error) {
    (void)context, (void)call;
    return ++calls == 2 && is("tired") ? say(TC_UNSUPPORTED, error, "not now") : TC_OK;
}

static tc_status run(void *context, const tc_call *call, tc_error *error) {
    (void)context;
    if (is("jealous") && flock(presence, LOCK_EX | LOCK_NB) != 0)
        return say(TC_FAILED, error, "another worker is alive");
    if (is("jealous") && calls > 1)
        return say(TC_FAILED, error, "this worker has run a case before");
    if (is("greedy") && !call->host->allocate(call, &(tc_type){TC_INT8, 1, {INT64_C(12) << 30}}))
        return say(TC_FAILED, error, "no scratch");
    const tc_tensor *x = call->inputs[0].tensors[0];
    const float *terms = tc_data(x);
    int64_t count = x->type.rank == 0 && is("reorders") ? 1 : x->type.shape[0];
    bool backward = is("reorders") && calls % 2 == 0;
    float total = (is("slips") && calls == 2) || (is("slips-later") && calls == 3) ? 100.0F : 0.0F;
    for (int64_t i = 0; i < count; i++)
        total += terms[backward ? count - 1 - i : i];
    *(float *)tc_data(call->host->output(call, 0, &(tc_type){TC_FLOAT32})) = total;
    return TC_OK;
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    static tc_backend moody = {sizeof moody, TC_ABI_VERSION, .name = "moody", .supports = supports,
                               .run = run};
    mood = setup->option_count ? setup->options[0].value : "";
    moody.flags = is("simulated") ? TC_SIMULATED : 0;
    *backend = &moody;
    presence = open("presence", O_CREAT | O_RDONLY, 0600);
    return presence >= 0 && flock(presence, LOCK_SH) == 0 ? TC_OK
                                                          : say(TC_FAILED, error, "no lock");
}

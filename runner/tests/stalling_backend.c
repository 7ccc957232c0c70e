/* A backend on the bare ABI that has `relu` of a float32 vector alone, and is wrong on 3 elements.
 * It works through files of the current folder:
 *
 *     calls     gets a line for each call: the device and the number of elements
 *     stall     while it is there, a call on 7 elements writes its pid to `stalled` and waits
 *     meet      while it is there, a call waits until devices 0 and 1 have each begun one */
#include <tc/backend.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *device = "-";

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

static void append(const char *path, const char *word, long number) {
    FILE *file = fopen(path, "a");
    if (file) {
        fprintf(file, "%s %ld\n", word, number);
        fclose(file);
    }
}

static tc_status supports(void *context, const tc_call *call, tc_error *error) {
    (void)context, (void)error;
    return strcmp(call->op, "relu") == 0 ? TC_OK : TC_UNSUPPORTED;
}

static tc_status run(void *context, const tc_call *call, tc_error *error) {
    (void)context, (void)error;
    const tc_tensor *x = call->inputs[0].tensors[0];
    int64_t count = x->type.shape[0];
    append("calls", device, count);
    if (exists("meet"))
        append(device, "", 0);
    while (exists("meet") && !(exists("0") && exists("1")))
        usleep(1000);
    if (count == 7 && exists("stall"))
        append("stalled", "", getpid());
    while (count == 7 && exists("stall"))
        usleep(1000);
    const float *from = tc_data(x);
    float *to = tc_data(call->host->output(call, 0, &x->type));
    for (int64_t i = 0; i < count; i++)
        to[i] = count == 3 ? -1 : from[i] < 0 ? 0 : from[i];
    return TC_OK;
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    static tc_backend stalling = {sizeof stalling, TC_ABI_VERSION, .name = "stalling",
                                  .supports = supports, .run = run};
    for (size_t i = 0; i < (size_t)setup->option_count; i++)
        if (strcmp(setup->options[i].key, "device") == 0)
            device = setup->options[i].value;
    stalling.device = device;
    stalling.driver = strcmp(device, "outdated") == 0 ? "1.0" : "2.0";
    *backend = &stalling;
    snprintf(error->message, sizeof error->message, "there is no such card");
    return strcmp(device, "absent") == 0 ? TC_FAILED : TC_OK;
}

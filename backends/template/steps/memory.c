/* Tensors on a device, and kernels on its stream. */
#include "steps.h"
#include "toy.h"

static tc_status allocate(void *context, size_t bytes, void **memory, tc_error *error) {
    (void)context;
    *memory = toy_allocate(bytes);
    return *memory ? TC_OK : tc_fail(error, "the device has no room for %zu bytes", bytes);
}

static void release(void *context, void *memory) {
    (void)context;
    toy_free(memory);
}

static tc_status upload(void *context, void *memory, size_t offset, const void *from, size_t bytes,
                        tc_error *error) {
    (void)context, (void)error;
    toy_write(memory, offset, from, bytes);
    return TC_OK;
}

static tc_status download(void *context, void *memory, size_t offset, void *to, size_t bytes,
                          tc_error *error) {
    (void)context, (void)error;
    toy_read(to, memory, offset, bytes);
    return TC_OK;
}

static tc_status wait_for_stream(void *context, tc_error *error) {
    (void)context, (void)error;
    toy_synchronize();
    return TC_OK;
}

const tc_memory device_memory = {
    .size = sizeof device_memory,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .wait = wait_for_stream,
};

typedef struct command {
    kernel *k;
    arguments a;
} command;

static void execute(const void *queued) {
    const command *c = queued;
    c->k(&c->a);
}

tc_status launch(tc_job *job, kernel *k, arguments a) {
    tc_tensor *tensors[] = {&a.out, &a.x, &a.y};
    for (size_t i = 0; i < TC_COUNT(tensors); i++) /* from handles to the device's addresses */
        tensors[i]->memory = tensors[i]->memory ? toy_address(tensors[i]->memory) : NULL;
    bool queued = toy_enqueue(execute, &(command){k, a}, sizeof(command));
    return queued ? TC_OK : tc_fail(job->error, "the stream is full");
}

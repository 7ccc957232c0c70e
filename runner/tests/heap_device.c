#include "heap_device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

long tc_heap_device_allocations;

static tc_status allocate(void *context, size_t bytes, void **memory, tc_error *error) {
    (void)context;
    *memory = malloc(bytes);
    tc_heap_device_allocations += *memory != NULL;
    snprintf(error->message, sizeof error->message, "%s", *memory ? "" : "no memory");
    return *memory ? TC_OK : TC_FAILED;
}

static void release(void *context, void *memory) {
    (void)context;
    tc_heap_device_allocations--;
    free(memory);
}

static tc_status upload(void *context, void *memory, size_t offset, const void *from, size_t bytes,
                        tc_error *error) {
    (void)context, (void)error;
    memcpy((char *)memory + offset, from, bytes);
    return TC_OK;
}

static tc_status download(void *context, void *memory, size_t offset, void *to, size_t bytes,
                          tc_error *error) {
    return upload(context, to, 0, (char *)memory + offset, bytes, error);
}

static tc_status wait_for_device(void *context, tc_error *error) {
    (void)context, (void)error;
    return TC_OK;
}

const tc_memory tc_heap_device = {sizeof(tc_memory), allocate,       release, upload,
                                  download,          wait_for_device};

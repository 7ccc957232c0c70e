/* The parts that the steps of the porting guide put together. */
#ifndef STEPS_H
#define STEPS_H

#include <tc/sdk.h>

/* A kernel's arguments. They are values, since a call is gone before a device gets to it. */
typedef struct arguments {
    tc_tensor out, x, y;
    float scale, before, after;
} arguments;

typedef void kernel(const arguments *a);

/* Starts a kernel: at once in 1_sdk.c, and on the stream in memory.c. */
tc_status launch(tc_job *job, kernel *k, arguments a);

/* forward.c */
extern const tc_kernel forward_kernels[];
tc_status copy_strided(tc_job *job, const tc_tensor *to, const tc_tensor *from);
/* The element of x that broadcasts to element `index` of a tensor of the type `to`. */
float *element(const tc_tensor *x, const tc_type *to, int64_t index);
/* A view of a matrix, with its axes swapped if `swap`. */
tc_tensor transposed(tc_tensor matrix, bool swap);
tc_status launch_product(tc_job *job, tc_tensor out, tc_tensor x, tc_tensor y);

extern const tc_memory device_memory;      /* memory.c */
extern const tc_kernel gradient_kernels[]; /* gradients.c */
extern const tc_autograd own_engine;       /* engine.c */
extern const tc_tables sparse_tables;      /* table.c */
extern const tc_kernel table_kernels[];

/* What each step's tc_backend_open does with its tc_sdk. */
static inline tc_status offer(tc_sdk *sdk, const tc_setup *setup, const tc_backend **backend,
                              tc_error *error) {
    if (setup->option_count > 0)
        return tc_fail(error, "has no such option: %s", setup->options[0].key);
    *backend = tc_sdk_backend(sdk);
    return TC_OK;
}

#endif

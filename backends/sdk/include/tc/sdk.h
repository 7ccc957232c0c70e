/* The SDK turns a table of kernels into a backend. Before a kernel runs, it has read attributes
 * out of their tensors, verified the call, and made the outputs. */
#ifndef TC_SDK_H
#define TC_SDK_H

#include <tc/backend.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <tc/call.h>
#include <tc/table.h>

typedef struct tc_sdk tc_sdk;

/* One run of a kernel. */
typedef struct tc_job {
    const tc_call *call; /* valid, with every attribute known */
    /* call->output_count of each. An output is NULL if it is not wanted, or left to the kernel. */
    const tc_type *types;
    const tc_tensor **outputs;
    void *context;   /* tc_sdk.context */
    tc_arena *arena; /* host memory that lasts until the kernel returns */
    tc_error *error;
    const void *detail; /* tc_kernel.detail */
} tc_job;

enum {
    /* Takes strided inputs, and in place a strided output. Others get row-major copies. */
    TC_KERNEL_STRIDED = 1 << 0,
    /* Makes its outputs with tc_job_output or tc_job_view. Others get them ready made, and are
     * not run at all if every one is empty, unless the op checks what its inputs hold. */
    TC_KERNEL_OWN_OUTPUTS = 1 << 1,
};

typedef struct tc_kernel {
    const char *op;
    tc_dtypes dtypes; /* of tc_call_dtype */
    tc_status (*run)(tc_job *job);
    unsigned flags;
    const void *detail; /* optional: for a function that runs many ops */
} tc_kernel;

/* The kernels and the results of inference of recent calls: see src/recent.c. */
typedef struct tc_recent {
    struct tc_recent_kernel {
        const tc_op *op;
        tc_dtype dtype;
        const tc_kernel *kernel;
    } kernels[256];
    uint8_t latest[256]; /* by a hash of the op: the place of its last call in `calls` */
    struct tc_recent_call {
        size_t length;
        uint64_t signature[48];
        const tc_kernel *kernel;
        tc_type types[4];
    } calls[64];
} tc_recent;

struct tc_sdk {
    /* Fill in its identity, and `memory`, `tables` and `close` if needed. Their context is this
     * tc_sdk. */
    tc_backend backend;
    /* A NULL-terminated list of tables, each ended by {0}. The first match is taken. */
    const tc_kernel *const *kernels;
    /* Optional: copies between tensors of one type, whatever their strides. With it the backend
     * takes strided inputs. */
    tc_status (*copy)(tc_job *job, const tc_tensor *to, const tc_tensor *from);
    void *context;
    tc_recent
        recent; /* the SDK's own, and zero at first. `kernels` is fixed once it has run a call. */
};

/* A reference-counted autograd engine on the backend's own kernels. Any backend may name it, and
 * tc_sdk_backend does unless `autograd` is set. */
extern const tc_autograd tc_sdk_autograd;

/* Each gives one more handle. Any thread may retain, read and release handles and walk the graph,
 * also during a pass, as far as the tc_eager allows. All that changes a tensor, a gradient or a
 * hook takes one thread at a time, and a hook may not start a pass. */
const tc_tensor *tc_sdk_retain(const tc_tensor *tensor);
tc_grad_node *tc_sdk_retain_node(tc_grad_node *node);

/* Completes sdk->backend and returns it, for tc_backend_open to hand out. */
const tc_backend *tc_sdk_backend(tc_sdk *sdk);

/* The first tensor of an output, or NULL if the call has none or does not want it. */
const tc_tensor *tc_job_result(const tc_job *job, const char *name);
/* The row-major elements of a small tensor, such as a size or a flag, on the host. */
tc_status tc_job_read(tc_job *job, const tc_tensor *tensor, const void **data);

/* Each of these sets job->outputs[index]. */
tc_status tc_job_output(tc_job *job, int32_t index, const tc_type *type);
/* A view of type job->types[index] that starts `first` elements into the input `base`. NULL
 * strides mean row-major. The kernel must be TC_KERNEL_STRIDED, or `base` might be a copy. */
tc_status tc_job_view(tc_job *job, int32_t index, const tc_tensor *base, const int64_t *strides,
                      int64_t first);

/* For a TC_KERNEL_STRIDED kernel: the input itself if it is row-major, else a copy in scratch. */
tc_status tc_job_row_major(tc_job *job, const tc_tensor *input, const tc_tensor **result);
/* Refuses the call for what its inputs hold, by the op's own rule `number`. */
tc_status tc_job_refuse(tc_job *job, tc_error_kind kind, int number, const char *message);

/* Row-major scratch in the backend's memory, released when the kernel returns. */
tc_status tc_job_scratch(tc_job *job, const tc_type *type, const tc_tensor **scratch);
/* The same as a bare address, aligned for any vector, where tc_data gives addresses. */
tc_status tc_job_scratch_bytes(tc_job *job, size_t bytes, void **address);

#ifdef __cplusplus
}
#endif

#endif

/* The backend ABI: all that a backend and the conformance runner know of each other.
 *
 * A backend is a shared library that exports tc_backend_open. Structs that open with `size` only
 * ever grow at the end: their writer sets it to sizeof the struct, and their reader touches no
 * field past it (TC_HAS). All other structs, and the values of every enum, are frozen.
 *
 * Every function here is called from one thread, and so are the host's. */
#ifndef TC_BACKEND_H
#define TC_BACKEND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises when a field is appended. A runner serves its own version and every earlier one. */
#define TC_ABI_VERSION 1

#define TC_HAS(type, object, field)                                                                \
    ((object)->size >= offsetof(type, field) + sizeof(((type *)0)->field))

/* ---- Outcomes ---- */

typedef enum tc_status {
    TC_OK = 0,
    TC_UNSUPPORTED = 1, /* the backend cannot do this call; never counted as a pass */
    TC_INVALID = 2,     /* the call breaks a rule of the spec; tc_error.kind gives the class */
    TC_FAILED = 3       /* the call is valid and the backend broke while running it */
} tc_status;

/* PaddlePaddle's error classes. */
typedef enum tc_error_kind {
    TC_NO_ERROR = 0,
    TC_INVALID_ARGUMENT = 1,
    TC_INVALID_TYPE = 2,
    TC_OUT_OF_RANGE = 3,
    TC_NOT_FOUND = 4,
    TC_ALREADY_EXISTS = 5,
    TC_RESOURCE_EXHAUSTED = 6,
    TC_PRECONDITION_NOT_MET = 7,
    TC_PERMISSION_DENIED = 8,
    TC_EXECUTION_TIMEOUT = 9,
    TC_UNIMPLEMENTED = 10,
    TC_UNAVAILABLE = 11,
    TC_FATAL = 12,
    TC_EXTERNAL = 13
} tc_error_kind;

/* Arrives zeroed. Fill `message` whenever the status is not TC_OK. */
typedef struct tc_error {
    tc_error_kind kind;
    char rule[60]; /* optional: the rule that an invalid call breaks, such as "split.3" */
    char message[960];
} tc_error;

/* ---- Tensors ---- */

/* A bool is one byte, 0 or 1. A complex number is its real part, then its imaginary part. */
typedef enum tc_dtype {
    TC_UNDEFINED = -1, /* only as the value of an attribute */
    TC_BOOL = 0,
    TC_UINT8 = 1,
    TC_INT8 = 2,
    TC_INT16 = 3,
    TC_INT32 = 4,
    TC_INT64 = 5,
    TC_FLOAT16 = 6,
    TC_BFLOAT16 = 7,
    TC_FLOAT32 = 8,
    TC_FLOAT64 = 9,
    TC_COMPLEX64 = 10,
    TC_COMPLEX128 = 11
} tc_dtype;

#define TC_MAX_RANK 9
#define TC_UNKNOWN_DIM (-1) /* only in inference */

typedef struct tc_type {
    tc_dtype dtype;
    int32_t rank;
    int64_t shape[TC_MAX_RANK];
} tc_type;

/* A view of a storage, which the host owns and counts. Element (i, j, ...) lies
 * offset + (i * strides[0] + j * strides[1] + ...) * element size bytes into `memory`.
 * Data is aligned to its element size; nothing more is promised. */
typedef struct tc_tensor {
    size_t size;
    tc_type type;
    int64_t strides[TC_MAX_RANK]; /* never negative; row-major without TC_STRIDED_INPUTS */
    void *memory; /* a tc_memory handle, else a host address; NULL if only the type is given */
    size_t offset;
} tc_tensor;

/* Where the data starts, for host memory and for handles that are device addresses. */
static inline void *tc_data(const tc_tensor *tensor) {
    return (char *)tensor->memory + tensor->offset;
}

/* ---- Calls ---- */

/* One named input: a tensor (count 1), a list, or an optional input left out (count 0). */
typedef struct tc_input {
    const char *name;
    int32_t count;
    const tc_tensor *const *tensors;
} tc_input;

typedef enum tc_attr_kind {
    TC_ATTR_BOOL = 0,    /* ints[0] */
    TC_ATTR_INT = 1,     /* ints[0] */
    TC_ATTR_INTS = 2,    /* ints[0 .. count) */
    TC_ATTR_DTYPE = 3,   /* ints[0] */
    TC_ATTR_FLOAT = 4,   /* real */
    TC_ATTR_COMPLEX = 5, /* real, imag */
    TC_ATTR_STRING = 6   /* text */
} tc_attr_kind;

/* An attribute that the catalogue calls a scalar has the kind of the value that it was given.
 * For a BOOL or an INT, `real` holds the nearest double. */
typedef struct tc_attr {
    size_t size;
    const char *name;
    tc_attr_kind kind;
    int32_t count;
    const int64_t *ints;
    double real, imag;
    const char *text;
    const tc_tensor *tensor;         /* if set, the whole value must be read from this tensor */
    const tc_tensor *const *entries; /* if set, ints[i] must be read from each entries[i] set */
} tc_attr;

typedef struct tc_host tc_host;

/* Inputs and attributes come complete and in the catalogue's order. The call and all that it
 * points to are borrowed until the function that received it returns. */
typedef struct tc_call {
    size_t size;
    const char *op;
    int32_t input_count;
    const tc_input *inputs;
    int32_t attr_count;
    const tc_attr *const *attrs;
    int32_t output_count; /* lists flattened; 0 if the call is invalid */
    const bool *wanted;   /* per output; a gradient that is not wanted need not be made */
    bool inplace;         /* outputs overwrite the inputs that the catalogue pairs them with */
    const tc_host *host;  /* set during tc_backend.run */
} tc_call;

/* The runner's allocator. Each wanted output is made by one call of output, view or adopt.
 * Those and `allocate` return NULL if the request is malformed or memory has run out. */
struct tc_host {
    size_t size;
    /* A row-major output, poisoned and guarded. In place, it is the paired input itself. */
    const tc_tensor *(*output)(const tc_call *call, int32_t index, const tc_type *type);
    /* An output that shares the storage of the input `base`, where the catalogue allows a view.
     * It starts `first` elements after the start of `base`. */
    const tc_tensor *(*view)(const tc_call *call, int32_t index, const tc_tensor *base,
                             const tc_type *type, const int64_t *strides, int64_t first);
    /* A row-major output in the backend's own memory, which cannot be guarded. The host reads it
     * with tc_memory.download and ends it with tc_memory.release. */
    const tc_tensor *(*adopt)(const tc_call *call, int32_t index, const tc_type *type,
                              void *memory);
    /* Row-major scratch, poisoned and guarded. It must be released before the case ends. */
    const tc_tensor *(*allocate)(const tc_call *call, const tc_type *type);
    /* Waits for the device, then frees scratch. */
    void (*release)(const tc_call *call, const tc_tensor *scratch);
};

/* ---- Optional tables ---- */

/* Device memory behind opaque handles. Without this table, tensors are in host memory. */
typedef struct tc_memory {
    size_t size;
    tc_status (*allocate)(void *context, size_t bytes, void **memory, tc_error *error);
    void (*release)(void *context, void *memory);
    /* Both copies are complete when they return. */
    tc_status (*upload)(void *context, void *memory, size_t offset, const void *from, size_t bytes,
                        tc_error *error);
    tc_status (*download)(void *context, void *memory, size_t offset, void *to, size_t bytes,
                          tc_error *error);
    /* Returns once all work that `run` has started is done. */
    tc_status (*wait)(void *context, tc_error *error);
} tc_memory;

/* Argument errors and shape inference. Having this table promises that `run` answers an invalid
 * call with TC_INVALID; without it, a backend is never sent one. */
typedef struct tc_checks {
    size_t size;
    bool by_sdk; /* the answers are the suite's own, and the report says so */
    /* Optional. Fills call->output_count types. No tensor has memory, so a dimension may be
     * TC_UNKNOWN_DIM and an attribute that is a tensor has no value yet. */
    tc_status (*infer)(void *context, const tc_call *call, tc_type *outputs, tc_error *error);
} tc_checks;

/* ---- The backend ---- */

typedef enum tc_profile {
    TC_PROFILE_STANDARD = 0,
    TC_PROFILE_PRECISE = 1 /* 16-bit floats are computed in float32 and rounded once */
} tc_profile;

enum {
    TC_STRIDED_INPUTS = 1 << 0, /* takes inputs with any strides */
    TC_SIMULATED = 1 << 1,      /* stands in for a device; every report says so */
    TC_COPIES_TENSORS = 1 << 2  /* computes on copies, out of sight of the host's guards */
};

typedef struct tc_backend {
    size_t size;
    uint32_t abi_version; /* TC_ABI_VERSION */
    uint32_t flags;
    tc_profile profile;
    const char *name;
    const char *version, *device, *driver; /* optional, for the report */
    void *context;                         /* the first argument of every function */

    /* TC_OK or TC_UNSUPPORTED, from the op, dtypes, shapes and attributes. A composition that is
     * not supported whole is sent again as its parts. */
    tc_status (*supports)(void *context, const tc_call *call, tc_error *error);
    /* May return while the device is still at work, if there is a tc_memory table. */
    tc_status (*run)(void *context, const tc_call *call, tc_error *error);
    void (*close)(void *context); /* optional */

    const tc_memory *memory; /* optional */
    const tc_checks *checks; /* optional */
} tc_backend;

typedef struct tc_option {
    const char *key, *value;
} tc_option;

typedef struct tc_setup {
    size_t size;
    uint32_t abi_version; /* the runner's */
    int32_t option_count;
    const tc_option *options; /* from --option; refuse a key that you do not know */
} tc_setup;

/* Called once per worker process. `setup` and *backend both stay valid until `close`. */
typedef tc_status (*tc_backend_opener)(const tc_setup *setup, const tc_backend **backend,
                                       tc_error *error);

#if defined(__GNUC__)
__attribute__((visibility("default")))
#endif
tc_status
tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error);

#ifdef __cplusplus
}
#endif

#endif

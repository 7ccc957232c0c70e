/* The backend ABI: all that a backend and the conformance runner know of each other.
 *
 * A backend is a shared library that exports tc_backend_open. Structs that open with `size` only
 * ever grow at the end: their writer sets it to sizeof the struct, and their reader touches no
 * field past it (TC_HAS). All other structs, and the values of every enum, are frozen.
 *
 * Every function here is called by one thread at a time, and so are the host's. */
#ifndef TC_BACKEND_H
#define TC_BACKEND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises when a field is appended. A runner serves its own version and every earlier one. */
#define TC_ABI_VERSION 2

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
    /* The LoD, on the host, valid until the case ends: sequence i is rows [lod[i], lod[i + 1]) of
     * the first dimension. NULL if there is none. */
    const int64_t *lod;
    int64_t lod_count; /* of offsets, so one more than of sequences */
} tc_tensor;

/* Where the data starts, for host memory and for handles that are device addresses. */
static inline void *tc_data(const tc_tensor *tensor) {
    return (char *)tensor->memory + tensor->offset;
}

/* ---- Sparse tables (rules S1 to S13) ---- */

typedef enum tc_optimizer {
    TC_SGD = 0,
    TC_ADAGRAD = 1,
    TC_STD_ADAGRAD = 2,
    TC_ADAM = 3,
    TC_SHARED_ADAM = 4,
    TC_ADAGRAD_V2 = 5
} tc_optimizer;

typedef enum tc_missing_key {
    TC_MISSING_IS_ERROR = 0,
    TC_MISSING_IS_ZEROS = 1,
    TC_MISSING_IS_INSERTED = 2
} tc_missing_key;

typedef struct tc_table_config {
    size_t size;
    int32_t embedx_dim;
    tc_optimizer optimizer;
    tc_missing_key missing_key;
    bool multi_node;
    float nonclk_coeff, clk_coeff;
    float learning_rate, initial_g2sum, initial_range, min_bound, max_bound;
    float beta1_decay_rate, beta2_decay_rate, ada_epsilon;
    float mf_learning_rate, mf_initial_g2sum, mf_initial_range, mf_min_bound, mf_max_bound;
    float mf_beta1_decay_rate, mf_beta2_decay_rate, mf_ada_epsilon;
    float mf_create_thresholds, feature_learning_rate, nodeid_slot;
    float show_click_decay_rate, delete_threshold, delete_after_unseen_days;
} tc_table_config;

/* The runner's, from tc_tables.create to tc_tables.destroy. */
typedef struct tc_table {
    void *state; /* the backend's */
    tc_table_config config;
} tc_table;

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
    TC_ATTR_STRING = 6,  /* text */
    TC_ATTR_FLOATS = 7,  /* reals[0 .. count), and as many imags if one is complex */
    TC_ATTR_STRINGS = 8  /* texts[0 .. count) */
} tc_attr_kind;

/* An attribute that the catalogue calls a scalar has the kind of the value that it was given.
 * For a BOOL or an INT, `real` holds the nearest double. A list of scalars that are all whole is
 * INTS, and `reals` then holds the nearest doubles. */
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
    const double *reals, *imags;
    const char *const *texts;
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
    int32_t output_count;  /* lists flattened; 0 if its types or attributes make it invalid */
    const bool *wanted;    /* per output; a gradient that is not wanted need not be made */
    bool inplace;          /* outputs overwrite the inputs that the catalogue pairs them with */
    const tc_host *host;   /* set during tc_backend.run */
    const tc_table *table; /* of a pull or a push */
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
    /* Gives an output that has been made a copy of this LoD, where the catalogue says so. */
    void (*set_lod)(const tc_call *call, int32_t index, const int64_t *lod, int64_t lod_count);
};

/* ---- Optional tables ---- */

/* Device memory behind opaque handles, which are never NULL, not even for an empty tensor.
 * Without this table, tensors are in host memory. */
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

/* One step of a whole program. It names a tensor by its address: that of a feed, or of an earlier
 * step's output, which has a type as inference sees it and no memory. */
typedef struct tc_graph_step {
    size_t size;
    const tc_call *call; /* NULL for the backward pass */
    int32_t output_count;
    const tc_tensor *const *outputs; /* of the backward pass: the gradient of each leaf */
    int32_t root_count;
    const tc_tensor *const *roots, *const *seeds;
    const tc_tensor *const *leaves; /* output_count feeds */
} tc_graph_step;

/* Valid calls, none of them in place, and at most one backward pass. */
typedef struct tc_graph {
    size_t size;
    int32_t feed_count;
    const tc_tensor *const *feeds;
    const tc_type *feed_types;  /* as inference sees them */
    const bool *needs_gradient; /* per feed */
    int32_t step_count;
    const tc_graph_step *const *steps;
    /* Stands for the program in calls of its host. Its outputs are those of all steps, in order,
     * and none may be a view. */
    const tc_call *results;
} tc_graph;

/* The `program` mode: the backend gets all steps at once, and builds the backward pass itself. */
typedef struct tc_programs {
    size_t size;
    tc_status (*run)(void *context, const tc_graph *graph, tc_error *error);
} tc_programs;

/* Sparse tables. Pull and push come through tc_backend.run. Keys and rows here are in host memory,
 * and rows are laid out as rule S2 says. */
typedef struct tc_tables {
    size_t size;
    /* Sets table->state to an empty table. */
    tc_status (*create)(void *context, tc_table *table, tc_error *error);
    void (*destroy)(void *context, tc_table *table);
    /* The keys are distinct, and none is 0. `rows` may be NULL (rule S11). */
    tc_status (*import_rows)(void *context, const tc_table *table, int64_t count,
                             const uint64_t *keys, const float *rows, tc_error *error);
    tc_status (*count_rows)(void *context, const tc_table *table, int64_t *count, tc_error *error);
    /* There is room for as many as count_rows has just given. */
    tc_status (*export_rows)(void *context, const tc_table *table, uint64_t *keys, float *rows,
                             tc_error *error);
    tc_status (*shrink)(void *context, const tc_table *table, tc_error *error);
} tc_tables;

/* ---- The `eager` mode: the backend's own autograd engine (rules A1 to A17) ---- */

/* The engine hands out counted references, called handles. One to a tensor points to a tc_tensor of
 * the engine's own, of which the runner reads nothing. One to a node points to any struct. */
typedef struct tc_grad_node tc_grad_node;

/* The runner's side of one case. Its tensors are guarded, and what it allocates is tracked, and
 * poisoned when freed. It is gone once the case has released its last handle. */
typedef struct tc_eager tc_eager;
struct tc_eager {
    size_t size;
    void *context; /* tc_backend.context */
    /* Runs a call on tensors of the runner's, through tc_backend.run. Each wanted output is a new
     * one. Nothing else may write to these tensors. */
    tc_status (*dispatch)(tc_eager *eager, const tc_call *call, const tc_tensor **outputs,
                          tc_error *error);
    /* A new tensor of ones or zeros. */
    tc_status (*constant)(tc_eager *eager, const tc_type *type, bool ones, const tc_tensor **made,
                          tc_error *error);
    /* A new tensor on the same storage, which lasts until all its tensors are released. */
    const tc_tensor *(*share)(tc_eager *eager, const tc_tensor *tensor);
    void (*release)(tc_eager *eager, const tc_tensor *tensor);
    /* Zeroed memory for one node, or NULL. Its address is the node's handle. */
    tc_grad_node *(*allocate_node)(tc_eager *eager, size_t bytes);
    void (*free_node)(tc_eager *eager, tc_grad_node *node);
};

typedef struct tc_hook tc_hook;
struct tc_hook {
    size_t size;
    /* `gradient` is borrowed. *replacement is a new handle, or NULL to keep the gradient. */
    tc_status (*call)(const tc_hook *hook, const tc_tensor *gradient, const tc_tensor **replacement,
                      tc_error *error);
    /* The engine's last use of the hook, once that is removed or its node is freed. */
    void (*drop)(const tc_hook *hook);
};

/* `backward`, or `grad` if there are inputs. */
typedef struct tc_pass {
    size_t size;
    int32_t root_count;
    const tc_tensor *const *roots, *const *seeds; /* a NULL seed is all ones */
    int32_t input_count;
    const tc_tensor *const *inputs;
    bool retain_graph, create_graph, allow_unused;
} tc_pass;

typedef struct tc_node_info {
    size_t size;
    char name[96];
    uint64_t identity;  /* equal in two handles that are held just if they are to one node */
    int32_t next_count; /* of next_functions, and so of output_meta */
} tc_node_info;

typedef struct tc_meta {
    tc_type type;
    bool stop_gradient;
} tc_meta;

/* Handles that go in are borrowed. Those that come out are new, or NULL where there is none. A
 * function that is NULL makes the cases that need it unsupported; the first six are required. */
typedef struct tc_autograd {
    size_t size;
    bool by_sdk; /* the engine is the suite's own, and the report says so */
    /* Each node comes from allocate_node, and all elements lie in the runner's tensors, so the
     * runner sees their lifetime. Otherwise it repeats a case, and watches the heap for growth. */
    bool observable;

    /* `data` is a borrowed tensor of the runner's. */
    tc_status (*make_leaf)(tc_eager *eager, const tc_tensor *data, bool stop_gradient,
                           const tc_tensor **leaf, tc_error *error);
    /* A call on handles that needs no promotion and is no composition. In place, an output is one
     * more handle to the paired input. */
    tc_status (*apply)(tc_eager *eager, const tc_call *call, bool no_grad,
                       const tc_tensor **outputs, tc_error *error);
    /* *data is in the backend's memory, and valid until the engine is next called. */
    tc_status (*read)(tc_eager *eager, const tc_tensor *tensor, const tc_tensor **data,
                      bool *stop_gradient, tc_error *error);
    void (*release)(tc_eager *eager, const tc_tensor *tensor);
    /* `results` has room for a gradient per input. */
    tc_status (*run_pass)(tc_eager *eager, const tc_pass *pass, const tc_tensor **results,
                          tc_error *error);
    /* A leaf's gradient so far, detached. */
    tc_status (*gradient)(tc_eager *eager, const tc_tensor *leaf, const tc_tensor **gradient,
                          tc_error *error);

    tc_status (*clear_gradient)(tc_eager *eager, const tc_tensor *leaf, tc_error *error);
    tc_status (*detach)(tc_eager *eager, const tc_tensor *tensor, const tc_tensor **detached,
                        tc_error *error);
    tc_status (*set_stop_gradient)(tc_eager *eager, const tc_tensor *tensor, bool stop_gradient,
                                   tc_error *error);
    /* *token keeps nothing alive, and is valid until the hook is dropped. A hook that is refused
     * is not dropped. */
    tc_status (*add_hook)(tc_eager *eager, const tc_tensor *tensor, const tc_hook *hook,
                          void **token, tc_error *error);
    tc_status (*remove_hook)(tc_eager *eager, void *token, tc_error *error);

    tc_status (*grad_fn)(tc_eager *eager, const tc_tensor *tensor, tc_grad_node **node,
                         tc_error *error);
    tc_status (*describe)(tc_eager *eager, tc_grad_node *node, tc_node_info *info, tc_error *error);
    /* `next` has room for next_count handles. */
    tc_status (*next_functions)(tc_eager *eager, tc_grad_node *node, tc_grad_node **next,
                                tc_error *error);
    /* input_meta, or else output_meta. Sets *count, and fills at most `room` entries. */
    tc_status (*meta)(tc_eager *eager, tc_grad_node *node, bool input_meta, int32_t room,
                      tc_meta *entries, int32_t *count, tc_error *error);
    void (*release_node)(tc_eager *eager, tc_grad_node *node);
} tc_autograd;

/* ---- The backend ---- */

typedef enum tc_profile {
    TC_PROFILE_STANDARD = 0,
    TC_PROFILE_PRECISE = 1 /* 16-bit floats are computed in float32 and rounded once */
} tc_profile;

/* Where a backend departs from IEEE 754 on purpose (rules N12 to N15). Every report names them. */
typedef enum tc_relaxation {
    TC_FLUSH_TO_ZERO = 1 << 0,
    TC_TF32 = 1 << 1,
    TC_FAST_MATH = 1 << 2,
    TC_NARROW_64 = 1 << 3
} tc_relaxation;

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

    const tc_memory *memory;     /* optional */
    const tc_checks *checks;     /* optional */
    const tc_programs *programs; /* optional */
    const tc_autograd *autograd; /* optional */
    const tc_tables *tables;     /* optional */
    /* Optional. Under a launcher such as mpirun, only rank 0 gets cases. Every other rank opens the
     * backend, calls this, and closes it. It serves rank 0, and returns when that closes. */
    void (*follow)(void *context);
    uint32_t relaxations; /* any of tc_relaxation */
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

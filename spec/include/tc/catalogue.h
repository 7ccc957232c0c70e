/* The catalogue: each op declared once. Everything else that lists ops derives from it. */
#ifndef TC_CATALOGUE_H
#define TC_CATALOGUE_H

#include <tc/call.h>

/* Room in an entry. Each of these lists ends at its first slot without a name. */
enum { TC_MAX_PORTS = 14, TC_MAX_ATTRS = 16, TC_MAX_RULES = 12 };

enum {
    TC_LIST = 1 << 0,
    TC_OPTIONAL = 1 << 1,
    TC_META = 1 << 2,        /* an input of which only the type is given */
    TC_NO_GRAD = 1 << 3,     /* has no gradient, as an index or a saved mean has none */
    TC_GIVES_DTYPE = 1 << 4, /* the input that selects the kernel, if that is not the first */
    TC_READS_LOD = 1 << 5,   /* an input whose sequences decide the result (rule T12) */
    TC_OPAQUE = 1 << 6,      /* an output that is the backend's own business (rule T13) */
    TC_INDEX = 1 << 7,       /* its values are coordinates, and as a list it has one per axis */
};

typedef struct tc_port {
    const char *name;
    unsigned flags;
    const char *inplace; /* the input that this output overwrites in an in-place call */
    const char *view;    /* the input whose storage this output may share */
    const char *lod;     /* the input whose LoD this output has (rule T12) */
    const char *like;    /* the input that has as many tensors as this output, which may be none */
} tc_port;

enum {
    TC_REQUIRED = 1 << 0,     /* has no default */
    TC_AS_TENSOR = 1 << 1,    /* may arrive as a tensor (rule T4) */
    TC_SCALAR = 1 << 2,       /* takes a bool or an integer too, and keeps it exact */
    TC_AXIS = 1 << 3,         /* counts from the end when negative */
    TC_ONLY_DEFAULT = 1 << 4, /* no call that the spec defines is valid with another value */
};

typedef struct tc_attr_spec {
    const char *name;
    tc_attr_kind kind;
    unsigned flags;
    double fallback;  /* the default of a number */
    const char *text; /* that of a string, or of a list of integers: "1,1". Other lists are empty */
    const char *choices; /* what a string may be, with spaces between; NULL for any text */
} tc_attr_spec;

typedef struct tc_inference tc_inference;
typedef struct tc_composer tc_composer;
typedef struct tc_derivation tc_derivation;

/* Which op computes the gradients of an op's inputs, and from what. */
typedef struct tc_vjp {
    /* Another op, or "<name>_grad", whose entry is then derived from this one. */
    const char *op;
    /* What its inputs receive, in order: "x", "out" or "out_grad". TC_META saves only the type. */
    tc_port inputs[TC_MAX_PORTS];
    int rule; /* the number of the rule that defines the gradient, also for a composition */
    /* Optional. Attributes pass by name; this changes them afterwards. */
    void (*adjust)(const tc_call *forward, tc_call *backward, tc_arena *arena);
    /* Optional. Needed where the inputs' types are neither saved nor those of the outputs. */
    tc_status (*infer)(tc_inference *inference);
    /* Optional. Differentiates the op, where that takes more than the one call of `op`. */
    void (*first)(tc_derivation *derivation);
    /* Optional. Differentiates a call of "<name>_grad", for second derivatives (rule A13). */
    void (*second)(tc_derivation *derivation);
} tc_vjp;

enum {
    TC_PROMOTES = 1 << 0,          /* rule T7: its two inputs may differ in dtype */
    TC_PROMOTES_INTEGERS = 1 << 1, /* rule T8: integer inputs become float32 */
    TC_ROUNDS = 1 << 2,            /* does float arithmetic, and so has an error budget */
    TC_SUMS = 1 << 3,              /* adds up a number of terms that its shapes decide */
    TC_NO_SCALARS = 1 << 4,        /* takes no 0-D input */
    TC_MATRICES = 1 << 5,          /* takes only inputs of rank 2 */
    TC_CHECKS_DATA = 1 << 6,       /* may be refused for what its inputs hold */
    TC_ON_TABLE = 1 << 7, /* its calls name a sparse table, and have effects beside their outputs */
    TC_SURROGATE_GRADIENT = 1 << 8,   /* its gradient is a convention, and no derivative */
    TC_ONLY_A_GRADIENT = 1 << 9,      /* is called by VJP rules, like a derived gradient op */
    TC_MATRIX_PRODUCT = 1 << 10,      /* rule N13 applies to its inputs */
    TC_MANY_ANSWERS = 1 << 11,        /* is judged by a predicate (rule T14) */
    TC_FIXED_RANK = 1 << 12,          /* takes only a few ranks, as a convolution does */
    TC_ONE_ELEMENT_INPUTS = 1 << 13,  /* its inputs are single numbers */
    TC_RANDOM = 1 << 14,              /* draws random numbers (rule T15) */
    TC_STRONG_SCALARS = 1 << 15,      /* rule T7: a 0-D input is promoted like any other */
    TC_COLUMNS = 1 << 16,             /* its inputs have one column, so only their height varies */
    TC_UPDATES = 1 << 17,             /* its first output is a small step from its first input */
    TC_ONE_ELEMENT_OUTPUTS = 1 << 18, /* it gives single numbers */
};

struct tc_op {
    const char *name;
    tc_port inputs[TC_MAX_PORTS];
    tc_attr_spec attrs[TC_MAX_ATTRS];
    tc_port outputs[TC_MAX_PORTS];
    tc_dtypes dtypes; /* of tc_call_dtype, after promotion */
    unsigned traits;
    tc_status (*infer)(tc_inference *inference);
    void (*compose)(const tc_call *call, tc_composer *composer); /* if made of other ops */
    tc_vjp vjp;
    const char *rules[TC_MAX_RULES]; /* rules[0] is "<name>.1" and defines the result */
    const tc_op *forward;            /* set in a derived gradient op, which has no rules */
};

/* Every op, each gradient op right after its forward op. */
size_t tc_op_count(void);
const tc_op *tc_op_at(size_t index);
const tc_op *tc_op_find(const char *name); /* NULL if there is none */
const char *tc_op_family(const tc_op *op);

bool tc_op_has_gradient(const tc_op *op);
bool tc_op_has_inplace(const tc_op *op);
int tc_op_rule_count(const tc_op *op);
/* The id of the rule that defines the op's result: "split.1", or "matmul.5" for matmul_grad. */
const char *tc_op_result_rule(const tc_op *op, tc_arena *arena);

/* Choice number `index` of a string attribute, or NULL past the last. */
const char *tc_attr_choice(const tc_attr_spec *spec, int index, tc_arena *arena);
bool tc_attr_is_default(const tc_attr *attr, const tc_attr_spec *spec);

/* The position of a name in an entry's list, or -1. */
int tc_port_index(const tc_port *ports, const char *name);
int tc_attr_index(const tc_op *op, const char *name);

/* Whether a gradient can flow through a tensor of this dtype at this port. */
static inline bool tc_input_has_gradient(const tc_port *port, tc_dtype dtype) {
    return !(port->flags & (TC_NO_GRAD | TC_META)) && tc_dtype_is_inexact(dtype);
}

static inline bool tc_output_port_has_gradient(const tc_port *port, tc_dtype dtype) {
    return !(port->flags & (TC_NO_GRAD | TC_OPAQUE)) && tc_dtype_is_inexact(dtype);
}

/* Outputs are flattened. One that is `like` an input has that many tensors, and the other lists
 * share what is left equally. */
const tc_port *tc_output_port(const tc_call *call, int32_t index);
/* Where the output of this name starts, or -1 if the call has none of it. */
int32_t tc_output_index(const tc_call *call, const char *name);
bool tc_output_has_gradient(const tc_call *call, int32_t index, tc_dtype dtype);
/* True if the call overwrites the input that has this name. */
bool tc_overwrites(const tc_call *call, const char *input);
/* The input that output `index` overwrites, or NULL if it overwrites none in this call. */
const tc_tensor *tc_inplace_target(const tc_call *call, int32_t index);
/* The input whose storage output `index` may share, or NULL. */
const tc_tensor *tc_viewed_input(const tc_call *call, int32_t index);
/* The input whose LoD output `index` has, or NULL. */
const tc_tensor *tc_lod_source(const tc_call *call, int32_t index);

#endif

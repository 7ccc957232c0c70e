/* The backend `faulty` is `openmp` with one quirk. A fault is a bug that the suite must catch, and
 * a variant is a correct backend that differs, and that the suite must pass. */
#ifndef TC_QUIRK_H
#define TC_QUIRK_H

#include "arithmetic.h"

#include <tc/sdk.h>

typedef struct tc_quirk {
    const char *name;
    const char *about;  /* a phrase for the detection table */
    const char *cases;  /* globs for the cases of its ops, with spaces between */
    const char *source; /* the public report that it comes from, if there is one */

    /* `kernel` runs in place of the sound kernels of `ops`: names with spaces between, or "*". */
    const char *ops;
    tc_status (*kernel)(tc_job *job);
    tc_dtypes dtypes; /* 0 for all that those have */
    /* Changes anything else. The tables are the backend's own copies. */
    void (*install)(tc_backend *backend, tc_autograd *engine, tc_tables *tables);

    tc_style style;       /* of the plain kernels */
    uint32_t relaxations; /* that it declares */
    bool claims_precise;  /* for a fault that the standard profile allows */
    const char *tier;     /* the first whose cases are large enough, if that is not quick */
} tc_quirk;

typedef enum tc_quirk_kind { TC_FAULT, TC_VARIANT, TC_QUIRK_KINDS } tc_quirk_kind;
extern const char *const tc_quirk_kind_names[TC_QUIRK_KINDS];

/* NULL past the last. */
const tc_quirk *tc_quirk_at(tc_quirk_kind kind, size_t index);

/* Each ends with {0}. */
extern const tc_quirk tc_movement_faults[], tc_number_faults[], tc_graph_faults[],
    tc_table_faults[], tc_undeclared_relaxations[], tc_rounding_variants[], tc_relaxed_variants[],
    tc_order_variants[], tc_functions_faults[], tc_integers_faults[], tc_layout_faults[],
    tc_indices_faults[], tc_order_faults[], tc_windows_faults[], tc_norms_faults[],
    tc_optimizers_faults[], tc_random_faults[], tc_vision_faults[];

/* ---- For the quirks. A process has one. ---- */

const tc_quirk *tc_chosen_quirk(void);
/* The backend as it is without the quirk. */
const tc_backend *tc_sound_backend(void);
tc_status tc_sound_kernel(tc_job *job);
/* The same, as if an attribute that is a bool or an int had this value. */
tc_status tc_sound_kernel_with(tc_job *job, const char *attribute, int64_t value);
/* True if the sound kernel makes its own outputs. */
bool tc_makes_own_outputs(const tc_job *job);

/* The first tensor of the first input. */
static inline const tc_tensor *tc_first_input(const tc_job *job) {
    return job->call->inputs[0].tensors[0];
}

/* A row-major copy in another dtype, in the job's arena. */
tc_tensor *tc_converted(tc_job *job, const tc_tensor *tensor, tc_dtype dtype);
/* Zeros in the job's arena, with the shape of `like`. */
tc_tensor *tc_blank(tc_job *job, const tc_type *like, tc_dtype dtype);
/* to = from, which broadcasts, in another dtype or the same. */
tc_status tc_assign(tc_job *job, const tc_tensor *to, const tc_tensor *from);

/* The row-major elements of a real tensor, and the way back into the first output. */
double *tc_read_reals(tc_job *job, const tc_tensor *tensor);
tc_status tc_write_reals(tc_job *job, double *reals);
/* The first output is `function` of the first input. */
tc_status tc_map_reals(tc_job *job, double (*function)(double x, tc_dtype dtype));

/* Sums, products and functions as plain loops in the quirk's style, for real floats. */
tc_status tc_plain_kernel(tc_job *job);

#endif

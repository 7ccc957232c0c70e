/* The oneDNN objects of one call. Compiled code outlives them, in the library's own cache. */
#ifndef TC_OMP_SESSION_H
#define TC_OMP_SESSION_H

#include "engines/machine.h"

#include <dnnl.h>

enum { TC_OMP_MAX_PRIMITIVES = 4, TC_OMP_MAX_ARGUMENTS = 3 };

typedef struct tc_omp_session {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_primitive_attr_t attributes;
    int former_threads, primitive_count;
    dnnl_primitive_t primitives[TC_OMP_MAX_PRIMITIVES];
} tc_omp_session;

typedef struct tc_omp_argument {
    int name; /* a DNNL_ARG_ */
    void *data;
} tc_omp_argument;

/* It must be closed even if this fails. A member of a team may open one for a single thread. */
bool tc_omp_session_open(tc_omp_session *session, int threads);
void tc_omp_session_close(tc_omp_session *session);

/* The session owns these. They give NULL on failure; an operation also without fast code for it. */
dnnl_primitive_t tc_omp_session_compile(tc_omp_session *session, const_dnnl_op_desc_t operation);
dnnl_primitive_t tc_omp_session_reorder(tc_omp_session *session, const dnnl_memory_desc_t *to,
                                        const dnnl_memory_desc_t *from);

/* Returns once the primitive has run, on arguments that have the layouts it asks for. */
bool tc_omp_session_run(const tc_omp_session *session, dnnl_primitive_t primitive, int count,
                        const tc_omp_argument *arguments);

const dnnl_memory_desc_t *tc_omp_argument_layout(dnnl_primitive_t primitive, int name);

/* False on failure. The dtype is float32 or bfloat16. */
bool tc_omp_describe_layout(dnnl_memory_desc_t *layout, const tc_type *type, dnnl_format_tag_t tag);

#endif

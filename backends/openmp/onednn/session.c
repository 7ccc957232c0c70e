#include "session.h"

#include <omp.h>
#include <string.h>

bool tc_omp_session_open(tc_omp_session *session, int threads) {
    *session = (tc_omp_session){.former_threads = omp_get_max_threads()};
    omp_set_num_threads(threads);
    /* Unless it is told to be strict, the environment can allow it a narrower dtype. */
    return dnnl_engine_create(&session->engine, dnnl_cpu, 0) == dnnl_success &&
           dnnl_stream_create(&session->stream, session->engine, dnnl_stream_in_order) ==
               dnnl_success &&
           dnnl_primitive_attr_create(&session->attributes) == dnnl_success &&
           dnnl_primitive_attr_set_fpmath_mode(session->attributes, dnnl_fpmath_mode_strict) ==
               dnnl_success;
}

void tc_omp_session_close(tc_omp_session *session) {
    for (int i = 0; i < session->primitive_count; i++)
        dnnl_primitive_destroy(session->primitives[i]);
    dnnl_primitive_attr_destroy(session->attributes);
    dnnl_stream_destroy(session->stream);
    dnnl_engine_destroy(session->engine);
    omp_set_num_threads(session->former_threads);
}

static dnnl_primitive_t create(tc_omp_session *session, const_dnnl_primitive_desc_t choice) {
    dnnl_primitive_t primitive;
    if (session->primitive_count == TC_OMP_MAX_PRIMITIVES ||
        dnnl_primitive_create(&primitive, choice) != dnnl_success)
        return NULL;
    return session->primitives[session->primitive_count++] = primitive;
}

/* Its last resort is a reference loop, which is far slower than the engines. */
static bool is_fast(const_dnnl_primitive_desc_t choice) {
    const char *name;
    return dnnl_primitive_desc_query(choice, dnnl_query_impl_info_str, 0, &name) == dnnl_success &&
           !strstr(name, "ref");
}

dnnl_primitive_t tc_omp_session_compile(tc_omp_session *session, const_dnnl_op_desc_t operation) {
    dnnl_primitive_desc_t choice;
    if (dnnl_primitive_desc_create(&choice, operation, session->attributes, session->engine,
                                   NULL) != dnnl_success)
        return NULL;
    dnnl_primitive_t primitive = is_fast(choice) ? create(session, choice) : NULL;
    dnnl_primitive_desc_destroy(choice);
    return primitive;
}

dnnl_primitive_t tc_omp_session_reorder(tc_omp_session *session, const dnnl_memory_desc_t *to,
                                        const dnnl_memory_desc_t *from) {
    dnnl_primitive_desc_t choice;
    if (dnnl_reorder_primitive_desc_create(&choice, from, session->engine, to, session->engine,
                                           NULL) != dnnl_success)
        return NULL;
    dnnl_primitive_t primitive = create(session, choice);
    dnnl_primitive_desc_destroy(choice);
    return primitive;
}

bool tc_omp_session_run(const tc_omp_session *session, dnnl_primitive_t primitive, int count,
                        const tc_omp_argument *arguments) {
    dnnl_exec_arg_t bound[TC_OMP_MAX_ARGUMENTS] = {0};
    bool ok = true;
    for (int i = 0; i < count && ok; i++) {
        bound[i].arg = arguments[i].name;
        ok = dnnl_memory_create(&bound[i].memory, tc_omp_argument_layout(primitive, bound[i].arg),
                                session->engine, arguments[i].data) == dnnl_success;
    }
    ok = ok && dnnl_primitive_execute(primitive, session->stream, count, bound) == dnnl_success &&
         dnnl_stream_wait(session->stream) == dnnl_success;
    for (int i = 0; i < count; i++)
        dnnl_memory_destroy(bound[i].memory);
    return ok;
}

const dnnl_memory_desc_t *tc_omp_argument_layout(dnnl_primitive_t primitive, int name) {
    const_dnnl_primitive_desc_t choice = NULL;
    dnnl_primitive_get_primitive_desc(primitive, &choice);
    return dnnl_primitive_desc_query_md(choice, dnnl_query_exec_arg_md, name);
}

bool tc_omp_describe_layout(dnnl_memory_desc_t *layout, const tc_type *type,
                            dnnl_format_tag_t tag) {
    dnnl_dims_t lengths = {0};
    memcpy(lengths, type->shape, type->rank * sizeof *lengths);
    return dnnl_memory_desc_init_by_tag(layout, type->rank, lengths,
                                        type->dtype == TC_BFLOAT16 ? dnnl_bf16 : dnnl_f32,
                                        tag) == dnnl_success;
}

/* A batch of products as oneDNN's matmul. */
#include "admission.h"
#include "session.h"

#include <limits.h>

/* False unless the matrices are dense, and either follow each other or are all one. */
static bool describe(dnnl_memory_desc_t *layout, const tc_omp_products *products, int which) {
    const tc_omp_tile *m = &products->first[which];
    const int64_t step = products->steps[which], area = m->rows * m->cols;
    const bool by_rows = m->col_step == 1 && m->row_step == m->cols;
    const bool by_columns = m->row_step == 1 && m->col_step == m->rows;
    const tc_type type = {m->dtype, 3, {step ? products->count : 1, m->rows, m->cols}};
    return (by_rows || by_columns) && (type.shape[0] == 1 || step == area) &&
           tc_bytes(&type) <= INT_MAX && /* its kernels have 32-bit offsets */
           tc_omp_describe_layout(layout, &type, by_rows ? dnnl_abc : dnnl_acb);
}

/* In float32 it pads no sum and flushes nothing, so any value will do. */
static bool admits(const tc_job *job, const tc_omp_products *products, int which) {
    const tc_omp_tile *m = &products->first[which];
    const int64_t count = (products->count - 1) * products->steps[which] + m->rows * m->cols;
    return m->dtype == TC_FLOAT32 || tc_omp_onednn_admits(job, m->dtype, count, m->data);
}

static bool run(tc_omp_session *session, const dnnl_matmul_desc_t *operation,
                const tc_omp_tile *first) {
    dnnl_primitive_t matmul = tc_omp_session_compile(session, operation);
    const tc_omp_argument arguments[] = {{DNNL_ARG_DST, first[TC_OMP_C].data},
                                         {DNNL_ARG_SRC, first[TC_OMP_A].data},
                                         {DNNL_ARG_WEIGHTS, first[TC_OMP_B].data}};
    return matmul && tc_omp_session_run(session, matmul, TC_OMP_MATRICES, arguments);
}

bool tc_omp_onednn_multiply(const tc_job *job, const tc_omp_products *products) {
    const tc_omp_tile *c = &products->first[TC_OMP_C], *a = &products->first[TC_OMP_A];
    if (!tc_omp_onednn_pays(job, c->dtype,
                            (double)(products->count * c->rows * c->cols) * (double)a->cols))
        return false;
    dnnl_memory_desc_t layouts[TC_OMP_MATRICES];
    for (int i = 0; i < TC_OMP_MATRICES; i++)
        if (!describe(&layouts[i], products, i))
            return false;
    dnnl_matmul_desc_t operation;
    if (dnnl_matmul_desc_init(&operation, &layouts[TC_OMP_A], &layouts[TC_OMP_B], NULL,
                              &layouts[TC_OMP_C]) != dnnl_success ||
        !admits(job, products, TC_OMP_A) || !admits(job, products, TC_OMP_B))
        return false;

    const tc_omp_machine *machine = job->context;
    tc_omp_session session;
    const bool done = tc_omp_session_open(&session, machine->threads) &&
                      run(&session, &operation, products->first);
    tc_omp_session_close(&session);
    return done;
}

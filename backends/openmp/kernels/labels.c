#include "labels.h"

#include <inttypes.h>
#include <string.h>

enum { LABEL_RULE = 5 };

tc_status tc_omp_read_labels(tc_job *job, tc_around table, tc_error_kind refusal,
                             tc_omp_labels *labels) {
    const tc_tensor *label = tc_call_tensor(job->call, "label"), *wide = label;
    if (label->type.dtype != TC_INT64) {
        TC_TRY(tc_omp_scratch_like(job, label, TC_INT64, &wide));
        tc_omp_cast(job, wide, label);
    }
    *labels = (tc_omp_labels){table, tc_data(wide), tc_call_int(job->call, "ignore_index")};
    TC_TRY(tc_omp_scratch_like(job, label, TC_BOOL, &labels->counted));
    uint8_t *counted = tc_data(labels->counted);
    for (int64_t line = 0; line < table.outer * table.inner; line++) {
        int64_t named = labels->classes[line];
        counted[line] = named != labels->ignored;
        if (counted[line] && (named < 0 || named >= table.length))
            return tc_job_refuse(
                job, refusal, LABEL_RULE,
                tc_format(job->arena, "label %" PRId64 " is %" PRId64 ", of %" PRId64 " classes",
                          line, named, table.length));
    }
    return TC_OK;
}

typedef enum direction { PICK, PICK_SHARED, PLACE } direction;

typedef struct plan {
    const tc_omp_labels *labels;
    direction way;
    char *table, *picked;
    size_t size;
} plan;

static void carry_lines(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const plan *p = context;
    const tc_around table = p->labels->table;
    for (int64_t line = begin; line < end; line++) {
        int64_t at = p->labels->classes[line];
        char *one = p->picked + (size_t)line * p->size;
        if (at == p->labels->ignored) {
            memset(one, 0, p->size);
            continue;
        }
        if (p->way != PICK_SHARED)
            at = (line / table.inner * table.length + at) * table.inner + line % table.inner;
        char *element = p->table + (size_t)at * p->size;
        memcpy(p->way == PLACE ? element : one, p->way == PLACE ? one : element, p->size);
    }
}

static void carry(tc_job *job, const tc_omp_labels *labels, direction way, const tc_tensor *table,
                  const tc_tensor *picked) {
    plan p = {labels, way, tc_data(table), tc_data(picked), tc_dtype_size(table->type.dtype)};
    int64_t lines = tc_numel(&picked->type);
    tc_omp_share(tc_omp_team_size(job, lines, lines), lines, carry_lines, &p);
}

tc_status tc_omp_pick(tc_job *job, const tc_omp_labels *labels, const tc_tensor *table,
                      const tc_tensor **picked) {
    TC_TRY(tc_omp_scratch_like(job, labels->counted, table->type.dtype, picked));
    carry(job, labels, PICK, table, *picked);
    return TC_OK;
}

tc_status tc_omp_pick_shared(tc_job *job, const tc_omp_labels *labels, const tc_tensor *line,
                             const tc_tensor **picked) {
    TC_TRY(tc_omp_scratch_like(job, labels->counted, line->type.dtype, picked));
    carry(job, labels, PICK_SHARED, line, *picked);
    return TC_OK;
}

void tc_omp_place(tc_job *job, const tc_omp_labels *labels, const tc_tensor *table,
                  const tc_tensor *picked) {
    carry(job, labels, PLACE, table, picked);
}

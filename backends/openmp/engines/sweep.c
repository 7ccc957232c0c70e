#include "sweep.h"

tc_omp_lines tc_omp_lines_of(const tc_job *job, const tc_tensor *out, const tc_tensor *first,
                             const tc_tensor *second, int64_t length, int64_t run) {
    const int64_t size = (int64_t)tc_dtype_size(out->type.dtype), elements = tc_numel(&out->type);
    tc_omp_lines lines = {.dtype = out->type.dtype,
                          .end = elements / length,
                          .length = length,
                          .out = tc_data(out),
                          .in = {tc_data(first), second ? tc_data(second) : NULL}};
    lines.streams = tc_omp_is_far(job, elements * size * (second ? 3 : 2)) &&
                    lines.out != lines.in[0] && lines.out != lines.in[1] &&
                    tc_omp_bytes_to_line(lines.out) == 0 && run * size % TC_OMP_LINE_BYTES == 0;
    return lines;
}

typedef struct sweep_plan {
    tc_omp_sweep sweep;
    tc_omp_lines lines;
    size_t work_bytes;
    void *scratch;
} sweep_plan;

static void sweep_share(const void *context, int64_t begin, int64_t end, int thread) {
    const sweep_plan *plan = context;
    tc_omp_lines lines = plan->lines;
    lines.begin = begin;
    lines.end = end;
    if (plan->scratch)
        lines.work = (float *)((char *)plan->scratch + plan->work_bytes * thread);
    plan->sweep(&lines);
}

tc_status tc_omp_sweep_lines(tc_job *job, tc_omp_sweep sweep, tc_omp_lines lines, bool needs_work) {
    /* Whole pages, or the prefetcher of one core takes the work of the next from under it. */
    enum { PAGE = 4096 };
    const int threads = tc_omp_team_size(job, lines.end, lines.end * lines.length);
    const int64_t pages = tc_omp_divide_up(lines.length * (int64_t)sizeof(float), PAGE) + 1;
    sweep_plan plan = {sweep, lines, (size_t)pages * PAGE};
    if (needs_work)
        TC_TRY(tc_job_scratch_bytes(job, plan.work_bytes * threads, &plan.scratch));
    tc_omp_share(threads, lines.end, sweep_share, &plan);
    return TC_OK;
}

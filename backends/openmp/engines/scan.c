/* Running sums. A task takes a strip of neighbouring lines. Few long ones are cut into segments as
 * well: a first pass adds up each, and the second starts each from the total of those before it. */
#include "reduce.h"
#include "stage.h"

#include <string.h>

enum { TASKS_WANTED = 64, LEAST_PER_SEGMENT = 1 << 14, STRIP_WIDTH = TC_OMP_TILE_AREA };

typedef struct scan_plan {
    const tc_job *job;
    tc_omp_scanning how;
    tc_dtype dtype; /* real: the parts of a complex number are lines of their own */
    const char *x;
    char *out; /* NULL in the first pass */
    int64_t width, strips, segments;
    char *totals; /* [tasks, width], if there is more than one segment */
} scan_plan;

static void scan_segment(const scan_plan *plan, int64_t task) {
    const tc_around lines = plan->how.lines;
    const int64_t size = (int64_t)tc_dtype_size(plan->dtype), row_bytes = plan->width * size;
    const int64_t segment = task % plan->segments, strip = task / plan->segments;
    const int64_t column = strip % plan->strips * plan->width;
    const int64_t width = tc_omp_min(plan->width, lines.inner - column);
    const int64_t first = lines.length * segment / plan->segments;
    const int64_t end = lines.length * (segment + 1) / plan->segments;
    const int64_t row = plan->how.reverse ? lines.length - 1 - first : first;
    const int64_t at = ((strip / plan->strips * lines.length + row) * lines.inner + column) * size;

    tc_omp_buffer totals;
    memset(&totals, 0, (size_t)row_bytes);
    for (int64_t before = task - segment; plan->out && before < task; before++)
        tc_omp_add_to(plan->job, plan->dtype, width, &totals, plan->totals + before * row_bytes);
    tc_omp_run run = {plan->how.reverse ? -lines.inner : lines.inner, plan->how.exclusive, &totals};
    tc_omp_reducing_of(plan->job)->running_sums(&(tc_omp_span){
        plan->dtype, width, end - first, plan->out ? plan->out + at : NULL, {plan->x + at}, &run});
    if (!plan->out)
        memcpy(plan->totals + task * row_bytes, &totals, (size_t)row_bytes);
}

static void scan_segments(const void *plan, int64_t begin, int64_t end, int thread) {
    (void)thread;
    for (int64_t task = begin; task < end; task++)
        scan_segment(plan, task);
}

static tc_status scan_in_own_dtype(tc_job *job, const tc_tensor *out, const tc_tensor *x,
                                   tc_omp_scanning how) {
    how.lines.inner *= tc_dtype_kind(x->type.dtype) == TC_KIND_COMPLEX ? 2 : 1;
    scan_plan plan = {job, how, tc_dtype_table[x->type.dtype].part, tc_data(x)};
    plan.width = tc_omp_min(how.lines.inner, STRIP_WIDTH);
    plan.strips = tc_omp_divide_up(how.lines.inner, plan.width);
    int64_t tasks = how.lines.outer * plan.strips;
    plan.segments = tc_omp_max(
        1, tc_omp_min(TASKS_WANTED / tasks, how.lines.length * plan.width / LEAST_PER_SEGMENT));
    tasks *= plan.segments;
    int threads = tc_omp_team_size(job, tasks, tc_numel(&x->type));
    if (plan.segments > 1) {
        void *totals;
        TC_TRY(tc_job_scratch_bytes(job, tasks * plan.width * tc_dtype_size(plan.dtype), &totals));
        plan.totals = totals;
        tc_omp_share(threads, tasks, scan_segments, &plan);
    }
    plan.out = tc_data(out);
    tc_omp_share(threads, tasks, scan_segments, &plan);
    return TC_OK;
}

tc_status tc_omp_scan(tc_job *job, const tc_tensor *out, const tc_tensor *x, tc_omp_scanning how) {
    tc_dtype dtype = tc_omp_work_dtype(x->type.dtype);
    if (dtype == x->type.dtype)
        return scan_in_own_dtype(job, out, x, how);
    const tc_tensor *wide;
    TC_TRY(tc_omp_scratch_like(job, x, dtype, &wide));
    tc_omp_cast(job, wide, x);
    TC_TRY(scan_in_own_dtype(job, wide, wide, how));
    tc_tensor out_like_x = tc_tensor_of(&x->type, tc_data(out));
    tc_omp_cast(job, &out_like_x, wide);
    return TC_OK;
}

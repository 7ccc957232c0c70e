/* Ops that take or give indices. */
#include "kernels.h"

enum { BLOCK = 4096 };

/* Blocks are counted, and then each writes its coordinates after those of the blocks before it. */
typedef struct nonzero_plan {
    const tc_type *type;
    const uint8_t *flags;
    int64_t elements;
    int64_t *found; /* per block: its count, and then the count before it */
    int64_t *out;
} nonzero_plan;

static void count_blocks(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const nonzero_plan *plan = context;
    for (int64_t block = begin; block < end; block++) {
        const int64_t stop = tc_omp_min((block + 1) * BLOCK, plan->elements);
        uint16_t count = 0;
        for (int64_t i = block * BLOCK; i < stop; i++)
            count += plan->flags[i];
        plan->found[block] = count;
    }
}

/* Moves coordinates on by `distance` elements, dividing only where an axis runs over. */
static void move_on(const tc_type *type, int64_t *coordinates, int64_t distance) {
    int axis = type->rank - 1;
    coordinates[axis] += distance;
    for (; axis > 0 && coordinates[axis] >= type->shape[axis]; axis--) {
        coordinates[axis - 1] += coordinates[axis] / type->shape[axis];
        coordinates[axis] %= type->shape[axis];
    }
}

static void write_block(const nonzero_plan *plan, int64_t block) {
    const int64_t first = block * BLOCK, length = tc_omp_min(BLOCK, plan->elements - first);
    uint16_t hits[BLOCK] = {0};
    int count = 0;
    for (int i = 0; i < length; i++) { /* no branch, which random data would mispredict */
        hits[count] = (uint16_t)i;
        count += plan->flags[first + i];
    }
    const int rank = plan->type->rank;
    int64_t *out = plan->out + plan->found[block] * rank;
    int64_t coordinates[TC_MAX_RANK] = {0}, at = 0;
    for (int hit = 0; hit < count; hit++) {
        move_on(plan->type, coordinates, first + hits[hit] - at);
        at = first + hits[hit];
        for (int axis = 0; axis < rank; axis++)
            *out++ = coordinates[axis];
    }
}

static void write_blocks(const void *plan, int64_t begin, int64_t end, int thread) {
    (void)thread;
    for (int64_t block = begin; block < end; block++)
        write_block(plan, block);
}

static tc_status nonzero(tc_job *job) {
    const tc_tensor *condition = tc_call_tensor(job->call, "condition"), *flags = condition;
    if (condition->type.dtype != TC_BOOL || !tc_is_contiguous(condition)) {
        TC_TRY(tc_omp_scratch_like(job, condition, TC_BOOL, &flags));
        tc_omp_cast(job, flags, condition);
    }
    nonzero_plan plan = {&flags->type, tc_data(flags), tc_numel(&flags->type)};
    const int64_t blocks = tc_omp_divide_up(plan.elements, BLOCK);
    const int threads = tc_omp_team_size(job, blocks, plan.elements);
    plan.found = TC_NEW(job->arena, int64_t, blocks);
    tc_omp_share(threads, blocks, count_blocks, &plan);

    int64_t total = 0;
    for (int64_t block = 0; block < blocks; block++) {
        int64_t count = plan.found[block];
        plan.found[block] = total;
        total += count;
    }
    TC_TRY(tc_job_output(job, 0, &(tc_type){TC_INT64, 2, {total, flags->type.rank}}));
    plan.out = tc_data(job->outputs[0]);
    tc_omp_share(threads, blocks, write_blocks, &plan);
    return TC_OK;
}

const tc_kernel tc_omp_index_kernels[] = {
    {"nonzero", TC_ALL_DTYPES, nonzero, TC_KERNEL_STRIDED | TC_KERNEL_OWN_OUTPUTS},
    {0},
};

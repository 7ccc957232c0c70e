#include "hits.h"

enum { BLOCK = 4096 };

static void count_blocks(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const tc_omp_hits *plan = context;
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

static void write_block(const tc_omp_hits *plan, int64_t block) {
    const int64_t first = block * BLOCK, length = tc_omp_min(BLOCK, plan->elements - first);
    uint16_t hits[BLOCK] = {0};
    int count = 0;
    for (int i = 0; i < length; i++) { /* no branch, which random data would mispredict */
        hits[count] = (uint16_t)i;
        count += plan->flags[first + i];
    }
    const int rank = plan->type.rank;
    int64_t *out = plan->out + plan->found[block] * rank;
    int64_t coordinates[TC_MAX_RANK] = {0}, at = 0;
    for (int hit = 0; hit < count; hit++) {
        move_on(&plan->type, coordinates, first + hits[hit] - at);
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

static void share_blocks(tc_job *job, const tc_omp_hits *hits, tc_omp_worker work) {
    const int64_t blocks = tc_omp_divide_up(hits->elements, BLOCK);
    tc_omp_share(tc_omp_team_size(job, blocks, hits->elements), blocks, work, hits);
}

tc_status tc_omp_count_hits(tc_job *job, const tc_tensor *condition, tc_omp_hits *hits) {
    const tc_tensor *flags = condition;
    if (condition->type.dtype != TC_BOOL || !tc_is_contiguous(condition)) {
        TC_TRY(tc_omp_scratch_like(job, condition, TC_BOOL, &flags));
        tc_omp_cast(job, flags, condition);
    }
    const int64_t elements = tc_numel(&flags->type), blocks = tc_omp_divide_up(elements, BLOCK);
    *hits = (tc_omp_hits){flags->type, 0, tc_data(flags), elements,
                          TC_NEW(job->arena, int64_t, blocks)};
    share_blocks(job, hits, count_blocks);
    for (int64_t block = 0; block < blocks; block++) {
        int64_t count = hits->found[block];
        hits->found[block] = hits->count;
        hits->count += count;
    }
    return TC_OK;
}

void tc_omp_write_hits(tc_job *job, tc_omp_hits hits, const tc_tensor *out) {
    hits.out = tc_data(out);
    share_blocks(job, &hits, write_blocks);
}

/* Stable sorts of lines, by unsigned keys that are made from the bits of the elements. To keep only
 * the first few, a line is read into a short list that is sorted and cut back whenever it is full.
 */
#include "reduce.h"

#include <string.h>

enum { MOST_TO_INSERT = 48, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

typedef struct entry {
    uint64_t key;
    int64_t position;
} entry;

typedef struct sort_plan {
    tc_omp_sorting how;
    size_t size;
    uint64_t sign;     /* the top bit, or 0 if the dtype is unsigned */
    uint64_t infinity; /* its bits, or 0 if the dtype is an integer */
    uint64_t flip;     /* every bit if descending */
    const char *x;
    char *out;
    int64_t *positions;
    int64_t room;   /* of a list */
    entry *scratch; /* two lists per thread */
} sort_plan;

static uint64_t bits_at(const char *data, size_t size, int64_t index) {
    switch (size) {
    case 1:
        return ((const uint8_t *)data)[index];
    case 2:
        return ((const uint16_t *)data)[index];
    case 4:
        return ((const uint32_t *)data)[index];
    default:
        return ((const uint64_t *)data)[index];
    }
}

static uint64_t key_of(const sort_plan *plan, uint64_t bits) {
    if (!plan->infinity)
        return bits ^ plan->sign ^ plan->flip;
    const uint64_t magnitude = bits & (plan->sign - 1);
    const uint64_t key = bits & plan->sign ? plan->sign - magnitude : plan->sign + magnitude;
    return (magnitude > plan->infinity ? 2 * plan->sign - 1 : key) ^ plan->flip;
}

static void insertion_sort(entry *list, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        const entry next = list[i];
        int64_t at = i;
        for (; at > 0 && list[at - 1].key > next.key; at--)
            list[at] = list[at - 1];
        list[at] = next;
    }
}

/* Sorts by one digit. False, with nothing moved, if all keys share it. */
static bool distribute(entry *to, const entry *from, int64_t count, size_t shift) {
    int64_t starts[DIGITS + 1] = {0};
    for (int64_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    if (starts[(from[0].key >> shift) % DIGITS + 1] == count)
        return false;
    for (int digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (int64_t i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
    return true;
}

/* The entries are in lists[0] before and after; the two may change places. */
static void sort_list(const sort_plan *plan, entry *lists[2], int64_t count) {
    if (count <= MOST_TO_INSERT) {
        insertion_sort(lists[0], count);
        return;
    }
    for (size_t shift = 0; shift < plan->size * DIGIT_BITS; shift += DIGIT_BITS) {
        entry *from = lists[0];
        if (distribute(lists[1], from, count, shift)) {
            lists[0] = lists[1];
            lists[1] = from;
        }
    }
}

static void select_first(const sort_plan *plan, int64_t start, entry *lists[2]) {
    const tc_around lines = plan->how.lines;
    int64_t count = 0;
    bool was_cut = false;
    for (int64_t k = 0; k < lines.length; k++) {
        if (count == plan->room) {
            sort_list(plan, lists, count);
            count = plan->how.kept;
            was_cut = true;
        }
        const uint64_t key = key_of(plan, bits_at(plan->x, plan->size, start + k * lines.inner));
        if (!was_cut || key < lists[0][plan->how.kept - 1].key)
            lists[0][count++] = (entry){key, k};
    }
    sort_list(plan, lists, count);
}

static void sort_lines(const void *context, int64_t begin, int64_t end, int thread) {
    const sort_plan *plan = context;
    const tc_around lines = plan->how.lines;
    entry *lists[2] = {plan->scratch + 2 * plan->room * thread};
    lists[1] = lists[0] + plan->room;
    for (int64_t line = begin; line < end; line++) {
        const int64_t from = tc_omp_line_start(lines, lines.length, line);
        int64_t to = tc_omp_line_start(lines, plan->how.kept, line);
        select_first(plan, from, lists);
        for (int64_t k = 0; k < plan->how.kept; k++, to += lines.inner) {
            const int64_t position = lists[0][k].position;
            if (plan->positions)
                plan->positions[to] = position;
            if (plan->out)
                memcpy(plan->out + to * plan->size,
                       plan->x + (from + position * lines.inner) * plan->size, plan->size);
        }
    }
}

tc_status tc_omp_sort(tc_job *job, const tc_tensor *out, const tc_tensor *positions,
                      const tc_tensor *x, tc_omp_sorting how) {
    const tc_dtype_info *dtype = &tc_dtype_table[x->type.dtype];
    const uint64_t top = UINT64_C(1) << (8 * dtype->size - 1);
    sort_plan plan = {
        .how = how,
        .size = dtype->size,
        .sign = x->type.dtype == TC_UINT8 ? 0 : top,
        .infinity = dtype->precision ? top - (UINT64_C(1) << (dtype->precision - 1)) : 0,
        .flip = how.descending ? 2 * top - 1 : 0,
        .x = tc_data(x),
        .out = out ? tc_data(out) : NULL,
        .positions = positions ? tc_data(positions) : NULL,
        .room = tc_omp_min(how.lines.length, 2 * how.kept + 8),
    };
    const int64_t tasks = how.lines.outer * how.lines.inner;
    const int threads = tc_omp_team_size(job, tasks, tc_numel(&x->type));
    void *scratch;
    TC_TRY(tc_job_scratch_bytes(job, 2 * plan.room * threads * sizeof(entry), &scratch));
    plan.scratch = scratch;
    tc_omp_share(threads, tasks, sort_lines, &plan);
    return TC_OK;
}

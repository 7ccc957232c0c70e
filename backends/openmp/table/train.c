#include "train.h"

#include "deal.h"

#include <string.h>

/* Memory is asked for in bursts. A prefetch that misses the TLB holds up all that follows it, so
 * only those that stand close together overlap. */
enum { BLOCK = 32 };
enum { LINE_FLOATS = TC_OMP_LINE_BYTES / sizeof(float), POSITIONS_PER_HINT = 64 };

struct tc_omp_trainer {
    tc_omp_lesson lesson;
    int32_t *hints; /* the slots of evenly spaced positions */
    size_t room;    /* for the widest slot */
    double *sums;   /* per thread: one room, of zeros between merges */
    float *merged;  /* per thread: BLOCK rooms */
};

static int64_t position_count(const tc_omp_lesson *lesson) {
    return lesson->starts[lesson->batch->slot_count];
}

tc_omp_trainer *tc_omp_new_trainer(const tc_omp_lesson *lesson, tc_arena *arena) {
    const size_t hint_count = (size_t)tc_omp_divide_up(position_count(lesson), POSITIONS_PER_HINT);
    /* Whole cache lines, and one spare to keep the threads apart. */
    const int32_t widest = lesson->training.config.embedx_dim + TC_SLOT_EMBEDX;
    const size_t room = (size_t)(tc_omp_divide_up(widest, LINE_FLOATS) + 1) * LINE_FLOATS;
    const size_t rooms = (size_t)lesson->threads * room;
    tc_omp_trainer t = {*lesson, tc_arena_try(arena, hint_count * sizeof *t.hints), room,
                        tc_arena_try(arena, rooms * sizeof *t.sums),
                        tc_arena_try(arena, BLOCK * rooms * sizeof *t.merged)};
    if (!t.hints || !t.sums || !t.merged)
        return NULL;
    for (int32_t hint = 0, s = 0; (size_t)hint < hint_count; t.hints[hint++] = s)
        while (lesson->starts[s + 1] <= (int64_t)hint * POSITIONS_PER_HINT)
            s++;
    return tc_arena_copy(arena, &t, sizeof t);
}

static inline tc_omp_gradient gradient_at(const tc_omp_trainer *t, uint32_t position) {
    const int64_t *starts = t->lesson.starts;
    int32_t s = t->hints[position / POSITIONS_PER_HINT];
    while (starts[s + 1] <= position)
        s++;
    const tc_omp_slot *slot = &t->lesson.batch->slots[s];
    return (tc_omp_gradient){slot->values + (position - starts[s]) * slot->size, slot->size, s};
}

static void fetch_rows(const tc_omp_lesson *lesson, int count, const tc_omp_update *updates) {
    const size_t bytes = (size_t)lesson->training.layout.width * sizeof(float);
    for (int i = 0; i < count; i++)
        tc_omp_prefetch(updates[i].row, bytes, true);
}

/* ---- Keys that are alone ---- */

/* Takes up to BLOCK of them from *position on, and gives their count. */
static int fetch_singles(const tc_omp_trainer *t, int64_t *position, int64_t end,
                         tc_omp_update *updates) {
    const tc_omp_lesson *lesson = &t->lesson;
    uint32_t positions[BLOCK] = {0};
    int count = 0;
    int64_t at = *position;
    for (; at < end && count < BLOCK; at++) { /* no branch, which would mispredict */
        positions[count] = (uint32_t)at;
        count += !lesson->picked[at] & (lesson->numbers[at] != TC_OMP_NO_ROW);
    }
    *position = at;
    for (int i = 0; i < count; i++) {
        const tc_omp_gradient gradient = gradient_at(t, positions[i]);
        tc_omp_prefetch(gradient.values, (size_t)gradient.size * sizeof(float), false);
        updates[i] =
            (tc_omp_update){tc_omp_row(lesson->store, lesson->numbers[positions[i]]), gradient};
    }
    fetch_rows(lesson, count, updates);
    return count;
}

static void train_singles(const tc_omp_trainer *t, int64_t begin, int64_t end) {
    tc_omp_update blocks[2][BLOCK];
    for (int turn = 0, count = fetch_singles(t, &begin, end, blocks[0]); count; turn = !turn) {
        const int next_count = fetch_singles(t, &begin, end, blocks[!turn]);
        tc_omp_update_rows(&t->lesson.training, count, blocks[turn]);
        count = next_count;
    }
}

/* ---- Groups ---- */

/* One thread's way through the positions of a run of groups. */
typedef struct walk {
    const tc_omp_trainer *trainer;
    int64_t fetched, end; /* places in the groups' positions */
    double *sums;
} walk;

/* Asks for the gradients up to two blocks past `at`. */
static void fetch_gradients(walk *w, int64_t at) {
    const int64_t end = tc_omp_min(at + INT64_C(2) * BLOCK, w->end);
    for (int64_t next = w->fetched; next < end; next++) {
        const tc_omp_gradient gradient =
            gradient_at(w->trainer, (uint32_t)w->trainer->lesson.groups.positions[next]);
        tc_omp_prefetch(gradient.values, (size_t)gradient.size * sizeof(float), false);
    }
    w->fetched = tc_omp_max(w->fetched, end);
}

/* Rule S6: summed in float64, in the order of the ids. */
static void merge(walk *w, int64_t group, int32_t size, float *restrict merged) {
    const tc_omp_groups *groups = &w->trainer->lesson.groups;
    double *restrict sums = w->sums;
    for (int64_t at = groups->starts[group], end = groups->starts[group + 1]; at < end; at++) {
        if (at + BLOCK > w->fetched)
            fetch_gradients(w, at);
        const tc_omp_gradient term = gradient_at(w->trainer, (uint32_t)groups->positions[at]);
        const tc_omp_gradient next =
            at + 1 < end ? gradient_at(w->trainer, (uint32_t)groups->positions[at + 1])
                         : (tc_omp_gradient){0};
        const int64_t columns = tc_omp_min(size, term.size);
        if (next.values && next.size == term.size) { /* two at once halve the traffic to the sums */
            for (int64_t i = 0; i < columns; i++)
                sums[i] = sums[i] + term.values[i] + next.values[i];
            at++;
        } else {
            for (int64_t i = 0; i < columns; i++)
                sums[i] += term.values[i];
        }
    }
    for (int32_t i = 0; i < size; i++) {
        merged[i] = (float)sums[i];
        sums[i] = 0;
    }
}

/* Up to BLOCK groups that have rows. */
typedef struct block {
    int count, repeated_count;
    tc_omp_update updates[BLOCK];
    struct {
        int32_t update, group;
    } repeated[BLOCK]; /* those of several positions */
} block;

static void fetch_block(const tc_omp_trainer *t, int64_t begin, int64_t end, block *b) {
    const tc_omp_lesson *lesson = &t->lesson;
    const tc_omp_groups groups = lesson->groups;
    int count = 0, repeated = 0;
    for (int64_t group = begin; group < end; group++) {
        const int32_t at = groups.starts[group], first = groups.positions[at];
        const uint32_t number = lesson->numbers[first];
        if (number == TC_OMP_NO_ROW)
            continue;
        b->repeated[repeated].update = count;
        b->repeated[repeated].group = (int32_t)group;
        repeated += groups.starts[group + 1] > at + 1;
        b->updates[count++] =
            (tc_omp_update){tc_omp_row(lesson->store, number), gradient_at(t, (uint32_t)first)};
    }
    fetch_rows(lesson, count, b->updates);
    b->count = count;
    b->repeated_count = repeated;
}

static void train_groups(const tc_omp_trainer *t, int64_t begin, int64_t end, int thread) {
    const int32_t *starts = t->lesson.groups.starts;
    walk w = {t, starts[begin], starts[end], t->sums + (size_t)thread * t->room};
    float *rooms = t->merged + (size_t)thread * BLOCK * t->room;
    block blocks[2], *b = blocks, *next = blocks + 1;
    fetch_block(t, begin, tc_omp_min(begin + BLOCK, end), b);
    for (begin += BLOCK; begin < end + BLOCK; begin += BLOCK) {
        fetch_block(t, begin, tc_omp_min(begin + BLOCK, end), next);
        for (int i = 0; i < b->repeated_count; i++) {
            tc_omp_gradient *gradient = &b->updates[b->repeated[i].update].gradient;
            float *merged = rooms + (size_t)i * t->room;
            merge(&w, b->repeated[i].group, gradient->size, merged);
            gradient->values = merged;
        }
        fetch_gradients(&w, starts[tc_omp_min(begin, end)]);
        tc_omp_update_rows(&t->lesson.training, b->count, b->updates);
        block *done = b;
        b = next;
        next = done;
    }
}

/* A run of positions brings its share of the groups, so that both are dealt out together. */
static void train_run(const void *context, int64_t begin, int64_t end, int thread) {
    const tc_omp_trainer *t = context;
    const int64_t groups = t->lesson.groups.count, positions = position_count(&t->lesson);
    train_groups(t, groups * begin / positions, groups * end / positions, thread);
    train_singles(t, begin, end);
}

void tc_omp_train(const tc_omp_trainer *trainer) {
    tc_omp_deal(trainer->lesson.threads, position_count(&trainer->lesson), train_run, trainer);
}

#include "workout.h"

#include "table/store.h"

#include <tc/test.h>

enum { SLOTS = 3, IDS = 3001, EMBEDX_DIM = 21, ROUNDS = 6 };

typedef struct workout {
    test_subject subject;
    tc_arena arena;
    tc_error error;
    uint64_t draws;
    tc_omp_slot slots[SLOTS];
    tc_omp_batch batch;
} workout;

typedef struct contents {
    int64_t count;
    uint64_t *keys;
    float *rows;
    uint64_t hash; /* the same in any order */
} contents;

static uint64_t draw(workout *w, uint64_t bound) {
    return tc_omp_hash(++w->draws) % bound;
}

static uint64_t absorb(uint64_t hash, const float *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        hash = tc_omp_hash(hash + bits + 1);
    }
    return hash;
}

/* Huge terms that may cancel, so that even a float64 sum shows the order of its terms. */
static float draw_gradient(workout *w, int32_t column) {
    float sign = draw(w, 2) ? 1 : -1;
    if (column < TC_SLOT_EMBED_W)
        return column == TC_SLOT_SHOW ? 1 : (float)draw(w, 2);
    if (column == TC_SLOT_EMBED_W && draw(w, 2))
        return sign * 0x1p30F;
    return sign * (float)draw(w, 1000000) * 1e-12F;
}

/* Small keys are hot, and 0 is among them. */
static void draw_batch(workout *w, uint64_t key_bound) {
    static const int32_t sizes[SLOTS] = {EMBEDX_DIM + 3, 3, 12};
    for (int s = 0; s < SLOTS; s++) {
        uint64_t *keys = TC_NEW(&w->arena, uint64_t, IDS);
        float *values = TC_NEW(&w->arena, float, IDS *sizes[s]);
        for (int i = 0; i < IDS; i++)
            keys[i] = draw(w, draw(w, key_bound) + 1) << 40;
        for (int i = 0; i < IDS * sizes[s]; i++)
            values[i] = draw_gradient(w, i % sizes[s]);
        w->slots[s] = (tc_omp_slot){IDS, keys, sizes[s], values};
    }
    w->batch = (tc_omp_batch){SLOTS, w->slots, IDS};
}

static void succeed(const workout *w, tc_status status) {
    ck_assert_msg(status == TC_OK, "%s", w->error.message);
}

static tc_table create(workout *w, tc_optimizer optimizer, tc_missing_key missing_key) {
    tc_table table = {.config = tc_default_table_config()};
    table.config.embedx_dim = EMBEDX_DIM;
    table.config.optimizer = optimizer;
    table.config.missing_key = missing_key;
    table.config.mf_create_thresholds = 2;
    succeed(w, w->subject.tables->create(w->subject.context, &table, &w->error));
    return table;
}

static contents export(workout *w, const tc_table *table) {
    const test_subject *s = &w->subject;
    int32_t width = tc_row_layout_of(&table->config).width;
    contents c = {0};
    succeed(w, s->tables->count_rows(s->context, table, &c.count, &w->error));
    c.keys = TC_NEW(&w->arena, uint64_t, c.count);
    c.rows = TC_NEW(&w->arena, float, c.count *width);
    succeed(w, s->tables->export_rows(s->context, table, c.keys, c.rows, &w->error));
    for (int64_t i = 0; i < c.count; i++)
        c.hash += absorb(c.keys[i], c.rows + i * width, width);
    return c;
}

/* A copy that lacks one key of the batch must refuse it, and stay as it is. */
static void refuse_a_push(workout *w, const tc_table *trained) {
    const test_subject *s = &w->subject;
    contents all = export(w, trained);
    tc_table copy = create(w, trained->config.optimizer, TC_MISSING_IS_ERROR);
    succeed(w, s->tables->import_rows(s->context, &copy, all.count, all.keys, all.rows, &w->error));
    uint64_t stranger = 1 + draw(w, 1000);
    ((uint64_t *)w->slots[1].keys)[draw(w, IDS)] = stranger;
    ck_assert_int_eq(s->push(copy.state, &w->batch, &w->error), TC_INVALID);
    ck_assert_str_eq(w->error.message,
                     tc_format(&w->arena, "the key %d has no row", (int)stranger));
    ck_assert_uint_eq(export(w, &copy).hash, all.hash);
    s->tables->destroy(s->context, &copy);
}

static uint64_t train(workout *w, const tc_table *table, uint64_t hash) {
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        draw_batch(w, 800 * round * round);
        succeed(w, w->subject.push(table->state, &w->batch, &w->error));
        succeed(w, w->subject.pull(table->state, &w->batch, &w->error));
        for (int s = 0; s < SLOTS; s++)
            hash = absorb(hash, w->slots[s].values, IDS * w->slots[s].size);
    }
    return hash + export(w, table).hash;
}

uint64_t test_workout(test_subject subject, tc_optimizer optimizer) {
    workout w = {subject};
    tc_table table = create(&w, optimizer, TC_MISSING_IS_INSERTED);
    uint64_t hash = 0;
    for (int day = 0; day < 2; day++) {
        hash = train(&w, &table, hash);
        refuse_a_push(&w, &table);
        int64_t before = export(&w, &table).count;
        succeed(&w, subject.tables->shrink(subject.context, &table, &w.error));
        contents after = export(&w, &table);
        ck_assert_int_lt(after.count, before);
        ck_assert_int_gt(after.count, before / 2);
        hash += after.hash;
    }
    subject.tables->destroy(subject.context, &table);
    tc_arena_free(&w.arena);
    return hash;
}

/* Fills large tables, checks every row that they pull, and prints their memory and speed.
 * Only wrong rows and too much memory make it fail; the times are for people to read. */
#include "table/store.h"
#include "table/table.h"

#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BATCH = 1 << 14, EMBEDX_DIM = 8, SIZE = TC_SLOT_EMBEDX + EMBEDX_DIM };
enum {
    LEAST_KEYS = 1000000,
    MOST_KEYS = 1000000000
}; /* with fewer, the program itself weighs in */
static const double allowed_ratio = 1.5;

typedef struct trial {
    tc_omp_table *table;
    tc_table_config config;
    int64_t key_count;
    double ratio; /* the worst so far */
    tc_error error;
    uint64_t keys[BATCH];
    float values[BATCH][SIZE];
} trial;

/* A sweep visits every key once. `stride` is a prime above MOST_KEYS, and shuffles them. */
typedef struct sweep {
    tc_status (*serve)(tc_omp_table *, const tc_omp_batch *, tc_error *);
    int64_t stride;
    int pushes; /* that each key has had before */
} sweep;

/* One push of this many shows, all clicked, creates embedx. */
static float shows_of(uint64_t key) {
    return (float)(10 + key % 1000);
}

static bool is_right(const trial *t, uint64_t key, const float *pulled, int pushes) {
    float shows = (float)pushes * shows_of(key);
    bool right = pulled[TC_SLOT_SHOW] == shows && pulled[TC_SLOT_CLICK] == shows &&
                 (pushes ? pulled[TC_SLOT_EMBED_W] < 0 : pulled[TC_SLOT_EMBED_W] == 0);
    for (int i = TC_SLOT_EMBEDX; i < SIZE; i++)
        right &= pushes == 0   ? pulled[i] == 0
                 : pushes == 1 ? pulled[i] > 0 && pulled[i] <= t->config.mf_initial_range
                               : pulled[i] < 0;
    return right;
}

static void weigh(trial *t) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    int64_t rows = tc_omp_row_count(t->table);
    size_t record = sizeof(uint64_t) + (size_t)tc_row_layout_of(&t->config).width * sizeof(float);
    double ratio = 1024.0 * (double)usage.ru_maxrss / ((double)rows * (double)record);
    if (rows >= LEAST_KEYS && ratio > t->ratio)
        t->ratio = ratio;
}

static tc_status run_sweep(trial *t, sweep s, double *nanoseconds_per_key) {
    double seconds = 0;
    for (int64_t first = 0; first < t->key_count; first += BATCH) {
        int64_t count = tc_omp_min(BATCH, t->key_count - first);
        for (int64_t i = 0; i < count; i++) {
            t->keys[i] = tc_omp_hash((uint64_t)((first + i) * s.stride % t->key_count + 1));
            for (int column = 0; column < SIZE; column++)
                t->values[i][column] = column < TC_SLOT_EMBED_W ? shows_of(t->keys[i]) : 10;
        }
        tc_omp_batch batch = {1, &(tc_omp_slot){count, t->keys, SIZE, *t->values}, count};
        double start = omp_get_wtime();
        TC_TRY(s.serve(t->table, &batch, &t->error));
        seconds += omp_get_wtime() - start;
        weigh(t);
        for (int64_t i = 0; i < count && s.serve == tc_omp_pull; i++)
            if (!is_right(t, t->keys[i], t->values[i], s.pushes))
                return tc_fail(&t->error, "the key %" PRIu64 " pulls a wrong row", t->keys[i]);
    }
    *nanoseconds_per_key = 1e9 * seconds / (double)t->key_count;
    if (tc_omp_row_count(t->table) != t->key_count)
        return tc_fail(&t->error, "it has %" PRId64 " rows", tc_omp_row_count(t->table));
    return TC_OK;
}

static tc_status measure(trial *t) {
    double insert, pull, push, unused;
    TC_TRY(run_sweep(t, (sweep){tc_omp_pull, 1, 0}, &insert));
    TC_TRY(run_sweep(t, (sweep){tc_omp_push, 1, 0}, &unused));
    TC_TRY(run_sweep(t, (sweep){tc_omp_pull, 1, 1}, &unused));
    TC_TRY(run_sweep(t, (sweep){tc_omp_push, 2654435761, 1}, &push));
    TC_TRY(run_sweep(t, (sweep){tc_omp_pull, 2246822519, 2}, &pull));
    printf("%10" PRId64 " %13.3f %10.1f %8.1f %8.1f\n", t->key_count, t->ratio, insert, pull, push);
    return t->ratio <= allowed_ratio
               ? TC_OK
               : tc_fail(&t->error, "it takes over %g times its keys and rows", allowed_ratio);
}

static bool try_table(int64_t key_count) {
    static trial t;
    tc_omp_machine machine = {.threads = omp_get_max_threads()};
    t.key_count = key_count;
    t.config = tc_default_table_config();
    t.config.embedx_dim = EMBEDX_DIM;
    t.config.optimizer = TC_ADAGRAD;
    t.config.missing_key = TC_MISSING_IS_INSERTED;
    t.table = tc_omp_table_new(&machine, &t.config, NULL);
    tc_status status = t.table ? measure(&t) : tc_fail(&t.error, "there is no memory");
    if (status != TC_OK)
        fprintf(stderr, "a table of %" PRId64 " keys: %s\n", key_count, t.error.message);
    if (t.table)
        tc_omp_table_free(t.table);
    return status == TC_OK;
}

/* A process has one peak, so each table gets its own. */
static bool try_apart(int64_t key_count) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        exit(try_table(key_count) ? 0 : 1);
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv) {
    char *end = "";
    int64_t chosen = argc > 1 ? strtoll(argv[1], &end, 10) : LEAST_KEYS;
    if (argc > 2 || *end || chosen < LEAST_KEYS || chosen > MOST_KEYS) {
        fprintf(stderr, "usage: table-scale [KEYS], with KEYS from %d to %d\n", LEAST_KEYS,
                MOST_KEYS);
        return 2;
    }
    printf("adagrad, embedx_dim %d, batches of %d keys, threads: %d\n", EMBEDX_DIM, BATCH,
           omp_get_max_threads());
    printf("%10s %13s %10s %8s %8s\n", "keys", "peak/payload", "insert ns", "pull ns", "push ns");
    return try_apart(chosen) && (argc > 1 || try_apart(10 * chosen)) ? 0 : 1;
}

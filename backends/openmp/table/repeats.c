#include "repeats.h"

#include <stdlib.h>
#include <string.h>

enum { WORD_BITS = 64, BITS_PER_KEY = 8 };
enum { MOST_SIEVES = 8 }; /* each is as large as one for all keys */

/* A bit stands for all keys that hash to it. */
typedef struct word {
    uint64_t once, twice;
} word;

typedef struct sifting {
    const uint64_t *keys;
    uint64_t *picked;
    int64_t count, word_count;
    int shift, sieve_count;
    word *sieves;    /* each for a run of the keys */
    uint64_t *twice; /* for all of them */
} sifting;

static uint64_t bit_of(const sifting *s, uint64_t key) {
    return key * UINT64_C(0x9E3779B97F4A7C15) >> s->shift;
}

static void fill_sieves(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const sifting s = *(const sifting *)context;
    for (int64_t number = begin; number < end; number++) {
        word *sieve =
            memset(s.sieves + number * s.word_count, 0, (size_t)s.word_count * sizeof *sieve);
        const int64_t stop = s.count * (number + 1) / s.sieve_count;
        for (int64_t i = s.count * number / s.sieve_count; i < stop; i++) {
            const uint64_t bit = bit_of(&s, s.keys[i]), mask = UINT64_C(1) << bit % WORD_BITS;
            word *at = &sieve[bit / WORD_BITS];
            at->twice |= at->once & mask;
            at->once |= mask;
        }
    }
}

static void join_sieves(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const sifting s = *(const sifting *)context;
    for (int64_t i = begin; i < end; i++) {
        word all = {0};
        for (int number = 0; number < s.sieve_count; number++) {
            const word own = s.sieves[number * s.word_count + i];
            all.twice |= own.twice | (own.once & all.once);
            all.once |= own.once;
        }
        s.twice[i] = all.twice;
    }
}

static void pick(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const sifting s = *(const sifting *)context;
    for (int64_t i = begin; i < end; i++) {
        const uint64_t bit = bit_of(&s, s.keys[i]);
        s.picked[i] = s.keys[i] & -(s.twice[bit / WORD_BITS] >> bit % WORD_BITS & 1);
    }
}

bool tc_omp_pick_repeats(const uint64_t *keys, int64_t count, int threads, uint64_t *picked) {
    sifting s = {keys,
                 picked,
                 count,
                 1,
                 64 - __builtin_ctz(WORD_BITS),
                 (int)tc_omp_min(threads, MOST_SIEVES)};
    for (; s.word_count * WORD_BITS < count * BITS_PER_KEY; s.word_count *= 2)
        s.shift--;
    s.sieves =
        malloc((size_t)s.word_count * ((size_t)s.sieve_count * sizeof(word) + sizeof *s.twice));
    if (!s.sieves)
        return false;
    s.twice = (uint64_t *)(s.sieves + s.sieve_count * s.word_count);
    tc_omp_share(threads, s.sieve_count, fill_sieves, &s);
    tc_omp_share(threads, s.word_count, join_sieves, &s);
    tc_omp_share(threads, count, pick, &s);
    free(s.sieves);
    return true;
}

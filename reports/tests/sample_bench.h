#ifndef TC_SAMPLE_BENCH_H
#define TC_SAMPLE_BENCH_H

#include <tc/bench.h>

/* Made-up samples, whose statistics are easily worked out by hand. */
const tc_bench *tc_sample_bench(const char *hostile, tc_arena *arena);

#endif

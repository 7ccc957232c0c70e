/* The inner loops for AVX2, FMA and F16C. */
#define VECTOR_BYTES 32
#define SLEEF_FLOATS(name, ulps) Sleef_##name##f8_##ulps##avx2
#define SLEEF_DOUBLES(name, ulps) Sleef_##name##d4_##ulps##avx2

#include "table.h"

const tc_omp_simd tc_omp_avx2 = SIMD_TABLE("avx2");

/* The inner loops for AVX-512 F, BW, DQ and VL. */
#define VECTOR_BYTES 64
#define SLEEF_FLOATS(name, ulps) Sleef_##name##f16_##ulps##avx512f
#define SLEEF_DOUBLES(name, ulps) Sleef_##name##d8_##ulps##avx512f

#include "table.h"

const tc_omp_simd tc_omp_avx512 = SIMD_TABLE("avx512");

/* The inner loops for what every CPU of the architecture has: SSE2, or Advanced SIMD. */
#define VECTOR_BYTES 16
#ifdef __x86_64__ /* the plain names would choose a higher instruction set by themselves */
#define SLEEF_FLOATS(name, ulps) Sleef_##name##f4_##ulps##sse2
#define SLEEF_DOUBLES(name, ulps) Sleef_##name##d2_##ulps##sse2
#else
#define SLEEF_FLOATS(name, ulps) Sleef_##name##f4_##ulps
#define SLEEF_DOUBLES(name, ulps) Sleef_##name##d2_##ulps
#endif

#include "table.h"

const tc_omp_simd tc_omp_baseline = SIMD_TABLE("baseline");

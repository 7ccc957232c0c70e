/* The inner loops for what every CPU of the architecture has: SSE2, or Advanced SIMD. */
#define VECTOR_BYTES 16
#ifdef __x86_64__ /* the plain names would choose a higher instruction set by themselves */
#define EXP_FLOATS Sleef_expf4_u10sse2
#define EXP_DOUBLES Sleef_expd2_u10sse2
#define TANH_FLOATS Sleef_tanhf4_u35sse2
#define TANH_DOUBLES Sleef_tanhd2_u35sse2
#else
#define EXP_FLOATS Sleef_expf4_u10
#define EXP_DOUBLES Sleef_expd2_u10
#define TANH_FLOATS Sleef_tanhf4_u35
#define TANH_DOUBLES Sleef_tanhd2_u35
#endif

#include "table.h"

const tc_omp_simd tc_omp_baseline = SIMD_TABLE("baseline");

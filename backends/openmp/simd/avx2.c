/* The inner loops for AVX2, FMA and F16C. */
#define VECTOR_BYTES 32
#define EXP_FLOATS Sleef_expf8_u10avx2
#define EXP_DOUBLES Sleef_expd4_u10avx2
#define TANH_FLOATS Sleef_tanhf8_u35avx2
#define TANH_DOUBLES Sleef_tanhd4_u35avx2

#include "table.h"

const tc_omp_simd tc_omp_avx2 = SIMD_TABLE("avx2");

/* The inner loops for AVX-512 F, BW, DQ and VL. */
#define VECTOR_BYTES 64
#define EXP_FLOATS Sleef_expf16_u10avx512f
#define EXP_DOUBLES Sleef_expd8_u10avx512f
#define TANH_FLOATS Sleef_tanhf16_u35avx512f
#define TANH_DOUBLES Sleef_tanhd8_u35avx512f

#include "table.h"

const tc_omp_simd tc_omp_avx512 = SIMD_TABLE("avx512");

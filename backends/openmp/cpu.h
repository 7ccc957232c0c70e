/* What this CPU is and can run. */
#ifndef TC_OMP_CPU_H
#define TC_OMP_CPU_H

#include "simd/simd.h"

#include <tc/arena.h>

enum { TC_OMP_MAX_ISAS = 3 };

/* Fills in the instruction sets that it can run, lowest first, and returns their number. */
int tc_omp_usable_isas(const tc_omp_simd *isas[TC_OMP_MAX_ISAS]);

const char *tc_omp_cpu_model(tc_arena *arena);

#endif

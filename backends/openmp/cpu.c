#include "cpu.h"

#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>

/* __builtin_cpu_supports also asks whether the system saves the registers, but clang 14's does not
 * know F16C. */
static bool has_f16c(void) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}

/* These are the flags that CMakeLists.txt gives each file. */
int tc_omp_usable_isas(const tc_omp_simd *isas[TC_OMP_MAX_ISAS]) {
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c();
    bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    isas[0] = &tc_omp_baseline;
    isas[1] = &tc_omp_avx2;
    isas[2] = &tc_omp_avx512;
    return 1 + avx2 + avx512;
}

const char *tc_omp_cpu_model(tc_arena *arena) {
    unsigned brand[4][4] = {{0}}; /* three leaves of text, then its end */
    for (unsigned i = 0; i < 3; i++)
        if (!__get_cpuid(0x80000002 + i, &brand[i][0], &brand[i][1], &brand[i][2], &brand[i][3]))
            return "x86-64";
    const char *text = (const char *)brand;
    text += strspn(text, " ");
    int length = (int)strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    return tc_format(arena, "%.*s", length, text);
}

#else
#include <sys/utsname.h>

int tc_omp_usable_isas(const tc_omp_simd *isas[TC_OMP_MAX_ISAS]) {
    isas[0] = &tc_omp_baseline;
    return 1;
}

const char *tc_omp_cpu_model(tc_arena *arena) {
    struct utsname system;
    return uname(&system) == 0 ? tc_format(arena, "%s", system.machine) : "unknown CPU";
}

#endif

/* Large arrays that are read at random. On small pages nearly every read would miss the TLB. */
#ifndef TC_OMP_PAGES_H
#define TC_OMP_PAGES_H

#include "simd/simd.h"

enum { TC_OMP_HUGE_PAGE_BYTES = 2 << 20 };

/* Zeroed memory that costs nothing until it is written, or NULL. Past its first `small_bytes` it
 * asks for huge pages. */
void *tc_omp_map_pages(size_t bytes, size_t small_bytes);
/* `bytes` is what was mapped. NULL is ignored. */
void tc_omp_unmap_pages(void *start, size_t bytes);
/* Gives back the whole pages after the first `kept_bytes`. They stay usable. */
void tc_omp_trim_pages(void *start, size_t bytes, size_t kept_bytes);

/* A line that is to be written must leave the caches of other cores, so it is asked for as one's
 * own. Compilers leave that instruction out of the x86-64 baseline, though only a hint is at stake.
 */
static inline __attribute__((always_inline)) void tc_omp_prefetch_line(const char *at,
                                                                       bool to_write) {
    if (!to_write)
        __builtin_prefetch(at);
    else
#ifdef __x86_64__
        __asm__ volatile("prefetchw %0" : : "m"(*at));
#else
        __builtin_prefetch(at, 1);
#endif
}

/* Asks for the cache lines of at least one byte. The processor follows a long run by itself. */
static inline __attribute__((always_inline)) void tc_omp_prefetch(const void *start, size_t bytes,
                                                                  bool to_write) {
    enum { MOST_BYTES = 16 * TC_OMP_LINE_BYTES };
    bytes = bytes < MOST_BYTES ? bytes : MOST_BYTES;
    for (size_t at = 0; at < bytes; at += TC_OMP_LINE_BYTES)
        tc_omp_prefetch_line((const char *)start + at, to_write);
    tc_omp_prefetch_line((const char *)start + bytes - 1, to_write);
}

#endif

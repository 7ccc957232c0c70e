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

/* Asks for the cache lines of at least one byte. The processor follows a long run by itself. */
static inline __attribute__((always_inline)) void tc_omp_prefetch(const void *start, size_t bytes) {
    enum { MOST_BYTES = 16 * TC_OMP_LINE_BYTES };
    bytes = bytes < MOST_BYTES ? bytes : MOST_BYTES;
    for (size_t at = 0; at < bytes; at += TC_OMP_LINE_BYTES)
        __builtin_prefetch((const char *)start + at);
    __builtin_prefetch((const char *)start + bytes - 1);
}

#endif

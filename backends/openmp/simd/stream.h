/* For data that is too large for the cache: see tc_omp_is_far. A plain store first reads its cache
 * line, and reads are what limits a core, so a store that bypasses the cache nearly doubles the
 * speed of a copy. It gains nothing in place. tc_omp_share makes such stores visible. */
#ifndef TC_OMP_STREAM_H
#define TC_OMP_STREAM_H

#include "loops.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Asks for the line that a pass will soon reach from `at`; it need not exist. Spread these among
 * the work: a burst of over 16 lines is slower than none. */
INLINE void fetch_ahead(const void *at) {
    __builtin_prefetch((const char *)at + TC_OMP_AHEAD_BYTES);
}

/* `to` is aligned to a vector. The rest of its line must be streamed straight away. */
INLINE void stream_vector(void *to, floats value) {
#if !defined(__x86_64__)
    memcpy(to, &value, sizeof value);
#elif VECTOR_BYTES == 64
    _mm512_stream_ps(to, value);
#elif VECTOR_BYTES == 32
    _mm256_stream_ps(to, value);
#else
    _mm_stream_ps(to, value);
#endif
}

/* `to` is aligned to a line. */
INLINE void stream_line(char *to, const char *from) {
    UNROLLED for (size_t at = 0; at < TC_OMP_LINE_BYTES; at += sizeof(floats)) {
        floats value;
        memcpy(&value, from + at, sizeof value);
        stream_vector(to + at, value);
    }
}

/* memcpy, but the whole lines of `to` bypass the cache. */
static void stream_bytes(void *to, const void *from, int64_t bytes) {
    int64_t at = tc_omp_min(bytes, tc_omp_bytes_to_line(to));
    if (at)
        memcpy(to, from, at);
    for (; at + TC_OMP_LINE_BYTES <= bytes; at += TC_OMP_LINE_BYTES) {
        fetch_ahead((const char *)from + at);
        stream_line((char *)to + at, (const char *)from + at);
    }
    if (at < bytes)
        memcpy((char *)to + at, (const char *)from + at, bytes - at);
}

#endif

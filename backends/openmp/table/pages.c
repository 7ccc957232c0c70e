#include "pages.h"

#include <sys/mman.h>
#include <unistd.h>

static size_t in_whole_pages(size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

/* Only an aligned range gets a huge page, so more is mapped, and both ends are cut off. */
void *tc_omp_map_pages(size_t bytes, size_t small_bytes) {
    bytes = in_whole_pages(bytes);
    size_t slack = bytes < TC_OMP_HUGE_PAGE_BYTES ? 0 : TC_OMP_HUGE_PAGE_BYTES;
    char *start =
        mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (!slack)
        return start;
    size_t lead = -(uintptr_t)start % TC_OMP_HUGE_PAGE_BYTES;
    if (lead)
        munmap(start, lead);
    start += lead;
    munmap(start + bytes, slack - lead);
    /* Both are advice, and a refusal costs only speed or a little memory. */
    madvise(start, bytes, MADV_HUGEPAGE);
    madvise(start, small_bytes < bytes ? small_bytes : bytes, MADV_NOHUGEPAGE);
    return start;
}

void tc_omp_unmap_pages(void *start, size_t bytes) {
    if (start)
        munmap(start, bytes);
}

void tc_omp_trim_pages(void *start, size_t bytes, size_t kept_bytes) {
    kept_bytes = in_whole_pages(kept_bytes);
    if (kept_bytes < bytes)
        madvise((char *)start + kept_bytes, bytes - kept_bytes, MADV_DONTNEED);
}

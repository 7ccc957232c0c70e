/* Device memory: one reserved range that is locked while host code runs. */
#include "device.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <utility>

namespace {

using sim::CAPACITY;

constexpr size_t GRANULE = 256;             /* cudaMalloc's alignment */
constexpr size_t WORTH_RETURNING = 1 << 20; /* a smaller hole keeps its pages */
/* Each launch pays for every locked page, so only this many allocations are locked. */
constexpr size_t MAX_LOCKED = 1024;

struct Block {
    size_t end;
    size_t height; /* one more than that of the highest block when it was made */
};

char *base;
uint16_t *live_bytes;           /* per granule, from its start: this makes a check one look-up */
std::map<size_t, Block> blocks; /* by their start; all are offsets */
size_t locked_end = CAPACITY;   /* allocations above it are always open */

size_t round_up(size_t value, size_t unit) {
    return (value + unit - 1) / unit * unit;
}

size_t page_size() {
    static const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    return size;
}

size_t offset_of(const void *address) {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base);
}

size_t top() {
    return blocks.empty() ? 0 : blocks.rbegin()->second.end;
}

bool reserve() {
    constexpr size_t total = CAPACITY + CAPACITY / GRANULE * sizeof *live_bytes;
    void *range =
        mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED)
        return false;
    void *table = static_cast<char *>(range) + CAPACITY;
    if (mprotect(table, total - CAPACITY, PROT_READ | PROT_WRITE) != 0) {
        munmap(range, total);
        return false;
    }
    base = static_cast<char *>(range);
    live_bytes = static_cast<uint16_t *>(table);
    return true;
}

void mark(size_t start, size_t end, bool live) {
    for (size_t at = start; at < end; at += GRANULE)
        live_bytes[at / GRANULE] = live ? static_cast<uint16_t>(std::min(end - at, GRANULE)) : 0;
}

bool is_allocated(const void *address, size_t bytes) {
    size_t start = offset_of(address);
    auto after = blocks.upper_bound(start);
    if (after == blocks.begin())
        return false;
    size_t end = std::prev(after)->second.end;
    return start < end && bytes <= end - start;
}

/* For a new allocation. The first that is too high to be locked has started a page. */
bool set_lock(size_t start, size_t bytes, size_t height) {
    size_t page = start / page_size() * page_size();
    if (height > MAX_LOCKED) {
        locked_end = std::min(locked_end, page);
        return mprotect(base + page, start + bytes - page, PROT_READ | PROT_WRITE) == 0;
    }
    size_t open = std::exchange(locked_end, CAPACITY);
    return open == CAPACITY || mprotect(base + open, CAPACITY - open, PROT_NONE) == 0;
}

cudaError_t check_range(const void *address, size_t bytes) {
    if (is_allocated(address, bytes))
        return cudaSuccess;
    return sim::refuse(cudaErrorInvalidValue, "%zu bytes at %p are not within one allocation",
                       bytes, address);
}

} // namespace

sim::Unlocked::Unlocked() : Unlocked(base, top()) {}

sim::Unlocked::Unlocked(const void *address, size_t bytes) {
    size_t lead = offset_of(address) % page_size();
    first = base + (offset_of(address) - lead);
    length = std::min(lead + bytes, locked_end - std::min(locked_end, offset_of(first)));
    protect(PROT_READ | PROT_WRITE);
}

sim::Unlocked::~Unlocked() {
    protect(PROT_NONE);
}

void sim::Unlocked::protect(int protection) const {
    if (length && mprotect(first, length, protection) != 0)
        fail_device(cudaErrorLaunchFailure, "mprotect failed on device memory: %s",
                    strerror(errno));
}

void sim::check_access(const void *address, size_t bytes, const char *verb) {
    size_t offset = offset_of(address);
    if (offset & (bytes - 1))
        trap(cudaErrorMisalignedAddress, "%s %zu bytes at the misaligned address %p", verb, bytes,
             address);
    if (!base || offset >= CAPACITY || offset % GRANULE + bytes > live_bytes[offset / GRANULE])
        trap(cudaErrorIllegalAddress, "%s %zu bytes at %p, outside every allocation", verb, bytes,
             address);
}

/* Each allocation goes above all live ones, with a gap that catches an overrun. */
cudaError_t cudaMalloc(void **address, size_t bytes) {
    *address = nullptr;
    if (cudaDeviceSynchronize() != cudaSuccess || bytes == 0)
        return cudaDeviceSynchronize();
    if (!base && !reserve())
        return sim::refuse(cudaErrorMemoryAllocation, "cannot reserve %zu GiB of addresses: %s",
                           CAPACITY >> 30, strerror(errno));
    size_t height = blocks.empty() ? 1 : blocks.rbegin()->second.height + 1;
    size_t start = round_up(top(), height == MAX_LOCKED + 1 ? page_size() : GRANULE) + GRANULE;
    if (start > CAPACITY || bytes > CAPACITY - start)
        return sim::refuse(cudaErrorMemoryAllocation, "%zu more bytes do not fit in %zu GiB", bytes,
                           CAPACITY >> 30);
    if (!set_lock(start, bytes, height))
        return sim::refuse(cudaErrorMemoryAllocation, "mprotect failed: %s", strerror(errno));
    blocks.emplace(start, Block{start + bytes, height});
    mark(start, start + bytes, true);
    *address = base + start;
    return cudaSuccess;
}

cudaError_t cudaFree(void *address) {
    if (!address)
        return cudaDeviceSynchronize();
    auto block = blocks.find(offset_of(address));
    if (block == blocks.end())
        return sim::refuse(cudaErrorInvalidValue, "%p is not the start of an allocation", address);
    size_t end = block->second.end;
    mark(block->first, end, false);
    size_t from = round_up(block == blocks.begin() ? 0 : std::prev(block)->second.end, page_size());
    size_t to = end / page_size() * page_size();
    /* A hole that grows by small blocks is returned now and then, and not with each of them. */
    bool is_due = (block->first - GRANULE) / WORTH_RETURNING != end / WORTH_RETURNING;
    if (is_due && to >= from + WORTH_RETURNING)
        madvise(base + from, to - from, MADV_DONTNEED);
    blocks.erase(block);
    return cudaDeviceSynchronize();
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    if (cudaDeviceSynchronize() != cudaSuccess || bytes == 0)
        return cudaDeviceSynchronize();
    const void *device = kind == cudaMemcpyHostToDevice ? to : from;
    const void *host = kind == cudaMemcpyHostToDevice ? from : to;
    if (cudaError_t error = check_range(device, bytes))
        return error;
    if (offset_of(host) < CAPACITY)
        return sim::refuse(cudaErrorInvalidValue, "the host's side of a copy, %p, is device memory",
                           host);
    sim::Unlocked pages(device, bytes);
    if (cudaDeviceSynchronize() == cudaSuccess)
        memcpy(to, from, bytes);
    return cudaDeviceSynchronize();
}

cudaError_t cudaMemset(void *address, int byte, size_t bytes) {
    if (cudaDeviceSynchronize() != cudaSuccess || bytes == 0)
        return cudaDeviceSynchronize();
    if (cudaError_t error = check_range(address, bytes))
        return error;
    sim::Unlocked pages(address, bytes);
    if (cudaDeviceSynchronize() == cudaSuccess)
        memset(address, byte, bytes);
    return cudaDeviceSynchronize();
}

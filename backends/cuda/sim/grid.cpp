/* Runs a grid: one block at a time, and one thread at a time until it ends or must wait.
 *
 * A fiber takes thread after thread, and another is needed only when one of them waits. Threads
 * that a shuffle has just freed go first, so warps drift as far apart as barriers let them. */
#include "device.h"
#include "fiber.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <deque>
#include <numeric>
#include <random>
#include <vector>

namespace sim {
namespace {

constexpr unsigned WARP = 32;
constexpr unsigned MAX_THREADS = 1024;
constexpr size_t MAX_SHARED_BYTES = size_t{48} << 10;
constexpr int POISON = 0xff; /* NaN in every float */

struct Thread {
    unsigned number;
    dim3 index;
    Fiber *fiber;
};

/* Threads that wait at one site until there are enough of them. */
struct Meeting {
    std::vector<Thread *> waiting;
    Site site;
};

struct Warp {
    Meeting meeting;
    uint32_t values[2][WARP]; /* a lane may write the next round's before others have read this */
    unsigned round;
};

struct {
    int seed;
    std::minstd_rand random;
    std::deque<Fiber> fibers;
    std::vector<Fiber *> idle;

    void (*kernel)(const void *);
    const void *closure;
    std::vector<Thread> threads; /* in a shuffled order */

    uint64_t block; /* counts every block that has run */
    size_t first, started, finished, shared_bytes;
    Thread *running;
    Fiber *fiber;
    std::vector<Thread *> ready;
    Meeting barrier;
    Warp warps[MAX_THREADS / WARP];
} grid;

uint64_t volume(dim3 size) {
    return uint64_t{size.x} * size.y * size.z;
}

dim3 unflatten(uint64_t number, dim3 size) {
    return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
            static_cast<unsigned>(number / size.x / size.y)};
}

void become(Thread *thread) {
    grid.running = thread;
    threadIdx = thread->index;
}

/* ---- Inside a fiber ---- */

[[noreturn]] void take_threads() {
    for (Fiber *self = grid.fiber;; self->yield()) {
        for (size_t count = grid.threads.size(); grid.started < count; grid.finished++) {
            size_t next = grid.first + grid.started++;
            Thread *thread = &grid.threads[next < count ? next : next - count];
            thread->fiber = self;
            become(thread);
            grid.kernel(grid.closure);
        }
        grid.idle.push_back(self);
    }
}

/* Joins a meeting. True for the thread that completes it. */
bool join(Meeting &meeting, size_t expected, Site site) {
    const Site &theirs = meeting.site;
    if (meeting.waiting.empty())
        meeting.site = site;
    else if (site.line != theirs.line ||
             (site.file != theirs.file && strcmp(site.file, theirs.file) != 0))
        trap(cudaErrorLaunchFailure, "diverges: it waits at %s:%d, and others at %s:%d", site.file,
             site.line, theirs.file, theirs.line);
    meeting.waiting.push_back(grid.running);
    return meeting.waiting.size() == expected;
}

void release(Meeting &meeting) {
    std::shuffle(meeting.waiting.begin(), meeting.waiting.end(), grid.random);
    grid.ready.insert(grid.ready.end(), meeting.waiting.begin(), meeting.waiting.end());
    meeting.waiting.clear();
}

/* ---- Outside ---- */

/* The fiber to run next, or NULL if no thread can go on. */
Fiber *next_fiber() {
    if (!grid.ready.empty()) {
        become(grid.ready.back());
        grid.ready.pop_back();
        return grid.running->fiber;
    }
    if (grid.started == grid.threads.size())
        return nullptr;
    if (!grid.idle.empty()) {
        Fiber *fiber = grid.idle.back();
        grid.idle.pop_back();
        return fiber;
    }
    if (grid.fibers.emplace_back(take_threads).has_stack())
        return &grid.fibers.back();
    fail_device(cudaErrorLaunchOutOfResources, "the host has no memory for a thread's stack");
    return nullptr;
}

void report_deadlock() {
    const Meeting *stuck = &grid.barrier;
    for (const Warp &warp : grid.warps)
        stuck = warp.meeting.waiting.empty() ? stuck : &warp.meeting;
    fail_device(cudaErrorLaunchFailure,
                "block (%u,%u,%u) diverges: %zu threads wait at %s:%d for others that never come",
                blockIdx.x, blockIdx.y, blockIdx.z, stuck->waiting.size(), stuck->site.file,
                stuck->site.line);
}

void run_block(size_t dynamic_shared_bytes) {
    grid.block++;
    grid.first = grid.random() % grid.threads.size();
    grid.started = grid.finished = 0;
    grid.shared_bytes = dynamic_shared_bytes;
    while (cudaDeviceSynchronize() == cudaSuccess && (grid.fiber = next_fiber()))
        grid.fiber->resume();
    if (cudaDeviceSynchronize() == cudaSuccess && grid.finished < grid.threads.size())
        report_deadlock();
}

/* Steps through the blocks by a random stride that reaches them all. */
void run_blocks(size_t dynamic_shared_bytes) {
    uint64_t count = volume(gridDim);
    uint64_t block = grid.random() % count;
    uint64_t stride = grid.random() % count;
    while (std::gcd(stride, count) != 1)
        stride++;
    for (uint64_t i = 0; i < count && cudaDeviceSynchronize() == cudaSuccess; i++) {
        blockIdx = unflatten(block, gridDim);
        run_block(dynamic_shared_bytes);
        block = (block + stride) % count;
    }
}

bool fits(dim3 size, dim3 limit) {
    return volume(size) > 0 && size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

cudaError_t check_limits(const cudaLaunchConfig_t &config) {
    dim3 blocks = config.gridDim;
    dim3 threads = config.blockDim;
    if (!fits(blocks, {INT32_MAX, 65535, 65535}))
        return refuse(cudaErrorInvalidConfiguration,
                      "a grid of (%u,%u,%u) blocks is empty or too large", blocks.x, blocks.y,
                      blocks.z);
    if (!fits(threads, {MAX_THREADS, MAX_THREADS, 64}) || volume(threads) > MAX_THREADS)
        return refuse(cudaErrorInvalidConfiguration,
                      "a block of (%u,%u,%u) threads is empty or too large", threads.x, threads.y,
                      threads.z);
    if (config.dynamicSmemBytes > MAX_SHARED_BYTES)
        return refuse(cudaErrorInvalidValue, "%zu bytes of shared memory are more than %zu",
                      config.dynamicSmemBytes, MAX_SHARED_BYTES);
    return cudaDeviceSynchronize();
}

} // namespace

void set_seed(int seed) {
    grid.seed = seed;
}

cudaError_t launch(const cudaLaunchConfig_t &config, void (*thread)(const void *),
                   const void *closure) {
    if (cudaError_t error = check_limits(config))
        return error;
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    grid.kernel = thread;
    grid.closure = closure;
    std::seed_seq seeds = {static_cast<unsigned>(grid.seed), gridDim.x, gridDim.y, gridDim.z};
    grid.random.seed(seeds);
    grid.threads.clear();
    for (unsigned number = 0; number < volume(blockDim); number++)
        grid.threads.push_back({number, unflatten(number, blockDim), nullptr});
    std::shuffle(grid.threads.begin(), grid.threads.end(), grid.random);

    Unlocked memory;
    run_blocks(config.dynamicSmemBytes);
    grid.closure = nullptr;
    return cudaSuccess;
}

void trap(cudaError_t error, const char *format, ...) {
    char deed[320];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(deed, sizeof deed, format, arguments);
    va_end(arguments);
    fail_device(error, "thread (%u,%u,%u) of block (%u,%u,%u) %s", threadIdx.x, threadIdx.y,
                threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z, deed);
    for (;;)
        grid.fiber->yield(); /* a failed device resumes nothing */
}

void barrier(Site site) {
    if (join(grid.barrier, grid.threads.size(), site))
        release(grid.barrier);
    grid.fiber->yield();
}

uint32_t exchange(unsigned mask, uint32_t value, int distance, Site site) {
    if (mask != 0xffffffff)
        trap(cudaErrorLaunchFailure,
             "shuffles at %s:%d with the mask %#x; only whole warps are simulated", site.file,
             site.line, mask);
    unsigned lane = grid.running->number % WARP;
    Warp &warp = grid.warps[grid.running->number / WARP];
    uint32_t *values = warp.values[warp.round % 2];
    values[lane] = value;
    if (join(warp.meeting, WARP, site)) {
        warp.round++;
        release(warp.meeting);
    }
    grid.fiber->yield();
    return values[(lane ^ static_cast<unsigned>(distance)) % WARP];
}

void claim_shared(void *storage, size_t bytes, uint64_t *last_block) {
    if (*last_block == grid.block)
        return;
    *last_block = grid.block;
    memset(storage, POISON, bytes);
    grid.shared_bytes += bytes;
    if (grid.shared_bytes > MAX_SHARED_BYTES)
        trap(cudaErrorLaunchOutOfResources, "needs %zu bytes of shared memory, more than %zu",
             grid.shared_bytes, MAX_SHARED_BYTES);
}

} // namespace sim

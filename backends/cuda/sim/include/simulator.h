/* What a simulated kernel calls. A breach ends the kernel, and the device stays failed. */
#ifndef TC_SIM_SIMULATOR_H
#define TC_SIM_SIMULATOR_H

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace sim {

/* Decides the order of blocks and threads. A launch's order does not depend on earlier launches. */
void set_seed(int seed);

/* ---- Meeting other threads ---- */

struct Site {
    const char *file;
    int line;
};

/* Every thread of the block must reach the same site. */
void barrier(Site site);
/* Gives the value of lane ^ distance. All 32 lanes must be in the mask and reach the same site. */
uint32_t exchange(unsigned mask, uint32_t value, int distance, Site site);

/* ---- Memory ---- */

/* The access must be aligned to its size, and lie within a live allocation. */
void check_access(const void *address, size_t bytes, const char *verb);

template <class T>
T load(const T *from) {
    check_access(from, sizeof(T), "reads");
    T value;
    memcpy(static_cast<void *>(&value), from, sizeof(T));
    return value;
}

template <class T>
void store(T *to, const T &value) {
    check_access(to, sizeof(T), "writes");
    memcpy(static_cast<void *>(to), &value, sizeof(T));
}

/* On a block's first use, poisons the storage and counts it against the limit. */
void claim_shared(void *storage, size_t bytes, uint64_t *last_block);

template <class T>
T &shared() {
    static T storage;
    static uint64_t last_block;
    claim_shared(&storage, sizeof(T), &last_block);
    return storage;
}

} // namespace sim

#endif

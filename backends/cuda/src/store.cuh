/* A sparse table in device memory: dense rows, and an open-addressing index from keys to their
 * numbers. No kernel both searches the index and adds to it. Atomics hand out the numbers, so the
 * order of the rows may differ between runs; what they hold does not. */
#ifndef TC_CUDA_STORE_CUH
#define TC_CUDA_STORE_CUH

#include "memory.cuh"
#include "tasks.cuh"

#include <memory>

namespace tc {

struct DeviceFree {
    void operator()(void *address) const {
        release_bytes(address);
    }
};

/* Device memory that does not belong to a call. */
template <class T>
using Buffer = std::unique_ptr<T, DeviceFree>;

template <class T>
tc_status allocate_buffer(tc_job *job, int64_t count, Buffer<T> *buffer) {
    void *address = nullptr;
    TC_TRY(
        allocate_bytes(count * sizeof(T), &address, "allocating memory for a table", job->error));
    buffer->reset(static_cast<T *>(address));
    return TC_OK;
}

/* The finalizer of MurmurHash3: every bit of the key moves every bit of the result. */
inline __device__ uint64_t scramble(uint64_t key) {
    key = (key ^ key >> 33) * 0xff51afd7ed558ccd;
    key = (key ^ key >> 33) * 0xc4ceb9fe1a85ec53;
    return key ^ key >> 33;
}

constexpr int64_t NO_ROW = -1;

struct alignas(VECTOR_BYTES) Bucket {
    Atomic key; /* 0 while it is empty */
    int64_t number;
};

/* A store as kernels see it. */
struct Rows {
    Bucket *buckets; /* probed linearly; at most half are in use */
    uint64_t mask;
    uint64_t *keys;
    float *values;
    int64_t count;
    int32_t width;

    __device__ float *operator[](int64_t number) const {
        return values + number * width;
    }

    /* Each member writes its columns. The index is left alone. */
    __device__ void put(Team team, int64_t number, uint64_t key, const float *row) const {
        if (team.member() == 0)
            store(keys + number, key);
        for (int column = team.member(); column < width; column += team.size)
            store((*this)[number] + column, load(row + column));
    }

    __device__ int64_t find(uint64_t key) const {
        for (uint64_t at = scramble(key); key; at++) {
            Bucket bucket = load(buckets + (at & mask));
            if (bucket.key == key)
                return bucket.number;
            if (bucket.key == 0)
                break;
        }
        return NO_ROW;
    }
};

struct Store {
    Rows rows;
    int64_t capacity;
    Buffer<Bucket> buckets;
    Buffer<uint64_t> keys;
    Buffer<float> values;
};

/* What a kernel tells the host about the keys that it picked out. */
struct Tally {
    Atomic count, greatest_key;
};

/* tc_table.state */
struct SparseTable {
    Store store;
    Buffer<float> new_row;
    Buffer<Tally> tally;
};

inline SparseTable &state_of(const tc_table *table) {
    return *static_cast<SparseTable *>(table->state);
}

/* Calls start(tally) on a cleared tally, and waits for what its kernel leaves there. */
template <class Start>
tc_status take_tally(tc_job *job, const SparseTable &table, Tally *result, const Start &start) {
    TC_TRY(clear_array(job, table.tally.get(), 1));
    TC_TRY(start(table.tally.get()));
    return download_array(job, result, table.tally.get(), 1);
}

/* Makes a store without rows. */
tc_status make_store(tc_job *job, int32_t width, int64_t capacity, Store *store);
/* Takes the keys and values that lie ready, up to `count`, into use. */
tc_status index_rows(tc_job *job, Store *store, int64_t count);
/* Waits until `store` is complete, and then makes it the table's. */
tc_status replace_store(tc_job *job, SparseTable *table, Store store);

/* Rule S4. Gives each key's row number. Equal keys must be neighbours: all but the first get
 * NO_ROW, and so does key 0. If this fails, the table is as it was. */
tc_status find_rows(tc_job *job, SparseTable *table, tc_missing_key missing_key,
                    const uint64_t *keys, int64_t count, int64_t *numbers);

} // namespace tc

#endif

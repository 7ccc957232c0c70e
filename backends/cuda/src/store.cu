#include "store.cuh"

namespace tc {
namespace {

constexpr int MISSING_KEY_RULE = 5;

/* Keys are distinct, so whoever claims a bucket is alone in writing its number. */
__global__ void __launch_bounds__(BLOCK) index_kernel(Rows rows, int64_t count) {
    for (int64_t number = rows.count + first_item(); number < count; number += item_stride()) {
        uint64_t key = load(rows.keys + number);
        uint64_t at = scramble(key) & rows.mask;
        while (atomicCAS(&rows.buckets[at].key, 0, key) != 0)
            at = (at + 1) & rows.mask;
        store(&rows.buckets[at].number, number);
    }
}

/* With a tally, a missing key gets the number that its row would have. */
__global__ void __launch_bounds__(BLOCK)
    look_up_kernel(Rows rows, const uint64_t *keys, int64_t count, int64_t *numbers,
                   Tally *missing) {
    for (int64_t i = first_item(); i < count; i += item_stride()) {
        uint64_t key = load(keys + i);
        if (i > 0 && load(keys + i - 1) == key)
            key = 0;
        int64_t number = rows.find(key);
        if (number == NO_ROW && key && missing) {
            number = rows.count + static_cast<int64_t>(atomicAdd(&missing->count, 1));
            atomicMax(&missing->greatest_key, key);
        }
        store(numbers + i, number);
    }
}

__global__ void __launch_bounds__(BLOCK)
    new_rows_kernel(Team team, Rows rows, const uint64_t *keys, int64_t count,
                    const int64_t *numbers, const float *new_row) {
    for (int64_t i = first_row(team); i < count; i += row_stride(team)) {
        int64_t number = load(numbers + i);
        if (number >= rows.count)
            rows.put(team, number, load(keys + i), new_row);
    }
}

__global__ void __launch_bounds__(BLOCK) copy_rows_kernel(Team team, Rows to, Rows from) {
    for (int64_t number = first_row(team); number < from.count; number += row_stride(team))
        to.put(team, number, load(from.keys + number), from[number]);
}

/* Rows keep their numbers. */
tc_status reserve(tc_job *job, SparseTable *table, int64_t count) {
    const Store &old = table->store;
    if (count <= old.capacity)
        return TC_OK;
    Store grown = {};
    TC_TRY(make_store(job, old.rows.width, std::max(count, old.capacity / 2 * 3), &grown));
    TC_TRY(
        launch_rows(job, copy_rows_kernel, old.rows.count, old.rows.width, grown.rows, old.rows));
    TC_TRY(index_rows(job, &grown, old.rows.count));
    return replace_store(job, table, std::move(grown));
}

} // namespace

tc_status make_store(tc_job *job, int32_t width, int64_t capacity, Store *store) {
    int64_t buckets = 1;
    while (buckets < 2 * capacity)
        buckets *= 2;
    TC_TRY(allocate_buffer(job, buckets, &store->buckets));
    TC_TRY(allocate_buffer(job, capacity, &store->keys));
    TC_TRY(allocate_buffer(job, capacity * width, &store->values));
    store->capacity = capacity;
    store->rows = {store->buckets.get(),
                   static_cast<uint64_t>(buckets - 1),
                   store->keys.get(),
                   store->values.get(),
                   0,
                   width};
    return clear_array(job, store->buckets.get(), buckets);
}

tc_status index_rows(tc_job *job, Store *store, int64_t count) {
    TC_TRY(launch_items(job, index_kernel, count - store->rows.count, store->rows, count));
    store->rows.count = count;
    return TC_OK;
}

tc_status replace_store(tc_job *job, SparseTable *table, Store store) {
    TC_TRY(checked(cudaDeviceSynchronize(), "moving a table's rows", job->error));
    table->store = std::move(store);
    return TC_OK;
}

tc_status find_rows(tc_job *job, SparseTable *table, tc_missing_key missing_key,
                    const uint64_t *keys, int64_t count, int64_t *numbers) {
    const Rows &rows = table->store.rows;
    if (missing_key == TC_MISSING_IS_ZEROS)
        return launch_items(job, look_up_kernel, count, rows, keys, count, numbers,
                            static_cast<Tally *>(nullptr));

    Tally missing = {};
    TC_TRY(take_tally(job, *table, &missing, [&](Tally *tally) {
        return launch_items(job, look_up_kernel, count, rows, keys, count, numbers, tally);
    }));
    if (missing.count == 0)
        return TC_OK;
    if (missing_key == TC_MISSING_IS_ERROR)
        return tc_job_refuse(
            job, TC_NOT_FOUND, MISSING_KEY_RULE,
            tc_format(job->arena, "the key %llu has no row", missing.greatest_key));

    int64_t total = rows.count + static_cast<int64_t>(missing.count);
    TC_TRY(reserve(job, table, total));
    TC_TRY(launch_rows(job, new_rows_kernel, count, rows.width, rows, keys, count, numbers,
                       table->new_row.get()));
    return index_rows(job, &table->store, total);
}

} // namespace tc

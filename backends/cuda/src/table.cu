/* Keeping a sparse table (rules S11 and S12). */
#include "kernels.cuh"
#include "optimizer.cuh"

#include <vector>

namespace tc {
namespace {

/* Enough of a job to launch kernels. It has no call, and so no scratch. */
tc_job job_for(void *sdk, tc_error *error) {
    tc_job job = {};
    job.context = static_cast<tc_sdk *>(sdk)->context;
    job.error = error;
    return job;
}

template <class T>
tc_status buffer_copy(tc_job *job, const T *from, int64_t count, Buffer<T> *buffer) {
    TC_TRY(allocate_buffer(job, count, buffer));
    return upload_array(job, buffer->get(), from, count);
}

tc_status create(void *sdk, tc_table *table, tc_error *error) {
    tc_job job = job_for(sdk, error);
    int32_t width = tc_row_layout_of(&table->config).width;
    std::vector<float> new_row(width);
    tc_new_row(&table->config, new_row.data());
    auto state = std::make_unique<SparseTable>();
    TC_TRY(buffer_copy(&job, new_row.data(), width, &state->new_row));
    TC_TRY(allocate_buffer(&job, 1, &state->tally));
    TC_TRY(make_store(&job, width, 0, &state->store));
    table->state = state.release();
    return TC_OK;
}

void destroy(void *, tc_table *table) {
    delete &state_of(table);
}

/* ---- Import and export ---- */

__global__ void __launch_bounds__(BLOCK)
    import_kernel(Team team, Rows rows, const uint64_t *keys, int64_t count, const int64_t *numbers,
                  const float *given) {
    for (int64_t i = first_row(team); i < count; i += row_stride(team))
        rows.put(team, load(numbers + i), load(keys + i), given + i * rows.width);
}

tc_status import_rows(void *sdk, const tc_table *table, int64_t count, const uint64_t *keys,
                      const float *rows, tc_error *error) {
    if (count == 0)
        return TC_OK;
    tc_job job = job_for(sdk, error);
    SparseTable &state = state_of(table);
    int32_t width = state.store.rows.width;
    Buffer<uint64_t> given_keys;
    Buffer<float> given_rows;
    Buffer<int64_t> numbers;
    TC_TRY(buffer_copy(&job, keys, count, &given_keys));
    if (rows)
        TC_TRY(buffer_copy(&job, rows, count * width, &given_rows));
    TC_TRY(allocate_buffer(&job, count, &numbers));
    TC_TRY(find_rows(&job, &state, TC_MISSING_IS_INSERTED, given_keys.get(), count, numbers.get()));
    if (rows)
        TC_TRY(launch_rows(&job, import_kernel, count, width, state.store.rows, given_keys.get(),
                           count, numbers.get(), given_rows.get()));
    return checked(cudaDeviceSynchronize(), "importing rows", error);
}

tc_status count_rows(void *, const tc_table *table, int64_t *count, tc_error *) {
    *count = state_of(table).store.rows.count;
    return TC_OK;
}

tc_status export_rows(void *sdk, const tc_table *table, uint64_t *keys, float *values,
                      tc_error *error) {
    tc_job job = job_for(sdk, error);
    const Rows &rows = state_of(table).store.rows;
    if (rows.count == 0)
        return TC_OK;
    TC_TRY(download_array(&job, keys, rows.keys, rows.count));
    return download_array(&job, values, rows.values, rows.count * rows.width);
}

/* ---- Shrink: the rows that stay move to a new store, and only there do they age ---- */

__global__ void __launch_bounds__(BLOCK)
    select_kernel(const __grid_constant__ tc_table_config config, Rows rows, int64_t *kept,
                  Tally *tally) {
    for (int64_t number = first_item(); number < rows.count; number += item_stride()) {
        const float *row = rows[number];
        float show = load(row + TC_ROW_SHOW) * config.show_click_decay_rate;
        float click = load(row + TC_ROW_CLICK) * config.show_click_decay_rate;
        bool goes = score(config, show, click) < config.delete_threshold ||
                    load(row + TC_ROW_UNSEEN_DAYS) > config.delete_after_unseen_days;
        if (!goes)
            store(kept + atomicAdd(&tally->count, 1), number);
    }
}

__global__ void __launch_bounds__(BLOCK)
    keep_kernel(Team team, Rows to, Rows from, const int64_t *kept, int64_t count) {
    for (int64_t i = first_row(team); i < count; i += row_stride(team)) {
        int64_t number = load(kept + i);
        to.put(team, i, load(from.keys + number), from[number]);
    }
}

__global__ void __launch_bounds__(BLOCK) age_kernel(Rows rows, float decay) {
    for (int64_t number = first_item(); number < rows.count; number += item_stride()) {
        float *row = rows[number];
        store(row + TC_ROW_SHOW, load(row + TC_ROW_SHOW) * decay);
        store(row + TC_ROW_CLICK, load(row + TC_ROW_CLICK) * decay);
        store(row + TC_ROW_UNSEEN_DAYS, load(row + TC_ROW_UNSEEN_DAYS) + 1);
    }
}

tc_status shrink(void *sdk, const tc_table *table, tc_error *error) {
    tc_job job = job_for(sdk, error);
    SparseTable &state = state_of(table);
    const Rows &old = state.store.rows;
    Buffer<int64_t> kept;
    Tally staying = {};
    TC_TRY(allocate_buffer(&job, old.count, &kept));
    TC_TRY(take_tally(&job, state, &staying, [&](Tally *tally) {
        return launch_items(&job, select_kernel, old.count, table->config, old, kept.get(), tally);
    }));

    auto count = static_cast<int64_t>(staying.count);
    Store shrunk = {};
    TC_TRY(make_store(&job, old.width, count, &shrunk));
    TC_TRY(launch_rows(&job, keep_kernel, count, old.width, shrunk.rows, old, kept.get(), count));
    TC_TRY(index_rows(&job, &shrunk, count));
    TC_TRY(launch_items(&job, age_kernel, count, shrunk.rows, table->config.show_click_decay_rate));
    return replace_store(&job, &state, std::move(shrunk));
}

} // namespace

const tc_tables sparse_tables = {sizeof(tc_tables), create,      destroy, import_rows,
                                 count_rows,        export_rows, shrink};

} // namespace tc

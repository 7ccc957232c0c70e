/* Pull and push. Each launch serves all slots, and the host waits only to hear of missing keys. */
#include "groups.cuh"
#include "kernels.cuh"
#include "optimizer.cuh"

namespace tc {
namespace {

struct Slot {
    int64_t first; /* id */
    int64_t first_value;
    int64_t size;
    const uint64_t *keys;
    float *values; /* a pull writes them, and a push only reads */

    __device__ uint64_t key_of(int64_t id) const {
        return load(keys + (id - first));
    }
    __device__ float *values_of(int64_t id) const {
        return values + (id - first) * size;
    }
    /* Where they would lie if those of all slots were in a row. */
    __device__ int64_t position_of(int64_t id) const {
        return first_value + (id - first) * size;
    }
};

struct Batch {
    Ragged<Slot> slots;
    int64_t value_count, widest;
    int32_t *slot_of; /* per id, once they are grouped */

    /* A term of rule S6. */
    __device__ float operator()(int64_t id, int64_t column) const {
        Slot slot = slots[load(slot_of + id)];
        return column < slot.size ? load(slot.values_of(id) + column) : 0;
    }
};

/* `values` has a tensor per slot, or NULL for an output that is not wanted. */
tc_status describe_batch(tc_job *job, const tc_tensor *const *values, Batch *batch) {
    const tc_input *ids = tc_call_list(job->call, "ids");
    const int64_t *sizes = tc_call_attr(job->call, "size")->ints;
    Slot *slots = TC_NEW(job->arena, Slot, ids->count);
    for (int32_t i = 0; i < ids->count; i++) {
        const tc_tensor *keys = nullptr, *dense = nullptr;
        TC_TRY(tc_job_row_major(job, ids->tensors[i], &keys));
        if (values[i])
            TC_TRY(tc_job_row_major(job, values[i], &dense));
        slots[i] = {batch->slots.items, batch->value_count, sizes[i], data<const uint64_t>(keys),
                    dense ? data<float>(dense) : nullptr};
        batch->slots.items += tc_numel(&keys->type);
        batch->value_count += tc_numel(&keys->type) * sizes[i];
        batch->widest = std::max(batch->widest, sizes[i]);
    }
    batch->slots.count = ids->count;
    return scratch_copy(job, slots, ids->count, &batch->slots.records);
}

__global__ void __launch_bounds__(BLOCK) line_up_kernel(Batch batch, uint64_t *keys) {
    for (int64_t id = first_item(); id < batch.slots.items; id += item_stride()) {
        int32_t slot = batch.slots.owner(id);
        store(batch.slot_of + id, slot);
        store(keys + id, batch.slots[slot].key_of(id));
    }
}

tc_status group_batch(tc_job *job, Batch *batch, Groups *groups) {
    int64_t count = batch->slots.items;
    uint64_t *keys = nullptr;
    TC_TRY(scratch_array(job, count, &keys));
    TC_TRY(scratch_array(job, count, &batch->slot_of));
    TC_TRY(launch_items(job, line_up_kernel, count, *batch, keys));
    return group_keys(job, keys, count, 64, groups);
}

/* Rule S4. A group's row number is at its first place. */
tc_status find_group_rows(tc_job *job, const Groups &groups, int64_t **numbers) {
    const tc_table *table = job->call->table;
    TC_TRY(scratch_array(job, groups.places, numbers));
    return find_rows(job, &state_of(table), table->config.missing_key, groups.keys, groups.places,
                     *numbers);
}

/* ---- Pull ---- */

/* Rule S3. `row` may be NULL. */
__device__ void copy_out(Team team, const float *row, int64_t size, float *to) {
    bool has_embedx = row && load(row + TC_ROW_HAS_EMBEDX) != 0;
    for (int column = team.member(); column < size; column += team.size) {
        int position = column < TC_SLOT_EMBED_W ? TC_ROW_SHOW + column
                                                : TC_ROW_EMBED_W + (column - TC_SLOT_EMBED_W);
        bool is_stored = row && (has_embedx || column < TC_SLOT_EMBEDX);
        store(to + column, is_stored ? load(row + position) : 0.0F);
    }
}

/* `missing` may be NULL. */
__global__ void __launch_bounds__(BLOCK)
    pull_kernel(Team team, Ragged<Slot> slots, Rows rows, Tally *missing) {
    for (int64_t id = first_row(team); id < slots.items; id += row_stride(team)) {
        Slot slot = slots[slots.owner(id)];
        uint64_t key = slot.key_of(id);
        int64_t number = rows.find(key);
        if (number == NO_ROW && key && missing && team.member() == 0)
            atomicAdd(&missing->count, 1);
        if (slot.values)
            copy_out(team, number == NO_ROW ? nullptr : rows[number], slot.size,
                     slot.values_of(id));
    }
}

/* A new row pulls zeros, so missing keys can be dealt with last, and only they need a sort. */
tc_status run_pull(tc_job *job) {
    const SparseTable &table = state_of(job->call->table);
    Batch batch = {};
    TC_TRY(describe_batch(job, job->outputs, &batch));
    auto pull = [&](Tally *tally) {
        return launch_rows(job, pull_kernel, batch.slots.items, batch.widest, batch.slots,
                           table.store.rows, tally);
    };
    if (job->call->table->config.missing_key == TC_MISSING_IS_ZEROS)
        return pull(nullptr);

    Tally missing = {};
    TC_TRY(take_tally(job, table, &missing, pull));
    if (missing.count == 0)
        return TC_OK;
    Groups groups = {};
    int64_t *numbers = nullptr;
    TC_TRY(group_batch(job, &batch, &groups));
    return find_group_rows(job, groups, &numbers);
}

/* ---- Push ---- */

struct Push {
    SumTree<float, Batch> sums;
    int64_t *numbers;
    float *merged; /* as large as all gradients; a key takes the place of its first occurrence */

    __device__ Update update_for(Span span, const Rows &rows) const {
        const Batch &batch = sums.terms;
        int64_t number = load(numbers + span.begin);
        if (number == NO_ROW)
            return {};
        int64_t id = load(sums.groups.ids + span.begin);
        int32_t index = load(batch.slot_of + id);
        Slot slot = batch.slots[index];
        return {rows[number], load(sums.groups.keys + span.begin), merged + slot.position_of(id),
                index, static_cast<int32_t>(slot.size)};
    }
};

/* Rules S5 and S6. */
__global__ void __launch_bounds__(BLOCK)
    merge_kernel(Team team, Push push, Rows rows, double scale) {
    const Groups &groups = push.sums.groups;
    for (int64_t group = first_row(team); group < groups.count(); group += row_stride(team)) {
        Span span = load(groups.spans + group);
        Update update = push.update_for(span, rows);
        if (!update.row)
            continue;
        for (int column = team.member(); column < update.size; column += team.size) {
            float sum = push.sums.sum(span, column);
            store(update.merged + column,
                  column < TC_SLOT_EMBED_W ? sum : static_cast<float>(sum * scale));
        }
    }
}

/* All teams of a block take the same number of turns, since the optimizer needs them all. */
__global__ void __launch_bounds__(BLOCK)
    update_kernel(Team team, Push push, Rows rows, const __grid_constant__ Optimizer optimizer) {
    const Groups &groups = push.sums.groups;
    int64_t count = groups.count();
    for (int64_t group = first_row(team); group - team.index() < count; group += row_stride(team))
        optimizer.apply(team, group < count ? push.update_for(load(groups.spans + group), rows)
                                            : Update{});
}

/* Whatever may be refused comes before the first change to the table. */
tc_status train_table(tc_job *job, Batch batch) {
    const tc_table_config &config = job->call->table->config;
    const SparseTable &table = state_of(job->call->table);
    Push push = {};
    TC_TRY(group_batch(job, &batch, &push.sums.groups));
    push.sums.terms = batch;
    push.sums.width = batch.widest;
    TC_TRY(grow_tree(job, &push.sums));
    TC_TRY(scratch_array(job, batch.value_count, &push.merged));
    TC_TRY(find_group_rows(job, push.sums.groups, &push.numbers));

    int64_t batch_size = tc_sequence_count(tc_call_list(job->call, "ids")->tensors[0]);
    TC_TRY(launch_rows(job, merge_kernel, batch.slots.items, batch.widest, push, table.store.rows,
                       -static_cast<double>(batch_size)));
    return launch_rows(job, update_kernel, batch.slots.items, config.embedx_dim, push,
                       table.store.rows,
                       Optimizer{config, tc_row_layout_of(&config), table.new_row.get()});
}

tc_status run_push(tc_job *job) {
    const tc_tensor *const *gradients = tc_call_list(job->call, "out_grad")->tensors;
    for (int32_t i = 0; i < job->call->output_count; i++)
        if (job->call->wanted[i])
            TC_TRY(tc_job_view(job, i, gradients[i], gradients[i]->strides, 0));
    Batch batch = {};
    TC_TRY(describe_batch(job, gradients, &batch));
    return batch.slots.items ? train_table(job, batch) : TC_OK;
}

} // namespace

const tc_kernel sparse_kernels[] = {
    {"pull_gpups_sparse", TC_ONLY(TC_FLOAT32), run_pull, TC_KERNEL_STRIDED},
    {"push_gpups_sparse", TC_ONLY(TC_FLOAT32), run_push, TC_KERNEL_STRIDED | TC_KERNEL_OWN_OUTPUTS},
    {},
};

} // namespace tc

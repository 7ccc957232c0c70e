#include "groups.cuh"

#include "sort.cuh"

namespace tc {
namespace {

__global__ void __launch_bounds__(BLOCK) start_kernel(int64_t *ids, int64_t count, Atomic *found) {
    if (first_item() == 0)
        store(found, Atomic{0});
    for (int64_t id = first_item(); id < count; id += item_stride())
        store(ids + id, id);
}

/* Each key's first place finds its last, by steps that double and then by bisection. */
__global__ void __launch_bounds__(BLOCK) spans_kernel(Groups groups) {
    for (int64_t begin = first_item(); begin < groups.places; begin += item_stride()) {
        uint64_t key = load(groups.keys + begin);
        auto has_key = [&](int64_t place) {
            return place < groups.places && load(groups.keys + place) == key;
        };
        if (begin > 0 && has_key(begin - 1))
            continue;
        int64_t reach = 1;
        while (has_key(begin + reach))
            reach *= 2;
        int64_t last = last_where(begin + reach / 2, begin + reach, has_key);
        store(groups.spans + atomicAdd(groups.found, 1), Span{begin, last + 1});
    }
}

} // namespace

tc_status group_keys(tc_job *job, const uint64_t *keys, int64_t count, int bits, Groups *groups) {
    int64_t *ids = nullptr;
    groups->places = count;
    TC_TRY(scratch_array(job, count, &ids));
    TC_TRY(scratch_array(job, count, &groups->keys));
    TC_TRY(scratch_array(job, count, &groups->ids));
    TC_TRY(scratch_array(job, count, &groups->spans));
    TC_TRY(scratch_array(job, 1, &groups->found));
    TC_TRY(launch_items(job, start_kernel, count, ids, count, groups->found));
    TC_TRY(sort_pairs(job, count, bits, keys, ids, groups->keys, groups->ids));
    return launch_items(job, spans_kernel, count, *groups);
}

} // namespace tc

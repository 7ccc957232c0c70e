/* Brings equal keys together, and sums the rows that go with them. The order of each sum follows
 * from the keys alone, so results repeat bit for bit. */
#ifndef TC_CUDA_GROUPS_CUH
#define TC_CUDA_GROUPS_CUH

#include "tasks.cuh"

namespace tc {

/* The places of one key, in sorted order. */
struct alignas(VECTOR_BYTES) Span {
    int64_t begin, end;
};

struct Groups {
    int64_t places;
    uint64_t *keys; /* per place */
    int64_t *ids;   /* per place: the key's index before sorting; they rise within a span */
    Span *spans;    /* per group, in any order */
    Atomic *found;  /* how many groups there are; the host need not wait to learn it */

    __device__ int64_t count() const {
        return static_cast<int64_t>(load(found));
    }
};

/* The bits of the largest key, at least one. */
inline int bits_for(uint64_t largest) {
    return 64 - __builtin_clzll(largest | 1);
}

/* There is at least one key, and none has more than `bits` bits. The result is in scratch. */
tc_status group_keys(tc_job *job, const uint64_t *keys, int64_t count, int bits, Groups *groups);

/* Sums of terms(id, column) over spans. So that a hot key is shared out, they lean on a tree. A
 * node of level L covers an aligned run of 32^L places, and holds their sums if they have one key.
 * No thread then adds more than 62 numbers per level. */
template <class T, class Terms>
struct SumTree {
    static constexpr int FAN_BITS = 5;

    Groups groups;
    Terms terms;
    int64_t width;
    T *nodes;   /* level by level, from 1 */
    int levels; /* that are filled in */

    __host__ __device__ static int64_t run_length(int level) {
        return int64_t{1} << (FAN_BITS * level);
    }
    __host__ __device__ int64_t nodes_in(int level) const {
        return groups.places >> (FAN_BITS * level);
    }
    __device__ T *node(int level, int64_t place) const {
        int64_t index = place >> (FAN_BITS * level);
        for (int below = 1; below < level; below++)
            index += nodes_in(below);
        return nodes + index * width;
    }

    /* The highest node that starts the span and lies within it, or 0 for none. */
    __device__ int level_for(Span span) const {
        int level = 0;
        while (level < levels && (span.begin & (run_length(level + 1) - 1)) == 0 &&
               span.end - span.begin >= run_length(level + 1))
            level++;
        return level;
    }

    /* The span has one key. A sum of zeros is +0. */
    __device__ T sum(Span span, int64_t column) const {
        T total = {};
        while (span.begin < span.end) {
            int level = level_for(span);
            total = total + (level ? load(node(level, span.begin) + column)
                                   : terms(load(groups.ids + span.begin), column));
            span.begin += run_length(level);
        }
        return total;
    }
};

template <class Tree>
__global__ void __launch_bounds__(BLOCK) next_level_kernel(Tree tree) {
    int level = tree.levels + 1;
    int64_t length = Tree::run_length(level);
    for (int64_t i = first_item(); i < tree.nodes_in(level) * tree.width; i += item_stride()) {
        int64_t begin = i / tree.width * length;
        int64_t column = i % tree.width;
        if (load(tree.groups.keys + begin) == load(tree.groups.keys + begin + length - 1))
            store(tree.node(level, begin) + column, tree.sum({begin, begin + length}, column));
    }
}

/* Completes a tree that has its groups, terms and width. */
template <class Tree>
tc_status grow_tree(tc_job *job, Tree *tree) {
    int64_t nodes = 0;
    for (int level = 1; tree->nodes_in(level); level++)
        nodes += tree->nodes_in(level);
    if (nodes)
        TC_TRY(scratch_array(job, nodes * tree->width, &tree->nodes));
    for (tree->levels = 0; tree->nodes_in(tree->levels + 1); tree->levels++)
        TC_TRY(launch_items(job, next_level_kernel<Tree>,
                            tree->nodes_in(tree->levels + 1) * tree->width, *tree));
    return TC_OK;
}

} // namespace tc

#endif

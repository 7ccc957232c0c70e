/* The split and join engine: one launch, however many pieces there are. Threads follow the whole
 * tensor, in the widest words that every piece's address and length allow. */
#include "kernels.cuh"
#include "walk.cuh"

namespace tc {
namespace {

enum class Direction { SPLIT, JOIN };

struct alignas(VECTOR_BYTES) Piece {
    void *data;    /* NULL for a gradient that is not wanted */
    int64_t start; /* within a row of the whole, in words */
};

/* The pieces that are not empty, then one that only marks the end of the row. */
struct Table {
    static constexpr int ROOM = 64;
    Piece listed[ROOM];   /* these travel with the launch, which saves an upload */
    const Piece *spilled; /* all of them, if they do not fit */
    int count;

    __device__ Piece operator[](int index) const {
        return spilled ? load(spilled + index) : listed[index];
    }

    __device__ int find(int64_t column) const {
        int low = 0;
        for (int high = count; high - low > 1;) {
            int middle = (low + high) / 2;
            if ((*this)[middle].start <= column)
                low = middle;
            else
                high = middle;
        }
        return low;
    }
};

template <class T>
__global__ void __launch_bounds__(BLOCK)
    pieces_kernel(const __grid_constant__ Table table, Direction direction, T *whole,
                  int64_t words) {
    int64_t width = table[table.count].start;
    for (int64_t word = first_item(); word < words; word += item_stride()) {
        int64_t row = word / width;
        int64_t column = word - row * width;
        int index = table.find(column);
        Piece piece = table[index];
        if (!piece.data)
            continue;
        int64_t length = table[index + 1].start - piece.start;
        T *part = static_cast<T *>(piece.data) + row * length + (column - piece.start);
        if (direction == Direction::JOIN)
            store(whole + word, load(part));
        else
            store(part, load(whole + word));
    }
}

bool is_empty(const tc_pieces &pieces, int32_t index) {
    return pieces.starts[index] == pieces.starts[index + 1];
}

size_t widest_word(const tc_pieces &pieces) {
    size_t element = tc_dtype_size(pieces.whole->type.dtype);
    uintptr_t bits = VECTOR_BYTES | reinterpret_cast<uintptr_t>(tc_data(pieces.whole));
    for (int32_t i = 0; i < pieces.count; i++) {
        bits |= static_cast<size_t>(pieces.starts[i + 1]) * element;
        if (pieces.tensors[i] && !is_empty(pieces, i))
            bits |= reinterpret_cast<uintptr_t>(tc_data(pieces.tensors[i]));
    }
    return bits & -bits;
}

tc_status make_table(tc_job *job, const tc_pieces &pieces, size_t word, Table *table) {
    auto per_word = static_cast<int64_t>(word / tc_dtype_size(pieces.whole->type.dtype));
    bool fits = pieces.count < Table::ROOM;
    Piece *entries = fits ? table->listed : TC_NEW(job->arena, Piece, pieces.count + 1);
    for (int32_t i = 0; i < pieces.count; i++)
        if (!is_empty(pieces, i))
            entries[table->count++] = {pieces.tensors[i] ? tc_data(pieces.tensors[i]) : nullptr,
                                       pieces.starts[i] / per_word};
    entries[table->count] = {nullptr, pieces.starts[pieces.count] / per_word};
    return fits ? TC_OK : scratch_copy(job, entries, table->count + 1, &table->spilled);
}

tc_status move_pieces(tc_job *job, const tc_pieces &pieces, Direction direction) {
    size_t word = widest_word(pieces);
    auto words = static_cast<int64_t>(tc_bytes(&pieces.whole->type) / word);
    Table table = {};
    TC_TRY(make_table(job, pieces, word, &table));
    return with_word(word, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return launch(job, pieces_kernel<T>, grid_for(job, divide_up(words, BLOCK)), table,
                      direction, data<T>(pieces.whole), words);
    });
}

tc_status run_split(tc_job *job) {
    return move_pieces(job, tc_split_pieces(job, tc_call_int(job->call, "axis")), Direction::SPLIT);
}

tc_status run_join(tc_job *job) {
    return move_pieces(job, tc_join_pieces(job, tc_call_int(job->call, "axis")), Direction::JOIN);
}

} // namespace

const tc_kernel pieces_kernels[] = {
    {"split", TC_ALL_DTYPES, run_split},    {"split_with_num", TC_ALL_DTYPES, run_split},
    {"unbind", TC_ALL_DTYPES, run_split},   {"unstack", TC_ALL_DTYPES, run_split},
    {"unstack_grad", TC_INEXACT, run_join}, {"concat", TC_ALL_DTYPES, run_join},
    {"concat_grad", TC_INEXACT, run_split}, {"stack", TC_ALL_DTYPES, run_join},
    {"stack_grad", TC_INEXACT, run_split},  {},
};

} // namespace tc

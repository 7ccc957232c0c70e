/* A .npy file, read whole and as a block. */
#include "loader/npy.h"
#include "tests/fuzzers/target.h"

#include <string.h>

static void demand_same_block(const tc_npy *npy, const char *all, tc_dice *dice, tc_arena *arena) {
    tc_tensor whole = tc_tensor_of(&npy->type, NULL);
    tc_tensor block = whole;
    int64_t start[TC_MAX_RANK] = {0};
    int64_t corner = 0;
    for (int d = 0; d < npy->type.rank; d++) {
        start[d] = (int64_t)tc_roll(dice, (size_t)npy->type.shape[d]);
        block.type.shape[d] -= start[d];
        block.type.shape[d] -= (int64_t)tc_roll(dice, (size_t)block.type.shape[d]);
        corner += start[d] * whole.strides[d];
    }
    size_t size = tc_dtype_size(npy->type.dtype);
    char *elements = tc_arena_alloc(arena, tc_bytes(&block.type));
    tc_error error;
    tc_demand(tc_npy_read(npy, start, block.type.shape, elements, &error) == TC_OK, "%s",
              error.message);
    for (int64_t i = 0; i < tc_numel(&block.type); i++)
        tc_demand(memcmp(elements + (size_t)i * size,
                         all + (size_t)(corner + tc_position(&block, i)) * size, size) == 0,
                  "a block differs from the whole");
}

static bool take(tc_sample sample) {
    static const int64_t origin[TC_MAX_RANK] = {0};
    tc_arena arena = {0};
    tc_npy npy;
    tc_error error = {0};
    tc_dice dice = {tc_hash(TC_HASH_START, sample.data, sample.size)};
    char *all = tc_arena_alloc(&arena, sample.size);
    bool accepted = tc_npy_open(tc_file_of(sample), &npy, &error) == TC_OK &&
                    tc_npy_read(&npy, origin, npy.type.shape, all, &error) == TC_OK;
    tc_demand(accepted || error.message[0], "a refusal has no cause");
    if (accepted)
        demand_same_block(&npy, all, &dice, &arena);
    tc_arena_free(&arena);
    return accepted;
}

const tc_target tc_npy_target = {"npy", take, tc_mutate_bytes};

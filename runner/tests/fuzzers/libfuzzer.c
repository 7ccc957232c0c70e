/* libFuzzer's entry points, for the target that TC_TARGET names. */
#include "tests/fuzzers/target.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    TC_TARGET.take((tc_sample){(const char *)data, size});
    return 0;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *out, size_t room, unsigned seed) {
    tc_arena arena = {0};
    tc_text mutant = {&arena};
    TC_TARGET.mutate((tc_sample){(const char *)data, size},
                     (tc_sample){(const char *)donor, donor_size}, &(tc_dice){seed}, &mutant);
    size_t length = mutant.length < room ? mutant.length : room;
    memcpy(out, tc_text_string(&mutant), length);
    tc_arena_free(&arena);
    return length;
}

/* Most changes of bytes end at the syntax, so they get the smaller share. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return seed % 3 == 0 ? LLVMFuzzerMutate(data, size, room)
                         : LLVMFuzzerCustomCrossOver(data, size, data, size, data, room, seed);
}

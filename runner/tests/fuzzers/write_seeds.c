/* write-seeds TARGET FOLDER: a file for each seed of the target. */
#include "tests/fuzzers/seeds.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    tc_arena arena = {0};
    tc_seeds seeds = {&arena};
    for (size_t i = 0; i < TC_TARGET_COUNT && argc == 3; i++)
        if (strcmp(argv[1], tc_sowers[i].target->name) == 0)
            tc_sowers[i].sow(&seeds);
    if (seeds.count == 0)
        fputs("usage: write-seeds cases|reports|protocol|npy FOLDER\n", stderr);
    for (size_t i = 0; i < seeds.count; i++) {
        const char *path = tc_format(&arena, "%s/seed-%zu", argv[2], i);
        tc_sample seed = seeds.items[i];
        FILE *file = fopen(path, "wb");
        tc_demand(file && fwrite(seed.data, 1, seed.size, file) == seed.size && fclose(file) == 0,
                  "cannot write %s", path);
    }
    tc_arena_free(&arena);
    return seeds.count ? 0 : 2;
}

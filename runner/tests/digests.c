/* print-digests CASES: the id of each quick case, and a digest of all the data that it starts from.
 * Two machines must print the same. */
#include "loader/suite.h"

#include <inttypes.h>
#include <stdio.h>

static tc_status digest_of(const tc_entry *entry, tc_arena *arena, uint64_t *digest,
                           tc_error *error) {
    tc_case loaded;
    TC_TRY(tc_load_case(entry, arena, &loaded, error));
    *digest = TC_HASH_START;
    for (int32_t i = 0; i < loaded.program.values.count; i++) {
        const tc_value *value = loaded.program.values.items[i];
        if (!value->source || value->source->like) /* whose shape only a run tells */
            continue;
        const tc_type *type = &value->tensor.type;
        size_t bytes = (size_t)tc_source_length(value->source, type) * tc_dtype_size(type->dtype);
        const void *elements = tc_source_elements(value->source, type, arena);
        if (!elements)
            return tc_fail(error, "%s: there is no memory for %s", entry->id, value->name);
        *digest = tc_hash(*digest, elements, bytes) ^ tc_lod_digest(&value->tensor);
    }
    return TC_OK;
}

int main(int argc, char **argv) {
    tc_arena arena = {0};
    tc_suite suite = {&arena};
    tc_error error;
    tc_status status =
        argc == 2 ? tc_suite_add(&suite, argv[1], &error) : tc_fail(&error, "name the cases");
    for (size_t i = 0; status == TC_OK && i < suite.count; i++) {
        if (suite.entries[i].tier != TC_TIER_QUICK)
            continue;
        tc_arena scratch = {0};
        uint64_t digest = 0;
        status = digest_of(&suite.entries[i], &scratch, &digest, &error);
        printf("%016" PRIx64 " %s\n", digest, suite.entries[i].id);
        tc_arena_free(&scratch);
    }
    if (status != TC_OK)
        fprintf(stderr, "print-digests: %s\n", error.message);
    tc_arena_free(&arena);
    return status == TC_OK ? 0 : 2;
}

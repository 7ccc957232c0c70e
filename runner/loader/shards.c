/* Hashing with bounded loads. A case prefers the shard that its name gives, and its combinations
 * take the shards after that in turn, since they tend to cost alike. Those that come to a full
 * shard go to the next one with room. */
#include "loader/shards.h"

#include <stdlib.h>
#include <string.h>

/* FNV's low bits depend on few bits of the text, so SplitMix64's last step stirs them. */
static uint64_t hash_of(const char *text) {
    uint64_t hash = tc_hash(TC_HASH_START, text, strlen(text));
    hash = (hash ^ hash >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    hash = (hash ^ hash >> 27) * UINT64_C(0x94D049BB133111EB);
    return hash ^ hash >> 31;
}

uint64_t tc_digest_ids(const tc_entry *entries, size_t count) {
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++)
        digest += hash_of(entries[i].id);
    return digest;
}

typedef struct ticket {
    const tc_entry *entry;
    uint64_t turn;
} ticket;

/* The dearest tier chooses first. */
static int by_turn(const void *left, const void *right) {
    const ticket *a = left;
    const ticket *b = right;
    if (a->entry->tier != b->entry->tier)
        return a->entry->tier > b->entry->tier ? -1 : 1;
    return a->turn != b->turn ? (a->turn < b->turn ? -1 : 1) : strcmp(a->entry->id, b->entry->id);
}

/* Deals tickets [first, end) so that all up to `end` are spread evenly. */
static void deal(const ticket *tickets, size_t first, size_t end, size_t *loads, size_t shards,
                 const tc_entry *entries, size_t *homes) {
    size_t share = end / shards;
    size_t extras = end % shards; /* shards that may still take one more */
    for (size_t s = 0; s < shards; s++)
        extras -= loads[s] > share;
    for (size_t i = first; i < end; i++) {
        const tc_entry *entry = tickets[i].entry;
        size_t home = (hash_of(entry->name) % shards + (size_t)entry->combination) % shards;
        while (loads[home] >= share + (extras > 0))
            home = (home + 1) % shards;
        extras -= loads[home]++ == share;
        homes[entry - entries] = home;
    }
}

size_t tc_keep_shard(tc_entry *entries, size_t count, long shard, long shards) {
    if (shards <= 1 || count == 0)
        return count;
    size_t used = (size_t)shards < count ? (size_t)shards : count;
    tc_arena arena = {0};
    ticket *tickets = TC_NEW(&arena, ticket, count);
    size_t *homes = TC_NEW(&arena, size_t, count);
    size_t *loads = TC_NEW(&arena, size_t, used);
    for (size_t i = 0; i < count; i++)
        tickets[i] = (ticket){&entries[i], hash_of(entries[i].id)};
    qsort(tickets, count, sizeof *tickets, by_turn);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && tickets[end].entry->tier == tickets[first].entry->tier)
            end++;
        deal(tickets, first, end, loads, used, entries, homes);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (homes[i] == (size_t)shard - 1)
            entries[kept++] = entries[i];
    tc_arena_free(&arena);
    return kept;
}

/* Which shard each case belongs to. */
#ifndef TC_SHARDS_H
#define TC_SHARDS_H

#include "loader/suite.h"

/* Of the ids, whatever their order. */
uint64_t tc_digest_ids(const tc_entry *entries, size_t count);

/* Keeps, in order, the entries of shard `shard` (from 1) of `shards`, and returns their number.
 * Shards differ in size by at most one. The order of the entries does not matter, and adding one
 * moves few others. */
size_t tc_keep_shard(tc_entry *entries, size_t count, long shard, long shards);

#endif

#include "route.h"

#include <limits.h>
#include <string.h>

enum { KEY_WORDS = sizeof(uint64_t) / sizeof(uint32_t) };

static int64_t *count_at(const tc_mpi_end *end, int rank, int32_t slot) {
    return &end->counts[(int64_t)rank * end->batch.slot_count + slot];
}

static int64_t words_per_id(const tc_omp_slot *slot, tc_mpi_cargo cargo) {
    return (cargo & TC_MPI_KEYS ? KEY_WORDS : 0) + (cargo & TC_MPI_VALUES ? slot->size : 0);
}

/* ---- Carrying ---- */

static void lay_out(const tc_mpi_end *end, tc_mpi_cargo cargo) {
    for (int rank = 0, start = 0; rank < tc_mpi_rank_count(); rank++) {
        int64_t words = 0;
        for (int32_t s = 0; s < end->batch.slot_count; s++)
            words += *count_at(end, rank, s) * words_per_id(&end->batch.slots[s], cargo);
        end->parcels.starts[rank] = start;
        end->parcels.counts[rank] = (int)words;
        start += (int)words;
    }
}

/* Copies a field to or from the next words of a rank's parcel, and moves that parcel's start on. */
static void copy_field(const tc_mpi_parcels *parcels, int rank, void *field, int words,
                       bool packing) {
    uint32_t *packed = parcels->words + parcels->starts[rank];
    memcpy(packing ? packed : field, packing ? field : packed, (size_t)words * sizeof *packed);
    parcels->starts[rank] += words;
}

static void copy_ids(const tc_mpi_end *end, tc_mpi_cargo cargo, bool packing) {
    const int *peer = end->peers;
    for (int32_t s = 0; s < end->batch.slot_count; s++) {
        const tc_omp_slot *slot = &end->batch.slots[s];
        for (int64_t i = 0; i < slot->count; i++, peer++) {
            if (cargo & TC_MPI_KEYS)
                copy_field(&end->parcels, *peer, (void *)&slot->keys[i], KEY_WORDS, packing);
            if (cargo & TC_MPI_VALUES)
                copy_field(&end->parcels, *peer, slot->values + i * slot->size, slot->size,
                           packing);
        }
    }
}

static void carry(const tc_mpi_end *from, const tc_mpi_end *to, tc_mpi_cargo cargo) {
    lay_out(from, cargo);
    copy_ids(from, cargo, true);
    lay_out(from, cargo);
    lay_out(to, cargo);
    tc_mpi_exchange(&from->parcels, &to->parcels);
    copy_ids(to, cargo, false);
}

/* ---- Planning ---- */

static tc_status no_memory(tc_error *error) {
    return tc_fail(error, "rank %d has no memory for an exchange", tc_mpi_rank());
}

/* Room for any cargo, so that a reply cannot fail. */
static tc_status equip(tc_mpi_end *end, tc_arena *arena, tc_error *error) {
    int64_t ids = 0, words = 0;
    for (int32_t s = 0; s < end->batch.slot_count; s++) {
        const tc_omp_slot *slot = &end->batch.slots[s];
        ids += slot->count;
        words += slot->count * words_per_id(slot, TC_MPI_KEYS_AND_VALUES);
    }
    if (words > INT_MAX)
        return tc_fail(error,
                       "rank %d would exchange 8 GiB or more at once, which MPI cannot count",
                       tc_mpi_rank());
    end->peers = tc_arena_try(arena, (size_t)ids * sizeof *end->peers);
    end->parcels = (tc_mpi_parcels){tc_arena_try(arena, (size_t)(words + 1) * sizeof(uint32_t)),
                                    TC_NEW(arena, int, tc_mpi_rank_count()),
                                    TC_NEW(arena, int, tc_mpi_rank_count())};
    return end->peers && end->parcels.words ? TC_OK : no_memory(error);
}

static tc_status plan_sending(tc_mpi_end *end, tc_mpi_destination destination, tc_arena *arena,
                              tc_error *error) {
    TC_TRY(equip(end, arena, error));
    int *peer = end->peers;
    for (int32_t s = 0; s < end->batch.slot_count; s++) {
        for (int64_t i = 0; i < end->batch.slots[s].count; i++, peer++) {
            *peer = destination(&end->batch.slots[s], i);
            ++*count_at(end, *peer, s);
        }
    }
    return TC_OK;
}

/* The batch starts as the one that is sent, and gets slots of its own. */
static tc_status plan_receiving(tc_mpi_end *end, tc_arena *arena, tc_error *error) {
    tc_omp_slot *slots = TC_NEW(arena, tc_omp_slot, end->batch.slot_count);
    for (int32_t s = 0; s < end->batch.slot_count; s++) {
        int64_t count = 0;
        int32_t size = end->batch.slots[s].size;
        for (int rank = 0; rank < tc_mpi_rank_count(); rank++)
            count += *count_at(end, rank, s);
        slots[s] = (tc_omp_slot){count, tc_arena_try(arena, (size_t)count * sizeof(uint64_t)), size,
                                 tc_arena_try(arena, (size_t)(count * size) * sizeof(float))};
        if (!slots[s].keys || !slots[s].values)
            return no_memory(error);
    }
    end->batch.slots = slots;
    TC_TRY(equip(end, arena, error));
    int *peer = end->peers;
    for (int32_t s = 0; s < end->batch.slot_count; s++)
        for (int rank = 0; rank < tc_mpi_rank_count(); rank++)
            for (int64_t i = 0; i < *count_at(end, rank, s); i++)
                *peer++ = rank;
    return TC_OK;
}

tc_status tc_mpi_send(const tc_omp_batch *batch, tc_mpi_destination destination, tc_mpi_cargo cargo,
                      tc_arena *arena, tc_mpi_route *route, tc_error *error) {
    int64_t pairs = (int64_t)tc_mpi_rank_count() * batch->slot_count;
    *route = (tc_mpi_route){{*batch, TC_NEW(arena, int64_t, pairs)},
                            {*batch, TC_NEW(arena, int64_t, pairs)}};
    tc_status status = plan_sending(&route->sent, destination, arena, error);
    tc_mpi_exchange_counts(route->sent.counts, route->received.counts, batch->slot_count);
    if (status == TC_OK)
        status = plan_receiving(&route->received, arena, error);
    TC_TRY(tc_mpi_agree(status, error));
    carry(&route->sent, &route->received, cargo);
    return TC_OK;
}

void tc_mpi_reply(const tc_mpi_route *route) {
    carry(&route->received, &route->sent, TC_MPI_VALUES);
}

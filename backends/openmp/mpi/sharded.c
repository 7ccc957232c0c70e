#include "sharded.h"

#include "backend.h"
#include "route.h"

#include <stdlib.h>
#include <string.h>

typedef enum verb { CREATE, DESTROY, PULL, PUSH, IMPORT, COUNT, EXPORT, SHRINK, DISMISS } verb;

/* What rank 0 tells the others. The sizes of the slots come after it. */
typedef struct order {
    verb verb;
    uint64_t table; /* its number */
    int32_t slot_count;
    int64_t batch_size;
    tc_table_config config; /* to create */
} order;

/* This rank's part of a table. */
typedef struct part {
    struct part *next;
    uint64_t number;
    int32_t width;
    tc_omp_table *shard;
} part;

static part *parts; /* like MPI itself, they belong to the process */

/* One order, as one rank carries it out. */
typedef struct task {
    order order;
    const tc_omp_machine *machine;
    tc_error *error;
    tc_omp_batch batch; /* its slots are empty, but on rank 0 */
    part *part;
    int64_t row_count; /* from COUNT */
    uint64_t *keys;    /* from EXPORT, on rank 0 */
    float *rows;
    tc_arena arena;
} task;

/* ---- Where ids go ---- */

/* A run of every slot, in the order of the ranks. So an owner sees the occurrences of a key in the
 * order of the whole batch, and their sum does not depend on the ranks. */
static int to_trainer(const tc_omp_slot *slot, int64_t i) {
    return (int)(i * tc_mpi_rank_count() / slot->count);
}

/* Padding has no row, and need not travel. */
static int to_owner(const tc_omp_slot *slot, int64_t i) {
    return slot->keys[i] ? tc_mpi_owner(slot->keys[i], tc_mpi_rank_count()) : tc_mpi_rank();
}

static int to_leader(const tc_omp_slot *slot, int64_t i) {
    (void)slot, (void)i;
    return 0;
}

/* ---- What every rank does ---- */

static tc_status create(task *t) {
    static uint64_t created;
    const tc_table_config *config = &t->order.config;
    part *made = malloc(sizeof *made);
    tc_omp_table *shard = tc_omp_table_new(t->machine, config, tc_mpi_agree);
    tc_status status = tc_mpi_agree(
        made && shard ? TC_OK : tc_fail(t->error, "there is no memory for a table"), t->error);
    if (status == TC_OK && made) {
        *made = (part){parts, ++created, tc_row_layout_of(config).width, shard};
        t->part = parts = made;
        return TC_OK;
    }
    if (shard)
        tc_omp_table_free(shard);
    free(made);
    return status;
}

static tc_status destroy(task *t) {
    part **link = &parts;
    while (*link != t->part)
        link = &(*link)->next;
    *link = t->part->next;
    tc_omp_table_free(t->part->shard);
    free(t->part);
    return TC_OK;
}

/* Deals the batch out to the trainers, which send each id on to its owner. */
static tc_status reach_owners(task *t, tc_mpi_cargo cargo, tc_mpi_route *dealt,
                              tc_mpi_route *owned) {
    TC_TRY(tc_mpi_send(&t->batch, to_trainer, cargo, &t->arena, dealt, t->error));
    return tc_mpi_send(&dealt->received.batch, to_owner, cargo, &t->arena, owned, t->error);
}

static tc_status pull(task *t) {
    tc_mpi_route dealt, owned;
    TC_TRY(reach_owners(t, TC_MPI_KEYS, &dealt, &owned));
    TC_TRY(tc_omp_pull(t->part->shard, &owned.received.batch, t->error));
    tc_mpi_reply(&owned);
    tc_mpi_reply(&dealt);
    return TC_OK;
}

static tc_status push(task *t) {
    tc_mpi_route dealt, owned;
    TC_TRY(reach_owners(t, TC_MPI_KEYS_AND_VALUES, &dealt, &owned));
    return tc_omp_push(t->part->shard, &owned.received.batch, t->error);
}

/* The batch is one slot, whose values are whole rows or have size 0. */
static tc_status import(task *t) {
    tc_mpi_route route;
    tc_mpi_cargo cargo = t->batch.slots->size ? TC_MPI_KEYS_AND_VALUES : TC_MPI_KEYS;
    TC_TRY(tc_mpi_send(&t->batch, to_owner, cargo, &t->arena, &route, t->error));
    const tc_omp_slot *own = route.received.batch.slots;
    return tc_omp_import(t->part->shard, own->count, own->keys, own->size ? own->values : NULL,
                         t->error);
}

static tc_status count(task *t) {
    t->row_count = tc_mpi_sum(tc_omp_row_count(t->part->shard));
    return TC_OK;
}

static tc_status export(task *t) {
    size_t own_count = (size_t)tc_omp_row_count(t->part->shard);
    size_t row_bytes = (size_t)t->part->width * sizeof(float);
    uint64_t *keys = tc_arena_try(&t->arena, own_count * sizeof *keys);
    float *rows = tc_arena_try(&t->arena, own_count * row_bytes);
    TC_TRY(tc_mpi_agree(keys && rows ? TC_OK : tc_fail(t->error, "there is no memory to export"),
                        t->error));
    tc_omp_export(t->part->shard, keys, rows);
    tc_omp_slot own = {(int64_t)own_count, keys, t->part->width, rows};
    tc_mpi_route route;
    TC_TRY(tc_mpi_send(&(tc_omp_batch){1, &own}, to_leader, TC_MPI_KEYS_AND_VALUES, &t->arena,
                       &route, t->error));
    const tc_omp_slot *all = route.received.batch.slots;
    if (all->count) {
        memcpy(t->keys, all->keys, (size_t)all->count * sizeof *keys);
        memcpy(t->rows, all->values, (size_t)all->count * row_bytes);
    }
    return TC_OK;
}

static tc_status shrink(task *t) {
    return tc_omp_shrink(t->part->shard, t->error);
}

/* ---- Passing orders on ---- */

static void share_slots(task *t) {
    bool leads = tc_mpi_rank() == 0;
    int32_t slot_count = t->order.slot_count;
    int32_t *sizes = TC_NEW(&t->arena, int32_t, slot_count);
    for (int32_t s = 0; s < slot_count && leads; s++)
        sizes[s] = t->batch.slots[s].size;
    tc_mpi_broadcast(0, sizes, (size_t)slot_count * sizeof *sizes);
    if (leads)
        return;
    tc_omp_slot *slots = TC_NEW(&t->arena, tc_omp_slot, slot_count);
    for (int32_t s = 0; s < slot_count; s++)
        slots[s].size = sizes[s];
    t->batch = (tc_omp_batch){slot_count, slots, t->order.batch_size};
}

/* Every rank calls this, and only rank 0 comes with an order. */
static tc_status carry_out(task *t) {
    static tc_status (*const actions[])(task *) = {
        [CREATE] = create, [DESTROY] = destroy, [PULL] = pull,     [PUSH] = push,
        [IMPORT] = import, [COUNT] = count,     [EXPORT] = export, [SHRINK] = shrink};
    tc_mpi_broadcast(0, &t->order, sizeof t->order);
    if (t->order.verb == DISMISS)
        return TC_OK;
    if (t->order.slot_count)
        share_slots(t);
    for (t->part = parts; t->part && t->part->number != t->order.table;)
        t->part = t->part->next;
    tc_status status = actions[t->order.verb](t);
    tc_arena_free(&t->arena);
    return status;
}

void tc_mpi_follow(const tc_omp_machine *machine) {
    for (bool dismissed = false; !dismissed;) {
        task t = {.machine = machine, .error = &(tc_error){0}};
        carry_out(&t); /* rank 0 has the same status, and reports it */
        dismissed = t.order.verb == DISMISS;
    }
}

/* ---- Rank 0 ---- */

static tc_status lead(verb what, const tc_omp_table *shard, task *t) {
    const part *own = parts;
    while (own->shard != shard)
        own = own->next;
    t->order = (order){what, own->number, t->batch.slot_count, t->batch.size};
    return carry_out(t);
}

tc_status tc_mpi_pull(tc_omp_table *shard, const tc_omp_batch *batch, tc_error *error) {
    return lead(PULL, shard, &(task){.error = error, .batch = *batch});
}

tc_status tc_mpi_push(tc_omp_table *shard, const tc_omp_batch *batch, tc_error *error) {
    return lead(PUSH, shard, &(task){.error = error, .batch = *batch});
}

void tc_mpi_dismiss(void) {
    carry_out(&(task){{DISMISS}});
}

static tc_status lead_create(void *backend, tc_table *table, tc_error *error) {
    task t = {{CREATE, .config = table->config}, &((tc_omp_backend *)backend)->machine, error};
    TC_TRY(carry_out(&t));
    table->state = t.part->shard;
    return TC_OK;
}

static void lead_destroy(void *backend, tc_table *table) {
    (void)backend;
    lead(DESTROY, table->state, &(task){0});
}

static tc_status lead_import(void *backend, const tc_table *table, int64_t key_count,
                             const uint64_t *keys, const float *rows, tc_error *error) {
    (void)backend;
    tc_omp_slot slot = {key_count, keys, rows ? tc_row_layout_of(&table->config).width : 0,
                        (float *)rows};
    return lead(IMPORT, table->state, &(task){.error = error, .batch = {1, &slot}});
}

static tc_status lead_count(void *backend, const tc_table *table, int64_t *row_count,
                            tc_error *error) {
    (void)backend;
    task t = {.error = error};
    TC_TRY(lead(COUNT, table->state, &t));
    *row_count = t.row_count;
    return TC_OK;
}

static tc_status lead_export(void *backend, const tc_table *table, uint64_t *keys, float *rows,
                             tc_error *error) {
    (void)backend;
    return lead(EXPORT, table->state, &(task){.error = error, .keys = keys, .rows = rows});
}

static tc_status lead_shrink(void *backend, const tc_table *table, tc_error *error) {
    (void)backend;
    return lead(SHRINK, table->state, &(task){.error = error});
}

const tc_tables tc_mpi_tables = {sizeof(tc_tables), lead_create, lead_destroy, lead_import,
                                 lead_count,        lead_export, lead_shrink};

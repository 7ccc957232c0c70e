/* Looking names up, and suggesting the nearest one when that fails. */
#ifndef TC_NAMES_H
#define TC_NAMES_H

#include <tc/arena.h>

#include <stdint.h>

#define TC_HASH_START UINT64_C(0xCBF29CE484222325)
/* FNV-1a. It seeds generated data, so it can never change. */
uint64_t tc_hash(uint64_t hash, const void *bytes, size_t count);

/* A map from borrowed strings to pointers. Starts as {arena}. */
typedef struct tc_names {
    tc_arena *arena;
    struct tc_name {
        const char *name;
        void *item;
    } * slots;
    size_t count, capacity;
} tc_names;

void *tc_names_get(const tc_names *names, const char *name); /* NULL if absent */
void tc_names_put(tc_names *names, const char *name, const void *item);

/* Starts as {wanted}. */
typedef struct tc_suggestion {
    const char *wanted, *best;
    size_t distance;
    char text[128];
} tc_suggestion;

void tc_consider(tc_suggestion *suggestion, const char *candidate);
void tc_consider_all(tc_suggestion *suggestion, const tc_names *names);
/* "; did you mean "x"?", or "" if there was no candidate. */
const char *tc_suggest(tc_suggestion *suggestion);

#endif

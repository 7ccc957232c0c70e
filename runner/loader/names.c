#include "loader/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

uint64_t tc_hash(uint64_t hash, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001B3);
    return hash;
}

static struct tc_name *slot_for(const tc_names *names, const char *name) {
    size_t at = tc_hash(TC_HASH_START, name, strlen(name)) % names->capacity;
    while (names->slots[at].name && strcmp(names->slots[at].name, name) != 0)
        at = (at + 1) % names->capacity;
    return &names->slots[at];
}

void *tc_names_get(const tc_names *names, const char *name) {
    return names->count ? slot_for(names, name)->item : NULL;
}

void tc_names_put(tc_names *names, const char *name, const void *item) {
    if (2 * names->count >= names->capacity) {
        tc_names old = *names;
        names->capacity = 2 * old.capacity + 15;
        names->slots = TC_NEW(names->arena, struct tc_name, names->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].name)
                *slot_for(names, old.slots[i].name) = old.slots[i];
    }
    struct tc_name *slot = slot_for(names, name);
    names->count += !slot->name;
    *slot = (struct tc_name){name, (void *)item};
}

/* Levenshtein's, blind to case, over the first LONGEST characters. */
static size_t edit_distance(const char *a, const char *b) {
    enum { LONGEST = 96 };
    size_t length = strnlen(b, LONGEST);
    size_t row[LONGEST + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; i < LONGEST && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t best = diagonal + (tolower((uint8_t)a[i]) != tolower((uint8_t)b[j - 1]));
            size_t gap = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = gap < best ? gap : best;
        }
    }
    return row[length];
}

void tc_consider(tc_suggestion *suggestion, const char *candidate) {
    size_t distance = edit_distance(suggestion->wanted, candidate);
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

void tc_consider_all(tc_suggestion *suggestion, const tc_names *names) {
    for (size_t i = 0; i < names->capacity; i++)
        if (names->slots[i].name)
            tc_consider(suggestion, names->slots[i].name);
}

const char *tc_suggest(tc_suggestion *suggestion) {
    if (suggestion->best)
        snprintf(suggestion->text, sizeof suggestion->text, "; did you mean \"%.100s\"?",
                 suggestion->best);
    return suggestion->text;
}

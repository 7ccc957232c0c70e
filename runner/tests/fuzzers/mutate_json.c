/* Changes one value of a JSON document. What comes from the donor stood under the same key there,
 * so that ops replace ops and steps join steps. */
#include "tests/fuzzers/target.h"

#include <cJSON.h>

#include <string.h>

typedef struct place {
    cJSON *parent, *value;
    const char *role; /* its key, or that of the list it is in */
} place;

typedef struct places {
    place *items;
    size_t count;
} places;

static void list_places(cJSON *parent, const char *role, tc_arena *arena, places *all) {
    for (cJSON *value = parent ? parent->child : NULL; value; value = value->next) {
        place found = {parent, value, value->string ? value->string : role};
        TC_PUSH(arena, all->items, all->count, found);
        list_places(value, found.role, arena, all);
    }
}

/* A copy of a value of the same role, or else of the same type. NULL if there is none. */
static cJSON *copy_alike(place like, places pool, bool by_role, tc_dice *dice) {
    size_t start = tc_roll(dice, pool.count);
    for (size_t i = 0; i < pool.count; i++) {
        place other = pool.items[(start + i) % pool.count];
        if (other.value != like.value && !other.value->string == !like.value->string &&
            (by_role ? strcmp(other.role, like.role) == 0 : other.value->type == like.value->type))
            return cJSON_Duplicate(other.value, true);
    }
    return NULL;
}

static cJSON *edge_value(tc_dice *dice) {
    /* clang-format off */
    static const char *const edges[] = {
        "0", "1", "2", "-1", "-2", "9", "4096", "65536", "2147483647", "-2147483648", "4294967296",
        "1099511627776", "9223372036854775807", "-9223372036854775808", "0.5", "1e308", "1e-320",
        "\"nan\"", "\"-inf\"", "\"1+2j\"", "null", "true", "false", "\"\"", "\" \"", "\"*\"", "[]",
        "[0]", "[-1]", "[[]]", "[0, 1099511627776]", "[1099511627776, 0]", "{}",
    };
    /* clang-format on */
    return cJSON_CreateRaw(edges[tc_roll(dice, TC_COUNT(edges))]);
}

static void replace(place at, cJSON *value) {
    if (value && at.value->string)
        cJSON_ReplaceItemInObjectCaseSensitive(at.parent, at.value->string, value);
    else if (value)
        cJSON_ReplaceItemViaPointer(at.parent, at.value, value);
}

/* Gives a list one more item, or an object a member that its like has in the donor. */
static void add_beside(place at, places pool, tc_dice *dice) {
    cJSON *alike = copy_alike(at, pool, true, dice);
    if (alike && !at.value->string) {
        int position = (int)tc_roll(dice, (size_t)cJSON_GetArraySize(at.parent) + 1);
        if (cJSON_InsertItemInArray(at.parent, position, alike))
            return;
    }
    cJSON_Delete(alike);
    for (size_t i = 0, start = tc_roll(dice, pool.count); at.value->string && i < pool.count; i++) {
        place other = pool.items[(start + i) % pool.count];
        if (other.value->string && cJSON_HasObjectItem(other.parent, at.value->string) &&
            !cJSON_HasObjectItem(at.parent, other.value->string)) {
            cJSON_AddItemToObject(at.parent, other.value->string,
                                  cJSON_Duplicate(other.value, true));
            return;
        }
    }
}

static void change(places own, places pool, tc_dice *dice) {
    enum { DELETE, EDGE, NEIGHBOUR, SAME_ROLE, ADD, CHOICES };
    place at = own.items[tc_roll(dice, own.count)];
    size_t choice = tc_roll(dice, CHOICES);
    if (choice == DELETE)
        cJSON_Delete(cJSON_DetachItemViaPointer(at.parent, at.value));
    else if (choice == EDGE)
        replace(at, edge_value(dice));
    else if (choice == NEIGHBOUR && cJSON_IsNumber(at.value))
        replace(at, cJSON_CreateNumber(at.value->valuedouble + (tc_roll(dice, 2) ? 1 : -1)));
    else if (choice == NEIGHBOUR)
        replace(at, copy_alike(at, own, false, dice));
    else if (choice == SAME_ROLE)
        replace(at, copy_alike(at, pool, true, dice));
    else
        add_beside(at, pool, dice);
}

void tc_mutate_json(tc_sample sample, tc_sample donor, tc_dice *dice, tc_text *mutant) {
    cJSON *tree = cJSON_ParseWithLength(sample.data, sample.size);
    cJSON *other = cJSON_ParseWithLength(donor.data, donor.size);
    places own = {0};
    places pool = {0};
    list_places(tree, "", mutant->arena, &own);
    list_places(other, "", mutant->arena, &pool);
    if (own.count) {
        change(own, pool, dice);
        char *text = cJSON_PrintUnformatted(tree);
        tc_text_printf(mutant, "%s", text ? text : "");
        cJSON_free(text);
    } else {
        tc_mutate_bytes(sample, donor, dice, mutant);
    }
    cJSON_Delete(tree);
    cJSON_Delete(other);
}

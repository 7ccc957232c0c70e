/* Reductions of the steps that have to change several names at once. */
#include "fuzz/shrinker.h"

#include <string.h>

/* ---- Groups: "x*" becomes "x0", "x1" and so on ---- */

static void expand_groups(tc_arena *arena, tc_json *list, const void *defined) {
    for (int32_t i = list->count - 1; i >= 0 && list->kind == TC_JSON_ARRAY; i--) {
        const char *name = list->items[i].text;
        if (!name || !*name || name[strlen(name) - 1] != '*')
            continue;
        tc_json *members = NULL;
        int32_t count = 0;
        for (;;) {
            const char *member = tc_format(arena, "%.*s%d", (int)strlen(name) - 1, name, count);
            if (!tc_names_get(defined, member))
                break;
            TC_PUSH(arena, members, count, tc_json_of_string(member));
        }
        if (count)
            tc_json_splice(arena, list, i, i + 1, members, count);
    }
}

static void name_members(tc_shrinker *s) {
    const tc_values *values = &s->best.loaded.program.values;
    tc_names defined = {&s->scratch};
    for (int32_t id = 0; id < values->count; id++)
        if (values->items[id]->name[0] != '%')
            tc_names_put(&defined, values->items[id]->name, values->items[id]);
    tc_json steps = tc_best_steps(s);
    tc_json_edit_all(&s->scratch, &steps, expand_groups, &defined);
    tc_attempt_with(s, tc_best_tensors(s), steps);
}

/* ---- Repeats ---- */

static void spell_round(tc_arena *arena, tc_json *name, const void *round) {
    const char *mark = name->kind == TC_JSON_STRING ? strchr(name->text, '#') : NULL;
    if (mark)
        name->text = tc_format(arena, "%.*s%d%s", (int)(mark - name->text), name->text,
                               *(const int32_t *)round, mark + 1);
}

/* A repeat stays if it is long, or defines a name again. */
static bool unroll(tc_shrinker *s, int32_t index) {
    enum { MOST_ROUNDS = 4 };
    tc_json steps = tc_best_steps(s);
    tc_json body = tc_json_member(&steps.items[index], "steps", TC_JSON_ARRAY);
    int64_t rounds = 0;
    tc_error ignored;
    if (!body.count || tc_json_integer(tc_json_get(&steps.items[index], "times"), 1, MOST_ROUNDS,
                                       &rounds, &ignored) != TC_OK)
        return false;
    tc_json unrolled = TC_NO_ITEMS;
    for (int32_t round = 0; round < rounds; round++) {
        for (int32_t i = 0; i < body.count; i++) {
            tc_json step = body.items[i];
            if (!tc_json_get(&step, "steps")) /* an inner repeat counts its own rounds */
                tc_json_edit_all(&s->scratch, &step, spell_round, &round);
            tc_json_append(&s->scratch, &unrolled, step);
        }
    }
    tc_json_splice(&s->scratch, &steps, index, index + 1, unrolled.items, unrolled.count);
    return tc_attempt_with(s, tc_best_tensors(s), steps);
}

/* ---- Passing by a step ---- */

typedef struct renaming {
    const char *from, *to;
} renaming;

static void rename_tensor(tc_arena *arena, tc_json *name, const void *context) {
    (void)arena;
    const renaming *r = context;
    if (name->kind == TC_JSON_STRING && strcmp(name->text, r->from) == 0)
        name->text = r->to;
}

/* Later steps read an input in the place of the step's outputs. */
static bool bypass_by(tc_shrinker *s, int32_t index, const tc_json *input) {
    tc_json steps = tc_best_steps(s);
    tc_json outputs = tc_json_member(&steps.items[index], "out", TC_JSON_ARRAY);
    input = input && input->count ? input->items : input;
    if (!input || !input->text || !outputs.count)
        return false;
    tc_json_splice(&s->scratch, &steps, index, index + 1, NULL, 0);
    for (int32_t i = 0; i < outputs.count; i++)
        tc_json_edit_all(&s->scratch, &steps, rename_tensor,
                         &(renaming){outputs.items[i].text, input->text});
    return tc_attempt_with(s, tc_best_tensors(s), steps);
}

static bool bypass(tc_shrinker *s, int32_t index) {
    const tc_json *step = &tc_best_steps(s).items[index];
    tc_json inputs = tc_json_member(step, "in", TC_JSON_OBJECT);
    for (int32_t i = 0; i < inputs.count; i++)
        if (bypass_by(s, index, &inputs.items[i]))
            return true;
    return bypass_by(s, index, tc_json_get(step, "of"));
}

/* ---- Lists that go together, such as roots and seeds, or ids, gradients and sizes ---- */

typedef struct column {
    int32_t length, at;
} column;

static void drop_column(tc_arena *arena, tc_json *list, const void *context) {
    const column *c = context;
    if (list->kind == TC_JSON_ARRAY && list->count == c->length)
        tc_json_splice(arena, list, c->at, c->at + 1, NULL, 0);
}

static int32_t longest_list(const tc_json *json) {
    int32_t longest = json->kind == TC_JSON_ARRAY ? json->count : 0;
    for (int32_t i = 0; i < json->count; i++) {
        int32_t inner = longest_list(&json->items[i]);
        longest = inner > longest ? inner : longest;
    }
    return longest;
}

static void shorten_lists(tc_shrinker *s, int32_t index) {
    int32_t length = longest_list(&tc_best_steps(s).items[index]);
    for (int32_t at = length - 1; at >= 0 && length > 1 && tc_has_time(s); at--) {
        tc_json steps = tc_best_steps(s);
        tc_json step = steps.items[index];
        tc_json_edit_all(&s->scratch, &step, drop_column, &(column){length, at});
        tc_json_splice(&s->scratch, &steps, index, index + 1, &step, 1);
        length -= tc_attempt_with(s, tc_best_tensors(s), steps);
    }
}

void tc_rewire_steps(tc_shrinker *s) {
    name_members(s);
    for (int32_t i = tc_best_steps(s).count - 1; i >= 0 && tc_has_time(s); i--)
        if (!unroll(s, i) && !bypass(s, i))
            shorten_lists(s, i);
}

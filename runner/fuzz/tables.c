/* Histories of sparse tables: imports, pulls, pushes, passes through a pull, and shrinks. */
#include "fuzz/sketch.h"

#include <tc/table.h>

#include <inttypes.h>

/* The tables of a case are alike in their rows and their keys, so that one can import another. */
typedef struct history {
    tc_sketch *s;
    tc_table_config config;
    int64_t key_count, key_stride;
} history;

static tc_json draw_settings(tc_sketch *s) {
    static const char *const values[] = {"0",   "0.25", "0.5",  "0.9", "1",
                                         "1.5", "3",    "-0.5", "1e-3"};
    tc_json settings =
        tc_json_of(s->arena, "{'missing_key': '%s'}", tc_draw_word(s, tc_missing_key_names));
    if (tc_draw_chance(s, 25))
        tc_json_set(s->arena, &settings, "multi_node", tc_json_of_element("true"));
    if (tc_draw_chance(s, 50)) /* or few rows would ever get an embedx */
        tc_json_set(s->arena, &settings, "mf_create_thresholds", tc_json_of_element("0"));
    for (const tc_setting *setting = tc_table_settings; setting->name; setting++)
        if (tc_draw_chance(s, 12))
            tc_json_set(s->arena, &settings, setting->name,
                        tc_json_of_element(TC_DRAW_FROM(s, values)));
    return settings;
}

/* ---- Tensors ---- */

static tc_json draw_keys(const history *h, const tc_type *type, bool in_order) {
    tc_sketch *s = h->s;
    const char *zeros = tc_draw_chance(s, 40) ? "0.2" : "0";
    const char *kind = in_order
                           ? "'iota', 'start': 1"
                           : tc_format(s->arena, "%s, 'high': %" PRId64 ", 'zeros': %s",
                                       tc_draw_chance(s, 50) ? "'zipf'" : "'integers', 'low': 1",
                                       h->key_count, zeros);
    tc_json fill = tc_json_of(s->arena, "{'kind': %s, 'stride': %" PRId64 "}", kind, h->key_stride);
    return tc_draw_tensor(s, type, &fill);
}

/* Mostly positive, as counts and sums of squares are, since a NaN hides all that follows. */
static tc_json offer_floats(tc_sketch *s, const tc_type *type) {
    static const char *const tame[] = {"'uniform'", "{'kind': 'integers', 'low': 1}",
                                       "{'kind': 'uniform', 'high': 8, 'zeros': 0.2}"};
    tc_json fill = tc_draw_chance(s, 75) ? tc_json_of(s->arena, "%s", TC_DRAW_FROM(s, tame))
                                         : tc_draw_fill(s, TC_FLOAT32);
    tc_json tensor = tc_draw_tensor(s, type, &fill);
    tc_json_remove(s->arena, &tensor, "stop_gradient");
    return tc_offer_tensor(s, tensor);
}

static void offer_rows(const history *h, tc_json *step, bool all_keys) {
    tc_sketch *s = h->s;
    tc_type keys = {TC_INT64, 1, {all_keys ? h->key_count : tc_draw_between(s, 0, h->key_count)}};
    tc_type rows = {TC_FLOAT32, 2, {keys.shape[0], tc_row_layout_of(&h->config).width}};
    tc_json_set(s->arena, step, "keys", tc_offer_tensor(s, draw_keys(h, &keys, all_keys)));
    if (tc_draw_chance(s, 50))
        tc_json_set(s->arena, step, "rows", offer_floats(s, &rows));
}

/* ---- Steps ---- */

static bool add_table(const history *h) {
    tc_sketch *s = h->s;
    tc_json step = tc_json_of(
        s->arena, "{'do': 'create_table', 'name': '%s', 'embedx_dim': %d, 'optimizer': '%s'}",
        tc_new_name(s, "t"), h->config.embedx_dim, tc_optimizer_names[h->config.optimizer]);
    tc_json_set(s->arena, &step, "config", draw_settings(s));
    if (tc_draw_chance(s, 85))
        offer_rows(h, &step, tc_draw_chance(s, 75));
    return tc_propose(s, step);
}

static tc_json step_on_table(tc_sketch *s, const char *key, const char *name) {
    return tc_json_of(s->arena, "{'%s': '%s', 'table': '%s'}", key, name,
                      tc_draw_held(s, TC_VALUE_TABLE, NULL)->value.name);
}

static void add_import(const history *h) {
    tc_sketch *s = h->s;
    tc_json step = step_on_table(s, "do", tc_action_name(TC_DO_IMPORT));
    if (tc_draw_chance(s, 40))
        tc_json_set(s->arena, &step, "from", tc_name_of(s, tc_draw_held(s, TC_VALUE_TABLE, NULL)));
    else
        offer_rows(h, &step, false);
    tc_propose(s, step);
}

/* Gives the type of the slot's ids, which have `batch` sequences. */
static tc_type offer_ids(const history *h, int64_t batch, tc_json *names) {
    tc_sketch *s = h->s;
    bool has_lod = batch > 0 && tc_draw_chance(s, 60);
    tc_type type = {TC_INT64, 2, {has_lod ? tc_draw_between(s, 0, 4 * batch) : batch, 1}};
    if (!has_lod && tc_draw_chance(s, 25))
        type = (tc_type){TC_INT64, 3, {batch, tc_draw_between(s, 0, 3), 1}};
    tc_json ids = draw_keys(h, &type, false);
    if (has_lod)
        tc_json_set(s->arena, &ids, "lod",
                    tc_json_of(s->arena, "{'sequences': %" PRId64 "}", batch));
    tc_json_append(s->arena, names, tc_offer_tensor(s, ids));
    return type;
}

static bool add_pull_or_push(const history *h, bool pushes) {
    tc_sketch *s = h->s;
    const tc_op *op = tc_op_find(pushes ? "push_gpups_sparse" : "pull_gpups_sparse");
    tc_json step = step_on_table(s, "op", op->name);
    tc_json ids = TC_NO_ITEMS;
    tc_json gradients = TC_NO_ITEMS;
    tc_json sizes = TC_NO_ITEMS;
    int64_t batch = tc_draw_chance(s, 3) ? 0 : tc_draw_length(s, s->room / 16);
    for (int64_t slots = tc_draw_length(s, tc_draw_chance(s, 5) ? 40 : 3); slots > 0; slots--) {
        int32_t most = h->config.embedx_dim;
        tc_type type = offer_ids(h, batch, &ids);
        int64_t size =
            TC_SLOT_EMBEDX + (tc_draw_chance(s, 60) ? most : tc_draw_between(s, 0, most));
        tc_json_append(s->arena, &sizes, tc_json_of_integer(s->arena, size));
        type.dtype = TC_FLOAT32;
        type.shape[type.rank - 1] = size;
        if (pushes)
            tc_json_append(s->arena, &gradients, offer_floats(s, &type));
    }
    tc_json inputs = TC_NO_MEMBERS;
    tc_proposal call = {op};
    tc_draw_attributes(s, &call);
    if (!pushes && tc_draw_chance(s, 15))
        tc_json_set(s->arena, &inputs, "w", offer_floats(s, &(tc_type){TC_FLOAT32, 1, {1}}));
    tc_json_set(s->arena, &inputs, "ids", ids);
    if (pushes)
        tc_json_set(s->arena, &inputs, "out_grad", gradients);
    tc_json_set(s->arena, &call.attrs, "size", sizes);
    tc_json_set(s->arena, &step, "in", inputs);
    tc_json_set(s->arena, &step, "attrs", call.attrs);
    if (!pushes)
        tc_json_set(s->arena, &step, "out", tc_json_of(s->arena, "['%s_*']", tc_new_name(s, "p")));
    return (tc_draw_chance(s, 30) ? tc_propose_even_refused : tc_propose)(s, step);
}

static void add_training_step(const history *h) {
    const char *op = tc_draw_word(h->s, TC_KEYS("cvm", "fused_seqpool_cvm"));
    if (!add_pull_or_push(h, false))
        return;
    if (tc_draw_chance(h->s, 40))
        tc_add_random_call(h->s, tc_op_find(op), 5);
    if (tc_draw_chance(h->s, 30))
        tc_add_any_call(h->s);
    tc_add_backward(h->s);
}

void tc_add_table_history(tc_sketch *s) {
    static const int64_t strides[] = {1, 1, 1024, INT64_C(1) << 32, INT64_MAX, 0x1E3779B97F4A7C15};
    history h = {s, tc_default_table_config()};
    const char *optimizer = tc_draw_word(s, tc_optimizer_names);
    for (h.config.optimizer = 0; tc_optimizer_names[h.config.optimizer] != optimizer;)
        h.config.optimizer++;
    h.config.embedx_dim = (int32_t)tc_draw_length(s, tc_draw_chance(s, 10) ? 130 : 18) - 1;
    h.key_count = tc_draw_length(s, s->room / (h.config.embedx_dim + 2));
    h.key_stride = TC_DRAW_FROM(s, strides);
    bool created = false;
    for (int64_t left = tc_draw_between(s, 3, 9); left > 0; left--) {
        int64_t roll = tc_draw_between(s, 1, 100);
        if (!created || roll <= 8)
            created = add_table(&h) || created;
        else if (roll <= 20)
            add_import(&h);
        else if (roll <= 30)
            tc_propose(s, step_on_table(s, "do", tc_action_name(TC_DO_SHRINK)));
        else if (roll <= 75)
            add_pull_or_push(&h, roll > 40);
        else
            add_training_step(&h);
    }
}

#include <tc/table.h>

#include <string.h>

const char *const tc_optimizer_names[] = {"sgd",         "adagrad",    "std_adagrad", "adam",
                                          "shared_adam", "adagrad_v2", NULL};
const char *const tc_missing_key_names[] = {"error", "zeros", "insert", NULL};

#define SETTING(name, fallback)                                                                    \
    { #name, offsetof(tc_table_config, name), fallback }
/* clang-format off */
const tc_setting tc_table_settings[] = {
    SETTING(nonclk_coeff, 0.1F),           SETTING(clk_coeff, 1),
    SETTING(learning_rate, 0.05F),         SETTING(mf_learning_rate, 0.05F),
    SETTING(initial_g2sum, 3),             SETTING(mf_initial_g2sum, 3),
    SETTING(initial_range, 0),             SETTING(mf_initial_range, 1e-4F),
    SETTING(min_bound, -10),               SETTING(mf_min_bound, -10),
    SETTING(max_bound, 10),                SETTING(mf_max_bound, 10),
    SETTING(beta1_decay_rate, 0.9F),       SETTING(mf_beta1_decay_rate, 0.9F),
    SETTING(beta2_decay_rate, 0.999F),     SETTING(mf_beta2_decay_rate, 0.999F),
    SETTING(ada_epsilon, 1e-8F),           SETTING(mf_ada_epsilon, 1e-8F),
    SETTING(feature_learning_rate, 0.05F), SETTING(nodeid_slot, 9008),
    SETTING(mf_create_thresholds, 10),     SETTING(show_click_decay_rate, 0.98F),
    SETTING(delete_threshold, 0.8F),       SETTING(delete_after_unseen_days, 30),
    {0},
};
/* clang-format on */

tc_table_config tc_default_table_config(void) {
    tc_table_config config = {.size = sizeof config, .optimizer = TC_ADAGRAD};
    for (const tc_setting *setting = tc_table_settings; setting->name; setting++)
        memcpy((char *)&config + setting->offset, &setting->fallback, sizeof(float));
    return config;
}

static int32_t state_width(tc_optimizer optimizer, int32_t weights) {
    switch (optimizer) {
    case TC_SGD:
        return 0;
    case TC_STD_ADAGRAD:
        return weights;
    case TC_ADAM:
        return 2 * weights + 2;
    case TC_SHARED_ADAM:
        return 4;
    default:
        return 1;
    }
}

tc_row_layout tc_row_layout_of(const tc_table_config *config) {
    tc_row_layout layout = {.embed_state = TC_ROW_EMBEDX + config->embedx_dim};
    layout.embedx_state = layout.embed_state + state_width(config->optimizer, 1);
    layout.width = layout.embedx_state + state_width(config->optimizer, config->embedx_dim);
    return layout;
}

void tc_new_row(const tc_table_config *config, float *row) {
    tc_row_layout layout = tc_row_layout_of(config);
    memset(row, 0, (size_t)layout.width * sizeof *row);
    if (config->optimizer != TC_ADAM && config->optimizer != TC_SHARED_ADAM)
        return;
    row[layout.embedx_state - 2] = row[layout.width - 2] = config->beta1_decay_rate;
    row[layout.embedx_state - 1] = row[layout.width - 1] = config->beta2_decay_rate;
}

const char *tc_row_field(const tc_table_config *config, int32_t position, tc_arena *arena) {
    static const char *const names[] = {"show",        "click",      "delta_score", "slot",
                                        "unseen_days", "has_embedx", "embed_w"};
    tc_row_layout layout = tc_row_layout_of(config);
    if (position < TC_ROW_EMBEDX)
        return names[position];
    if (position < layout.embed_state)
        return tc_format(arena, "embedx[%d]", position - TC_ROW_EMBEDX);
    if (position < layout.embedx_state)
        return tc_format(arena, "embed_w's state[%d]", position - layout.embed_state);
    return tc_format(arena, "embedx's state[%d]", position - layout.embedx_state);
}

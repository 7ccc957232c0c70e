/* The settings of a sparse table, and the layout of its rows (rule S2). */
#ifndef TC_TABLE_H
#define TC_TABLE_H

#include <tc/error.h>

enum { TC_MAX_EMBEDX_DIM = 4096 };

/* Positions in a row. */
enum {
    TC_ROW_SHOW,
    TC_ROW_CLICK,
    TC_ROW_DELTA_SCORE,
    TC_ROW_SLOT,
    TC_ROW_UNSEEN_DAYS,
    TC_ROW_HAS_EMBEDX,
    TC_ROW_EMBED_W,
    TC_ROW_EMBEDX
};

/* Columns of what a slot pulls and pushes. */
enum { TC_SLOT_SHOW, TC_SLOT_CLICK, TC_SLOT_EMBED_W, TC_SLOT_EMBEDX };

typedef struct tc_row_layout {
    int32_t embed_state, embedx_state; /* where each starts */
    int32_t width;
} tc_row_layout;

tc_row_layout tc_row_layout_of(const tc_table_config *config);
/* Writes a new row. */
void tc_new_row(const tc_table_config *config, float *row);
/* "embedx[3]" */
const char *tc_row_field(const tc_table_config *config, int32_t position, tc_arena *arena);

/* Each ends with NULL. */
extern const char *const tc_optimizer_names[], *const tc_missing_key_names[];

/* A setting that is a float. The list ends with one that has no name. */
typedef struct tc_setting {
    const char *name;
    size_t offset; /* in a tc_table_config */
    float fallback;
} tc_setting;
extern const tc_setting tc_table_settings[];

tc_table_config tc_default_table_config(void);

#endif

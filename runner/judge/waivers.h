/* The known-failures file. */
#ifndef TC_WAIVERS_H
#define TC_WAIVERS_H

#include "loader/suite.h"

/* One item per glob. */
typedef struct tc_waivers {
    tc_waiver *items;
    bool *intermittent;
    size_t count;
} tc_waivers;

/* A NULL path gives none. */
tc_status tc_read_waivers(const char *path, tc_arena *arena, tc_waivers *waivers, tc_error *error);

/* Whether an entry that is `intermittent` lists the case. */
bool tc_is_intermittent(const tc_waivers *waivers, const tc_entry *entry);

/* Turns a listed failure into xfail and a listed pass into xpass, and counts the match. */
void tc_apply_waivers(tc_waivers *waivers, const tc_entry *entry, tc_result *result);

/* Appends a file that lists every failure of a report.json. */
tc_status tc_draft_waivers(const char *report_path, tc_text *draft, tc_error *error);

#endif

/* Every demand and every observation is a phrase about an op, such as "an empty tensor". The gaps
 * are the demands that were never observed. */
#ifndef TC_SURVEY_H
#define TC_SURVEY_H

#include "coverage/coverage.h"
#include "coverage/phrases.h"

typedef struct tc_survey {
    tc_coverage *coverage;
    tc_arena *arena;
    const char *subject;
    tc_tier tier;  /* of the case that is observed, or the last that may meet a demand */
    tc_text *gaps; /* if set, phrases are demanded, and otherwise observed */
    size_t gap_count;
    unsigned *data_kinds; /* per step of the case: a bit per kind */
    tc_names batches;     /* the last first dimension of each op and kind of row in the case */
} tc_survey;

/* Observes or demands a phrase about the subject, if it applies. */
TC_PRINTF(3, 4) void tc_tick(tc_survey *s, bool applies, const char *format, ...);
void tc_tick_rule(tc_survey *s, const char *rule);
bool tc_was_observed(const tc_survey *s, const char *phrase);

#endif

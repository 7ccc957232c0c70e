#include "coverage/survey.h"

#include <pthread.h>

struct tc_coverage {
    pthread_mutex_t lock;
    tc_names seen; /* the first tier that has each subject with each phrase */
};

tc_coverage *tc_coverage_new(tc_arena *arena) {
    tc_coverage *coverage = TC_NEW(arena, tc_coverage, 1);
    pthread_mutex_init(&coverage->lock, NULL);
    coverage->seen.arena = arena;
    return coverage;
}

static const char *sentence_of(const tc_survey *s, const char *phrase) {
    return tc_format(s->arena, "%s has no case for %s", s->subject, phrase);
}

static void observe(tc_survey *s, const char *sentence) {
    tc_names *seen = &s->coverage->seen;
    pthread_mutex_lock(&s->coverage->lock);
    tc_tier *first = tc_names_get(seen, sentence);
    if (!first) {
        first = TC_NEW(seen->arena, tc_tier, 1);
        *first = s->tier;
        tc_names_put(seen, tc_format(seen->arena, "%s", sentence), first);
    } else if (s->tier < *first) {
        *first = s->tier;
    }
    pthread_mutex_unlock(&s->coverage->lock);
}

static void demand(tc_survey *s, const char *sentence) {
    const tc_tier *first = tc_names_get(&s->coverage->seen, sentence);
    if (!first)
        tc_text_printf(s->gaps, "%s\n", sentence);
    else if (*first > s->tier)
        tc_text_printf(s->gaps, "%s in the %s tier\n", sentence, tc_tier_names[s->tier]);
    s->gap_count += !first || *first > s->tier;
}

void tc_tick(tc_survey *s, bool applies, const char *format, ...) {
    if (!applies)
        return;
    tc_text phrase = {s->arena};
    va_list arguments;
    va_start(arguments, format);
    tc_text_vprintf(&phrase, format, arguments);
    va_end(arguments);
    (s->gaps ? demand : observe)(s, sentence_of(s, phrase.data));
}

void tc_tick_rule(tc_survey *s, const char *rule) {
    const char *subject = s->subject;
    s->subject = "the spec";
    tc_tick(s, true, RULE, rule);
    s->subject = subject;
}

bool tc_was_observed(const tc_survey *s, const char *phrase) {
    const tc_tier *first = tc_names_get(&s->coverage->seen, sentence_of(s, phrase));
    return first && *first <= s->tier;
}

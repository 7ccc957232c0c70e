/* Dtypes in which an op runs and its gradient kernel does not. Without --require a run exits with
 * 0 then, since a backend for inference needs no gradients, so the gap is easy to overlook. */
#include "cli/cli.h"

#include <string.h>

/* Those in which an op was named by a case, was declined, or was part of a pass. */
typedef struct support {
    tc_dtypes named, declined, passed;
} support;

static support support_for(const tc_report *report, const char *op) {
    support found = {0};
    for (size_t i = 0; i < report->result_count; i++) {
        const tc_result *result = &report->results[i];
        for (size_t j = 0; j < result->use_count; j++) {
            const tc_use *use = &result->uses[j];
            tc_dtypes dtype = strcmp(use->op, op) == 0 ? TC_ONLY(use->dtype) : 0;
            found.named |= dtype;
            found.declined |= result->verdict == TC_NOT_SUPPORTED && use->blamed ? dtype : 0;
            found.passed |= result->verdict == TC_PASS && !result->checked_by_sdk ? dtype : 0;
        }
    }
    return found;
}

static tc_dtypes lacking(support s) {
    return s.declined & ~s.passed;
}

void tc_find_missing_gradients(tc_report *report, tc_arena *arena) {
    tc_missing_gradient *found = NULL;
    for (size_t i = 0; i < tc_op_count(); i++) {
        const tc_op *op = tc_op_at(i);
        tc_dtypes missing = op->forward ? lacking(support_for(report, op->name)) : 0;
        if (!missing)
            continue;
        support forward = support_for(report, op->forward->name);
        missing &= forward.named & ~lacking(forward);
        if (missing)
            TC_PUSH(arena, found, report->missing_gradient_count,
                    ((tc_missing_gradient){op->forward->name, op->name, missing}));
    }
    report->missing_gradients = found;
}

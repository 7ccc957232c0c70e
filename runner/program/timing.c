#include "program/timing.h"

static const tc_step *first_pass(const tc_program *program) {
    for (int32_t i = 0; i < program->step_count; i++)
        if (program->steps[i].backward)
            return &program->steps[i];
    return NULL;
}

tc_workload_kind tc_workload_kind_of(const tc_program *program) {
    if (program->steps[0].action == TC_DO_CREATE_TABLE)
        return TC_TIMES_TABLE;
    return first_pass(program) ? TC_TIMES_GRAPH : TC_TIMES_CALL;
}

const tc_step *tc_result_step(const tc_program *program) {
    tc_workload_kind kind = tc_workload_kind_of(program);
    return kind == TC_TIMES_GRAPH ? first_pass(program)
                                  : &program->steps[kind == TC_TIMES_TABLE ? TC_PULL_STEP : 0];
}

/* Turns the runner into what the detection table compares it with: an rtol and atol check on dense,
 * random normal data, with the defaults of Paddle's OpTest. The linker routes two functions here.
 */
#include "loader/suite.h"

#include <tc/reference.h>

#include <math.h>

tc_status __real_tc_load_case(const tc_entry *entry, tc_arena *arena, tc_case *loaded,
                              tc_error *error);

tc_status __wrap_tc_load_case(const tc_entry *entry, tc_arena *arena, tc_case *loaded,
                              tc_error *error) {
    TC_TRY(__real_tc_load_case(entry, arena, loaded, error));
    tc_program *program = &loaded->program;
    bool compares_values = !program->tests_graph && !program->tests_inference;
    for (int32_t i = 0; i < program->step_count; i++)
        compares_values = compares_values && !program->steps[i].error;
    for (int mode = 0; mode < TC_MODE_COUNT; mode++)
        loaded->modes[mode] = loaded->modes[mode] && compares_values;
    program->misaligned_outputs = false;
    for (int32_t i = 0; i < program->values.count; i++) {
        tc_value *value = program->values.items[i];
        if (!value->source)
            continue;
        tc_source *source = tc_arena_copy(arena, value->source, sizeof *source);
        source->layout = TC_LAYOUT_DENSE;
        /* The constants of a pass, whose names start with %, are no data of the case. */
        if (tc_dtype_is_inexact(value->tensor.type.dtype) && value->name[0] != '%')
            *source = (tc_source){.fill = {TC_FILL_NORMAL, .seed = (uint64_t)i, .reals = {0, 1}}};
        value->source = source;
    }
    return TC_OK;
}

tc_comparison __real_tc_compare(const tc_array *expected, const void *actual, const void *poison);

tc_comparison __wrap_tc_compare(const tc_array *expected, const void *actual, const void *poison) {
    static const struct {
        double atol, rtol;
    } defaults[TC_DTYPE_COUNT] = {[TC_FLOAT16] = {1e-3, 1e-3},
                                  [TC_BFLOAT16] = {1e-2, 1e-2},
                                  [TC_FLOAT32] = {1e-5, 1e-5},
                                  [TC_FLOAT64] = {0, 1e-5}};
    tc_dtype dtype = expected->tensor.type.dtype;
    if (!tc_dtype_is_inexact(dtype))
        return __real_tc_compare(expected, actual, poison);
    tc_dtype part = tc_dtype_table[dtype].part;
    int parts = part == dtype ? 1 : 2;
    tc_comparison found = {0};
    for (int64_t i = 0; i < parts * tc_numel(&expected->tensor.type); i++) {
        double want = tc_part_as_double(dtype, expected->tensor.memory, i);
        double got = tc_part_as_double(dtype, actual, i);
        if (got != want &&
            !(fabs(got - want) <= defaults[part].atol + defaults[part].rtol * fabs(want)))
            found = (tc_comparison){.wrong = found.wrong + 1, .worst = i / parts};
    }
    return found;
}

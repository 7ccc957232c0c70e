/* The ops that are nothing but formulas: see simd/pointwise.h and simd/linewise.h. */
#include "engines/sweep.h"
#include "kernels.h"

#include <string.h>

static const tc_omp_recipe *find_in(const tc_omp_recipe *recipe, const char *op) {
    while (recipe->op && strcmp(recipe->op, op) != 0)
        recipe++;
    return recipe->op ? recipe : NULL;
}

static const tc_omp_recipe *recipe_of(const tc_job *job, const char *op) {
    const tc_omp_simd *simd = tc_omp_simd_of(job);
    const tc_omp_recipe *found = find_in(simd->linewise, op);
    for (const tc_omp_recipe *const *family = simd->pointwise; !found; family++)
        found = find_in(*family, op);
    return found;
}

tc_omp_formula tc_omp_formula_of(const tc_job *job, const char *op) {
    return recipe_of(job, op)->results[0].formula;
}

static void express(const tc_job *job, int32_t output, tc_omp_expression *expression) {
    const tc_omp_recipe *recipe = job->detail;
    *expression = (tc_omp_expression){recipe->results[output].formula, .context = job->call};
    const char *const *names = recipe->results[output].operands;
    for (int i = 0; i < TC_OMP_MAX_OPERANDS && names[i]; i++)
        expression->operands[i] = tc_call_tensor(job->call, names[i]);
}

/* True for the gradient of an input that was broadcast. */
static bool is_smaller(const tc_type *out, const tc_type *operand) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each recipe has an operand */
    if (out->rank < operand->rank)
        return true;
    for (int back = 1; back <= operand->rank; back++)
        if (out->shape[out->rank - back] == 1 && operand->shape[operand->rank - back] != 1)
            return true;
    return false;
}

static tc_status pointwise(tc_job *job) {
    const tc_tensor *mapped[TC_OMP_MAX_RESULTS];
    tc_omp_expression expressions[TC_OMP_MAX_RESULTS];
    int count = 0;
    for (int32_t i = 0; i < job->call->output_count; i++) {
        const tc_tensor *out = job->outputs[i];
        if (!out)
            continue;
        express(job, i, &expressions[count]);
        if (is_smaller(&out->type, &expressions[count].operands[0]->type))
            TC_TRY(tc_omp_sum(job, out, &expressions[count]));
        else
            mapped[count++] = out;
    }
    tc_omp_map_together(job, count, mapped, expressions);
    return TC_OK;
}

/* The length of the lines along `axis` if a sweep can take them, and else 0. */
static int64_t swept_length(const tc_tensor *out, const tc_omp_expression *expression,
                            int64_t axis) {
    const tc_around lines = tc_around_axis(&out->type, axis);
    bool suits = lines.outer > 0 && lines.inner == 1 && tc_is_contiguous(out) &&
                 tc_omp_is_swept(out->type.dtype, lines.length);
    for (int i = 0; i < TC_OMP_MAX_OPERANDS && expression->operands[i]; i++)
        suits = suits && tc_is_contiguous(expression->operands[i]);
    return suits ? lines.length : 0;
}

static tc_status linewise(tc_job *job) {
    tc_omp_expression expression;
    express(job, 0, &expression);
    const tc_tensor *out = job->outputs[0], *const *in = expression.operands;
    const tc_omp_sweep sweep = ((const tc_omp_recipe *)job->detail)->sweep;
    const int64_t axis = tc_call_int(job->call, "axis");
    const int64_t length = sweep ? swept_length(out, &expression, axis) : 0;
    if (length)
        return tc_omp_sweep_lines(job, sweep,
                                  tc_omp_lines_of(job, out, in[0], in[1], length, length), true);
    return tc_omp_map_lines(job, out, &expression, axis);
}

const tc_kernel *tc_omp_recipe_kernels(const tc_omp_simd *simd, tc_arena *arena) {
    tc_kernel *kernels = NULL;
    size_t count = 0;
    for (const tc_omp_recipe *const *family = simd->pointwise; *family; family++)
        for (const tc_omp_recipe *r = *family; r->op; r++)
            TC_PUSH(arena, kernels, count,
                    ((tc_kernel){r->op, r->dtypes, pointwise, TC_KERNEL_STRIDED, r}));
    for (const tc_omp_recipe *r = simd->linewise; r->op; r++)
        TC_PUSH(arena, kernels, count,
                ((tc_kernel){r->op, r->dtypes, linewise, TC_KERNEL_STRIDED, r}));
    TC_PUSH(arena, kernels, count, (tc_kernel){0});
    return kernels;
}

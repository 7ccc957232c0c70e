/* The ops that are nothing but formulas: see simd/pointwise.h and simd/linewise.h. */
#include "engines/sweep.h"
#include "kernels.h"

#include <tc/catalogue.h>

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

/* A kernel's detail: its recipe, and where a call has each operand. */
typedef struct bound_recipe {
    const tc_omp_recipe *recipe;
    int inputs[TC_OMP_MAX_RESULTS][TC_OMP_MAX_OPERANDS + 1]; /* each list ends with -1 */
} bound_recipe;

static const bound_recipe *bind_recipe(const tc_omp_recipe *recipe, tc_arena *arena) {
    bound_recipe *bound = TC_NEW(arena, bound_recipe, 1);
    bound->recipe = recipe;
    for (int result = 0; result < TC_OMP_MAX_RESULTS; result++) {
        const char *const *names = recipe->results[result].operands;
        int i = 0;
        for (; i < TC_OMP_MAX_OPERANDS && names[i]; i++)
            bound->inputs[result][i] = tc_port_index(tc_op_find(recipe->op)->inputs, names[i]);
        bound->inputs[result][i] = -1;
    }
    return bound;
}

static void express(const tc_job *job, int32_t output, tc_omp_expression *expression) {
    const bound_recipe *bound = job->detail;
    *expression = (tc_omp_expression){bound->recipe->results[output].formula, .context = job->call};
    for (int i = 0; bound->inputs[output][i] >= 0; i++) {
        const tc_input *input = &job->call->inputs[bound->inputs[output][i]];
        expression->operands[i] = input->count ? input->tensors[0] : NULL;
    }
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
    const tc_omp_sweep sweep = ((const bound_recipe *)job->detail)->recipe->sweep;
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
                    ((tc_kernel){r->op, r->dtypes, pointwise, TC_KERNEL_STRIDED,
                                 bind_recipe(r, arena)}));
    for (const tc_omp_recipe *r = simd->linewise; r->op; r++)
        TC_PUSH(
            arena, kernels, count,
            ((tc_kernel){r->op, r->dtypes, linewise, TC_KERNEL_STRIDED, bind_recipe(r, arena)}));
    TC_PUSH(arena, kernels, count, (tc_kernel){0});
    return kernels;
}

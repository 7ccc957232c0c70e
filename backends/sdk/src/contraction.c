#include <tc/contraction.h>

#include <tc/equation.h>

#include <string.h>

/* A tensor by its letters. Those of length 1 are left out, and one that repeats is its diagonal. */
typedef struct lettered {
    const tc_tensor *tensor;
    char letters[TC_MAX_RANK + 1];
    int64_t lengths[TC_LETTERS], steps[TC_LETTERS];
} lettered;

typedef struct group {
    char letters[TC_MAX_RANK + 1];
} group;

/* The outermost group of a view is one that the product does not have. */
enum { OWN, BATCH, ROWS, COLUMNS, GROUPS };

static lettered letter(const tc_tensor *tensor, const char *labels) {
    lettered t = {tensor};
    for (int d = 0; labels[d]; d++) {
        if (tensor->type.shape[d] == 1)
            continue;
        if (!strchr(t.letters, labels[d]))
            t.letters[strlen(t.letters)] = labels[d];
        t.lengths[labels[d] - 'a'] = tensor->type.shape[d];
        t.steps[labels[d] - 'a'] += tensor->strides[d];
    }
    return t;
}

/* The letters of `t`, in its order, that `a` and `b` each have or lack. */
static group group_of(const lettered *t, const lettered *a, bool in_a, const lettered *b,
                      bool in_b) {
    group found = {0};
    for (const char *c = t->letters; *c; c++)
        if ((strchr(a->letters, *c) != NULL) == in_a && (strchr(b->letters, *c) != NULL) == in_b)
            found.letters[strlen(found.letters)] = *c;
    return found;
}

static tc_tensor view_of(const lettered *t, const group *groups, int count) {
    tc_tensor view = *t->tensor;
    view.type.rank = 0;
    for (int i = 0; i < count; i++) {
        for (const char *c = groups[i].letters; *c; c++) {
            view.type.shape[view.type.rank] = t->lengths[*c - 'a'];
            view.strides[view.type.rank++] = t->steps[*c - 'a'];
        }
    }
    return view;
}

/* An axis for each group but the first. It has memory if `t` can be seen so. */
static tc_tensor matrices_of(const lettered *t, const group *groups) {
    tc_tensor matrices = *t->tensor;
    bool is_view = !groups[OWN].letters[0];
    matrices.type.rank = GROUPS - BATCH;
    for (int i = BATCH; i < GROUPS; i++) {
        const tc_tensor axes = view_of(t, &groups[i], 1);
        const tc_loop loop = tc_loop_over(&axes.type, (const tc_tensor *[]){&axes}, 1);
        matrices.type.shape[i - BATCH] = loop.count;
        matrices.strides[i - BATCH] = loop.count == 1 ? 1 : loop.strides[0][0];
        is_view = is_view && loop.rank == 1;
    }
    return is_view ? matrices : tc_tensor_of(&matrices.type, NULL);
}

static tc_factor factor_of(const lettered *t, const group *groups) {
    return (tc_factor){view_of(t, groups, GROUPS), view_of(t, &groups[BATCH], GROUPS - BATCH).type,
                       matrices_of(t, groups)};
}

static tc_contraction plan(const lettered *c, const lettered *a, const lettered *b) {
    if (tc_numel(&a->tensor->type) == 0 || (b->tensor && tc_numel(&b->tensor->type) == 0) ||
        tc_numel(&c->tensor->type) == 0)
        return (tc_contraction){.is_zero = true};
    const group batch = group_of(c, a, true, b, true), rows = group_of(c, a, true, b, false);
    const group inner = group_of(a, b, true, c, false), columns = group_of(c, a, false, b, true);
    const tc_factor result =
        factor_of(c, (group[]){group_of(c, a, false, b, false), batch, rows, columns});
    tc_contraction p = {
        .is_diagonal = tc_numel(&result.terms.type) < tc_numel(&c->tensor->type),
        .factor_count = b->tensor ? 2 : 1,
        .factors = {factor_of(a, (group[]){group_of(a, b, false, c, false), batch, rows, inner})},
        .result = result.terms,
        .product = result.kept};
    if (b->tensor)
        p.factors[1] =
            factor_of(b, (group[]){group_of(b, a, false, c, false), batch, inner, columns});
    const bool is_output = result.matrices.memory && tc_is_contiguous(&result.terms);
    p.matrices = tc_tensor_of(&result.matrices.type, is_output ? c->tensor->memory : NULL);
    p.matrices.offset = is_output ? c->tensor->offset : 0;
    return p;
}

tc_contraction tc_contraction_for(const tc_job *job, int32_t output) {
    const tc_call *call = job->call;
    const tc_equation e = tc_parse_equation(tc_call_attr(call, "equation")->text, job->arena);
    const tc_tensor *const *x = tc_call_list(call, "x")->tensors;
    lettered operands[2] = {0};
    for (int32_t i = 0; i < e.operand_count; i++)
        operands[i] = letter(x[i], e.operands[i]);
    if (strcmp(call->op, "einsum") == 0) {
        const lettered out = letter(job->outputs[output], e.result);
        return plan(&out, &operands[0], &operands[1]);
    }
    const lettered gradient = letter(job->outputs[output], e.operands[output]);
    const lettered out_grad = letter(tc_call_tensor(call, "out_grad"), e.result);
    return plan(&gradient, &out_grad, &operands[1 - output]);
}

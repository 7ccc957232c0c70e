/* What a pass runs, what refuses it, and what it spends (rules A9 to A14). */
#include <tc/graph.h>

#include <tc/vjp.h>

#include <stdio.h>
#include <stdlib.h>

static tc_status cite(tc_error *error, tc_error_kind kind, const char *rule) {
    error->kind = kind;
    snprintf(error->rule, sizeof error->rule, "%s", rule);
    return TC_INVALID;
}

#define refuse(error, kind, rule, ...)                                                             \
    (tc_error_printf(error, __VA_ARGS__), cite(error, kind, rule))

/* ---- Arguments ---- */

static bool has_duplicates(tc_model *model, const tc_tensor *const *tensors, int32_t count) {
    bool found = false;
    for (int32_t i = 0; i < count; i++) {
        found |= model->find(tensors[i])->listed;
        model->find(tensors[i])->listed = true;
    }
    for (int32_t i = 0; i < count; i++)
        model->find(tensors[i])->listed = false;
    return found;
}

static tc_status check_arguments(tc_model *model, tc_plan *plan, tc_error *error) {
    const tc_pass *pass = plan->pass;
    tc_arena *arena = model->history.arena;
    for (int32_t i = 0; i < pass->root_count; i++) {
        const tc_type *root = &pass->roots[i]->type;
        if (pass->seeds[i]->type.dtype != root->dtype)
            return tc_unsupported(error, "seed %d is %s, but its root is %s (rule A9)", i + 1,
                                  tc_type_text(arena, &pass->seeds[i]->type),
                                  tc_type_text(arena, root));
        if (!tc_type_compatible(&pass->seeds[i]->type, root))
            return refuse(error, TC_INVALID_ARGUMENT, "A9", "seed %d is %s, but its root is %s",
                          i + 1, tc_type_text(arena, &pass->seeds[i]->type),
                          tc_type_text(arena, root));
    }
    plan->repeats_root = has_duplicates(model, pass->roots, pass->root_count);
    if (pass->input_count &&
        (plan->repeats_root || has_duplicates(model, pass->inputs, pass->input_count)))
        return refuse(error, TC_ALREADY_EXISTS, "A12", "a root or an input is given twice");
    for (int32_t i = 0; i < pass->input_count; i++)
        if (!model->find(pass->inputs[i])->source.node)
            return refuse(error, TC_FATAL, "A12", "input %d has no node", i + 1);
    return TC_OK;
}

/* ---- Which nodes run ---- */

static void arrive(tc_arena *arena, tc_plan *plan, tc_model_edge edge) {
    tc_model_node *node = edge.node;
    if (!node->visit) {
        tc_visit visit = {node, .reached = TC_NEW(arena, bool, 3 * node->output_count),
                          .gradients = TC_NEW(arena, const tc_tensor *, node->output_count)};
        visit.asked = visit.reached + node->output_count;
        visit.fed = visit.asked + node->output_count;
        node->visit = tc_arena_copy(arena, &visit, sizeof visit);
        TC_PUSH(arena, plan->visits, plan->count, node->visit);
        plan->crosses_inner |= node->inner;
    }
    node->visit->reached[edge.slot] = true;
}

static int younger_first(const void *a, const void *b) {
    return (*(tc_visit *const *)b)->node->number - (*(tc_visit *const *)a)->node->number;
}

static void explore(tc_model *model, tc_plan *plan) {
    for (int32_t i = 0; i < plan->pass->root_count; i++) {
        const tc_model_tensor *root = model->find(plan->pass->roots[i]);
        if (root->stop_gradient)
            continue;
        arrive(model->history.arena, plan, root->source);
        root->source.node->visit->fed[root->source.slot] = true;
    }
    for (int32_t i = 0; i < plan->count; i++) {
        const tc_model_node *node = plan->visits[i]->node;
        for (int32_t j = 0; j < node->edge_count; j++)
            if (node->edges[j].node)
                arrive(model->history.arena, plan, node->edges[j]);
    }
    if (plan->count)
        qsort((void *)plan->visits, (size_t)plan->count, sizeof(tc_visit *), younger_first);
}

bool tc_plan_wants(tc_model_edge edge) {
    return edge.node && (edge.node->visit->runs || edge.node->visit->asked[edge.slot]);
}

static tc_status choose(tc_model *model, tc_plan *plan, tc_error *error) {
    const tc_pass *pass = plan->pass;
    for (int32_t i = 0; i < pass->input_count; i++) {
        const tc_model_tensor *input = model->find(pass->inputs[i]);
        tc_visit *visit = input->stop_gradient ? NULL : input->source.node->visit;
        if (visit && visit->reached[input->source.slot])
            visit->asked[input->source.slot] = true;
        else if (!pass->allow_unused)
            return refuse(error, TC_INVALID_ARGUMENT, "A12", "no root depends on input %d", i + 1);
    }
    for (int32_t i = plan->count - 1; i >= 0; i--) {
        tc_visit *visit = plan->visits[i];
        visit->runs = pass->input_count == 0;
        for (int32_t j = 0; j < visit->node->edge_count; j++)
            visit->runs |= tc_plan_wants(visit->node->edges[j]);
    }
    return TC_OK;
}

/* ---- Which nodes get a gradient: one of create_graph may give an input none (rule A13) ---- */

static bool is_fed(const tc_visit *visit) {
    for (int32_t i = 0; i < visit->node->output_count; i++)
        if (visit->fed[i])
            return true;
    return false;
}

static tc_status pretend_call(tc_derivation *d, tc_call *call, const tc_tensor **outputs) {
    for (int32_t i = 0; i < call->output_count; i++)
        outputs[i] = d->outputs[0];
    return TC_OK;
}

static tc_status pretend_zeros(tc_derivation *d, const tc_tensor *like, const tc_tensor **made) {
    (void)d;
    *made = like;
    return TC_OK;
}

/* Per input: some tensor if the node gives it a gradient, else NULL. */
static const tc_tensor **pretend_to_run(const tc_model_node *node, tc_arena *arena) {
    const tc_tensor **given = TC_NEW(arena, const tc_tensor *, node->output_count);
    bool *wanted = TC_NEW(arena, bool, node->edge_count);
    for (int32_t i = 0; i < node->output_count; i++)
        given[i] = node->visit->fed[i] ? node->outputs[i] : NULL;
    for (int32_t i = 0; i < node->edge_count; i++)
        wanted[i] = node->edges[i].node != NULL;
    tc_derivation d = {arena,  node->call,   node->outputs, given,
                       wanted, pretend_call, pretend_zeros};
    tc_differentiate(&d);
    return d.found;
}

static void feed_next_nodes(const tc_model_node *node) {
    if (!node->call || !is_fed(node->visit))
        return;
    tc_arena scratch = {0};
    const tc_tensor **found = node->inner ? pretend_to_run(node, &scratch) : NULL;
    for (int32_t i = 0; i < node->edge_count; i++)
        if (node->edges[i].node && (!found || found[i]))
            node->edges[i].node->visit->fed[node->edges[i].slot] = true;
    tc_arena_free(&scratch);
}

/* ---- What refuses ---- */

static bool is_called(const tc_visit *visit, const tc_model_hook *hook) {
    return hook->wear != TC_SPENT && (visit->runs || visit->asked[hook->slot]);
}

static tc_status check_hooks(const tc_plan *plan, const tc_visit *visit, tc_error *error) {
    for (const tc_model_hook *hook = visit->node->hooks; hook; hook = hook->next) {
        if (!is_called(visit, hook))
            continue;
        if (hook->wear == TC_MAYBE_SPENT)
            return tc_unsupported(error, "a hook may have removed itself already (rule A14)");
        if (plan->pass->input_count && !visit->node->call)
            return tc_unsupported(error, "grad may or may not call a leaf's hook (rule A12)");
        if (hook->refusal)
            return refuse(error, hook->refusal, "A11", "a hook fails, or changes the type");
    }
    return TC_OK;
}

static tc_status check_node(const tc_plan *plan, const tc_model_node *node, tc_error *error) {
    if (node->leaf && !node->leaf->released && node->leaf->gradient_is_open)
        return tc_unsupported(error, "a refused pass may have changed a gradient that this one "
                                     "adds to; clear it first (rule A14)");
    if (!node->call)
        return TC_OK;
    const tc_op *op = tc_op_find(node->call->op);
    if (node->wear == TC_MAYBE_SPENT)
        return tc_unsupported(error, "an earlier pass may have spent step %d (%s) (rule A14)",
                              node->step + 1, op->name);
    if (node->wear == TC_SPENT)
        return refuse(error, TC_FATAL, "A10",
                      "an earlier pass went through step %d (%s) without \"retain_graph\"",
                      node->step + 1, op->name);
    for (int32_t i = 0; i < node->saved_count; i++)
        if (node->saved[i].elements && node->saved[i].elements->version != node->saved[i].version)
            return refuse(error, TC_PERMISSION_DENIED, "A8",
                          "a tensor that step %d (%s) saved was overwritten", node->step + 1,
                          op->name);
    if (plan->pass->create_graph && !tc_op_has_second_derivative(op))
        return refuse(error, TC_UNAVAILABLE, "A13", "%s has no second derivative", op->name);
    return TC_OK;
}

/* Which of two refusals comes first is open, so their classes must agree. */
static tc_status merge(tc_status so_far, tc_error *error, tc_status status, const tc_error *found) {
    if (status == TC_OK || so_far == TC_UNSUPPORTED)
        return so_far;
    if (so_far == TC_INVALID && status == TC_INVALID && error->kind != found->kind)
        return tc_unsupported(error, "it may be refused with %s or with %s (rule A9)",
                              tc_error_kind_name(error->kind), tc_error_kind_name(found->kind));
    *error = *found;
    return status;
}

static tc_status find_refusals(const tc_plan *plan, tc_error *error) {
    tc_status status = TC_OK;
    tc_error found;
    for (int32_t i = 0; i < plan->count; i++) {
        tc_visit *visit = plan->visits[i];
        if (!visit->blocked) {
            tc_status hooks = check_hooks(plan, visit, &found);
            status = merge(status, error, hooks, &found);
            tc_status node = visit->runs ? check_node(plan, visit->node, &found) : TC_OK;
            status = merge(status, error, node, &found);
            visit->refuses = hooks != TC_OK || node != TC_OK;
        }
        if (visit->refuses && !is_fed(visit))
            status = tc_unsupported(error, "a node that would refuse it gets no gradient, and so "
                                           "may not run (rule A13)");
        feed_next_nodes(visit->node);
        if (!visit->blocked && !visit->refuses)
            continue;
        for (int32_t j = 0; j < visit->node->edge_count; j++)
            if (visit->node->edges[j].node)
                visit->node->edges[j].node->visit->blocked = true;
    }
    return status;
}

tc_status tc_plan_pass(tc_model *model, const tc_pass *pass, tc_plan *plan, tc_error *error) {
    *plan = (tc_plan){pass};
    TC_TRY(check_arguments(model, plan, error));
    explore(model, plan);
    tc_status status = choose(model, plan, error);
    for (int32_t i = 0; i < plan->count && status != TC_OK; i++)
        plan->visits[i]->blocked = true;
    TC_TRY(status);
    TC_TRY(find_refusals(plan, error));
    model->recording = pass->create_graph ? TC_NEW(model->history.arena, tc_life, 1) : NULL;
    return TC_OK;
}

/* ---- What is spent ---- */

static void spend(tc_model *model, tc_link *link, tc_wear *wear, bool surely) {
    (surely ? tc_cut : tc_loosen)(&model->history, link);
    if (*wear != TC_SPENT)
        *wear = surely ? TC_SPENT : TC_MAYBE_SPENT;
}

static void spend_hooks(tc_model *model, const tc_visit *visit, bool surely) {
    tc_model_node *node = visit->node;
    node->last_hook = NULL;
    for (tc_model_hook **at = &node->hooks, *hook; (hook = *at);) {
        if (hook->once && is_called(visit, hook))
            spend(model, hook->link, &hook->wear, surely);
        if (hook->wear == TC_SPENT) {
            *at = hook->next;
        } else {
            node->last_hook = hook;
            at = &hook->next;
        }
    }
}

/* Rule A17. */
static void keep_all_reached(tc_model *model, const tc_plan *plan) {
    tc_history *history = &model->history;
    for (int32_t i = 0; i < plan->pass->root_count; i++) {
        const tc_model_tensor *seed = model->find(plan->pass->seeds[i]);
        tc_keep(history, model->recording, &seed->elements->life, TC_LOOSE);
        if (seed->source.node)
            tc_keep(history, model->recording, &seed->source.node->life, TC_LOOSE);
    }
    for (int32_t i = 0; i < plan->count; i++) {
        tc_model_node *node = plan->visits[i]->node;
        tc_keep(history, model->recording, &node->life, TC_LOOSE);
        for (int32_t j = 0; j < node->saved_count; j++)
            tc_keep(history, model->recording, node->saved[j].kept, TC_LOOSE);
    }
}

/* The leaf holds its old gradient, or one that the refused pass has left behind. */
static void open_gradient(tc_model *model, tc_model_tensor *leaf, tc_life *left) {
    tc_history *history = &model->history;
    tc_life *either = TC_NEW(history->arena, tc_life, 1);
    tc_keep(history, either, left, TC_LOOSE);
    if (leaf->gradient)
        tc_keep(history, either, &model->find(leaf->gradient)->elements->life, TC_LOOSE);
    tc_cut(history, leaf->gradient_link);
    leaf->gradient_link = tc_keep(history, &leaf->life, either, TC_LOOSE);
    leaf->gradient_is_open = true;
}

tc_life *tc_finish_pass(tc_model *model, const tc_plan *plan, bool refused) {
    tc_life *left = refused ? TC_NEW(model->history.arena, tc_life, 1) : model->recording;
    if (model->recording)
        keep_all_reached(model, plan);
    model->recording = NULL;
    /* A seed that reaches a leaf unchanged may be its gradient now. */
    for (int32_t i = 0; i < plan->pass->root_count && refused; i++)
        tc_keep(&model->history, left, &model->find(plan->pass->seeds[i])->elements->life,
                TC_LOOSE);
    for (int32_t i = 0; i < plan->count; i++) {
        const tc_visit *visit = plan->visits[i];
        tc_model_node *node = visit->node;
        node->visit = NULL;
        if (visit->blocked)
            continue;
        spend_hooks(model, visit, !refused);
        if (!visit->runs || visit->refuses)
            continue;
        if (refused && node->leaf && !node->leaf->released)
            open_gradient(model, node->leaf, left);
        if (plan->pass->retain_graph || !node->call)
            continue;
        bool surely = !refused && !plan->crosses_inner;
        spend(model, NULL, &node->wear, surely);
        for (int32_t j = 0; j < node->saved_count; j++)
            spend(model, node->saved[j].link, &node->wear, surely);
    }
    return left;
}

/* What no case can ask of the autograd engine: a small stack, hooks that remove others, and the
 * forms of all ops. */
#include "../autograd/forms.h"
#include "scalars.h"

#include <pthread.h>

enum { CHAIN = 1000000, STACK_BYTES = 128 * 1024 };

/* y = y·1 + x, over and over. */
static void *run_chain(void *unused) {
    const tc_tensor *x = tc_leaf(2, false);
    const tc_tensor *one = tc_leaf(1, true);
    const tc_tensor *y = tc_sdk_retain(x);
    for (int i = 0; i < CHAIN; i++) {
        const tc_tensor *next = i % 2 ? tc_binary("add", y, x) : tc_binary("multiply", y, one);
        tc_let_go(y);
        y = next;
    }
    tc_let_go(one);
    ck_assert_int_eq(tc_live_nodes(), CHAIN + 1);
    tc_backward_from(y, false);
    ck_assert_double_eq(tc_gradient_of(x), 0.5 * CHAIN + 1);
    ck_assert_int_eq(tc_live_tensors(), 3); /* x, its gradient and y */
    tc_let_go(x);
    tc_let_go(y);
    return unused;
}

START_TEST(a_million_nodes_run_and_die_on_a_small_stack)
{
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    ck_assert_int_eq(pthread_attr_setstacksize(&small, STACK_BYTES), 0);
    ck_assert_int_eq(pthread_create(&thread, &small, run_chain, NULL), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&small);
    ck_assert_int_eq(tc_live_nodes(), 0);
    ck_assert_int_eq(tc_live_tensors(), 0);
}
END_TEST

typedef struct counted_hook {
    tc_hook hook;
    void *token;
    struct counted_hook *victim; /* which it removes when it is first called */
    int calls, drops;
} counted_hook;

static tc_status call(const tc_hook *hook, const tc_tensor *gradient, const tc_tensor **replacement,
                      tc_error *error) {
    (void)gradient, (void)replacement;
    counted_hook *counted = (counted_hook *)hook;
    if (counted->calls++ == 0 && counted->victim)
        TC_TRY(tc_sdk_autograd.remove_hook(&tc_scalars, counted->victim->token, error));
    ck_assert_int_eq(counted->drops, 0);
    return TC_OK;
}

static void drop(const tc_hook *hook) {
    ((counted_hook *)hook)->drops++;
}

START_TEST(a_hook_may_remove_an_earlier_one_itself_or_a_later_one)
{
    enum { HOOKS = 3, REMOVER = 1 };
    counted_hook hooks[HOOKS] = {[REMOVER].victim = &hooks[_i]};
    const tc_tensor *x = tc_leaf(2, false);
    tc_error error;
    for (counted_hook *at = hooks; at < hooks + HOOKS; at++) {
        at->hook = (tc_hook){sizeof(tc_hook), call, drop};
        ck_assert_int_eq(tc_sdk_autograd.add_hook(&tc_scalars, x, &at->hook, &at->token, &error),
                         TC_OK);
    }
    tc_backward_from(x, false);
    tc_backward_from(x, false);
    for (int i = 0; i < HOOKS; i++) {
        ck_assert_int_eq(hooks[i].calls, i == _i ? i <= REMOVER : 2);
        ck_assert_int_eq(hooks[i].drops, i == _i);
    }
    tc_let_go(x);
    for (int i = 0; i < HOOKS; i++)
        ck_assert_int_eq(hooks[i].drops, 1);
}
END_TEST

START_TEST(a_name_is_read_anew_at_an_old_address)
{
    char name[] = "sin";
    ck_assert_ptr_eq(tc_form_of(name)->op, tc_op_find("sin"));
    memcpy(name, "cos", sizeof name);
    ck_assert_ptr_eq(tc_form_of(name)->op, tc_op_find("cos"));
    name[0] = '?';
    ck_assert_ptr_null(tc_form_of(name));
}
END_TEST

/* The name that a VJP rule gives to a source of a wiring. */
static const char *source_name(const tc_op *op, int source, tc_arena *arena) {
    for (const tc_port *port = op->inputs; port->name; port++)
        if (source-- == 0)
            return port->name;
    for (int round = 0; round < 2; round++)
        for (const tc_port *port = op->outputs; port->name; port++)
            if (source-- == 0)
                return tc_format(arena, "%s%s", port->name, round ? "_grad" : "");
    return "no source";
}

START_TEST(every_wiring_joins_ports_of_one_name)
{
    tc_arena arena = {0};
    for (size_t i = 0; i < tc_op_count(); i++) {
        const tc_op *op = tc_op_at(i);
        const tc_wiring *wiring = &tc_form_of(op->name)->wiring;
        for (int32_t j = 0; j < wiring->input_count; j++)
            ck_assert_str_eq(source_name(op, wiring->sources[j], &arena),
                             wiring->form->op->inputs[j].name);
        for (int32_t j = 0; j < wiring->output_count; j++)
            ck_assert_str_eq(tc_format(&arena, "%s_grad", op->inputs[wiring->targets[j]].name),
                             wiring->form->op->outputs[j].name);
    }
    ck_assert_ptr_nonnull(tc_form_of("multiply")->wiring.form);
    ck_assert_ptr_null(tc_form_of("concat")->wiring.form);
    tc_arena_free(&arena);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_test(tests, a_million_nodes_run_and_die_on_a_small_stack);
    tcase_add_loop_test(tests, a_hook_may_remove_an_earlier_one_itself_or_a_later_one, 0, 3);
    tcase_add_test(tests, a_name_is_read_anew_at_an_old_address);
    tcase_add_test(tests, every_wiring_joins_ports_of_one_name);
}

/* Handles in several threads. `./build.sh sanitize` also runs this under ThreadSanitizer. */
#include "scalars.h"

#include <pthread.h>

enum { THREADS = 4, TERMS = 32, ROUNDS = 100, LAPS = 20 };

/* The handles that one thread is given, and releases. */
typedef struct share {
    pthread_t thread;
    pthread_barrier_t *start;
    const tc_tensor *root, *x;
    const tc_tensor *factors[TERMS / THREADS]; /* the last handles to these leaves */
    int misread;
} share;

/* Follows each node's first edge to its end, and gives the number of nodes on the way. */
static int walk(const tc_tensor *root) {
    tc_grad_node *node;
    tc_error error;
    int length = 0;
    for (tc_sdk_autograd.grad_fn(&tc_scalars, root, &node, &error); node; length++) {
        tc_grad_node *next[2] = {0};
        tc_sdk_autograd.next_functions(&tc_scalars, node, next, &error);
        tc_sdk_autograd.release_node(&tc_scalars, node);
        node = tc_sdk_retain_node(next[0]);
        tc_sdk_autograd.release_node(&tc_scalars, next[0]);
        tc_sdk_autograd.release_node(&tc_scalars, next[1]);
    }
    return length;
}

static void *use_and_release(void *context) {
    share *mine = context;
    pthread_barrier_wait(mine->start);
    for (int lap = 0; lap < LAPS; lap++) {
        const tc_tensor *x = tc_sdk_retain(mine->x);
        mine->misread += tc_scalar_of(x) != 2 || walk(mine->root) != TERMS + 1;
        tc_let_go(x);
        if (lap < TERMS / THREADS)
            tc_let_go(mine->factors[lap]);
    }
    tc_let_go(mine->x);
    tc_let_go(mine->root);
    return NULL;
}

/* x + Σ x·factor, with the factors 1 to TERMS dealt out among the threads. */
static const tc_tensor *build(const tc_tensor *x, share *shares) {
    const tc_tensor *sum = tc_sdk_retain(x);
    for (int i = 0; i < TERMS; i++) {
        const tc_tensor *factor = shares[i % THREADS].factors[i / THREADS] = tc_leaf(i + 1, false);
        const tc_tensor *term = tc_binary("multiply", x, factor);
        const tc_tensor *more = tc_binary("add", sum, term);
        tc_let_go(term);
        tc_let_go(sum);
        sum = more;
    }
    return sum;
}

/* Any thread may turn out to hold the last handle. */
static void run_round(int passes) {
    share shares[THREADS] = {0};
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS + 1);
    const tc_tensor *x = tc_leaf(2, false);
    const tc_tensor *root = build(x, shares);
    for (share *at = shares; at < shares + THREADS; at++) {
        at->start = &start;
        at->root = tc_sdk_retain(root);
        at->x = tc_sdk_retain(x);
        ck_assert_int_eq(pthread_create(&at->thread, NULL, use_and_release, at), 0);
    }
    pthread_barrier_wait(&start);
    for (int left = passes; left > 0; left--)
        tc_backward_from(root, left > 1);
    if (passes)
        ck_assert_double_eq(tc_gradient_of(x), passes * (1 + 0.5 * TERMS * (TERMS + 1)));
    tc_let_go(x);
    tc_let_go(root);
    for (share *at = shares; at < shares + THREADS; at++) {
        pthread_join(at->thread, NULL);
        ck_assert_int_eq(at->misread, 0);
    }
    pthread_barrier_destroy(&start);
    ck_assert_int_eq(tc_live_nodes(), 0);
    ck_assert_int_eq(tc_live_tensors(), 0);
}

START_TEST(handles_are_retained_and_released_in_many_threads)
{
    for (int round = 0; round < ROUNDS; round++)
        run_round(0);
}
END_TEST

START_TEST(leaves_die_in_other_threads_while_passes_run)
{
    for (int round = 0; round < ROUNDS; round++)
        run_round(3);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_test(tests, handles_are_retained_and_released_in_many_threads);
    tcase_add_test(tests, leaves_die_in_other_threads_while_passes_run);
}

/* What this backend promises beyond the spec, and so what the suite cannot see. */
#include "cpu.h"
#include "host.h"

#include <float.h>
#include <math.h>
#include <tc/sdk.h>
#include <tc/test.h>

static const char *const bad_options[][3] = {
    {"thread", "2", "no option \"thread\""},  {"threads", "0", "from 1 to 1024"},
    {"threads", "1025", "from 1 to 1024"},    {"threads", "2x", "\"2x\""},
    {"threads", "", "from 1 to 1024"},        {"isa", "mmx", "baseline"},
    {"cache_mib", "-1", "from 0 to 1048576"}, {"cache_mib", "", "from 0 to 1048576"},
};

START_TEST(refuses_a_bad_option)
{
    const tc_backend *backend;
    tc_error error = {0};
    ck_assert_int_eq(test_open(bad_options[_i][0], bad_options[_i][1], &backend, &error),
                     TC_FAILED);
    ck_assert_contains(error.message, bad_options[_i][2]);
}
END_TEST

START_TEST(names_the_isa_that_it_uses)
{
    const tc_omp_simd *isas[TC_OMP_MAX_ISAS];
    for (int i = tc_omp_usable_isas(isas) - 1; i >= 0; i--) {
        const tc_backend *backend;
        ck_assert_int_eq(test_open("isa", isas[i]->name, &backend, &(tc_error){0}), TC_OK);
        ck_assert_contains(backend->device, isas[i]->name);
        backend->close(backend->context);
    }
}
END_TEST

START_TEST(has_a_kernel_for_the_whole_catalogue)
{
    const tc_backend *backend;
    ck_assert_int_eq(test_open("threads", "1", &backend, &(tc_error){0}), TC_OK);
    const tc_sdk *sdk = backend->context;
    for (size_t i = 0; i < tc_op_count(); i++) {
        tc_dtypes missing = tc_op_at(i)->dtypes;
        for (const tc_kernel *const *table = sdk->kernels; *table; table++)
            for (const tc_kernel *kernel = *table; kernel->op; kernel++)
                missing &= strcmp(kernel->op, tc_op_at(i)->name) == 0 ? ~kernel->dtypes : ~0u;
        ck_assert_msg(!missing, "%s lacks the dtypes %#x", tc_op_at(i)->name, missing);
    }
    backend->close(backend->context);
}
END_TEST

START_TEST(sums_alike_on_any_number_of_threads)
{
    tc_tensor *x = test_tensor((tc_type){TC_FLOAT32, 3, {700, 3, 500}});
    float *data = x->memory;
    for (int64_t i = 0; i < tc_numel(&x->type); i++)
        data[i] = (float)sin((double)i);
    tc_call *call = test_call("sum", x, NULL);
    int64_t axes[3];
    int32_t count = 0;
    for (int axis = 0; axis < 3; axis++)
        if (_i >> axis & 1)
            axes[count++] = axis;
    tc_attr_set_ints(tc_call_edit_attr(call, "axis"), &test_arena, axes, count);
    const tc_tensor *alone = test_run("threads", "1", call);
    const tc_tensor *shared = test_run("threads", "5", call);
    ck_assert_mem_eq(alone->memory, shared->memory, tc_bytes(&alone->type));
}
END_TEST

/* The last 2e-6 before the overflow, where SLEEF 3.5 gives Inf. */
START_TEST(exp_is_finite_up_to_its_overflow)
{
    enum { COUNT = 1000 };
    tc_tensor *x = test_tensor((tc_type){TC_FLOAT64, 1, {COUNT}});
    double *data = x->memory;
    for (int i = 0; i < COUNT; i++)
        data[i] = 0x1.62e42fefa39efp+9 - i * 2e-9;
    const tc_omp_simd *isas[TC_OMP_MAX_ISAS];
    for (int isa = tc_omp_usable_isas(isas) - 1; isa >= 0; isa--) {
        const double *out = test_run("isa", isas[isa]->name, test_call("exp", x, NULL))->memory;
        for (int i = 0; i < COUNT; i++)
            ck_assert_ldouble_le(fabsl(out[i] - expl(data[i])), 3 * 0x1p971L);
    }
}
END_TEST

START_TEST(keeps_an_overflow_in_its_own_part_of_a_complex_product)
{
    tc_tensor *x = test_tensor((tc_type){TC_COMPLEX64, 1, {2}}), *y = test_tensor(x->type);
    memcpy(x->memory, (float[]){1, FLT_MAX, 2, FLT_MAX}, tc_bytes(&x->type));
    memcpy(y->memory, (float[]){1, 0, 1, 0}, tc_bytes(&y->type));
    const float *out = test_run("threads", "1", test_call("matmul", x, y))->memory;
    ck_assert_float_eq(out[0], 3);
    ck_assert_float_eq(out[1], INFINITY);
}
END_TEST

static const tc_tensor *reshaped(const tc_tensor *x, const int64_t *shape, int32_t rank) {
    tc_call *call = test_call("reshape", x, NULL);
    tc_attr_set_ints(tc_call_edit_attr(call, "shape"), &test_arena, shape, rank);
    return test_run("threads", "1", call);
}

START_TEST(reshape_copies_only_across_a_gap)
{
    tc_tensor *x = test_tensor((tc_type){TC_INT32, 2, {4, 8}});
    ck_assert_ptr_eq(reshaped(x, (int64_t[]){32}, 1)->memory, x->memory);
    x->type.shape[1] = 6;
    const tc_tensor *view = reshaped(x, (int64_t[]){2, 2, 3, 2}, 4);
    ck_assert_ptr_eq(view->memory, x->memory);
    ck_assert_mem_eq(view->strides, ((int64_t[]){16, 8, 2, 1}), 4 * sizeof(int64_t));
    ck_assert_ptr_ne(reshaped(x, (int64_t[]){24}, 1)->memory, x->memory);
}
END_TEST

static void free_arena(void) {
    tc_arena_free(&test_arena);
}

void tc_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, free_arena);
    tcase_add_loop_test(tests, refuses_a_bad_option, 0, TC_COUNT(bad_options));
    tcase_add_test(tests, names_the_isa_that_it_uses);
    tcase_add_test(tests, has_a_kernel_for_the_whole_catalogue);
    tcase_add_loop_test(tests, sums_alike_on_any_number_of_threads, 1, 8);
    tcase_add_test(tests, exp_is_finite_up_to_its_overflow);
    tcase_add_test(tests, keeps_an_overflow_in_its_own_part_of_a_complex_product);
    tcase_add_test(tests, reshape_copies_only_across_a_gap);
}

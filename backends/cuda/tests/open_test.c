/* Opening the module at MODULE, and what it then says that it can do. */
#include <tc/catalogue.h>
#include <tc/test.h>

#include <dlfcn.h>
#include <stdlib.h>

static const tc_backend *backend;
static tc_error error;

static tc_status open_with(const char *key, const char *value) {
    static tc_option option;
    static tc_setup setup = {
        .size = sizeof setup, .abi_version = TC_ABI_VERSION, .options = &option};
    option = (tc_option){key, value};
    setup.option_count = 1;
    void *module = dlopen(MODULE, RTLD_NOW);
    ck_assert_msg(module, "%s", dlerror());
    return ((tc_backend_opener)dlsym(module, "tc_backend_open"))(&setup, &backend, &error);
}

START_TEST(bad_options_are_refused_by_name)
{
    ck_assert_int_eq(open_with("devise", "0"), TC_FAILED);
    ck_assert_contains(error.message, "no option \"devise\"");
    const char *values[] = {"", "-1", "0x", "1.5", "99999999999"};
    for (size_t i = 0; i < TC_COUNT(values); i++) {
        ck_assert_int_eq(open_with("device", values[i]), TC_FAILED);
        ck_assert_contains(error.message, "not a whole number");
    }
}
END_TEST

#if SIMULATED
START_TEST(the_simulator_says_what_it_is)
{
    ck_assert_int_eq(open_with("device", "1"), TC_FAILED);
    ck_assert_contains(error.message, "this machine has 1");
    ck_assert_int_eq(open_with("seed", "7"), TC_OK);
    ck_assert_str_eq(backend->name, "cuda-sim");
    ck_assert(backend->flags & TC_SIMULATED);
    ck_assert_int_eq(backend->profile, TC_PROFILE_PRECISE);
}
END_TEST

START_TEST(every_op_but_the_compositions_has_a_kernel_in_every_dtype)
{
    ck_assert_int_eq(open_with("device", "0"), TC_OK);
    for (size_t i = 0; i < tc_op_count(); i++) {
        const tc_op *op = tc_op_at(i);
        for (int dtype = 0; dtype < TC_DTYPE_COUNT && !op->compose; dtype++) {
            if (!(op->dtypes & TC_ONLY(dtype)))
                continue;
            tc_arena arena = {0};
            tc_call *call = tc_call_new(&arena, op);
            tc_tensor x = tc_tensor_of(&(tc_type){dtype, 1, {1}}, NULL);
            for (const tc_port *port = op->inputs; port->name; port++)
                tc_call_set_tensor(call, &arena, port->name, &x);
            if (tc_attr_index(op, "dtype") >= 0)
                tc_attr_set_int(tc_call_edit_attr(call, "dtype"), &arena, TC_ATTR_DTYPE, dtype);
            tc_call_set_outputs(call, &arena, 1);
            ck_assert_msg(backend->supports(backend->context, call, &error) == TC_OK, "%s",
                          error.message);
            tc_arena_free(&arena);
        }
    }
}
END_TEST
#else
START_TEST(without_a_gpu_it_points_to_the_simulator)
{
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    ck_assert_int_eq(open_with("device", "0"), TC_FAILED);
    ck_assert_contains(error.message, "no GPU can be used");
    ck_assert_contains(error.message, "--backend cuda-sim");
}
END_TEST
#endif

void tc_add_tests(TCase *tests) {
    tcase_add_test(tests, bad_options_are_refused_by_name);
#if SIMULATED
    tcase_add_test(tests, the_simulator_says_what_it_is);
    tcase_add_test(tests, every_op_but_the_compositions_has_a_kernel_in_every_dtype);
#else
    tcase_add_test(tests, without_a_gpu_it_points_to_the_simulator);
#endif
}

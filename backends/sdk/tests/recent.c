/* A call that differs from a remembered one in any one way is verified for itself. */
#include "../src/recent.h"

#include <tc/catalogue.h>
#include <tc/test.h>

enum { FLOAT_KERNEL, OTHER_KERNEL };

static const tc_kernel kernels[] = {{"concat", TC_ONLY(TC_FLOAT32)},
                                    {"concat", TC_ALL_DTYPES},
                                    {"add", TC_ALL_DTYPES},
                                    {"gaussian", TC_ALL_DTYPES},
                                    {"dropout", TC_ALL_DTYPES},
                                    {"sum", TC_ALL_DTYPES},
                                    {"full_batch_size_like", TC_ALL_DTYPES},
                                    {0}};
static tc_sdk sdk = {.kernels = (const tc_kernel *const[]){kernels, NULL}};
static tc_arena arena;
static const tc_kernel *chosen;

static tc_tensor *matrix(tc_dtype dtype, int64_t rows, int64_t cols) {
    tc_tensor *tensor = TC_NEW(&arena, tc_tensor, 1);
    tc_tensor_init(tensor, &(tc_type){dtype, 2, {rows, cols}}, NULL);
    return tensor;
}

static tc_call *call_on(const char *op, const char *input, const tc_tensor *x, int32_t outputs) {
    tc_call *call = tc_call_new(&arena, tc_op_find(op));
    tc_call_set_tensor(call, &arena, input, x);
    tc_call_set_outputs(call, &arena, outputs);
    return call;
}

/* The type of the first output, or "refused". A second try must give the same. */
static const char *outcome(const tc_call *call) {
    const char *texts[2];
    for (int i = 0; i < 2; i++) {
        tc_job job = {call, .arena = &arena, .error = &(tc_error){0}};
        bool admitted = tc_admit(&sdk, tc_op_find(call->op), &job, &chosen) == TC_OK;
        texts[i] = admitted ? tc_type_text(&arena, job.types) : "refused";
    }
    ck_assert_str_eq(texts[1], texts[0]);
    return texts[0];
}

static const char *concat_of(int32_t count, tc_dtype dtype, int64_t last_rows) {
    const tc_tensor **list = TC_NEW(&arena, const tc_tensor *, count);
    for (int32_t i = 0; i < count; i++)
        list[i] = matrix(dtype, i + 1 < count ? 1 : last_rows, 3);
    tc_call *call = call_on("concat", "x", list[0], 1);
    tc_call_set_list(call, &arena, "x", list, count);
    return outcome(call);
}

/* More calls than there are places, and lists on both sides of the longest signature. */
START_TEST(tells_inputs_apart)
{
    for (int32_t count = 1; count < 30; count++) {
        for (int32_t rows = 1; rows < 10; rows++) {
            const char *shape = tc_format(&arena, "[%d,3]", count - 1 + rows);
            ck_assert_str_eq(concat_of(count, TC_FLOAT32, rows),
                             tc_format(&arena, "float32%s", shape));
            ck_assert_ptr_eq(chosen, &kernels[FLOAT_KERNEL]);
            ck_assert_str_eq(concat_of(count, TC_INT8, rows), tc_format(&arena, "int8%s", shape));
            ck_assert_ptr_eq(chosen, &kernels[OTHER_KERNEL]);
        }
    }
}
END_TEST

START_TEST(tells_attributes_apart)
{
    tc_call *sum = call_on("sum", "x", matrix(TC_FLOAT32, 2, 3), 1);
    static const char *const by_axis[] = {"float32[3]", "float32[2]", "refused"};
    for (int64_t axis = 0; axis < 3; axis++) {
        tc_attr_set_ints(tc_call_edit_attr(sum, "axis"), &arena, &axis, 1);
        ck_assert_str_eq(outcome(sum), by_axis[axis]);
    }

    tc_call *gaussian = tc_call_new(&arena, tc_op_find("gaussian"));
    tc_call_set_outputs(gaussian, &arena, 1);
    tc_attr_set_ints(tc_call_edit_attr(gaussian, "shape"), &arena, &(int64_t){4}, 1);
    ck_assert_str_eq(outcome(gaussian), "float32[4]");
    tc_attr_set_real(tc_call_edit_attr(gaussian, "std"), -1);
    ck_assert_str_eq(outcome(gaussian), "refused");

    tc_call *dropout = call_on("dropout", "x", matrix(TC_FLOAT32, 2, 3), 2);
    ck_assert_str_eq(outcome(dropout), "float32[2,3]");
    tc_call_edit_attr(dropout, "mode")->text = "no such mode";
    ck_assert_str_eq(outcome(dropout), "refused");
}
END_TEST

START_TEST(tells_forms_apart)
{
    tc_call *add = call_on("add", "x", matrix(TC_FLOAT32, 1, 3), 1);
    tc_call_set_tensor(add, &arena, "y", matrix(TC_FLOAT32, 2, 3));
    ck_assert_str_eq(outcome(add), "float32[2,3]");
    add->inplace = true;
    ck_assert_str_eq(outcome(add), "refused");
    add->inplace = false;
    tc_call_set_outputs(add, &arena, 2);
    ck_assert_str_eq(outcome(add), "refused");
}
END_TEST

START_TEST(tells_lods_apart)
{
    tc_tensor *input = matrix(TC_FLOAT32, 5, 3);
    tc_call *fill = call_on("full_batch_size_like", "input", input, 1);
    tc_attr_set_ints(tc_call_edit_attr(fill, "shape"), &arena, (int64_t[]){1, 7}, 2);
    tc_attr_set_int(tc_call_edit_attr(fill, "dtype"), &arena, TC_ATTR_DTYPE, TC_FLOAT32);
    ck_assert_str_eq(outcome(fill), "float32[5,7]");
    input->lod = (int64_t[]){0, 2, 5};
    input->lod_count = 3;
    ck_assert_str_eq(outcome(fill), "float32[2,7]");
}
END_TEST

static void free_arena(void) {
    tc_arena_free(&arena);
}

void tc_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, free_arena);
    tcase_add_test(tests, tells_inputs_apart);
    tcase_add_test(tests, tells_attributes_apart);
    tcase_add_test(tests, tells_forms_apart);
    tcase_add_test(tests, tells_lods_apart);
}

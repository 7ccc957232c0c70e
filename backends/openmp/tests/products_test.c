/* Products and convolutions large enough for oneDNN, in more forms than the reference has time for.
 * Sums of whole numbers are exact, so each must equal the same call in float64, which goes to BLAS
 * as the suite's small cases do. */
#include "host.h"
#include "simd/simd.h"

#include <math.h>
#include <tc/test.h>

static const tc_dtype dtypes[] = {TC_FLOAT32, TC_BFLOAT16, TC_FLOAT16};

/* Of the first operand, on either side of the guard. */
static const double last_elements[] = {1, INFINITY};

enum { VARIANTS = TC_COUNT(dtypes) * TC_COUNT(last_elements), MAX_OPERANDS = 3 };

typedef struct form {
    const char *op;
    int64_t shapes[MAX_OPERANDS][TC_MAX_RANK]; /* each up to its first 0 */
    const char *flag;                          /* an attribute to set */
    int64_t strides[3], dilations[3], paddings[6], groups;
    bool channels_last;
} form;

/* Of a gradient op the last output is compared: that of y, or of the filter. */
static const form forms[] = {
    {"matmul", .shapes = {{131, 261}, {261, 125}}},
    {"matmul", .shapes = {{3, 67, 329}, {3, 65, 329}}, .flag = "transpose_y"},
    {"matmul", .shapes = {{329, 67}, {3, 329, 65}}, .flag = "transpose_x"},
    {"matmul", .shapes = {{3, 329, 67}, {329, 65}}, .flag = "transpose_x"},
    {"matmul", .shapes = {{3, 2, 33, 329}, {3, 1, 329, 67}}},
    {"matmul", .shapes = {{2, 1, 33, 329}, {3, 329, 67}}},
    {"matmul", .shapes = {{9, 20001}, {20001, 25}}},
    {"matmul_grad", .shapes = {{3, 87, 131}, {131, 125}, {3, 87, 125}}},
    {"conv2d", .shapes = {{6, 6, 171, 171}, {4, 6, 1, 2}}},
    {"conv2d", .shapes = {{3, 6, 245, 245}, {4, 6, 1, 2}}},
    {"conv2d", .shapes = {{3, 66, 18, 19}, {65, 66, 1, 1}}},
    {"conv2d", .shapes = {{2, 34, 27, 18}, {33, 34, 3, 3}}, .strides = {2, 1}, .dilations = {1, 2},
     .paddings = {1, 0, 2, 1}},
    {"conv2d", .shapes = {{2, 15, 15, 68}, {66, 34, 3, 2}}, .groups = 2, .channels_last = true},
    {"conv2d", .shapes = {{2, 67, 63, 65}, {67, 1, 3, 3}}, .groups = 67},
    {"conv3d", .shapes = {{1, 34, 6, 7, 9}, {35, 34, 2, 3, 3}}, .paddings = {0, 0, 1, 1, 0, 0}},
    {"conv2d_transpose", .shapes = {{2, 34, 14, 15}, {34, 35, 3, 3}}, .strides = {2, 2}},
    {"conv2d_transpose", .shapes = {{6, 4, 171, 171}, {4, 5, 1, 2}}},
    {"conv2d_grad", .shapes = {{2, 16, 17, 35}, {33, 35, 3, 3}, {2, 14, 15, 33}},
     .channels_last = true},
    {"conv2d_grad", .shapes = {{3, 67, 18, 19}, {65, 67, 1, 1}, {3, 65, 18, 19}}},
    /* oneDNN 2.6 gets these wrong in bfloat16. */
    {"conv2d", .shapes = {{1, 10, 15, 127}, {63, 127, 7, 6}}, .strides = {3, 1},
     .paddings = {3, 3, 3, 3}, .channels_last = true},
    {"conv2d_grad", .shapes = {{3, 53, 44, 2}, {155, 53, 2, 2}, {3, 155, 44, 1}}, .strides = {1, 4},
     .paddings = {0, 1, 1, 0}},
    {"conv2d_grad", .shapes = {{2, 64, 59, 2}, {80, 64, 6, 4}, {2, 80, 60, 1}}, .strides = {1, 3},
     .paddings = {3, 3, 2, 2}},
};

static const tc_tensor *cast(const tc_tensor *x, tc_dtype dtype) {
    if (x->type.dtype == dtype)
        return x;
    tc_type type = x->type;
    type.dtype = dtype;
    tc_tensor *result = test_tensor(type);
    const size_t padded =
        tc_bytes(&type) + sizeof(double); /* with NaN, to show a read past the end */
    result->memory = memset(tc_arena_alloc(&test_arena, padded), 0xff, padded);
    tc_omp_baseline.convert(tc_numel(&type), dtype, result->memory, x->type.dtype, x->memory);
    return result;
}

/* From -2 to 5, so that sums grow past what a 16-bit float can count. */
static const tc_tensor *whole_numbers(const int64_t *shape, double last) {
    tc_type type = {.dtype = TC_FLOAT64};
    for (; shape[type.rank]; type.rank++)
        type.shape[type.rank] = shape[type.rank];
    tc_tensor *x = test_tensor(type);
    double *data = x->memory;
    const int64_t count = tc_numel(&type);
    uint64_t state = count;
    for (int64_t i = 0; i < count; i++) {
        state = state * 6364136223846793005u + 1;
        data[i] = (double)(state >> 61) - 2;
    }
    data[count - 1] = last;
    return x;
}

static void set_windows(tc_call *call, const form *f, int axes) {
    if (f->strides[0])
        tc_attr_set_ints(tc_call_edit_attr(call, "strides"), &test_arena, f->strides, axes);
    if (f->dilations[0])
        tc_attr_set_ints(tc_call_edit_attr(call, "dilations"), &test_arena, f->dilations, axes);
    tc_attr_set_ints(tc_call_edit_attr(call, "paddings"), &test_arena, f->paddings, 2 * axes);
    if (f->groups)
        tc_attr_set_int(tc_call_edit_attr(call, "groups"), &test_arena, TC_ATTR_INT, f->groups);
    if (f->channels_last)
        tc_call_edit_attr(call, "data_format")->text = "NHWC";
}

static const tc_tensor *run(const form *f, tc_dtype dtype, double last) {
    tc_call *call = tc_call_new(&test_arena, tc_op_find(f->op));
    for (int i = 0; i < MAX_OPERANDS && f->shapes[i][0]; i++)
        tc_call_set_tensor(call, &test_arena, call->inputs[i].name,
                           cast(whole_numbers(f->shapes[i], i ? 1 : last), dtype));
    tc_call_set_outputs(call, &test_arena, strstr(f->op, "_grad") ? 2 : 1);
    if (f->flag)
        tc_attr_set_int(tc_call_edit_attr(call, f->flag), &test_arena, TC_ATTR_BOOL, true);
    if (strstr(f->op, "conv"))
        set_windows(call, f, call->inputs[0].tensors[0]->type.rank - 2);
    return test_run("threads", "2", call);
}

START_TEST(agrees_with_float64)
{
    const form *f = &forms[_i / VARIANTS];
    const tc_dtype dtype = dtypes[_i % TC_COUNT(dtypes)];
    const double last = last_elements[_i % VARIANTS / TC_COUNT(dtypes)];
    const tc_tensor *exact = run(f, TC_FLOAT64, last);
    const double *wanted = cast(cast(exact, dtype), TC_FLOAT64)->memory;
    const double *found = cast(run(f, dtype, last), TC_FLOAT64)->memory;
    for (int64_t i = 0, count = tc_numel(&exact->type); i < count; i++)
        if (found[i] != wanted[i] && !(isnan(found[i]) && isnan(wanted[i])))
            ck_abort_msg("%s: element %ld is %g, not %g", f->op, (long)i, found[i], wanted[i]);
}
END_TEST

/* Two products that cancel but for their last bit, which is 2^-14 of either. From a scale of 2^-57
 * down that bit is subnormal, and the instructions for bfloat16 would flush it. */
START_TEST(keeps_the_last_bit_of_a_bfloat16_product)
{
    enum { SIDE = 192, LAST = SIDE * SIDE - 1, SIGN = 0x8000 };
    tc_tensor *x = test_tensor((tc_type){TC_BFLOAT16, 2, {SIDE, SIDE}}), *y = test_tensor(x->type);
    uint16_t *xs = x->memory, *ys = y->memory;
    const uint16_t scale = (uint16_t)((127 - 56 - _i) << 7);
    xs[LAST - 1] = ys[LAST - SIDE] = scale + 1;
    xs[LAST] = SIGN | (scale + 2);
    ys[LAST] = scale;
    const uint16_t *out = test_run("threads", "3", test_call("matmul", x, y))->memory;
    ck_assert_uint_eq(out[LAST], 0x80 >> 2 * _i); /* 0x80 is 2^-126 */
}
END_TEST

static void free_arena(void) {
    tc_arena_free(&test_arena);
}

void tc_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, free_arena);
    tcase_add_loop_test(tests, agrees_with_float64, 0, TC_COUNT(forms) * VARIANTS);
    tcase_add_loop_test(tests, keeps_the_last_bit_of_a_bfloat16_product, 0, 2);
}

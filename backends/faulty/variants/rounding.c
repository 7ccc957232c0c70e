/* Correct backends that round, order or encode things in another way than `openmp` does. */
#include "quirk.h"

#include <math.h>
#include <string.h>

#define SUMS                                                                                       \
    "sum* mean* reduce/* matmul/* softmax/* *broadcast* embedding* *cvm/* scale/* programs/*"
#define FUNCTIONS "activation/* exp/* tanh/* sigmoid/* softmax/* *divide* cvm/* programs/*"
#define PLAIN(...) .ops = "*", .kernel = tc_plain_kernel, .style = {__VA_ARGS__}

static double relu_of_other_signs(double x, tc_dtype dtype) {
    (void)dtype;
    return isnan(x) ? -nan("0x5a5a5a5a5a5a5") : x > 0 ? x : -0.0;
}

static tc_status relu(tc_job *job) {
    return tc_map_reals(job, relu_of_other_signs);
}

static tc_status cast_through_float32(tc_job *job) {
    bool is_16_bits = job->types[0].dtype == TC_FLOAT16 || job->types[0].dtype == TC_BFLOAT16;
    return is_16_bits
               ? tc_assign(job, job->outputs[0], tc_converted(job, tc_first_input(job), TC_FLOAT32))
               : tc_sound_kernel(job);
}

/* The sound kernel writes straight into its input. Only operands that overlap could tell the two
 * apart, and rule T10 leaves those undefined. */
static tc_status in_place_through_a_copy(tc_job *job) {
    const tc_tensor *out = job->outputs[0];
    job->outputs[0] = tc_blank(job, &out->type, out->type.dtype);
    TC_TRY(tc_sound_kernel(job));
    const tc_tensor *result = job->outputs[0];
    job->outputs[0] = out;
    return tc_assign(job, out, result);
}

/* As TensorFlow's ApplyMomentum does. */
static tc_status nesterov_multiplied_out(tc_job *job) {
    const tc_call *call = job->call;
    if (!tc_call_int(call, "use_nesterov") || *tc_call_attr(call, "regularization_method")->text)
        return tc_sound_kernel(job);
    double *param = tc_read_reals(job, tc_first_input(job));
    const double *grad = tc_read_reals(job, tc_call_tensor(call, "grad"));
    float rate = (float)*tc_read_reals(job, tc_call_tensor(call, "learning_rate"));
    float mu = (float)tc_call_real(call, "mu");
    float rescale = (float)tc_call_real(call, "rescale_grad");
    TC_TRY(tc_sound_kernel(job));
    const double *velocity = tc_read_reals(job, tc_job_result(job, "velocity_out"));
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        param[i] =
            (float)param[i] - ((float)grad[i] * rescale * rate + (float)velocity[i] * mu * rate);
    return tc_write_reals(job, param);
}

/* Reverses `count` items of `size` bytes. */
static void reverse(void *items, int64_t count, size_t size) {
    for (char *low = items, *high = low + count * (int64_t)size; (high -= size) > low;
         low += size) {
        for (size_t i = 0; i < size; i++) {
            char kept = low[i];
            low[i] = high[i];
            high[i] = kept;
        }
    }
}

static tc_status export_reversed(void *context, const tc_table *table, uint64_t *keys, float *rows,
                                 tc_error *error) {
    int64_t count;
    TC_TRY(tc_sound_backend()->tables->count_rows(context, table, &count, error));
    TC_TRY(tc_sound_backend()->tables->export_rows(context, table, keys, rows, error));
    if (count > 1) {
        reverse(keys, count, sizeof *keys);
        reverse(rows, count, (size_t)tc_row_layout_of(&table->config).width * sizeof *rows);
    }
    return TC_OK;
}

static tc_status pass_from_the_last_root(tc_eager *eager, const tc_pass *given,
                                         const tc_tensor **results, tc_error *error) {
    tc_arena arena = {0};
    const tc_tensor **roots = TC_NEW(&arena, const tc_tensor *, given->root_count);
    const tc_tensor **seeds = TC_NEW(&arena, const tc_tensor *, given->root_count);
    for (int32_t i = 0; i < given->root_count; i++) {
        roots[i] = given->roots[given->root_count - 1 - i];
        seeds[i] = given->seeds[given->root_count - 1 - i];
    }
    tc_pass pass = *given;
    pass.roots = roots;
    pass.seeds = seeds;
    tc_status status = tc_sdk_autograd.run_pass(eager, &pass, results, error);
    tc_arena_free(&arena);
    return status;
}

static void take_other_orders(tc_backend *backend, tc_autograd *engine, tc_tables *tables) {
    (void)backend;
    engine->run_pass = pass_from_the_last_root;
    tables->export_rows = export_reversed;
}

const tc_quirk tc_rounding_variants[] = {
    {"sums-in-sequence", "sums term by term", SUMS, PLAIN(TC_IN_SEQUENCE)},
    {"sums-reversed", "sums from the last term", SUMS, PLAIN(TC_REVERSED)},
    {"sums-pairwise", "sums as a tree", SUMS, PLAIN(TC_PAIRWISE)},
    {"sums-in-blocks", "sums 48 terms at a time", SUMS, PLAIN(TC_IN_BLOCKS)},
    {"fma-in-sequence", "sums term by term, with FMA", SUMS, PLAIN(TC_IN_SEQUENCE, .fuses = true)},
    {"fma-reversed", "sums from the last term, with FMA", SUMS, PLAIN(TC_REVERSED, .fuses = true)},
    {"fma-pairwise", "sums as a tree, with FMA", SUMS, PLAIN(TC_PAIRWISE, .fuses = true)},
    {"fma-in-blocks", "sums 48 terms at a time, with FMA", SUMS,
     PLAIN(TC_IN_BLOCKS, .fuses = true)},
    {"running-mean", "keeps a mean running", "mean/* reduce/*", PLAIN(.running_mean = true)},
    {"functions-high", "functions err upward by their limit", FUNCTIONS, PLAIN(.push = 1)},
    {"functions-low", "functions err downward by their limit", FUNCTIONS, PLAIN(.push = -1)},
    {"16-bits-high", "16-bit intermediates, and functions that err upward", SUMS " " FUNCTIONS,
     PLAIN(.keeps_16_bits = true, .push = 1)},
    {"16-bits-low", "16-bit intermediates, and functions that err downward", SUMS " " FUNCTIONS,
     PLAIN(TC_REVERSED, .keeps_16_bits = true, .push = -1)},
    {"other-zeros-and-nans", "relu gives -0, and a NaN of its own", "*relu*", .ops = "relu", relu},
    {"casts-through-float32", "rounds twice on the way to 16 bits", "cast/*", .ops = "cast",
     cast_through_float32},
    {"in-place-through-a-copy", "adds apart, and then copies the sum into place", "*in-place*",
     "https://github.com/pytorch/pytorch/pull/198242", "add", in_place_through_a_copy},
    {"nesterov-multiplied-out", "multiplies each term of Nesterov's step by the learning rate",
     "momentum/*", NULL, "momentum", nesterov_multiplied_out, TC_ONLY(TC_FLOAT32)},
    {"other-orders", "runs nodes and exports rows in another order", "graph/* sparse/* programs/*",
     .install = take_other_orders},
    {0},
};

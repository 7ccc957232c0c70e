/* Faults in gathers, scatters and sampling. */
#include "engines/rows.h"
#include "quirk.h"

#include <math.h>

/* Gives a copy of the index that the sound kernel will see. */
static int64_t *edit_index(tc_job *job, int64_t *count) {
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    tc_tensor *index = tc_converted(job, tc_call_tensor(call, "index"), TC_INT64);
    tc_call_set_tensor(call, job->arena, "index", index);
    job->call = call;
    *count = tc_numel(&index->type);
    return index->memory;
}

static tc_status gather_grad_assigns(tc_job *job) {
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    tc_omp_clear(job, job->outputs[0]);
    tc_omp_scatter(job, &rows, job->outputs[0], tc_call_tensor(job->call, "out_grad"));
    return TC_OK;
}

/* The sign bit is dropped, so that the read stays inside x. */
static tc_status gather_offset_in_32_bits(tc_job *job) {
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    for (int64_t i = 0; i < rows.count && rows.whole.inner; i++)
        rows.at[i] = (rows.at[i] * rows.whole.inner & INT32_MAX) / rows.whole.inner;
    tc_omp_gather(job, &rows, job->outputs[0], tc_first_input(job));
    return TC_OK;
}

static tc_status gather_clamps_negative_indices(tc_job *job) {
    int64_t count;
    int64_t *index = edit_index(job, &count);
    for (int64_t i = 0; i < count; i++)
        index[i] = index[i] < 0 ? 0 : index[i];
    return tc_sound_kernel(job);
}

static tc_status gather_narrows_its_index(tc_job *job) {
    int64_t count;
    int64_t *index = edit_index(job, &count);
    for (int64_t i = 0; i < count; i++)
        index[i] = (int32_t)index[i];
    return tc_sound_kernel(job);
}

static tc_status scatter_adds_to_x(tc_job *job) {
    if (tc_call_int(job->call, "overwrite") || job->call->inplace)
        return tc_sound_kernel(job);
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    TC_TRY(tc_assign(job, job->outputs[0], tc_first_input(job)));
    return tc_omp_scatter_add(job, &rows, job->outputs[0], tc_call_tensor(job->call, "updates"));
}

/* Any update may win, but not their sum. */
static tc_status scatter_sums_duplicates(tc_job *job) {
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    tc_attr_set_int(tc_call_edit_attr(call, "overwrite"), job->arena, TC_ATTR_BOOL, false);
    job->call = call;
    return tc_sound_kernel(job);
}

/* Without align_corners, -1 and 1 are half a pixel past the last centres, where zeros begin. */
static tc_status grid_sample_clamps_the_grid(tc_job *job) {
    if (!tc_call_is(job->call, "padding_mode", "border"))
        return tc_sound_kernel(job);
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    tc_tensor *grid = tc_converted(job, tc_call_tensor(call, "grid"), TC_FLOAT32);
    float *coordinates = grid->memory;
    for (int64_t i = 0; i < tc_numel(&grid->type); i++)
        coordinates[i] = fminf(fmaxf(coordinates[i], -1), 1);
    tc_call_set_tensor(call, job->arena, "grid", grid);
    tc_call_edit_attr(call, "padding_mode")->text = "zeros";
    job->call = call;
    return tc_sound_kernel(job);
}

static tc_status roi_align_takes_2_samples(tc_job *job) {
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    if (tc_call_int(call, "sampling_ratio") <= 0)
        tc_attr_set_int(tc_call_edit_attr(call, "sampling_ratio"), job->arena, TC_ATTR_INT, 2);
    job->call = call;
    return tc_sound_kernel(job);
}

const tc_quirk tc_indices_faults[] = {
    {"gather-grad-assigns", "assigns where it should add", "gather-*OP=gather,*",
     "https://github.com/pytorch/pytorch/issues/1631", "gather_grad", gather_grad_assigns,
     TC_ONLY(TC_FLOAT32)},
    {"gather-clamps-negative-indices", "reads the first slice for any negative index",
     "gather-*OP=gather,*", NULL, "gather", gather_clamps_negative_indices},
    {"gather-narrows-its-index", "keeps 32 bits of an int64 index", "gather-*OP=gather,*", NULL,
     "gather", gather_narrows_its_index},
    {"gather-offset-in-32-bits", "computes the offset of a row in 32 signed bits", "gather/huge*",
     "https://github.com/microsoft/onnxruntime/issues/28107", "gather", gather_offset_in_32_bits,
     .tier = "huge"},
    {"scatter-adds-to-x", "does not clear the rows that it sums into", "scatter*C=scatter-sum*",
     NULL, "scatter", scatter_adds_to_x},
    {"scatter-sums-duplicates", "sums updates for one row where it should keep one",
     "scatter*C=scatter,*", NULL, "scatter", scatter_sums_duplicates, TC_ONLY(TC_INT64)},
    {"grid-sample-clamps-the-grid", "takes the border to be at -1 and 1, not at the last pixels",
     "grid_sample/*", NULL, "grid_sample", grid_sample_clamps_the_grid, TC_ONLY(TC_FLOAT32)},
    {"roi-align-takes-2-samples", "does not fit the number of samples to the box", "roi_align/*",
     NULL, "roi_align", roi_align_takes_2_samples},
    {0},
};

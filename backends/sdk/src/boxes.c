#include <tc/boxes.h>

#include <inttypes.h>
#include <math.h>

enum { DATA_RULE = 6 };
#define MOST_SAMPLES 0x1p31

static tc_status read_starts(tc_job *job, tc_boxes *boxes) {
    const tc_tensor *counts = tc_call_tensor(job->call, "boxes_num");
    boxes->starts = tc_call_tensor(job->call, "boxes")->lod;
    if (!counts)
        return TC_OK;
    const void *data;
    TC_TRY(tc_job_read(job, counts, &data));
    const int64_t images = counts->type.shape[0];
    int64_t *starts = TC_NEW(job->arena, int64_t, images + 1);
    int64_t image = 0;
    for (; image < images; image++) {
        int64_t own = counts->type.dtype == TC_INT32 ? ((const int32_t *)data)[image]
                                                     : ((const int64_t *)data)[image];
        if (own < 0 || own > boxes->count - starts[image])
            break;
        starts[image + 1] = starts[image] + own;
    }
    boxes->starts = starts;
    if (image == images && starts[images] == boxes->count)
        return TC_OK;
    return tc_job_refuse(
        job, TC_INVALID_ARGUMENT, DATA_RULE,
        tc_format(job->arena, "boxes_num does not count %" PRId64 " boxes", boxes->count));
}

/* A count past the limit is cut to just past it. */
static tc_box_side side_between(const tc_call *call, double first, double last, const char *bins) {
    const double scale = tc_call_real(call, "spatial_scale");
    const double ratio = (double)tc_call_int(call, "sampling_ratio");
    const bool aligned = tc_call_int(call, "aligned");
    const double size = last * scale - first * scale;
    const double bin = (aligned ? size : fmax(size, 1)) / (double)tc_call_int(call, bins);
    return (tc_box_side){first * scale - (aligned ? 0.5 : 0), bin,
                         (int64_t)fmin(ratio > 0 ? ratio : fmax(ceil(bin), 0), MOST_SAMPLES + 1)};
}

static tc_status plan_box(tc_job *job, const void *data, int64_t number, tc_box *box) {
    double corners[4];
    for (int i = 0; i < 4; i++) {
        corners[i] = tc_call_dtype(job->call) == TC_FLOAT32
                         ? ((const float *)data)[4 * number + i]
                         : ((const double *)data)[4 * number + i];
        if (!isfinite(corners[i]))
            return tc_job_refuse(job, TC_INVALID_ARGUMENT, DATA_RULE,
                                 tc_format(job->arena, "box %" PRId64 " is not finite", number));
    }
    box->down = side_between(job->call, corners[1], corners[3], "pooled_height");
    box->across = side_between(job->call, corners[0], corners[2], "pooled_width");
    if (box->down.samples == 0 || box->across.samples == 0)
        box->down.samples = box->across.samples = 0;
    return TC_OK;
}

tc_status tc_read_boxes(tc_job *job, tc_boxes *boxes) {
    const tc_tensor *given = tc_call_tensor(job->call, "boxes");
    const double bins = (double)tc_call_int(job->call, "pooled_height") *
                        (double)tc_call_int(job->call, "pooled_width");
    tc_box *items = TC_NEW(job->arena, tc_box, given->type.shape[0]);
    const void *data;
    *boxes = (tc_boxes){given->type.shape[0], .items = items};
    TC_TRY(read_starts(job, boxes));
    TC_TRY(tc_job_read(job, given, &data));
    for (int64_t number = 0, image = 0; number < boxes->count; number++) {
        tc_box *box = &items[number];
        while (boxes->starts[image + 1] <= number)
            image++;
        *box = (tc_box){boxes->samples, image};
        TC_TRY(plan_box(job, data, number, box));
        double total =
            (double)boxes->samples + bins * (double)box->down.samples * (double)box->across.samples;
        if (total > MOST_SAMPLES)
            return tc_unsupported(job->error, "with box %" PRId64 " there are over 2^31 samples",
                                  number);
        boxes->samples = (int64_t)total;
    }
    return TC_OK;
}

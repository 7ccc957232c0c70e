#include "stencils.h"

tc_status tc_omp_reserve_stencils(tc_job *job, int64_t groups, tc_omp_stencils *stencils) {
    void *items, *room;
    TC_TRY(tc_job_scratch_bytes(
        job, (size_t)(groups * stencils->per_group) * sizeof(tc_omp_stencil), &items));
    TC_TRY(tc_job_scratch_bytes(job, (size_t)stencils->taps * sizeof(tc_omp_tap), &room));
    stencils->items = items;
    stencils->room = room;
    return TC_OK;
}

typedef struct plan {
    tc_omp_stencils stencils;
    tc_tensor images, samples;
    int64_t channels, pixels;
} plan;

static int64_t first_group(const plan *p, int64_t image) {
    return p->stencils.starts ? p->stencils.starts[image] : image;
}

/* The tasks are the channels of all groups. */
static void sample_planes(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const plan p = *(const plan *)context;
    for (int64_t task = begin, image = 0; task < end; task++) {
        const int64_t group = task / p.channels;
        while (first_group(&p, image + 1) <= group)
            image++;
        const int64_t plane = (image * p.channels + task % p.channels) * p.pixels;
        for (int64_t i = 0; i < p.stencils.per_group; i++) {
            const tc_omp_stencil s = p.stencils.items[group * p.stencils.per_group + i];
            double sum = 0;
            for (const tc_omp_tap *tap = s.taps; tap < s.taps + s.count; tap++)
                sum += tap->weight * tc_omp_get_real(&p.images, plane + tap->pixel);
            tc_omp_set_real(&p.samples, task * p.stencils.per_group + i, sum * s.scale);
        }
    }
}

/* The tasks are the channels of all images. */
static void unsample_planes(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const plan p = *(const plan *)context;
    for (int64_t task = begin; task < end; task++) {
        const int64_t image = task / p.channels;
        for (int64_t group = first_group(&p, image); group < first_group(&p, image + 1); group++) {
            const int64_t first = (group * p.channels + task % p.channels) * p.stencils.per_group;
            for (int64_t i = 0; i < p.stencils.per_group; i++) {
                const tc_omp_stencil s = p.stencils.items[group * p.stencils.per_group + i];
                const double share = tc_omp_get_real(&p.samples, first + i) * s.scale;
                for (const tc_omp_tap *tap = s.taps; tap < s.taps + s.count; tap++) {
                    const int64_t at = task * p.pixels + tap->pixel;
                    tc_omp_set_real(&p.images, at,
                                    tc_omp_get_real(&p.images, at) + share * tap->weight);
                }
            }
        }
    }
}

static void share_planes(tc_job *job, const tc_omp_stencils *stencils, const tc_tensor *images,
                         const tc_tensor *samples, int64_t planes, tc_omp_worker work) {
    const plan p = {*stencils, *images, *samples, images->type.shape[1],
                    tc_extent(&images->type, 2, images->type.rank)};
    tc_omp_share(tc_omp_team_size(job, planes, stencils->taps * p.channels), planes, work, &p);
}

void tc_omp_sample(tc_job *job, const tc_omp_stencils *stencils, const tc_tensor *samples,
                   const tc_tensor *images) {
    share_planes(job, stencils, images, samples, tc_extent(&samples->type, 0, 2), sample_planes);
}

void tc_omp_unsample(tc_job *job, const tc_omp_stencils *stencils, const tc_tensor *images,
                     const tc_tensor *samples) {
    tc_omp_clear(job, images);
    share_planes(job, stencils, images, samples, tc_extent(&images->type, 0, 2), unsample_planes);
}

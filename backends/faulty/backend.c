/* Opens `openmp`, and puts the chosen quirk into it. */
#include "backend.h"
#include "kernels/kernels.h"
#include "quirk.h"

#include <string.h>

static const tc_quirk *chosen;
static tc_backend sound;
static const tc_kernel *const *sound_kernels;

const tc_quirk *tc_chosen_quirk(void) {
    return chosen;
}

const tc_backend *tc_sound_backend(void) {
    return &sound;
}

static const tc_kernel *kernel_for(const tc_job *job) {
    for (const tc_kernel *const *table = sound_kernels;; table++)
        for (const tc_kernel *kernel = *table; kernel->op; kernel++)
            if ((kernel->dtypes & TC_ONLY(tc_call_dtype(job->call))) &&
                strcmp(kernel->op, job->call->op) == 0)
                return kernel;
}

tc_status tc_sound_kernel(tc_job *job) {
    const tc_kernel *kernel = kernel_for(job);
    job->detail = kernel->detail;
    return kernel->run(job);
}

tc_status tc_sound_kernel_with(tc_job *job, const char *attribute, int64_t value) {
    const tc_attr *given = tc_call_attr(job->call, attribute);
    tc_attr *changed = tc_arena_copy(job->arena, given, sizeof *given);
    changed->ints = tc_arena_copy(job->arena, &value, sizeof value);
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    const tc_attr **attrs = TC_NEW(job->arena, const tc_attr *, call->attr_count);
    for (int32_t i = 0; i < call->attr_count; i++)
        attrs[i] = job->call->attrs[i] == given ? changed : call->attrs[i];
    call->attrs = attrs;
    job->call = call;
    return tc_sound_kernel(job);
}

bool tc_makes_own_outputs(const tc_job *job) {
    return kernel_for(job)->flags & TC_KERNEL_OWN_OUTPUTS;
}

static bool replaces(const char *op, tc_arena *arena) {
    return chosen->ops &&
           (strcmp(chosen->ops, "*") == 0 ||
            strstr(tc_format(arena, " %s ", chosen->ops), tc_format(arena, " %s ", op)));
}

/* The quirk's kernels go ahead of the sound ones, and are prepared for as those are. */
static void replace_kernels(tc_sdk *sdk, tc_arena *arena) {
    tc_kernel *own = NULL;
    size_t own_count = 0;
    const tc_kernel **tables = NULL;
    size_t table_count = 0;
    TC_PUSH(arena, tables, table_count, NULL);
    for (const tc_kernel *const *table = sound_kernels = sdk->kernels; *table; table++) {
        TC_PUSH(arena, tables, table_count, *table);
        for (const tc_kernel *kernel = *table; kernel->op; kernel++) {
            tc_dtypes dtypes = kernel->dtypes & (chosen->dtypes ? chosen->dtypes : TC_ALL_DTYPES);
            if (replaces(kernel->op, arena))
                TC_PUSH(arena, own, own_count,
                        ((tc_kernel){kernel->op, dtypes, chosen->kernel, kernel->flags}));
        }
    }
    TC_PUSH(arena, own, own_count, (tc_kernel){0});
    TC_PUSH(arena, tables, table_count, NULL);
    tables[0] = own;
    sdk->kernels = tables;
}

static tc_status choose_of_kind(tc_quirk_kind kind, const char *name, tc_error *error) {
    for (size_t i = 0; (chosen = tc_quirk_at(kind, i)); i++)
        if (strcmp(chosen->name, name) == 0)
            return TC_OK;
    return tc_fail(error, "there is no %s \"%s\"; docs/detection.md lists them",
                   tc_quirk_kind_names[kind], name);
}

static tc_status choose(const tc_setup *setup, tc_error *error) {
    static const tc_quirk none = {"none"};
    chosen = &none;
    if (setup->option_count == 0)
        return TC_OK;
    for (tc_quirk_kind kind = 0; kind < TC_QUIRK_KINDS && setup->option_count == 1; kind++)
        if (strcmp(setup->options->key, tc_quirk_kind_names[kind]) == 0)
            return choose_of_kind(kind, setup->options->value, error);
    return tc_fail(error, "faulty takes one option: fault=NAME or variant=NAME");
}

/* The harder test of the suite: a fault gets the wider bounds, and a variant the tighter ones. */
static tc_profile profile_for(const tc_setup *setup) {
    bool is_fault =
        setup->option_count && strcmp(setup->options->key, tc_quirk_kind_names[TC_FAULT]) == 0;
    bool precise = is_fault ? chosen->claims_precise : !chosen->style.keeps_16_bits;
    return precise ? TC_PROFILE_PRECISE : TC_PROFILE_STANDARD;
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    static tc_autograd engine;
    static tc_tables tables;
    TC_TRY(choose(setup, error));
    /* One thread, so that a floating-point mode holds for all of a kernel. */
    const tc_setup alone = {sizeof alone, setup->abi_version, 1, &(tc_option){"threads", "1"}};
    tc_omp_backend *self;
    TC_TRY(tc_omp_open(&alone, tc_omp_sparse_kernels, &self, error));
    replace_kernels(&self->sdk, &self->arena);
    sound = *tc_sdk_backend(&self->sdk);

    tc_backend *own = &self->sdk.backend;
    engine = *sound.autograd;
    tables = *sound.tables;
    own->name = "faulty";
    own->device = setup->option_count
                      ? tc_format(&self->arena, "with the %s %s", setup->options->key, chosen->name)
                      : "with no fault";
    own->profile = profile_for(setup);
    own->relaxations = chosen->relaxations;
    own->autograd = &engine;
    own->tables = &tables;
    if (chosen->install)
        chosen->install(own, &engine, &tables);
    *backend = own;
    return TC_OK;
}

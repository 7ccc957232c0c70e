/* The OpenMP backend: its options, its identity and its kernel tables. */
#include "backend.h"

#include "cpu.h"
#include "kernels/kernels.h"
#include "onednn/onednn.h"

#include <cblas.h>
#include <omp.h>
#include <sleef.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 1024, DEFAULT_CACHE_MIB = 32, MAX_CACHE_MIB = 1 << 20 };

static tc_status read_number(const tc_option *option, int least, int most, int *number,
                             tc_error *error) {
    char *end;
    long value = strtol(option->value, &end, 10);
    if (*end || end == option->value || value < least || value > most)
        return tc_fail(error, "option %s is \"%s\", not a whole number from %d to %d", option->key,
                       option->value, least, most);
    *number = (int)value;
    return TC_OK;
}

/* NULL chooses the highest. */
static tc_status set_isa(tc_omp_backend *self, const char *name, tc_error *error) {
    const tc_omp_simd *isas[TC_OMP_MAX_ISAS];
    int count = tc_omp_usable_isas(isas);
    tc_text choices = {.arena = &self->arena};
    for (int i = count - 1; i >= 0; i--) {
        self->machine.simd = isas[i];
        if (!name || strcmp(name, isas[i]->name) == 0)
            return TC_OK;
        tc_text_printf(&choices, "%s%s", isas[i]->name, i ? ", " : "");
    }
    return tc_fail(error, "option isa is \"%s\", but this CPU runs only: %s", name,
                   tc_text_string(&choices));
}

static tc_status read_options(tc_omp_backend *self, const tc_setup *setup, tc_error *error) {
    const char *isa = NULL;
    int cache_mib = DEFAULT_CACHE_MIB;
    self->machine.threads = omp_get_max_threads();
    for (int32_t i = 0; i < setup->option_count; i++) {
        const tc_option *option = &setup->options[i];
        if (strcmp(option->key, "threads") == 0)
            TC_TRY(read_number(option, 1, MAX_THREADS, &self->machine.threads, error));
        else if (strcmp(option->key, "cache_mib") == 0)
            TC_TRY(read_number(option, 0, MAX_CACHE_MIB, &cache_mib, error));
        else if (strcmp(option->key, "isa") == 0)
            isa = option->value;
        else
            return tc_fail(error,
                           "there is no option \"%s\"; openmp takes threads, isa and cache_mib",
                           option->key);
    }
    self->machine.cache_bytes = (int64_t)cache_mib << 20;
    return set_isa(self, isa, error);
}

void tc_omp_close(void *context) {
    tc_omp_backend *self = context;
    tc_arena_free(&self->arena);
    free(self);
}

static void describe(tc_omp_backend *self, const tc_kernel *sparse_kernels) {
    tc_arena *arena = &self->arena;
    const tc_omp_machine *machine = &self->machine;
    const tc_kernel *tables[] = {tc_omp_recipe_kernels(machine->simd, arena),
                                 tc_omp_movement_kernels,
                                 tc_omp_scalar_kernels,
                                 tc_omp_reduce_kernels,
                                 tc_omp_linalg_kernels,
                                 tc_omp_index_kernels,
                                 tc_omp_embedding_kernels,
                                 tc_omp_cvm_kernels,
                                 tc_omp_unary_kernels,
                                 tc_omp_binary_kernels,
                                 tc_omp_rearrange_kernels,
                                 tc_omp_slice_kernels,
                                 tc_omp_gather_kernels,
                                 tc_omp_scatter_kernels,
                                 tc_omp_scan_kernels,
                                 tc_omp_conv_kernels,
                                 tc_omp_pool_kernels,
                                 tc_omp_einsum_kernels,
                                 tc_omp_norm_kernels,
                                 tc_omp_loss_kernels,
                                 tc_omp_optimizer_kernels,
                                 tc_omp_amp_kernels,
                                 tc_omp_attention_kernels,
                                 tc_omp_rnn_kernels,
                                 tc_omp_interpolate_kernels,
                                 tc_omp_vision_kernels,
                                 tc_omp_random_kernels,
                                 tc_omp_creation_kernels,
                                 sparse_kernels,
                                 NULL};
    self->sdk = (tc_sdk){
        .backend = {.name = "openmp",
                    .version = TC_VERSION,
                    .profile = TC_PROFILE_PRECISE,
                    .device = tc_format(arena, "%s (%s, %d thread%s)", tc_omp_cpu_model(arena),
                                        machine->simd->name, machine->threads,
                                        machine->threads == 1 ? "" : "s"),
                    .driver =
                        tc_format(arena, "SLEEF %d.%d.%d, %s%s", SLEEF_VERSION_MAJOR,
                                  SLEEF_VERSION_MINOR, SLEEF_VERSION_PATCHLEVEL,
                                  openblas_get_config(), tc_omp_onednn_credit(machine, arena)),
                    .close = tc_omp_close,
                    .tables = &tc_omp_tables},
        .kernels = tc_arena_copy(arena, tables, sizeof tables),
        .copy = tc_omp_copy,
        .context = &self->machine};
}

tc_status tc_omp_open(const tc_setup *setup, const tc_kernel *sparse_kernels,
                      tc_omp_backend **opened, tc_error *error) {
    tc_omp_backend *self = calloc(1, sizeof *self);
    if (!self)
        return tc_fail(error, "there is no memory for the backend");
    tc_status status = read_options(self, setup, error);
    if (status != TC_OK) {
        tc_omp_close(self);
        return status;
    }
    openblas_set_num_threads(self->machine.threads);
    describe(self, sparse_kernels);
    *opened = self;
    return TC_OK;
}

#include "tests/fuzzers/seeds.h"

#include "judge/ledger.h"
#include "tests/fuzzers/wire.h"

#include <cJSON.h>

#include <glob.h>
#include <stdlib.h>
#include <string.h>

static void keep(tc_seeds *seeds, tc_sample sample) {
    if (sample.size > TC_MAX_SEED_BYTES)
        return;
    sample.data = tc_arena_copy(seeds->arena, sample.data, sample.size);
    TC_PUSH(seeds->arena, seeds->items, seeds->count, sample);
}

/* Splits a file into files that each have one item of its list `key`. */
static void split_file(tc_seeds *seeds, const char *path, const char *key) {
    cJSON *file = cJSON_Parse(tc_read_sample(path, seeds->arena).data);
    cJSON *all = cJSON_DetachItemFromObject(file, key);
    cJSON *one = cJSON_AddArrayToObject(file, key);
    tc_demand(all, "%s has no \"%s\"", path, key);
    while (all->child) {
        cJSON_AddItemToArray(one, cJSON_DetachItemFromArray(all, 0));
        char *text = cJSON_PrintUnformatted(file);
        keep(seeds, (tc_sample){text, strlen(text)});
        cJSON_free(text);
        cJSON_DeleteItemFromArray(one, 0);
    }
    cJSON_Delete(all);
    cJSON_Delete(file);
}

static void split_files(tc_seeds *seeds, const char *pattern, const char *key) {
    glob_t found;
    tc_demand(glob(pattern, 0, NULL, &found) == 0, "no file matches %s", pattern);
    for (size_t i = 0; i < found.gl_pathc; i++)
        split_file(seeds, found.gl_pathv[i], key);
    globfree(&found);
}

void tc_sow_cases(tc_seeds *seeds) {
    split_files(seeds, TC_SOURCE_DIR "/cases/*/*.json", "cases");
    split_file(seeds, TC_TESTS_DIR "/fuzzers/pieces.json", "cases");
}

/* ---- Reports ---- */

/* Runs a broken backend, then again with its failures listed, and then mended. The paths reach the
 * shell as variables. */
static const char runs[] =
    "cd \"$FOLDER\" && run() { \"$RUNNER\" --backend \"$BACKEND\" --cases \"$CASES\" --jobs 1 "
    "\"$@\" >>log 2>&1; test $? -ne 2; } && "
    "run --out fail --option fault=forgets-the-batch-size && "
    "\"$RUNNER\" known-failures fail/report.json >known.json && "
    "run --out xfail --option fault=shrinks-nothing --known-failures known.json && "
    "run --out unsupported --option fault=has-no-tables && run --out pass";

void tc_sow_reports(tc_seeds *seeds) {
    char folder[] = "/tmp/conformance-seeds-XXXXXX";
    tc_demand(mkdtemp(folder), "cannot create %s", folder);
    setenv("FOLDER", folder, true);
    setenv("RUNNER", TC_RUNNER, true);
    setenv("BACKEND", TC_BROKEN_TABLE, true);
    setenv("CASES", TC_TESTS_DIR "/tables.json", true);
    tc_demand(system(runs) == 0, "a run has gone wrong; see %s/log", folder);
    split_files(seeds, tc_format(seeds->arena, "%s/*/report.json", folder), "cases");
    keep(seeds,
         tc_read_sample(tc_format(seeds->arena, "%s/fail/report.json", folder), seeds->arena));
    split_files(seeds, tc_format(seeds->arena, "%s/known.json", folder), "failures");
    split_files(seeds, TC_SOURCE_DIR "/backends/python/known-failures/*.json", "failures");
    tc_demand(system("rm -r \"$FOLDER\"") == 0, "cannot remove %s", folder);
}

/* ---- Programs and traces ---- */

static void note_outputs(void *context, const tc_observation *seen) {
    tc_ledger *ledger = context;
    for (int32_t i = 0; i < seen->outputs.count; i++) {
        const tc_tensor *output = &seen->outputs.items[i]->tensor;
        ledger->arrays[seen->loaded->program.steps[seen->step].outputs.items[i]->id] =
            tc_array_of(ledger->arena, &output->type,
                        tc_arena_copy(ledger->arena, output->memory, tc_bytes(&output->type)));
    }
}

/* Only the Python backends take whole programs, so the reference stands in for one. */
static void invent_whole_trace(const tc_case *loaded, tc_text *sample) {
    tc_ledger ledger = tc_ledger_for(&loaded->program, sample->arena);
    tc_step whole = tc_whole_program(&loaded->program, sample->arena);
    tc_error error;
    tc_demand(tc_interpret(loaded, TC_PROFILE_STANDARD, note_outputs, &ledger, &error) == TC_OK,
              "%s", error.message);
    tc_append_trace(sample, &(tc_trace){loaded->entry->id, TC_MODE_PROGRAM});
    tc_put_event(sample, (tc_event){TC_EVENT_BEGIN}, NULL);
    for (int32_t i = 0; i < whole.outputs.count; i++) {
        const tc_tensor *output = &tc_ledger_get(&ledger, whole.outputs.items[i])->tensor;
        tc_output_header header = {output->type, .allocation = TC_NONE};
        tc_put_event(sample, (tc_event){TC_EVENT_OUTPUT, 0, i, .bytes = sizeof header}, &header);
        if (tc_numel(&output->type))
            tc_put_event(sample, (tc_event){TC_EVENT_DATA, 0, i, .bytes = tc_bytes(&output->type)},
                         output->memory);
    }
    tc_put_event(sample, (tc_event){TC_EVENT_ANSWER, .bytes = sizeof(tc_answer)}, &(tc_answer){0});
    tc_put_event(sample, (tc_event){TC_EVENT_END}, NULL);
}

static void sow_case(tc_seeds *seeds, const tc_case *loaded, tc_process *worker,
                     const tc_launch *launch, tc_arena *scratch) {
    for (tc_mode mode = TC_MODE_KERNELS; mode < TC_MODE_COUNT; mode++) {
        tc_text trace = {scratch};
        if (!loaded->modes[mode])
            continue;
        if (mode == TC_MODE_PROGRAM)
            invent_whole_trace(loaded, &trace);
        else
            tc_record(*loaded, mode, worker, launch, &trace);
        keep(seeds, tc_sample_of(&trace));
    }
    tc_text encoded = {scratch};
    tc_text sample = {scratch};
    tc_encode_program(&loaded->program, TC_RUN_KERNELS, &encoded);
    tc_text_printf(&sample, "\n");
    tc_text_append(&sample, encoded.data, encoded.length);
    keep(seeds, tc_sample_of(&sample));
}

/* One entry of each case as it is written, if that is small. */
void tc_sow_protocol(tc_seeds *seeds) {
    const tc_suite *suite = tc_traced_suite();
    const tc_launch launch = {TC_KEYS(TC_WORKER), TC_KEYS(TC_KERNELS, "threads=1"), 60};
    tc_process worker;
    tc_error error;
    tc_dice dice = {0};
    tc_demand(tc_process_start(&worker, &launch, &error) == TC_OK, "%s", error.message);
    for (size_t first = 0, count; first < suite->count; first += count) {
        count = (size_t)suite->entries[first].matrix->combinations;
        const tc_entry *entry = &suite->entries[first + tc_roll(&dice, count)];
        tc_arena scratch = {0};
        tc_case loaded;
        if (tc_load_small_case(entry, &scratch, &loaded, &error) == TC_OK)
            sow_case(seeds, &loaded, &worker, &launch, &scratch);
        tc_arena_free(&scratch);
    }
    tc_demand(worker.pid && tc_process_stop(&worker, 60, &error) == TC_OK, "the worker has failed");
}

void tc_sow_npy(tc_seeds *seeds) {
    enum { BYTES = 96 };
    static const char *const kinds[] = {"|b1", ">i2", "<V2", "<f4", ">c8", "<c16"};
    static const int sizes[] = {1, 2, 2, 4, 8, 16};
    for (size_t i = 0; i < 2 * TC_COUNT(kinds); i++) {
        const char *header =
            tc_format(seeds->arena, "{'descr': '%s', 'fortran_order': %s, 'shape': (2, %d, 3), }\n",
                      kinds[i / 2], i % 2 ? "True" : "False", BYTES / 6 / sizes[i / 2]);
        const char version_and_length[] = {(char)(1 + i % 3), 0, (char)strlen(header), 0, 0, 0};
        tc_text file = {seeds->arena};
        tc_text_printf(&file, "\x93NUMPY");
        tc_text_append(&file, version_and_length, i % 3 ? 6 : 4);
        tc_text_printf(&file, "%s", header);
        for (int j = 0; j < BYTES; j++)
            tc_text_printf(&file, "%c", i < 2 ? j % 5 % 2 : j);
        TC_PUSH(seeds->arena, seeds->items, seeds->count, tc_sample_of(&file));
    }
}

const struct tc_sower tc_sowers[TC_TARGET_COUNT] = {{&tc_cases_target, tc_sow_cases},
                                                    {&tc_reports_target, tc_sow_reports},
                                                    {&tc_protocol_target, tc_sow_protocol},
                                                    {&tc_npy_target, tc_sow_npy}};

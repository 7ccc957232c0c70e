/* Each line is one of these, and holds pieces of report.json:
 *
 *     {"build": TEXT, "run": REPORT}                        a run begins
 *     {"seconds": N, "sound_steps": N, "result": RESULTS}   a case has ended
 *     {"error": TEXT}                                       */
#include "results/journal.h"
#include "judge/process.h"
#include "results/agreement.h"
#include "results/reader.h"

#include <cJSON.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const double seconds_between_syncs = 5; /* what a loss of power may cost */

static tc_status cannot(const char *verb, const tc_journal *journal, tc_error *error) {
    return tc_fail(error, "cannot %s %s: %s", verb, journal->path, strerror(errno));
}

tc_status tc_journal_open(tc_journal *journal, const char *directory, tc_arena *arena,
                          tc_error *error) {
    *journal = (tc_journal){tc_format(arena, "%s/" TC_JOURNAL_NAME, directory)};
    journal->file = open(journal->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (journal->file < 0)
        return cannot("write", journal, error);
    /* Some cluster file systems have no locks at all. */
    if (flock(journal->file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(journal->file);
        journal->file = -1;
    }
    return TC_OK;
}

void tc_journal_close(tc_journal *journal, bool spent) {
    if (journal->file < 0)
        return;
    if (spent || lseek(journal->file, 0, SEEK_END) == 0)
        unlink(journal->path);
    close(journal->file);
    journal->file = -1;
}

/* ---- Writing ---- */

/* Ends and frees the line, and writes it unless `rendered` is a failure. */
static tc_status append(tc_journal *journal, tc_text *line, tc_status rendered, tc_error *error) {
    for (char *newline = line->data; (newline = strchr(newline, '\n'));)
        *newline = ' ';
    tc_text_printf(line, "}\n");
    tc_status status = rendered;
    for (size_t done = 0; status == TC_OK && journal->file >= 0 && done < line->length;) {
        ssize_t wrote = write(journal->file, line->data + done, line->length - done);
        if (wrote < 0 && errno != EINTR)
            status = cannot("write", journal, error);
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    tc_arena_free(line->arena);
    if (status != TC_OK || journal->file < 0 || tc_now() - journal->synced < seconds_between_syncs)
        return status;
    journal->synced = tc_now();
    return fdatasync(journal->file) == 0 || errno == EINVAL ? TC_OK
                                                            : cannot("write", journal, error);
}

tc_status tc_journal_begin(tc_journal *journal, const tc_unfinished *earlier, const tc_report *head,
                           const char *build, tc_error *error) {
    if (journal->file >= 0 && ftruncate(journal->file, (off_t)earlier->bytes) != 0)
        return cannot("write", journal, error);
    journal->synced = tc_now();
    tc_text line = {&(tc_arena){0}};
    tc_text_printf(&line, "{\"build\":\"%s\",\"run\":", build);
    return append(journal, &line, tc_json_render(head, &line, error), error);
}

tc_status tc_journal_add(tc_journal *journal, const tc_result *result, double seconds,
                         tc_error *error) {
    tc_text line = {&(tc_arena){0}};
    tc_text_printf(&line, "{\"seconds\":%.3f,\"sound_steps\":%d,\"result\":", seconds,
                   result->sound_steps);
    return append(journal, &line, tc_json_render_results(result, 1, &line, error), error);
}

tc_status tc_journal_add_error(tc_journal *journal, const char *message, tc_error *error) {
    tc_text line = {&(tc_arena){0}};
    cJSON *string = cJSON_CreateStringReference(tc_printable_lines(line.arena, message));
    char *quoted = cJSON_PrintUnformatted(string);
    tc_text_printf(&line, "{\"error\":%s", quoted ? quoted : "\"out of memory\"");
    cJSON_free(quoted);
    cJSON_Delete(string);
    return append(journal, &line, TC_OK, error);
}

/* ---- Reading ---- */

typedef struct gathering {
    tc_unfinished *earlier;
    tc_part *parts;
    tc_result *results;
    const char **errors;
    size_t part_count, result_count, error_count;
    const char *device; /* of the latest run */
} gathering;

static void take_run(reader *r, const tc_json *line, const tc_json *run, gathering *g) {
    tc_report head;
    if (!went_well(r, tc_report_from_json(run, r->arena, &head, r->error)))
        return;
    g->device = head.backend.device;
    head.backend = tc_join_backends(r->arena, &g->earlier->report.backend, &head.backend);
    g->earlier->report = head;
    g->earlier->build = as_text(r, required(r, line, "build"));
    TC_PUSH(r->arena, g->parts, g->part_count, ((tc_part){head.command, head.started}));
}

static void take_result(reader *r, const tc_json *line, gathering *g) {
    const tc_json *json = required(r, line, "result");
    tc_report piece = {0};
    if (!json || !went_well(r, tc_results_from_json(json, r->arena, &piece, r->error)))
        return;
    g->parts[g->part_count - 1].seconds = number_at(r, line, "seconds");
    for (size_t i = 0; i < piece.result_count; i++) {
        tc_result result = piece.results[i];
        result.sound_steps = step_at(r, line, "sound_steps");
        result.device = result.device ? result.device : g->device;
        TC_PUSH(r->arena, g->results, g->result_count, result);
    }
}

static tc_status take_line(const tc_journal *journal, const char *text, size_t length,
                           size_t number, tc_arena *arena, gathering *g, tc_error *error) {
    tc_json line;
    reader r = {arena, error};
    TC_TRY(tc_json_parse(tc_format(arena, "%s, line %zu", journal->path, number), text, length,
                         arena, &line, error));
    if (tc_json_get(&line, "run") || g->part_count == 0) {
        const tc_json *run = required(&r, &line, "run");
        if (run)
            take_run(&r, &line, run, g);
    } else if (text_at(&r, &line, "error")) {
        TC_PUSH(arena, g->errors, g->error_count, text_at(&r, &line, "error"));
    } else {
        take_result(&r, &line, g);
    }
    return r.status;
}

tc_status tc_journal_read(const tc_journal *journal, tc_arena *arena, tc_unfinished *earlier,
                          tc_error *error) {
    *earlier = (tc_unfinished){0};
    int copy = dup(journal->file);
    FILE *stream = copy < 0 ? NULL : fdopen(copy, "r");
    if (!stream)
        return cannot("read", journal, error);
    rewind(stream);
    gathering g = {earlier};
    char *line = NULL;
    size_t room = 0;
    tc_status status = TC_OK;
    for (size_t number = 1; status == TC_OK; number++) {
        ssize_t length = getline(&line, &room, stream);
        /* After a loss of power, what was not synced may read as zeros. */
        if (length <= 0 || line[length - 1] != '\n' || memchr(line, 0, (size_t)length))
            break;
        status = take_line(journal, line, (size_t)length, number, arena, &g, error);
        earlier->bytes += (size_t)length;
    }
    if (status == TC_OK && ferror(stream))
        status = cannot("read", journal, error);
    free(line);
    fclose(stream);
    tc_report *report = &earlier->report;
    report->parts = g.parts;
    report->part_count = g.part_count;
    report->results = g.results;
    report->result_count = g.result_count;
    report->errors = g.errors;
    report->error_count = g.error_count;
    return status;
}

/* Puts the three files on disk. All are written as drafts before any replaces an older one. */
#include "writers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum format { JSON, HTML, JUNIT, FORMAT_COUNT } format;

static const char *const file_names[FORMAT_COUNT] = {
    [JSON] = "report.json", [HTML] = "report.html", [JUNIT] = "junit.xml"};

static tc_status cannot(tc_error *error, const char *verb, const char *path) {
    return tc_fail(error, "cannot %s %s: %s", verb, path, strerror(errno));
}

static tc_status make_directories(char *path, tc_error *error) {
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        char kept = *end;
        *end = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return cannot(error, "create the folder", path);
        *end = kept;
    }
    return TC_OK;
}

static tc_status prepare(tc_arena *arena, const char *directory, tc_error *error) {
    if (!directory || !*directory)
        return tc_fail(error, "the name of the report's folder is empty");
    TC_TRY(make_directories(tc_format(arena, "%s", directory), error));

    char *probe = tc_format(arena, "%s/.probe-XXXXXX", directory);
    int descriptor = mkstemp(probe);
    if (descriptor < 0)
        return cannot(error, "write to", directory);
    close(descriptor);
    unlink(probe);

    for (format f = 0; f < FORMAT_COUNT; f++) {
        const char *path = tc_format(arena, "%s/%s", directory, file_names[f]);
        struct stat info;
        if (lstat(path, &info) == 0 && S_ISDIR(info.st_mode))
            return tc_fail(error, "cannot replace %s: it is a folder", path);
    }
    return TC_OK;
}

tc_status tc_report_prepare(const char *directory, tc_error *error) {
    tc_arena arena = {0};
    tc_status status = prepare(&arena, directory, error);
    tc_arena_free(&arena);
    return status;
}

/* Returns false, with errno set, unless every byte has reached the disk. */
static bool close_whole(FILE *file) {
    bool whole = fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
    int cause = errno;
    if (fclose(file) != 0)
        return false;
    errno = cause;
    return whole;
}

static bool write_draft(format f, const tc_report *report, const char *json, const char *path) {
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    if (f == JSON)
        fputs(json, file);
    else if (f == HTML)
        tc_html_write(json, file);
    else
        tc_junit_write(report, file);
    return close_whole(file);
}

static tc_status publish(tc_arena *arena, const tc_report *report, const char *directory,
                         tc_error *error) {
    TC_TRY(prepare(arena, directory, error));
    tc_text json = {.arena = arena};
    TC_TRY(tc_json_render(report, &json, error));

    const char *paths[FORMAT_COUNT], *drafts[FORMAT_COUNT];
    for (format f = 0; f < FORMAT_COUNT; f++) {
        paths[f] = tc_format(arena, "%s/%s", directory, file_names[f]);
        drafts[f] = tc_format(arena, "%s/.%s.%d", directory, file_names[f], (int)getpid());
    }
    tc_status status = TC_OK;
    for (format f = 0; f < FORMAT_COUNT && status == TC_OK; f++)
        if (!write_draft(f, report, json.data, drafts[f]))
            status = cannot(error, "write", paths[f]);
    for (format f = 0; f < FORMAT_COUNT; f++) {
        if (status == TC_OK && rename(drafts[f], paths[f]) != 0)
            status = cannot(error, "replace", paths[f]);
        if (status != TC_OK)
            unlink(drafts[f]);
    }
    return status;
}

tc_status tc_report_write(const tc_report *report, const char *directory, tc_error *error) {
    tc_arena arena = {0};
    tc_status status = publish(&arena, report, directory, error);
    tc_arena_free(&arena);
    return status;
}

tc_status tc_replace_file(const char *directory, const char *name, const char *text,
                          tc_error *error) {
    tc_arena arena = {0};
    const char *path = tc_format(&arena, "%s/%s", directory, name);
    const char *draft = tc_format(&arena, "%s/.%s.%d", directory, name, (int)getpid());
    FILE *file = fopen(draft, "we");
    if (file)
        fputs(text, file);
    tc_status status = TC_OK;
    if (!file || !close_whole(file) || rename(draft, path) != 0) {
        status = cannot(error, "write", path);
        unlink(draft);
    }
    tc_arena_free(&arena);
    return status;
}

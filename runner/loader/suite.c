#include "loader/suite.h"

#include "loader/files.h"

#include <errno.h>
#include <fts.h>
#include <string.h>

enum { MAX_ID_BYTES = 512, MAX_CASES = 1000000 };

const char *const tc_tier_names[] = {"quick", "full", "huge", NULL};

extern const char tc_shared_sets[];

static tc_status check_id(tc_suite *suite, const tc_entry *entry, tc_error *error) {
    bool printable = entry->name[0] != '\0';
    for (const char *at = entry->id; *at; at++)
        printable = printable && (uint8_t)*at >= ' ' && *at != 0x7F;
    if (!printable || strlen(entry->id) > MAX_ID_BYTES)
        return tc_json_fail(entry->json, error,
                            "an id has from 1 to %d bytes, and no control "
                            "characters",
                            MAX_ID_BYTES);
    const tc_json *earlier = tc_names_get(&suite->ids, entry->id);
    if (earlier)
        return tc_json_fail(entry->json, error, "duplicate id \"%s\": it is also at %s:%d:%d",
                            entry->id, earlier->file, earlier->line, earlier->column);
    if (suite->count == MAX_CASES)
        return tc_json_fail(entry->json, error, "a run has at most %d cases", MAX_CASES);
    tc_names_put(&suite->ids, entry->id, entry->json);
    return TC_OK;
}

static tc_status read_tier(tc_suite *suite, tc_entry *entry, tc_error *error) {
    const tc_json *given = tc_json_get(entry->json, "tier");
    if (!given)
        return TC_OK;
    tc_json tier = *given;
    int chosen = TC_TIER_QUICK;
    TC_TRY(tc_substitute(entry->matrix, entry->combination, suite->arena, &tier, error));
    TC_TRY(tc_json_choice(&tier, "tier", tc_tier_names, &chosen, error));
    entry->tier = (tc_tier)chosen;
    return TC_OK;
}

static tc_status add_case(tc_suite *suite, const tc_json *json, const tc_names *sets,
                          tc_error *error) {
    tc_matrix *matrix = TC_NEW(suite->arena, tc_matrix, 1);
    tc_entry entry = {.json = json, .matrix = matrix, .name = ""};
    const tc_json *name;
    TC_TRY(tc_json_keys(json,
                        TC_KEYS("name", "about", "covers", "matrix", "tensors", "steps", "expect",
                                "tier", "mode", "misaligned_outputs", "period", "bench"),
                        error));
    TC_TRY(tc_json_require(json, "name", &name, error));
    TC_TRY(tc_json_string(name, &entry.name, error));
    entry.is_workload = tc_json_get(json, "bench");
    if (entry.is_workload != suite->takes_workloads) {
        suite->left_out = json;
        return TC_OK;
    }
    TC_TRY(tc_json_string(tc_json_get(json, "about"), &entry.about, error));
    TC_TRY(tc_read_matrix(tc_json_get(json, "matrix"), sets, suite->arena, matrix, error));
    for (; entry.combination < matrix->combinations; entry.combination++) {
        entry.id = tc_matrix_id(matrix, entry.combination, entry.name, suite->arena);
        TC_TRY(check_id(suite, &entry, error));
        TC_TRY(read_tier(suite, &entry, error));
        TC_PUSH(suite->arena, suite->entries, suite->count, entry);
    }
    return TC_OK;
}

static tc_status read_sets(const tc_json *own, tc_names *sets, tc_error *error) {
    tc_json shared;
    TC_TRY(tc_json_parse("sets.json", tc_shared_sets, strlen(tc_shared_sets), sets->arena, &shared,
                         error));
    TC_TRY(tc_json_expect(own, TC_JSON_OBJECT, error));
    for (int32_t i = 0; i < shared.count; i++)
        tc_names_put(sets, shared.items[i].key, &shared.items[i]);
    for (int32_t i = 0; own && i < own->count; i++)
        tc_names_put(sets, own->items[i].key, &own->items[i]);
    return TC_OK;
}

static tc_status add_file(tc_suite *suite, const char *path, tc_error *error) {
    tc_json root;
    const tc_json *cases;
    tc_names sets = {suite->arena};
    TC_TRY(tc_json_read(tc_format(suite->arena, "%s", path), TC_MAX_FILE_BYTES, suite->arena, &root,
                        &suite->digest, error));
    TC_TRY(tc_json_format(&root, error));
    if (tc_json_get(&root, "failures") || tc_json_get(&root, "summary"))
        return tc_json_fail(&root, error, "this is %s, not a case file; keep it apart from them",
                            tc_json_get(&root, "summary") ? "a report" : "a known-failures file");
    TC_TRY(tc_json_keys(&root, TC_KEYS("format", "cases", "sets", "$schema"), error));
    TC_TRY(read_sets(tc_json_get(&root, "sets"), &sets, error));
    TC_TRY(tc_json_require(&root, "cases", &cases, error));
    TC_TRY(tc_json_expect(cases, TC_JSON_ARRAY, error));
    if (cases->count == 0)
        return tc_json_fail(cases, error, "the file has no cases");
    size_t first = suite->count;
    for (int32_t i = 0; i < cases->count; i++)
        TC_TRY(add_case(suite, &cases->items[i], &sets, error));
    if (tc_may_name_files(&root))
        tc_digest_files(suite, first);
    return TC_OK;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static tc_status visit(tc_suite *suite, FTS *tree, FTSENT *found, tc_error *error) {
    bool named = found->fts_level == FTS_ROOTLEVEL;
    if (!named && found->fts_name[0] == '.') {
        fts_set(tree, found, FTS_SKIP);
        return TC_OK;
    }
    if (found->fts_info == FTS_D || found->fts_info == FTS_DP || found->fts_info == FTS_DC)
        return TC_OK;
    if (found->fts_info == FTS_DNR || found->fts_info == FTS_ERR || found->fts_info == FTS_NS)
        return tc_fail(error, "%s: %s", found->fts_path, strerror(found->fts_errno));
    const char *extension = strrchr(found->fts_name, '.');
    bool wanted = named || (extension && strcasecmp(extension, ".json") == 0);
    return wanted ? add_file(suite, found->fts_path, error) : TC_OK;
}

tc_status tc_suite_add(tc_suite *suite, const char *path, tc_error *error) {
    size_t before = suite->count;
    suite->ids.arena = suite->arena;
    suite->left_out = NULL;
    suite->digest = before ? suite->digest : TC_HASH_START;
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        return tc_fail(error, "%s: %s", path, strerror(errno));
    tc_status status = TC_OK;
    for (FTSENT *found; status == TC_OK && (found = fts_read(tree));)
        status = visit(suite, tree, found, error);
    fts_close(tree);
    if (status != TC_OK || suite->count > before)
        return status;
    if (!suite->left_out)
        return tc_fail(error, "%s: there is no .json file in this folder", path);
    return tc_json_fail(suite->left_out, error, "%s",
                        suite->takes_workloads ? "no case has a \"bench\", so none is a workload"
                                               : "these are workloads, which only `bench` runs");
}

/* ---- Globs ---- */

bool tc_glob_matches(const char *glob, const char *text) {
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*text) {
        bool escaped = glob[0] == '\\' && glob[1];
        if (*glob == '*') {
            after_star = ++glob;
            retry = text;
        } else if (glob[escaped] == *text || *glob == '?') {
            glob += 1 + escaped;
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return glob[strspn(glob, "*")] == '\0';
}

const char *tc_glob_quote(tc_arena *arena, const char *text) {
    tc_text glob = {arena};
    for (; *text; text++)
        tc_text_printf(&glob, "%s%c", strchr("*?\\", *text) ? "\\" : "", *text);
    return tc_text_string(&glob);
}

bool tc_entry_matches(const tc_entry *entry, const char *glob) {
    return tc_glob_matches(glob, entry->id) || tc_glob_matches(glob, entry->name);
}

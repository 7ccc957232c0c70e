/* The timings in report.json. */
#include "json_tree.h"

static const char *const units[] = {
    [TC_BYTES] = "bytes", [TC_FLOPS] = "flops", [TC_IDS] = "ids", [TC_NODES] = "nodes"};

static void put_real(builder *b, cJSON *parent, const char *key, double value) {
    put(b, parent, key, cJSON_CreateNumber(value));
}

/* Leaves out one that does not exist. */
static void put_figure(builder *b, cJSON *parent, const char *key, double value) {
    if (value > 0)
        put_real(b, parent, key, value);
}

static void put_timing(builder *b, cJSON *timings, const tc_measurement *workload, size_t backend) {
    const tc_timing *timing = &workload->timings[backend];
    cJSON *object = put(b, timings, NULL, cJSON_CreateObject());
    put_text(b, object, "status", tc_verdict_name(timing->verdict));
    put_text(b, object, "message", timing->message);
    put_text(b, object, "form", timing->form);
    put_integer(b, object, "checked", timing->checked);
    if (!timing->sample_count)
        return;
    tc_quartiles q = tc_quartiles_of(timing);
    put_integer(b, object, "iterations", timing->iterations);
    put(b, object, "samples", cJSON_CreateDoubleArray(timing->samples, (int)timing->sample_count));
    put_real(b, object, "median", q.median);
    put(b, object, "quartiles", cJSON_CreateDoubleArray((double[]){q.low, q.high}, 2));
    put_real(b, object, "spread", q.spread);
    put_figure(b, object, "rate", tc_rate_of(workload, backend));
    put_figure(b, object, "share", tc_share_of(workload, backend));
    put_real(b, object, "page_faults", timing->page_faults);
}

static void put_workload(builder *b, cJSON *workloads, const tc_bench *bench,
                         const tc_measurement *workload) {
    cJSON *object = put(b, workloads, NULL, cJSON_CreateObject());
    put_text(b, object, "id", workload->id);
    put_text(b, object, "about", workload->about);
    put_text(b, object, "group", workload->group);
    put_text(b, object, "unit", units[workload->unit]);
    put_real(b, object, "amount", workload->amount);
    put_text(b, object, "limit", workload->limit ? workload->limit->name : NULL);
    put_figure(b, object, "ratio", tc_ratio_of(bench, workload));
    put_figure(b, object, "fastest_peer", (double)tc_fastest_peer(bench, workload));
    cJSON *timings = put(b, object, "timings", cJSON_CreateArray());
    for (size_t backend = 0; backend < bench->backend_count; backend++)
        put_timing(b, timings, workload, backend);
}

static void put_groups(builder *b, cJSON *parent, const tc_bench *bench) {
    size_t count;
    const tc_group *groups = tc_groups_of(bench, &b->strings, &count);
    cJSON *array = put(b, parent, "groups", cJSON_CreateArray());
    for (size_t i = 0; i < count; i++) {
        cJSON *object = put(b, array, NULL, cJSON_CreateObject());
        put_text(b, object, "name", groups[i].name);
        put_integer(b, object, "workloads", (int64_t)groups[i].workloads);
        put_integer(b, object, "compared", (int64_t)groups[i].compared);
        put_figure(b, object, "ratio", groups[i].ratio);
        put_figure(b, object, "least_ratio", groups[i].least_ratio);
        put_figure(b, object, "share", groups[i].share);
    }
}

void tc_put_bench(builder *b, cJSON *object, const tc_bench *bench) {
    put_integer(b, object, "threads", bench->threads);
    cJSON *limits = put(b, object, "limits", cJSON_CreateArray());
    for (size_t i = 0; i < bench->limit_count; i++) {
        cJSON *limit = put(b, limits, NULL, cJSON_CreateObject());
        put_text(b, limit, "name", bench->limits[i]->name);
        put_text(b, limit, "backend", bench->limits[i]->backend);
        put_text(b, limit, "unit", units[bench->limits[i]->unit]);
        put_real(b, limit, "rate", bench->limits[i]->rate);
    }
    put_groups(b, object, bench);
    cJSON *workloads = put(b, object, "workloads", cJSON_CreateArray());
    for (size_t i = 0; i < bench->workload_count; i++)
        put_workload(b, workloads, bench, &bench->workloads[i]);
}

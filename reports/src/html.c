/* report.html: the page's markup with its styles, its scripts and the JSON put in place. */
#include "writers.h"

#include <string.h>
#ifdef TC_HAS_ZLIB
#define ZLIB_CONST
#include <zlib.h>
#endif

extern const char tc_page_markup[], tc_page_style[], tc_overview_style[], tc_cases_style[],
    tc_graph_style[], tc_bench_style[];
extern const char tc_dom_script[], tc_results_script[], tc_view_script[], tc_claim_script[],
    tc_notices_script[], tc_matrix_script[], tc_map_script[], tc_graph_script[], tc_detail_script[],
    tc_list_script[], tc_bench_script[], tc_page_script[];

static const char *const styles[] = {tc_page_style, tc_overview_style, tc_cases_style,
                                     tc_graph_style, tc_bench_style};
static const char *const scripts[] = {tc_dom_script,   tc_results_script, tc_view_script,
                                      tc_claim_script, tc_notices_script, tc_matrix_script,
                                      tc_map_script,   tc_graph_script,   tc_detail_script,
                                      tc_list_script,  tc_bench_script,   tc_page_script};

/* Writes the markup up to `slot`, which it must hold, and returns what follows that. */
static const char *write_up_to(const char *markup, const char *slot, FILE *file) {
    const char *found = strstr(markup, slot);
    fwrite(markup, 1, (size_t)(found - markup), file);
    return found + strlen(slot);
}

/* Only a '<' can end a script element or change how it is read, and JSON has it only in strings. */
static void write_json(const char *json, FILE *file) {
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        fwrite(json, 1, (size_t)(bracket - json), file);
        fputs("\\u003c", file);
    }
    fputs(json, file);
}

static void write_base64(const tc_text *bytes, FILE *file) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes->length; at += 3) {
        size_t left = bytes->length - at;
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < left ? (uint8_t)bytes->data[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= left ? digits[group >> (18 - 6 * i) & 63] : '=', file);
    }
}

/* A small page keeps its JSON as it is, for grep. False if that is what the page gets. */
static bool compress_if_large(const char *json, tc_text *packed) {
#ifdef TC_HAS_ZLIB
    enum { LARGEST_PLAIN = 8000000, LEVEL = 4, GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8 };
    size_t length = strlen(json);
    z_stream stream = {.next_in = (const Bytef *)json, .avail_in = (uInt)length};
    if (length <= LARGEST_PLAIN || stream.avail_in != length ||
        deflateInit2(&stream, LEVEL, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) !=
            Z_OK)
        return false;
    int status = Z_OK;
    while (status == Z_OK) {
        Bytef piece[1 << 14];
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        status = deflate(&stream, Z_FINISH);
        tc_text_append(packed, piece, sizeof piece - stream.avail_out);
    }
    deflateEnd(&stream);
    return status == Z_STREAM_END;
#else
    (void)json, (void)packed;
    return false;
#endif
}

void tc_html_write(const char *json, FILE *file) {
    tc_arena arena = {0};
    tc_text packed = {&arena};
    bool is_packed = compress_if_large(json, &packed);
    const char *rest = write_up_to(tc_page_markup, "{{style}}", file);
    for (size_t i = 0; i < TC_COUNT(styles); i++)
        fputs(styles[i], file);
    rest = write_up_to(rest, "{{type}}", file);
    fputs(is_packed ? "application/gzip;base64" : "application/json", file);
    rest = write_up_to(rest, "{{data}}", file);
    if (is_packed)
        write_base64(&packed, file);
    else
        write_json(json, file);
    rest = write_up_to(rest, "{{script}}", file);
    for (size_t i = 0; i < TC_COUNT(scripts); i++)
        fputs(scripts[i], file);
    fputs(rest, file);
    tc_arena_free(&arena);
}

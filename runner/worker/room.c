#include "worker/room.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number after `label` at the start of a line, times `unit`. `otherwise` if there is none. */
static size_t read_figure(const char *root, const char *file, const char *label, size_t unit,
                          size_t otherwise) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/%s", root, file);
    FILE *stream = fopen(line, "re");
    if (!stream)
        return otherwise;
    size_t figure = otherwise;
    size_t length = strlen(label);
    while (fgets(line, sizeof line, stream)) {
        char *end = line + length;
        size_t found = strncmp(line, label, length) == 0 ? strtoull(end, &end, 10) : 0;
        figure = end > line + length ? found * unit : figure;
    }
    fclose(stream);
    return figure;
}

size_t tc_room_left(const char *root) {
    size_t machine = read_figure(root, "proc/meminfo", "MemAvailable:", 1024, SIZE_MAX);
    size_t limit = read_figure(root, "sys/fs/cgroup/memory.max", "", 1, SIZE_MAX);
    size_t used = read_figure(root, "sys/fs/cgroup/memory.stat", "anon ", 1, 0);
    size_t container = used < limit ? limit - used : 0;
    return machine < container ? machine : container;
}

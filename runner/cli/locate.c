/* Finding the suite's own parts, wherever it was built, installed or unpacked. */
#include "cli/cli.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

static const char python_prefix[] = "python:";
static const char python_option[] = "python=";

/* The Python backends that have a name of their own. */
static const struct {
    const char *name, *object;
} frameworks[] = {
    {"paddle", "tensor_conformance.paddle_backend:PaddleBackend"},
    {"torch", "tensor_conformance.torch_backend:TorchBackend"},
};

const char *tc_installed(tc_arena *arena, const char *relative) {
    char path[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        return relative;
    for (int level = 0; level < 2 && strrchr(path, '/');
         level++) /* PREFIX/bin/conformance-runner */
        *strrchr(path, '/') = '\0';
    const char *joined = tc_format(arena, "%s/%s", path, relative);
    return realpath(joined, path) ? tc_format(arena, "%s", path) : joined;
}

tc_words tc_backend_names(tc_arena *arena) {
    tc_words names = {0};
    struct dirent **files = NULL;
    int count = scandir(tc_installed(arena, TC_BACKEND_DIR), &files, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = files[i]->d_name;
        const char *dot = strrchr(name, '.');
        if (dot && strcmp(dot, ".so") == 0)
            TC_PUSH(arena, names.items, names.count,
                    tc_format(arena, "%.*s", (int)(dot - name), name));
        free(files[i]);
    }
    free(files);
    for (size_t i = 0; i < TC_COUNT(frameworks); i++)
        TC_PUSH(arena, names.items, names.count, frameworks[i].name);
    return names;
}

static tc_status find_library(tc_arena *arena, const char *backend, const char **path,
                              tc_error *error) {
    if (strchr(backend, '/') || strstr(backend, ".so")) {
        *path = tc_format(arena, "%s%s", strchr(backend, '/') ? "" : "./", backend);
        return access(*path, R_OK) == 0 ? TC_OK
                                        : tc_fail(error, "%s: %s", backend, strerror(errno));
    }
    *path = tc_installed(arena, tc_format(arena, TC_BACKEND_DIR "/%s.so", backend));
    if (access(*path, R_OK) == 0)
        return TC_OK;
    if (strcmp(backend, "cuda") == 0)
        return tc_fail(error,
                       "it is not installed. Install the package tensor-conformance-cuda, or "
                       "build the suite with nvcc on PATH. Without a GPU, --backend cuda-sim "
                       "runs the same kernels on the host");
    if (strcmp(backend, "openmp-mpi") == 0)
        return tc_fail(error,
                       "it is not installed. Install the package tensor-conformance-mpi, or "
                       "build the suite with Open MPI (on Debian: libopenmpi-dev openmpi-bin)");
    tc_suggestion nearest = {backend};
    tc_words names = tc_backend_names(arena);
    for (size_t i = 0; i < names.count; i++)
        tc_consider(&nearest, names.items[i]);
    return tc_fail(error, "no backend of that name is installed%s", tc_suggest(&nearest));
}

/* Splits as a shell does, but runs nothing. */
static tc_status split_launcher(tc_arena *arena, const char *launcher, tc_words *words,
                                tc_error *error) {
    wordexp_t split;
    if (wordexp(launcher, &split, WRDE_NOCMD) != 0)
        return tc_fail(error,
                       "--launcher takes a command and its arguments, with quotes closed and "
                       "none of | & ; < > ( ) unquoted; put anything more in a script");
    for (size_t i = 0; i < split.we_wordc; i++)
        TC_PUSH(arena, words->items, words->count, tc_format(arena, "%s", split.we_wordv[i]));
    wordfree(&split);
    return TC_OK;
}

static const char *after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* The MODULE:OBJECT that `backend` stands for, or NULL if it is a shared library. */
static const char *python_object(const char *backend) {
    for (size_t i = 0; i < TC_COUNT(frameworks); i++)
        if (strcmp(backend, frameworks[i].name) == 0)
            return frameworks[i].object;
    return after_prefix(backend, python_prefix);
}

/* The package beside the runner comes first, since it is the one that matches the worker. */
static void push_python_worker(const tc_command *command, tc_words *words) {
    tc_arena *arena = command->arena;
    const char *interpreter = "python3";
    for (size_t i = 0; i < command->options.count; i++) {
        const char *path = after_prefix(command->options.items[i], python_option);
        interpreter = path ? path : interpreter;
    }
    const char *start = "import sys; sys.path.insert(0, sys.argv.pop(1)); "
                        "from tensor_conformance.worker import main; main()";
    const char *worker[] = {interpreter,
                            "-uc",
                            start,
                            tc_installed(arena, TC_PRIVATE_DIR "/python"),
                            tc_installed(arena, "bin/conformance-runner"),
                            tc_installed(arena, TC_PRIVATE_DIR "/libtc-worker.so")};
    for (size_t i = 0; i < TC_COUNT(worker); i++)
        TC_PUSH(arena, words->items, words->count, worker[i]);
}

int tc_plan_launch(const tc_command *command, const char *backend, tc_launch *launch,
                   tc_error *error) {
    tc_arena *arena = command->arena;
    tc_words words = {0};
    tc_words arguments = {0};
    const char *object = python_object(backend);
    const char *library = NULL;
    if (command->launcher && split_launcher(arena, command->launcher, &words, error) != TC_OK)
        return TC_EXIT_USAGE;
    if (object && (*object == ':' || !strchr(object, ':'))) {
        tc_error_printf(error, "a Python backend is named python:MODULE:OBJECT");
        return TC_EXIT_USAGE;
    }
    if (object)
        push_python_worker(command, &words);
    else if (find_library(arena, backend, &library, error) == TC_OK)
        TC_PUSH(arena, words.items, words.count,
                tc_installed(arena, TC_PRIVATE_DIR "/conformance-worker"));
    else
        return TC_EXIT_NOTHING;
    TC_PUSH(arena, words.items, words.count, NULL);
    TC_PUSH(arena, arguments.items, arguments.count, object ? object : library);
    for (size_t i = 0; i < command->options.count; i++)
        if (!object || !after_prefix(command->options.items[i], python_option))
            TC_PUSH(arena, arguments.items, arguments.count, command->options.items[i]);
    TC_PUSH(arena, arguments.items, arguments.count, NULL);
    *launch = (tc_launch){words.items, arguments.items, command->timeout};
    return TC_EXIT_PASSED;
}

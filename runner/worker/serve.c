/* Opens the backend, then answers the runner case by case. */
#include "worker/lifeline.h"
#include "worker/session.h"
#include "worker/timed/timed.h"
#include "worker/worker.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* The backend's tables with every field of this ABI version: those that it predates are zero. */
typedef struct tables {
    tc_backend backend;
    tc_memory memory;
    tc_checks checks;
    tc_programs programs;
    tc_autograd autograd;
    tc_tables sparse;
} tables;

static int connect_to(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int runner = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (runner >= 0 && connect(runner, (struct sockaddr *)&address, sizeof address) != 0) {
        close(runner);
        return -1;
    }
    return runner;
}

static tc_status load(const char *path, tc_backend_opener *opener, tc_error *error) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return tc_fail(error, "%s", dlerror());
    *(void **)opener = dlsym(library, "tc_backend_open");
    return *opener
               ? TC_OK
               : tc_fail(error, "%s is not a backend: it does not export tc_backend_open", path);
}

/* `table` opens with its size. */
static void *widened(void *to, size_t size, const void *table) {
    size_t given = table ? *(const size_t *)table : 0;
    return table ? memcpy(to, table, given < size ? given : size) : NULL;
}

static tc_status take_tables(const tc_backend *given, tables *t, tc_error *error) {
    if (!given || !TC_HAS(tc_backend, given, abi_version) || given->abi_version == 0)
        return tc_fail(error, "tc_backend_open gave no tc_backend with a size and an ABI version");
    if (given->abi_version > TC_ABI_VERSION)
        return tc_fail(error,
                       "it was built for ABI version %u, and this runner knows up to %d; "
                       "use a newer runner",
                       given->abi_version, TC_ABI_VERSION);
    const tc_backend *b = widened(&t->backend, sizeof t->backend, given);
    const tc_memory *m = t->backend.memory = widened(&t->memory, sizeof t->memory, b->memory);
    t->backend.checks = widened(&t->checks, sizeof t->checks, b->checks);
    t->backend.programs = widened(&t->programs, sizeof t->programs, b->programs);
    const tc_autograd *e = t->backend.autograd =
        widened(&t->autograd, sizeof t->autograd, b->autograd);
    const tc_tables *s = t->backend.tables = widened(&t->sparse, sizeof t->sparse, b->tables);
    if (!b->name || !b->supports || !b->run)
        return tc_fail(error, "its tc_backend lacks `name`, `supports` or `run`");
    if (m && !(m->allocate && m->release && m->upload && m->download && m->wait))
        return tc_fail(error, "its tc_memory lacks one of the five functions");
    if (e && !(e->make_leaf && e->apply && e->read && e->release && e->run_pass && e->gradient))
        return tc_fail(error, "its tc_autograd lacks one of the first six functions");
    if (s && !(s->create && s->destroy && s->import_rows && s->count_rows && s->export_rows &&
               s->shrink))
        return tc_fail(error, "its tc_tables lacks one of the six functions");
    if ((unsigned)b->profile > TC_PROFILE_PRECISE)
        return tc_fail(error, "it claims the unknown profile %d", (int)b->profile);
    if (b->relaxations >> TC_RELAXATION_COUNT)
        return tc_fail(error, "it declares unknown relaxations: %#x", b->relaxations);
    return TC_OK;
}

static tc_status open_backend(int argc, char **argv, tc_backend_opener opener, tc_arena *arena,
                              tables *t, tc_error *error) {
    tc_option *options = NULL;
    tc_setup *setup = TC_NEW(arena, tc_setup, 1);
    for (int i = 3; i < argc; i++) {
        size_t length = strcspn(argv[i], "=");
        tc_option option = {tc_format(arena, "%.*s", (int)length, argv[i]),
                            argv[i] + length + (argv[i][length] == '=')};
        TC_PUSH(arena, options, setup->option_count, option);
    }
    setup->size = sizeof *setup;
    setup->abi_version = TC_ABI_VERSION;
    setup->options = options;
    if (!opener)
        TC_TRY(load(argv[2], &opener, error));
    const tc_backend *given = NULL;
    TC_TRY(opener(setup, &given, error));
    return take_tables(given, t, error);
}

static void introduce(const tables *t, tc_hello *hello) {
    const tc_backend *b = &t->backend;
    hello->abi_version = b->abi_version;
    hello->flags = b->flags;
    hello->profile = b->profile;
    hello->relaxations = b->relaxations;
    hello->has_programs = t->programs.run != NULL;
    hello->has_engine = b->autograd != NULL;
    hello->engine_by_sdk = t->autograd.by_sdk;
    hello->engine_observable = t->autograd.observable;
    hello->checked_by_sdk = t->checks.by_sdk;
    snprintf(hello->name, sizeof hello->name, "%s", b->name ? b->name : "");
    snprintf(hello->version, sizeof hello->version, "%s", b->version ? b->version : "");
    snprintf(hello->device, sizeof hello->device, "%s", b->device ? b->device : "");
    snprintf(hello->driver, sizeof hello->driver, "%s", b->driver ? b->driver : "");
}

void tc_end_session(tc_session *s) {
    tc_abandon_hooks(s);
    tc_free_blocks(s);
    tc_destroy_tables(s);
    for (size_t i = 0; i < s->storage_count; i++)
        tc_free_storage(s, s->storages[i]);
}

static void execute(tc_session *s, tc_request request) {
    if (request == TC_RUN_WHOLE) {
        tc_execute_whole(s);
    } else if (request == TC_RUN_EAGER) {
        tc_execute_eagerly(s);
        tc_watch_growth(s);
    } else {
        tc_execute(s);
    }
}

/* False when the runner has hung up, or sent something else than a program. */
static bool serve_case(const tc_backend *backend, int runner) {
    tc_event request;
    if (!tc_receive_all(runner, &request, sizeof request) || request.kind != TC_EVENT_PROGRAM)
        return false;
    tc_session s = {.backend = backend, .socket = runner, .step = TC_NO_STEP, .owner = TC_NONE};
    s.unsent.arena = &s.arena;
    tc_error error;
    void *bytes = tc_arena_try(&s.arena, request.bytes);
    bool received = bytes && tc_receive_all(runner, bytes, request.bytes) &&
                    tc_decode_program(bytes, request.bytes, &s.arena, &s.program, &error) == TC_OK;
    if (received && request.index == TC_RUN_TIMED) {
        received = tc_serve_orders(backend, &s.program, runner, &s.arena);
    } else if (received) {
        s.held = TC_NEW(&s.arena, tc_held *, s.program.values.count);
        tc_watch_faults(&s);
        execute(&s, (tc_request)request.index);
        tc_watch_faults(NULL);
        tc_flush(&s);
        tc_end_session(&s);
        fflush(NULL); /* what the backend printed belongs to this case */
        tc_emit(&s, TC_EVENT_END, 0, NULL, 0);
        tc_flush(&s);
    }
    tc_arena_free(&s.arena);
    return received;
}

/* True in every process but the first of those that a launcher such as mpirun has started. A run
 * that is itself one task of many takes these variables out of its workers' environment. */
static bool is_follower(void) {
    static const char *const variables[] = {TC_RANK_VARIABLES};
    for (size_t i = 0; i < TC_COUNT(variables); i++) {
        const char *rank = getenv(variables[i]);
        if (rank)
            return strcmp(rank, "0") != 0;
    }
    return false;
}

static int follow(int argc, char **argv, tc_backend_opener opener) {
    tc_arena arena = {0};
    tables t = {0};
    tc_error error = {0};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    bool opened = open_backend(argc, argv, opener, &arena, &t, &error) == TC_OK;
    if (!opened)
        fprintf(stderr, "%s\n", error.message);
    if (opened && t.backend.follow)
        t.backend.follow(t.backend.context);
    if (opened && t.backend.close)
        t.backend.close(t.backend.context);
    tc_arena_free(&arena);
    return opened ? 0 : 3;
}

int tc_worker_main(int argc, char **argv, tc_backend_opener opener) {
    if (argc >= 3 && is_follower())
        return follow(argc, argv, opener);
    int runner = argc >= 3 ? connect_to(argv[1]) : -1;
    if (runner < 0) {
        fputs("This program is started by conformance-runner, which it could not reach.\n", stderr);
        return 2;
    }
    tc_die_with_runner(runner);
    setvbuf(stdout, NULL, _IOLBF, 0); /* its last words must not die in a buffer */

    tc_arena arena = {0};
    tables t = {0};
    tc_hello hello = {0};
    hello.opened.status = open_backend(argc, argv, opener, &arena, &t, &hello.opened.error);
    introduce(&t, &hello);
    tc_text greeting = {&arena};
    tc_put_event(&greeting, (tc_event){.kind = TC_EVENT_HELLO, .bytes = sizeof hello}, &hello);

    bool opened = hello.opened.status == TC_OK;
    bool serving = tc_send_all(runner, greeting.data, greeting.length) && opened;
    while (serving)
        serving = serve_case(&t.backend, runner);
    if (opened && t.backend.close)
        t.backend.close(t.backend.context);
    tc_leave_runner(runner);
    tc_arena_free(&arena);
    return opened ? 0 : 3;
}

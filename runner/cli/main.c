#include "cli/cli.h"

#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const char tc_help_text[];

enum { DEFAULT_MAX_JOBS = 8, MAX_JOBS = 1024, MAX_REPEAT = 10000 };

/* The value of each flag is the letter that stands for it in `commands`. */
static const struct option flags[] = {
    {"backend", required_argument, NULL, 'b'},
    {"option", required_argument, NULL, 'O'},
    {"cases", required_argument, NULL, 'c'},
    {"filter", required_argument, NULL, 'f'},
    {"tier", required_argument, NULL, 't'},
    {"shard", required_argument, NULL, 's'},
    {"out", required_argument, NULL, 'o'},
    {"jobs", required_argument, NULL, 'j'},
    {"timeout", required_argument, NULL, 'T'},
    {"launcher", required_argument, NULL, 'l'},
    {"profile", required_argument, NULL, 'p'},
    {"format", required_argument, NULL, 'F'},
    {"json", no_argument, NULL, 'J'},
    {"markdown", no_argument, NULL, 'M'},
    {"help", no_argument, NULL, 'h'},
    {"known-failures", required_argument, NULL, 'k'},
    {"version", no_argument, NULL, 'v'},
    {"repeat", required_argument, NULL, 'r'},
    {"max-drift", required_argument, NULL, 'x'},
    {"seed", required_argument, NULL, 'S'},
    {"time", required_argument, NULL, 'd'},
    {"count", required_argument, NULL, 'n'},
    {"op", required_argument, NULL, 'P'},
    {"require", required_argument, NULL, 'R'},
    {"against", required_argument, NULL, 'A'},
    {"threads", required_argument, NULL, 'H'},
    {"rounds", required_argument, NULL, 'N'},
    {"resume", no_argument, NULL, 'u'},
    {"devices", required_argument, NULL, 'D'},
    {0},
};

static const struct subcommand {
    const char *name;
    int (*perform)(tc_command *command);
    const char *flags;
    bool takes_operands;
} commands[] = {
    {"run", tc_run_command, "bOcftsojTlkrRuD", false},
    {"merge", tc_merge_command, "oR", true},
    {"check", tc_check_command, "cftsjP", true},
    {"list", tc_list_command, "cfts", true},
    {"explain", tc_explain_command, "cft", true},
    {"eval", tc_eval_command, "cftp", true},
    {"ops", tc_ops_command, "JM", false},
    {"backends", tc_backends_command, "", false},
    {"known-failures", tc_waive_command, "", true},
    {"compare", tc_compare_command, "oJx", true},
    {"graph", tc_graph_command, "cftF", true},
    {"fuzz", tc_fuzz_command, "bOfojTlSdn", false},
    {"shrink", tc_shrink_command, "bOcftoTld", true},
    {"bench", tc_bench_command, "bAOcfsoTldHN", false},
};

static bool read_count(const char *text, char stop, long most, long *value) {
    char *end;
    *value = strtol(text, &end, 10);
    return *text >= '0' && *text <= '9' && *end == stop && *value >= 1 && *value <= most;
}

/* Each gives NULL, or what the flag takes instead of this value. */
static const char *take_seconds(const char *value, double *seconds) {
    char *end;
    *seconds = strtod(value, &end);
    return !*end && *seconds > 0 && *seconds <= 1e6 ? NULL : "seconds, above 0 and up to 1e6";
}

static const char *take_share(const char *value, double *share) {
    char *end;
    *share = strtod(value, &end);
    return *value && !*end && *share >= 0 && *share < 1 ? NULL : "a share, from 0 to below 1";
}

static const char *take_seed(const char *value, uint64_t *seed) {
    char *end;
    errno = 0;
    *seed = strtoull(value, &end, 10);
    return *value >= '0' && *value <= '9' && !*end && !errno ? NULL : "a number from 0 to 2^64 - 1";
}

static const char *take_devices(tc_command *c, const char *value) {
    char *rest = tc_format(c->arena, "%s", value);
    for (const char *name; (name = strsep(&rest, ","));) {
        if (!*name || strchr(name, ' ') || c->devices.count == MAX_JOBS)
            return "up to 1024 names with commas between, such as 0,1 or npu:0,npu:1";
        TC_PUSH(c->arena, c->devices.items, c->devices.count, name);
    }
    return NULL;
}

static const char *take_value(tc_command *c, int flag, const char *value) {
    long number;
    switch (flag) {
    case 'O':
        TC_PUSH(c->arena, c->latest_options->items, c->latest_options->count, value);
        return *value != '=' && strchr(value, '=') ? NULL : "KEY=VALUE";
    case 'b':
        c->backend = value;
        c->latest_options = &c->options;
        break;
    case 'A':
        TC_PUSH(c->arena, c->rivals, c->rival_count, (tc_rival){value});
        c->latest_options = &c->rivals[c->rival_count - 1].options;
        break;
    case 'H':
        c->threads = read_count(value, '\0', MAX_JOBS, &number) ? (int)number : 0;
        return c->threads ? NULL : "a number from 1 to 1024";
    case 'N':
        return read_count(value, '\0', MAX_REPEAT, &c->rounds) ? NULL : "a number from 1 to 10000";
    case 'c':
        TC_PUSH(c->arena, c->cases.items, c->cases.count, value);
        break;
    case 'f':
        TC_PUSH(c->arena, c->filters.items, c->filters.count, value);
        break;
    case 'R':
        TC_PUSH(c->arena, c->required.items, c->required.count, value);
        break;
    case 'P':
        TC_PUSH(c->arena, c->ops.items, c->ops.count, value);
        break;
    case 't':
        for (c->tier = 0; tc_tier_names[c->tier] && strcmp(tc_tier_names[c->tier], value) != 0;)
            c->tier++;
        return tc_tier_names[c->tier] ? NULL : "quick, full or huge";
    case 's':
        return strchr(value, '/') &&
                       read_count(strchr(value, '/') + 1, '\0', INT32_MAX, &c->shards) &&
                       read_count(value, '/', c->shards, &c->shard)
                   ? NULL
                   : "I/N, with I from 1 to N";
    case 'D':
        return take_devices(c, value);
    case 'j':
        c->jobs_given = true;
        c->jobs = read_count(value, '\0', MAX_JOBS, &number) ? (int)number : 0;
        return c->jobs ? NULL : "a number from 1 to 1024";
    case 'r':
        return read_count(value, '\0', MAX_REPEAT, &c->repeat) ? NULL : "a number from 1 to 10000";
    case 'T':
    case 'd':
        return take_seconds(value, flag == 'T' ? &c->timeout : &c->seconds);
    case 'x':
        c->limits_drift = true;
        return take_share(value, &c->max_drift);
    case 'S':
        return take_seed(value, &c->seed);
    case 'n':
        return read_count(value, '\0', INT32_MAX, &c->count) ? NULL : "a number from 1 to 2^31 - 1";
    case 'p':
        c->precise = strcmp(value, "precise") == 0;
        return c->precise || strcmp(value, "standard") == 0 ? NULL : "standard or precise";
    case 'F':
        c->svg = strcmp(value, "svg") == 0;
        return c->svg || strcmp(value, "dot") == 0 ? NULL : "dot or svg";
    case 'k':
        c->known_failures = value;
        break;
    default:
        c->out_given = c->out_given || flag == 'o';
        *(flag == 'o' ? &c->out : &c->launcher) = value;
    }
    return *value ? NULL : "a value";
}

static int unknown_flag(const char *word) {
    tc_suggestion nearest = {word + strspn(word, "-")};
    for (const struct option *flag = flags; flag->name; flag++)
        tc_consider(&nearest, flag->name);
    return tc_complain(TC_EXIT_USAGE, "unknown option %s; did you mean --%s? See --help", word,
                       nearest.best);
}

/* Gives -1 to go on, or else the exit status. */
static int read_flags(tc_command *c, const struct subcommand *chosen, int argc, char **argv) {
    int index = 0;
    for (int flag; (flag = getopt_long(argc, argv, ":h", flags, &index)) != -1;) {
        if (flag == 'h' || flag == 'v') {
            fputs(flag == 'h' ? tc_help_text : "conformance-runner " TC_VERSION "\n", stdout);
            return TC_EXIT_PASSED;
        }
        if (flag == ':')
            return tc_complain(TC_EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        if (flag == '?')
            return unknown_flag(optopt ? tc_format(c->arena, "-%c", optopt) : argv[optind - 1]);
        if (!strchr(chosen->flags, flag))
            return tc_complain(TC_EXIT_USAGE, "%s takes no --%s", chosen->name, flags[index].name);
        c->resumes = c->resumes || flag == 'u';
        c->json = c->json || flag == 'J';
        c->markdown = c->markdown || flag == 'M';
        const char *wanted = optarg ? take_value(c, flag, optarg) : NULL;
        if (wanted)
            return tc_complain(TC_EXIT_USAGE, "--%s takes %s, not \"%s\"", flags[index].name,
                               wanted, optarg);
    }
    if (optind < argc && !chosen->takes_operands)
        return tc_complain(TC_EXIT_USAGE, "%s takes no \"%s\"; see --help", chosen->name,
                           argv[optind]);
    c->operands = (tc_words){(const char **)argv + optind, (size_t)(argc - optind)};
    return -1;
}

static int dispatch(tc_command *c) {
    if (c->argc < 2) {
        fputs(tc_help_text, stderr);
        return TC_EXIT_USAGE;
    }
    int named = c->argv[1][0] != '-';
    tc_suggestion nearest = {named ? c->argv[1] : "run"};
    for (size_t i = 0; i < TC_COUNT(commands); i++) {
        tc_consider(&nearest, commands[i].name);
        if (strcmp(commands[i].name, nearest.wanted) != 0)
            continue;
        /* getopt reorders its words, and the report quotes them as they were typed. */
        char **words = tc_arena_copy(c->arena, c->argv, (size_t)(c->argc + 1) * sizeof *words);
        int status = read_flags(c, &commands[i], c->argc - named, words + named);
        return status < 0 ? commands[i].perform(c) : status;
    }
    return tc_complain(TC_EXIT_USAGE, "unknown command \"%s\"%s", c->argv[1], tc_suggest(&nearest));
}

static void out_of_memory(void) {
    fputs("conformance-runner: out of memory\n", stderr);
    _exit(TC_EXIT_NOTHING);
}

int main(int argc, char **argv) {
    tc_on_exhaustion(out_of_memory);
    tc_watch_for_interrupts();
    cpu_set_t usable;
    int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
    tc_arena arena = {0};
    tc_command command = {.arena = &arena,
                          .argc = argc,
                          .argv = argv,
                          .out = "conformance-report",
                          .tier = -1,
                          .jobs = cores < DEFAULT_MAX_JOBS ? cores : DEFAULT_MAX_JOBS,
                          .timeout = TC_DEFAULT_TIMEOUT,
                          .repeat = 1,
                          .seed = 1,
                          .shard = 1,
                          .shards = 1,
                          .latest_options = &command.options,
                          .threads = cores};
    int status = dispatch(&command);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == TC_EXIT_PASSED)
        status = tc_complain(TC_EXIT_USAGE, "cannot write the output: %s", strerror(errno));
    tc_arena_free(&arena);
    return status;
}

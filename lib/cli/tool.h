/* What every tool shares: one option table for both parsing and help, and one way to finish.
 *
 *     struct tool tool;
 *     if (tool_start(&tool, &manual, flags, argc, argv))
 *         run(&tool, &settings);
 *     return tool_finish(&tool);
 */
#ifndef CLI_TOOL_H
#define CLI_TOOL_H

#include "base/arena.h"
#include "base/status.h"
#include "base/text.h"

#include <stdint.h>
#include <stdio.h>

struct manual {
    const char *name;
    const char *usage;   /* what follows the name; a line for each form */
    const char *summary; /* a sentence or two */
    const char *details; /* shown after the options; may be NULL */
    const char *examples;
};

struct tool {
    const struct manual *manual;
    struct arena *arena;
    struct status status;
    struct strings operands;
    struct strings given; /* the long names of the options that were used */
    FILE *out; /* standard output; `stdout` itself is discarded, since libRmath prints on it */
};

/* A table of these ends with {0}. */
struct flag {
    const char *name;
    char letter;          /* or 0 */
    const char *argument; /* its name in the help, or NULL for a switch */
    const char *help;
    bool (*parse)(struct tool *tool, const char *text, void *target);
    void *target;
};

/* Parsers for flags, and the type of their targets. Only flag_list may be given twice. */
bool flag_switch(struct tool *tool, const char *text, void *target);   /* bool */
bool flag_text(struct tool *tool, const char *text, void *target);     /* const char * */
bool flag_list(struct tool *tool, const char *text, void *target);     /* struct strings */
bool flag_count(struct tool *tool, const char *text, void *target);    /* size_t, from 0 */
bool flag_positive(struct tool *tool, const char *text, void *target); /* size_t, from 1 */
bool flag_threads(struct tool *tool, const char *text, void *target);  /* that, as the limit */
bool flag_seed(struct tool *tool, const char *text, void *target);     /* uint64_t */

/* text_choose, for a flag's parser. */
int tool_choose(struct tool *tool, const char *text, const char *const *names);

/* What a seed starts as, before SEED_FLAG overwrites it. */
uint64_t tool_random_seed(void);

/* clang-format off */
#define SEED_FLAG(seed) \
    {"seed", 0, "S", "seed of the random numbers (default: random)", flag_seed, seed}
#define THREADS_FLAG(threads) \
    {"threads", 'j', "N", "threads to use (default: one a processor)", flag_threads, threads}
/* clang-format on */

/* Parse the command line. False if there is nothing more to do: help was shown, or usage was bad.
 */
bool tool_start(struct tool *tool, const struct manual *manual, const struct flag *flags, int argc,
                char **argv);

bool tool_was_given(const struct tool *tool, const char *option);

struct idle_rule {
    const char *option; /* or several, between commas */
    bool idle;
    const char *when; /* follows "--option has no effect" */
};

/* False, with a usage error, if an option that is idle was given. */
bool tool_refuse_idle(struct tool *tool, size_t n_rules, const struct idle_rule *rules);

/* Record bad usage with this cause, followed by the synopsis. Always false. */
bool tool_usage(struct tool *tool, const char *cause);

/* False, with the usage, if path (NULL or "-" for standard input) would wait on a terminal. */
bool tool_has_input(struct tool *tool, const char *path);

/* Flush the output, print any failure, free everything, and return the exit status. */
int tool_finish(struct tool *tool);

#endif

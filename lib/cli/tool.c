#include "cli/tool.h"

#include "base/lacking.h"
#include "base/parallel.h"
#include "base/progress.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <gsl/gsl_errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 26, LARGEST_COUNT = 1000000000 };

static bool parse_whole(struct tool *tool, const char *text, uint64_t least, uint64_t most,
                        uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || *value < least || *value > most)
        return MISUSE(&tool->status, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64,
                      text, least, most);
    return true;
}

static bool parse_size(struct tool *tool, const char *text, uint64_t least, size_t *size)
{
    uint64_t value;
    bool valid = parse_whole(tool, text, least, LARGEST_COUNT, &value);
    *size = value;
    return valid;
}

bool flag_switch(struct tool *tool, const char *text, void *target)
{
    (void)tool, (void)text;
    *(bool *)target = true;
    return true;
}

bool flag_text(struct tool *tool, const char *text, void *target)
{
    (void)tool;
    *(const char **)target = text;
    return true;
}

bool flag_list(struct tool *tool, const char *text, void *target)
{
    strings_add(tool->arena, target, text);
    return true;
}

bool flag_count(struct tool *tool, const char *text, void *target)
{
    return parse_size(tool, text, 0, target);
}

bool flag_positive(struct tool *tool, const char *text, void *target)
{
    return parse_size(tool, text, 1, target);
}

bool flag_threads(struct tool *tool, const char *text, void *target)
{
    if (!flag_positive(tool, text, target))
        return false;
    parallel_limit(*(size_t *)target);
    return true;
}

bool flag_seed(struct tool *tool, const char *text, void *target)
{
    return parse_whole(tool, text, 0, UINT64_MAX, target);
}

int tool_choose(struct tool *tool, const char *text, const char *const *names)
{
    return text_choose(tool->arena, text, names, &tool->status);
}

uint64_t tool_random_seed(void)
{
    uint32_t seed; /* short enough to type again */
    return getentropy(&seed, sizeof seed) == 0 ? seed : (uint64_t)getpid();
}

static char *synopsis(struct tool *tool)
{
    struct strings forms = text_split(tool->arena, tool->manual->usage, '\n');
    for (size_t i = 0; i < forms.count; i++)
        forms.items[i] = text_format(tool->arena, "%s %s %s",
                                     i ? "      " : "usage:", tool->manual->name, forms.items[i]);
    return strings_join(tool->arena, &forms, "\n", forms.count);
}

static void print_flag(struct tool *tool, const struct flag *flag)
{
    int width = flag->letter ? fprintf(tool->out, "  -%c, --%s", flag->letter, flag->name)
                             : fprintf(tool->out, "      --%s", flag->name);
    if (flag->argument)
        width += fprintf(tool->out, " %s", flag->argument);
    struct strings lines = text_split(tool->arena, flag->help, '\n');
    for (size_t i = 0; i < lines.count; i++, width = 0)
        fprintf(tool->out, "%*s%s\n", MAX(HELP_COLUMN - width, 2), "", lines.items[i]);
}

static void print_help(struct tool *tool, const struct flag *flags, size_t n_flags)
{
    const struct manual *manual = tool->manual;
    fprintf(tool->out, "%s\n\n%s\n\nOptions:\n", synopsis(tool), manual->summary);
    for (size_t i = 0; i < n_flags; i++)
        print_flag(tool, &flags[i]);
    if (manual->details)
        fprintf(tool->out, "\n%s\n", manual->details);
    fputs("\nExamples:\n", tool->out);
    struct strings lines = text_split(tool->arena, manual->examples, '\n');
    for (size_t i = 0; i < lines.count; i++)
        fprintf(tool->out, "  %s\n", lines.items[i]);
}

static int flag_code(const struct flag *flags, size_t i)
{
    return flags[i].letter ? flags[i].letter : FIRST_LONG_CODE + (int)i;
}

static const struct flag *find_flag(const struct flag *flags, size_t n_flags, int code)
{
    for (size_t i = 0; i < n_flags; i++)
        if (flag_code(flags, i) == code)
            return &flags[i];
    return NULL;
}

/* Say what getopt_long disliked about the word that it has just read. */
static bool reject_option(struct tool *tool, const struct flag *flags, size_t n_flags,
                          const char *word)
{
    const struct flag *flag = find_flag(flags, n_flags, optopt);
    if (flag)
        return MISUSE(&tool->status, "--%s %s", flag->name,
                      flag->argument ? "needs a value" : "takes no value");
    if (optopt)
        return tool_usage(tool, text_format(tool->arena, "unknown option -%c", optopt));
    struct suggestion suggestion = {.wanted = text_split(tool->arena, word, '=').items[0]};
    const char *advice = lacking_advice(LACKING_OPTION, suggestion.wanted);
    if (advice)
        return MISUSE(&tool->status, "there is no option %s\n%s", suggestion.wanted, advice);
    for (size_t i = 0; i < n_flags; i++)
        suggestion_offer(&suggestion, text_format(tool->arena, "--%s", flags[i].name));
    return tool_usage(tool, text_format(tool->arena, "unknown or ambiguous option %s%s",
                                        suggestion.wanted, suggestion_text(&suggestion)));
}

static bool parse_flags(struct tool *tool, const struct flag *flags, size_t n_flags, int argc,
                        char **argv)
{
    struct option *options = NEW(tool->arena, struct option, n_flags + 1);
    char *letters = NEW(tool->arena, char, 2 * n_flags + 2), *end = stpcpy(letters, ":");
    for (size_t i = 0; i < n_flags; i++) {
        options[i] = (struct option){flags[i].name, !!flags[i].argument, NULL, flag_code(flags, i)};
        if (flags[i].letter)
            end += sprintf(end, "%c%s", flags[i].letter, flags[i].argument ? ":" : "");
    }

    for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        const struct flag *flag = find_flag(flags, n_flags, code);
        if (!flag)
            return reject_option(tool, flags, n_flags, argv[optind - 1]);
        if (tool_was_given(tool, flag->name) && flag->argument && flag->parse != flag_list)
            return MISUSE(&tool->status, "--%s is given twice", flag->name);
        strings_add(tool->arena, &tool->given, flag->name);
        if (!flag->parse(tool, optarg, flag->target)) {
            status_prefix(&tool->status, "--%s", flag->name);
            return false;
        }
    }
    for (int i = optind; i < argc; i++)
        strings_add(tool->arena, &tool->operands, argv[i]);
    return true;
}

/* A file that took the place of a closed standard error would get the messages. */
static void plug_closed_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_PATH); /* which can be neither read nor written */
}

static bool take_standard_output(struct tool *tool)
{
    enum { BUFFER_SIZE = 1 << 16 };
    int copy = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    plug_closed_descriptors();
    tool->out = fdopen(copy, "w");
    if (!tool->out || !freopen("/dev/null", "w", stdout))
        return FAIL(&tool->status, "standard output: %s", strerror(errno));
    setvbuf(tool->out, arena_resize(tool->arena, NULL, BUFFER_SIZE, 1), _IOFBF, BUFFER_SIZE);
    /* A closed pipe ends the tool quietly, even if its parent ignores the signal. */
    signal(SIGPIPE, SIG_DFL);
    return true;
}

/* Callers see to every other error by the status that is returned. */
static void on_gsl_error(const char *reason, const char *file, int line, int code)
{
    (void)reason, (void)file, (void)line;
    if (code == GSL_ENOMEM)
        end_program("out of memory");
}

bool tool_start(struct tool *tool, const struct manual *manual, const struct flag *flags, int argc,
                char **argv)
{
    *tool = (struct tool){.manual = manual, .arena = arena_new()};
    gsl_set_error_handler(on_gsl_error);

    bool help = false, version = false;
    struct flag *all = NULL;
    size_t n_flags = 0;
    for (; flags->name; flags++)
        *PUSH(tool->arena, all, n_flags) = *flags;
    *PUSH(tool->arena, all, n_flags) =
        (struct flag){"help", 'h', NULL, "show this help", flag_switch, &help};
    *PUSH(tool->arena, all, n_flags) =
        (struct flag){"version", 0, NULL, "show the version", flag_switch, &version};

    if (!take_standard_output(tool) || !parse_flags(tool, all, n_flags, argc, argv))
        return false;
    progress_watch(tool->out);
    if (help)
        print_help(tool, all, n_flags);
    else if (version)
        fprintf(tool->out, "%s (bda) %s\n", manual->name, BDA_VERSION);
    return !help && !version;
}

bool tool_was_given(const struct tool *tool, const char *option)
{
    return strings_find(&tool->given, option) >= 0;
}

bool tool_refuse_idle(struct tool *tool, size_t n_rules, const struct idle_rule *rules)
{
    for (const struct idle_rule *rule = rules; rule < rules + n_rules; rule++) {
        struct strings options = text_split(tool->arena, rule->option, ',');
        for (size_t i = 0; rule->idle && i < options.count; i++)
            if (tool_was_given(tool, options.items[i]))
                return MISUSE(&tool->status, "--%s has no effect %s", options.items[i], rule->when);
    }
    return true;
}

bool tool_usage(struct tool *tool, const char *cause)
{
    return MISUSE(&tool->status, "%s\n%s\nsee '%s --help'", cause, synopsis(tool),
                  tool->manual->name);
}

bool tool_has_input(struct tool *tool, const char *path)
{
    if ((!path || text_equal(path, "-")) && isatty(STDIN_FILENO))
        return tool_usage(tool, "no input: name a file, or pipe one in");
    return true;
}

int tool_finish(struct tool *tool)
{
    struct status *status = &tool->status;
    progress_stop();
    if (tool->out) {
        bool failed = ferror(tool->out);
        failed |= fclose(tool->out) != 0;
        if (failed && status->code != STATUS_FAILED)
            status_set(status, STATUS_FAILED, "cannot write the output: %s", strerror(errno));
    }
    status->quiet = false;
    if (status->code != STATUS_DONE && status->message[0])
        note(status, "%s", status->message);
    arena_free(tool->arena);
    return (int)status->code;
}

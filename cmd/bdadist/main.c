#include "bdadist/elicit.h"
#include "bdadist/enquiry.h"
#include "cli/flags.h"
#include "flow/stream.h"

static const struct manual manual = {
    .name = "bdadist",
    .usage = "[OPTION...] DISTRIBUTION...",
    .summary = "Look up a distribution, written as in a model, or find the one that fits beliefs.\n"
               "Without options, show its moments and middle 90%.",
    .details = "A LIST has numbers, and ranges LO:HI of whole steps or LO:HI:COUNT.\n"
               "Beliefs are about the mean, sd, median, qP, or equivalent sample size.\n"
               "dp(alpha) and py(alpha, discount) are the Dirichlet and Pitman-Yor processes.",
    .examples = "bdadist 'beta(3, 9)'\n"
                "bdadist 'binomial(12, 0.5)' --at 9\n"
                "bdadist 'normal(0, 1) T[0, ]' --quantile 0.5,0.99\n"
                "bdadist beta --matching q5=0.1,q95=0.4\n"
                "bdadist dp --points 150 --matching mean=5",
};

struct settings {
    struct points lists[N_QUESTIONS];
    struct enquiry enquiry;
    const char *beliefs;
    size_t n_draws, n_points, n_sticks;
    uint64_t seed;
    enum report_format format;
};

struct simulation {
    const struct distribution *distribution;
    size_t n_sticks;
    double *room;
};

static void make_row(void *context, void *workspace, size_t chain, size_t draw,
                     struct random *random, double *row)
{
    (void)workspace, (void)chain, (void)draw;
    const struct simulation *s = context;
    const struct distribution *d = s->distribution;
    if (!d->is_process)
        row[0] = dist_truncated_draw(d->dist, d->range, d->arguments, random);
    else if (s->n_sticks)
        row[0] = process_draw_sticks(distribution_process(d), s->n_sticks, row + 1, random);
    else
        row[0] = process_draw_urn(distribution_process(d), d->n_points, row + 1, s->room, random);
}

static void write_draws(struct tool *tool, const struct settings *settings,
                        const struct distribution *d)
{
    struct arena *arena = tool->arena;
    struct simulation simulation = {d, settings->n_sticks, NEW(arena, double, d->n_points)};
    struct model model = {.description = {.arena = arena}};
    bool sticks = settings->n_sticks;
    strings_add(arena, &model.variables, !d->is_process ? "x" : sticks ? "leftover" : "n_clusters");
    for (size_t i = 1; i <= (sticks ? settings->n_sticks : d->n_points); i++)
        strings_add(arena, &model.variables,
                    text_format(arena, "%s[%zu]", sticks ? "weight" : "cluster", i));
    header_add(&model.description, "distribution", "%s", distribution_text(arena, d));
    header_add(&model.description, "target", "prior");
    header_add(&model.description, "seed", "%ju", (uintmax_t)settings->seed);
    struct stream_job job = {.model = &model,
                             .header = &model.description,
                             .first_chain = 1,
                             .n_chains = 1,
                             .n_draws = settings->n_draws,
                             .key = stream_key(&model, manual.name, settings->seed),
                             .threads = 1,
                             .make_row = make_row,
                             .context = &simulation};
    stream_write(tool->out, &job, &tool->status);
}

static bool settle(struct tool *tool, struct settings *s)
{
    struct status *status = &tool->status;
    struct enquiry *enquiry = &s->enquiry;
    if (!tool->operands.count)
        return tool_usage(tool, "name a distribution, such as 'beta(3, 9)'");
    for (enum question question = 0; question < N_QUESTIONS; question++) {
        if (!s->lists[question].count)
            continue;
        if (enquiry->list.count || s->n_draws)
            return MISUSE(status, "give only one of --at, --quantile, --leftover, --sets and -n");
        enquiry->question = question;
        enquiry->list = s->lists[question];
    }
    enquiry->names_rows = tool->operands.count > 1 || s->beliefs;
    enquiry->report.arena = tool->arena;
    bool quantiles = enquiry->question == QUESTION_QUANTILES;
    const struct idle_rule rules[] = {
        {"log", !quantiles && enquiry->question != QUESTION_PROBABILITIES,
         "without --at or --quantile"},
        {"upper", !quantiles, "without --quantile; --at shows both tails"},
        {"sticks,seed", !s->n_draws, "without -n"},
        {"format", s->n_draws, "with -n, which writes a stream"},
    };
    if (!tool_refuse_idle(tool, LENGTH(rules), rules))
        return false;
    if (s->n_draws && tool->operands.count > 1)
        return MISUSE(status, "-n writes a stream of one distribution");
    if (MAX(s->n_points, s->n_sticks) > MOST_POINTS)
        return MISUSE(status, "there may be at most %d points or sticks", MOST_POINTS);
    return true;
}

static bool read_distribution(struct tool *tool, const struct settings *s, const char *text,
                              struct distribution *d)
{
    struct status *status = &tool->status;
    if (!distribution_read(tool->arena, text, d, status))
        return false;
    bool about_measure = s->enquiry.question >= QUESTION_STICKS || s->n_sticks;
    if (!d->is_process && (about_measure || s->n_points))
        return MISUSE(status, "--points, --leftover, --sets and --sticks are for dp and py");
    if (d->is_process && (s->beliefs || !about_measure) != (s->n_points > 0))
        return MISUSE(status, s->n_points ? "--points has no effect here"
                                          : "the number of clusters needs --points");
    d->n_points = s->n_points;
    if (s->beliefs)
        return elicit(tool->arena, s->beliefs, d, status);
    return !d->unknown ||
           MISUSE(status, "'%s' has unknown arguments\ngive numbers, or beliefs with --matching",
                  text);
}

static bool run(struct tool *tool, struct settings *s)
{
    for (size_t i = 0; i < tool->operands.count; i++) {
        struct distribution d;
        if (!read_distribution(tool, s, tool->operands.items[i], &d))
            return false;
        if (s->n_draws)
            write_draws(tool, s, &d);
        else if (!enquiry_answer(&s->enquiry, &d, &tool->status))
            return false;
    }
    if (!s->n_draws)
        report_write(&s->enquiry.report, s->format, tool->out);
    return true;
}

int main(int argc, char **argv)
{
    struct settings s = {.seed = tool_random_seed()};
    const struct flag flags[] = {
        {"at", 0, "LIST", "the density and both tails at these values", flag_points,
         &s.lists[QUESTION_PROBABILITIES]},
        {"quantile", 'q', "LIST", "the quantiles at these probabilities", flag_points,
         &s.lists[QUESTION_QUANTILES]},
        {"upper", 0, NULL, "those probabilities are of the upper tail", flag_switch,
         &s.enquiry.upper},
        {"log", 0, NULL, "densities and probabilities are logs", flag_switch, &s.enquiry.log},
        {"matching", 0, "BELIEFS", "find the arguments that are left as names", flag_text,
         &s.beliefs},
        {"draws", 'n', "N", "write a stream of N draws", flag_positive, &s.n_draws},
        {"points", 0, "N", "of a process: its clusters among N points", flag_positive, &s.n_points},
        {"leftover", 0, "LIST", "of a process: the sticks that leave less mass than this",
         flag_points, &s.lists[QUESTION_STICKS]},
        {"sticks", 0, "K", "of a process, with -n: draw its first K weights", flag_positive,
         &s.n_sticks},
        {"sets", 0, "LIST", "of a process: covariances of disjoint sets of these base masses",
         flag_points, &s.lists[QUESTION_COVARIANCES]},
        SEED_FLAG(&s.seed),
        FORMAT_FLAG(&s.format),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv) && settle(&tool, &s))
        run(&tool, &s);
    return tool_finish(&tool);
}

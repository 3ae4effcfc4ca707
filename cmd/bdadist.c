#include "flow/stream.h"
#include "io/number.h"
#include "io/report.h"
#include "num/vector.h"
#include "post/elicit.h"

enum { MOST_POINTS = 1000000, MOST_VALUES = 1000000 };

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
    const char *at, *quantile, *beliefs, *leftover, *sets;
    bool log, upper;
    size_t n_draws, n_points, n_sticks;
    uint64_t seed;
    enum report_format format;
};

/* One question about each distribution. */
struct query {
    const struct settings *settings;
    size_t count;
    double *values;
    struct report report;
    bool names_rows;
};

static bool add_values(struct arena *arena, const char *text, struct query *query,
                       struct status *status)
{
    struct strings parts = text_split(arena, text, ':');
    double numbers[3] = {0};
    for (size_t i = 0; i < parts.count; i++)
        if (i == LENGTH(numbers) || !number_parse(parts.items[i], &numbers[i]))
            return MISUSE(status, "'%s' is not a number, LO:HI or LO:HI:COUNT", text);
    double low = numbers[0], span = parts.count > 1 ? numbers[1] - low : 0;
    double count = parts.count == 3 ? numbers[2] : floor(span) + 1;
    if (span < 0 || count != floor(count) || count < (parts.count == 3 ? 2 : 1))
        return MISUSE(status, "'%s': a range must rise, and its count be at least 2", text);
    if (count + query->count > MOST_VALUES)
        return MISUSE(status, "a list may have at most %d values", MOST_VALUES);
    for (size_t i = 0; i < count; i++)
        *PUSH(arena, query->values, query->count) =
            parts.count == 3 ? fmin(low + span * i / (count - 1), numbers[1]) : low + i;
    return true;
}

static void name_columns(struct report *report, const char *names)
{
    report->names = text_split(report->arena, names, ',');
}

static void end_row(struct query *query, const struct distribution *d)
{
    struct report *report = &query->report;
    if (!query->names_rows)
        return;
    if (strings_find(&report->names, "distribution") < 0)
        strings_add(report->arena, &report->names, "distribution");
    report_text(report, distribution_text(report->arena, d));
}

static bool show_summary(struct query *query, struct distribution *d, struct status *status)
{
    struct report *report = &query->report;
    if (!distribution_tabulate(report->arena, d, 0, 0, status))
        return false;
    struct moments moments = distribution_moments(d);
    name_columns(report, "mean,median,sd,variance,q5,q95");
    report_number(report, moments.mean);
    report_number(report, distribution_quantile(d, log(0.5), TAIL_LOWER));
    report_number(report, sqrt(moments.variance));
    report_number(report, moments.variance);
    report_number(report, distribution_quantile(d, log(0.05), TAIL_LOWER));
    report_number(report, distribution_quantile(d, log(0.95), TAIL_LOWER));
    query->names_rows = true;
    end_row(query, d);
    return true;
}

static bool show_probabilities(struct query *query, struct distribution *d, struct status *status)
{
    struct report *report = &query->report;
    double most = 0;
    for (size_t i = 0; i < query->count; i++)
        most = fmax(most, query->values[i] <= d->n_points ? query->values[i] : 0);
    if (!distribution_tabulate(report->arena, d, most, 0, status))
        return false;
    name_columns(report, query->settings->log ? "x,log_density,log_cdf,log_above,log_at_least"
                                              : "x,density,cdf,above,at_least");
    for (size_t i = 0; i < query->count; i++) {
        double x = query->values[i], next = d->dist->discrete ? floor(x) + 1 : x;
        double logs[] = {distribution_log_density(d, x), distribution_log_mass(d, -INFINITY, x),
                         distribution_log_mass(d, next, INFINITY),
                         distribution_log_mass(d, x, INFINITY)};
        report_number(report, x);
        for (size_t j = 0; j < LENGTH(logs); j++)
            report_number(report, query->settings->log ? logs[j] : exp(logs[j]));
        end_row(query, d);
    }
    return true;
}

static bool show_quantiles(struct query *query, struct distribution *d, struct status *status)
{
    struct report *report = &query->report;
    bool logs = query->settings->log, upper = query->settings->upper;
    double *log_p = NEW(report->arena, double, query->count), log_least = 0;
    for (size_t i = 0; i < query->count; i++) {
        log_p[i] = logs ? query->values[i] : log(query->values[i]);
        if (!(log_p[i] <= 0))
            return MISUSE(status, "%g is not %s", query->values[i],
                          logs ? "the log of a probability" : "a probability, from 0 to 1");
        if (upper && isfinite(log_p[i]))
            log_least = fmin(log_least, log_p[i]);
    }
    if (!distribution_tabulate(report->arena, d, 0, log_least, status))
        return false;
    name_columns(report, logs ? "log_p,quantile" : "p,quantile");
    for (size_t i = 0; i < query->count; i++) {
        report_number(report, query->values[i]);
        report_number(report, distribution_quantile(d, log_p[i], upper ? TAIL_UPPER : TAIL_LOWER));
        end_row(query, d);
    }
    return true;
}

static bool show_sticks(struct query *query, struct distribution *d, struct status *status)
{
    struct process process = distribution_process(d);
    name_columns(&query->report, "bound,sticks,crossing,leftover");
    for (size_t i = 0; i < query->count; i++) {
        const double rounding = 1e-14; /* a leftover that equals the bound is not below it */
        double bound = query->values[i];
        if (!(bound > 0 && bound < 1))
            return MISUSE(status, "--leftover must be between 0 and 1, not %g", bound);
        double crossing = process_sticks_for(process, log(bound));
        if (isnan(crossing))
            return FAIL(status, "a leftover of %g needs more than 1e200 sticks", bound);
        double n_sticks = floor(crossing * (1 + rounding)) + 1;
        report_number(&query->report, bound);
        report_number(&query->report, n_sticks);
        report_number(&query->report, crossing);
        report_number(&query->report, exp(process_log_leftover(process, n_sticks)));
        end_row(query, d);
    }
    return true;
}

static bool show_covariances(struct query *query, struct distribution *d, struct status *status)
{
    enum { MOST_SETS = 1000 };
    const double *masses = query->values;
    if (query->count > MOST_SETS || vector_sum(query->count, masses) > 1 + 1e-12)
        return MISUSE(status, "--sets takes at most %d masses, with a sum of at most 1", MOST_SETS);
    name_columns(&query->report, "set,other,covariance");
    for (size_t i = 0; i < query->count; i++)
        for (size_t j = i; j < query->count; j++) {
            if (masses[j] < 0)
                return MISUSE(status, "the mass of a set cannot be negative");
            report_number(&query->report, i + 1);
            report_number(&query->report, j + 1);
            report_number(&query->report, process_covariance(distribution_process(d), masses[i],
                                                             masses[j], i == j ? masses[i] : 0));
            end_row(query, d);
        }
    return true;
}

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

static bool check_options(struct tool *tool, const struct settings *s)
{
    struct status *status = &tool->status;
    if (!tool->operands.count)
        return tool_usage(tool, "name a distribution, such as 'beta(3, 9)'");
    if (!!s->at + !!s->quantile + !!s->leftover + !!s->sets + !!s->n_draws > 1)
        return MISUSE(status, "give only one of --at, --quantile, --leftover, --sets and -n");
    if (s->log && !s->at && !s->quantile)
        return MISUSE(status, "--log needs --at or --quantile");
    if (s->upper && !s->quantile)
        return MISUSE(status, "--upper needs --quantile; --at shows both tails");
    if (!s->n_draws && (s->n_sticks || tool_was_given(tool, "seed")))
        return MISUSE(status, "--sticks and --seed need -n");
    if (s->n_draws && (tool->operands.count > 1 || s->format))
        return MISUSE(status, "-n writes a stream of one distribution, and takes no --format");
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
    bool about_measure = s->leftover || s->sets || s->n_sticks;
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

static bool run(struct tool *tool, const struct settings *s)
{
    if (!check_options(tool, s))
        return false;
    struct query query = {.settings = s,
                          .report = {.arena = tool->arena},
                          .names_rows = tool->operands.count > 1 || s->beliefs};
    const char *list = s->at         ? s->at
                       : s->quantile ? s->quantile
                       : s->leftover ? s->leftover
                                     : s->sets;
    struct strings items = list ? text_split(tool->arena, list, ',') : (struct strings){0};
    for (size_t i = 0; i < items.count; i++)
        if (!add_values(tool->arena, items.items[i], &query, &tool->status))
            return false;
    bool (*show)(struct query *, struct distribution *, struct status *) =
        s->at         ? show_probabilities
        : s->quantile ? show_quantiles
        : s->leftover ? show_sticks
        : s->sets     ? show_covariances
                      : show_summary;
    for (size_t i = 0; i < tool->operands.count; i++) {
        struct distribution d;
        if (!read_distribution(tool, s, tool->operands.items[i], &d))
            return false;
        if (s->n_draws)
            write_draws(tool, s, &d);
        else if (!show(&query, &d, &tool->status))
            return false;
    }
    if (!s->n_draws)
        report_write(&query.report, s->format, tool->out);
    return true;
}

int main(int argc, char **argv)
{
    struct settings s = {.seed = tool_random_seed()};
    const struct flag flags[] = {
        {"at", 0, "LIST", "the density and both tails at these values", flag_text, &s.at},
        {"quantile", 'q', "LIST", "the quantiles at these probabilities", flag_text, &s.quantile},
        {"upper", 0, NULL, "those probabilities are of the upper tail", flag_switch, &s.upper},
        {"log", 0, NULL, "densities and probabilities are logs", flag_switch, &s.log},
        {"matching", 0, "BELIEFS", "find the arguments that are left as names", flag_text,
         &s.beliefs},
        {"draws", 'n', "N", "write a stream of N draws", flag_positive, &s.n_draws},
        {"points", 0, "N", "of a process: its clusters among N points", flag_positive, &s.n_points},
        {"leftover", 0, "LIST", "of a process: the sticks that leave less mass than this",
         flag_text, &s.leftover},
        {"sticks", 0, "K", "of a process, with -n: draw its first K weights", flag_positive,
         &s.n_sticks},
        {"sets", 0, "LIST", "of a process: covariances of disjoint sets of these base masses",
         flag_text, &s.sets},
        SEED_FLAG(&s.seed),
        FORMAT_FLAG(&s.format),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &s);
    return tool_finish(&tool);
}

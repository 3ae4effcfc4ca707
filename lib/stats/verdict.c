#include "stats/verdict.h"

#include "base/text.h"
#include "num/vector.h"

#include <math.h>

/* Vehtari and others (2021); Betancourt (2017). Deep trees only cost time, so a few may pass. */
static const double MOST_RHAT = 1.01, LEAST_ESS_A_CHAIN = 100, LEAST_EBFMI = 0.3,
                    MOST_DEEP_SHARE = 0.01;

static double count_from(size_t n, const double *x, double least)
{
    double count = 0;
    for (size_t i = 0; x && i < n; i++)
        count += x[i] >= least;
    return x ? count : NAN;
}

static double ebfmi(size_t n, const double *energy)
{
    if (!energy || n < 2)
        return NAN;
    double steps = 0;
    for (size_t i = 1; i < n; i++)
        steps += (energy[i] - energy[i - 1]) * (energy[i] - energy[i - 1]);
    return steps / (vector_variance(n, energy) * (double)(n - 1));
}

struct chain_health chain_health(const struct sampler_trace *trace)
{
    size_t n = trace->n_draws;
    return (struct chain_health){
        .n_draws = n,
        .divergences = count_from(n, trace->divergent, 1),
        .max_depth_hits = count_from(n, trace->treedepth, trace->max_depth),
        .ebfmi = ebfmi(n, trace->energy),
        .stepsize = trace->stepsize ? vector_mean(n, trace->stepsize) : NAN,
        .mean_accept_stat = trace->accept_stat ? vector_mean(n, trace->accept_stat) : NAN,
    };
}

enum worst { LOWEST = -1, HIGHEST = 1 };

static void record(struct finding *finding, const char *name, double value, enum worst worst)
{
    if (!finding->count++ || worst * value > worst * finding->value) {
        finding->name = name;
        finding->value = value;
    }
}

static double least_ess(const struct verdict *verdict)
{
    return LEAST_ESS_A_CHAIN * (double)MAX(verdict->n_chains, 1);
}

void verdict_add_variable(struct verdict *verdict, const char *name, struct series *series)
{
    enum series_state state = series_state(series);
    if (state == SERIES_CONSTANT || state == SERIES_MISSING)
        return;
    verdict->n_variables++;
    double rhat = series_rhat(series);
    double ess = fmin(series_ess_bulk(series), series_ess_tail(series));
    if (isnan(rhat))
        record(&verdict->unjudged, name, state == SERIES_NOT_FINITE, HIGHEST);
    if (series_is_stuck(series))
        record(&verdict->stuck, name, 0, HIGHEST);
    if (rhat > MOST_RHAT && !verdict->is_part)
        record(&verdict->rhat, name, rhat, HIGHEST);
    if (ess < least_ess(verdict))
        record(&verdict->ess, name, ess, LOWEST);
}

void verdict_add_chain(struct verdict *verdict, const struct chain_health *health)
{
    verdict->n_draws += health->n_draws;
    verdict->divergences += fmax(health->divergences, 0);
    verdict->max_depth_hits += fmax(health->max_depth_hits, 0);
    if (health->ebfmi < LEAST_EBFMI)
        record(&verdict->ebfmi, NULL, health->ebfmi, LOWEST);
}

/* R-hat less 1 falls as the chains grow, and the ESS rises. Even independent draws may be worth
 * only half their number, and have an R-hat of 1 + 5 / length. In very short chains, chance does
 * twice as much. */
double verdict_shortfall(const struct verdict *verdict)
{
    const double margin = 2.5, very_short = 200;
    double n = (double)verdict->n_draws, length = n / (double)verdict->n_chains;
    double chance = length <= very_short ? 2 : 1, ratio = verdict->stuck.count ? INFINITY : 0;
    if (verdict->ess.count)
        ratio = fmax(ratio, fmin(least_ess(verdict), n / (2 * chance)) / verdict->ess.value);
    if (verdict->rhat.count)
        ratio = fmax(ratio, (verdict->rhat.value - 1) / fmax(MOST_RHAT - 1, 5 * chance / length));
    return ratio > 1 ? margin * ratio : 0;
}

/* "x", or "x and 3 others". */
static const char *culprits(struct arena *arena, const struct finding *finding)
{
    size_t others = finding->count - 1;
    return text_format(arena, others ? "%.80s and %zu other%s" : "%.80s", finding->name, others,
                       others == 1 ? "" : "s");
}

#define SAY(...) strings_add(arena, lines, text_format(arena, __VA_ARGS__))

static void judge_sampler(struct arena *arena, const struct verdict *verdict, struct strings *lines)
{
    if (verdict->lacks_modes)
        SAY("the posterior has too many modes to visit them all\n"
            "  narrow the priors to those that you mean, or use bdasample -m smc");
    if (verdict->divergences > 0)
        SAY("%.0f of %zu draws diverged, so the results may be biased\n"
            "  raise --adapt-delta towards 1, or give scale parameters firmer priors",
            verdict->divergences, verdict->n_draws);
    if (verdict->max_depth_hits > MOST_DEEP_SHARE * (double)verdict->n_draws)
        SAY("%.0f of %zu draws reached the greatest tree depth\n"
            "  raise --max-depth, or look for parameters that the data cannot tell apart",
            verdict->max_depth_hits, verdict->n_draws);
    if (verdict->ebfmi.count)
        SAY("E-BFMI is below %g in %zu of %zu chains (down to %.2f), so the tails may be missed\n"
            "  use priors with lighter tails, or reparameterise",
            LEAST_EBFMI, verdict->ebfmi.count, verdict->n_chains, verdict->ebfmi.value);
}

static void judge_variables(struct arena *arena, const struct verdict *verdict,
                            struct strings *lines)
{
    if (!verdict->n_variables)
        SAY("no variable varies, so convergence cannot be judged\n"
            "  if some should, the sampler never moved: check the model and its starting values");
    if (verdict->unjudged.count)
        SAY("convergence cannot be judged for %s\n  %s", culprits(arena, &verdict->unjudged),
            verdict->unjudged.value > 0 ? "find out why some draws are missing or infinite"
                                        : "R-hat and ESS need longer chains, all of one length");
    if (verdict->stuck.count)
        SAY("a chain is stuck at one value of %s\n  run again with a longer --warmup or another "
            "--init",
            culprits(arena, &verdict->stuck));
    if (verdict->rhat.count)
        SAY("R-hat is above %g for %s (up to %.3f), so the chains have not mixed\n"
            "  make a longer run, with --thin or -n, and a longer --warmup",
            MOST_RHAT, culprits(arena, &verdict->rhat), verdict->rhat.value);
    if (verdict->ess.count)
        SAY("ESS is below %.0f for %s (down to %.0f), so the summaries are imprecise\n"
            "  take more draws (-n)",
            least_ess(verdict), culprits(arena, &verdict->ess), floor(verdict->ess.value));
}

const char *verdict_trouble(struct arena *arena, const struct verdict *verdict)
{
    struct strings lines = {0};
    judge_sampler(arena, verdict, &lines);
    judge_variables(arena, verdict, &lines);
    return lines.count ? strings_join(arena, &lines, "\n", lines.count) : NULL;
}

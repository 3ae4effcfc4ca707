#include "flow/fit/psis-correct.h"

#include "flow/fit/marginals.h"
#include "infer/smc/importance.h"
#include "infer/sweep.h"
#include "stats/psis.h"

#include <math.h>

enum { LEAST_WEIGHED = 4000, LEAST_EFFECTIVE = 1000, MOST_GROWTH = 16, MOST_VALUES = 1 << 26 };

/* For tall data, weighing takes longer than all the rest, and so many are weighed first. */
enum { PILOT = 64 };

enum { MOST_WIDENINGS = 2 };

/* No expectation can be wrong by more than its sd times the sd of the weights (Cauchy-Schwarz). */
static const double NEGLIGIBLE_SD = 0.05;

/* k tells the shape of the weights' tail but not its size. It means nothing where they differ only
 * by rounding, and is often high where they are worth this share of their number. */
static const double ROUNDED_WEIGHT = 1.001, CLOSE_SHARE = 0.8;

static const double MOST_UNSEEN = 0.01;

struct corrected {
    const struct model *model;
    struct proposals proposals;
    size_t *picks; /* NULL if the proposals are taken as they are */
    size_t n_leading;
    struct marginals *marginals;
};

static void draw(const void *state, void *workspace, size_t number, struct random *random,
                 double *row)
{
    const struct corrected *corrected = state;
    const struct proposals *proposals = &corrected->proposals;
    size_t i = corrected->picks ? corrected->picks[number] : number;
    const double *const columns[] = {proposals->log_p, proposals->log_q};
    for (size_t k = 0; k < MIN(corrected->n_leading, LENGTH(columns)); k++)
        *row++ = columns[k][i];
    corrected->model->methods->complete(
        workspace, proposals->points + i * proposals->target->dimension, random, row);
}

static bool summarize(const void *state, size_t variable, struct fit_summary *summary)
{
    return marginals_summarize(((const struct corrected *)state)->marginals, variable, summary);
}

static double quantile(const void *state, size_t variable, double p)
{
    return marginals_quantile(((const struct corrected *)state)->marginals, variable, p);
}

/* Weights tell nothing of where no draw falls, so compare those that the modes would get. */
static bool misses_a_mode(const struct proposals *proposals, const struct mode_set *modes,
                          double log_mass)
{
    double *scratch = NEW(proposals->arena, double, proposals->target->dimension);
    double least = INFINITY, most = -INFINITY;
    for (const struct mode *mode = modes->items; mode < modes->items + modes->count; mode++) {
        double ratio =
            mode->height - mvt_mixture_log_density(&proposals->mixture, mode->mvt.centre, scratch);
        least = fmin(least, ratio);
        most = fmax(most, ratio);
    }
    return most > fmax(least, log_mass) + 3;
}

static bool has_normal_tails(struct mvt_mixture mixture)
{
    return isinf(mixture.mvts[mixture.count - 1].df);
}

/* Normal tails hide what lies beyond them, so the default asks that the weights have a variance. */
static double most_k(const struct fit_options *options, const struct proposals *proposals)
{
    bool thin = has_normal_tails(proposals->mixture);
    return options->strict && thin ? 0.5 : psis_threshold(proposals->n_weighed);
}

/* Why no number of draws would make the weights reliable; or NULL. */
static const char *find_flaw(const struct fit_job *job, const struct proposals *proposals,
                             const struct mode_set *modes, const struct weighing *weighing)
{
    double limit = most_k(&job->options, proposals);
    if (modes->incomplete || misses_a_mode(proposals, modes, weighing->log_mass))
        return "it misses one of the posterior's modes";
    if (weighing->pareto_k > limit && !(weighing->largest < ROUNDED_WEIGHT))
        return text_format(job->arena, "its Pareto k is %.2f, above %.2g", weighing->pareto_k,
                           limit);
    if (proposals_miss_tails(proposals))
        return "its tails are too light";
    return NULL;
}

static double wanted_ess(const struct fit_job *job)
{
    return fmax(0.8 * (double)job->options.n_draws, LEAST_EFFECTIVE);
}

/* Thin arms and necks can hide from every draw, but a short chain finds them. */
const char *fit_find_shortfall(const struct fit_job *job, size_t count, double ess,
                               const struct scout *scout, struct random *random)
{
    if (ess < wanted_ess(job) / 2)
        return text_format(job->arena, "%zu of its draws are worth only %.0f", count, ess);
    if (ess >= CLOSE_SHARE * (double)count)
        return NULL;
    struct arena *scratch = arena_new();
    struct sampler_options options = sampler_defaults();
    options.n_chains = 1;
    options.key = random_bits(random);
    const struct trace *trace =
        sampler_run(scratch, scout->target, &options, &(struct status){.quiet = true});
    size_t n_unseen =
        trace ? scout->count_unseen(scout->context, scratch, trace, options.n_draws) : 0;
    arena_free(scratch);
    double unseen = (double)n_unseen / (double)options.n_draws;
    return unseen > MOST_UNSEEN
               ? text_format(job->arena, "it misses about %.0f%% of the posterior", 100 * unseen)
               : NULL;
}

void fit_note_flaw(const struct fit_job *job, const char *flaw, const struct status *status)
{
    note(status, "this approximation is poor%s: %s\nfor the posterior, use bdasample",
         job->options.raw ? "" : ", and is left uncorrected", flaw);
}

struct heaviest {
    const struct proposals *proposals;
    double log_weight;
};

/* The places with more weight than any draw had. */
static size_t count_heavier(const void *context, struct arena *scratch, const struct trace *trace,
                            size_t n_points)
{
    const struct heaviest *heaviest = context;
    const struct proposals *proposals = heaviest->proposals;
    size_t d = proposals->target->dimension, count = 0;
    double *room = NEW(scratch, double, d);
    for (size_t i = 0; i < n_points; i++)
        count += trace->columns[SAMPLER_LP][i] >
                 heaviest->log_weight +
                     mvt_mixture_log_density(&proposals->mixture, trace->points + i * d, room);
    return count;
}

/* Weigh draws until they are worth about as many as are wanted. Returns the flaw, or NULL. */
static const char *weigh(const struct fit_job *job, struct proposals *proposals,
                         const struct mode_set *modes, struct random *random,
                         struct weighing *weighing)
{
    size_t count = MAX(job->options.n_draws, LEAST_WEIGHED);
    size_t most = MAX(count, MIN(MOST_GROWTH * count, MOST_VALUES / proposals->target->dimension));
    double wanted = wanted_ess(job);
    for (;;) {
        proposals_draw(proposals, count, random);
        proposals_weigh(proposals, count);
        *weighing = proposals_judge(proposals);
        const char *flaw = find_flaw(job, proposals, modes, weighing);
        if (flaw || job->options.raw)
            return flaw;
        if (weighing->ess >= wanted || count == most)
            break;
        count = (size_t)fmin(1.2 * (double)count * wanted / weighing->ess, (double)most);
    }
    struct heaviest heaviest = {proposals, weighing->log_mass + log(weighing->largest)};
    return fit_find_shortfall(job, count, weighing->ess,
                              &(struct scout){proposals->target, count_heavier, &heaviest}, random);
}

/* Each mvt, and a copy with Student's tails (Hesterberg 1995). */
static struct mvt_mixture defend(struct arena *arena, struct mvt_mixture mixture)
{
    struct mvt *mvts = NEW(arena, struct mvt, 2 * mixture.count);
    for (size_t k = 0; k < mixture.count; k++) {
        mvts[k] = mvts[mixture.count + k] = mixture.mvts[k];
        mvts[mixture.count + k].df = mvt_heavy_df(mvts[k].metric.dimension);
    }
    return (struct mvt_mixture){2 * mixture.count, .mvts = mvts};
}

/* Other proposals to try after a flaw, or none. Where only the tails are in doubt, wider ones look
 * into them. The default also lets a t learn from its weights. */
static struct mvt_mixture next_attempt(const struct fit_job *job, const struct proposals *proposals,
                                       const struct weighing *weighing)
{
    struct mvt_mixture last = proposals->mixture;
    bool promising = weighing->ess >= CLOSE_SHARE * (double)proposals->n_weighed ||
                     weighing->pareto_k <= psis_threshold(proposals->n_weighed);
    if (has_normal_tails(last))
        return promising ? defend(job->arena, last) : (struct mvt_mixture){0};
    struct mvt *mvts = NEW(job->arena, struct mvt, 2);
    mvts[0] = last.mvts[last.count - 1];
    mvts[0].log_weight = 0;
    bool learnt = job->options.strict && proposals_match(proposals, weighing, &mvts[1]);
    return (struct mvt_mixture){learnt ? 2 : 0, .mvts = mvts};
}

/* The proposals and their weighing are replaced only by ones without a flaw. */
static const char *weigh_or_widen(const struct fit_job *job, struct proposals *proposals,
                                  const struct mode_set *modes, struct random *random,
                                  struct weighing *weighing)
{
    const char *flaw = weigh(job, proposals, modes, random, weighing);
    struct proposals latest = *proposals;
    struct weighing judged = *weighing;
    for (int attempt = 0; flaw && attempt < MOST_WIDENINGS; attempt++) {
        struct mvt_mixture wider = next_attempt(job, &latest, &judged);
        if (!wider.count)
            break;
        latest = (struct proposals){.arena = job->arena,
                                    .target = proposals->target,
                                    .mixture = wider,
                                    .threads = proposals->threads};
        flaw = weigh(job, &latest, modes, random, &judged);
    }
    if (!flaw && !job->options.raw) {
        judged.elbo = weighing->elbo;
        *proposals = latest;
        *weighing = judged;
    }
    return flaw;
}

/* The sd of a pilot's weights, if it shows that the other draws need none; else NaN. */
static double negligible_sd(const struct model *model, struct proposals *proposals,
                            const struct mode_set *modes, struct random *random,
                            struct weighing *weighing)
{
    if (model->target.n_rows < TALL_ROWS || modes->count > 1)
        return NAN;
    proposals_draw(proposals, PILOT, random);
    proposals_weigh(proposals, PILOT);
    *weighing = proposals_judge(proposals);
    double sd = sqrt(fmax(PILOT / weighing->ess - 1, 0));
    return sd < NEGLIGIBLE_SD && weighing->largest < 1 + 5 * NEGLIGIBLE_SD ? sd : NAN;
}

static bool is_one_normal(struct mvt_mixture mixture)
{
    return mixture.count == 1 && isinf(mixture.mvts->df) && !mixture.mvts->split;
}

enum fit_outcome fit_correct(struct fit_job *job, struct mvt_mixture mixture,
                             const struct mode_set *modes, struct random *random, struct fit *fit,
                             struct status *status)
{
    static const char *const leading[] = {"lp__", "lp_approx__"};
    const struct fit_options *options = &job->options;
    if (options->evidence_only)
        return FIT_DONE;
    struct corrected *corrected = NEW(job->arena, struct corrected, 1);
    struct proposals *proposals = &corrected->proposals;
    *corrected = (struct corrected){.model = fit->model,
                                    .proposals = {.arena = job->arena,
                                                  .target = &fit->model->target,
                                                  .mixture = mixture,
                                                  .threads = options->threads}};
    struct weighing weighing = {0};
    double sd = negligible_sd(fit->model, proposals, modes, random, &weighing);
    const char *flaw = isnan(sd) ? weigh_or_widen(job, proposals, modes, random, &weighing) : NULL;
    if (flaw && options->strict)
        return UNSUITED(status, "%s", flaw);
    if (flaw)
        fit_note_flaw(job, flaw, status);

    bool trusted = !flaw && !options->raw;
    if (!isnan(sd)) {
        proposals_draw(proposals, fit->n_draws, random);
        header_add(&fit->comments, "correction", "not needed: %d weights have sd %.2g", PILOT, sd);
    } else if (trusted) {
        corrected->picks = NEW(job->arena, size_t, fit->n_draws);
        corrected->n_leading = 1;
        weights_resample(proposals->n_weighed, weighing.weights, fit->n_draws, corrected->picks,
                         random);
        header_add(&fit->comments, "correction", "resampled from %zu draws%s, worth %.0f",
                   proposals->n_weighed,
                   proposals->mixture.count > mixture.count ? " with added tails" : "",
                   weighing.ess);
    } else {
        corrected->n_leading = 2;
        fit->approximate = true;
        header_add(&fit->comments, "correction", "none");
    }
    if (options->summary && !corrected->picks && is_one_normal(mixture)) {
        corrected->marginals = marginals_new(job->arena, fit->model, mixture.mvts);
        fit->summarize = summarize;
        fit->quantile = quantile;
    }
    fit->state = corrected;
    fit->draw = draw;
    fit->leading = (struct strings){corrected->n_leading, (const char **)leading};
    fit->elbo = isinf(fit->elbo) ? weighing.elbo : fit->elbo;
    fit->pareto_k = isnan(sd) ? weighing.pareto_k : NAN; /* a pilot is too short for it */
    fit->log_evidence = trusted ? weighing.log_mass : fit->log_evidence;
    return FIT_DONE;
}

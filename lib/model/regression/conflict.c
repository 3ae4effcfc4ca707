/* One mode cannot show all conflict between a prior and the data: under a skewed predictor the
 * likelihood climbs gently over many decades of a slope. So the priors that matter at the mode are
 * widened rung by rung up a ladder, and the mode is followed.
 *
 * By the envelope theorem, the height of the mode rises by z^2 for each e-fold in the sd of a
 * normal prior that it lies z sds from. The integral of that is what the prior costs the fit. For a
 * normal likelihood it is half of Box's (1980) statistic, estimate^2 / (prior variance + se^2). */
#include "model/regression/conflict.h"

#include "num/vector.h"

enum { MOST_RUNGS = 16, LEAST_STEP = 4, MOST_STEP = 64 };
static const double WIDEST = 1e12;

/* Where the likelihood has a clear maximum, a prior may cost this much, which moves an estimate by
 * less than half a standard error. Where it has none, the prior must still bound the estimate, and
 * gives way only if it costs more, and only so far. */
static const double COST_IF_CLEAR = 0.5, COST_IF_UNBOUNDED = 1.5, COST_LEFT = 1;
static const double LEAST_WALD = 2;

/* Beside this share of the precision a prior may hide a second rise of the likelihood. One far row
 * leaves a slope's prior 1 / log n of it. */
static const double SUSPECT_SHARE = 0.03;

/* A scale's prior is in conflict if its log density rises this fast with the log of its width, as
 * an exponential's does at 1.5 means. It is widened with the others from the second figure. */
static const double SCALE_CONFLICT = 0.5, SCALE_FOLLOWS = -0.25;

struct rung {
    double width; /* as a multiple of the default's */
    double value;
    double z2, variance; /* of a coefficient */
};

/* A default prior on one coefficient or scale. */
struct bet {
    const struct prior *prior;
    size_t statement;
    struct marginal *marginal; /* in the probe */
    const struct form *form;   /* of a coefficient; otherwise NULL, ... */
    size_t scale;              /* ... and this is the value */
    bool is_slope;
    size_t needed; /* the rung that a coefficient needs */
    bool open;     /* the last rung leaves it in doubt */
    struct rung rungs[MOST_RUNGS];
};

struct ladder {
    struct regression probe;
    size_t n_bets, n_coefficients, n_rungs;
    struct bet *bets;
};

static void add_bet(struct ladder *ladder, ptrdiff_t statement, struct bet bet)
{
    bet.prior = priors_default(ladder->probe.priors, statement);
    bet.statement = (size_t)statement;
    bet.rungs[0].width = 1;
    if (!bet.prior || !prior_can_widen(bet.prior))
        return;
    *PUSH(ladder->probe.arena, ladder->bets, ladder->n_bets) = bet;
    ladder->n_coefficients += bet.form != NULL;
}

/* The probe is a copy of the regression that owns all that a climb changes. */
static bool ladder_start(struct ladder *ladder, struct arena *arena, const struct regression *from)
{
    struct regression *probe = &ladder->probe;
    *probe = *from;
    probe->arena = arena;
    probe->purpose = PURPOSE_POSTERIOR;
    probe->start = COPY(arena, double, from->start, from->n_values);
    probe->hypers = COPY(arena, struct hyper, from->hypers, from->n_hypers);
    probe->form_priors = COPY(arena, struct form_prior, from->form_priors, from->n_form_priors);
    for (struct form_prior *p = probe->form_priors; p < probe->form_priors + from->n_form_priors;
         p++)
        add_bet(ladder, p->statement,
                (struct bet){
                    .marginal = &p->prior, .form = &p->form, .is_slope = p->turn == SOLVE_SLOPE});
    for (struct hyper *h = probe->hypers; h < probe->hypers + from->n_hypers; h++)
        add_bet(ladder, h->statement, (struct bet){.marginal = &h->prior, .scale = h->first});
    if (ladder->n_bets && from->purpose != PURPOSE_POSTERIOR) {
        probe->terms = COPY(arena, struct term, from->terms, from->n_terms);
        probe->field = NULL;
        regression_linearise(arena, probe);
    }
    return ladder->n_bets;
}

static struct marginal widened(const struct bet *bet, double width)
{
    struct prior prior = prior_widen(bet->prior, width);
    struct marginal marginal;
    marginal_new(&marginal, &prior, "", bet->marginal->range, &(struct status){0});
    return marginal;
}

/* The slope of the log prior at a value, in the log of its width. For a normal it is z^2 - 1. */
static double strain(const struct bet *bet, double width, double value)
{
    const double step = 1e-4;
    struct marginal before = widened(bet, width), after = widened(bet, width * (1 + step));
    double slope;
    return (marginal_log_density(&after, value, &slope) -
            marginal_log_density(&before, value, &slope)) /
           step;
}

static bool coefficient_is_open(const struct ladder *ladder, const struct bet *bet)
{
    const double least_bias = 0.2, most_z2 = 2, most_growth = 1.2;
    const struct rung *rung = &bet->rungs[ladder->n_rungs - 1];
    double share = rung->variance / pow(bet->marginal->spread, 2);
    bool costly = rung->z2 > 2 * COST_IF_CLEAR * (1 - share);
    /* The variance is given the scales, so a large z counts however small the bias seems. */
    if (costly && (rung->z2 * share > least_bias * least_bias || rung->z2 > most_z2))
        return true;
    if (share > SUSPECT_SHARE && !is_plainly_normal(&ladder->probe))
        return true;
    return rung > bet->rungs && rung->width > rung[-1].width &&
           rung->variance > most_growth * rung[-1].variance;
}

/* Record the probe's mode as the next rung. */
static bool measure(struct ladder *ladder)
{
    struct arena *scratch = arena_new();
    struct workspace *work = workspace_new(&ladder->probe, scratch);
    bool singular = work->singular;
    ladder->n_rungs += !singular;
    for (struct bet *bet = ladder->bets; !singular && bet < ladder->bets + ladder->n_bets; bet++) {
        struct rung *rung = &bet->rungs[ladder->n_rungs - 1];
        if (!bet->form) {
            rung->value = work->values[bet->scale];
            bet->open = strain(bet, rung->width, rung->value) > SCALE_CONFLICT;
            continue;
        }
        vector_fill(ladder->probe.n_values, 0, work->partials);
        form_backward(bet->form, 1, work->partials);
        rung->variance = field_variance(work->field, work->partials);
        rung->value = form_value(bet->form, work->values);
        rung->z2 = pow((rung->value - bet->marginal->median) / bet->marginal->spread, 2);
        bet->open = coefficient_is_open(ladder, bet);
    }
    arena_free(scratch);
    return !singular;
}

/* z grows no faster than the width, so a step of 1 / z passes over nothing. Zero if none is open.
 */
static double next_step(const struct ladder *ladder)
{
    double step = INFINITY;
    for (const struct bet *bet = ladder->bets; bet < ladder->bets + ladder->n_bets; bet++) {
        const struct rung *rung = &bet->rungs[ladder->n_rungs - 1];
        if (rung->width > WIDEST)
            return 0;
        if (bet->open)
            step = fmin(step, bet->form ? fmin(1 / sqrt(rung->z2), MOST_STEP) : LEAST_STEP);
    }
    return isfinite(step) ? fmax(exp2(floor(log2(step))), LEAST_STEP) : 0;
}

static bool ascend(struct ladder *ladder)
{
    double step = ladder->n_rungs < MOST_RUNGS ? next_step(ladder) : 0;
    for (struct bet *bet = ladder->bets; step && bet < ladder->bets + ladder->n_bets; bet++) {
        struct rung *rung = &bet->rungs[ladder->n_rungs - 1];
        bool follows = !bet->form && strain(bet, rung->width, rung->value) > SCALE_FOLLOWS;
        rung[1].width = rung->width * (bet->open || follows ? step : 1);
        *bet->marginal = widened(bet, rung[1].width);
    }
    return step && regression_climb(&ladder->probe) && measure(ladder);
}

/* What a coefficient's prior costs at one rung, beside the top one. Between rungs z^2 is taken for
 * a power of the width, and its mean is then the logarithmic one. */
static double cost_at(const struct ladder *ladder, const struct bet *bet, size_t from)
{
    const struct rung *top = &bet->rungs[ladder->n_rungs - 1];
    double cost = top->z2 / 2;
    for (const struct rung *rung = &bet->rungs[from]; rung < top; rung++) {
        double a = rung[0].z2, b = rung[1].z2;
        double mean = a != b && a * b > 0 ? (a - b) / log(a / b) : fmin(a, b);
        cost += mean * log(rung[1].width / rung[0].width);
    }
    return cost;
}

/* The Wald statistic of a coefficient against its prior's mean. */
static double wald(const struct bet *bet, size_t rung)
{
    return pow(bet->rungs[rung].value - bet->marginal->median, 2) / bet->rungs[rung].variance;
}

/* The lowest rung that does a coefficient justice. Among many, the largest looks clear by chance,
 * and the thresholds allow for that. */
static size_t rung_needed(const struct ladder *ladder, const struct bet *bet)
{
    size_t rung = ladder->n_rungs - 1;
    double cost = cost_at(ladder, bet, 0), chance = log((double)ladder->n_coefficients);
    /* Under separation the standard error outgrows the estimate (Hauck and Donner 1977). */
    if (wald(bet, rung) > LEAST_WALD) {
        double log_likelihood_ratio = wald(bet, 0) / 2 + cost;
        return cost > COST_IF_CLEAR && log_likelihood_ratio > 1 + chance ? rung : 0;
    }
    if (cost < COST_IF_UNBOUNDED + chance)
        return 0;
    while (rung > 1 && cost_at(ladder, bet, rung - 1) < COST_LEFT)
        rung--;
    return rung;
}

/* The least power of root two at which the strain on a rung's value is within a limit. */
static double width_for(const struct bet *bet, size_t rung, double most_strain)
{
    double width = 1;
    while (width < bet->rungs[rung].width &&
           strain(bet, width, bet->rungs[rung].value) > most_strain)
        width *= M_SQRT2;
    return width;
}

/* How far out in its prior a coefficient may be left. That moves it by z^2 / t standard errors. The
 * slopes of p coefficients for probabilities need z^2 = p between them, as in Jeffreys's prior, to
 * undo the skew that would carry them too far. */
static double z2_allowed(const struct ladder *ladder, const struct bet *bet, size_t n_sharing)
{
    const double for_intercept = 0.25, most_shift = 1.5;
    const struct likelihood *likelihood = &ladder->probe.likelihood;
    if (!bet->is_slope)
        return for_intercept;
    if (!family_is_discrete(likelihood->family) || likelihood->link < LINK_LOGIT)
        return 1;
    double share = (double)ladder->n_coefficients / (double)n_sharing;
    return fmax(1, fmin(share, most_shift * sqrt(wald(bet, bet->needed))));
}

/* The scales are judged where the coefficients are content, or above if they are not so there. */
static double scale_width(const struct ladder *ladder, const struct bet *bet, size_t rung)
{
    while (rung + 1 < ladder->n_rungs &&
           strain(bet, bet->rungs[rung].width, bet->rungs[rung].value) > SCALE_CONFLICT)
        rung++;
    return strain(bet, 1, bet->rungs[rung].value) > SCALE_CONFLICT
               ? width_for(bet, rung, SCALE_FOLLOWS)
               : 1;
}

static bool choose_widths(struct ladder *ladder, double *widths)
{
    struct bet *end = ladder->bets + ladder->n_bets;
    size_t highest = 0, n_slopes = 0;
    for (struct bet *bet = ladder->bets; bet < end; bet++) {
        bet->needed = bet->form ? rung_needed(ladder, bet) : 0;
        highest = MAX(highest, bet->needed);
        n_slopes += bet->is_slope && bet->needed;
    }
    bool changed = false;
    for (const struct bet *bet = ladder->bets; bet < end; bet++) {
        double width = !bet->form ? scale_width(ladder, bet, highest)
                       : bet->needed
                           ? width_for(bet, bet->needed, z2_allowed(ladder, bet, n_slopes) - 1)
                           : 1;
        widths[bet->statement] = fmax(widths[bet->statement], width);
        changed |= width > 1;
    }
    return changed;
}

const double *conflict_widths(const struct regression *regression)
{
    struct arena *scratch = arena_new();
    struct ladder ladder = {0};
    double *widths = NULL;
    if (ladder_start(&ladder, scratch, regression) && measure(&ladder)) {
        while (ascend(&ladder))
            continue;
        size_t count = priors_texts(regression->priors).count;
        widths = NEW(regression->arena, double, count);
        vector_fill(count, 1, widths);
        widths = choose_widths(&ladder, widths) ? widths : NULL;
    }
    arena_free(scratch);
    return widths;
}

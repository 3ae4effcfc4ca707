/* One mode cannot show all conflict between a prior and the data: under a skewed predictor the
 * likelihood climbs gently over many decades of a slope. So the priors that matter at the mode are
 * widened rung by rung up a ladder, and the mode is followed.
 *
 * By the envelope theorem, the height of the mode rises by z^2 for each e-fold in the sd of a
 * normal prior that it lies z sds from. The integral of that is what the prior costs the fit. For a
 * normal likelihood it is half of Box's (1980) statistic, estimate^2 / (prior variance + se^2). */
#include "model/regression/conflict.h"

#include "graph/ops/scalar.h"
#include "num/vector.h"
#include "plan/pilot.h"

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
    struct scalar_prior *scalar_prior; /* in the probe */
    const struct form *form;           /* of a coefficient; otherwise NULL, ... */
    size_t scale;                      /* ... and this is the value */
    bool is_slope;
    size_t operand; /* of a coefficient */
    size_t needed;  /* the rung that a coefficient needs */
    bool open;      /* the last rung leaves it in doubt */
    struct rung rungs[MOST_RUNGS];
};

struct ladder {
    struct regression *probe;
    size_t n_bets, n_coefficients, n_rungs;
    struct bet *bets;
    double log_likelihoods[MOST_RUNGS]; /* NaN if effects or sums stand in for the rows */
};

static void add_bet(struct ladder *ladder, ptrdiff_t statement, struct bet bet)
{
    bet.prior = priors_default(ladder->probe->priors, statement);
    bet.statement = (size_t)statement;
    bet.rungs[0].width = 1;
    /* A coefficient's t is one that has been given the tails it needs. */
    if (!bet.prior || !prior_can_widen(bet.prior) ||
        (bet.form && !text_equal(bet.prior->dist->name, "normal")))
        return;
    *PUSH(ladder->probe->arena, ladder->bets, ladder->n_bets) = bet;
    ladder->n_coefficients += bet.form != NULL;
}

static size_t operand_of(const struct regression *regression, size_t value)
{
    EACH_TERM(t, &regression->graph)
        if (value >= t->first && value < t->first + t->n_levels * t->width)
            return t->operand;
    return NONE;
}

static bool ladder_start(struct ladder *ladder, struct arena *arena, const struct regression *from)
{
    if (!header_get(&from->model.description, "default-prior"))
        return false;
    struct regression *probe = ladder->probe = regression_probe(arena, from);
    for (struct form_prior *p = probe->graph.form_priors;
         p < probe->graph.form_priors + from->graph.n_form_priors; p++)
        add_bet(ladder, p->statement,
                (struct bet){.scalar_prior = &p->prior,
                             .form = &p->form,
                             .is_slope = p->is_slope,
                             .operand = operand_of(from, p->form.pivot)});
    EACH_OP(op, &probe->graph) {
        if (op->type != &scalar_op)
            continue;
        struct scalar_prior *prior = COPY(arena, struct scalar_prior, op->detail, 1);
        op->detail = prior;
        add_bet(ladder, op->statement, (struct bet){.scalar_prior = prior, .scale = op->first});
    }
    return ladder->n_bets;
}

static struct scalar_prior widened(const struct bet *bet, double width)
{
    struct prior prior = prior_widen(bet->prior, width);
    struct scalar_prior scalar_prior;
    scalar_prior_new(&scalar_prior, &prior, "", bet->scalar_prior->range, &(struct status){0});
    return scalar_prior;
}

/* The slope of the log prior at a value, in the log of its width. For a normal it is z^2 - 1. */
static double strain(const struct bet *bet, double width, double value)
{
    const double step = 1e-4;
    struct scalar_prior before = widened(bet, width), after = widened(bet, width * (1 + step));
    double slope;
    return (scalar_prior_log_density(&after, value, &slope) -
            scalar_prior_log_density(&before, value, &slope)) /
           step;
}

static bool coefficient_is_open(const struct ladder *ladder, const struct bet *bet)
{
    const double least_bias = 0.2, most_z2 = 2, most_growth = 1.2;
    const struct rung *rung = &bet->rungs[ladder->n_rungs - 1];
    double share = rung->variance / pow(bet->scalar_prior->spread, 2);
    bool costly = rung->z2 > 2 * COST_IF_CLEAR * (1 - share);
    /* The variance is given the scales, so a large z counts however small the bias seems. */
    if (costly && (rung->z2 * share > least_bias * least_bias || rung->z2 > most_z2))
        return true;
    if (share > SUSPECT_SHARE && !is_plainly_normal(&ladder->probe->graph))
        return true;
    return rung > bet->rungs && rung->width > rung[-1].width &&
           rung->variance > most_growth * rung[-1].variance;
}

/* Record the probe's mode as the next rung. */
static bool measure(struct ladder *ladder)
{
    struct arena *scratch = arena_new();
    struct plan_state *work = plan_state_new(scratch, &ladder->probe->plan);
    bool singular = work->singular;
    if (!singular)
        ladder->log_likelihoods[ladder->n_rungs++] =
            ladder->probe->plan.evaluation == BY_ROWS && !ladder->probe->graph.n_slots
                ? rows_log_likelihood(&work->state)
                : NAN;
    for (struct bet *bet = ladder->bets; !singular && bet < ladder->bets + ladder->n_bets; bet++) {
        struct rung *rung = &bet->rungs[ladder->n_rungs - 1];
        if (!bet->form) {
            rung->value = work->state.values[bet->scale];
            bet->open = strain(bet, rung->width, rung->value) > SCALE_CONFLICT;
            continue;
        }
        vector_fill(ladder->probe->graph.n_values, 0, work->state.partials);
        form_backward(bet->form, 1, work->state.partials);
        rung->variance = latent_gaussian_variance(work->latent, work->state.partials);
        rung->value = form_value(bet->form, work->state.values);
        rung->z2 = pow((rung->value - bet->scalar_prior->median) / bet->scalar_prior->spread, 2);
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
        *bet->scalar_prior = widened(bet, rung[1].width);
    }
    return step && pilot_follow(&ladder->probe->plan) == PILOT_FOUND && measure(ladder);
}

/* What the likelihood can gain from a rung; NaN if that is not known. */
static double gain_from(const struct ladder *ladder, size_t rung)
{
    double best = NAN;
    for (size_t k = 0; k < ladder->n_rungs; k++)
        best = fmax(best, ladder->log_likelihoods[k]);
    return best - ladder->log_likelihoods[rung];
}

/* Whether a coefficient went far on after the likelihood had stopped rising. */
static bool runs_away(const struct ladder *ladder, const struct bet *bet)
{
    const double little = 0.5, far = 4, centre = bet->scalar_prior->median;
    size_t rung = 0, top = ladder->n_rungs - 1;
    while (rung < top && !(gain_from(ladder, rung) < little))
        rung++;
    return fabs(bet->rungs[top].value - centre) > far * fabs(bet->rungs[rung].value - centre);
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
    /* Along a level ridge, as under heavy truncation, it is only a scale's volume that grows. */
    return runs_away(ladder, bet) ? fmin(cost, gain_from(ladder, from) + bet->rungs[from].z2 / 2)
                                  : cost;
}

/* The Wald statistic of a coefficient against its prior's mean. */
static double wald(const struct bet *bet, size_t rung)
{
    return pow(bet->rungs[rung].value - bet->scalar_prior->median, 2) / bet->rungs[rung].variance;
}

/* Under separation the standard error outgrows the estimate (Hauck and Donner 1977). */
static bool is_bounded(const struct ladder *ladder, const struct bet *bet)
{
    return wald(bet, ladder->n_rungs - 1) > LEAST_WALD && !runs_away(ladder, bet);
}

/* The lowest rung that does a coefficient justice. Among many, the largest looks clear by chance,
 * and the thresholds allow for that. */
static size_t rung_needed(const struct ladder *ladder, const struct bet *bet)
{
    size_t rung = ladder->n_rungs - 1;
    double cost = cost_at(ladder, bet, 0), chance = log((double)ladder->n_coefficients);
    if (is_bounded(ladder, bet)) {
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

/* A coefficient may be left so far out in its prior that z^2 is this. That moves it by z^2 / t
 * standard errors. */
static const double INTERCEPT_Z2 = 0.25, SLOPE_Z2 = 1, FREE_Z2 = 0.05;

/* The coefficients of a bet's formula, for each of its slopes that needs widening. */
static double share_of_pull(const struct ladder *ladder, const struct bet *bet)
{
    double n_coefficients = 0, n_sharing = 0;
    for (const struct bet *other = ladder->bets; other < ladder->bets + ladder->n_bets; other++) {
        bool is_fellow = other->form && (other->operand == bet->operand || other->operand == NONE);
        n_coefficients += is_fellow;
        n_sharing += is_fellow && other->is_slope && other->needed;
    }
    return n_coefficients / n_sharing;
}

/* The likelihood of p coefficients for probabilities is skewed, and would carry their slopes too
 * far. Jeffreys's prior undoes that by falling as the power p of their size, so ours share that
 * pull. A normal that was fitted to the estimate would narrow the interval, so where the likelihood
 * bounds the slope it becomes a t with the same pull there: for one slope, a Cauchy. Its scale
 * keeps within reach of the estimate, or its spike at zero would be a mode of its own. */
static struct widening widen_coefficient(const struct ladder *ladder, const struct bet *bet)
{
    const double most_shift = 2, least_share = 0.25;
    if (!bet->is_slope || !is_for_chances(ladder->probe, bet->operand))
        return (struct widening){
            width_for(bet, bet->needed, (bet->is_slope ? SLOPE_Z2 : INTERCEPT_Z2) - 1),
            .freedom = 0};
    double pull =
        fmax(SLOPE_Z2, fmin(share_of_pull(ladder, bet), most_shift * sqrt(wald(bet, bet->needed))));
    double width = width_for(bet, bet->needed, pull - 1);
    if (width == 1 || !is_bounded(ladder, bet))
        return (struct widening){width, .freedom = 0};
    double freedom = fmax(1, ceil(2 * pull - 3));
    double share = fmax(sqrt((freedom + 1 - pull) / freedom), least_share);
    return (struct widening){fmax(1, width * share), .freedom = freedom};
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

static void propose(struct widening *widenings, const struct bet *bet, struct widening widening)
{
    if ((widening.factor > 1 || widening.freedom) &&
        widening.factor > widenings[bet->statement].factor)
        widenings[bet->statement] = widening;
}

/* An intercept at the predictors' means moves with the slopes, and must not cut off their tails. */
static void free_intercepts(const struct ladder *ladder, struct widening *widenings)
{
    for (const struct bet *bet = ladder->bets; bet < ladder->bets + ladder->n_bets; bet++) {
        const struct rung *top = &bet->rungs[ladder->n_rungs - 1];
        if (bet->form && !bet->is_slope)
            propose(widenings, bet,
                    (struct widening){top->width * sqrt(top->z2 / FREE_Z2), .freedom = 0});
    }
}

/* Censoring hides the response's spread. If sigma shows that, the same mistake has narrowed the
 * priors of the mean's coefficients, whether or not the data can object to them. */
static void follow_sigma(const struct ladder *ladder, struct widening *widenings)
{
    const struct bet *end = ladder->bets + ladder->n_bets, *sigma = ladder->bets;
    while (sigma < end && (sigma->form || sigma->scale != ladder->probe->graph.sigma))
        sigma++;
    for (const struct bet *bet = ladder->bets; sigma < end && bet < end; bet++)
        if (bet->form)
            propose(widenings, bet, widenings[sigma->statement]);
}

static bool choose_widenings(struct ladder *ladder, struct widening *widenings)
{
    struct bet *end = ladder->bets + ladder->n_bets;
    size_t highest = 0;
    for (struct bet *bet = ladder->bets; bet < end; bet++) {
        bet->needed = bet->form ? rung_needed(ladder, bet) : 0;
        highest = MAX(highest, bet->needed);
    }
    bool changed = false, has_tails = false;
    for (const struct bet *bet = ladder->bets; bet < end; bet++) {
        if (!bet->form)
            propose(widenings, bet,
                    (struct widening){scale_width(ladder, bet, highest), .freedom = 0});
        else if (bet->needed)
            propose(widenings, bet, widen_coefficient(ladder, bet));
        changed |= widenings[bet->statement].factor > 0;
        has_tails |= widenings[bet->statement].freedom > 0;
    }
    follow_sigma(ladder, widenings);
    if (has_tails)
        free_intercepts(ladder, widenings);
    return changed;
}

const struct widening *conflict_widenings(const struct regression *regression)
{
    struct arena *scratch = arena_new();
    struct ladder ladder = {0};
    struct widening *widenings = NULL;
    if (ladder_start(&ladder, scratch, regression) && measure(&ladder)) {
        while (ascend(&ladder))
            continue;
        widenings = NEW(regression->arena, struct widening, priors_texts(regression->priors).count);
        widenings = choose_widenings(&ladder, widenings) ? widenings : NULL;
    }
    arena_free(scratch);
    return widenings;
}

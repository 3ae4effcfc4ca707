#include "model/exact/conjugate.h"

#include "dist/domain.h"

/* What rows add to the two arguments of a beta or of a gamma. */
struct tally {
    double a, b;
};

/* From a response y, the known arguments k, and the factor c of the unknown one. */
static struct tally from_bernoulli(double y, const double *k, double c)
{
    (void)k, (void)c;
    return (struct tally){y, 1 - y};
}

static struct tally from_binomial(double y, const double *k, double c)
{
    (void)c;
    return (struct tally){y, k[0] - y};
}

static struct tally from_neg_binomial(double y, const double *k, double c)
{
    (void)c;
    return (struct tally){k[0], y};
}

static struct tally from_poisson(double y, const double *k, double c)
{
    (void)k;
    return (struct tally){y, c};
}

static struct tally from_exponential(double y, const double *k, double c)
{
    (void)k;
    return (struct tally){1, c * y};
}

static struct tally from_gamma(double y, const double *k, double c)
{
    return (struct tally){k[0], c * y};
}

static struct tally from_pareto(double y, const double *k, double c)
{
    return (struct tally){1, c * log(y / k[0])};
}

/* The unknown argument is the last. For a chance p it is p, or else the odds p / (1 - p). */
static const struct pair {
    const char *likelihood;
    enum use_kind kind;
    bool odds;
    struct tally (*tally)(double y, const double *k, double c);

} pair_table[] = {
    {"bernoulli", USE_CHANCE, false, from_bernoulli},
    {"binomial", USE_CHANCE, false, from_binomial},
    {"neg_binomial", USE_CHANCE, true, from_neg_binomial},
    {"poisson", USE_RATE, false, from_poisson},
    {"exponential", USE_RATE, false, from_exponential},
    {"gamma", USE_RATE, false, from_gamma},
    {"pareto", USE_RATE, false, from_pareto},
};

struct paired {
    const struct pair *pair;
    const struct part *part;
    struct monomial unknown;
    bool flipped; /* the chance is 1 - p */
};

struct pairs {
    struct algebra *algebra;
    struct exact_solution *solution;
    size_t count;
    struct paired *observed;
    struct tally *tallies; /* of each variable */
    double *points;        /* for each variable, a value that its posterior finds likely */
};

struct pairs *pairs_new(struct algebra *algebra, struct exact_solution *solution)
{
    size_t n = algebra->model->variables.count;
    struct pairs pairs = {algebra, solution, .tallies = NEW(algebra->arena, struct tally, n),
                          .points = NEW(algebra->arena, double, n)};
    return COPY(algebra->arena, struct pairs, &pairs, 1);
}

static struct tally oriented(const struct paired *o, struct tally tally)
{
    return o->flipped ? (struct tally){tally.b, tally.a} : tally;
}

static void known_arguments(const struct paired *o, size_t row, double *arguments)
{
    for (size_t j = 1; j < o->part->stage.dist->n_arguments; j++)
        arguments[j - 1] = stage_fixed(&o->part->stage, j, row);
}

static bool fits_pair(struct paired *o)
{
    const struct stage *stage = &o->part->stage;
    const struct monomial *m = &o->unknown;
    o->flipped = m->other_power == 1;
    if (!m->variables || (stage->dist->n_arguments > 1 && !stage_is_fixed(stage, 1)))
        return false;
    for (size_t row = 0; row < stage->count; row++)
        if (o->pair->kind == USE_RATE ? !(m->factors[row] >= 0) : m->factors[row] != 1)
            return false;
    if (o->pair->kind == USE_RATE)
        return m->other_power == 0;
    return (o->flipped ? m->other_power : m->power) == 1 &&
           (o->flipped ? m->power : m->other_power) == -(int)o->pair->odds;
}

bool pairs_add_likelihood(struct pairs *pairs, const struct part *part, struct status *status)
{
    const struct dist *dist = part->stage.dist;
    const struct node *right = part->clause->statement->right;
    struct paired o = {.part = part};
    for (size_t i = 0; i < LENGTH(pair_table); i++)
        if (text_equal(pair_table[i].likelihood, dist->name))
            o.pair = &pair_table[i];
    if (!o.pair || part->stage.truncated)
        return FAIL_AT(right, status, "this likelihood has no conjugate prior");
    if (!read_monomial(pairs->algebra, part, dist->n_arguments, &o.unknown, status))
        return false;
    if (!fits_pair(&o))
        return FAIL_AT(right, status, "no prior is conjugate to this");
    for (size_t row = 0; row < part->stage.count; row++) {
        double known[DIST_ARGUMENTS];
        if (isnan(part->y[row]))
            continue;
        known_arguments(&o, row, known);
        struct tally more =
            oriented(&o, o.pair->tally(part->y[row], known, o.unknown.factors[row]));
        pairs->tallies[o.unknown.variables[row]].a += more.a;
        pairs->tallies[o.unknown.variables[row]].b += more.b;
    }
    *PUSH(pairs->algebra->arena, pairs->observed, pairs->count) = o;
    struct use use = {o.pair->kind, o.pair->kind == USE_RATE ? o.unknown.power : 0};
    return algebra_set_use(pairs->algebra, *o.unknown.variables, use, status);
}

static bool improper_tally(struct use use, struct improper_form form, struct tally *tally)
{
    if (use.kind == USE_CHANCE) {
        *tally = (struct tally){form.power + 1, form.other_power + 1};
        return form.rate == 0 && form.scale == 0;
    }
    *tally = (struct tally){(form.power + 1) / use.power, form.rate + form.scale};
    return gamma_kernel_of(PRIOR_FLAT, NULL, NULL, use.power, &(struct gamma_kernel){0}) &&
           form.other_power == 0 && (form.rate == 0 || use.power == 1) &&
           (form.scale == 0 || use.power == -1);
}

/* The prior as the arguments of the conjugate family. */
static bool proper_tally(struct use use, const struct distribution *prior, struct tally *tally)
{
    struct gamma_kernel kernel;
    if (use.kind == USE_CHANCE) {
        bool beta = prior->dist == dist_find("beta");
        *tally =
            beta ? (struct tally){prior->arguments[0], prior->arguments[1]} : (struct tally){1, 1};
        return beta || prior->dist == dist_find("uniform");
    }
    if (!gamma_kernel_of(PRIOR_DISTRIBUTION, prior->dist, prior->arguments, use.power, &kernel))
        return false;
    *tally = (struct tally){kernel.shape, kernel.rate};
    return true;
}

static struct distribution conjugate(struct use use, struct tally tally, struct interval range)
{
    struct distribution d =
        use.kind == USE_CHANCE
            ? closed_form("beta", tally.a, tally.b, 0)
            : gamma_kernel_distribution((struct gamma_kernel){tally.a, tally.b}, use.power);
    d.range = (struct interval){range.lower > 0 ? range.lower : -INFINITY,
                                range.upper < d.dist->support.upper ? range.upper : INFINITY};
    return d;
}

static double log_likelihood_at_points(const struct pairs *pairs, const struct paired *o)
{
    const struct part *part = o->part;
    const struct monomial *m = &o->unknown;
    double sum = 0, arguments[DIST_ARGUMENTS];
    for (size_t row = 0; row < part->stage.count; row++) {
        double x = pairs->points[m->variables[row]];
        known_arguments(o, row, arguments);
        arguments[part->stage.dist->n_arguments - 1] =
            m->factors[row] * pow(x, m->power) * pow(1 - x, m->other_power);
        sum += isnan(part->y[row])
                   ? 0
                   : dist_log_density(part->stage.dist, part->y[row], arguments, NULL);
    }
    return sum;
}

static void add_piece(struct pairs *pairs, size_t variable, const struct distribution *posterior)
{
    struct exact_solution *solution = pairs->solution;
    struct arena *arena = pairs->algebra->arena;
    *PUSH(arena, solution->pieces, solution->count) = piece_single(arena, variable, posterior);
    closed_describe(solution->comments, pairs->algebra->model->variables.items[variable],
                    posterior);
}

/* The evidence is likelihood times prior over posterior at any point (Chib 1995). Near the mode
 * those densities keep their digits at counts for which differences of lgamma would not. */
static bool update(struct pairs *pairs, const struct part *part, size_t v,
                   const struct distribution *prior, struct status *status)
{
    struct use use = *algebra_use(pairs->algebra, part);
    struct tally start;
    if (prior->dist ? !proper_tally(use, prior, &start) : !improper_tally(use, part->form, &start))
        return FAIL_AT(part->clause->statement, status,
                       "this prior is not conjugate to its likelihood");
    struct tally sum = {start.a + pairs->tallies[v].a, start.b + pairs->tallies[v].b};
    struct distribution posterior = conjugate(use, sum, prior->range);
    const char *name = pairs->algebra->model->variables.items[v];
    if (!distribution_is_valid(&posterior))
        return isinf(posterior.range.lower) && isinf(posterior.range.upper)
                   ? IMPROPER(status, name)
                   : FAIL(status, "the truncated posterior of %s is of no known family", name);
    double x = use.kind == USE_CHANCE ? sum.a / (sum.a + sum.b) : pow(sum.a / sum.b, 1 / use.power);
    if (!interval_holds(posterior.range, x))
        x = distribution_quantile(&posterior, log(0.5), TAIL_LOWER);
    pairs->points[v] = x;
    pairs->solution->log_evidence += (prior->dist ? distribution_log_density(prior, x) : 0) -
                                     distribution_log_density(&posterior, x);
    add_piece(pairs, v, &posterior);
    return true;
}

bool pairs_add_prior(struct pairs *pairs, const struct part *part, struct status *status)
{
    const struct algebra *algebra = pairs->algebra;
    bool informed = algebra_use(algebra, part)->kind != USE_NONE;
    if (!informed && part->improper)
        return FAIL_AT(part->clause->statement, status, "no likelihood informs this prior");
    for (size_t i = 0; i < part->stage.count; i++) {
        size_t v = algebra->variables[part->slot + i];
        struct distribution prior;
        if (!read_prior(part, i, &prior, status) ||
            (informed && !update(pairs, part, v, &prior, status)))
            return false;
        if (!informed)
            add_piece(pairs, v, &prior);
    }
    for (size_t i = 0; i < pairs->count; i++)
        if (algebra_part(algebra, *pairs->observed[i].unknown.variables) == part)
            pairs->solution->log_evidence += log_likelihood_at_points(pairs, &pairs->observed[i]);
    return true;
}

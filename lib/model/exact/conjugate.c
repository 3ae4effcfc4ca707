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
    struct tally jeffreys;
} pair_table[] = {
    {"bernoulli", USE_CHANCE, false, from_bernoulli, {0.5, 0.5}},
    {"binomial", USE_CHANCE, false, from_binomial, {0.5, 0.5}},
    {"neg_binomial", USE_CHANCE, true, from_neg_binomial, {0, 0.5}},
    {"poisson", USE_RATE, false, from_poisson, {0.5, 0}},
    {"exponential", USE_RATE, false, from_exponential, {0, 0}},
    {"gamma", USE_RATE, false, from_gamma, {0, 0}},
    {"pareto", USE_RATE, false, from_pareto, {0, 0}},
};

struct observed {
    const struct pair *pair;
    const struct dist *dist;
    struct numbers y, known[DIST_ARGUMENTS];
    struct monomial unknown;
    bool flipped; /* the chance is 1 - p */
    size_t n_rows;
};

struct pairs {
    struct affine_reader *affine_reader;
    struct exact_solution *solution;
    size_t count;
    struct observed *observed;
    struct tally *tallies; /* of each variable */
    double *points;        /* for each variable, a value that its posterior finds likely */
};

struct pairs *pairs_new(struct affine_reader *affine_reader, struct exact_solution *solution)
{
    size_t n = affine_reader->model->variables.count;
    struct pairs pairs = {affine_reader, solution,
                          .tallies = NEW(affine_reader->arena, struct tally, n),
                          .points = NEW(affine_reader->arena, double, n)};
    return COPY(affine_reader->arena, struct pairs, &pairs, 1);
}

static struct tally oriented(const struct observed *o, struct tally tally)
{
    return o->flipped ? (struct tally){tally.b, tally.a} : tally;
}

static void known_arguments(const struct observed *o, size_t row, double *arguments)
{
    for (size_t j = 0; j + 1 < o->dist->n_arguments; j++)
        arguments[j] = AT(o->known[j], row);
}

static bool fits_pair(struct observed *o)
{
    const struct monomial *m = &o->unknown;
    o->flipped = m->other_power == 1;
    for (size_t row = 0; row < o->n_rows; row++)
        if (o->pair->kind == USE_RATE ? !(AT(m->factor, row) >= 0) : AT(m->factor, row) != 1)
            return false;
    if (o->pair->kind == USE_RATE)
        return m->other_power == 0;
    return (o->flipped ? m->other_power : m->power) == 1 &&
           (o->flipped ? m->power : m->other_power) == -(int)o->pair->odds;
}

bool pairs_add_likelihood(struct pairs *pairs, const struct clause *clause, struct status *status)
{
    struct affine_reader *affine_reader = pairs->affine_reader;
    const struct node *arguments[DIST_ARGUMENTS];
    struct observed o = {.dist = distribution_parse(clause->statement->right, arguments, status)};
    for (size_t i = 0; o.dist && i < LENGTH(pair_table); i++)
        if (text_equal(pair_table[i].likelihood, o.dist->name))
            o.pair = &pair_table[i];
    if (!o.pair)
        return FAIL_AT(clause->statement->right, status, "this likelihood has no conjugate prior");
    size_t last = o.dist->n_arguments - 1;
    for (size_t j = 0; j < last; j++)
        if (!read_known(affine_reader, arguments[j], &o.known[j], status))
            return false;
    if (!read_known(affine_reader, clause->members[0], &o.y, status) ||
        !read_monomial(affine_reader, arguments[last], &o.unknown, status))
        return false;
    bool by_row =
        o.y.stride || o.known[0].stride || o.unknown.factor.stride || o.unknown.variables.stride;
    o.n_rows = by_row ? affine_reader->n_rows : 1;
    if (!o.unknown.symbol || !fits_pair(&o))
        return FAIL_AT(arguments[last], status, "no prior is conjugate to this");
    struct use use = {o.pair->kind, o.pair->kind == USE_RATE ? o.unknown.power : 0,
                      o.unknown.narrows};
    for (size_t row = 0; row < o.n_rows; row++) {
        double known[DIST_ARGUMENTS];
        if (isnan(AT(o.y, row)))
            continue;
        known_arguments(&o, row, known);
        struct tally more =
            oriented(&o, o.pair->tally(AT(o.y, row), known, AT(o.unknown.factor, row)));
        pairs->tallies[AT(o.unknown.variables, row)].a += more.a;
        pairs->tallies[AT(o.unknown.variables, row)].b += more.b;
    }
    *PUSH(affine_reader->arena, pairs->observed, pairs->count) = o;
    return affine_reader_use(affine_reader, o.unknown.symbol, use, status);
}

static bool jeffreys_tally(const struct pairs *pairs, const struct symbol *symbol,
                           struct tally *tally)
{
    size_t n_seen = 0;
    for (const struct observed *o = pairs->observed; o < pairs->observed + pairs->count; o++) {
        struct tally own = oriented(o, o->pair->jeffreys);
        if (o->unknown.symbol != symbol)
            continue;
        if (n_seen++ && (own.a != tally->a || own.b != tally->b))
            return false;
        *tally = own;
    }
    return true;
}

/* The prior as the arguments of the conjugate family. */
static bool prior_tally(const struct pairs *pairs, const struct symbol *symbol,
                        const struct prior *prior, struct tally *tally)
{
    struct use use = affine_reader_elements(pairs->affine_reader, symbol)->use;
    if (use.kind == USE_RATE) {
        struct gamma_kernel kernel;
        if (!gamma_kernel_of(prior->kind, prior->dist, prior->arguments, use.power, &kernel))
            return false;
        *tally = (struct tally){kernel.shape, kernel.rate};
    } else if (prior->dist == dist_find("beta")) {
        *tally = (struct tally){prior->arguments[0], prior->arguments[1]};
    } else if (!prior->dist || prior->dist == dist_find("uniform")) {
        *tally = (struct tally){1, 1};
    } else {
        return false;
    }
    return prior->kind != PRIOR_JEFFREYS || jeffreys_tally(pairs, symbol, tally);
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

static double log_likelihood_at_points(const struct pairs *pairs, const struct observed *o)
{
    double sum = 0, arguments[DIST_ARGUMENTS];
    for (size_t row = 0; row < o->n_rows; row++) {
        double x = pairs->points[AT(o->unknown.variables, row)];
        known_arguments(o, row, arguments);
        arguments[o->dist->n_arguments - 1] =
            AT(o->unknown.factor, row) *
            (o->unknown.bare ? x : pow(x, o->unknown.power) * pow(1 - x, o->unknown.other_power));
        sum += isnan(AT(o->y, row)) ? 0 : dist_log_density(o->dist, AT(o->y, row), arguments, NULL);
    }
    return sum;
}

static void add_piece(struct pairs *pairs, size_t variable, const struct distribution *posterior)
{
    struct exact_solution *solution = pairs->solution;
    struct arena *arena = pairs->affine_reader->arena;
    *PUSH(arena, solution->pieces, solution->count) = piece_single(arena, variable, posterior);
    closed_describe(solution->comments, pairs->affine_reader->model->variables.items[variable],
                    posterior);
}

/* The evidence is likelihood times prior over posterior at any point (Chib 1995). Near the mode
 * those densities keep their digits at counts for which differences of lgamma would not. */
static bool update(struct pairs *pairs, const struct symbol *symbol, struct tally start,
                   const struct distribution *prior, struct status *status)
{
    const struct elements *elements = affine_reader_elements(pairs->affine_reader, symbol);
    struct use use = elements->use;
    for (size_t i = 0; i < elements->count; i++) {
        size_t v = elements->variables[i];
        struct tally sum = {start.a + pairs->tallies[v].a, start.b + pairs->tallies[v].b};
        struct distribution posterior = conjugate(use, sum, prior->range);
        const char *name = pairs->affine_reader->model->variables.items[v];
        if (!distribution_is_valid(&posterior))
            return isinf(posterior.range.lower) && isinf(posterior.range.upper)
                       ? IMPROPER(status, name)
                       : FAIL(status, "the truncated posterior of %s is of no known family", name);
        double x =
            use.kind == USE_CHANCE ? sum.a / (sum.a + sum.b) : pow(sum.a / sum.b, 1 / use.power);
        if (!interval_holds(posterior.range, x))
            x = distribution_quantile(&posterior, log(0.5), TAIL_LOWER);
        pairs->points[v] = x;
        pairs->solution->log_evidence +=
            distribution_log_density(prior, x) - distribution_log_density(&posterior, x);
        add_piece(pairs, v, &posterior);
    }
    for (size_t i = 0; i < pairs->count; i++)
        if (pairs->observed[i].unknown.symbol == symbol)
            pairs->solution->log_evidence += log_likelihood_at_points(pairs, &pairs->observed[i]);
    return true;
}

bool pairs_add_prior(struct pairs *pairs, const struct clause *clause, struct status *status)
{
    const struct elements *elements = affine_reader_elements(pairs->affine_reader, clause->symbols);
    struct use use = elements->use;
    struct prior prior;
    if (!read_prior(pairs->affine_reader, clause, &prior, status))
        return false;
    struct distribution given = {prior.dist, .range = prior.range};
    for (size_t j = 0; j < DIST_ARGUMENTS; j++)
        given.arguments[j] = prior.arguments[j];
    if (use.kind == USE_NONE) {
        if (!prior.dist)
            return FAIL_AT(clause->statement, status, "no likelihood informs this prior");
        for (size_t i = 0; i < elements->count; i++)
            add_piece(pairs, elements->variables[i], &given);
        return true;
    }
    struct tally start;
    if (!prior_tally(pairs, clause->symbols, &prior, &start))
        return FAIL_AT(clause->statement, status, "this prior is not conjugate to its likelihood");
    struct interval natural = {0, use.kind == USE_CHANCE ? 1 : INFINITY};
    if (use.directly || !prior.dist)
        given.range = interval_meet(given.range, natural);
    if (prior.kind == PRIOR_FLAT && isfinite(given.range.upper))
        given = (struct distribution){dist_find("uniform"),
                                      .arguments = {given.range.lower, given.range.upper},
                                      .range = given.range};
    else if (!prior.dist)
        given = conjugate(use, start, given.range);
    return update(pairs, clause->symbols, start, &given, status);
}

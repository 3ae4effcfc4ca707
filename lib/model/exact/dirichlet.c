/* Counts in categories, under a Dirichlet prior. */
#include "model/exact/dirichlet.h"

#include "dist/variate.h"
#include "num/vector.h"
#include "stats/psis.h"

/* A likelihood. It has a part for each category, as its prior has. */
struct counted {
    const struct part *parts, *prior;
    size_t k;
};

struct simplex {
    size_t k;
    double *alpha, total;
};

static size_t count_members(const struct algebra *algebra, const struct part *first)
{
    const struct part *end = algebra->written->parts + algebra->written->n_parts, *part = first;
    while (part < end && part->clause == first->clause)
        part++;
    return (size_t)(part - first);
}

static size_t chance_slot(const struct part *part, size_t row)
{
    const struct binding *chance = part->chance->binding;
    return chance->slot + (chance->index                  ? chance->index[row]
                           : chance->kind == BINDING_ROWS ? row
                                                          : 0);
}

static bool reads_a_slot(const struct part *part)
{
    const struct binding *chance = part->chance->binding;
    return chance && (chance->kind == BINDING_SCALAR || chance->kind == BINDING_ROWS);
}

static bool has_one_prior(const struct algebra *algebra, struct counted *counted)
{
    if (!reads_a_slot(counted->parts))
        return false;
    const struct part *prior = counted->prior =
        algebra_part(algebra, algebra->variables[chance_slot(counted->parts, 0)]);
    bool has = prior->on_simplex && count_members(algebra, prior) == counted->k &&
               (prior == algebra->written->parts || prior[-1].clause != prior->clause);
    for (size_t j = 0; has && j < counted->k; j++) {
        has = reads_a_slot(&counted->parts[j]);
        for (size_t row = 0; has && row < counted->parts->stage.count; row++)
            has = chance_slot(&counted->parts[j], row) - prior[j].slot ==
                  chance_slot(counted->parts, row) - prior->slot;
    }
    return has;
}

bool dirichlet_add_likelihood(struct tallies *tallies, struct algebra *algebra,
                              const struct part *part, struct status *status)
{
    struct counted *counted = PUSH(algebra->arena, tallies->items, tallies->count);
    *counted = (struct counted){part, NULL, count_members(algebra, part)};
    return has_one_prior(algebra, counted) ||
           FAIL_AT(part->clause->statement->right, status,
                   "these are not the members of one Dirichlet prior, in order");
}

static double draw(const void *state, void *work, struct random *random, double *values)
{
    (void)work;
    const struct simplex *simplex = state;
    for (size_t j = 0; j < simplex->k; j++)
        values[j] = variate_log_gamma(simplex->alpha[j], random);
    weights_from_logs(simplex->k, values, values);
    return 0;
}

static bool summarize(const void *state, size_t index, double p, struct closed_summary *summary)
{
    const struct simplex *simplex = state;
    double own = simplex->alpha[index];
    struct distribution marginal = closed_form("beta", own, simplex->total - own, 0);
    *summary = closed_summarize(&marginal, p);
    return true;
}

/* Independent gammas given their sum, and below independent Poissons given theirs: those densities
 * keep their digits at any count. */
static double dirichlet_log_density(size_t k, const double *alpha, const size_t *variables,
                                    const double *points)
{
    const struct dist *gamma = dist_find("gamma");
    double total = vector_sum(k, alpha),
           sum = -dist_log_density(gamma, 1, (double[]){total, total}, NULL);
    for (size_t j = 0; j < k; j++)
        sum += dist_log_density(gamma, points[variables[j]], (double[]){alpha[j], total}, NULL);
    return sum;
}

static double multinomial_log_mass(const struct algebra *algebra, const struct counted *counted,
                                   const double *points)
{
    const struct dist *poisson = dist_find("poisson");
    const struct part *end = counted->parts + counted->k;
    double sum = 0;
    for (size_t row = 0; row < counted->parts->stage.count; row++) {
        double total = 0;
        for (const struct part *part = counted->parts; part < end; part++)
            total += part->y[row];
        if (isnan(total))
            continue;
        for (const struct part *part = counted->parts; part < end; part++)
            sum += dist_log_density(
                poisson, part->y[row],
                (double[]){total * points[algebra->variables[chance_slot(part, row)]]}, NULL);
        sum -= dist_log_density(poisson, total, &total, NULL);
    }
    return sum;
}

/* `sums` has each variable's count, and gets its posterior mean. */
static void add_simplex(struct algebra *algebra, size_t k, const size_t *variables,
                        const double *alpha, double *sums, struct exact_solution *solution)
{
    struct arena *arena = algebra->arena;
    struct simplex simplex = {k, NEW(arena, double, k), 0};
    struct strings names = {0};
    for (size_t j = 0; j < k; j++) {
        simplex.total += simplex.alpha[j] = alpha[j] + sums[variables[j]];
        strings_add(arena, &names, algebra->model->variables.items[variables[j]]);
    }
    for (size_t j = 0; j < k; j++)
        sums[variables[j]] = simplex.alpha[j] / simplex.total;
    solution->log_evidence += dirichlet_log_density(k, alpha, variables, sums) -
                              dirichlet_log_density(k, simplex.alpha, variables, sums);
    *PUSH(arena, solution->pieces, solution->count) = (struct piece){
        k, variables, 0, COPY(arena, struct simplex, &simplex, 1), NULL, draw, summarize};
    header_add(solution->comments, "posterior", "(%s) ~ dirichlet(%s)",
               strings_join(arena, &names, ", ", k), closed_array_text(arena, 1, k, simplex.alpha));
}

/* Each member but the last has a beta share, whose second shape is the sum of those after it. */
bool dirichlet_add_prior(const struct tallies *tallies, struct algebra *algebra,
                         const struct part *part, struct exact_solution *solution,
                         struct status *status)
{
    struct arena *arena = algebra->arena;
    size_t k = count_members(algebra, part);
    double *sums = NEW(arena, double, algebra->model->variables.count),
           *alpha = NEW(arena, double, k);
    for (size_t j = 0; j < k; j++)
        if (algebra_use(algebra, part + j)->kind != USE_NONE ||
            !stage_has_fixed_law(&part[j].stage))
            return FAIL_AT(part->clause->statement, status,
                           "this prior is not conjugate to its likelihood");
    const struct counted *end = tallies->items + tallies->count;
    for (const struct counted *c = tallies->items; c < end; c++)
        for (size_t i = 0; c->prior == part && i < k * c->parts->stage.count; i++)
            sums[algebra->variables[chance_slot(&c->parts[i % k], i / k)]] +=
                fmax(c->parts[i % k].y[i / k], 0);
    for (size_t item = 0; item < part->stage.count; item++) {
        size_t *variables = NEW(arena, size_t, k);
        for (size_t j = 0; j < k; j++) {
            variables[j] = algebra->variables[part[j].slot + item];
            alpha[j] = j + 1 < k ? stage_fixed(&part[j].stage, 1, item)
                                 : stage_fixed(&part[j - 1].stage, 2, item);
        }
        add_simplex(algebra, k, variables, alpha, sums, solution);
    }
    for (const struct counted *c = tallies->items; c < end; c++)
        solution->log_evidence += c->prior == part ? multinomial_log_mass(algebra, c, sums) : 0;
    return true;
}

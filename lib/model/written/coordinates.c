/* The coordinates of a parameter. Whatever the pseudo-likelihood holds, they are an exact change of
 * variables. Where it has no weight they are non-centred, and where it outweighs the prior they are
 * centred and standardised: see enum pseudo_likelihood. */
#include "model/written/parts.h"
#include "num/vector.h"

struct placing {
    const struct node *location, *scale;
};

static bool is_named(const struct dist *dist, const char *name)
{
    return dist && text_equal(dist->name, name);
}

/* The mode of log x, for a normal x of this mean and sd that is kept positive. */
static const struct node *positive_mode(const struct builder *b, const struct node *mean,
                                        const struct node *sd)
{
    return BUILD(b, "(a + sqrt(a^2 + 4 * b^2)) / 2", mean, sd);
}

/* A location-scale prior on the free value, as a normal's location and precision. */
static struct placing place_location_scale(const struct builder *b, const struct recipe *recipe)
{
    const struct node *const *r = recipe->results, *floor = r[RESULT_FLOOR],
                             *top = r[RESULT_CEILING];
    const struct node *mu = r[recipe->dist->n_arguments - 1], *sd = r[recipe->dist->n_arguments];
    if ((!floor && !top) || (is_named(recipe->dist, "lognormal") && !top))
        return (struct placing){mu, BUILD(b, "1 / a^2", sd)};
    const struct node *above = floor ? positive_mode(b, BUILD(b, "a - b", mu, floor), sd) : NULL;
    const struct node *below = top ? positive_mode(b, BUILD(b, "a - b", top, mu), sd) : NULL;
    if (above && below)
        return (struct placing){BUILD(b, "log(a / b)", above, below),
                                BUILD(b, "0.2 + (a * b / (a + b) / c)^2", above, below, sd)};
    const struct node *gap = above ? above : below;
    return (struct placing){BUILD(b, "log(a)", gap), BUILD(b, "0.5 + (a / b)^2", gap, sd)};
}

static struct placing place_normal(const struct builder *b, const struct recipe *recipe,
                                   const struct node *precision, const struct node *pull)
{
    const struct dist *dist = recipe->dist;
    const struct node *const *r = recipe->results;
    struct placing prior = {build_number(b, 0), build_number(b, dist ? 0.3 : 0)};
    bool bounded_lognormal = is_named(dist, "lognormal") && r[RESULT_CEILING];
    if (dist && has_location_and_scale(dist) && !bounded_lognormal)
        prior = place_location_scale(b, recipe);
    else if (is_named(dist, "weibull") && !r[RESULT_CEILING])
        prior = (struct placing){BUILD(b, "log(a)", r[2]), BUILD(b, "0.6 * a^2", r[1])};
    const struct node *variance = BUILD(b, "1 / (a + b)", prior.scale, precision);
    return (struct placing){
        BUILD(b, "(a * b + c) * d", prior.location, prior.scale, pull, variance),
        BUILD(b, "sqrt(a)", variance)};
}

/* The shape and the rate, or scale, of the priors that are gammas or their inverses. */
static const struct {
    const char *name;
    enum pseudo_likelihood pseudo_likelihood;
    const char *shape, *rate; /* in terms of the arguments */
} gammas[] = {
    {"gamma", PSEUDO_LIKELIHOOD_GAMMA, "a", "b"},
    {"exponential", PSEUDO_LIKELIHOOD_GAMMA, "1", "a"},
    {"chi_square", PSEUDO_LIKELIHOOD_GAMMA, "a / 2", "0.5"},
    {"inv_gamma", PSEUDO_LIKELIHOOD_INV_GAMMA, "a", "b"},
    {"inv_chi_square", PSEUDO_LIKELIHOOD_INV_GAMMA, "a / 2", "0.5"},
    {"scaled_inv_chi_square", PSEUDO_LIKELIHOOD_INV_GAMMA, "a / 2", "a * b^2 / 2"},
};

static struct placing place(struct written *written, struct part *part, const struct recipe *recipe)
{
    const struct builder *b = &written->builder;
    const struct node *const *arguments = recipe->results + 1;
    size_t n = recipe->count,
           slot = part->pseudo_likelihood_slot = graph_add_values(&written->graph, 2 * n);
    const struct node *first = slots_leaf(written, slot, n),
                      *second = slots_leaf(written, slot + n, n);
    if (recipe->dist == &dist_logit_beta) {
        const struct node *shapes[] = {BUILD(b, "a + b", arguments[0], first),
                                       BUILD(b, "a + b", arguments[1], second)};
        part->pseudo_likelihood = PSEUDO_LIKELIHOOD_BETA;
        return (struct placing){build_formula(b, "`mean of logit beta`(a, b)", shapes),
                                build_formula(b, "`sd of logit beta`(a, b)", shapes)};
    }
    for (size_t i = 0; !recipe->results[RESULT_CEILING] && i < LENGTH(gammas); i++) {
        if (!is_named(recipe->dist, gammas[i].name))
            continue;
        const struct node *both[] = {
            BUILD(b, "a + b", build_formula(b, gammas[i].shape, arguments), first),
            BUILD(b, "a + b", build_formula(b, gammas[i].rate, arguments), second)};
        const struct node *mean = build_formula(b, "`mean of log gamma`(a, b)", both);
        part->pseudo_likelihood = gammas[i].pseudo_likelihood;
        return (struct placing){
            part->pseudo_likelihood == PSEUDO_LIKELIHOOD_GAMMA ? mean : BUILD(b, "-a", mean),
            build_formula(b, "`sd of log gamma`(a)", both)};
    }
    part->pseudo_likelihood = PSEUDO_LIKELIHOOD_NORMAL;
    vector_fill(n, recipe->dist ? 0 : 1, written->graph.start + slot);
    return place_normal(b, recipe, first, second);
}

static void add_term(const struct builder *b, struct recipe *recipe, const struct node *term)
{
    const struct node **addend = &recipe->results[RESULT_ADDEND];
    *addend = *addend ? BUILD(b, "a + b", *addend, term) : term;
}

/* As `constrain` of num/transform.h, whose inverse then serves. NULL for a chance that is used by
 * its log odds. */
static const struct node *constrained(const struct builder *b, struct recipe *recipe,
                                      const struct node *u)
{
    const struct node *floor = recipe->results[RESULT_FLOOR],
                      *top = recipe->results[RESULT_CEILING];
    double least;
    if (recipe->dist == &dist_logit_beta) /* its density is that of u */
        return recipe->results[RESULT_REST] ? BUILD(b, "a * inv_logit(b)", top, u) : NULL;
    if (floor && top) {
        add_term(b, recipe, BUILD(b, "log(b - a) + c - 2 * log1p_exp(c)", floor, top, u));
        return BUILD(b, "min(a + (b - a) * inv_logit(c), b)", floor, top, u);
    }
    if (!floor && !top)
        return u;
    add_term(b, recipe, u);
    if (top)
        return BUILD(b, "a - exp(b)", top, u);
    return bound_constant(floor, &least) && least == 0 ? BUILD(b, "exp(a)", u)
                                                       : BUILD(b, "a + exp(b)", floor, u);
}

static void choose_for_range(struct written *written, struct part *part, struct recipe *recipe)
{
    const struct builder *b = &written->builder;
    const struct node **r = recipe->results;
    part->z_slot = graph_add_values(&written->graph, recipe->count);
    const struct node *u = slots_leaf(written, part->z_slot, recipe->count);
    if (written->plan.kind != PLAN_PLAIN && !part->block->stepped &&
        (recipe->count > 1 || part->block->symbol->hierarchical)) {
        struct placing placing = place(written, part, recipe);
        u = BUILD(b, "a + b * c", placing.location, placing.scale, u);
        add_term(b, recipe, BUILD(b, "log(a)", placing.scale));
    }
    r[RESULT_FREE] = u;
    r[RESULT_VALUE] = constrained(b, recipe, u);
    r[RESULT_OPERAND] = recipe->dist == &dist_logit_beta ? u : r[RESULT_VALUE];
    if (r[RESULT_REST])
        r[RESULT_REST] = BUILD(b, "a * inv_logit(-b)", r[RESULT_CEILING], u);
}

/* The variate of a relative parameter has the coordinates, in the range of its distribution. */
void choose_coordinates(struct written *written, struct part *part, struct recipe *recipe)
{
    const struct builder *b = &written->builder;
    const struct node **r = recipe->results, *floor = r[RESULT_FLOOR], *top = r[RESULT_CEILING];
    if (part->is_relative) {
        r[RESULT_FLOOR] = build_number(b, 0);
        r[RESULT_CEILING] = top ? build_number(b, 1) : NULL;
    }
    choose_for_range(written, part, recipe);
    if (part->is_relative)
        r[RESULT_VALUE] = BUILD(b, top ? "a + b * (c - a)" : "a + b", floor, r[RESULT_VALUE], top);
    r[RESULT_FLOOR] = floor;
    r[RESULT_CEILING] = top;
}

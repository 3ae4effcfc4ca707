#include "graph/prior.h"

#include "base/lacking.h"
#include "dist/family/family.h"
#include "lang/constant.h"
#include "lang/function.h"
#include "num/linalg.h"

#include <string.h>

/* The priors that are not in the table of distributions. Their arguments are positive, but for
 * those that are marked as switches or as free. */
static const struct special {
    const char *name;
    enum prior_kind kind;
    size_t n_required;
    const char *arguments[PRIOR_ARGUMENTS + 1];
    double defaults[PRIOR_ARGUMENTS];
} specials[] = {
    {"flat", PRIOR_FLAT, 0, {NULL}, {0}},
    {"jeffreys", PRIOR_JEFFREYS, 0, {NULL}, {0}},
    {"constant", PRIOR_CONSTANT, 1, {"value"}, {0}},
    {"dirichlet", PRIOR_DIRICHLET, 1, {"alpha"}, {0}},
    {"lkj", PRIOR_LKJ, 1, {"eta"}, {0}},
    {"multi_normal", PRIOR_MULTI_NORMAL, 2, {"mu", "Sigma"}, {0}},
    {"horseshoe",
     PRIOR_HORSESHOE,
     0,
     {"df", "scale_global", "df_global", "scale_slab", "df_slab", "par_ratio", "autoscale"},
     {1, 1, 1, 2, 4, 0, true}},
    {"r2d2", PRIOR_R2D2, 0, {"mean_R2", "prec_R2", "cons_D2", "autoscale"}, {0.5, 2, 0.5, true}},
};

static const struct special *find_special(const char *name)
{
    for (size_t i = 0; i < LENGTH(specials); i++)
        if (text_equal(specials[i].name, text_equal(name, "R2D2") ? "r2d2" : name))
            return &specials[i];
    return NULL;
}

static const char *const joint_names[] = {"multinomial",
                                          "multinomial_logit",
                                          "categorical",
                                          "categorical_logit",
                                          "ordered_logistic",
                                          "ordered_probit",
                                          "mixture",
                                          "markov",
                                          "icar",
                                          "zero_sum_normal",
                                          "wishart",
                                          "inv_wishart"};

static void offer_distributions(struct suggestion *suggestion)
{
    for (size_t i = 0; dist_table[i]; i++)
        suggestion_offer(suggestion, dist_table[i]->name);
    for (size_t i = 0; i < LENGTH(specials); i++)
        suggestion_offer(suggestion, specials[i].name);
    for (size_t i = 0; i < LENGTH(joint_names); i++)
        suggestion_offer(suggestion, joint_names[i]);
    for (const struct family *const *family = family_table; *family; family++)
        if (family_has_extra_zeros(*family))
            suggestion_offer(suggestion, (*family)->name);
}

/* The names of functions and of a formula's terms are short, or far from any distribution's. */
static bool resembles_distribution(const struct node *call)
{
    struct suggestion suggestion = {.wanted = call->text};
    offer_distributions(&suggestion);
    return suggestion.best && suggestion.distance <= 2 &&
           (text_equal(suggestion.best, call->text) || strlen(call->text) > strlen("poly")) &&
           !function_find(call->text, call->n_children);
}

static void count_name(void *context, const struct node *name)
{
    (void)name;
    ++*(size_t *)context;
}

const struct node *statement_distribution(const struct statement *statement)
{
    const struct node *right = statement->right;
    return node_is(right, NODE_CALL, "ordered") && right->n_children == 1 ? right->children[0]
                                                                          : right;
}

bool statement_is_prior(const struct statement *statement)
{
    if (statement->kind != STATEMENT_TILDE)
        return false;
    const struct node *right = statement_distribution(statement);
    if (right->kind == NODE_NAME)
        return text_equal(right->text, "flat") || text_equal(right->text, "jeffreys");
    if (right->kind != NODE_CALL)
        return false;
    if (text_equal(right->text, "gp")) /* which is a term too */
        return statement->left->kind == NODE_INDEX;
    /* A term needs a column, so a call on constants alone is a misspelt distribution. */
    size_t n_names = 0;
    node_visit_names(right, count_name, &n_names);
    return !n_names || find_special(right->text) || dist_find(right->text) ||
           lacking_advice(LACKING_DISTRIBUTION, right->text) || resembles_distribution(right);
}

static bool unknown_distribution(const struct node *call, struct status *status)
{
    struct suggestion suggestion = {.wanted = call->text};
    offer_distributions(&suggestion);
    if (find_special(call->text) || text_equal(call->text, "ordered") ||
        (suggestion.best && text_equal(suggestion.best, call->text)))
        return FAIL_AT(call, status, "%s cannot be used here", call->text);
    const char *advice = lacking_advice(LACKING_DISTRIBUTION, call->text);
    if (advice)
        return FAIL_AT(call, status, "bda has no distribution %s\n%s", call->text, advice);
    return FAIL_AT(call, status, "there is no distribution '%s'%s", call->text,
                   suggestion_text(&suggestion));
}

bool distribution_arguments(const struct node *call, const struct dist *dist,
                            const struct node **arguments, struct status *status)
{
    const char *names[DIST_ARGUMENTS + 1] = {0};
    for (size_t i = 0; i < dist->n_arguments; i++)
        names[i] = dist->arguments[i].name;
    return node_arguments(call, names, dist->n_arguments, arguments, status);
}

const struct dist *distribution_parse(const struct node *call, const struct node **arguments,
                                      struct status *status)
{
    const struct dist *dist = dist_find(call->text);
    return (dist ? distribution_arguments(call, dist, arguments, status)
                 : unknown_distribution(call, status))
               ? dist
               : NULL;
}

static bool parse_distribution(struct prior *prior, const struct scope *constants,
                               struct status *status)
{
    const struct node *call = prior->statement->right, *arguments[DIST_ARGUMENTS];
    const struct dist *dist = prior->dist = distribution_parse(call, arguments, status);
    if (!dist)
        return false;
    for (size_t i = 0; i < dist->n_arguments; i++)
        if (!constant_number(arguments[i], constants, &prior->arguments[i], status))
            return false;
    if (!dist_check(dist, dist->n_arguments, prior->arguments, status))
        return FAIL_AT(call, status, "%s", status->message);
    prior->range = dist_support(dist, prior->arguments);
    return true;
}

static bool parse_multi_normal(struct arena *arena, struct prior *prior,
                               const struct node *const *arguments, const struct scope *constants,
                               struct status *status)
{
    size_t k = prior->statement->names.count;
    struct array mean, covariance;
    if (!constant_array(arena, arguments[0], constants, &mean, status) ||
        !constant_array(arena, arguments[1], constants, &covariance, status))
        return false;
    if (mean.n_rows != 1 || mean.n_columns != k)
        return FAIL_AT(arguments[0], status, "wanted %zu means, one for each name on the left", k);
    if (covariance.n_rows != k || covariance.n_columns != k)
        return FAIL_AT(arguments[1], status, "wanted a %zu x %zu covariance matrix", k, k);
    double *factor = COPY(arena, double, covariance.values, k *k);
    bool symmetric = true;
    for (size_t i = 0; i < k * k; i++)
        symmetric &= fabs(factor[i] - factor[i % k * k + i / k]) <= 1e-10 * fabs(factor[i]);
    if (!symmetric || !matrix_cholesky(k, factor))
        return FAIL_AT(arguments[1], status,
                       "a covariance must be symmetric and positive definite");
    prior->mean = mean.values;
    prior->factor = factor;
    return true;
}

static bool check_special_argument(const char *name, const struct node *node, double value,
                                   struct status *status)
{
    if (text_equal(name, "value"))
        return isfinite(value) || FAIL_AT(node, status, "a constant must be finite");
    if (text_equal(name, "autoscale"))
        return value == 0 || value == 1 || FAIL_AT(node, status, "autoscale is TRUE or FALSE");
    if (text_equal(name, "mean_R2") && !(value < 1))
        return FAIL_AT(node, status, "mean_R2 must be below 1");
    return (value > 0 && isfinite(value)) || FAIL_AT(node, status, "%s must be positive", name);
}

static bool parse_dirichlet(struct arena *arena, struct prior *prior, const struct node *node,
                            const struct scope *constants, struct status *status)
{
    struct array alpha;
    if (!constant_array(arena, node, constants, &alpha, status))
        return false;
    prior->concentrations = alpha.values;
    for (; prior->n_concentrations < alpha.n_rows * alpha.n_columns; prior->n_concentrations++)
        if (!check_special_argument("alpha", node, alpha.values[prior->n_concentrations], status))
            return false;
    return true;
}

static bool parse_special(struct arena *arena, struct prior *prior, const struct special *special,
                          const struct scope *constants, struct status *status)
{
    const struct node *arguments[PRIOR_ARGUMENTS] = {0}, *call = prior->statement->right;
    prior->kind = special->kind;
    memcpy(prior->arguments, special->defaults, sizeof prior->arguments);
    if (!node_arguments(call, special->arguments, special->n_required, arguments, status))
        return false;
    if (prior->kind == PRIOR_MULTI_NORMAL)
        return parse_multi_normal(arena, prior, arguments, constants, status);
    if (prior->kind == PRIOR_DIRICHLET)
        return parse_dirichlet(arena, prior, *arguments, constants, status);
    if (prior->kind == PRIOR_HORSESHOE && arguments[HS_PAR_RATIO] && arguments[HS_SCALE_GLOBAL])
        return FAIL_AT(call, status, "give par_ratio or scale_global, not both");
    for (size_t i = 0; special->arguments[i]; i++)
        if (arguments[i] &&
            !(constant_number(arguments[i], constants, &prior->arguments[i], status) &&
              check_special_argument(special->arguments[i], arguments[i], prior->arguments[i],
                                     status)))
            return false;
    return true;
}

static bool parse_truncation(struct prior *prior, const struct scope *constants,
                             struct status *status)
{
    const struct statement *statement = prior->statement;
    struct interval bounds = WHOLE_LINE;
    if ((statement->lower || statement->upper) && prior->kind > PRIOR_JEFFREYS &&
        prior->kind != PRIOR_DEPENDENT)
        return FAIL_AT(statement, status, "this prior cannot be truncated");
    if ((statement->lower &&
         !constant_number(statement->lower, constants, &bounds.lower, status)) ||
        (statement->upper && !constant_number(statement->upper, constants, &bounds.upper, status)))
        return false;
    prior->range.lower = fmax(prior->range.lower, bounds.lower);
    prior->range.upper = fmin(prior->range.upper, bounds.upper);
    return true;
}

struct prior *prior_parse(struct arena *arena, const struct statement *statement,
                          const struct scope *constants, struct status *status)
{
    struct prior *prior = NEW(arena, struct prior, 1);
    *prior = (struct prior){.statement = statement, .range = WHOLE_LINE};
    const struct special *special = find_special(statement->right->text);
    bool parsed = special ? parse_special(arena, prior, special, constants, status)
                          : parse_distribution(prior, constants, status);
    return parsed && parse_truncation(prior, constants, status) ? prior : NULL;
}

struct naming {
    const struct scope *constants;
    bool has_variable;
};

static void check_name(void *context, const struct node *name)
{
    struct naming *naming = context;
    naming->has_variable |=
        !constant_number(name, naming->constants, &(double){0}, &(struct status){0});
}

bool prior_is_dependent(const struct statement *statement, const struct scope *constants)
{
    struct naming naming = {constants, false};
    if (statement->right->kind == NODE_CALL && dist_find(statement->right->text))
        node_visit_names(statement->right, check_name, &naming);
    return naming.has_variable;
}

struct prior *prior_parse_dependent(struct arena *arena, const struct statement *statement,
                                    const struct scope *constants, struct status *status)
{
    const struct dist *dist = dist_find(statement->right->text);
    struct prior prior = {PRIOR_DEPENDENT, statement, dist, .range = dist->support};
    if (dist->discrete || dist->lower_operand || dist->upper_operand) {
        place_fail(&statement->place, status,
                   "beside a formula, %s takes only constants\nwrite the model out", dist->name);
        return NULL;
    }
    return parse_truncation(&prior, constants, status) ? COPY(arena, struct prior, &prior, 1)
                                                       : NULL;
}

struct prior prior_of(const char *name, double a, double b, double c)
{
    struct prior prior = {.dist = dist_find(name), .arguments = {a, b, c}};
    prior.range = dist_support(prior.dist, prior.arguments);
    return prior;
}

/* The argument that sets how far a distribution reaches, and the power by which it does. */
static const struct reach {
    const char *dist;
    size_t argument;
    double power;
} reaches[] = {{"normal", 1, 1},
               {"student_t", 2, 1},
               {"exponential", 0, -1},
               {"gamma", 1, -1},
               {"inv_gamma", 1, -1}};

static const struct reach *find_reach(const struct prior *prior)
{
    for (size_t i = 0; prior->dist && i < LENGTH(reaches); i++)
        if (text_equal(prior->dist->name, reaches[i].dist))
            return &reaches[i];
    return NULL;
}

bool prior_can_widen(const struct prior *prior)
{
    return find_reach(prior);
}

struct prior prior_widen(const struct prior *prior, double factor)
{
    const struct reach *reach = find_reach(prior);
    struct prior wider = *prior;
    wider.arguments[reach->argument] *= pow(factor, reach->power);
    return wider;
}

bool statement_is_replaced(const struct statement *statement, const struct statements *replacements)
{
    for (size_t i = 0; statement_is_prior(statement) && i < replacements->count; i++)
        for (size_t j = 0; j < statement->names.count; j++)
            if (strings_find(&replacements->items[i].names, statement->names.items[j]) >= 0)
                return true;
    return false;
}

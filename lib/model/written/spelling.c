#include "model/written/spelling.h"

#include "graph/prior.h"

/* A family with extra zeros needs no row: it takes its own name and parameters. */
static const struct spelling spellings[] = {
    {"normal", "gaussian", {"a", "b"}, AS_MEAN, NULL},
    {"student_t", "student", {"b", "c", "a"}, AS_MEAN, NULL},
    {"lognormal", "lognormal", {"a", "b"}, AS_MEAN, NULL},
    {"shifted_lognormal", "shifted_lognormal", {"a", "b", "c"}, AS_MEAN, NULL},
    {"skew_normal",
     "skew_normal",
     {"a + b * c * sqrt(2 / pi / (1 + c^2))", "b * sqrt(1 - 2 / pi * c^2 / (1 + c^2))", "c"},
     AS_MEAN,
     NULL},
    {"asym_laplace", "asym_laplace", {"a", "b", "c"}, AS_MEAN, NULL},
    {"gamma", "gamma", {"a / b", "a"}, AS_MEAN, NULL},
    {"exponential", "exponential", {"1 / a"}, AS_MEAN, NULL},
    {"weibull", "weibull", {"b * exp(lgamma(1 + 1 / a))", "a"}, AS_MEAN, NULL},
    {"beta", "beta", {"a / b", "a + b"}, AS_ODDS, NULL},
    {"bernoulli", "bernoulli", {"a"}, AS_MEAN, NULL},
    {"bernoulli_logit", "bernoulli", {"inv_logit(a)"}, AS_MEAN, NULL},
    {"binomial", "binomial", {"b"}, AS_MEAN, NULL},
    {"binomial_logit", "binomial", {"inv_logit(b)"}, AS_MEAN, NULL},
    {"beta_binomial", "beta_binomial", {"b / c", "b + c"}, AS_ODDS, NULL},
    {"poisson", "poisson", {"a"}, AS_MEAN, NULL},
    {"poisson_log", "poisson", {"exp(a)"}, AS_MEAN, NULL},
    {"neg_binomial_2", "negbinomial", {"a", "b"}, AS_MEAN, NULL},
    {"neg_binomial_2_log", "negbinomial", {"exp(a)", "b"}, AS_MEAN, NULL},
    {"ordered_logistic", "cumulative", {0}, AS_PREDICTOR, "logit"},
    {"ordered_probit", "cumulative", {0}, AS_PREDICTOR, "probit"},
    {"multi_normal", "multi_normal", {0}, AS_PREDICTOR, NULL},
    {"categorical", "categorical", {0}, AS_ODDS, NULL},
    {"categorical_logit", "categorical", {0}, AS_PREDICTOR, NULL},
    {"multinomial", "multinomial", {0}, AS_ODDS, NULL},
    {"multinomial_logit", "multinomial", {0}, AS_PREDICTOR, NULL},
};

bool spelling_find(const char *name, struct spelling *spelling)
{
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        *spelling = spellings[i];
        if (text_equal(spelling->name, name))
            return true;
    }
    for (const struct family *const *family = family_table; *family; family++) {
        if (!text_equal((*family)->name, name) || !family_has_extra_zeros(*family) ||
            family_has_extra_ones(*family))
            continue;
        *spelling = (struct spelling){name, name, {"a", "b", "c"}, AS_MEAN, NULL};
        if ((*family)->needs & ADDITION_TRIALS)
            *spelling = (struct spelling){name, name, {"b", "c"}, AS_MEAN, NULL};
        return true;
    }
    return false;
}

static bool is_only_family(const struct node *call, struct spelling *spelling)
{
    return call->kind == NODE_CALL && !dist_find(call->text) && !distribution_is_joint(call) &&
           spelling_find(call->text, spelling);
}

bool needs_family(const struct statement *statement)
{
    return (node_is(statement->left, NODE_OPERATOR, "|") && !statement->left->bracketed) ||
           node_is(statement->left, NODE_CALL, "Surv") ||
           is_only_family(statement->right, &(struct spelling){0});
}

static struct dist signature_of(const struct spelling *spelling)
{
    static const enum domain domains[] = {[SUPPORT_POSITIVE] = DOMAIN_POSITIVE,
                                          [SUPPORT_UNIT] = DOMAIN_PROBABILITY,
                                          [SUPPORT_CHOLESKY] = DOMAIN_REAL};
    const struct family *family = family_lookup(spelling->family, &(struct status){0});
    struct dist dist = {spelling->name, .discrete = true};
    if (family->needs & ADDITION_TRIALS)
        dist.arguments[dist.n_arguments++] = (struct dist_argument){"n", DOMAIN_COUNT};
    for (const struct family_parameter *p = family->parameters;
         p < family->parameters + family->n_parameters; p++)
        dist.arguments[dist.n_arguments++] = (struct dist_argument){
            p->support == SUPPORT_ORDERED ? "thresholds" : p->name, domains[p->support]};
    return dist;
}

bool signature_parse(const struct node *call, struct dist *dist, const struct node **arguments,
                     struct status *status)
{
    struct spelling spelling;
    if (is_only_family(call, &spelling)) {
        *dist = signature_of(&spelling);
        return distribution_arguments(call, dist, arguments, status);
    }
    const struct dist *found = distribution_parse(call, arguments, status);
    if (found)
        *dist = *found;
    return found;
}

bool form_compile(struct written *written, struct family_form *form)
{
    form->program =
        program_compile(written->arena, form->n_operands, form->operands, NULL, written->status);
    return form->program;
}

bool form_from_arguments(struct written *written, const struct spelling *spelling,
                         const struct node *const *arguments, struct family_form *form)
{
    form->n_operands = form->likelihood.family->n_parameters;
    form->operands = NEW(written->arena, const struct node *, form->n_operands);
    for (size_t k = 0; k < form->n_operands; k++)
        form->operands[k] = build_formula(&written->builder, spelling->parameters[k], arguments);
    return form_compile(written, form);
}

bool form_from_categories(struct written *written, const struct node *const *members,
                          struct family_form *form)
{
    form->n_operands = form->likelihood.n_categories - 1;
    form->operands = NEW(written->arena, const struct node *, form->n_operands);
    for (size_t k = 0; k < form->n_operands; k++)
        form->operands[k] = BUILD(&written->builder, form->mean_as == AS_ODDS ? "a / b" : "a - b",
                                  members[k + 1], members[0]);
    return form_compile(written, form);
}

/* Finds the family and the link in a written-out likelihood. */
#include "model/written/lowering.h"

#include "num/vector.h"

/* The family's parameters, in terms of the distribution's arguments a, b and c. A beta's are found
 * from the odds of its shapes. */
static const struct spelling {
    const char *dist, *family;
    const char *parameters[FAMILY_PARAMETERS];
} spellings[] = {
    {"normal", "gaussian", {"a", "b"}},
    {"student_t", "student", {"b", "c", "a"}},
    {"lognormal", "lognormal", {"a", "b"}},
    {"gamma", "gamma", {"a / b", "a"}},
    {"exponential", "exponential", {"1 / a"}},
    {"weibull", "weibull", {"b * exp(lgamma(1 + 1 / a))", "a"}},
    {"beta", "beta", {"a / b"}},
    {"bernoulli", "bernoulli", {"a"}},
    {"bernoulli_logit", "bernoulli", {"inv_logit(a)"}},
    {"binomial", "binomial", {"b"}},
    {"binomial_logit", "binomial", {"inv_logit(b)"}},
    {"beta_binomial", "beta_binomial", {"b / c"}},
    {"poisson", "poisson", {"a"}},
    {"poisson_log", "poisson", {"exp(a)"}},
    {"neg_binomial_2", "negbinomial", {"a", "b"}},
    {"neg_binomial_2_log", "negbinomial", {"exp(a)", "b"}},
};

/* In patterns, e is a linear predictor, m a mean and p a precision, which is a single number. */
static const struct {
    const char *pattern;
    enum link link;
    double sign;
} chances[] = {
    {"inv_logit(e)", LINK_LOGIT, 1},          {"1 / (1 + exp(e))", LINK_LOGIT, -1},
    {"exp(e) / (1 + exp(e))", LINK_LOGIT, 1}, {"Phi(e)", LINK_PROBIT, 1},
    {"-expm1(-exp(e))", LINK_CLOGLOG, 1},     {"1 - exp(-exp(e))", LINK_CLOGLOG, 1},
};

struct match {
    size_t e, m, p; /* steps */
};

static const struct match NO_MATCH = {NONE, NONE, NONE};

static bool match_node(const struct program *program, size_t number, const struct node *pattern,
                       struct match *match)
{
    const struct step *step = &program->steps[number];
    if (pattern->kind == NODE_NUMBER)
        return step->stage == STAGE_CONSTANT && step->value == pattern->number;
    if (pattern->kind == NODE_NAME) {
        size_t *bound = *pattern->text == 'e'   ? &match->e
                        : *pattern->text == 'm' ? &match->m
                                                : &match->p;
        *bound = *bound == NONE ? number : *bound;
        return *bound == number && !(bound == &match->p && step->stage & STAGE_DATA);
    }
    if (step->function != function_of(pattern))
        return false;
    bool commutes = text_equal(pattern->text, "*") || text_equal(pattern->text, "+");
    struct match before = *match;
    for (size_t swap = 0; swap <= commutes; swap++, *match = before) {
        bool matches = true;
        for (size_t k = 0; matches && k < pattern->n_children; k++)
            matches = match_node(program, step->arguments[k ^ swap], pattern->children[k], match);
        if (matches)
            return true;
    }
    return false;
}

static bool matches(const struct sum_program *in, size_t step, const char *pattern,
                    struct match *match)
{
    *match = NO_MATCH;
    return match_node(in->program, step,
                      parse_expression(in->reader->arena, pattern, NULL, &(struct status){0}),
                      match);
}

bool family_recognise(struct lowering *lowering)
{
    struct written *written = lowering->written;
    const struct part *part = &written->parts[lowering->main];
    const struct stage *stage = &part->stage;
    const struct spelling *spelling = spellings;
    while (!text_equal(spelling->dist, stage->dist->name))
        if (++spelling == spellings + LENGTH(spellings))
            return false;
    struct status ignored = {0};
    const struct family *family = family_lookup(spelling->family, &ignored);
    bool has_trials = family->needs & ADDITION_TRIALS;
    if (!stage_is_fixed(stage, RESULT_LOWER) || !stage_is_fixed(stage, RESULT_UPPER) ||
        (has_trials && !stage_is_fixed(stage, 1)) || !vector_finite(stage->count, part->y))
        return false;
    lowering->likelihood = (struct likelihood){
        family, .n_rows = stage->count,
        .trials = has_trials ? stage_fixed_column(written->arena, stage, 1) : NULL,
        .lower = stage_fixed_column(written->arena, stage, RESULT_LOWER),
        .upper = stage_fixed_column(written->arena, stage, RESULT_UPPER)};
    const struct node *parameters[FAMILY_PARAMETERS];
    size_t count = 0;
    for (; count < FAMILY_PARAMETERS && spelling->parameters[count]; count++)
        parameters[count] = build_formula(&written->builder, spelling->parameters[count],
                                          part->recipe->results + 1);
    lowering->parameters = program_compile(written->arena, count, parameters, NULL, &ignored);
    return lowering->parameters && program_by_row(lowering->parameters, 0);
}

static bool read_chance(struct lowering *lowering, struct sum_program *in, size_t step)
{
    struct affine_sum *predictor = &lowering->operands->predictor;
    struct match match;
    for (size_t i = 0; i < LENGTH(chances); i++) {
        if (!matches(in, step, chances[i].pattern, &match) || !sum_read(in, match.e, predictor))
            continue;
        lowering->likelihood.link = chances[i].link;
        sum_weigh(in->reader->arena, predictor, &(struct addend){.factor = chances[i].sign}, false);
        return true;
    }
    return false;
}

static bool read_mean(struct lowering *lowering, struct sum_program *in, size_t step)
{
    struct likelihood *likelihood = &lowering->likelihood;
    enum parameter_support support = likelihood->family->parameters->support;
    struct match match;
    if (support == SUPPORT_UNIT)
        return read_chance(lowering, in, step);
    likelihood->link = support == SUPPORT_POSITIVE || matches(in, step, "exp(e)", &match)
                           ? LINK_LOG
                           : LINK_IDENTITY;
    return (likelihood->link == LINK_LOG ? sum_read_log : sum_read)(in, step,
                                                                    &lowering->operands->predictor);
}

static bool read_scalar(struct sum_program *in, size_t step, struct lowered_operand *operand)
{
    struct scalars *scalars = &in->reader->scalars;
    struct addend monomial;
    if (!sum_read_monomial(in, step, &monomial))
        return false;
    operand->scalar =
        scalar_product(scalars, monomial.scale, scalar_of_number(scalars, monomial.factor));
    return true;
}

static bool read_beta(struct lowering *lowering, struct sum_program *in, size_t odds)
{
    struct match match;
    size_t mean = NONE;
    if (matches(in, odds, "p * m / (p * (1 - m))", &match)) {
        mean = match.m;
    } else if (matches(in, odds, "p * inv_logit(e) / (p * inv_logit(-e))", &match)) {
        struct match shape;
        matches(in, in->program->steps[odds].arguments[0], "p * m", &shape);
        mean = shape.m;
    }
    return mean != NONE && read_chance(lowering, in, mean) &&
           read_scalar(in, match.p, &lowering->operands[1]);
}

/* A normal's sd may be known for each row, or known up to a scalar. Dividing the rows by what is
 * known then leaves a common scale. */
static bool read_known_sds(struct lowering *lowering, struct sum_program *in, size_t step)
{
    struct likelihood *likelihood = &lowering->likelihood;
    struct arena *arena = lowering->written->arena;
    struct addend sd;
    if (!text_equal(likelihood->family->name, "gaussian") || likelihood->link != LINK_IDENTITY ||
        likelihood->lower || likelihood->upper || in->varies[step] ||
        !sum_read_monomial(in, step, &sd))
        return false;
    double *column = arena_vector(arena, in->n_items);
    for (size_t i = 0; i < in->n_items; i++)
        column[i] = addend_weight(&sd, i);
    if (sd.scale == SCALAR_ONE) {
        likelihood->se = column;
        return true;
    }
    lowering->constant = -vector_sum_logs(in->n_items, column);
    for (size_t i = 0; i < in->n_items; i++)
        column[i] = likelihood->y[i] / column[i];
    likelihood->y = column;
    sum_weigh(in->reader->arena, &lowering->operands->predictor, &sd, true);
    lowering->operands[1].scalar = sd.scale;
    return true;
}

bool family_read_operands(struct lowering *lowering)
{
    struct likelihood *likelihood = &lowering->likelihood;
    const struct program *program = lowering->parameters;
    struct sum_program in = sum_program_new(&lowering->reader, program, likelihood->n_rows);
    likelihood->y = lowering->written->parts[lowering->main].y;
    likelihood->se = NULL;
    lowering->constant = 0;
    for (size_t k = 0; k < FAMILY_PARAMETERS; k++)
        lowering->operands[k] = (struct lowered_operand){.by_row = !k};
    if (program->n_results < likelihood->family->n_parameters)
        return read_beta(lowering, &in, *program->results);
    bool read = read_mean(lowering, &in, *program->results);
    for (size_t k = 1; read && k < program->n_results; k++) {
        struct lowered_operand *operand = &lowering->operands[k];
        size_t step = program->results[k];
        if (!program_by_row(program, k))
            read = read_scalar(&in, step, operand);
        else if (!read_known_sds(lowering, &in, step))
            read = operand->by_row = sum_read_log(&in, step, &operand->predictor);
    }
    return read && likelihood->family->links >> likelihood->link & 1;
}

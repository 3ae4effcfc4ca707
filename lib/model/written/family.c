/* Finds the family and the link in a written-out likelihood. */
#include "model/written/lowering.h"

#include "num/vector.h"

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

/* The likelihood with the most rows, or NULL. */
static const struct part *find_main(const struct written *written)
{
    const struct part *main = NULL;
    for (const struct part *part = written->parts; part < written->parts + written->n_parts; part++)
        if (part->kind == PART_LIKELIHOOD && (!main || part->n_rows > main->n_rows))
            main = part;
    return main;
}

static bool recognise_univariate(struct lowering *lowering, const struct part *part,
                                 const struct spelling *spelling)
{
    struct arena *arena = lowering->written->arena;
    struct likelihood *likelihood = &lowering->form.likelihood;
    const struct stage *stage = &part->stage;
    bool has_trials = likelihood->family->needs & ADDITION_TRIALS;
    if (!stage_is_fixed(stage, RESULT_LOWER) || !stage_is_fixed(stage, RESULT_UPPER) ||
        (has_trials && !stage_is_fixed(stage, 1)))
        return false;
    likelihood->y = part->y;
    likelihood->trials = has_trials ? stage_fixed_column(arena, stage, 1) : NULL;
    likelihood->lower = stage_fixed_column(arena, stage, RESULT_LOWER);
    likelihood->upper = stage_fixed_column(arena, stage, RESULT_UPPER);
    return form_from_arguments(lowering->written, spelling, part->recipe->results + 1,
                               &lowering->form);
}

/* A joint likelihood is a chain of parts, one for each column or category. False if y has gaps. */
static bool gather_chain(struct lowering *lowering, const struct part *first)
{
    const struct written *written = lowering->written;
    struct likelihood *likelihood = &lowering->form.likelihood;
    size_t k = 0, n = first->n_rows;
    while (first + k < written->parts + written->n_parts && first[k].clause == first->clause)
        k++;
    lowering->end_of_main = lowering->main + k;
    likelihood->n_categories = k;
    size_t n_cells = first->category ? n : k * n;
    double *y = arena_vector(written->arena, n_cells);
    for (size_t j = 0; j < k; j++)
        vector_axpy(n, first->category ? (double)j + 1 : 1, first[j].y,
                    first->category ? y : y + j * n);
    likelihood->y = y;
    return k > 1 && vector_finite(n_cells, y);
}

static bool recognise_categories(struct lowering *lowering, const struct part *first)
{
    size_t k = lowering->form.likelihood.n_categories;
    const struct node **members = NEW(lowering->written->arena, const struct node *, k);
    for (size_t j = 0; j < k; j++)
        members[j] = first[j].chance;
    return form_from_categories(lowering->written, members, &lowering->form);
}

/* Its operands are the means, the sds, and the factor of the correlations. */
static bool recognise_multi_normal(struct lowering *lowering, const struct part *first)
{
    const struct builder *builder = &lowering->written->builder;
    struct family_form *form = &lowering->form;
    size_t k = form->likelihood.n_categories;
    form->n_operands = likelihood_n_operands(&form->likelihood);
    form->operands = NEW(builder->arena, const struct node *, form->n_operands);
    for (size_t i = 0, next = 2 * k; i < k; i++) {
        const struct node *squares[MOST_MULTI_NORMAL];
        for (size_t j = 0; j <= i; j++)
            squares[j] = BUILD(builder, "square(a)", first[i].factor[j]);
        form->operands[i] = first[i].recipe->results[RESULT_MEAN];
        form->operands[k + i] =
            build_shared(builder, BUILD(builder, "sqrt(a)", build_sum(builder, i + 1, squares)));
        for (size_t j = 0; j <= i; j++)
            form->operands[next++] =
                BUILD(builder, "a / b", first[i].factor[j], form->operands[k + i]);
    }
    return form_compile(lowering->written, form);
}

bool family_recognise(struct lowering *lowering)
{
    const struct written *written = lowering->written;
    const struct part *part = find_main(written);
    struct spelling spelling;
    if (written->family)
        lowering->form = *written->family;
    if (!part || !vector_finite(part->n_rows, part->y) ||
        !spelling_find(part->chance || part->factor ? part->clause->statement->right->text
                                                    : part->stage.dist->name,
                       &spelling))
        return written->family;
    const struct family *family = family_lookup(spelling.family, &(struct status){0});
    lowering->main = (size_t)(part - written->parts);
    lowering->end_of_main = lowering->main + 1;
    lowering->form =
        (struct family_form){part->clause,
                             {family, family->parameters->link, .n_rows = part->n_rows},
                             .mean_as = spelling.mean_as};
    if (!part->chance && !part->factor)
        return recognise_univariate(lowering, part, &spelling);
    return gather_chain(lowering, part) &&
           (part->chance ? recognise_categories : recognise_multi_normal)(lowering, part);
}

static bool read_chance(struct sum_program *in, size_t step, struct affine_sum *predictor,
                        enum link *link)
{
    struct match match;
    for (size_t i = 0; i < LENGTH(chances); i++) {
        if (!matches(in, step, chances[i].pattern, &match) || !sum_read(in, match.e, predictor))
            continue;
        *link = chances[i].link;
        sum_weigh(in->reader->arena, predictor, &(struct addend){.factor = chances[i].sign}, false);
        return true;
    }
    return false;
}

static bool read_mean(struct lowering *lowering, struct sum_program *in, size_t step,
                      struct affine_sum *predictor)
{
    struct likelihood *likelihood = &lowering->likelihood;
    enum parameter_support support = likelihood->family->parameters->support;
    struct match match;
    if (lowering->form.mean_as != AS_MEAN)
        return (lowering->form.mean_as == AS_ODDS ? sum_read_log : sum_read)(in, step, predictor);
    if (support == SUPPORT_UNIT)
        return read_chance(in, step, predictor, &likelihood->link);
    likelihood->link = support == SUPPORT_POSITIVE || matches(in, step, "exp(e)", &match)
                           ? LINK_LOG
                           : LINK_IDENTITY;
    return (likelihood->link == LINK_LOG ? sum_read_log : sum_read)(in, step, predictor);
}

/* Its parameters are found from the odds of its shapes. */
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
    if (mean == NONE)
        return false;
    lowering->operands[1].scalar = sum_read_scalar(in, match.p);
    return read_chance(in, mean, &lowering->operands->predictor, &lowering->likelihood.link);
}

/* A normal's sd may be known for each row, or known up to a scalar. Dividing the rows by what is
 * known then leaves a common scale. */
static bool read_known_sds(struct lowering *lowering, struct sum_program *in, size_t step)
{
    struct likelihood *likelihood = &lowering->likelihood;
    struct arena *arena = lowering->written->arena;
    struct addend sd;
    if (!text_equal(likelihood->family->name, "gaussian") || likelihood->link != LINK_IDENTITY ||
        likelihood->lower || likelihood->upper || likelihood->censoring || likelihood->weights ||
        in->varies[step] || !sum_read_monomial(in, step, &sd))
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

/* Any but the first has its default link. */
static bool read_other(struct lowering *lowering, struct sum_program *in, size_t k)
{
    struct lowered_operand *operand = &lowering->operands[k];
    size_t step = in->program->results[k];
    enum link link = likelihood_link(&lowering->likelihood,
                                     likelihood_parameter_of(&lowering->form.likelihood, k));
    if (!program_by_row(in->program, k)) {
        operand->scalar = sum_read_scalar(in, step);
        return true;
    }
    if (read_known_sds(lowering, in, step))
        return true;
    operand->by_row = true;
    return link == LINK_LOG
               ? sum_read_log(in, step, &operand->predictor)
               : read_chance(in, step, &operand->predictor, &link) && link == LINK_LOGIT;
}

bool family_read_operands(struct lowering *lowering)
{
    const struct family_form *form = &lowering->form;
    struct likelihood *likelihood = &lowering->likelihood;
    *likelihood = form->likelihood;
    struct sum_program in = sum_program_new(&lowering->reader, form->program, likelihood->n_rows);
    size_t n_means = likelihood_parameter_size(likelihood, 0);
    lowering->constant = 0;
    for (size_t k = 0; k < form->n_operands; k++)
        lowering->operands[k] = (struct lowered_operand){.by_row = k < n_means};
    if (form->mean_as == AS_ODDS && !likelihood->n_categories)
        return read_beta(lowering, &in, *form->program->results);
    bool read = true;
    for (size_t k = 0; read && k < form->n_operands; k++)
        read = k < n_means ? read_mean(lowering, &in, form->program->results[k],
                                       &lowering->operands[k].predictor)
                           : read_other(lowering, &in, k);
    return read && likelihood->family->links >> likelihood->link & 1;
}

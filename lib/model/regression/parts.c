#include "model/regression/parts.h"

#include "base/simd.h"

size_t add_values(struct regression *regression, size_t count)
{
    for (size_t i = 0; i < count; i++)
        (void)PUSH(regression->arena, regression->start, regression->n_values);
    return regression->n_values - count;
}

void show(struct regression *regression, enum shown_in section, const char *name, size_t value)
{
    *PUSH(regression->arena, regression->variables[section], regression->n_variables[section]) =
        (struct variable){name, value};
}

void show_latent(struct regression *regression, const char *name, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++)
        show(regression, SHOW_EFFECTS, text_format(regression->arena, "%s__[%zu]", name, i + 1),
             first + i);
}

const char *centred_name(const struct regression *regression, const char *name)
{
    return text_format(regression->arena, "centred_%s", name);
}

struct term *add_term(struct regression *regression, struct term term)
{
    term.first = add_values(regression, term.n_levels * term.width);
    struct term *added = PUSH(regression->arena, regression->terms, regression->n_terms);
    *added = term;
    return added;
}

size_t add_constant_one(struct regression *regression)
{
    size_t one = add_term(regression, (struct term){NONE, 0, 1, 1, .given = true})->first;
    regression->start[one] = 1;
    return one;
}

void set_effect(struct regression *regression, struct term *term, const struct effect *effect,
                size_t first_hyper, size_t n_slots, size_t dimension)
{
    term->effect = effect;
    term->first_hyper = first_hyper;
    term->first_slot = regression->n_slots;
    term->n_slots = n_slots;
    regression->n_slots += n_slots;
    regression->constant -= (double)dimension * log(2 * M_PI) / 2;
}

void form_add(struct arena *arena, struct form *form, size_t value, double weight)
{
    if (weight != 0)
        *PUSH(arena, form->items, form->count) = (struct summand){value, weight};
}

void form_add_form(struct arena *arena, struct form *form, const struct form *other, double weight)
{
    for (size_t i = 0; i < other->count; i++)
        form_add(arena, form, other->items[i].value, weight * other->items[i].weight);
}

double form_value(const struct form *form, const double *values)
{
    double sum = 0;
    for (size_t i = 0; i < form->count; i++)
        sum += form->items[i].weight * values[form->items[i].value];
    return sum;
}

void form_backward(const struct form *form, double partial, double *partials)
{
    for (size_t i = 0; i < form->count; i++)
        partials[form->items[i].value] += form->items[i].weight * partial;
}

static double moment(const struct regression *regression, const double *column, double centre,
                     bool squared)
{
    const double *weights = regression->likelihood.weights;
    size_t n = regression->design->n_rows;
    double sum = 0;
    if (weights) {
        SIMD_SUM(sum)
        for (size_t i = 0; i < n; i++)
            sum += weights[i] * (column[i] - centre) * (squared ? column[i] - centre : 1);
    } else {
        SIMD_SUM(sum)
        for (size_t i = 0; i < n; i++)
            sum += (column[i] - centre) * (squared ? column[i] - centre : 1);
    }
    return sum / regression->total_weight;
}

double column_mean(const struct regression *regression, const double *column)
{
    /* About one of the values, so that the mean of a constant is exact. */
    return column[0] + moment(regression, column, column[0], false);
}

double column_rms(const struct regression *regression, const double *column, double centre)
{
    return sqrt(moment(regression, column, centre, true));
}

bool has_normal_rows(const struct regression *regression)
{
    const struct likelihood *likelihood = &regression->likelihood;
    const char *family = likelihood->family->name;
    return (text_equal(family, "gaussian") || text_equal(family, "lognormal")) &&
           likelihood->link == LINK_IDENTITY && !likelihood->censoring && !likelihood->lower &&
           !likelihood->upper;
}

bool is_for_chances(const struct regression *regression, size_t operand)
{
    const struct likelihood *likelihood = &regression->likelihood;
    size_t p = 0;
    for (size_t end = 0; (end += likelihood_parameter_size(likelihood, p)) <= operand;)
        p++;
    return family_is_discrete(likelihood->family) &&
           (p ? likelihood->family->parameters[p].link : likelihood->link) >= LINK_LOGIT;
}

bool is_plainly_normal(const struct regression *regression)
{
    const struct likelihood *likelihood = &regression->likelihood;
    return has_normal_rows(regression) &&
           (likelihood->se ? !likelihood->se_with_sigma : regression->sigma != NONE);
}

bool has_loose_term(const struct regression *regression)
{
    for (size_t t = 0; t < regression->n_terms; t++)
        if (regression->terms[t].loose)
            return true;
    return false;
}

const char *improper_parameter(const struct regression *regression)
{
    for (size_t i = 0; i < regression->n_hypers; i++)
        if (!regression->hypers[i].implied && !scalar_prior_is_proper(&regression->hypers[i].prior))
            return regression->hypers[i].name;
    return regression->flat_coefficient;
}

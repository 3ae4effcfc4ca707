#include "model/regression/saturated.h"

#include "num/optimize.h"
#include "num/vector.h"

/* Some coordinates of the target, with the rest held. */
struct part_of_target {
    struct workspace *work;
    const bool *is_dispersion;
    bool moves_dispersion;
};

static bool sets_dispersion(const struct regression *regression, size_t value)
{
    for (size_t t = 0; t < regression->n_terms; t++) {
        const struct term *term = &regression->terms[t];
        if (value - term->first < term->n_levels * term->width)
            return term->operand != NONE && !regression->operands[term->operand].is_mean;
    }
    for (size_t k = 0; k < regression->n_operands; k++) {
        const struct form *form = &regression->operands[k].form;
        if (form->count && form->items[0].value == value)
            return value != regression->sigma;
    }
    return false;
}

bool is_saturated(const struct regression *regression)
{
    size_t reach = 0; /* unequal groups can interpolate some of the rows long before all */
    for (size_t t = 0; t < regression->n_terms; t++) {
        const struct term *term = &regression->terms[t];
        if (term->effect && term->operand != NONE && regression->operands[term->operand].is_mean)
            reach += (term->level ? 4 : 1) * term->n_levels * term->width;
    }
    return reach >= regression->design->n_rows && regression->sigma == NONE && !regression->noise &&
           regression->n_operands > 1 && !family_is_discrete(regression->likelihood.family);
}

static double partial_density(void *context, const double *x, double *gradient)
{
    const struct part_of_target *part = context;
    double log_density = regression_log_density(part->work, x, gradient);
    for (size_t i = 0; i < part->work->regression->model.target.dimension; i++)
        if (part->is_dispersion[i] != part->moves_dispersion)
            gradient[i] = 0;
    return log_density;
}

double saturated_climb(struct workspace *work, double *x)
{
    const struct regression *regression = work->regression;
    size_t d = regression->model.target.dimension;
    struct arena *scratch = arena_new();
    bool *is_dispersion = NEW(scratch, bool, d);
    double *draw = NEW(scratch, double, d);
    for (size_t i = 0; i < regression->n_hypers; i++) {
        const struct hyper *hyper = &regression->hypers[i];
        if (hyper->coordinate != NONE)
            is_dispersion[hyper->coordinate] = sets_dispersion(regression, hyper->first);
    }
    struct random random = random_stream(0, 0);
    for (size_t i = 0, at = regression->field_z; i < field_dimension(regression->field);
         i++, at++) {
        is_dispersion[at] = sets_dispersion(regression, field_value(regression->field, i));
        draw[at] = is_dispersion[at] ? 0 : random_normal(&random);
    }

    struct part_of_target part = {work, is_dispersion, false};
    struct objective objective = {d, partial_density, &part};
    maximize(&objective, x, 1e-3, 100);
    vector_axpy(d, 1, draw, x);
    part.moves_dispersion = true;
    maximize(&objective, x, 1e-3, 100);
    vector_axpy(d, -1, draw, x);
    double log_density = regression_log_density(work, x, draw);
    arena_free(scratch);
    return log_density;
}

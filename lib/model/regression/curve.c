/* Smooth curves and trends: s(x), gp(x) and rw(time). */
#include "model/regression/parts.h"

/* Past this exponent a basis function is nothing beside the others, and its precision overflows. */
static const double LARGEST_DECAY = 100;

static struct term *add_basis(struct regression *regression, size_t operand, const char *name,
                              size_t n_columns, const double **columns)
{
    struct term *term =
        add_term(regression, (struct term){operand, 0, 1, n_columns, .columns = columns});
    show_latent(regression, name, term->first, n_columns);
    return term;
}

static bool add_amplitude(struct regression *regression, const char *class, const char *name,
                          size_t value, double size, struct status *status)
{
    return add_scale(regression, NAMES(text_format(regression->arena, "%s_%s", class, name), class),
                     default_half_t(regression->arena, 2.5 * size), value, size, status);
}

bool add_smooth(struct regression *regression, size_t operand, const struct smooth *smooth,
                struct status *status)
{
    const struct operand_source *source = &regression->operands[operand];
    const char *name = text_format(regression->arena, "%s%s", source->prefix, smooth->name);
    size_t sds = add_values(regression, 1);
    struct term *term = add_basis(regression, operand, name, smooth->n_columns, smooth->columns);
    set_effect(regression, term, &scaled_effect, sds, 1, term->width);
    for (size_t j = term->first; j < term->first + term->width; j++)
        entries_add(regression->arena, &regression->precision, j, j, term->first_slot, 1);
    return add_amplitude(regression, "sds", name, sds, source->guess.scale, status);
}

/* The variances are the squared exponential kernel's spectral density (Solin and Sarkka 2020). */
static double gp_precision(const struct term *term, const double *values, double *slots)
{
    const double *frequencies = term->detail;
    double amplitude = values[term->first_hyper], lengthscale = values[term->first_hyper + 1];
    double log_peak = log(amplitude * amplitude * lengthscale * sqrt(2 * M_PI)), sum = 0;
    for (size_t j = 0; j < term->width; j++) {
        double turns = lengthscale * frequencies[j];
        double log_precision = fmin(turns * turns / 2, LARGEST_DECAY) - log_peak;
        slots[j] = exp(log_precision);
        sum += log_precision / 2;
    }
    return sum;
}

static void gp_backward(const struct term *term, const double *values, const double *slots,
                        const double *slot_partials, double *partials)
{
    const double *frequencies = term->detail;
    double amplitude = values[term->first_hyper], lengthscale = values[term->first_hyper + 1];
    for (size_t j = 0; j < term->width; j++) {
        double in_log_precision = 0.5 + slots[j] * slot_partials[j];
        double turns = lengthscale * frequencies[j];
        double decay_slope = turns * turns / 2 < LARGEST_DECAY ? turns * turns : 0;
        partials[term->first_hyper] -= 2 * in_log_precision / amplitude;
        partials[term->first_hyper + 1] += (decay_slope - 1) * in_log_precision / lengthscale;
    }
}

static const struct effect gp_effect = {gp_precision, gp_backward, NULL};

bool add_gp(struct regression *regression, size_t operand, struct gp_term *gp,
            struct status *status)
{
    struct arena *arena = regression->arena;
    const struct operand_source *source = &regression->operands[operand];
    const char *name = text_format(arena, "%s%s", source->prefix, gp->name);
    size_t amplitude = add_values(regression, 2), lengthscale = amplitude + 1;
    struct term *term = add_basis(regression, operand, name, gp->n_columns, gp->columns);
    term->detail = gp->frequencies;
    set_effect(regression, term, &gp_effect, amplitude, term->width, term->width);
    for (size_t j = 0; j < term->width; j++)
        entries_add(arena, &regression->precision, term->first + j, term->first + j,
                    term->first_slot + j, 1);
    *PUSH(arena, regression->gps, regression->n_gps) = (struct gp_use){gp, lengthscale};

    /* From a short length scale the search can see wiggles, which a long one takes for noise. */
    return add_amplitude(regression, "sdgp", name, amplitude, source->guess.scale, status) &&
           add_scale(regression, NAMES(text_format(arena, "lscale_%s", name), "lscale"),
                     default_lognormal(arena, gp->range / 8), lengthscale, gp->shortest, status);
}

static double mean_gap(const struct time_term *walk)
{
    double sum = 0;
    for (size_t i = 0; i < walk->n_points; i++)
        sum += walk->gaps[i];
    return sum > 0 ? sum / (double)(walk->n_points - walk->series.levels.count) : 1;
}

/* The precision is tridiagonal, so to factorise it is to run a Kalman filter in information form.
 * Each series sets out from zero, one mean gap before its first point. */
bool add_walk(struct regression *regression, size_t operand, const struct time_term *walk,
              struct status *status)
{
    struct arena *arena = regression->arena;
    const struct operand_source *source = &regression->operands[operand];
    const char *name = text_format(arena, "%s%s", source->prefix, walk->name);
    size_t sd = add_values(regression, 1);
    struct term *term =
        add_term(regression, (struct term){operand, 0, walk->n_points, 1, walk->point,
                                           .columns = NEW(arena, const double *, 1)});
    set_effect(regression, term, &scaled_effect, sd, 1, walk->n_points);
    double typical_gap = mean_gap(walk);
    for (size_t i = 0, at = term->first; i < walk->n_points; i++, at++) {
        double weight = 1 / (walk->gaps[i] > 0 ? walk->gaps[i] : typical_gap);
        entries_add(arena, &regression->precision, at, at, term->first_slot, weight);
        if (walk->gaps[i] > 0) {
            entries_add(arena, &regression->precision, at, at - 1, term->first_slot, -weight);
            entries_add(arena, &regression->precision, at - 1, at - 1, term->first_slot, weight);
        }
        regression->constant += log(weight) / 2;
    }
    show_latent(regression, name, term->first, walk->n_points);
    double size = source->guess.scale / sqrt(typical_gap);
    return add_scale(regression, NAMES(text_format(arena, "sd_%s", name), "sd"),
                     default_exponential(arena, size), sd, size / 4, status);
}

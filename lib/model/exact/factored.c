/* Coordinate ascent for a Gaussian model (Bishop 2006, section 10.3). Given each scale's expected
 * precision, the best normal factor is the exact conditional; given its expected sums of squares,
 * the best factor for a scale is its prior times a gamma kernel. Quadrature normalises that, so the
 * prior need not be conjugate. */
#include "model/exact/piece.h"

#include "infer/vi/cavi.h"
#include "num/vector.h"

enum { MOST_SWEEPS = 20000 };

struct factor {
    struct gaussian_scale scale;
    double squares; /* that it was fitted to */
    struct scale_posterior posterior;
    double precision; /* expected under it */
};

struct factored {
    struct arena *tables; /* replaced in each sweep */
    struct gaussian_work *work;
    struct factor *factors;
    double *effective;   /* the scales that have the expected precisions */
    double log_evidence; /* given those */
    double elbo;
    double *means, *sds; /* NaN until they are wanted */
};

static double factor_log_likelihood(void *context, double value)
{
    const struct factor *factor = context;
    double log_precision = factor->scale.power * log(value);
    return (factor->scale.count * log_precision - exp(log_precision) * factor->squares) / 2;
}

static bool update_factor(struct arena *arena, struct factor *factor)
{
    if (!scale_posterior_new(arena, &factor->scale, factor_log_likelihood, factor,
                             &factor->posterior))
        return false;
    const struct tabulation *table = &factor->posterior.table;
    factor->precision = 0;
    for (size_t i = 0; i < table->count; i++)
        factor->precision +=
            table->masses[i] * pow(factor->posterior.values[i], factor->scale.power);
    factor->scale.start = pow(factor->precision, 1 / factor->scale.power);
    return true;
}

/* A scale's share of the log importance weight, at this precision and sum of squares. It is linear
 * in each, so at their expectations it is the share of the ELBO. */
static double factor_log_weight(const struct factor *factor, double precision, double squares)
{
    return factor->posterior.table.log_integral +
           (factor->precision * squares - factor->scale.count * log(factor->precision) -
            precision * (squares - factor->squares)) /
               2;
}

static void update_normal(struct factored *f)
{
    const struct gaussian *gaussian = f->work->gaussian;
    for (size_t k = 0; k < gaussian->n_scales; k++)
        f->effective[k] = f->factors[k].scale.start;
    gaussian->condition(f->work->state, f->effective);
    f->log_evidence = gaussian->log_evidence(f->work->state, f->work->squares);
}

static double sweep(void *context)
{
    struct factored *f = context;
    arena_free(f->tables);
    f->tables = arena_new();
    double elbo = 0;
    for (size_t k = 0; k < f->work->gaussian->n_scales; k++) {
        struct factor *factor = &f->factors[k];
        factor->squares = f->work->squares[k];
        if (!update_factor(f->tables, factor))
            return NAN;
        elbo += factor_log_weight(factor, factor->precision, factor->squares);
    }
    update_normal(f);
    return f->elbo = elbo + f->log_evidence;
}

static void *work_new(const void *state, struct arena *arena)
{
    const struct factored *f = state;
    struct gaussian_work *work = gaussian_work_new(f->work->gaussian, arena);
    work->gaussian->condition(work->state, f->effective);
    return work;
}

static double draw(const void *state, void *workspace, struct random *random, double *values)
{
    const struct factored *f = state;
    struct gaussian_work *work = workspace;
    const struct gaussian *gaussian = work->gaussian;
    random_normals(random, gaussian->dimension, work->z);
    for (size_t k = 0; k < gaussian->n_scales; k++)
        work->scales[k] =
            scale_posterior_quantile(&f->factors[k].posterior, random_uniform(random));
    gaussian->fill(work->state, work->z, work->scales, values, work->squares);
    double log_weight = f->log_evidence - f->elbo;
    for (size_t k = 0; k < gaussian->n_scales; k++)
        log_weight += factor_log_weight(
            &f->factors[k], pow(work->scales[k], gaussian->scales[k].power), work->squares[k]);
    return log_weight;
}

static bool summarize(const void *state, size_t index, double p, struct closed_summary *summary)
{
    const struct factored *f = state;
    const struct gaussian *gaussian = f->work->gaussian;
    for (size_t k = 0; k < gaussian->n_scales; k++)
        if (gaussian->scales[k].variable == index) {
            *summary = scale_posterior_summarize(&f->factors[k].posterior, p);
            return true;
        }
    if (!gaussian_affords_moments(gaussian, 1))
        return false;
    if (isnan(f->sds[0]))
        gaussian_moments(f->work, f->effective, f->means, f->sds, 0, NULL);
    struct distribution normal = closed_form("normal", f->means[index], f->sds[index], 0);
    *summary = f->sds[index] > 0 ? closed_summarize(&normal, p) : closed_constant(f->means[index]);
    return true;
}

bool piece_factored(struct arena *arena, const struct gaussian *gaussian, struct piece *piece,
                    struct status *status)
{
    size_t n = gaussian->names.count;
    struct factored *f = NEW(arena, struct factored, 1);
    *f = (struct factored){.work = gaussian_work_new(gaussian, arena),
                           .factors = NEW(arena, struct factor, gaussian->n_scales),
                           .effective = NEW(arena, double, gaussian->n_scales),
                           .means = NEW(arena, double, n),
                           .sds = NEW(arena, double, n)};
    vector_fill(n, NAN, f->sds);
    for (size_t k = 0; k < gaussian->n_scales; k++)
        f->factors[k].scale = gaussian->scales[k];
    update_normal(f);
    struct cavi cavi = ascend(sweep, f, MOST_SWEEPS);
    arena_adopt(arena, f->tables);
    *piece = (struct piece){n, gaussian->variables, cavi.elbo, f, work_new, draw, summarize};
    return cavi.converged ||
           FAIL(status, "coordinate ascent had not converged after %zu sweeps\nuse bdasample",
                cavi.n_sweeps);
}

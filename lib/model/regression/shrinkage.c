#include "model/regression/shrinkage.h"

#include "base/simd.h"
#include "num/vector.h"

struct shrinkage {
    size_t sigma; /* or NONE */
    size_t locals;
    const struct statement *statement;
    double slab_scale, local_df;
};

static double sigma_of(const struct shrinkage *shrinkage, const double *values)
{
    return shrinkage->sigma == NONE ? 1 : values[shrinkage->sigma];
}

/* Add a partial in the log of the overall scale, on sigma's account. */
static void sigma_backward(const struct shrinkage *shrinkage, const double *values,
                           double in_log_scale, double *partials)
{
    if (shrinkage->sigma != NONE)
        partials[shrinkage->sigma] += in_log_scale / values[shrinkage->sigma];
}

struct horseshoe horseshoe_at(const struct term *term, const double *values)
{
    const struct shrinkage *shrinkage = term->detail;
    double slab = shrinkage->slab_scale * shrinkage->slab_scale * values[term->first_hyper + 1];
    return (struct horseshoe){values[term->first_hyper] * sigma_of(shrinkage, values), 1 / slab,
                              shrinkage->local_df};
}

/* Piironen and Vehtari (2017), equation 2.8, as a sum of precisions. */
static double horseshoe_precision(const struct term *term, const double *values, double *slots)
{
    const struct shrinkage *shrinkage = term->detail;
    const double *locals = values + shrinkage->locals;
    struct horseshoe prior = horseshoe_at(term, values);
    size_t n = term->width;
    SIMD
    for (size_t j = 0; j < n; j++)
        slots[j] = 1 / (prior.global * locals[j] * prior.global * locals[j]) + prior.slab_precision;
    return vector_sum_logs(n, slots) / 2;
}

static void horseshoe_backward(const struct term *term, const double *values, const double *slots,
                               const double *slot_partials, double *partials)
{
    const struct shrinkage *shrinkage = term->detail;
    const double *locals = values + shrinkage->locals;
    double *local_partials = partials + shrinkage->locals, in_log_global = 0, in_slab = 0;
    double global = values[term->first_hyper], slab_factor = values[term->first_hyper + 1];
    double slab = horseshoe_at(term, values).slab_precision;
    size_t n = term->width;
    SIMD_SUM(in_log_global, in_slab)
    for (size_t j = 0; j < n; j++) {
        double in_precision = slot_partials[j] + 0.5 / slots[j];
        double in_log_scale = -2 * in_precision * (slots[j] - slab);
        local_partials[j] += in_log_scale / locals[j];
        in_log_global += in_log_scale;
        in_slab += in_precision;
    }
    partials[term->first_hyper] += in_log_global / global;
    partials[term->first_hyper + 1] -= in_slab * slab / slab_factor;
    sigma_backward(shrinkage, values, in_log_global, partials);
}

/* Zhang, Naughton, Bondell and Reich (2022). The Dirichlet shares are normalised gamma weights. */
static double r2d2_precision(const struct term *term, const double *values, double *slots)
{
    const struct shrinkage *shrinkage = term->detail;
    const double *weights = values + shrinkage->locals;
    size_t n = term->width;
    double r2 = values[term->first_hyper], sigma = sigma_of(shrinkage, values);
    double common = vector_sum(n, weights) * (1 - r2) / (r2 * sigma * sigma);
    SIMD
    for (size_t j = 0; j < n; j++)
        slots[j] = common / weights[j];
    return vector_sum_logs(n, slots) / 2;
}

static void r2d2_backward(const struct term *term, const double *values, const double *slots,
                          const double *slot_partials, double *partials)
{
    const struct shrinkage *shrinkage = term->detail;
    const double *weights = values + shrinkage->locals;
    size_t n = term->width;
    double *weight_partials = partials + shrinkage->locals, r2 = values[term->first_hyper];
    double in_log_common = (double)n / 2 + vector_dot(n, slots, slot_partials);
    double in_total = in_log_common / vector_sum(n, weights);
    SIMD
    for (size_t j = 0; j < n; j++)
        weight_partials[j] += in_total - (0.5 + slots[j] * slot_partials[j]) / weights[j];
    partials[term->first_hyper] -= in_log_common / (r2 * (1 - r2));
    sigma_backward(shrinkage, values, -2 * in_log_common, partials);
}

static const struct effect horseshoe_effect = {horseshoe_precision, horseshoe_backward, NULL};
static const struct effect r2d2_effect = {r2d2_precision, r2d2_backward, NULL};

bool is_horseshoe(const struct term *term)
{
    return term->effect == &horseshoe_effect;
}

size_t shrinkage_locals(const struct term *term)
{
    return ((const struct shrinkage *)term->detail)->locals;
}

/* One of the prior's own parameters. The prior is valid, so this cannot fail. */
static void add_own(struct regression *regression, const char *name, size_t first, size_t count,
                    struct prior prior, double guess)
{
    struct hyper_request request = {name, first, count, POSITIVE, guess, .scale = INFINITY};
    add_hyper(regression, request, &prior, &(struct status){0});
}

static void add_shown(struct regression *regression, const struct term *term, const char *format,
                      size_t value, struct prior prior, double guess)
{
    const char *name =
        text_format(regression->arena, format, regression->sources[term->operand].label);
    prior.statement = ((const struct shrinkage *)term->detail)->statement;
    add_own(regression, name, value, 1, prior, guess);
    show(regression, SHOW_FAMILY, name, value);
}

static void add_horseshoe(struct regression *regression, struct term *term, const double *arguments,
                          struct shrinkage *shrinkage)
{
    double scale = arguments[HS_PAR_RATIO]
                       ? arguments[HS_PAR_RATIO] / sqrt(regression->graph.total_weight)
                       : arguments[HS_SCALE_GLOBAL];
    double slab_shape = arguments[HS_DF_SLAB] / 2;
    shrinkage->slab_scale = arguments[HS_SCALE_SLAB];
    shrinkage->local_df = arguments[HS_DF];
    add_shown(regression, term, "hs_%sglobal", term->first_hyper,
              prior_of("student_t", arguments[HS_DF_GLOBAL], 0, scale), scale);
    add_shown(regression, term, "hs_%sslab", term->first_hyper + 1,
              prior_of("inv_gamma", slab_shape, slab_shape, 0), 1);
    add_own(regression, "hs_local", shrinkage->locals, term->width,
            prior_of("student_t", arguments[HS_DF], 0, 1), 1);

    /* With every coefficient shrunk there is a false mode, so the search starts with none shrunk.
     */
    double global = horseshoe_at(term, regression->graph.start).global;
    double size = regression->graph.operands[term->operand].guess.scale / 4;
    for (size_t j = 0; j < term->width; j++) {
        double spread = column_rms(regression, term->columns[j], term->centres[j]);
        regression->graph.start[shrinkage->locals + j] =
            spread > 0 ? fmax(size / spread / global, 1) : 1;
    }
}

static void add_r2d2(struct regression *regression, struct term *term, const double *arguments,
                     const struct shrinkage *shrinkage)
{
    double mean = arguments[R2D2_MEAN], precision = arguments[R2D2_PRECISION];
    add_shown(regression, term, "r2d2_%sR2", term->first_hyper,
              prior_of("beta", mean * precision, (1 - mean) * precision, 0), mean);
    add_own(regression, "r2d2_weight", shrinkage->locals, term->width,
            prior_of("gamma", arguments[R2D2_CONCENTRATION], 1, 0), arguments[R2D2_CONCENTRATION]);
}

void add_shrinkage(struct regression *regression, struct term *term, const struct prior *prior)
{
    struct arena *arena = regression->arena;
    const struct operand_source *source = &regression->sources[term->operand];
    bool horseshoe = prior->kind == PRIOR_HORSESHOE;
    bool autoscale = prior->arguments[horseshoe ? HS_AUTOSCALE : R2D2_AUTOSCALE] != 0;
    struct shrinkage *shrinkage = NEW(arena, struct shrinkage, 1);
    shrinkage->sigma = autoscale && source->is_mean ? regression->graph.sigma : NONE;
    shrinkage->locals = graph_add_values(&regression->graph, term->width);
    shrinkage->statement = prior->statement;
    term->detail = shrinkage;
    term->has_local_scales = true;
    graph_set_effect(&regression->graph, term, horseshoe ? &horseshoe_effect : &r2d2_effect,
                     graph_add_values(&regression->graph, horseshoe ? 2 : 1), term->width,
                     term->width);
    if (horseshoe)
        add_horseshoe(regression, term, prior->arguments, shrinkage);
    else
        add_r2d2(regression, term, prior->arguments, shrinkage);
    show_latent(regression,
                text_format(arena, horseshoe ? "hs_%slocal" : "r2d2_%sweight", source->label),
                shrinkage->locals, term->width);
    for (size_t j = 0; j < term->width; j++)
        entries_add(arena, &regression->graph.precision, term->first + j, term->first + j,
                    term->first_slot + j, 1);
}

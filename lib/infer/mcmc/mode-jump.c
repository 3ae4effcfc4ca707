#include "infer/mcmc/mode-jump.h"

#include "num/special.h"
#include "num/vector.h"
#include "stats/psis.h"

#include <float.h>

enum { N_TRIALS = 3 }; /* of a jump; each costs one density, where a path costs several */

/* Of the proposals, so many ignore the masses: a chain would stick in one that was underrated. */
static const double EVEN_SHARE = 0.2;

struct component {
    const struct target *target;
    const struct mvt_mixture *mixture;
    size_t k;
    void *workspace; /* these are set in the copy that each thread has */
    double *gradient, *scratch;
};

static void *component_workspace(const void *model, struct arena *arena)
{
    struct component *own = COPY(arena, struct component, model, 1);
    own->workspace = own->target->workspace_new(own->target->model, arena);
    own->gradient = arena_vector(arena, own->target->dimension);
    own->scratch = arena_vector(arena, own->target->dimension);
    return own;
}

double component_log_share(const struct mvt_mixture *mixture, size_t k, const double *x,
                           double *scratch)
{
    return mvt_mixture_log_weight(mixture, k) +
           mvt_mixture_log_density(&(struct mvt_mixture){1, .mvts = mixture->mvts + k}, x,
                                   scratch) -
           mvt_mixture_log_density(mixture, x, scratch);
}

static double component_density(void *workspace, const double *x, double *gradient)
{
    const struct component *own = workspace;
    size_t d = own->target->dimension;
    double sum = own->target->log_density(own->workspace, x, gradient) +
                 mvt_mixture_log_weight(own->mixture, own->k);
    struct mvt_mixture alone = {1, .mvts = own->mixture->mvts + own->k};
    sum += mvt_mixture_log_density_with_gradient(&alone, x, own->gradient, own->scratch);
    vector_axpy(d, 1, own->gradient, gradient);
    sum -= mvt_mixture_log_density_with_gradient(own->mixture, x, own->gradient, own->scratch);
    vector_axpy(d, -1, own->gradient, gradient);
    return sum;
}

const struct target *target_component(struct arena *arena, const struct target *target,
                                      const struct mvt_mixture *mixture, size_t k)
{
    if (mixture->count == 1)
        return target;
    struct target part = target_like(target);
    part.n_independent_blocks = 0; /* the share ties them together */
    part.model = COPY(arena, struct component, &((struct component){target, mixture, .k = k}), 1);
    part.workspace_new = component_workspace;
    part.log_density = component_density;
    return COPY(arena, struct target, &part, 1);
}

/* A chain's standard coordinates are those that its metric whitens, and then the hidden ones. The
 * mvt says what is left to be done to those. */
struct landing {
    struct subtarget *subtarget;
    struct reparam *reparam;
    struct metric metric;
    struct mvt rest;
    double log_volume; /* of all the linear steps */
};

struct jumper {
    size_t count, dimension;
    struct landing *landings;
    double *log_masses, *chances;
    double *z, *y; /* scratch */
};

struct jumper *jumper_new(struct arena *arena, size_t count, struct chain *chains,
                          struct reparam *const *reparams)
{
    size_t d = chains->subtarget->whole->dimension;
    struct jumper jumper = {count,
                            d,
                            NEW(arena, struct landing, count),
                            NEW(arena, double, count),
                            NEW(arena, double, count),
                            arena_vector(arena, d),
                            arena_vector(arena, d)};
    for (size_t k = 0; k < count; k++) {
        struct chain *chain = &chains[k];
        struct mvt charted = reparam_mvt(reparams[k]),
                   tuned = {.metric = chain->reparam ? chain->kernel->metric
                                                     : metric_new(arena, charted.metric.dimension)};
        jumper.landings[k] = (struct landing){chain->subtarget, reparams[k], tuned.metric,
                                              mvt_new(arena, d, jumper.z),
                                              mvt_log_volume(&charted) + mvt_log_volume(&tuned)};
    }
    return COPY(arena, struct jumper, &jumper, 1);
}

/* Both return the log Jacobian of x in z. */
static double from_standard(struct jumper *jumper, const struct landing *landing, const double *z,
                            double *x)
{
    vector_copy(jumper->dimension, z, jumper->y);
    mvt_place(&landing->rest, jumper->y);
    metric_apply(&landing->metric, jumper->y);
    vector_copy(jumper->dimension, jumper->y, x);
    return landing->log_volume + reparam_to_target(landing->reparam, jumper->y, x);
}

static double to_standard(struct jumper *jumper, const struct landing *landing, const double *x,
                          double *z)
{
    vector_copy(jumper->dimension, x, z);
    reparam_from_target(landing->reparam, x, z);
    double log_jacobian = reparam_to_target(landing->reparam, z, jumper->y);
    metric_invert(&landing->metric, z);
    vector_axpy(jumper->dimension, -1, landing->rest.centre, z);
    metric_invert(&landing->rest.metric, z);
    return landing->log_volume + log_jacobian;
}

/* A reparameterisation's origin is taken as the mean unless the draws plainly say otherwise, since
 * their noise would add up over many coordinates. */
static void fit_rest(struct jumper *jumper, struct landing *landing, size_t n, const double *points)
{
    size_t d = jumper->dimension;
    struct arena *scratch = arena_new();
    double *columns = arena_vector(scratch, d * n);
    for (size_t s = 0; s < n; s++) {
        to_standard(jumper, landing, points + s * d, jumper->z);
        for (size_t i = 0; i < d; i++)
            columns[i * n + s] = jumper->z[i];
    }
    for (size_t i = 0; i < d; i++) {
        double mean = vector_mean(n, columns + i * n),
               sd = sqrt(vector_variance(n, columns + i * n));
        bool hidden = i >= landing->metric.dimension;
        landing->rest.centre[i] = hidden || fabs(mean) > 3 * sd / sqrt((double)n) ? mean : 0;
        landing->rest.metric.scales[i] = hidden && sd > 0 ? sd : 1;
    }
    landing->log_volume += mvt_log_volume(&landing->rest);
    arena_free(scratch);
}

/* The mass is Gelfand and Dey's (1994) estimate, up to a constant. */
void jumper_learn(struct jumper *jumper, size_t k, size_t n, const double *points,
                  const double *log_densities)
{
    size_t d = jumper->dimension, count = jumper->count;
    struct landing *landing = &jumper->landings[k];
    fit_rest(jumper, landing, n, points);
    double log_sum = -INFINITY;
    for (size_t s = 0; s < n; s++) {
        double height = log_densities[s] + to_standard(jumper, landing, points + s * d, jumper->z);
        log_sum = log_add_exp(log_sum, -vector_dot(d, jumper->z, jumper->z) / 2 - height);
    }
    jumper->log_masses[k] = isfinite(log_sum) ? -log_sum : -DBL_MAX;
    if (k + 1 < count)
        return;
    weights_from_logs(count, jumper->log_masses, jumper->chances);
    for (size_t j = 0; j < count; j++)
        jumper->chances[j] += EVEN_SHARE * (1 / (double)count - jumper->chances[j]);
}

size_t jumper_jump(struct jumper *jumper, size_t k, double log_density, struct random *random)
{
    const struct landing *from = &jumper->landings[k];
    double merit = log_density + to_standard(jumper, from, from->subtarget->point, jumper->z) -
                   log(jumper->chances[k]);
    for (int trial = 0; trial < N_TRIALS; trial++) {
        size_t j;
        weights_resample(jumper->count, jumper->chances, 1, &j, random);
        if (j == k)
            continue;
        struct subtarget *to = jumper->landings[j].subtarget;
        double offered = from_standard(jumper, &jumper->landings[j], jumper->z, to->point) -
                         log(jumper->chances[j]);
        offered += to->whole->log_density(to->workspace, to->point, to->gradient);
        if (log(random_uniform(random)) < offered - merit &&
            vector_finite(jumper->dimension, to->gradient)) {
            k = j;
            merit = offered;
        }
    }
    return k;
}

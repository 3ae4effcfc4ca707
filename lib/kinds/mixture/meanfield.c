#include "kinds/mixture/meanfield.h"

#include "base/parallel.h"
#include "dist/variate.h"
#include "infer/mcmc/sampler.h"
#include "num/special.h"
#include "num/vector.h"

/* The points are cut into this many shifts whatever the threads, so that sums keep their order. */
enum { N_SHIFTS = 8, LEAST_SHIFT = 16 * BLOCK };

/* alpha's prior is cut into cells that are equally wide in the logit of its probability. */
enum { N_CELLS = 240, ALPHA_ROUNDS = 4 };
static const double CELL_WIDTH = 0.125;

static const double LEAST_LIVE_SIZE = 0.01;

struct shift {
    struct data_points points;
    struct cluster **tallies;
    double *shares;
    double log_likelihood, lowest;
    size_t worst;
};

struct stepper {
    struct arena *arena;
    const struct mixture *mixture;
    size_t n_slots;
    bool learning;
    size_t threads;
    const struct meanfield *field;
    struct shift shifts[N_SHIFTS];
    size_t n_cells;
    double alphas[N_CELLS], log_masses[N_CELLS];
};

static double cell_probability(double place)
{
    return inv_logit((place - N_CELLS / 2.0) * CELL_WIDTH);
}

static double log_gamma_of(double x)
{
    double slope;
    return log_gamma(x, &slope);
}

struct stepper *stepper_new(struct arena *arena, const struct mixture *mixture, size_t n_slots,
                            bool learning, size_t threads)
{
    struct stepper *stepper = NEW(arena, struct stepper, 1);
    const struct stated *alpha = &mixture->urn.alpha;
    *stepper = (struct stepper){
        arena,    mixture, n_slots,
        learning, threads, .n_cells = alpha->scalar_prior.kind == PRIOR_CONSTANT ? 1 : N_CELLS};
    for (size_t s = 0; s < N_SHIFTS; s++)
        stepper->shifts[s] = (struct shift){.tallies = clusters_new(arena, mixture, n_slots),
                                            .shares = arena_vector(arena, n_slots * BLOCK)};
    for (size_t i = 0; i < stepper->n_cells; i++) {
        double place = (double)i, mass = cell_probability(place + 1) - cell_probability(place);
        stepper->alphas[i] = fmax(stated_quantile(alpha, cell_probability(place + 0.5)), 1e-100);
        stepper->log_masses[i] = stepper->n_cells > 1 ? log(mass) : 0;
    }
    return stepper;
}

/* Replace the shapes of a Dirichlet by the expected logs of its parts, and return its entropy. */
static double expect_dirichlet(size_t n, double *shapes)
{
    double whole, entropy = -log_gamma(vector_sum(n, shapes), &whole);
    for (size_t k = 0; k < n; k++) {
        double shape = shapes[k], part;
        entropy += log_gamma(shape, &part);
        shapes[k] = part - whole;
        entropy -= (shape - 1) * shapes[k];
    }
    return entropy;
}

/* These two set the expected log weights and the tilt, and return the weights' entropy. */
static double weigh_components(struct meanfield *field, size_t n, double alpha)
{
    double logs[MIXTURE_MOST_COMPONENTS];
    for (size_t k = 0; k < n; k++)
        logs[k] = alpha + cluster_size(field->clusters[k]);
    double entropy = expect_dirichlet(n, logs);
    for (size_t k = 0; k < n; k++)
        field->clusters[k]->log_weight = logs[k];
    field->tilt = vector_sum(n, logs);
    return entropy;
}

static double weigh_sticks(struct meanfield *field, double alpha)
{
    double later = 0, entropy = 0;
    for (size_t k = 0; k < field->n_live; k++)
        later += cluster_size(field->clusters[k]);
    field->tilt = 0;
    for (size_t k = 0; k < field->n_live; k++) {
        double size = cluster_size(field->clusters[k]);
        later = fmax(later - size, 0);
        double logs[] = {1 + size, alpha + later};
        entropy += expect_dirichlet(2, logs);
        field->clusters[k]->log_weight = field->tilt + logs[0];
        field->tilt += logs[1];
    }
    return entropy;
}

/* The posterior probability of each cell of alpha. Returns the log of what they added up to. */
static double weigh_alphas(const struct stepper *stepper, const struct meanfield *field,
                           double *masses)
{
    double k = mixture_is_finite(stepper->mixture) ? (double)stepper->n_slots : 0;
    for (size_t i = 0; i < stepper->n_cells; i++) {
        double alpha = stepper->alphas[i];
        masses[i] = stepper->log_masses[i] + (alpha - 1) * field->tilt +
                    (k ? log_gamma_of(k * alpha) - k * log_gamma_of(alpha)
                       : (double)field->n_live * log(alpha));
    }
    double log_total = log_sum_exp(stepper->n_cells, masses);
    for (size_t i = 0; i < stepper->n_cells; i++)
        masses[i] = exp(masses[i] - log_total);
    return log_total;
}

/* Returns the divergence of the weights and of alpha. */
static double fit_weights(const struct stepper *stepper, struct meanfield *field)
{
    const struct urn_prior *urn = &stepper->mixture->urn;
    double alpha = urn->alpha.scalar_prior.median, masses[N_CELLS], divergence = 0;
    for (int round = 0; round < (stepper->n_cells > 1 ? ALPHA_ROUNDS : 1); round++) {
        divergence = urn->k ? -weigh_components(field, stepper->n_slots, alpha)
                            : -weigh_sticks(field, alpha);
        divergence -= weigh_alphas(stepper, field, masses);
        alpha = vector_dot(stepper->n_cells, masses, stepper->alphas);
    }
    return divergence;
}

static double ascend(const struct mixture *mixture, size_t n, struct cluster *const *clusters)
{
    double divergence = 0;
    EACH_FACET(mixture)
        divergence += facet->methods->ascend(facet, n, clusters);
    return divergence;
}

void meanfield_refresh(struct stepper *stepper, struct meanfield *field)
{
    const struct mixture *mixture = stepper->mixture;
    clusters_sort_by_size(stepper->n_slots, field->clusters);
    for (field->n_live = stepper->n_slots;
         field->n_live > 1 &&
         !(cluster_size(field->clusters[field->n_live - 1]) > LEAST_LIVE_SIZE);)
        cluster_clear(mixture, field->clusters[--field->n_live]);
    EACH_FACET(mixture)
        if (stepper->learning && facet_is_learnt(facet))
            facet->methods->learn(facet, field->n_live, field->clusters);
    field->divergence =
        ascend(mixture, field->n_live, field->clusters) + fit_weights(stepper, field);
}

static void work_shift(void *context, size_t job, size_t worker)
{
    (void)worker;
    struct stepper *stepper = context;
    const struct mixture *mixture = stepper->mixture;
    const struct meanfield *field = stepper->field;
    struct shift *shift = &stepper->shifts[job];
    shift->log_likelihood = 0;
    shift->lowest = INFINITY;
    for (size_t k = 0; k < field->n_live; k++)
        cluster_clear(mixture, shift->tallies[k]);
    for (size_t first = 0; first < shift->points.count; first += BLOCK) {
        struct data_points points = points_part(shift->points, first, BLOCK);
        double log_densities[BLOCK];
        clusters_share(mixture, field->n_live, field->clusters, points, shift->shares,
                       log_densities);
        for (size_t k = 0; k < field->n_live; k++)
            cluster_gather(mixture, shift->tallies[k], points, shift->shares + k * BLOCK);
        shift->log_likelihood += vector_sum(points.count, log_densities);
        for (size_t i = 0; i < points.count; i++) {
            if (log_densities[i] < shift->lowest) {
                shift->lowest = log_densities[i];
                shift->worst = first + i;
            }
        }
    }
}

void meanfield_step(struct stepper *stepper, struct meanfield *field, struct data_points points,
                    double scale, double rate)
{
    size_t length = MAX(LEAST_SHIFT, (points.count / N_SHIFTS / BLOCK + 1) * BLOCK);
    size_t n_shifts = (points.count + length - 1) / length;
    for (size_t s = 0; s < n_shifts; s++)
        stepper->shifts[s].points = points_part(points, s * length, length);
    stepper->field = field;
    parallel_for(n_shifts, length > LEAST_SHIFT ? stepper->threads : 1, work_shift, stepper);
    field->elbo = -field->divergence;
    double lowest = INFINITY;
    for (size_t s = 0; s < n_shifts; s++) {
        const struct shift *shift = &stepper->shifts[s];
        for (size_t k = 0; k < field->n_live; k++)
            cluster_blend(stepper->mixture, field->clusters[k], s ? 1 : 1 - rate, shift->tallies[k],
                          rate * scale);
        field->elbo += scale * shift->log_likelihood;
        field->worst = shift->lowest < lowest ? s * length + shift->worst : field->worst;
        lowest = fmin(lowest, shift->lowest);
    }
    meanfield_refresh(stepper, field);
}

void meanfield_draw(struct stepper *stepper, struct meanfield *field,
                    const struct sampler_options *options, struct model_draws *draws)
{
    const struct mixture *mixture = stepper->mixture;
    size_t n = mixture->urn.k ? mixture->urn.k : field->n_live;
    struct cluster **drawn = clusters_new(stepper->arena, mixture, n);
    struct urn urn = urn_start(&mixture->urn, mixture->data.count, NULL);
    double masses[N_CELLS], *row = draws->rows;
    weigh_alphas(stepper, field, masses);
    ascend(mixture, n, field->clusters);
    if (mixture_is_finite(mixture))
        clusters_sort_by_mean(mixture, field->n_live, field->clusters);
    for (size_t chain = 0; chain < draws->n_chains; chain++) {
        struct random random = random_stream(options->key, options->first_chain + chain);
        for (size_t i = 0; i < draws->n_draws; i++, row += mixture->model.variables.count) {
            double cell = (double)variate_category(stepper->n_cells, masses, &random);
            urn.alpha = stated_quantile(&mixture->urn.alpha,
                                        cell_probability(cell + random_uniform(&random)));
            for (size_t k = 0; k < n; k++)
                cluster_copy(mixture, field->clusters[k], drawn[k]);
            EACH_FACET(mixture)
                facet->methods->perturb(facet, n, drawn, &random);
            row_write(mixture, &urn, n, drawn, urn_draw_weights(&urn, n, drawn, &random), row);
        }
    }
}

#include "kinds/mixture/components.h"

#include "dist/variate.h"
#include "kinds/mixture/normal.h"
#include "num/special.h"
#include "num/vector.h"

/* Of the weight that a process leaves, so little is not worth breaking further. */
static const double LOG_CRUMB = -6;

struct components *components_new(struct arena *arena, const struct mixture *mixture)
{
    size_t most = mixture->layout.n_slots + (mixture_is_finite(mixture) ? 1 : MOST_PIECES);
    struct components *components = NEW(arena, struct components, 1);
    *components =
        (struct components){mixture,
                            .clusters = clusters_new(arena, mixture, most),
                            .row = arena_vector(arena, mixture->model.variables.count),
                            .weights = arena_vector(arena, most),
                            .shares = arena_vector(arena, most * BLOCK),
                            .arguments = arena_vector(arena, most * 2 * mixture->n_measures)};
    return components;
}

static void break_rest(struct components *components, double rest, size_t n_pieces,
                       struct random *random)
{
    const struct mixture *mixture = components->mixture;
    struct process process = urn_process(&components->urn);
    double log_left = 0;
    for (size_t piece = 1;; piece++) {
        struct cluster *component = components->clusters[components->count++];
        cluster_copy(mixture, components->clusters[0], component); /* for what they share */
        cluster_propose(mixture, component, random);
        component->log_weight = log(rest) + log_left;
        double later = process.concentration + process.discount * (double)components->count;
        if (piece == n_pieces || log_left < LOG_CRUMB || !(later > 0)) {
            EACH_FACET(mixture)
                if (facet->methods->widen)
                    facet->methods->widen(facet, component->cells + facet->offset);
            return;
        }
        struct chance stick =
            chance_from_logit(variate_beta_logit(1 - process.discount, later, random));
        component->log_weight += stick.log_p;
        log_left += stick.log_q;
    }
}

/* The components describe values as they were recorded. */
static void blur(const struct components *components)
{
    EACH_FACET(components->mixture)
        for (size_t k = 0; facet_is_rounded(facet) && k < components->count; k++)
            normal_blur(facet, components->clusters[k]->cells + facet->offset);
}

void components_load(struct components *components, const double *row, size_t n_pieces,
                     uint64_t key)
{
    const struct mixture *mixture = components->mixture;
    struct random random = random_stream(key, 0);
    components->count = components->n_stored =
        row_read(mixture, row, &components->urn, components->clusters);
    if (!mixture_is_finite(mixture) && row[mixture->layout.rest] > 0)
        break_rest(components, row[mixture->layout.rest], n_pieces, &random);
    blur(components);
    vector_copy(mixture->model.variables.count, row, components->row);
    for (size_t k = 0; k < components->count; k++) {
        components->weights[k] = exp(components->clusters[k]->log_weight);
        EACH_FACET(mixture)
            for (size_t j = 0; j < facet->d; j++)
                facet->methods->arguments(facet, components->clusters[k]->cells + facet->offset, j,
                                          components_arguments(components, k, facet->first + j));
    }
}

static void simulate_row(const struct components *components, size_t component,
                         struct random *random, double *values, size_t stride)
{
    EACH_FACET(components->mixture)
        facet->methods->simulate(facet, components->clusters[component]->cells + facet->offset,
                                 random, values + facet->first * stride, stride);
}

static void score_rows(const struct components *components, size_t first, size_t count, double *out)
{
    const struct mixture *mixture = components->mixture;
    clusters_score(mixture, components->count, components->clusters,
                   points_part(mixture->data, first, count), components->shares, out);
    if (mixture->log_bases)
        vector_axpy(count, 1, mixture->log_bases + first, out);
}

void components_evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                         struct random *random, double *out)
{
    const struct components *components = workspace;
    if (quantity >= QUANTITY_LOG_LIK) {
        score_rows(components, first, count, out);
    } else if (quantity == QUANTITY_RESPONSE) {
        for (size_t i = 0; i < count; i++)
            simulate_row(components,
                         variate_category(components->count, components->weights, random), random,
                         out + i, count);
    } else {
        for (size_t j = 0; j < components->mixture->n_measures; j++) {
            double mean = 0;
            for (size_t k = 0; k < components->count; k++)
                mean += components->weights[k] * *components_arguments(components, k, j);
            vector_fill(count, mean / vector_sum(components->count, components->weights),
                        out + j * count);
        }
    }
}

void components_cdf(void *workspace, size_t first, size_t count, const double *at, double *out)
{
    (void)first;
    const struct components *components = workspace;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t k = 0; k < components->count; k++)
            sum += components->weights[k] *
                   exp(dist_log_cdf(components->mixture->margin, at[i],
                                    components_arguments(components, k, 0), TAIL_LOWER));
        out[i] = sum > 1 ? 1 : sum;
    }
}

double components_log_prior(void *workspace, double *parts)
{
    struct components *components = workspace;
    const struct mixture *mixture = components->mixture;
    row_read(mixture, components->row, &components->urn,
             components->clusters); /* as they were before the blur */
    double alpha = components->urn.alpha, slope;
    vector_fill(mixture->model.priors.count, 0, parts);
    double sum = stated_log_density(&mixture->urn.alpha, alpha, parts) +
                 log_gamma((double)components->count * alpha, &slope);
    for (size_t k = 0; k < components->count; k++) {
        sum += (alpha - 1) * fmax(components->clusters[k]->log_weight, -exp_bound) -
               log_gamma(alpha, &slope);
        EACH_FACET(mixture)
            sum += facet->methods->log_prior(facet, components->clusters[k]->cells + facet->offset,
                                             !k, parts);
    }
    blur(components);
    return sum;
}

/* Seat the rows by the urn, within the slots, and return the number of clusters. */
static size_t draw_sizes(const struct urn *urn, size_t n_slots, double *weights,
                         struct random *random)
{
    double bonus = urn_bonus(urn);
    size_t n = 1;
    weights[0] = 1 + bonus;
    for (size_t i = 1; i < urn->n_rows; i++) {
        weights[n] = n < n_slots ? urn_opening_given_k(urn, n) : 0;
        size_t k = variate_category(n + 1, weights, random);
        weights[k] = 1 + (k < n ? weights[k] : bonus);
        n += k == n;
    }
    return n;
}

void components_draw_prior(void *workspace, struct random *random, double *row)
{
    struct components *components = workspace;
    const struct mixture *mixture = components->mixture;
    struct cluster **clusters = components->clusters;
    struct urn urn = urn_start(&mixture->urn, mixture->data.count, random);
    size_t n_occupied = draw_sizes(&urn, mixture->layout.n_slots, components->weights, random);
    size_t n = mixture_is_finite(mixture) ? urn.k : n_occupied;
    clusters_propose(mixture, n, clusters, random);
    for (size_t k = 0; k < n_occupied; k++)
        clusters[k]->cells[0] = round(components->weights[k] - urn_bonus(&urn));
    double rest = urn_draw_weights(&urn, n, clusters, random);
    struct cluster *list[MIXTURE_MOST_CLUSTERS];
    for (size_t k = 0; k < n; k++)
        list[k] = clusters[k];
    if (mixture_is_finite(mixture))
        clusters_sort_by_mean(mixture, n, list);
    else
        clusters_sort_by_size(n, list);
    row_write(mixture, &urn, n, list, rest, row);
    for (size_t k = 0; k < n; k++)
        cluster_clear(mixture, clusters[k]);
}

/* The clusters get exactly the sizes in the row. */
void components_simulate(void *workspace, const double *row, struct random *random,
                         double *response)
{
    struct components *components = workspace;
    const struct mixture *mixture = components->mixture;
    size_t n = row_read(mixture, row, &components->urn, components->clusters);
    vector_copy(n, row + mixture->layout.sizes, components->weights);
    for (size_t i = 0; i < mixture->data.count; i++) {
        size_t k = variate_category(n, components->weights, random);
        components->weights[k]--;
        simulate_row(components, k, random, response + i, mixture->data.count);
    }
}

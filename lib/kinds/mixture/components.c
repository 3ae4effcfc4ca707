#include "kinds/mixture/components.h"

#include "dist/variate.h"
#include "kinds/mixture/normal.h"
#include "num/special.h"
#include "num/vector.h"

/* Of the weight that a process leaves, so little is not worth breaking further. */
static const double LOG_CRUMB = -6;

struct atoms *atoms_new(struct arena *arena, const struct mixture *mixture)
{
    size_t most = mixture->layout.n_slots + (mixture_is_finite(mixture) ? 1 : MOST_PIECES);
    struct atoms *atoms = NEW(arena, struct atoms, 1);
    *atoms = (struct atoms){mixture,
                            .clusters = clusters_new(arena, mixture, most),
                            .row = arena_vector(arena, mixture->model.variables.count),
                            .weights = arena_vector(arena, most),
                            .shares = arena_vector(arena, most * BLOCK),
                            .arguments = arena_vector(arena, most * 2 * mixture->n_measures)};
    return atoms;
}

static void break_rest(struct atoms *atoms, double rest, size_t n_pieces, struct random *random)
{
    const struct mixture *mixture = atoms->mixture;
    struct process process = urn_process(&atoms->urn);
    double log_left = 0;
    for (size_t piece = 1;; piece++) {
        struct cluster *atom = atoms->clusters[atoms->count++];
        cluster_copy(mixture, atoms->clusters[0], atom); /* for what they share */
        cluster_propose(mixture, atom, random);
        atom->log_weight = log(rest) + log_left;
        double later = process.concentration + process.discount * (double)atoms->count;
        if (piece == n_pieces || log_left < LOG_CRUMB || !(later > 0)) {
            EACH_FACET(mixture)
                if (facet->methods->widen)
                    facet->methods->widen(facet, atom->cells + facet->offset);
            return;
        }
        struct chance stick =
            chance_from_logit(variate_beta_logit(1 - process.discount, later, random));
        atom->log_weight += stick.log_p;
        log_left += stick.log_q;
    }
}

/* The atoms describe values as they were recorded. */
static void blur(const struct atoms *atoms)
{
    EACH_FACET(atoms->mixture)
        for (size_t k = 0; facet_is_rounded(facet) && k < atoms->count; k++)
            normal_blur(facet, atoms->clusters[k]->cells + facet->offset);
}

void atoms_load(struct atoms *atoms, const double *row, size_t n_pieces, uint64_t key)
{
    const struct mixture *mixture = atoms->mixture;
    struct random random = random_stream(key, 0);
    atoms->count = atoms->n_stored = row_read(mixture, row, &atoms->urn, atoms->clusters);
    if (!mixture_is_finite(mixture) && row[mixture->layout.rest] > 0)
        break_rest(atoms, row[mixture->layout.rest], n_pieces, &random);
    blur(atoms);
    vector_copy(mixture->model.variables.count, row, atoms->row);
    for (size_t k = 0; k < atoms->count; k++) {
        atoms->weights[k] = exp(atoms->clusters[k]->log_weight);
        EACH_FACET(mixture)
            for (size_t j = 0; j < facet->d; j++)
                facet->methods->arguments(facet, atoms->clusters[k]->cells + facet->offset, j,
                                          atoms_arguments(atoms, k, facet->first + j));
    }
}

static void simulate_row(const struct atoms *atoms, size_t atom, struct random *random,
                         double *values, size_t stride)
{
    EACH_FACET(atoms->mixture)
        facet->methods->simulate(facet, atoms->clusters[atom]->cells + facet->offset, random,
                                 values + facet->first * stride, stride);
}

static void score_rows(const struct atoms *atoms, size_t first, size_t count, double *out)
{
    const struct mixture *mixture = atoms->mixture;
    clusters_score(mixture, atoms->count, atoms->clusters, points_part(mixture->data, first, count),
                   atoms->shares, out);
    if (mixture->log_bases)
        vector_axpy(count, 1, mixture->log_bases + first, out);
}

void atoms_evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                    struct random *random, double *out)
{
    const struct atoms *atoms = workspace;
    if (quantity >= QUANTITY_LOG_LIK) {
        score_rows(atoms, first, count, out);
    } else if (quantity == QUANTITY_RESPONSE) {
        for (size_t i = 0; i < count; i++)
            simulate_row(atoms, variate_category(atoms->count, atoms->weights, random), random,
                         out + i, count);
    } else {
        for (size_t j = 0; j < atoms->mixture->n_measures; j++) {
            double mean = 0;
            for (size_t k = 0; k < atoms->count; k++)
                mean += atoms->weights[k] * *atoms_arguments(atoms, k, j);
            vector_fill(count, mean / vector_sum(atoms->count, atoms->weights), out + j * count);
        }
    }
}

void atoms_cdf(void *workspace, size_t first, size_t count, const double *at, double *out)
{
    (void)first;
    const struct atoms *atoms = workspace;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t k = 0; k < atoms->count; k++)
            sum += atoms->weights[k] * exp(dist_log_cdf(atoms->mixture->margin, at[i],
                                                        atoms_arguments(atoms, k, 0), TAIL_LOWER));
        out[i] = sum > 1 ? 1 : sum;
    }
}

double atoms_log_prior(void *workspace, double *parts)
{
    struct atoms *atoms = workspace;
    const struct mixture *mixture = atoms->mixture;
    row_read(mixture, atoms->row, &atoms->urn, atoms->clusters); /* as they were before the blur */
    double alpha = atoms->urn.alpha, slope;
    vector_fill(mixture->model.priors.count, 0, parts);
    double sum = stated_log_density(&mixture->urn.alpha, alpha, parts) +
                 log_gamma((double)atoms->count * alpha, &slope);
    for (size_t k = 0; k < atoms->count; k++) {
        sum += (alpha - 1) * fmax(atoms->clusters[k]->log_weight, -exp_bound) -
               log_gamma(alpha, &slope);
        EACH_FACET(mixture)
            sum += facet->methods->log_prior(facet, atoms->clusters[k]->cells + facet->offset, !k,
                                             parts);
    }
    blur(atoms);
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

void atoms_draw_prior(void *workspace, struct random *random, double *row)
{
    struct atoms *atoms = workspace;
    const struct mixture *mixture = atoms->mixture;
    struct cluster **clusters = atoms->clusters;
    struct urn urn = urn_start(&mixture->urn, mixture->data.count, random);
    size_t n_occupied = draw_sizes(&urn, mixture->layout.n_slots, atoms->weights, random);
    size_t n = mixture_is_finite(mixture) ? urn.k : n_occupied;
    clusters_propose(mixture, n, clusters, random);
    for (size_t k = 0; k < n_occupied; k++)
        clusters[k]->cells[0] = round(atoms->weights[k] - urn_bonus(&urn));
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
void atoms_simulate(void *workspace, const double *row, struct random *random, double *response)
{
    struct atoms *atoms = workspace;
    const struct mixture *mixture = atoms->mixture;
    size_t n = row_read(mixture, row, &atoms->urn, atoms->clusters);
    vector_copy(n, row + mixture->layout.sizes, atoms->weights);
    for (size_t i = 0; i < mixture->data.count; i++) {
        size_t k = variate_category(n, atoms->weights, random);
        atoms->weights[k]--;
        simulate_row(atoms, k, random, response + i, mixture->data.count);
    }
}

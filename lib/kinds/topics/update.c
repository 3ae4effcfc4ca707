/* The weights and the concentrations, given the topics. Those of documents go by way of the number
 * of tables in a Chinese restaurant franchise (Teh, Jordan, Beal and Blei 2006, appendix). */
#include "kinds/topics/assignments.h"

#include "dist/variate.h"
#include "model/concentration.h"
#include "num/vector.h"

/* Counts, with how often each occurs. */
struct histogram {
    size_t n_bins;
    struct bin {
        double count, times;
    } * bins;
};

/* Each likelihood here is of urns: x^n_tables, times a rising factorial of x for each of `cells`,
 * over one of n_colours x for each of `urns`. */
struct urns {
    double n_tables, n_colours;
    struct histogram cells, urns;
};

static void add_bin(struct arena *arena, struct histogram *histogram, double count, double times)
{
    if (count && times)
        *PUSH(arena, histogram->bins, histogram->n_bins) = (struct bin){count, times};
}

static struct histogram histogram_of(struct arena *arena, size_t most, const uint32_t *times)
{
    struct histogram histogram = {0};
    for (size_t count = 1; count <= most; count++)
        add_bin(arena, &histogram, (double)count, times[count]);
    return histogram;
}

static double log_risings(const struct histogram *histogram, double x)
{
    double sum = 0;
    for (size_t i = 0; i < histogram->n_bins; i++)
        sum += histogram->bins[i].times * log_rising(x, histogram->bins[i].count);
    return sum;
}

static double urns_log_likelihood(double x, void *context)
{
    const struct urns *urns = context;
    return urns->n_tables * log(x) + log_risings(&urns->cells, x) -
           log_risings(&urns->urns, urns->n_colours * x);
}

static struct urns urns_of_words(struct arena *arena, const struct topic_counts *topic_counts)
{
    size_t n_cells = topic_counts->starts[topic_counts->n_words], most = 0;
    for (size_t i = 0; i < n_cells; i++)
        most = MAX(most, topic_counts->cells[i].count);
    uint32_t *times = NEW(arena, uint32_t, most + 1);
    for (size_t i = 0; i < n_cells; i++)
        times[topic_counts->cells[i].count]++;
    struct urns urns = {0, (double)topic_counts->n_words,
                        .cells = histogram_of(arena, most, times)};
    for (size_t k = 0; k < topic_counts->n_topics; k++)
        add_bin(arena, &urns.urns, topic_counts->totals[k], 1);
    return urns;
}

static struct urns urns_of_documents(struct arena *arena, const struct corpus *corpus,
                                     double n_tables)
{
    size_t longest = corpus_longest(corpus);
    uint32_t *times = NEW(arena, uint32_t, longest + 1);
    for (size_t d = 0; d < corpus->n_documents; d++)
        times[corpus_length(corpus, d)]++;
    return (struct urns){n_tables, 1, .urns = histogram_of(arena, longest, times)};
}

double assignments_log_density(struct assignments *assignments)
{
    struct arena *scratch = arena_new();
    const struct corpus *corpus = assignments->corpus;
    struct urns words = urns_of_words(scratch, assignments_topic_counts(assignments));
    struct urns documents = urns_of_documents(scratch, corpus, 0);
    double alpha = assignments->concentrations[ALPHA];
    double sum = urns_log_likelihood(assignments->concentrations[BETA], &words) +
                 urns_log_likelihood(alpha, &documents);
    double *seated = NEW(scratch, double, assignments->stride), product = 1;
    for (size_t d = 0; d < corpus->n_documents; d++) {
        const uint16_t *topics = assignments->topics + corpus->starts[d];
        for (size_t i = 0; i < corpus_length(corpus, d); i++) {
            product *= alpha * assignments->weights[topics[i]] + seated[topics[i]]++;
            if (product > 1e100 || product < 1e-100) { /* one log for many tokens */
                sum += log(product);
                product = 1;
            }
        }
        for (size_t i = 0; i < corpus_length(corpus, d); i++)
            seated[topics[i]] = 0;
    }
    arena_free(scratch);
    return sum + log(product);
}

/* Seat each document's tokens afresh, and count the tables that serve each topic. */
static double *draw_tables(struct arena *arena, const struct assignments *assignments,
                           struct random *random)
{
    const struct corpus *corpus = assignments->corpus;
    double *tables = NEW(arena, double, assignments->stride),
           *seated = NEW(arena, double, assignments->stride);
    struct uniforms uniforms = {.random = random};
    for (size_t d = 0; d < corpus->n_documents; d++) {
        const uint16_t *topics = assignments->topics + corpus->starts[d];
        for (size_t i = 0; i < corpus_length(corpus, d); i++) {
            double mass = assignments->concentrations[ALPHA] * assignments->weights[topics[i]];
            tables[topics[i]] += uniforms_next(&uniforms) * (mass + seated[topics[i]]++) <= mass;
        }
        for (size_t i = 0; i < corpus_length(corpus, d); i++)
            seated[topics[i]] = 0;
    }
    return tables;
}

static void update(struct assignments *assignments, size_t which, struct urns urns,
                   struct random *random)
{
    assignments->concentrations[which] = concentration_update(
        &assignments->prior->concentrations[which], assignments->concentrations[which],
        (struct scalar_function){urns_log_likelihood, &urns}, random);
}

static void draw_weights(struct assignments *assignments, const double *shapes,
                         struct random *random)
{
    size_t n = assignments->n_topics;
    for (size_t k = 0; k < n; k++)
        assignments->weights[k] = shapes[k] ? variate_gamma(shapes[k], random) : 0;
    vector_scale(n, 1 / vector_sum(n, assignments->weights), assignments->weights);
}

/* Gamma with the weights integrated out, then those. Empty topics go back into the spare one. */
static void update_stick(struct assignments *assignments, double *tables, struct random *random)
{
    size_t n = assignments->n_topics;
    struct urns urns = {0, 1, .urns = {1, &(struct bin){vector_sum(n, tables), 1}}};
    assignments->spare = NO_TOPIC;
    for (size_t k = n; k--;) {
        urns.n_tables += tables[k] > 0;
        assignments->spare = tables[k] ? assignments->spare : (int32_t)k;
    }
    update(assignments, GAMMA, urns, random);
    if (assignments->spare != NO_TOPIC)
        tables[assignments->spare] = assignments->concentrations[GAMMA];
    draw_weights(assignments, tables, random);
}

void assignments_update_prior(struct assignments *assignments, struct random *random)
{
    struct arena *scratch = arena_new();
    const struct topic_prior *prior = assignments->prior;
    double *tables = draw_tables(scratch, assignments, random);
    update(
        assignments, ALPHA,
        urns_of_documents(scratch, assignments->corpus, vector_sum(assignments->n_topics, tables)),
        random);
    if (prior->concentrations[BETA].kind != PRIOR_CONSTANT)
        update(assignments, BETA, urns_of_words(scratch, assignments_topic_counts(assignments)),
               random);
    if (prior->weighting == WEIGHTS_STICK) {
        update_stick(assignments, tables, random);
    } else if (prior->weighting == WEIGHTS_UNIFORM) {
        for (size_t k = 0; k < assignments->n_topics; k++)
            tables[k]++;
        draw_weights(assignments, tables, random);
    } else {
        vector_fill(assignments->n_topics, 1 / (double)assignments->n_topics, assignments->weights);
    }
    arena_free(scratch);
}

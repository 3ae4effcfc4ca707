/* Stochastic collapsed variational inference (Foulds, Boyles, DuBois, Smyth and Welling 2013), with
 * each document's topics sampled and not factorised (Mimno, Hoffman and Blei 2012). The parameters
 * are the expected counts of words in topics; each batch of documents moves them some way towards
 * what they would be if the whole corpus were like it. */
#include "kinds/topics/fold.h"
#include "kinds/topics/method.h"

#include "num/vector.h"

#include <gsl/gsl_randist.h>

enum {
    BATCH_TOKENS = 5000,
    LOCAL_SWEEPS = 3,
    PILOT_TOKENS_A_TOPIC = 4000,
    PILOT_PASSES = 80,
    FEWEST_PASSES = 3,
    MOST_PASSES = 50,
    TOKEN_BUDGET = 3000000
};

/* The share of all tokens seen so far that the expected counts remember. The steps then fall as
 * 1 / t, and so meet Robbins and Monro's conditions. */
static const double MEMORY = 0.2;

struct learner {
    struct assignments *assignments;
    struct fold_in fold;
    size_t *order;       /* of the documents */
    double n_remembered; /* tokens */

    /* The expected counts are these times `scale`, so a step need not touch every word. */
    float *counts;
    double totals[MOST_TOPICS], scale;
};

static struct passes usual_passes(size_t n_tokens)
{
    size_t count = MAX(FEWEST_PASSES, MIN(MOST_PASSES, TOKEN_BUDGET / n_tokens));
    return (struct passes){count, count};
}

static void add_count(struct learner *learner, size_t word, size_t topic, double count)
{
    learner->counts[word * learner->fold.width + topic] += (float)count;
    learner->totals[topic] += count;
}

/* Counts that were scaled up from a few tokens are surer than they should be, and would tie a rare
 * word to the first topic that it met. So beta is scaled up too, until the memory is long. */
static void refresh_fold(struct learner *learner)
{
    const struct assignments *assignments = learner->assignments;
    struct fold_in *fold = &learner->fold;
    double magnified = fmax(1, 2 * (double)assignments->corpus->n_tokens / learner->n_remembered);
    double offset = magnified * assignments->concentrations[BETA] / learner->scale;
    fold->offset = (float)offset;
    for (size_t k = 0; k < assignments->n_topics; k++) {
        fold->prior[k] = (float)(assignments->concentrations[ALPHA] * assignments->weights[k]);
        fold->scales[k] =
            (float)(1 / (learner->totals[k] + offset * (double)assignments->topic_counts->n_words));
    }
}

static void visit(struct learner *learner, size_t document, bool fresh, size_t n_sweeps,
                  struct random *random)
{
    const struct corpus *corpus = learner->assignments->corpus;
    size_t first = corpus->starts[document];
    fold_sweep(&learner->fold, corpus_length(corpus, document), corpus->tokens + first,
               learner->assignments->topics + first, fresh, n_sweeps, random);
}

static void absorb_scale(struct learner *learner)
{
    size_t width = learner->fold.width;
    for (size_t i = 0; i < learner->assignments->topic_counts->n_words * width; i++) {
        float count = learner->counts[i] * (float)learner->scale;
        learner->counts[i] = count > 1e-20F ? count : 0; /* denormal numbers are slow */
    }
    for (size_t k = 0; k < width; k++)
        learner->totals[k] *= learner->scale;
    learner->scale = 1;
}

static void step(struct learner *learner, size_t n_documents, const size_t *documents,
                 size_t n_tokens)
{
    const struct corpus *corpus = learner->assignments->corpus;
    learner->n_remembered += MEMORY * (double)n_tokens;
    double rate = (double)n_tokens / (learner->n_remembered + (double)n_tokens);
    learner->scale *= 1 - rate;
    double each = rate * (double)corpus->n_tokens / (double)n_tokens / learner->scale;
    for (size_t j = 0; j < n_documents; j++)
        for (size_t i = corpus->starts[documents[j]]; i < corpus->starts[documents[j] + 1]; i++)
            add_count(learner, corpus->tokens[i], learner->assignments->topics[i], each);
    if (learner->scale < 1e-10)
        absorb_scale(learner);
}

static void shuffle(struct learner *learner, struct random *random)
{
    gsl_rng shuffler = random_as_gsl(random);
    gsl_ran_shuffle(&shuffler, learner->order, learner->assignments->corpus->n_documents,
                    sizeof(size_t));
}

static void learn_pass(struct learner *learner, bool fresh, struct random *random)
{
    const struct corpus *corpus = learner->assignments->corpus;
    shuffle(learner, random);
    for (size_t next = 0; next < corpus->n_documents;) {
        size_t first = next, n_tokens = 0;
        refresh_fold(learner);
        for (; next < corpus->n_documents && n_tokens < BATCH_TOKENS; next++) {
            visit(learner, learner->order[next], fresh, LOCAL_SWEEPS, random);
            n_tokens += corpus_length(corpus, learner->order[next]);
        }
        if (n_tokens)
            step(learner, next - first, learner->order + first, n_tokens);
    }
}

static void update_prior(struct assignments *assignments, struct random *random)
{
    assignments_recount(assignments);
    assignments_update_prior(assignments, random);
}

/* The first documents in the learner's order, as far as they make up some tokens. */
static struct corpus take_sample(struct arena *arena, const struct learner *learner, size_t wanted)
{
    const struct corpus *corpus = learner->assignments->corpus;
    size_t n = 0, *starts = NEW(arena, size_t, corpus->n_documents + 1);
    for (; n < corpus->n_documents && starts[n] < wanted; n++)
        starts[n + 1] = starts[n] + corpus_length(corpus, learner->order[n]);
    uint32_t *tokens = NEW(arena, uint32_t, starts[n]);
    for (size_t d = 0; d < n; d++)
        memcpy(tokens + starts[d], corpus->tokens + corpus->starts[learner->order[d]],
               (starts[d + 1] - starts[d]) * sizeof *tokens);
    return (struct corpus){n, starts[n], starts, tokens};
}

/* Start from Gibbs sampling of a few documents. From a random start, the steps become short before
 * the topics have come apart. */
static void start_from_pilot(struct learner *learner, struct random *random)
{
    struct arena *scratch = arena_new();
    struct assignments *assignments = learner->assignments;
    size_t n_topics = assignments->n_topics;
    shuffle(learner, random);
    struct corpus sample = take_sample(scratch, learner, PILOT_TOKENS_A_TOPIC * n_topics);
    uint32_t *totals = NEW(scratch, uint32_t, assignments->topic_counts->n_words);
    for (size_t i = 0; i < sample.n_tokens; i++)
        totals[sample.tokens[i]]++;
    struct vocabulary vocabulary = {assignments->vocabulary->words, totals};
    struct assignments *pilot =
        assignments_new(scratch, &sample, &vocabulary, assignments->prior, n_topics);
    topics_by_gibbs.warm_up(scratch, pilot, PILOT_PASSES, random, &(struct progress){0});

    vector_copy(N_CONCENTRATIONS, pilot->concentrations, assignments->concentrations);
    vector_copy(n_topics, pilot->weights, assignments->weights);
    learner->n_remembered = (double)sample.n_tokens;
    for (size_t i = 0; i < sample.n_tokens; i++)
        add_count(learner, sample.tokens[i], pilot->topics[i], 1);
    learner->scale = (double)assignments->corpus->n_tokens / learner->n_remembered;
    arena_free(scratch);
}

static void *warm_up(struct arena *arena, struct assignments *assignments, size_t n_passes,
                     struct random *random, struct progress *progress)
{
    size_t n_counts = assignments->topic_counts->n_words * assignments->stride;
    struct learner *learner = NEW(arena, struct learner, 1);
    learner->assignments = assignments;
    learner->fold.width = assignments->stride;
    learner->fold.rows = learner->counts = (float *)arena_vector(arena, n_counts / 2);
    learner->order = NEW(arena, size_t, assignments->corpus->n_documents);
    for (size_t d = 0; d < assignments->corpus->n_documents; d++)
        learner->order[d] = d;
    start_from_pilot(learner, random);
    for (size_t pass = 0; pass < n_passes; pass++) {
        learn_pass(learner, pass == 0, random);
        update_prior(assignments, random);
        progress_advance(progress, 1);
    }
    return learner;
}

/* The expected counts stay as they are. */
static void advance(void *context, size_t n_passes, struct random *random)
{
    struct learner *learner = context;
    refresh_fold(learner);
    for (size_t d = 0; d < learner->assignments->corpus->n_documents; d++)
        visit(learner, d, false, n_passes, random);
    update_prior(learner->assignments, random);
}

const struct topic_method topics_by_svi = {"svi", true, usual_passes, warm_up, advance};

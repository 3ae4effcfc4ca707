/* A topic for every token, with topics and proportions integrated out.
 *
 * Document d has proportions from Dirichlet(alpha weights), and each topic has word probabilities
 * from a symmetric Dirichlet(beta). The weights are equal, or uniform on the simplex, or broken
 * from a stick with concentration gamma: the hierarchical Dirichlet process. */
#ifndef KINDS_TOPICS_ASSIGNMENTS_H
#define KINDS_TOPICS_ASSIGNMENTS_H

#include "graph/scalar-prior.h"
#include "kinds/topics/choice.h"
#include "kinds/topics/counts.h"

enum weighting { WEIGHTS_EQUAL, WEIGHTS_UNIFORM, WEIGHTS_STICK };
enum { ALPHA, BETA, GAMMA, N_CONCENTRATIONS };
enum { NO_TOPIC = -1 };

struct topic_prior {
    size_t n_topics; /* for a stick, the most that there is room for */
    enum weighting weighting;
    struct scalar_prior concentrations[N_CONCENTRATIONS]; /* gamma is only for a stick */
};

struct assignments {
    const struct corpus *corpus;
    const struct vocabulary *vocabulary;
    const struct topic_prior *prior;
    size_t n_topics; /* the prior's, but for warm-up, which has more and lowers them */
    double concentrations[N_CONCENTRATIONS];
    double *weights;  /* 0 for topics that are not in use */
    int32_t spare;    /* the empty topic that stands for all the rest of a stick, or NO_TOPIC */
    uint16_t *topics; /* of each token */

    /* What follows from those. A common word has a row of counts, and a rare one a list of its
     * tokens' topics, so neither takes more than a few bytes a token. */
    size_t stride, n_common;
    float *counts;
    size_t *list_starts; /* from the first rare word on */
    uint16_t *lists;
    int32_t *totals;                   /* of each topic */
    struct topic_counts *topic_counts; /* only as of the last assignments_topic_counts */
};

/* It starts with weights and concentrations, but its tokens must be given topics. */
struct assignments *assignments_new(struct arena *arena, const struct corpus *corpus,
                                    const struct vocabulary *vocabulary,
                                    const struct topic_prior *prior, size_t n_topics);

/* To another with as many topics, and as many tokens. */
void assignments_copy(const struct assignments *from, struct assignments *to);

/* Call this after setting the tokens' topics. */
void assignments_recount(struct assignments *assignments);

/* Those of one word, in the first `width` topics, which must hold all its tokens. */
void assignments_get_counts(const struct assignments *assignments, size_t word, size_t width,
                            float *counts);

struct topic_counts *assignments_topic_counts(struct assignments *assignments);

/* The padded number of topics, up to the last that is in use. */
size_t assignments_width(const struct assignments *assignments);

/* log p(words, topics | weights, alpha, beta). It makes the table of counts. */
double assignments_log_density(struct assignments *assignments);

/* Draw each token's topic given all the others' (Griffiths and Steyvers 2004; for a stick, the
 * direct assignment of Teh, Jordan, Beal and Blei 2006, section 5.3). */
void assignments_sweep(struct assignments *assignments, struct random *random);

/* Draw the weights and the concentrations given the topics. */
void assignments_update_prior(struct assignments *assignments, struct random *random);

#endif

/* Two topics are better merged if one explains their tokens better than all the ways of dividing
 * those between two. The log of the sum over those ways is estimated as the log density of the
 * present one plus its entropy, which is taken token by token, given all the others. */
#include "base/simd.h"
#include "kinds/topics/method.h"

#include "model/concentration.h"
#include "num/vector.h"

enum { FACTORS_A_LOG = 8 }; /* each is within the range of a float */

/* The part of each gain that is summed token by token. */
struct survey {
    size_t width;
    double *gains, *products; /* a row for each topic; the second are yet to be added, as logs */
    size_t *n_factors;        /* that each topic has had */

    /* What a token sees. */
    float beta, all_betas;
    float prior[MOST_TOPICS], in_word[MOST_TOPICS], totals[MOST_TOPICS];
    float in_document[MOST_TOPICS], before[MOST_TOPICS]; /* the second has only earlier tokens */
};

static void take_logs(struct survey *s, size_t topic)
{
    double *gains = s->gains + topic * s->width, *products = s->products + topic * s->width;
    SIMD
    for (size_t k = 0; k < s->width; k++) {
        gains[k] += log(products[k]);
        products[k] = 1;
    }
}

/* For each other topic: what merging with it does to the token's term of log p(topics), less its
 * term of the entropy. */
static void add_token(struct survey *s, size_t own)
{
    float stay = (s->in_word[own] - 1 + s->beta) * (s->in_document[own] - 1 + s->prior[own]) /
                 (s->totals[own] - 1 + s->all_betas);
    float per_own = 1 / (s->before[own] + s->prior[own]);
    double *products = s->products + own * s->width;
    SIMD
    for (size_t k = 0; k < s->width; k++) {
        float staying = stay * (s->totals[k] + s->all_betas);
        float moving = (s->in_word[k] + s->beta) * (s->in_document[k] + s->prior[k]);
        products[k] *= (1 + (s->before[k] + s->prior[k]) * per_own) * staying / (staying + moving);
    }
    s->before[own]++;
    if (++s->n_factors[own] % FACTORS_A_LOG == 0)
        take_logs(s, own);
}

static void add_document(struct survey *s, const struct assignments *assignments, size_t document)
{
    const uint32_t *tokens = assignments->corpus->tokens;
    size_t first = assignments->corpus->starts[document],
           end = assignments->corpus->starts[document + 1];
    memset(s->in_document, 0, s->width * sizeof(float));
    memset(s->before, 0, s->width * sizeof(float));
    for (size_t i = first; i < end; i++)
        s->in_document[assignments->topics[i]]++;
    for (size_t i = first; i < end; i++) {
        if (i == first || tokens[i] != tokens[i - 1])
            assignments_get_counts(assignments, tokens[i], s->width, s->in_word);
        add_token(s, assignments->topics[i]);
    }
}

/* What merging does to log p(words | topics). */
static void add_words(struct arena *arena, const struct topic_counts *topic_counts, double beta,
                      size_t width, double *gains)
{
    size_t most = 0;
    for (size_t i = 0; i < topic_counts->starts[topic_counts->n_words]; i++)
        most = MAX(most, topic_counts->cells[i].count);
    double *risings = NEW(arena, double, 2 * most + 1);
    for (size_t n = 0; n < 2 * most; n++)
        risings[n + 1] = risings[n] + log(beta + (double)n);
    for (size_t w = 0; w < topic_counts->n_words; w++) {
        const struct topic_counts_cell *first = topic_counts->cells + topic_counts->starts[w];
        for (const struct topic_counts_cell *a = first;
             a < topic_counts->cells + topic_counts->starts[w + 1]; a++)
            for (const struct topic_counts_cell *b = first; b < a; b++)
                gains[a->topic * width + b->topic] +=
                    risings[a->count + b->count] - risings[a->count] - risings[b->count];
    }
    double all_betas = beta * (double)topic_counts->n_words;
    for (size_t a = 0; a < MIN(width, topic_counts->n_topics); a++)
        for (size_t b = 0; b < a; b++)
            gains[a * width + b] -=
                log_rising(all_betas + topic_counts->totals[a], topic_counts->totals[b]) -
                log_rising(all_betas, topic_counts->totals[b]);
}

/* The gain from merging two topics is the sum of their two items in the result. */
static double *find_gains(struct arena *arena, struct assignments *assignments, size_t width)
{
    double beta = assignments->concentrations[BETA];
    const struct topic_counts *topic_counts = assignments_topic_counts(assignments);
    struct survey s = {width,
                       arena_vector(arena, width * width),
                       arena_vector(arena, width * width),
                       NEW(arena, size_t, width),
                       (float)beta,
                       .all_betas = (float)(beta * (double)topic_counts->n_words)};
    vector_fill(width * width, 1, s.products);
    for (size_t k = 0; k < width; k++) {
        s.prior[k] = (float)(assignments->concentrations[ALPHA] * assignments->weights[k]);
        s.totals[k] = (float)assignments->totals[k];
    }
    for (size_t d = 0; d < assignments->corpus->n_documents; d++)
        add_document(&s, assignments, d);
    for (size_t k = 0; k < width; k++)
        take_logs(&s, k);
    add_words(arena, topic_counts, beta, width, s.gains);
    return s.gains;
}

struct merger {
    size_t kept, absorbed; /* the second is the later, and 0 if there is no pair */
    double gain;
};

static struct merger best_merger(size_t width, const double *gains, const bool *free_to_merge)
{
    struct merger best = {0};
    for (size_t a = 0; a < width; a++)
        for (size_t b = 0; free_to_merge[a] && b < a; b++) {
            double gain = gains[a * width + b] + gains[b * width + a];
            if (free_to_merge[b] && (!best.absorbed || gain > best.gain))
                best = (struct merger){b, a, gain};
        }
    return best;
}

/* Move each topic's tokens and weight to its heir, and close the gaps. */
static void inherit(struct arena *arena, struct assignments *assignments, size_t width,
                    const size_t *heirs)
{
    uint16_t *labels = NEW(arena, uint16_t, width), n_labels = 0;
    const double *weights = COPY(arena, double, assignments->weights, width);
    vector_fill(width, 0, assignments->weights);
    for (size_t k = 0; k < width; k++) {
        if (!assignments->totals[k])
            continue;
        labels[k] = heirs[k] == k ? n_labels++ : labels[heirs[k]];
        assignments->weights[labels[k]] += weights[k];
    }
    assignments->spare = NO_TOPIC;
    for (size_t i = 0; i < assignments->corpus->n_tokens; i++)
        assignments->topics[i] = labels[assignments->topics[i]];
    assignments_recount(assignments);
}

size_t assignments_merge(struct assignments *assignments, size_t least, size_t most)
{
    struct arena *scratch = arena_new();
    size_t width = assignments_width(assignments), n_topics = 0,
           *heirs = NEW(scratch, size_t, width);
    const double *gains = find_gains(scratch, assignments, width);
    bool *free_to_merge = NEW(scratch, bool, width);
    for (size_t k = 0; k < width; k++) {
        heirs[k] = k;
        n_topics += free_to_merge[k] = assignments->totals[k] > 0;
    }
    for (; n_topics > least; n_topics--) {
        struct merger merger = best_merger(width, gains, free_to_merge);
        if (!merger.absorbed || (merger.gain < 0 && n_topics <= most))
            break;
        heirs[merger.absorbed] = merger.kept;
        free_to_merge[merger.kept] = free_to_merge[merger.absorbed] = false;
    }
    inherit(scratch, assignments, width, heirs);
    arena_free(scratch);
    return n_topics;
}
